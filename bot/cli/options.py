"""What all commands share: the --home option, and opening what is in it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from bot.home.folder import Home, HomeError
from bot.home.schema import migrate
from ledger.journal.database import Database

HomeOption = Annotated[
    Path,
    typer.Option(
        "--home", envvar="EARMARK_HOME", help="The folder with earmark.toml, the keys and ledger."
    ),
]
DEFAULT_HOME = Path("~/.earmark")


def home_at(folder: Path) -> Home:
    return Home(folder.expanduser())


@contextmanager
def existing_database(home: Home) -> Iterator[Database]:
    """For commands that read: a mistyped --home is an error, not an empty ledger."""
    if not home.secrets().database_url.get_secret_value() and not home.database_file.exists():
        raise HomeError(f"there is no ledger in {home.folder}. Run `earmark init`, or give --home.")
    database = Database(home.database_url())
    try:
        migrate(database)
        yield database
    finally:
        database.close()
