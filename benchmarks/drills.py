"""Fault drills on real processes. Exits 1 if a promise is broken.

Run: python -m benchmarks.drills [kills] [disk] [database] [replicas] [outages] [busy]
"""

import argparse
import logging
import os
import random
import subprocess
import sys
import tempfile
import time
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from itertools import pairwise
from pathlib import Path

import httpx
import time_machine
from sqlalchemy import text

from bot.app.server import Earmark
from bot.logs import configure_logs
from sandbox.world import Clock
from tests.support.databases import postgres_cluster, postgres_programs
from tests.support.drill import FROM_THE_BUDGET, FROM_THE_WALLET, PAID_ORDERS, Trap, drill_in
from tests.support.office import buttons
from tests.support.processes import eventually

REQUESTS = (FROM_THE_WALLET, FROM_THE_BUDGET)
TAKEOVER = {"takeover_seconds": 8}
REAL_LIMITS = {"slack_rate_percent": 100, "zinc_calls_a_second": 9}
OUTAGE_SECONDS, CLOCK_STEP_SECONDS, RETRY_AFTER_SECONDS = 3600, 300, 900
# What is down, and the state in which the purchase meets that.
OUTAGES = (
    ("/slack/api/", None),
    ("/openai/", None),
    ("/zinc/", None),
    ("/link/", "review"),
    ("/zinc/", "submitted"),
    ("/link/", "submitted"),
    ("/slack/api/", "submitted"),
)


@contextmanager
def drill(database_url=None, **options):
    with (
        tempfile.TemporaryDirectory(prefix="earmark-drill-") as folder,
        drill_in(Path(folder), database_url, **options) as running,
    ):
        try:
            yield running
        except Exception:
            for server in running.servers[-3:]:
                print(*server.log().splitlines()[-12:], "", sep="\n", file=sys.stderr)
            raise


@contextmanager
def drill_on_postgres(**options):
    with postgres_cluster() as cluster, drill(f"{cluster}/postgres", **options) as running:
        yield running


def until(running, thread, state):
    def reached():
        purchase = running.purchase(thread)
        if purchase and purchase.state == state:
            return state != "review" or any("approve" in buttons(c) for c in running.cards(thread))
        return running.help_along(thread) and False

    eventually(reached)


def kills(options):
    """kill -9 before and after each kind of outside call, and at seeded moments in between."""
    ends, chance = Counter(), random.Random(options.seed)
    with drill() as running:
        running.serve()
        points = []
        for request in REQUESTS:
            running.sandbox.calls.clear()
            running.finish(running.ask(request))
            running.retire()
            known = {call for _, call, *_ in points}
            made = Counter(name for _, name in running.sandbox.calls if name not in known)
            for call, times in made.items():
                for nth in range(1, min(times, 2) + 1):
                    # A read changes nothing outside, so dying before it is the same as after.
                    sides = (True,) if call.startswith("GET") else (False, True)
                    points += [(request, call, nth, after, 0) for after in sides]
        for call in ("POST /slack/api/users.info", *PAID_ORDERS) * 3:
            request = REQUESTS[call == PAID_ORDERS[1]]
            points.append((request, call, 1, True, chance.uniform(0.002, 0.08)))
        for point in chance.sample(points, min(options.points or len(points), len(points))):
            ends[_kill_at(running, *point)] += 1
            running.retire()
    return f"{ends.total()} kills: {dict(ends)}"


def _kill_at(running, request, call, nth, after, later_seconds):
    server = running.servers[-1]
    with ThreadPoolExecutor(2) as pool:

        def kill_later():
            time.sleep(later_seconds)
            server.kill()

        action = partial(pool.submit, kill_later) if later_seconds else server.kill
        running.sandbox.trap = trap = Trap(call, action, nth, after)

        def restart():
            eventually(lambda: server.process.poll() is not None or done)
            if trap.sprung or server.process.poll() is not None:
                running.serve()

        done = False
        restarted = pool.submit(restart)
        thread = running.ask(request)
        # The order never arrived. Only the minutes until its token is dead can prove that.
        if call in PAID_ORDERS and not after:
            until(running, thread, "unknown")
        else:
            running.finish(thread)
        running.sandbox.trap, done = None, True
        restarted.result()
    running.audit()
    return running.purchase(thread).state.value if trap.sprung else "call not reached"


