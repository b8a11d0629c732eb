"""Calendar periods, named so that text order is time order: 2030-01, 2030-Q1, 2030."""

import re
from datetime import date
from typing import Literal

PeriodKind = Literal["month", "quarter", "year"]
_FORMS = {"month": r"\d{4}-(0[1-9]|1[0-2])", "quarter": r"\d{4}-Q[1-4]", "year": r"\d{4}"}


def containing(kind: PeriodKind, day: date) -> str:
    match kind:
        case "month":
            return f"{day.year}-{day.month:02}"
        case "quarter":
            return f"{day.year}-Q{(day.month + 2) // 3}"
        case "year":
            return str(day.year)


def is_period(kind: PeriodKind, period: str) -> bool:
    return re.fullmatch(_FORMS[kind], period, re.ASCII) is not None
