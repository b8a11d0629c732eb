"""HTTP for the Link and Zinc stand-ins: read the whole request, then answer it in one step."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from pydantic import ValidationError
from starlette.datastructures import Headers, QueryParams
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR

Json = dict[str, Any]


@dataclass(frozen=True)
class Call:
    method: str
    path: str
    parts: Mapping[str, str]
    query: QueryParams
    headers: Headers
    body: bytes

    @property
    def bearer(self) -> str:
        scheme, _, token = self.headers.get("authorization", "").partition(" ")
        return token if scheme == "Bearer" else ""

    @property
    def form(self) -> QueryParams:
        """Empty unless the body says that it is form-encoded."""
        encoded = self.headers.get("content-type", "").startswith("application/x-www-form-")
        return QueryParams(self.body if encoded else b"")


class Refusal(Exception):
    def __init__(self, response: Response) -> None:
        self.response = response


Handler = Callable[[Call], Json | Response]
Turn = Callable[[Call], AbstractContextManager[object]]


def route(method: str, path: str, handler: Handler, turn: Turn) -> Route:
    """The handler never awaits, so no other call sees its work half done."""

    async def endpoint(request: Request) -> Response:
        call = Call(
            request.method,
            request.url.path,
            request.path_params,
            request.query_params,
            request.headers,
            await request.body(),
        )
        try:
            with turn(call):
                answer = handler(call)
        except Refusal as refusal:
            return refusal.response
        return answer if isinstance(answer, Response) else JSONResponse(answer)

    return Route(path, endpoint, methods=[method])


def refusal(status: int, code: str, message: str, **more: Any) -> Refusal:
    return Refusal(JSONResponse({"error": {"code": code, "message": message, **more}}, status))


def bad_gateway() -> Refusal:
    """What a proxy says when it loses a call. It tells nothing of what happened behind it."""
    return Refusal(PlainTextResponse("502 Bad Gateway", 502))


def explain(error: ValidationError) -> str:
    return "; ".join(
        f"{'.'.join(map(str, each['loc'])) or 'body'}: {each['msg']}" for each in error.errors()
    )


def timestamp(unix_seconds: float, precision: str = "seconds") -> str:
    moment = datetime.fromtimestamp(unix_seconds, UTC)
    return moment.isoformat(timespec=precision).replace("+00:00", "Z")
