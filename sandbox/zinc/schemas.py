"""What a client may send to Zinc."""

import re
from datetime import datetime
from typing import Any, Literal, Self, TypeVar
from uuid import uuid4

from pydantic import BaseModel, ConfigDict, Field, HttpUrl, ValidationError, model_validator

from sandbox.link.wire import Call, explain, refusal

Condition = Literal[
    "New", "Refurbished", "UsedLikeNew", "UsedVeryGood", "UsedGood", "UsedAcceptable"
]


class Body(BaseModel):
    model_config = ConfigDict(strict=True)


class Variant(Body):
    label: str
    value: str


class OrderProduct(Body):
    url: str
    quantity: int = Field(default=1, ge=1, le=100)
    variant: list[Variant] | None = None
    condition_in: list[Condition] | None = None
    condition_not_in: list[Condition] | None = None

    def accepts(self, condition: str) -> bool:
        wanted = not self.condition_in or condition in self.condition_in
        return wanted and condition not in (self.condition_not_in or ())


class Address(Body):
    first_name: str = Field(min_length=1)
    last_name: str = Field(min_length=1)
    address_line1: str = Field(min_length=1, max_length=60)
    address_line2: str | None = Field(default=None, max_length=60)
    city: str = Field(min_length=1)
    state: str | None = None
    postal_code: str
    phone_number: str
    country: str = Field(default="US", pattern=r"^[A-Za-z]{2}$")

    @model_validator(mode="after")
    def _can_be_reached(self) -> Self:
        digits = re.sub(r"\D", "", self.phone_number)[-10:]
        if len(digits) < 10 or len(set(digits)) == 1 or digits in "01234567890":
            raise ValueError("phone_number must be a real number, not a placeholder")
        if self.country.upper() == "US" and not re.fullmatch(r"\d{5}(-\d{4})?", self.postal_code):
            raise ValueError("postal_code must be a ZIP or ZIP+4")
        return self


class NewOrder(Body):
    products: list[OrderProduct] = Field(min_length=1)
    shipping_address: Address
    max_price: int = Field(ge=0)
    idempotency_key: str = Field(default_factory=lambda: str(uuid4()), max_length=36)
    metadata: dict[str, Any] = Field(default_factory=dict)
    po_number: str | None = None
    handling_days_max: int | None = Field(default=None, ge=1)
    is_gift: bool = False
    gift_message: str | None = Field(default=None, max_length=240)


class ReturnItem(Body):
    order_item_id: str
    quantity: int = Field(ge=1)


class NewReturn(Body):
    order_id: str
    items: list[ReturnItem] = Field(min_length=1)
    reason: Literal[
        "damaged",
        "not_delivered",
        "empty_box",
        "wrong_item",
        "defective",
        "not_as_described",
        "wrong_size",
        "no_longer_needed",
        "forced_cancellation",
        "other",
    ]
    notes: str | None = Field(default=None, max_length=2000)


class NewEndpoint(Body):
    url: HttpUrl


class SearchQuery(BaseModel):
    q: str = Field(min_length=1)
    min_price: int | None = Field(default=None, ge=0)
    max_price: int | None = Field(default=None, ge=0)
    sort: Literal["relevance", "price_asc", "price_desc", "rating"] = "relevance"
    limit: int = Field(default=20, ge=1, le=50)


class PageQuery(BaseModel):
    retailer: str
    max_age: int | None = Field(default=None, ge=31)
    newer_than: int | None = None


class OrdersQuery(BaseModel):
    limit: int = Field(default=50, ge=1)
    offset: int = Field(default=0, ge=0)
    status_filter: str | None = None
    created_after: datetime | None = None
    metadata_key: str | None = None
    metadata_value: str | None = None


Schema = TypeVar("Schema", bound=BaseModel)


def parse(schema: type[Schema], call: Call) -> Schema:
    try:
        if issubclass(schema, Body):
            return schema.model_validate_json(call.body)
        return schema.model_validate(dict(call.query))
    except ValidationError as error:
        raise refusal(422, "validation_error", explain(error), details=None) from error
