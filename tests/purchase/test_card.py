"""A purchase on a Stripe Issuing card, through the whole app.

The merchant here charges twice and captures late. tests/purchase/test_shop_pages.py has a real one.
"""

import json

import pytest
from typer.testing import CliRunner

from bot.cli import app
from commerce.merchant import Accepted, OrderReport
from commerce.merchants.zinc.account import PAYEE
from tests.purchase.office import words
from tests.purchase.test_company import CHAIR, standing

TOTAL = 20412


class CardShop:
    """Zinc's catalogue and prices, with a checkout that charges the card it is given."""

    def __init__(self, zinc, stripe):
        self._zinc, self._stripe, self.holds = zinc, stripe, []

    def __getattr__(self, name):
        return getattr(self._zinc, name)

    def place(self, intent, intent_hash, address, pay):
        offered = self._zinc._offered(intent)
        order = self._zinc._order(intent, address, offered, intent.ceiling, "USD", PAYEE)
        card = json.loads(pay(order, b"checkout").credential)
        self.holds = [self._stripe.network.charge(card["number"], TOTAL + intent.fee) for _ in "12"]
        return Accepted("order-1", "")

    def report(self, order):
        return OrderReport("placed", ("1001",), TOTAL, parcels=())


@pytest.fixture
def office(issuing_office):
    return issuing_office


def test_a_card_pays_once_and_the_budget_shows_what_was_captured(office):
    stripe = office.sandbox.issuing
    shop = office.desk.routes["issuing"] = CardShop(office.desk.routes["zinc_balance"], stripe)
    office.fund(CHAIR)
    assert stripe.report()["cards"] == []

    office.click("approve", "UAPPROVER")
    assert [hold["approved"] for hold in shop.holds] == [True, False]
    assert office.record().charged == 0

    stripe.network.capture(shop.holds[0]["id"])
    stripe.webhooks.flush()
    office.wait(600, times=2)
    assert "Ordered: $205.12 spent" in words(office.card())
    assert (standing(office).held, standing(office).spent) == (0, 20512)
    assert [card["status"] for card in stripe.report()["cards"]] == ["canceled"]
    assert office.exceptions() == []


def test_doctor_explains_the_settings_that_cards_depend_on(office):
    printed = CliRunner().invoke(app, ["doctor", "--home", str(office.home.folder)]).output
    assert "time-out setting" in printed
    assert office.sandbox.issuing.api_key not in printed
