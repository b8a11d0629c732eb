"""`earmark ledger reimbursements` and `receipts`."""

import typer

app = typer.Typer()
