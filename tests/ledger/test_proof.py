"""Exports, checkpoints and rotated keys, through the commands that an auditor would run."""

import json
import random
import shutil
import sqlite3
import textwrap
from contextlib import closing
from decimal import Decimal
from functools import partial

import pytest
import rfc8785
from typer.testing import CliRunner

from benchmarks import ledgers
from bot.cli import app
from bot.home.folder import Home, HomeError
from ledger.audit import exports, shelf
from ledger.audit.verify import verify, verify_purchase
from ledger.journal import chain, checkpoints, pause, rotation, tables
from ledger.journal.entry import JournalDamaged
from ledger.journal.entry_types import EntryType
from ledger.journal.export import jsonl
from ledger.journal.journal import Journal
from ledger.journal.keys import KeysError, load_keys
from ledger.values.canonical import canonical
from tests.support.ledger_office import (
    HOSTILE_TITLES,
    PURCHASE,
    Office,
    open_office,
    pens,
    release_past_the_gate,
)


class Auditor:
    def __init__(self, office, folder):
        self.office, self.folder, self.first_key = office, folder, office.keys.public

    def run(self, *words, exit_code=0):
        words = [*map(str, words), "--home", str(self.folder)]
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        assert result.exit_code == exit_code, result.output
        return result.output

    def verdict(self, *words):
        words = ["ledger", "verify", "--format", "json", *map(str, words)]
        result = CliRunner().invoke(app, words, catch_exceptions=False)
        found = json.loads(result.stdout)
        assert result.exit_code == bool(found["findings"])
        return found

    def of_home(self, *words):
        return named(self.verdict("--home", self.folder, *words))

    def lines(self):
        with self.office.database.read() as connection:
            return list(jsonl(connection))

    def saved(self, lines):
        path = self.folder / "export.jsonl"
        path.write_bytes(lines if isinstance(lines, bytes) else "\n".join(lines).encode())
        return "--file", path, "--public-key", self.first_key, "--home", self.folder / "none"

    def of_file(self, lines, *words):
        return named(self.verdict(*self.saved(lines), *words))

    def snapshot(self):
        """Returns a function that puts the database back as it is now."""
        kept = sqlite3.connect(":memory:")
        with closing(sqlite3.connect(self.folder / "earmark.db")) as live:
            live.backup(kept)

        def put_back():
            with closing(kept), closing(sqlite3.connect(self.folder / "earmark.db")) as live:
                kept.backup(live)

        return put_back


def named(verdict):
    return [(one["problem"], one["seq"]) for one in verdict["findings"]]


def replica(office, folder):
    return Office(Journal(office.database, load_keys(folder), "sandbox"))


@pytest.fixture(scope="module")
def blank(tmp_path_factory):
    return ledgers.build(tmp_path_factory.mktemp("blank"), 0).folder


@pytest.fixture
def auditor(blank, tmp_path):
    home = Home(shutil.copytree(blank, tmp_path / "home"))
    with open_office(home.database_url(), home.keys_folder) as office:
        office.buy()
        yield Auditor(office, home.folder)


def test_an_export_verifies_alike_however_it_was_saved(auditor):
    auditor.office.buy("PODD", lines=tuple(pens(title=t, unit_price=1) for t in HOSTILE_TITLES))
    lines = auditor.lines()
    values = [json.loads(line) for line in lines]
    expected = auditor.verdict(*auditor.saved(lines))
    assert (expected["entries"], expected["last_hash"]) == (14, values[-1]["hash"])
    for content in (
        ("\r\n".join(lines) + "\r\n").encode("utf-8-sig"),
        ("\n\n \t\n".join(lines) + "\n\n").encode("utf-16"),
        [json.dumps(dict(reversed(one.items())), ensure_ascii=False) for one in values],
        [json.dumps(one, indent=2) for one in values],
    ):
        assert auditor.verdict(*auditor.saved(content)) == expected


