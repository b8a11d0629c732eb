"""Signed event deliveries. They never leave this machine."""

import hmac
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx

from sandbox.link.wire import Call, Json, timestamp
from sandbox.world import LOOPBACK_HOSTS
from sandbox.zinc.accounts import Accounts
from sandbox.zinc.records import Order
from sandbox.zinc.schemas import NewEndpoint, parse

TIMEOUT_SECONDS = 3


class Webhooks:
    def __init__(self, accounts: Accounts) -> None:
        self._accounts = accounts
        # Off the event loop, since the receiver may read the order before it answers.
        self._sender = ThreadPoolExecutor(1, "zinc-webhooks")

    def endpoint(self, call: Call) -> Json:
        account = self._accounts.caller(call)
        if call.method == "PUT":
            account.webhook_url = str(parse(NewEndpoint, call).url)
        elif call.method == "DELETE":
            account.webhook_url = None
        return {"webhook_url": account.webhook_url, "webhook_secret": account.webhook_secret}

    def announce(self, order: Order, event: str, at: float, data: Json, **more: str) -> None:
        order.updated_at = max(order.updated_at, at)
        url = order.account.webhook_url
        if not url or httpx.URL(url).host not in LOOPBACK_HOSTS:
            return
        payload = {
            "event": event,
            "order_id": order.id,
            "status": "failed" if event == "order.failed" else order.status,
            "timestamp": timestamp(at),
            "data": data,
            **more,
        }
        body = json.dumps(payload).encode()
        secret = order.account.webhook_secret.encode()
        headers = {
            "Content-Type": "application/json",
            "X-Webhook-Event": event,
            "X-Webhook-Signature": hmac.new(secret, body, "sha256").hexdigest(),
        }
        self._sender.submit(_deliver, url, body, headers)


def _deliver(url: str, body: bytes, headers: dict[str, str]) -> None:
    # No retry: Zinc's schedule is unconfirmed, so a receiver must cope with a lost event.
    with suppress(httpx.HTTPError):
        httpx.post(url, content=body, headers=headers, timeout=TIMEOUT_SECONDS, trust_env=False)
