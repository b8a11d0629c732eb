"""What the ledger commands print alike."""

from typing import Annotated, Literal

import typer

from bot.cli.terminal import heading, say
from ledger.canonical import Json
from ledger.money import to_major
from ledger.report import FIGURES

FormatOption = Annotated[
    Literal["table", "json"], typer.Option("--format", case_sensitive=False, help="How to print.")
]
LABELS = {name: name.replace("_", " ").capitalize() for name in FIGURES}


def print_findings(found: Json) -> None:
    if found["findings"]:
        heading("The ledger does not verify. Do not rely on these figures.", style="bold red")
    for finding in found["findings"]:
        say(finding["text"], indent=2)


def figure(amount: int | None, currency: str) -> str:
    return "unknown" if amount is None else f"{to_major(amount, currency):,f}"


def count(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"
