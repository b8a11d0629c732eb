"""What the company owes people who paid with their own money, and paying it back once.

All of it follows from the postings on a person's own account. Nothing here moves money: finance
pays through its bank or payroll, and records that it did.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from sqlalchemy import Connection

from ledger.books import accounts
from ledger.journal import tables
from ledger.journal.database import Transaction
from ledger.journal.entry import STREAMED, parsed
from ledger.journal.entry_types import EntryType
from ledger.journal.journal import Journal
from ledger.purchase.record import Record, read_record
from ledger.values.canonical import Json, canonical, sha256
from ledger.values.objection import Objection

MOVES_OWN_MONEY = (
    EntryType.PAYMENT_CHARGED,
    EntryType.REFUND_CONFIRMED,
    EntryType.PURCHASE_BOUGHT_BY_HAND,
    EntryType.REIMBURSEMENT_PAID,
)
# One transaction holds the journal's lock, and purchases wait for it.
MOST_AT_ONCE = 200
CODE_LENGTH = 12


@dataclass(frozen=True)
class Claim:
    """One person's money in one purchase and currency."""

    purchase: str
    person: str
    currency: str
    title: str
    # What they paid, less refunds and less what the company has paid them. It can be negative.
    owed: int
    # The part of that which the merchant may yet return: it is not settled, or a refund is due.
    waiting: int
    reimbursed: int
    needs_approval: bool
    # The entry that last paid it, so that an old statement never fits an equal amount again.
    last_paid_seq: int

    @property
    def amount(self) -> int:
        return self.owed - self.waiting

    @property
    def code(self) -> str:
        """Changes whenever what a person was shown does."""
        return _code([self.purchase, self.person, self.currency, self.amount, self.last_paid_seq])


@dataclass(frozen=True)
class Statement:
    """All of one person's claims in one currency, oldest first."""

    person: str
    currency: str
    claims: tuple[Claim, ...]

    @property
    def lines(self) -> list[Claim]:
        """What the next payment covers. What they must give back comes first."""
        ready = (claim for claim in self.claims if claim.amount and not claim.needs_approval)
        return sorted(ready, key=lambda claim: claim.amount > 0)[:MOST_AT_ONCE]

    @property
    def code(self) -> str:
        return _code([claim.code for claim in self.lines])

    @property
    def owed(self) -> int:
        return sum(claim.owed for claim in self.claims)

    @property
    def payable(self) -> int:
        return sum(claim.amount for claim in self.lines)

    @property
    def unapproved(self) -> int:
        return sum(claim.amount for claim in self.claims if claim.needs_approval)

    @property
    def waiting(self) -> int:
        return sum(claim.waiting for claim in self.claims)

    @property
    def next_payment(self) -> int:
        """Payable too, but beyond what one payment covers."""
        return self.owed - self.payable - self.unapproved - self.waiting


def statements(
    connection: Connection, trusted: Collection[str], person: str | None = None
) -> list[Statement]:
    """Everyone's, or one person's. It reads every payment: never call it under the write lock."""
    found: defaultdict[tuple[str, str], list[Claim]] = defaultdict(list)
    for purchase in _not_squared(connection, person):
        for claim in claims(read_record(connection, purchase, trusted)):
            if person in (None, claim.person):
                found[claim.person, claim.currency].append(claim)
    listed = [Statement(*whose, tuple(own)) for whose, own in sorted(found.items())]
    # Signatures cannot show that a payment's entry was deleted. The account's balance can.
    if not all(one.owed == _owed_in_all(connection, one) for one in listed):
        raise Objection("balance_differs")
    return listed


def claims(record: Record) -> Iterator[Claim]:
    for (account, currency), balance in sorted(record.balances.items()):
        if account.startswith(accounts.OWN_MONEY) and balance:
            yield _claim(record, account.removeprefix(accounts.OWN_MONEY), currency)


def approve(
    journal: Journal, transaction: Transaction, shown: Iterable[tuple[str, str | None]], actor: str
) -> list[Claim]:
    """Approve each purchase's claim, unless it has changed from the code that goes with it."""
    wanted = list(shown)
    if len(wanted) > MOST_AT_ONCE:
        raise Objection("too_many", most=MOST_AT_ONCE)
    approved = []
    for purchase, code in wanted:
        record = journal.locked_record(transaction, purchase)
        for claim in claims(record):
            if claim.person == actor:
                raise Objection("own_approval")
            if claim.needs_approval and code in (None, claim.code):
                data = _about(claim, claim.amount + claim.reimbursed)
                data["intent_hash"] = record.intent_hash
                journal.append(
                    transaction, EntryType.REIMBURSEMENT_APPROVED, purchase, data, actor=actor
                )
                approved.append(claim)
    return approved


