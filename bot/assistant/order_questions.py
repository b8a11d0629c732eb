"""Messages about an order that has been sent: which order is meant, and what is asked of it."""

from sqlalchemy import Connection, select

from bot.assistant.turn import Turn
from bot.messages import phrase
from bot.purchase.approval.decisions import require_requester
from bot.purchase.company import Company
from bot.purchase.notices import Audience, Refused, Row
from bot.purchase.order import access, answers, deliveries, requests, tracking
from bot.purchase.order.tables import orders
from bot.purchase.order.wording import button, naming, stacked
from bot.purchase.purchase import Purchase
from bot.purchase.states import State
from bot.purchase.store import Store
from bot.purchase.tables import purchases
from ledger.journal.database import Transaction
from ledger.journal.entry_types import EntryType

# The button that does, for one order, what a message asked.
ACTIONS = {
    "track": "track",
    "late": "check_late",
    "received": "received",
    "problem": "report_problem",
    "return": "start_return",
    "cancel": "cancel_order",
}
MOST_LISTED = 20
OVER = ("arrived", "cancelled", "failed")


def respond(store: Store, company: Company, transaction: Transaction, turn: Turn) -> None:
    topic = turn.request.topic if turn.request.topic in ACTIONS else "track"
    _respond(store, company, transaction, turn, str(topic))


def cancel(store: Store, company: Company, transaction: Transaction, turn: Turn) -> None:
    """For "cancel" when the speaker has no open cart here."""
    _respond(store, company, transaction, turn, "cancel")


def list_orders(
    store: Store, company: Company, transaction: Transaction, audience: Audience
) -> None:
    found = access.open_orders(store, company, transaction.connection, audience.person, own=False)
    if len(found) == 1:
        answers.ask(store, transaction, found[0], audience, "track")
    else:
        _list(store, transaction, audience, found, "track")


def _respond(
    store: Store, company: Company, transaction: Transaction, turn: Turn, topic: str
) -> None:
    connection, audience = transaction.connection, turn.audience
    if turn.in_thread and turn.about:
        meant = _in_thread(store, company, connection, turn)
    else:
        meant = _elsewhere(store, company, connection, turn.person, topic)
        # With no thread, this is a direct message or a command, and nobody else sees the reply.
        audience = audience.privately() if audience.thread else audience
    if topic == "cancel" and not meant:
        raise Refused(phrase("refused.no_cart"))
    # Outside its thread, a bare "cancel" is too little to cancel an order on.
    unsure = topic == "cancel" and not turn.in_thread and meant[0].state == State.SUBMITTED
    if turn.in_thread and topic in ("track", "late"):
        for purchase in reversed(meant):
            _act(store, transaction, purchase, audience, topic)
    elif (
        len(meant) == 1
        and topic == "received"
        and not _all_is_meant(store, connection, turn, meant[0])
    ):
        offer = tuple(button(meant[0], action) for action in ("received", "report_problem"))
        store.notices.tell(
            transaction, audience, phrase("after.all_received", id=meant[0].id), buttons=offer
        )
    elif len(meant) == 1 and not unsure:
        _act(store, transaction, meant[0], audience, topic)
    else:
        _list(
            store, transaction, audience.privately() if audience.thread else audience, meant, topic
        )


def _all_is_meant(store: Store, connection: Connection, turn: Turn, purchase: Purchase) -> bool:
    """Words such as "the pens arrived" are a receipt only where they can mean nothing else."""
    record = store.journal.record(connection, purchase.id)
    if record.proposal is None or turn.person != purchase.requester:
        return True
    problem = (record.last(EntryType.ORDER_RECEIVED) or {}).get("problem")
    return turn.in_thread and len(record.intent.lines) == 1 and not problem


def _in_thread(
    store: Store, company: Company, connection: Connection, turn: Turn
) -> list[Purchase]:
    visible = [
        one for one in turn.about if access.may_see(store, company, connection, one, turn.person)
    ]
    if not visible:
        raise Refused(phrase("after_refused.not_yours"))
    live = [one for one in visible if one.state in access.UNDER_WAY]
    return live or [one for one in visible if one.order_id][:1] or visible[:1]


def _elsewhere(
    store: Store, company: Company, connection: Connection, person: str, topic: str
) -> list[Purchase]:
    found = access.open_orders(store, company, connection, person, own=True)
    if topic == "cancel":
        return [one for one in found if one.state == State.SUBMITTED] or found[:1]
    if topic not in ("track", "late"):
        return [one for one in found if one.state in access.UNDER_WAY]
    over = select(orders.c.purchase).where(
        orders.c.purchase.in_([one.id for one in found]), orders.c.progress.in_(OVER)
    )
    done = set(connection.scalars(over))
    ever = purchases.c.id.in_(select(orders.c.purchase))
    return (
        [one for one in found if one.id not in done]
        or found
        or access.open_orders(store, company, connection, person, own=False)
        or store.find(connection, purchases.c.requester == person, ever)[:1]
    )


def _act(
    store: Store, transaction: Transaction, found: Purchase, audience: Audience, topic: str
) -> None:
    audience = audience.about(found)
    if found.draft.spend:
        store.notices.tell(transaction, audience, phrase("spend.see_card", id=found.id))
        return
    if topic in ("track", "late"):
        answers.ask(store, transaction, found, audience, "late" if topic == "late" else "track")
        return
    purchase = store.lock(transaction, found.id)
    require_requester(purchase, audience.person)
    if topic == "received":
        deliveries.confirm(store, transaction, purchase, audience)
    elif topic == "cancel":
        requests.cancel(store, transaction, purchase, audience.person)
        store.notices.tell(transaction, audience, phrase("after.cancelling"))
    else:
        # Slack opens a form only on a click.
        requests.placed_record(store, transaction, purchase, audience.person)
        offer = (button(purchase, ACTIONS[topic]),)
        line = phrase(f"after.offer_{topic}", id=purchase.id)
        store.notices.tell(transaction, audience, line, buttons=offer)
    store.save(transaction, purchase)


def _list(
    store: Store, transaction: Transaction, audience: Audience, found: list[Purchase], topic: str
) -> None:
    rows = []
    for purchase in found[:MOST_LISTED]:
        lines = [naming(store.journal.record(transaction.connection, purchase.id).intent)]
        if last := tracking.last_known(transaction.connection, purchase.id):
            lines.append(
                phrase("after.last_known", progress=phrase(f"progress.{last[0]}"), at=last[1])
            )
        rows.append(Row(line=stacked(lines), buttons=(button(purchase, ACTIONS[topic]),)))
    heading = "after.open_orders" if topic == "track" else "after.which_order"
    more = [phrase("after.newest_only", count=MOST_LISTED)] if len(found) > MOST_LISTED else []
    store.notices.tell(
        transaction, audience, phrase(heading if rows else "after.no_orders"), *rows, *more
    )
