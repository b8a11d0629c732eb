"""The steps before a card: ask what is unclear, search, choose, quote."""

from datetime import timedelta

from bot.home.settings import Settings
from bot.messages import phrase
from bot.purchase import endings, trace
from bot.purchase.cart import hand_over, naming, places, plans, proposal, questions, search, sources
from bot.purchase.cart.commands import apply, to_any_vendor
from bot.purchase.cart.draft import Ask, Choice, Draft, WantedItem
from bot.purchase.cart.sources import Source
from bot.purchase.company import Company
from bot.purchase.market import Market
from bot.purchase.notices import Audience
from bot.purchase.purchase import Purchase
from bot.purchase.spend import requesting
from bot.purchase.states import State
from bot.purchase.store import Store
from commerce.address import Address
from commerce.merchant import Catalogue, MerchantRefused, Traits
from commerce.plan import Quote, Stopped
from ledger.books.lookups import LookupCapReached
from ledger.values.canonical import now

# With these, nothing that is set up could buy it.
CANNOT_SERVE = ("unsupported_retailer", "no_merchant", "no_way_to_pay")


def gather(store: Store, company: Company, market: Market, purchase: Purchase) -> float | None:
    patience = timedelta(hours=company.settings.policy.expiry_hours)
    if purchase.draft.spend:
        patience = timedelta(days=company.settings.spend.open_days)
    left_seconds = (purchase.since + patience - now()).total_seconds()
    state = State.FAILED
    try:
        if left_seconds <= 0:
            state, why = State.EXPIRED, phrase("ending.unanswered")
        else:
            if purchase.draft.ask is None:
                _work(store, company, market, purchase)
            return left_seconds
    except Stopped as stopped:
        with store.commit(purchase) as transaction:
            hand_over.stop(store, market, transaction, purchase, stopped)
        return None
    except LookupCapReached:
        why = phrase("ending.lookup_cap")
    except MerchantRefused as refusal:
        if refusal.code in CANNOT_SERVE:
            with store.commit(purchase):
                apply(purchase.draft, [to_any_vendor(purchase.draft)])
                purchase.draft.remarks.append(phrase("spend.no_merchant"))
            return None
        why = endings.turned_down(refusal.code)
    with store.commit(purchase) as transaction:
        endings.end_unsent(store, transaction, purchase, state, why)
    return None


def _work(store: Store, company: Company, market: Market, purchase: Purchase) -> None:
    draft, log = purchase.draft, trace.Log()
    if draft.spend:
        ask = requesting.prepare(store, company, market, purchase, draft.spend, log)
    else:
        if draft.merchant or not market.traits(None).route:
            # A correction can name another shop, and a form names none.
            naming.direct(market, draft, "")
        ask = _prepare(store, company, market, purchase, log)
    if purchase.state != State.GATHERING:
        return
    with store.commit(purchase) as transaction:
        draft.ask, purchase.trouble = ask, None
        if ask:
            log.append(trace.Decision(step="ask", why=ask.question.key))
        if ask and draft.reply:
            store.notices.tell(transaction, Audience.thread_of(purchase), phrase("notice.question"))
        trace.write(transaction, purchase.id, log)


def _prepare(
    store: Store, company: Company, market: Market, purchase: Purchase, log: trace.Log
) -> Ask | None:
    """Commit the intent, or return the question that must come first."""
    draft = purchase.draft
    merchant = next(market.called(draft.shop), None)
    if merchant is None:
        raise MerchantRefused("shop_unlisted" if draft.shop else "no_merchant")
    traits = merchant.traits
    currency = traits.currency or (draft.budget.currency if draft.budget else purchase.currency)
    if ask := questions.before_searching(draft, currency):
        return ask
    source, address = (
        _source(store, company.settings, market, purchase, currency),
        _place(store, company.settings, purchase, traits),
    )
    if isinstance(source, Source):
        merchant = source.merchant
    elif traits.currency:
        return source
    if isinstance(address, Ask):
        return address
    if not isinstance(merchant, Catalogue):
        plan = plans.plan_for(draft, purchase.language, purchase.id)
    elif not draft.searched:
        # The search is a step of its own, so that the card can show it done.
        search.search(merchant, draft, log)
        draft.searched = True
        return None
    elif ask := _choose(market, merchant, draft, log):
        return ask
    else:
        plan = plans.pinned_plan(draft, purchase.id)
    try:
        with log.timed("quote", f"{traits.route} unpaid quote", merchant=traits.name):
            quotes = merchant.quote(plan, address)
    except Stopped as stop:
        log.append(trace.Decision(step=stop.stage, choice=stop.why.value, why=str(stop)))
        return hand_over.question(draft, stop)
    if quotes[0].picks:
        _take_picks(draft, quotes[0], log)
    if quotes[0].currency != currency:
        if ask := questions.before_searching(draft, quotes[0].currency):
            return ask
        source = _source(store, company.settings, market, purchase, quotes[0].currency)
    if isinstance(source, Ask):
        return source
    return proposal.propose(store, company, purchase, quotes, address, source, log)


def _source(
    store: Store, settings: Settings, market: Market, purchase: Purchase, currency: str
) -> Source | Ask:
    source = sources.choose(store, settings, market, purchase.requester, purchase.draft, currency)
    if isinstance(source, Ask) and not source.choices:
        raise MerchantRefused("no_way_to_pay")
    return source


def _place(store: Store, settings: Settings, purchase: Purchase, merchant: Traits) -> Address | Ask:
    def served(place: Address) -> bool:
        return not merchant.countries or place.country.upper() in merchant.countries

    label = purchase.draft.office
    address = places.find(store, settings, purchase.requester, label)
    if address is None:
        why = places.why_not(settings, label)
    elif served(address):
        return address
    else:
        why = phrase("ask.country", place=address.label, country=address.country.upper())
    return questions.about_place(
        why, [*filter(served, places.all_for(store, settings, purchase.requester))]
    )


def _take_picks(draft: Draft, quote: Quote, log: trace.Log) -> None:
    for want, pick, line in zip(draft.wants, quote.picks, quote.lines, strict=True):
        if want.cheaper_than and line.unit_price >= want.cheaper_than.price:
            draft.remarks.append(phrase("remark.nothing_cheaper", query=want.item.query))
        # The price is the checkout's, not the menu's.
        want.keep(pick.listing.model_copy(update={"price": line.unit_price}))
        want.chosen, want.count, want.cheaper_than = pick.listing.product_id, line.quantity, None
        want.pack_size, want.checks = pick.pack_size, list(pick.checks)
        want.read_at[want.chosen] = now()
        want.offer(pick.others, pick.exact)
        inputs = {"query": want.item.query, "seller": quote.payee.account}
        log.append(trace.Decision(step="choose", inputs=inputs, choice=line.title))


def _choose(market: Market, merchant: Catalogue, draft: Draft, log: trace.Log) -> Ask | None:
    dearer = [(want, want.cheaper_than) for want in draft.wants if want.cheaper_than]
    search.choose(merchant, draft, log)
    for want, current in dearer:
        if want.chosen is None:
            draft.remarks.append(phrase("remark.nothing_cheaper", query=want.item.query))
            want.cheaper_than, want.chosen, want.picked = None, current.product_id, True
            search.choose(merchant, draft, log)
    missing = (line for line, want in enumerate(draft.wants) if want.chosen is None)
    if (line := next(missing, None)) is not None:
        ask = questions.about_missing(draft, line)
        ask.choices += questions.other_shops([shop.name for shop in market.shops()])
        ask.choices.append(Choice(label=phrase("choice.any_vendor"), field="spend"))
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
