"""Booking what the payment provider says was charged and refunded."""

from bot.purchase.desk import Desk
from bot.purchase.purchase import Purchase
from ledger import books, exceptions
from ledger.canonical import Json
from ledger.record import Record
from payments.rail import Funding, PayerUnreachable, Payment, Refund

REFUND_OVERDUE = "refund_overdue"
NO_WALLET = Funding(status="no_wallet")


def follow(desk: Desk, purchase: Purchase, record: Record) -> Payment:
    """Read the payment, and book what is new in it."""
    intent = record.intent
    try:
        payment = desk.rail(intent).payment(intent, str(record.intent_hash))
    except PayerUnreachable:
        if purchase.funding != NO_WALLET:
            with desk.store.change(purchase.id) as (_, current):
                current.funding = NO_WALLET
        raise
    unbooked = payment.status == "charged" and not record.charged
    if not (unbooked or _new_money(record, payment.refund) or payment.action != purchase.funding):
        return payment
    source = desk.rail(intent).account(intent)
    with desk.store.change(purchase.id) as (transaction, current):
        current.funding = payment.action
        if payment.status == "charged":
            books.charge(
                desk.journal,
                transaction,
                purchase.id,
                amount=payment.amount,
                currency=payment.currency,
                source=source,
                reference=payment.reference,
            )
        record = desk.journal.locked_record(transaction, purchase.id)
        if payment.refund and (amount := _new_money(record, payment.refund)):
            books.refund(
                desk.journal,
                transaction,
                purchase.id,
                amount=amount,
                source=source,
                reference=f"{payment.refund.reference}:{payment.refund.amount}",
            )
            if amount >= record.refund_due:
                why = "the refund arrived"
                exceptions.resolve(desk.journal, transaction, purchase.id, REFUND_OVERDUE, why)
    return payment


def flag(desk: Desk, record: Record, kind: str, evidence: Json, about: str = "") -> None:
    """Raise an exception for finance, unless it has been raised."""
    if not exceptions.flagged(record, kind, about):
        with desk.store.change(record.purchase) as (transaction, _):
            exceptions.flag(desk.journal, transaction, record.purchase, kind, evidence, about)


def _new_money(record: Record, refund: Refund | None) -> int:
    """Link does not say whether it shows the sum of the refunds or the latest one.

    A new figure that is exactly what is due is taken as a refund of its own. Any other is taken
    as the sum, which can only understate what came back.
    """
    if refund is None:
        return 0
    booked = [entry.data["reference"] for entry in record.all("refund.confirmed")]
    seen = any(reference.startswith(refund.reference + ":") for reference in booked)
    if not seen and refund.amount == record.refund_due:
        return refund.amount
    return max(refund.amount - record.refunded, 0)
