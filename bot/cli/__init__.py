"""The earmark command."""

import sys

import typer
from sqlalchemy.exc import ArgumentError, DBAPIError

from bot.cli import (
    balance,
    budget,
    demo,
    doctor,
    exceptions,
    init,
    keys,
    ledger,
    policy,
    purchase,
    recovery,
    serve,
    shop,
    understand,
)
from bot.home import HomeError
from ledger.entry import JournalDamaged
from ledger.journal import WrongMode
from ledger.keys import KeysError

app = typer.Typer(
    help="Buy things for a team from Slack, and prove that every cent was approved.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    demo.demo,
    init.init,
    doctor.doctor,
    serve.serve,
    demo.sandbox,
    understand.understand,
):
    app.command()(command)
app.add_typer(balance.app, name="balance")
app.add_typer(budget.app, name="budget")
app.add_typer(policy.app, name="policy")
app.add_typer(exceptions.app, name="exceptions")
app.add_typer(keys.app, name="keys")
app.add_typer(recovery.app)
app.add_typer(ledger.app, name="ledger")
app.add_typer(purchase.app, name="purchase")
app.add_typer(shop.app, name="shop")


def main() -> None:
    try:
        app(prog_name="earmark")
    except (HomeError, KeysError, WrongMode) as error:
        sys.exit(f"earmark: {error}")
    except JournalDamaged as error:
        sys.exit(f"earmark: the journal is damaged: {error}. Run `earmark ledger verify`.")
    except ArgumentError:
        sys.exit("earmark: EARMARK_DATABASE_URL is not a database URL. Run `earmark doctor`.")
    except DBAPIError as error:
        cause = str(error.orig).splitlines()[0]
        sys.exit(f"earmark: the database cannot be used: {cause}. Run `earmark doctor`.")
