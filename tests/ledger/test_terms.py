"""Both verifiers, against releases that a faulty gate would sign for a term or an instruction."""

import json
from datetime import timedelta

import pytest

from ledger.audit import shelf
from ledger.audit import verify as audit
from ledger.journal.export import jsonl
from ledger.purchase import authorization
from tests.ledger import second_verifier
from tests.support.vendor_spend import (
    MILLISECOND,
    OVERSTEPS,
    TODAY,
    approved,
    at,
    forge,
    monthly,
    pay,
    period,
    release,
    subscription,
)

pytestmark = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


@pytest.fixture(autouse=True)
def today():
    with at():
        yield


def verdict(office):
    with office.database.read() as connection:
        return audit.verify(connection, office.keys.trusted)


def of_one(office, purchase):
    with office.database.read() as connection:
        return audit.verify_purchase(connection, office.keys.trusted, purchase)


def second_opinion(office):
    """The entries that break the page's rules on releases."""
    verifier, faults = second_verifier.Verifier(office.keys.public), []
    with office.database.read() as connection:
        for entry in (json.loads(line)["entry"] for line in jsonl(connection)):
            try:
                verifier.replay(entry, entry["data"], verifier.purchases[entry["purchase"]])
            except second_verifier.Fault:
                faults.append(entry["seq"])
    return faults


def test_each_forged_release_is_found_by_both_verifiers(office, monkeypatch):
    forged = {}
    for number, case in enumerate(OVERSTEPS.values()):
        made = case.make(office, f"P{number}")
        forged[forge(office, made, **case.order)] = case.finding, made.purchase
    found = verdict(office).findings
    assert [one.seq for one in found] == list(forged) == second_opinion(office)
    assert [one.text for one in found if forged[one.seq][0] not in one.text] == []
    assert verdict(office).release_counts()["total"] == 1
    monkeypatch.setattr(shelf, "MOST_IN_MEMORY", 1)
    assert verdict(office).findings == found
    monkeypatch.setattr(audit, "verify", lambda *_: "in doubt")
    assert {of_one(office, name) for _, name in forged.values()} == {"in doubt"}


def test_the_time_to_send_is_audited_by_basis(office):
    soon, late = TODAY + timedelta(minutes=2), TODAY + timedelta(hours=24)
    forge(office, approved(office, "PA", basis="quoted"), soon)
    forge(office, approved(office, "PB"), late)
    forged = [
        forge(office, approved(office, "PC", basis="quoted"), soon + MILLISECOND),
        forge(office, approved(office, "PD"), late + MILLISECOND),
    ]
    assert office.findings() == [("unapproved_release", seq) for seq in forged]
    assert second_opinion(office) == forged


def test_a_period_is_not_released_twice_under_its_own_id(office):
    term = subscription(office, "PTERM")
    pay(office, period(office, term))
    seq = forge(office, period(office, term, revision=2))
    assert ("second_release", seq) in office.findings()
    assert second_opinion(office) == [seq]


def test_a_term_beyond_the_calendar_is_a_finding(office):
    term = subscription(office, "PTERM", term=monthly(every="week", periods=10**9))
    made = period(office, term, 10**8)
    seq = forge(office, made)
    assert office.findings() == [("malformed", seq)]
    assert not of_one(office, made.purchase).sound


def test_honest_periods_verify_without_a_pass_over_the_whole_ledger(office, monkeypatch):
    office.buy()
    first = subscription(office, "PTERM")
    unpaid = period(office, first)
    assert office.redeem(release(office, unpaid))
    assert office.do(authorization.void, unpaid.purchase, "not_paid")
    term = subscription(office, "PTERM", revision=2)
    periods = [period(office, term)]
    pay(office, periods[0])
    with at(TODAY + timedelta(days=30)):
        periods.append(period(office, term, 2))
        pay(office, periods[1])
        office.end("PTERM")
    assert office.findings() == second_opinion(office) == []
    monkeypatch.setattr(audit, "verify", lambda *_: pytest.fail("it verified everything"))
    for made in (unpaid, *periods, term):
        assert of_one(office, made.purchase).sound


def test_a_period_does_not_verify_once_its_terms_cancellation_is_hidden(office):
    term = subscription(office, "PTERM")
    office.end("PTERM")
    made = period(office, term)
    forge(office, made)
    office.tamper("DELETE FROM journal WHERE seq = 4")
    assert [one.problem for one in of_one(office, made.purchase).findings] == ["missing"]
