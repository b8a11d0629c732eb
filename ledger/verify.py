"""Checking a whole ledger in one pass, with nothing but the trusted public keys.

Every finding is listed, and one piece of damage is one finding: a check that a damaged or missing
entry makes meaningless is left out.
"""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from pydantic import ValidationError
from sqlalchemy import Connection, Row, select, text

from ledger import accounts, budgets, tables
from ledger.canonical import Json, canonical, timestamp
from ledger.entry import NO_HASH, STREAMED, Entry, JournalDamaged, authentic, balanced
from ledger.findings import Finding, Problem, about
from ledger.money import show
from ledger.releases import ReleaseAudit

# For each database: the append-only triggers, and the query for those that are in force.
TRIGGERS = {
    "sqlite": (
        ("journal_no_update", "journal_no_delete", "journal_no_replace"),
        "SELECT name FROM sqlite_master "
        "WHERE type = 'trigger' AND tbl_name = 'journal' AND sql LIKE '%RAISE(ABORT%'",
    ),
    "postgresql": (
        ("journal_append_only",),
        "SELECT tgname FROM pg_trigger "
        "WHERE tgrelid = 'journal'::regclass AND tgenabled IN ('O', 'A')",
    ),
}


@dataclass(frozen=True)
class Verdict:
    entries: int
    last_hash: str
    mode: str | None
    findings: list[Finding]
    damaged_purchases: set[str]

    @property
    def sound(self) -> bool:
        return not self.findings

    def as_json(self) -> Json:
        return {"verified": self.sound, "findings": [one.as_json() for one in self.findings]}


def verify(connection: Connection, trusted: Collection[str]) -> Verdict:
    """`connection` comes from `Database.read`, so that all tables are seen at one moment."""
    head = connection.execute(select(tables.head)).first()
    head_seq = head.seq if head and isinstance(head.seq, int) else 0
    walk = _Walk(trusted, head_seq)
    for row in connection.execute(STREAMED):
        walk.add(row)
    walk.finish(head.hash if head else NO_HASH)

    mode = str(head.mode) if head else None
    findings = walk.findings
    findings += [
        about(seq, Problem.MODE_DIFFERS, f"is a {other} intent, but the head says {mode} mode")
        for other, seq in walk.audit.modes.items()
        if head and other != mode
    ]
    findings += walk.audit.compare_table(connection)
    if walk.all_postings_known:
        findings += _balance_findings(connection, walk.balances)
    findings += _trigger_findings(connection)
    return Verdict(walk.entries, walk.last_hash, mode, findings, walk.audit.damaged)


