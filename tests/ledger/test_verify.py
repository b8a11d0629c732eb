import json
from datetime import timedelta

import pytest
from freezegun import freeze_time

from ledger.audit.verify import verify
from tests.support.ledger_office import BOTH, PURCHASE, intent, release_past_the_gate


def test_an_empty_ledger_verifies(office):
    assert office.findings() == []


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("DELETE FROM journal", "missing"),
        ("UPDATE journal SET entry = 'rubbish'", "changed"),
        ("UPDATE journal SET hash = 'ff'", "changed"),
        ("UPDATE journal SET purchase = 'PELSE'", "changed"),
        ("UPDATE journal SET signature = 'no'", "forged"),
    ],
)
def test_each_damaged_entry_is_one_finding_that_names_it(office, statement, problem):
    office.buy()
    office.sql("CREATE TABLE intact AS SELECT * FROM journal")
    for seq in range(1, 8):
        office.tamper(f"{statement} WHERE seq = {seq}")
        assert office.findings() == [(problem, seq)]
        office.tamper(f"DELETE FROM journal WHERE seq = {seq}")
        office.sql(f"INSERT INTO journal SELECT * FROM intact WHERE seq = {seq}")
    assert office.findings() == []


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("DELETE FROM journal WHERE seq > 2", [("missing", 3)]),
        ("DELETE FROM journal", [("missing", 1)]),
        ("DELETE FROM journal_head", [("head_differs", 7)]),
        ("UPDATE journal_head SET seq = 5", [("head_differs", 7)]),
        ("UPDATE journal_head SET hash = 'ff'", [("head_differs", 7)]),
        ("UPDATE journal_head SET mode = 'live'", [("mode_differs", 1)]),
        ("UPDATE journal SET seq = seq + 10 WHERE seq > 4", [("missing", 5), ("reordered", 15)]),
        ("UPDATE balances SET amount = 1 WHERE account = 'fees'", [("balance_differs", None)]),
        ("DELETE FROM balances WHERE account = 'fees'", [("balance_differs", None)]),
        ("INSERT INTO balances VALUES ('gift', 'USD', 5)", [("balance_differs", None)]),
        ("DELETE FROM authorizations", [("authorization_differs", 3)]),
        ("UPDATE authorizations SET amount = 9900", [("authorization_differs", 3)]),
        ("UPDATE authorizations SET live_purchase = NULL", [("authorization_differs", 3)]),
        (
            "INSERT INTO authorizations VALUES ('ff', 'PX', 'PX', 'ff', 5, 'USD', 'z', 'r', NULL)",
            [("authorization_differs", None)],
        ),
        ("INSERT INTO journal VALUES (900, 'a', 'b', NULL, 'd', 'e', 'f')", [("changed", 900)]),
    ],
)
def test_a_changed_table_is_named(office, statement, expected):
    office.buy()
    office.tamper(statement)
    assert office.findings() == expected


def test_swapped_entries_are_both_named(office):
    office.buy()
    for old, new in ((2, 99), (5, 2), (99, 5)):
        office.tamper(f"UPDATE journal SET seq = {new} WHERE seq = {old}")
    assert office.findings() == [("reordered", 2), ("reordered", 5)]


def test_every_finding_is_listed(office):
    office.buy()
    office.buy("PSECOND")
    office.replace_bytes(4, b"2300", b"1300")
    office.tamper("DELETE FROM journal WHERE seq = 12")
    office.sql("UPDATE journal_head SET mode = 'test'")
    assert office.findings() == [("changed", 4), ("missing", 12), ("mode_differs", 1)]


def test_a_key_that_is_not_trusted_verifies_nothing(office):
    office.approved()
    with office.database.read() as connection:
        findings = verify(connection, {"00" * 32}).findings
    assert [one.text for one in findings] == [
        "entry 1 is not signed by a trusted key",
        "entry 2 is not signed by a trusted key",
    ]


