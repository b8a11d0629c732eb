"""Commands that are imported only when they are run or listed.

All of them together take seconds to import, and over 100 MB that a report could use.
"""

from collections import UserDict
from importlib import import_module
from typing import Any

import typer
from typer.core import TyperGroup
from typer.main import get_group


class _Commands(UserDict[str, Any]):
    """By name, `module` whose `app` holds the command, or `module:attribute` that is it."""

    def __getitem__(self, name: str) -> Any:
        module, _, attribute = self.data[name].partition(":")
        found, holder = getattr(import_module(module), attribute or "app"), typer.Typer()
        if not attribute:
            holder.add_typer(found)
        elif isinstance(found, typer.Typer):
            holder.add_typer(found, name=name)
        else:
            holder.command(name)(found)
        return get_group(holder).commands[name]


def lazy_app(places: dict[str, str], help: str) -> typer.Typer:
    class Group(TyperGroup):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options)
            self.commands = _Commands(places)

    app = typer.Typer(
        cls=Group,
        help=help,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    # Without a callback or a command, Typer sees nothing to run.
    app.callback()(lambda: None)
    return app