def test_each_change_to_an_export_is_named(auditor):
    lines = auditor.lines()

    def with_fourth(*others):
        return auditor.of_file([*lines[:3], *others, *lines[4:]])

    signature = json.loads(lines[3])["signature"]
    assert with_fourth() == [("missing", 4)]
    assert with_fourth(lines[3].replace("2300", "1300")) == [("changed", 4)]
    assert with_fourth(lines[3].replace('"seq":4', '"seq":900')) == [("changed", 900)]
    assert with_fourth(lines[3].replace(signature, signature[::-1])) == [("forged", 4)]
    assert with_fourth(lines[3], lines[3]) == [("reordered", 4)]
    twice = lines[3].replace('"amount":', '"amount":1,"amount":', 1)
    for rubbish in (lines[3][:200], "[]", '{"entry":7,"hash":1,"signature":2}', "[" * 9999, twice):
        assert with_fourth(rubbish) == [("malformed", None)]
    assert auditor.of_file(lines[1:]) == [("missing", 1)]
    assert auditor.of_file([lines[0], lines[2], lines[1], *lines[3:]])[-1] == ("reordered", 2)
    assert auditor.of_file([]) == [("missing", None)]


def test_an_export_shows_a_release_that_nobody_approved(auditor):
    auditor.office.void("no charge")
    seq = release_past_the_gate(auditor.office, auditor.office.propose(revision=2))
    assert auditor.of_file(auditor.lines()) == [("unapproved_release", seq)]


def test_what_cannot_be_verified_is_refused_with_the_cause(auditor, monkeypatch):
    check = partial(auditor.run, "ledger", "verify")
    file = auditor.saved(auditor.lines())[:4]
    assert "--public-key" in check(*file[:2], exit_code=2)
    assert "64 hex digits" in check(*file[:3], "abc", exit_code=2)
    assert "cut short" in check(*file, "--checkpoint", checkpoints.MARK + "7/ab", exit_code=2)
    assert "no findings" in check(*file[:3], "11" * 32, file[2], f" `{file[3].upper()}`\n")
    assert "still the first" in check(*file[:3], "11" * 32, exit_code=1)
    with pytest.raises(HomeError, match="it is compressed"):
        check(*auditor.saved(["PK\x03\x04"])[:4])
    with pytest.raises(HomeError, match="hold no entry"):
        check(*auditor.saved(["date,amount"] * 200)[:4])
    monkeypatch.setattr(exports, "LONGEST_LINE_CHARACTERS", 500)
    with pytest.raises(HomeError, match="line 1 is over 500 characters"):
        check(*auditor.saved(auditor.lines())[:4])


def test_fast_says_what_it_skips_and_still_sees_a_changed_chain(auditor):
    office = auditor.office
    assert "Skipped" in auditor.run("ledger", "verify", "--fast")
    office.tamper("UPDATE journal SET signature = 'no' WHERE seq = 3")
    assert (auditor.of_home("--fast"), auditor.of_home()) == ([], [("forged", 3)])
    office.tamper("UPDATE journal SET signature = 'no' WHERE seq = 7")
    office.replace_bytes(4, b"2300", b"1300")
    both = [("changed", 4), ("forged", 7)]
    assert auditor.of_home("--fast") == auditor.of_file(auditor.lines(), "--fast") == both


def test_a_checkpoint_shows_a_cut_end_and_an_older_database(auditor):
    put_back = auditor.snapshot()
    auditor.office.approved("PLATER")
    posted = auditor.run("ledger", "checkpoint")
    assert auditor.run("ledger", "checkpoints") == posted
    pasted = "> Today's: ```" + "\r\n> ".join(textwrap.wrap(posted, 60)) + "``` 09:30"
    lines = auditor.lines()
    assert auditor.of_home() == auditor.of_file(lines, "--checkpoint", pasted) == []
    assert auditor.of_file(lines[:8]) == []
    kept = auditor.folder / checkpoints.FILE
    assert auditor.of_file(lines[:8], "--checkpoint", kept) == [("checkpoint_differs", 9)]
    altered = posted.replace("/9/", "/8/")
    assert auditor.of_file(lines, "--checkpoint", altered) == [("checkpoint_forged", 8)]
    put_back()
    assert auditor.of_home() == auditor.of_home("--fast") == [("checkpoint_differs", 9)]
    auditor.office.buy("PINSTEAD")
    assert auditor.of_home() == [("checkpoint_differs", 9)]


def test_a_restore_excuses_only_the_checkpoints_that_it_names(auditor):
    office, put_back = auditor.office, auditor.snapshot()
    office.approved("PLATER")
    auditor.run("ledger", "checkpoint")
    office.end("PLATER")
    elsewhere = office.do(checkpoints.make)
    put_back()
    with office.database.read() as connection:
        lost = checkpoints.lost(connection, checkpoints.kept(auditor.folder))
    office.append_foreign(
        EntryType.LEDGER_RESTORED, {checkpoints.LOST: list(map(str, lost))}, purchase=None
    )
    assert "restore at entry 8 acknowledges" in auditor.run("ledger", "verify")
    assert auditor.of_home("--checkpoint", elsewhere) == [("checkpoint_differs", 10)]


