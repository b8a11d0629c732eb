"""The append-only, hash-chained, signed journal."""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import Connection, select

from ledger import tables
from ledger.canonical import Json, canonical, now, sha256, timestamp
from ledger.database import Database, Transaction
from ledger.entry import (
    NO_HASH,
    STORED,
    SYSTEM,
    Entry,
    JournalDamaged,
    Posting,
    authentic,
    balanced,
    parsed,
)
from ledger.intent import Mode
from ledger.keys import Keys
from ledger.record import Record, read_record


class WrongMode(Exception):
    """The ledger was started in another mode."""


class Journal:
    def __init__(self, database: Database, keys: Keys, mode: Mode) -> None:
        """Open the journal. The first opening binds it to its mode for life."""
        self.database, self.keys, self.mode = database, keys, mode
        with database.write() as transaction:
            transaction.insert_new(tables.head, id=1, seq=0, hash=NO_HASH, mode=mode)
            bound = transaction.connection.scalar(select(tables.head.c.mode))
        if bound != mode:
            raise WrongMode(
                f"this ledger belongs to {bound} mode for life; "
                f"start a new home with `earmark init --mode {mode} --home DIR`"
            )

    def lock(self, transaction: Transaction) -> tuple[int, str, str]:
        """Exclude other writers until the commit. Returns the sound head's seq, hash and time."""
        connection = transaction.connection
        head = connection.execute(select(tables.head).with_for_update()).one()
        newest = STORED.order_by(None).order_by(tables.journal.c.seq.desc()).limit(1)
        last = connection.execute(newest).first()
        found = (last.seq, last.hash) if last else (0, NO_HASH)
        if found != (head.seq, head.hash):
            raise JournalDamaged(max(found[0], head.seq), "does not match the journal's head")
        return head.seq, head.hash, authentic(last, self.keys.trusted).at if last else ""

    def append(
        self,
        transaction: Transaction,
        type: str,
        purchase: str | None,
        data: Json,
        postings: Iterable[Posting] = (),
        actor: str = SYSTEM,
        decided_at: datetime | None = None,
    ) -> Entry:
        """`decided_at` is the moment that was compared with an expiry, so that an audit agrees."""
        postings = tuple(posting for posting in postings if posting.amount)
        if not balanced(postings):
            raise ValueError(f"the postings of {type} do not sum to zero")
        seq, previous, not_before = self.lock(transaction)
        at = timestamp(decided_at or now())
        if decided_at and at < not_before:
            # The journal's time never runs back, so it cannot show a clock that did.
            data = data | {"clock": at}
        entry = Entry(
            seq=seq + 1,
            prev=previous,
            at=max(at, not_before),
            type=type,
            purchase=purchase,
            actor=actor,
            key=self.keys.public,
            data=data,
            postings=postings,
        )
        body = canonical(entry.as_json())
        entry_hash = sha256(body)
        connection = transaction.connection
        row = {"seq": entry.seq, "at": entry.at, "type": type, "purchase": purchase}
        signed = {"entry": body, "hash": entry_hash, "signature": self.keys.sign(entry_hash)}
        connection.execute(tables.journal.insert(), row | signed)
        connection.execute(tables.head.update(), {"seq": entry.seq, "hash": entry_hash})
        for posting in postings:
            connection.execute(
                transaction.insert(tables.balances)
                .values(posting.as_json())
                .on_conflict_do_update(
                    index_elements=["account", "currency"],
                    set_={"amount": tables.balances.c.amount + posting.amount},
                )
            )
        return entry

    def record(self, connection: Connection, purchase: str) -> Record:
        """A purchase's entries, each with its signature checked."""
        return read_record(connection, purchase, self.keys.trusted)

    def locked_record(self, transaction: Transaction, purchase: str) -> Record:
        """As `record`, and nothing can be added to it by anyone else until the commit."""
        self.lock(transaction)
        return self.record(transaction.connection, purchase)

    def complete_record(self, transaction: Transaction, purchase: str) -> Record:
        """As `locked_record`, with proof that no entry since its first is missing or hidden.

        Signatures cannot show that a cancellation was deleted. An unbroken chain from the
        purchase's first entry to the signed head can.
        """
        record = self.locked_record(transaction, purchase)
        if not record.entries:
            return record
        previous = record.entries[0].prev
        since = STORED.where(tables.journal.c.seq >= record.entries[0].seq)
        for row in transaction.connection.execute(since).all():
            if parsed(row).prev != previous:
                raise JournalDamaged(row.seq, "does not follow the entry before it")
            previous = row.hash
        return record
