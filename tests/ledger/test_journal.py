from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from freezegun import freeze_time
from sqlalchemy.exc import DBAPIError

from bot.home.schema import include_name, metadata, migrate
from ledger.audit.findings import Problem
from ledger.books import accounts
from ledger.journal import tables
from ledger.journal.entry import JournalDamaged
from ledger.journal.journal import Journal, WrongMode
from tests.support.ledger_office import HOSTILE_TITLES, WALLET, pens

HELD, AVAILABLE, SPENT = (f"budget:office:{part}" for part in ("held", "available", "spent"))


def test_the_reference_purchase_has_exactly_these_entries_and_postings(office):
    office.buy()
    entries = office.record().entries
    settled = {"expense": 2118, "fees": 100, "refund_due": 82, "prepaid": -2300}
    assert [(e.type, {p.account: p.amount for p in e.postings}) for e in entries] == [
        ("intent.proposed", {}),
        ("intent.approved", {HELD: 2300, AVAILABLE: -2300}),
        ("authorization.released", {}),
        ("payment.charged", {"prepaid": 2300, WALLET: -2300}),
        ("order.placed", {}),
        ("purchase.settled", settled | {HELD: -2300, SPENT: 2218, AVAILABLE: 82}),
        ("refund.confirmed", {WALLET: 82, "refund_due": -82}),
    ]
    assert office.findings() == []


def test_the_address_is_in_no_row_in_the_clear(office):
    office.buy()
    rows = office.rows(tables.journal) + office.rows(tables.authorizations)
    stored = repr([tuple(row) for row in rows])
    assert "Blue pens" in stored
    assert "Example Way" not in stored


def test_migrations_match_the_models_and_can_run_again(office):
    migrate(office.database)
    with office.database.read() as connection:
        context = MigrationContext.configure(connection, opts={"include_name": include_name})
        assert compare_metadata(context, metadata) == []


def test_triggers_refuse_every_way_to_change_a_row(office):
    office.propose()
    before = office.rows(tables.journal)
    row = "INTO journal VALUES (1, 'a', 'b', 'c', 'd', 'e', 'f')"
    upsert = f"INSERT {row} ON CONFLICT (seq) DO UPDATE SET hash = 'x'"
    its_own = f"REPLACE {row}" if office.database.is_sqlite else "TRUNCATE journal"
    for statement in ("UPDATE journal SET hash = 'x'", "DELETE FROM journal", upsert, its_own):
        with pytest.raises(DBAPIError, match="append-only"):
            office.sql(statement)
    assert office.rows(tables.journal) == before


def test_concurrent_appends_keep_one_chain(office):
    postings = accounts.postings("USD", {"expense": 1, WALLET: -1})
    with ThreadPoolExecutor(8) as pool:
        added = list(
            pool.map(lambda n: office.append_foreign("note", {"n": n}, postings), range(40))
        )
    assert sorted(entry.seq for entry in added) == list(range(1, 41))
    assert office.findings() == []


def test_unbalanced_postings_are_refused(office):
    postings = accounts.postings("USD", {"expense": 1}) + accounts.postings("EUR", {WALLET: -1})
    with pytest.raises(ValueError, match="sum to zero"):
        office.append_foreign("note", {}, postings)
    assert office.rows(tables.journal) == []


@pytest.mark.parametrize(
    "data",
    [
        {"amount": 1, "currency": "USD"},
        {"amount": 1, "currency": "USD", "reference": None},
        {"amount": 1, "currency": "USD", "reference": "r", "note": "more"},
        *({"amount": odd, "currency": "USD", "reference": "r"} for odd in ("1", 1.0, True)),
    ],
)
def test_data_that_does_not_fit_its_type_is_refused(office, data):
    with pytest.raises(ValueError, match=r"not the data of payment\.charged"):
        office.append("payment.charged", data)
    assert office.rows(tables.journal) == []


def test_a_field_that_is_left_out_is_not_written(office):
    office.append("card.declined", {"reasons": [Problem.MALFORMED]})
    assert b'"data":{"reasons":["malformed"]},' in office.rows(tables.journal)[0].entry


def test_nothing_is_signed_on_top_of_a_damaged_head(office):
    office.propose()
    office.replace_bytes(1, b"2300", b"9300")
    with pytest.raises(JournalDamaged, match="entry 1 was changed"):
        office.append_foreign("note", {}, purchase=None)


def test_a_clock_that_jumps_back_neither_turns_the_journal_back_nor_spoils_an_approval(office):
    with freeze_time("2030-01-05") as clock:
        office.append_foreign("note", {}, purchase=None)
        clock.tick(timedelta(days=-3))
        office.buy()
    assert {row.at for row in office.rows(tables.journal)} == {"2030-01-05T00:00:00.000Z"}
    assert office.findings() == []


def test_hostile_titles_come_back_unchanged_and_verify(office):
    office.buy(lines=tuple(pens(title=title, unit_price=1) for title in HOSTILE_TITLES))
    assert [line.title for line in office.record().intent.lines] == HOSTILE_TITLES
    assert office.findings() == []


def test_a_ledger_keeps_its_mode(office):
    with pytest.raises(WrongMode, match="sandbox mode for life"):
        Journal(office.database, office.keys, "live")
    assert office.report()["mode"] == "sandbox"
