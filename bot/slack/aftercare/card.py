"""The card's part about a sent order. It is drawn from the journal alone."""

from bot.messages import Said, cash, said
from bot.purchase.aftercare import receipts, requests
from bot.purchase.aftercare.milestones import CONFLICT
from bot.purchase.aftercare.wording import button
from bot.purchase.snapshot import Snapshot
from bot.purchase.states import ENDS, State
from bot.slack.views import blocks
from bot.slack.views.voice import Voice
from ledger import exceptions
from ledger.canonical import Json
from ledger.record import Record


def card_blocks(voice: Voice, snapshot: Snapshot) -> list[Json]:
    purchase, record = snapshot.purchase, snapshot.record
    if purchase.order_id is None:
        return []
    shown: list[Json] = []
    if receipt := record.last("order.received"):
        sides = blocks.fields(map(voice.markdown, _side_by_side(record, receipt)))
        shown += [blocks.DIVIDER, {"type": "section", "fields": sides}]
    kinds = {raised.data["kind"] for raised in exceptions.still_open(record)}
    notes = [said(f"after_card.{kind}") for kind in (CONFLICT, "lines_differ") if kind in kinds]
    if lines := notes + requests.described(record):
        shown.append(blocks.section("\n".join(map(voice.markdown, lines))))
    offered = (button(purchase, action) for action in _actions(snapshot, CONFLICT in kinds))
    return shown + blocks.actions(blocks.button(voice, one) for one in offered)


def _actions(snapshot: Snapshot, in_conflict: bool) -> list[str]:
    state, record = snapshot.purchase.state, snapshot.record
    receipt = record.last("order.received")
    # A reported problem can be taken back, until money has been asked for.
    undecided = receipt is None or (receipt["problem"] and not requests.of(record))
    unconfirmed = ["received"] if undecided else []
    if state == State.SUBMITTED:
        return ["track"] if requests.in_flight(record) else ["track", "cancel_order"]
    if state in ENDS:
        return ["track", *unconfirmed] if in_conflict and receipts.can_receive(record) else []
    returns = ["start_return"] if any(requests.returnable(record)) else []
    return ["track", *unconfirmed, "report_problem", *returns]


def _side_by_side(record: Record, receipt: Json) -> list[Said]:
    intent, affected = record.intent, sum(receipt["affected"])
    count, currency = sum(line.quantity for line in intent.lines), intent.currency
    return [
        said("after_card.approved", count=count, ceiling=cash(intent.ceiling, currency)),
        said(
            "after_card.charged",
            net=cash(record.charged - record.refunded, currency),
            charged=cash(record.charged, currency),
            refunded=cash(record.refunded, currency),
        ),
        said(
            f"after_card.received_{receipt['problem'] or 'all'}",
            good=count - affected,
            count=count,
            affected=affected,
        ),
    ]
