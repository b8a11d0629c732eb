"""docs/format.md, held to Earmark's verifier and to one that knows only that page."""

import io
import json
import re
from hashlib import sha256
from pathlib import Path

import pytest

from ledger.audit.verify import verify_export
from ledger.journal import checkpoints, rotation
from ledger.journal.entry_types import EntryType
from ledger.journal.export import jsonl
from tests.ledger import second_verifier
from tests.support.ledger_office import (
    BOTH,
    HOSTILE_TITLES,
    open_office,
    pens,
    release_past_the_gate,
)

PAGE = (Path(__file__).parents[2] / "docs" / "format.md").read_text(encoding="utf-8")
VECTORS = dict(re.findall(r"^```(\w+)\n(.*?)\n```$", PAGE, re.DOTALL | re.MULTILINE))
LINES = VECTORS["jsonl"].splitlines()


def both(lines, key=VECTORS["key"], checkpoint=VECTORS["checkpoint"]):
    """Each verifier's last hash, or None if it finds a fault."""
    file = io.BufferedReader(io.BytesIO("\n".join(lines).encode()))
    verdict = verify_export(file, {key}, checkpoints=checkpoints.parse(checkpoint))
    try:
        second = second_verifier.verify(lines, key, [checkpoint])
    except second_verifier.Fault:
        second = None
    return verdict.last_hash if verdict.sound else None, second


def test_the_page_lists_every_type_with_the_fields_of_its_payload():
    table = PAGE.partition("## Entry types")[2].partition("## Test vectors")[0]
    listed = {
        name: set(re.findall(r"`(\w+)`", fields))
        for names, fields in re.findall(r"^\| (`.*?) \|(.*?)\|", table, re.MULTILINE)
        for name in re.findall("`(.*?)`", names)
    }
    assert listed == {kind: set(kind.payload.__struct_fields__) for kind in EntryType}


def test_the_vectors_verify():
    last_hash = sha256(VECTORS["canonical"].encode()).hexdigest()
    assert both(LINES) == (last_hash, last_hash)


@pytest.mark.parametrize("index", range(len(LINES)))
def test_the_vectors_fail_with_any_line_changed_or_removed(index):
    before, after = LINES[:index], LINES[index + 1 :]
    assert both(before + after) == (None, None)
    assert both([*before, LINES[index].replace("09:30", "09:31"), *after]) == (None, None)


def test_the_page_describes_what_earmark_writes_today(tmp_path):
    with open_office(f"sqlite:///{tmp_path / 'earmark.db'}", tmp_path / "keys") as office:

        def judged():
            made = str(office.do(checkpoints.make))
            with office.database.read() as connection:
                lines = list(jsonl(connection))
            return both(lines, office.keys.public, made), json.loads(lines[-1])["hash"]

        office.buy("PODD", lines=tuple(pens(title=t, unit_price=1) for t in HOSTILE_TITLES))
        rotation.rotate(office.journal)
        office.release(office.approved())
        office.void()
        half_approved = office.approved(revision=2, approvers=BOTH)
        found, last_hash = judged()
        assert found == (last_hash, last_hash)
        release_past_the_gate(office, half_approved)
        assert judged()[0] == (None, None)
