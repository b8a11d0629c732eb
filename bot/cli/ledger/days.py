"""The options that choose a period."""

from datetime import tzinfo
from typing import Annotated

import typer

from bot.finance.reports.periods import Unclear, in_order, read_period
from ledger.values.canonical import now
from ledger.values.periods import Period

# A list only so that a second period is refused, where it would silently replace the first.
PeriodOption = Annotated[
    list[str] | None,
    typer.Option(
        *("--period", "--month", "--quarter"),
        help="Such as 2026-11, 'Nov 2026', 'last month', Q4 or 2026-11-01..2026-11-15.",
    ),
]
FromOption = Annotated[str | None, typer.Option("--from", "--since", help="The first day.")]
ToOption = Annotated[str | None, typer.Option("--to", "--until", help="The last day, included.")]


def period_of(
    period: list[str] | None, first: str | None, last: str | None, zone: tzinfo
) -> Period:
    today = now().astimezone(zone).date()
    if not period:
        start = None if first is None else read_period(first, today).first
        return in_order(Period(start, None if last is None else read_period(last, today).last))
    if first or last or len(period) > 1:
        raise Unclear("give either one period, or --from and --to")
    return read_period(period[0], today)
