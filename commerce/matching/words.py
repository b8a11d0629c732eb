"""Text as words, each with the part that it plays: "case for iPhone" is not an iPhone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from rapidfuzz.distance import OSA

from commerce.matching.lexicon import ALLERGEN_WORDS, KNOWN, SYNONYMS
from commerce.matching.spelling import plain, singular

# What the product is, what it comes with, what it is meant for, and what it is free of.
Role = Literal["is", "with", "for", "without"]

_CLAUSE_END = re.compile(r"[,;:|()\[\]!?–—•]| - |\.(?!\d)")
_WORD = re.compile(r"\d+(?:[./]\d+)+[a-z]*|[^\W_]+|&")
_OPENERS: dict[str, Role] = {
    **dict.fromkeys(("for", "compatible", "fit", "replace", "remanufactured"), "for"),
    **dict.fromkeys(("with", "include", "including", "w"), "with"),
    **dict.fromkeys(("no", "not", "non", "without"), "without"),
}
_LONGEST_SYNONYM = max(map(len, SYNONYMS))


@dataclass(frozen=True)
class Word:
    key: str  # the same for all synonyms
    stem: str  # as written, in the singular
    text: str  # as written
    role: Role
    clause: int


def _roles(stems: list[str]) -> list[Role | None]:
    """The role of each word of a clause; None for the words that only mark a role."""
    roles: list[Role | None] = []
    current: Role = "is"
    denied_words = 0
    for index, stem in enumerate(stems):
        before, after = stems[index - 1 : index], stems[index + 1 : index + 2]
        if stem == "free" and after in (["of"], ["from"]):
            denied_words = 2
            roles.append(None)
        elif stem == "free" and before:
            start = index - 1
            # "Peanut and tree nut free" denies both; "almond bars and nut free" only the last.
            while start and stems[start - 1] == "tree":
                start -= 1
            if start > 1 and stems[start - 1] == "and" and stems[start - 2] in ALLERGEN_WORDS:
                start -= 2
            roles[start:] = ["without"] * (index - start)
            roles.append(None)
        elif stem in _OPENERS:
            if _OPENERS[stem] == "without":
                denied_words = 1
            elif current != "for":
                current = _OPENERS[stem]
            if stem == "compatible" and before and after != ["with"]:
                roles[-1] = "for"
            roles.append(None)
        elif denied_words or (stem in ("or", "nor") and roles[-1:] == ["without"]):
            roles.append("without")
            if stem not in ("tree", "added", "any", "artificial"):
                denied_words = denied_words - 1 if denied_words else 1
        else:
            roles.append(current)
    return roles


@lru_cache(maxsize=4096)
def literal_words(text: str) -> tuple[Word, ...]:
    """The words as written, with no synonym applied."""
    found = []
    for number, clause in enumerate(_CLAUSE_END.split(plain(text))):
        texts = [word.replace("&", "and") for word in _WORD.findall(clause)]
        stems = [singular(word) for word in texts]
        for written, stem, role in zip(texts, stems, _roles(stems), strict=True):
            if role:
                found.append(Word(stem, stem, written, role, number))
    return tuple(found)


def with_synonyms(literal: Sequence[Word]) -> tuple[Word, ...]:
    found: list[Word] = []
    start = 0
    while start < len(literal):
        first = literal[start]
        ahead = [word for word in literal[start:][:_LONGEST_SYNONYM] if word.clause == first.clause]
        while ahead and tuple(word.key for word in ahead) not in SYNONYMS:
            ahead.pop()
        start += len(ahead) or 1
        if not ahead:
            found.append(first)
            continue
        keys = SYNONYMS[tuple(word.key for word in ahead)]
        if len(keys) == len(ahead):
            found += (replace(word, key=key) for word, key in zip(ahead, keys, strict=True))
        else:
            stem, text = "".join(word.stem for word in ahead), text_of(ahead)
            found += (replace(first, key=key, stem=stem, text=text) for key in keys)
    return tuple(found)


@lru_cache(maxsize=4096)
def words(text: str) -> tuple[Word, ...]:
    return with_synonyms(literal_words(text))


def text_of(some: Sequence[Word]) -> str:
    return " ".join(dict.fromkeys(word.text for word in some))


def is_typo(typed: str, meant: str) -> bool:
    """A known word is never a typo (staple, stapler), nor is a number or a short word."""
    if typed in KNOWN or not (typed + meant).isalpha() or typed[0] != meant[0]:
        return False
    length, distance = max(len(typed), len(meant)), OSA.distance(typed, meant)
    if length < 4 or distance > (2 if length > 9 else 1):
        return False
    if length > 7 or sorted(typed) == sorted(meant) or _undoubled(typed) == _undoubled(meant):
        return True
    # Short words have real neighbours (painter, printer; coaster, caster), so only a dropped
    # letter or a wrong vowel is forgiven.
    same_consonants = re.sub("[aeiou]", "a", typed) == re.sub("[aeiou]", "a", meant)
    return length > 5 and (len(typed) < len(meant) or same_consonants)


def _undoubled(word: str) -> str:
    return re.sub(r"(.)\1", r"\1", word)


def spans(name: str, among: Sequence[Word]) -> list[Sequence[Word]]:
    """The runs of words that spell `name`, however it is spaced: "papermate", "Paper Mate"."""
    found = []
    for start in range(len(among)):
        spelt = ""
        for end in range(start, len(among)):
            spelt += among[end].key
            if spelt == name:
                found.append(among[start : end + 1])
            if not name.startswith(spelt):
                break
    return found


def joined(some: Sequence[Word]) -> str:
    return "".join(word.key for word in some)
