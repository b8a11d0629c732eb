import hashlib
import json
import unicodedata
from collections import Counter

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from freezegun import freeze_time
from rich.cells import cell_len
from typer.testing import CliRunner

from bot.cli.ledger import app
from bot.home.folder import Home
from ledger.books import lookups
from ledger.purchase import exceptions
from ledger.reporting.story import overview
from tests.support.ledger_office import HOSTILE_TITLES, PURCHASE, pens
from tests.support.settings import ADDRESS

REFERENCE = {"authorized": 2300, "held": 0, "spent": 2218, "refund_due": 0, "refunded": 82}


@pytest.fixture
def run(office, database_url, tmp_path):
    """Runs a command in a home that has the public keys and no others."""
    settings = {"mode": "sandbox", "time_zone": "Asia/Tokyo", "offices": [ADDRESS]}
    local = {"api_url": "http://127.0.0.1", "login_url": "http://127.0.0.1"}
    settings |= {"link": local, "zinc": {"url": "http://127.0.0.1"}}
    Home(tmp_path).write(settings, {"database_url": database_url})
    for private in (tmp_path / "keys").glob("*.key"):
        private.unlink()

    def command(*words, exit_code=0):
        result = CliRunner().invoke(app, [*words, "--home", str(tmp_path)], catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result.output

    return command


def flowing(output):
    return " ".join(output.split())


def test_the_report_has_the_reference_figures(office, run):
    intent_hash = office.buy()
    found = json.loads(run("report", "--format", "json"))
    named = {"id": PURCHASE, "state": "settled", "intent_hash": intent_hash, "currency": "USD"}
    assert found["purchases"][0].items() >= (named | REFERENCE).items()
    assert found["totals"] == {"USD": REFERENCE}
    table = flowing(run("report"))
    assert "sandbox mode" in table
    assert "Authorized Held Spent Refund due Refunded" in table
    assert f"{PURCHASE} settled 23.00 0.00 22.18 0.00 0.82" in table


def test_currencies_are_never_added_together(office, run):
    office.buy()
    office.buy("PAGAIN")
    office.approved("PYEN", currency="JPY", ceiling=3000)
    table = flowing(run("report"))
    assert "Total 0 3,000 0 0 0" in table
    assert "Total 46.00 0.00 44.36 0.00 1.64" in table


def test_open_exceptions_come_first_and_service_costs_are_shown(office, run):
    office.buy()
    office.do(exceptions.flag, PURCHASE, "refund_overdue", {})
    office.do(exceptions.flag, PURCHASE, "lines_differ", {})
    office.do(exceptions.resolve, PURCHASE, "refund_overdue", "it came")
    meter = lookups.Meter(office.database, 10)
    meter.count()
    meter.count()
    office.do(lookups.book)
    meter.count()
    table = run("report")
    assert table.index("what was bought differs") < table.index("Purchases in USD")
    assert "overdue" not in table
    assert "0.02 booked, 0.01 not yet booked" in table


def test_an_empty_ledger_says_so(run):
    assert "No purchases yet" in run("report")
    assert "0 entries, no findings" in run("verify")
    assert run("export", "--format", "jsonl") == ""


def test_a_damaged_purchase_has_no_figures_anywhere(office, run):
    office.buy()
    office.buy("PSOUND")
    office.replace_bytes(6, b"2118", b"1118")
    found = json.loads(run("report", "--format", "json", exit_code=1))
    assert [(row["state"], row["spent"]) for row in found["purchases"]] == [
        ("damaged", None),
        ("settled", 2218),
    ]
    assert (found["verified"], found["totals"]) == (False, {"USD": REFERENCE})
    for words in (["verify"], ["report"], ["show", PURCHASE]):
        output = run(*words, exit_code=1)
        assert "entry 6 was changed" in output
        assert "11.18" not in output
    panel = overview(office.database, office.keys.trusted)
    assert panel["verified"] is False
    assert panel["entries"][5]["summary"].startswith("Damaged")


def test_a_report_with_a_missing_entry_is_marked_as_not_verified(office, run):
    office.buy()
    office.tamper("DELETE FROM journal WHERE seq = 7")
    assert "Purchases in USD (not verified)" in run("report", exit_code=1)


def test_show_tells_the_story_in_order_in_the_company_time_zone(office, run):
    with freeze_time("2030-01-01 20:00"):
        intent_hash = office.buy()
        office.append_foreign("receipt.attached", {"anything": 1}, actor="UFINANCE")
    told = flowing(run("show", f" {PURCHASE.lower()} "))
    for part in (
        "2030-01-02 05:00:00 JST",
        "at most $23.00",
        "1 x Blue pens (New) at $14.99",
        intent_hash,
        f"UREQUESTER approved intent {intent_hash[:12]}",
        "fresh quote from amazon",
        "Sent 2030-01-02 05:00:00 JST",
        "a charge of $23.00",
        "Order number 112-7",
        "$22.18 spent",
        "$0.82 became due back",
        "a refund of $0.82",
        "UFINANCE recorded receipt.attached",
    ):
        _, found, told = told.partition(part)
        assert found, part
    assert len(json.loads(run("show", PURCHASE, "--format", "json"))["entries"]) == 8


def test_show_names_a_refusal_and_an_authorization_that_was_never_sent(office, run):
    intent_hash = office.approved()
    office.release(intent_hash, lines=(pens(unit_price=1599),))
    office.release(intent_hash)
    office.void()
    office.end()
    told = flowing(run("show", PURCHASE))
    assert "price rose for Blue pens (approved $14.99, found $15.99)" in told
    assert "It has not been sent" in told
    assert "voided before it was sent" in told
    assert "ended as cancelled" in told


def test_an_unknown_id_or_format_is_a_clear_error(run):
    assert "no purchase 'PNOPE'" in run("show", "PNOPE", exit_code=1)
    assert "jsonl" in run("export", "--format", "xml", exit_code=2)


def test_merchant_text_stays_text_within_80_columns(office, run):
    for number, title in enumerate(HOSTILE_TITLES):
        office.buy(f"P2345678{number}", lines=(pens(title=title),))
    shown = (run("show", f"P2345678{number}") for number in range(len(HOSTILE_TITLES)))
    output = run("report") + "".join(shown)
    assert "[bold red]pens[/] [/nothing] :smile:" in output
    assert "蓝色圆珠笔" in output
    assert {letter for letter in output if unicodedata.category(letter) == "Cc"} == {"\n"}
    assert not {"\u202e", "\u2028"} & set(output)
    assert max(map(cell_len, output.splitlines())) <= 80


def test_the_export_passes_a_verifier_that_shares_no_code_with_earmark(office, run, tmp_path):
    office.buy(lines=tuple(pens(title=title, unit_price=1) for title in HOSTILE_TITLES))
    trusted = (tmp_path / "keys" / "trusted.txt").read_text().split()

    def digest(value):
        # With ASCII keys and integers only, this is RFC 8785.
        form = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        return hashlib.sha256(form.encode()).hexdigest()

    lines = [json.loads(line) for line in run("export", "--format", "jsonl").splitlines()]
    previous = "0" * 64
    for seq, line in enumerate(lines, 1):
        entry = line["entry"]
        assert list(line) == ["entry", "hash", "signature"]
        assert " ".join(sorted(entry)) == "actor at data key postings prev purchase seq type"
        assert (entry["seq"], entry["prev"], digest(entry)) == (seq, previous, line["hash"])
        assert entry["key"] in trusted
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(entry["key"]))
        key.verify(bytes.fromhex(line["signature"]), bytes.fromhex(line["hash"]))
        sums = Counter()
        for posting in entry["postings"]:
            sums[posting["currency"]] += posting["amount"]
        assert not any(sums.values())
        previous = line["hash"]
    proposed, approved, released = (line["entry"]["data"] for line in lines[:3])
    assert len(lines) == 7
    hashes = {data["intent_hash"] for data in (proposed, approved, released)}
    assert hashes == {digest(proposed["intent"])}
    assert released["order_hash"] == digest(released["order"])
    assert previous in run("verify")


def test_the_overview_has_formatted_totals_and_a_line_for_each_entry(office):
    office.buy()
    panel = overview(office.database, office.keys.trusted)
    amounts = {"authorized": "$23.00", "spent": "$22.18", "refund_due": "$0.00"}
    assert panel["verified"] is True
    assert panel["totals"] == [{"currency": "USD", "refunded": "$0.82"} | amounts]
    assert [entry["seq"] for entry in panel["entries"]] == list(range(1, 8))
    assert list(panel["entries"][6]) == ["seq", "at", "type", "purchase", "summary", "hash"]
    assert panel["entries"][6]["summary"] == "The payment provider confirmed a refund of $0.82."
