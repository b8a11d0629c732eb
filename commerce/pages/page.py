"""What a page says that it sells, and the rules for believing its names and prices."""

import html
import re
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum

from ledger.values.money import MoneyError, currency_code, to_minor

LONGEST_NAME = 200
# A comma is taken only where it cannot be misread: 1,299.00 and 19,99, but not 1,299.
FIGURE = re.compile(
    r"[$€£¥]?\s?(?:(?P<plain>\d{1,15}(?:\.\d{1,20})?|\d{1,3}(?:,\d{3}){1,4}\.\d\d)"
    r"|(?P<comma>(?:\d{1,15}|\d{1,3}(?:\.\d{3}){1,4}),\d\d))"
)


@dataclass(frozen=True)
class ProductPage:
    """The page's own claims. Its price is not a quote: it may lack tax and shipping."""

    url: str  # after redirects
    title: str
    price: int | None  # in minor units; set together with the currency, or not at all
    currency: str | None
    seller: str  # the host, if the page names nobody


class Unreadable(StrEnum):
    """Why a link gave nothing. Each is ordinary: ask the person."""

    BAD_URL = "bad_url"
    NOT_PUBLIC = "not_public"
    UNREACHABLE = "unreachable"
    TIMED_OUT = "timed_out"
    TOO_LARGE = "too_large"
    TOO_MANY_REDIRECTS = "too_many_redirects"
    BAD_REPLY = "bad_reply"
    REFUSED = "refused"  # any status but 200
    NO_PRODUCT = "no_product"


@dataclass(frozen=True)
class Price:
    amount: int
    currency: str


@dataclass(frozen=True)
class Finding:
    """What one kind of markup gives. It is ambiguous if a person must choose among prices."""

    title: str | None = None
    price: Price | None = None
    seller: str | None = None
    ambiguous: bool = False


def price_of(figure: object, code: object) -> Price | None:
    """None without an ISO currency code, and for zero, which shops write for "ask us"."""
    if not isinstance(figure, str | int | Decimal) or not isinstance(code, str):
        return None
    if not (match := FIGURE.fullmatch(str(figure).strip())):
        return None
    if match["plain"]:
        major = Decimal(match["plain"].replace(",", ""))
    else:
        major = Decimal(match["comma"].replace(".", "").replace(",", "."))
    try:
        currency = currency_code(code.strip())
        return Price(to_minor(major, currency), currency) if major else None
    except MoneyError:
        return None


def name_of(text: object) -> str | None:
    """One printable line of bounded length."""
    if not isinstance(text, str):
        return None
    letters = html.unescape(text[: LONGEST_NAME * 10])
    words = "".join(letter if letter.isprintable() else " " for letter in letters).split()
    return " ".join(words)[:LONGEST_NAME] or None
