"""Slack's side of a purchase from a web shop."""

from collections.abc import Callable

from bot.purchase.desk import Desk
from bot.purchase.jobs import Job
from bot.slack.api import SlackApi


def jobs(desk: Desk, api: SlackApi) -> dict[str, Callable[[Job], None]]:
    return {}
