"""The life of a spend request: approval, its single-use token, the charge and its refunds."""

import secrets
from dataclasses import dataclass, field

from sandbox.link.limits import Limits
from sandbox.link.terms import Terms
from sandbox.link.wire import DAY, HOUR, refusal
from sandbox.world import World

CANCELLABLE = ("created", "pending_approval", "approved")
TEST_CARD_NUMBER = "4000009990001984"
OPEN = (*CANCELLABLE, "requires_action")


class ChargeRefused(Exception):
    """No money moved. The message is the reason's code."""


@dataclass
class Refund:
    amount: int
    created_at: float
    # missing (not yet at the wallet), pending or succeeded
    state: str
    id: str = field(default_factory=lambda: f"lxn_{secrets.token_hex(10)}")


@dataclass
class Charge:
    amount: int
    merchant: str
    created_at: float
    declined: bool
    refunds: list[Refund] = field(default_factory=list)
    id: str = field(default_factory=lambda: f"lxn_{secrets.token_hex(10)}")

    @property
    def refunded(self) -> int:
        return sum(refund.amount for refund in self.refunds if refund.state == "succeeded")


@dataclass(frozen=True)
class Action:
    type: str
    resolution: str
    message: str


THREE_D_SECURE = Action("three_d_secure", "auto_resume", "Confirm this payment with your bank.")
UPDATE_CARD = Action(
    "update_payment_method", "create_new_spend_request", "Update your card, then try again."
)


@dataclass
class SpendRequest:
    user: str
    terms: Terms
    created_at: float
    updated_at: float
    expires_at: float
    status: str = "created"
    action: Action | None = None
    token: str | None = None
    token_reads: int = 0
    charge: Charge | None = None
    id: str = field(default_factory=lambda: f"lsrq_{secrets.token_hex(10)}")


