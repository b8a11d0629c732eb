"""Receiving from Slack: over a socket, or as signed HTTP requests."""

import socket
import threading
from collections.abc import Sequence

import uvicorn
from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_bolt.adapter.starlette.handler import to_bolt_request, to_starlette_response
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from bot.home import HomeError

LARGEST_BODY_BYTES = 1_000_000


class SocketReceiver:
    def __init__(self, app: App, app_token: str) -> None:
        self._handler = SocketModeHandler(app, app_token, concurrency=16)

    def start(self) -> None:
        self._handler.connect()  # type: ignore[no-untyped-call]

    def stop(self) -> None:
        self._handler.close()  # type: ignore[no-untyped-call]


class HttpReceiver:
    def __init__(self, routes: Sequence[Route], host: str, port: int) -> None:
        try:
            self._listener = socket.create_server((host, port))
        except OSError as error:
            raise HomeError(f"cannot listen on {host}:{port}: {error.strerror}") from None
        # Left on for a socket that asyncio did not make, Nagle's algorithm costs 40 ms a reply.
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port: int = self._listener.getsockname()[1]
        config = uvicorn.Config(Starlette(routes=routes), log_config=None, access_log=False)
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([self._listener],))

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._server.should_exit = True
        if self._thread.is_alive():
            self._thread.join()
        self._listener.close()


async def bounded_body(request: Request) -> bytes | None:
    """None, and soon, for a body past the limit."""
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_BODY_BYTES:
            return None
    return body


def events_route(app: App) -> Route:
    async def events(request: Request) -> Response:
        body = await bounded_body(request)
        if body is None:
            return Response(status_code=413)
        try:
            reply = await run_in_threadpool(app.dispatch, to_bolt_request(request, body))
        except ValueError:
            return Response(status_code=400)
        return to_starlette_response(reply)

    return Route("/slack/events", events, methods=["POST"])
