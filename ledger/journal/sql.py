"""The statements that run under the journal's lock, or once an entry, written out for each driver.

SQLAlchemy would take longer to prepare each of them than the database takes to run it.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection

from ledger.journal.database import run
from ledger.journal.entry import Posting, StoredRow
from ledger.journal.entry_types import EntryType

# The cast reads a row as bytes even if someone has rewritten it as text.
_COLUMNS = {
    "sqlite": "j.seq, j.at, j.type, j.purchase, CAST(j.entry AS BLOB), j.hash, j.signature",
    "postgresql": "j.seq, j.at, j.type, j.purchase, j.entry, j.hash, j.signature",
}
_TIP = {
    dialect: "SELECT h.seq, h.hash, "
    f"(SELECT max(seq) FROM journal WHERE type = '{EntryType.KEY_ROTATED}'), "
    f"{columns} FROM journal_head h LEFT JOIN journal j ON j.seq = (SELECT max(seq) FROM journal)"
    for dialect, columns in _COLUMNS.items()
}
_ENTRY = (
    "INSERT INTO journal (seq, at, type, purchase, entry, hash, signature) "
    "VALUES (?, ?, ?, ?, ?, ?, ?)"
)
_HEAD = "UPDATE journal_head SET seq = ?, hash = ?"


def lock_tip(connection: Connection) -> tuple[int, str, int | None, StoredRow | None]:
    """Lock the head. Returns its seq and hash, the last rotation's seq, and the last row."""
    dialect = connection.dialect.name
    if dialect != "sqlite":
        # By itself: a statement that has waited for a lock sees no rows that came meanwhile.
        run(connection, "SELECT 1 FROM journal_head FOR UPDATE")
    found = run(connection, _TIP[dialect])
    seq, head_hash, rotated, *last = found[0] if len(found) == 1 else (0, "", None, None)
    return seq, head_hash, rotated, None if last[0] is None else StoredRow(*last)


def add(connection: Connection, row: StoredRow, postings: Iterable[Posting]) -> None:
    """Store an entry, and move the head and the balances with it."""
    sums: defaultdict[tuple[str, str], int] = defaultdict(int)
    for posting in postings:
        sums[posting.account, posting.currency] += posting.amount
    moves = [value for place, amount in sums.items() for value in (*place, amount)]
    if connection.dialect.name != "sqlite":
        run(connection, _in_one_trip(len(sums)), (*row, row.seq, row.hash, *moves))
        return
    run(connection, _ENTRY, row)
    run(connection, _HEAD, (row.seq, row.hash))
    if moves:
        run(connection, _balances(len(sums)), moves)


def rows(
    connection: Connection, after: int | None, through: int | None, size: int
) -> Sequence[tuple[Any, ...]]:
    """The next rows, as plain tuples in the order of StoredRow."""
    dialect = connection.dialect.name
    query = f"SELECT {_COLUMNS[dialect]} FROM journal j WHERE seq BETWEEN ? AND ? ORDER BY seq"
    query = query if dialect == "sqlite" else query.replace("?", "%s")
    limits = (-(2**63) if after is None else after + 1, 2**63 - 1 if through is None else through)
    return run(connection, f"{query} LIMIT {size:d}", limits)


@lru_cache
def _balances(count: int) -> str:
    moves = ", ".join(["(?, ?, ?)"] * count)
    return (
        f"INSERT INTO balances (account, currency, amount) VALUES {moves}"
        " ON CONFLICT (account, currency) DO UPDATE SET amount = balances.amount + excluded.amount"
    )


@lru_cache
def _in_one_trip(postings: int) -> str:
    rest = f", head AS ({_HEAD}) {_balances(postings)}" if postings else f" {_HEAD}"
    return f"WITH added AS ({_ENTRY}){rest}".replace("?", "%s")
