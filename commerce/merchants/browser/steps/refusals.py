"""Why a checkout will not go on."""

import re

from commerce.merchants.browser.chromium.tab import Tab
from commerce.merchants.browser.reading import labels, progress
from commerce.merchants.browser.reading.delivery import methods_on
from commerce.merchants.browser.reading.forms import card_fields, fields_on
from commerce.merchants.browser.steps import addressing
from commerce.plan import Stopped, Why

_EXCEPTION = re.compile(r"(?i)\bp\.? ?o\.? box|weekend|day|alaska|hawaii|international|outside the")


def raise_refusal(tab: Tab, *, is_addressed: bool, has_form: bool) -> None:
    """Raises if the page turns the address down, or offers nothing but a sign-in."""
    view = tab.view
    refuses = any(
        progress.NO_DELIVERY.search(node.name) and not _EXCEPTION.search(node.name)
        for node in view.content
    )
    if is_addressed and refuses and not methods_on(view):
        raise tab.stop(Why.NO_DELIVERY, "The shop does not deliver to this address.")
    is_offered = any(node.kind == "password" and not node.is_surrounding for node in view.fields)
    is_required = any(node.kind == "password" and node.required for node in fields_on(view))
    if card_fields(view):
        return
    if (is_required and not addressing.choose_guest(tab)) or (is_offered and not has_form):
        if tab.site.login:
            raise tab.stop(Why.LOGIN_LAPSED, f"The login at {tab.site.name} has lapsed.")
        raise tab.stop(Why.LOGIN_NEEDED, f"{tab.site.name} sells only to those who sign in.")


def stuck(tab: Tab) -> Stopped:
    if progress.MINIMUM.search(tab.view.text):
        return tab.stop(Why.BELOW_MINIMUM, "The order is below the shop's minimum.")
    if labels.SHORT_OF_STOCK.search(tab.view.text):
        return tab.stop(Why.OUT_OF_STOCK, "The shop says that an item is out of stock.")
    if addressing.asks_for_address(tab.view):
        return tab.stop(Why.ADDRESS_FORM, "The shop did not accept the address form.")
    return tab.unclear("The checkout did not go on to a total with shipping.")
