"""After a restore: finding the payments that the ledger forgot, and quoting the rest again."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import select

from bot.finance.reconciliation.comparing import Comparison, Pair, compare
from bot.finance.reconciliation.lines import DIFFERENCES, Movement
from bot.finance.reconciliation.providers import ProviderAccount
from bot.home.settings import Settings
from bot.messages import Phrase, cash, phrase
from bot.purchase import endings
from bot.purchase.approval import decisions
from bot.purchase.market import Market
from bot.purchase.notices import Audience, Refused
from bot.purchase.payment.resolutions import FORGOTTEN_PAYMENT
from bot.purchase.purchase import Purchase
from bot.purchase.states import ENDS, State
from bot.purchase.store import Store
from bot.purchase.tables import purchases
from bot.recovery import stages
from bot.runtime.jobs import Job
from ledger.books import accounts
from ledger.journal.database import Transaction
from ledger.journal.entry import Entry
from ledger.journal.entry_types import EntryType
from ledger.purchase import exceptions
from ledger.purchase.record import Record
from ledger.values.canonical import Json, now
from ledger.values.intent import PAID_BY_A_PERSON
from payments.rails.issuing.bookings import UNASSIGNED_ACCOUNT

CHECK = "restore_check"
# A payment that left just before the loss may take this long to show.
SHORTEST_WATCH = timedelta(minutes=10)
LONGEST_WATCH = timedelta(days=30)
LEAST_WAIT, MOST_WAIT = timedelta(minutes=1), timedelta(hours=6)


@dataclass(frozen=True)
class Forgotten:
    """What a provider shows for one intent of Earmark's that this ledger never released."""

    purchase: str
    intent_hash: str
    pairs: list[Pair]

    @property
    def reading(self) -> ProviderAccount:
        return self.pairs[0].reading

    @property
    def movements(self) -> list[Movement]:
        return [pair.line.theirs for pair in self.pairs if pair.line.theirs]

    @property
    def under_way(self) -> bool:
        return any(pair.line.result == "under_way" for pair in self.pairs)

    @property
    def certain(self) -> bool:
        """A wallet's approval may never have been used. An order or a card's hold was."""
        return self.reading.provider != "link" or self.pairs[0].line.result != "under_way"

    @property
    def evidence(self) -> Json:
        first = self.movements[0]
        return {
            "provider": self.reading.provider,
            "reference": first.reference,
            "amount": sum(one.amount for one in self.movements),
            "currency": first.currency,
            "intent_hash": self.intent_hash,
            "day": str(first.day or now().date()),
        } | ({"payer": self.reading.person} if self.reading.person else {})

    def telling(self, key: str) -> Phrase:
        evidence = self.evidence
        amount = cash(evidence["amount"], evidence["currency"])
        provider = phrase(f"restore.{self.reading.provider}")
        return phrase(key, id=self.purchase, amount=amount, provider=provider)


def caution(purchase: Purchase, warning: Phrase) -> None:
    """In the draft, so that it is on the card of whatever is quoted again from it."""
    others = [one for one in purchase.draft.remarks if not one.key.startswith("caution.restored")]
    purchase.draft.remarks = [*others, warning]


def check(
    store: Store,
    settings: Settings,
    market: Market,
    providers: Callable[[], list[ProviderAccount]],
    _job: Job,
) -> None:
    """Safe to run again, and it is, for as long as something is unread or still moving."""
    with store.database.read() as connection:
        restored = stages.reached(store.journal, connection, EntryType.LEDGER_RESTORED)
        started = stages.reached(store.journal, connection, EntryType.RESTORE_STARTED)
    if restored is None or started is None:
        return
    comparison = compare(store, settings, providers())
    found = _forgotten(comparison, datetime.fromisoformat(restored.data["backup_at"]))
    paid = [one for one in found if one.certain]
    strays = [one for one in paid if not _flag(store, one)]
    in_doubt = {one.purchase for one in found}
    for purchase_id in started.data["interrupted"]:
        if purchase_id not in in_doubt:
            _quote_if_unpaid(store, settings, market, comparison, purchase_id, strays)
    unread = [reading.name for reading in comparison.readings if reading.problem]
    age = now() - datetime.fromisoformat(started.at)
    with store.database.write() as transaction:
        _report(store, transaction, restored, comparison, len(paid), unread)
        moving = unread or any(one.under_way for one in found)
        if age < (LONGEST_WATCH if moving else SHORTEST_WATCH):
            wait = min(max(age / 2, LEAST_WAIT), MOST_WAIT)
            store.jobs.enqueue(transaction, Job(CHECK, ""), wait.total_seconds())


def _forgotten(comparison: Comparison, backup_at: datetime) -> list[Forgotten]:
    # Anything older is not the restore's doing: another Earmark may share the account.
    since, by_intent = backup_at.date() - timedelta(days=1), defaultdict(list)
    for pair in comparison.pairs:
        theirs, intent_hash = pair.line.theirs, pair.intent_hash
        ours_once = theirs and theirs.purchase and (theirs.day or since) >= since
        if theirs and ours_once and intent_hash and intent_hash not in comparison.booked.released:
            by_intent[str(theirs.purchase), intent_hash].append(pair)
    return [Forgotten(*key, pairs) for key, pairs in by_intent.items()]


