"""A purchase on a Stripe Issuing card, through the whole app.

The shop here charges twice and captures late.
"""

import pytest
from typer.testing import CliRunner

from bot.cli import app
from tests.support.office import standing, words
from tests.support.scripted_shop import ScriptedShop


@pytest.fixture
def office(issuing_office):
    return issuing_office


def test_a_card_pays_once_and_the_budget_shows_what_was_captured(office):
    stripe, holds = office.sandbox.issuing, []

    def charge_twice(card, total):
        holds.extend(stripe.network.charge(card.number, total) for _ in "12")
        return True

    shop = ScriptedShop(office, "chairs", "card", "USD")
    shop.price, shop.charge = 20012, charge_twice
    office.fund("an office chair from chairs, from the company budget")
    assert stripe.report()["cards"] == []

    office.click("approve", "UAPPROVER")
    assert [hold["approved"] for hold in holds] == [True, False]
    assert office.record().charged == 0
    stripe.network.capture(holds[0]["id"])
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
