"""Real `earmark serve` processes against the sandbox, with a tap on every call that they make."""

import asyncio
import re
import resource
import signal
import subprocess
import time
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import httpx
import psycopg
from sqlalchemy import select
from starlette.responses import JSONResponse

from bot.cli.demo import furnish, sandbox_settings
from bot.home.folder import Home
from bot.purchase.purchase import Purchase
from bot.purchase.tables import purchases
from ledger.audit.verify import verify
from ledger.journal.database import Database
from ledger.journal.keys import load_trusted
from ledger.purchase.exceptions import still_open
from ledger.purchase.record import read_record
from sandbox.server import SERVICES, Sandbox
from sandbox.world import Person
from tests.support.office import PENS, REQUESTER, buttons, words
from tests.support.processes import EARMARK, ENVIRONMENT, WAIT_SECONDS, eventually

FROM_THE_WALLET, FROM_THE_BUDGET = PENS, f"{PENS}, from the Office budget"
PAID_ORDERS = ("POST /zinc/agent/orders paid", "POST /zinc/orders paid")


@dataclass
class Trap:
    """Acts once, at the nth call of this name: before the service sees it, or before its reply."""

    call: str
    action: object
    nth: int = 1
    after: bool = False
    sprung: bool = False
    seen: int = 0


class TappedSandbox(Sandbox):
    def __init__(self, clock=None):
        super().__init__(clock=clock)
        self.calls, self.trap, self.outage = [], None, None
        self.slack.delivery.patience.late_ack_seconds = self.slack.delivery.patience.ack_seconds
        limits = self.link.limits
        limits.daily = limits.thirty_day = None
        limits.creations_per_hour = limits.creations_per_sixty_days = 10_000
        limits.duplicate_window_seconds = 0
        self.zinc.balance = 10_000_000

    async def _serve(self, scope, receive, send):
        if scope["type"] != "http" or not scope["path"].startswith(SERVICES):
            return await super()._serve(scope, receive, send)
        name = _name_of(scope)
        self.calls.append((time.time(), name))
        if self.outage and scope["path"].startswith(self.outage[0]):
            _, status, headers = self.outage
            refusal = JSONResponse({"ok": False, "error": "unavailable"}, status, headers)
            return await refusal(scope, receive, send)
        trap = self.trap if self.trap and self.trap.call == name else None
        if trap:
            trap.seen += 1
        if not trap or trap.seen != trap.nth:
            return await super()._serve(scope, receive, send)
        reply = []

        async def keep(message):
            reply.append(message)

        if trap.after:
            await super()._serve(scope, receive, keep)
        await asyncio.to_thread(trap.action)
        trap.sprung = True
        if not trap.after:
            return await JSONResponse({}, 503)(scope, receive, send)
        for message in reply:
            await send(message)
        return None


def _name_of(scope):
    path = re.sub(r"/[^/]*\d[^/]{5,}|/lsrq_\w+", "/ID", scope["path"])
    paid = path.endswith("/orders") and b"authorization" in dict(scope["headers"])
    return f"{scope['method']} {path}" + " paid" * (paid and scope["method"] == "POST")


