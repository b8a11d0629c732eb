"""The journal as JSON Lines, for checking without Earmark."""

import json
from collections.abc import Iterator
from itertools import chain

from sqlalchemy import Connection

from ledger.journal.chain import Progress, batches


def jsonl(connection: Connection, progress: Progress | None = None) -> Iterator[str]:
    """Every row as it is stored, damaged or not: the reader is the judge. The lines are ASCII."""
    for row in chain.from_iterable(batches(connection, progress)):
        try:
            entry = json.loads(row.entry)
        except ValueError:
            entry = row.entry.decode(errors="backslashreplace")
        line = {"entry": entry, "hash": str(row.hash), "signature": str(row.signature)}
        yield json.dumps(line, separators=(",", ":"))
