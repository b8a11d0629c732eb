"""Carts that wait for an approver: reminders, escalation, and stand-ins for those who are away."""

from datetime import timedelta

from sqlalchemy import select

from bot.messages import cash, people, phrase
from bot.purchase.approval import approvers
from bot.purchase.desk import Desk
from bot.purchase.notices import Audience
from bot.purchase.purchase import Purchase
from bot.purchase.states import State
from bot.purchase.store import DRAW
from bot.purchase.tables import absences, purchases
from bot.runtime.jobs import Job
from ledger.journal.database import Transaction
from ledger.values.canonical import now, timestamp

CHASE = "chase"


def start(desk: Desk, transaction: Transaction, purchase: Purchase, approvals: int) -> None:
    """Each approval starts the clocks again, for whoever is next."""
    policy = desk.settings.policy
    purchase.escalated = False
    for what, hours in (
        ("remind", policy.remind_after_hours),
        ("escalate", policy.escalate_after_hours),
    ):
        if hours:
            job = Job(CHASE, purchase.id, f"{what} {purchase.revision} {approvals}")
            desk.jobs.enqueue(transaction, job, timedelta(hours=hours).total_seconds())


def chase(desk: Desk, job: Job) -> None:
    what, revision, approvals = job.token.split()
    with desk.store.change(job.subject) as (transaction, purchase):
        if purchase.state != State.REVIEW or purchase.revision != int(revision):
            return
        record = desk.journal.record(transaction.connection, purchase.id)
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
            for person in approvers.eligible(desk, transaction.connection, purchase, record):
                to = Audience(person=person, language=purchase.language)
                once = f"{CHASE}:{purchase.id}:{job.token}:{person}"
                desk.notices.tell(transaction, to, line, once=once)


def set_away(desk: Desk, transaction: Transaction, audience: Audience, away: bool) -> None:
    person = audience.person
    stand_in = desk.settings.policy.delegates.get(person)
    transaction.connection.execute(absences.delete().filter_by(person=person))
    line = phrase("away.back")
    if away and stand_in:
        transaction.insert_new(absences, person=person, since=timestamp(now()))
        line = phrase("away.until_back", stand_in=people(stand_in))
    elif away:
        line = phrase("away.no_stand_in")
    desk.notices.tell(transaction, audience, line)
    waiting = select(purchases.c.id).where(purchases.c.state == State.REVIEW.value)
    for purchase_id in transaction.connection.scalars(waiting).all() if stand_in else ():
        desk.jobs.enqueue(transaction, Job(DRAW, purchase_id))