class _Walk:
    def __init__(self, trusted: Collection[str], head_seq: int) -> None:
        self.findings: list[Finding] = []
        self.audit = ReleaseAudit()
        self.balances: Counter[tuple[str, str]] = Counter()
        self.all_postings_known = True
        self.entries, self.last_hash = 0, NO_HASH
        self._trusted, self._head_seq = trusted, head_seq
        self._budgets: dict[str, list[budgets.Setting]] = {}
        self._seq, self._authentic_seq, self._at = 0, 0, ""
        # Whether `last_hash` is one that the next entry can fairly be compared with.
        self._linked = True
        # The first row of a run of renumbered entries, and how far they were moved.
        self._moved: tuple[int, int] | None = None

    def add(self, row: Row[*tuple[Any, ...]]) -> None:
        try:
            entry = authentic(row, self._trusted)
        except JournalDamaged as damage:
            # A forged row's number is no evidence that the numbers before it were ever used.
            self._missing_through(min(row.seq - 1, self._head_seq))
            self._damaged(row, damage)
        else:
            self._missing_through(row.seq - 1)
            self._check(entry, row.entry)
            self._authentic_seq, self._moved = row.seq, None
        self.entries += 1
        self._seq, self.last_hash = max(row.seq, 0), str(row.hash)

    def finish(self, head_hash: str) -> None:
        self._missing_through(self._head_seq)
        if self._authentic_seq > self._head_seq:
            beyond = f"lies beyond the journal's head, which is at {self._head_seq}"
            self.findings.append(about(self._authentic_seq, Problem.HEAD_DIFFERS, beyond))
        elif self._linked and head_hash != self.last_hash:
            differs = "does not have the hash that the journal's head gives"
            self.findings.append(about(self._seq, Problem.HEAD_DIFFERS, differs))

    def _missing_through(self, last: int) -> None:
        first = self._seq + 1
        if first > last:
            return
        which = f"entry {first} is" if first == last else f"entries {first} to {last} are"
        self.findings.append(Finding(problem=Problem.MISSING, text=f"{which} missing", seq=first))
        self.audit.last_missing_seq = last
        self._linked, self.all_postings_known, self._moved = False, False, None

    def _damaged(self, row: Row[*tuple[Any, ...]], damage: JournalDamaged) -> None:
        self._linked = self.all_postings_known = False
        claimed = _claimed(row.entry)
        owners = (row.purchase, claimed.purchase if claimed else None)
        self.audit.damaged.update(str(owner) for owner in owners if owner is not None)
        finding = Finding(problem=damage.kind, text=str(damage), seq=row.seq)
        shift = row.seq - claimed.seq if claimed and damage.kind == Problem.REORDERED else 0
        if self._moved and self._moved[1] == shift:
            first = self._moved[0]
            run = (
                f"entries {first} to {row.seq} are out of order: "
                f"they were written as entries {first - shift} to {row.seq - shift}"
            )
            self.findings[-1] = Finding(problem=Problem.REORDERED, text=run, seq=first)
            return
        self._moved = (row.seq, shift) if shift else None
        self.findings.append(finding)

    def _check(self, entry: Entry, stored: bytes) -> None:
        """An entry that a trusted key signed can still be wrong."""
        follows = entry.prev == self.last_hash or not self._linked
        if not follows:
            unlinked = f"was not signed on top of entry {entry.seq - 1}: one of them was replaced"
            self.findings.append(about(entry.seq, Problem.BROKEN_CHAIN, unlinked))
            self.audit.last_missing_seq, self.all_postings_known = entry.seq, False
        found = list(self._own_findings(entry, stored))
        self.findings += found
        if entry.purchase and (found or not follows):
            self.audit.damaged.add(entry.purchase)
        for posting in entry.postings:
            self.balances[posting.account, posting.currency] += posting.amount
        if entry.type == "intent.approved" and self.all_postings_known:
            self.findings += self._overdrafts(entry)
        self._linked, self._at = follows, entry.at if _is_timestamp(entry.at) else self._at

    def _overdrafts(self, approval: Entry) -> Iterator[Finding]:
        """Judged by the limit of its day, and by the postings so far, not the stored balances."""
        for posting in approval.postings:
            place = accounts.budget_and_period(posting.account)
            if place is None or posting.amount >= 0:
                continue
            name, period = place
            limit = budgets.limit_in(self._budgets.get(name, ()), period, posting.currency)
            over = -self.balances[posting.account, posting.currency] - limit
            if over > 0:
                text = (
                    f"is an approval of {approval.purchase} that overdrew the budget {name} "
                    f"for {period} by {show(over, posting.currency)}"
                )
                yield about(approval.seq, Problem.BALANCE_DIFFERS, text)

    def _own_findings(self, entry: Entry, stored: bytes) -> Iterator[Finding]:
        if not _is_timestamp(entry.at):
            yield about(entry.seq, Problem.MALFORMED, "is not dated in the journal's form")
        elif entry.at < self._at:
            earlier = f"is dated {entry.at}, before the entry it follows ({self._at})"
            yield about(entry.seq, Problem.TIME_BACKWARDS, earlier)
        if not balanced(entry.postings):
            self.all_postings_known = False
            yield about(entry.seq, Problem.UNBALANCED, "has postings that do not sum to zero")
        try:
            if canonical(entry.as_json()) != stored:
                yield about(entry.seq, Problem.NOT_CANONICAL, "is not stored in RFC 8785 form")
            if entry.type == budgets.SET:
                setting = budgets.Setting.model_validate(entry.data)
                key = accounts.budget_key(setting.budget.name)
                self._budgets.setdefault(key, []).append(setting)
            if finding := self.audit.add(entry):
                yield finding
        except (KeyError, TypeError, ValueError):
            yield about(entry.seq, Problem.MALFORMED, f"does not hold the data of {entry.type}")


def _is_timestamp(at: str) -> bool:
    try:
        return timestamp(datetime.fromisoformat(at)) == at
    except ValueError:
        return False


def _claimed(stored: bytes) -> Entry | None:
    """What a damaged row says it is. Good only for telling what else the damage touches."""
    try:
        return Entry.model_validate_json(stored)
    except ValidationError:
        return None


def _balance_findings(
    connection: Connection, posted: Counter[tuple[str, str]]
) -> Iterator[Finding]:
    rows = connection.execute(select(tables.balances))
    stored = {(row.account, row.currency): row.amount for row in rows}
    for account, currency in sorted(stored.keys() | posted.keys(), key=str):
        has, should = stored.get((account, currency), 0), posted[account, currency]
        if has != should:
            differs = (
                f"the balance of {account} is {has} minor units of {currency}, "
                f"but its postings sum to {should}"
            )
            yield Finding(problem=Problem.BALANCE_DIFFERS, text=differs)


def _trigger_findings(connection: Connection) -> Iterator[Finding]:
    needed, query = TRIGGERS[connection.dialect.name]
    in_force = set(connection.scalars(text(query)))
    for name in needed:
        if name not in in_force:
            gone = f"the append-only trigger {name} is missing or switched off"
            yield Finding(problem=Problem.TRIGGER_MISSING, text=gone)
