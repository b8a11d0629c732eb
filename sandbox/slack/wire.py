"""The app's identity in the workspace, its JSON, and the two ways a call is refused."""

from typing import Any

from pydantic import TypeAdapter, ValidationError

from sandbox.world import ORGANIZATION

Json = dict[str, Any]
JSON_OBJECT = TypeAdapter(Json)

APP = "AEARMARK"
BOT = "BEARMARK"
BOT_USER = "UEARMARK"
BOT_NAME = "Earmark"
COMMAND = "/earmark"
DOMAIN = "sandbox"
ENTERPRISE = {"id": ORGANIZATION, "name": "Sandbox Group"}
IN_ENTERPRISE = {f"enterprise_{name}": value for name, value in ENTERPRISE.items()}


class ApiError(Exception):
    """What the app gets from the Web API as `{"ok": false, "error": ...}`."""

    def __init__(self, error: str, **details: Any) -> None:
        super().__init__(error)
        self.body: Json = {"ok": False, "error": error, **details}


class Impossible(Exception):
    """Something a person tried through the control API that could not be done."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def json_object(body: bytes) -> Json:
    try:
        return JSON_OBJECT.validate_json(body)
    except ValidationError:
        raise ApiError("invalid_json") from None
