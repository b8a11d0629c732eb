"""Who is calling: the live account, its test twin, or the holder of one paid order's key."""

import secrets
from dataclasses import dataclass, field
from typing import Literal

from sandbox.link.wire import Call, refusal

Kind = Literal["live", "test", "agent"]

ORDER_FEE = 100
OPENING_BALANCE = 500_000


@dataclass(eq=False)
class Account:
    kind: Kind
    key: str
    balance: int
    webhook_url: str | None = None
    webhook_secret: str = field(default_factory=lambda: f"zn_whsec_{secrets.token_hex(16)}")


class Accounts:
    def __init__(self) -> None:
        self.by_key: dict[str, Account] = {}
        self.live = self.open("live")
        self.test = self.open("test")

    def open(self, kind: Kind) -> Account:
        key = f"zn_{'test' if kind == 'test' else 'live'}_{secrets.token_hex(16)}"
        self.by_key[key] = Account(kind, key, 0 if kind == "agent" else OPENING_BALANCE)
        return self.by_key[key]

    def caller(self, call: Call) -> Account:
        if call.bearer not in self.by_key:
            raise refusal(401, "unauthorized", "The API key is missing or invalid.", details=None)
        return self.by_key[call.bearer]

    def customer(self, call: Call) -> Account:
        account = self.caller(call)
        if account.kind == "agent":
            raise refusal(403, "forbidden", "This key is scoped to one order.", details=None)
        return account
