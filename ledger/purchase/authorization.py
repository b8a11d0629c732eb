"""A one-time permission to pay. Only the gate makes one; it is then sent once, or voided."""

from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import Connection, select

from ledger.journal.database import Transaction
from ledger.journal.entry_types import EntryType
from ledger.journal.journal import Journal
from ledger.journal.tables import authorizations
from ledger.values.canonical import Json, now, timestamp


@dataclass(frozen=True)
class Authorization:
    purchase: str
    intent_hash: str
    order_hash: str
    amount: int
    currency: str
    send_by: datetime
    # The exact bytes for the merchant. They hold the address.
    request: bytes = field(repr=False)
    sent: bool = False


def terms(journal: Journal, authorization: Authorization) -> Json:
    """What a release signs. The request holds the address, so only its keyed digest is there."""
    return {
        "intent_hash": authorization.intent_hash,
        "order_hash": authorization.order_hash,
        "amount": authorization.amount,
        "currency": authorization.currency,
        "send_by": timestamp(authorization.send_by),
        "request_digest": journal.keys.fingerprint(authorization.request),
    }


def claim(journal: Journal, transaction: Transaction, authorization: Authorization) -> bool:
    """Store it. The table refuses a second one for an intent, or a second live one a purchase."""
    return transaction.insert_new(
        authorizations,
        intent_hash=authorization.intent_hash,
        purchase=authorization.purchase,
        live_purchase=authorization.purchase,
        order_hash=authorization.order_hash,
        amount=authorization.amount,
        currency=authorization.currency,
        send_by=timestamp(authorization.send_by),
        request=journal.keys.seal(authorization.request),
    )


def live(journal: Journal, connection: Connection, purchase: str) -> Authorization | None:
    """The purchase's authorization, unless there is none or it was voided."""
    query = select(authorizations).where(authorizations.c.live_purchase == purchase)
    row = connection.execute(query).first()
    if row is None:
        return None
    return Authorization(
        purchase,
        row.intent_hash,
        row.order_hash,
        row.amount,
        row.currency,
        datetime.fromisoformat(row.send_by),
        journal.keys.unseal(row.request),
        sent=row.sent_at is not None,
    )


def redeem(journal: Journal, transaction: Transaction, authorization: Authorization) -> bool:
    """Win the one right to send it. Commit this before the first byte leaves."""
    record = journal.complete_record(transaction, authorization.purchase)
    released = record.last(EntryType.AUTHORIZATION_RELEASED) or {}
    moment = timestamp(now())
    if not record.current or record.intent_hash != authorization.intent_hash:
        return False
    if moment >= released.get("send_by", "") or record.authorized != authorization.amount:
        return False
    if any(released.get(name) != value for name, value in terms(journal, authorization).items()):
        return False
    won = transaction.connection.execute(
        authorizations.update()
        .where(authorizations.c.intent_hash == authorization.intent_hash)
        .where(authorizations.c.live_purchase.is_not(None), authorizations.c.sent_at.is_(None))
        .values(sent_at=moment)
    )
    return won.rowcount == 1


def void(
    journal: Journal, transaction: Transaction, purchase: str, proof: str | None = None
) -> bool:
    """Void the live authorization, if any. False if it was sent and there is no `proof`.

    `proof` names the provider's evidence that a sent payment was not charged and no longer can be.
    """
    journal.lock(transaction)
    authorization = live(journal, transaction.connection, purchase)
    if authorization is None:
        return True
    if authorization.sent and proof is None:
        return False
    transaction.connection.execute(
        authorizations.update()
        .where(authorizations.c.intent_hash == authorization.intent_hash)
        .values(live_purchase=None)
    )
    data = {"intent_hash": authorization.intent_hash, "proof": proof or "never_sent"}
    journal.append(transaction, EntryType.AUTHORIZATION_VOIDED, purchase, data)
    return True
