from concurrent.futures import ThreadPoolExecutor

import pytest

from ledger.books import bookings, reimbursements
from ledger.journal import tables
from ledger.values.objection import Objection
from tests.bot.finance.closing.books import (
    LUNCH,
    approve,
    buy_approved,
    by_hand,
    pay,
    statement,
    statements,
)
from tests.support.ledger_office import PURCHASE, open_office


def figures(office):
    found = statement(office)
    return found.owed, found.payable, found.unapproved, found.waiting


def test_nothing_is_payable_before_the_cost_is_final(office):
    office.redeem(office.release(office.approved()))
    office.charge()
    assert figures(office) == (2300, 0, 0, 2300)
    with pytest.raises(Objection, match="statement_changed"):
        pay(office)


def test_a_refund_that_is_due_is_not_paid_by_the_company_as_well(office):
    buy_approved(office)
    assert figures(office) == (2300, 2218, 0, 82)
    pay(office)
    assert figures(office) == (82, 0, 0, 82)
    office.refund()
    assert statements(office) == []
    assert office.record().spent == 2218


def test_a_refund_that_went_to_the_company_is_owed_to_the_person(office):
    buy_approved(office)
    pay(office)
    office.do(bookings.refund, PURCHASE, amount=82, source="funding:zinc_balance", reference="r")
    assert figures(office) == (82, 82, 0, 0)


def test_a_self_approved_purchase_waits_for_another_person(office):
    office.buy()
    office.buy("PSECOND")
    assert figures(office) == (4436, 0, 4436, 0)
    with pytest.raises(Objection, match="own_approval"):
        approve(office, PURCHASE, actor="UREQUESTER")
    assert len(approve(office, PURCHASE)) == 1
    assert figures(office) == (4436, 2218, 2218, 0)
    assert [claim.purchase for claim in approve(office, PURCHASE, "PSECOND")] == ["PSECOND"]
    with pytest.raises(Objection, match="own_payment"):
        pay(office, actor="UREQUESTER")
    pay(office)
    assert statements(office) == []


def test_an_approval_covers_the_amount_that_was_shown_and_no_more(office):
    by_hand(office, actor="UREQUESTER")
    (shown,) = statement(office).claims
    by_hand(office, actor="UREQUESTER", total=5000)
    assert office.do(reimbursements.approve, [(LUNCH, shown.code)], "UFINANCE") == []
    approve(office, LUNCH)
    pay(office)
    by_hand(office, actor="UREQUESTER", total=5001)
    assert figures(office) == (1, 0, 1, 0)


def test_a_refund_after_being_paid_is_netted_off_the_next_payment(office):
    buy_approved(office)
    office.refund()
    pay(office)
    office.do(bookings.credit, PURCHASE, amount=500, reference="return")
    assert statements(office) == []
    office.refund(500, "return")
    assert figures(office) == (-500, -500, 0, 0)
    by_hand(office)
    assert [line.amount for line in statement(office).lines] == [-500, 4000]
    pay(office)
    assert statements(office) == []
    balances = {row.account: row.amount for row in office.rows(tables.balances)}
    assert balances["reimbursements"] == -(2218 - 500 + 4000)


def test_currencies_and_people_have_statements_of_their_own(office):
    by_hand(office)
    by_hand(office, "PYUAN", currency="CNY")
    by_hand(office, "POTHER", requester="UOTHER", paid_by="UOTHER")
    by_hand(office, "PCOMPANY", paid_by=None)
    assert [(one.person, one.currency, one.payable) for one in statements(office)] == [
        ("UOTHER", "USD", 4000),
        ("UREQUESTER", "CNY", 4000),
        ("UREQUESTER", "USD", 4000),
    ]


@pytest.mark.parametrize("change", ["refund", "credit"])
def test_a_statement_that_has_changed_is_not_paid(office, change):
    buy_approved(office)
    office.refund()
    shown = statement(office)
    if change == "refund":
        office.refund(100, "more")
    else:
        office.do(bookings.credit, PURCHASE, amount=100, reference="return")
    with pytest.raises(Objection, match="statement_changed"):
        pay(office, shown)
    assert statement(office).payable == 2118


def test_an_old_statement_does_not_fit_the_same_amount_again(office):
    by_hand(office)
    shown = statement(office)
    pay(office, shown)
    by_hand(office, total=8000)
    assert statement(office).payable == shown.payable and statement(office).code != shown.code
    with pytest.raises(Objection, match="statement_changed"):
        pay(office, shown)


def test_a_long_statement_is_paid_in_parts(office, monkeypatch):
    monkeypatch.setattr(reimbursements, "MOST_AT_ONCE", 2)
    for number in range(3):
        by_hand(office, f"P{number}")
    assert (statement(office).payable, statement(office).next_payment) == (8000, 4000)
    pay(office)
    assert [line.purchase for line in statement(office).lines] == ["P2"]


def test_deleting_a_payment_does_not_make_it_payable_again(office):
    by_hand(office)
    pay(office)
    by_hand(office, "PLATER", paid_by=None)
    office.tamper("DELETE FROM journal WHERE type = 'reimbursement.paid'")
    office.tampered = True
    with pytest.raises(Objection, match="balance_differs"):
        statements(office)


def test_of_people_who_pay_at_once_only_one_does(database_url, tmp_path):
    with open_office(database_url, tmp_path / "keys") as office:
        by_hand(office)
        by_hand(office, "PSECOND")
        shown = statement(office)
        with ThreadPoolExecutor(6) as pool:
            tries = [pool.submit(pay, office, shown, f"UFINANCE{n}") for n in range(6)]
        assert sorted(str(one.exception()) for one in tries) == ["None", *["statement_changed"] * 5]
        assert statements(office) == [] and not office.findings()
