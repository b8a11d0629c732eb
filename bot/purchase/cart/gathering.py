"""The steps before a card: ask what is unclear, search, choose, quote."""

from datetime import timedelta

from bot.messages import phrase
from bot.purchase import endings, trace
from bot.purchase.cart import places, proposal, questions, search, shopping, sources
from bot.purchase.cart.draft import Ask, Draft, WantedItem
from bot.purchase.desk import Desk
from bot.purchase.notices import Audience
from bot.purchase.purchase import Purchase
from bot.purchase.states import State
from commerce.address import Address
from commerce.merchant import MerchantRefused
from commerce.merchants.browser.facts import Stopped
from ledger.books.lookups import LookupCapReached
from ledger.purchase.record import Record
from ledger.values.canonical import now

# Where the retailers that Zinc reports offers for deliver.
COUNTRY = "US"


def gather(desk: Desk, purchase: Purchase, _record: Record) -> float | None:
    patience = timedelta(hours=desk.settings.policy.expiry_hours)
    left_seconds = (purchase.since + patience - now()).total_seconds()
    state = State.FAILED
    try:
        if left_seconds <= 0:
            state, why = State.EXPIRED, phrase("ending.unanswered")
        else:
            if purchase.draft.ask is None:
                _work(desk, purchase)
            return left_seconds
    except Stopped as stopped:
        with desk.store.commit(purchase) as transaction:
            shopping.stop(desk, transaction, purchase, stopped)
        return None
    except LookupCapReached:
        why = phrase("ending.lookup_cap")
    except MerchantRefused as refusal:
        why = endings.turned_down(refusal.code)
        state = State.HANDED_OVER if refusal.code == "unsupported_retailer" else state
    with desk.store.commit(purchase) as transaction:
        endings.end_unsent(desk, transaction, purchase, state, why)
    return None


def _work(desk: Desk, purchase: Purchase) -> None:
    draft, log = purchase.draft, trace.Log()
    if draft.merchant:
        # A correction can name another shop.
        shopping.direct(desk, draft, "")
    ask = shopping.work(desk, purchase, log) if draft.shop else _through_zinc(desk, purchase, log)
    if purchase.state != State.GATHERING:
        return
    with desk.store.commit(purchase) as transaction:
        draft.ask, purchase.trouble = ask, None
        if ask:
            log.append(trace.Decision(step="ask", why=ask.question.key))
        if ask and draft.reply:
            desk.notices.tell(transaction, Audience.thread_of(purchase), phrase("notice.question"))
        trace.write(transaction, purchase.id, log)


def _through_zinc(desk: Desk, purchase: Purchase, log: trace.Log) -> Ask | None:
    """The search is a step of its own, so that the card can show it done."""
    draft = purchase.draft
    if ask := questions.before_searching(draft, desk.merchant.currency):
        return ask
    source, address = sources.choose(desk, purchase.requester, draft), _place(desk, purchase)
    if isinstance(source, Ask):
        return source
    if isinstance(address, Ask):
        return address
    if draft.searched:
        return _choose(desk, draft, log) or proposal.propose(desk, purchase, address, source, log)
    search.search(desk.merchant, draft, log)
    draft.searched = True
    return None


def _place(desk: Desk, purchase: Purchase) -> Address | Ask:
    label = purchase.draft.office
    address = places.find(desk, purchase.requester, label)
    if address and address.country.upper() == COUNTRY:
        return address
    if address:
        why = phrase("ask.country", place=address.label, country=address.country.upper())
    else:
        why = places.why_not(desk, label)
    served = [
        one for one in places.all_for(desk, purchase.requester) if one.country.upper() == COUNTRY
    ]
    return questions.about_place(why, served)


def _choose(desk: Desk, draft: Draft, log: trace.Log) -> Ask | None:
    dearer = [(want, want.cheaper_than) for want in draft.wants if want.cheaper_than]
    search.choose(desk.merchant, draft, log)
    for want, current in dearer:
        if want.chosen is None:
            draft.remarks.append(phrase("remark.nothing_cheaper", query=want.item.query))
            want.cheaper_than, want.chosen, want.picked = None, current.product_id, True
            search.choose(desk.merchant, draft, log)
    missing = (line for line, want in enumerate(draft.wants) if want.chosen is None)
    if (line := next(missing, None)) is not None:
        ask = questions.about_missing(draft, line)
        ask.choices += questions.other_shops([shop.name for shop in desk.shops.listed.all()])
        return ask
    draft.wants = _merged(draft.wants)
    return None


def _merged(wants: list[WantedItem]) -> list[WantedItem]:
    """Two lines that came to the same product are one line of the order."""
    by_product: dict[str | None, WantedItem] = {}
    for want in wants:
        first = by_product.setdefault(want.chosen, want)
        if first is not want:
            first.set_count(first.count + want.count)
    return list(by_product.values())
