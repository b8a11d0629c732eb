"""One pass over rows, in order: is each one there, signed, and on top of the one before?

Every finding is listed, and one piece of damage is one finding: a check that a damaged or missing
entry makes meaningless is left out.
"""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress

from ledger.audit import rows
from ledger.audit.contents import ContentAudit
from ledger.audit.findings import Finding, Problem, about
from ledger.audit.rows import AuditedEntry
from ledger.audit.signers import Signers
from ledger.journal.checkpoints import LOST, Checkpoint
from ledger.journal.entry import NO_HASH, Entry, JournalDamaged, StoredRow, untrusted
from ledger.journal.entry_types import EntryType
from ledger.journal.keys import signature_fits

# After this many entries in a row with the same fault, as with a wrong key, they share a finding.
LONGEST_RUN = 20
# These say what else to believe, so even a fast pass reads them in full and checks their signature.
DECISIVE = frozenset((EntryType.KEY_ROTATED, EntryType.LEDGER_RESTORED))

# A Finding stands for a line of an export that holds no row.
Batch = Sequence[StoredRow | Finding]


class SequenceAudit:
    def __init__(
        self,
        trusted: Collection[str],
        head_seq: int | None,
        fast: bool,
        checkpoints: Iterable[Checkpoint],
    ) -> None:
        """`head_seq` is None for an export, whose rows have no number but the one they claim."""
        self.findings: list[Finding] = []
        self.contents, self.signers = ContentAudit(), Signers(trusted)
        self.entries, self.last_hash, self.seq, self.authentic_seq = 0, NO_HASH, 0, 0
        # Whether `last_hash` is one that the next entry can fairly be compared with.
        self.linked = True
        self.checkpoints = sorted(set(checkpoints))
        self.acknowledged: list[tuple[Checkpoint, int]] = []
        self._head_seq, self._fast = head_seq, fast
        self._hashes: dict[int, str | None] = dict.fromkeys(one.seq for one in self.checkpoints)
        self._restored_at: dict[str, int] = {}
        self._last_by_key: dict[str, StoredRow] = {}
        # The first row of a run of damage, how far it was moved or else its fault, and its length.
        self._run: tuple[int, int | str, int] | None = None
        # Damaged lines of an export since the last sound one. Each may have been the next entry.
        self._unread = 0

    def run(self, batches: Iterable[Batch]) -> None:
        with ThreadPoolExecutor(os.cpu_count()) as threads:
            for batch in batches:
                self._batch(batch, threads)
        for key, row in self._last_by_key.items():
            if row.type not in DECISIVE and not signature_fits(key, row.hash, row.signature):
                self._damaged(row, untrusted(row.seq))
        self._missing_through(self._head_seq or 0)
        self.findings += self._checkpoint_findings()

    def _batch(self, batch: Batch, threads: Executor) -> None:
        fast = self._fast
        read = [
            row if isinstance(row, Finding) else rows.read(row, not fast or row.type in DECISIVE)
            for row in batch
        ]
        signed = [
            (found[0].key, row.hash, row.signature)
            for row, found in zip(batch, read, strict=True)
            if type(row) is StoredRow
            and type(found) is tuple
            and (not fast or row.type in DECISIVE)
        ]
        unfitting = rows.unfitting(signed, threads)
        for row, found in zip(batch, read, strict=True):
            if not isinstance(row, StoredRow):
                self._unreadable(row)
            elif isinstance(found, JournalDamaged):
                self._damaged(row, found)
            elif isinstance(found, tuple):
                fits = not unfitting or (found[0].key, row.hash, row.signature) not in unfitting
                self._add(row, *found, fits)
        self.entries += len(batch)

    def _add(self, row: StoredRow, entry: AuditedEntry, is_canonical: bool, fits: bool) -> None:
        seq, decisive = entry.seq, entry.type in DECISIVE
        if not fits:
            damage: JournalDamaged | None = untrusted(seq)
        elif seq <= self.seq:
            late = f"is repeated or out of order: it comes after entry {self.seq}"
            damage = JournalDamaged(seq, late, Problem.REORDERED)
        elif decisive and entry.type == EntryType.KEY_ROTATED:
            damage = self.signers.rotate(entry)
        else:
            damage = self.signers.objection(entry.key, seq)
        if damage:
            self._damaged(row, damage)
            return
        if seq != self.seq + 1:
            self._missing_through(seq - 1)
        self.linked = entry.prev == self.last_hash or not self.linked
        if not self.linked:
            unlinked = f"was not signed on top of entry {seq - 1}: one of them was replaced"
            self.findings.append(about(seq, Problem.BROKEN_CHAIN, unlinked))
            self._lose_track(missing_seq=seq)
        if self._fast:
            self._last_by_key[entry.key] = row
        elif found := self.contents.add(entry, is_canonical):
            self.findings += found
        if not self.linked and entry.purchase:
            self.contents.releases.damaged.add(entry.purchase)
        lost = decisive and entry.type == EntryType.LEDGER_RESTORED and entry.data.get(LOST)
        if isinstance(lost, list):
            self._restored_at |= dict.fromkeys(map(str, lost), seq)
        if seq in self._hashes:
            self._hashes[seq] = row.hash
        self.seq = self.authentic_seq = seq
        self.last_hash, self._run, self._unread = row.hash, None, 0

    def _lose_track(self, missing_seq: int = 0) -> None:
        self.linked = self.contents.all_postings_known = False
        releases = self.contents.releases
        releases.last_missing_seq = max(releases.last_missing_seq, missing_seq)
        releases.paused_at = None

    def _missing_through(self, last: int) -> None:
        first = self.seq + self._unread + 1
        if first > last:
            return
        which = f"entry {first} is" if first == last else f"entries {first} to {last} are"
        self.findings.append(Finding(problem=Problem.MISSING, text=f"{which} missing", seq=first))
        self._lose_track(missing_seq=last)
        self._run = None

    def _unreadable(self, finding: Finding) -> None:
        self._unread += 1
        self._lose_track(missing_seq=self.seq + 1)
        self.findings.append(finding)
        self._run = None

    def _damaged(self, row: StoredRow, damage: JournalDamaged) -> None:
        # A forged row's number is no evidence that the numbers before it were ever used.
        if self._head_seq is None:
            self._unread += damage.kind != Problem.REORDERED
        else:
            self._missing_through(min(row.seq - 1, self._head_seq))
            self.seq = max(row.seq, self.seq)
        self.last_hash = str(row.hash)
        self._lose_track()
        claimed = None
        with suppress(ValueError):
            # Good only for telling what else the damage touches.
            claimed = Entry.model_validate_json(row.entry)
        owners = (row.purchase, claimed.purchase if claimed else None)
        self.contents.releases.damaged.update(str(owner) for owner in owners if owner is not None)
        shift = row.seq - claimed.seq if claimed and damage.kind == Problem.REORDERED else 0
        self._list(row.seq, damage, shift)

    def _list(self, seq: int, damage: JournalDamaged, shift: int) -> None:
        first, fault, length = self._run or (seq, 0, 0)
        if fault != (shift or damage.problem):
            first, length = seq, 0
        if not shift and length <= LONGEST_RUN:
            first = seq
        self._run = (first, shift or damage.problem, length + 1)
        if first == seq:
            self.findings.append(Finding(problem=damage.kind, text=str(damage), seq=seq))
            return
        text = f"each of entries {first} to {seq} {damage.problem}"
        if shift:
            text = (
                f"entries {first} to {seq} are out of order: "
                f"they were written as entries {first - shift} to {seq - shift}"
            )
        self.findings[-1] = Finding(problem=damage.kind, text=text, seq=first)

    def _checkpoint_findings(self) -> Iterator[Finding]:
        for one in self.checkpoints:
            name, found = f"the checkpoint of {one.day}", self._hashes[one.seq]
            if found != one.hash and str(one) in self._restored_at:
                self.acknowledged.append((one, self._restored_at[str(one)]))
            elif not one.signed_by({one.key}) or self.signers.objection(one.key, one.seq):
                text = f"{name}, for entry {one.seq}, is not signed by a key trusted at that entry"
                if one.seq > self.seq and one.signed_by({one.key}):
                    text += (
                        f"; the ledger ends at entry {self.seq}, so its end may have been cut off "
                        "with the rotation to that key"
                    )
                yield Finding(problem=Problem.CHECKPOINT_FORGED, text=text, seq=one.seq)
            elif one.seq > max(self.seq + self._unread, self._head_seq or 0):
                text = (
                    f"the ledger ends at entry {self.seq}, but {name} shows {one.seq} entries: "
                    "its end was cut off, or this is an older copy"
                )
                yield Finding(problem=Problem.CHECKPOINT_DIFFERS, text=text, seq=one.seq)
            elif found not in (None, one.hash):
                other = f"is not the one that {name} names: an older copy was put back and added to"
                yield about(one.seq, Problem.CHECKPOINT_DIFFERS, other)
