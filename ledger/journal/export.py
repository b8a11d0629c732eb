"""The journal as JSON Lines, for checking without Earmark."""

import json
from collections.abc import Callable, Iterator

from sqlalchemy import Connection, func, select

from ledger.journal import tables
from ledger.journal.entry import STREAMED


def jsonl(
    connection: Connection, progress: Callable[[int, int], None] | None = None
) -> Iterator[str]:
    """Every row as it is stored, damaged or not: the reader is the judge. The lines are ASCII."""
    size = connection.scalar(select(func.max(tables.journal.c.seq))) or 0
    for done, row in enumerate(connection.execute(STREAMED)):
        if progress and not done % 1000:
            progress(done, size)
        try:
            entry = json.loads(row.entry)
        except ValueError:
            entry = row.entry.decode(errors="backslashreplace")
        line = {"entry": entry, "hash": str(row.hash), "signature": str(row.signature)}
        yield json.dumps(line, separators=(",", ":"))
