"""Open Graph's title, price and site name."""

from collections.abc import Mapping, Sequence

from commerce.pages.page import Finding, name_of, price_of

PRICE_PROPERTIES = ("product:sale_price", "product:price", "og:price")
SEPARATORS = (" | ", " - ", " \N{EN DASH} ", " \N{EM DASH} ", " · ")


def read_open_graph(meta: Mapping[str, Sequence[str]]) -> Finding:
    title, site = (name_of(meta.get(name, [""])[0]) for name in ("og:title", "og:site_name"))
    if title and site:
        for separator in SEPARATORS:
            title = title.removesuffix(separator + site).removeprefix(site + separator)
    for name in PRICE_PROPERTIES:
        pairs = zip(meta.get(f"{name}:amount", ()), meta.get(f"{name}:currency", ()), strict=False)
        prices = {price for pair in pairs if (price := price_of(*pair))}
        if len(prices) > 1:
            return Finding(title, seller=site, ambiguous=True)
        if prices:
            return Finding(title, prices.pop(), site)
    return Finding(title, seller=site)
