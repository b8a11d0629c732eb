"""Finance's entries, written on the ledger's test office."""

from datetime import date

from ledger.books import budgets, recoding, reimbursements
from ledger.books.accounts import Coding
from ledger.values.canonical import now
from tests.support.ledger_office import BOTH, PURCHASE

LUNCH = "PMEAX2345"


def buy_approved(office, purchase=PURCHASE):
    """The reference purchase up to its settlement, approved by a second person."""
    intent_hash = office.approved(purchase, approvers=BOTH)
    office.approve(intent_hash, "UAPPROVER", purchase)
    office.redeem(office.release(intent_hash, purchase))
    office.charge(purchase=purchase)
    office.settle(purchase=purchase)


def by_hand(office, purchase=LUNCH, actor="UFINANCE", budget="general", **changes):
    facts = {
        "requester": "UREQUESTER",
        "merchant": "Noodle Bar",
        "description": "Lunch",
        "total": 4000,
        "currency": "USD",
        "paid_by": "UREQUESTER",
        "bought_on": date(2026, 1, 5),
    }
    bought = recoding.ByHand(**facts | changes)
    office.do(recoding.record_by_hand, purchase, bought, Coding(budget=budget), actor)


def new_budget(office, name, amount=10_000):
    facts = {"currency": "USD", "period": "year", "time_zone": "UTC", "owner": "UAPPROVER"}
    budget = budgets.Budget(name=name, amount=amount, **facts)
    office.do(budgets.set_budget, budget, "UFINANCE")
    return Coding(budget=name, period=budgets.period_of(budget, now()))


def statements(office):
    with office.database.read() as connection:
        return reimbursements.statements(connection, office.keys.trusted)


def statement(office):
    (only,) = statements(office)
    return only


def pay(office, shown=None, actor="UFINANCE"):
    office.do(reimbursements.mark_paid, shown or statement(office), "", actor)


def approve(office, *purchases, actor="UFINANCE"):
    return office.do(reimbursements.approve, dict.fromkeys(purchases).items(), actor)
