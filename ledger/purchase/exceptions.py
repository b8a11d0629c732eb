"""Exceptions: things that need a person from finance. Raising and resolving are both entries."""

from collections.abc import Collection

from sqlalchemy import Connection

from ledger.journal.database import Transaction
from ledger.journal.entry import SYSTEM, Entry, of_types
from ledger.journal.entry_types import EntryType
from ledger.journal.journal import Journal
from ledger.purchase.record import Record
from ledger.values.canonical import Json

REFUND_OVERDUE = "refund_overdue"


def flag(
    journal: Journal,
    transaction: Transaction,
    purchase: str,
    kind: str,
    evidence: Json,
    about: str = "",
) -> None:
    """Raise an exception, once for each `kind` and `about`."""
    if not flagged(journal.locked_record(transaction, purchase), kind, about):
        data = {"kind": kind, "about": about, "evidence": evidence}
        journal.append(transaction, EntryType.EXCEPTION_RAISED, purchase, data)


def flagged(record: Record, kind: str, about: str = "") -> bool:
    raised = record.all(EntryType.EXCEPTION_RAISED)
    return any((entry.data["kind"], entry.data["about"]) == (kind, about) for entry in raised)


def still_open(record: Record) -> list[Entry]:
    return _unresolved(record.entries)


def all_open(connection: Connection, trusted: Collection[str]) -> list[Entry]:
    """Every purchase's, oldest first."""
    types = (EntryType.EXCEPTION_RAISED, EntryType.EXCEPTION_RESOLVED)
    return _unresolved(of_types(connection, trusted, *types))


def _unresolved(entries: list[Entry]) -> list[Entry]:
    resolved = {
        one.data["exception"] for one in entries if one.type == EntryType.EXCEPTION_RESOLVED
    }
    return [
        one for one in entries if one.type == EntryType.EXCEPTION_RAISED and one.seq not in resolved
    ]


def resolve(
    journal: Journal,
    transaction: Transaction,
    purchase: str,
    kind: str,
    reason: str,
    actor: str = SYSTEM,
    about: str | None = None,
) -> None:
    """Close this purchase's open exceptions of one kind. Earmark does so only on new evidence."""
    for entry in still_open(journal.locked_record(transaction, purchase)):
        if entry.data["kind"] == kind and about in (None, entry.data["about"]):
            data = {"exception": entry.seq, "reason": reason}
            journal.append(transaction, EntryType.EXCEPTION_RESOLVED, purchase, data, actor=actor)
