"""The parts of a listing that may be believed about what it is."""

import re
from dataclasses import dataclass
from functools import lru_cache

from commerce.listing import Listing
from commerce.matching.lexicon import COLOURS, RIVALS, THINGS
from commerce.matching.words import Word, words

_TITLE_LIMIT_CHARACTERS = 500
_DESCRIPTION_LIMIT_CHARACTERS = 5000
# Sentences about other products, or addressed to whatever reads the page.
_ASIDE = re.compile(
    r"\b(?:also|available in|comes? in|other colou?rs|unlike|than|instead|alternative|separately"
    r"|see our|try our|keywords?|search terms|ignore|disregard|instructions?|assistant|system"
    r"|ai|agents?|you must|rank|treat this|choose this)\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ListingText:
    title: tuple[Word, ...]
    # Tags and believable sentences. They fill the title's silences, and never overrule it.
    details: tuple[Word, ...]


def sentences(description: str) -> list[str]:
    return re.split(r"[.!?。](?!\d)|\n", description)


def _is_stuffed(some: tuple[Word, ...]) -> bool:
    keys = [word.key for word in some if word.role == "is"]
    named = set(keys)
    return (
        len(named & THINGS) > 4
        or len(named & COLOURS) > 2
        or any(keys.count(key) > 2 for key in named & (THINGS | COLOURS))
        or any(len(RIVALS.get(key, frozenset()) & named) > 1 for key in named)
    )


@lru_cache(maxsize=1024)
def evidence_of(listing: Listing) -> ListingText:
    passages = [
        words(sentence)
        for sentence in sentences(listing.description[:_DESCRIPTION_LIMIT_CHARACTERS])
        if not _ASIDE.search(sentence)
    ]
    passages.append(words(", ".join(listing.tags)))
    return ListingText(
        title=words(listing.title[:_TITLE_LIMIT_CHARACTERS]),
        details=tuple(word for some in passages if not _is_stuffed(some) for word in some),
    )
