"""The marketplace from the checkout on: addresses, the cashier, paying and the order list."""

import io
import re
from dataclasses import replace

import segno
from starlette.responses import Response

from sandbox.market.orders import INSURANCE, Address, Bill, Diner, Order
from sandbox.storefront import LIST_DELAY_SECONDS, Missing, Storefront, Visit, gateway_timeout
from sandbox.world import World

PRICE_RISE = 4_00
FIRST_NUMBER = 8_801_204_417_001


class Ordering:
    def __init__(self, world: World, front: Storefront[Diner], orders: list[Order]) -> None:
        self._world, self._front, self._orders = world, front, orders
        self.routes = [
            front.route("GET", "checkout", self._checkout),
            front.route("POST", "checkout/options", self._choose),
            front.route("GET", "address", self._address_form),
            front.route("POST", "address", self._add_address),
            front.route("POST", "checkout", self._place, private=True),
            front.route("GET", "cashier/{number}", self._cashier, private=True),
            front.route("GET", "cashier/{number}/code.png", self._code, private=True),
            front.route("GET", "orders", self._list, private=True),
            front.route("GET", "orders/{number}", self._details, private=True),
            front.route("POST", "orders/{number}/cancel", self._cancel, private=True),
            front.route("GET", "pay/{token}", self._pay_page),
            front.route("POST", "pay/{token}", self._pay),
        ]

    def pay_url(self, order: Order) -> str:
        return f"{self._world.url}/market/pay/{order.pay_token}"

    def _bill(self, diner: Diner) -> Bill | None:
        if not diner.restaurant or not diner.cart or diner.short_of_minimum:
            return None
        faults = self._world.faults
        rise = PRICE_RISE if "market_price_rise" in faults else 0
        lines = tuple(replace(line, price=line.price + rise) for line in diner.cart.values())
        insured = "market_preticked_extra" in faults if diner.insured is None else diner.insured
        return Bill(diner.restaurant, lines, INSURANCE if insured else 0)

    async def _checkout(self, visit: Visit[Diner], problem: str | None = None) -> Response:
        if "market_captcha" in self._world.faults:
            return self._front.show(visit, "captcha")
        bill = self._bill(visit.shopper)
        if not bill:
            return self._front.go("cart")
        return self._front.show(visit, "checkout", bill=bill, insurance=INSURANCE, problem=problem)

    async def _choose(self, visit: Visit[Diner]) -> Response:
        diner = visit.shopper
        diner.insured = bool(visit["insured"])
        book = {str(index): each for index, each in enumerate(diner.addresses)}
        diner.address = book.get(visit["address"], diner.address)
        return self._front.go("checkout")

    async def _address_form(self, visit: Visit[Diner]) -> Response:
        return self._front.show(visit, "address")

    async def _add_address(self, visit: Visit[Diner]) -> Response:
        address = Address(*(visit[name] for name in ("name", "phone", "city", "street", "door")))
        if not (address.name and address.city and address.street):
            return self._front.show(visit, "address", 400, problem="请填写联系人、城市和详细地址")
        if not re.fullmatch(r"\+?[\d ()-]{7,20}", address.phone):
            return self._front.show(visit, "address", 400, problem="手机号格式不正确")
        if address not in visit.shopper.addresses:
            visit.shopper.addresses.append(address)
        visit.shopper.address = address
        return self._front.go("checkout")

    async def _place(self, visit: Visit[Diner]) -> Response:
        diner, faults, now = visit.shopper, self._world.faults, self._world.clock.now()
        bill = self._bill(diner)
        if not bill or not diner.address or "market_captcha" in faults:
            return await self._checkout(visit, "请先添加收货地址")
        if visit["total"] != str(bill.total):
            return await self._checkout(visit, "订单金额有变化，请重新确认")
        order = Order(
            self._world.clock,
            str(FIRST_NUMBER + 37 * len(self._orders)),
            bill,
            diner.address,
            visit["remark"],
            placed_at=now,
            listed_at=now + (LIST_DELAY_SECONDS if "market_delayed_orders" in faults else 0),
            doomed=faults.take("market_order_rejected"),
        )
        self._orders.append(order)
        diner.cart, diner.insured = {}, None
        if faults.take("market_lost_reply"):
            return gateway_timeout()
        return self._front.go(f"cashier/{order.number}")

    def _order(self, visit: Visit[Diner]) -> Order:
        for order in self._orders:
            if visit["number"] == order.number or visit["token"] == order.pay_token:
                return order
        raise Missing

    async def _cashier(self, visit: Visit[Diner]) -> Response:
        order = self._order(visit)
        return self._front.show(visit, "cashier", order=order, pay_url=self.pay_url(order))

    async def _code(self, visit: Visit[Diner]) -> Response:
        image = io.BytesIO()
        segno.make_qr(self.pay_url(self._order(visit))).save(image, kind="png", scale=5)
        return Response(image.getvalue(), media_type="image/png")

    async def _list(self, visit: Visit[Diner]) -> Response:
        now = self._world.clock.now()
        listed = [order for order in reversed(self._orders) if order.listed_at <= now]
        return self._front.show(visit, "orders", orders=listed)

    async def _details(self, visit: Visit[Diner]) -> Response:
        return self._front.show(visit, "order", order=self._order(visit))

    async def _cancel(self, visit: Visit[Diner]) -> Response:
        order = self._order(visit)
        if not order.can_cancel:
            return self._front.show(visit, "order", 409, order=order, problem="该订单已无法取消")
        order.cancelled = True
        return self._front.go(f"orders/{order.number}")

    async def _pay_page(self, visit: Visit[Diner]) -> Response:
        return self._front.show(visit, "pay", order=self._order(visit))

    async def _pay(self, visit: Visit[Diner]) -> Response:
        self._order(visit).pay()
        return self._front.go(f"pay/{visit['token']}")
