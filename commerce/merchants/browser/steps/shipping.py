"""Have the shop work out its ways of shipping, and show them."""

from datetime import datetime

from commerce.merchants.browser.chromium.tab import Tab
from commerce.merchants.browser.reading import labels
from commerce.merchants.browser.reading.delivery import (
    Method,
    closed_methods,
    methods_on,
    methods_opener,
)
from commerce.merchants.browser.reading.tree import Node
from commerce.merchants.browser.steps.variants import open_list


def _press_with_hold(tab: Tab, button: Node) -> None:
    tab.hold.begin(tab.view.url, is_doubtful=False)
    tab.click(button)
    if not tab.hold.has_caught:
        tab.hold.end()


def open_methods(tab: Tab) -> bool:
    """Whether a button brought up the ways of shipping."""
    if tab.hold.has_caught or not (opener := methods_opener(tab.view)):
        return False
    _press_with_hold(tab, opener)
    return bool(tab.until(methods_on, 2))


def ask_for_rates(tab: Tab) -> None:
    for node in tab.view.controls:
        if node.says(labels.RATES) and not node.is_surrounding and not node.url:
            _press_with_hold(tab, node)
            return


def shown_methods(tab: Tab, now: datetime) -> list[Method]:
    """A custom select that holds them is left open."""
    if not methods_on(tab.view, now) and (box := closed_methods(tab.view)):
        open_list(tab, box)
        if not methods_on(tab.view, now):
            tab.click(tab.view.current(box))
    return methods_on(tab.view, now)
