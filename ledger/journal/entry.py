"""A journal entry, and the checks that one stored row must pass by itself."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from pydantic import StrictInt, ValidationError
from sqlalchemy import Connection, LargeBinary, Row, cast, select

from ledger.audit.findings import Problem
from ledger.journal.keys import retired_at, signature_holds
from ledger.journal.tables import journal
from ledger.values.canonical import Json, Value, sha256

NO_HASH = "0" * 64
SYSTEM = "earmark"

# The cast reads a row as bytes even if someone has rewritten it as text.
STORED = select(
    journal.c.seq,
    journal.c.at,
    journal.c.type,
    journal.c.purchase,
    cast(journal.c.entry, LargeBinary).label("entry"),
    journal.c.hash,
    journal.c.signature,
).order_by(journal.c.seq)
STREAMED = STORED.execution_options(yield_per=1000)


class StoredRow(NamedTuple):
    """A row of STORED, from anywhere."""

    seq: int
    at: str
    type: str
    purchase: str | None
    entry: bytes
    hash: str
    signature: str


AnyRow = Row[*tuple[Any, ...]] | StoredRow


class JournalDamaged(Exception):
    """The journal is not as Earmark wrote it. Nothing is signed or released on top of it."""

    def __init__(self, seq: int, problem: str, kind: Problem = Problem.CHANGED) -> None:
        super().__init__(f"entry {seq} {problem}")
        self.seq, self.problem, self.kind = seq, problem, kind


class Posting(Value):
    account: str
    amount: StrictInt
    currency: str


class Entry(Value):
    seq: StrictInt
    prev: str
    at: str
    type: str
    purchase: str | None
    actor: str
    key: str
    data: Json
    postings: tuple[Posting, ...]


def balanced(postings: Iterable[Posting]) -> bool:
    sums: defaultdict[str, int] = defaultdict(int)
    for posting in postings:
        sums[posting.currency] += posting.amount
    return not any(sums.values())


def parsed(row: AnyRow) -> Entry:
    """The entry in a row of STORED, if its bytes fit its hash and its look-up columns."""
    if sha256(row.entry) != row.hash:
        raise JournalDamaged(row.seq, "was changed: its bytes do not match its hash")
    try:
        entry = Entry.model_validate_json(row.entry)
    except ValidationError:
        raise JournalDamaged(row.seq, "is not a journal entry", Problem.MALFORMED) from None
    if entry.seq != row.seq:
        moved = f"is out of order: it was written as entry {entry.seq}"
        raise JournalDamaged(row.seq, moved, Problem.REORDERED)
    if (entry.at, entry.type, entry.purchase) != (row.at, row.type, row.purchase):
        raise JournalDamaged(row.seq, "was changed: its look-up columns do not match its bytes")
    return entry


def authentic(row: AnyRow, trusted: Collection[str]) -> Entry:
    """As `parsed`, and signed by a trusted key."""
    entry = parsed(row)
    check_signature(row, entry.key, trusted)
    return entry


def of_types(connection: Connection, trusted: Collection[str], *types: str) -> list[Entry]:
    """Oldest first, each `authentic`."""
    rows = connection.execute(STORED.where(journal.c.type.in_(types))).all()
    return [authentic(row, trusted) for row in rows]


def check_signature(row: AnyRow, key: str, trusted: Collection[str]) -> None:
    if not signature_holds(key, row.hash, row.signature, trusted):
        raise untrusted(row.seq)
    retired = retired_at(trusted, key)
    if retired is not None and row.seq >= retired:
        raise outlived(row.seq, retired)


def untrusted(seq: int) -> JournalDamaged:
    return JournalDamaged(seq, "is not signed by a trusted key", Problem.FORGED)


def outlived(seq: int, retired: int) -> JournalDamaged:
    problem = f"is signed by a key that was retired at entry {retired}"
    return JournalDamaged(seq, problem, Problem.RETIRED_KEY)
