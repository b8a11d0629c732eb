"""Have the shop work out its ways of shipping, and show them."""

from datetime import datetime

from commerce.shop.browser.tab import Tab
from commerce.shop.reading import labels
from commerce.shop.reading.delivery import Method, closed_methods, methods_on
from commerce.shop.steps.variants import open_list


def ask_for_rates(tab: Tab) -> None:
    for node in tab.view.controls:
        if node.says(labels.RATES) and not node.is_surrounding and not node.url:
            tab.hold.begin(tab.view.url, is_doubtful=False)
            tab.click(node)
            if not tab.hold.has_caught:
                tab.hold.end()
            return


def shown_methods(tab: Tab, now: datetime) -> list[Method]:
    """A custom select that holds them is left open."""
    if not methods_on(tab.view, now) and (box := closed_methods(tab.view)):
        open_list(tab, box)
        if not methods_on(tab.view, now):
            tab.click(tab.view.again(box) or box)
    return methods_on(tab.view, now)
