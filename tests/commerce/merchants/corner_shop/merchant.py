"""The least that a merchant can be: no catalogue, no returns, and paid by any rail's card."""

from commerce.listing import Listing
from commerce.merchant import Accepted, OrderReport, Traits, Unconfirmed
from commerce.plan import Pick, Quote, Stopped, Why
from ledger.values.canonical import canonical
from ledger.values.cart import Line, Order, Payee
from ledger.values.instruments import Card

NAME, URL = "corner-shop", "https://corner-shop.example/"
PAYEE = Payee(id=URL)


class CornerShop:
    traits = Traits("corner_shop", NAME, (Card,), currency="USD", shows_total=True)

    def __init__(self, till, keys):
        self._till, self._keys = till, keys

    def quote(self, plan, address):
        picks = [Pick(self._listing(n, one.wish.query)) for n, one in enumerate(plan.errands)]
        lines = tuple(
            self._line(pick.listing.title, errand.wish.quantity)
            for pick, errand in zip(picks, plan.errands, strict=True)
        )
        return [Quote(NAME, lines, "USD", PAYEE, self._till.delivery, tax=0, picks=tuple(picks))]

    def place(self, intent, intent_hash, address, pay):
        stocked = [line for line in intent.lines if line.title in self._till.prices]
        order = Order(
            merchant=NAME,
            currency="USD",
            address=address.fingerprint(self._keys),
            lines=tuple(self._line(line.title, line.quantity) for line in stocked),
            shipping=self._till.delivery,
            tax=0,
            fee=0,
            # A card can be charged up to its limit.
            charge=intent.ceiling,
            payee=PAYEE,
        )
        items = {line.title: line.quantity for line in order.lines}
        request = {"reference": intent_hash, "items": items, "to": address.as_json()}
        allowed = pay(order, canonical(request))
        try:
            number = self._till.order(allowed.authorization.request, allowed.instrument.number)
        except TimeoutError:
            return Unconfirmed("no_answer")
        return Accepted(number, "") if number else Unconfirmed("card_declined")

    def find(self, authorization):
        for number, order in self._till.orders.items():
            if order["reference"] == authorization.intent_hash:
                return Accepted(number, "")
        return Unconfirmed("no_such_order")

    def report(self, order):
        total = self._till.orders[order.order_id]["total"]
        return OrderReport("placed", (order.order_id,), total)

    def _listing(self, errand, query):
        for title, price in self._till.prices.items():
            if title.casefold() in query.casefold():
                return Listing(**_named(title), merchant=NAME, price=price, currency="USD")
        raise Stopped(Why.NOT_FOUND, "it is not sold here", "searching", errand=errand)

    def _line(self, title, quantity):
        return Line(**_named(title), quantity=quantity, unit_price=self._till.prices[title])


def _named(title):
    return {"product_id": title.lower(), "url": URL + title.lower(), "title": title}
