"""The released home, and the product as its users meet it: a command, HTTP and Slack."""

import json
import re
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import httpx
import pytest
from time_machine import escape_hatch

from sandbox.server import Sandbox
from tests.released import outside
from tests.support.processes import EARMARK, ENVIRONMENT, WAIT_SECONDS

RELEASED = Path(__file__).with_name("b05df1b")
LAUNCHER = Path(__file__).with_name("launch.py")


def saved(name):
    return json.loads((RELEASED / name).read_text(encoding="utf-8"))


CONTENTS, OUTSIDE = saved("contents.json"), saved("outside.json")
PURCHASES, WRITTEN_AT = CONTENTS["purchases"], CONTENTS["written_at"]
# The web shops' address is in signed intents and sealed orders, so it cannot be changed.
PORT = httpx.URL(CONTENTS["url"]).port
# One wait can cover twenty purchases and several browsers, on a busy machine.
PATIENCE_SECONDS = 3 * WAIT_SECONDS
POLL_SECONDS, MOST_POLLS = 30, 15


def eventually(look):
    """`look` is done once it returns something. Its last failed assertion is the report."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(AssertionError):
            if found := look():
                return found
        time.sleep(0.25)
    found = look()
    assert found, f"never happened: {look.__name__}"
    return found


def released_database(path=":memory:"):
    database = sqlite3.connect(path)
    database.execute("PRAGMA synchronous = OFF")
    database.executescript((RELEASED / "earmark.sql").read_text(encoding="utf-8"))
    return closing(database)


@contextmanager
def stand_ins(port):
    """As the released home left them, with a Slack app installed from the released manifest."""

    def port_is_free():
        # Another test may have it for the moment.
        with suppress(OSError):
            return Sandbox(port)

    sandbox = eventually(port_is_free)
    try:
        outside.load(sandbox, OUTSIDE)
        sandbox.slack.scopes = saved("surface.json")["manifest"]["scopes"]
        patience = sandbox.slack.delivery.patience
        patience.ack_seconds = patience.late_ack_seconds = WAIT_SECONDS
        sandbox.slack.views.trigger_seconds = WAIT_SECONDS
        sandbox.link.limits.duplicate_window_seconds = 0
        sandbox.zinc.place_after_seconds = sandbox.zinc.refund_after_seconds = 0
        sandbox.start()
        yield sandbox
    finally:
        sandbox.stop()


class Home:
    def __init__(self, folder):
        self.folder, self.log_file = folder, folder.with_suffix(".log")
        self.settings_file = folder / "earmark.toml"

    def unpack(self, ledger=True):
        shutil.copytree(RELEASED / "home", self.folder)
        for path in [self.folder, *self.folder.rglob("*")]:
            path.chmod(0o700 if path.is_dir() else 0o600)
        if ledger:
            (self.folder / "earmark.db").touch(0o600)
            with released_database(self.folder / "earmark.db"):
                pass
        return self

    def connect(self, sandbox):
        stripe = sandbox.issuing
        secrets = {
            "SLACK_BOT_TOKEN": sandbox.slack.bot_token,
            "SLACK_APP_TOKEN": sandbox.slack.app_token,
            "SLACK_SIGNING_SECRET": sandbox.slack.signing_secret,
            "ZINC_API_KEY": sandbox.zinc.api_key,
            "ZINC_WEBHOOK_SECRET": "zn_whsec_sandbox",
            "STRIPE_API_KEY": stripe.api_key,
            "STRIPE_AUTHORIZATION_SECRET": stripe.webhooks.authorization_secret,
            "STRIPE_WEBHOOK_SECRET": stripe.webhooks.webhook_secret,
        }
        self.write_secrets({f"EARMARK_{name}": value for name, value in secrets.items()})
        self.change_settings(CONTENTS["url"], sandbox.url)
        # At a poll a second, a slow machine would have more to do. `Server.until` skips the pauses.
        self.change_settings("longest_poll_seconds = 1\n", "")
        # A look at a web shop's order starts a browser, so each order gets one.
        self.change_settings("order.\npoll_seconds = 1", f"order.\npoll_seconds = {30 * 86400}")
        self.change_settings("poll_seconds = 1\n", f"poll_seconds = {POLL_SECONDS}\n")

    def write_secrets(self, secrets):
        (file := self.folder / ".env").touch(0o600)
        file.write_text("".join(f"{name}='{value}'\n" for name, value in secrets.items()))

    def change_settings(self, old, new):
        text = self.settings_file.read_text(encoding="utf-8")
        assert old in text
        self.settings_file.write_text(text.replace(old, new), encoding="utf-8")

    def results(self, *commands):
        """Each command's exit code, output and errors."""
        asked = json.dumps(commands, default=str)
        with self._launch(stdout=subprocess.PIPE) as process:
            printed, _ = process.communicate(asked, PATIENCE_SECONDS)
        assert process.returncode == 0, self.log()
        return json.loads(printed)

    def run(self, *commands):
        """Each command's output. All must succeed."""
        results = self.results(*commands)
        for words, (code, out, err) in zip(commands, results, strict=True):
            assert code == 0, f"{words}\n{out}{err}"
        return [out for _, out, _ in results]

    @contextmanager
    def serving(self, clock):
        with self._launch("serve", "--operations-port", "0", stdout=subprocess.PIPE) as process:
            started = process.stdout.readline() + process.stdout.readline()
            assert "is running" in started, self.log()
            try:
                yield Server(self, clock, process, started)
            except AssertionError as failure:
                failure.add_note(self.log())
                raise
            process.terminate()
            assert process.wait(WAIT_SECONDS) == 0, self.log()
        self.fail_if_an_error_is_logged()

    @contextmanager
    def _launch(self, *words, **options):
        """The command's clock is this process's."""
        shift = time.time() - escape_hatch.time.time()
        command = [sys.executable, "-P", LAUNCHER, EARMARK, str(shift), *words]
        own = {"EARMARK_HOME": str(self.folder), "COLUMNS": "400", "PYTHONUNBUFFERED": "1"}
        options |= {"env": ENVIRONMENT | own, "cwd": self.folder.parent, "encoding": "utf-8"}
        with (
            self.log_file.open("a") as log,
            subprocess.Popen(command, stdin=subprocess.PIPE, stderr=log, **options) as process,
        ):
            try:
                yield process
            finally:
                process.kill()

    def log(self):
        return self.log_file.read_text(encoding="utf-8")

    def fail_if_an_error_is_logged(self):
        """Not an assertion, which `eventually` would wait out while the job is tried again."""
        if errors := [line for line in self.log().splitlines() if "level=error" in line]:
            pytest.fail("\n".join(errors))

    def query(self, sql):
        with closing(sqlite3.connect(self.folder / "earmark.db", WAIT_SECONDS)) as database:
            return database.execute(sql).fetchall()

    def put_a_row_in_if_empty(self, table):
        if not self.query(f"SELECT 1 FROM {table}"):
            kinds = [kind for _, _, kind, *_ in self.query(f"PRAGMA table_info({table})")]
            values = ", ".join("x'31'" if kind == "BLOB" else "1" for kind in kinds)
            with closing(sqlite3.connect(self.folder / "earmark.db")) as database:
                database.executescript(f"INSERT INTO {table} VALUES ({values})")

    def drop_jobs(self):
        """For a test that needs the purchases, and not the time that it takes to finish them."""
        with closing(sqlite3.connect(self.folder / "earmark.db")) as database:
            database.executescript("DELETE FROM workflow_input; DELETE FROM workflow_status")

    def entries(self, kind=None):
        rows = self.query("SELECT entry FROM journal ORDER BY seq")
        entries = [json.loads(text) for (text,) in rows]
        return [entry for entry in entries if kind in (None, entry["type"])]

    def assert_nothing_signed_has_changed(self):
        rows = "SELECT seq, at, type, purchase, entry, hash, signature FROM journal ORDER BY seq"
        with released_database() as database:
            released = database.execute(rows).fetchall()
        assert self.query(rows)[: len(released)] == released


class Server:
    def __init__(self, home, clock, process, started):
        self._home, self._clock, self._process = home, clock, process
        self.url = "http://127.0.0.1:" + "".join(re.findall(r"\(port (\d+)\)", started))
        self.operations_url = started.split()[-1]

    def move_clock(self, seconds):
        self._clock.shift(seconds)
        print(seconds, file=self._process.stdin, flush=True)

    def rest(self):
        """Waits for every job that is due by now, and for all that those make due at once."""
        due = f"status != 'SUCCESS' AND IFNULL(delay_until_epoch_ms, 0) <= {time.time() * 1000}"

        def nothing_is_left_to_do():
            self._home.fail_if_an_error_is_logged()
            return not self._home.query(f"SELECT 1 FROM workflow_status WHERE {due}")

        eventually(nothing_is_left_to_do)

    def until(self, look):
        """As `eventually`, but from one poll to the next, and only when the server is at rest."""
        for _ in range(MOST_POLLS):
            self.rest()
            with suppress(AssertionError):
                if found := look():
                    return found
            self.rest()
            self.move_clock(POLL_SECONDS)
        found = look()
        assert found, f"never happened: {look.__name__}"
        return found
