"""The words after /earmark that are not a request. Each is answered privately."""

from collections.abc import Callable

from bot.assistant import memory, standing_orders
from bot.assistant.conversation import help_buttons
from bot.integrations.link import connections
from bot.messages import phrase
from bot.purchase.approval import reminders
from bot.purchase.notices import Button, Row
from bot.recovery import commands as pausing
from bot.slack import finance, orders
from bot.slack.incoming import Act


def explain(act: Act) -> None:
    act.desk.notices.tell(
        act.transaction, act.audience, phrase("help.text"), buttons=help_buttons(act.audience)
    )


def wallet(act: Act) -> None:
    connections.request(act.desk, act.transaction, act.audience, "show")


def preferences(act: Act) -> None:
    rows = [
        Row(line=memory.describe(preference), buttons=(_button("forget_preference", str(number)),))
        for number, preference in memory.listed(act.transaction.connection, act.person).items()
    ]
    heading = phrase("preference.heading" if rows else "preference.none")
    act.desk.notices.tell(act.transaction, act.audience, heading, *rows)


def list_standing(act: Act) -> None:
    standing_orders.show(act.desk, act.transaction, act.audience, phrase("standing.heading"))


def home_address(act: Act) -> None:
    button = _button("edit_address", act.audience.language)
    act.desk.notices.tell(act.transaction, act.audience, phrase("address.about"), buttons=(button,))


def away(act: Act) -> None:
    reminders.set_away(act.desk, act.transaction, act.audience, away=True)


def back(act: Act) -> None:
    reminders.set_away(act.desk, act.transaction, act.audience, away=False)


def _button(action: str, value: str) -> Button:
    return Button(label=phrase(f"button.{action}"), action=action, value=value)


COMMANDS: dict[str, Callable[[Act], None]] = {
    **dict.fromkeys(("", "help", "帮助"), explain),
    **dict.fromkeys(("wallet", "钱包"), wallet),
    **dict.fromkeys(("address", "地址"), home_address),
    **dict.fromkeys(("away", "休假"), away),
    **dict.fromkeys(("back", "销假"), back),
    **dict.fromkeys(("prefs", "preferences", "偏好"), preferences),
    **dict.fromkeys(("standing", "standing orders", "定期"), list_standing),
}


def named(text: str) -> Callable[[Act], None] | None:
    words = " ".join(text.casefold().strip(" .!?。！？").split())
    fixed = COMMANDS.get(words) or orders.COMMANDS.get(words)
    return fixed or finance.command(text) or pausing.named(text)
