"""The card decision's p99 over HTTP, against a bare signed webhook with one commit.

    python -m benchmarks.card_decision [--charges 500] [--purchases-per-second 2] [--postgresql]

One process serves both routes and makes whole purchases beside them, as Earmark does. Another
sends each question to both routes, in random order. Exits with 1 if a target is missed.
"""

import argparse
import itertools
import json
import multiprocessing
import random
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import httpx
from sqlalchemy import text
from starlette.concurrency import run_in_threadpool
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from bot.integrations.issuing import webhooks
from bot.slack.transport import HttpReceiver
from ledger.journal.database import Database
from ledger.journal.journal import Journal
from ledger.journal.keys import load_keys
from payments.rails.issuing.client import IssuingClient, signed
from payments.rails.issuing.rail import IssuingRail
from sandbox.issuing.webhooks import signature
from sandbox.server import Sandbox
from tests.support.databases import empty_database, postgres_cluster
from tests.support.issuing_office import CardOffice, secrets_for, settings_for
from tests.support.ledger_office import Office, open_office

TARGET_RATIO = 3
WARM_UP = 20
LONGEST_PAUSE_SECONDS = 0.01
LONGEST_RUN_SECONDS = 600
BARE_PATH = "/bare"


@contextmanager
def open_rail(journal, settings, secrets):
    client = IssuingClient(secrets.api_key, settings.api_url, timeout_seconds=30)
    with closing(client):
        yield IssuingRail(journal, client, settings, lambda _: journal.database.write())


def prepare(office, count):
    """One new card for each question, so that every answer is a first approval."""
    sandbox, questions = Sandbox(), []

    def keep(question):
        questions.append(question)
        return False, "webhook_timeout"

    sandbox.issuing.webhooks.ask = keep
    settings = settings_for(sandbox.issuing, descriptors={"amazon": "Sandbox Shop"})
    secrets = secrets_for(sandbox.issuing)
    sandbox.start()
    try:
        with open_rail(office.journal, settings, secrets) as rail:
            cards = CardOffice(office, sandbox, rail, url=None)
            for number in range(count):
                cards.merchant.charge(cards.card(f"PCARD{number}"), 2118)
    finally:
        sandbox.stop()
    return questions, settings, secrets


def bare_route(database, secret):
    def commit(event):
        with database.write() as transaction:
            transaction.connection.execute(text("INSERT INTO bare VALUES (:id)"), {"id": event})

    async def bare(request):
        body = await request.body()
        if not signed(body, request.headers.get("stripe-signature"), secret):
            return Response(status_code=400)
        await run_in_threadpool(commit, json.loads(body)["id"])
        return JSONResponse({"approved": True})

    return Route(BARE_PATH, bare, methods=["POST"])


def serve(url, keys_folder, settings, secrets, purchases_per_second, pipe):
    """Sends its port, buys until it is told to stop, then sends the number of purchases."""
    office = Office(Journal(Database(url), load_keys(keys_folder), "sandbox"))
    with open_rail(office.journal, settings, secrets) as rail:
        bare = bare_route(office.database, secrets.authorization_secret)
        server = HttpReceiver(
            [*webhooks.routes(rail, secrets.authorization_secret, secrets.webhook_secret), bare],
            "127.0.0.1",
            0,
        )
        server.start()
        try:
            pipe.send(server.port)
            started = time.monotonic()
            for bought in itertools.count():
                elapsed_seconds = time.monotonic() - started
                wait_seconds = max((bought + 1) / purchases_per_second - elapsed_seconds, 0)
                if pipe.poll(wait_seconds) or elapsed_seconds > LONGEST_RUN_SECONDS:
                    break
                office.buy(f"PBESIDE{bought}")
            pipe.send(bought / elapsed_seconds)
        finally:
            server.stop()


def measure(port, secret, questions):
    milliseconds, chance = {webhooks.DECISION_PATH: [], BARE_PATH: []}, random.Random(0)
    declined = 0
    # A new connection each time, so that no delayed acknowledgement pads both figures.
    fresh = httpx.Limits(max_keepalive_connections=0)
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", limits=fresh, trust_env=False) as http:
        for question in questions:
            headers = {"Stripe-Signature": signature(secret, question)}
            for path in chance.sample(list(milliseconds), 2):
                time.sleep(chance.uniform(0, LONGEST_PAUSE_SECONDS))
                started = time.perf_counter()
                reply = http.post(path, content=question, headers=headers)
                milliseconds[path].append((time.perf_counter() - started) * 1000)
                declined += not reply.raise_for_status().json()["approved"]
    return *(times[WARM_UP:] for times in milliseconds.values()), declined


def run(url, folder, options):
    with open_office(url, folder / "keys") as office:
        office.sql("CREATE TABLE bare (event TEXT PRIMARY KEY)")
        questions, settings, secrets = prepare(office, options.charges + WARM_UP)
        context = multiprocessing.get_context("spawn")
        pipe, theirs = context.Pipe()
        arguments = (url, folder / "keys", settings, secrets, options.purchases_per_second, theirs)
        server = context.Process(target=serve, args=arguments, daemon=True)
        server.start()
        theirs.close()
        times = measure(pipe.recv(), secrets.authorization_secret, questions)
        pipe.send("stop")
        rate = pipe.recv()
        server.join()
        if office.findings():
            raise SystemExit("the ledger does not verify")
    return *times, rate


def p99(times):
    return statistics.quantiles(times, n=100, method="inclusive")[98]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--charges", type=int, default=500)
    parser.add_argument("--purchases-per-second", type=float, default=2)
    parser.add_argument("--postgresql", action="store_true")
    options = parser.parse_args()
    if not 100 <= options.charges <= 5000 or not 0.01 <= options.purchases_per_second <= 100:
        parser.error("give 100 to 5000 charges, and 0.01 to 100 purchases a second")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = f"sqlite:///{folder / 'earmark.db'}"
        if options.postgresql:
            url = stack.enter_context(empty_database(stack.enter_context(postgres_cluster())))
        decision, bare, declined, rate = run(url, folder, options)
    print(f"{len(decision)} charges, beside {rate:.1f} purchases a second")
    print(f"{declined} good charges declined (target: 0)")
    for name, times in (("decision", decision), ("bare webhook", bare)):
        median = statistics.median(times)
        print(f"{name:13} median {median:.1f} ms, p99 {p99(times):.1f} ms, max {max(times):.1f} ms")
    ratio = p99(decision) / p99(bare)
    print(f"p99 ratio {ratio:.2f} (target: at most {TARGET_RATIO})")
    return int(ratio > TARGET_RATIO or declined > 0)


if __name__ == "__main__":
    sys.exit(main())
