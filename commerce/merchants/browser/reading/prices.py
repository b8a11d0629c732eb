"""Prices as shops write them: $1,234.56, 1.234,56 €, 38元."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

_CODES = "USD|EUR|GBP|CNY|JPY|CAD|AUD|NZD|CHF|SEK|NOK|DKK|PLN|CZK|HKD|SGD|TWD|INR|KRW|MXN|BRL|ZAR"
# The first of each is what the sign means where nothing says otherwise.
_SIGNS: dict[str, list[str]] = {
    "$": ["USD", "CAD", "AUD", "NZD", "HKD", "SGD", "TWD", "MXN"],
    "¥": ["CNY", "JPY"],
    "kr": ["SEK", "NOK", "DKK"],
    "kr.": ["DKK", "NOK", "SEK"],
    **{code: [code] for code in _CODES.split("|")},
    **{
        sign: [code]
        for sign, code in re.findall(
            r"(\S+)=(\S+)",
            "£=GBP €=EUR 元=CNY RMB=CNY CN¥=CNY JP¥=JPY 円=JPY ₹=INR ₩=KRW zł=PLN Kč=CZK US$=USD"
            " Fr.=CHF Rs.=INR"
            " CA$=CAD C$=CAD A$=AUD AU$=AUD NZ$=NZD HK$=HKD S$=SGD NT$=TWD R$=BRL MX$=MXN",
        )
    },
}
_SIGN = "|".join(re.escape(sign) for sign in sorted(_SIGNS, key=len, reverse=True))
_NUMBER = r"(?:\d{1,3}(?:[.,'’]\d{3}){1,3}(?!\d)|\d{1,10})(?:[.,]\d{1,2})?(?!\d)"
_PRICE = re.compile(
    rf"(?P<minus>(?<![\w])[-−–] ?(?=\D))?(?:(?!(?<=[A-Za-z])[A-Za-z])(?P<before>{_SIGN}) ?"
    rf"(?P<inner>[-−])?(?P<first>{_NUMBER})(?: ?(?P<code>{_CODES})\b)?"
    rf"|(?<![\d.,])(?P<second>{_NUMBER}) ?(?P<after>{_SIGN})"
    rf"(?![a-z]|\d| \d[\d.,]*+(?! ?(?:{_SIGN}))))"
)
# "1 249,00 €" is one amount, but "Box of 12 249,00 €" is a name and an amount.
_SPACED = re.compile(
    rf"(?:^|[:×(] ?|(?i:total) )\d{{1,3}}(?: \d{{3}})+(?=(?:[.,]\d\d)? ?(?:{_SIGN}))"
    rf"|(?:^|[^\d ] ?)(?:{_SIGN}) ?\d{{1,3}}(?: \d{{3}})+(?=[.,]\d\d|$)"
)
_BARE = re.compile(r"(?:^|(?<=: ))-?(\d{1,3}(?:[.,']?\d{3}){0,3}[.,]\d\d)$")


@dataclass(frozen=True)
class Price:
    amount: Decimal
    sign: str
    start: int
    end: int


def _amount(number: str) -> Decimal:
    fraction = re.search(r"[.,](\d{1,2})$", number)
    whole = re.sub(r"\D", "", number[: fraction.start()] if fraction else number)
    return Decimal(f"{whole}.{fraction[1]}" if fraction else whole)


def prices_in(text: str) -> tuple[Price, ...]:
    """Without any minus: a label says whether an amount is taken off."""
    text = text.replace("￥", "¥").replace("＄", "$")
    # These keep the length, and so each price's place in the text.
    text = _SPACED.sub(lambda found: re.sub(r"(?<=\d) (?=\d)", "'", found[0]), text)
    text = re.sub(r"(?<=\d[.,])[-–]", "0", text)
    return tuple(
        Price(
            _amount(found["first"] or found["second"]),
            found["code"] or found["before"] or found["after"],
            *found.span(),
        )
        for found in _PRICE.finditer(text)
    )


def bare_prices_in(text: str) -> tuple[Price, ...]:
    """For a page with no currency sign at all."""
    found = _BARE.search(text)
    return (Price(_amount(found[1]), "", *found.span()),) if found else ()


def without_prices(text: str) -> str:
    for price in reversed(prices_in(text)):
        text = f"{text[: price.start]} {text[price.end :]}"
    return " ".join(text.split())


def currency_of(prices: Iterable[Price], stated: Iterable[str | None], text: str) -> str | None:
    """What the commonest sign means. `stated` settles a sign that several currencies share."""
    found = list(prices)
    hints = [code.upper() for code in stated if code]
    signs = Counter(price.sign for price in found if price.sign)
    if not signs:
        return next(iter(hints), None)
    possible = _SIGNS[signs.most_common(1)[0][0]]
    written = [_SIGNS[sign][0] for sign in signs if len(_SIGNS[sign]) == 1]
    named = [code for code in possible if re.search(rf"\b{code}\b", text)]
    for code in (*written, *hints, *(named if len(named) == 1 else ())):
        if code in possible:
            return code
    if "JPY" in possible:
        is_chinese = re.search("[\u4e00-\u9fff]", text) and not re.search("[\u3040-\u30ff]", text)
        has_decimals = any(price.amount.as_tuple().exponent for price in found)
        return "CNY" if is_chinese or has_decimals else "JPY"
    return possible[0]
