"""The CSV files that QuickBooks Online and Xero import as journals."""

import codecs
import csv
import io
import shutil
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from bot.finance.reports.journals import AccountingJournal
from bot.finance.reports.tables import inert, major
from bot.home.accounting import AccountingSettings

QUICKBOOKS_HEADER = (
    "*JournalNo,*JournalDate,*AccountName,*Debits,*Credits,Description,Name,Currency,Location,Class"
)
XERO_HEADER = (
    "*Narration,*Date,Description,*AccountCode,*TaxRate,*Amount,"
    "TrackingName1,TrackingOption1,TrackingName2,TrackingOption2"
)


class QuickBooks:
    def __init__(self, scratch: IO[str], settings: AccountingSettings) -> None:
        self._scratch, self._rows, self._names = scratch, csv.writer(scratch), settings.names
        form = settings.quickbooks_dates
        self._dates = form.replace("YYYY", "%Y").replace("MM", "%m").replace("DD", "%d")

    def add(self, journal: AccountingJournal) -> None:
        day = journal.day.strftime(self._dates)
        description = inert(": ".join(filter(None, (journal.about, journal.description))))
        for currency, lines in journal.lines.items():
            number = f"EM-{journal.seq}" + (f"-{currency}" if len(journal.lines) > 1 else "")
            for account, person, amount in lines:
                size = major(abs(amount), currency)
                sides = (size, None) if amount > 0 else (None, size)
                name = inert(self._names.get(person, person) or journal.merchant)
                row = (number, day, inert(account), *sides, description, name, currency, "", "")
                self._rows.writerow(row)

    def finish(self, stream: IO[bytes]) -> None:
        stream.write(f"{QUICKBOOKS_HEADER}\r\n".encode())
        self._scratch.seek(0)
        shutil.copyfileobj(self._scratch, codecs.getwriter("utf-8")(stream))


class Xero:
    """Rows wait with their currency in front, since a file may hold only one."""

    def __init__(self, scratch: IO[str], settings: AccountingSettings) -> None:
        self._scratch, self._rows, self._settings = scratch, csv.writer(scratch), settings
        self.currencies: Counter[str] = Counter()

    @property
    def fits(self) -> bool:
        """In one file, with its header."""
        return len(self.currencies) < 2 and self.currencies.total() < self._settings.xero_lines

    def add(self, journal: AccountingJournal) -> None:
        day, rate = f"{journal.day.day} {journal.day:%b %Y}", inert(self._settings.xero_tax_rate)
        for currency, lines in journal.lines.items():
            # Xero joins the rows of one narration and date, so each journal needs its own.
            narration = inert(f"{journal.about} ({currency}, Earmark entry {journal.seq})")
            self.currencies[currency] += len(lines)
            for account, person, amount in lines:
                who = self._settings.names.get(person, person) or journal.merchant
                description = inert(": ".join(filter(None, (who, journal.description))))
                row = (narration, day, description, account, rate, major(amount, currency))
                self._rows.writerow((currency, *row, "", "", "", ""))

    def finish(self, stream: IO[bytes]) -> None:
        stream.write(f"{XERO_HEADER}\r\n".encode())
        self._scratch.seek(0)
        rows = (row[1:] for row in csv.reader(self._scratch))
        csv.writer(codecs.getwriter("utf-8")(stream)).writerows(rows)

    def finish_zip(self, stream: IO[bytes], stem: str) -> None:
        with ZipFile(stream, "w") as archive:
            for currency in sorted(self.currencies):
                for number, rows in enumerate(self._files(currency), 1):
                    text = io.StringIO()
                    csv.writer(text).writerows([XERO_HEADER.split(","), *rows])
                    # A ZipInfo of our own has a fixed date, where a bare name would get today's.
                    member = ZipInfo(f"{stem}-{currency}-{number:04}.csv")
                    archive.writestr(member, text.getvalue(), ZIP_DEFLATED)

    def _files(self, currency: str) -> Iterator[list[list[str]]]:
        """No journal is split between two."""
        self._scratch.seek(0)
        own = (row[1:] for row in csv.reader(self._scratch) if row[0] == currency)
        rows: list[list[str]] = []
        for _, group in groupby(own, key=itemgetter(0)):
            journal = list(group)
            if rows and len(rows) + len(journal) >= self._settings.xero_lines:
                yield rows
                rows = []
            rows += journal
        yield rows
