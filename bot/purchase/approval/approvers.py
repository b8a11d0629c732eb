"""Putting a purchase to the policy, and who may approve it at this moment."""

from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, func, select

from bot import policy
from bot.policy import Facts, Verdict
from bot.policy.settings import OWN_WALLET
from bot.purchase.desk import Desk
from bot.purchase.purchase import Purchase
from bot.purchase.states import ENDS, State
from bot.purchase.tables import absences, purchases
from ledger.books import budgets
from ledger.books.budgets import GENERAL
from ledger.purchase.record import Record
from ledger.values.canonical import now, timestamp
from ledger.values.intent import Intent, open_steps, step_for
from payments.rails.pay_link import PayLinkRail

NOT_COMMITTED = [state.value for state in (*ENDS, State.GATHERING, State.REVIEW)]


def facts(desk: Desk, connection: Connection, intent: Intent) -> Facts:
    """Recent purchases count by their ceilings, from when they are fully approved."""
    rules = desk.settings.policy
    since = timestamp(now() - timedelta(days=rules.window_days))

    def recent(*whose: ColumnElement[bool]) -> int:
        query = select(func.sum(purchases.c.claim)).where(
            *whose,
            purchases.c.approved_at > since,
            purchases.c.id != intent.purchase,
            purchases.c.currency == intent.currency,
            purchases.c.state.not_in(NOT_COMMITTED),
        )
        return int(connection.scalar(query) or 0)

    theirs = purchases.c.requester == intent.requester
    trusted = desk.journal.keys.trusted
    budget = budgets.budgets(connection, trusted).get(intent.budget) if intent.period else None
    return Facts(
        requester=intent.requester,
        ceiling=intent.ceiling,
        currency=intent.currency,
        merchant=intent.merchant,
        category=intent.category,
        rail=OWN_WALLET if intent.rail == PayLinkRail.name else intent.rail,
        budget=intent.budget,
        budget_owner=budget.owner if budget else None,
        recent_by_person=recent(theirs),
        recent_by_team=recent(purchases.c.budget == budget.name) if budget else 0,
        recent_own_wallet=recent(theirs, purchases.c.budget == GENERAL),
        line_categories=tuple(policy.categorize(rules, line.title) for line in intent.lines),
    )


def refresh_groups(desk: Desk, intent: Intent) -> None:
    with desk.database.read() as connection:
        needed = policy.groups_needed(desk.settings.policy, facts(desk, connection, intent))
    desk.groups.refresh(needed)


def verdict(desk: Desk, connection: Connection, intent: Intent) -> Verdict:
    """What today's policy says, which may not be what it said when the intent was made."""
    return policy.decide(desk.settings.policy, facts(desk, connection, intent), desk.groups.members)


def is_stricter(purchase: Purchase, intent: Intent, today: Verdict) -> bool:
    """Whether the intent's approvers no longer suffice, as when a sister cart was approved."""
    other_rule = today.rule != purchase.rule and len(today.steps) > 1
    return bool(today.blocked) or other_rule or len(today.steps) > len(intent.approvers)


def may_decide(desk: Desk, connection: Connection, record: Record, person: str) -> bool:
    """Named in the intent, and not since taken off the list."""
    intent = record.intent
    if person == intent.requester:
        return True
    if not any(person in step.any_of for step in intent.approvers):
        return False
    today = facts(desk, connection, intent)
    return policy.still_listed(desk.settings.policy, today, desk.groups.members, person)


def eligible(desk: Desk, connection: Connection, purchase: Purchase, record: Record) -> list[str]:
    """Whose approval would count now: stand-ins only for the absent, others once escalated."""
    rules, given = desk.settings.policy, record.approved_by
    return policy.eligible_now(rules, record.intent, given, _away(connection), purchase.escalated)


def still_holds_step(
    desk: Desk,
    connection: Connection,
    purchase: Purchase,
    record: Record,
    today: Verdict,
    person: str,
) -> bool:
    """Being listed elsewhere in today's chain does not make up for being taken off this stage."""
    intent = record.intent
    stage = intent.approvers[step_for(intent, record.approved_by, person) or 0].stage
    steps = [step for step in today.steps if step.stage == stage]
    rules, away = desk.settings.policy, _away(connection)
    listed = (policy.eligible(rules, step, away, purchase.escalated) for step in steps)
    return not steps or any(person in people for people in listed)


def may_spend(desk: Desk, connection: Connection, intent: Intent) -> bool:
    """Whether the requester is still a member of the intent's budget."""
    if intent.period is None:
        return True
    budget = budgets.budgets(connection, desk.journal.keys.trusted).get(intent.budget)
    return budget is not None and budget.includes(intent.requester)


def _away(connection: Connection) -> set[str]:
    return set(connection.scalars(select(absences.c.person)))


def waiting_for(record: Record) -> list[str]:
    """The people whom the open steps ask first."""
    intent, given = record.intent, record.approved_by
    steps = (intent.approvers[index] for index in open_steps(intent, given))
    asked = dict.fromkeys(person for step in steps for person in step.asked_first)
    return [person for person in asked if person not in given.values()]
