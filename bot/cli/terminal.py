"""Printing text that may come from a merchant or a user."""

import unicodedata

import typer
from rich.console import Console
from rich.text import Text

WIDTH = 80
# Control characters, invisible formatting such as right-to-left overrides, and line breaks.
UNPRINTED = ("Cc", "Cf", "Cs", "Zl", "Zp")
# These two hold emoji and Persian words together, and hide nothing.
JOINERS = "\u200c\u200d"


def heading(text: str, style: str = "bold") -> None:
    typer.echo()
    say(text, style=style)


def say(text: str, indent: int = 0, style: str = "") -> None:
    """Every wrapped line is indented, so that a title cannot pose as a line of the ledger's own."""
    console = Console()
    for line in Text(printable(text)).wrap(console, WIDTH - indent):
        console.print(Text(" " * indent + line.plain.rstrip(), style=style), soft_wrap=True)


def printable(text: str) -> str:
    return "".join(
        " " if unicodedata.category(letter) in UNPRINTED and letter not in JOINERS else letter
        for letter in text
    )
