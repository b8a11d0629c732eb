"""Any order, repetition or delay of the same events gives the same timeline and balances."""

from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import accumulate, count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.purchase.order.tracking import keep_scans
from bot.purchase.payment.money import book_refund
from bot.purchase.payment.refunds import returned
from commerce.tracking.track import STAGES, Scan, standing, timeline
from ledger.books import accounts, bookings
from payments.rail import Refund
from tests.support.ledger_office import WALLET, open_office

START = datetime(2030, 1, 1, tzinfo=UTC)
numbers = count()
scans = st.builds(
    Scan,
    parcel=st.sampled_from("AB"),
    at=st.none() | st.integers(0, 5).map(lambda hours: START + timedelta(hours=hours)),
    stage=st.sampled_from(STAGES),
    place=st.sampled_from(["", "Reno"]),
)


@pytest.fixture(scope="module")
def ledger(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ledger")
    with open_office(f"sqlite:///{folder / 'earmark.db'}", folder / "keys") as opened:
        yield opened


def shuffled(data, events):
    repeats = data.draw(st.lists(st.sampled_from(events), max_size=4))
    return data.draw(st.permutations(events + repeats))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(scans, min_size=1, max_size=8), st.data())
def test_the_timeline_is_the_same_and_a_delivery_is_never_undone(ledger, events, data):
    purchase, delivered = f"P{next(numbers)}", False
    for scan in shuffled(data, events):
        with ledger.database.write() as transaction:
            kept = keep_scans(transaction, purchase, [scan])
        delivered = delivered or (scan.parcel, scan.stage) == ("A", "delivered")
        where = standing(one for one in kept if one.parcel == "A")
        assert bool(where and where.stage == "delivered") == delivered
    assert kept == timeline(events)
    times = [scan.at for scan in kept if scan.at]
    assert times == sorted(times) and set(times) == {scan.at for scan in events if scan.at}


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    leftover=st.sampled_from([0, 82, 100, 200]),
    credits=st.lists(st.sampled_from([82, 100, 164, 200, 300]), max_size=3),
    goodwill=st.sampled_from([0, 50, 82, 200]),
    cancelled=st.booleans(),
    separate=st.booleans(),
    data=st.data(),
)
def test_the_balances_are_the_same(ledger, leftover, credits, goodwill, cancelled, separate, data):
    purchase = f"P{next(numbers)}"
    ledger.release(ledger.approved(purchase), purchase)
    # Where the provider shows only its latest refund, one that nobody announced can pass for a sum.
    refunds = [leftover, *credits, 0 if separate else goodwill]
    refunds = [one for one in [*refunds, (2300 - sum(refunds)) * cancelled] if one]
    shown = refunds if separate else accumulate(refunds)
    figures = [
        partial(ledger.do, book_refund, purchase, Refund(amount, f"lsrq:{8 + at}"), WALLET)
        for at, amount in enumerate(shown)
    ]

    def record():
        with ledger.database.read() as connection:
            return ledger.journal.record(connection, purchase)

    def settle():
        if not record().ended:
            ledger.settle(2200 - leftover, purchase)

    events = [partial(ledger.charge, purchase=purchase), settle, *figures]
    events += [
        partial(ledger.do, bookings.credit, purchase, amount=amount, reference=f"return{index}")
        for index, amount in enumerate(credits)
    ]
    if cancelled and separate:
        # Separate figures can be recognized only if the total was learned before the end.
        events.append(lambda: (settle(), ledger.end(purchase)))
    elif cancelled:
        events.append(partial(ledger.end, purchase))
    # The provider's last figure is there at every later poll.
    for event in [*shuffled(data, events), *figures[-1:]]:
        event()

    intent, spent, fee = record().intent, 2300 - sum(refunds), 0 if cancelled else 100
    expected = {
        accounts.EXPENSE: spent - fee,
        accounts.FEES: fee,
        WALLET: -spent,
        accounts.spent(intent): spent,
        accounts.available(intent): -spent,
    }
    balances = {account: amount for (account, _), amount in record().balances.items() if amount}
    assert balances == {account: amount for account, amount in expected.items() if amount}


def test_a_running_sum_is_not_taken_for_the_credit_that_is_still_due(ledger):
    purchase = f"P{next(numbers)}"
    ledger.buy(purchase)
    for reference, amount in (("first", 100), ("second", 182)):
        ledger.do(bookings.credit, purchase, amount=amount, reference=reference)
    with ledger.database.read() as connection:
        record = ledger.journal.record(connection, purchase)
    assert returned([Refund(82, "lsrq:1"), Refund(182, "lsrq:2")], record) == 182
