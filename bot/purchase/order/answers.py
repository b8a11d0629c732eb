"""The job that answers a question about an order, from what it has just read."""

import secrets
from typing import Literal

from sqlalchemy import select

from bot.home.settings import Settings
from bot.messages import Phrase, people, phrase
from bot.purchase.market import Market
from bot.purchase.notices import Audience, Button
from bot.purchase.order import milestones, requests, tracking, wording
from bot.purchase.order.tables import enquiries, orders
from bot.purchase.purchase import Purchase
from bot.purchase.states import State
from bot.purchase.store import Store
from bot.runtime.jobs import Job, TryLater
from commerce.merchant import MerchantRefused, MerchantUnavailable
from commerce.tracking.claims import claims
from commerce.tracking.evidence import Evidence
from ledger.journal.database import Transaction
from ledger.journal.entry_types import EntryType
from ledger.purchase.record import Record
from ledger.values.canonical import now, timestamp

ANSWER = "answer"
MOST_READS = 4


def ask(
    store: Store,
    transaction: Transaction,
    purchase: Purchase,
    audience: Audience,
    topic: Literal["track", "late"],
) -> None:
    """For someone who may see the purchase."""
    if purchase.order_id is None:
        store.notices.tell(transaction, audience, _no_order(purchase))
        return
    enquiry_id = f"answer:{secrets.token_hex(12)}"
    transaction.insert_new(
        enquiries,
        id=enquiry_id,
        purchase=purchase.id,
        person=audience.person,
        topic=topic,
        audience=audience.model_dump_json(),
        outdated=False,
    )
    store.jobs.enqueue(transaction, Job(ANSWER, purchase.id, enquiry_id))


def answer(store: Store, settings: Settings, market: Market, job: Job) -> None:
    this, purchase = enquiries.c.id == job.token, store.get(job.subject)
    with store.database.read() as connection:
        enquiry = connection.execute(select(enquiries).where(this)).one()
    if purchase is None or enquiry.answered_at:
        return
    record, audience = (store.record(purchase.id), Audience.model_validate_json(enquiry.audience))
    audience = audience.about(purchase)
    evidence, gist = _steady_look(store, settings, market, purchase, record) or (None, None)
    with store.database.write() as transaction:
        connection = transaction.connection
        store.lock(transaction, purchase.id)
        lines = [wording.naming(record.intent)]
        buttons: tuple[Button, ...] = ()
        if evidence is None:
            lines.append(phrase("after.unreadable"))
            if last := tracking.last_known(connection, purchase.id):
                progress = phrase(f"progress.{last[0]}")
                lines.append(phrase("after.last_known", progress=progress, at=last[1]))
        else:
            latest = select(orders.c.gist).where(orders.c.purchase == purchase.id)
            if connection.scalar(latest) != gist:
                raise TryLater("the order changed while its answer was made", 0.1)
            lines += wording.answer(claims(evidence), evidence)
            if enquiry.topic == "late":
                verdict, buttons = _verdict(purchase, record, evidence, audience.person)
                lines.append(verdict)
            footing = [phrase("after.read_at", at=evidence.read_at)]
            if _replaces_one(transaction, purchase.id, audience.person):
                footing.append(phrase("after.replaces"))
            lines.append(wording.stacked([*requests.described(record), *footing]))
        store.notices.tell(transaction, audience, *lines, buttons=buttons, once=enquiry.id)
        answered = {"answered_at": timestamp(now()), "gist": gist}
        connection.execute(enquiries.update().where(this), answered)
        # What was read may move money or the card, and that is the next step's work.
        store.wake(transaction, purchase.id)


def _steady_look(
    store: Store, settings: Settings, market: Market, purchase: Purchase, record: Record
) -> tuple[Evidence, str] | None:
    """Read until two reads agree. If a later one fails, the one before it is still fresh."""
    seen = None
    for _ in range(MOST_READS):
        try:
            before, seen = seen, tracking.look(store, settings, market, purchase, record)
        except (MerchantUnavailable, MerchantRefused):
            break
        if before and before[1] == seen[1]:
            break
    return seen


def _replaces_one(transaction: Transaction, purchase_id: str, person: str) -> bool:
    """A private answer cannot be edited, so the next one says that it is outdated."""
    theirs = (enquiries.c.purchase == purchase_id) & (enquiries.c.person == person)
    query = select(enquiries.c.outdated).where(theirs, enquiries.c.gist.is_not(None))
    return bool(transaction.connection.scalar(query.order_by(enquiries.c.answered_at.desc())))


def _verdict(
    purchase: Purchase, record: Record, evidence: Evidence, person: str
) -> tuple[Phrase, tuple[Button, ...]]:
    if refusal := why_no_claim(record, evidence):
        here = evidence.progress in ("arrived", "partly")
        return refusal, (wording.button(purchase, "report_problem"),) if here else ()
    if requests.claimed(record):
        return phrase("after_refused.claimed"), ()
    why = wording.why_late(milestones.how_late(record, evidence) or "stalled")
    if person != purchase.requester:
        return phrase("late.requester_claims", why=why, requester=people(purchase.requester)), ()
    return phrase("late.offer", why=why), (wording.button(purchase, "send_claim"),)


def why_no_claim(record: Record, evidence: Evidence) -> Phrase | None:
    """None if the whole order can be claimed as never having come."""
    progress = evidence.progress
    if progress in ("cancelled", "failed", "conflict"):
        return phrase("no_claim.ended")
    if progress in ("pending", "unknown", "arrived"):
        return phrase(f"no_claim.{progress}")
    if "delivered" in evidence.stages:
        return phrase("no_claim.partly")
    if record.last(EntryType.ORDER_RECEIVED):
        return phrase("no_claim.received")
    return None if milestones.how_late(record, evidence) else phrase("no_claim.not_late")


def _no_order(purchase: Purchase) -> Phrase:
    if purchase.state in (State.SUBMITTING, State.UNKNOWN):
        return phrase(f"status.{purchase.state}")
    if purchase.state == State.SETTLED:
        return phrase("after.settled_by_hand")
    return purchase.ending or phrase("after.not_sent")
