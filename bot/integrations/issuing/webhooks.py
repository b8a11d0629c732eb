"""Stripe's two webhooks: the question whether to approve a charge, and the events."""

from __future__ import annotations

import asyncio
import time
from typing import TYPE_CHECKING

from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from bot.logs import log, where
from bot.slack.transport import bounded_body
from ledger.journal.journal import Journal
from payments.rails.issuing.decision import decide, decline_unread
from payments.rails.issuing.objects import Event, Hold

if TYPE_CHECKING:
    from payments.rails.issuing.rail import IssuingRail

DECISION_PATH = "/stripe/authorizations"
EVENTS_PATH = "/stripe/events"
# Stripe waits 2 seconds. No approval is begun after the first of these; at the second, it is no.
APPROVE_WITHIN_SECONDS = 1.2
ANSWER_WITHIN_SECONDS = 1.5


def routes(rail: IssuingRail, authorization_secret: str, webhook_secret: str) -> list[Route]:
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
        body = await verified(request, authorization_secret)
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
        body = await verified(request, webhook_secret)
        if isinstance(body, Response):
            return body
        return Response(status_code=await run_in_threadpool(_receive, rail, body))

    return [
        Route(DECISION_PATH, authorizations, methods=["POST"]),
        Route(EVENTS_PATH, events, methods=["POST"]),
    ]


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
