from datetime import UTC, date

import pytest

from benchmarks import ledgers
from ledger.audit import shelf
from ledger.reporting import reading
from ledger.reporting.json_report import heading
from ledger.reporting.openings import KIND, Openings
from ledger.reporting.purchase import PurchaseSums
from ledger.reporting.selection import Selection, Viewer
from ledger.reporting.summary import summarize
from ledger.values.canonical import sha256
from ledger.values.periods import Period
from tests.ledger.reporting.conftest import Company, at, december
from tests.support.ledger_office import open_office

STEP = 4


@pytest.fixture(autouse=True)
def long_ledger(monkeypatch):
    monkeypatch.setattr(reading, "SMALL_LEDGER_ENTRIES", 0)
    monkeypatch.setattr(shelf, "MOST_IN_MEMORY", 2)
    monkeypatch.setattr("ledger.reporting.openings.STEP_ENTRIES", STEP)


@pytest.fixture
def replayed(monkeypatch):
    """The entries that were added to a purchase."""
    seen, add = [], PurchaseSums.add
    monkeypatch.setattr(
        PurchaseSums, "add", lambda one, entry: (seen.append(entry), add(one, entry))
    )
    return seen


def openings(company):
    keys = company.office.keys
    return Openings(company.folder / "openings", keys.trusted, keys)


def content(report):
    return heading(report) | {"checked": None}, report.groups, report.listed, report.timeline


def kept(company, **selection):
    return company.report(Period(), {"openings": openings(company), "timeline": True}, **selection)


def afresh(company, **selection):
    return company.report(Period(), {"full": True, "timeline": True}, **selection)


@pytest.mark.parametrize(
    "selection",
    [
        {},
        {"group_by": ("month", "budget")},
        {"group_by": ("day",), "budget": ("Design",)},
        {"viewer": Viewer("UOTHER")},
    ],
)
def test_a_projection_spares_the_old_entries_and_changes_nothing(in_november, replayed, selection):
    kept(in_november)
    kept(in_november, **selection)
    december(in_november.office)
    right = content(afresh(in_november, **selection))
    for most_replayed in (STEP + 10, STEP):
        replayed.clear()
        found = kept(in_november, **selection)
        assert (content(found), found.checked.level) == (right, "chain")
        assert len(replayed) <= most_replayed


def test_a_projection_serves_on_either_database(database_url, tmp_path, replayed):
    with open_office(database_url, tmp_path / "keys") as office:
        ledgers.fill(office.journal, 150)
        company = Company(office, tmp_path)
        first = kept(company, group_by=("quarter",))
        replayed.clear()
        again = kept(company, group_by=("quarter",))
    assert (content(again), again.checked) == (content(first), first.checked)
    assert (again.verified, len(replayed) <= STEP) == (True, True)


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE journal SET entry = replace(entry, 'Design', 'Resign') WHERE seq = 3",
        "UPDATE journal SET signature = hash || hash WHERE seq = 5",
        "UPDATE journal SET signature = 'ab' WHERE seq = (SELECT max(seq) - 1 FROM journal)",
        "UPDATE journal SET hash = 'ab' WHERE seq = 5",
        "UPDATE journal SET purchase = NULL WHERE seq = 5",
        "UPDATE journal SET type = 'other' WHERE seq = 5",
        "UPDATE journal SET at = '2020' WHERE seq = 5",
        "DELETE FROM journal WHERE seq = 5",
        "INSERT INTO journal SELECT 0, at, type, purchase, entry, hash, signature "
        "FROM journal WHERE seq = 5",
        "UPDATE balances SET amount = amount + 1",
    ],
)
def test_old_damage_is_found_with_a_projection_and_without(company, statement):
    kept(company)
    company.office.tamper(statement)
    right = afresh(company)
    assert not right.verified
    assert content(kept(company)) == content(right)
    (company.folder / "openings/by-month.projection").unlink()
    assert content(kept(company)) == content(right)


@pytest.mark.parametrize(
    "edit",
    [lambda body: body.replace(b"PHELD", b"PFAKE"), lambda body: body[:-9], lambda body: b"\xff"],
)
def test_an_edited_projection_is_replaced(company, edit):
    right, path = kept(company), company.folder / "openings/by-month.projection"
    sound = path.read_bytes()
    assert edit(sound) != sound
    path.write_bytes(edit(sound))
    assert content(kept(company)) == content(right)
    assert path.read_bytes() == sound


@pytest.mark.parametrize(
    ("period", "kind"),
    [(Period(), b"earmark projection 2\n"), (Period(date(2026, 2, 1)), b"earmark opening 2\n")],
)
def test_a_signed_file_of_an_earlier_kind_is_passed_over(company, replayed, period, kind):
    def report():
        replayed.clear()
        found = company.report(period, {"openings": openings(company)})
        return content(found), found.checked, len(replayed)

    first, keys = report(), company.office.keys
    assert report() != first
    for path in (company.folder / "openings").iterdir():
        body = kind + path.read_bytes().partition(KIND)[2]
        path.write_bytes(f"{keys.public}\n{keys.sign(sha256(body))}\n".encode() + body)
    assert report() == first


def test_a_projection_of_another_database_is_passed_over(company, in_november):
    kept(company)
    with at("2025-12-02 10:00"):
        in_november.office.buy("PINSTEAD")
    found = in_november.report(Period(), {"openings": openings(company), "timeline": True})
    assert content(found) == content(afresh(in_november))


def test_a_projection_of_another_time_zone_is_passed_over(company):
    by_month = Selection(group_by=("month",))
    with company.office.database.read() as connection:
        trusted = company.office.keys.trusted
        with summarize(connection, trusted, by_month, UTC, openings=openings(company)) as in_utc:
            found = kept(company, group_by=("month",))
    assert in_utc.groups != found.groups == afresh(company, group_by=("month",)).groups
