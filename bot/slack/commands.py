"""The words after /earmark that are not a request. Each is answered privately."""

from collections.abc import Callable

from bot.messages import said
from bot.purchase import chasing, connecting, memory, standing
from bot.purchase.conversation import help_buttons
from bot.purchase.notices import Button, Row
from bot.recovery import commands as pausing
from bot.slack import aftercare, finance
from bot.slack.incoming import Act


def explain(act: Act) -> None:
    act.desk.notices.tell(
        act.transaction, act.audience, said("help.text"), buttons=help_buttons(act.audience)
    )


def wallet(act: Act) -> None:
    connecting.request(act.desk, act.transaction, act.audience, "show")


def preferences(act: Act) -> None:
    rows = [
        Row(line=memory.describe(preference), buttons=(_button("forget_preference", str(number)),))
        for number, preference in memory.listed(act.transaction.connection, act.person).items()
    ]
    heading = said("preference.heading" if rows else "preference.none")
    act.desk.notices.tell(act.transaction, act.audience, heading, *rows)


def standing_orders(act: Act) -> None:
    standing.show(act.desk, act.transaction, act.audience, said("standing.heading"))


def home_address(act: Act) -> None:
    button = _button("edit_address", act.audience.language)
    act.desk.notices.tell(act.transaction, act.audience, said("address.about"), buttons=(button,))


def away(act: Act) -> None:
    chasing.set_away(act.desk, act.transaction, act.audience, away=True)


def back(act: Act) -> None:
    chasing.set_away(act.desk, act.transaction, act.audience, away=False)


def _button(action: str, value: str) -> Button:
    return Button(label=said(f"button.{action}"), action=action, value=value)


COMMANDS: dict[str, Callable[[Act], None]] = {
    **dict.fromkeys(("", "help", "帮助"), explain),
    **dict.fromkeys(("wallet", "钱包"), wallet),
    **dict.fromkeys(("address", "地址"), home_address),
    **dict.fromkeys(("away", "休假"), away),
    **dict.fromkeys(("back", "销假"), back),
    **dict.fromkeys(("prefs", "preferences", "偏好"), preferences),
    **dict.fromkeys(("standing", "standing orders", "定期"), standing_orders),
}


def named(text: str) -> Callable[[Act], None] | None:
    words = " ".join(text.casefold().strip(" .!?。！？").split())
    fixed = COMMANDS.get(words) or aftercare.COMMANDS.get(words)
    return fixed or finance.command(text) or pausing.named(text)
