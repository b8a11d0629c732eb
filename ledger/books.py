"""Booking what a provider or merchant reports. Each call may be repeated, and books it once."""

from ledger import accounts, exceptions
from ledger.accounts import EXPENSE, FEES, PAYABLE, PREPAID, REFUND_DUE
from ledger.canonical import Json
from ledger.database import Transaction
from ledger.journal import Journal


def charge(
    journal: Journal,
    transaction: Transaction,
    purchase: str,
    *,
    amount: int,
    currency: str,
    source: str,
    reference: str,
) -> None:
    """Money left `source`. It is booked even if it is late, too large or was never authorized."""
    record = journal.locked_record(transaction, purchase)
    if any(entry.data["reference"] == reference for entry in record.all("payment.charged")):
        return
    data = {"amount": amount, "currency": currency, "reference": reference}
    # Nothing later would move a late charge out of prepaid, so it pays a debt or is due back.
    late = record.ended or record.last("purchase.settled")
    debt = min(amount, -record.balances[PAYABLE, currency])
    amounts = {PAYABLE: debt, REFUND_DUE if late else PREPAID: amount - debt, source: -amount}
    postings = accounts.postings(currency, amounts)
    journal.append(transaction, "payment.charged", purchase, data, postings)
    if currency != record.intent.currency or record.charged + amount > record.authorized:
        evidence = data | {"authorized": record.authorized}
        exceptions.flag(journal, transaction, purchase, "unauthorized_charge", evidence, reference)


def settle(
    journal: Journal, transaction: Transaction, purchase: str, *, total: int, fee: int, parts: Json
) -> None:
    """The merchant's final `total` is known. The leftover is now due back, and not yet received."""
    record = journal.locked_record(transaction, purchase)
    if record.last("purchase.settled"):
        return
    intent, cost = record.intent, total + fee
    prepaid = record.balance(PREPAID)
    # After an end, what was paid is waiting in refund due.
    leftover = prepaid + record.refund_due - cost
    amounts = {
        EXPENSE: total,
        FEES: fee,
        REFUND_DUE: max(leftover, 0) - record.refund_due,
        PAYABLE: min(leftover, 0),
        PREPAID: -prepaid,
        accounts.held(intent): -record.held,
        accounts.spent(intent): cost,
        accounts.available(intent): record.held - cost,
    }
    data = {"intent_hash": record.intent_hash, "total": total, "fee": fee, "parts": parts}
    postings = accounts.postings(intent.currency, amounts)
    journal.append(transaction, "purchase.settled", purchase, data, postings)
    if cost > intent.ceiling:
        evidence = {"cost": cost, "ceiling": intent.ceiling, "currency": intent.currency}
        exceptions.flag(journal, transaction, purchase, "above_ceiling", evidence)


def refund(
    journal: Journal,
    transaction: Transaction,
    purchase: str,
    *,
    amount: int,
    source: str,
    reference: str,
) -> None:
    """Money came back to `source`. What was not due lowers the cost, and frees that much budget."""
    record = journal.locked_record(transaction, purchase)
    if any(entry.data["reference"] == reference for entry in record.all("refund.confirmed")):
        return
    intent = record.intent
    due = min(amount, record.refund_due)
    early = min(amount - due, record.balance(PREPAID))
    beyond = amount - due - early
    amounts = {
        source: amount,
        REFUND_DUE: -due,
        PREPAID: -early,
        EXPENSE: -beyond,
        accounts.spent(intent): -beyond,
        accounts.available(intent): beyond,
    }
    data = {"amount": amount, "currency": intent.currency, "reference": reference}
    postings = accounts.postings(intent.currency, amounts)
    journal.append(transaction, "refund.confirmed", purchase, data, postings)
    if beyond:
        evidence = data | {"beyond_due": beyond}
        exceptions.flag(journal, transaction, purchase, "unexpected_refund", evidence, reference)
