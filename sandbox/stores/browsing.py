"""The card store before the checkout: the search, the products and the cart's dialog."""

from starlette.responses import Response

from sandbox.storefront import Missing, Storefront, Visit
from sandbox.stores.catalogue import PRODUCTS, VARIANTS
from sandbox.stores.orders import Customer
from sandbox.world import World

LEFT_OVER = "mouse-pad:"


class Browsing:
    def __init__(self, world: World, front: Storefront[Customer]) -> None:
        self._faults, self._front = world.faults, front
        self.routes = [
            front.route("GET", "", self._search),
            front.route("GET", "products/{slug}", self._product),
            front.route("POST", "cart/add", self._add),
            front.route("POST", "cart/change", self._change),
        ]

    def _show(self, visit: Visit[Customer], template: str, **values: object) -> Response:
        if self._faults.take("store_leftover_cart"):
            visit.shopper.cart[LEFT_OVER] = 1
        return self._front.show(visit, template, 200, **values)

    async def _search(self, visit: Visit[Customer]) -> Response:
        """Any one word is enough, as in many shops, so near misses are among the results."""
        words = [word.removesuffix("s") for word in visit["q"].lower().split() if len(word) > 1]
        found = [
            each
            for each in PRODUCTS.values()
            if not words
            or any(word in f"{each.title} {each.description}".lower() for word in words)
        ]
        return self._show(visit, "search", products=found)

    async def _product(self, visit: Visit[Customer]) -> Response:
        if visit["slug"] not in PRODUCTS:
            raise Missing
        return self._show(visit, "product", product=PRODUCTS[visit["slug"]])

    async def _add(self, visit: Visit[Customer]) -> Response:
        quantity = visit.quantity()
        if not quantity:
            return self._set(visit, None)
        if self._faults.take("store_doubled_add"):
            quantity *= 2
        return self._set(visit, visit.shopper.cart.get(visit["variant"], 0) + quantity)

    async def _change(self, visit: Visit[Customer]) -> Response:
        return self._set(visit, visit.quantity())

    def _set(self, visit: Visit[Customer], quantity: int | None) -> Response:
        variant, problem = VARIANTS.get(visit["variant"]), None
        if not variant:
            problem = "Please choose an option first."
        elif quantity is None:
            problem = "Enter a quantity from 1 to 99."
        elif quantity > variant.stock:
            problem = f"Only {variant.stock} of {variant.title} left in stock."
        elif quantity:
            visit.shopper.cart[variant.id] = quantity
        else:
            visit.shopper.cart.pop(variant.id, None)
        return self._front.show(visit, "cart", 422 if problem else 200, problem=problem)
