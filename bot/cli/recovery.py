"""`earmark pause`, `resume`, `backup` and `restore`."""

import typer

app = typer.Typer()
