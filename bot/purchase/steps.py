"""The job that moves a purchase on: re-read it, take its state's step, and set the next timer."""

from collections.abc import Callable

from bot.logs import log
from bot.messages import Phrase, phrase
from bot.purchase import endings
from bot.purchase.cart import gathering
from bot.purchase.desk import Desk
from bot.purchase.notices import Audience
from bot.purchase.order import progress
from bot.purchase.order.wording import button
from bot.purchase.payment import funding, outcomes, resolutions, submission
from bot.purchase.purchase import Purchase
from bot.purchase.states import ENDS, State
from bot.purchase.store import Overtaken
from bot.runtime.jobs import Job, TryLater
from commerce.merchant import MerchantUnavailable
from ledger.journal.database import Transaction
from ledger.journal.entry import JournalDamaged
from ledger.purchase import exceptions
from ledger.purchase.record import Record
from ledger.values.canonical import now
from payments.rail import RailUnavailable

# A step returns the seconds until it should run again. With None, only a change wakes it.
Step = Callable[[Desk, Purchase, Record], float | None]

STEPS: dict[State, Step] = {
    State.GATHERING: gathering.gather,
    State.FUNDING: funding.fund,
    State.SUBMITTING: submission.resume,
    State.UNKNOWN: outcomes.reconcile,
    State.SUBMITTED: progress.follow_order,
    State.PLACED: progress.follow_order,
    State.SETTLED: progress.follow_after,
    **dict.fromkeys(ENDS, progress.follow_after),
}
EXPIRING = (State.REVIEW, State.APPROVED, State.FUNDING)
# A job stays short. The save that ends its last step has queued the next job anyway.
STEPS_A_JOB = 8
PAUSED_POLL_SECONDS = 60


def advance(desk: Desk, job: Job) -> None:
    if not desk.store.is_due(job):
        return
    for _ in range(STEPS_A_JOB):
        purchase = desk.store.get(job.subject)
        if purchase is None:
            return
        version, state = purchase.version, purchase.state
        try:
            wait_seconds = _step(desk, purchase)
        except Overtaken:
            continue
        except endings.AlreadySent:
            if purchase.state != State.SUBMITTING:
                raise
            # Another job has sent it. The next step looks for the order.
            continue
        except JournalDamaged as damage:
            with desk.database.write() as transaction:
                report_damage(desk, transaction, damage, Audience.thread_of(purchase))
            raise TryLater(f"the journal is damaged: {damage}") from None
        if purchase.state != state:
            log.info("purchase.moved", state=purchase.state.value)
        with desk.database.write() as transaction:
            if desk.store.lock(transaction, purchase.id).version == version:
                if wait_seconds is not None:
                    desk.store.wake(transaction, purchase.id, wait_seconds)
                return


def report_damage(
    desk: Desk, transaction: Transaction, damage: JournalDamaged, audience: Audience
) -> None:
    once = f"damage:{damage.seq}:{audience.channel}:{audience.thread}:{audience.person}"
    desk.notices.tell(transaction, audience, phrase("notice.ledger_damaged"), once=once)
    line = phrase("finance.ledger_damaged", seq=damage.seq)
    desk.tell_finance(transaction, f"damage:{damage.seq}", line)


def _step(desk: Desk, purchase: Purchase) -> float | None:
    record = desk.record(purchase.id)
    if resolutions.catch_up(desk, purchase, record):
        return None
    waits = [_withdraw_stale_requests(desk, purchase, record)]
    _announce_exceptions(desk, purchase, record)
    if purchase.state in EXPIRING:
        left_seconds = (record.intent.expires_at - now()).total_seconds()
        if left_seconds <= 0:
            with desk.store.commit(purchase) as transaction:
                why = phrase("ending.expired")
                endings.end_unsent(desk, transaction, purchase, State.EXPIRED, why)
            return None
        waits.append(left_seconds)
    try:
        if step := STEPS.get(purchase.state):
            waits.append(step(desk, purchase, record))
    except submission.Paused:
        _note_trouble(desk, purchase.id, phrase("trouble.paused"))
        waits.append(min(desk.next_poll_seconds(purchase.since), PAUSED_POLL_SECONDS))
    except (MerchantUnavailable, RailUnavailable) as error:
        log.warning("service.unavailable", why=str(error))
        service = "merchant" if isinstance(error, MerchantUnavailable) else "provider"
        _note_trouble(desk, purchase.id, phrase(f"trouble.{service}"))
        waits.append(desk.next_poll_seconds(purchase.since))
    return min((wait for wait in waits if wait is not None), default=None)


def _withdraw_stale_requests(desk: Desk, purchase: Purchase, record: Record) -> float | None:
    try:
        for rail in desk.rails.values():
            rail.withdraw(purchase.id, keep=record.intent_hash if record.current else None)
    except RailUnavailable:
        return desk.next_poll_seconds(purchase.since)
    return None


def _note_trouble(desk: Desk, purchase_id: str, trouble: Phrase) -> None:
    purchase = desk.store.get(purchase_id)
    if purchase and purchase.trouble != trouble:
        with desk.store.commit(purchase):
            purchase.trouble = trouble


def _announce_exceptions(desk: Desk, purchase: Purchase, record: Record) -> None:
    for entry in exceptions.still_open(record):
        line = phrase("finance.exception", purchase=record.purchase, what=resolutions.what(entry))
        resolve = button(purchase, "resolve", entry.seq)
        with desk.database.write() as transaction:
            desk.tell_finance(transaction, f"exception:{entry.seq}", line, resolve)
