"""The labelled amounts of an order summary."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from typing import Literal

from commerce.merchants.browser.reading.labels import anywhere
from commerce.merchants.browser.reading.prices import prices_in
from commerce.merchants.browser.reading.tree import Node

Kind = Literal["subtotal", "shipping", "tax", "fee", "discount", "total", "due"]

_TAX = r"\b(?:tax(?:es)?|vat|gst|hst|pst|mwst|tva)\b"
_SHIPPING = (
    r"\b(?:shipping|delivery|postage|freight|carriage|courier|[ps] ?& ?[ph]|flat rate)\b|运费"
    r"|配送费|快递费|邮费"
)
# The first that fits decides.
_KINDS: tuple[tuple[Kind, re.Pattern[str]], ...] = (
    ("subtotal", anywhere(r"sub[ -]?total|小计|商品(?:合计|总[价额计]|金额)|菜品(?:合计|金额)")),
    ("subtotal", anywhere(r"^total\W+(?:tax )?(?:excl|ex\b|before|without)")),
    ("due", anywhere(r"^(?:order |grand )?total\W+(?:tax )?(?:inc|with\b)")),
    ("fee", anywhere(r"cash on delivery fee|surcharge|打包|包装|餐盒|服务费")),
    (
        "discount",
        anywhere(r"discount|coupon|promo|voucher|saving|you save|优惠|满减|立减|红包|折扣"),
    ),
    ("shipping", anywhere(rf"^(?!.*(?:protection|insurance|\btip\b))(?!tax|vat).*(?:{_SHIPPING})")),
    ("tax", anywhere(_TAX, "税")),
    (
        "fee",
        anywhere(r"^(?!.*gift).*\b(?:handling|packing|packaging|service|processing|order fee)\b"),
    ),
    (
        "fee",
        anywhere(r"^(?!.*(?:gift|protect|insur|warrant|member)).*\b(?:fees?|levy|duty|duties)\b"),
    ),
    (
        "subtotal",
        anywhere(r"^(?:cart|basket|bag|items?|products?|merchandise|goods)(?: total|\W*\d*\W*$)"),
    ),
    ("subtotal", anywhere(r"^\d+ items?$|^total (?:products|items|goods)")),
    ("due", anywhere(r"(?:order|grand) total|to pay\b|you pay|^payable$|^due (?:now|today)$")),
    ("due", anywhere(r"(?:amount|total|balance) (?:due|paid|payable|charged)")),
    ("due", anywhere(r"[应实需待]付|订单(?:总[额价]|金额)|支付金额")),
    ("total", anywhere(r"\btotal\b|^amount$|合计|总[计价额]|^金额")),
)
_TOTALS = ("due", "total")
_OFFER = anywhere(
    r"\b(?:over|above|spend|away from|more (?:to|for)|orders? (?:of|from|under)"
    r"|qualify)\b|满\d|起送|还差|再买"
)
_FREE = anywhere(
    r"^(?:free|included|no charge)\W*$|\bfree (?:standard )?(?:shipping|delivery|postage)\b"
    r"|[:\-–(] ?free\W*$|^免费$|免运费|免配送费|包邮"
)
_INCLUDED = anywhere(r"\binc(?:l|lud\w+)?\b|of which|含")
_LATER = (
    r"calculated|determined|estimated at|enter (?:\w+ )+address|next step"
    r"|(?:added|shown) (?:after|once|later)|at checkout|\btb[dc]\b|待计算|待定"
)
_NEXT_STEP = anywhere(
    r"(?:calculated|added|shown) (?:at|in|on) (?:the )?(?:next|following|final|review|payment)\b"
)


@dataclass(frozen=True)
class ShownAmount:
    kind: Kind | None
    label: str
    value: Decimal
    # "Includes $2.00 VAT".
    included: bool = False


def _without_offer(label: str) -> str:
    """The amount in "Shipping (free over $50)" is not that of shipping."""
    return re.sub(r"\([^()]*\)", lambda aside: "" if _OFFER.search(aside[0]) else aside[0], label)


def kind_of(label: str) -> Kind | None:
    label = _without_offer(label).strip(" :：-–(")
    if len(label) > 70 or _OFFER.search(label):
        return None
    return next((kind for kind, pattern in _KINDS if pattern.search(label)), None)


def _is_listed(node: Node) -> bool:
    if node.is_surrounding or node.within("option", "radio"):
        return False
    control = node.within("button", "link", "label")
    return not control or (control.role == "label" and control.labels is None)


def _is_caption(node: Node) -> bool:
    rest = _without_offer(node.name)
    return rest != node.name and not prices_in(rest)


def _labelled(captions: list[Node], own: str, node: Node) -> tuple[Kind | None, str]:
    """A price takes the nearest caption on its own line that says what it is."""
    line = node
    while line.parent and len(line.parent.prices) == len(node.own_prices):
        line = line.parent
    on_line = [one.name for one in captions if line.contains(one)][-4:]
    if not any(len(text) > 3 or kind_of(text) for text in on_line):
        # In a flat list of terms and amounts, the caption is beside the line and not in it.
        on_line = [one.name for one in captions if len(one.name) > 3 or kind_of(one.name)][-1:]
    tried = [text for text in (own.strip(" :：-–−("), *reversed(on_line)) if text]
    if tried and _OFFER.search(_without_offer(tried[0])):
        return None, ""
    # "Total" above "including VAT" is a total.
    kinds = [(kind_of(text), text) for text in tried if kind_of(text)]
    plain = [pair for pair in kinds if not _INCLUDED.match(pair[1].lstrip("("))]
    return next(iter(plain or kinds), (None, next(iter(tried), "")))


def amounts_in(scope: Node, rows: Collection[Node] = ()) -> list[ShownAmount]:
    """`rows` are left out, since they hold the goods."""
    skipped = {node for row in rows for node in row.texts}
    found: list[ShownAmount] = []
    captions: list[Node] = []
    texts = scope.texts
    for at, node in enumerate(texts):
        if node in skipped or not _is_listed(node):
            captions = []
        elif node.own_prices and not _is_caption(node):
            start = 0
            for price in node.own_prices:
                own, after = node.name[start : price.start], node.name[price.end :]
                is_within = bool(_INCLUDED.search(own or "".join(c.name for c in captions[-1:])))
                kind, label = _labelled(captions, own, node)
                start = price.end
                following = " ".join((after, texts[at + 1].name if texts[at + 1 :] else ""))
                is_tax = kind_of(own) in (None, "tax") and kind_of(following.strip()[:12]) == "tax"
                if is_within and is_tax and (own.strip() or kind is None):
                    kind = "tax"
                if not kind and node.name[price.start] in "-−–" and not price.start:
                    kind = "discount"
                found.append(ShownAmount(kind, label, price.amount, is_within and kind == "tax"))
                # "Total, including $2.00 in taxes" is still waiting for its own amount.
                is_waiting = found[-1].included and price is node.own_prices[-1]
                captions = [c for c in captions if is_waiting and kind_of(c.name) in _TOTALS]
        else:
            is_free = _FREE.search(_without_offer(node.name))
            if is_free and _labelled(captions, node.name, node)[0] == "shipping":
                found.append(ShownAmount("shipping", "", Decimal(0)))
            captions.append(node)
    return found


def _mentions(scope: Node, word: str) -> list[tuple[str, str]]:
    """Each text that has the word, and the text after it."""
    texts = [node.name for node in scope.texts if _is_listed(node)]
    return [pair for pair in pairwise([*texts, ""]) if re.search(word, pair[0], re.IGNORECASE)]


def is_pending(scope: Node, kind: Literal["shipping", "tax"]) -> bool:
    """Whether the page says that this amount is still to come."""
    return any(
        re.search(_LATER, text, re.IGNORECASE)
        or re.match(rf"(?i)(?:to be |will be )?(?:{_LATER})|[-–—]+$", after)
        for text, after in _mentions(scope, _SHIPPING if kind == "shipping" else _TAX)
    )


def tax_comes_later(scope: Node) -> bool:
    """Whether the page says that the tax is shown on a later step."""
    return any(
        not _INCLUDED.search(text) and (_NEXT_STEP.search(text) or _NEXT_STEP.match(after))
        for text, after in _mentions(scope, _TAX)
    )


def total_of(amounts: list[ShownAmount]) -> Decimal | None:
    for kind in _TOTALS:
        if stated := [amount.value for amount in amounts if amount.kind == kind]:
            return stated[-1]
    return None
