import pytest

from ledger.books import recoding
from ledger.journal import tables
from ledger.purchase import approvals
from ledger.values.objection import Objection
from tests.bot.finance.closing.books import LUNCH, by_hand, new_budget, pay, statement
from tests.support.ledger_office import PURCHASE


def balances(office, ending=""):
    rows = office.rows(tables.balances)
    return {row.account: row.amount for row in rows if row.amount and row.account.endswith(ending)}


def recode(office, coding, purchase=PURCHASE):
    office.do(recoding.recode, purchase, coding, "", "UFINANCE")


def test_a_recode_moves_the_cost_and_what_comes_back_later_follows_it(office):
    office.buy()
    events = new_budget(office, "Events", amount=1000)
    recode(office, events)
    account = f"budget:events:{events.period}:spent"
    assert balances(office, ":spent") == {account: 2218}
    office.refund(18, "goodwill")
    assert balances(office, ":spent") == {account: 2200}
    office.end()
    assert not any(name.startswith("budget:") for name in balances(office))


def test_a_new_purpose_posts_nothing_and_no_change_is_no_entry(office):
    office.buy()
    coding = office.record().coding.model_copy(update={"purpose": "the offsite"})
    recode(office, coding)
    record = office.record()
    assert (record.coding.purpose, record.entries[-1].postings) == ("the offsite", ())
    assert (record.state, record.intent.purpose) == ("settled", None)
    with pytest.raises(Objection, match="no_change"):
        recode(office, coding)


def test_a_purchase_that_still_holds_budget_is_not_recoded_or_recorded_by_hand(office):
    office.approved()
    with pytest.raises(Objection, match="not_final"):
        recode(office, new_budget(office, "Events"))
    with pytest.raises(Objection, match="not_handed_over"):
        by_hand(office, PURCHASE)


def test_a_purchase_with_no_intent_is_booked_as_not_gated(office):
    by_hand(office, paid_by=None)
    record = office.record(LUNCH)
    assert (record.state, record.spent, record.authorized) == ("handed_over", 4000, 0)
    assert record.by_hand["gated"] is False
    assert balances(office) == {
        "expense": 4000,
        "funding:by_hand": -4000,
        "budget:general:spent": 4000,
        "budget:general:available": -4000,
    }
    with pytest.raises(Objection, match="no_change"):
        by_hand(office, paid_by=None)
    with pytest.raises(Objection, match="other_currency"):
        by_hand(office, currency="EUR")


def test_a_correction_posts_the_difference_even_after_a_reimbursement(office):
    by_hand(office)
    pay(office)
    by_hand(office, total=3500, paid_by=None, budget="team")
    assert statement(office).payable == -4000
    assert balances(office, ":spent") == {"budget:team:spent": 3500}
    assert balances(office)["funding:by_hand"] == -3500 == -balances(office)["expense"]


def test_the_refund_of_an_abandoned_order_leaves_the_cost_by_hand_alone(office):
    office.redeem(office.release(office.approved()))
    office.charge()
    office.do(approvals.end, PURCHASE, "handed_over", "resolved_by_hand", "UFINANCE")
    by_hand(office, PURCHASE, total=1900)
    assert (statement(office).payable, statement(office).waiting) == (1900, 2300)
    office.refund(2300)
    record = office.record()
    assert (record.spent, record.refund_due, statement(office).owed) == (1900, 0, 1900)
