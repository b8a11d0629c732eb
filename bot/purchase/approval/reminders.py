"""Carts that wait for an approver: reminders, escalation, and stand-ins for those who are away."""

from datetime import timedelta

from sqlalchemy import select

from bot.home.settings import Settings
from bot.messages import cash, people, phrase
from bot.purchase.approval import approvers
from bot.purchase.notices import Audience
from bot.purchase.purchase import Purchase
from bot.purchase.states import State
from bot.purchase.store import Store
from bot.purchase.tables import absences, purchases
from bot.runtime.jobs import Job
from bot.runtime.lanes import DRAW
from ledger.journal.database import Transaction
from ledger.values.canonical import now, timestamp

CHASE = "chase"


def start(
    store: Store, settings: Settings, transaction: Transaction, purchase: Purchase, approvals: int
) -> None:
    """Each approval starts the clocks again, for whoever is next."""
    policy = settings.policy
    purchase.escalated = False
    for what, hours in (
        ("remind", policy.remind_after_hours),
        ("escalate", policy.escalate_after_hours),
    ):
        if hours:
            job = Job(CHASE, purchase.id, f"{what} {purchase.revision} {approvals}")
            store.jobs.enqueue(transaction, job, timedelta(hours=hours).total_seconds())


def chase(store: Store, settings: Settings, job: Job) -> None:
    what, revision, approvals = job.token.split()
    with store.change(job.subject) as (transaction, purchase):
        if purchase.state != State.REVIEW or purchase.revision != int(revision):
            return
        record = store.journal.record(transaction.connection, purchase.id)
        intent = record.intent
        if len(record.approved_by) != int(approvals) or now() >= intent.expires_at:
            return
        if what == "escalate":
            purchase.escalated = True
        elif purchase.changes_asked is None:
            ceiling = cash(intent.ceiling, intent.currency)
            line = phrase(
                "direct.reminder",
                requester=people(intent.requester),
                title=intent.lines[0].title,
                ceiling=ceiling,
                expires=intent.expires_at,
            )
            for person in approvers.eligible(settings, transaction.connection, purchase, record):
                to = Audience(person=person, language=purchase.language)
                once = f"{CHASE}:{purchase.id}:{job.token}:{person}"
                store.notices.tell(transaction, to, line, once=once)


def set_away(
    store: Store, settings: Settings, transaction: Transaction, audience: Audience, away: bool
) -> None:
    person = audience.person
    stand_in = settings.policy.delegates.get(person)
    transaction.connection.execute(absences.delete().filter_by(person=person))
    line = phrase("away.back")
    if away and stand_in:
        transaction.insert_new(absences, person=person, since=timestamp(now()))
        line = phrase("away.until_back", stand_in=people(stand_in))
    elif away:
        line = phrase("away.no_stand_in")
    store.notices.tell(transaction, audience, line)
    waiting = select(purchases.c.id).where(purchases.c.state == State.REVIEW.value)
    for purchase_id in transaction.connection.scalars(waiting).all() if stand_in else ():
        store.jobs.enqueue(transaction, Job(DRAW, purchase_id))
