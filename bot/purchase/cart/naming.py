"""Which listed shop a request is for. Pure."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from bot.integrations.shops.listing import Shop, host_of
from bot.purchase.cart.draft import Draft, Meal

COUPONS = re.compile(
    r"\b(?:coupon|voucher|(?:promo|discount) code)s?\b|优惠券|红包|满减|折扣码", re.I
)
_FROM = r"(?:\b(?:from|via) (?:the )?|\b(?:at|on|compare) |[在从去] ?)"
# These name a shop only beside another one.
_BESIDE = r"(?:\b(?:or|and|with|vs\.?|versus) |[和与或跟比] ?)"
_AFTER = r"(?![a-z0-9])(?: (?:shop|store|site)\b)?(?:上|里)?的?"


def named(shops: Sequence[Shop], text: str, draft: Draft) -> list[Shop]:
    """By a pasted link, or by name or host after a word such as "from"."""
    if linked := {urlsplit(want.item.url).netloc.lower() for want in draft.wants if want.item.url}:
        return [shop for shop in shops if linked & set(shop.site().hosts)][:1]
    said = f"from {draft.merchant}" if draft.merchant else text
    first = [shop for shop in shops if re.search(_FROM + _name(shop), said, re.I)]
    after = "|".join(map(_name, first))
    beside = (
        shop
        for shop in shops
        if first and re.search(f"(?:{after}),? ?{_BESIDE}{_name(shop)}", text, re.I)
    )
    return list(dict.fromkeys([*first, *beside]))


def assign(draft: Draft, shop: Shop) -> None:
    """The shop's name is no part of what is searched for."""
    if draft.shop != shop.name:
        _forget_products(draft)
    for want in draft.wants:
        query = " ".join(re.sub(_FROM + _name(shop), " ", want.item.query, flags=re.I).split())
        want.item = want.item.model_copy(update={"query": query or want.item.query})
    draft.meal = draft.meal or (Meal() if shop.food else None)
    draft.shop, draft.merchant, draft.office = shop.name, None, draft.office or shop.office


def leave(draft: Draft, shop: Shop | None) -> None:
    """Back to Zinc, without what the shop supplied."""
    _forget_products(draft)
    draft.office = None if shop and draft.office == shop.office else draft.office
    draft.shop = draft.meal = None


def _forget_products(draft: Draft) -> None:
    for want in draft.wants:
        want.listings, want.searched, want.read_at = [], [], {}
        want.unchoose()


def _name(shop: Shop) -> str:
    name = "[ -]?".join(map(re.escape, shop.name.split("-")))
    host = re.escape(host_of(shop.url).removeprefix("www."))
    return rf"(?:(?:www\.)?{host}|{name}){_AFTER}"
