"""A small shop's near misses, whose names hold every word of a request and something more."""

import re
from collections.abc import Sequence
from dataclasses import replace

from commerce.matching import Check, Match
from commerce.matching.lexicon import COLOURS, GENERIC
from commerce.matching.spelling import singular
from commerce.matching.wanted import wanted_by
from commerce.matching.words import words
from commerce.plan import Errand

VARIANT_TAG = "Variant: "
_PACKAGING = re.compile(r"ct|pk|pc|dozen|sheet|pad|bag|bottle|can|jar|tin|each|single|per|x")
# Nobody means these without saying so, even where the shop has nothing plainer.
_OTHER_PRODUCT = re.compile(r"decaf|refill|refurbished|replacement|sample|toy|saucer|subscription")


def _unasked(errand: Errand, match: Match) -> list[str]:
    """The describing words of its name that the request lacks. Chosen options are none of them."""
    wish, listing = errand.wish, match.listing
    options = [tag for tag in listing.tags if tag.startswith(VARIANT_TAG)]
    said = " , ".join(filter(None, (wish.query, wish.brand, wish.colour, wish.size, errand.unit)))
    asked = {word.key for word in (*words(said), *wanted_by(wish).product)}
    name = listing.title.rsplit(", ", len(options))[0]
    return [
        word.key
        for word in words(name)
        if word.role == "is" and word.key.isascii() and word.key.isalpha()
        if word.key not in asked | GENERIC | COLOURS and not _PACKAGING.fullmatch(word.key)
    ]


def per_pack(errand: Errand, match: Match) -> int:
    """How many of what the request counts are in one of what the shop sells."""
    size, unit = match.pack_size or 1, re.escape(singular((errand.unit or "").lower()))
    holds_units = unit not in ("", "pack", "box") and re.search(
        rf"(?i)\b{size}[ -](?:\w+ )?{unit}(?:e?s)?\b", match.listing.title
    )
    return size if errand.counts_singles or (holds_units and not errand.wish.pack_size) else 1


def narrowed(errand: Errand, matches: Sequence[Match]) -> list[Match]:
    """Beside "Terracotta Pot", in stock or not, "Terracotta Pot Feet" is not what was asked for."""
    exact = [(match, _unasked(errand, match)) for match in matches if match.exact]
    has_plain = not errand.wish.sort and any(
        match.listing.price and match.within_limit and not more for match, more in exact
    )
    kept, near = [], []
    for match, more in exact:
        if other := [word for word in more if has_plain or _OTHER_PRODUCT.fullmatch(word)]:
            missed = Check("product", errand.wish.query, "missed", " ".join(other))
            near.append(replace(match, checks=(*match.checks, missed), exact=False))
        else:
            kept.append((match, more))
    if kept and errand.wish.quantity > 1 and not errand.wish.sort:
        # Among the packs of the best product, the one that leaves the least over.
        best = kept[0][1]
        packs = [pair for pair in kept if pair[1] == best and pair[0].within_limit]
        packs.sort(key=lambda pair: -errand.wish.quantity % per_pack(errand, pair[0]))
        kept = packs + [pair for pair in kept if pair not in packs]
    return [*(match for match, _ in kept), *near, *(one for one in matches if not one.exact)]
