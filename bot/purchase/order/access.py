"""Who may see an order: its requester, its approvers and finance."""

from sqlalchemy import Connection, or_, select, true

from bot.messages import phrase
from bot.purchase.approval.approvers import may_decide
from bot.purchase.desk import Desk
from bot.purchase.notices import Refused
from bot.purchase.order.tables import orders
from bot.purchase.purchase import Purchase
from bot.purchase.states import State
from bot.purchase.tables import purchases

UNDER_WAY = (State.SUBMITTING, State.UNKNOWN, State.SUBMITTED, State.PLACED, State.SETTLED)


def is_finance(desk: Desk, person: str) -> bool:
    return person in desk.settings.finance.members


def may_see(desk: Desk, connection: Connection, purchase: Purchase, person: str) -> bool:
    if person == purchase.requester or is_finance(desk, person):
        return True
    record = desk.journal.record(connection, purchase.id)
    if record.proposal is None:
        return False
    return person in record.approved_by.values() or (
        any(person in step.asked_first for step in record.intent.approvers)
        and may_decide(desk, connection, record, person)
    )


def require_sight(desk: Desk, connection: Connection, purchase: Purchase, person: str) -> None:
    if not may_see(desk, connection, purchase, person):
        raise Refused(phrase("after_refused.not_yours"))


def open_orders(desk: Desk, connection: Connection, person: str, own: bool) -> list[Purchase]:
    """Newest first: this person's own, or all that they may see."""
    watched = select(orders.c.purchase).where(~orders.c.closed)
    unsettled = [state.value for state in UNDER_WAY if state != State.SETTLED]
    is_open = purchases.c.state.in_(unsettled) | purchases.c.id.in_(watched)
    whose = [purchases.c.requester == person]
    if not own:
        named = watched.where(orders.c.approvers.contains(f" {person} ", autoescape=True))
        whose.append(true() if is_finance(desk, person) else purchases.c.id.in_(named))
    found = desk.store.find(connection, is_open, or_(*whose))
    return [purchase for purchase in found if may_see(desk, connection, purchase, person)]
