"""The country of a document, where that decides what `$` or 03/04 means."""

import re

STATES = (
    "A[KLRZ]|C[AOT]|D[CE]|FL|GA|HI|I[ADLN]|K[SY]|LA|M[ADEINOST]|N[CDEHJMVY]|O[HKR]|PA|RI|S[CD]"
    "|T[NX]|UT|V[AT]|W[AIVY]"
)
MARKS = {
    "US": rf"[A-Za-z](?:, ?| )(?:{STATES}),? \d{{5}}(?:-\d{{4}})?(?:,? +U|\t|\n|\Z)|United States",
    "CA": r"\b[A-Z]\d[A-Z] \d[A-Z]\d\b|\b[HQ]ST\b",
    "AU": r"\bABN\b",
    "GB": r"\b[A-Z]{1,2}\d[A-Z\d]? \d[ABD-HJLNP-UW-Z]{2}(?:,|\t|\n|\Z)",
    "IN": r"\bGSTIN\b|\bIndia\b",
    "JP": r"[\u3041-\u3096\u30a1-\u30fa]{2}",
    # Words in simplified characters.
    "CN": r"合计|总计|发票|金额|实付|应付|应收|实收",
}


def country_of(text: str) -> str | None:
    """None if it shows signs of several, as an invoice to a foreign customer does."""
    found = [country for country, mark in MARKS.items() if re.search(mark, text)]
    return found[0] if len(found) == 1 else None
