"""Ways of laying out a shop that differ from the usual, on trees built without a browser."""

from decimal import Decimal

import pytest

from commerce.listing import Wish
from commerce.merchants.browser.choosing import asked_value
from commerce.merchants.browser.reading.catalogue import offers, product_on, search_box
from commerce.merchants.browser.reading.delivery import methods_opener
from commerce.merchants.browser.reading.forms import fields_on, purpose_of
from commerce.merchants.browser.reading.obstacles import nuisance_button
from commerce.merchants.browser.reading.options import is_quantity
from commerce.merchants.browser.reading.progress import lone_link, promises_more
from commerce.merchants.browser.reading.titles import name_in
from commerce.merchants.browser.reading.tree import Node
from commerce.merchants.browser.steps.carting import counting_links
from commerce.plan import Errand
from tests.commerce.merchants.browser.trees import (
    block,
    button,
    field,
    heading,
    link,
    page,
    summary,
)


def test_the_shipping_line_may_be_the_choice_of_ways():
    ways = [
        (
            field(name, role="radio", group="shipping", checked=is_on),
            block(name, role="label", labels=1),
        )
        for name, is_on in (("Express: $14.00", True), ("Flat rate: $5.00", False))
    ]
    assert summary(("Shipping", *ways), ("Total", "$31.98")).shipping == Decimal(14)


def test_a_page_with_one_result_is_one_product():
    card = (block(link("Blue Pens", "/pens"), role="heading", level=4), "$8.49")
    view = page(heading("Search - pens"), button("Search"), (card, button("Add to cart")))
    assert [offer.title for offer in offers(view)] == ["Blue Pens"]


def test_a_stock_code_is_not_a_name():
    row = block("AC-100", "Blue Pens", "$8.49", link("View", "/item?no=0"), role="row")
    assert [offer.title for offer in offers(page(row))] == ["Blue Pens"]


def test_a_waiting_list_in_place_of_the_button_means_sold_out():
    assert product_on(page(heading("Stapler"), "$12.00", button("Notify me"))).sold_out


def test_a_search_box_is_known_by_its_button():
    box = field("")
    assert search_box(page((box, button("Look up")))) is box


@pytest.mark.parametrize(("caption", "is_count"), [("No. required", True), ("Postcode", False)])
def test_a_postcode_is_not_a_quantity(caption, is_count):
    box = field("", value="2000")
    page((caption, box))
    assert is_quantity(box) == is_count


@pytest.mark.parametrize(("sends", "closer"), [("Count me in", "Nah"), ("Continue as guest", None)])
def test_a_pop_up_that_only_wants_an_address_is_closed_and_not_filled(sends, closer):
    view = page(block("Hello", field("Email"), button(sends), button("Nah"), floats=True))
    assert getattr(nuisance_button(view), "name", None) == closer
    assert bool(fields_on(view)) == (closer is None)


def test_a_cookie_notice_is_closed_by_the_button_that_opens_no_settings():
    notice = block("We use cookies.", button("Preferences"), button("Yum"), floats=True)
    assert nuisance_button(page(notice)).name == "Yum"


def test_a_cart_by_another_name_is_the_link_whose_count_changed():
    before, after = (
        page(link(f"Order slip ({count})", "/slip"), link("Saved (1)", "/saved"))
        for count in (0, 2)
    )
    assert [node.name for node in counting_links(before, after)] == ["Order slip (2)"]


@pytest.mark.parametrize("is_disabled", [True, False])
def test_only_a_disabled_order_button_promises_that_another_does_not_order(is_disabled):
    onward = button("Continue")
    view = page(onward, button("Confirm order", disabled=is_disabled))
    assert promises_more(view, onward) == is_disabled


def test_the_ways_of_shipping_may_be_behind_a_button():
    opener = button("Choose")
    view = page(("Payment method", button("Choose")), ("Shipping method", opener))
    assert methods_opener(view) is opener


@pytest.mark.parametrize(("size", "value"), [("large", "Navy, L"), (None, None)])
def test_two_options_in_one_value_must_both_be_asked_for(size, value):
    errand = Errand(Wish(query="hoodie", colour="navy", size=size))
    assert asked_value(errand, ["Navy, S", "Navy, L", "Grey, L"], "Hoodie") == value


def test_small_print_above_a_name_is_not_the_name():
    card = block(Node("text", "Acme Office", font=11), Node("text", "Blue Pens", font=18), "$8.49")
    page(card)
    assert name_in(card).name == "Blue Pens"


def test_an_instalment_is_not_the_price():
    view = page(heading("Stapler"), "4 instalments of $3.00", "$12.00", button("Add to cart"))
    assert product_on(view).price == Decimal(12)


@pytest.mark.parametrize(("shown", "total"), [("$22.98", Decimal("22.98")), ("$24.98", None)])
def test_an_amount_by_any_name_is_the_total_only_if_it_adds_up(shown, total):
    assert summary(("S&H", "$5.00"), ("The damage", shown)).total == total


@pytest.mark.parametrize(
    ("name", "purpose"),
    [("Address type", "premises"), ("First", "first_name"), ("Last", "last_name")],
)
def test_short_and_unusual_address_fields(name, purpose):
    box = field(name)
    page(box)
    assert purpose_of(box) == purpose


@pytest.mark.parametrize(("other", "is_found"), [("Keep browsing", True), ("Gift ideas", False)])
def test_a_link_by_any_name_leads_on_from_a_cart_only_if_it_is_alone(other, is_found):
    onward = link("Wrap it up", "/next")
    view = page(("Subtotal", "$17.98"), link(other, "/other"), onward)
    assert (lone_link(view) is onward) == is_found
