"""Captures, reversals and refunds, from events in any order or from the re-read."""

import json
from itertools import count

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ledger.journal import tables
from ledger.purchase import exceptions
from payments.rails.issuing.objects import Event
from sandbox.issuing.wire import NewCard
from tests.support.issuing_office import FUNDING, checked_card_office

DAY = 86_400


@pytest.fixture
def cards(tmp_path):
    with checked_card_office(f"sqlite:///{tmp_path / 'earmark.db'}", tmp_path) as opened:
        yield opened


@pytest.mark.parametrize(
    "fault",
    [
        None,
        "issuing_repeated_events",
        "issuing_reordered_events",
        "issuing_missed_events",
        "issuing_unlinked_refunds",
    ],
)
def test_a_purchase_is_booked_alike_however_its_events_come(database_url, tmp_path, fault):
    with checked_card_office(database_url, tmp_path) as cards:
        if fault:
            cards.fault(fault)
        number = cards.card()
        hold = cards.charge(number, 2200)
        cards.merchant.capture(hold, 1200, close=False)
        cards.merchant.capture(hold, 1000)
        cards.merchant.refund(number, 82)
        cards.delivered()
        if fault == "issuing_missed_events":
            assert cards.office.record().charged == 0
            cards.rail.reread()
        cards.settle()
        assert cards.balances() == {
            FUNDING: -2118,
            "expense": 2118,
            "spent": 2118,
            "available": -2118,
        }
        assert not cards.exceptions()
        [row] = cards.office.report()["purchases"]
        figures = [row[name] for name in ("state", "spent", "held", "refund_due", "refunded")]
        assert figures == ["settled", 2118, 0, 0, 82]


def test_a_hold_is_not_a_charge(cards):
    cards.charge(cards.card())
    cards.delivered()
    assert cards.office.record().last("card.hold")["amount"] == 2118
    assert cards.balances() == {"held": 2300, "available": -2300}
    assert cards.payment().status == "open"


def test_the_unused_budget_returns_when_the_merchant_has_finished(cards):
    hold = cards.charge(cards.card())
    cards.merchant.capture(hold, 1000, close=False)
    cards.delivered()
    assert cards.balances()["held"] == 2300
    cards.merchant.reverse(hold)
    cards.delivered()
    assert cards.balances() == {FUNDING: -1000, "prepaid": 1000, "held": 1000, "available": -1000}


def test_a_reversed_hold_is_proof_that_nothing_was_charged(cards):
    cards.merchant.reverse(cards.charge(cards.card()))
    cards.delivered()
    assert cards.payment().status == "dead"
    assert FUNDING not in cards.balances()


def test_an_expired_hold_can_still_be_captured(cards):
    hold = cards.charge(cards.card())
    cards.delivered()
    cards.wait(8 * DAY)
    assert cards.payment().status == "open"
    assert cards.office.record().last("card.hold")["status"] == "expired"
    cards.merchant.capture(hold)
    cards.delivered()
    assert cards.balances()[FUNDING] == -2118
    assert not cards.exceptions()


def test_an_expired_hold_is_not_waited_for_for_ever(cards):
    cards.charge(cards.card())
    cards.delivered()
    cards.wait(46 * DAY)
    assert cards.payment().status == "dead"


def test_a_capture_above_the_ceiling_is_booked_and_raised(cards):
    cards.merchant.capture(cards.charge(cards.card()), 2301)
    cards.delivered()
    assert cards.balances() == {FUNDING: -2301, "prepaid": 2301, "held": 2301, "available": -2301}
    assert cards.exceptions() == {"unauthorized_charge": 1}


def test_a_forced_capture_is_booked_and_raised_even_within_the_ceiling(cards):
    cards.fault("issuing_cards_stay_active")
    number = cards.card()
    cards.merchant.force_capture(number, 500)
    cards.delivered()
    assert not cards.merchant.charge(number, 500)["approved"]
    assert cards.balances()[FUNDING] == -500
    assert cards.exceptions() == {"unauthorized_charge": 1}


def test_a_capture_after_the_end_is_due_back_until_it_is_refunded(cards):
    number = cards.card()
    hold = cards.charge(number)
    cards.office.end()
    cards.merchant.capture(hold)
    cards.delivered()
    assert cards.balances() == {FUNDING: -2118, "refund_due": 2118}
    assert cards.exceptions() == {"unauthorized_charge": 1}
    cards.merchant.refund(number, 2118)
    cards.delivered()
    assert cards.balances() == {}