def mark_paid(
    journal: Journal, transaction: Transaction, statement: Statement, reference: str, actor: str
) -> None:
    """Record the payment of exactly this statement, or of nothing."""
    if statement.person == actor:
        raise Objection("own_payment")
    journal.lock(transaction)
    connection, lines = transaction.connection, statement.lines
    still = all(line in claims(journal.record(connection, line.purchase)) for line in lines)
    if not (lines and still and statement.owed == _owed_in_all(connection, statement)):
        raise Objection("statement_changed")
    for line in lines:
        data = _about(line, line.amount) | {"reference": reference, "batch": statement.code}
        amounts = {
            accounts.own_money(line.person): line.amount,
            accounts.REIMBURSEMENTS: -line.amount,
        }
        postings = accounts.postings(line.currency, amounts)
        journal.append(
            transaction, EntryType.REIMBURSEMENT_PAID, line.purchase, data, postings, actor
        )


def _claim(record: Record, person: str, currency: str) -> Claim:
    account = accounts.own_money(person)
    by_type: Counter[str] = Counter()
    for entry in record.entries:
        for posting in entry.postings:
            if (posting.account, posting.currency) == (account, currency):
                by_type[entry.type] -= posting.amount
    owed, reimbursed = by_type.total(), -by_type[EntryType.REIMBURSEMENT_PAID]
    through_provider = max(
        by_type[EntryType.PAYMENT_CHARGED] + by_type[EntryType.REFUND_CONFIRMED], 0
    )
    is_final = record.ended or record.last(EntryType.PURCHASE_SETTLED) is not None
    expected = record.balances[accounts.REFUND_DUE, currency] if is_final else through_provider
    expected = min(expected, through_provider)
    # A refund counts against someone who was paid only once it has reached them.
    waiting = min(expected, max(owed, 0))

    vouched_for = 0
    if record.proposal and currency == record.intent.currency:
        by_another = record.fully_approved and set(record.approved_by.values()) != {person}
        excess = (record.last(EntryType.EXCESS_APPROVED) or {}).get("amount", 0)
        vouched_for += (
            min(record.intent.ceiling + excess, through_provider - expected) if by_another else 0
        )
    if any(entry.actor != person for entry in record.all(EntryType.PURCHASE_BOUGHT_BY_HAND)[-1:]):
        vouched_for += by_type[EntryType.PURCHASE_BOUGHT_BY_HAND]
    for approval in record.all(EntryType.REIMBURSEMENT_APPROVED):
        if (approval.data["person"], approval.data["currency"]) == (person, currency):
            vouched_for = max(vouched_for, approval.data["amount"])
    return Claim(
        purchase=record.purchase,
        person=person,
        currency=currency,
        title=record.title,
        owed=owed,
        waiting=waiting,
        reimbursed=reimbursed,
        needs_approval=owed > waiting and owed - waiting + reimbursed > vouched_for,
        last_paid_seq=max(
            (entry.seq for entry in record.all(EntryType.REIMBURSEMENT_PAID)), default=0
        ),
    )


def _not_squared(connection: Connection, person: str | None) -> list[str]:
    """Only a way to find them, oldest first: every figure is then read from signed entries."""
    name = (accounts.OWN_MONEY + (person or "")).encode()
    sums: dict[tuple[str, str, str], tuple[int, int]] = {}
    for row in connection.execute(STREAMED.where(tables.journal.c.type.in_(MOVES_OWN_MONEY))):
        if name not in row.entry:
            continue
        for posting in parsed(row).postings:
            if posting.account.startswith(accounts.OWN_MONEY):
                key = (row.purchase, posting.account, posting.currency)
                since, amount = sums.pop(key, (row.seq, 0))
                if amount + posting.amount:
                    sums[key] = (since, amount + posting.amount)
    return list(dict.fromkeys(key[0] for key in sorted(sums, key=sums.__getitem__)))


def _owed_in_all(connection: Connection, statement: Statement) -> int:
    return -accounts.balance(connection, accounts.own_money(statement.person), statement.currency)


def _about(claim: Claim, amount: int) -> Json:
    return {"person": claim.person, "amount": amount, "currency": claim.currency}


def _code(facts: list[str | int]) -> str:
    return sha256(canonical({"facts": facts}))[:CODE_LENGTH]
