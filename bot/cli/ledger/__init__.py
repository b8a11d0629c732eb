"""`earmark ledger`: read and check the journal."""

import typer

from bot.cli.ledger import closing, reconcile, report, show, verify
from bot.cli.ledger.printing import FormatOption as FormatOption

app = typer.Typer(help="Read and check the signed ledger.", no_args_is_help=True)
for commands in (report, show, verify, reconcile, closing):
    app.add_typer(commands.app)
