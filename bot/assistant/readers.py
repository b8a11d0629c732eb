"""Choosing the reader that the settings ask for."""

from bot.assistant.reader.builtin import BuiltinReader
from bot.home.settings import Secrets, Settings
from bot.purchase.cart.request import Reader


def reader_for(settings: Settings, secrets: Secrets) -> Reader:
    model, key = settings.model, secrets.openai_api_key.get_secret_value()
    if not model.name or not (key or model.base_url):
        return BuiltinReader()
    # The SDK takes a second to import, which only a configured model should cost.
    from bot.assistant.model.reader import ModelReader

    return ModelReader(
        model=model.name,
        api_key=key or "none",
        base_url=model.base_url,
        timeout_seconds=model.timeout_seconds,
    )
