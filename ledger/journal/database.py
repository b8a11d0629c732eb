"""Connections and transactions, alike on SQLite and PostgreSQL."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Connection, Table, create_engine, event, make_url
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import DBAPIError

SQLITE_WAIT_SECONDS = 30


@dataclass
class Transaction:
    connection: Connection
    after_commit: list[Callable[[], None]] = field(default_factory=list)

    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An INSERT that can take an ON CONFLICT clause."""
        dialect = sqlite if self.connection.dialect.name == "sqlite" else postgresql
        statement: sqlite.Insert | postgresql.Insert = dialect.insert(table)
        return statement

    def insert_new(self, table: Table, **values: object) -> bool:
        """Insert a row. False, with nothing written, if a unique constraint refuses it."""
        statement = self.insert(table).values(values).on_conflict_do_nothing()
        return self.connection.execute(statement.returning(*table.primary_key)).first() is not None


class Database:
    def __init__(self, url: str) -> None:
        self.url = make_url(url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        if not self.is_sqlite:
            self.url = self.url.set(drivername="postgresql+psycopg")
        self.engine = create_engine(
            self.url,
            connect_args={"timeout": SQLITE_WAIT_SECONDS} if self.is_sqlite else {},
            hide_parameters=True,
            pool_size=10,
            max_overflow=30,
            # SQLite drops a connection's page cache whenever another connection has written.
            pool_use_lifo=True,
            pool_pre_ping=not self.is_sqlite,
        )
        self._turn = threading.Lock()
        # SQLite's one writing connection, between two turns.
        self._resting: list[Connection] = []
        if self.is_sqlite:
            event.listen(self.engine, "connect", _configure_sqlite)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """One transaction. Nothing slow belongs inside: on SQLite it excludes all other writers."""
        with self._writer() as connection, connection.begin():
            if self.is_sqlite:
                # A reader that later turns writer fails at once if it lost a race; this waits.
                run(connection, "BEGIN IMMEDIATE")
            transaction = Transaction(connection)
            yield transaction
        for action in transaction.after_commit:
            action()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent snapshot, which blocks no writer."""
        with self.engine.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def _writer(self) -> Iterator[Connection]:
        """SQLite's waiting writers sleep and poll, so one can starve. This process's queue here.

        They hand one connection on, since a trip to the pool would hold up all who wait.
        """
        if not (self.is_sqlite and self._turn.acquire(timeout=SQLITE_WAIT_SECONDS)):
            with self.engine.connect() as connection:
                yield connection
            return
        try:
            connection = self._resting.pop() if self._resting else self.engine.connect()
            try:
                yield connection
            except BaseException:
                # The pool rolls back whatever a failed commit has left open.
                connection.close()
                raise
            self._resting.append(connection)
        finally:
            self._turn.release()

    def close(self) -> None:
        with suppress(IndexError):
            self._resting.pop().close()
        self.engine.dispose()


def run(connection: Connection, sql: str, values: Sequence[object] = ()) -> list[tuple[Any, ...]]:
    """Straight on the driver, in its own style of parameters. It fails as any statement does."""
    driver: Any = connection.connection.driver_connection
    failure = connection.dialect.loaded_dbapi.Error
    try:
        cursor = driver.execute(sql, values)
        # psycopg refuses to fetch where there is no result, and is slow to describe one.
        rows: list[tuple[Any, ...]] = cursor.fetchall() if sql.startswith("SELECT") else []
    except failure as error:
        if connection.dialect.is_disconnect(error, driver, None):
            connection.invalidate(error)
        raise DBAPIError.instance(sql, None, error, failure, dialect=connection.dialect) from error
    return rows


def _configure_sqlite(connection: Any, _record: object) -> None:
    connection.isolation_level = None
    connection.execute("PRAGMA journal_mode=WAL")
    connection.execute("PRAGMA synchronous=FULL")
    # Erased conversation text should not linger in free pages.
    connection.execute("PRAGMA secure_delete=ON")
