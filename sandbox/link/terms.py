"""What a client may put in a spend request."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Amount = Annotated[int, Field(gt=0)]
Currency = Annotated[str, Field(pattern=r"^[a-z]{3}$")]
MetadataKey = Annotated[str, Field(max_length=40)]
MetadataValue = Annotated[str, Field(max_length=500)]


class Strict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid")


class Total(Strict):
    type: Literal[
        "subtotal",
        "tax",
        "total",
        "shipping",
        "fee",
        "discount",
        "items_base_amount",
        "items_discount",
        "fulfillment",
        "gift_wrap",
        "tip",
        "store_credit",
    ]
    display_text: str
    amount: int


class LineItem(Strict):
    name: str = Field(min_length=1)
    quantity: Amount | None = None
    unit_amount: int | None = None
    description: str | None = None
    sku: str | None = None
    url: str | None = None
    image_url: str | None = None
    product_url: str | None = None
    totals: list[Total] | None = None


class ApprovalDetails(Strict):
    model_config = ConfigDict(extra="allow")

    approved_at: int
    approval_method: Literal["click", "programmatic", "voice"]
    app_name: str
    external_user_id: str


class Changes(Strict):
    payment_details: str | None = None
    amount: Amount | None = None
    currency: Currency | None = None
    merchant_url: str | None = None
    line_items: list[LineItem] | None = None
    totals: list[Total] | None = None


class Terms(Changes):
    context: str = Field(min_length=100)
    amount: Amount
    currency: Currency = "usd"
    credential_type: Literal["card", "shared_payment_token"] = "card"
    merchant_name: str | None = None
    network_id: str | None = None
    request_approval: bool = False
    test: bool = False
    metadata: dict[MetadataKey, MetadataValue] = Field(default_factory=dict, max_length=50)
    idempotency_key: str | None = None
    approval_details: ApprovalDetails | None = None

    @model_validator(mode="after")
    def _names_its_payee(self) -> Self:
        if self.credential_type == "card":
            if not (self.merchant_name and self.merchant_url):
                raise ValueError("a card needs merchant_name and merchant_url")
        elif self.merchant_name is not None or self.merchant_url is not None:
            raise ValueError("a shared payment token takes no merchant_name or merchant_url")
        elif not self.network_id:
            raise ValueError("a shared payment token needs network_id")
        return self

    def looks_like(self, other: "Terms") -> bool:
        unseen = {"idempotency_key", "metadata"}
        return self.model_dump(exclude=unseen) == other.model_dump(exclude=unseen)
