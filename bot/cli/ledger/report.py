"""`earmark ledger report` and `export`."""

import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Annotated, Literal

import typer

from bot.cli.ledger.days import FromOption, PeriodOption, ToOption, period_of
from bot.cli.ledger.output import OutputOption, destination, fail, format_of, note
from bot.cli.ledger.printing import count, progress_bar
from bot.cli.ledger.table import print_report
from bot.cli.options import DEFAULT_HOME, HomeOption, existing_database, home_at
from bot.cli.terminal import printable
from bot.finance.reports.books import BOOK_FORMATS, CannotExport, write_books
from bot.finance.reports.files import REPORT_FORMATS, write_report
from bot.finance.reports.periods import Unclear
from bot.finance.reports.tables import NOT_VERIFIED
from bot.finance.reports.words import select
from bot.finance.reports.workbook import TooLong
from bot.home.folder import Home
from bot.typed import plain
from ledger.journal.export import jsonl
from ledger.journal.keys import KeysError, load_keys, load_trusted
from ledger.reporting.openings import Openings
from ledger.reporting.summary import summarize
from ledger.values.money import MoneyError, currency_code

app = typer.Typer()

FullOption = Annotated[
    bool, typer.Option("--full", help="Verify everything first, however long the ledger is.")
]
Many = list[str] | None


@app.command()
def report(
    home: HomeOption = DEFAULT_HOME,
    form: Annotated[
        Literal["table", "json", "csv", "xlsx", "html"] | None,
        typer.Option("--format", case_sensitive=False, help="Else by --output's ending, or table."),
    ] = None,
    period: PeriodOption = None,
    first: FromOption = None,
    last: ToOption = None,
    person: Annotated[Many, typer.Option(help="A requester's member id.")] = None,
    approver: Annotated[Many, typer.Option(help="An approver's member id.")] = None,
    budget: Annotated[Many, typer.Option(help="A budget's name.")] = None,
    merchant: Annotated[Many, typer.Option(help="A merchant's name.")] = None,
    rail: Annotated[
        Many,
        typer.Option(help="link, pay_link, zinc_balance, issuing, buyer, own_money or by_hand."),
    ] = None,
    state: Annotated[Many, typer.Option(help="At the period's end, such as settled.")] = None,
    group_by: Annotated[
        Many,
        typer.Option("--group-by", "--by", help="Any filter's name, day, month, quarter or year."),
    ] = None,
    output: OutputOption = None,
    full: FullOption = False,
) -> None:
    """What was authorized, spent and refunded. Exits 1 if the ledger does not verify.

    Each filter can be given more than once.
    """
    chosen = format_of(output, form, REPORT_FORMATS) if output else form or "table"
    if chosen == "xlsx" and not output and sys.stdout.isatty():
        raise typer.BadParameter("a workbook is not text; give --output FILE.xlsx")
    given = {"person": person, "approver": approver, "budget": budget, "merchant": merchant}
    filters = {
        name: typed or [] for name, typed in (given | {"rail": rail, "state": state}).items()
    }
    place = home_at(home)
    with existing_database(place) as database, destination(output, place) as stream:
        settings, trusted = place.settings(), load_trusted(place.keys_folder)
        zone, names = settings.time_zone, settings.accounting.names
        for trait in ("person", "approver"):
            filters[trait] = [one for typed in filters[trait] for one in _ids(typed, names)]
        with _usage():
            selection = select(period_of(period, first, last, zone), filters, group_by or ())
        with database.read() as connection, progress_bar("Reading") as progress:
            found = summarize(
                *(connection, trusted, selection, zone),
                timeline=chosen == "html",
                full=full,
                openings=_openings(place),
                progress=progress,
            )
        found.names = names
        with found:
            if chosen == "table":
                print_report(found)
            else:
                with progress_bar("Writing", shown=output is not None) as found.progress:
                    try:
                        write_report(found, chosen, stream, piped=output is None)
                    except TooLong as error:
                        fail(str(error))
    if chosen == "csv" or output:
        notes = [] if found.verified else [NOT_VERIFIED, *(one.text for one in found.findings)]
        if found.exceptions:
            notes.append(f"{count(len(found.exceptions), 'open exception', 'open exceptions')}.")
        note(*notes, *found.notes)
    raise typer.Exit(0 if found.verified else 1)


@app.command()
def export(
    home: HomeOption = DEFAULT_HOME,
    form: Annotated[
        Literal["jsonl", "beancount", "quickbooks", "xero"] | None,
        typer.Option("--format", case_sensitive=False, help="Else by --output's ending, or jsonl."),
    ] = None,
    period: PeriodOption = None,
    first: FromOption = None,
    last: ToOption = None,
    currency: Annotated[str | None, typer.Option(help="Only this currency, such as USD.")] = None,
    output: OutputOption = None,
    full: FullOption = False,
) -> None:
    """Write the whole signed journal, or the books for an accounting tool."""
    zipped = output is not None and output.suffix.lower() == ".zip"
    chosen = format_of(output, form, ("jsonl", *BOOK_FORMATS)) if output else form or "jsonl"
    if chosen == "jsonl" and (period or first or last or currency or full):
        tools = ", ".join(BOOK_FORMATS)
        raise typer.BadParameter(f"jsonl is always the whole journal; filters are for {tools}")
    place = home_at(home)
    with (
        existing_database(place) as database,
        destination(output, place) as stream,
        database.read() as connection,
    ):
        if chosen == "jsonl":
            with progress_bar("Writing", shown=bool(output) or not sys.stdout.isatty()) as progress:
                for line in jsonl(connection, progress):
                    stream.write(f"{line}\n".encode())
            return
        settings, trusted = place.settings(), load_trusted(place.keys_folder)
        with _usage():
            days = period_of(period, first, last, settings.time_zone)
            code = None if currency is None else currency_code(plain(currency))
        try:
            with progress_bar("Reading") as progress:
                written = write_books(
                    *(connection, trusted, days, settings.time_zone, settings.accounting, chosen),
                    stream,
                    currency=code,
                    zipped="always" if zipped else "never",
                    full=full,
                    progress=progress,
                )
        except CannotExport as error:
            fail(str(error))
    note(*written.notes)


def _ids(typed: str, names: Mapping[str, str]) -> list[str]:
    """Those who have this name under [accounting.names]; or else it is taken for an id."""
    name = plain(typed).casefold().removeprefix("@")
    return [one for one in names if name in (names[one].casefold(), one.casefold())] or [typed]


def _openings(place: Home) -> Openings:
    """A home without its private keys can still read what one with them has signed."""
    keys = None
    with suppress(KeysError):
        keys = load_keys(place.keys_folder)
    return Openings(place.folder / "openings", load_trusted(place.keys_folder), keys)


@contextmanager
def _usage() -> Iterator[None]:
    try:
        yield
    except (Unclear, MoneyError) as error:
        raise typer.BadParameter(printable(str(error))) from None
