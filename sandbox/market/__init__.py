"""A Chinese food marketplace with no API: pages for people, and payment by link or QR code."""

from datetime import datetime
from zoneinfo import ZoneInfo

from sandbox.market.browsing import Browsing
from sandbox.market.ordering import Ordering
from sandbox.market.orders import Address, Diner, Order
from sandbox.storefront import Storefront
from sandbox.world import World

FAULTS = {
    "market_doubled_add": "Once: the food marketplace adds a dish twice for one click.",
    "market_slow_note": "A dish's note takes three seconds to save.",
    "market_lost_note": "Once: the marketplace says that a note is saved, and it is not.",
    "market_renamed_buttons": "The marketplace's buttons have other names.",
    "market_login_lapsed": "The marketplace's login has lapsed, until someone signs in again.",
    "market_delayed_orders": "A new meal order takes six seconds to reach the order list.",
    "market_leftover_cart": "Once: the marketplace's cart holds two drinks from before.",
    "market_preticked_extra": "The marketplace's checkout ticks delivery insurance by itself.",
    "market_price_rise": "Each dish costs 4 yuan more at the checkout than on the menu.",
    "market_captcha": "The marketplace's checkout asks for a CAPTCHA, until someone solves it.",
    "market_lost_reply": "Once: a meal order is placed, but the page after it is an error.",
    "market_order_rejected": "Once: the restaurant turns a paid order down, and refunds it.",
}
HOME = Address("前台", "13800000000", "上海市", "示例路 88 号", "2 号楼 301")
SHANGHAI = ZoneInfo("Asia/Shanghai")


class Market:
    def __init__(self, world: World) -> None:
        world.faults.declare(**FAULTS)
        self.url = f"{world.url}/market/"
        self.host = world.url.removeprefix("http://")
        self.orders: list[Order] = []
        front = Storefront(world, "market", __name__, Diner)
        front.templates.filters["yuan"] = lambda fen: f"¥{fen / 100:.2f}".removesuffix(".00")
        front.templates.filters["moment"] = lambda seconds: (
            f"{datetime.fromtimestamp(seconds, SHANGHAI):%Y-%m-%d %H:%M}"
        )
        self.account = front.account
        self.account.addresses, self.account.address = [HOME], HOME
        self.storage_state = front.storage_state
        ordering = Ordering(world, front, self.orders)
        self.pay_url = ordering.pay_url
        self.routes = [*front.door(), *Browsing(world, front).routes, *ordering.routes]

    def pay(self, number: str | None = None) -> Order | None:
        """Pays that order, or the newest unpaid one. None if there is none to pay."""
        named = (order for order in reversed(self.orders) if number in (None, order.number))
        return next((order for order in named if order.pay()), None)
