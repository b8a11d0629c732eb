"""Slack's side of an order that has been sent."""

from collections.abc import Callable

from starlette.routing import Route

from bot.purchase.desk import Desk
from bot.purchase.jobs import Job
from bot.purchase.snapshot import Snapshot
from bot.slack.api import SlackApi
from bot.slack.incoming import Act, Opener, PurchaseAction
from bot.slack.views.voice import Voice
from ledger.canonical import Json

PURCHASE_ACTIONS: dict[str, PurchaseAction] = {}
OPENERS: dict[str, Opener] = {}
# Each raises forms.Invalid for answers that should keep its form open.
FORM_CHECKS: dict[str, Callable[[dict[str, str]], object]] = {}
COMMANDS: dict[str, Callable[[Act], None]] = {}


def card_blocks(voice: Voice, snapshot: Snapshot) -> list[Json]:
    return []


def jobs(desk: Desk, api: SlackApi) -> dict[str, Callable[[Job], None]]:
    return {}


def routes(desk: Desk, webhook_secret: str) -> list[Route]:
    return []
