"""Sending the order and its payment, at most once.

The gate releases one authorization; redeeming it is committed before any byte leaves. If no
clear answer comes, `reconciling` takes over, and only ever asks what happened.
"""

from bot.messages import people, phrase
from bot.purchase import endings
from bot.purchase.approval import approvers
from bot.purchase.cart import places, shopping
from bot.purchase.desk import Desk
from bot.purchase.notices import Audience
from bot.purchase.payment import outcomes
from bot.purchase.purchase import Purchase
from bot.purchase.states import State
from commerce.merchant import MerchantRefused, Pass, Unconfirmed
from commerce.merchants.browser.facts import Stopped
from ledger.journal import pause
from ledger.journal.database import Transaction
from ledger.journal.entry_types import EntryType
from ledger.purchase import authorization as authorizations
from ledger.purchase.authorization import Authorization
from ledger.purchase.record import Record
from ledger.values.canonical import now
from ledger.values.cart import Order
from payments import gate


class NotSent(Exception):
    """The purchase has gone elsewhere, and the order must not be sent."""


class Paused(Exception):
    """Finance has paused payments. The purchase stays as it is, and looks again later."""


def require_running(desk: Desk) -> None:
    with desk.database.read() as connection:
        if pause.in_force(connection, desk.journal.keys.trusted):
            raise Paused


def resume(desk: Desk, purchase: Purchase, record: Record) -> float | None:
    """Pick up after a crash or a hold-up that came after the release."""
    with desk.database.read() as connection:
        released = authorizations.live(desk.journal, connection, purchase.id)
    if released and released.sent:
        return outcomes.reconcile(desk, purchase, record)
    if released and now() < released.send_by:
        require_running(desk)
        return submit(desk, purchase, record)
    with desk.store.commit(purchase) as transaction:
        _quote_again(desk, transaction, purchase)
    return None


def submit(desk: Desk, purchase: Purchase, record: Record) -> float | None:
    intent, intent_hash = record.intent, str(record.intent_hash)

    def pay(order: Order, request: bytes) -> Pass:
        released = _release(desk, purchase, record, order, request)
        credential = desk.rail(intent).credential(intent, released)
        if intent.mode == "test" and not desk.rail(intent).rehearses:
            with desk.store.commit(purchase) as transaction:
                why = phrase("ending.test_finished")
                endings.end_unsent(desk, transaction, purchase, State.CANCELLED, why)
            raise NotSent
        with desk.database.write() as transaction:
            _hold_if_paused(desk, transaction)
            if not authorizations.redeem(desk.journal, transaction, released):
                raise NotSent
        return Pass(released, credential)

    address = places.find(desk, intent.requester, intent.address_label)
    if address is None:
        with desk.store.commit(purchase) as transaction:
            _quote_again(desk, transaction, purchase)
        return None
    try:
        outcome = desk.route(intent).place(intent, intent_hash, address, pay)
    except NotSent:
        return desk.settings.jobs.poll_seconds
    except Stopped as stopped:
        with desk.store.commit(purchase) as transaction:
            shopping.stop(desk, transaction, purchase, stopped)
        return None
    except MerchantRefused as refusal:
        with desk.store.commit(purchase) as transaction:
            why = endings.turned_down(refusal.code)
            endings.end_unsent(desk, transaction, purchase, State.FAILED, why)
        return None
    if isinstance(outcome, Unconfirmed) and outcome.refused:
        with desk.store.change(purchase.id) as (transaction, current):
            authorizations.void(desk.journal, transaction, purchase.id, proof=outcome.detail)
            why = endings.turned_down(outcome.detail)
            endings.end(desk, transaction, current, State.FAILED, why)
        return None
    outcomes.conclude(desk, purchase.id, outcome)
    return None


def _release(
    desk: Desk, purchase: Purchase, record: Record, order: Order, request: bytes
) -> Authorization:
    intent, intent_hash = record.intent, str(record.intent_hash)
    if purchase.state == State.SUBMITTING:
        # Released earlier and not yet sent. It stands only for the very same order.
        with desk.database.read() as connection:
            earlier = authorizations.live(desk.journal, connection, purchase.id)
        if earlier and _same(record, earlier, order, request):
            return earlier
        with desk.store.commit(purchase) as transaction:
            _quote_again(desk, transaction, purchase)
        raise NotSent
    with desk.store.commit(purchase) as transaction:
        _hold_if_paused(desk, transaction)
        blocked = approvers.verdict(desk, transaction.connection, intent).blocked
        answer = gate.release(
            desk.journal, transaction, purchase.id, intent_hash, order, request, blocked
        )
        if isinstance(answer, gate.Refusal):
            _quote_again(desk, transaction, purchase)
        else:
            purchase.move(State.SUBMITTING)
            purchase.funding = None
    if isinstance(answer, gate.Refusal):
        raise NotSent
    return answer


def _hold_if_paused(desk: Desk, transaction: Transaction) -> None:
    """The gate would refuse too, but its refusal costs the cart its approvals."""
    desk.journal.lock(transaction)
    if pause.in_force(transaction.connection, desk.journal.keys.trusted):
        raise Paused


def _same(record: Record, released: Authorization, order: Order, request: bytes) -> bool:
    """The estimate of delivery moves with the clock, so it is left out."""
    before = Order.model_validate((record.last(EntryType.AUTHORIZATION_RELEASED) or {})["order"])
    undated = {"arrives_by": None}
    same_order = before.model_copy(update=undated) == order.model_copy(update=undated)
    return same_order and released.request == request


def _quote_again(desk: Desk, transaction: Transaction, purchase: Purchase) -> None:
    record = desk.journal.record(transaction.connection, purchase.id)
    if now() >= record.intent.expires_at:
        endings.end_unsent(desk, transaction, purchase, State.EXPIRED, phrase("ending.expired"))
        return
    endings.revise(desk, transaction, purchase)
    line = phrase("notice.approve_again", requester=people(purchase.requester))
    desk.notices.tell(transaction, Audience.thread_of(purchase), line)
    for want in purchase.draft.wants:
        want.read_at, want.picked = {}, False
