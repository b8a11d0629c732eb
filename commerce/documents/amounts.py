"""The amounts on a page, each with the role that its label gives it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal

from commerce.documents.layout import HAN, Row, below
from commerce.documents.roles import Role, role_of

SIGN = r"(?:[$€£¥₹₩]|\b(?:rm|rs\.?|usd|eur|gbp|cny|rmb|jpy|inr|chf|cad|aud))"
# Three decimals are left unread: 1.250 is more often a thousand and a quarter.
FIGURE = re.compile(
    rf"(?P<minus>[-−(] ?)?(?P<sign>{SIGN}\)?:?\s?)?(?P<inner>[-−])?(?<!\d)(?<!\d[.,:/'-])"
    r"(?P<whole>\d{1,3}(?P<mark>[., '’])(?:\d\d,)*\d{3}(?:(?P=mark)\d{3}){0,2}"
    r"|\d{1,9}|(?<![a-z])(?=\.\d\d))"
    r"(?:[.,] ?(?P<cents>\d\d)|[.,]-)?(?![.,:/-]?\d| ?%)"
    rf"(?P<unit> ?(?:{SIGN}(?![ a-z]?\d)|[元円]))?(?P<credit>-(?!\S)| ?cr\b)?"
)
TENTHS = re.compile(r"(?<![\d.])\d+\.\d(?![\d.%a-z])")
CUT_SHORT = re.compile(r"[a-z]| \d\d\b")  # $5k, or cents whose point OCR lost
SUGGESTION = re.compile(r"% ?tip")
LONGEST_LABEL = 60


@dataclass(frozen=True)
class Amount:
    value: Decimal
    role: Role
    label: str
    row: int


def amounts_in(rows: Sequence[Row]) -> list[Amount]:
    """In reading order."""
    found = []
    for index, row in enumerate(rows):
        beside = [*_labelled(_with_cents(row.folded))] or [*_headed(rows, index)]
        for label, value in beside:
            role = role_of(label) if len(label) <= LONGEST_LABEL else Role.OTHER
            found.append(Amount(value, role, label, index))
    return found


def _labelled(text: str) -> Iterator[tuple[str, Decimal]]:
    """Of several figures after one label, the last: a table's total is in its last column."""
    label, value, start = "", None, 0
    for match in _figures(text):
        cells = [cell for cell in text[start : match.start()].split("\t") if _has_words(cell)]
        if cells:
            if value is not None:
                yield label, value
            # An earlier cell may be another column's text.
            words = cells[-1] if role_of(cells[-1]) is not Role.OTHER else " ".join(cells[-2:])
            # "18% tip 7.20, total 47.20" is only a suggestion.
            label = label if SUGGESTION.search(label) else words
        value, start = _value(match), match.end()
    if value is not None:
        yield label, value


def _headed(rows: Sequence[Row], index: int) -> Iterator[tuple[str, Decimal]]:
    """A label with one amount under it. More than one would make it the head of a column."""
    for cell in rows[index].cells:
        role = role_of(cell.folded)
        if role in (Role.FINAL, Role.DUE) or (role is Role.TOTAL and len(rows[index].cells) == 1):
            under = [list(_figures(one.folded)) for one in below(rows, index, cell, depth=2)]
            if under and len(under[0]) == 1 and not any(under[1:]):
                match = under[0][0]
                if not _has_words(match.string.replace(match[0], "")):
                    yield cell.folded, _value(match)


def _with_cents(text: str) -> str:
    """Chinese tills print 15.5 for 15.50."""
    return TENTHS.sub(r"\g<0>0", text) if re.search(f"[{HAN}]", text) else text


def _figures(text: str) -> Iterator[re.Match[str]]:
    for match in FIGURE.finditer(text):
        if match["cents"]:
            # "3 125.50" may be a quantity and a price.
            if not (match["mark"] == " " and "." in match[0]):
                yield match
        # With neither cents nor a currency, a number may be a count, a year or a code.
        elif match["unit"] or (match["sign"] and not CUT_SHORT.match(text, match.end())):
            yield match


def _value(match: re.Match[str]) -> Decimal:
    value = Decimal(re.sub(r"\D", "", match["whole"]) + "." + (match["cents"] or "00"))
    minus = match["minus"] in ("-", "−") or (match["minus"] == "(" and ")" in match.string)
    return -value if minus or match["inner"] or match["credit"] else value


def _has_words(text: str) -> bool:
    return bool(re.search(f"[a-z]{{3}}|[{HAN}]", re.sub(SIGN, "", text)))
