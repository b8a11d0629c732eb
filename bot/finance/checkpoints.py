"""The daily checkpoint: posted to finance, and kept in the home."""

from datetime import datetime, time, timedelta

from bot.home.settings import Settings
from bot.messages import phrase
from bot.purchase.store import Store
from bot.runtime.jobs import Job
from ledger.journal import checkpoints
from ledger.journal.database import Transaction
from ledger.values.canonical import now

CHECKPOINT = "checkpoint"


def schedule(store: Store, settings: Settings, transaction: Transaction) -> None:
    """For the company's next midnight. Every replica asks for it, and the first is kept."""
    zone = settings.time_zone
    day = now().astimezone(zone).date() + timedelta(days=1)
    delay_seconds = (datetime.combine(day, time(), zone) - now()).total_seconds()
    store.jobs.enqueue(transaction, Job(CHECKPOINT, "", str(day)), delay_seconds, once=str(day))


def post(store: Store, settings: Settings, job: Job) -> None:
    # By itself, so that a journal which is damaged today does not end the daily round.
    with store.database.write() as transaction:
        schedule(store, settings, transaction)
    with store.database.write() as transaction:
        made = checkpoints.make(store.journal, transaction)
        if not made.seq:
            return
        # In two parts, since a message cuts any one value that is as long as the whole.
        parts = {"statement": made.statement, "signature": made.signature}
        line = phrase("checkpoint.posted", seq=made.seq, **parts)
        store.notices.tell_finance(transaction, f"{CHECKPOINT}:{job.token}", line)
    checkpoints.keep(store.journal.keys.folder.parent, [made])
