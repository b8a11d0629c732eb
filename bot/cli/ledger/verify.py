"""`earmark ledger verify`."""

import typer

from bot.cli.ledger.printing import count
from bot.cli.options import DEFAULT_HOME, HomeOption, existing_database, home_at
from bot.cli.terminal import printable
from ledger.keys import load_trusted
from ledger.verify import verify as verify_ledger

app = typer.Typer()


@app.command()
def verify(home: HomeOption = DEFAULT_HOME) -> None:
    """Check every entry, signature, release and balance. Exits 1 on any finding."""
    place = home_at(home)
    with existing_database(place) as database, database.read() as connection:
        verdict = verify_ledger(connection, load_trusted(place.keys_folder))
    checked = count(verdict.entries, "entry", "entries")
    if verdict.sound:
        typer.echo(f"The ledger verifies: {checked}, no findings.\nLast hash {verdict.last_hash}")
        return
    findings = count(len(verdict.findings), "finding", "findings")
    typer.echo(f"The ledger does not verify: {findings} in {checked}.")
    for finding in verdict.findings:
        typer.echo(f"  {printable(finding.text)}")
    raise typer.Exit(1)
