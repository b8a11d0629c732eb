"""One thing that a person said, with what the chat knows about where they said it."""

from dataclasses import dataclass
from zoneinfo import ZoneInfo

from bot.assistant.spending import Attachment
from bot.purchase.cart.draft import Draft
from bot.purchase.cart.request import Request
from bot.purchase.notices import Audience
from bot.purchase.purchase import Purchase
from bot.purchase.trace import Decision


@dataclass(frozen=True)
class Turn:
    # The same for a repeat of the same message.
    origin: str
    workspace: str
    time_zone: ZoneInfo
    # The speaker, and where a reply goes.
    audience: Audience
    request: Request
    text: str = ""
    # How the words were read, for the decision log.
    reading: tuple[Decision, ...] = ()
    # Said to Earmark, and not merely in one of its threads.
    addressed: bool = True
    in_thread: bool = False
    # The purchases that it could be about, newest first.
    about: tuple[Purchase, ...] = ()
    attachment: Attachment | None = None

    @property
    def person(self) -> str:
        return self.audience.person

    def new_purchase(self, draft: Draft) -> Purchase:
        return Purchase(
            origin=self.origin,
            workspace=self.workspace,
            requester=self.person,
            channel=self.audience.channel or self.person,
            thread=self.audience.thread,
            language=self.request.language,
            time_zone=self.time_zone,
            draft=draft,
        )
