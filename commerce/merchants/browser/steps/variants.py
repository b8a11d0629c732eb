"""Set a product's choices on its page."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from commerce.merchants.browser.chromium.tab import Tab
from commerce.merchants.browser.reading.catalogue import ProductTile, offers, product_on
from commerce.merchants.browser.reading.options import (
    PLAIN,
    RECURRING,
    OptionGroup,
    OptionValue,
    choices_of,
    value_of,
)
from commerce.merchants.browser.reading.titles import same_name
from commerce.merchants.browser.reading.tree import Node, View, holds

_MOST_CHOICES = 6


@dataclass
class Variant:
    values: list[str] = field(default_factory=list)
    rivals: list[str] = field(default_factory=list)
    available: bool = True
    # A choice that has no default and that the request does not make.
    undecided: OptionGroup | None = None


def offer_named(view: View, title: str) -> ProductTile | None:
    """On its own page, or as a card that can be added where it stands."""
    own = product_on(view, title)
    if own and same_name(own.title, title):
        return own
    cards = [offer for offer in offers(view) if same_name(offer.title, title)]
    return next((offer for offer in cards if not offer.opener or offer.add), None)


def open_list(tab: Tab, box: Node) -> list[Node]:
    """The options of a custom select."""
    known = {node.reference for node in tab.view.root.all("button")}
    tab.click(box)

    def options(view: View) -> list[Node]:
        new = [node for node in view.root.all("button") if node.reference not in known]
        return view.root.all("option", "menuitem") or new

    return tab.until(options, 2)


def _values(tab: Tab, choice: OptionGroup) -> Sequence[OptionValue]:
    if choice.values or not choice.box:
        return choice.values
    shown = f"{choice.box.value} {choice.box.text}"
    values = [value_of(node) for node in open_list(tab, choice.box)]
    current = max((v.name for v in values if holds(shown, v.name)), key=len, default=None)
    return [replace(one, chosen=one.chosen or one.name == current) for one in values]


def _set(tab: Tab, choice: OptionGroup, value: OptionValue) -> None:
    if isinstance(value.target, Node):
        tab.click(value.target)
    elif choice.box:
        tab.select(choice.box, value.target)
        tab.look()


def choose_variant(
    tab: Tab, offer: ProductTile, asked: Callable[[Sequence[str]], str | None]
) -> tuple[ProductTile, Variant]:
    """One choice at a time, since each may change the next, the price and the stock."""
    variant = Variant()
    for at in range(_MOST_CHOICES):
        choices = choices_of(offer)
        if at >= len(choices):
            break
        choice = choices[at]
        is_custom = not choice.values
        values = _values(tab, choice)
        name = asked([value.name for value in values])
        on_sale = [one for one in values if one.available and not RECURRING.search(one.name)]
        candidates = (
            [value for value in values if value.name == name]
            or [value for value in on_sale if PLAIN.search(value.name)]
            or [value for value in on_sale if value.chosen]
            or (on_sale if len(on_sale) == 1 else [])
        )
        value = next(iter(candidates), None)
        if value and value.available and (is_custom or not value.chosen):
            _set(tab, choice, value)
        elif is_custom:
            tab.page.keyboard.press("Escape")
            if tab.look().root.all("option") and choice.box:
                tab.click(choice.box)
        if value and not PLAIN.search(value.name):
            variant.values.append(value.name)
            variant.rivals += [other.name for other in values if other.name != value.name]
        if values and not (value.available if value else on_sale):
            variant.available = False
        elif values and not value:
            variant.undecided = OptionGroup(choice.name, tuple(on_sale))
        again = offer_named(tab.view, offer.title) or product_on(tab.view, offer.title)
        if not again:
            raise tab.unclear(f"“{offer.title}” went away when an option was set.")
        offer = again
    return offer, variant
