"""An entry in plain words. The text may hold anything a merchant wrote: escape it where shown."""

import json
from datetime import datetime, tzinfo

from ledger.books.accounts import REFUND_DUE
from ledger.journal.entry import SYSTEM, Entry
from ledger.journal.entry_types import EntryType
from ledger.values.canonical import Json
from ledger.values.cart import Line, Order
from ledger.values.intent import SHORT_HASH_LENGTH, Intent
from ledger.values.money import show

EXCEPTIONS = {
    "unauthorized_charge": "a charge beyond what was authorized",
    "above_ceiling": "the final cost is above the ceiling",
    "unexpected_refund": "more came back than was due",
    "unknown_payment": "it is not known whether the payment went through",
    "order_after_end": "an order turned up after the purchase had ended",
    "unsettled_order": "the order has not settled",
    "refund_overdue": "a refund is overdue",
    "lines_differ": "what was bought differs from what was approved",
    "cancelled_but_delivered": "the merchant says cancelled, and the carrier says delivered",
    "tracking_mismatch": "a tracking number does not belong to the order",
    "credit_not_located": "a return was credited, and the money has not been found",
    "balance_differs": "Zinc's balance differs from the ledger",
    "unapproved_hold": "Stripe approved a charge that Earmark did not",
    "card_amount_changed": "Stripe changed the amount of a booked transaction",
    "unassigned_card_money": "money moved on a card that Earmark did not make",
    "forgotten_payment": "a provider shows a payment that the restored ledger had lost",
    "receipt_differs": "what was received differs from what was ordered",
    "received_unexpectedly": "goods came for an order that was cancelled or claimed as lost",
    "request_failed": "a cancellation, return or claim failed",
    "request_stalled": "a cancellation, return or claim is getting no answer",
    "credit_without_amount": "a return is marked as credited, with no amount",
    "order_unreadable": "an order that has not arrived can no longer be read",
    "unpaid_order": "a pay-link order lapsed unpaid, and the shop did not cancel it",
}
_AMOUNT_REASONS = ("price_rose", "fee_rose", "total_over_ceiling", "charge_over_ceiling")


def local(at: str | datetime, zone: tzinfo) -> str:
    moment = datetime.fromisoformat(at) if isinstance(at, str) else at
    return moment.astimezone(zone).strftime("%Y-%m-%d %H:%M:%S %Z")


def exception_text(kind: str) -> str:
    return EXCEPTIONS.get(kind, _words(kind))


