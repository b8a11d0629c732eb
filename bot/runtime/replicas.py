"""Who may run jobs: one server on a SQLite file, or any number of replicas on PostgreSQL.

A replica's lease is a connection that it uses every second. PostgreSQL ends it at once if the
process dies, and after `takeover_seconds` of silence if it freezes or is cut off. No clocks of
different machines are compared, and nothing is left behind to wait for after a crash.
"""

import secrets
import threading
import time
from pathlib import Path
from typing import Protocol

from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, NullPool, create_engine, make_url, text
from sqlalchemy.exc import SQLAlchemyError

from bot.home.folder import HomeError
from bot.logs import log, where
from ledger.journal.database import Database

REPLICA, LEASE = "earmark-replica-", "lease:"
RENEW_SECONDS = 1
# A job that was claimed just before a freeze begins just after it, and must not pass for new.
SETTLE_SECONDS = 2
OLDEST_POSTGRESQL = 14
SESSIONS = "SELECT pid, application_name FROM pg_stat_activity WHERE datname = current_database()"


class Lease(Protocol):
    executor_id: str
    # For every connection of this server, so that the others can tell whose it is.
    database_url: str

    def term(self) -> int | None:
        """Changes whenever others may have taken this server's jobs. None while they may."""

    def gone(self, executor_ids: set[str]) -> set[str]:
        """Those of these other servers whose jobs are to be taken over."""

    def close(self) -> None: ...


def take_lease(database_url: str, takeover_seconds: int) -> Lease:
    url = make_url(database_url)
    return Alone(url) if url.get_backend_name() == "sqlite" else Replica(url, takeover_seconds)


def is_served(database: Database) -> bool:
    """Whether an `earmark serve` is running on this database."""
    if not database.is_sqlite:
        return count_replicas(database) > 0
    try:
        Alone(database.url).close()
    except HomeError:
        return True
    return False


def count_replicas(database: Database) -> int:
    """For a caller that is a server itself."""
    if database.is_sqlite:
        return 1
    with database.read() as connection:
        return len(_leased(_sessions(connection)))


class Alone:
    """The kernel drops the lock with the process, however that ends."""

    executor_id = "local"

    def __init__(self, url: URL) -> None:
        self.database_url = url.render_as_string()
        path = Path(str(url.database)).resolve()
        self._lock = FileLock(f"{path}.lock", blocking=False, thread_local=False)
        try:
            self._lock.acquire()
        except Timeout:
            raise HomeError(
                f"another Earmark server is already running on {path}. Stop it first: "
                "SQLite serves one, and several need PostgreSQL (EARMARK_DATABASE_URL)."
            ) from None
        except OSError as error:
            raise HomeError(f"cannot lock {path}.lock: {error.strerror}") from None

    def term(self) -> int | None:
        return 1

    def gone(self, executor_ids: set[str]) -> set[str]:
        return executor_ids

    def close(self) -> None:
        self._lock.release()


class Replica:
    def __init__(self, url: URL, takeover_seconds: int) -> None:
        self.executor_id = REPLICA + secrets.token_hex(6)
        patience = {"connect_timeout": "10", "tcp_user_timeout": str(takeover_seconds * 1000)}
        named = {**patience, **url.query, "application_name": self.executor_id}
        url = url.set(drivername="postgresql+psycopg", query=named)
        self.database_url = url.render_as_string(hide_password=False)
        self._engine = create_engine(
            url.update_query_dict({"application_name": LEASE + self.executor_id}),
            poolclass=NullPool,
            isolation_level="AUTOCOMMIT",
        )
        self._takeover_seconds = takeover_seconds
        self._term, self._began = 0, 0.0
        self._renewed: float | None = None
        self._using, self._closing = threading.Lock(), threading.Event()
        self._connection: Connection | None = self._connect()
        # Already before the migrations: a frozen replica may hold a lock that they need.
        self._renew()
        self._thread = threading.Thread(target=self._keep, name="lease", daemon=True)
        self._thread.start()

    def term(self) -> int | None:
        renewed = self._renewed
        fresh = renewed is not None and time.monotonic() - renewed < self._takeover_seconds
        return self._term if fresh and self._has_stood_for(SETTLE_SECONDS) else None

    def gone(self, executor_ids: set[str]) -> set[str]:
        leased = self._renew() if executor_ids else None
        return set() if leased is None else executor_ids - leased

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        with self._using:
            self._drop()

    def _keep(self) -> None:
        while not self._closing.wait(min(RENEW_SECONDS, self._takeover_seconds / 4)):
            self._renew()

    def _renew(self) -> set[str] | None:
        """Also cuts off replicas without a lease. Returns those with one, if it may judge."""
        with self._using:
            if self._closing.is_set():
                return None
            try:
                self._connection = connection = self._connection or self._connect()
                asked = time.monotonic()
                sessions = _sessions(connection)
                self._renewed = asked
                # After a restart of the database, the others need time to come back too.
                if not self._has_stood_for(self._takeover_seconds):
                    return None
                _cut_off_lapsed(connection, sessions)
                return _leased(sessions)
            except SQLAlchemyError as error:
                if self._connection:
                    log.warning("lease.lost", replica=self.executor_id, error=where(error))
                self._drop()
                return None

    def _connect(self) -> Connection:
        connection = self._engine.connect()
        if (connection.dialect.server_version_info or ()) < (OLDEST_POSTGRESQL,):
            raise HomeError(f"serving needs PostgreSQL {OLDEST_POSTGRESQL} or later.")
        timeout = text("SELECT set_config('idle_session_timeout', :silence, false)")
        connection.execute(timeout, {"silence": f"{self._takeover_seconds}s"})
        self._term, self._began = self._term + 1, time.monotonic()
        log.info("lease.taken", replica=self.executor_id, term=self._term)
        return connection

    def _drop(self) -> None:
        connection, self._connection, self._renewed = self._connection, None, None
        if connection:
            connection.invalidate()

    def _has_stood_for(self, seconds: float) -> bool:
        return self._term == 1 or time.monotonic() - self._began >= seconds


def _sessions(connection: Connection) -> dict[int, str]:
    return {pid: name or "" for pid, name in connection.execute(text(SESSIONS))}


def _leased(sessions: dict[int, str]) -> set[str]:
    return {name.removeprefix(LEASE) for name in sessions.values() if name.startswith(LEASE)}


def _cut_off_lapsed(connection: Connection, sessions: dict[int, str]) -> None:
    """A frozen replica may be inside a transaction that holds the journal's lock."""
    leased = _leased(sessions)
    lapsed = [
        pid for pid, name in sessions.items() if name.startswith(REPLICA) and name not in leased
    ]
    if lapsed:
        # Only a role's own sessions: PostgreSQL refuses the whole statement for another's.
        end = text(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
            "WHERE pid = ANY(:lapsed) AND usename = current_user"
        )
        connection.execute(end, {"lapsed": lapsed})
        log.warning("replica.cut_off", replicas=sorted({sessions[pid] for pid in lapsed}))
