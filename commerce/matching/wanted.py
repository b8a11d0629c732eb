"""A wish taken apart: what to search for, and the things that can be checked."""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import lru_cache

from commerce.listing import Wish
from commerce.matching.chinese import in_english
from commerce.matching.lexicon import BRANDS, COLOURS, GENERIC, KINDS, KNOWN, RIVALS, THINGS
from commerce.matching.packs import split_pack
from commerce.matching.words import (
    Word,
    is_typo,
    joined,
    literal_words,
    spans,
    with_synonyms,
    words,
)

_CONTAINER_OF = re.compile(
    r"\b(?:\d+ )?(?:bag|case|bottle|can|jar|tin|tub|pad|cup|ream|roll|box|boxe|pack)s? of\b"
)
_SPELLINGS = sorted(KNOWN - GENERIC)


@dataclass(frozen=True)
class Wanted:
    # The noun that says what the thing is; None if the wish names only a brand.
    head: Word | None
    product: tuple[Word, ...]
    # Generic words that a title earns a little fit by repeating: the "office" of "office chair".
    hints: tuple[Word, ...]
    colours: tuple[Word, ...]
    size: tuple[Word, ...]
    brand: str | None
    pack_size: int | None
    translated: bool


def search_terms(wish: Wish) -> str:
    """The query in English, with the brand, colour and size once each."""
    terms = in_english(unicodedata.normalize("NFKC", wish.query))
    for detail in (wish.size, wish.colour, wish.brand):
        if detail and not spans(joined(words(detail)), words(terms)):
            terms = f"{in_english(unicodedata.normalize('NFKC', detail))} {terms}"
    return terms.strip() or wish.query.strip()


def _corrected(word: Word) -> Word:
    meant = next((known for known in _SPELLINGS if is_typo(word.key, known)), word.key)
    return replace(word, key=meant)


def _without(name: str, some: list[Word]) -> list[Word]:
    named = [word for span in spans(name, some) for word in span]
    return [word for word in some if word not in named]


def _head(product: list[Word]) -> Word | None:
    own = [word for word in product if word.role == "is"]
    own = [word for word in own if word.clause == own[0].clause]
    things = [word for word in own if word.key in THINGS and word.key != "ink"]
    nouns = [word for word in own if word.key.isalpha() and word.key not in RIVALS]
    return next(reversed(things or nouns or own), None)


@lru_cache(maxsize=256)
def wanted_by(wish: Wish) -> Wanted:
    query, pack_size = split_pack(wish.query)
    literal = [_corrected(word) for word in literal_words(_CONTAINER_OF.sub(" ", query))]
    brand = wish.brand
    if not brand:
        own = [word for word in literal if word.role == "is"]
        named = [span for name in sorted(BRANDS) for span in spans(name, own)]
        brand = " ".join(word.text for word in named[0]) if named else None
        literal = _without(joined(named[0]), literal) if named else literal
    elif (rest := _without(joined(literal_words(brand)), literal)) and _head(rest):
        literal = rest
    size = tuple(word for word in words(wish.size or "") if word.key not in GENERIC)
    colours = [word for word in words(wish.colour or "") if word.key not in GENERIC]
    stated = {word.key for word in (*size, *colours)}
    every = [word for word in with_synonyms(literal) if word.key not in stated]
    product = [word for word in every if word.key not in GENERIC]
    hues = [word for word in product if word.key in COLOURS and word.role != "without"]
    if len(hues) < len(product) or brand:
        product = [word for word in product if word not in hues]
        # The field wins over the query: "blue instead" changes only the field.
        colours = colours or hues
    if not product and not brand:
        product = every or list(words(wish.query))
    if any(word.key in ("pen", "marker") for word in product) and colours:
        product = [word for word in product if word.key != "ink"]
    return Wanted(
        head=_head(product),
        product=tuple(product),
        hints=tuple(word for word in every if word.key in GENERIC and word.key in KINDS),
        colours=tuple(colours),
        size=size,
        brand=brand,
        pack_size=wish.pack_size or pack_size,
        translated=bool(re.search("[\u3400-\u9fff]", wish.query)),
    )
