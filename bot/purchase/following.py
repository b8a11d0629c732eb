"""From an accepted order to the last cent: placed, settled, and the leftover back."""

from contextlib import suppress
from datetime import datetime, timedelta

from bot.messages import known, said
from bot.purchase import endings, money
from bot.purchase.desk import Desk
from bot.purchase.purchase import Purchase
from bot.purchase.states import State
from commerce.merchant import Accepted, MerchantRefused, MerchantUnavailable, OrderReport
from ledger import books, exceptions
from ledger.canonical import Json, now
from ledger.intent import Intent
from ledger.record import Record
from payments.rail import RailUnavailable

# Zinc usually takes minutes. Past this, an order that has not settled needs a person.
SLOW = timedelta(hours=6)
# How long the provider is watched after it said that a sent payment was not charged.
LATE_CHARGES = timedelta(days=1)
UNSETTLED = "unsettled_order"


def accepted(desk: Desk, purchase: Purchase) -> Accepted:
    key = desk.journal.keys.unseal(str(purchase.order_key).encode()).decode()
    return Accepted(str(purchase.order_id), key)


def follow_order(desk: Desk, purchase: Purchase, record: Record) -> float | None:
    """The payment and the order are separate evidence: one is followed while the other is down."""
    silent: list[str] = []
    try:
        if not record.charged and money.follow(desk, purchase, record).status == "charged":
            return None
    except RailUnavailable:
        silent.append("provider")
    try:
        _apply(desk, purchase, record, desk.route(record.intent).report(accepted(desk, purchase)))
    except (MerchantUnavailable, MerchantRefused):
        silent.append("merchant")
    if purchase.state in (State.SUBMITTED, State.PLACED) and now() - purchase.since > SLOW:
        evidence = {"state": purchase.state.value, "charged": record.charged, "silent": silent}
        money.flag(desk, record, UNSETTLED, evidence)
    return desk.next_poll_seconds(purchase.since)


def follow_refund(desk: Desk, purchase: Purchase, record: Record) -> float | None:
    """After the end, for as long as money is owed or a charge could still turn up."""
    if record.proposal is None:
        return None
    sent = purchase.order_id is not None or record.last("payment.unknown") is not None
    watching = sent and not record.charged and now() - purchase.since < LATE_CHARGES
    if not record.refund_due and not watching:
        return None
    due_since = _due_since(record)
    with suppress(RailUnavailable):
        money.follow(desk, purchase, record)
    if now() - due_since > timedelta(days=desk.settings.finance.refund_overdue_days):
        record = desk.record(purchase.id)
        if record.refund_due:
            evidence = {"due": record.refund_due, "currency": record.intent.currency}
            money.flag(desk, record, money.REFUND_OVERDUE, evidence)
    return desk.next_poll_seconds(due_since)


def _due_since(record: Record) -> datetime:
    decided = record.all("purchase.settled") + record.all("purchase.ended")
    return datetime.fromisoformat(decided[-1].at)


def _apply(desk: Desk, purchase: Purchase, record: Record, report: OrderReport) -> None:
    journal, intent = desk.journal, record.intent
    if report.status in ("failed", "cancelled"):
        cause = f"problem.{report.problem}"
        why = said(
            f"ending.order_{report.status}", why=said(cause if known(cause) else "problem.other")
        )
        with desk.store.commit(purchase) as transaction:
            exceptions.resolve(journal, transaction, purchase.id, UNSETTLED, "the order ended")
            endings.end(desk, transaction, purchase, State(report.status), why)
    elif report.status == "placed" and purchase.state == State.SUBMITTED:
        with desk.store.commit(purchase) as transaction:
            data = {"order_id": purchase.order_id, "order_numbers": list(report.numbers)}
            journal.append(transaction, "order.placed", purchase.id, data)
            purchase.move(State.PLACED)
    if purchase.state == State.PLACED and report.total is not None and record.charged:
        fee = (record.last("authorization.released") or {})["order"]["fee"]
        with desk.store.commit(purchase) as transaction:
            books.settle(
                journal, transaction, purchase.id, total=report.total, fee=fee, parts=report.parts
            )
            exceptions.resolve(journal, transaction, purchase.id, UNSETTLED, "the order settled")
            if found := _mismatches(intent, report):
                exceptions.flag(journal, transaction, purchase.id, "lines_differ", {"lines": found})
            purchase.move(State.SETTLED)


def _mismatches(intent: Intent, report: OrderReport) -> list[Json]:
    """Once sent, only the limit protects the order, so what was bought is compared afterwards.

    The merchant's rows may be partial. What they leave out is not a difference.
    """
    found: list[Json] = []
    rows = list(report.lines)
    for line in intent.lines if rows else ():
        same = (r for r in rows if r.product_id == line.product_id or r.title == line.title)
        row = next(same, None) or next((r for r in rows if r.product_id is None), None)
        if row is None:
            found.append({"title": line.title, "problem": "missing"})
            continue
        rows.remove(row)
        if row.quantity not in (None, line.quantity):
            found.append({"title": line.title, "problem": "quantity", "reported": row.quantity})
        if (row.unit_price or 0) > line.unit_price:
            found.append({"title": line.title, "problem": "price", "reported": row.unit_price})
    return found + [{"title": row.title or row.product_id, "problem": "extra"} for row in rows]
