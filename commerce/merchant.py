"""What every merchant does, and the facts that it reports."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal, Protocol

from commerce.address import Address
from commerce.listing import Listing
from commerce.tracking.track import Parcel
from ledger.purchase.authorization import Authorization
from ledger.purchase.order_proofs import Sighting
from ledger.values.canonical import Json
from ledger.values.cart import Line, Order, Payee
from ledger.values.intent import Intent


class MerchantUnavailable(Exception):
    """No usable answer. That is never evidence of what happened."""


class MerchantRefused(Exception):
    """The merchant said no. Only its code is kept, since its text can quote the address."""

    def __init__(self, code: str) -> None:
        super().__init__(code)
        self.code = code


@dataclass(frozen=True)
class Terms:
    """What an unpaid quote reveals."""

    fee: int
    payee: Payee


@dataclass(frozen=True)
class Pass:
    """A redeemed authorization, and the one-time secret that pays it."""

    authorization: Authorization
    credential: str = field(repr=False)


# Runs the gate and the rail on a fresh order and its exact request. Raises unless it may be sent.
Pay = Callable[[Order, bytes], Pass]


@dataclass(frozen=True)
class Accepted:
    """The merchant has the order. That is not yet a placed order."""

    order_id: str
    key: str = field(repr=False)
    seen: tuple[Sighting, ...] = ()


@dataclass(frozen=True)
class Unconfirmed:
    """No order could be shown. `exists` when the merchant admits to one but will not name it."""

    detail: str
    exists: bool = False
    # The one request that was sent was turned down, by the party that would have charged for it.
    refused: bool = False


@dataclass(frozen=True)
class ReportedLine:
    product_id: str | None
    title: str | None
    quantity: int | None
    unit_price: int | None


@dataclass(frozen=True)
class OrderItem:
    """A line under the merchant's own id for it, which parcels and returns refer to."""

    id: str
    url: str | None
    # False once the merchant says that it will not be sent.
    expected: bool = True


@dataclass(frozen=True)
class ReturnReport:
    id: str
    status: Literal["open", "approved", "denied", "credited"]
    reason: str | None = None
    # Echoed from the request, where the merchant does so.
    note: str | None = None
    # A label shows the address.
    labels: tuple[str, ...] = field(default=(), repr=False)
    # What the merchant says it gave back. That does not say where the money went.
    credited: int | None = None


@dataclass(frozen=True)
class OrderReport:
    status: Literal["pending", "placed", "failed", "cancelled"]
    numbers: tuple[str, ...] = ()
    # The retailer's total, without the route's fee. Missing is not zero.
    total: int | None = None
    parts: Json = field(default_factory=dict)
    lines: tuple[ReportedLine, ...] = ()
    problem: str | None = None
    cancellable: bool = False
    estimate: date | None = None
    items: tuple[OrderItem, ...] = ()
    returns: tuple[ReturnReport, ...] = ()
    # None if the track could not be read, which is not the same as having no parcel yet.
    parcels: tuple[Parcel, ...] | None = None
    seen: tuple[Sighting, ...] = ()


class Route(Protocol):
    """The way by which an approved order is sent and followed."""

    def place(
        self, intent: Intent, intent_hash: str, address: Address, pay: Pay
    ) -> Accepted | Unconfirmed:
        """Quote afresh, call `pay`, and send what it allows. After `pay` it does not raise."""

    def find(self, authorization: Authorization) -> Accepted | Unconfirmed:
        """Ask, without paying, whether the request that was sent became an order."""

    def report(self, order: Accepted) -> OrderReport: ...

    def cancel(self, order: Accepted) -> None:
        """Safe to repeat. Only a later `report` shows that the order is cancelled."""

    def open_return(
        self, order: Accepted, quantities: Mapping[str, int], reason: str, note: str
    ) -> ReturnReport:
        """Sent once, by item id. After MerchantUnavailable, the return may exist."""


class Merchant(Route, Protocol):
    """A route with a catalogue that can be searched and quoted call by call."""

    # The way to the retailers, such as "zinc".
    route: str
    currency: str
    usual_fee: int

    def search(self, terms: str, retailer: str | None) -> list[Listing]: ...

    def from_link(self, url: str) -> Listing | None:
        """The product that a pasted link names, still unread. The link itself is never opened."""

    def read(self, listing: Listing) -> Listing:
        """The product's page and best new offer, as they are now."""

    def shipping(self, listings: Sequence[Listing]) -> int:
        """The estimate for sending these together."""

    def quote(self, lines: Sequence[Line], address: Address) -> Terms:
        """Never places an order."""
