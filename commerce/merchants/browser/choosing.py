"""Which product, and which of its variants, an errand asks for. No browser and no model."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from commerce.listing import Listing, Wish
from commerce.matching import Check, Match, judge, rank, search_terms
from commerce.matching.chinese import in_english
from commerce.matching.dishes import is_any_meal, is_chinese, rank_dishes
from commerce.matching.packs import pack_size, split_pack
from commerce.matching.spelling import singular
from commerce.matching.wanted import wanted_by
from commerce.matching.words import words
from commerce.merchants.browser.near_misses import narrowed
from commerce.merchants.browser.reading.tree import holds, key
from commerce.plan import Errand

_SIZES = (
    ("xs", "extra small", "x small"),
    ("s", "small", "小份", "小号"),
    ("m", "medium", "中份", "中号"),
    ("l", "large", "大份", "大号"),
    ("xl", "extra large", "x large"),
    ("xxl", "2xl", "xx large"),
)
_SPICE = {"none": "不辣", "low": "微辣", "medium": "中辣", "high": "特辣"}
_MOST_QUERIES = 4
_PARTS = re.compile(r", | [/|–-] ")


def _wish(errand: Errand) -> Wish:
    """The shop is already chosen, and its checkout will say when it delivers."""
    return errand.wish.model_copy(update={"merchant": None, "within_days": None})


def _stems(text: str) -> list[str]:
    return sorted(singular(word) for word in key(text).split())


def _is_named(wish: Wish, listing: Listing) -> bool:
    """The request is the product's name, word for word."""
    asked = " ".join(filter(None, (wish.brand, wish.colour, wish.size, wish.query)))
    same = set(_stems(asked)) == set(_stems(listing.title))
    return same and wish.pack_size in (None, pack_size(listing.title))


def ranked(errand: Errand, listings: Iterable[Listing]) -> list[Match]:
    """Best first, whether in stock or not: exact matches, then near misses."""
    wish = _wish(errand)
    real = {one.model_copy(update={"available": True}): one for one in listings}
    is_dish = is_chinese(wish.query) or is_any_meal(wish.query)
    dishes = [one for one in real if is_dish and is_chinese(one.title)]
    matches = rank_dishes(wish, errand.spice, dishes)
    if not any(match.exact for match in matches):
        is_understood = not is_chinese(in_english(wish.query))
        others = [one for one in real if one not in dishes or (is_understood and not errand.spice)]
        general = rank(wish, others)
        for listing in others:
            if _is_named(wish, listing):
                match = judge(wish, listing)
                avoided = [check for check in match.checks if check.kind in ("exclude", "allergy")]
                if all(check.verdict != "missed" for check in avoided):
                    checks = (Check("product", wish.query, "confirmed"), *avoided)
                    named = replace(match, checks=checks, exact=True)
                    general = [one for one in general if one.listing != listing]
                    is_outranked = wish.sort or not match.within_limit
                    general.insert(len(general) if is_outranked else 0, named)
        matches = sorted([*matches, *narrowed(errand, general)], key=lambda match: not match.exact)
    return [replace(match, listing=real[match.listing]) for match in matches]


def may_yet_match(match: Match) -> bool:
    """Whether the product's own page could supply what its name leaves out."""
    missed = [check for check in match.checks if check.verdict == "missed"]
    return all(check.found is None or check.kind in ("colour", "size") for check in missed)


def queries(errand: Errand, *, chinese: bool) -> list[str]:
    """What to type, from the whole request down to its noun: searches differ in strictness."""
    wish = errand.wish
    found = []
    if is_chinese(wish.query) and (chinese or is_chinese(in_english(wish.query))):
        found += [
            wish.query,
            re.sub(r"[(（].*|[大中小][份碗杯]的?", "", wish.query),
            wish.query[-2:],
        ]
    else:
        wanted = wanted_by(wish)
        bare = wish.model_copy(update={"colour": None, "size": None})
        terms = search_terms(bare)
        found.append(split_pack(terms)[0].strip(" ,") if pack_size(terms) else terms)
        found.append(" ".join(word.text for word in wanted.product))
        if wanted.head:
            found += [wanted.head.stem, wanted.head.key]
        found += [word.stem for word in wanted.product if word.stem.isalpha()]
    distinct = {query.strip().lower(): None for query in found if query.strip()}
    return list(distinct)[:_MOST_QUERIES]


def shared_words(errand: Errand, text: str) -> int:
    return len({w.key for w in words(search_terms(errand.wish))} & {w.key for w in words(text)})


def asked_value(errand: Errand, values: Sequence[str], title: str) -> str | None:
    """The value of a choice that the request names. "Extra large" is not "large"."""
    wish = errand.wish
    spice = _SPICE[errand.spice] if errand.spice else None
    said = " , ".join(filter(None, (wish.query, wish.colour, wish.size, spice)))
    keys = {word.key for word in words(said)}
    pack = wanted_by(wish).pack_size

    def strength(value: str) -> float:
        own = {word.key for word in words(value)}
        same = next((names for names in _SIZES if key(value) in names), (key(value),))
        lengths = [len(name) for name in same if holds(said, name)]
        if key(value) in (key(wish.colour or ""), key(wish.size or "")) and key(value):
            return 100
        if lengths or (own and own <= keys):
            # A word of the product's own name says less than one that was added to it.
            return max(lengths, default=len(value)) * (0.1 if holds(title, value) else 1)
        if pack and pack in (pack_size(value), int(value) if value.isdigit() else None):
            return 1
        return 0.01 * len(own & keys - {word.key for word in words(title)})

    if values and all(_PARTS.search(value) for value in values):
        # "Navy / L" is two options in one, and a request that leaves either open has not chosen.
        sums = {value: sum(map(strength, _PARTS.split(value))) for value in values}
        best = [value for value in values if sums[value] == max(sums.values())]
        if max(sums.values()) >= 1:
            return None if best[1:] else best[0]
    strengths = sorted(map(strength, values), reverse=True)
    if not strengths or not strengths[0] or (strengths[1:2] == strengths[:1] and strengths[0] < 1):
        return None
    return max(values, key=strength)


def spelt_out(value: str) -> str:
    """A size with its other names, so that "M" meets a request for "medium"."""
    return " ".join(
        " ".join(next((names[:2] for names in _SIZES if key(part) in names), (part,)))
        for part in _PARTS.split(value)
    )
