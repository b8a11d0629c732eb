"""Carries events, interactions and commands to the app: over Socket Mode, or signed over HTTP."""

import asyncio
import hashlib
import hmac
import json
import secrets
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlencode

import httpx
from starlette.websockets import WebSocket, WebSocketDisconnect

from sandbox.slack.wire import APP, Impossible, Json

EVENT, INTERACTION, SLASH_COMMAND = "events_api", "interactive", "slash_commands"
RETRIES = 3
CONNECTION_LIMIT = 10


@dataclass
class Patience:
    connect_seconds: float = 30.0
    ack_seconds: float = 3.0
    # Slack has given up by then, but a caller still wants to know that the app has finished.
    late_ack_seconds: float = 10.0


@dataclass
class Ack:
    payload: Json
    late: bool


@dataclass(eq=False)
class Connection:
    socket: WebSocket
    closed: asyncio.Future[Json] = field(default_factory=asyncio.Future)


class Unacknowledged(Exception):
    def __init__(self, reason: str, retry: bool = True) -> None:
        self.reason, self.retry = reason, retry


class Delivery:
    def __init__(self, url: str, signing_secret: str) -> None:
        self._url = url
        self._signing_secret = signing_secret
        self.patience = Patience()
        self.request_url: str | None = None
        self.connections: list[Connection] = []
        self._tickets: set[str] = set()
        self._waiting: dict[str, asyncio.Future[Json]] = {}

    def open_connection(self, _: Json) -> Json:
        ticket = secrets.token_hex(16)
        self._tickets.add(ticket)
        return {"url": f"{self._url.replace('http', 'ws', 1)}/slack/socket?ticket={ticket}"}

    async def serve_socket(self, socket: WebSocket) -> None:
        ticket = socket.query_params.get("ticket", "")
        if ticket not in self._tickets or len(self.connections) >= CONNECTION_LIMIT:
            await socket.close()
            return
        self._tickets.remove(ticket)
        connection = Connection(socket)
        try:
            await socket.accept()
            hello = {"type": "hello", "num_connections": len(self.connections) + 1}
            await socket.send_json(hello | {"connection_info": {"app_id": APP}})
            self.connections.append(connection)
            while True:
                ack = await socket.receive_json()
                if waiting := self._waiting.pop(ack.get("envelope_id"), None):
                    waiting.set_result(ack.get("payload") or {})
        except WebSocketDisconnect:
            pass
        finally:
            self._retire(connection)
            connection.closed.set_result({})

    async def refresh(self) -> None:
        """Asks the app for new connections, as Slack does every few hours."""
        for connection in list(self.connections):
            self._retire(connection)
            with suppress(WebSocketDisconnect):
                await connection.socket.send_json(
                    {"type": "disconnect", "reason": "refresh_requested"}
                )

    async def event(self, payload: Json, deliveries: int = 1) -> None:
        """Slack's retries come after minutes; here each follows the last failure at once."""
        attempt, failures, reason = 0, 0, ""
        while deliveries:
            try:
                await self._send(EVENT, lambda: payload, self.patience.ack_seconds, attempt, reason)
                deliveries, reason = deliveries - 1, "timeout"
            except Unacknowledged as failure:
                failures, reason = failures + 1, failure.reason
                if failures > RETRIES or not failure.retry:
                    name = payload["event"]["type"]
                    problem = f"The app did not acknowledge the {name} event ({reason})."
                    raise Impossible(504, problem) from None
            attempt += 1

    async def once(self, kind: str, build: Callable[[], Json]) -> Ack:
        """`build` runs once the app is there, so that waiting does not use up a trigger id."""
        try:
            return await self._send(kind, build, self.patience.late_ack_seconds, 0, "")
        except Unacknowledged as failure:
            raise Impossible(504, f"The app did not acknowledge ({failure.reason}).") from None

    async def _send(
        self, kind: str, build: Callable[[], Json], wait_seconds: float, attempt: int, reason: str
    ) -> Ack:
        deadline = time.monotonic() + self.patience.connect_seconds
        while (started := time.monotonic()) < deadline:
            # Both exceptions mean that nothing reached the app.
            with suppress(httpx.ConnectError, WebSocketDisconnect):
                if self.request_url or self.connections:
                    carry = self._over_http if self.request_url else self._over_socket
                    payload = await carry(kind, build(), wait_seconds, attempt, reason)
                    return Ack(payload, time.monotonic() - started > self.patience.ack_seconds)
            await asyncio.sleep(0.02)
        raise Impossible(503, "The app is not connected.")

    async def _over_socket(
        self, kind: str, payload: Json, wait_seconds: float, attempt: int, reason: str
    ) -> Json:
        # Any connection may get any payload; taking turns makes sure that each of them does.
        connection = self.connections.pop(0)
        self.connections.append(connection)
        envelope_id = str(uuid.uuid4())
        envelope: Json = {"envelope_id": envelope_id, "type": kind, "payload": payload}
        envelope["accepts_response_payload"] = kind != EVENT
        if kind == EVENT:
            envelope |= {"retry_attempt": attempt, "retry_reason": reason}
        ack = self._waiting[envelope_id] = asyncio.Future[Json]()
        try:
            await connection.socket.send_json(envelope)
            await asyncio.wait(
                [ack, connection.closed], timeout=wait_seconds, return_when=asyncio.FIRST_COMPLETED
            )
        finally:
            self._waiting.pop(envelope_id, None)
        if not ack.done():
            raise Unacknowledged("connection_failed" if connection.closed.done() else "timeout")
        return ack.result()

    async def _over_http(
        self, kind: str, payload: Json, wait_seconds: float, attempt: int, reason: str
    ) -> Json:
        body = json.dumps(payload)
        headers = {"Content-Type": "application/json"}
        if kind != EVENT:
            body = urlencode(payload if kind == SLASH_COMMAND else {"payload": body})
            headers = {"Content-Type": "application/x-www-form-urlencoded"}
        if attempt:
            headers["X-Slack-Retry-Num"] = str(attempt)
            headers["X-Slack-Retry-Reason"] = "http_timeout" if reason == "timeout" else reason
        try:
            # Only plain HTTP is spoken here, and loading certificates would stall the event loop.
            async with httpx.AsyncClient(trust_env=False, verify=False) as client:
                response = await client.post(
                    str(self.request_url),
                    content=body,
                    headers=headers | self._signature(body),
                    timeout=wait_seconds,
                )
        except httpx.ConnectError:
            raise
        except httpx.TimeoutException:
            raise Unacknowledged("timeout") from None
        except httpx.TransportError:
            raise Unacknowledged("connection_failed") from None
        if not response.is_success:
            raise Unacknowledged("http_error", response.headers.get("x-slack-no-retry") != "1")
        if response.content and "json" in response.headers.get("content-type", ""):
            return dict(response.json())
        return {"text": response.text} if response.text else {}

    def _signature(self, body: str) -> dict[str, str]:
        timestamp = str(int(time.time()))
        signed = f"v0:{timestamp}:{body}".encode()
        digest = hmac.new(self._signing_secret.encode(), signed, hashlib.sha256).hexdigest()
        return {"X-Slack-Request-Timestamp": timestamp, "X-Slack-Signature": f"v0={digest}"}

    def _retire(self, connection: Connection) -> None:
        if connection in self.connections:
            self.connections.remove(connection)
