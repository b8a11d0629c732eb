"""Zinc's prepaid balance in the books: what finance put in, and what Zinc should now show."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection, select

from ledger import accounts, lookups, tables
from ledger.canonical import now, timestamp
from ledger.database import Transaction
from ledger.entry import STORED, Entry, authentic
from ledger.journal import Journal

RAIL = "zinc_balance"
CURRENCY = "USD"
OPENED, TOPPED_UP, ADJUSTED = "balance.opened", "balance.topped_up", "balance.adjusted"
# Where the money came from, outside Earmark's books.
TRANSFERS = "transfers"
# The balance's own exceptions are filed under this name, in place of a purchase's id.
SUBJECT = "ZINC-BALANCE"
# Zinc takes an order's whole limit, and does not say how soon the rest is back.
LEFTOVER_LAG = timedelta(hours=1)
# No order is followed for longer, so none that is older can explain a difference.
LOOK_BACK = timedelta(days=120)


class BalanceError(ValueError):
    """The entry would not make sense beside those already made."""


@dataclass(frozen=True)
class Expected:
    booked: int
    # What orders under way may have taken, beyond what is booked.
    in_flight: int
    # What cancelled orders owe the balance, by purchase.
    due: dict[str, int]

    def unexplained(self, actual: int) -> int:
        """Above zero if Zinc shows more than it could, below zero if it shows less."""
        least, most = self.booked - self.in_flight, self.booked + sum(self.due.values())
        return actual - min(max(actual, least), most)


def deposits(journal: Journal, connection: Connection) -> list[Entry]:
    columns = tables.journal.c
    query = STORED.where(
        columns.purchase.is_(None), columns.type.in_((OPENED, TOPPED_UP, ADJUSTED))
    )
    return [authentic(row, journal.keys.trusted) for row in connection.execute(query).all()]


def record(
    journal: Journal, transaction: Transaction, kind: str, amount: int, reference: str, actor: str
) -> None:
    """The opening amount is what Zinc shows now, so the costs booked so far are added back."""
    lookups.book(journal, transaction)
    journal.lock(transaction)
    earlier = deposits(journal, transaction.connection)
    if bool(earlier) == (kind == OPENED):
        raise BalanceError(
            "the opening balance is already recorded"
            if earlier
            else "record the opening balance first"
        )
    if any(entry.data["reference"].casefold() == reference.casefold() for entry in earlier):
        raise BalanceError(f"{reference!r} is already recorded")
    moved = amount - _booked(transaction.connection) if kind == OPENED else amount
    postings = accounts.postings(CURRENCY, {accounts.ZINC_BALANCE: moved, TRANSFERS: -moved})
    data = {"amount": amount, "currency": CURRENCY, "reference": reference}
    journal.append(transaction, kind, None, data, postings, actor)


def expected(journal: Journal, connection: Connection) -> Expected:
    columns = tables.journal.c
    released = (
        select(columns.purchase)
        .distinct()
        .where(columns.type == "authorization.released", columns.at > timestamp(now() - LOOK_BACK))
    )
    in_flight, due = 0, {}
    for purchase in connection.scalars(released).all():
        one = journal.record(connection, purchase)
        if one.intent.rail != RAIL:
            continue
        ends = one.all("purchase.settled") + one.all("purchase.ended")
        if not ends or now() - datetime.fromisoformat(ends[0].at) < LEFTOVER_LAG:
            in_flight += max(one.authorized - one.charged, 0)
        if one.refund_due:
            due[purchase] = one.refund_due
    return Expected(_booked(connection) - lookups.unbooked_cost(connection), in_flight, due)


def _booked(connection: Connection) -> int:
    query = select(tables.balances.c.amount).filter_by(
        account=accounts.ZINC_BALANCE, currency=CURRENCY
    )
    return connection.scalar(query) or 0
