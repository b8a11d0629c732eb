"""Products, as lists, menus and their own pages show them."""

import re
from dataclasses import dataclass
from decimal import Decimal
from urllib.parse import parse_qsl, urlencode, urlsplit

from commerce.merchants.browser.reading import labels
from commerce.merchants.browser.reading.labels import anywhere
from commerce.merchants.browser.reading.titles import is_cut, is_name, name_in, same_name, title_of
from commerce.merchants.browser.reading.tree import (
    ITEMS,
    PRESSED,
    TYPED,
    Node,
    View,
    holds,
    innermost,
    only,
)

_NOT_THE_PRICE = anywhere(
    r"\b(?:was|rrp|msrp|list price|compare at|original|old price|save|saving|over"
    r"|shipping|delivery|postage|carriage",
    r"dine[ -]in|member|(?:payments|install?ments) of"
    r"|ex(?:cl)?\.? (?:vat|tax))\b|堂食|原价|会员|门市|配送|起送|打包|省|满",
)
_PER_MEASURE = re.compile(r" ?(?:/|per )(?:mo|kg|lb|oz|\d+ ?(?:g|ml)|l\b|sheet|count)| off\b")
_REDUCED = anywhere(r"sale price|special price|\bnow\b|current price|外卖价|现价")
_RATING = anywhere(
    r"\b([0-5](?:\.\d+)?) ?(?:out of 5|/ ?5\b|stars?|分(?!钟))", r"(?:★|评分|rated) ?([0-5]\.\d)"
)
_VISIT = re.compile(r"_.*|utm_.*|q|s|query|search.*|ref|from|queryid|sid|pos|page|sort|variant")
_RESULTS = anywhere(r"\bsearch|\bresults?\b|\bmatching\b|搜索")
_QUERY = re.compile(r"q|s|k|kw|query|keywords?|terms?")
_NOT_STOCK = anywhere(r"pick ?-?up|in[ -]store|\bif\b|\bwhen\b")


@dataclass(frozen=True)
class ProductTile:
    title: str
    block: Node
    price: Decimal | None
    # The link to its own page, or the card itself where that is what opens it.
    opener: Node | None = None
    add: Node | None = None
    sold_out: bool = False
    # Where the page is this product's own.
    heading: Node | None = None

    @property
    def details(self) -> list[str]:
        """What is said of it, without other products, reviews or the names of its options."""
        texts = [
            node
            for node in self.block.texts
            if not (node.is_surrounding or node.own_prices or node.name == self.title)
            and not node.within("link", "button", "label", "option")
            and (not self.heading or node.position > self.heading.position)
        ]
        end = next((at for at, n in enumerate(texts) if _ends_description(n)), len(texts))
        return [node.name for node in texts[:end]][:40]

    @property
    def rating(self) -> float | None:
        return rating_in(self.block)


def _ends_description(node: Node) -> bool:
    others = r"related|also|review|recently|recommend|similar|customers|推荐|评价"
    return bool(node.within("heading") and re.search(others, node.name, re.IGNORECASE))


def rating_in(block: Node) -> float | None:
    found = next(filter(None, (_RATING.search(node.name) for node in block.walk())), None)
    return float(found[1] or found[2]) if found else None


def address_of(url: str) -> str:
    """A page's address without what only says how the visitor came there."""
    parts = urlsplit(url)
    query = urlencode([pair for pair in parse_qsl(parts.query) if not _VISIT.fullmatch(pair[0])])
    route = f"#{parts.fragment}" if parts.fragment[:1] in ("/", "!") else ""
    return f"{parts.path}{'?' if query else ''}{query}{route}"


def price_in(texts: list[Node]) -> Decimal | None:
    """The first price that is neither a former one, another channel's, nor a saving."""
    found, caption = [], ""
    for node in texts:
        start = 0
        for price in node.own_prices:
            caption = node.name[start : price.start].strip() or caption
            if not _NOT_THE_PRICE.search(caption) and not _PER_MEASURE.match(node.name, price.end):
                found.append((not _REDUCED.search(caption), price.amount))
            start, caption = price.end, ""
        is_caption = len(node.name) < 16 and not node.within("heading", "link")
        caption = node.name if is_caption and not node.own_prices else ""
    return min(found[:2], key=lambda pair: pair[0])[1] if found else None


def _is_sold_out(node: Node) -> bool:
    is_said = len(node.name) < 80 and labels.SOLD_OUT.search(node.name)
    return bool(is_said) and not _NOT_STOCK.search(node.name)


