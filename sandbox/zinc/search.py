"""A shop's keyword search: it ranks by shared words, so near misses come back too."""

import re
import unicodedata
from collections.abc import Iterable

from sandbox.zinc.catalogue import Product

FILLER = frozenset({"a", "an", "and", "for", "in", "of", "some", "the", "to", "with"})
# These sharpen a match, but alone they would match half of the shop.
PACKAGING = frozenset({"box", "pack", "set", "count", "case", "roll"})
TITLE_WEIGHT, TAG_WEIGHT, DESCRIPTION_WEIGHT = 3, 2, 1
SHARE_OF_BEST_SCORE = 0.3


def words(text: str) -> set[str]:
    found = re.findall(r"\w+", unicodedata.normalize("NFKC", text).casefold())
    return {_singular(word) for word in found if word not in FILLER}


def _singular(word: str) -> str:
    if len(word) <= 3:
        return word
    return re.sub(r"(?<=x)es$|(?<=[cs]h)es$|(?<!s)s$", "", re.sub(r"ies$", "y", word))


def rank(query: str, products: Iterable[Product]) -> list[Product]:
    wanted = words(query)
    telling = {word for word in wanted - PACKAGING if not word.isdigit()}
    scored = []
    for product in products:
        weights = (
            dict.fromkeys(words(product.description), DESCRIPTION_WEIGHT)
            | dict.fromkeys(words(" ".join(product.tags)), TAG_WEIGHT)
            | dict.fromkeys(words(product.title), TITLE_WEIGHT)
        )
        if telling & weights.keys():
            scored.append((sum(weights.get(word, 0) for word in wanted), product))
    scored.sort(key=lambda pair: (-pair[0], -pair[1].stars, -pair[1].reviews))
    return [product for score, product in scored if score >= scored[0][0] * SHARE_OF_BEST_SCORE]
