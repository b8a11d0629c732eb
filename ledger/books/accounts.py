"""The chart of accounts. A positive amount is a debit."""

import unicodedata

from sqlalchemy import Connection, select

from ledger.journal.entry import Posting
from ledger.journal.tables import balances
from ledger.values.canonical import Value
from ledger.values.intent import Intent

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
# The company's money, spent outside Earmark on a purchase that was handed over.
BY_HAND = FUNDING + "by_hand"
OWN_MONEY = FUNDING + "person:"
# The other side of what the company has paid people back.
REIMBURSEMENTS = "reimbursements"


class Coding(Value):
    """Where a purchase's cost belongs. The intent gives the first, and finance may give another."""

    budget: str
    period: str | None = None
    category: str | None = None
    purpose: str | None = None


def own_money(person: str) -> str:
    return OWN_MONEY + person


def budget_key(name: str) -> str:
    """One spelling for a name in any letter case, so that no spelling has a limit of its own."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def of_budget(name: str, period: str | None, part: str) -> str:
    if period is None:
        return f"budget:{name}:{part}"
    return f"budget:{budget_key(name)}:{period}:{part}"


def budget_and_period(account: str) -> tuple[str, str] | None:
    """Whose account this is, if it belongs to a budget with a limit."""
    match account.split(":"):
        case ["budget", key, period, _]:
            return key, period
    return None


def held(intent: Intent | Coding) -> str:
    return of_budget(intent.budget, intent.period, "held")


def available(intent: Intent | Coding) -> str:
    return of_budget(intent.budget, intent.period, "available")


def spent(intent: Intent | Coding) -> str:
    return of_budget(intent.budget, intent.period, "spent")


def balance(connection: Connection, account: str, currency: str) -> int:
    """As stored, which is not signed."""
    query = select(balances.c.amount).filter_by(account=account, currency=currency)
    return connection.scalar(query) or 0


def postings(currency: str, amounts: dict[str, int]) -> list[Posting]:
    return [Posting(account=name, amount=n, currency=currency) for name, n in amounts.items()]
