"""Reading the public surface from outside, in the form that surface.json keeps it."""

import json
import re
import string
import tomllib
from pathlib import Path

import httpx
import yaml

from tests.support.processes import WAIT_SECONDS

ROOT = Path(__file__).parents[2]
OPTION_ROW = re.compile(r"^\W*?\s(--?[a-z].*?)\s+(?:<(.*?)>|[A-Z][A-Z=.]+)(.*)", re.MULTILINE)


def options(help_text):
    """Each flag; each of its choices as `--flag=choice`; and its variable as `--flag=$NAME`."""
    found = []
    for names, kind, meaning in OPTION_ROW.findall(help_text):
        choices = kind.split("|") if "|" in kind else []
        variables = [f"${name}" for name in re.findall(r"env var: (\w+)", meaning)]
        for flag in re.findall(r"--?[a-z][\w-]*", names):
            found += [flag, *(f"{flag}={value}" for value in choices + variables)]
    return found


def fields(value, path=""):
    """The path and type of everything in some JSON. A null may become anything."""
    found = {path} if value is None else {path, f"{path}: {type(value).__name__}"}
    if isinstance(value, dict):
        found = found.union(*(fields(one, f"{path}.{name}") for name, one in value.items()))
    if isinstance(value, list):
        found = found.union(*(fields(one, f"{path}[]") for one in value))
    return found


def printed_fields(text):
    """For one JSON value, or one a line."""
    lines = [text] if text.startswith("{\n") else text.splitlines()
    return set().union(*(fields(json.loads(line)) for line in lines))


def answer(server, route):
    """The status of a call with no signature, and the fields or metrics in its answer."""
    method, path = route.split()
    base = server.operations_url if path == "/metrics" else server.url
    reply = httpx.request(method, base + path, timeout=WAIT_SECONDS)
    found = {f"status {reply.status_code}"}
    if path == "/metrics":
        return found | set(
            re.findall(r"^# TYPE (earmark_\w+(?<!_created) \w+)", reply.text, re.MULTILINE)
        )
    return found | (fields(reply.json()) if reply.is_success else set())


def messages():
    """Each key, with the parameters that its sentence needs."""
    return {
        f"{section}.{name}": {field for _, field, *_ in string.Formatter().parse(text) if field}
        for file in sorted((ROOT / "bot").glob("**/en/*.toml"))
        for section, texts in tomllib.loads(file.read_text(encoding="utf-8")).items()
        for name, text in texts.items()
    }


def manifest():
    app = yaml.safe_load((ROOT / "manifest.yml").read_text(encoding="utf-8"))
    return {
        "scopes": app["oauth_config"]["scopes"]["bot"],
        "events": app["settings"]["event_subscriptions"]["bot_events"],
        "commands": [one["command"] for one in app["features"]["slash_commands"]],
    }
