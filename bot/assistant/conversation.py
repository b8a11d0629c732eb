"""What a message does: start a purchase, correct one, stop one, or only get an answer."""

from dataclasses import replace

from bot.assistant import (
    corrections,
    memory,
    order_questions,
    replies,
    scope,
    spending,
    standing_orders,
)
from bot.assistant.turn import Turn
from bot.messages import Phrase, people, phrase
from bot.purchase import endings, trace
from bot.purchase.approval import decisions
from bot.purchase.cart import edits, hand_over, naming
from bot.purchase.cart.draft import Draft
from bot.purchase.company import Company
from bot.purchase.market import Market
from bot.purchase.notices import Audience, Button, Refused
from bot.purchase.order.wording import button as order_button
from bot.purchase.purchase import Purchase
from bot.purchase.spend import subscriptions
from bot.purchase.states import ENDS, State
from bot.purchase.store import Store
from commerce.merchant import Traits
from ledger.journal.database import Transaction


def respond(
    store: Store, company: Company, market: Market, transaction: Transaction, turn: Turn
) -> None:
    request = turn.request
    mine = [purchase for purchase in turn.about if purchase.requester == turn.person]
    carts = scope.open_carts(turn.about, turn.person, turn.in_thread)
    if not (turn.addressed or mine or request.act in ("change", "cancel", "status")):
        return
    if request.preferences:
        memory.remember(store, company.settings, transaction, turn)
    if request.act != "cancel" and _answers_which_line(store, transaction, turn, carts):
        return
    # In a thread the words are about its own request; elsewhere only an answer to its question is.
    asking = (
        one for one in carts if turn.in_thread or (one.draft.ask and not turn.audience.thread)
    )
    spend = next((one for one in asking if one.draft.spend), None)
    carts = [one for one in carts if turn.in_thread or not one.draft.spend]
    match request.act:
        case "change" if spend:
            _correct_spend(store, company, market, transaction, turn, spend)
        case "buy" | "spend" | "claim" if spend and turn.in_thread:
            _correct_spend(store, company, market, transaction, turn, spend)
        case "buy" | "spend" | "claim" if turn.in_thread and turn.about[0].draft.spend:
            store.notices.tell(transaction, turn.audience.privately(), phrase("spend.use_the_task"))
        case "spend" | "claim" if turn.addressed:
            _spend(store, company, market, transaction, turn)
        case "cancel" if spend:
            _stop(store, transaction, turn, [spend])
        case "buy" if carts and _adds_to(carts[0], turn):
            _correct(store, transaction, turn, scope.carts_meant(request, carts))
        case "buy":
            _buy(store, market, transaction, turn)
        case "change" if carts and (meant := scope.carts_meant(request, carts)):
            _correct(store, transaction, turn, meant)
        case "cancel" if request.standing:
            standing_orders.show(
                store, transaction, turn.audience.privately(), phrase("standing.heading")
            )
        case "cancel" if live := [cart for cart in carts if cart.state not in ENDS]:
            _stop(store, transaction, turn, live if turn.in_thread else scope.latest_family(live))
        case "change" | "cancel":
            _no_cart(store, company, transaction, turn, mine, bool(carts))
        case "status":
            order_questions.respond(store, company, transaction, turn)
        case "other":
            _other(store, market, transaction, turn, carts, bool(mine))


def explain(
    store: Store, market: Market, transaction: Transaction, audience: Audience, *first: Phrase
) -> None:
    """It offers only what is set up."""
    sells = next(market.merchants(), None) is not None
    lines = [*first, *([phrase("help.text")] if sells else []), phrase("help.spend")]
    lines += [phrase("help.wallet")] if market.wallet else []
    forms = {"new_request": "open_form"} if sells else {}
    buttons = tuple(
        Button(label=phrase(f"button.{label}"), action=action, value=audience.language)
        for action, label in (forms | {"new_spend": "new_spend"}).items()
    )
    store.notices.tell(transaction, audience, *lines, buttons=buttons)


