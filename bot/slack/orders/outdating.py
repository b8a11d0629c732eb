"""Marking an answer whose order has moved on since."""

from sqlalchemy import select

from bot.logs import log
from bot.messages import phrase
from bot.purchase.desk import Desk
from bot.purchase.notices import Notice
from bot.purchase.tables import notices
from bot.runtime.jobs import Job, TryLater
from bot.slack.api import SlackApi, SlackRefused
from bot.slack.views import blocks


def mark_outdated(desk: Desk, api: SlackApi, job: Job) -> None:
    with desk.database.read() as connection:
        row = connection.execute(select(notices).where(notices.c.id == job.subject)).one()
    if row.sent_at is None:
        raise TryLater("the answer has not been sent yet")
    # A private answer cannot be edited, and an erased one is not drawn again.
    if not row.ts or not row.body:
        return
    answer = Notice.from_stored(row.body, desk.journal.keys)
    marked = Notice(audience=answer.audience, lines=(phrase("after.outdated"), *answer.lines))
    try:
        api.show("chat_update", blocks.notice(marked), channel=row.channel, ts=row.ts)
    except SlackRefused as refusal:
        log.warning("slack.refused", code=refusal.code, surface="answer")