def tell(entry: Entry, intent: Intent | None, zone: tzinfo) -> list[str]:
    """One sentence, then any details. `intent` is the purchase's latest at that point."""
    data = entry.data
    if lines := (
        _after_the_order(entry) or _company_money(entry) or _closing(entry) or _running(entry, zone)
    ):
        return lines
    match entry.type:
        case EntryType.INTENT_PROPOSED if intent:
            return _proposed(intent, data["intent_hash"], zone)
        case EntryType.INTENT_APPROVED:
            holds = (show(one.amount, one.currency) for one in entry.postings if one.amount > 0)
            held = [f"The approval is complete: {amount} of budget is held." for amount in holds]
            return [f"{entry.actor} approved intent {_short(data)}.", *held]
        case EntryType.INTENT_SUPERSEDED:
            return [f"{entry.actor} withdrew intent {_short(data)}; its approvals are void."]
        case EntryType.AUTHORIZATION_RELEASED:
            return [
                f"The gate released one payment of {_money(data)} for intent {_short(data)}.",
                *_compared(Order.model_validate(data["order"])),
                "Merchant, currency, address, payee and items matched, no price was higher, "
                "and the total was within the ceiling.",
                f"To be sent by {local(data['send_by'], zone)}.",
            ]
        case EntryType.AUTHORIZATION_REFUSED:
            order = Order.model_validate(data["order"])
            reasons = [_difference(one, order.currency) for one in data["differences"]]
            return [f"The gate refused to pay intent {_short(data)}.", *_compared(order), *reasons]
        case EntryType.AUTHORIZATION_VOIDED if data["proof"] == "never_sent":
            return ["The authorization was voided before it was sent."]
        case EntryType.AUTHORIZATION_VOIDED:
            return [f"The authorization was voided: {data['proof']} shows that nothing was paid."]
        case EntryType.PAYMENT_UNKNOWN:
            return ["The order was sent, and the outcome is not known.", str(data["detail"])]
        case EntryType.PAYMENT_CHARGED:
            return [f"The payment provider confirmed a charge of {_money(data)}.", _reference(data)]
        case EntryType.REFUND_CONFIRMED:
            return [f"The payment provider confirmed a refund of {_money(data)}.", _reference(data)]
        case EntryType.ORDER_FOUND:
            return [f"The merchant confirmed that it has the order, as {data['order_id']}."]
        case EntryType.ORDER_PLACED:
            numbers = [f"Order number {number}." for number in data.get("order_numbers", ())]
            return ["The merchant confirmed that the order is placed.", *numbers]
        case EntryType.PURCHASE_SETTLED if intent:
            return _settled(entry, intent.currency)
        case EntryType.PURCHASE_ENDED:
            ending = f"The purchase ended as {_words(data['state'])}."
            return [ending, f"By {entry.actor}; reason: {_words(data['reason'])}.", *_due(entry)]
        case EntryType.EXCEPTION_RAISED:
            evidence = json.dumps(data["evidence"], ensure_ascii=False)
            return [f"Raised for finance: {exception_text(data['kind'])}.", f"Evidence: {evidence}"]
        case EntryType.EXCEPTION_RESOLVED:
            which = f"the exception of entry {data['exception']}"
            return [f"{entry.actor} closed {which}: {data['reason']}."]
        case EntryType.SERVICE_CHARGED if entry.postings:
            cost = max(entry.postings, key=lambda posting: posting.amount)
            calls = f"Paid look-ups on {data['day']}: {data['calls']}"
            return [f"{calls}, for {show(cost.amount, cost.currency)}."]
    return [f"{entry.actor} recorded {entry.type}."]


def _after_the_order(entry: Entry) -> list[str]:
    data, actor = entry.data, entry.actor
    match entry.type:
        case EntryType.LINK_SENT:
            return [
                f"A link to pay {_money(data)} for order {data['number']} went to the requester."
            ]
        case EntryType.ORDER_SEEN:
            facts = [f"order {data['number']}"] if data["number"] else []
            facts += [_words(data["status"])] if data["status"] else []
            if data["total"] is not None and data["currency"]:
                facts.append(f"total {show(data['total'], data['currency'])}")
            return [f"The shop's {_words(data['proof'])} showed: {', '.join(facts) or 'an order'}."]
        case EntryType.ORDER_RECEIVED if data["problem"]:
            return [f"{actor} reported {sum(data['affected'])} of the goods as {data['problem']}."]
        case EntryType.ORDER_RECEIVED:
            return [f"{actor} confirmed that everything came."]
        case EntryType.REQUEST_MADE if data["kind"] == "cancel":
            return [f"{actor} asked for the order to be cancelled."]
        case EntryType.REQUEST_MADE:
            what = f"a {data['kind']} for {sum(data['quantities'])} of the goods"
            return [f"{actor} asked for {what}: {_words(data['reason'])}."]
        case EntryType.REQUEST_UPDATED:
            return [f"The request of entry {data['request']}: {_words(data['status'])}."]
        case EntryType.RETURN_CREDITED:
            return [f"The merchant credited {_money(data)} for a return."]
        case EntryType.REFUND_CONFIRMED if actor != SYSTEM:
            return [f"{actor} confirmed {_money(data)} back, by hand."]
        case EntryType.PURCHASE_SETTLED if actor != SYSTEM:
            return [f"{actor} gave the merchant's final total by hand."]
    return []


