"""The jobs that draw cards and send notices. Both work from stored state, and can run again."""

from contextlib import suppress

from sqlalchemy import select

from bot.home.settings import Settings
from bot.logs import log
from bot.purchase import snapshot as snapshots
from bot.purchase.market import Market
from bot.purchase.notices import Audience, Notice
from bot.purchase.snapshot import Snapshot
from bot.purchase.states import State
from bot.purchase.store import Store
from bot.purchase.tables import notices
from bot.runtime.jobs import Job
from bot.slack.api import SlackApi, SlackRefused
from bot.slack.spend import views as spend_views
from bot.slack.tables import surfaces
from bot.slack.views import blocks, card
from bot.slack.views.blocks import Message
from ledger.values.canonical import canonical, now, sha256, timestamp

CARD = "card"
UNREACHABLE = ("channel_not_found", "not_in_channel", "is_archived", "restricted_action")
GONE = ("message_not_found", "cant_update_message", "edit_window_closed")


class Delivery:
    def __init__(self, store: Store, settings: Settings, market: Market, api: SlackApi) -> None:
        self._store, self._settings, self._market = store, settings, market
        self._api = api

    def draw(self, job: Job) -> None:
        snapshot = snapshots.take(self._store, self._settings, self._market, job.subject)
        purchase = snapshot.purchase
        with self._store.database.read() as connection:
            drawn = select(surfaces.c.name).where(surfaces.c.purchase == purchase.id)
            names = dict.fromkeys([CARD, *connection.scalars(drawn), *_needed(snapshot)])
        views = spend_views if purchase.draft.spend else card
        for name in names:
            kind, revision, person = (name + "::").split(":")[:3]
            audience = Audience(person=person)
            if kind == CARD:
                audience, message = Audience.thread_of(purchase), views.card(snapshot)
            elif kind == "task":
                message = spend_views.task(snapshot, person, int(revision))
            elif kind == "payer":
                message = card.for_payer(snapshot, int(revision))
            else:
                message = views.for_approver(snapshot, person, int(revision))
            try:
                self.keep_showing(purchase.id, name, audience, message)
            except SlackRefused as refusal:
                log.error("slack.refused", code=refusal.code, surface=kind)

    def keep_showing(
        self, subject: str, name: str, audience: Audience, message: Message
    ) -> tuple[str, str]:
        """Post this message, or bring it up to date. Returns its channel and ts."""
        this = (surfaces.c.purchase == subject) & (surfaces.c.name == name)
        digest = sha256(canonical({"text": message.text, "blocks": message.blocks}))
        with self._store.database.read() as connection:
            row = connection.execute(select(surfaces).where(this)).first()
        if row and row.drawn == digest:
            return row.channel, row.ts
        if row is None:
            with self._store.database.write() as transaction:
                transaction.insert_new(surfaces, purchase=subject, name=name, channel="")
        place = self._update(row.channel, row.ts, message) if row and row.ts else None
        channel, ts = place or self._post(
            audience, message, f"{subject}:{name}", bool(row and not row.ts)
        )
        with self._store.database.write() as transaction:
            values = {"channel": channel, "ts": ts, "drawn": digest}
            transaction.connection.execute(surfaces.update().where(this), values)
        return channel, ts

    def notify(self, job: Job) -> None:
        this = notices.c.id == job.subject
        with self._store.database.write() as transaction:
            row = transaction.connection.execute(select(notices).where(this)).first()
            transaction.connection.execute(
                notices.update().where(this), {"tried_at": timestamp(now())}
            )
        if row is None or row.sent_at:
            return
        notice = Notice.from_stored(row.body, self._store.journal.keys)
        audience, message = (
            notice.audience,
            blocks.notice(notice, notice.audience.merchant(self._market)),
        )
        channel = ts = None
        try:
            if not self._whispered(audience, message):
                to = audience if audience.visibility == "public" else audience.directly()
                channel, ts = self._post(to, message, row.id, row.tried_at is not None)
        except SlackRefused as refusal:
            log.warning("slack.refused", code=refusal.code, surface="notice")
        with self._store.database.write() as transaction:
            values = {"sent_at": timestamp(now()), "channel": channel, "ts": ts}
            transaction.connection.execute(notices.update().where(this), values)

    def _whispered(self, audience: Audience, message: Message) -> bool:
        if audience.visibility == "private" and audience.channel:
            where = {"channel": audience.channel, "thread_ts": audience.thread}
            with suppress(SlackRefused):
                self._api.show("chat_postEphemeral", message, user=audience.person, **where)
                return True
        return False

    def _update(self, channel: str, ts: str, message: Message) -> tuple[str, str] | None:
        """None if the message is gone, and must be posted again."""
        try:
            self._api.show("chat_update", message, channel=channel, ts=ts)
        except SlackRefused as refusal:
            if refusal.code not in GONE + UNREACHABLE:
                raise
            return None
        return channel, ts

    def _post(
        self, audience: Audience, message: Message, tag: str, tried_before: bool
    ) -> tuple[str, str]:
        """Where Earmark cannot post, the person gets it as a direct message."""
        if channel := audience.channel:
            try:
                return channel, self._api.post(channel, audience.thread, message, tag, tried_before)
            except SlackRefused as refusal:
                if refusal.code not in UNREACHABLE:
                    raise
        channel = self._api.direct_channel(audience.person)
        return channel, self._api.post(channel, None, message, tag, tried_before)


def _needed(snapshot: Snapshot) -> list[str]:
    """A private copy, and so a ping, for each person who must act now."""
    purchase, record = snapshot.purchase, snapshot.record
    if purchase.state == State.REVIEW and purchase.requester in record.approved_by.values():
        return [f"approver:{purchase.revision}:{person}" for person in snapshot.eligible]
    if purchase.draft.spend:
        return spend_views.needed(snapshot)
    if purchase.state == State.APPROVED or purchase.funding:
        return [f"payer:{purchase.revision}:{purchase.requester}"]
    return []