def _interrupt(running, begin, end):
    """Once mid-search, once with a wallet request just made, and with each order just paid."""
    calls = ("GET /zinc/search", "POST /link/api/spend_requests", *PAID_ORDERS)
    for call in calls:
        running.sandbox.trap = trap = Trap(call, begin, after=True)
        thread = running.ask(REQUESTS[call == PAID_ORDERS[1]])

        def sprung(thread=thread, trap=trap):
            with suppress(Exception):
                trap.sprung or running.help_along(thread)
            return trap.sprung

        eventually(sprung)
        eventually(lambda: all(one.get("/readyz").status_code == 503 for one in running.servers))
        time.sleep(4)
        end()
        running.finish(thread)
        eventually(lambda: all(one.get("/readyz").is_success for one in running.servers))
        running.audit()
    return f"{len(calls)} times mid-purchase; all settled with no restart"


def disk(_options):
    """The server can write nothing: not its SQLite file, and not its log."""
    with drill() as running:
        server = running.serve()
        return _interrupt(running, server.fill_disk, partial(server.fill_disk, False))


def database(_options):
    """PostgreSQL stops as in a crash, under two replicas, and starts again."""
    with drill_on_postgres(operations=TAKEOVER) as running:
        with running.database.read() as connection:
            data = Path(connection.scalar(text("SHOW data_directory")))
        user = data.owner() if os.geteuid() == 0 else None

        def control(*words):
            command = [postgres_programs() / "pg_ctl", "-D", data, "--wait", "--silent", *words]
            subprocess.run(command, user=user, cwd=data, check=True, capture_output=True)

        running.serve(2)
        # Unlike `start`, `restart` reuses the options of the last start.
        start = partial(control, "restart", "--log", data.parent / "log")
        return _interrupt(running, partial(control, "stop", "--mode=immediate"), start)


def replicas(options):
    """Of three, one is killed as it pays, and one frozen with the journal locked and woken."""
    with drill_on_postgres(operations=TAKEOVER) as running:
        running.serve(3)
        people = running.hire(options.purchases)
        threads = [running.ask(FROM_THE_BUDGET, person) for person in people]
        for thread in threads:
            until(running, thread, "review")
        for server in running.servers:
            assert server.metric("earmark_acknowledgement_seconds_count"), "a replica got nothing"
        first, second, *rest = threads

        running.spring(first, Trap(PAID_ORDERS[1], lambda: _paying(running).kill(), after=True))
        running.finish(first)
        with running.frozen_with_the_journal_locked(lambda: running.help_along(second)) as frozen:
            running.finish(second, *rest)
            running.audit()
        eventually(lambda: frozen.get("/readyz").is_success)

        running.serve()
        thread, paying = running.ask(), []

        def freeze():
            paying.append(_paying(running))
            paying[0].freeze()

        running.spring(thread, Trap(PAID_ORDERS[0], freeze, after=True))
        running.finish(thread)
        paying[0].wake()
        eventually(lambda: paying[0].get("/readyz").is_success)
        time.sleep(5)
        running.finish(*threads, thread)
        running.audit()
        alive = [one for one in running.servers if one.process.poll() is None]
        taken = sum(one.metric("earmark_jobs_taken_over_total") for one in alive)
        assert taken >= 3, "some fault left no job to take over"
        for server in alive:
            server.stop()
    return f"{len(threads) + 1} purchases, 1 kill, 2 freezes, {taken:.0f} jobs taken over"


def _paying(running):
    """The replica whose job is sending an order."""
    query = text(
        "SELECT executor_id FROM dbos.workflow_status"
        " JOIN dbos.workflow_input USING (workflow_uuid)"
        " JOIN purchases ON workflow_input.inputs LIKE '%' || purchases.id || '%'"
        " WHERE status = 'PENDING' AND queue_name = 'purchases' AND state = 'submitting'"
    )
    with running.database.read() as connection:
        name = connection.execute(query).scalar_one()
    return next(one for one in running.servers if f"taken replica={name}" in one.log())