@pytest.mark.parametrize(
    ("changes", "problem"),
    [
        ({"postings": [{"account": "fees", "amount": 1, "currency": "USD"}]}, "unbalanced"),
        ({"at": "2001-01-01T00:00:00.000Z"}, "time_backwards"),
        ({"at": "yesterday"}, "malformed"),
        ({"data": {}}, "malformed"),
        ({"prev": "ff" * 32}, "broken_chain"),
        ({"encode": lambda entry: json.dumps(entry, indent=1).encode()}, "not_canonical"),
        ({"extra": "hidden"}, "not_canonical"),
    ],
)
def test_a_wrong_entry_is_named_even_with_a_good_signature(office, changes, problem):
    office.buy()
    office.rewrite(7, **changes)
    assert office.findings() == [(problem, 7)]
    assert office.report()["purchases"][0]["spent"] is None


def test_an_entry_signed_again_with_the_real_key_breaks_the_chain(office):
    office.buy()
    office.rewrite(5, data={"order_numbers": ["other"]})
    assert office.findings() == [("broken_chain", 6)]


def test_an_intent_with_a_wrong_hash_is_named(office):
    office.append("intent.proposed", {"intent": intent().as_json(), "intent_hash": "ff" * 32})
    assert office.findings() == [("wrong_intent_hash", 1)]


@pytest.mark.parametrize(
    "second",
    [None, ("UBYSTANDER", 1), ("UREQUESTER", 1), ("UAPPROVER", 0), ("UAPPROVER", 7)],
    ids=str,
)
def test_a_release_without_everyone_named_is_a_finding(office, second):
    intent_hash = office.approved(approvers=BOTH)
    if second:
        data = {"intent_hash": intent_hash, "step": second[1]}
        office.append("intent.approved", data, actor=second[0])
    seq = release_past_the_gate(office, intent_hash)
    assert office.findings() == [("unapproved_release", seq)]


@pytest.mark.parametrize("case", ["old", "new", "cancelled", "late", "too much", "in order"])
def test_a_release_that_its_approval_does_not_cover_is_a_finding(office, case):
    with freeze_time("2030-01-01") as clock:
        intent_hash = office.approved()
        if case in ("old", "new"):
            newer = office.propose(revision=2)
            intent_hash = newer if case == "new" else intent_hash
        if case == "cancelled":
            office.end()
        clock.tick(timedelta(hours=24 if case == "late" else 23))
        seq = release_past_the_gate(office, intent_hash, 2301 if case == "too much" else 2300)
    assert office.findings() == ([] if case == "in order" else [("unapproved_release", seq)])


def test_an_approval_after_expiry_does_not_count(office):
    with freeze_time("2030-01-01") as clock:
        intent_hash = office.propose()
        clock.tick(timedelta(hours=24))
        data = {"intent_hash": intent_hash, "step": 0}
        office.append("intent.approved", data, actor="UREQUESTER")
        release_past_the_gate(office, intent_hash)
    assert "in-time approval" in office.report()["findings"][0]["text"]


def test_a_second_live_release_is_a_finding(office):
    office.release(office.approved())
    seq = release_past_the_gate(office, office.approved(revision=2))
    assert office.findings() == [("second_release", seq)]


def test_an_intent_released_twice_is_a_finding_when_the_audit_moves_to_disk(office, monkeypatch):
    monkeypatch.setattr("ledger.audit.shelf.MOST_IN_MEMORY", 1)
    office.release(office.approved())
    with office.database.read() as connection:
        first = office.journal.record(connection, PURCHASE).all("authorization.released")[0]
    again = office.append(first.type, first.data)
    for purchase in ("PLATER", "PLAST"):
        office.buy(purchase)
    assert office.findings() == [("second_release", again.seq)]


def test_a_missing_trigger_is_a_finding(office):
    office.sql(
        "DROP TRIGGER journal_no_delete"
        if office.database.is_sqlite
        else "ALTER TABLE journal DISABLE TRIGGER journal_append_only"
    )
    assert office.findings() == [("trigger_missing", None)]
