"""A card's life: made for one authorization, closed in the ledger, then cancelled at Stripe."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, select

from ledger.journal.entry_types import EntryType
from ledger.journal.journal import Journal
from ledger.purchase import authorization as authorizations
from ledger.purchase.authorization import Authorization
from ledger.values.canonical import now, timestamp
from ledger.values.intent import Intent
from payments.rail import RailUnavailable
from payments.rails.issuing.client import IssuingClient
from payments.rails.issuing.settings import IssuingSettings
from payments.rails.issuing.tables import cards

# How long a create whose reply was lost may still take effect.
IN_FLIGHT = timedelta(minutes=10)
CLOCK_DIFFERENCE = timedelta(hours=1)


@dataclass(frozen=True)
class StoredCard:
    intent_hash: str
    purchase: str
    cardholder: str
    created_at: str
    expires_at: str
    card: str | None
    closed: bool
    cancelled: bool
    watched: bool


class Cards:
    def __init__(self, journal: Journal, client: IssuingClient, settings: IssuingSettings) -> None:
        self._journal, self._client, self._settings = journal, client, settings

    def where(self, *conditions: ColumnElement[bool]) -> list[StoredCard]:
        query = select(cards).where(*conditions).order_by(cards.c.created_at)
        with self._journal.database.read() as connection:
            return [StoredCard(**row) for row in connection.execute(query).mappings()]

    def issue(self, intent: Intent, authorization: Authorization) -> str:
        """The id of this authorization's one card."""
        first_try = self._begin(intent, authorization)
        mine = cards.c.intent_hash == authorization.intent_hash
        [stored] = self.where(mine)
        if stored.card is None and not stored.closed:
            card = (None if first_try else self._find(stored)) or self._create(stored, intent)
            self._attach(stored, card, self._settings.descriptors_of(intent.merchant))
            [stored] = self.where(mine)
        if stored.card is None or stored.closed:
            raise RailUnavailable("this authorization's card is closed")
        return stored.card

    def cancel(self, stored: StoredCard) -> None:
        """From the first step on, every charge is declined, even if Stripe cannot be reached."""
        if stored.cancelled:
            return
        self.mark(stored, closed=True)
        card = stored.card or self._find(stored)
        if card:
            self._attach(stored, card, descriptors=[])
            self._client.cancel(card)
        if card or now() > datetime.fromisoformat(stored.created_at) + IN_FLIGHT:
            self.mark(stored, cancelled=True)

    def mark(self, stored: StoredCard, **flags: bool) -> None:
        mine = cards.c.intent_hash == stored.intent_hash
        with self._journal.database.write() as transaction:
            # Decisions are made under this lock, so none is under way when a card closes.
            self._journal.lock(transaction)
            transaction.connection.execute(cards.update().where(mine), flags)

    def _begin(self, intent: Intent, authorization: Authorization) -> bool:
        journal, moment = self._journal, now()
        with journal.database.write() as transaction:
            record = journal.locked_record(transaction, authorization.purchase)
            live = authorizations.live(journal, transaction.connection, authorization.purchase)
            hashes = {authorization.intent_hash, intent.digest(), record.intent_hash}
            if live is None or hashes != {live.intent_hash} or not record.current:
                raise RailUnavailable("the ledger has no live authorization for this intent")
            if moment >= live.send_by:
                raise RailUnavailable("the authorization is past its send-by time")
            lifetime = timedelta(minutes=self._settings.card_minutes)
            return transaction.insert_new(
                cards,
                intent_hash=live.intent_hash,
                purchase=live.purchase,
                cardholder=self._settings.cardholder,
                created_at=timestamp(moment),
                expires_at=timestamp(min(moment + lifetime, intent.expires_at)),
                closed=False,
                cancelled=False,
                watched=True,
            )

    def _create(self, stored: StoredCard, intent: Intent) -> str:
        try:
            return self._client.create(stored.cardholder, intent, stored.intent_hash).id
        except RailUnavailable:
            if card := self._find(stored):
                return card
            raise

    def _find(self, stored: StoredCard) -> str | None:
        since = datetime.fromisoformat(stored.created_at) - CLOCK_DIFFERENCE
        card = self._client.find(stored.cardholder, stored.intent_hash, int(since.timestamp()))
        return card.id if card else None

    def _attach(self, stored: StoredCard, card: str, descriptors: list[str]) -> None:
        unnamed = (cards.c.intent_hash == stored.intent_hash) & cards.c.card.is_(None)
        with self._journal.database.write() as transaction:
            self._journal.lock(transaction)
            named = transaction.connection.execute(cards.update().where(unnamed), {"card": card})
            if named.rowcount:
                data = {
                    "card": card,
                    "intent_hash": stored.intent_hash,
                    "expires_at": stored.expires_at,
                    "descriptors": descriptors,
                }
                self._journal.append(transaction, EntryType.CARD_ISSUED, stored.purchase, data)