def _spend(
    store: Store, company: Company, market: Market, transaction: Transaction, turn: Turn
) -> None:
    purchase = turn.new_purchase(spending.new_draft(turn.request))
    if file := turn.attachment:
        spending.attach(
            store.journal, transaction, company.settings, purchase.draft, file, market.currency
        )
    if store.add(transaction, purchase):
        trace.write(transaction, purchase.id, turn.reading)


def _correct_spend(
    store: Store,
    company: Company,
    market: Market,
    transaction: Transaction,
    turn: Turn,
    found: Purchase,
) -> None:
    purchase = store.lock(transaction, found.id)
    to_commands = spending.commands_for if turn.attachment else spending.correction
    edits.change(store, transaction, purchase, to_commands(purchase.draft, turn.request))
    if file := turn.attachment:
        spending.attach(
            store.journal, transaction, company.settings, purchase.draft, file, market.currency
        )
    purchase.draft.reply = True
    trace.write(transaction, purchase.id, turn.reading)
    store.save(transaction, purchase)


def _adds_to(cart: Purchase, turn: Turn) -> bool:
    ask, request = cart.draft.ask, turn.request
    answers = bool(ask and ask.expects and ask.expects.topic == "item")
    answers = answers and turn.audience.thread is None
    return (turn.in_thread or answers) and not (request.schedule or request.repeat_last)


def _buy(store: Store, market: Market, transaction: Transaction, turn: Turn) -> None:
    request = turn.request
    draft = corrections.new_draft(request)
    if request.repeat_last:
        draft = memory.last_time(store, transaction, turn)
    shops = naming.direct(market, draft, turn.text)
    by_hand = _why_by_hand(turn, draft, shops)
    if request.schedule and not by_hand:
        standing_orders.create(store, transaction, turn, draft)
        return
    memory.apply(transaction, turn.person, draft)
    purchase = turn.new_purchase(draft)
    if by_hand:
        endings.end(store, transaction, purchase, State.HANDED_OVER, by_hand)
        if request.schedule:
            store.notices.tell(transaction, turn.audience, phrase("standing.not_for_meals"))
        if shops:
            links = tuple(hand_over.link_to(shop, None, n) for n, shop in enumerate(shops[:5]))
            store.notices.tell(transaction, turn.audience, phrase("shop.cart_empty"), buttons=links)
    if store.add(transaction, purchase):
        trace.write(transaction, purchase.id, turn.reading)


def _why_by_hand(turn: Turn, draft: Draft, shops: list[Traits]) -> Phrase | None:
    if len(shops) > 1:
        return phrase("ending.shop_handed_over", why=phrase("stopped.comparison"))
    if draft.shop and naming.COUPONS.search(turn.text):
        return phrase("ending.shop_handed_over", why=phrase("stopped.coupon", shop=draft.shop))
    return phrase("ending.no_meals") if draft.meal and not draft.shop else None


def _stop(store: Store, transaction: Transaction, turn: Turn, carts: list[Purchase]) -> None:
    for purchase in store.lock_all(transaction, carts):
        if purchase.draft.spend and purchase.state == State.APPROVED:
            raise Refused(
                phrase("subscription.press_to_end"), subscriptions.button(purchase, "end")
            )
        decisions.cancel(store, transaction, purchase, turn.person)
        store.save(transaction, purchase)
    names = ", ".join(cart.draft.name for cart in carts)
    stopped = "spend.stopped" if carts[0].draft.spend else "notice.stopped"
    store.notices.tell(transaction, turn.audience, phrase(stopped, what=names))
    families = {cart.family for cart in carts}
    for sent in (one for one in turn.about if one.family in families and one.order_id):
        if sent.state not in ENDS:
            line = phrase("notice.part_already_sent", id=sent.id)
            store.notices.tell(transaction, turn.audience, line, buttons=_cancel_order(sent))
    if any(cart.origin.startswith("standing:") for cart in carts):
        standing_orders.show(
            store, transaction, turn.audience.privately(), phrase("standing.goes_on")
        )


