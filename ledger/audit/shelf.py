"""A mapping that moves to a temporary file when it grows, so that an audit's memory does not."""

import sqlite3
import weakref
from collections.abc import Iterator
from typing import Generic, TypeVar

import msgspec

MOST_IN_MEMORY = 5000
Kept = TypeVar("Kept")


class Shelf(Generic[Kept]):
    """A value from `get` may be changed in place until the next `tidy`."""

    def __init__(self, shape: type[Kept]) -> None:
        self._near: dict[str, Kept] = {}
        self._far: sqlite3.Connection | None = None
        self._decode = msgspec.msgpack.Decoder(shape).decode

    def get(self, name: str) -> Kept | None:
        found = self.peek(name)
        if found is not None:
            self._near[name] = found
        return found

    def peek(self, name: str) -> Kept | None:
        """As `get`, for reading only."""
        found = self._near.get(name)
        if found is None and self._far:
            row = self._far.execute("SELECT value FROM shelf WHERE name = ?", (name,)).fetchone()
            return self._decode(row[0]) if row else None
        return found

    def put(self, name: str, value: Kept) -> None:
        self._near[name] = value

    def items(self) -> Iterator[tuple[str, Kept]]:
        yield from self._near.items()
        for name, value in self._far.execute("SELECT * FROM shelf") if self._far else ():
            if name not in self._near:
                yield name, self._decode(value)

    def tidy(self) -> None:
        if len(self._near) < MOST_IN_MEMORY:
            return
        if self._far is None:
            # With no name, SQLite makes a private file and removes it on closing.
            self._far = sqlite3.connect("", check_same_thread=False)
            weakref.finalize(self, self._far.close)
            self._far.execute("CREATE TABLE shelf (name TEXT PRIMARY KEY, value) WITHOUT ROWID")
        rows = sorted((name, msgspec.msgpack.encode(one)) for name, one in self._near.items())
        self._far.executemany("REPLACE INTO shelf VALUES (?, ?)", rows)
        self._near.clear()