class Server:
    def __init__(self, home, log_file):
        self.log_file = log_file
        command = [EARMARK, "serve", "--home", home.folder, "--operations-port", "0"]
        with log_file.open("w") as log:
            self.process = subprocess.Popen(
                command, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=log, text=True
            )

    def started(self):
        running, health = self.process.stdout.readline(), self.process.stdout.readline()
        assert "is running" in running, self.log()
        self.url = health.split()[-1]
        self.slack_port = next(iter(re.findall(r"port (\d+)", running)), None)
        return self

    def get(self, path):
        return httpx.get(self.url + path, timeout=WAIT_SECONDS, verify=False)

    def metric(self, name):
        lines = self.get("/metrics").text.splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name))

    def log(self):
        return self.log_file.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def wake(self):
        self.process.send_signal(signal.SIGCONT)

    def stop(self):
        self.process.terminate()
        assert self.process.wait(WAIT_SECONDS) == 0, self.log()

    def fill_disk(self, full=True):
        """Every write to a file fails, the database's and the log's alike."""
        size = 0 if full else resource.RLIM_INFINITY
        resource.prlimit(self.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


@dataclass
class Drill:
    sandbox: TappedSandbox
    home: Home
    database: Database
    http: httpx.Client
    servers: list = field(default_factory=list)
    _clicked: dict = field(default_factory=dict)

    def serve(self, count=1):
        """Starts them side by side, and returns the last."""
        for _ in range(count):
            log_file = self.home.folder.parent / f"{len(self.servers)}.log"
            self.servers.append(Server(self.home, log_file))
        return [server.started() for server in self.servers[-count:]][-1]

    def hire(self, count):
        people = [f"UPERSON{number}" for number in range(count)]
        self.sandbox.world.people |= {one: Person(one, one.title(), "buys") for one in people}
        return people

    def ask(self, text=FROM_THE_WALLET, user=REQUESTER):
        """On an overloaded machine the stand-in may give up on an event. It is then said again."""

        def acknowledged():
            return self.http.post("say", json={"user": user, "text": text}).json().get("ts")

        return eventually(acknowledged)

    def purchase(self, thread):
        with self.database.read() as connection:
            body = connection.scalar(select(purchases.c.body).where(purchases.c.thread == thread))
        return body and Purchase.model_validate_json(body)

    def record(self, purchase_id):
        with self.database.read() as connection:
            return read_record(connection, purchase_id, load_trusted(self.home.keys_folder))

    def cards(self, thread):
        messages = [
            one.for_people() for one in list(self.sandbox.slack.workspace.messages.values())
        ]
        return [
            one
            for one in messages
            if one["thread_ts"] == thread and ":card" in str(one["metadata"])
        ]

    def help_along(self, thread):
        """What its people would do now. True once the card shows that all is done."""
        card, purchase = next(iter(self.cards(thread)), None), self.purchase(thread)
        if not (card and purchase):
            return False
        who = {"user": purchase.requester}
        approvals = len(self.record(purchase.id).approved_by) if purchase.state == "review" else 0
        step = (thread, purchase.revision, approvals)
        # Slack does not send a click again, so a person whose click did nothing does.
        if "approve" in buttons(card) and time.monotonic() > self._clicked.get(step, 0):
            click = {"ts": card["ts"], "action_id": "approve"}
            self.http.post("click", json=click | ({"user": "UAPPROVER"} if approvals else who))
            self._clicked[step] = time.monotonic() + 4
        if purchase.state == "funding":
            self.http.post("wallet", json=who | {"action": "approve"})
        paid_up = purchase.state == "settled" and not self.record(purchase.id).refund_due
        return paid_up and "$22.18 spent" in words(card) and "due back" not in words(card)

    def finish(self, *threads):
        waiting = set(threads)

        def another_purchase_is_settled():
            return [one for one in waiting if self.help_along(one)]

        while waiting:
            waiting.difference_update(eventually(another_purchase_is_settled))

    def spring(self, thread, trap):
        self.sandbox.trap = trap
        eventually(lambda: trap.sprung or (self.help_along(thread) and False))

    def retire(self):
        """Ends the polling of all purchases so far, so that the next one's calls stand alone."""
        with self.database.write() as transaction:
            transaction.connection.execute(purchases.update().values(wake=""))

    @contextmanager
    def frozen_with_the_journal_locked(self, provoke):
        """Freezes the replica that next wants the journal, and then lets it have the lock."""
        url = self.database.url.set(drivername="postgresql").render_as_string(False)
        sessions = (
            "SELECT application_name FROM pg_stat_activity WHERE datname = current_database()"
        )
        with psycopg.connect(url) as holder, psycopg.connect(url, autocommit=True) as watcher:
            holder.execute("SELECT * FROM journal_head FOR UPDATE")
            provoke()
            first_in_line = f"{sessions} AND wait_event = 'transactionid' AND query LIKE '%head%'"
            (name,) = eventually(lambda: watcher.execute(first_in_line).fetchone())
            server = next(one for one in self.servers if f"taken replica={name}" in one.log())
            server.freeze()
        try:
            yield server
        finally:
            server.wake()

    def audit(self):
        """Against what the outside saw: at most one order and charge each, all in the books."""
        with self.database.read() as connection:
            assert verify(connection, load_trusted(self.home.keys_folder)).findings == []
            bodies = connection.scalars(select(purchases.c.body)).all()
        everything = [Purchase.model_validate_json(body) for body in bodies]
        records = [self.record(one.id) for one in everything]
        world = self.http.get("world").json()
        ordered = sorted(one.order_id for one in everything if one.order_id)
        assert sorted(one["id"] for one in world["orders"]) == ordered, "orders differ"
        booked = [one.charged for one in records if one.charged and one.intent.rail == "link"]
        assert sorted(one["amount"] for one in world["charges"]) == sorted(booked), "charges differ"
        assert max(Counter(one.thread for one in everything).values()) == 1, "a request doubled"
        for purchase, record in zip(everything, records, strict=True):
            assert len(self.cards(purchase.thread)) == 1, "a card was lost or doubled"
            assert len(record.all("payment.charged")) <= 1, "a charge was booked twice"
            assert purchase.state == "unknown" or not still_open(record), "an exception is open"


@contextmanager
def drill_in(folder, database_url=None, clock=None, **sections):
    """`sections` are laid over the demo's settings. Every server is dead afterwards."""
    sandbox, home = TappedSandbox(clock), Home(folder / "home")
    settings = sandbox_settings(sandbox)
    for name, values in sections.items():
        settings[name] = settings.get(name, {}) | values
    home.write(settings, {"database_url": database_url} if database_url else {})
    furnish(home, sandbox, settings)
    with ExitStack() as opened:
        sandbox.start()
        opened.callback(sandbox.stop)
        database = Database(home.database_url())
        opened.callback(database.close)
        http = httpx.Client(base_url=sandbox.url + "/sandbox/", timeout=WAIT_SECONDS)
        drill = Drill(sandbox, home, database, opened.enter_context(http))
        opened.callback(lambda: [server.kill() for server in drill.servers])
        yield drill
