"""HTTP to Zinc. Plain httpx, because Zinc's SDK follows redirects and resends paid requests."""

import re
import time
from typing import Any

import httpx

from commerce.merchant import MerchantRefused, MerchantUnavailable
from ledger.canonical import Json

THROTTLED_TRIES = 3
LONGEST_WAIT_SECONDS = 5


class ZincApi:
    def __init__(self, url: str, account_key: str, timeout_seconds: float) -> None:
        self.account_key = account_key
        self.is_test = account_key.startswith("zn_test_")
        self._http = httpx.Client(base_url=url, timeout=timeout_seconds)

    def close(self) -> None:
        self._http.close()

    def send_once(self, method: str, path: str, **request: Any) -> httpx.Response:
        try:
            return self._http.request(method, path, **request)
        except httpx.HTTPError as error:
            raise MerchantUnavailable(f"Zinc did not answer ({type(error).__name__})") from None

    def send(self, method: str, path: str, **request: Any) -> httpx.Response:
        """For calls that move no money: waits out a short 429, and raises on a server's fault."""
        reply = self.send_once(method, path, **request)
        for _ in range(THROTTLED_TRIES - 1):
            wait = reply.headers.get("retry-after", "1")
            if reply.status_code != 429 or not wait.isdecimal() or int(wait) > LONGEST_WAIT_SECONDS:
                break
            time.sleep(int(wait))
            reply = self.send_once(method, path, **request)
        if reply.status_code in (408, 429) or reply.is_server_error or reply.is_redirect:
            raise MerchantUnavailable(f"Zinc answered {reply.status_code}")
        return reply

    def get(self, path: str, key: str | None = None, **query: Any) -> Json:
        reply = self.send("GET", path, params=query, headers=bearer(key or self.account_key))
        if not reply.is_success:
            raise MerchantRefused(error_code(reply))
        return body(reply)

    def post(self, path: str, key: str, request: Json | None = None) -> httpx.Response:
        """Only a 429, which did nothing, is sent again."""
        reply = self.send("POST", path, json=request, headers=bearer(key or self.account_key))
        if not reply.is_success:
            raise MerchantRefused(error_code(reply))
        return reply


def bearer(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"}


def body(reply: httpx.Response) -> Json:
    try:
        return dict(reply.json())
    except (ValueError, TypeError):
        raise MerchantUnavailable(f"Zinc answered {reply.status_code}, unreadably") from None


def error_of(reply: httpx.Response) -> Json:
    """Zinc nests its errors, or sends them flat, or sends no JSON at all."""
    try:
        answer = body(reply)
    except MerchantUnavailable:
        return {}
    nested = answer.get("error")
    return nested if isinstance(nested, dict) else answer


def error_code(reply: httpx.Response) -> str:
    return as_code(error_of(reply).get("code")) or f"http_{reply.status_code}"


def as_code(value: object) -> str | None:
    """Only something shaped like a code may reach the journal or a channel."""
    return value if isinstance(value, str) and re.fullmatch(r"[a-z0-9_-]{1,60}", value) else None