def add_buttons(block: Node, *, weak: bool = True) -> list[Node]:
    buttons = [node for node in block.in_content(*PRESSED) if not node.prices[1:]]
    named = innermost([node for node in buttons if node.says(labels.ADD) and len(node.name) < 160])
    if named or not weak:
        return named
    return [node for node in buttons if node.says(labels.WEAK_ADD) and not _is_stepper(node)]


def _is_stepper(button: Node) -> bool:
    return bool(button.parent and button.parent.all("spinbutton", "textbox"))


def _has_twin(block: Node) -> bool:
    """Whether it is one of a list of cards."""
    return any(
        other is not block
        and other.shape == block.shape
        and other.prices
        and name_in(other)
        and (other.all(*PRESSED) or any(map(_is_sold_out, other.texts)))
        for other in (block.parent.children if block.parent else ())
    )


def card_of(node: Node) -> Node | None:
    """The smallest block around a button that has a name and a price."""
    priced = node.closest(lambda block: block.prices and name_in(block))
    for block in list(priced.upward())[:3] if priced else ():
        if len(add_buttons(block)) > 1:
            break
        if block.role in ITEMS or _has_twin(block):
            return block
    return priced


def _offer(title: str, card: Node, opener: Node | None) -> ProductTile:
    add = next(iter(add_buttons(card)), None)
    buttons = [node for node in card.all("button") if node is not card]
    if not add and not opener and len(buttons) == 1 and _has_twin(card):
        # The only button of a menu's card adds, whatever it is called. The cart will tell.
        unsafe = (labels.PLACE, labels.REMOVE, labels.CHECKOUT, labels.DETAILS)
        add = None if buttons[0].says(*unsafe) else buttons[0]
    opener = opener or (None if add else next(iter(card.all("button")), None))
    sold_out = any(_is_sold_out(node) for node in card.walk()) or bool(add and add.disabled)
    return ProductTile(title, card, price_in(card.texts), opener, add, sold_out)


def _around(link: Node) -> Node:
    """The card of a link: up to its price, but never as far as the next product."""
    block = link
    while block.parent and block.role not in ITEMS:
        beside = [other for other in block.parent.children if other is not block]
        links = (one for other in beside if other.shape == block.shape for one in other.all("link"))
        has_rival = any(one.url and one.url != link.url and is_name(one.name) for one in links)
        if block.parent.role in ("main", "list") or has_rival:
            break
        if block.prices and (block is not link or not any(map(add_buttons, beside))):
            break
        block = block.parent
    return link if len(block.prices) > 4 or len(block.texts) > 30 else block


def is_shelf_or_product(link: Node, view: View) -> bool:
    return (
        urlsplit(link.url).netloc == urlsplit(view.url).netloc
        and not labels.ELSEWHERE_URL.search(link.url)
        and not link.says(labels.ELSEWHERE, labels.CART)
    )


def _has_heading(card: Node) -> bool:
    return bool((name := name_in(card)) and name.within("heading"))


def _only_wraps(block: Node, card: Node) -> bool:
    """A page with one result is not a second product, named after the page's heading."""
    return _has_heading(card) and block is not card and len(block.prices) == len(card.prices)


def offers(view: View) -> list[ProductTile]:
    """Everything that may be a product. A link proves to be one only when it is opened."""
    linked: dict[str, ProductTile] = {}
    for link in view.root.in_content("link"):
        address = address_of(link.url)
        if address == address_of(view.url) or not is_shelf_or_product(link, view):
            continue
        card = _around(link)
        title = title_of(link) or (link.name if is_name(link.name) else "")
        if not title or is_cut(title):
            title = title_of(card) if card.prices or title else ""
        elif not link.texts and card.prices and _has_heading(card):
            title = title_of(card)
        earlier = linked.get(address)
        is_better = earlier and link.texts and earlier.opener and not earlier.opener.texts
        is_wanting = not earlier or is_cut(earlier.title) or not earlier.block.prices
        if title and (is_better or is_wanting):
            linked[address] = _offer(title, card, link)
    found = list(linked.values())
    anchors = view.root.in_content("button")
    anchors += [*add_buttons(view.root), *filter(_is_sold_out, view.content)]
    for block in dict.fromkeys(filter(None, map(card_of, anchors))):
        title = title_of(block)
        is_known = any(
            same_name(one.title, title) or _only_wraps(block, one.block)
            for one in linked.values()
            if one.block.prices and block.contains(one.block)
        )
        if not is_known and len(block.prices) < 5 and (add_buttons(block) or _has_twin(block)):
            found.append(_offer(title, block, None))
    return found


