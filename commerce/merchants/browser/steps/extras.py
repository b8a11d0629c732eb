"""Turn down what a shop has ticked in advance."""

from collections.abc import Sequence
from contextlib import suppress

from commerce.merchants.browser.chromium.tab import Tab, Unreachable
from commerce.merchants.browser.reading.delivery import line_of
from commerce.merchants.browser.reading.forms import fields_on
from commerce.merchants.browser.reading.options import PLAIN
from commerce.merchants.browser.reading.prices import prices_in
from commerce.merchants.browser.reading.summary import EXTRA, ExpectedLine
from commerce.merchants.browser.reading.tree import Node, holds, key


def _is_extra(box: Node, items: Sequence[ExpectedLine]) -> bool:
    """A cart's row may have a tick box too. "Protect your Desk Lamp" is not that row."""
    said = line_of(box)
    titles = [item.title for item in items if holds(said, item.title)]
    if titles:
        return bool(EXTRA.search(key(box.name).replace(key(titles[0]), " ")))
    return bool(EXTRA.search(said) or prices_in(said))


def untick_extras(tab: Tab, items: Sequence[ExpectedLine]) -> None:
    for node in fields_on(tab.view):
        if node.role == "checkbox" and node.checked and not node.required:
            if _is_extra(node, items):
                with suppress(Unreachable):
                    tab.click(tab.view.current(node))
        elif node.options and EXTRA.search(f"{node.words} {node.name}"):
            plain = [at for at, (text, _, _) in enumerate(node.options) if PLAIN.search(text)]
            if plain and not PLAIN.search(node.value):
                tab.select(tab.view.current(node), plain[0])
                tab.look()
    radios = [node for node in fields_on(tab.view) if node.role == "radio"]
    for node in radios:
        is_taken = node.checked and not PLAIN.search(node.name)
        if is_taken and EXTRA.search(f"{node.words} {node.name}"):
            peers = (one for one in radios if one.group == node.group and one is not node)
            none = next((one for one in peers if PLAIN.search(one.name)), None)
            if none and not prices_in(line_of(none)):
                tab.click(tab.view.current(none))
