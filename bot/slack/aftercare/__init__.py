"""Slack's side of an order that has been sent."""

from collections.abc import Callable
from functools import partial

from bot.purchase.aftercare import answering, watching
from bot.purchase.desk import Desk
from bot.purchase.jobs import Job
from bot.slack.aftercare.actions import COMMANDS, PURCHASE_ACTIONS
from bot.slack.aftercare.card import card_blocks
from bot.slack.aftercare.forms import FORM_CHECKS, OPENERS
from bot.slack.aftercare.outdating import mark_outdated
from bot.slack.aftercare.webhook import routes
from bot.slack.api import SlackApi

__all__ = [
    "COMMANDS", "FORM_CHECKS", "OPENERS", "PURCHASE_ACTIONS", "card_blocks", "jobs", "routes",
]  # fmt: skip


def jobs(desk: Desk, api: SlackApi) -> dict[str, Callable[[Job], None]]:
    return {
        answering.ANSWER: partial(answering.answer, desk),
        watching.OUTDATE: partial(mark_outdated, desk, api),
    }
