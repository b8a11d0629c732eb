"""Every way in which an order can differ from the intent that was approved."""

from enum import StrEnum

from ledger.values.canonical import Value, timestamp
from ledger.values.cart import Line, Order
from ledger.values.intent import Intent


class Reason(StrEnum):
    NOT_CURRENT = "not_current"
    NOT_APPROVED = "not_approved"
    EXPIRED = "expired"
    WRONG_MODE = "wrong_mode"
    BLOCKED = "blocked"
    PAUSED = "paused"
    ALREADY_AUTHORIZED = "already_authorized"
    MERCHANT_CHANGED = "merchant_changed"
    CURRENCY_CHANGED = "currency_changed"
    ADDRESS_CHANGED = "address_changed"
    PAYEE_CHANGED = "payee_changed"
    LINE_UNAVAILABLE = "line_unavailable"
    LINE_ADDED = "line_added"
    ITEM_CHANGED = "item_changed"
    QUANTITY_CHANGED = "quantity_changed"
    PRICE_ROSE = "price_rose"
    FEE_ROSE = "fee_rose"
    TOTAL_OVER_CEILING = "total_over_ceiling"
    CHARGE_OVER_CEILING = "charge_over_ceiling"
    ARRIVES_LATE = "arrives_late"
    DOCUMENT_CHANGED = "document_changed"
    OUTSIDE_TERM = "outside_term"


class Difference(Value):
    reason: Reason
    # The title of the line concerned.
    line: str | None = None
    approved: int | str | None = None
    found: int | str | None = None


def differences(intent: Intent, order: Order) -> list[Difference]:
    """Tax and shipping may move under the ceiling, and a lower price passes. Nothing else may."""
    found = _line_differences(intent.lines, order.lines)

    def differs(reason: Reason, approved: int | str | None, now: int | str | None) -> None:
        found.append(Difference(reason=reason, approved=approved, found=now))

    if order.merchant != intent.merchant:
        differs(Reason.MERCHANT_CHANGED, intent.merchant, order.merchant)
    if order.currency != intent.currency:
        differs(Reason.CURRENCY_CHANGED, intent.currency, order.currency)
    if order.address != intent.address:
        differs(Reason.ADDRESS_CHANGED, None, None)
    if order.payee != intent.payee:
        differs(Reason.PAYEE_CHANGED, intent.payee.id, order.payee.id)
    if order.document != intent.document or (intent.basis == "document" and not order.document):
        differs(Reason.DOCUMENT_CHANGED, intent.document, order.document)
    if order.fee > intent.fee:
        differs(Reason.FEE_ROSE, intent.fee, order.fee)
    if order.known_total > intent.ceiling:
        differs(Reason.TOTAL_OVER_CEILING, intent.ceiling, order.known_total)
    if order.charge > intent.ceiling:
        differs(Reason.CHARGE_OVER_CEILING, intent.ceiling, order.charge)
    if intent.deliver_by and order.arrives_by and order.arrives_by > intent.deliver_by:
        differs(Reason.ARRIVES_LATE, timestamp(intent.deliver_by), timestamp(order.arrives_by))
    return found


def _line_differences(approved: tuple[Line, ...], offered: tuple[Line, ...]) -> list[Difference]:
    found: list[Difference] = []
    unmatched = list(offered)
    for line in approved:
        same = [other for other in unmatched if other.product_id == line.product_id]
        # One product can be on two lines, in two variants.
        now = min(same, key=lambda other: other.variant != line.variant, default=None)
        if now is None:
            found.append(Difference(reason=Reason.LINE_UNAVAILABLE, line=line.title))
            continue
        unmatched.remove(now)
        compared: list[tuple[Reason, int | str | None, int | str | None]] = [
            (Reason.ITEM_CHANGED, getattr(line, field), getattr(now, field))
            for field in ("title", "url", "variant", "condition", "note")
        ]
        compared.append((Reason.QUANTITY_CHANGED, line.quantity, now.quantity))
        if now.unit_price > line.unit_price:
            compared.append((Reason.PRICE_ROSE, line.unit_price, now.unit_price))
        found += [
            Difference(reason=reason, line=line.title, approved=before, found=after)
            for reason, before, after in compared
            if before != after
        ]
    return found + [Difference(reason=Reason.LINE_ADDED, line=line.title) for line in unmatched]
