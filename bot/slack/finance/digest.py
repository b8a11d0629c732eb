"""The monthly digest: last month's report, for each member of finance, on the 1st."""

from datetime import datetime, time, timedelta

from bot.home.settings import Settings
from bot.purchase.notices import Audience
from bot.purchase.store import Store
from bot.runtime.jobs import Job
from bot.slack.finance.task import Task
from ledger.journal.database import Transaction
from ledger.values.canonical import now
from ledger.values.periods import containing

DIGEST = "digest"
SENT_AT = time(8)


def schedule(store: Store, settings: Settings, transaction: Transaction) -> None:
    """Every replica asks for the same job, and the queue keeps one."""
    if not settings.finance.monthly_digest:
        return
    zone, moment = settings.time_zone, now()
    first = moment.astimezone(zone).date().replace(day=1)
    if moment >= datetime.combine(first, SENT_AT, zone):
        first = (first + timedelta(days=31)).replace(day=1)
    month = containing("month", first - timedelta(days=1))
    delay_seconds = (datetime.combine(first, SENT_AT, zone) - moment).total_seconds()
    store.jobs.enqueue(transaction, Job(DIGEST, "", month), delay_seconds, once=month)


def send(store: Store, settings: Settings, job: Job) -> None:
    """A task's key outlives the queue's memory, so a repeat of this job sends nothing."""
    finance, month = settings.finance, job.token
    with store.database.write() as transaction:
        schedule(store, settings, transaction)
        for member in finance.members if finance.monthly_digest else ():
            key, audience = f"{DIGEST}:{month}:{member}", Audience(person=member)
            task = Task(
                key=key, name="report", audience=audience, arguments=(f"{month} by budget",)
            )
            task.start(store, transaction)