def test_a_reversed_refund_is_due_again(cards):
    number = cards.card()
    cards.merchant.capture(cards.charge(number, 2300))
    cards.settle()
    cards.merchant.refund(number, 182)
    cards.merchant.refund(number, -182)
    payment = cards.payment()
    assert (payment.amount, payment.refund) == (2300, None)
    assert cards.balances()["refund_due"] == 182


def test_a_hold_that_stripe_approved_by_itself_is_raised_and_closes_the_card(cards):
    for fault in ("issuing_question_lost", "issuing_timeout_approves", "issuing_cards_stay_active"):
        cards.fault(fault)
    cards.charge(cards.card())
    cards.delivered()
    assert cards.exceptions() == {"unapproved_hold": 1}
    assert cards.statuses() == ["canceled"]


def test_an_amount_that_changes_after_it_was_booked_is_raised(cards):
    capture = cards.merchant.capture(cards.charge(cards.card()))
    cards.delivered()
    cards.stripe.account.transactions[capture["id"]]["amount"] = -2000
    cards.rail.reread()
    cards.rail.reread()
    assert cards.exceptions() == {"card_amount_changed": 1}


def test_money_on_a_card_that_earmark_did_not_make_is_booked_once_and_raised(cards):
    terms = NewCard(cardholder=cards.stripe.cardholder, currency="usd", type="virtual")
    cards.merchant.force_capture(cards.stripe.account.issue(terms)["id"], 700)
    cards.delivered()
    cards.rail.reread()
    balances = {row.account: row.amount for row in cards.office.rows(tables.balances)}
    assert balances == {FUNDING: -700, "unassigned": 700}
    with cards.office.database.read() as connection:
        [raised] = exceptions.all_open(connection, cards.office.keys.trusted)
    assert raised.data["kind"] == "unassigned_card_money"


def test_the_reread_finds_every_page_of_a_card_long_cancelled(cards, monkeypatch):
    monkeypatch.setattr("payments.rails.issuing.client.PAGE_SIZE", 2)
    cards.fault("issuing_missed_events")
    number = cards.card()
    cards.merchant.capture(cards.charge(number))
    cards.rail.reread()
    assert [row.watched for row in cards.office.rows(tables.metadata.tables["issuing_cards"])] == [
        0
    ]
    for _ in range(7):
        cards.wait(20 * DAY)
        cards.merchant.refund(number, 10)
    cards.rail.reread()
    assert cards.office.record().refunded == 70


def test_a_payment_booked_again_by_its_reader_adds_nothing(cards):
    number = cards.card()
    cards.merchant.capture(cards.charge(number, 2300))
    cards.merchant.refund(number, 182)
    payment = cards.payment()
    before = cards.balances()
    cards.office.charge(payment.amount, payment.reference)
    cards.office.refund(182, f"{payment.refund.reference}:{payment.refund.amount}")
    assert cards.balances() == before


def test_any_order_of_the_same_events_gives_the_same_balances(cards):
    cards.fault("issuing_missed_events")
    names, amounts = count(), st.integers(1, 2600)

    def play(captures, refunds, forced, close, total, order):
        """One story at Stripe, told to Earmark in some order. None is the settlement."""
        purchase, events = f"P{next(names)}", cards.stripe.webhooks.events
        start = len(events)
        number = cards.card(purchase)
        hold = cards.charge(number)
        for place, amount in enumerate(captures, 1):
            cards.merchant.capture(hold, amount, close=close and place == len(captures))
        for amount in forced:
            cards.merchant.force_capture(number, amount)
        for amount in refunds:
            cards.merchant.refund(number, amount)
        for body in order([*events[start:], *([None] if total else [])]):
            if body is None:
                cards.settle(total, purchase)
            else:
                cards.rail.receive(Event.model_validate(json.loads(body)))
        return cards.balances(purchase)

    @settings(
        max_examples=12,
        derandomize=True,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    @given(
        captures=st.lists(amounts, min_size=1, max_size=3),
        refunds=st.lists(amounts | st.just(-300), max_size=3),
        forced=st.lists(amounts, max_size=1),
        close=st.booleans(),
        total=st.none() | amounts,
        random=st.randoms(use_true_random=False),
    )
    def check(random, **story):
        def shuffled(events):
            events += random.sample(events, 2)
            random.shuffle(events)
            return events

        in_order = play(**story, order=list)
        assert play(**story, order=shuffled) == in_order
        net = sum(story["captures"]) + sum(story["forced"]) - sum(story["refunds"])
        assert in_order.get(FUNDING, 0) == -net

    check()
