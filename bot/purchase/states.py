"""Where a purchase can be, and where it can go from there."""

from enum import StrEnum


class State(StrEnum):
    GATHERING = "gathering"
    REVIEW = "review"
    APPROVED = "approved"
    FUNDING = "funding"
    SUBMITTING = "submitting"
    UNKNOWN = "unknown"
    SUBMITTED = "submitted"
    PLACED = "placed"
    SETTLED = "settled"
    DENIED = "denied"
    EXPIRED = "expired"
    CANCELLED = "cancelled"
    FAILED = "failed"
    HANDED_OVER = "handed_over"


class IllegalTransition(Exception):
    """A bug: the transaction that tried it is rolled back."""


ENDS = frozenset({State.DENIED, State.EXPIRED, State.CANCELLED, State.FAILED, State.HANDED_OVER})
# Nothing has been sent in these. Nor in SUBMITTING, until its authorization is redeemed.
UNSENT = frozenset({State.GATHERING, State.REVIEW, State.APPROVED, State.FUNDING})
_BACK_OR_OUT = ENDS | {State.GATHERING}
# Where a person from finance can take a purchase whose outcome Earmark could not learn.
_BY_HAND = frozenset({State.SETTLED, State.HANDED_OVER})

NEXT: dict[State, frozenset[State]] = {
    State.GATHERING: _BACK_OR_OUT | {State.REVIEW},
    State.REVIEW: _BACK_OR_OUT | {State.APPROVED},
    State.APPROVED: _BACK_OR_OUT | {State.FUNDING},
    State.FUNDING: _BACK_OR_OUT | {State.APPROVED, State.SUBMITTING},
    State.SUBMITTING: _BACK_OR_OUT | {State.SUBMITTED, State.UNKNOWN},
    State.UNKNOWN: _BY_HAND | {State.SUBMITTED, State.FAILED},
    State.SUBMITTED: _BY_HAND | {State.PLACED, State.UNKNOWN, State.FAILED, State.CANCELLED},
    State.PLACED: _BY_HAND | {State.FAILED, State.CANCELLED},
    State.SETTLED: frozenset({State.FAILED, State.CANCELLED}),
}
