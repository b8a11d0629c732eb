"""Finding out what became of a payment that was sent. Earmark never pays again to find out."""

from bot.messages import phrase
from bot.purchase import endings
from bot.purchase.desk import Desk
from bot.purchase.payment import cashier, money
from bot.purchase.payment.resolutions import UNKNOWN_PAYMENT
from bot.purchase.purchase import Purchase
from bot.purchase.states import State
from commerce.merchant import Accepted, MerchantUnavailable, Unconfirmed
from ledger.journal.entry_types import EntryType
from ledger.purchase import authorization as authorizations
from ledger.purchase import exceptions, order_proofs
from ledger.purchase.record import Record
from ledger.values.canonical import now
from payments.rail import LANDING, RailUnavailable


def conclude(desk: Desk, purchase_id: str, outcome: Accepted | Unconfirmed) -> None:
    """Store the merchant's answer, whatever else has happened to the purchase meanwhile."""
    with desk.store.change(purchase_id) as (transaction, purchase):
        if isinstance(outcome, Unconfirmed):
            if purchase.state == State.SUBMITTING:
                data = {"detail": outcome.detail, "order_exists": outcome.exists}
                desk.journal.append(transaction, EntryType.PAYMENT_UNKNOWN, purchase_id, data)
                purchase.move(State.UNKNOWN)
            return
        if purchase.order_id == outcome.order_id:
            return
        purchase.order_id = outcome.order_id
        purchase.order_key = desk.journal.keys.seal(outcome.key.encode()).decode()
        found = {"order_id": outcome.order_id}
        if purchase.state == State.UNKNOWN:
            desk.journal.append(transaction, EntryType.ORDER_FOUND, purchase_id, found)
            why = "the merchant named the order"
            exceptions.resolve(desk.journal, transaction, purchase_id, UNKNOWN_PAYMENT, why)
        if outcome.seen:
            order_proofs.keep(desk.journal, transaction, purchase_id, outcome.seen)
        if purchase.state in (State.SUBMITTING, State.UNKNOWN):
            purchase.move(State.SUBMITTED)
            cashier.send_link(desk, transaction, purchase)
        elif purchase.ending:
            exceptions.flag(desk.journal, transaction, purchase_id, "order_after_end", found)


def reconcile(desk: Desk, purchase: Purchase, record: Record) -> float | None:
    with desk.database.read() as connection:
        sent = authorizations.live(desk.journal, connection, purchase.id)
    if sent is None:
        return None
    try:
        route = desk.route(record.intent)
    except MerchantUnavailable as gone:
        outcome: Accepted | Unconfirmed = Unconfirmed(str(gone))
    else:
        outcome = route.find(sent)
    if isinstance(outcome, Accepted) or purchase.state == State.SUBMITTING:
        conclude(desk, purchase.id, outcome)
        return None

    exists = outcome.exists or (record.last(EntryType.PAYMENT_UNKNOWN) or {}).get("order_exists")
    landed = now() >= sent.send_by + LANDING
    try:
        payment = money.follow(desk, purchase, record)
        if payment.status == "open" and landed and not exists and not payment.action:
            # Once the request is cancelled its token is dead, and the provider's word is final.
            desk.rail(record.intent).withdraw(purchase.id, keep=None)
            payment = money.follow(desk, purchase, record)
    except RailUnavailable:
        payment = None

    if payment and payment.status == "dead" and not exists and not record.charged:
        with desk.store.commit(purchase) as transaction:
            authorizations.void(desk.journal, transaction, purchase.id, proof=payment.reference)
            proof = "the provider shows that nothing was charged"
            exceptions.resolve(desk.journal, transaction, purchase.id, UNKNOWN_PAYMENT, proof)
            why = phrase("ending.not_charged", provider=phrase(f"provider.{record.intent.rail}"))
            endings.end(desk, transaction, purchase, State.FAILED, why)
        return None
    if landed or exists or record.charged:
        evidence = {"merchant": outcome.detail, "provider": payment.status if payment else "silent"}
        evidence |= {"intent_hash": sent.intent_hash}
        money.flag(desk, record, UNKNOWN_PAYMENT, evidence, still=State.UNKNOWN)
    return desk.next_look_seconds(record.intent, purchase.since)
