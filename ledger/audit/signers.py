"""Which key may sign which entry, as the journal's rotations tell it."""

from collections.abc import Collection

from ledger.audit.findings import Problem
from ledger.audit.rows import AuditedEntry
from ledger.journal import successors
from ledger.journal.entry import JournalDamaged, outlived, untrusted
from ledger.journal.keys import Trusted, retired_at


class Signers:
    def __init__(self, trusted: Collection[str]) -> None:
        # An auditor's key vouches for its successors. A home lists all its keys, as the gate needs.
        self._trusted, self._follow = trusted, not isinstance(trusted, Trusted)
        self.followed: dict[str, int] = {}
        self._retired: dict[str, int] = {}

    def objection(self, key: str, seq: int) -> JournalDamaged | None:
        if key not in self.followed and key not in self._trusted:
            return untrusted(seq)
        retired = self._retired.get(key) or retired_at(self._trusted, key)
        return outlived(seq, retired) if retired is not None and seq >= retired else None

    def rotate(self, entry: AuditedEntry) -> JournalDamaged | None:
        """Take a `key.rotated` entry whose signature fits its own key."""
        retired = successors.retired_by(entry.data, entry.key)
        # The folder may already know of this very retirement.
        vouched = bool(retired) and not self.objection(retired[0], entry.seq - 1)
        if vouched and self._follow and entry.key not in self._trusted:
            self.followed.setdefault(entry.key, entry.seq)
        if objection := self.objection(entry.key, entry.seq):
            return objection
        if not retired:
            unsigned = "is a rotation that the key before it did not sign"
            return JournalDamaged(entry.seq, unsigned, Problem.FORGED)
        for key in retired:
            self._retired.setdefault(key, entry.seq)
        return None
