"""schema.org products and events in JSON-LD."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl, urljoin, urlsplit

from commerce.pages.page import Finding, Price, name_of, price_of

Node = dict[str, Any]

FOR_SALE = ("Product", "ProductGroup", "ProductModel", "Book", "Course", "Service", "Application")
EVENTS = ("Event", "Festival", "Hackathon")
# Members' prices, bulk prices and prices for a measure or a period.
CONDITIONS = ("validForMemberTier", "eligibleQuantity", "referenceQuantity", "billingDuration")
MOST_VALUES = 20_000
MOST_ITEMS = 250


def read_linked_data(blocks: list[object], url: str, canonical: str | None) -> Finding:
    graph = _Graph(blocks, url)
    items = graph.items()
    items = graph.at_page(items) or graph.at_page(items, canonical) or items
    titles = {name_of(item.get("name")) for item in items}
    if len(titles) != 1:
        return Finding(ambiguous=bool(titles))
    # A theme and a reviews widget often describe the same product twice.
    variants = [variant for item in items for variant in graph.variants(item)][:MOST_ITEMS]
    chosen = graph.at_page(variants) or variants
    title = name_of(chosen[0].get("name")) if len(chosen) == 1 else None
    offers = graph.offers(chosen) or graph.offers(items)
    offers = graph.at_page(offers) or offers
    prices = {price for offer in offers for price in graph.prices(offer)}
    sellers = graph.names(offers, "seller") or graph.names(items, "organizer")
    return Finding(
        title=title or titles.pop(),
        price=next(iter(prices)) if len(prices) == 1 else None,
        seller=sellers.pop() if len(sellers) == 1 else None,
        ambiguous=len(prices) > 1,
    )


class _Graph:
    """Every block's nodes, with references by `@id` resolved."""

    def __init__(self, blocks: list[object], url: str) -> None:
        self.url = url
        self.by_id: dict[str, Node] = {}
        for node in _nodes(blocks):
            if isinstance(key := node.get("@id"), str):
                self.by_id.setdefault(key, {}).update(node)
        roots = [node for block in blocks for node in _listed(block) if isinstance(node, dict)]
        tops = roots[:MOST_ITEMS] + self.all_of(roots, "@graph")
        self.tops = tops + self.all_of(tops, "mainEntity")

    def all_of(self, nodes: Iterable[Node], key: str) -> list[Node]:
        found = (value for node in nodes for value in _listed(node.get(key)))
        return [node for value in islice(found, MOST_ITEMS) if (node := self._resolved(value))]

    def _resolved(self, value: object) -> Node | None:
        if isinstance(value, dict):
            return self.by_id.get(str(value.get("@id")), value)
        return self.by_id.get(value) if isinstance(value, str) else None

    def items(self) -> list[Node]:
        """What the page itself offers: not what its lists mention, nor a group's variants."""
        items = [node for node in self.tops if _is_a(node, FOR_SALE + EVENTS)][:MOST_ITEMS]
        groups = [item for item in items if _is_a(item, ("ProductGroup",))]
        return [item for item in items if not (groups and "isVariantOf" in item)]

    def variants(self, item: Node) -> list[Node]:
        if not _is_a(item, ("ProductGroup",)):
            return [item]
        pointing = [node for node in self.tops if item in self.all_of([node], "isVariantOf")]
        return self.all_of([item], "hasVariant") + pointing or [item]

    def offers(self, items: Sequence[Node]) -> list[Node]:
        outer = self.all_of(items, "offers")
        return outer + self.all_of(outer, "offers")

    def prices(self, offer: Node) -> set[Price | None]:
        """None stands for the unknown top of a range, so that "from 10" is never one price."""
        currency = offer.get("priceCurrency")
        if "lowPrice" in offer or "highPrice" in offer:
            return {price_of(offer.get(end), currency) for end in ("lowPrice", "highPrice")}
        if price := price_of(offer.get("price"), currency):
            return {price}
        specified = (
            price_of(one.get("price", offer.get("price")), one.get("priceCurrency", currency))
            for one in self.all_of([offer], "priceSpecification")
            if _is_plain(one)
        )
        return {price for price in specified if price}

    def names(self, nodes: Sequence[Node], key: str) -> set[str]:
        written = [node.get(key) for node in nodes if "://" not in str(node.get(key))[:10]]
        linked = [node.get("name") for node in self.all_of(nodes, key)]
        return {name for text in linked or written if (name := name_of(text))}

    def at_page(self, nodes: Sequence[Node], url: str | None = None) -> list[Node]:
        """Those that the link names most exactly, by their address, an offer's, or their SKU."""
        closeness = [self._closeness(node, url or self.url) for node in nodes]
        best = max(closeness, default=0)
        return [node for node, close in zip(nodes, closeness, strict=True) if close == best > 0]

    def _closeness(self, node: Node, url: str) -> int:
        if not (page := self._place(url)):
            return 0
        if str(node.get("sku")) in (value for _, value in page[1]):
            return 2
        links = [one.get("url") for one in (node, *self.all_of([node], "offers"))]
        queries = [place[1] for place in map(self._place, links) if place and place[0] == page[0]]
        return max((2 if query else 1 for query in queries if query <= page[1]), default=0)

    def _place(self, link: object) -> tuple[str, set[tuple[str, str]]] | None:
        if not isinstance(link, str):
            return None
        try:
            parts = urlsplit(urljoin(self.url, link[:2000]))
        except ValueError:
            return None
        return parts.path.rstrip("/"), set(parse_qsl(parts.query))


def _nodes(blocks: list[object]) -> Iterator[Node]:
    waiting = list(blocks)
    for _ in range(MOST_VALUES):
        if not waiting:
            return
        value = waiting.pop()
        if isinstance(value, dict):
            yield value
            waiting += [inner for inner in value.values() if isinstance(inner, dict | list)]
        elif isinstance(value, list):
            waiting += value


def _listed(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _is_a(node: Node, endings: tuple[str, ...]) -> bool:
    return any(str(kind).endswith(endings) for kind in _listed(node.get("@type")))


def _is_plain(specification: Node) -> bool:
    """Whether anyone pays this for one item."""
    return (
        str(specification.get("priceType", "SalePrice")).endswith(("SalePrice", "RegularPrice"))
        and not _is_a(specification, ("ChargeSpecification",))
        and not any(key in specification for key in CONDITIONS)
    )
