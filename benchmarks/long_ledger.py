"""A whole purchase, from request to refund, on a long ledger and on an empty one.

    python -m benchmarks.long_ledger --entries 1000000

Each purchase of the long ledger also gets the working rows that a real one leaves behind. The two
homes take turns, each in a process of its own with the sandbox, and nothing outside is delayed.
"""

import argparse
import multiprocessing
import re
import shutil
import sqlite3
import statistics
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import structlog
import time_machine
from sqlalchemy import event, select

from benchmarks import ledgers
from bot.cli.demo import furnish
from ledger.books import budgets
from ledger.journal.tables import journal
from sandbox.server import Sandbox
from sandbox.world import Clock
from tests.support.office import Office

CHAIR = "an office chair from the company budget, up to $250"
# For each working table, the columns in which a copy of a real purchase's rows differs.
OWN = {"purchase": "past.id"}
COPIES = {
    "purchases": dict.fromkeys(("id", "origin", "family", "thread"), "past.id")
    | {"requester": "past.person", "budget": "past.budget"}
    | {"created_at": "past.at", "approved_at": "past.at"},
    "surfaces": OWN | {"ts": "past.id || name"},
    "orders": OWN | {"order_id": "past.id", "closed": "1"},
    "refund_figures": OWN,
    "wallet_requests": OWN | {"intent_hash": "past.id", "id": "past.id"},
    "notices": {"id": "past.id || model.id", "created_at": "past.at", "body": "''"},
}
PAST = (
    "CREATE TEMP TABLE past AS SELECT purchase AS id, "
    # Moved up to today, so that the last days' purchases are among those that a new one looks at.
    "strftime('%Y-%m-%dT%H:%M:%fZ', julianday(min(at)) + julianday() - julianday('2026-01-01')) "
    "AS at, "
    "json_extract(CAST(entry AS TEXT), '$.actor') AS person, "
    "json_extract(CAST(entry AS TEXT), '$.data.intent.budget') AS budget "
    "FROM journal WHERE type = 'intent.proposed' AND journal.at < '2026' GROUP BY purchase"
)


def from_the_budget(office):
    office.fund(CHAIR)
    office.click("approve", "UAPPROVER")
    office.wait(3, times=3)


def one_budget(store):
    """The buyer belongs to the demo's budget alone, and it does not run out. Returns its name."""
    with store.database.write() as transaction:
        known = budgets.budgets(transaction.connection, store.journal.keys.trusted)
        (name,) = known.keys() - ledgers.BUDGETS.keys()
        changed = [
            one.model_copy(update={"amount": 10**10, "everyone": one.name == name})
            for one in known.values()
        ]
        budgets.set_budgets(store.journal, transaction, changed, "UFINANCE")
    return name


def leave_traces(home, budget):
    """Copy the rows of the one real purchase for each purchase in the ledger."""
    with closing(sqlite3.connect(home.database_file)) as connection, connection:
        connection.execute(PAST)
        # The buyer and their budget have as long a past as any other.
        connection.execute("UPDATE past SET budget = ? WHERE budget = 'it-austin'", (budget,))
        connection.execute("UPDATE past SET person = 'UREQUESTER' WHERE person = 'UPERSON0000'")
        for table, changes in COPIES.items():
            names = [row[1] for row in connection.execute(f"PRAGMA table_info({table})")]
            values = ", ".join(changes.get(name, f'model."{name}"') for name in names)
            connection.execute(f"CREATE TEMP TABLE model AS SELECT * FROM {table}")
            connection.execute(f"INSERT INTO {table} SELECT {values} FROM past, model")
            connection.execute("DROP TABLE model")


def watch(engine, spent):
    started = {}

    @event.listens_for(engine, "before_cursor_execute")
    def before(connection, *_):
        started[connection] = time.thread_time()

    @event.listens_for(engine, "after_cursor_execute")
    def after(connection, _cursor, statement, *_):
        tail = re.sub(r"^SELECT .*? FROM", "FROM", " ".join(statement.split()))
        spent[tail] += time.thread_time() - started.pop(connection)


def buyer(folder, pipe):
    """Buys once each time it is asked, and answers with the seconds of wall and processor time."""
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())
    with ExitStack() as opened:
        traveller = opened.enter_context(time_machine.travel(time.time(), tick=True))
        sandbox = Sandbox(clock=Clock(traveller.shift))
        sandbox.start()
        opened.callback(sandbox.stop)
        office, spent = Office(sandbox, folder), Counter()
        opened.callback(office.close)
        sandbox.zinc.balance = 10**8
        furnish(office.home, sandbox, office.settings)
        office.open().buy()
        leave_traces(office.home, one_budget(office.store))
        watch(office.store.database.engine, spent)
        pipe.send("ready")
        while buy := pipe.recv():
            wall, processor = time.perf_counter(), time.process_time()
            buy(office)
            taken = (time.perf_counter() - wall, time.process_time() - processor)
            last = select(journal.c.purchase).order_by(journal.c.seq.desc()).limit(1)
            with office.store.database.read() as connection:
                assert office.store.record(connection.scalar(last)).state == "settled"
            # Its delivery is not part of the next purchase.
            office.jobs.waiting.clear()
            pipe.send((taken, spent))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--entries", type=int, default=1_000_000)
    parser.add_argument("--purchases", type=int, default=20)
    options = parser.parse_args()
    context = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as name:
        long = shutil.copytree(ledgers.home(options.entries).folder, Path(name) / "long")
        pipes, workers = [], []
        for folder in (Path(name) / "empty", long):
            ours, theirs = context.Pipe()
            workers.append(context.Process(target=buyer, args=(folder, theirs), daemon=True))
            workers[-1].start()
            theirs.close()
            ours.recv()
            pipes.append(ours)
        times, statements = ([], []), [None, None]
        for number in range(options.purchases):
            for index, pipe in enumerate(pipes):
                pipe.send(from_the_budget if number % 2 else Office.buy)
                taken, statements[index] = pipe.recv()
                times[index].append(taken)
        for pipe, worker in zip(pipes, workers, strict=True):
            pipe.send(None)
            worker.join()
    for index, clock in enumerate(("wall", "processor")):
        empty, full = (statistics.mean(one[index] for one in each) for each in times)
        print(
            f"{clock} time: {full * 1000:.0f} ms on {options.entries:,} entries, "
            f"{empty * 1000:.0f} ms on none, ratio {full / empty:.2f} (target: at most 1.2)"
        )
    print("The statements that grew most, in ms a purchase:")
    for statement, seconds in (statements[1] - statements[0]).most_common(5):
        print(f"  {seconds / options.purchases * 1000:6.1f}  {statement[:200]}")


if __name__ == "__main__":
    main()
