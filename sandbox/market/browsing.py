"""The marketplace before the checkout: the search, the menus and the cart."""

import asyncio
from collections.abc import Callable

from starlette.responses import JSONResponse, Response

from sandbox.market.menus import DISHES, RESTAURANTS, Restaurant
from sandbox.market.orders import Diner
from sandbox.storefront import MOST_OF_ONE_THING, Missing, Storefront, Visit
from sandbox.world import World

NOTE_SECONDS = 0.2
SLOW_NOTE_SECONDS = 3
NOTE_LENGTH = 50
LEFT_OVER = "10313"
SORTS: dict[str, Callable[[Restaurant], float]] = {
    "rating": lambda each: -each.rating,
    "distance": lambda each: each.metres,
    "time": lambda each: each.minutes,
    "minimum": lambda each: each.minimum,
}


class Browsing:
    def __init__(self, world: World, front: Storefront[Diner]) -> None:
        self._faults, self._front = world.faults, front
        self.routes = [
            front.route("GET", "", self._search),
            front.route("GET", "shop/{id}", self._menu),
            front.route("GET", "cart", self._cart),
            front.route("POST", "cart/add", self._add),
            front.route("POST", "cart/quantity", self._set_quantity),
            front.route("POST", "cart/note", self._write_note),
            front.route("POST", "cart/clear", self._clear),
        ]

    def _show(self, visit: Visit[Diner], template: str, **values: object) -> Response:
        if self._faults.take("market_leftover_cart"):
            visit.shopper.add(*DISHES[LEFT_OVER], 2)
        return self._front.show(visit, template, 200, **values)

    async def _search(self, visit: Visit[Diner]) -> Response:
        words = visit["q"].split()
        found = []
        for each in RESTAURANTS.values():
            text = " ".join(f"{dish.name} {dish.description}" for dish in each.dishes)
            named = all(word in f"{each.name} {each.cuisine}馆 {text}" for word in words)
            if named and visit["cuisine"] in ("", each.cuisine):
                found.append(each)
        found.sort(key=SORTS.get(visit["sort"], lambda _: 0))
        cuisines = dict.fromkeys(each.cuisine for each in RESTAURANTS.values())
        return self._show(visit, "search", restaurants=found, cuisines=cuisines)

    async def _menu(self, visit: Visit[Diner]) -> Response:
        if visit["id"] not in RESTAURANTS:
            raise Missing
        return self._show(visit, "menu", restaurant=RESTAURANTS[visit["id"]])

    async def _cart(self, visit: Visit[Diner]) -> Response:
        return self._show(visit, "cart", note_length=NOTE_LENGTH)

    async def _add(self, visit: Visit[Diner]) -> Response:
        if visit["dish"] not in DISHES:
            raise Missing
        diner, (restaurant, dish) = visit.shopper, DISHES[visit["dish"]]
        if dish.sold_out or not restaurant.open:
            return JSONResponse({"message": "该商品暂时无法购买"}, 409)
        if dish.id in diner.cart and diner.cart[dish.id].quantity >= MOST_OF_ONE_THING:
            return JSONResponse({"message": f"每种商品最多 {MOST_OF_ONE_THING} 份"}, 409)
        if diner.cart and diner.restaurant is not restaurant and not visit["replace"]:
            return JSONResponse({"other_restaurant": True}, 409)
        diner.add(restaurant, dish, 2 if self._faults.take("market_doubled_add") else 1)
        return JSONResponse(
            {"message": f"已加入：{dish.name}", "portions": diner.portions, "goods": diner.goods}
        )

    async def _set_quantity(self, visit: Visit[Diner]) -> Response:
        cart, quantity = visit.shopper.cart, visit.quantity()
        if quantity is None:
            problem = f"数量须为 0 到 {MOST_OF_ONE_THING} 的整数"
            return self._front.show(visit, "cart", 400, note_length=NOTE_LENGTH, problem=problem)
        if not quantity:
            cart.pop(visit["dish"], None)
        elif visit["dish"] in cart:
            cart[visit["dish"]].quantity = quantity
        return self._front.go("cart")

    async def _write_note(self, visit: Visit[Diner]) -> Response:
        if len(visit["note"]) > NOTE_LENGTH:
            return JSONResponse({"message": f"备注最多 {NOTE_LENGTH} 个字"}, 400)
        slow = "market_slow_note" in self._faults
        await asyncio.sleep(SLOW_NOTE_SECONDS if slow else NOTE_SECONDS)
        if visit["dish"] not in visit.shopper.cart:
            return JSONResponse({"message": "该商品已不在购物车中"}, 409)
        if not self._faults.take("market_lost_note"):
            visit.shopper.cart[visit["dish"]].note = visit["note"]
        return JSONResponse({"message": "备注已保存"})

    async def _clear(self, visit: Visit[Diner]) -> Response:
        visit.shopper.cart.clear()
        return self._front.go("cart")