def _answers_which_line(
    store: Store, transaction: Transaction, turn: Turn, carts: list[Purchase]
) -> bool:
    for cart in carts:
        pending = cart.draft.ask.pending if cart.draft.ask else None
        line = scope.line_answered(cart.draft.wants, turn.text) if pending else None
        # A whole new correction, such as "remove the pens", is no answer.
        restated = any(c.kind not in ("add", "refine", "replace") for c in turn.request.changes)
        if pending and line is not None and not restated:
            _correct(store, transaction, replace(turn, request=pending), [cart], line)
            return True
    return False


def _correct(
    store: Store,
    transaction: Transaction,
    turn: Turn,
    carts: list[Purchase],
    line: int | None = None,
) -> None:
    request = turn.request
    for purchase in store.lock_all(transaction, carts):
        fresh = purchase.state == State.EXPIRED
        if fresh:
            purchase = decisions.quote_again(store, transaction, purchase, turn.person)
        replies.correct(store, transaction, purchase, request, line)
        memory.apply(transaction, turn.person, purchase.draft)
        purchase.draft.reply = not fresh
        if purchase.draft.ask and not fresh:
            store.notices.tell(transaction, turn.audience, phrase("notice.question"))
        trace.write(transaction, purchase.id, turn.reading)
        store.save(transaction, purchase)


def _no_cart(
    store: Store,
    company: Company,
    transaction: Transaction,
    turn: Turn,
    mine: list[Purchase],
    has_carts: bool,
) -> None:
    """The words were for no open cart: say what they might have been for."""
    if turn.in_thread and turn.about and not mine:
        raise Refused(phrase("refused.requester_only", requester=people(turn.about[0].requester)))
    words = next((change.target for change in turn.request.changes if change.target), "")
    meant = [one for one in mine if not words or scope.cart_closeness(one, words)]
    latest = meant[0] if meant else None
    ended = latest is not None and latest.state in ENDS
    has_standing = standing_orders.listed(transaction.connection, turn.person)
    if has_standing and (latest is None or (ended and not latest.order_id)):
        standing_orders.show(
            store, transaction, turn.audience.privately(), phrase("standing.use_buttons")
        )
    elif turn.request.act == "cancel" and not (ended and turn.in_thread):
        order_questions.cancel(store, company, transaction, turn)
    elif latest is None:
        no_line = phrase("refused.no_such_line", words=words)
        raise Refused(no_line if has_carts else phrase("refused.no_cart"))
    elif ended:
        raise Refused(phrase("refused.ended"), decisions.quote_again_button(latest))
    else:
        raise Refused(phrase("refused.already_sent"), *_cancel_order(latest))


def _cancel_order(sent: Purchase) -> tuple[Button, ...]:
    return (
        (order_button(sent, "cancel_order"),)
        if sent.state == State.SUBMITTED and sent.order_id
        else ()
    )


def _other(
    store: Store,
    market: Market,
    transaction: Transaction,
    turn: Turn,
    carts: list[Purchase],
    is_theirs: bool,
) -> None:
    topic, audience = turn.request.topic, turn.audience
    if topic == "yes" and (is_theirs or turn.addressed):
        line = phrase("notice.typing_yes" if carts else "notice.use_the_button")
        store.notices.tell(transaction, audience.privately(), line)
    elif topic in ("thanks", "remember") and (turn.request.preferences or topic == "thanks"):
        return
    elif topic == "unsupported":
        store.notices.tell(transaction, audience, phrase("notice.unsupported"))
    elif turn.addressed and carts and turn.in_thread and topic != "help":
        store.notices.tell(transaction, audience.privately(), phrase("notice.how_to_correct"))
    elif turn.addressed:
        explain(
            store,
            market,
            transaction,
            audience,
            *([] if topic == "help" else [phrase("help.unsure")]),
        )
