"""Wiring for Stripe Issuing: the rail, its two webhooks, its periodic job and its checks.

The `stripe` SDK is slow to load, so what needs it is imported only once Issuing is configured.
"""

from __future__ import annotations

import asyncio
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from bot.home.folder import HomeError
from bot.home.settings import Secrets
from bot.logs import log, where
from bot.purchase.store import Store
from bot.runtime.jobs import Job, Jobs, TryLater
from bot.slack.transport import bounded_body
from ledger.journal.database import Transaction
from ledger.journal.journal import Journal
from ledger.values.intent import Mode
from payments.rail import RailUnavailable
from payments.rails.issuing.decision import decide, decline_unread
from payments.rails.issuing.objects import Event, Hold
from payments.rails.issuing.settings import IssuingSettings

if TYPE_CHECKING:
    from payments.rails.issuing.checks import AccountCheck
    from payments.rails.issuing.client import IssuingClient
    from payments.rails.issuing.rail import IssuingRail

REREAD = "issuing_reread"
DECISION_PATH = "/stripe/authorizations"
EVENTS_PATH = "/stripe/events"
# Stripe waits 2 seconds. No approval is begun after the first of these; at the second, it is no.
APPROVE_WITHIN_SECONDS = 1.2
ANSWER_WITHIN_SECONDS = 1.5


@dataclass(frozen=True, repr=False)
class IssuingSecrets:
    api_key: str
    authorization_secret: str
    webhook_secret: str


def secrets_in(secrets: Secrets) -> IssuingSecrets:
    return IssuingSecrets(
        secrets.stripe_api_key.get_secret_value(),
        secrets.stripe_authorization_secret.get_secret_value(),
        secrets.stripe_webhook_secret.get_secret_value(),
    )


def build_rail(
    settings: IssuingSettings,
    secrets: IssuingSecrets,
    journal: Journal,
    store: Store,
    timeout_seconds: float,
) -> IssuingRail | None:
    """None unless Issuing is configured. The caller closes the rail."""
    if not settings.configured:
        return None
    from payments.rails.issuing.rail import IssuingRail

    @contextmanager
    def change(purchase: str) -> Iterator[Transaction]:
        with store.change(purchase) as (transaction, _):
            yield transaction

    client = _client(settings, secrets, journal.mode, timeout_seconds)
    return IssuingRail(journal, client, settings, change)


def routes(rail: IssuingRail, secrets: IssuingSecrets) -> list[Route]:
    from payments.rails.issuing.client import API_VERSION, signed

    async def verified(request: Request, secret: str) -> bytes | Response:
        body = await bounded_body(request)
        if body is None:
            return Response(status_code=413)
        if not signed(body, request.headers.get("stripe-signature"), secret):
            return Response(status_code=400)
        return body

    async def authorizations(request: Request) -> Response:
        approve_by = time.monotonic() + APPROVE_WITHIN_SECONDS
        body = await verified(request, secrets.authorization_secret)
        if isinstance(body, Response):
            return body
        # Not Starlette's threads, which slow work on other routes can use up.
        loop = asyncio.get_running_loop()
        deciding = loop.run_in_executor(None, _answer, rail.journal, body, approve_by)
        left_seconds = (
            approve_by - APPROVE_WITHIN_SECONDS + ANSWER_WITHIN_SECONDS - time.monotonic()
        )
        done, _ = await asyncio.wait([deciding], timeout=left_seconds)
        approved = bool(done) and deciding.result()
        return JSONResponse({"approved": approved}, headers={"Stripe-Version": API_VERSION})

    async def events(request: Request) -> Response:
        body = await verified(request, secrets.webhook_secret)
        if isinstance(body, Response):
            return body
        return Response(status_code=await run_in_threadpool(_receive, rail, body))

    return [
        Route(DECISION_PATH, authorizations, methods=["POST"]),
        Route(EVENTS_PATH, events, methods=["POST"]),
    ]


def schedule(rail: IssuingRail, jobs: Jobs, transaction: Transaction) -> None:
    """Queue the next re-read. Replicas and restarts that ask for the same one share it."""
    pause_seconds, moment = rail.settings.reread_minutes * 60, time.time()
    due = (moment // pause_seconds + 1) * pause_seconds
    jobs.enqueue(transaction, Job(REREAD, ""), due - moment, once=str(int(due)))


def reread(rail: IssuingRail, jobs: Jobs, job: Job) -> None:
    with rail.journal.database.write() as transaction:
        schedule(rail, jobs, transaction)
    # The next one is queued, so one retry is enough: more would pile up while Stripe is down.
    if job.failures > 1:
        return
    try:
        rail.reread()
    except RailUnavailable as error:
        raise TryLater(str(error)) from None


def checks(
    settings: IssuingSettings, secrets: IssuingSecrets, mode: Mode, timeout_seconds: float
) -> list[AccountCheck]:
    """Nothing, unless Issuing is configured."""
    if not settings.configured:
        return []
    from payments.rails.issuing.checks import AccountCheck, account, dashboard

    try:
        with closing(_client(settings, secrets, mode, timeout_seconds)) as client:
            found = list(account(client, settings, EVENTS_PATH))
    except HomeError as error:
        found = [
            AccountCheck(False, f"{error}.", "Correct it, or remove cardholder under [stripe].")
        ]
    return [*found, *dashboard(DECISION_PATH)]


def _client(
    settings: IssuingSettings, secrets: IssuingSecrets, mode: Mode, timeout_seconds: float
) -> IssuingClient:
    from payments.rails.issuing.client import IssuingClient, UnsafeLogging

    kind = "live" if mode == "live" else "test"
    if not secrets.api_key.startswith((f"sk_{kind}_", f"rk_{kind}_")):
        raise HomeError(
            f"in {mode} mode EARMARK_STRIPE_API_KEY must be a {kind} key, "
            f"which starts with sk_{kind}_ or rk_{kind}_"
        )
    for name in ("authorization_secret", "webhook_secret"):
        if not getattr(secrets, name).startswith("whsec_"):
            raise HomeError(f"EARMARK_STRIPE_{name.upper()} must be a signing secret (whsec_...)")
    if mode == "sandbox" and not settings.on_this_machine:
        raise HomeError("in sandbox mode api_url under [stripe] must be on this machine")
    try:
        return IssuingClient(secrets.api_key, settings.api_url, timeout_seconds)
    except UnsafeLogging as error:
        raise HomeError(str(error)) from None


def _answer(journal: Journal, body: bytes, approve_by: float) -> bool:
    """Whatever goes wrong is a no: an error would leave the choice to Stripe's fallback."""
    try:
        hold = _asked(journal, body)
        return decide(journal, hold, approve_by) if hold else decline_unread(journal)
    except Exception as error:
        log.error("card.undecided", error=where(error))
        return False


def _asked(journal: Journal, body: bytes) -> Hold | None:
    try:
        event = Event.model_validate_json(body)
        hold = Hold.model_validate(event.data.object)
    except ValidationError:
        return None
    is_question = event.type == "issuing_authorization.request"
    return hold if is_question and event.livemode == (journal.mode == "live") else None


def _receive(rail: IssuingRail, body: bytes) -> int:
    """Stripe sends an event again unless the status is 2xx."""
    try:
        event = Event.model_validate_json(body)
        if event.livemode == (rail.journal.mode == "live"):
            rail.receive(event)
    except ValidationError as error:
        log.warning("card.unreadable_event", error=where(error))
        return 400
    return 200
