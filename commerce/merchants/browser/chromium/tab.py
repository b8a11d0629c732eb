"""One tab: read it once it has settled, act on it, and read it again."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import urlsplit

from playwright.sync_api import BrowserContext, ElementHandle, Error, Frame, Page, Request, Response

from commerce.merchant import MerchantUnavailable
from commerce.merchants.browser.chromium.evidence import Screenshots
from commerce.merchants.browser.chromium.holding import WriteHold
from commerce.merchants.browser.chromium.hosts import is_listed
from commerce.merchants.browser.facts import Browsing, Choose, Site
from commerce.merchants.browser.reading import obstacles
from commerce.merchants.browser.reading.tree import Node, View, grow
from commerce.plan import Stage, Stopped, Why
from ledger.values.cart import Line

_TREE = Path(__file__).with_name("tree.js").read_text()
_AIM = Path(__file__).with_name("aim.js").read_text()
_QUIET_LIMIT_MILLISECONDS = 1500
_POLL_MILLISECONDS = 100
# A background request that takes longer is a long poll, and is not waited for.
_BACKGROUND_LIMIT_SECONDS = 4
_MOST_FRAMES = 12
_MOST_CHOICES = 60
Found = TypeVar("Found")


class Unreachable(Exception):
    """The element was gone or covered, so nothing was done to it."""


class Tab:
    def __init__(
        self,
        context: BrowserContext,
        site: Site,
        browsing: Browsing,
        evidence: Screenshots,
        choose: Choose | None = None,
    ) -> None:
        self.site, self.browsing, self.evidence, self._choose = site, browsing, evidence, choose
        self.stage: Stage = "searching"
        self.cart: Sequence[Line] = ()
        self.view = View("about:blank", Node("generic"))
        self.status = 200
        self._frames: dict[str, Frame] = {}
        self._pending: dict[Request, float] = {}
        self._requests = 0
        self._spinner_stays = False
        self._failed_url: str | None = None
        self._dismissed: set[tuple[str, int | None]] = set()
        self.hold = WriteHold(context, self.may_open)
        self._adopt(context.pages[-1] if context.pages else context.new_page())

    def _adopt(self, page: Page) -> None:
        self.page = page
        page.on("request", self._started)
        page.on("response", self._answered)
        page.on("requestfinished", self._ended)
        page.on("requestfailed", self._failed)
        # "Remove this item?" and "Cancel this order?" only ever follow a click that was meant.
        page.on("dialog", lambda dialog: dialog.accept())
        page.on("popup", self._opened)

    def _opened(self, popup: Page) -> None:
        if self.may_open(popup.url):
            self._adopt(popup)

    def _started(self, request: Request) -> None:
        if request.resource_type in ("document", "xhr", "fetch", "script", "stylesheet"):
            is_page = request.resource_type == "document"
            patience = self.browsing.timeout_seconds if is_page else _BACKGROUND_LIMIT_SECONDS
            self._pending[request] = time.monotonic() + patience
            self._requests += 1

    def _is_main(self, request: Request) -> bool:
        return request.is_navigation_request() and request.frame == self.page.main_frame

    def _answered(self, response: Response) -> None:
        if self._is_main(response.request):
            self.status, self._failed_url = response.status, None
            # Requests of the page that is being left may never report their end.
            self._pending = {r: end for r, end in self._pending.items() if r == response.request}

    def _ended(self, request: Request) -> None:
        self._pending.pop(request, None)

    def _failed(self, request: Request) -> None:
        self._ended(request)
        if self._is_main(request) and "ABORTED" not in (request.failure or ""):
            self._failed_url = request.url

    def stop(self, why: Why, message: str, **details: Any) -> Stopped:
        url = self.view.url if self.may_open(self.view.url) else self.site.url
        return Stopped(why, message, self.stage, cart=self.cart, url=url, **details)

    def unclear(self, message: str) -> Stopped:
        return self.stop(Why.PAGE_UNCLEAR, message)

    def _unlisted(self, url: str) -> Stopped:
        host = urlsplit(url).netloc.rpartition("@")[2][:100]
        return self.stop(Why.UNLISTED_HOST, f"The shop led to {host}, which is not listed for it.")

    def _read_frame(self, frame: Frame, limit_milliseconds: int) -> View | None:
        text = frame.evaluate(_TREE, limit_milliseconds)
        if not text:
            return None
        view = grow(json.loads(text))
        self._frames[view.root.document] = frame
        frames = view.root.all("iframe")
        frames = [one for one in frames if not one.url.startswith("http") or self.may_open(one.url)]
        for node in frames[:_MOST_FRAMES]:
            with suppress(Error, Unreachable):
                inner = self._element(node).content_frame()
                if inner and (framed := self._read_frame(inner, 300)):
                    node.adopt(framed.root)
        return view

    def _settled(self) -> View:
        end = time.monotonic() + self.browsing.timeout_seconds
        impatient = time.monotonic() + _BACKGROUND_LIMIT_SECONDS
        while time.monotonic() < end:
            now = time.monotonic()
            awaited = [request for request, limit in self._pending.items() if limit > now]
            if any(now < impatient or self._is_main(request) for request in awaited):
                self.page.wait_for_timeout(10)
                continue
            if url := self._failed_url:
                self._failed_url = None
                if not self.may_open(url):
                    raise self._unlisted(url)
                raise MerchantUnavailable(f"{self.site.name} could not be reached.")
            requests = self._requests
            try:
                view = self._read_frame(self.page.main_frame, _QUIET_LIMIT_MILLISECONDS)
            except Error:
                # The page moved on while it was being read. If the browser died, this raises.
                self.page.wait_for_timeout(10)
                continue
            if view and now > impatient:
                self._spinner_stays |= obstacles.is_loading(view)
                return view.finished()
            is_loading = view and not self._spinner_stays and obstacles.is_loading(view)
            if view and requests == self._requests and not is_loading:
                return view.finished()
        raise MerchantUnavailable(f"{self.site.name} did not answer in time.")

    def look(self) -> View:
        self.view = self._settled()
        if obstacle := obstacles.needs_a_person(self.view):
            raise self.stop(*obstacle)
        if self.status >= 500 or self.status == 429:
            raise MerchantUnavailable(f"{self.site.name} answered with HTTP {self.status}.")
        button = obstacles.nuisance_button(self.view)
        if button and button.identity not in self._dismissed:
            self._dismissed.add(button.identity)
            with suppress(Unreachable):
                self._press(button)
            return self.look()
        return self.view

    def until(self, found: Callable[[View], Found], seconds: float) -> Found:
        """Reads the page until `found` gives something, or the time is up."""
        end = time.monotonic() + min(seconds, self.browsing.timeout_seconds)
        while not (result := found(self.view)) and time.monotonic() < end:
            self.page.wait_for_timeout(_POLL_MILLISECONDS)
            self.look()
        return result

    def may_open(self, url: str) -> bool:
        return is_listed(url, self.site)

    def _begin(self, action: str, target: Node | str) -> None:
        if self.browsing.pace_seconds:
            self.page.wait_for_timeout(self.browsing.pace_seconds * 1000)
        name = target if isinstance(target, str) else f"{target.role} {target.name}"
        self.evidence.record(self.stage, action, name, self.view.url)

    def open(self, url: str) -> View:
        if not self.may_open(url):
            raise self._unlisted(url)
        self._begin("open", urlsplit(url).path)
        try:
            self.page.goto(url, wait_until="domcontentloaded")
        except Error:
            if not self._failed_url:
                raise
        return self.look()

    def reload(self) -> View:
        """Asks for the page anew. The browser's own reload could post a form a second time."""
        url = self.view.url
        if "#" in url:
            self.page.goto("about:blank")
        return self.open(url)

    def _element(self, node: Node, purpose: str = "element") -> ElementHandle:
        frame = self._frames[node.document]
        handle = frame.evaluate_handle(_AIM, [node.document, node.reference, purpose])
        if element := handle.as_element():
            return element
        raise Unreachable

    def _aim(self, node: Node, purpose: str) -> Any:
        frame = self._frames[node.document]
        if aimed := frame.evaluate(_AIM, [node.document, node.reference, purpose]):
            return aimed
        raise Unreachable

    def _press(self, node: Node) -> None:
        # An option's name is the value that it gives.
        self._begin("click", node.role if node.role == "option" else node)
        if self._frames[node.document] is self.page.main_frame:
            self.page.mouse.click(*self._aim(node, "mouse"))
        else:
            self._element(node, "target").click()

    def _uncovering(self, node: Node, act: Callable[[Node], Found]) -> Found:
        """If the control is covered, closes whatever lies over it and tries once more."""
        with suppress(Unreachable):
            return act(node)
        if closer := obstacles.closing_button(self.look(), keep=node):
            self._press(closer)
        else:
            self.page.keyboard.press("Escape")
        return act(self.look().current(node))

    def reach(self, node: Node) -> ElementHandle:
        """Raises if a click could not land, and so shows that none did."""
        return self._uncovering(node, lambda one: self._element(one, "target"))

    def click_reached(self, node: Node, element: ElementHandle) -> View:
        self._begin("click", node)
        element.click()
        return self.look()

    def click(self, node: Node) -> View:
        self._uncovering(node, self._press)
        return self.look()

    def follow(self, link: Node) -> View:
        """A click keeps a single-page shop's state. A link folded into a menu is opened."""
        if link.url and (link.reference is None or not self.may_open(link.url)):
            return self.open(link.url)
        if not link.url:
            return self.click(link)
        try:
            self._press(link)
        except Unreachable:
            return self.open(link.url)
        return self.look()

    def fill(self, node: Node, value: str, *, then: str | None = None) -> None:
        """Does not read the page again, since a form has many fields."""
        self._begin("fill", node)
        self._uncovering(node, lambda one: self._aim(one, "keyboard"))
        if value:
            self.page.keyboard.insert_text(value)
        else:
            self.page.keyboard.press("Delete")
        if then:
            self.page.keyboard.press(then)

    def fill_secret(self, node: Node, value: str, *, by_keys: bool = False) -> None:
        """Addressed to the element, and not to whatever has the focus."""
        self._begin("fill", node)
        element = self._element(node)
        element.fill("" if by_keys else value)
        if by_keys:
            element.type(value)
        element.press("Tab")

    def select(self, node: Node, index: int) -> None:
        self._begin("select", node)
        self._element(node).select_option(index=index)

    def frame_url(self, node: Node) -> str:
        """Asked of the browser, not of the page. A blank frame belongs to its parent."""
        frame = self._frames[node.document]
        while frame.url.startswith("about:") and frame.parent_frame:
            frame = frame.parent_frame
        return frame.url

    def picture_of(self, node: Node) -> bytes:
        return self._element(node).screenshot()

    def ask_model(self, goal: str, among: Sequence[Node]) -> Node | None:
        """The model sees roles and redacted names, and never a field's value."""
        among = [node for node in among if node.name and not node.disabled][:_MOST_CHOICES]
        if not self._choose or not among:
            return None
        names = [f"{node.role}: {self.evidence.redact(node.name)[:80]}" for node in among]
        index = self._choose(goal, names)
        return among[index] if index is not None and 0 <= index < len(among) else None

    def photograph(self, name: str) -> None:
        self.evidence.photograph(self.page, name)
