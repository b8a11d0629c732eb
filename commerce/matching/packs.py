"""How many units a title says are in the package."""

import re

from commerce.matching.spelling import plain

_NUMBER = r"(?<![\w./$-])(\d{1,5})(?![\d.]\d|\d)"
_CONTAINER = r"(?:pack|pk|box|case|set|bag|carton|bundle|tub)"
_COUNT = r"(?:count|ct|pcs?|pieces?)\b"
_UNITS = (
    r"(?:pens|pencils|markers|highlighters|batteries|rolls|pads|reams?|cans|bottles|pods|bags|bars"
    r"|boxes|cups|pairs|notebooks|envelopes|folders|staples|clips|packets|packs|sticks|plates)\b"
)
# In order of trust. "Sheets" are left out: "20 sheet capacity" describes one stapler.
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        rf"{_NUMBER} (?:packs|boxes|cases) of (\d{{1,5}})\b(?!\.\d)",
        rf"{_NUMBER}[ -]?{_COUNT}\W+(?:\w+ )?{_CONTAINER} of (\d{{1,3}})\b",
        rf"{_NUMBER} ?x ?(\d{{1,4}})[ -]?(?:{_COUNT}|pack\b|{_UNITS})",
        rf"\b{_CONTAINER} of (\d{{1,5}})\b(?!\.\d| sheets)",
        rf"{_NUMBER}(?:[ -]?|/| per )(?:{_COUNT}|(?:packs?|pk|box|bx|carton)\b)",
        rf"{_NUMBER}[ -](?:(?:mega|double|family|triple|tea|snack|k-cup) )?{_UNITS}",
    )
]
# Alone, "3 x 5" is an index card. Only a small number of usual packs is taken for a multipack.
_MULTIPACK = re.compile(rf"{_NUMBER}(?<=\b[2-6]) ?x ?(12|24|48|50|100)\b(?! ?x|\.\d)")
_DOZENS = re.compile(rf"(?:{_NUMBER}[ -])?\bdozen\b")


def _find(text: str) -> tuple[int, re.Match[str]] | None:
    for pattern in (*_PATTERNS, _MULTIPACK):
        if found := pattern.search(text):
            first, *rest = map(int, found.groups())
            if size := first * (rest[0] if rest else 1):
                return size, found
    if found := _DOZENS.search(text):
        return 12 * (int(found[1] or 1) or 1), found
    return None


def pack_size(title: str) -> int | None:
    found = _find(plain(title))
    return found[0] if found else None


def split_pack(query: str) -> tuple[str, int | None]:
    """A query without the pack size that it states, and that size."""
    text = plain(query)
    found = _find(text)
    # In "12 pens" the unit is the product itself, and has to stay.
    if not found or re.search(_UNITS, found[1][0].replace("packs", "")):
        return text, None
    return text.replace(found[1][0], " "), found[0]
