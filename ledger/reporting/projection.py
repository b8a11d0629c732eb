"""The whole ledger's tally, kept in a signed file, so that a report adds up only what is newer.

The file holds a digest of every column of the rows that it covers. It counts only while the rows
still give that digest, so damage to an old entry is noticed as if the file were not there.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from os import cpu_count
from tempfile import TemporaryFile

import msgspec
from nacl.bindings import crypto_generichash_blake2b_salt_personal as blake2b
from sqlalchemy import Connection

from ledger.audit.rows import unfitting
from ledger.journal import chain
from ledger.journal.entry import untrusted
from ledger.journal.keys import retired_at
from ledger.reporting.openings import Opening, Openings
from ledger.reporting.tally import Tally

# Raise the number whenever `Opening`, the digest or the way of adding up changes.
KIND = b"earmark projection 2\n"
# Rows are digested in batches of this many, and a projection ends where a batch does.
STEP_ENTRIES = 250
Progress = Callable[[int, int], None]


class Projection:
    def __init__(
        self, connection: Connection, openings: Openings, tally: Tally, progress: Progress | None
    ) -> None:
        self._connection, self._openings, self._tally = connection, openings, tally
        self._progress = progress
        self._name = "by-day.projection" if tally.daily else "by-month.projection"
        # Under other keys the signatures were not checked, and in another zone the slices differ.
        trusted = openings.trusted
        keys = [(key, retired_at(trusted, key)) for key in sorted(trusted)]
        self._terms = KIND + msgspec.json.encode((str(tally.zone), tally.daily, keys)) + b"\n"
        self._digest, self._digested = "", 0

    def catch_up(self, head: int) -> None:
        """Bring the new tally to the head, with every entry proven. Raises JournalDamaged."""
        self._resume()
        step = (head - 1) // STEP_ENTRIES * STEP_ENTRIES
        if step > self._tally.seq:
            self._add(step, head)
            self._openings.keep_signed(self._name, self._parts())
        self._add(head, head)

    def _resume(self) -> None:
        with TemporaryFile() as file:
            if not self._openings.copy_signed(self._name, file):
                return
            if file.read(len(self._terms)) != self._terms:
                return
            digest, opening = msgspec.json.decode(file.readline(), type=tuple[str, Opening])
            if self._digest_through(opening.seq) != digest:
                self._digest, self._digested = "", 0
                return
            self._tally.resume_whole(opening, file)

    def _parts(self) -> Iterator[bytes]:
        tally = self._tally
        yield self._terms
        yield msgspec.json.encode((self._digest_through(tally.seq), tally.opening("", []))) + b"\n"
        yield from tally.shelf.saved()

    def _digest_through(self, through: int) -> str:
        for rows in chain.tuples(self._connection, self._digested, through, STEP_ENTRIES):
            # Libsodium's BLAKE2b is quicker than the standard library's.
            self._digest = blake2b(msgspec.msgpack.encode((self._digest, rows))).hex()
            if self._progress:
                self._progress(rows[-1][0], through)
        self._digested = through
        return self._digest

    def _add(self, through: int, head: int) -> None:
        tally, trusted = self._tally, self._openings.trusted
        entries = chain.stream(self._connection, trusted, tally.seq, tally.hash, through)
        tally.add_all(self._signed(entries, head))

    def _signed(self, entries: Iterator[chain.Link], head: int) -> Iterator[chain.Link]:
        """The chain itself checks that each key is trusted."""
        with ThreadPoolExecutor(cpu_count()) as threads:
            while batch := list(islice(entries, chain.BATCH)):
                signed = [(entry.key, entry.hash, entry.signature) for entry in batch]
                if forged := unfitting(signed, threads):
                    raise untrusted(batch[[one in forged for one in signed].index(True)].seq)
                yield from batch
                if self._progress:
                    self._progress(batch[-1].seq, head)
