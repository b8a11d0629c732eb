from itertools import count

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ledger.books import accounts
from ledger.purchase import exceptions
from tests.support.ledger_office import WALLET

AMOUNTS = st.sampled_from([82, 2118, 2300]) | st.integers(1, 5000)
STEPS = st.tuples(st.sampled_from(["charge", "settle", "refund", "end"]), AMOUNTS)
NUMBERS = count()


def raised(office):
    return [entry.data["kind"] for entry in exceptions.still_open(office.record())]


@settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(st.lists(STEPS, max_size=6))
def any_sequence_keeps_the_books(office, steps):
    purchase = f"P{next(NUMBERS)}"
    office.release(office.approved(purchase), purchase)
    for number, (step, amount) in enumerate(steps):
        if step == "end":
            office.end(purchase)
        elif step == "settle":
            office.settle(amount, purchase)
        else:
            getattr(office, step)(amount, f"reference-{number}", purchase)
    record = office.record(purchase)
    charged, refunded = (sum(n for s, n in steps if s == kind) for kind in ("charge", "refund"))
    prepaid, payable = record.balance(accounts.PREPAID), record.balance(accounts.PAYABLE)
    over = any(step in ("settle", "end") for step, _ in steps)

    assert charged - refunded == -record.balance(WALLET)
    assert charged - refunded == prepaid + record.spent + record.refund_due + payable
    assert min(prepaid, record.refund_due, -payable) >= 0
    assert record.held == (0 if over else 2300)
    assert not (over and prepaid)
    assert record.balance(accounts.spent(record.intent)) == record.spent
    assert record.balance(accounts.available(record.intent)) == -record.held - record.spent


def test_any_sequence_keeps_the_books_balanced_and_releases_the_hold(office):
    any_sequence_keeps_the_books(office)
    assert office.findings() == []


def test_a_repeated_report_is_booked_once(office):
    office.buy()
    office.charge()
    office.settle()
    office.refund()
    assert len(office.record().entries) == 7


def test_a_paid_order_that_fails_is_all_due_back(office):
    office.release(office.approved())
    office.charge()
    office.end()
    record = office.record()
    assert (record.refund_due, record.refunded, record.spent, record.held) == (2300, 0, 0, 0)


def test_an_order_cancelled_after_settling_is_due_back_and_no_longer_spent(office):
    office.buy()
    office.end()
    record = office.record()
    assert (record.refund_due, record.refunded, record.spent) == (2218, 82, 0)


def test_a_second_charge_after_settling_is_booked_as_due_back_and_raised(office):
    office.buy()
    office.charge(500, "again")
    assert (office.record().refund_due, office.record().spent) == (500, 2218)
    assert raised(office) == ["unauthorized_charge"]


def test_a_cost_above_the_ceiling_is_booked_and_raised(office):
    office.release(office.approved())
    office.charge()
    office.settle(2400)
    assert (office.record().spent, office.record().balance(accounts.PAYABLE)) == (2500, -200)
    assert raised(office) == ["above_ceiling"]


def test_a_refund_beyond_what_is_due_lowers_the_cost_and_is_raised(office):
    office.buy()
    office.refund(200, "goodwill")
    assert (office.record().spent, office.record().refunded) == (2018, 282)
    assert raised(office) == ["unexpected_refund"]


def test_a_new_revision_releases_the_hold(office):
    office.approved()
    office.propose(revision=2)
    assert (office.record().held, office.record().state) == (0, "review")
