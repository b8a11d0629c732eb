"""Link's OAuth device flow, which its SDK does not cover."""

from datetime import timedelta
from typing import TypeVar

import httpx
from pydantic import Field

from ledger.values.canonical import Json, Moment, Value, now
from payments.rail import RailUnavailable

SCOPE = "userinfo:read payment_methods.agentic"
DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
Answer = TypeVar("Answer", bound=Value)


class LoginRefused(Exception):
    """Link answered with an OAuth error, such as authorization_pending or invalid_grant."""

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.code = code


class Tokens(Value):
    access_token: str = Field(repr=False)
    refresh_token: str = Field(repr=False)
    expires_at: Moment

    @classmethod
    def granted(cls, grant: Json) -> "Tokens":
        return cls.model_validate(_dated(grant))


class Login(Value):
    """A device login under way."""

    device_code: str = Field(repr=False)
    user_code: str
    verification_uri_complete: str
    expires_at: Moment
    interval: int = 5


class LoginClient:
    def __init__(self, http: httpx.Client, url: str, client_id: str) -> None:
        self._http, self._url, self._client_id = http, url.rstrip("/"), client_id

    def start(self) -> Login:
        form = {"scope": SCOPE, "connection_label": "Earmark on Slack", "client_hint": "Earmark"}
        return self._post("/device/code", form, Login)

    def collect(self, login: Login) -> Tokens:
        form = {"grant_type": DEVICE_GRANT, "device_code": login.device_code}
        return self._post("/device/token", form, Tokens)

    def refresh(self, tokens: Tokens) -> Tokens:
        form = {"grant_type": "refresh_token", "refresh_token": tokens.refresh_token}
        return self._post("/device/token", form, Tokens)

    def revoke(self, tokens: Tokens) -> None:
        self._send("/device/revoke", {"token": tokens.refresh_token})

    def _post(self, path: str, form: dict[str, str], answer: type[Answer]) -> Answer:
        try:
            return answer.model_validate(_dated(self._send(path, form).json()))
        except (ValueError, KeyError, TypeError):
            raise RailUnavailable("Link's login sent an unreadable answer") from None

    def _send(self, path: str, form: dict[str, str]) -> httpx.Response:
        try:
            reply = self._http.post(self._url + path, data=form | {"client_id": self._client_id})
            if reply.status_code in (400, 401):
                raise LoginRefused(str(reply.json()["error"]))
            return reply.raise_for_status()
        except (httpx.HTTPError, ValueError, KeyError):
            raise RailUnavailable("Link's login did not answer") from None


def _dated(answer: Json) -> Json:
    return answer | {"expires_at": now() + timedelta(seconds=answer["expires_in"])}
