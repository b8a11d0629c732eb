"""What the sandbox's web shops have in common: visitors known by a cookie, and templates."""

import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from sandbox.world import World

Shopper = TypeVar("Shopper")

EMAIL = "buyer@example.com"
PASSWORD = "sandbox-password"
MOST_GUESTS = 1000
MOST_OF_ONE_THING = 99
FIELD_LIMIT_BYTES = 2000
LIST_DELAY_SECONDS = 6


class Missing(Exception):
    """The visitor asked for something that the shop does not have, or that is not theirs."""


@dataclass
class Visit(Generic[Shopper]):
    shopper: Shopper
    signed_in: bool
    # The path's, the query's and the form's values.
    fields: dict[str, str]

    def __getitem__(self, name: str) -> str:
        return self.fields.get(name, "").strip()

    def quantity(self) -> int | None:
        text = self["quantity"] or "1"
        return int(text) if text.isdecimal() and int(text) <= MOST_OF_ONE_THING else None


Page = Callable[[Visit[Shopper]], Awaitable[Response]]


class Storefront(Generic[Shopper]):
    """One shop's front door. It has one account, and any number of guests."""

    def __init__(
        self, world: World, name: str, package: str, new_guest: Callable[[], Shopper]
    ) -> None:
        self.account = new_guest()
        self._world, self._name, self._new_guest = world, name, new_guest
        self._login_token = secrets.token_urlsafe()
        self._guests: dict[str, Shopper] = {}
        self.templates = Environment(
            loader=PackageLoader(package),
            autoescape=True,
            auto_reload=False,
            undefined=StrictUndefined,
        )
        self.templates.globals["faults"] = world.faults

    def storage_state(self) -> dict[str, Any]:
        """The account's login, as Playwright saves one."""
        cookie = {
            "name": f"{self._name}_login",
            "value": self._login_token,
            "domain": "127.0.0.1",
            "path": f"/{self._name}/",
            "expires": -1,
            "httpOnly": True,
            "secure": False,
            "sameSite": "Lax",
        }
        return {"cookies": [cookie], "origins": []}

    def route(self, method: str, path: str, page: Page[Shopper], *, private: bool = False) -> Route:
        async def endpoint(request: Request) -> Response:
            guest = request.cookies.get(f"{self._name}_guest", "")
            if guest not in self._guests:
                guest = secrets.token_urlsafe()
                self._guests[guest] = self._new_guest()
                if len(self._guests) > MOST_GUESTS:
                    del self._guests[next(iter(self._guests))]
            signed_in = (
                request.cookies.get(f"{self._name}_login") == self._login_token
                and f"{self._name}_login_lapsed" not in self._world.faults
            )
            form = await request.form(max_files=0, max_fields=50, max_part_size=FIELD_LIMIT_BYTES)
            fields = {**request.query_params, **form, **request.path_params}
            visit = Visit(self.account if signed_in else self._guests[guest], signed_in, fields)
            try:
                response = self.go("login") if private and not signed_in else await page(visit)
            except Missing:
                response = self.show(visit, "missing", status=404)
            response.set_cookie(f"{self._name}_guest", guest, path=f"/{self._name}/", httponly=True)
            return response

        return Route(f"/{self._name}/{path}", endpoint, methods=[method])

    def show(
        self, visit: Visit[Shopper], template: str, status: int = 200, **values: object
    ) -> Response:
        text = self.templates.get_template(f"{template}.html").render(
            {"visit": visit, "shopper": visit.shopper, "problem": None, **values}
        )
        return HTMLResponse(text, status, {"Cache-Control": "no-store"})

    def go(self, path: str = "") -> Response:
        return RedirectResponse(f"/{self._name}/{path}", 303)

    async def login_form(self, visit: Visit[Shopper]) -> Response:
        return self.show(visit, "login", email=EMAIL, password=PASSWORD)

    async def sign_in(self, visit: Visit[Shopper]) -> Response:
        if (visit["email"], visit["password"]) != (EMAIL, PASSWORD):
            return self.show(visit, "login", 401, email=EMAIL, password=PASSWORD, problem=True)
        self._world.faults.take(f"{self._name}_login_lapsed")
        response = self.go()
        name, path = f"{self._name}_login", f"/{self._name}/"
        response.set_cookie(name, self._login_token, path=path, httponly=True)
        return response

    async def sign_out(self, _: Visit[Shopper]) -> Response:
        response = self.go()
        response.delete_cookie(f"{self._name}_login", f"/{self._name}/")
        return response

    async def pass_captcha(self, _: Visit[Shopper]) -> Response:
        self._world.faults.take(f"{self._name}_captcha")
        return self.go("checkout")

    def door(self) -> list[Route]:
        return [
            self.route("GET", "login", self.login_form),
            self.route("POST", "login", self.sign_in),
            self.route("POST", "logout", self.sign_out),
            self.route("POST", "captcha", self.pass_captcha),
        ]


def gateway_timeout() -> Response:
    return HTMLResponse("<title>504</title><h1>504 Gateway Time-out</h1>", 504)
