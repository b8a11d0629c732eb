"""The name of a policy's contents, which each intent records."""

import json
from decimal import Decimal

from bot.policy.settings import PolicySettings
from ledger.values.canonical import sha256
from ledger.values.intent import SHORT_HASH_LENGTH


def version(policy: PolicySettings) -> str:
    """It changes with any setting, and not with comments, layout, or 50 written as 50.00."""
    text = json.dumps(policy.model_dump(exclude_defaults=True), default=_as_text)
    return sha256(text.encode())[:SHORT_HASH_LENGTH]


def _as_text(value: object) -> str:
    return str(value.normalize() if isinstance(value, Decimal) else value)