def _company_money(entry: Entry) -> list[str]:
    data, actor = entry.data, entry.actor
    match entry.type:
        case EntryType.BUDGET_SET:
            budget = data["budget"]
            return [
                f"{actor} set the {budget['name']} budget: {_money(budget)} a {budget['period']}."
            ]
        case EntryType.BALANCE_OPENED:
            return [f"{actor} recorded Zinc's opening balance: {_money(data)}."]
        case EntryType.BALANCE_TOPPED_UP | EntryType.BALANCE_ADJUSTED:
            return [f"{actor} recorded {_money(data)} for Zinc's balance.", _reference(data)]
        case EntryType.CARD_ISSUED:
            return ["A single-use card was made for the authorization."]
        case EntryType.CARD_APPROVED:
            return ["Earmark approved a charge on the card."]
        case EntryType.CARD_DECLINED:
            return [f"Earmark declined a card charge: {_words(', '.join(data['reasons']))}."]
        case EntryType.CARD_HOLD:
            return ["Stripe reported on the card's hold. A hold is not a charge."]
        case EntryType.CARD_FINISHED:
            return [f"The card's hold closed, with {_money(data)} captured."]
        case EntryType.CARD_UNASSIGNED:
            return ["Stripe reported money on a card that Earmark did not make."]
    return []


def _closing(entry: Entry) -> list[str]:
    data, actor = entry.data, entry.actor
    match entry.type:
        case EntryType.PURCHASE_RECODED:
            changes = [
                f"{name.capitalize()}: {data[name] or 'none'} (was {before or 'none'})."
                for name, before in data["before"].items()
                if data[name] != before
            ]
            why = [f"Reason: {data['reason']}"] if data["reason"] else []
            return [f"{actor} recoded the purchase.", *changes, *why]
        case EntryType.PURCHASE_BOUGHT_BY_HAND:
            total = show(data["total"], data["currency"])
            return [
                f"{actor} recorded it as bought by hand, for {total}. It did not pass the gate.",
                f"{data['description']}, from {data['merchant']} on {data['bought_on']}.",
                f"Paid by {data['paid_by'] or 'the company'}; budget {data['budget']}.",
            ]
        case EntryType.REIMBURSEMENT_APPROVED:
            return [f"{actor} approved paying {data['person']} back up to {_money(data)}."]
        case EntryType.REIMBURSEMENT_PAID:
            amount, person = show(abs(data["amount"]), data["currency"]), data["person"]
            what = f"paid back to {person}" if data["amount"] > 0 else f"recovered from {person}"
            reference = [_reference(data)] if data["reference"] else []
            return [f"{actor} marked {amount} as {what} (statement {data['batch']}).", *reference]
        case EntryType.RECEIPT_ATTACHED:
            return [
                f"{actor} attached a receipt: {data['name']} ({data['bytes']:,} bytes).",
                f"SHA-256 {data['sha256']}",
            ]
    return []


def _running(entry: Entry, zone: tzinfo) -> list[str]:
    data, actor = entry.data, entry.actor
    match entry.type:
        case EntryType.PAYMENTS_PAUSED:
            why = f": {data['reason']}" if data["reason"] else ""
            return [f"{actor} paused payments{why}."]
        case EntryType.PAYMENTS_RESUMED:
            return [f"{actor} resumed payments."]
        case EntryType.KEY_ROTATED:
            return ["The signing key was replaced. Earlier entries still verify."]
        case EntryType.KEY_ADOPTED:
            return ["A signing key was used for the first time."]
        case EntryType.LEDGER_RESTORED:
            return [
                f"The ledger was restored from a backup made at {local(data['backup_at'], zone)}.",
                f"Later checkpoints that were lost: {len(data['lost_checkpoints'])}.",
            ]
        case EntryType.RESTORE_STARTED:
            stopped = f"Open purchases that it stopped: {len(data['interrupted'])}."
            return ["Earmark started on the restored ledger.", stopped]
        case EntryType.RESTORE_CHECKED:
            return [
                "The restored ledger was compared with the providers.",
                f"Forgotten payments: {data['forgotten']}. Unread sources: {len(data['unread'])}.",
            ]
        case EntryType.PAYMENT_RECOVERED:
            lost = f"{data['provider']} shows {_money(data)} that the restored ledger had lost."
            return [lost, _reference(data)]
    return []