def test_after_rotations_old_entries_verify_and_a_running_server_moves_on(auditor):
    office = auditor.office
    intent_hash = office.approved("PLATER")
    auditor.run("keys", "rotate")
    auditor.run("keys", "rotate")
    assert office.redeem(office.release(intent_hash, "PLATER"))
    keys = json.loads(auditor.run("keys", "list", "--format", "json"))["keys"]
    assert [(one["state"], one["retired_at_seq"]) for one in keys] == [
        ("retired", 10),
        ("retired", 11),
        ("signing", None),
    ]
    assert office.record("PLATER").entries[-1].key == keys[2]["key"]
    made = auditor.run("ledger", "checkpoint")
    assert auditor.of_home() == auditor.of_home("--public-key", auditor.first_key) == []
    followed = auditor.verdict(*auditor.saved(auditor.lines()), "--checkpoint", made)
    assert followed["verified"]
    assert followed["followed_keys"] == [keys[1]["key"], keys[2]["key"]]


def test_a_retired_key_signs_nothing_later(auditor):
    office, old = auditor.office, auditor.office.keys
    auditor.run("keys", "rotate")
    office.append_foreign("note", {})
    office.rewrite(9, keys=old)
    assert auditor.of_home() == auditor.of_file(auditor.lines()) == [("retired_key", 9)]
    assert auditor.of_file(auditor.lines(), "--fast") == [("retired_key", 9)]
    with pytest.raises(JournalDamaged, match="retired at entry 8"):
        office.append_foreign("note", {})
    office.tamper("DELETE FROM journal WHERE seq = 8")
    with pytest.raises(JournalDamaged, match="retired at entry 8"):
        replica(office, old.folder).record()


def test_a_key_cannot_hand_over_to_itself_without_the_one_before(auditor, tmp_path):
    office = auditor.office
    with open_office(f"sqlite:///{tmp_path / 'other.db'}", tmp_path / "other") as other:
        stranger = other.keys
    claim = {"retired": office.keys.public, "successor": stranger.public, "signature": "00" * 64}
    office.append("key.rotated", {"handovers": [claim]}, purchase=None)
    office.rewrite(8, keys=stranger)
    assert auditor.of_file(auditor.lines()) == [("forged", 8)]


@pytest.mark.parametrize(
    "step",
    [
        "ledger.journal.successors.hand_over",
        "ledger.journal.rotation.move_durably",
        "ledger.journal.sql.add",
        "ledger.journal.rotation._note",
    ],
)
def test_a_rotation_that_dies_at_any_step_loses_nothing(auditor, monkeypatch, step):
    def die(*_):
        raise SystemExit(9)

    with monkeypatch.context() as patch:
        patch.setattr(step, die)
        auditor.run("keys", "rotate", exit_code=9)
    restarted = replica(auditor.office, auditor.folder / "keys")
    for office in (auditor.office, restarted, auditor.office):
        office.append_foreign("note", {})
    auditor.run("keys", "rotate")
    assert restarted.append_foreign("note", {}).key == load_keys(auditor.folder / "keys").public
    assert auditor.of_home() == auditor.of_file(auditor.lines()) == []


def test_an_older_database_under_newer_keys_journals_the_handovers_again(auditor):
    put_back = auditor.snapshot()
    for _ in range(2):
        auditor.office.append_foreign("note", {})
        auditor.run("keys", "rotate")
    put_back()
    replica(auditor.office, auditor.folder / "keys").append_foreign("note", {})
    assert [row.type for row in auditor.office.rows(tables.journal)[7:]] == ["key.rotated", "note"]
    assert auditor.of_home() == auditor.of_file(auditor.lines()) == []


def test_a_replica_with_its_own_folder_signs_only_once_it_has_the_new_key(office, tmp_path):
    own, theirs = office.keys.folder, tmp_path / "replica"
    office.buy()
    other = replica(office, shutil.copytree(own, theirs))
    rotation.rotate(office.journal)
    with pytest.raises(JournalDamaged, match="copy its keys folder"):
        other.append_foreign("note", {})
    shutil.copy(own / "trusted.txt", theirs)
    with pytest.raises(KeysError, match="is retired"):
        other.append_foreign("note", {})
    prepared = rotation.prepare(office.journal)
    shutil.copytree(own, theirs, dirs_exist_ok=True)
    assert other.append_foreign("note", {}).key == office.journal.keys.public
    rotation.rotate(office.journal)
    assert other.append_foreign("note", {}).key == prepared
    assert office.findings() == []


