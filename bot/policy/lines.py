"""Which line of a TOML file a setting is on.

tomllib keeps no positions. A setting's line is the end of the shortest beginning of the file that
holds it, so the parser itself is asked, and no second reader of TOML can disagree with it.
"""

import tomllib
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

# What can be left open at the end of a line: a list, a stage's list inside one, or a long string.
CLOSERS = ("", "]", "]}", "]}]", "]}]}]", '"""', "'''")


def line_of(text: str, path: Sequence[int | str]) -> int | None:
    """For a setting that is missing, the line of the table that should have it, if there is one."""
    lines = text.split("\n")
    wanted = _depth(tomllib.loads(text), path)
    if wanted == 0:
        return None
    counts = range(len(lines) + 1)
    return bisect_left(counts, wanted, key=lambda count: _depth(_beginning(lines, count), path))


def _beginning(lines: list[str], count: int) -> dict[str, Any]:
    for end in range(count, 0, -1):
        for closer in CLOSERS:
            try:
                return tomllib.loads("\n".join([*lines[:end], closer]))
            except tomllib.TOMLDecodeError:
                continue
    return {}


def _depth(value: Any, path: Sequence[int | str]) -> int:
    """How many steps of the path exist."""
    depth = 0
    for step in path:
        if isinstance(value, dict) and step == 0:
            # One table was written where a list of them may be.
            depth += 1
        elif (isinstance(value, dict) and step in value) or (
            isinstance(value, list) and isinstance(step, int) and step < len(value)
        ):
            value, depth = value[step], depth + 1  # type: ignore[index]
        else:
            break
    return depth