def outages(_options):
    """Each service answers 503, then 429, for an hour of a shifted clock."""
    slack = {"socket_mode": False, "port": 0}
    jobs = {"longest_poll_seconds": 60}
    with (
        time_machine.travel(time.time(), tick=True) as traveller,
        drill(clock=Clock(traveller.shift), slack=slack, jobs=jobs, operations=REAL_LIMITS) as one,
    ):
        model = f'name = "any"\nbase_url = "{one.sandbox.url}/openai/v1"\n'
        settings = one.home.settings_file
        settings.write_text(settings.read_text().replace("[model]\n", f"[model]\n{model}"))
        with Earmark(one.home) as earmark:
            one.sandbox.slack.deliver_to(f"http://127.0.0.1:{earmark.http_port}/slack/events")
            for service, state in OUTAGES:
                for status in (503, 429):
                    _sit_out(one, traveller, service, state, status)
    return f"{2 * len(OUTAGES)} hours; all settled, and Slack's and Zinc's Retry-After obeyed"


def _sit_out(running, traveller, service, state, status):
    sandbox, thread = running.sandbox, state and running.ask()
    if state:
        until(running, thread, state)
    sandbox.outage = (service, status, {"Retry-After": str(RETRY_AFTER_SECONDS)})
    sandbox.calls.clear()
    thread = thread or running.ask()
    for _ in range(OUTAGE_SECONDS // CLOCK_STEP_SECONDS):
        running.help_along(thread)
        time.sleep(1.2)
        traveller.shift(CLOCK_STEP_SECONDS)
    refused = [(at, name) for at, name in sandbox.calls if service in name]
    assert refused, f"{service} was never called"
    if status == 429 and service in ("/slack/api/", "/zinc/"):
        for call in {name for _, name in refused}:
            times = [at for at, name in refused if name == call]
            # Calls that were already on their way come within moments of the first.
            early = [b - a for a, b in pairwise(times) if 2 < b - a < RETRY_AFTER_SECONDS]
            assert not early, f"{call} came again after {early} s"
    sandbox.outage = None
    traveller.shift(RETRY_AFTER_SECONDS)
    running.finish(thread)
    running.audit()
    running.retire()


def busy(_options):
    """One person sends a minute's allowance at once, to two replicas under the real limits."""
    with drill_on_postgres(operations=REAL_LIMITS) as running:
        running.serve(2)
        with ThreadPoolExecutor(8) as pool:
            flood = list(pool.map(lambda _: running.ask(), range(60)))
        time.sleep(5)
        started = time.monotonic()
        until(running, running.ask(FROM_THE_BUDGET, "UBYSTANDER"), "review")
        waited_seconds = time.monotonic() - started
        served = sum("approve" in buttons(card) for one in flood for card in running.cards(one))
        assert served < len(flood) / 2, "the other person waited for most of the flood"
        calls = running.sandbox.calls
    limits = {"/zinc/": (10, 1), "chat.update": (50, 60), "users.info": (100, 60)}
    for part, (most, seconds) in (limits | {"chat.postMessage": (12, 10)}).items():
        times = [at for at, name in calls if part in name]
        # A tenth of a second is allowed for the way from a turn to the stand-in.
        busiest = max(sum(0 <= at - start < seconds - 0.1 for at in times) for start in times)
        assert busiest <= most, f"{busiest} calls to {part} in {seconds} s"
    return f"another person's card took {waited_seconds:.0f} s, with {served} of the 60 ahead of it"


def main() -> int:
    drills = {one.__name__: one for one in (kills, disk, database, replicas, outages, busy)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("drills", nargs="*", help=", ".join(drills))
    parser.add_argument("--points", type=int, help="kill at only this many of the points")
    parser.add_argument("--purchases", type=int, default=12, help="spread over the replicas")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.drills) - set(drills):
        parser.error(f"no such drill: {', '.join(sorted(unknown))}")
    configure_logs(logging.ERROR)
    broken = 0
    for name in options.drills or drills:
        try:
            print(f"{name}: {drills[name](options)}", flush=True)
        except (AssertionError, httpx.HTTPError):
            broken = 1
            print(f"{name}: BROKEN\n{traceback.format_exc()}", flush=True)
    return broken


if __name__ == "__main__":
    sys.exit(main())
