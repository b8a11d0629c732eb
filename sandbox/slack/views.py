"""Each person's open forms and App Home, and the trigger ids that let an app open a form."""

import secrets
import time
from collections import defaultdict
from typing import Any

from sandbox.slack.api import Scopes
from sandbox.slack.blocks import accept_view, controls, invalid
from sandbox.slack.schema import Home, Modal
from sandbox.slack.wire import APP, BOT, ApiError, Json
from sandbox.world import TEAM, World

TRIGGER_SECONDS = 3.0
STACK_LIMIT = 3
IDENTITY = ("id", "root_view_id", "previous_view_id")


class Views:
    def __init__(self, world: World, scopes: Scopes) -> None:
        self._world = world
        self._scopes = scopes
        self.trigger_seconds = TRIGGER_SECONDS
        self.stacks: defaultdict[str, list[Json]] = defaultdict(list)
        self.homes: dict[str, Json] = {}
        self._triggers: dict[str, tuple[str, float]] = {}
        self._exchanged: set[str] = set()

    def form(self, user: str) -> Json | None:
        return self.stacks[user][-1] if self.stacks[user] else None

    def trigger(self, user: str) -> str:
        trigger_id = f"{len(self._triggers) + 1}.{secrets.token_hex(16)}"
        self._triggers[trigger_id] = (user, time.monotonic())
        return trigger_id

    def open(self, arguments: Json) -> Json:
        view = self._accept(arguments.get("view"), Modal)
        self.stacks[self._exchange(arguments)] = [view]
        return {"view": view}

    def push(self, arguments: Json) -> Json:
        return {"view": self.stack(self._exchange(arguments), arguments.get("view"))}

    def stack(self, user: str, view: Any) -> Json:
        stack = self.stacks[user]
        if not stack:
            raise ApiError("not_found")
        if len(stack) >= STACK_LIMIT:
            raise ApiError("push_limit_reached")
        below = {"root_view_id": stack[0]["id"], "previous_view_id": stack[-1]["id"]}
        stack.append(self._accept(view, Modal) | below)
        return stack[-1]

    def update(self, arguments: Json) -> Json:
        name, argument = ("id", "view_id") if "view_id" in arguments else ("external_id",) * 2
        for stack in self.stacks.values():
            for index, old in enumerate(stack):
                if old[name] and old[name] == arguments.get(argument):
                    stack[index] = self._replacement(old, arguments, Modal)
                    return {"view": stack[index]}
        raise ApiError("not_found")

    def publish(self, arguments: Json) -> Json:
        user = arguments.get("user_id", "")
        if user not in self._world.people:
            raise ApiError("invalid_arguments")
        self.homes[user] = self._replacement(self.homes.get(user), arguments, Home)
        return {"view": self.homes[user]}

    def dismiss(self, user: str, view_id: str) -> None:
        self.stacks[user] = [view for view in self.stacks[user] if view["id"] != view_id]

    def _accept(self, view: Any, shape: type[Modal] | type[Home]) -> Json:
        accepted = accept_view(view, shape)
        kinds = {element["type"] for _, element in controls(accepted["blocks"])}
        if "file_input" in kinds and not self._scopes.use("files:read"):
            problem = "`file_input` needs the files:read scope [json-pointer:/view]"
            raise invalid("invalid_arguments", [problem])
        return _stored(accepted)

    def _replacement(
        self, old: Json | None, arguments: Json, shape: type[Modal] | type[Home]
    ) -> Json:
        view = self._accept(arguments.get("view"), shape)
        if not old:
            return view
        if arguments.get("hash") not in (None, old["hash"]):
            raise ApiError("hash_conflict")
        return view | {name: old[name] for name in IDENTITY}

    def _exchange(self, arguments: Json) -> str:
        trigger_id = arguments.get("trigger_id", "")
        if trigger_id not in self._triggers:
            raise ApiError("invalid_trigger_id")
        if trigger_id in self._exchanged:
            raise ApiError("exchanged_trigger_id")
        user, issued = self._triggers[trigger_id]
        if time.monotonic() - issued >= self.trigger_seconds:
            raise ApiError("expired_trigger_id")
        self._exchanged.add(trigger_id)
        return user


def _stored(view: Json) -> Json:
    view_id = f"V{secrets.token_hex(5).upper()}"
    defaults = {"private_metadata": "", "callback_id": "", "external_id": ""}
    return (
        defaults
        | view
        | {"id": view_id, "root_view_id": view_id, "previous_view_id": None}
        | {"team_id": TEAM, "app_id": APP, "bot_id": BOT}
        | {"hash": secrets.token_hex(8), "state": {"values": {}}}
    )
