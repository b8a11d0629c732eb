"""What finance does from Slack, and what everyone else may see of the books."""

from collections.abc import Callable
from functools import partial

from bot.purchase.desk import Desk
from bot.runtime.jobs import Job
from bot.slack.api import SlackApi
from bot.slack.finance import digest
from bot.slack.finance.digest import schedule
from bot.slack.finance.forms import FORM_CHECKS, form_for
from bot.slack.finance.routing import action, as_receipt, carry_out, command
from bot.slack.finance.task import TASK

__all__ = ["FORM_CHECKS", "action", "as_receipt", "command", "form_for", "jobs", "schedule"]


def jobs(desk: Desk, api: SlackApi) -> dict[str, Callable[[Job], None]]:
    return {TASK: partial(carry_out, desk, api), digest.DIGEST: partial(digest.send, desk)}
