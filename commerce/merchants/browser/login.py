"""Let a person sign in once, and keep the login."""

from collections.abc import Callable

from playwright.sync_api import Error, Page

from commerce.merchant import MerchantUnavailable
from commerce.merchants.browser.chromium.evidence import Screenshots
from commerce.merchants.browser.chromium.launching import save_login, shop_browser
from commerce.merchants.browser.chromium.tab import Tab, Unreachable
from commerce.merchants.browser.facts import Browsing, Site
from commerce.merchants.browser.steps.account import is_signed_in
from commerce.plan import Why


def sign_in(site: Site, browsing: Browsing, wait: Callable[[Page], None]) -> None:
    """`wait` returns when the person is done. Nothing is saved unless they are signed in."""
    if not site.login:
        raise ValueError(f"{site.name} has no file to keep a login in")
    with shop_browser(site, browsing) as context:
        try:
            page = context.new_page()
            page.goto(site.url, wait_until="domcontentloaded")
            wait(page)
            tab = Tab(context, site, browsing, Screenshots(None))
            tab.open(site.url)
            if not is_signed_in(tab):
                raise tab.stop(Why.LOGIN_NEEDED, f"{site.name} does not show anyone as signed in.")
            save_login(context, site.login)
        except (Error, Unreachable):
            message = f"{site.name} did not answer, or the browser was closed too early."
            raise MerchantUnavailable(message) from None
