"""The intent: everything that a card shows, and so everything that an approval agrees to."""

import secrets
from typing import Literal

from pydantic import Field

from ledger.canonical import Moment, Value
from ledger.cart import Line, Payee
from ledger.money import Amount, Currency

Mode = Literal["sandbox", "test", "live"]
SHORT_HASH_LENGTH = 12


class Step(Value):
    """One approval, from any one of these people. An empty list is nobody, never everybody.

    A step waits for all steps of a lower stage, except stage 0: that is the requester's own
    confirmation, which may come at any time.
    """

    stage: int
    any_of: tuple[str, ...]


class Intent(Value):
    workspace: str
    purchase: str
    revision: int
    requester: str
    merchant: str
    route: str
    lines: tuple[Line, ...] = Field(min_length=1)
    currency: Currency
    shipping: Amount
    fee: Amount
    ceiling: Amount
    # A keyed digest. The address itself never enters the journal.
    address: str
    address_label: str
    deliver_by: Moment | None = None
    purpose: str | None = None
    rail: str
    payee: Payee
    budget: str
    # The budget's period that holds the ceiling. None for a budget without a limit.
    period: str | None = None
    category: str | None = None
    # The version of the policy that named the approvers.
    policy: str | None = None
    approvers: tuple[Step, ...] = Field(min_length=1)
    mode: Mode
    expires_at: Moment
    nonce: str = Field(default_factory=lambda: secrets.token_hex(16))


def open_steps(intent: Intent, approved_by: dict[int, str]) -> list[int]:
    """The steps that can be approved now, given who filled which."""
    unfilled = [index for index in range(len(intent.approvers)) if index not in approved_by]
    stages = [intent.approvers[index].stage for index in unfilled]
    current = min((stage for stage in stages if stage > 0), default=0)
    return [index for index in unfilled if intent.approvers[index].stage in (0, current)]


def step_for(intent: Intent, approved_by: dict[int, str], person: str) -> int | None:
    """The step that this person's approval would fill. Nobody fills two."""
    if person in approved_by.values():
        return None
    theirs = [i for i in open_steps(intent, approved_by) if person in intent.approvers[i].any_of]
    # The step with the fewest candidates first, so that the others can still be filled.
    return min(theirs, key=lambda index: len(intent.approvers[index].any_of), default=None)