def test_a_release_while_paused_is_a_finding(auditor):
    office = auditor.office
    office.do(pause.switch, True, "UFINANCE")
    office.do(pause.switch, False, "UFINANCE")
    office.buy("PRESUMED")
    office.void("no charge")
    intent_hash = office.approved(revision=2)
    office.do(pause.switch, True, "UFINANCE")
    expected = [("release_while_paused", release_past_the_gate(office, intent_hash))]
    assert auditor.of_home() == auditor.of_file(auditor.lines()) == expected


def test_nobody_signs_off_their_own_reimbursement(auditor):
    data = {"person": "UREQUESTER", "amount": 2218, "currency": "USD"}
    auditor.office.append_foreign("reimbursement.approved", data, actor="UFINANCE")
    auditor.office.append_foreign("reimbursement.approved", data, actor="UREQUESTER")
    assert auditor.of_home() == [("own_reimbursement", 9)]


def test_the_quick_readers_see_damage_in_any_entry(auditor):
    office = auditor.office
    with office.database.read() as connection:
        assert [one.seq for one in chain.stream(connection, office.keys.trusted)] == [*range(1, 8)]
        assert verify_purchase(connection, office.keys.trusted, PURCHASE).sound
    for seq in (1, 4, 7):
        for change in ("DELETE FROM journal", "UPDATE journal SET purchase = 'PELSE'"):
            put_back = auditor.snapshot()
            office.tamper(f"{change} WHERE seq = {seq}")
            with office.database.read() as connection:
                assert verify_purchase(connection, office.keys.trusted, PURCHASE).findings
                with pytest.raises(JournalDamaged):
                    list(chain.stream(connection, office.keys.trusted, through=7))
            put_back()
    with office.database.read() as connection, pytest.raises(JournalDamaged, match="trusted"):
        list(chain.stream(connection, {"00" * 32}))


def test_a_long_ledger_verifies_alike_when_the_audit_moves_to_disk(tmp_path, monkeypatch):
    monkeypatch.setattr(shelf, "MOST_IN_MEMORY", 3)
    home = ledgers.build(tmp_path, 1100)
    with open_office(home.database_url(), home.keys_folder) as office:
        assert office.findings() == []
        office.sql("DELETE FROM authorizations WHERE rowid = 5")
        office.tamper("UPDATE journal SET signature = upper(hash || hash) WHERE seq = 1090")
        assert [problem for problem, _ in office.findings()] == ["forged", "authorization_differs"]
        with office.database.read() as connection:
            wrong_key = verify(connection, {"00" * 32}, fast=True).findings
    assert wrong_key[-1].text == "each of entries 21 to 1100 is not signed by a trusted key"


def any_value(chance, depth):
    letters = "".join(chance.choices('a1:,"\\\n\x7f\uffff\U0001f58a', k=chance.randrange(3)))
    number = chance.randrange(-(10**17), 10**17) // 10 ** chance.randrange(18)
    if depth and chance.random() < 0.6:
        inner = [any_value(chance, depth - 1) for _ in range(chance.randrange(4))]
        names = chance.choices(["a", "B", "", "\uffff", "\U0001f58a", "é"], k=len(inner))
        return chance.choice([inner, tuple(inner), dict(zip(names, inner, strict=True))])
    return chance.choice([None, True, letters, number, number / 8, Decimal(number), float("nan")])


def test_the_quick_canonical_form_is_rfc_8785():
    def outcome(encode, value):
        try:
            return encode(value)
        except ValueError:
            return "refused"

    chance = random.Random(8785)
    for value in ({"a": any_value(chance, 3)} for _ in range(2000)):
        assert outcome(canonical, value) == outcome(rfc8785.dumps, value), value


def test_every_character_and_the_largest_integers_are_canonical():
    for value in ("".join(map(chr, range(0xD800))), 2**53 - 1, -(2**53) + 1, 1e21, 10.0):
        assert canonical({"a": value}) == rfc8785.dumps({"a": value})
    for value in (2**53, -(2**53), [2**64], "\ud800", b"bytes"):
        with pytest.raises(ValueError):
            canonical({"a": value})