def _proposed(intent: Intent, intent_hash: str, zone: tzinfo) -> list[str]:
    currency = intent.currency
    steps = "; ".join(" or ".join(step.any_of) or "nobody" for step in intent.approvers)
    return [
        f"{intent.requester} was offered a cart from {intent.merchant} "
        f"for at most {show(intent.ceiling, currency)} (revision {intent.revision}).",
        *(_line(line, currency) for line in intent.lines),
        f"Shipping {show(intent.shipping, currency)}, fee {show(intent.fee, currency)}, "
        f"to {intent.address_label}.",
        *([f"Tax {show(intent.tax, currency)}."] if intent.tax else []),
        *([f"Discount {show(intent.discount, currency)}."] if intent.discount else []),
        *([f"Purpose: {intent.purpose}"] if intent.purpose else []),
        *([f"Needed by {local(intent.deliver_by, zone)}."] if intent.deliver_by else []),
        f"Budget {intent.budget}, paid by {intent.rail} to {intent.payee.id}, {intent.mode} mode.",
        f"Must approve by {local(intent.expires_at, zone)}: {steps}.",
        f"Intent {intent_hash}",
    ]


def _line(line: Line, currency: str) -> str:
    traits = ", ".join(trait for trait in (line.variant, line.condition, line.note) if trait)
    return f"{line.quantity} x {line.title} ({traits}) at {show(line.unit_price, currency)}"


def _compared(order: Order) -> list[str]:
    currency = order.currency
    tax = "not yet known" if order.tax is None else show(order.tax, currency)
    return [
        f"It compared the intent with a fresh quote from {order.merchant}:",
        *(_line(line, currency) for line in order.lines),
        *([f"Discount {show(order.discount, currency)}."] if order.discount else []),
        f"Shipping {show(order.shipping, currency)}, tax {tax}, fee {show(order.fee, currency)}; "
        f"asked to pay {show(order.charge, currency)}.",
    ]


def _difference(difference: Json, currency: str) -> str:
    text = f"Refused: {_words(difference['reason'])}"
    if difference["line"]:
        text += f" for {difference['line']}"
    values = [difference["approved"], difference["found"]]
    if values == [None, None]:
        return f"{text}."
    if difference["reason"] in _AMOUNT_REASONS:
        values = [show(value, currency) for value in values]
    approved, found = ("none" if value is None else value for value in values)
    return f"{text} (approved {approved}, found {found})."


def _settled(entry: Entry, currency: str) -> list[str]:
    total, fee = entry.data["total"], entry.data["fee"]
    parts = {"total": total} | entry.data["parts"]
    listed = ", ".join(f"{_words(name)} {show(amount, currency)}" for name, amount in parts.items())
    spent = f"The merchant's final cost is known: {show(total + fee, currency)} spent."
    return [
        spent,
        f"The merchant reported: {listed}. Ordering fee {show(fee, currency)}.",
        *_due(entry),
    ]


def _due(entry: Entry) -> list[str]:
    due = (one for one in entry.postings if one.account == REFUND_DUE and one.amount > 0)
    return [f"{show(one.amount, one.currency)} became due back." for one in due]


def _money(data: Json) -> str:
    return show(data["amount"], data["currency"])


def _reference(data: Json) -> str:
    return f"Reference {data['reference']}."


def _short(data: Json) -> str:
    return str(data["intent_hash"])[:SHORT_HASH_LENGTH]


def _words(name: str) -> str:
    return name.replace("_", " ")
