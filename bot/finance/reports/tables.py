"""A report as tables of typed cells, for the spreadsheet formats and the page."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cache

from babel.numbers import get_currency_precision

from ledger.reporting.figures import BALANCES, FLOWS, Figures, Group, ReportRow
from ledger.reporting.purchase import BoughtItem
from ledger.reporting.result import Report
from ledger.reporting.wording import exception_text
from ledger.values.canonical import Json
from ledger.values.periods import day_of

# An amount is a Decimal with exactly its currency's decimals.
Cell = str | int | Decimal | date | None
NOT_VERIFIED = "The ledger does not verify. Do not rely on these figures."
AMOUNTS = (*FLOWS, *BALANCES)
AGE = "Refund due for (days)"
# These came later, so in CSV they follow the column that says whether the ledger verifies.
PROOF_HEADERS = ("Basis", "Ceiling")
_decimals = cache(get_currency_precision)
# Control characters, line breaks, and the marks that reverse the direction of text.
_HIDDEN = re.compile(
    "[\x00-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff\ufffe\uffff]"
)


@dataclass(frozen=True)
class Table:
    title: str
    headers: Sequence[str]
    rows: Iterable[Sequence[Cell]]


def label(name: str) -> str:
    return name.replace("_", " ").capitalize()


FIGURE_HEADERS = ("Currency", *map(label, AMOUNTS), AGE)


def one_line(text: str) -> str:
    return _HIDDEN.sub(" ", text)


def inert(text: str) -> str:
    """For a CSV cell: a spreadsheet would run one that starts like a formula."""
    text = one_line(text)
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text


def major(amount: int, currency: str) -> Decimal:
    """As `money.to_major`, which is too slow for every cell of a long report."""
    return Decimal(amount).scaleb(-_decimals(currency))


def bought(items: Iterable[BoughtItem]) -> str:
    return "; ".join(f"{item.quantity} x {item.title}" for item in items)


def people(report: Report, *ids: str) -> str:
    names = report.names
    return ", ".join(f"{names[one]} ({one})" if one in names else one for one in ids)


def group_name(report: Report, group: Group, trait: str) -> str:
    name = group.by[trait]
    return people(report, *name.split(", ")) if trait in ("person", "approver") else name


def remarks(row: ReportRow) -> list[str]:
    marks = {"not gated": not row.gated, "from an earlier period": row.earlier}
    marks[f"recoded to {row.moved_to}"] = row.moved_to is not None
    return [text for text, holds in marks.items() if holds]


def scope(report: Report) -> list[str]:
    """What the report covers, in sentences."""
    selection, period = report.selection, report.selection.period
    days = f"{period.first or 'The start'} to {period.last or report.as_of}, in {report.zone} time."
    lines = [days if period.first or period.last else f"The whole ledger, in {report.zone} time."]
    lines += [
        f"{label(trait)}: {' or '.join(given)}." for trait, given in selection.filters.items()
    ]
    if viewer := selection.viewer:
        owned = f" and of the budgets {', '.join(viewer.budgets)}" if viewer.budgets else ""
        lines.append(f"Only the purchases of {viewer.person}{owned}.")
    return lines + report.notes


def exceptions(report: Report) -> Table:
    rows: list[Sequence[Cell]] = [
        (one["purchase"], day_of(one["at"], report.zone), one["seq"], exception_text(one["kind"]))
        for one in report.exceptions
    ]
    return Table("Open exceptions", ("Purchase", "Raised", "Entry", "What"), rows)


def totals(report: Report) -> Table:
    rows = [_cells(sums, name) for name, sums in report.currencies.items()]
    return Table("Totals", FIGURE_HEADERS, rows)


def groups(report: Report) -> Table:
    by = report.selection.group_by
    rows = [
        (*(group_name(report, one, name) for name in by), *_cells(one.figures, one.currency))
        for one in report.groups
    ]
    return Table(f"By {', '.join(by)}", (*map(label, by), *FIGURE_HEADERS), rows)


def balances(report: Report) -> Table:
    rows: list[Sequence[Cell]] = []
    for currency, sums in report.currencies.items():
        for name, opening in report.opening[currency].items():
            amounts = (opening, getattr(sums, name) - opening, getattr(sums, name))
            rows.append((label(name), currency, *(major(one, currency) for one in amounts)))
    return Table("Balances", ("Balance", "Currency", "Opening", "Movement", "Closing"), rows)


def accounts(report: Report) -> Table:
    names = ("opening", "movement", "closing")
    rows = [(one["account"], *_amounts(one, names)) for one in report.accounts or ()]
    return Table("Accounts", ("Account", "Currency", *map(label, names)), rows)


def budgets(report: Report) -> Table:
    names = ("limit", "spent", "held", "left")
    rows = [(one["name"], one["period"], *_amounts(one, names)) for one in report.budgets]
    return Table("Budgets", ("Budget", "Period", "Currency", *map(label, names)), rows)


def purchases(report: Report) -> Table:
    headers = ("Purchase", "Date", "State", "Person", "Approver", "Budget", "Merchant", "Rail")
    more = ("Items", "Category", "Purpose", "Note", "Open exceptions", "Intent hash")
    every = (*headers, *FIGURE_HEADERS, *more, *PROOF_HEADERS)
    return Table("Purchases", every, _purchases(report))


def _purchases(report: Report) -> Iterator[Sequence[Cell]]:
    flagged: dict[str, list[str]] = {}
    for raised in report.exceptions:
        flagged.setdefault(raised["purchase"], []).append(exception_text(raised["kind"]))
    for row in report.rows():
        yield (
            *(row.id, day_of(row.proposed_at, report.zone), row.state),
            *(people(report, row.requester), people(report, *row.approvers)),
            *(row.budget, row.merchant, row.rail),
            *_cells(row, row.currency),
            *(bought(row.items), row.category, row.purpose, "; ".join(remarks(row))),
            *("; ".join(flagged.get(row.id, ())), row.intent_hash, row.basis, row.ceiling),
        )
    for name, _ in report.damaged:
        yield (name, None, "damaged")


def _amounts(line: Json, names: Iterable[str]) -> list[Cell]:
    return [line["currency"], *(major(line[name], line["currency"]) for name in names)]


def _cells(sums: Figures, currency: str) -> list[Cell]:
    amounts = [major(getattr(sums, name), currency) for name in AMOUNTS]
    return [currency, *amounts, sums.oldest_refund_due_days]
