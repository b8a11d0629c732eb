"""Every purchase of a pass, in bounded memory: the oldest finished ones wait in a scratch file."""

import heapq
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from operator import attrgetter
from shutil import copyfileobj
from tempfile import NamedTemporaryFile
from typing import IO

import msgspec

from ledger.reporting.purchase import HELD, PurchaseSums

MOST_IN_MEMORY = 16_000
PART_BYTES = 2**16
_TABLE = "CREATE TABLE shelf (seq INTEGER PRIMARY KEY, id TEXT UNIQUE, body)"
_INSERT = "INSERT INTO shelf VALUES (?, ?, ?)"
_decode = msgspec.msgpack.Decoder(PurchaseSums).decode
_encode = msgspec.msgpack.Encoder().encode
_first_seq = attrgetter("first_seq")


class Shelf:
    def __init__(self) -> None:
        self.at_hand: dict[str, PurchaseSums] = {}
        self._file: sqlite3.Connection | None = None
        self._room = MOST_IN_MEMORY

    def put(self, purchase: PurchaseSums) -> PurchaseSums:
        if len(self.at_hand) >= self._room:
            self._put_away()
        self.at_hand[purchase.id] = purchase
        return purchase

    def take_back(self, purchase: str) -> PurchaseSums | None:
        """One that is not at hand, if it was put away."""
        if self._file is None:
            return None
        row = self._file.execute("SELECT seq, body FROM shelf WHERE id = ?", (purchase,)).fetchone()
        if row is None:
            return None
        self._file.execute("DELETE FROM shelf WHERE seq = ?", row[:1])
        return _decode(row[1])

    def __iter__(self) -> Iterator[PurchaseSums]:
        """Oldest first."""
        at_hand = sorted(self.at_hand.values(), key=_first_seq)
        if self._file is None:
            return iter(at_hand)
        rows = self._file.execute("SELECT body FROM shelf ORDER BY seq")
        return heapq.merge((_decode(body) for (body,) in rows), at_hand, key=_first_seq)

    def saved(self) -> Iterator[bytes]:
        """In parts, a database of all its purchases, which `load` takes."""
        with NamedTemporaryFile() as file:
            with closing(sqlite3.connect(file.name)) as copy, copy:
                copy.execute(_TABLE)
                copy.executemany(_INSERT, map(_row, self))
            yield from iter(partial(file.read, PART_BYTES), b"")

    def load(self, saved: IO[bytes]) -> None:
        """Fill a new shelf. All are put away, so that none is decoded before it is needed."""
        with NamedTemporaryFile() as file:
            copyfileobj(saved, file)
            file.flush()
            self._file = sqlite3.connect("")
            with closing(sqlite3.connect(file.name)) as source:
                source.backup(self._file)

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def _put_away(self) -> None:
        """One with a balance stays at hand, where a month's opening will look for it."""
        if self._file is None:
            # With an empty name, SQLite makes a private file and deletes it on closing.
            self._file = sqlite3.connect("")
            self._file.execute(_TABLE)
        finished = (one for one in self.at_hand.values() if not any(one.sums[HELD:]))
        rows = list(map(_row, islice(finished, self._room // 4 + 1)))
        self._file.executemany(_INSERT, rows)
        for _, purchase, _ in rows:
            del self.at_hand[purchase]
        self._room = max(MOST_IN_MEMORY, len(self.at_hand) * 5 // 4)


def _row(purchase: PurchaseSums) -> tuple[int, str, bytes]:
    return purchase.first_seq, purchase.id, _encode(purchase)
