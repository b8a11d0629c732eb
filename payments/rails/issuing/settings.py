"""The [stripe] section of earmark.toml."""

import re
import unicodedata
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from payments.urls import ServiceUrl, is_loopback


def words(text: str) -> str:
    """Letters and digits alone, since card networks change case, spacing and punctuation."""
    return " ".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold()))


class IssuingSettings(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", hide_input_in_errors=True, str_strip_whitespace=True
    )

    cardholder: str = Field(
        "", description="The Issuing cardholder (ich_...) of Earmark's cards. Empty: no cards."
    )
    currency: Literal["USD", "EUR", "GBP"] = Field(
        "USD", description="The currency of the Issuing account: USD, EUR or GBP."
    )
    card_minutes: float = Field(
        60, ge=5, le=30 * 24 * 60, description="How long a merchant has to charge a new card."
    )
    reread_minutes: float = Field(
        10, ge=1, le=24 * 60, description="The pause between looks for events that were missed."
    )
    descriptors: dict[str, list[str]] = Field(
        {}, description="By merchant, the names under which it charges. Any other is declined."
    )
    api_url: ServiceUrl = Field("https://api.stripe.com", description="Where Stripe's API is.")

    @property
    def on_this_machine(self) -> bool:
        return is_loopback(self.api_url)

    def descriptors_of(self, merchant: str) -> list[str]:
        known = self.descriptors.items()
        return [one for name, names in known if words(name) == words(merchant) for one in names]

    @field_validator("cardholder")
    @classmethod
    def _is_a_cardholder(cls, typed: str) -> str:
        if not re.fullmatch(r"(ich_[A-Za-z0-9]+)?", typed):
            raise ValueError("should be a cardholder's id, which starts with ich_")
        return typed

    @field_validator("currency", mode="before")
    @classmethod
    def _in_capitals(cls, typed: object) -> str:
        return str(typed).strip().upper()

    @field_validator("descriptors", mode="before")
    @classmethod
    def _one_or_several(cls, typed: object) -> object:
        if not isinstance(typed, dict):
            return typed
        return {key: [names] if isinstance(names, str) else names for key, names in typed.items()}

    @field_validator("descriptors")
    @classmethod
    def _can_match(cls, known: dict[str, list[str]]) -> dict[str, list[str]]:
        if not all(names and all(map(words, names)) for names in known.values()):
            raise ValueError("each merchant needs at least one name, with a letter or digit in it")
        return known

    @field_validator("api_url")
    @classmethod
    def _without_final_slash(cls, url: str) -> str:
        return url.rstrip("/")
