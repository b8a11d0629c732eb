"""Exceptions: things that need a person from finance. Raising and resolving are both entries."""

from collections.abc import Collection

from sqlalchemy import Connection

from ledger import tables
from ledger.canonical import Json
from ledger.database import Transaction
from ledger.entry import STORED, SYSTEM, Entry, authentic
from ledger.journal import Journal
from ledger.record import Record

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
        journal.append(transaction, "exception.raised", purchase, data)


def flagged(record: Record, kind: str, about: str = "") -> bool:
    raised = record.all("exception.raised")
    return any((entry.data["kind"], entry.data["about"]) == (kind, about) for entry in raised)


def still_open(record: Record) -> list[Entry]:
    return _unresolved(record.entries)


def all_open(connection: Connection, trusted: Collection[str]) -> list[Entry]:
    """Every purchase's, oldest first."""
    query = STORED.where(tables.journal.c.type.in_(("exception.raised", "exception.resolved")))
    return _unresolved([authentic(row, trusted) for row in connection.execute(query).all()])


def _unresolved(entries: list[Entry]) -> list[Entry]:
    resolved = {one.data["exception"] for one in entries if one.type == "exception.resolved"}
    return [one for one in entries if one.type == "exception.raised" and one.seq not in resolved]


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
            journal.append(transaction, "exception.resolved", purchase, data, actor=actor)
