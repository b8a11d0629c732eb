"""How far Earmark has come since the latest restore. Each stage is an entry in the journal."""

from sqlalchemy import Connection, func, select

from ledger.journal import tables
from ledger.journal.entry import STORED, Entry, authentic
from ledger.journal.entry_types import EntryType
from ledger.journal.journal import Journal


def reached(journal: Journal, connection: Connection, stage: str) -> Entry | None:
    """The stage's latest entry, unless there has been a restore since."""
    columns = tables.journal.c
    last_restore = (
        select(func.max(columns.seq))
        .where(columns.type == EntryType.LEDGER_RESTORED)
        .scalar_subquery()
    )
    latest = select(func.max(columns.seq)).where(columns.type == stage, columns.seq >= last_restore)
    row = connection.execute(STORED.where(columns.seq == latest.scalar_subquery())).first()
    return authentic(row, journal.keys.trusted) if row else None


def awaits(journal: Journal, connection: Connection, stage: str) -> Entry | None:
    """The latest restore's entry, if it has not reached this stage."""
    restored = reached(journal, connection, EntryType.LEDGER_RESTORED)
    return restored if restored and not reached(journal, connection, stage) else None
