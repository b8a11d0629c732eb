"""What 10,000 waiting purchases cost a server, beside the same server with none.

A few purchases are made for real. The rest are copies of their rows, each with a timer of its own
that is not due during the run. The polls that all would cause if every one were an order, read
every six hours, are made at that rate on the real orders.
Run: python -m benchmarks.waiting
"""

import argparse
import json
import sys
import tempfile
import time
from contextlib import ExitStack
from itertools import cycle, islice
from pathlib import Path

import psutil
from sqlalchemy import select, text

from bot.purchase.purchase import new_id
from bot.purchase.store import Store
from bot.purchase.tables import purchases
from bot.runtime.jobs import DurableJobs
from ledger.journal.journal import Journal
from ledger.journal.keys import load_keys
from tests.support.databases import empty_database, postgres_cluster
from tests.support.drill import drill_in
from tests.support.processes import eventually

POLL_SECONDS = 6 * 3600
REAL_ORDERS = 3
TARGET_PERCENT, TARGET_MEGABYTES = 5, 300


def cost(server, work):
    """Percent of a core while `work` runs, and resident megabytes after it."""
    process = psutil.Process(server.process.pid)
    process.cpu_percent()
    work()
    return process.cpu_percent(), process.memory_info().rss / 1e6


def multiply(drill, store, count):
    with drill.database.write() as transaction:
        real = transaction.connection.execute(select(purchases)).mappings().all()
        for number, row in enumerate(islice(cycle(real), count - len(real))):
            name = new_id()
            own = {"id": name, "origin": name, "family": name, "requester": f"U{number}"}
            body = json.dumps(json.loads(row["body"]) | own)
            transaction.connection.execute(purchases.insert(), {**row, **own, "body": body})
            store.wake(transaction, name, 3600 + (POLL_SECONDS - 3600) * number / count)


def poll(drill, store, orders, polls, seconds):
    for order in islice(cycle(orders), polls):
        with drill.database.write() as transaction:
            store.wake(transaction, order, 0.1)
        time.sleep(seconds / polls)


def longest_timer_seconds(drill, orders):
    """Of the timers that the polls themselves set."""
    schema = "" if drill.database.is_sqlite else "dbos."
    query = text(
        f"SELECT delay_until_epoch_ms FROM {schema}workflow_status"
        f" JOIN {schema}workflow_input USING (workflow_uuid)"
        " JOIN purchases ON purchases.id = :order"
        " AND workflow_input.inputs LIKE '%' || wake || '%'"
    )
    with drill.database.read() as connection:
        due = [connection.execute(query, {"order": one}).scalar_one() for one in orders]
    return max(due) / 1000 - time.time()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--purchases", type=int, default=10_000)
    parser.add_argument("--seconds", type=int, default=120, help="for each of the two readings")
    parser.add_argument("--postgres", action="store_true", help="its own CPU is not counted")
    options = parser.parse_args()
    with ExitStack() as opened:
        folder, url = Path(opened.enter_context(tempfile.TemporaryDirectory())), None
        if options.postgres:
            url = opened.enter_context(empty_database(opened.enter_context(postgres_cluster())))
        drill = opened.enter_context(drill_in(folder, url))
        server = drill.serve()
        time.sleep(3)
        idle_percent, idle_megabytes = cost(server, lambda: time.sleep(options.seconds))

        threads = [drill.ask() for _ in range(REAL_ORDERS)]
        drill.finish(*threads)
        orders = [drill.purchase(thread).id for thread in threads]
        for thread in [drill.ask() for _ in range(REAL_ORDERS)]:
            eventually(lambda thread=thread: (one := drill.purchase(thread)) and one.revision)
        server.stop()
        # The longest pause between polls, from the first: in service an order grows into it.
        settings = drill.home.settings_file
        settings.write_text(
            settings.read_text().replace("seconds = 1\n", f"seconds = {POLL_SECONDS}\n")
        )
        jobs = DurableJobs(drill.database)
        opened.callback(jobs.stop)
        journal = Journal(drill.database, load_keys(drill.home.keys_folder), "sandbox")
        store = Store(journal, jobs, drill.home.settings().finance)
        multiply(drill, store, options.purchases)

        server = drill.serve()
        time.sleep(5)
        drill.sandbox.calls.clear()
        polls = max(REAL_ORDERS, round(options.seconds * options.purchases / POLL_SECONDS))
        percent, megabytes = cost(
            server, lambda: poll(drill, store, orders, polls, options.seconds)
        )
        time.sleep(3)
        made = sum(name == "GET /zinc/orders/ID" for _, name in drill.sandbox.calls)
        hours = longest_timer_seconds(drill, orders) / 3600
    print(
        f"{options.purchases} waiting: {percent:.1f}% of a core (target {TARGET_PERCENT}) and "
        f"{megabytes:.0f} MB (target {TARGET_MEGABYTES}); none waiting: {idle_percent:.1f}% and "
        f"{idle_megabytes:.0f} MB: "
        f"{percent / idle_percent:.2f} and {megabytes / idle_megabytes:.2f} times as much. "
        f"{made} of {polls} polls made, the next at most {hours:.2f} h away"
    )
    kept_up = made >= polls and hours <= POLL_SECONDS / 3600
    return int(percent >= TARGET_PERCENT or megabytes >= TARGET_MEGABYTES or not kept_up)


if __name__ == "__main__":
    sys.exit(main())
