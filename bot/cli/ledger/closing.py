"""`earmark ledger reimbursements` and `receipts`."""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.ledger.printing import FormatOption, count
from bot.cli.options import DEFAULT_HOME, HomeOption, existing_database, home_at
from bot.cli.terminal import heading, say
from bot.finance import closing
from bot.home.settings import Settings
from bot.slack.views.renderer import Renderer
from bot.typed import person_id, plain
from ledger.books import reimbursements
from ledger.books.reimbursements import Claim, Statement
from ledger.journal.entry_types import EntryType
from ledger.journal.journal import Journal
from ledger.journal.keys import load_keys, load_trusted
from ledger.purchase import receipts
from ledger.reporting.story import UnknownPurchase, find_purchase
from ledger.values.canonical import Json
from ledger.values.money import show
from ledger.values.objection import Objection

app = typer.Typer()
owed = typer.Typer(help="What people are owed for purchases that they paid for themselves.")
papers = typer.Typer(help="List the purchases that lack a receipt; attach one, or get it back.")
app.add_typer(owed, name="reimbursements")
app.add_typer(papers, name="receipts")

STATEMENT_FIGURES = ("owed", "payable", "unapproved", "waiting", "next_payment")
CLAIM_FIELDS = ("purchase", "title", "owed", "amount", "waiting", "reimbursed", "needs_approval")


def _person(typed: str) -> str:
    try:
        return person_id(typed)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from None


ByOption = Annotated[
    str, typer.Option(metavar="PERSON", parser=_person, help="Your own Slack member id.")
]
PurchaseArgument = Annotated[str, typer.Argument(metavar="ID", help="The purchase's id.")]


@owed.callback(invoke_without_command=True)
def list_owed(
    context: typer.Context,
    person: Annotated[
        str | None, typer.Option(metavar="PERSON", parser=_person, help="Only this person's.")
    ] = None,
    home: HomeOption = DEFAULT_HOME,
    form: FormatOption = "table",
) -> None:
    context.obj = home
    if context.invoked_subcommand:
        return
    place = home_at(home)
    with _refusing(), existing_database(place) as database, database.read() as connection:
        found = reimbursements.statements(connection, load_trusted(place.keys_folder), person)
    if form == "json":
        typer.echo(json.dumps({"statements": [_as_json(one) for one in found]}, indent=2))
        return
    nothing = f"{person} is owed nothing." if person else "Nobody is owed anything."
    say("Reimbursements, net of refunds" if found else nothing, style="bold")
    for statement in found:
        _print_statement(statement)


