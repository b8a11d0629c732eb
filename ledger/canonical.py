"""The one byte form of anything that is hashed or signed, and of a moment in time."""

import hashlib
from datetime import UTC, datetime
from typing import Annotated, Any

import rfc8785
from pydantic import AwareDatetime, BaseModel, ConfigDict, PlainSerializer

Json = dict[str, Any]


def canonical(value: Json) -> bytes:
    return rfc8785.dumps(value)


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def now() -> datetime:
    return datetime.now(UTC)


def timestamp(moment: datetime) -> str:
    """RFC 3339 in UTC at a fixed width, so that text order is time order."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


Moment = Annotated[AwareDatetime, PlainSerializer(timestamp, when_used="json")]


class Value(BaseModel):
    """An immutable value with a JSON form."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    def as_json(self) -> Json:
        return self.model_dump(mode="json")

    def digest(self) -> str:
        return sha256(canonical(self.as_json()))
