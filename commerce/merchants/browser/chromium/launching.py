"""Start a browser that can reach one shop, and keep its login."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from playwright.sync_api import BrowserContext, Error, sync_playwright

from commerce.merchant import MerchantUnavailable
from commerce.merchants.browser.chromium.hosts import resolver_rules
from commerce.merchants.browser.facts import Browsing, Site

_ARGUMENTS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-smooth-scrolling",
)


@contextmanager
def shop_browser(site: Site, browsing: Browsing) -> Iterator[BrowserContext]:
    arguments = [*_ARGUMENTS, f"--host-resolver-rules={resolver_rules(site)}"]
    with sync_playwright() as playwright:
        has_own = Path(playwright.chromium.executable_path).exists()
        try:
            browser = playwright.chromium.launch(
                executable_path=None if has_own else shutil.which("chromium"),
                headless=browsing.headless,
                args=arguments,
            )
        except Error:
            raise MerchantUnavailable(
                "The browser did not start. Run `playwright install chromium`, or put `chromium`"
                " on PATH; a visible browser also needs a display."
            ) from None
        try:
            context = browser.new_context(
                viewport={"width": 1366, "height": 900},
                service_workers="block",
                accept_downloads=False,
                reduced_motion="reduce",
            )
            context.set_default_timeout(browsing.timeout_seconds * 1000)
            context.add_init_script(path=Path(__file__).with_name("watch.js"))
            yield context
        finally:
            with suppress(Error):
                browser.close()


def load_login(context: BrowserContext, path: Path) -> bool:
    """False if the file is missing or is not a saved login."""
    try:
        context.set_storage_state(json.loads(path.read_text()))
    except (OSError, ValueError, TypeError, Error):
        return False
    return True


def save_login(context: BrowserContext, path: Path) -> None:
    """The file is private from its first byte, and a crash leaves the old one whole."""
    state = context.storage_state()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:
        json.dump(state, draft)
    Path(draft.name).replace(path)
