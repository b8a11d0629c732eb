"""A subscription's term, approved once, and a period's citation of that approval."""

from datetime import datetime
from typing import Literal

from dateutil.relativedelta import relativedelta
from pydantic import Field

from ledger.values.canonical import Moment, Value, sha256
from ledger.values.money import Amount

Every = Literal["week", "month", "quarter", "year"]
LENGTHS = {
    "week": relativedelta(weeks=1),
    "month": relativedelta(months=1),
    "quarter": relativedelta(months=3),
    "year": relativedelta(years=1),
}
A_YEAR = {"week": 52, "month": 12, "quarter": 4, "year": 1}
# No letters that are read or heard as others.
ID_ALPHABET = "23456789ABCDEFGHJKMNPQRSTVWXYZ"
ID_LENGTH = 8


class Term(Value):
    every: Every
    periods: int = Field(ge=1)
    # The most for each period.
    amount: Amount
    starts: Moment
    # The vendor takes each payment by itself.
    automatic: bool

    def start_of(self, period: int) -> datetime:
        """Periods count from 0, on UTC's calendar."""
        return self.starts + LENGTHS[self.every] * period

    @property
    def ends(self) -> datetime:
        return self.start_of(self.periods)

    @property
    def yearly(self) -> int:
        return self.amount * A_YEAR[self.every]


class Citation(Value):
    purchase: str
    intent_hash: str
    period: int = Field(ge=0)

    @property
    def citing_purchase(self) -> str:
        """The one id that may cite this period. One release a purchase is then one a period."""
        digest = bytes.fromhex(sha256(f"{self.intent_hash}:{self.period}".encode()))
        return "P" + "".join(ID_ALPHABET[byte % len(ID_ALPHABET)] for byte in digest[:ID_LENGTH])
