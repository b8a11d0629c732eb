"""Whole passes in a real browser, on storefronts that share no markup."""

import pytest

from commerce.address import Address
from commerce.listing import Wish
from commerce.merchant import MerchantUnavailable
from commerce.merchants.browser.driver import Driver
from commerce.merchants.browser.facts import Browsing, Recipient, Site
from commerce.plan import Errand, Plan, Stopped, Why
from ledger.values.cart import Line
from ledger.values.instruments import Card

RECIPIENT = Recipient(
    Address(
        label="Office",
        first_name="Front",
        last_name="Desk",
        line1="4180 Sandbox Terrace",
        city="San Francisco",
        state="CA",
        postal_code="94103",
        phone="4155550123",
    ),
    "desk@example.com",
)
CARD = Card("4242424242424242", 12, 2099, "987")


def driver(shops, page, evidence=None):
    return Driver(Site("shop", f"{shops.url}/{page}", ()), Browsing(), evidence)


def plan(query, quantity=1, note=None):
    return Plan((Errand(Wish(query=query, quantity=quantity), note=note),))


def notebooks(shops, page):
    url = f"{shops.url}/{page}#/products/1"
    title = "Linen Notebook"
    return [Line(product_id="1", url=url, title=title, variant="Red", quantity=2, unit_price=1250)]


def test_a_one_page_checkout_is_quoted_without_extras_and_never_paid_on_delivery(shops):
    with driver(shops, "tables.html") as shop:
        checkout = shop.quote(plan("red notebook", 2, "Ring twice"), RECIPIENT).checkout
        with pytest.raises(Stopped, match="without the card"):
            shop.buy(checkout.lines, None, RECIPIENT, pytest.fail, by_card=True)
    (line,) = checkout.lines
    assert (line.title, line.variant, line.quantity) == ("Linen Notebook", "Red", 2)
    assert (line.unit_price, line.note) == (1250, "Ring twice")
    assert (checkout.shipping, checkout.total, checkout.currency) == (490, 2990, "EUR")
    assert shops.orders == []


def test_a_shop_without_search_is_browsed_and_its_next_button_is_left_alone(shops):
    with driver(shops, "plain.html") as shop:
        checkout = shop.quote(plan("green tea", 2), RECIPIENT).checkout
        with pytest.raises(Stopped) as stopped:
            shop.quote(plan("stapler"), RECIPIENT)
    assert (checkout.lines[0].unit_price, checkout.total, checkout.currency) == (435, 1165, "GBP")
    assert stopped.value.why == Why.OUT_OF_STOCK
    assert shops.orders == []


def test_a_purchase_is_authorized_once_placed_once_and_leaves_no_secret(shops, tmp_path):
    asked = []

    def authorize(checkout, earlier):
        asked.append((checkout.total, earlier, list(shops.orders)))
        return CARD

    with driver(shops, "drawer.html", tmp_path) as shop:
        lines = notebooks(shops, "drawer.html")
        outcome = shop.buy(lines, None, RECIPIENT, authorize, by_card=True)
    assert asked == [(3350, None, [])]
    cart = [{"id": 1, "count": 2, "colour": "Red"}]
    assert shops.orders == [{"cart": cart, "total": 3350, "card": CARD.number}]
    assert (outcome.success_page.number, outcome.success_page.total) == ("A1042", 3350)
    trace = (tmp_path / "trace.jsonl").read_text()
    assert "Card number" in trace
    assert not any(secret in trace for secret in (CARD.number, "Sandbox Terrace", "example.com"))


def test_a_final_page_that_is_dearer_than_the_authorized_one_is_not_clicked(shops):
    page = "drawer.html?dearer"
    with driver(shops, page) as shop, pytest.raises(Stopped) as stopped:
        shop.buy(notebooks(shops, page), None, RECIPIENT, lambda *_: CARD, by_card=True)
    assert stopped.value.why == Why.CART_DIFFERS
    assert shops.orders == []


def test_a_redirect_to_an_unlisted_port_is_not_followed(shops, stranger):
    with driver(shops, f"away?{stranger.url}/plain.html") as shop:
        with pytest.raises(Stopped) as stopped:
            shop.quote(plan("tea"), RECIPIENT)
        shops.shutdown()
        shops.server_close()
        with pytest.raises(MerchantUnavailable):
            shop.quote(plan("tea"), RECIPIENT)
    assert stopped.value.why == Why.UNLISTED_HOST
    assert stranger.visits == []
