"""Exceptions: things that need a person from finance. Raising and resolving are both entries."""

from ledger.canonical import Json
from ledger.database import Transaction
from ledger.entry import SYSTEM, Entry
from ledger.journal import Journal
from ledger.record import Record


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
    resolved = {entry.data["exception"] for entry in record.all("exception.resolved")}
    return [entry for entry in record.all("exception.raised") if entry.seq not in resolved]


def resolve(
    journal: Journal,
    transaction: Transaction,
    purchase: str,
    kind: str,
    reason: str,
    actor: str = SYSTEM,
) -> None:
    """Close this purchase's open exceptions of one kind. Earmark does so only on new evidence."""
    for entry in still_open(journal.locked_record(transaction, purchase)):
        if entry.data["kind"] == kind:
            data = {"exception": entry.seq, "reason": reason}
            journal.append(transaction, "exception.resolved", purchase, data, actor=actor)
