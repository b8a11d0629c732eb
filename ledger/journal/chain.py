"""Reading the journal fast: every hash and link is checked, and each key's last signature.

An entry's hash covers the hash before it, so a sound signature vouches for all that precedes it.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from hashlib import sha256
from itertools import chain
from typing import Any

import msgspec
from sqlalchemy import Connection, func, select

from ledger.audit.findings import Problem
from ledger.journal import sql, tables
from ledger.journal.entry import NO_HASH, JournalDamaged, StoredRow, authentic, parsed
from ledger.values.canonical import Json

BATCH = 1000
# Told how much is done, and of how much.
Progress = Callable[[int, int], None]


class ChainPosting(msgspec.Struct, gc=False):
    account: str
    amount: int
    currency: str


class LookupColumns(msgspec.Struct, gc=False):
    """The fields of an entry that its row repeats, for look-ups."""

    seq: int
    at: str
    type: str
    purchase: str | None


class EntryHeader(LookupColumns, gc=False):
    prev: str
    key: str


class ChainEntry(EntryHeader, gc=False):
    """An entry whose `data` is left as JSON until someone asks."""

    actor: str
    data: msgspec.Raw
    postings: list[ChainPosting]
    hash: str = ""
    signature: str = ""

    def fields(self) -> Json:
        return msgspec.json.decode(self.data, type=dict)


decode_entry = msgspec.json.Decoder(ChainEntry).decode


def last_seq(connection: Connection) -> int:
    return connection.scalar(select(func.max(tables.journal.c.seq))) or 0


def batches(connection: Connection, progress: Progress | None = None) -> Iterator[list[StoredRow]]:
    """Rows, unchecked. Each batch is its own query, so the connection is free in between."""
    for rows in tuples(connection, None, last_seq(connection), progress):
        yield list(map(StoredRow._make, rows))


def tuples(
    connection: Connection,
    after: int | None,
    through: int | None,
    progress: Progress | None,
    size: int = BATCH,
) -> Iterator[Sequence[tuple[Any, ...]]]:
    start = after or 0
    while rows := sql.rows(connection, after, through, size):
        yield rows
        if progress and through:
            progress(rows[-1][0] - start, through - start)
        if len(rows) < size:
            return
        after = rows[-1][0]


def stream(
    connection: Connection,
    trusted: Collection[str],
    after: int = 0,
    after_hash: str = NO_HASH,
    through: int | None = None,
    progress: Progress | None = None,
) -> Iterator[ChainEntry]:
    """The entries that follow entry `after`, whose hash is `after_hash`, up to entry `through`.

    Raises JournalDamaged at the first damage. The signatures are checked at the end, so nothing
    that was yielded can be relied on until the stream has run out.
    """
    last_by_key = {}
    for row in chain.from_iterable(tuples(connection, after, through, progress)):
        seq, at, type, purchase, body, stored_hash, signature = row
        try:
            link = decode_entry(body)
        except (ValueError, RecursionError):
            parsed(StoredRow(*row))
            raise JournalDamaged(seq, "is not a journal entry", Problem.MALFORMED) from None
        if (
            link.prev != after_hash
            or sha256(body).hexdigest() != stored_hash
            or not link.seq == seq == after + 1
            or link.at != at
            or link.type != type
            or link.purchase != purchase
        ):
            raise _damage(StoredRow(*row), after)
        after, after_hash = seq, stored_hash
        link.hash, link.signature = stored_hash, signature
        last_by_key[link.key] = row
        yield link
    if through is not None and after < through:
        raise JournalDamaged(after + 1, "is missing", Problem.MISSING)
    for row in last_by_key.values():
        authentic(StoredRow(*row), trusted)


def _damage(row: StoredRow, after: int) -> JournalDamaged:
    """Only now is it worth finding out what is wrong."""
    parsed(row)
    kind = Problem.BROKEN_CHAIN if row.seq == after + 1 else Problem.MISSING
    return JournalDamaged(row.seq, "does not follow the entry before it", kind)
