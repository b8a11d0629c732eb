"""`earmark ledger reconcile`."""

import typer

app = typer.Typer()
