"""Put one item into the cart."""

import re
from collections.abc import Sequence
from dataclasses import replace

from commerce.merchants.browser.chromium.tab import Tab
from commerce.merchants.browser.reading import labels
from commerce.merchants.browser.reading.catalogue import ProductTile, offers, product_on
from commerce.merchants.browser.reading.labels import anywhere
from commerce.merchants.browser.reading.options import choices_of, controls_of, is_quantity
from commerce.merchants.browser.reading.rows import is_note
from commerce.merchants.browser.reading.summary import ExpectedLine
from commerce.merchants.browser.reading.titles import same_name
from commerce.merchants.browser.reading.tree import Node, View, saying
from commerce.merchants.browser.steps.searching import search
from commerce.merchants.browser.steps.variants import choose_variant, offer_named
from commerce.plan import Why

_REPLACE_CART = anywhere(
    r"^清空|(?:start|create) (?:a )?new (?:cart|basket|order)|^(?:clear|empty|replace) "
)


def _on_page(tab: Tab, title: str) -> ProductTile | None:
    if offer := offer_named(tab.view, title):
        return offer
    card = next((one for one in offers(tab.view) if same_name(one.title, title)), None)
    if card and card.opener:
        tab.follow(card.opener)
        return tab.until(lambda view: offer_named(view, title), 2)
    return None


def locate(tab: Tab, item: ExpectedLine, at: int) -> ProductTile:
    if tab.view.url == item.url and (offer := offer_named(tab.view, item.title)):
        return offer
    tab.open(item.url)
    offer = _on_page(tab, item.title) or tab.until(lambda view: offer_named(view, item.title), 1)
    # A single-page shop may give a product no address of its own.
    if not offer and search(tab, item.title):
        offer = _on_page(tab, item.title)
    if not offer:
        raise tab.stop(Why.NOT_FOUND, f"“{item.title}” is no longer on its page.", errand=at)
    return offer


def set_count(tab: Tab, counter: Node, count: int) -> bool:
    """False if the field cannot hold that number."""
    if counter.options:
        texts = [text for text, _, _ in counter.options]
        if str(count) not in texts:
            return False
        tab.select(counter, texts.index(str(count)))
    elif counter.kind and not counter.read_only and counter.role != "combobox":
        tab.fill(counter, str(count), then="Tab")
    else:
        return False
    return True


def news(before: View, after: View, pattern: re.Pattern[str]) -> bool:
    """Whether the page has newly said such a thing."""
    old = {node.name for node in before.root.texts}
    return any(pattern.search(node.name) for node in after.root.texts if node.name not in old)


def _prepared(
    tab: Tab, offer: ProductTile, item: ExpectedLine, at: int
) -> tuple[ProductTile, ExpectedLine]:
    def approved(values: Sequence[str]) -> str | None:
        whole = " / ".join(item.variant)
        return next((one for one in values if f" / {one} / " in f" / {whole} / "), None)

    offer, variant = choose_variant(tab, offer, approved)
    if not variant.available or not offer.add or offer.add.disabled:
        raise tab.stop(Why.OUT_OF_STOCK, f"“{item.title}” is out of stock.", errand=at)
    if variant.undecided or " / ".join(variant.values) != " / ".join(item.variant):
        message = f"The options of “{item.title}” are not the ones that were chosen."
        raise tab.stop(Why.OPTION_NEEDED, message, errand=at)
    for node in controls_of(offer):
        if node.role == "checkbox" and node.checked and not node.required and not node.disabled:
            tab.click(node)
        elif is_quantity(node) and node.value != str(item.quantity):
            set_count(tab, node, item.quantity)
            tab.look()
        elif item.note and node.role == "textbox" and is_note(node):
            tab.fill(node, item.note)
    offer = offer_named(tab.view, item.title) or offer
    return offer, replace(item, rivals=tuple(variant.rivals), price=offer.price)


def add(tab: Tab, item: ExpectedLine, at: int) -> tuple[ExpectedLine, bool]:
    """Clicks once. Only the cart can say what came of it. Also gives whether stock was short."""
    tab.stage = "carting"
    offer, item = _prepared(tab, locate(tab, item, at), item, at)
    before = tab.view
    if offer.add:
        tab.click(offer.add)
    tab.until(lambda view: view.fingerprint != before.fingerprint, 1)
    for dialog in tab.view.root.all("dialog"):
        # A marketplace's cart holds one merchant, and what is in it was left from before.
        if button := saying(dialog.all("button"), _REPLACE_CART):
            if re.search(r"(?i)other|different|其他|其它|别的", dialog.text):
                tab.click(button)
        elif (
            not offer.heading
            and (asked := product_on(tab.view, item.title))
            and asked.add
            and dialog.contains(asked.add)
        ):
            if choices_of(asked):
                asked, variant = choose_variant(tab, asked, lambda values: None)
                if variant.undecided:
                    message = f"“{item.title}” needs a choice of {variant.undecided.name}."
                    raise tab.stop(Why.OPTION_NEEDED, message, errand=at)
            tab.click(asked.add or offer.block)
    left = labels.STOCK_LEFT.search(" | ".join(offer.details))
    is_short = bool(left and int(left[1]) < item.quantity)
    return item, is_short or news(before, tab.view, labels.SHORT_OF_STOCK)
