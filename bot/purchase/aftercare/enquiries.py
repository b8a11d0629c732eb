"""Messages about an order that has been sent."""

from bot.messages import said
from bot.purchase.desk import Desk
from bot.purchase.notices import Refused
from bot.purchase.turn import Turn
from ledger.database import Transaction


def respond(desk: Desk, transaction: Transaction, turn: Turn) -> None:
    desk.notices.tell(transaction, turn.audience.privately(), said("notice.see_card"))


def cancel(desk: Desk, transaction: Transaction, turn: Turn) -> None:
    """For "cancel" when the speaker has no open cart here."""
    sent = any(purchase.requester == turn.person for purchase in turn.about)
    raise Refused(said("refused.already_sent" if sent else "refused.no_cart"))
