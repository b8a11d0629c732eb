"""Turn down what a shop has ticked in advance."""

from collections.abc import Sequence
from contextlib import suppress

from commerce.shop.browser.tab import Tab, Unreachable
from commerce.shop.reading.delivery import line_of
from commerce.shop.reading.forms import fields_on
from commerce.shop.reading.options import PLAIN
from commerce.shop.reading.prices import prices_in
from commerce.shop.reading.summary import EXTRA, Item
from commerce.shop.reading.tree import holds


def untick_extras(tab: Tab, items: Sequence[Item]) -> None:
    for node in fields_on(tab.view):
        if node.role == "checkbox" and node.checked and not node.required:
            said = line_of(node)
            is_row = any(holds(said, item.title) for item in items)
            if (EXTRA.search(said) or prices_in(said)) and not is_row:
                with suppress(Unreachable):
                    tab.click(tab.view.again(node) or node)
    radios = [node for node in fields_on(tab.view) if node.role == "radio"]
    for node in radios:
        if node.checked and prices_in(line_of(node)) and EXTRA.search(f"{node.words} {node.name}"):
            peers = (one for one in radios if one.group == node.group and one is not node)
            if none := next((one for one in peers if PLAIN.search(one.name)), None):
                tab.click(none)