@owed.command()
def approve(
    context: typer.Context,
    by: ByOption,
    purchases: Annotated[list[str], typer.Argument(metavar="ID...", help="One or more ids.")],
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Approve paying someone back for purchases that only they had approved."""
    with _books(context, home) as (journal, settings), journal.database.write() as transaction:
        named = dict.fromkeys(find_purchase(transaction.connection, typed) for typed in purchases)
        approved = closing.approve(journal, transaction, settings, list(named.items()), by)
    for claim in approved:
        say(f"Approved {claim.purchase}: {show(claim.amount, claim.currency)} to {claim.person}.")
    for purchase in named.keys() - {claim.purchase for claim in approved}:
        say(f"{purchase} was not waiting for approval.")


@owed.command()
def pay(
    context: typer.Context,
    code: Annotated[str, typer.Argument(metavar="STATEMENT", help="The code in the listing.")],
    by: ByOption,
    reference: Annotated[str, typer.Option(help="The bank's or payroll's reference.")] = "",
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Record that a statement was paid, exactly as it was listed. This moves no money."""
    with _books(context, home) as (journal, settings):
        statement = closing.statement_with(journal, plain(code).lower())
        with journal.database.write() as transaction:
            closing.mark_paid(journal, transaction, settings, statement, reference, by)
    amount = show(abs(statement.payable), statement.currency)
    direction = "recovered from" if statement.payable < 0 else "paid to"
    purchases = count(len(statement.lines), "purchase", "purchases")
    say(f"Marked {amount} as {direction} {statement.person}, for {purchases}.")


@papers.callback(invoke_without_command=True)
def list_missing(
    context: typer.Context,
    limit: Annotated[int, typer.Option(min=1, help="How many to list, newest first.")] = 1000,
    home: HomeOption = DEFAULT_HOME,
    form: FormatOption = "table",
) -> None:
    context.obj = home
    if context.invoked_subcommand:
        return
    place = home_at(home)
    with existing_database(place) as database, database.read() as connection:
        missing = receipts.missing(connection, load_trusted(place.keys_folder))
        rows: list[Json] = [
            {"id": record.purchase}
            | {name: getattr(record, name) for name in ("requester", "spent", "currency", "title")}
            for record in islice(missing, limit)
        ]
        more = next(missing, None) is not None
    if form == "json":
        typer.echo(json.dumps({"missing": rows, "more": more}, indent=2))
        return
    say("Purchases without a receipt" if rows else "No receipt is missing.", style="bold")
    for row in rows:
        say(f"{row['id']}  {row['requester']}  {show(row['spent'], row['currency'])}")
        say(row["title"], indent=2)
    if more:
        heading(f"These are the newest {limit:,}. Raise --limit for the rest.")


@papers.command()
def attach(
    context: typer.Context,
    purchase: PurchaseArgument,
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="The receipt.")],
    by: ByOption,
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Keep a receipt with its purchase, and sign its hash into the journal."""
    with file.open("rb") as stream:
        content = stream.read(receipts.LARGEST_BYTES + 1)
    with _books(context, home) as (journal, settings), journal.database.write() as transaction:
        found = find_purchase(transaction.connection, purchase)
        new = closing.attach(journal, transaction, settings, found, (file.name, content), by)
    say(f"Attached the receipt to {found}." if new else f"{found} has this receipt already.")


@papers.command()
def get(
    context: typer.Context,
    purchase: PurchaseArgument,
    folder: Annotated[
        Path, typer.Option("--to", file_okay=False, help="The folder to write into.")
    ] = Path(),
    home: HomeOption = DEFAULT_HOME,
) -> None:
    """Write a purchase's receipts to files, each checked against its signed hash."""
    with _books(context, home) as (journal, _), journal.database.read() as connection:
        found = find_purchase(connection, purchase)
        attached = journal.record(connection, found).all(EntryType.RECEIPT_ATTACHED)
        if not attached:
            raise Objection("no_receipt", id=found)
        folder.mkdir(parents=True, exist_ok=True)
        for entry in attached:
            path = folder / f"{found}-{entry.seq}-{Path(entry.data['name']).name}"
            path.write_bytes(receipts.content_of(connection, journal.keys, entry))
            typer.echo(path)


@contextmanager
def _books(context: typer.Context, home: Path) -> Iterator[tuple[Journal, Settings]]:
    place = home_at(context.obj if home == DEFAULT_HOME else home)
    with _refusing(), existing_database(place) as database:
        settings = place.settings()
        yield Journal(database, load_keys(place.keys_folder), settings.mode), settings


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except (Objection, UnknownPurchase, OSError) as error:
        why = Renderer("en").plain(closing.why(error)) if isinstance(error, Objection) else error
        print(f"Error: {why}", file=sys.stderr)
        raise typer.Exit(1) from None


def _print_statement(statement: Statement) -> None:
    currency = statement.currency
    verb = "owes the company" if statement.owed < 0 else "is owed"
    heading(f"{statement.person} {verb} {show(abs(statement.owed), currency)}")
    covered = {line.purchase for line in statement.lines}
    for claim in statement.claims:
        say(f"{claim.purchase}  {', '.join(_parts(claim, claim.purchase in covered))}", indent=2)
        say(claim.title, indent=4)
    if covered:
        what = "To recover" if statement.payable < 0 else "Payable now"
        say(f"{what}: {show(abs(statement.payable), currency)}. To record that:", indent=2)
        say(f"earmark ledger reimbursements pay {statement.code} --by PERSON", indent=4)


def _parts(claim: Claim, covered: bool) -> Iterator[str]:
    if claim.amount:
        status = "payable" if covered else "in the next payment"
        status = "came back after it was paid" if claim.amount < 0 else status
        status = "needs approval" if claim.needs_approval else status
        yield f"{show(claim.amount, claim.currency)} {status}"
    if claim.waiting:
        yield f"{show(claim.waiting, claim.currency)} waits for the merchant"


def _as_json(statement: Statement) -> Json:
    return {
        "person": statement.person,
        "currency": statement.currency,
        "code": statement.code if statement.lines else None,
        **{name: getattr(statement, name) for name in STATEMENT_FIGURES},
        "purchases": [
            {name: getattr(claim, name) for name in CLAIM_FIELDS} for claim in statement.claims
        ],
    }
