"""Shopify's product JSON, which has each variant's price but no currency."""

import re
from collections.abc import Callable
from decimal import Decimal

import httpx
from pydantic import BaseModel, ValidationError

from commerce.pages.page import Finding, name_of, price_of
from ledger.values.money import Amount

# The locale stays, because it decides the currency.
PRODUCT_PATH = re.compile(
    r"(?P<locale>/[a-z]{2}(?:-[A-Za-z]{2,4})?)?(?:/collections/[^/]+)?/products/(?P<handle>[\w-]+)/?"
)


class _Variant(BaseModel):
    id: int
    title: str = ""
    price: Amount  # hundredths, even of a currency that has none


class _Product(BaseModel):
    title: str
    variants: list[_Variant]


class _Cart(BaseModel):
    currency: str


def read_shopify(url: httpx.URL, get: Callable[[httpx.URL], bytes]) -> Finding:
    """`get` gives an address's content, or nothing if it cannot be had."""
    if not (path := PRODUCT_PATH.fullmatch(url.path)):
        return Finding()
    locale = path["locale"] or ""
    try:
        address = url.join(f"{locale}/products/{path['handle']}.js")
        product = _Product.model_validate_json(get(address))
    except ValidationError:
        return Finding()
    wanted = url.params.get("variant")
    variants = [one for one in product.variants if wanted in (None, str(one.id))]
    title = product.title
    if len(variants) == 1 < len(product.variants):
        title = f"{title} ({variants[0].title})"
    if len({variant.price for variant in variants}) != 1:
        return Finding(name_of(title), ambiguous=True)
    try:
        cart = _Cart.model_validate_json(get(url.join(f"{locale}/cart.js")))
    except ValidationError:
        return Finding(name_of(title))
    return Finding(name_of(title), price_of(Decimal(variants[0].price).scaleb(-2), cart.currency))
