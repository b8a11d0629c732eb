"""Amounts as they are written around the world. One that could be read two ways is refused."""

import re
from collections.abc import Iterable

from babel import Locale
from babel.numbers import get_currency_precision, is_currency

from bot.decimals import BY_ANY_CUSTOM, DecimalMark, read_decimal
from bot.typed import plain, quoted
from ledger.values.money import to_minor

# The currencies that a sign or word can mean. A bare $ is US dollars unless another is named.
_DOLLARS = ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "TWD", "MXN", "ARS", "CLP", "COP")
SIGNS: dict[str, tuple[str, ...]] = {
    str(sign).upper(): (code,) for code, sign in Locale("en").currency_symbols.items()
} | {
    **dict.fromkeys(("$", "DOLLAR", "DOLLARS"), _DOLLARS),
    **dict.fromkeys(("US$", "US $", "US DOLLAR", "US DOLLARS", "美元"), ("USD",)),
    **dict.fromkeys(("EURO", "EUROS", "欧元"), ("EUR",)),
    **dict.fromkeys(("元", "RMB", "YUAN", "人民币"), ("CNY",)),
    **dict.fromkeys(("円", "YEN", "日元"), ("JPY",)),
    "¥": ("JPY", "CNY"),
    "KR": ("SEK", "NOK", "DKK", "ISK"),
    "C$": ("CAD",),
    "S$": ("SGD",),
}
_PARTS = re.compile(r"([^0-9.,]*)([0-9](?:[0-9.,'’ ]*[0-9])?)([^0-9]*)")
_EITHER_WAY = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
LONGEST_AMOUNT = 40


def read_currency(text: str) -> str:
    """A code, or a sign or word that means one currency."""
    meant = meanings(text)
    if not meant:
        raise ValueError(f"{quoted(text)} is not a currency; write its code, such as USD or EUR")
    if len(meant) > 1 and meant != _DOLLARS:
        raise ValueError(f"{quoted(text)} can be {' or '.join(meant)}; give the currency's code")
    return meant[0]


def meanings(sign: str) -> tuple[str, ...]:
    sign = plain(sign).upper().rstrip(".")
    return SIGNS.get(sign) or ((sign,) if is_currency(sign) else ())


def signs_in(text: str) -> list[str]:
    """The currency signs before and after a number."""
    found = _PARTS.fullmatch(plain(text))
    return [sign for sign in (found[1], found[3]) if meanings(sign)] if found else []


def mark_shown(amounts: Iterable[str]) -> DecimalMark | None:
    """The decimal mark of a column of amounts, if some show it and none disagrees."""
    numbers = (found[2] for text in amounts if (found := _PARTS.fullmatch(plain(text))))
    marks = {_own_mark(number) for number in numbers} - {None}
    return marks.pop() if len(marks) == 1 else None


def read_amount(text: str, currency: str, mark: DecimalMark | None = None) -> int:
    """In minor units. `mark` settles a number such as 1.200, and no other."""
    typed = without_dash(plain(text))
    if re.match(r"[^0-9]*[-−(].*[0-9]|.*[0-9] ?[-−]$", typed[:LONGEST_AMOUNT]):
        raise ValueError(f"{quoted(typed)} is below zero")
    found = _PARTS.fullmatch(typed) if len(typed) <= LONGEST_AMOUNT else None
    signs = [sign for sign in (found[1], found[3]) if sign.strip(" +")] if found else []
    if not found or not all(map(meanings, signs)):
        raise _not_an_amount(typed)
    if any(currency not in meanings(sign) for sign in signs):
        raise ValueError(f"{quoted(typed)} is not in {currency}")
    number, decimals = found[2], get_currency_precision(currency)
    if _EITHER_WAY.fullmatch(number):
        # Where there are no thousandths, 1,200 is twelve hundred, as it is in the settings.
        mark = mark or ("." if "," in number and decimals < 3 else None)
        if mark is None or (mark in number and decimals < 3):
            raise ValueError(_two_readings(number, decimals))
    else:
        mark = _own_mark(number) or "."
    if (major := read_decimal(number, mark, BY_ANY_CUSTOM, most_decimals=None)) is None:
        raise _not_an_amount(typed)
    return to_minor(major, currency)


def without_dash(text: str) -> str:
    """In 1.200,- the dash stands for no cents."""
    return re.sub(r"(?<=[0-9][.,])[-–]{1,2}(?![0-9])", "00", text)


def _own_mark(number: str) -> DecimalMark | None:
    marks = re.findall(r"[.,]", number)
    if not marks or _EITHER_WAY.fullmatch(number):
        return None
    # A mark that is repeated parts thousands, so the other one is the decimal mark.
    repeated = marks.count(marks[-1]) > 1
    return "." if (marks[-1] == ".") != repeated else ","


def _not_an_amount(typed: str) -> ValueError:
    return ValueError(f"{quoted(typed)} is not an amount; write it in full, such as 1200 or 49.50")


def _two_readings(number: str, decimals: int) -> str:
    whole, fraction = re.split(r"[.,]", number)
    small = (
        f"{whole}.{fraction}0" if decimals >= 3 else f"{whole}.{fraction}".rstrip("0").rstrip(".")
    )
    return f"{number} reads differently by country; write {whole}{fraction} or {small}"
