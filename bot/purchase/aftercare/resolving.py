"""Exceptions for finance: what each says, and closing one by hand. Nothing here can pay."""

import json
import re
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Literal

from bot.dialogue.redact import redact
from bot.messages import Said, known, said
from bot.purchase.desk import Desk
from bot.purchase.notices import Refused
from bot.purchase.purchase import Purchase
from bot.purchase.states import ENDS, State
from bot.reader import private_words
from bot.settings import Settings, plain
from ledger import accounts, approvals, books, exceptions
from ledger.canonical import Json, now
from ledger.database import Transaction
from ledger.entry import Entry
from ledger.journal import Journal
from ledger.money import MoneyError, show, to_minor
from ledger.record import Record

UNKNOWN_PAYMENT, UNSETTLED = "unknown_payment", "unsettled_order"
REFUND_OVERDUE, CREDIT_NOT_LOCATED = "refund_overdue", "credit_not_located"
TAKE_A_TOTAL = (UNKNOWN_PAYMENT, UNSETTLED)
TAKE_A_DESTINATION = (REFUND_OVERDUE, CREDIT_NOT_LOCATED)
AMOUNTS = ("amount", "authorized", "beyond_due", "ceiling", "charged", "cost", "due")
LONGEST_REASON = 500

Destination = Literal["payer", "zinc-balance"]


@dataclass(frozen=True)
class Resolution:
    person: str
    reason: str
    # The retailer's total, where the person has found the order.
    total: Decimal | None = None
    # Where the person has found the money that is due.
    refunded_to: Destination | None = None


def what(raised: Entry) -> Said:
    key = f"exception.{raised.data['kind']}"
    return said(key if known(key) else "exception.other")


def next_step(raised: Entry) -> Said:
    key = f"next_step.{raised.data['kind']}"
    return said(key if known(key) else "next_step.other")


def age_seconds(raised: Entry) -> int:
    return max(int((now() - datetime.fromisoformat(raised.at)).total_seconds()), 0)


def age(raised: Entry) -> Said:
    hours = age_seconds(raised) // 3600
    return said("age.days", count=hours // 24) if hours >= 48 else said("age.hours", count=hours)


def evidence_text(raised: Entry) -> str:
    evidence: Json = raised.data["evidence"]

    def shown(name: str, value: object) -> str:
        if name in AMOUNTS and isinstance(value, int) and "currency" in evidence:
            return show(value, evidence["currency"])
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    named = (item for item in evidence.items() if item[0] != "currency")
    return "; ".join(f"{name.replace('_', ' ')}: {shown(name, value)}" for name, value in named)


def read_total(typed: str) -> Decimal:
    text = plain(typed).lstrip("$ ")
    # 1.000 and 21,18 mean different sums in different countries.
    if not re.fullmatch(r"(\d{1,9}|[1-9]\d{0,2}(,\d{3}){1,2})(\.\d\d?)?", text, re.ASCII):
        raise Refused(said("after_refused.bad_total"))
    return Decimal(text.replace(",", ""))


def resolve(
    journal: Journal,
    transaction: Transaction,
    settings: Settings,
    purchase_id: str,
    seq: int,
    resolution: Resolution,
) -> None:
    """Writes only the journal. The purchase's next step brings its card in line."""
    person = resolution.person
    if person not in settings.finance.members:
        raise Refused(said("after_refused.finance_only"))
    reason = redact(plain(resolution.reason), private_words(settings))
    if not 0 < len(reason) <= LONGEST_REASON or not reason.isprintable():
        raise Refused(said("after_refused.reason", most=LONGEST_REASON))
    record = journal.locked_record(transaction, purchase_id)
    raised = next((one for one in exceptions.still_open(record) if one.seq == seq), None)
    if raised is None:
        raise Refused(said("after_refused.resolved"))
    kind = raised.data["kind"]
    undecided = not record.ended and not record.last("purchase.settled")
    if resolution.total is not None and not (kind in TAKE_A_TOTAL and undecided and record.charged):
        raise Refused(said("after_refused.no_total"))
    if resolution.refunded_to and not (kind in TAKE_A_DESTINATION and record.refund_due):
        raise Refused(said("after_refused.nothing_due"))
    data = {"exception": seq, "reason": reason}
    journal.append(transaction, "exception.resolved", purchase_id, data, actor=person)
    if resolution.total is not None:
        _settle(journal, transaction, record, resolution.total, person)
    elif kind == UNKNOWN_PAYMENT and undecided:
        # The authorization stays spoken for, so this intent can never be paid again.
        state = State.HANDED_OVER.value
        approvals.end(journal, transaction, purchase_id, state, "resolved_by_hand", person)
    elif resolution.refunded_to:
        to_payer = resolution.refunded_to == "payer"
        books.refund(
            journal,
            transaction,
            purchase_id,
            amount=record.refund_due,
            source=_paid_from(record) if to_payer else accounts.ZINC_BALANCE,
            reference=f"exception:{seq}",
            actor=person,
        )
        for other in TAKE_A_DESTINATION:
            exceptions.resolve(journal, transaction, purchase_id, other, reason, person)


def catch_up(desk: Desk, purchase: Purchase, record: Record) -> bool:
    """Follow the journal where a person has ended or settled the purchase. True if it moved."""
    waiting = purchase.state in (State.UNKNOWN, State.SUBMITTED, State.PLACED)
    if not waiting or State(record.state) not in {*ENDS, State.SETTLED}:
        return False
    with desk.store.commit(purchase) as transaction:
        purchase.move(State(record.state))
        purchase.funding = None
        if record.ended:
            purchase.ended_by = record.all("purchase.ended")[-1].actor
            purchase.ending = said("after.ended_by_hand")
            if purchase.order_id:
                found = {"order_id": purchase.order_id}
                exceptions.flag(desk.journal, transaction, purchase.id, "order_after_end", found)
    return True


def _settle(
    journal: Journal, transaction: Transaction, record: Record, total: Decimal, person: str
) -> None:
    try:
        minor = to_minor(total, record.intent.currency)
    except MoneyError:
        raise Refused(said("after_refused.bad_total")) from None
    fee = (record.last("authorization.released") or {})["order"]["fee"]
    books.settle(
        journal, transaction, record.purchase, total=minor, fee=fee, parts={}, actor=person
    )


def _paid_from(record: Record) -> str:
    postings = record.all("payment.charged")[0].postings
    return next(one.account for one in postings if one.account.startswith(accounts.FUNDING))
