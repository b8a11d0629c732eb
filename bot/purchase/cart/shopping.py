"""The steps before a card, at a web shop: one pass of the browser from search to checkout."""

from bot.integrations.shops.listing import Shop
from bot.messages import cash, phrase
from bot.purchase import endings, trace
from bot.purchase.cart import naming, places, proposal, questions, sources
from bot.purchase.cart.draft import Alternative, Ask, Draft, WantedItem
from bot.purchase.cart.plans import plan_for
from bot.purchase.cart.search import ALTERNATIVES
from bot.purchase.desk import Desk
from bot.purchase.notices import Audience, Button
from bot.purchase.purchase import Purchase
from bot.purchase.states import State
from commerce.listing import Listing
from commerce.merchant import MerchantRefused, Terms
from commerce.merchants.browser.choosing import ranked
from commerce.merchants.browser.facts import FilledCart, Plan, Recipient, Stopped, Why
from commerce.merchants.browser.merchant import payee
from ledger.journal.database import Transaction
from ledger.values.canonical import now
from ledger.values.cart import goods
from ledger.values.intent import SHOP

MISSING = (Why.NOT_FOUND, Why.OUT_OF_STOCK, Why.TOO_LATE)
# These end the purchase with Quote again on its card. Any other stop is a person's to finish.
TRY_AGAIN = (Why.LOGIN_LAPSED, Why.LOGIN_NEEDED, Why.NO_DELIVERY, *MISSING)


def direct(desk: Desk, draft: Draft, text: str) -> list[Shop]:
    """Send the draft to the shop that it names; else a meal to the first food shop; else to the
    first other shop in its budget's currency, if Zinc does not sell in that.

    Returns the shops concerned. With more than one, the draft is left as it is.
    """
    shops = desk.shops.listed.all()
    meant = naming.named(shops, text, draft)
    unsaid = not (meant or draft.merchant or draft.shop or any(w.item.url for w in draft.wants))
    if unsaid and draft.meal:
        meant = [shop for shop in shops if shop.food][:1]
    elif unsaid and draft.budget and draft.budget.currency != desk.merchant.currency:
        meant = [s for s in shops if s.currency == draft.budget.currency and not s.food][:1]
    if len(meant) == 1:
        naming.assign(draft, meant[0])
    elif draft.merchant and draft.shop:
        naming.leave(draft, desk.shops.listed.get(draft.shop))
    return meant


def work(desk: Desk, purchase: Purchase, log: trace.Log) -> Ask | None:
    """Commit the intent, or return the question that must come first. May raise Stopped."""
    draft, person = purchase.draft, purchase.requester
    shop = desk.shops.usable(str(draft.shop))
    if shop is None:
        raise MerchantRefused("shop_unlisted")
    likely = shop.currency or (draft.budget.currency if draft.budget else purchase.currency)
    if ask := questions.before_searching(draft, likely):
        return ask
    address = places.find(desk, person, draft.office)
    if address is None:
        return questions.about_place(
            places.why_not(desk, draft.office), places.all_for(desk, person)
        )
    if shop.currency and isinstance(ask_source := sources.choose(desk, person, draft, likely), Ask):
        return ask_source
    plan = plan_for(draft, purchase.language)
    try:
        with (
            log.timed("quote", "browser, from search to checkout", shop=shop.name),
            desk.shops.visit(shop, purchase.id) as driver,
        ):
            quote = driver.quote(plan, Recipient(address, shop.email))
    except Stopped as stop:
        log.append(trace.Decision(step=stop.stage, choice=stop.why.value, why=str(stop)))
        return _question(draft, stop)
    _take(draft, plan, quote, log)
    checkout = quote.checkout
    source = sources.choose(desk, person, draft, checkout.currency)
    if ask := questions.before_searching(draft, checkout.currency):
        return ask
    if isinstance(source, Ask):
        return source
    priced = proposal.Quote(
        retailer=shop.name,
        wants=draft.wants,
        lines=checkout.lines,
        shipping=checkout.shipping,
        terms=Terms(checkout.fees, payee(shop.site(), checkout.seller)),
        currency=checkout.currency,
        route=SHOP,
        # A shop that takes a card may show tax only on its last page. A cashier's total is final.
        tax=checkout.tax if shop.pays == "card" else checkout.tax or 0,
        discount=checkout.discount,
    )
    return proposal.propose(desk, purchase, address, source, log, [priced])


