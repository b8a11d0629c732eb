"""Whose money pays: the rail and the budget, by the request, the policy and membership."""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from bot.messages import cash, phrase
from bot.purchase.cart.draft import Ask, Choice, Draft
from bot.purchase.desk import Desk
from bot.purchase.notices import Audience
from bot.purchase.purchase import Purchase
from bot.purchase.states import State
from bot.purchase.store import DRAW
from bot.purchase.tables import purchases
from bot.runtime.jobs import Job
from ledger.books import budgets
from ledger.books.budgets import GENERAL, Budget
from ledger.journal.database import Transaction
from ledger.values.canonical import now
from ledger.values.intent import Intent
from payments.rails.issuing.rail import IssuingRail
from payments.rails.link.rail import LinkRail
from payments.rails.pay_link import PayLinkRail

WALLET = LinkRail.name
MOST_CHOICES = 4


@dataclass(frozen=True)
class Source:
    rail: str
    budget: Budget | None = None

    @property
    def name(self) -> str:
        return self.budget.name if self.budget else GENERAL

    @property
    def period(self) -> str | None:
        return budgets.period_of(self.budget, now()) if self.budget else None


def budgets_of(desk: Desk, connection: Connection, person: str) -> list[Budget]:
    """Those that name the person come before those that are for everyone."""
    known = budgets.budgets(connection, desk.journal.keys.trusted).values()
    return sorted((b for b in known if b.includes(person)), key=lambda b: person not in b.members)


def choose(desk: Desk, person: str, draft: Draft, currency: str | None = None) -> Source | Ask:
    """A rail or budget that cannot serve is said here, before any card."""
    policy, currency = desk.settings.policy, currency or desk.merchant.currency
    shop = desk.shops.listed.get(draft.shop) if draft.shop else None
    at_cashier = shop is not None and shop.pays == "link"
    by_default = not (draft.pay_from or at_cashier or policy.default_rail == WALLET)
    if not (draft.pay_from == "company" or by_default):
        return Source(PayLinkRail.name if at_cashier else WALLET)
    rail: str = policy.company_rail if draft.pay_from else policy.default_rail
    if shop:
        rail = IssuingRail.name
    with desk.database.read() as connection:
        theirs = budgets_of(desk, connection, person)
    usable = [budget for budget in theirs if budget.currency == currency]
    wanted = (draft.budget_name or "").casefold()
    named = [budget for budget in theirs if budget.name.casefold() == wanted] or [
        budget for budget in (theirs if wanted else usable[:1]) if wanted in budget.name.casefold()
    ]
    if shop and (at_cashier or rail not in desk.rails):
        question, usable = phrase(f"ask.no_company_{shop.pays}", shop=shop.name), []
    elif not shop and rail not in desk.routes:
        question, usable = phrase("ask.rail_cannot_serve"), []
    elif len(named) != 1:
        question = phrase("ask.which_budget" if usable else "ask.no_budget")
    elif named[0].currency != currency:
        theirs_is = named[0].currency
        question = phrase("ask.budget_currency", name=named[0].name, has=theirs_is, needs=currency)
    else:
        return Source(rail, named[0])
    choices = [
        Choice(label=phrase("choice.budget", name=budget.name), field="source", value=budget.name)
        for budget in usable[:MOST_CHOICES]
    ]
    own = Choice(label=phrase("choice.own_wallet"), field="source")
    return Ask(question=question, choices=[*choices, own])


def report_shortfall(
    desk: Desk, transaction: Transaction, purchase: Purchase, intent: Intent, left: int, person: str
) -> None:
    """An approval did not fit the budget. Its approver, the requester and the owner all hear."""
    ceiling, has = cash(intent.ceiling, intent.currency), cash(left, intent.currency)
    line = phrase(
        "budget.too_little", id=purchase.id, name=intent.budget, left=has, ceiling=ceiling
    )
    owner = budgets.budgets(transaction.connection, desk.journal.keys.trusted)[intent.budget].owner
    for told in dict.fromkeys((person, intent.requester, owner)):
        once = None if told == person else f"shortfall:{purchase.id}:{intent.revision}:{told}"
        to = Audience(person=told, language=purchase.language)
        desk.notices.tell(transaction, to, line, once=once)


def report_hold(desk: Desk, transaction: Transaction, intent: Intent) -> None:
    """Redraw the budget's waiting carts, and tell its owner once at 80% and once at 100%."""
    connection, trusted = transaction.connection, desk.journal.keys.trusted
    budget = budgets.budgets(connection, trusted).get(intent.budget) if intent.period else None
    if budget is None or intent.period is None:
        return
    waiting = select(purchases.c.id).filter_by(budget=budget.name, state=State.REVIEW.value)
    for purchase_id in connection.scalars(waiting).all():
        desk.jobs.enqueue(transaction, Job(DRAW, purchase_id))
    standing = budgets.standing(connection, trusted, budget, intent.period)
    if percent := budgets.crossed(standing):
        line = phrase(
            "budget.alert",
            name=budget.name,
            period=intent.period,
            percent=percent,
            left=cash(standing.left, budget.currency),
            limit=cash(standing.limit, budget.currency),
        )
        once = f"budget:{budget.name}:{intent.period}:{standing.limit}:{percent}"
        desk.notices.tell(transaction, Audience(person=budget.owner), line, once=once)
