"""Amounts: integers of a currency's minor unit, never floats."""

from decimal import Decimal
from typing import Annotated

from babel.numbers import format_currency, get_currency_precision, is_currency
from pydantic import AfterValidator, Field

# RFC 8785 writes numbers as IEEE doubles, which hold every integer only up to here.
LARGEST_AMOUNT = 2**53 - 1


class MoneyError(ValueError):
    """An amount or currency that cannot be money."""


def currency_code(code: str) -> str:
    """The upper-case ISO 4217 code."""
    if not is_currency(code.upper()):
        raise MoneyError(f"{code!r} is not an ISO 4217 currency code")
    return code.upper()


Currency = Annotated[str, AfterValidator(currency_code)]
Amount = Annotated[int, Field(strict=True, ge=0, le=LARGEST_AMOUNT)]


def whole_unit(currency: str) -> int:
    """How many minor units make one whole: 100 for USD, 1 for JPY, 1000 for KWD."""
    return int(10 ** get_currency_precision(currency))


def to_minor(major: Decimal, currency: str) -> int:
    """12.50 USD as 1250. Refuses a fraction that the currency does not have."""
    if not major.is_finite() or major.copy_abs() > LARGEST_AMOUNT // whole_unit(currency):
        raise MoneyError(f"{major} is too large to be an amount of {currency}")
    # Decimal arithmetic rounds at 28 digits, which would hide a long fraction.
    minor = round(major * whole_unit(currency))
    if to_major(minor, currency) != major:
        raise MoneyError(f"{major} has more decimals than {currency} does")
    return minor


def to_major(amount: int, currency: str) -> Decimal:
    """1250 USD as 12.50, with exactly the currency's decimals."""
    return Decimal(amount).scaleb(-get_currency_precision(currency))


def show(amount: int, currency: str) -> str:
    """An amount as people read it: $12.50, CN¥40.00."""
    return format_currency(to_major(amount, currency), currency, locale="en_US")
