"""How much has come back, from a provider that does not say if it shows a sum or the latest."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from ledger.books.bookings import Position
from ledger.journal.entry_types import EntryType
from ledger.purchase.record import Record
from payments.rail import Refund


def returned(seen: Iterable[Refund], record: Record) -> int:
    """From every figure seen so far, whatever order they came in.

    They are read as a running sum, which can only understate, unless they show that they are not
    one: a later figure is smaller, or each is an amount that was owed and the steps are not.
    """
    by_refund: dict[str, int] = {}
    # A reference ends in the refund's time, so this is the order in which they were made.
    for refund in sorted(seen, key=lambda one: (len(one.reference), one.reference, one.amount)):
        by_refund[refund.reference] = refund.amount
    figures, owed = list(by_refund.values()), Counter(_amounts_owed(record))
    steps = [later - earlier for earlier, later in pairwise([0, *figures])]
    each_was_owed = Counter(figures) <= owed and not Counter(steps) <= owed
    if (each_was_owed or min(steps, default=0) < 0) and sum(figures) <= record.charged:
        return sum(figures)
    return max(figures, default=0)


def _amounts_owed(record: Record) -> list[int]:
    """The leftover, each return's credit, and what a cancellation adds to those."""
    owed = [entry.data["amount"] for entry in record.all(EntryType.RETURN_CREDITED)]
    if settled := record.last(EntryType.PURCHASE_SETTLED):
        owed.append(record.charged - settled["total"] - settled["fee"])
    return [*owed, Position.of(record).charged - sum(owed)] if record.ended else owed