def stop(desk: Desk, transaction: Transaction, purchase: Purchase, stopped: Stopped) -> None:
    """End it before any order. The requester gets the cart so far, and a link to go on from."""
    name = str(purchase.draft.shop)
    state = State.FAILED if stopped.why in TRY_AGAIN else State.HANDED_OVER
    why = phrase(f"stopped.{stopped.why.value}", shop=name)
    ending = phrase(f"ending.shop_{state.value}", why=why)
    endings.end_unsent(desk, transaction, purchase, state, ending)
    shop = desk.shops.listed.get(name)
    if state == State.HANDED_OVER and shop:
        currency = shop.currency or purchase.currency
        cart = [
            phrase(
                "shop.line",
                quantity=one.quantity,
                title=one.title,
                total=cash(goods([one]), currency),
            )
            for one in stopped.cart
        ]
        lines = [ending, phrase("shop.cart_so_far" if cart else "shop.cart_empty"), *cart]
        audience = Audience.thread_of(purchase).privately()
        desk.notices.tell(transaction, audience, *lines, buttons=(link_to(shop, stopped.url),))


def link_to(shop: Shop, url: str | None = None, number: int = 0) -> Button:
    label = phrase("button.open_shop", shop=shop.name)
    return Button(label=label, action=f"label_{number}", url=url or shop.url)


def _question(draft: Draft, stopped: Stopped) -> Ask:
    line = stopped.errand or 0
    if stopped.why == Why.BELOW_MINIMUM:
        return Ask(question=phrase("ask.below_minimum", detail=str(stopped)))
    if stopped.why not in MISSING:
        raise stopped
    want = draft.wants[line]
    want.unchoose()
    _offer(want, stopped.near_misses, exact=[])
    ask = questions.about_missing(draft, line, late=stopped.why == Why.TOO_LATE)
    if stopped.why == Why.OUT_OF_STOCK:
        ask.question = phrase("ask.out_of_stock", query=want.name, shop=str(draft.shop))
    return ask


def _take(draft: Draft, plan: Plan, quote: FilledCart, log: trace.Log) -> None:
    taken = zip(draft.wants, plan.errands, quote.picks, quote.checkout.lines, strict=True)
    for want, errand, pick, line in taken:
        if want.cheaper_than and line.unit_price >= want.cheaper_than.price:
            draft.remarks.append(phrase("remark.nothing_cheaper", query=want.item.query))
        # The price is the checkout's, not the menu's.
        want.keep(pick.listing.model_copy(update={"price": line.unit_price}))
        want.chosen, want.count, want.cheaper_than = pick.listing.product_id, line.quantity, None
        want.pack_size, want.checks = pick.pack_size, list(pick.checks)
        want.read_at[want.chosen] = now()
        _offer(
            want,
            pick.others,
            [match.listing for match in ranked(errand, pick.others) if match.exact],
        )
        inputs = {"query": want.item.query, "seller": quote.checkout.seller}
        log.append(trace.Decision(step="choose", inputs=inputs, choice=line.title))


def _offer(want: WantedItem, others: tuple[Listing, ...], exact: list[Listing]) -> None:
    offered = [one for one in others if one.product_id != want.chosen][:ALTERNATIVES]
    for listing in offered:
        want.keep(listing)
    want.alternatives = [
        Alternative(product_id=one.product_id, exact=one in exact) for one in offered
    ]
