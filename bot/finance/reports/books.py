"""The books for Beancount, QuickBooks Online or Xero. One period always gives the same bytes."""

from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import tzinfo
from tempfile import TemporaryFile
from typing import IO, Literal

from sqlalchemy import Connection

from bot.finance.reports.beancount import Beancount
from bot.finance.reports.chart import TOOLS, AccountChart
from bot.finance.reports.files import file_name
from bot.finance.reports.imports import QuickBooks, Xero
from bot.finance.reports.journals import JournalBuilder
from bot.home.accounting import AccountingSettings
from ledger.journal.chain import Progress
from ledger.reporting.reading import EntryReader
from ledger.reporting.tally import Tally
from ledger.values.periods import Period

BOOK_FORMATS = TOOLS
FINDINGS_NAMED = 5


class CannotExport(Exception):
    """Nothing was written. The message says why."""


@dataclass(frozen=True)
class Written:
    name: str
    # What to know before importing it.
    notes: list[str]


def write_books(
    connection: Connection,
    trusted: Collection[str],
    period: Period,
    zone: tzinfo,
    settings: AccountingSettings,
    form: str,
    stream: IO[bytes],
    *,
    currency: str | None = None,
    zipped: Literal["always", "never", "if needed"] = "if needed",
    full: bool = False,
    progress: Progress | None = None,
) -> Written:
    """Journals wait in a scratch file until every entry that they come from is proven."""
    chart = AccountChart(form, settings)
    tries: list[tuple[Beancount | QuickBooks | Xero, JournalBuilder]] = []
    with ExitStack() as stack:

        def new_tally() -> Tally:
            scratch = stack.enter_context(TemporaryFile("w+", encoding="utf-8", newline=""))
            tool = _tool(form, scratch, settings)
            journals = JournalBuilder(period, zone, chart, currency, tool.add)
            stack.callback(journals.tally.shelf.close)
            tries.append((tool, journals))
            return journals.tally

        reading = EntryReader(connection, trusted, progress=progress).read(
            period, zone, new_tally, full
        )
        if reading.findings:
            named = "; ".join(finding.text for finding in reading.findings[:FINDINGS_NAMED])
            raise CannotExport(f"the ledger does not verify, so nothing was exported: {named}")
        tool, journals = tries[-1]
        notes: list[str] = []
        if isinstance(tool, Beancount):
            tool.finish(stream, period, journals)
            return Written(file_name(period, "beancount", "books"), notes)
        defaults = (name for name, target in chart.unmapped.items() if target in journals.used)
        if missing := ", ".join(sorted(defaults)):
            notes.append(f"[accounting.{form}] does not map {missing}, so defaults were used.")
        if isinstance(tool, Xero) and zipped != "never" and (zipped == "always" or not tool.fits):
            tool.finish_zip(stream, file_name(period, "", form).removesuffix("."))
            return Written(file_name(period, "zip", form), notes)
        if isinstance(tool, Xero) and len(tool.currencies) > 1:
            raise CannotExport(
                f"Xero's journals name no currency, and these are in {', '.join(tool.currencies)}; "
                "give --currency, or an --output that ends in .zip"
            )
        if isinstance(tool, Xero) and not tool.fits:
            notes.append(
                f"This is more than the {settings.xero_lines} lines that Xero takes in one file; "
                "an --output that ends in .zip splits it."
            )
        tool.finish(stream)
        return Written(file_name(period, "csv", form), notes)


def _tool(
    form: str, scratch: IO[str], settings: AccountingSettings
) -> Beancount | QuickBooks | Xero:
    if form == "beancount":
        return Beancount(scratch)
    return QuickBooks(scratch, settings) if form == "quickbooks" else Xero(scratch, settings)
