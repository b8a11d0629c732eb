"""Which listed shop a request is for. Pure."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from bot.purchase.draft import Draft, Meal
from bot.shops.listing import Shop, host_of

COUPONS = re.compile(
    r"\b(?:coupon|voucher|(?:promo|discount) code)s?\b|优惠券|红包|满减|折扣码", re.I
)
_BEFORE = r"(?:\b(?:from|at|on|via|or|and|vs\.?|versus|compare) (?:the )?|[在从去用和与或跟比] ?)"
_AFTER = r"(?![a-z0-9])(?: (?:shop|store|site)\b)?(?:上|里)?的?"


def named(shops: Sequence[Shop], text: str, draft: Draft) -> list[Shop]:
    """By a pasted link, or by name or host after a word such as "from"."""
    linked = {urlsplit(want.item.url).netloc.lower() for want in draft.wants if want.item.url}
    by_link = [shop for shop in shops if linked & set(shop.site().hosts)]
    said = f"{text} from {draft.merchant or ''}"
    return by_link[:1] or [shop for shop in shops if _mention(shop).search(said)]


def assign(draft: Draft, shop: Shop) -> None:
    """The shop's name is no part of what is searched for."""
    if draft.shop != shop.name:
        for want in draft.wants:
            want.listings = []
            want.unchoose()
    for want in draft.wants:
        query = " ".join(_mention(shop).sub(" ", want.item.query).split())
        want.item = want.item.model_copy(update={"query": query or want.item.query})
    draft.meal = draft.meal or (Meal() if shop.food else None)
    draft.shop, draft.merchant, draft.office = shop.name, None, draft.office or shop.office


def _mention(shop: Shop) -> re.Pattern[str]:
    name = "[ -]?".join(map(re.escape, shop.name.split("-")))
    host = re.escape(host_of(shop.url).removeprefix("www."))
    return re.compile(rf"{_BEFORE}(?:(?:www\.)?{host}|{name}){_AFTER}", re.I)
