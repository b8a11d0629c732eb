"""What the ledger commands print alike."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

import typer
from rich.console import Console
from rich.progress import Progress as Bar

from bot.cli.terminal import heading, say
from bot.finance.reports.tables import NOT_VERIFIED, major
from ledger.journal.chain import Progress

FormatOption = Annotated[
    Literal["table", "json"], typer.Option("--format", case_sensitive=False, help="How to print.")
]
QUIET_SECONDS = 1


def print_findings(findings: list[str]) -> None:
    if findings:
        heading(NOT_VERIFIED, style="bold red")
    for finding in findings:
        say(finding, indent=2)


def figure(amount: int | None, currency: str) -> str:
    return "unknown" if amount is None else f"{major(amount, currency):,f}"


def count(number: int, one: str, many: str) -> str:
    return f"{number:,} {one if number == 1 else many}"


@contextmanager
def progress_bar(doing: str, shown: bool = True) -> Iterator[Progress | None]:
    """On standard error, if that is a terminal, from the first second until all is done."""
    console = Console(stderr=True)
    if not shown or not console.is_terminal:
        yield None
        return
    bar = Bar(console=console, transient=True, redirect_stdout=False)
    task, began = bar.add_task(doing), time.monotonic()

    def advance(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total)
        if done >= total:
            bar.stop()
        elif time.monotonic() - began > QUIET_SECONDS:
            bar.start()

    try:
        yield advance
    finally:
        bar.stop()
