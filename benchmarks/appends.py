"""Journal appends from 8 writers, beside a bare driver that takes the same lock.

    python -m benchmarks.appends

Each append is its own commit. The bare driver commits the very rows that Earmark wrote, ready
made: it encodes, hashes and signs nothing. The writers are threads, as in `earmark serve`.
"""

import argparse
import sqlite3
import statistics
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from pathlib import Path

import psycopg

from bot.home.schema import migrate
from ledger.audit.verify import verify
from ledger.books import accounts
from ledger.journal.database import Database
from ledger.journal.entry import STORED
from ledger.journal.entry_types import EntryType
from ledger.journal.journal import Journal
from ledger.journal.keys import create_keys, load_keys
from tests.support.databases import empty_database, postgres_cluster

WRITERS = 8
POSTINGS = accounts.postings("USD", {"prepaid": 2300, "funding:person:UREQUESTER": -2300})
CHARGED = EntryType.PAYMENT_CHARGED
DATA = {"amount": 2300, "currency": "USD", "reference": "charge_0123456789"}
INSERT = "INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?, ?)"
MOVE = (
    "INSERT INTO balances VALUES (?, ?, ?) "
    "ON CONFLICT (account, currency) DO UPDATE SET amount = balances.amount + excluded.amount"
)


def rate(writer, appends):
    start = time.perf_counter()
    with ThreadPoolExecutor(WRITERS) as pool:
        list(pool.map(writer, [appends // WRITERS] * WRITERS))
    return appends // WRITERS * WRITERS / (time.perf_counter() - start)


def earmark(url, keys, appends):
    with closing(Database(url)) as database:
        migrate(database)
        journal = Journal(database, keys, "sandbox")

        def writer(count):
            for number in range(count):
                with database.write() as transaction:
                    journal.append(transaction, CHARGED, f"P{number}", DATA, POSTINGS)

        found = rate(writer, appends)
        with database.read() as connection:
            assert verify(connection, keys.trusted).sound
            return found, [tuple(row) for row in connection.execute(STORED)]


def bare(url, keys, rows):
    with closing(Database(url)) as database:
        migrate(database)
        Journal(database, keys, "sandbox")
    on_sqlite = database.is_sqlite
    # Earmark's writers queue in the process too: SQLite's own wait sleeps, and would be slower.
    turn = threading.Lock() if on_sqlite else nullcontext()
    mark = "?" if on_sqlite else "%s"
    insert, move = INSERT.replace("?", mark), MOVE.replace("?", mark)

    def writer(count):
        if on_sqlite:
            connection = sqlite3.connect(database.url.database, 30, isolation_level=None)
            connection.executescript("PRAGMA synchronous=FULL; PRAGMA secure_delete=ON")
        else:
            connection = psycopg.connect(url)
        with closing(connection):
            for _ in range(count):
                with turn:
                    if on_sqlite:
                        connection.execute("BEGIN IMMEDIATE")
                    head = "SELECT seq FROM journal_head" + ("" if on_sqlite else " FOR UPDATE")
                    row = rows[connection.execute(head).fetchone()[0]]
                    connection.execute(insert, row)
                    update = f"UPDATE journal_head SET seq = {mark}, hash = {mark}"
                    connection.execute(update, (row[0], row[5]))
                    for posting in POSTINGS:
                        connection.execute(move, (posting.account, "USD", posting.amount))
                    connection.commit()

    return rate(writer, len(rows))


def compare(name, fresh, keys, appends, rounds):
    pairs = []
    for _ in range(rounds):
        with fresh() as url:
            ours, rows = earmark(url, keys, appends)
        with fresh() as url:
            pairs.append((ours, bare(url, keys, rows)))
    ours, theirs = (statistics.median(rates) for rates in zip(*pairs, strict=True))
    print(
        f"{name}: {ours:,.0f} a second, bare {theirs:,.0f}, "
        f"ratio {ours / theirs:.2f} (target: at least 0.6)"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--appends", type=int, default=4000)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        create_keys(Path(name))
        sizes = (load_keys(Path(name)), options.appends, options.rounds)

        def new_file():
            return nullcontext(f"sqlite:///{tempfile.mkdtemp(dir=name)}/earmark.db")

        compare("SQLite", new_file, *sizes)
        with postgres_cluster() as server:
            with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
                print("PostgreSQL's fsync is", connection.execute("SHOW fsync").fetchone()[0])
            compare("PostgreSQL", lambda: empty_database(server), *sizes)


if __name__ == "__main__":
    main()
