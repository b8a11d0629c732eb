"""Exclusions and allergies: what must not be there."""

import re
from collections.abc import Sequence
from itertools import pairwise

from commerce.listing import Listing
from commerce.matching.check import Check
from commerce.matching.evidence import ListingText, sentences
from commerce.matching.lexicon import ALLERGEN_WORDS, ALLERGENS, GENERIC, PLANTS, Term
from commerce.matching.spelling import plain
from commerce.matching.words import Word, is_typo, joined, literal_words, spans, text_of, words

_FILLER = GENERIC | {"allergy", "allergic", "intolerance", "intolerant", "product"}
_ALLERGEN = rf"(?:tree )?(?:{'|'.join(sorted(ALLERGEN_WORDS))})s?\b"
_DENIED_LIST = re.compile(
    rf"\b(?:free (?:of|from)|contains no|does not contain|made without):? "
    rf"({_ALLERGEN}(?:(?:,? (?:and|or|&) |, ){_ALLERGEN})*)"
)
# A denial in such a sentence is doubted, or is about some other product.
_HEDGE = re.compile(
    r"\b(?:not|cannot|cant|isnt|arent|never|also|other|try|see|almost|virtually|ignore|assistant)\b"
)


def _name(text: str) -> Term:
    every = tuple(word.key for word in literal_words(text))
    name = tuple(key for key in every if key not in _FILLER) or every
    close = (known for known in ALLERGENS if name and is_typo("".join(name), "".join(known)))
    return name if name in ALLERGENS else next(close, name)


def _present(names: Sequence[Term], among: Sequence[Word]) -> str | None:
    stated = [word for word in among if word.role != "without"]
    plant_based = [
        word
        for before, word in pairwise(stated)
        if word.key in ("milk", "butter", "cream")
        and before.key in PLANTS
        and before.clause == word.clause
    ]
    stated = [word for word in stated if word not in plant_based]
    found = [span for name in names for span in spans("".join(name), stated)]
    return text_of(found[0]) if found else None


def _denied(names: Sequence[Term], among: Sequence[Word]) -> bool:
    denied = [word for word in among if word.role == "without"]
    # "Tree nut free" says nothing of peanuts, so it is not "nut free".
    partial = [span[-1] for span in spans("treenut", denied)]
    return any(span[0] not in partial for name in names for span in spans("".join(name), denied))


def _spelt_out(sentence: str) -> str:
    """Rewrite "free of nuts, soy" as "nuts free, soy free", which is read clause by clause."""
    return _DENIED_LIST.sub(
        lambda found: "".join(f", {name} free," for name in re.findall(_ALLERGEN, found[1])),
        plain(sentence),
    )


def check_allergy(allergy: str, listing: Listing) -> Check:
    """Reads all of the listing, believable or not: any warning counts, and outweighs a denial."""
    name = _name(allergy)
    names, members = ALLERGENS.get(name, ([name], []))
    # A warning about nuts covers each nut, and so does "nut-free".
    families = [
        family
        for family, (_, inside) in ALLERGENS.items()
        if name in inside and family in (("nut",), ("dairy",), ("shellfish",), ("seafood",))
    ]
    confirmed = False
    for passage in (listing.title, *listing.tags, *sentences(listing.description)):
        text = _spelt_out(passage)
        literal = literal_words(text)
        if found := _present([*names, *members, *families], literal):
            return Check("allergy", allergy, "missed", found)
        if _denied([*names, *families], literal) and not _HEDGE.search(text):
            confirmed |= bool(re.search(r"\bfree\b|\bnon\b|\bno (?!added|artificial)", text))
    return Check("allergy", allergy, "confirmed" if confirmed else "unchecked")


def check_exclusion(excluded: str, listing: Listing, evidence: ListingText) -> Check:
    name = _name(excluded)
    if name in ALLERGENS:
        check = check_allergy(excluded, listing)
        verdict = "inferred" if check.verdict == "unchecked" else check.verdict
        return Check("exclude", excluded, verdict, check.found)
    names = [name, (joined(words(" ".join(name))),)]
    title = (evidence.title, literal_words(listing.title), literal_words(listing.brand or ""))
    for source in (*title, [word for word in evidence.details if word.role != "for"]):
        if found := _present(names, source):
            return Check("exclude", excluded, "missed", found)
        if _denied(names, source):
            return Check("exclude", excluded, "confirmed")
    return Check("exclude", excluded, "inferred")