def _heading(view: View, title: str | None) -> Node | None:
    headings = [
        node
        for node in view.root.in_content("heading")
        if is_name(node.text) and not _RESULTS.search(node.text)
        if not any(address_of(one.url) != address_of(view.url) for one in node.all("link"))
    ]
    headings.sort(key=lambda node: (not node.within("dialog"), node.level))
    for node in headings:
        overlaps = title and (holds(title, node.text) or holds(node.text, title))
        if overlaps or (title and same_name(title, title_of(node))):
            return node
    if first := next((node for node in headings if node.level == 1), None):
        return first
    named = (node for node in view.content if title and same_name(title, node.name))
    return next((node for node in named if not node.within("link", "listitem")), None)


def _is_of_another(node: Node, heading: Node) -> bool:
    card = card_of(node)
    if not card or card.contains(heading):
        return False
    name = name_in(card)
    is_titled = name and name.within("heading") and (name.within("link") or _has_twin(card))
    is_repeated = _has_twin(card) and card.parent and len(add_buttons(card.parent)) > 1
    return bool(is_titled or is_repeated or card.role in ITEMS)


def product_on(view: View, title: str | None = None) -> ProductTile | None:
    """The product whose own page, or dialog, this is."""
    heading = _heading(view, title)
    if not heading:
        return None
    page = heading.within("dialog", "main") or view.root
    own = [node for node in add_buttons(page, weak=False) if not _is_of_another(node, heading)]
    if not own:
        after = [node for node in page.all("button") if node.position > heading.position]
        own = [
            node
            for node in after
            if (node.says(labels.WEAK_ADD) and not node.says(labels.MORE))
            or {"add", "cart"} <= set(node.words.split())
            or (node.disabled and node.says(anywhere(r"^(?:select|choose|pick)\b|请选择")))
            if not _is_of_another(node, heading)
        ]
    own.sort(
        key=lambda node: (node.position < heading.position, not labels.CART_WORD.search(node.name))
    )
    add = next(iter(own), None)
    texts = [
        node
        for node in page.in_content("text")
        if not node.within("link", "label", "option")
        if (node.own_prices or len(node.name) < 80)
        if not ((node.own_prices or _is_sold_out(node)) and _is_of_another(node, heading))
    ]
    after = [node for node in texts if node.position >= heading.position]
    sold_out = any(
        _is_sold_out(node) and not ((button := node.within("button")) and add and button is not add)
        for node in after[:40]
    )
    sold_out |= not add and any(
        node.says(labels.WAITING_LIST) and not node.overlay
        for node in page.in_content(*PRESSED)
        if heading.position < node.position < heading.position + 60
    )
    if not add and not sold_out and not (title and lone_button(heading, page)):
        return None
    add = add or (None if sold_out else lone_button(heading, page))
    price = price_in(after)
    price = price_in(texts[::-1]) if price is None else price
    return ProductTile(title_of(heading), page, price, None, add, sold_out, heading)


def lone_button(heading: Node, page: Node) -> Node | None:
    """The one button that submits a product's form, whatever it is called."""
    forms = {
        node.form
        for node in page.all("spinbutton", "textbox", "combobox")
        if labels.QUANTITY.search(f"{node.name} {node.words}") or node.value == "1"
    }
    buttons = [
        node
        for node in page.in_content("button")
        if node.kind == "submit" and node.form is not None
        if node.position > heading.position and (node.form in forms or not forms)
        if not node.says(labels.PLACE, labels.SEARCH, labels.ELSEWHERE, labels.UPDATE)
        if not _is_of_another(node, heading) and (node.form in forms or len(page.prices) in (1, 2))
    ]
    return only(buttons)


def _has_search_button(box: Node) -> bool:
    around = box.closest(lambda block: block.all("button")) or box
    after = [node for node in around.all("button") if node.position > box.position]
    return len(around.all(*TYPED)) == 1 and any(node.says(labels.SEARCH) for node in after[:1])


def search_box(view: View) -> Node | None:
    def score(node: Node) -> int:
        return (
            2 * (node.role == "searchbox" or bool(node.within("search")))
            + bool(labels.SEARCH.search(f"{node.name} {node.words}"))
            + bool(_QUERY.fullmatch(node.group or node.words.partition(" ")[0]))
            + _has_search_button(node)
        )

    boxes = [node for node in view.fields if node.kind in ("text", "search") and score(node)]
    return max(boxes, key=score, default=None)
