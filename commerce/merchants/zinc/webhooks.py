"""Zinc's webhooks. One is only ever a hint to read its order again."""

import hmac
import json


def is_signed(body: bytes, signature: str, secret: str) -> bool:
    expected = hmac.new(secret.encode(), body, "sha256").hexdigest()
    return hmac.compare_digest(expected.encode(), signature.strip().lower().encode())


def order_named(body: bytes) -> str | None:
    try:
        order_id = json.loads(body)["order_id"]
    except (ValueError, KeyError, TypeError):
        return None
    return order_id if isinstance(order_id, str) and order_id.isprintable() else None
