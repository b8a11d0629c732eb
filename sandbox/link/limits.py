"""Link's limits and lifetimes. Amounts are cents, and None is unlimited."""

from dataclasses import dataclass

from sandbox.link.wire import HOUR, MINUTE


@dataclass
class Limits:
    per_transaction: int | None = 50_000
    daily: int | None = 50_000
    thirty_day: int | None = 2_000_000
    active_requests: int = 30
    approved_requests: int = 10
    creations_per_hour: int = 50
    creations_per_sixty_days: int = 200
    approval_window_seconds: float = 30 * MINUTE
    credential_lifetime_seconds: float = 12 * HOUR
    duplicate_window_seconds: float = 5
    access_token_seconds: int = HOUR
    device_code_seconds: int = 10 * MINUTE
    # Whether Link honours a refresh token for a while after rotating it is unconfirmed.
    refresh_grace_seconds: float = 0
