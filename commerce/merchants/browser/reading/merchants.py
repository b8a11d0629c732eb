"""The merchants that a marketplace lists."""

import re
from dataclasses import dataclass
from decimal import Decimal

from commerce.merchants.browser.reading.catalogue import add_buttons, rating_in
from commerce.merchants.browser.reading.labels import anywhere
from commerce.merchants.browser.reading.titles import title_of
from commerce.merchants.browser.reading.tree import Node, View, holds
from commerce.plan import Plan

_DISTANCE = anywhere(r"(?<![\w.])(\d+(?:\.\d+)?) ?(km|公里|千米|mi(?:les?)?|m|米)(?![a-z])")
_METRES = {"km": 1000, "公里": 1000, "千米": 1000, "m": 1, "米": 1}
_MINUTES = anywhere(r"(\d+) ?(?:分钟|min)")
_BARE_RATING = re.compile(r"(?<![\d.¥￥$])([1-5]\.\d)(?![\d.]| ?(?:k|m|公))")
_CLOSED = anywhere(r"\bclosed\b|休息|打烊|暂停营业|未营业")
_CUISINES = (
    "sichuan szechuan 川菜 四川 川味",
    "cantonese 粤菜 广东 港式",
    "hunan 湘菜 湖南",
    "japanese 日料 日本料理 日式",
    "korean 韩餐 韩国料理 韩式",
    "noodles 面食 面馆",
    "vegetarian 素食 素菜",
    "hotpot 火锅",
)


@dataclass(frozen=True)
class SellerTile:
    name: str
    url: str
    text: str
    rating: float | None
    metres: float | None
    minutes: int | None
    minimum: Decimal
    delivery_fee: Decimal
    is_open: bool


def _charge(card: Node, label: str) -> Decimal:
    charged = rf"(?i)(?:{label})\W*?[¥￥$£€] ?([\d.]*\d)|([\d.]*\d)元? ?(?:{label})"
    number = (found[1] or found[2]) if (found := re.search(charged, card.text)) else "0"
    return Decimal(number if number.count(".") < 2 else 0)


def merchants_on(view: View) -> list[SellerTile]:
    """A card with a delivery time, and a distance or a rating, is a merchant's and no product's."""
    found: dict[str, SellerTile] = {}
    for link in view.root.in_content("link"):
        card = link.closest(lambda block: _MINUTES.search(block.text))
        if not card or not link.url or add_buttons(card, weak=False):
            continue
        times, distance = _MINUTES.findall(card.text), _DISTANCE.search(card.text)
        rating = rating_in(card)
        if rating is None and (bare := _BARE_RATING.search(card.text)):
            rating = float(bare[1])
        is_merchant = distance or (rating and re.search("(?i)deliver|配送|起送", card.text))
        name = title_of(card) if len(times) == 1 and is_merchant and len(card.text) < 300 else ""
        if name and name not in found:
            found[name] = SellerTile(
                name=name,
                url=link.url,
                text=card.text,
                rating=rating,
                metres=distance and float(distance[1]) * _METRES.get(distance[2].lower(), 1609),
                minutes=int(times[0]),
                minimum=_charge(card, "起送价?|minimum|min\\. order"),
                delivery_fee=_charge(card, "配送费|delivery(?: fee)?"),
                is_open=not _CLOSED.search(card.text),
            )
    return list(found.values())


def _serves(merchant: SellerTile, cuisine: str) -> bool:
    asked = re.sub(r"(?i)(?:餐厅|饭店|[馆店]| restaurant| food)$", "", cuisine).lower() or cuisine
    same = next((names.split() for names in _CUISINES if asked in names.split()), [asked])
    return any(holds(merchant.text, name) for name in same)


def in_requested_order(merchants: list[SellerTile], plan: Plan) -> list[SellerTile]:
    """Those that are open and fit the plan."""

    def place(merchant: SellerTile) -> float:
        match plan.sort:
            case "rating":
                return -(merchant.rating or 0)
            case "nearest":
                return merchant.metres or float("inf")
            case "fastest":
                return merchant.minutes or float("inf")
            case "cheapest":
                return float(merchant.delivery_fee)
        return 0

    fitting = [
        merchant
        for merchant in merchants
        if merchant.is_open
        if not plan.seller or holds(merchant.name, plan.seller)
        if not plan.cuisine or _serves(merchant, plan.cuisine)
        if not plan.within_metres or (merchant.metres or 0) <= plan.within_metres
    ]
    return sorted(fitting, key=place)
