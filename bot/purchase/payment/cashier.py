"""An order that waits at a shop's cashier: sending the link, and ending it when it lapses."""

from contextlib import suppress
from datetime import datetime, timedelta

from bot.messages import cash, phrase
from bot.purchase import endings
from bot.purchase.desk import Desk
from bot.purchase.notices import Audience, Button
from bot.purchase.order import requests
from bot.purchase.order.tracking import accepted
from bot.purchase.purchase import Purchase
from bot.purchase.states import State
from bot.runtime.jobs import Job
from commerce.merchant import MerchantRefused, MerchantUnavailable
from commerce.merchants.browser.orders import Kept
from ledger.journal.database import Transaction
from ledger.journal.entry_types import EntryType
from ledger.purchase import exceptions, order_proofs
from ledger.purchase.record import Record
from payments.rails.pay_link import PayLinkRail

QR_CODE = "qr_code"
UNPAID = "unpaid_order"
# For a cashier that states no time, or a longer one.
LONGEST_WAIT = timedelta(hours=1)
# How long a lapsed order is given to show as cancelled.
GRACE = timedelta(minutes=10)


def waits(purchase: Purchase, record: Record) -> bool:
    return purchase.state == State.SUBMITTED and record.intent.rail == PayLinkRail.name


def payable(kept: Kept, record: Record) -> bool:
    """Nobody is sent a link unless the shop shows an amount, and it is what the gate allowed."""
    priced = [one for one in order_proofs.of(record) if one.total is not None]
    currency = record.intent.currency
    allowed = (
        (o.total or 0) <= record.authorized and o.currency in (None, currency) for o in priced
    )
    return bool(kept.pay_url and kept.number and priced) and all(allowed)


def lapses_at(kept: Kept, record: Record) -> datetime:
    latest = datetime.fromisoformat(record.all(EntryType.ORDER_SEEN)[0].at) + LONGEST_WAIT
    return min(kept.lapses_at or latest, latest)


def send_link(desk: Desk, transaction: Transaction, purchase: Purchase) -> None:
    record = desk.journal.record(transaction.connection, purchase.id)
    if not waits(purchase, record) or not payable(
        kept := Kept.of(accepted(desk, purchase)), record
    ):
        return
    total = next(one.total for one in order_proofs.of(record) if one.total is not None)
    sent = {"number": kept.number, "amount": total, "currency": record.intent.currency}
    desk.journal.append(transaction, EntryType.LINK_SENT, purchase.id, sent)
    amount = cash(total, record.intent.currency)
    line = phrase(
        "shop.pay",
        amount=amount,
        number=str(kept.number),
        shop=record.intent.payee.account or record.intent.merchant,
        lapses=lapses_at(kept, record),
        id=purchase.id,
    )
    page = Button(
        label=phrase("button.pay", ceiling=amount),
        action="open_link",
        url=kept.pay_url,
        primary=True,
    )
    audience = Audience.thread_of(purchase).directly()
    desk.notices.tell(transaction, audience, line, buttons=(page,), once=f"cashier:{purchase.id}")
    if kept.qr_code:
        desk.jobs.enqueue(transaction, Job(QR_CODE, purchase.id), once=purchase.id)


def attend(desk: Desk, purchase: Purchase, record: Record, read_at: datetime) -> None:
    """For an order that was unpaid at `read_at`. It may have been paid since."""
    kept = Kept.of(accepted(desk, purchase))
    first_seen = datetime.fromisoformat(record.all(EntryType.ORDER_SEEN)[0].at)
    over_at = lapses_at(kept, record) if record.last(EntryType.LINK_SENT) else first_seen
    if read_at < over_at:
        return
    route, order = desk.route(record.intent), accepted(desk, purchase)
    # A refusal can mean that it has just been paid. The next look says.
    with suppress(MerchantUnavailable, MerchantRefused):
        route.cancel(order)
    # After an outage, that may have been the first try.
    if read_at < over_at + GRACE or not route.report(order).cancellable:
        return
    with desk.store.commit(purchase) as transaction:
        endings.end(desk, transaction, purchase, State.FAILED, phrase("ending.left_unpaid"))
        evidence = {"order_id": purchase.order_id, "shop": record.intent.merchant}
        exceptions.flag(desk.journal, transaction, purchase.id, UNPAID, evidence)


def why_cancelled(record: Record) -> str:
    """The message for an order that was cancelled before anyone paid."""
    if not record.last(EntryType.LINK_SENT):
        return "ending.cashier_differs"
    return "ending.cancelled_unpaid" if requests.of(record) else "ending.lapsed_unpaid"
