"""Checking a whole ledger in one pass, with nothing but the trusted public keys."""

import io
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import get_args

from sqlalchemy import Connection, select, text

from ledger.audit import exports, rows
from ledger.audit.contents import ContentAudit
from ledger.audit.findings import Finding, Problem, about
from ledger.audit.sequence import SequenceAudit
from ledger.journal import chain, tables
from ledger.journal.chain import Progress
from ledger.journal.checkpoints import Checkpoint
from ledger.journal.entry import NO_HASH, STORED, JournalDamaged, StoredRow, check_signature
from ledger.journal.entry_types import EntryType
from ledger.journal.pause import SWITCHES
from ledger.purchase.citations import purchases_starting
from ledger.purchase.record import read_record
from ledger.values.canonical import Json
from ledger.values.intent import Basis, Intent, ceiling_on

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
class Verification:
    entries: int
    last_hash: str
    mode: str | None
    findings: list[Finding]
    damaged_purchases: set[str]
    checkpoints: int = 0
    # Checkpoints that a restore lost and said so, each with the restore's entry.
    acknowledged: Sequence[tuple[Checkpoint, int]] = ()
    # Keys that were not given but handed over to, each with the rotation's entry.
    followed_keys: Mapping[str, int] = field(default_factory=dict)
    # The releases that passed the audit, by basis and rail.
    releases: Mapping[tuple[str, str], int] = field(default_factory=dict)

    @property
    def sound(self) -> bool:
        return not self.findings

    def as_json(self) -> Json:
        return {"verified": self.sound, "findings": [one.as_json() for one in self.findings]}

    def release_counts(self) -> Json:
        bases = dict.fromkeys(get_args(Basis), 0)
        ceilings = {"enforced": 0, "checked_afterwards": 0}
        for (basis, rail), count in self.releases.items():
            bases[basis] += count
            ceilings[ceiling_on(rail)] += count
        return {"total": sum(bases.values()), "basis": bases, "ceiling": ceilings}


def verify(
    connection: Connection,
    trusted: Collection[str],
    progress: Progress | None = None,
    fast: bool = False,
    checkpoints: Iterable[Checkpoint] = (),
) -> Verification:
    """`connection` comes from `Database.read`, so that all tables are seen at one moment.

    `fast` checks the chain, each key's last signature, the head, the triggers and the checkpoints,
    and not what the entries say.
    """
    head = connection.execute(select(tables.head)).first()
    head_seq = head.seq if head and isinstance(head.seq, int) else 0
    audit = SequenceAudit(trusted, head_seq, fast, checkpoints)
    audit.run(chain.batches(connection, progress))

    findings, contents = audit.findings, audit.contents
    if audit.authentic_seq > head_seq:
        beyond = f"lies beyond the journal's head, which is at {head_seq}"
        findings.append(about(audit.authentic_seq, Problem.HEAD_DIFFERS, beyond))
    elif audit.linked and (head.hash if head else NO_HASH) != audit.last_hash:
        differs = "does not have the hash that the journal's head gives"
        findings.append(about(audit.seq, Problem.HEAD_DIFFERS, differs))
    mode = str(head.mode) if head else None
    if not fast:
        findings += _mode_findings(contents, mode, "the head says") if mode else ()
        findings += contents.releases.compare_table(connection)
        if contents.all_postings_known:
            findings += balance_findings(connection, contents.balances)
    findings += trigger_findings(connection)
    return _verdict(audit, mode)


def verify_export(
    file: io.BufferedReader,
    trusted: Collection[str],
    progress: Progress | None = None,
    fast: bool = False,
    checkpoints: Iterable[Checkpoint] = (),
) -> Verification:
    """As `verify`, with no database. `progress` counts bytes. Raises NotAnExport."""
    audit = SequenceAudit(trusted, None, fast, checkpoints)
    audit.run(exports.batches(file, progress))
    if not audit.entries:
        audit.findings.append(Finding(problem=Problem.MISSING, text="the file holds no entries"))
    mode = next(iter(audit.contents.releases.modes), None)
    audit.findings += _mode_findings(audit.contents, mode, "the first is in")
    return _verdict(audit, mode)


