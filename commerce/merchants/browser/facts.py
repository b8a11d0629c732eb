"""What the driver is told about a shop and an errand, and what it reads there.

Amounts are minor units. All text that comes from a page is data, whatever it says.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import Path
from typing import Literal

from commerce.address import Address
from commerce.listing import Listing, Wish
from commerce.matching import Check
from ledger.values.cart import Line

Stage = Literal["searching", "selecting", "carting", "checkout", "paying"]
OrderStatus = Literal[
    "unpaid", "paid", "preparing", "shipped", "delivered", "cancelled", "refunded"
]
# Asks a model which of the redacted, visible elements serves the goal. None if none does.
Choose = Callable[[str, Sequence[str]], int | None]


@dataclass(frozen=True)
class Site:
    """Hosts are `name` or `name:port`. The browser goes to no others."""

    name: str
    url: str
    hosts: tuple[str, ...]
    payment_hosts: tuple[str, ...] = ()
    # For a shop that writes only "$" or "¥", or no sign at all.
    currency: str | None = None
    # The saved login, as Playwright's storage state. None shops as a guest.
    login: Path | None = None


@dataclass(frozen=True)
class Browsing:
    headless: bool = True
    pace_seconds: float = 0
    timeout_seconds: float = 15


@dataclass(frozen=True)
class Recipient:
    address: Address
    email: str = field(repr=False)


@dataclass(frozen=True)
class Errand:
    """One line to buy."""

    wish: Wish
    # "12 pens" counts single things, so a box of 12 is one. False counts what the shop sells.
    counts_singles: bool = False
    spice: Literal["none", "low", "medium", "high"] | None = None
    # For the merchant, word for word.
    note: str | None = None
    # Exactly this product, as an earlier pass found it.
    pinned: Listing | None = None
    # A product's page that the requester linked to.
    url: str | None = None
    # What the quantity counts, as typed. "6 pairs" are two packs of "Socks (3 pairs)".
    unit: str | None = None


@dataclass(frozen=True)
class Plan:
    errands: tuple[Errand, ...]
    # On a marketplace: which merchants are looked at, and in what order.
    sort: Literal["cheapest", "rating", "fastest", "nearest"] | None = None
    cuisine: str | None = None
    within_metres: int | None = None
    seller: str | None = None
    # It ranks the choices. A quote above it is still returned, for the requester to decide.
    budget: int | None = None
    deadline: datetime | None = None


@dataclass(frozen=True)
class Checkout:
    """The last full summary of an order, read from the page, whose parts add up to its total."""

    lines: tuple[Line, ...]
    currency: str
    shipping: int
    # None where the page shows no tax beside the prices.
    tax: int | None
    # Packing and service charges.
    fees: int
    discount: int
    total: int
    # On a marketplace, the merchant who sells.
    seller: str | None = None
    arrives_by: datetime | None = None


@dataclass(frozen=True)
class Pick:
    listing: Listing
    pack_size: int | None = None
    checks: tuple[Check, ...] = ()
    others: tuple[Listing, ...] = ()


@dataclass(frozen=True)
class FilledCart:
    """There is one pick, and one line of the checkout, for each errand, in the plan's order."""

    checkout: Checkout
    picks: tuple[Pick, ...]


@dataclass(frozen=True)
class Card:
    number: str = field(repr=False)
    exp_month: int = field(repr=False)
    exp_year: int = field(repr=False)
    cvc: str = field(repr=False)


@dataclass(frozen=True)
class Cashier:
    """Where a person pays for an order that the shop has taken."""

    url: str = field(repr=False)
    # PNG, where the page shows a code.
    qr_code: bytes | None = field(default=None, repr=False)
    lapses_at: datetime | None = None


@dataclass(frozen=True)
class ShopOrder:
    """An order as one page shows it. What the page leaves out is None."""

    number: str | None
    total: int | None = None
    currency: str | None = None
    status: OrderStatus | None = None
    status_text: str = ""
    titles: tuple[str, ...] = ()
    url: str | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Outcome:
    """What was seen after the last click. With nothing in it, nothing is known."""

    success_page: ShopOrder | None = None
    listed: ShopOrder | None = None
    cashier: Cashier | None = None
    # The shop said that the card was declined. Only the card's issuer can prove it.
    declined: bool = False


class Why(StrEnum):
    NOT_FOUND = "not_found"
    OUT_OF_STOCK = "out_of_stock"
    BELOW_MINIMUM = "below_minimum"
    TOO_LATE = "too_late"
    NO_DELIVERY = "no_delivery"
    LOGIN_LAPSED = "login_lapsed"
    LOGIN_NEEDED = "login_needed"
    CAPTCHA = "captcha"
    SECOND_FACTOR = "second_factor"
    ADDRESS_FORM = "address_form"
    MERCHANT_CHAT = "merchant_chat"
    SUBSTITUTION = "substitution"
    COUPON = "coupon"
    OPTION_NEEDED = "option_needed"
    UNLISTED_HOST = "unlisted_host"
    CART_DIFFERS = "cart_differs"
    PAGE_UNCLEAR = "page_unclear"


class Stopped(Exception):
    """The pass ended before the last click, so no order was placed.

    The message is ours, names the cause, and holds no address or credential.
    """

    def __init__(
        self,
        why: Why,
        message: str,
        stage: Stage,
        *,
        errand: int | None = None,
        near_misses: Sequence[Listing] = (),
        cart: Sequence[Line] = (),
        url: str | None = None,
    ) -> None:
        super().__init__(message)
        self.why, self.stage, self.errand = why, stage, errand
        self.near_misses, self.cart, self.url = tuple(near_misses), tuple(cart), url
