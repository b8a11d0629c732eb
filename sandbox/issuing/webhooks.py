"""Signed deliveries: the real-time question, and ordinary events. They never leave this machine."""

import hmac
import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property

import httpx

from sandbox.issuing.wire import VERSION, new_id
from sandbox.link.wire import Json
from sandbox.world import LOOPBACK_HOSTS, World

EVENT_TIMEOUT_SECONDS = 10
TRIES = 3


class Webhooks:
    def __init__(self, world: World) -> None:
        self._world = world
        self.authorization_secret, self.webhook_secret = new_id("whsec"), new_id("whsec")
        self.authorization_url: str | None = None
        self.events_url: str | None = None
        self.answer_within_seconds = 2.0
        # Every ordinary event, delivered or not, as it was when it happened.
        self.events: list[bytes] = []
        self._held_back: list[bytes] = []
        # Off the event loop, since the receiver may call the API before it answers.
        self._sender = ThreadPoolExecutor(1, "issuing-webhooks")

    @cached_property
    def _http(self) -> httpx.Client:
        return httpx.Client(trust_env=False)

    def deliver_to(self, authorization_url: str | None, events_url: str | None) -> None:
        for url in (authorization_url, events_url):
            if url and httpx.URL(url).host not in LOOPBACK_HOSTS:
                raise ValueError("The sandbox sends webhooks only to this machine.")
        self.authorization_url, self.events_url = authorization_url, events_url

    def event(self, type: str, subject: Json) -> bytes:
        event = {
            "id": new_id("evt"),
            "object": "event",
            "type": type,
            "created": int(self._world.clock.now()),
            "api_version": VERSION,
            "livemode": False,
            "pending_webhooks": 1,
            "request": {"id": None, "idempotency_key": None},
            "data": {"object": subject},
        }
        return json.dumps(event).encode()

    def ask(self, question: bytes) -> tuple[bool, str]:
        """Whether the charge is approved, and Stripe's name for the reason."""
        if self.authorization_url is None:
            return True, "card_active"
        fallback = "issuing_timeout_approves" in self._world.faults
        if "issuing_question_lost" in self._world.faults:
            return fallback, "webhook_timeout"
        secret, timeout_seconds = self.authorization_secret, self.answer_within_seconds
        try:
            reply = self._post(self.authorization_url, secret, question, timeout_seconds)
            approved = reply.json()["approved"]
        except httpx.TimeoutException:
            return fallback, "webhook_timeout"
        except (httpx.HTTPError, ValueError, KeyError, TypeError):
            return fallback, "webhook_error"
        form = (reply.status_code, reply.headers.get("stripe-version"), type(approved))
        if form != (200, VERSION, bool) or "json" not in reply.headers.get("content-type", ""):
            return fallback, "webhook_error"
        return approved, "webhook_approved" if approved else "webhook_declined"

    def announce(self, type: str, subject: Json) -> None:
        body, faults = self.event(type, subject), self._world.faults
        self.events.append(body)
        if "issuing_missed_events" in faults:
            return
        self._held_back += [body] * (2 if "issuing_repeated_events" in faults else 1)
        if "issuing_reordered_events" not in faults or type == "issuing_transaction.created":
            self._release()

    def flush(self) -> None:
        """Send what is held back, and wait until every event has been answered."""
        self._release()
        self._sender.submit(lambda: None).result()

    def send(self, body: bytes) -> bool:
        for _ in range(TRIES if self.events_url else 0):
            with suppress(httpx.HTTPError):
                url, secret = str(self.events_url), self.webhook_secret
                if self._post(url, secret, body, EVENT_TIMEOUT_SECONDS).is_success:
                    return True
        return False

    def close(self) -> None:
        self._sender.shutdown(cancel_futures=True)
        if "_http" in vars(self):
            self._http.close()

    def _release(self) -> None:
        newest_first, self._held_back = self._held_back[::-1], []
        for body in newest_first:
            self._sender.submit(self.send, body)

    def _post(self, url: str, secret: str, body: bytes, timeout_seconds: float) -> httpx.Response:
        headers = {"Content-Type": "application/json", "Stripe-Signature": signature(secret, body)}
        return self._http.post(url, content=body, headers=headers, timeout=timeout_seconds)


def signature(secret: str, body: bytes) -> str:
    moment = int(time.time())
    return (
        f"t={moment},v1={hmac.digest(secret.encode(), b'%d.%b' % (moment, body), 'sha256').hex()}"
    )
