"""Putting a purchase to the policy, and who may approve it at this moment."""

from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, func, select

from bot import policy
from bot.policy import Facts, Verdict
from bot.purchase.desk import Desk
from bot.purchase.purchase import Purchase
from bot.purchase.states import ENDS, State
from bot.purchase.tables import absences, purchases
from ledger import budgets
from ledger.budgets import GENERAL
from ledger.canonical import now, timestamp
from ledger.intent import Intent, open_steps
from ledger.record import Record

NOT_COMMITTED = [state.value for state in (*ENDS, State.GATHERING, State.REVIEW)]


def facts(desk: Desk, connection: Connection, intent: Intent) -> Facts:
    """Recent purchases count by their ceilings, from when they are fully approved."""
    since = timestamp(now() - timedelta(days=desk.settings.policy.window_days))

    def recent(*whose: ColumnElement[bool]) -> int:
        query = select(func.sum(purchases.c.claim)).where(
            *whose,
            purchases.c.approved_at > since,
            purchases.c.id != intent.purchase,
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
        rail=intent.rail,
        budget=intent.budget,
        budget_owner=budget.owner if budget else None,
        recent_by_person=recent(theirs),
        recent_by_team=recent(purchases.c.budget == budget.name) if budget else 0,
        recent_own_wallet=recent(theirs, purchases.c.budget == GENERAL),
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
    away = set(connection.scalars(select(absences.c.person)))
    rules, given = desk.settings.policy, record.approved_by
    return policy.eligible_now(rules, record.intent, given, away, purchase.escalated)


def waiting_for(record: Record) -> list[str]:
    """The people whom the open steps ask first."""
    intent, given = record.intent, record.approved_by
    steps = (intent.approvers[index] for index in open_steps(intent, given))
    asked = dict.fromkeys(person for step in steps for person in step.asked_first)
    return [person for person in asked if person not in given.values()]
