"""Read the cart back, and correct it until it is exactly what was planned."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from commerce.merchants.browser.chromium.tab import Tab, Unreachable
from commerce.merchants.browser.reading import labels
from commerce.merchants.browser.reading.catalogue import product_on
from commerce.merchants.browser.reading.progress import MINIMUM
from commerce.merchants.browser.reading.rows import CartRow, cart_scope
from commerce.merchants.browser.reading.summary import (
    Differs,
    ExpectedLine,
    Summary,
    read_rows,
    read_summary,
)
from commerce.merchants.browser.reading.tree import PRESSED, Node, View, saying
from commerce.merchants.browser.steps.adding import add, news, set_count
from commerce.plan import Stopped, Why

_MOST_CORRECTIONS = 40
_MOST_STEPPER_CLICKS = 100


def _ways_to_cart(view: View) -> list[Node]:
    def promise(node: Node) -> tuple[bool, ...]:
        return not node.url, not node.within("dialog"), node.reference is None

    ways = [
        node
        for node in (*view.controls, *view.folded)
        if node.says(labels.CART)
        or labels.CART_URL.search(node.url)
        or (len(node.name) < 4 and (labels.CART_WORD.search(node.words) or "🛒" in node.name))
        if not node.says(labels.ADD, labels.REMOVE, labels.CLOSE)
    ]
    return sorted(ways, key=promise)


def counting_links(first: View, view: View) -> list[Node]:
    """A cart by any other name: a link whose count has changed since before anything was added."""

    def wording(node: Node) -> tuple[str, str]:
        return re.sub(r"[\W\d]|s\b", "", node.name), node.url

    earlier = {wording(node): node.name for node in first.controls}
    return [
        node
        for node in view.controls
        if re.search(r"\d", node.name) and any(wording(node))
        if earlier.get(wording(node), node.name) != node.name
        if node.url or node.is_surrounding or node.overlay
        if not node.says(labels.ADD, labels.REMOVE, labels.PLACE, labels.CHECKOUT)
    ]


def checkout_button(scope: Node) -> Node | None:
    found = [
        node
        for node in scope.all(*PRESSED)
        if node.says(labels.CHECKOUT) or labels.CHECKOUT_URL.search(node.url)
        if not node.disabled and not node.says(labels.CART)
        if not node.says(labels.PLACE) or labels.CHECKOUT_URL.search(node.url)
    ]
    return min(found, key=lambda n: (n.is_surrounding, not n.says(labels.GUEST)), default=None)


def _is_short(row: CartRow, wanted: int) -> bool:
    left = labels.STOCK_LEFT.search(row.block.text)
    return int(left[1]) < wanted if left else bool(labels.SHORT_OF_STOCK.search(row.block.text))


class Cart:
    def __init__(self, tab: Tab) -> None:
        self._tab, self._first = tab, tab.view
        self.items: list[ExpectedLine] = []
        self._short: set[int] = set()

    @property
    def scope(self) -> Node:
        return cart_scope(self._tab.view, [item.title for item in self.items])

    def rows(self) -> tuple[list[CartRow | None], list[CartRow]]:
        own, strangers, _ = read_rows(self.scope, self.items)
        return own, strangers

    def add(self, item: ExpectedLine) -> None:
        if any(one.product_id == item.product_id for one in self.items):
            message = f"Two lines of the request are both “{item.title}”. Ask for it once."
            raise self._tab.stop(Why.CART_DIFFERS, message, errand=len(self.items))
        self.items.append(item)
        self._add(len(self.items) - 1, item)

    def _add(self, at: int, item: ExpectedLine) -> None:
        added, is_short = add(self._tab, item, at)
        self.items[at] = replace(added, quantity=self.items[at].quantity)
        self._short |= {at} if is_short else set()

    def _is_shown(self, view: View) -> bool:
        own, strangers = self.rows()
        return any(own) or bool(strangers) or bool(labels.EMPTY_CART.search(view.text))

    def _has_arrived(self, way: Node) -> bool:
        view = self._tab.view
        if self.scope is not view.root:
            return bool(way.url)
        return bool(not product_on(view) or checkout_button(view.root))

    def open(self) -> None:
        """The cart's own page if it has one, since a drawer may show only what was just added."""
        tab = self._tab
        if labels.CART_URL.search(tab.view.url) and tab.until(self._is_shown, 2):
            return
        tried: set[tuple[str, str]] = set()
        for _ in range(4):
            ways = _ways_to_cart(tab.view) or counting_links(self._first, tab.view)
            ways = [node for node in ways if (node.name, node.url) not in tried]
            way = next(iter(ways), None)
            url = way.url if way else ""
            has_page = "#/" in url or (url and url.partition("#")[0] != tab.view.url)
            if not has_page and checkout_button(self.scope) and any(self.rows()[0]):
                return
            if not way and not tried:
                links = [node for node in tab.view.controls if node.url]
                way = tab.ask_model("Open the shopping cart", links)
            if not way:
                break
            tried.add((way.name, way.url))
            with suppress(Unreachable):
                tab.follow(way)
                # A link that opens a drawer is followed on to the page, if the drawer has one.
                if tab.until(self._is_shown, 2) and self._has_arrived(way):
                    return
        if not self._is_shown(tab.view):
            raise tab.unclear("The shop's cart could not be found or read.")

    def _update(self, row: CartRow, before: View) -> None:
        """Some carts follow a changed field at once, and others wait for a button."""
        tab = self._tab
        view = tab.look()
        if view.root.document != before.root.document or view.root.prices != before.root.prices:
            return
        if button := row.block.control(labels.UPDATE) or saying(view.controls, labels.UPDATE):
            tab.click(view.current(button))
        tab.until(lambda now: now.root.prices != before.root.prices or now.text != before.text, 2)

    def _remove(self, row: CartRow) -> None:
        tab, before = self._tab, self._tab.view
        named = (
            n
            for n in row.block.all(*PRESSED, "checkbox")
            if labels.REMOVE.search(n.words) or {"delete", "remove", "trash"} & set(n.words.split())
        )
        control = row.block.control(labels.REMOVE) or next(named, None)
        if control and control.role == "checkbox":
            tab.click(control)
            self._update(row, before)
        elif not control and row.counter and set_count(tab, row.counter, 0):
            self._update(row, before)
        elif control := control or row.block.control(labels.FEWER):
            tab.click(control)
            for dialog in tab.view.root.all("dialog"):
                sure = saying(dialog.all("button"), labels.CONFIRM_CANCEL)
                if sure and not dialog.prices:
                    tab.click(sure)
            tab.until(lambda view: view.text != before.text, 2)

    def _recount(self, at: int, row: CartRow, shown: int) -> None:
        tab, item, before = self._tab, self.items[at], self._tab.view
        if row.counter and set_count(tab, row.counter, item.quantity):
            self._update(row, before)
        elif row.block.control(labels.MORE if shown < item.quantity else labels.FEWER):
            self._step(at)
        elif shown > item.quantity:
            self._remove(row)
        else:
            self._add(at, replace(item, quantity=item.quantity - shown))
            self.open()
        if news(before, tab.view, labels.SHORT_OF_STOCK):
            self._short.add(at)

    def _count(self, at: int) -> int | None:
        row = self.rows()[0][at]
        return (row.quantity(self.items[at].title) or 1) if row else None

    def _step(self, at: int) -> None:
        wanted = self.items[at].quantity
        for _ in range(_MOST_STEPPER_CLICKS):
            row, shown = self.rows()[0][at], self._count(at)
            if not row or shown is None or shown == wanted:
                return
            button = row.block.control(labels.MORE if shown < wanted else labels.FEWER)
            if not button or button.disabled:
                self._short |= {at} if shown < wanted else set()
                return
            self._tab.click(button)
            if not self._tab.until(lambda _, was=shown: self._count(at) != was, 2):  # type: ignore[misc]
                return

    def _failure(self, at: int, shown: int | None) -> Stopped:
        item, tab = self.items[at], self._tab
        is_fewer = shown and shown < item.quantity
        if at in self._short or (is_fewer and labels.SHORT_OF_STOCK.search(self.scope.text)):
            message = f"“{item.title}” is out of stock, or the shop has fewer than {item.quantity}."
            return tab.stop(Why.OUT_OF_STOCK, message, errand=at)
        has = shown or "none"
        message = f"The cart has {has} of “{item.title}”, and would not take {item.quantity}."
        return tab.stop(Why.CART_DIFFERS, message, errand=at)

    def correct(self) -> Summary:
        """Each correction is made on a fresh reading, and none is tried more than twice."""
        tab = self._tab
        tab.stage = "carting"
        self.open()
        tried: list[tuple[object, ...]] = []
        for _ in range(_MOST_CORRECTIONS):
            own, strangers = self.rows()
            counts = [self._count(at) for at in range(len(own))]
            at = next((at for at, i in enumerate(self.items) if counts[at] != i.quantity), None)
            if at is None and not strangers:
                break
            state = (*counts, *(row.block.text for row in strangers))
            if tried.count(state) > 1 or (
                not strangers and at in self._short and (tried or not counts[at or 0])
            ):
                if at is None or strangers:
                    break
                raise self._failure(at, counts[at])
            tried.append(state)
            with suppress(Unreachable):
                if strangers:
                    self._remove(strangers[0])
                elif at is not None and (row := own[at]):
                    self._recount(at, row, counts[at] or 1)
                elif at is not None:
                    self._add(at, self.items[at])
                    self.open()
            if not self._is_shown(tab.look()):
                self.open()
        return self._read_back()

    def _read_back(self) -> Summary:
        tab = self._tab
        if not adds_up(tab, lambda _: read_summary(self.scope, self.items)):
            for at, row in enumerate(self.rows()[0]):
                if at in self._short or (row and _is_short(row, self.items[at].quantity)):
                    self._short.add(at)
                    raise self._failure(at, None)
        for at, row in enumerate(self.rows()[0]):
            if not row:
                raise self._failure(at, None)
            if any(labels.SOLD_OUT.search(n.name) and len(n.name) < 30 for n in row.block.texts):
                self._short.add(at)
                raise self._failure(at, None)
        try:
            summary = read_summary(self.scope, self.items)
        except Differs as difference:
            raise tab.stop(Why.CART_DIFFERS, str(difference)) from None
        self.items = priced(self.items, summary)
        return summary

    def leave_for_checkout(self) -> None:
        tab = self._tab
        button = checkout_button(self.scope) or checkout_button(tab.view.root)
        before = tab.view
        if button:
            for box in self.scope.all("checkbox"):
                if not box.checked and labels.TERMS.search(box.name):
                    tab.click(box)
            tab.follow(button)
            tab.until(lambda view: view.fingerprint != before.fingerprint, 3)
        if not button or tab.view.url == before.url:
            if MINIMUM.search(tab.view.root.text):
                raise tab.stop(Why.BELOW_MINIMUM, "The order is below the shop's minimum.")
            is_sent_back = button and tab.view.text == before.text
            if news(before, tab.view, labels.SHORT_OF_STOCK) or (
                is_sent_back and labels.SHORT_OF_STOCK.search(tab.view.text)
            ):
                raise tab.stop(Why.OUT_OF_STOCK, "The shop says that an item is out of stock.")
        # Without a button, the cart may be the first step of the checkout itself.


def adds_up(tab: Tab, read: Callable[[View], Summary]) -> Summary | None:
    """Waits a little, since a shop may still be working out its amounts."""

    def attempt(view: View) -> Summary | None:
        with suppress(Differs):
            return read(view)
        return None

    return tab.until(attempt, 2)


def priced(items: Sequence[ExpectedLine], summary: Summary) -> list[ExpectedLine]:
    return [replace(i, price=unit) for i, unit in zip(items, summary.unit_prices, strict=True)]
