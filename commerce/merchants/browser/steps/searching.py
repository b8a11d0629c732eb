"""Get to pages that list products: by the shop's search, or by walking its shelves."""

from collections.abc import Iterator
from contextlib import suppress

from commerce.merchants.browser.choosing import shared_words
from commerce.merchants.browser.chromium.tab import Tab, Unreachable
from commerce.merchants.browser.reading import labels
from commerce.merchants.browser.reading.catalogue import (
    address_of,
    is_shelf_or_product,
    offers,
    search_box,
)
from commerce.merchants.browser.reading.tree import Node, View, saying
from commerce.plan import Errand

MOST_RESULT_PAGES = 8
MOST_SHELVES = 20
_MORE = labels.exactly("more|更多")
_PAGED = labels.anywhere(r"[?&/](?:page|paged|pg|offset|start)[=/]\d")


def _box(tab: Tab) -> Node | None:
    if box := search_box(tab.view):
        return box
    toggles = [
        node
        for node in tab.view.controls
        if len(node.name) < 30 and (node.says(labels.SEARCH) or "search" in node.words.split())
    ]
    for toggle in toggles[:1]:
        with suppress(Unreachable):
            tab.follow(toggle)
            return tab.until(search_box, 1)
    return None


def search(tab: Tab, query: str) -> View | None:
    """None if the shop has no search."""
    box = _box(tab)
    if not box and tab.view.url != tab.site.url:
        tab.open(tab.site.url)
        box = _box(tab)
    if not box:
        return None
    before = (tab.view.url, tab.view.text)
    tab.fill(box, query, then="Enter")
    if (tab.look().url, tab.view.text) == before and (box := tab.view.again(box)):
        if button := saying(box.nearest_buttons, labels.SEARCH):
            tab.click(button)
        tab.until(lambda view: (view.url, view.text) != before, 1)
    return tab.view


def next_page(view: View) -> Node | None:
    numbered = [node for node in view.controls if node.name.isdigit() and node.url]
    current = [int(n.text) for n in view.root.walk() if n.checked and n.text.isdigit()] or [1]
    found = (
        node
        for node in view.controls
        if node.url != view.url and "slid" not in node.words
        if node.says(labels.NEXT_PAGE)
        or (node.url and node.name in ("›", "»", ">", "→"))
        or (node.says(_MORE) and _PAGED.search(node.url))
    )
    following = (one for one in numbered if int(one.name) == current[0] + 1 and one.url != view.url)
    # A bare "Next" button is followed only among products, never in a form that might order.
    button = next(found, None) or next(following, None)
    return button if button and (button.url or len(offers(view)) > 1) else None


def pages(tab: Tab) -> Iterator[View]:
    """This page and those after it. The caller may leave each one in between."""
    seen = set()
    for _ in range(MOST_RESULT_PAGES):
        view = tab.view
        if view.text in seen:
            return
        seen.add(view.text)
        yield view
        onward = next_page(view)
        if onward and not onward.url and tab.view is not view:
            onward = next_page(tab.open(view.url))
        if not onward or (onward.url and not tab.may_open(onward.url)):
            return
        if onward.url and tab.view is not view:
            tab.open(onward.url)
        else:
            tab.follow(onward)


def shelves(tab: Tab, errand: Errand, most: int) -> Iterator[View]:
    """The front page, then the pages that its menus lead to, the likeliest first."""
    waiting: dict[str, tuple[int, str]] = {}
    visited = {address_of(tab.site.url)}
    if tab.view.url != tab.site.url:
        tab.open(tab.site.url)
    for _ in range(most + 1):
        for view in pages(tab):
            visited.add(address_of(view.url))
            products = {
                address_of(offer.opener.url)
                for offer in offers(view)
                if offer.opener and offer.price is not None
                if not offer.opener.says(labels.CATALOGUE)
            }
            visited |= products
            for link in (*view.root.all("link"), *view.folded):
                if is_shelf_or_product(link, view) and not link.says(labels.NEXT_PAGE):
                    promise = 2 * shared_words(errand, link.name) + 3 * link.says(labels.CATALOGUE)
                    promise -= bool(link.within("contentinfo")) + ("?" in link.url)
                    waiting.setdefault(address_of(link.url), (promise, link.url))
            yield view
        left = [place for place in waiting if place not in visited]
        if not left:
            return
        best = max(left, key=lambda place: waiting[place][0])
        visited.add(best)
        tab.open(waiting[best][1])
