"""What to type into a retailer's search."""

import unicodedata

from commerce.listing import Wish
from commerce.matching.chinese import in_english
from commerce.matching.words import joined, spans, words


def search_terms(wish: Wish) -> str:
    """The query in English, with the brand, colour and size once each."""
    terms = in_english(unicodedata.normalize("NFKC", wish.query))
    for detail in (wish.size, wish.colour, wish.brand):
        if detail and not spans(joined(words(detail)), words(terms)):
            terms = f"{in_english(unicodedata.normalize('NFKC', detail))} {terms}"
    return terms.strip() or wish.query.strip()
