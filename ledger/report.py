"""What was authorized, spent and refunded, with a word on whether the journal verifies."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import groupby

from sqlalchemy import Connection

from ledger import accounts, exceptions, lookups, tables
from ledger.canonical import Json
from ledger.entry import STREAMED, JournalDamaged, authentic, parsed
from ledger.record import Record
from ledger.verify import Verdict, verify

FIGURES = ("authorized", "held", "spent", "refund_due", "refunded")


def report(connection: Connection, trusted: Collection[str]) -> Json:
    """The whole ledger. A damaged purchase is listed with no figures, and is in no total."""
    verdict = verify(connection, trusted)
    purchases: list[tuple[int, Json]] = []
    open_exceptions: list[Json] = []
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for first_seq, record in _records(connection, verdict):
        # Entries with no intent among them are no purchase's, such as the balance's exceptions.
        if record.proposal or not record.entries:
            row = figures(record)
            purchases.append((first_seq, row))
            if row["currency"]:
                totals[row["currency"]].update({name: row[name] for name in FIGURES})
        open_exceptions += [
            {"seq": raised.seq, "at": raised.at, "purchase": record.purchase} | raised.data
            for raised in exceptions.still_open(record)
        ]
    with suppress(JournalDamaged):
        open_exceptions += [
            {"seq": raised.seq, "at": raised.at, "purchase": None} | raised.data
            for raised in exceptions.all_open(connection, trusted)
            if raised.purchase is None
        ]
    return verdict.as_json() | {
        "mode": verdict.mode,
        "exceptions": sorted(open_exceptions, key=lambda raised: raised["seq"]),
        "purchases": [row for _, row in sorted(purchases, key=lambda pair: pair[0])],
        "totals": {currency: dict(sums) for currency, sums in sorted(totals.items())},
        "service_costs": {
            "currency": lookups.CURRENCY,
            "booked": _service_cost(connection, trusted),
            "unbooked": lookups.unbooked_cost(connection),
        },
    }


def figures(record: Record) -> Json:
    """One purchase's line. Without its intent, nothing can be said of it."""
    if record.proposal is None:
        unknown = ("intent_hash", "currency", "requester", "proposed_at", "items", *FIGURES)
        return {"id": record.purchase, "state": "damaged"} | dict.fromkeys(unknown)
    intent = record.intent
    return {
        "id": record.purchase,
        "state": record.state,
        "intent_hash": record.intent_hash,
        "currency": intent.currency,
        "requester": intent.requester,
        "proposed_at": record.proposal.at,
        "items": [{"title": line.title, "quantity": line.quantity} for line in intent.lines],
    } | {name: getattr(record, name) for name in FIGURES}


def _records(connection: Connection, verdict: Verdict) -> Iterator[tuple[int, Record]]:
    """One purchase at a time. The verdict is of this snapshot, so signatures are not rechecked."""
    journal = tables.journal.c
    query = STREAMED.where(journal.purchase.is_not(None))
    rows = connection.execute(query.order_by(None).order_by(journal.purchase, journal.seq))
    for purchase, group in groupby(rows, key=lambda row: str(row.purchase)):
        own, record = list(group), Record(purchase)
        if purchase not in verdict.damaged_purchases:
            for row in own:
                record.add(parsed(row))
        yield own[0].seq, record


def _service_cost(connection: Connection, trusted: Collection[str]) -> int | None:
    """None if one of its entries is damaged."""
    rows = connection.execute(STREAMED.where(tables.journal.c.type == "service.charged"))
    try:
        with rows:
            postings = (posting for row in rows for posting in authentic(row, trusted).postings)
            return sum(one.amount for one in postings if one.account == accounts.SERVICE_COST)
    except JournalDamaged:
        return None
