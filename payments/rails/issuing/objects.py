"""What Earmark reads of Stripe's objects. Everything else in them is dropped on arrival.

Stripe's "authorization" is a `Hold` here and its "transaction" a `Movement`, since the ledger
uses both words for other things.
"""

from typing import Annotated

from pydantic import BeforeValidator, Field, StrictBool

from ledger.values.canonical import Json, Value
from ledger.values.money import LARGEST_AMOUNT, Currency

# Stripe gives a related object as its id, or in full.
Id = Annotated[str, BeforeValidator(lambda one: one.get("id") if isinstance(one, dict) else one)]
Signed = Annotated[int, Field(strict=True, ge=-LARGEST_AMOUNT, le=LARGEST_AMOUNT)]


class IssuedCard(Value):
    id: str
    status: str
    metadata: dict[str, str]


class Seller(Value):
    name: str | None = None


class CardTransaction(Value):
    id: str
    type: str
    # The change in the Issuing balance: a capture is negative, and so is a reversed refund.
    amount: Signed
    currency: Currency
    card: Id
    cardholder: Id | None = None
    authorization: Id | None = None
    created: int

    @property
    def is_capture(self) -> bool:
        return self.amount < 0 and self.type != "refund"


class PendingRequest(Value):
    amount: Signed
    currency: str
    merchant_currency: str


class Answered(Value):
    amount: Signed
    approved: bool
    reason: str


class Verification(Value):
    cvc_check: str | None = None
    expiry_check: str | None = None


class Hold(Value):
    id: str
    card: Id
    approved: StrictBool
    status: str
    amount: Signed
    currency: Currency
    created: int
    merchant_data: Seller
    verification_data: Verification
    pending_request: PendingRequest | None = None
    request_history: tuple[Answered, ...]
    transactions: tuple[CardTransaction, ...]

    @property
    def granted(self) -> int:
        """All that was ever approved. `amount` falls when the seller reverses."""
        history = sum(one.amount for one in self.request_history if one.approved)
        return max(history, self.amount) if self.approved else 0


class EventData(Value):
    object: Json


class Event(Value):
    type: str
    livemode: StrictBool
    data: EventData
