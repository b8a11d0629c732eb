"""The gate: the only way to an authorization."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from ledger.journal import pause
from ledger.journal.database import Transaction
from ledger.journal.entry import SYSTEM
from ledger.journal.entry_types import EntryType
from ledger.journal.journal import Journal
from ledger.purchase.authorization import Authorization, claim, terms
from ledger.values.canonical import now
from ledger.values.cart import Order
from ledger.values.intent import Intent
from payments.differences import Difference, Reason, differences

SEND_WITHIN = timedelta(minutes=2)


@dataclass(frozen=True)
class Refusal:
    differences: tuple[Difference, ...]


def release(
    journal: Journal,
    transaction: Transaction,
    purchase: str,
    intent_hash: str,
    order: Order,
    request: bytes,
    blocked: str | None = None,
) -> Authorization | Refusal:
    """Release one authorization for this freshly quoted order, or refuse. Both are journalled.

    `request` is the exact bytes that the merchant will be sent, and `blocked` is today's policy's
    reason against it, if any. Raises JournalDamaged if a signature or the chain does not hold.
    """
    record = journal.complete_record(transaction, purchase)
    intent, moment = record.intent, now()

    found = differences(intent, order)
    if not record.current or record.intent_hash != intent_hash:
        found.append(Difference(reason=Reason.NOT_CURRENT))
    if not record.fully_approved:
        found.append(Difference(reason=Reason.NOT_APPROVED))
    if moment >= intent.expires_at:
        found.append(Difference(reason=Reason.EXPIRED))
    if intent.mode != journal.mode:
        found.append(Difference(reason=Reason.WRONG_MODE))
    if pause.in_force(transaction.connection, journal.keys.trusted):
        found.append(Difference(reason=Reason.PAUSED))
    if not _within_term(journal, transaction, intent, moment):
        found.append(Difference(reason=Reason.OUTSIDE_TERM))
    if blocked:
        found.append(Difference(reason=Reason.BLOCKED, found=blocked))

    # Only a merchant's quote goes stale. A person has until the intent expires.
    fresh_until = moment + SEND_WITHIN if intent.basis == "quoted" else intent.expires_at
    send_by = min(fresh_until, intent.expires_at)
    authorization = Authorization(
        purchase, intent_hash, order.digest(), order.charge, order.currency, send_by, request
    )
    # The table's constraints decide. The journal is asked too, since a row can be deleted.
    if not found and (
        record.spoken_for(intent_hash) or not claim(journal, transaction, authorization)
    ):
        found.append(Difference(reason=Reason.ALREADY_AUTHORIZED))

    data = {"intent_hash": intent_hash, "order": order.as_json(), "order_hash": order.digest()}
    if found:
        named = {"differences": [difference.as_json() for difference in found]}
        journal.append(transaction, EntryType.AUTHORIZATION_REFUSED, purchase, data | named)
        return Refusal(tuple(found))
    data |= terms(journal, authorization)
    journal.append(transaction, EntryType.AUTHORIZATION_RELEASED, purchase, data, decided_at=moment)
    return authorization


def _within_term(
    journal: Journal, transaction: Transaction, intent: Intent, moment: datetime
) -> bool:
    """A term is never paid itself, and Earmark's own approval counts only by citing one."""
    if intent.cites is None:
        return intent.term is None and not any(SYSTEM in step.any_of for step in intent.approvers)
    cited = journal.complete_record(transaction, intent.cites.purchase)
    stands = cited.current and cited.intent_hash == intent.cites.intent_hash
    return stands and cited.fully_approved and intent.is_period_of(cited.intent, moment)
