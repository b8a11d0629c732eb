"""`earmark ledger report` and `export`."""

import json
import sys
from collections.abc import Iterator
from datetime import datetime, tzinfo
from typing import Annotated, Literal

import typer
from rich.text import Text

from bot.cli.ledger.printing import LABELS, FormatOption, figure, print_findings
from bot.cli.options import DEFAULT_HOME, HomeOption, existing_database, home_at
from bot.cli.terminal import WIDTH, heading, printable, say
from ledger.canonical import Json
from ledger.export import jsonl
from ledger.keys import load_trusted
from ledger.report import FIGURES
from ledger.report import report as read_report
from ledger.wording import exception_text

app = typer.Typer()


@app.command()
def report(home: HomeOption = DEFAULT_HOME, form: FormatOption = "table") -> None:
    """What was authorized, spent and refunded. Exits 1 if the ledger does not verify."""
    place = home_at(home)
    with existing_database(place) as database, database.read() as connection:
        found = read_report(connection, load_trusted(place.keys_folder))
    if form == "json":
        typer.echo(json.dumps(found, indent=2))
    else:
        _print_report(found, place.settings().time_zone)
    raise typer.Exit(0 if found["verified"] else 1)


@app.command()
def export(
    home: HomeOption = DEFAULT_HOME,
    _form: Annotated[
        Literal["jsonl"], typer.Option("--format", case_sensitive=False, help="How to write.")
    ] = "jsonl",
) -> None:
    """Write the whole journal to standard output, one signed entry a line."""
    with existing_database(home_at(home)) as database, database.read() as connection:
        sys.stdout.writelines(f"{line}\n" for line in jsonl(connection))


def _print_report(found: Json, zone: tzinfo) -> None:
    mode = f"{found['mode']} mode" if found["mode"] else "not yet started"
    say(f"Earmark ledger, {mode}", style="bold")
    print_findings(found)
    if found["exceptions"]:
        heading("Open exceptions")
    for raised in found["exceptions"]:
        what = exception_text(raised["kind"])
        say(f"{raised['purchase'] or 'no purchase'}  {_day(raised['at'], zone)}  {what}", indent=2)
    for currency, totals in found["totals"].items():
        purchases = [row for row in found["purchases"] if row["currency"] == currency]
        heading(f"Purchases in {currency}" + ("" if found["verified"] else " (not verified)"))
        for line in _table(purchases, totals, currency, zone):
            typer.echo(line)
    if damaged := [row["id"] for row in found["purchases"] if row["currency"] is None]:
        heading("Damaged, and left out of every total")
        say(", ".join(damaged), indent=2)
    if not found["purchases"]:
        heading("No purchases yet.")
    costs = found["service_costs"]
    booked, unbooked = (figure(costs[name], costs["currency"]) for name in ("booked", "unbooked"))
    heading(f"Service costs in {costs['currency']} (paid product look-ups)")
    say(f"{booked} booked, {unbooked} not yet booked", indent=2)


def _table(purchases: list[Json], totals: Json, currency: str, zone: tzinfo) -> Iterator[str]:
    """Laid out by hand: an id or a figure is never cut, and each title gets a line of its own."""
    rows = [["Purchase", "State", *LABELS.values()]] + [
        [
            printable(row["id"]),
            printable(row["state"]),
            *(figure(row[n], currency) for n in FIGURES),
        ]
        for row in [*purchases, totals | {"id": "Total", "state": ""}]
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    heading, *lines, total = (
        "  ".join(
            cell.ljust(width) if index < 2 else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        for row in rows
    )
    rule = "-" * len(heading)
    yield from (heading, rule)
    for line, row in zip(lines, purchases, strict=True):
        items = "; ".join(f"{item['quantity']} x {item['title']}" for item in row["items"])
        about = Text(printable(f"  {_day(row['proposed_at'], zone)}  {row['requester']}  {items}"))
        about.truncate(min(len(rule), WIDTH), overflow="ellipsis")
        yield from (line, about.plain)
    yield from (rule, total)


def _day(at: str, zone: tzinfo) -> str:
    return datetime.fromisoformat(at).astimezone(zone).date().isoformat()
