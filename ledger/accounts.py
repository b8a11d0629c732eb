"""The chart of accounts. A positive amount is a debit."""

from ledger.entry import Posting
from ledger.intent import Intent

EXPENSE = "expense"
FEES = "fees"
# Paid to the merchant's route, with the final cost not yet known.
PREPAID = "prepaid"
REFUND_DUE = "refund_due"
# The merchant reports a cost above what was charged.
PAYABLE = "payable"
SERVICE_COST = "service_cost"
FUNDING = "funding:"
ZINC_BALANCE = FUNDING + "zinc_balance"


def own_money(person: str) -> str:
    return f"{FUNDING}person:{person}"


def held(intent: Intent) -> str:
    return f"budget:{intent.budget}:held"


def available(intent: Intent) -> str:
    return f"budget:{intent.budget}:available"


def spent(intent: Intent) -> str:
    return f"budget:{intent.budget}:spent"


def postings(currency: str, amounts: dict[str, int]) -> list[Posting]:
    return [Posting(account=name, amount=n, currency=currency) for name, n in amounts.items()]