def verify_purchase(
    connection: Connection, trusted: Collection[str], purchase: str
) -> Verification:
    """One purchase's entries in full, and the chain from its first to the head.

    For a period of a subscription, the term's entries count as its own.
    At any doubt the whole ledger is verified, so that damage has the same name everywhere.
    """
    head = connection.execute(select(tables.head)).first()
    try:
        if head and _is_sound(connection, trusted, purchase, head.hash, head.mode):
            return Verification(head.seq, head.hash, head.mode, [], set())
    except (JournalDamaged, KeyError, TypeError, ValueError, OverflowError):
        pass
    return verify(connection, trusted)


def _is_sound(
    connection: Connection, trusted: Collection[str], purchase: str, head_hash: str, mode: str
) -> bool:
    journal, contents = tables.journal.c, ContentAudit()
    contents.all_postings_known = False
    names = {purchase, *_judged_with(connection, trusted, purchase)}
    own = connection.execute(STORED.where(journal.purchase.in_(names))).all()
    pauses = connection.execute(STORED.where(journal.type.in_(SWITCHES))).all()
    firsts: dict[str, rows.AuditedEntry] = {}
    for row in sorted(map(StoredRow._make, {*own, *pauses})):
        if isinstance(found := rows.read(row), JournalDamaged) or contents.add(*found):
            return False
        check_signature(row, found[0].key, trusted)
        if row.purchase is not None and row.purchase in names:
            firsts.setdefault(row.purchase, found[0])
    # Unless each opens as a purchase does, an earlier entry of its own may be missing or hidden.
    first = next(iter(firsts.values()), None) if all(map(_opens, firsts.values())) else None
    after, last_hash = (first.seq - 1, first.prev) if first else (0, NO_HASH)
    for link in chain.stream(connection, trusted, after, last_hash):
        last_hash = link.hash
    return last_hash == head_hash and not (
        any(_mode_findings(contents, mode, ""))
        or list(contents.releases.compare_table(connection, purchase))
        or any(trigger_findings(connection))
    )


def _judged_with(connection: Connection, trusted: Collection[str], purchase: str) -> Iterator[str]:
    """The term that a period cites, and that period's purchases under its other revisions."""

    def proposals(name: str) -> list[Json]:
        record = read_record(connection, name, trusted)
        return [entry.data for entry in record.all(EntryType.INTENT_PROPOSED)]

    intents = [Intent.model_validate(data["intent"]) for data in proposals(purchase)]
    for cites in (intent.cites for intent in intents if intent.cites):
        yield cites.purchase
        revisions = proposals(cites.purchase)
        for data in revisions:
            term = Intent.model_validate(data["intent"]).term
            if term and data["intent_hash"] == cites.intent_hash:
                yield from purchases_starting(term.start_of(cites.period), revisions)


def _opens(entry: rows.AuditedEntry) -> bool:
    if entry.type == EntryType.PURCHASE_BOUGHT_BY_HAND:
        return entry.data.get("intent_hash") is None
    return entry.type == EntryType.INTENT_PROPOSED and entry.data["intent"]["revision"] == 1


def _verdict(audit: SequenceAudit, mode: str | None) -> Verification:
    damaged = audit.contents.releases.damaged
    found = (audit.entries, audit.last_hash, mode, audit.findings, damaged)
    compared = (len(audit.checkpoints), audit.acknowledged, audit.signers.followed)
    return Verification(*found, *compared, audit.contents.releases.passed)


def _mode_findings(contents: ContentAudit, mode: str | None, source: str) -> Iterator[Finding]:
    for other, seq in contents.releases.modes.items():
        if other != mode:
            yield about(seq, Problem.MODE_DIFFERS, f"is a {other} intent, but {source} {mode} mode")


def balance_findings(
    connection: Connection, posted: Mapping[tuple[str, str], int]
) -> Iterator[Finding]:
    found = connection.execute(select(tables.balances))
    stored = {(row.account, row.currency): row.amount for row in found}
    for account, currency in sorted(stored.keys() | posted.keys(), key=str):
        has, should = stored.get((account, currency), 0), posted.get((account, currency), 0)
        if has != should:
            differs = (
                f"the balance of {account} is {has} minor units of {currency}, "
                f"but its postings sum to {should}"
            )
            yield Finding(problem=Problem.BALANCE_DIFFERS, text=differs)


def trigger_findings(connection: Connection) -> Iterator[Finding]:
    needed, query = TRIGGERS[connection.dialect.name]
    in_force = set(connection.scalars(text(query)))
    for name in needed:
        if name not in in_force:
            gone = f"the append-only trigger {name} is missing or switched off"
            yield Finding(problem=Problem.TRIGGER_MISSING, text=gone)
