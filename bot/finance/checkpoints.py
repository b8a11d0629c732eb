"""The daily checkpoint: posted to finance, and kept in the home."""

from collections.abc import Callable
from datetime import datetime, time, timedelta
from functools import partial

from bot.messages import phrase
from bot.purchase.desk import Desk
from bot.runtime.jobs import Job
from ledger.journal import checkpoints
from ledger.journal.database import Transaction
from ledger.values.canonical import now

CHECKPOINT = "checkpoint"


def jobs(desk: Desk) -> dict[str, Callable[[Job], None]]:
    return {CHECKPOINT: partial(post, desk)}


def schedule(desk: Desk, transaction: Transaction) -> None:
    """For the company's next midnight. Every replica asks for it, and the first is kept."""
    zone = desk.settings.time_zone
    day = now().astimezone(zone).date() + timedelta(days=1)
    delay_seconds = (datetime.combine(day, time(), zone) - now()).total_seconds()
    desk.jobs.enqueue(transaction, Job(CHECKPOINT, "", str(day)), delay_seconds, once=str(day))


def post(desk: Desk, job: Job) -> None:
    # By itself, so that a journal which is damaged today does not end the daily round.
    with desk.database.write() as transaction:
        schedule(desk, transaction)
    with desk.database.write() as transaction:
        made = checkpoints.make(desk.journal, transaction)
        if not made.seq:
            return
        # In two parts, since a message cuts any one value that is as long as the whole.
        parts = {"statement": made.statement, "signature": made.signature}
        line = phrase("checkpoint.posted", seq=made.seq, **parts)
        desk.tell_finance(transaction, f"{CHECKPOINT}:{job.token}", line)
    checkpoints.keep(desk.journal.keys.folder.parent, [made])
