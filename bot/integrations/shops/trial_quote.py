"""Pricing a request at a shop that need not be listed. Nothing is stored, signed or bought."""

from bot.assistant import corrections
from bot.assistant.readers import reader_for
from bot.home.folder import Home
from bot.integrations.shops import visits
from bot.integrations.shops.listing import Shop
from bot.purchase.cart import naming
from bot.purchase.cart.plans import plan_for
from bot.purchase.cart.request import LONGEST_MESSAGE, Context
from bot.redaction import redact
from commerce.merchants.browser.facts import Checkout, Recipient
from ledger.values.canonical import now
from ledger.values.money import show


class Unquotable(Exception):
    """The request is unclear, or its own terms rule out what the shop offers."""


def quote(home: Home, shop: Shop, text: str) -> Checkout:
    """Raises Stopped or MerchantUnavailable as the driver does."""
    settings, secrets = home.settings(), home.secrets()
    if len(text) > LONGEST_MESSAGE:
        raise Unquotable(f"the request is over {LONGEST_MESSAGE:,} characters")
    labels = tuple(office.label for office in settings.offices)
    context = Context(now=now(), time_zone=settings.time_zone, offices=labels)
    reader = reader_for(settings, secrets)
    request = reader.read(redact(text, settings.private_words()), context).request
    if request.act != "buy" or not request.items:
        raise Unquotable("the request names nothing to buy. Try: 2 boxes of blue pens")
    if request.questions:
        raise Unquotable(f"the request leaves its {request.questions[0].topic} unclear")
    draft = corrections.new_draft(request)
    naming.assign(draft, shop.traits)
    if (office := settings.office(draft.office) or settings.office(None)) is None:
        raise Unquotable("no office is set up to deliver to. Add one under [[offices]]")
    recipient = Recipient(office, shop.email)
    choose = visits.chooser_for(settings, secrets)
    with visits.open_driver(shop.site(), visits.browsing(settings), None, choose) as driver:
        checkout = driver.quote(plan_for(draft, request.language), recipient).checkout
    if draft.budget and (most := draft.total_budget()) is not None:
        total, budget = show(checkout.total, checkout.currency), show(most, draft.budget.currency)
        if draft.budget.currency != checkout.currency:
            raise Unquotable(
                f"the total is {total}, and the budget of {budget} is in another currency"
            )
        if checkout.total > most:
            raise Unquotable(f"over budget: the total is {total}, and the budget is {budget}")
    return checkout
