"""Taking a released payment on, and recording it. Each runs on a locked purchase."""

from dataclasses import dataclass
from datetime import date

from bot.messages import cash, people, phrase
from bot.purchase import endings
from bot.purchase.approval import approvers
from bot.purchase.company import Company
from bot.purchase.notices import Audience, Refused
from bot.purchase.purchase import Purchase, new_id
from bot.purchase.spend import excess, payers, repeats
from bot.purchase.states import State
from bot.purchase.store import Store
from ledger.books import accounts, bookings, recoding
from ledger.books.budgets import GENERAL
from ledger.journal import pause
from ledger.journal.database import Transaction
from ledger.journal.entry import SYSTEM
from ledger.journal.entry_types import EntryType
from ledger.purchase import authorization as authorizations
from ledger.purchase import exceptions
from ledger.purchase.record import Record
from ledger.values.intent import BUYER, OWN_MONEY, Intent

TAKEN = (State.SUBMITTED, State.UNKNOWN)
UNANSWERED = "task_unanswered"


@dataclass(frozen=True)
class Paid:
    amount: int
    currency: str
    vendor: str
    day: date
    reference: str = ""
    # False for a deposit: the rest of the ceiling stays held for the balance.
    final: bool = True


def take(
    store: Store, company: Company, transaction: Transaction, purchase: Purchase, person: str
) -> None:
    """The redeem. It is won once, and after it nothing expires or passes to someone else."""
    journal, connection = store.journal, transaction.connection
    record = journal.locked_record(transaction, purchase.id)
    intent = record.intent
    if purchase.state != State.SUBMITTING:
        taker = payers.taker(record)
        raise Refused(
            phrase("task.was_taken", person=people(taker)) if taker else phrase("task.withdrawn")
        )
    for_finance = payers.finance(company.settings, intent) if intent.rail == BUYER else []
    if person not in (SYSTEM, *payers.asked(company.settings, intent), *for_finance):
        raise Refused(phrase("task.not_yours"))
    if pause.in_force(connection, journal.keys.trusted):
        raise Refused(phrase("task.paused"))
    if blocked := approvers.verdict(store, company, connection, intent).blocked:
        raise Refused(phrase("task.blocked", reason=blocked))
    released = authorizations.live(journal, connection, purchase.id)
    covered = payers.term_covers(store, connection, intent)
    if not (covered and released and authorizations.redeem(journal, transaction, released)):
        raise Refused(phrase("task.withdrawn"))
    data = {"intent_hash": released.intent_hash}
    journal.append(transaction, EntryType.TASK_TAKEN, purchase.id, data, actor=person)
    purchase.move(State.SUBMITTED)


def mark_paid(
    store: Store,
    company: Company,
    transaction: Transaction,
    purchase: Purchase,
    shown: tuple[int, int],
    person: str,
    paid: Paid,
) -> bool:
    """`shown` is the revision and the number of payments that the form was opened on.

    False if the task no longer stood. What the person says they paid then goes to finance.
    """
    record = store.journal.locked_record(transaction, purchase.id)
    intent = record.intent
    if intent.rail not in (BUYER, OWN_MONEY) or not payers.may_record(
        company.settings, record, person
    ):
        if taker := payers.taker(record):
            raise Refused(phrase("task.was_taken", person=people(taker)))
        raise Refused(phrase("task.not_yours"))
    if purchase.state == State.SETTLED or shown[1] != len(record.all(EntryType.PAYMENT_CHARGED)):
        raise Refused(phrase("task.recorded_already"))
    try:
        if shown[0] != purchase.revision:
            raise Refused(phrase("task.withdrawn"))
        if purchase.state not in TAKEN:
            take(store, company, transaction, purchase, person)
    except Refused as refusal:
        stated = {"amount": paid.amount, "currency": paid.currency, "reference": paid.reference}
        about = f"{person}:{shown[0]}:{paid.amount}"
        exceptions.flag(
            store.journal,
            transaction,
            purchase.id,
            "paid_without_release",
            stated | {"by": person},
            about,
        )
        to = Audience(person=person, language=purchase.language)
        store.notices.tell(transaction, to, refusal.why, phrase("task.not_booked", id=purchase.id))
        return False
    book(store, company, transaction, purchase, person, paid)
    return True


def book(
    store: Store,
    company: Company,
    transaction: Transaction,
    purchase: Purchase,
    person: str,
    paid: Paid,
) -> None:
    """Whatever was paid is booked. Where it is not what was approved, finance is told."""
    journal = store.journal
    record = journal.locked_record(transaction, purchase.id)
    intent, earlier = record.intent, record.all(EntryType.PAYMENT_CHARGED)
    reference = paid.reference or f"payment {len(earlier) + 1}"
    if any(entry.data["reference"] == reference for entry in earlier):
        raise Refused(phrase("task.same_reference", reference=reference))
    if paid.currency == intent.currency:
        bookings.charge(
            journal,
            transaction,
            purchase.id,
            amount=paid.amount,
            currency=paid.currency,
            source=account(intent),
            reference=reference,
            actor=person,
            stated={"paid_on": paid.day.isoformat(), "paid_to": paid.vendor},
        )
    else:
        _book_apart(store, transaction, record, person, paid)
    repeats.mark(
        transaction, purchase.id, repeats.payment(paid.vendor, paid.day, paid.amount, paid.currency)
    )
    check_vendor(store, transaction, intent, paid.vendor)
    exceptions.resolve(journal, transaction, purchase.id, UNANSWERED, "a payment was recorded")
    if paid.final:
        settle(store, transaction, purchase, person)
    elif purchase.state == State.UNKNOWN:
        purchase.move(State.SUBMITTED)
    excess.ask(store, company, transaction, purchase)


