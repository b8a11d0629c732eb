"""A person, as named in an option."""

from bot.home.folder import HomeError
from bot.home.settings import Settings
from bot.typed import person_id, plain


def member_id(typed: str) -> str:
    """From an id, a mention or a profile's link. An id is also taken in small letters."""
    try:
        return person_id(typed)
    except ValueError:
        return plain(typed).strip("<@> ").upper()


def finance_member(typed: str, settings: Settings) -> str:
    if (person := member_id(typed)) not in settings.finance.members:
        raise HomeError(f"{person} is not in finance.members")
    return person