def _flag(store: Store, forgotten: Forgotten) -> bool:
    """Book and raise what is new in it. False if the ledger has never heard of its purchase."""
    journal, name = store.journal, forgotten.purchase
    chain = _with_quoted_again(store, name)
    with store.database.write() as transaction:
        locked = {one.id: one for one in store.lock_all(transaction, chain)}
        record = journal.locked_record(transaction, name)
        _book(store, transaction, forgotten)
        if exceptions.flagged(record, FORGOTTEN_PAYMENT, forgotten.intent_hash):
            return bool(chain)
        evidence = forgotten.evidence
        exceptions.flag(
            journal, transaction, name, FORGOTTEN_PAYMENT, evidence, forgotten.intent_hash
        )
        if not chain:
            once = f"forgotten:{forgotten.intent_hash}"
            store.notices.tell_finance(transaction, once, forgotten.telling("restore.forgotten"))
            if payer := forgotten.reading.person:
                line = forgotten.telling("restore.you_paid")
                store.notices.tell(transaction, Audience(person=payer), line)
        for purchase in locked.values():
            why = forgotten.telling("ending.restored_paid")
            caution(purchase, forgotten.telling("caution.restored_paid"))
            if purchase.id == name and purchase.state in ENDS:
                purchase.ending = why
                store.notices.tell(transaction, Audience.thread_of(purchase), why)
            # What has been sent or has ended cannot be stopped.
            with suppress(Refused):
                endings.end_unsent(store, transaction, purchase, State.CANCELLED, why)
            store.save(transaction, purchase)
    return bool(chain)


def _with_quoted_again(store: Store, purchase_id: str) -> list[Purchase]:
    with store.database.read() as connection:
        chain = store.find(connection, purchases.c.id == purchase_id)
        for purchase in chain:
            chain += store.find(connection, purchases.c.origin == purchase.successor_origin)
    return chain


def _book(store: Store, transaction: Transaction, forgotten: Forgotten) -> None:
    """Only Zinc's balance. The cards' re-read books theirs, and finance books a wallet's."""
    line = forgotten.pairs[0].line
    if forgotten.reading.provider != "zinc" or forgotten.under_way or line.theirs is None:
        return
    if amount := line.theirs.amount - (line.ours.amount if line.ours else 0):
        currency = line.theirs.currency
        data = {"provider": "zinc", "reference": line.theirs.reference, "amount": amount}
        data |= {"currency": currency, "purchase_id": forgotten.purchase}
        amounts = {accounts.ZINC_BALANCE: -amount, UNASSIGNED_ACCOUNT: amount}
        store.journal.append(
            transaction,
            EntryType.PAYMENT_RECOVERED,
            None,
            data,
            accounts.postings(currency, amounts),
        )


def _quote_if_unpaid(
    store: Store,
    settings: Settings,
    market: Market,
    comparison: Comparison,
    purchase_id: str,
    strays: list[Forgotten],
) -> None:
    """Otherwise its card keeps saying that it may have been paid, and the requester decides."""
    with store.database.read() as connection:
        body = connection.scalar(select(purchases.c.body).filter_by(id=purchase_id))
    purchase = Purchase.model_validate_json(body or "")
    if purchase.ending != phrase("ending.restored"):
        return
    record = store.record(purchase_id)
    # It could have been edited to any other way of paying, so all of the requester's count.
    theirs = [one for one in comparison.readings if one.person in (None, purchase.requester)]
    rail = record.intent.rail if record.proposal else None
    wallet_read = any(one.person for one in theirs)
    if any(one.problem for one in theirs) or rail in PAID_BY_A_PERSON or purchase.draft.spend:
        return
    if rail and rail not in market.rails:
        return
    if rail in ("link", None) and not wallet_read:
        return
    alike = [one for one in strays if one.reading.person in (None, purchase.requester)]
    with store.change(purchase_id) as (transaction, purchase):
        purchase.ending = phrase("ending.restored_unpaid")
        warning = "caution.restored_other" if alike else "caution.restored_unpaid"
        caution(purchase, phrase(warning, id=purchase_id))
        if now() < _stale_at(settings, purchase, record):
            with suppress(Refused):
                decisions.quote_again(store, transaction, purchase, purchase.requester)


def _stale_at(settings: Settings, purchase: Purchase, record: Record) -> datetime:
    if record.proposal:
        return record.intent.expires_at
    return purchase.created_at + timedelta(hours=settings.policy.expiry_hours)


def _report(
    store: Store,
    transaction: Transaction,
    restored: Entry,
    comparison: Comparison,
    forgotten: int,
    unread: list[str],
) -> None:
    """The first outcome, and each that is different from the one before."""
    store.journal.lock(transaction)
    data = {"restore": restored.seq, "forgotten": forgotten, "unread": unread}
    before = stages.reached(store.journal, transaction.connection, EntryType.RESTORE_CHECKED)
    if before and before.data == data:
        return
    entry = store.journal.append(transaction, EntryType.RESTORE_CHECKED, None, data)
    differences = sum(pair.line.result in DIFFERENCES for pair in comparison.pairs)
    key = "restore.checked_in_part" if unread else EntryType.RESTORE_CHECKED
    counts = {"forgotten": forgotten, "differences": differences, "count": len(unread)}
    store.notices.tell_finance(
        transaction, f"restore:{entry.seq}", phrase(key, **counts, unread=", ".join(unread))
    )
