"""Which text on a page is a product's name."""

import re

from commerce.merchants.browser.reading import labels
from commerce.merchants.browser.reading.labels import exactly
from commerce.merchants.browser.reading.prices import without_prices
from commerce.merchants.browser.reading.tree import Node, key

_CAPTION = exactly(
    r"(?:unit |regular |sale |item |line |our |special )?(?:price|total|subtotal)"
    r"|from|each|now|was",
    r"qty|quantity|sale!?|new!?|hot|best ?seller|featured|in stock.*|save.{0,8}"
    r"|\W*\d+ ?% off|product",
    r"item|remove|delete|update|edit|required|usd|eur|gbp|[x×]|单价|小计|数量"
    r"|外卖价|堂食价|删除|招牌|新品",
)
_STOCK_CODE = re.compile(r"(?i:sku|item no|code)\b[ .:#]*\S*\d\S*|[A-Z]+(?:[-_][A-Z\d]+)+")
_CUT = re.compile(r"\s*(?:…|\.\.\.)$")


def is_cut(title: str) -> bool:
    return bool(_CUT.search(title))


def is_name(text: str) -> bool:
    text = without_prices(text).strip(" :：/")
    return (
        len(re.findall(r"[^\W\d_]", text)) > 1
        and not _CAPTION.search(text)
        and not labels.DETAILS.search(text)
        and not labels.ADD.search(text)
        and not (labels.SOLD_OUT.search(text) and len(text) < 25)
    )


def same_name(shown: str, title: str) -> bool:
    if is_cut(shown):
        start = key(_CUT.sub("", shown))
        return len(start) > 3 and key(title).startswith(start)
    return key(shown).replace(" ", "") == key(title).replace(" ", "")


def name_in(block: Node) -> Node | None:
    """The text that names a card or a row: its heading's, else its link's, else its first."""
    names = [
        node
        for node in block.texts
        if is_name(node.name)
        and not node.within("label", "combobox")
        and not ((button := node.within("button")) and button is not block and not button.prices)
    ]
    names = [n for n in names if n.within("heading") or not _STOCK_CODE.fullmatch(n.name)] or names
    for role in ("heading", "link"):
        if named := [node for node in names if node.within(role)]:
            return named[0]
    # Small print above the name is a brand or a badge.
    return max(names[:2], key=lambda node: node.font, default=None)


def title_of(block: Node) -> str:
    """In full where a cut-off name is repeated whole, as in a tooltip or a picture's text."""
    node = name_in(block)
    pictures = [image.name for image in block.all("img") if is_name(image.name)]
    if not node:
        return next(iter(pictures), "")
    heading = node.within("heading")
    parts = [text for text in heading.texts if is_name(text.name)] if heading else [node]
    title = without_prices(" ".join(part.name for part in parts))
    whole = [name for link in block.all("link") for name in (link.tooltip, link.name)] + pictures
    fuller = (name for name in whole if not is_cut(name) and same_name(title, name))
    return next(fuller, title) if is_cut(title) else title
