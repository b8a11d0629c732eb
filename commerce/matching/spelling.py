"""One spelling for each word and measure, so that texts can be compared."""

import re
import unicodedata

from commerce.matching.chinese import in_english

_UNITS = {
    "in": r'inch(?:es)?|in\b(?!-? ?\d)|"|”|\'\'',
    "ft": r"feet|foot|ft",
    "oz": r"(?:fl\.? ?|fluid )?(?:ounces?|oz)",
    "lb": r"pounds?|lbs?",
    "gal": r"gallons?|gal",
    "l": r"lit(?:er|re)s?|l",
    "w": r"watts?|w",
    "v": r"volts?|v",
    "m": r"met(?:er|re)s?|m",
} | {unit: unit for unit in ("mm", "cm", "ml", "kg", "g", "gb", "tb", "mah", "hz", "ply")}
_MEASURE = re.compile(
    r"(?<![\w.])(\d+(?:[./]\d+)?|\.\d+)[ -]?(?:"
    + "|".join(f"(?P<{unit}>{pattern})" for unit, pattern in _UNITS.items())
    + r")(?![a-z])"
)
_PAPER_SIZE = re.compile(r"8(?:\.5|[ -]1/2)(?:in)? ?x ?(11|14)(?:in)?\b")
_IRREGULAR = {"mice": "mouse", "knives": "knife", "shelves": "shelf", "leaves": "leaf"}
_IRREGULAR |= {
    word + "s": word
    for word in ("cookie", "brownie", "smoothie", "veggie", "sharpie", "hoodie", "it")
}


def _measure(found: re.Match[str]) -> str:
    number = found[1] if "/" in found[1] else f"{float(found[1]):g}"
    return f"{number}{found.lastgroup} "


def plain(text: str) -> str:
    """Lower case English without accents or invisible marks, with measures as one word: 27in."""
    text = unicodedata.normalize("NFKC", re.sub("[™®©]", "", text))
    text = unicodedata.normalize("NFKD", in_english(text).casefold())
    text = "".join(mark for mark in text if unicodedata.category(mark) not in ("Mn", "Cf"))
    text = re.sub("[\u2010\u2011]", "-", text).replace("×", "x").replace("\u2044", "/")
    text = re.sub(r"(?<=[a-z])['’](?=[a-z])|(?<=\d),(?=\d{3}\b)", "", text)
    text = re.sub(r"\bno\.? ?(?=\d)|#", " ", text)
    text = " ".join(_MEASURE.sub(_measure, text).split())
    return _PAPER_SIZE.sub(lambda size: "letter" if size[1] == "11" else "legal", text)


def singular(word: str) -> str:
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if len(word) < 4 or not word.isalpha() or word.endswith(("ss", "us")):
        return word
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith(("sses", "xes", "ches", "shes", "atoes")):
        return word[:-2]
    return word.removesuffix("s")