def settle(store: Store, transaction: Transaction, purchase: Purchase, actor: str) -> None:
    """The cost is all that was paid. The rest of the hold returns to the budget."""
    journal = store.journal
    total = bookings.Position.of(journal.locked_record(transaction, purchase.id)).charged
    bookings.settle(journal, transaction, purchase.id, total=total, fee=0, parts={}, actor=actor)
    exceptions.resolve(journal, transaction, purchase.id, UNANSWERED, "its cost is known")
    purchase.move(State.SETTLED)


def mark_not_paid(
    store: Store, company: Company, transaction: Transaction, purchase: Purchase, person: str
) -> None:
    """After a deposit, it says that nothing more will be paid."""
    record = store.journal.locked_record(transaction, purchase.id)
    if purchase.state not in TAKEN:
        raise Refused(phrase("task.recorded_already"))
    if not payers.may_record(company.settings, record, person):
        raise Refused(phrase("task.not_yours"))
    if record.intent.rail not in (BUYER, OWN_MONEY):
        # A card's number is out, so only its issuer's word can free the hold.
        purchase.closing_card = True
    elif record.charged:
        settle(store, transaction, purchase, person)
    else:
        end_unpaid(store, transaction, purchase, "not_paid", person)


def end_unpaid(
    store: Store, transaction: Transaction, purchase: Purchase, proof: str, actor: str = SYSTEM
) -> None:
    authorizations.void(store.journal, transaction, purchase.id, proof=proof)
    exceptions.resolve(store.journal, transaction, purchase.id, UNANSWERED, "nothing was paid")
    why = (
        phrase("ending.card_unused")
        if actor == SYSTEM
        else phrase("ending.not_paid", person=people(actor))
    )
    endings.end(store, transaction, purchase, State.FAILED, why, actor)
    store.notices.tell(transaction, Audience.thread_of(purchase), why)


def record_refund(
    store: Store,
    company: Company,
    transaction: Transaction,
    purchase: Purchase,
    person: str,
    amount: int,
    reference: str,
    disputed: bool,
) -> None:
    """Money that came back, or a dispute, which moves none until it is won."""
    journal = store.journal
    record = journal.locked_record(transaction, purchase.id)
    intent = record.intent
    if purchase.state != State.SETTLED or not payers.may_record(company.settings, record, person):
        raise Refused(phrase("task.not_yours"))
    if not disputed and intent.rail not in (BUYER, OWN_MONEY):
        raise Refused(phrase("task.card_refunds"))
    if amount > record.spent:
        raise Refused(phrase("task.refund_too_large", spent=cash(record.spent, intent.currency)))
    kind = EntryType.DISPUTE_RECORDED if disputed else EntryType.REFUND_CONFIRMED
    if any(entry.data["reference"] == reference for entry in record.all(kind)):
        raise Refused(phrase("task.same_reference", reference=reference))
    where = journal, transaction, purchase.id
    if disputed:
        data = {"amount": amount, "currency": intent.currency, "reference": reference}
        journal.append(transaction, kind, purchase.id, data, actor=person)
        exceptions.flag(*where, "disputed", data, reference)
        return
    bookings.credit(*where, amount=amount, reference=reference, actor=person)
    bookings.refund(
        *where, amount=amount, source=account(intent), reference=reference, actor=person
    )


def check_vendor(store: Store, transaction: Transaction, intent: Intent, paid_to: str) -> None:
    if not repeats.same_vendor(intent.merchant, paid_to):
        facts = {"approved": intent.merchant, "paid": paid_to}
        exceptions.flag(store.journal, transaction, intent.purchase, "other_vendor", facts, paid_to)


def account(intent: Intent) -> str:
    return accounts.own_money(intent.requester) if intent.rail == OWN_MONEY else accounts.BY_HAND


def _book_apart(
    store: Store, transaction: Transaction, record: Record, person: str, paid: Paid
) -> None:
    """Nothing is converted, so another currency is a cost of its own, which passed no gate."""
    intent, apart = record.intent, new_id()
    bought = recoding.ByHand(
        requester=intent.requester,
        merchant=paid.vendor,
        description=f"{intent.lines[0].title} (paid for {intent.purchase})",
        total=paid.amount,
        currency=paid.currency,
        paid_by=intent.requester if intent.rail == OWN_MONEY else None,
        bought_on=paid.day,
    )
    coding = accounts.Coding(budget=GENERAL, category=intent.category, purpose=intent.purpose)
    recoding.record_by_hand(store.journal, transaction, apart, bought, coding, person)
    facts = {"amount": paid.amount, "currency": paid.currency, "booked_as": apart}
    exceptions.flag(store.journal, transaction, intent.purchase, "other_currency", facts, apart)
