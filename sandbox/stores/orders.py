"""A customer's cart, the bill for it, and an order, whose status follows the clock."""

import secrets
from dataclasses import dataclass, field

from sandbox.link.wire import DAY
from sandbox.stores.catalogue import VARIANTS
from sandbox.world import Clock

FREE_SHIPPING_FROM = 75_00
PROTECTION = 1_95
# Hundredths of a percent. The store delivers to these states only.
TAX_RATES = {
    "California": 875,
    "Colorado": 290,
    "Illinois": 625,
    "Massachusetts": 625,
    "New York": 888,
    "Oregon": 0,
    "Texas": 625,
    "Washington": 650,
}


@dataclass(frozen=True)
class Line:
    variant: str
    title: str
    price: int
    quantity: int

    @property
    def subtotal(self) -> int:
        return self.price * self.quantity


@dataclass
class Customer:
    cart: dict[str, int] = field(default_factory=dict)
    # The checkout's first page, once it has been accepted.
    address: dict[str, str] = field(default_factory=dict)
    express: bool = False
    # None until the customer has touched the box.
    protected: bool | None = None
    note: str = ""

    def lines(self, rise_percent: int = 0) -> tuple[Line, ...]:
        return tuple(
            Line(id, VARIANTS[id].title, VARIANTS[id].price * (100 + rise_percent) // 100, quantity)
            for id, quantity in self.cart.items()
        )


@dataclass(frozen=True)
class Bill:
    lines: tuple[Line, ...]
    # None before there is an address.
    tax_rate: int | None
    express: bool
    protection: int

    @property
    def goods(self) -> int:
        return sum(line.subtotal for line in self.lines)

    def postage(self, express: bool) -> int:
        if express:
            return 14_00
        return 0 if self.goods >= FREE_SHIPPING_FROM else 5_95

    @property
    def shipping(self) -> int:
        return 0 if self.tax_rate is None else self.postage(self.express)

    @property
    def tax(self) -> int:
        return (self.goods * (self.tax_rate or 0) + 5000) // 10_000

    @property
    def total(self) -> int:
        return self.goods + self.shipping + self.tax + self.protection


@dataclass
class Order:
    clock: Clock
    number: str
    bill: Bill
    address: dict[str, str]
    note: str
    in_account: bool
    placed_at: float
    listed_at: float
    # A guest's only way back to the order.
    token: str = field(default_factory=lambda: secrets.token_urlsafe(12))

    @property
    def status(self) -> str:
        days = (self.clock.now() - self.placed_at) / DAY
        if days < 1:
            return "paid"
        return "shipped" if days < 3 else "delivered"

    def summary(self) -> dict[str, object]:
        return {
            "shop": "store",
            "number": self.number,
            "seller": None,
            "status": self.status,
            "currency": "USD",
            "total": self.bill.total,
            "paid": self.bill.total,
            "refunded": 0,
            "extras": self.bill.protection,
            "note": self.note,
            "lines": [
                {
                    "title": each.title,
                    "quantity": each.quantity,
                    "unit_price": each.price,
                    "note": "",
                }
                for each in self.bill.lines
            ],
        }
