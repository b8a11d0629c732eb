"""How much has come back, from a provider that does not say if it shows a sum or the latest."""

from collections.abc import Iterable
from itertools import pairwise

from ledger.books import Position
from ledger.record import Record
from payments.rail import Refund


def returned(seen: Iterable[Refund], record: Record) -> int:
    """From every figure seen so far, whatever order they came in.

    They are read as a running sum, which can only understate, unless they show that they are not
    one: a later figure is no larger, or is by itself an amount that the merchant owed.
    """
    by_refund: dict[str, int] = {}
    # A reference ends in the refund's time, so this is the order in which they were made.
    for refund in sorted(seen, key=lambda one: (len(one.reference), one.reference, one.amount)):
        by_refund[refund.reference] = refund.amount
    figures, owed = list(by_refund.values()), _amounts_owed(record)
    separate = any(
        later <= earlier or (later in owed and later - earlier not in owed)
        for earlier, later in pairwise(figures)
    )
    # Equal figures may also be one sum shown twice, unless that amount was owed twice.
    echoed = any(a == b and owed.count(a) < 2 for a, b in pairwise(figures))
    if separate and not echoed and sum(figures) <= record.charged:
        return sum(figures)
    return max(figures, default=0)


def _amounts_owed(record: Record) -> list[int]:
    """The leftover, each return's credit, and what a cancellation adds to those."""
    owed = [entry.data["amount"] for entry in record.all("return.credited")]
    if settled := record.last("purchase.settled"):
        owed.append(record.charged - settled["total"] - settled["fee"])
    return [*owed, Position.of(record).charged - sum(owed)] if record.ended else owed
