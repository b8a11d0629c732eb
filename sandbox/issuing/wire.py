"""Stripe's conventions: errors, nested form fields, ids and lists."""

import re
import secrets
from collections.abc import Iterable
from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from starlette.datastructures import QueryParams
from starlette.responses import JSONResponse

from sandbox.link.wire import Json, Refusal

VERSION = "2026-12-16.endive"

Shape = TypeVar("Shape", bound=BaseModel)
# A form has no arrays, only fields numbered from 0.
Numbered = BeforeValidator(lambda one: list(one.values()) if isinstance(one, dict) else one)


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Limit(Strict):
    amount: int = Field(gt=0)
    interval: Literal["per_authorization", "daily", "weekly", "monthly", "yearly", "all_time"]


class SpendingControls(Strict):
    spending_limits: Annotated[list[Limit], Numbered] = []


class CancelAfter(Strict):
    payment_count: int = Field(gt=0)


class LifecycleControls(Strict):
    cancel_after: CancelAfter


class NewCard(Strict):
    cardholder: str
    currency: Literal["usd"]
    type: Literal["virtual"]
    status: Literal["active", "inactive"] = "inactive"
    spending_controls: SpendingControls = SpendingControls()
    lifecycle_controls: LifecycleControls | None = None
    metadata: dict[Annotated[str, Field(max_length=40)], Annotated[str, Field(max_length=500)]] = (
        Field({}, max_length=50)
    )


class CardChange(Strict):
    status: Literal["active", "inactive", "canceled"]


class Expansion(Strict):
    expand: Annotated[list[Literal["number", "cvc"]], Numbered] = []


class Since(Strict):
    gte: int = 0


class Page(Strict):
    limit: int = Field(10, ge=1, le=100)
    starting_after: str | None = None


class CardsPage(Page):
    cardholder: str | None = None
    created: Since = Since()


class ActivityPage(CardsPage):
    card: str | None = None


class AuthorizationsPage(ActivityPage):
    status: Literal["pending", "closed", "reversed", "expired"] | None = None


def new_id(prefix: str) -> str:
    return f"{prefix}_{secrets.token_hex(12)}"


def error(status: int, message: str, type: str = "invalid_request_error", **more: str) -> Refusal:
    return Refusal(JSONResponse({"error": {"type": type, "message": message, **more}}, status))


def lookup(objects: dict[str, Json], kind: str, name: str, status: int = 404) -> Json:
    if name not in objects:
        raise error(status, f"No such {kind}: '{name}'", code="resource_missing")
    return objects[name]


def parse(shape: type[Shape], form: QueryParams) -> Shape:
    fields: Json = {}
    for name, value in form.multi_items():
        *path, last = re.findall(r"[^\[\]]+", name) or [name]
        place = fields
        for step in path:
            place = place.setdefault(step, {})
            if not isinstance(place, dict):
                raise error(400, f"Invalid object: {step}", param=step)
        place[last] = value
    try:
        return shape.model_validate(fields)
    except ValidationError as invalid:
        first = invalid.errors()[0]
        name = str(first["loc"][0]) + "".join(f"[{step}]" for step in first["loc"][1:])
        codes = {"missing": "parameter_missing", "extra_forbidden": "parameter_unknown"}
        code = {"code": codes[first["type"]]} if first["type"] in codes else {}
        raise error(400, f"{name}: {first['msg']}", param=name, **code) from None


def listed(oldest_first: Iterable[Json], page: Page, url: str) -> Json:
    rows = list(oldest_first)[::-1]
    if page.starting_after:
        cursor = lookup({row["id"]: row for row in rows}, "object", page.starting_after, 400)
        rows = rows[rows.index(cursor) + 1 :]
    data = rows[: page.limit]
    return {"object": "list", "data": data, "has_more": len(rows) > len(data), "url": url}
