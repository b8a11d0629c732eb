"""Choosing the reader that the settings ask for."""

from bot.dialogue.builtin import BuiltinReader
from bot.dialogue.request import Reader
from bot.settings import Secrets, Settings


def reader_for(settings: Settings, secrets: Secrets) -> Reader:
    model, key = settings.model, secrets.openai_api_key.get_secret_value()
    if not model.name or not (key or model.base_url):
        return BuiltinReader()
    # The SDK takes a second to import, which only a configured model should cost.
    from bot.dialogue.model import ModelReader

    return ModelReader(
        model=model.name,
        api_key=key or "none",
        base_url=model.base_url,
        timeout_seconds=model.timeout_seconds,
    )


def private_words(settings: Settings) -> list[str]:
    """What must be struck from a message before it is stored or read."""
    parts = [(office.line1, office.line2, office.phone) for office in settings.offices]
    return [text for texts in parts for text in texts if text]
