"""The one byte form of anything that is hashed or signed, and of a moment in time."""

import hashlib
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any, NoReturn, TypeVar

import msgspec
import rfc8785
from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, PlainSerializer

Json = dict[str, Any]


def refuse_float(text: str) -> NoReturn:
    raise ValueError(f"{text} is not an integer")


sorted_json = msgspec.json.Encoder(order="sorted").encode
_read_back = msgspec.json.Decoder(float_hook=refuse_float).decode
_SHAPES = bytes.maketrans(b"123456789,[-\xf1\xf2\xf3\xf4", b"000000000:::\xf0\xf0\xf0\xf0")


def canonical(value: Json) -> bytes:
    """RFC 8785. For nearly every value that is plain sorted JSON, which is far quicker to write."""
    with suppress(TypeError, ValueError, OverflowError):
        encoded = sorted_json(value)
        if is_ordinary(encoded) and _read_back(encoded) == value:
            return encoded
    return rfc8785.dumps(value)


def is_ordinary(encoded: bytes) -> bool:
    """No integer that could pass 2^53, and no character that UTF-16 would sort differently."""
    shapes = encoded.translate(_SHAPES)
    return b":0000000000000000" not in shapes and b"\xf0" not in shapes


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def now() -> datetime:
    return datetime.now(UTC)


def timestamp(moment: datetime) -> str:
    """RFC 3339 in UTC at a fixed width, so that text order is time order."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


Moment = Annotated[AwareDatetime, PlainSerializer(timestamp, when_used="json")]
_T = TypeVar("_T")
# Left out of the JSON while it is None, so that what was signed without it keeps its hash.
Omitted = Annotated[_T | None, Field(exclude_if=lambda value: value is None)]


class Value(BaseModel):
    """An immutable value with a JSON form."""

    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    def as_json(self) -> Json:
        return self.model_dump(mode="json")

    def digest(self) -> str:
        return sha256(canonical(self.as_json()))
