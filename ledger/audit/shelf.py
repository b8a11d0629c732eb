"""Values by name, in bounded memory: the oldest wait in a scratch file."""

import heapq
import sqlite3
import weakref
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from operator import attrgetter
from shutil import copyfileobj
from tempfile import NamedTemporaryFile
from typing import IO, Generic, Protocol, TypeVar

import msgspec

MOST_IN_MEMORY = 16_000
PART_BYTES = 2**16
_TABLE = "CREATE TABLE shelf (seq INTEGER PRIMARY KEY, name TEXT UNIQUE, body)"
_INSERT = "INSERT INTO shelf VALUES (?, ?, ?)"
_encode = msgspec.msgpack.Encoder().encode
_age = attrgetter("first_seq")


class Shelved(Protocol):
    # The entry that gave rise to it, and to no other value on its shelf.
    first_seq: int


Item = TypeVar("Item", bound=Shelved)


class Shelf(Generic[Item]):
    """A value from `get` or `put` may be changed in place until the next call of either."""

    def __init__(self, shape: type[Item], stays: Callable[[Item], bool] = lambda _: False) -> None:
        self.at_hand: dict[str, Item] = {}
        self._decode, self._stays = msgspec.msgpack.Decoder(shape).decode, stays
        self._file: sqlite3.Connection | None = None
        self._room = MOST_IN_MEMORY

    def put(self, name: str, value: Item) -> Item:
        """Only after `get` has been asked for this name."""
        # A value that is being replaced must not be put away, or its name would be there twice.
        if len(self.at_hand) >= self._room and name not in self.at_hand:
            self._put_away()
        self.at_hand[name] = value
        return value

    def get(self, name: str) -> Item | None:
        found = self.peek(name)
        if found and self._file and name not in self.at_hand:
            self._file.execute("DELETE FROM shelf WHERE seq = ?", (found.first_seq,))
            self.put(name, found)
        return found

    def peek(self, name: str) -> Item | None:
        """As `get`, for reading only."""
        found = self.at_hand.get(name)
        if found is None and self._file:
            row = self._file.execute("SELECT body FROM shelf WHERE name = ?", (name,)).fetchone()
            return self._decode(row[0]) if row else None
        return found

    def __iter__(self) -> Iterator[Item]:
        """Oldest first."""
        rows = self._file.execute("SELECT body FROM shelf ORDER BY seq") if self._file else ()
        at_hand = sorted(self.at_hand.values(), key=_age)
        return heapq.merge((self._decode(body) for (body,) in rows), at_hand, key=_age)

    def saved(self) -> Iterator[bytes]:
        """In parts, a database of all its values, which `load` takes."""
        with NamedTemporaryFile() as file:
            with closing(sqlite3.connect(file.name)) as copy, copy:
                copy.execute(_TABLE)
                copy.executemany(_INSERT, self._opened().execute("SELECT * FROM shelf"))
                copy.executemany(_INSERT, map(_row, self.at_hand.items()))
            yield from iter(partial(file.read, PART_BYTES), b"")

    def load(self, saved: IO[bytes]) -> None:
        """Fill a new shelf. All are put away, so that none is decoded before it is needed."""
        with NamedTemporaryFile() as file:
            copyfileobj(saved, file)
            file.flush()
            with closing(sqlite3.connect(file.name)) as source:
                source.backup(self._opened())

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _opened(self) -> sqlite3.Connection:
        if self._file is None:
            # With an empty name, SQLite makes a private file and deletes it on closing.
            self._file = sqlite3.connect("", check_same_thread=False)
            weakref.finalize(self, self._file.close)
            self._file.execute(_TABLE)
        return self._file

    def _put_away(self) -> None:
        leaving = (pair for pair in self.at_hand.items() if not self._stays(pair[1]))
        rows = list(map(_row, islice(leaving, self._room // 4 + 1)))
        self._opened().executemany(_INSERT, rows)
        for _, name, _ in rows:
            del self.at_hand[name]
        self._room = max(MOST_IN_MEMORY, len(self.at_hand) * 5 // 4)


def _row(pair: tuple[str, Shelved]) -> tuple[int, str, bytes]:
    name, value = pair
    return value.first_seq, name, _encode(value)
