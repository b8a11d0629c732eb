"""A diner's cart, the bill for it, and an order, whose status follows the clock."""

import secrets
from dataclasses import dataclass, field

from sandbox.market.menus import Dish, Restaurant
from sandbox.world import Clock

PAY_SECONDS = 15 * 60
ACCEPT_SECONDS = 2 * 60
INSURANCE = 1_50
STATUS_WORDS = {
    "unpaid": "待支付",
    "paid": "已支付",
    "preparing": "商家备餐中",
    "shipped": "配送中",
    "delivered": "已送达",
    "cancelled": "已取消",
    "refunded": "已退款",
}


@dataclass
class Line:
    dish: Dish
    price: int
    quantity: int
    note: str = ""

    @property
    def subtotal(self) -> int:
        return self.price * self.quantity


@dataclass(frozen=True)
class Address:
    name: str
    phone: str
    city: str
    street: str
    door: str

    def __str__(self) -> str:
        return " ".join(filter(None, (self.city, self.street, self.door, self.name, self.phone)))


@dataclass
class Diner:
    """The cart holds one restaurant's dishes at a time."""

    restaurant: Restaurant | None = None
    cart: dict[str, Line] = field(default_factory=dict)
    addresses: list[Address] = field(default_factory=list)
    address: Address | None = None
    # None until the diner has touched the box.
    insured: bool | None = None

    def add(self, restaurant: Restaurant, dish: Dish, quantity: int) -> None:
        if restaurant is not self.restaurant:
            self.restaurant, self.cart = restaurant, {}
        self.cart.setdefault(dish.id, Line(dish, dish.price, 0)).quantity += quantity

    @property
    def portions(self) -> int:
        return sum(line.quantity for line in self.cart.values())

    @property
    def goods(self) -> int:
        return sum(line.subtotal for line in self.cart.values())

    @property
    def short_of_minimum(self) -> int:
        return max(0, self.restaurant.minimum - self.goods) if self.restaurant else 0


@dataclass(frozen=True)
class Bill:
    restaurant: Restaurant
    lines: tuple[Line, ...]
    insurance: int

    @property
    def goods(self) -> int:
        return sum(line.subtotal for line in self.lines)

    @property
    def packing(self) -> int:
        return self.restaurant.packing_fee * sum(line.quantity for line in self.lines)

    @property
    def discount(self) -> int:
        return 5_00 if self.goods >= 80_00 else 0

    @property
    def total(self) -> int:
        fees = self.packing + self.restaurant.delivery_fee + self.insurance
        return self.goods + fees - self.discount


@dataclass
class Order:
    clock: Clock
    number: str
    bill: Bill
    address: Address
    note: str
    placed_at: float
    listed_at: float
    pay_token: str = field(default_factory=lambda: secrets.token_urlsafe(12))
    paid_at: float | None = None
    cancelled: bool = False
    # The restaurant will turn it down instead of cooking it.
    doomed: bool = False

    @property
    def seconds_to_pay(self) -> int:
        return round(self.placed_at + PAY_SECONDS - self.clock.now())

    @property
    def status(self) -> str:
        if self.paid_at is None:
            return "cancelled" if self.cancelled or self.seconds_to_pay <= 0 else "unpaid"
        waited_seconds = self.clock.now() - self.paid_at
        if self.cancelled or (self.doomed and waited_seconds >= ACCEPT_SECONDS):
            return "refunded"
        whole_seconds = self.bill.restaurant.minutes * 60
        ends = {"paid": ACCEPT_SECONDS, "preparing": whole_seconds / 2, "shipped": whole_seconds}
        return next((name for name, end in ends.items() if waited_seconds < end), "delivered")

    @property
    def status_words(self) -> str:
        return STATUS_WORDS[self.status]

    @property
    def can_cancel(self) -> bool:
        return self.status in ("unpaid", "paid", "preparing")

    def pay(self) -> bool:
        if self.status != "unpaid":
            return False
        self.paid_at = self.clock.now()
        return True

    def summary(self) -> dict[str, object]:
        total = self.bill.total
        return {
            "shop": "market",
            "number": self.number,
            "seller": self.bill.restaurant.name,
            "status": self.status,
            "currency": "CNY",
            "total": total,
            "paid": 0 if self.paid_at is None else total,
            "refunded": total if self.status == "refunded" else 0,
            "extras": self.bill.insurance,
            "note": self.note,
            "lines": [
                {
                    "title": line.dish.name,
                    "quantity": line.quantity,
                    "unit_price": line.price,
                    "note": line.note,
                }
                for line in self.bill.lines
            ],
        }
