"""Choosing the reader that the settings ask for."""

from functools import partial

from bot.assistant.reader.builtin import BuiltinReader
from bot.home.settings import Secrets, Settings
from bot.purchase.cart.request import Reader
from commerce.merchants.browser.facts import Choose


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


def chooser_for(settings: Settings, secrets: Secrets) -> Choose | None:
    choose = getattr(reader_for(settings, secrets), "choose", None)
    return partial(choose, settings.private_words()) if choose else None