class Spending:
    def __init__(self, world: World, limits: Limits) -> None:
        self._world = world
        self._limits = limits
        self.requests: dict[str, SpendRequest] = {}

    def advance(self) -> None:
        now = self._world.clock.now()
        for request in self.requests.values():
            if request.status in OPEN and now >= request.expires_at:
                self._move(request, "expired")
            for refund in request.charge.refunds if request.charge else ():
                if refund.state == "missing" or self._refund_state() == "succeeded":
                    refund.state = self._refund_state()

    def of(self, user: str, *statuses: str) -> list[SpendRequest]:
        """Newest first."""
        return [
            request
            for request in reversed(self.requests.values())
            if request.user == user and (not statuses or request.status in statuses)
        ]

    def used(self, user: str, days: int) -> int:
        """Open requests count in full, so that several cannot pass a limit together."""
        if days == 1 and "link_limit_reached" in self._world.faults:
            return self._limits.daily or 0
        since = self._world.clock.now() - days * DAY
        return sum(
            request.charge.amount if request.charge else request.terms.amount
            for request in self.of(user, *OPEN, "succeeded")
            if request.created_at > since
            and not request.terms.test
            and request.action is not UPDATE_CARD
        )

    def create(self, user: str, terms: Terms) -> SpendRequest:
        self._check_counts(user)
        self._check_amount(user, terms.amount)
        now = self._world.clock.now()
        expires_at = now + self._limits.credential_lifetime_seconds
        request = SpendRequest(user, terms, now, now, expires_at)
        self.requests[request.id] = request
        if terms.request_approval:
            self.request_approval(request)
        return request

    def update(self, request: SpendRequest, terms: Terms) -> None:
        _require(request, "updated", "created", "pending_approval")
        self._check_amount(request.user, terms.amount, already_counted=request.terms.amount)
        request.terms = terms
        self._move(request, request.status)

    def request_approval(self, request: SpendRequest) -> None:
        _require(request, "sent for approval", "created", "pending_approval")
        if request.status == "created":
            request.expires_at = self._world.clock.now() + self._limits.approval_window_seconds
            self._move(request, "pending_approval")

    def cancel(self, request: SpendRequest) -> None:
        _require(request, "canceled", *CANCELLABLE)
        self._move(request, "canceled")

    def decide(self, request: SpendRequest, approve: bool) -> bool:
        if request.status != "pending_approval":
            return False
        if not approve:
            self._move(request, "denied")
        elif len(self.of(request.user, "approved")) >= self._limits.approved_requests:
            return False
        elif self._world.faults.take("link_needs_new_request"):
            self._move(request, "requires_action", UPDATE_CARD)
        elif "link_requires_action" in self._world.faults:
            self._move(request, "requires_action", THREE_D_SECURE)
        else:
            self._approve(request)
        return True

    def complete_action(self, request: SpendRequest) -> None:
        if request.action is THREE_D_SECURE:
            self._approve(request)
        elif request.action:
            self._move(request, "failed")

    def charge(
        self,
        token: str,
        *,
        seller: str | None,
        amount: int,
        currency: str,
        merchant: str,
        decline: bool,
    ) -> Charge:
        request = next((each for each in self.requests.values() if each.token == token), None)
        if not request:
            raise ChargeRefused("token_unknown")
        for reason, applies in (
            ("token_already_used", request.charge is not None),
            (f"token_{request.status}", request.status != "approved"),
            ("test_token_in_live_mode", request.terms.test),
            ("seller_mismatch", request.terms.network_id != seller),
            ("currency_mismatch", request.terms.currency != currency),
            ("amount_above_token_limit", amount > request.terms.amount),
        ):
            if applies:
                raise ChargeRefused(reason)
        request.charge = Charge(amount, merchant, self._world.clock.now(), decline)
        self._move(request, "failed" if decline else "succeeded")
        if decline:
            raise ChargeRefused("card_declined")
        return request.charge

    def refund(self, charge: Charge, amount: int) -> None:
        charge.refunds.append(Refund(amount, self._world.clock.now(), self._refund_state()))

    def _refund_state(self) -> str:
        if "refund_missing" in self._world.faults:
            return "missing"
        return "pending" if "refund_pending" in self._world.faults else "succeeded"

    def _approve(self, request: SpendRequest) -> None:
        if request.terms.credential_type == "shared_payment_token":
            request.token = f"spt_{secrets.token_hex(16)}"
        else:
            request.token = TEST_CARD_NUMBER if request.terms.test else _card_number()
        request.expires_at = request.created_at + self._limits.credential_lifetime_seconds
        self._move(request, "approved")

    def _move(self, request: SpendRequest, status: str, action: Action | None = None) -> None:
        request.status = status
        request.action = action
        request.updated_at = self._world.clock.now()

    def _check_counts(self, user: str) -> None:
        limits = self._limits
        ages = [self._world.clock.now() - request.created_at for request in self.of(user)]
        for period, seconds, limit in (
            ("an hour", HOUR, limits.creations_per_hour),
            ("60 days", 60 * DAY, limits.creations_per_sixty_days),
        ):
            if sum(age < seconds for age in ages) >= limit:
                message = f"At most {limit} spend requests can be created in {period}."
                raise refusal(429, "spend_request_rate_limited", message)
        for kind, statuses, limit in (
            ("active", CANCELLABLE, limits.active_requests),
            ("approved", ("approved",), limits.approved_requests),
        ):
            if len(self.of(user, *statuses)) >= limit:
                message = f"The limit of {limit} {kind} spend requests has been reached."
                raise refusal(400, "open_request_limit_exceeded", message)

    def _check_amount(self, user: str, amount: int, already_counted: int = 0) -> None:
        limits = self._limits
        for name, total, limit in (
            ("per-transaction", amount, limits.per_transaction),
            ("daily", self.used(user, 1) - already_counted + amount, limits.daily),
            ("30-day", self.used(user, 30) - already_counted + amount, limits.thirty_day),
        ):
            if limit is not None and total > limit:
                message = f"This amount exceeds the {name} spend limit of ${limit / 100:,.2f}."
                raise refusal(400, "spend_limit_exceeded", message)


def _card_number() -> str:
    """With a check digit, since checkouts test it."""
    body = f"400000{secrets.randbelow(10**9):09}"
    weighted = (int(digit) * (2 - place % 2) for place, digit in enumerate(body))
    return f"{body}{-sum(sum(divmod(one, 10)) for one in weighted) % 10}"


def _require(request: SpendRequest, verb: str, *statuses: str) -> None:
    if request.status not in statuses:
        message = f"A spend request that is {request.status} cannot be {verb}."
        raise refusal(400, "invalid_state", message)
