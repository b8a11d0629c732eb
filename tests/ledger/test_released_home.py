"""A home that the first release wrote against the sandbox: pens bought, and a chair waiting.

Its keys were made for this test and guard nothing.
"""

import json
import shutil
import sqlite3
from contextlib import ExitStack, closing
from datetime import datetime
from pathlib import Path

import pytest
import time_machine
from typer.testing import CliRunner

from bot.app.wiring import Wiring
from bot.cli import app
from bot.home.folder import Home
from bot.purchase.approval import decisions
from ledger.journal.database import Database
from ledger.journal.journal import Journal
from ledger.journal.keys import load_keys
from tests.support.office import SteppedJobs

RELEASED = Path(__file__).with_name("released_home")
EXPORT = (RELEASED / "export.jsonl").read_text()
REPORT = json.loads((RELEASED / "report.json").read_text())


@pytest.fixture
def home(tmp_path):
    shutil.copytree(RELEASED / "keys", tmp_path / "keys")
    shutil.copy(RELEASED / "earmark.toml", tmp_path)
    with closing(sqlite3.connect(tmp_path / "earmark.db")) as connection:
        connection.executescript((RELEASED / "earmark.sql").read_text(encoding="utf-8"))
    return Home(tmp_path)


def run(home, *words):
    result = CliRunner().invoke(app, [*words, "--home", str(home.folder)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def has_all(new, old):
    """Fields may have been added since, and none changed."""
    if isinstance(old, dict):
        return all(name in new and has_all(new[name], value) for name, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(has_all, new, old))
    return new == old


def test_it_migrates_with_the_same_hashes_and_figures(home):
    last_hash = json.loads(EXPORT.splitlines()[-1])["hash"]
    assert f"11 entries, no findings.\nLast hash {last_hash}" in run(home, "ledger", "verify")
    assert run(home, "ledger", "export", "--format", "jsonl") == EXPORT
    assert has_all(json.loads(run(home, "ledger", "report", "--format", "json")), REPORT)
    key = (RELEASED / "keys" / "trusted.txt").read_text()
    from_file = ("--file", str(RELEASED / "export.jsonl"), "--public-key", key)
    assert last_hash in run(home, "ledger", "verify", *from_file)


def test_its_waiting_purchase_can_be_approved_under_a_new_key(home):
    waiting = REPORT["purchases"][1]
    an_hour_later = datetime.fromisoformat(waiting["proposed_at"]).timestamp() + 3600
    with time_machine.travel(an_hour_later), ExitStack() as opened:
        run(home, "keys", "rotate")
        database = opened.enter_context(closing(Database(home.database_url())))
        journal = Journal(database, load_keys(home.keys_folder), "sandbox")
        app = Wiring(home, journal, SteppedJobs(), None, opened)
        with app.store.change(waiting["id"]) as (transaction, purchase):
            decisions.approve(
                app.store,
                app.company,
                app.market,
                transaction,
                purchase,
                purchase.revision,
                "UAPPROVER",
            )
        record = app.store.record(waiting["id"])
    assert (record.intent_hash, record.state) == (waiting["intent_hash"], "approved")
    assert record.held == record.intent.ceiling
    assert "no findings" in run(home, "ledger", "verify")
    assert run(home, "ledger", "export", "--format", "jsonl").startswith(EXPORT)
