"""The vocabulary, indexed for look-up."""

import re

from commerce.matching import vocabulary
from commerce.matching.spelling import singular

Term = tuple[str, ...]


def _phrases(entries: str) -> list[Term]:
    return [tuple(map(singular, re.findall(r"\w+", entry))) for entry in entries.split(",")]


def _words(entries: str) -> frozenset[str]:
    return frozenset(word for (word,) in _phrases(entries))


def _sides(table: str) -> list[list[str]]:
    return [line.split(":") for line in table.strip().splitlines()]


SYNONYMS = {
    phrase: line[0]
    for line in map(_phrases, vocabulary.SYNONYMS.strip().splitlines())
    for phrase in line
}
_RIVAL_GROUPS = [_words(line) for line in vocabulary.RIVALS.strip().splitlines()]
RIVALS = {
    word: frozenset().union(*(group for group in _RIVAL_GROUPS if word in group)) - {word}
    for word in frozenset().union(*_RIVAL_GROUPS)
}
KINDS = {general: _words(specific) for general, specific in _sides(vocabulary.KINDS)}
COLOURS = _words(vocabulary.COLOURS)
PARTS = _words(vocabulary.PARTS)
ACCESSORIES = _words(vocabulary.ACCESSORIES)
THINGS = _words(vocabulary.THINGS) | ACCESSORIES
# Accessories, less those that are sold under model numbers of their own.
EXTRAS = ACCESSORIES - {"ink", "cartridge", "toner", "charger", "cable", "adapter", "hub", "dock"}
FORMS = frozenset(_phrases(vocabulary.FORMS))
BRANDS = frozenset("".join(brand) for brand in _phrases(vocabulary.BRANDS))
GENERIC = _words(vocabulary.GENERIC)
SPECIALITIES = _words(vocabulary.SPECIALITIES)
PLANTS = _words(vocabulary.PLANTS)
# An allergen's name -> the names of its whole family, and the family's members.
ALLERGENS = {
    name: (_phrases(names), _phrases(members))
    for names, members in _sides(vocabulary.ALLERGENS)
    for name in _phrases(names)
}
ALLERGEN_WORDS = frozenset(word for name in ALLERGENS for word in name)
KNOWN = frozenset().union(
    THINGS,
    COLOURS,
    GENERIC,
    RIVALS,
    SPECIALITIES,
    BRANDS,
    ALLERGEN_WORDS,
    *SYNONYMS,
    *KINDS.values(),
)
