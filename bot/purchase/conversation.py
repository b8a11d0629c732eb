"""What a message does: start a purchase, correct one, stop one, or only get an answer."""

from collections.abc import Sequence

from bot.messages import people, said
from bot.purchase import corrections, decisions, editing, endings, memory, standing, trace
from bot.purchase.aftercare import enquiries
from bot.purchase.desk import Desk
from bot.purchase.notices import Button, Refused
from bot.purchase.purchase import Purchase
from bot.purchase.states import ENDS, UNSENT, State
from bot.purchase.turn import Turn
from ledger.database import Transaction

CHANGEABLE = UNSENT | {State.SUBMITTING}


def respond(desk: Desk, transaction: Transaction, turn: Turn) -> None:
    request = turn.request
    mine = [purchase for purchase in turn.about if purchase.requester == turn.person]
    carts = open_carts(turn.about, turn.person, turn.in_thread)
    if not (turn.addressed or mine or request.act in ("change", "cancel", "status")):
        return
    if request.preferences:
        memory.remember(desk, transaction, turn)
    match request.act:
        case "buy" if carts and _adds_to(carts[0], turn):
            _correct(desk, transaction, turn, carts)
        case "buy":
            _buy(desk, transaction, turn)
        case "change" if carts:
            _correct(desk, transaction, turn, carts)
        case "cancel" if carts:
            for cart in carts:
                purchase = desk.store.lock(transaction, cart.id)
                decisions.cancel(desk, transaction, purchase, turn.person)
                desk.store.save(transaction, purchase)
            desk.notices.tell(transaction, turn.audience, said("notice.stopped"))
        case "change" | "cancel":
            _no_cart(desk, transaction, turn, mine)
        case "status":
            enquiries.respond(desk, transaction, turn)
        case "other":
            _other(desk, transaction, turn, carts)


def open_carts(about: Sequence[Purchase], person: str, in_thread: bool) -> list[Purchase]:
    """The carts that this person's words could change. Outside a thread, only their latest."""
    mine = [purchase for purchase in about if purchase.requester == person]
    latest = [one for one in mine if in_thread or one.family == mine[0].family]
    live = [purchase for purchase in latest if purchase.state in CHANGEABLE]
    # A correction that comes after the expiry starts the same cart afresh.
    return live or [one for one in mine[:1] if in_thread and one.state == State.EXPIRED]


def help_buttons() -> tuple[Button, ...]:
    return (Button(label=said("button.open_form"), action="new_request"),)


def _adds_to(cart: Purchase, turn: Turn) -> bool:
    ask, request = cart.draft.ask, turn.request
    answers = bool(ask and ask.expects and ask.expects.topic == "item")
    answers = answers and turn.audience.thread is None
    return (turn.in_thread or answers) and not (request.schedule or request.repeat_last)


def _buy(desk: Desk, transaction: Transaction, turn: Turn) -> None:
    request = turn.request
    draft = corrections.new_draft(request)
    if request.repeat_last:
        draft = memory.last_time(desk, transaction, turn)
    if request.schedule and not _is_meal(turn):
        standing.create(desk, transaction, turn, draft)
        return
    memory.apply(transaction, turn.person, draft)
    purchase = turn.new_purchase(draft)
    if _is_meal(turn):
        endings.end(desk, transaction, purchase, State.HANDED_OVER, said("ending.no_meals"))
    if desk.store.add(transaction, purchase):
        trace.write(transaction, purchase.id, turn.reading)


def _is_meal(turn: Turn) -> bool:
    request = turn.request
    return bool(request.meal or request.cuisine or request.nearby or request.within_metres)


def _correct(desk: Desk, transaction: Transaction, turn: Turn, carts: list[Purchase]) -> None:
    """Where a request was split, the correction goes to the part whose line it names."""
    request = turn.request
    words = next((change.target for change in request.changes if change.target), None)
    if words:
        carts = sorted(carts, key=lambda cart: -_closeness(cart, words))
    elif len(carts) > 1 and any(c.kind not in ("add", "cheaper") for c in request.changes):
        asking = [cart for cart in carts if cart.draft.ask]
        if len(asking) != 1:
            raise Refused(said("refused.which_purchase"))
        carts = asking
    for_all = not words and all(change.kind == "cheaper" for change in request.changes)
    for cart in carts if for_all and not request.items else carts[:1]:
        purchase = desk.store.lock(transaction, cart.id)
        fresh = purchase.state == State.EXPIRED
        if fresh:
            purchase = decisions.quote_again(desk, transaction, purchase, turn.person)
        editing.correct(desk, transaction, purchase, request)
        memory.apply(transaction, turn.person, purchase.draft)
        purchase.draft.reply = not fresh
        if purchase.draft.ask and not fresh:
            desk.notices.tell(transaction, turn.audience, said("notice.question"))
        trace.write(transaction, purchase.id, turn.reading)
        desk.store.save(transaction, purchase)


def _closeness(cart: Purchase, words: str) -> float:
    return max((corrections.closeness(want, words) for want in cart.draft.wants), default=0)


def _no_cart(desk: Desk, transaction: Transaction, turn: Turn, mine: list[Purchase]) -> None:
    if turn.in_thread and turn.about and not mine:
        raise Refused(said("refused.requester_only", requester=people(turn.about[0].requester)))
    latest = mine[0] if mine else None
    if turn.request.act == "cancel" and not (latest and latest.state in ENDS and turn.in_thread):
        enquiries.cancel(desk, transaction, turn)
    elif latest and latest.state in ENDS:
        raise Refused(said("refused.ended"), decisions.quote_again_button(latest))
    else:
        raise Refused(said("refused.already_sent" if latest else "refused.no_cart"))


def _other(desk: Desk, transaction: Transaction, turn: Turn, carts: list[Purchase]) -> None:
    topic, audience = turn.request.topic, turn.audience
    if topic == "yes" and (carts or turn.addressed):
        desk.notices.tell(transaction, audience.privately(), said("notice.typing_yes"))
    elif topic in ("thanks", "remember") and (turn.request.preferences or topic == "thanks"):
        return
    elif topic == "unsupported":
        desk.notices.tell(transaction, audience, said("notice.unsupported"))
    elif turn.addressed and carts and turn.in_thread and topic != "help":
        desk.notices.tell(transaction, audience.privately(), said("notice.how_to_correct"))
    elif turn.addressed:
        lines = [said("help.text")] if topic == "help" else [said("help.unsure"), said("help.text")]
        desk.notices.tell(transaction, audience, *lines, buttons=help_buttons())
