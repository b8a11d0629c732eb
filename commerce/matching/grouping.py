"""Choose one match for each line of a cart, so that it takes few orders."""

from collections.abc import Sequence
from itertools import combinations

from commerce.matching.check import Match

# Subsets of merchants are tried in full, so their number is bounded.
_MERCHANT_LIMIT = 10
# What the trouble of one more order is worth beyond its fee, in minor units.
_EXTRA_ORDER_COST = 300


def _shortfall(match: Match) -> tuple[int, bool, int]:
    return (
        sum(check.verdict == "missed" for check in match.checks),
        not match.within_limit,
        sum(check.kind == "allergy" and check.verdict != "confirmed" for check in match.checks),
    )


def _stand_ins(line: Sequence[Match]) -> list[Match]:
    """Each merchant's best match, in rank order, if it meets the wish as well as the first."""
    best: dict[str, Match] = {}
    for match in line:
        if (
            match.listing.currency == line[0].listing.currency
            and match.exact >= line[0].exact
            and all(a <= b for a, b in zip(_shortfall(match), _shortfall(line[0]), strict=True))
        ):
            best.setdefault(match.listing.merchant, match)
    return list(best.values())


def _cost(picks: Sequence[Match], firsts: Sequence[Match], counts: Sequence[int], fee: int) -> int:
    shipping: dict[str, int] = {}
    goods = 0
    for pick, first, quantity in zip(picks, firsts, counts, strict=True):
        listing = pick.listing
        shipping[listing.merchant] = max(shipping.get(listing.merchant, 0), listing.shipping or 0)
        # Ranking has already weighed price, so a lower-ranked match is no gain for being cheaper.
        goods += max(listing.price, first.listing.price) * quantity
    return goods + sum(shipping.values()) + (fee + _EXTRA_ORDER_COST) * len(shipping)


def group_by_merchant(
    ranked: Sequence[Sequence[Match]], quantities: Sequence[int], fee: int
) -> list[Match]:
    """One match a line: the cart that costs least once each order's fee and shipping count."""
    if len(ranked) != len(quantities) or not all(ranked):
        raise ValueError("Each line needs one quantity and at least one match.")
    firsts = [line[0] for line in ranked]
    if len(ranked) < 2:
        return firsts
    lines = [_stand_ins(line) for line in ranked]
    offers = [match.listing.merchant for line in lines for match in line]
    merchants = sorted(set(offers), key=lambda name: (-offers.count(name), name))[:_MERCHANT_LIMIT]
    carts = [firsts]
    for count in range(1, len(merchants) + 1):
        for chosen in combinations(merchants, count):
            carts.append(
                [
                    next((match for match in line if match.listing.merchant in chosen), line[0])
                    for line in lines
                ]
            )

    def order(cart: list[Match]) -> tuple[int, int]:
        places = sum(line.index(pick) for line, pick in zip(ranked, cart, strict=True))
        return _cost(cart, firsts, quantities, fee), places

    return min(carts, key=order)
