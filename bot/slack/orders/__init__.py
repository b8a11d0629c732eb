"""Slack's side of an order that has been sent."""

from collections.abc import Callable
from functools import partial

from bot.integrations.zinc.webhook import routes
from bot.purchase.desk import Desk
from bot.purchase.order import answers, tracking
from bot.runtime.jobs import Job
from bot.slack.api import SlackApi
from bot.slack.orders.actions import COMMANDS, PURCHASE_ACTIONS
from bot.slack.orders.card import card_blocks
from bot.slack.orders.forms import FORM_CHECKS, OPENERS
from bot.slack.orders.outdating import mark_outdated

__all__ = [
    "COMMANDS", "FORM_CHECKS", "OPENERS", "PURCHASE_ACTIONS", "card_blocks", "jobs", "routes",
]  # fmt: skip


def jobs(desk: Desk, api: SlackApi) -> dict[str, Callable[[Job], None]]:
    return {
        answers.ANSWER: partial(answers.answer, desk),
        tracking.OUTDATE: partial(mark_outdated, desk, api),
    }
