"""Zinc's paid product look-ups: the one cost outside approvals, capped by the day."""

from sqlalchemy import Connection, func, select

from ledger.books import accounts
from ledger.journal.database import Database, Transaction
from ledger.journal.entry_types import EntryType
from ledger.journal.journal import Journal
from ledger.journal.tables import lookups
from ledger.values.canonical import now

PRICE = 1
CURRENCY = "USD"


class LookupCapReached(Exception):
    """Today's allowance of paid look-ups is used up."""


class Meter:
    def __init__(self, database: Database, daily_cap: int) -> None:
        self._database, self._daily_cap = database, daily_cap

    def check(self) -> None:
        """Calls already under way can pass the cap by their own number, and no more."""
        with self._database.read() as connection:
            calls = connection.scalar(select(lookups.c.calls).where(lookups.c.day == _today()))
        if (calls or 0) >= self._daily_cap:
            raise LookupCapReached

    def count(self) -> None:
        with self._database.write() as transaction:
            transaction.connection.execute(
                transaction.insert(lookups)
                .values(day=_today(), calls=1, booked=0)
                .on_conflict_do_update(index_elements=["day"], set_={"calls": lookups.c.calls + 1})
            )


def unbooked_cost(connection: Connection) -> int:
    return int(connection.scalar(select(func.sum(lookups.c.calls - lookups.c.booked))) or 0) * PRICE


def book(journal: Journal, transaction: Transaction) -> None:
    """One entry for the calls since the last, so that searching never waits on the journal."""
    connection = transaction.connection
    waiting = select(lookups).where(lookups.c.calls > lookups.c.booked).with_for_update()
    for row in connection.execute(waiting).all():
        calls = row.calls - row.booked
        amounts = {accounts.SERVICE_COST: calls * PRICE, accounts.ZINC_BALANCE: -calls * PRICE}
        data = {"service": "zinc", "day": row.day, "calls": calls}
        postings = accounts.postings(CURRENCY, amounts)
        journal.append(transaction, EntryType.SERVICE_CHARGED, None, data, postings)
        connection.execute(lookups.update().where(lookups.c.day == row.day), {"booked": row.calls})


def _today() -> str:
    return now().date().isoformat()
