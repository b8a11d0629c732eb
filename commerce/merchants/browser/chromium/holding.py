"""Keeps a request that could place an order from leaving the browser."""

import re
from collections.abc import Callable
from urllib.parse import urlsplit

from playwright.sync_api import BrowserContext, Route

_READS = ("GET", "HEAD", "OPTIONS")
_ORDERS = re.compile(
    r"/(?:orders?|(?:place|create|submit|confirm|complete)[-_]?order|place|complete|purchase)"
    r"(?:\.\w+)?/?(?:\?|$)",
    re.IGNORECASE,
)
_EARLY_STEP = re.compile(
    r"/[\w-]*(?:address(?:es)?|shipping|delivery|rates|quote|estimate|totals|information|contact"
    r"|details|step[-_/]?1)[\w-]*(?:\.\w+)?/?$",
    re.IGNORECASE,
)
_STEP_FIELD = re.compile(r'(?:^|[&{,])\s*"?step"?\s*[=:]\s*"?(?:1|address|shipping)\b')


def may_order(method: str, url: str, body: str, page_url: str, *, is_doubtful: bool) -> bool:
    """After a doubtful click, any write may, unless it names itself an early step."""
    if method in _READS:
        return False
    parts = urlsplit(url)
    # Some shops keep their whole checkout at /order.
    if _ORDERS.search(parts.path) and parts.path != urlsplit(page_url).path:
        return True
    is_early = _EARLY_STEP.search(parts.path) or any(map(_STEP_FIELD.search, (body, parts.query)))
    return is_doubtful and not is_early


class WriteHold:
    def __init__(self, context: BrowserContext, is_listed: Callable[[str], bool]) -> None:
        self._context, self._is_listed = context, is_listed
        self.has_caught = False

    def begin(self, page_url: str, *, is_doubtful: bool) -> None:
        def judge(route: Route) -> None:
            request = route.request
            body = (request.post_data_buffer or b"").decode(errors="replace")
            if may_order(request.method, request.url, body, page_url, is_doubtful=is_doubtful):
                self.has_caught |= self._is_listed(request.url)
                # With this reason, the browser stays on the page and shows no error of its own.
                route.abort("aborted")
            else:
                route.continue_()

        self._context.route("**/*" if is_doubtful else _ORDERS, judge)

    def end(self) -> None:
        self._context.unroute_all()
        self.has_caught = False
