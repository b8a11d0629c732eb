"""A delivery address. It goes to the merchant and nowhere else; people see only its label."""

from pydantic import ConfigDict, Field

from ledger.journal.keys import Keys
from ledger.values.canonical import Value, canonical


class Address(Value):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True, coerce_numbers_to_str=True)

    label: str = Field(min_length=1, max_length=60)
    first_name: str = Field(min_length=1, repr=False)
    last_name: str = Field(min_length=1, repr=False)
    line1: str = Field(min_length=1, max_length=60, repr=False)
    line2: str = Field(default="", max_length=60, repr=False)
    city: str = Field(min_length=1, repr=False)
    state: str = Field(default="", repr=False)
    postal_code: str = Field(min_length=1, repr=False)
    country: str = Field(default="US", pattern="^[A-Za-z]{2}$")
    phone: str = Field(min_length=1, repr=False)

    def fingerprint(self, keys: Keys) -> str:
        return keys.fingerprint(canonical(self.model_dump(exclude={"label"})))
