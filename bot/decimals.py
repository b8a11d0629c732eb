"""The one parser of typed amounts. Its defaults refuse 1.000 and 50,00, which vary by country."""

import re
from decimal import Decimal
from typing import Literal

DecimalMark = Literal[".", ","]

# How the digits before the decimal mark may be grouped.
BY_COMMAS = r"[1-9]\d{0,2}(,\d{3})+"
BY_POINTS = r"\d{1,3}(\.\d{3})+"
BY_ANY_CUSTOM = r"[1-9]\d{0,2}([.,'’ ])(\d{3}\1)*\d{3}|[1-9]\d?(,\d\d)+,\d{3}"


def read_decimal(
    text: str, mark: DecimalMark = ".", grouping: str = BY_COMMAS, *, most_decimals: int | None = 2
) -> Decimal | None:
    """None unless `text` is a number alone, with no sign or currency."""
    whole, point, fraction = text.partition(mark)
    digits = re.sub(r"\D", "", whole)
    if not re.fullmatch(rf"\d+|{grouping}", whole, re.ASCII):
        return None
    if point and not re.fullmatch(r"\d+", fraction, re.ASCII):
        return None
    if most_decimals is not None and len(fraction) > most_decimals:
        return None
    return Decimal(f"{digits}.{fraction}")
