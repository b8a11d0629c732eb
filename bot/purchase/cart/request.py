"""What a message means, as typed fields. Every reader produces this and nothing else."""

from datetime import date, datetime
from typing import Literal, Protocol
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict

from ledger.values.money import to_major, whole_unit
from ledger.values.terms import Every

Language = Literal["en", "zh"]
Act = Literal["buy", "change", "cancel", "status", "spend", "claim", "other"]
Level = Literal["none", "low", "medium", "high"]
Sort = Literal["cheapest", "rating", "fastest", "nearest"]

LONGEST_MESSAGE = 4000
MOST_ITEMS = 15
LARGEST_QUANTITY = 100


class Typed(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Item(Typed):
    """One thing to buy. `query` keeps its describing words: "blue ballpoint pens"."""

    query: str
    quantity: int = 1
    quantity_stated: bool = False
    # What the quantity counts, as typed: "box" in "2 boxes of pens", None in "12 pens".
    unit: str | None = None
    pack_size: int | None = None
    brand: str | None = None
    colour: str | None = None
    size: str | None = None
    exclude: tuple[str, ...] = ()
    # The part of `exclude` that is about someone's health.
    allergies: tuple[str, ...] = ()
    spice: Level | None = None
    note: str | None = None
    url: str | None = None


class SpendLimit(Typed):
    amount: int
    currency: str
    per: Literal["total", "item", "person"] = "total"
    people: int | None = None

    def completed(self, field: str, value: str) -> "SpendLimit":
        """With its currency, per or people settled. The figure typed stays: no rate is applied."""
        amount = self.amount
        if field == "currency":
            amount = int(to_major(amount, self.currency) * whole_unit(value))
        return SpendLimit.model_validate(self.model_dump() | {field: value, "amount": amount})


class Change(Typed):
    """One correction to a cart. `target` is the person's words for the line, if they gave any.

    quantity: set it to `quantity`      more: add `quantity` to it (negative for fewer)
    refine: lay `item`'s colour, brand, size, pack size, exclusions or note over the line
    replace: `item` in place of the line   add: a new line     remove: drop the line
    cheaper: a cheaper match               undo: take back the last correction
    A new budget, deadline or sort order is in the request's own field, with no Change.
    """

    kind: Literal["quantity", "more", "refine", "replace", "add", "remove", "cheaper", "undo"]
    target: str | None = None
    quantity: int | None = None
    item: Item | None = None


class Question(Typed):
    """Something that would matter if guessed wrongly. The bot words it; `choices` become buttons.

    Choices are minor units for `budget`, ISO codes for `currency`, whole numbers for `quantity`
    and `people`, total/item/person for `per`, RFC 3339 times for `deadline`, and the two wishes
    for `conflict`. With no choices the person types the answer or opens the form.
    """

    topic: Literal[
        "item", "quantity", "budget", "currency", "per", "people", "deadline", "conflict"
    ]
    item: int | None = None
    choices: tuple[str, ...] = ()


class Preference(Typed):
    """A thing to remember. `subject` narrows it: Duracell, for batteries."""

    kind: Literal["brand", "exclude", "allergy", "office"]
    value: str
    subject: str | None = None


class Schedule(Typed):
    """A standing order's rhythm, in the requester's time zone. Monday is 0."""

    weekdays: tuple[int, ...] = ()
    day_of_month: int | None = None
    hour: int
    minute: int = 0


class Spend(Typed):
    """Money for any vendor, as far as the words say. With the act `claim` it is already spent."""

    vendor: str | None = None
    what: str | None = None
    # In minor units: the whole cost or, with `every`, one period's.
    amount: int | None = None
    currency: str | None = None
    # The day on which a claim was paid.
    day: date | None = None
    # The day by which a bill must be paid.
    due: date | None = None
    paid_by: Literal["buyer", "card", "requester"] | None = None
    every: Every | None = None
    # The length of a subscription's term.
    months: int | None = None
    # Whether a subscription's vendor sends a bill each period, and takes no payment by itself.
    billed: bool | None = None
    url: str | None = None


class Request(Typed):
    act: Act
    language: Language = "en"
    # What kind of `other` or `status` this is.
    topic: (
        Literal[
            "help", "yes", "thanks", "remember", "unsupported",
            "track", "late", "received", "problem", "return",
        ]
        | None
    ) = None  # fmt: skip
    items: tuple[Item, ...] = ()
    changes: tuple[Change, ...] = ()
    spend: Spend | None = None
    budget: SpendLimit | None = None
    deadline: datetime | None = None
    sort: Sort | None = None
    merchant: str | None = None
    cuisine: str | None = None
    within_metres: int | None = None
    nearby: bool = False
    # Prepared food, which a restaurant brings, as against goods.
    meal: bool = False
    purpose: str | None = None
    office: str | None = None
    # "from the company budget" is `company`; "from the design budget" also names the budget.
    pay_from: Literal["company", "wallet"] | None = None
    budget_name: str | None = None
    repeat_last: bool = False
    # A `cancel` that is about a standing order, and not about a cart.
    standing: bool = False
    schedule: Schedule | None = None
    preferences: tuple[Preference, ...] = ()
    questions: tuple[Question, ...] = ()
    # A bare answer that completes a budget stated earlier: "USD", "per person", "6".
    currency: str | None = None
    per: Literal["total", "item", "person"] | None = None
    people: int | None = None


class Context(Typed):
    """What a reader may know besides the message."""

    now: datetime
    time_zone: ZoneInfo
    currency: str = "USD"
    # The queries of the cart that the message replies to, and what Earmark last asked there.
    cart: tuple[str, ...] = ()
    asked: Question | None = None
    # The message replies to a request for any vendor; it comes with a file.
    about_spend: bool = False
    has_file: bool = False
    offices: tuple[str, ...] = ()


class ModelCall(Typed):
    model: str
    milliseconds: int
    input_tokens: int = 0
    output_tokens: int = 0
    outcome: Literal["used", "off_schema", "failed"]


class Reading(Typed):
    """A request, and how it was reached, for the decision log."""

    request: Request
    reader: Literal["built-in", "model"]
    calls: tuple[ModelCall, ...] = ()
    # Each of the model's figures that code would not accept, and why.
    dropped: tuple[str, ...] = ()


class Reader(Protocol):
    def read(self, text: str, context: Context) -> Reading: ...
