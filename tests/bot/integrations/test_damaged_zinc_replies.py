"""Whatever Zinc sends is read, or is "no usable answer". It never stops a job with an error."""

import json
from base64 import urlsafe_b64encode
from types import SimpleNamespace
from unittest.mock import Mock

import httpx

from commerce.merchant import MerchantRefused, MerchantUnavailable, Unconfirmed
from commerce.merchants.zinc.account import ZincAccount
from commerce.merchants.zinc.challenge import stripe_challenge
from commerce.merchants.zinc.merchant import _outcome
from commerce.merchants.zinc.orders import order_report
from commerce.merchants.zinc.products import Products, from_link
from commerce.merchants.zinc.webhooks import order_named
from ledger.values.canonical import canonical
from tests.support.damage import read_all, texts, trees

NO_ANSWER = (MerchantRefused, MerchantUnavailable)
URL = "https://www.amazon.com/dp/B0PENBLU12"
CHALLENGE = {
    "request": {
        "amount": "2300",
        "currency": "usd",
        "methodDetails": {"networkId": "profile_1"},
        "recipient": "acct_1",
    },
    "expires": "2040-01-01T00:00:00Z",
}
ORDER = {
    "id": "o1",
    "status": "order_placed",
    "merchant_order_ids": ["113-1"],
    "items": [{"id": "i1", "url": URL, "status": "ordered"}],
    "returns": [{"id": "r1", "status": "credited", "credited_amount": 5, "label_urls": [URL]}],
    "job_result": {
        "error_type": None,
        "estimated_delivery": "2030-01-04",
        "price_components": {
            "total": 2118,
            "tax": 120,
            "currency": "USD",
            "cart_items": [{"product_id": "B1", "name": "Pens", "quantity": 1, "unit_price": 1499}],
        },
    },
    "tracking_numbers": [
        {
            "tracking_number": "1Z1",
            "status": "in_transit",
            "checkpoints": [{"checkpoint_time": "2030-01-02T03:04:05Z", "status": "in_transit"}],
        }
    ],
}
# A search, a page and its offers in one, since each reader takes only its own fields.
PRODUCT = {
    "status": "completed",
    "results": [{"url": URL, "title": "Pens", "price": 1499, "stars": 4.5}],
    "title": "Pens",
    "feature_bullets": ["Blue"],
    "product_description": "Twelve",
    "offers": [
        {
            "price": 1499,
            "condition": "New",
            "seller": {"id": "S1"},
            "shipping_options": [{"price": 499, "delivery_days": {"max": 3}}],
        }
    ],
}


def header(terms):
    fixed = {"id": "c1", "realm": "zinc.example", "method": "stripe", "intent": "charge"}
    request = urlsafe_b64encode(json.dumps(terms.get("request")).encode()).decode().rstrip("=")
    named = fixed | {"request": request, "expires": terms.get("expires", "")}
    return "Payment " + ", ".join(f'{name}="{value}"' for name, value in named.items())


def answering(answer):
    return SimpleNamespace(is_test=True, get=lambda *_, **__: answer)


def test_a_damaged_challenge_is_no_answer_or_can_be_paid():
    def read(text):
        reply = httpx.Response(402, headers=[(b"www-authenticate", text.encode())])
        challenge = stripe_challenge(reply)
        return challenge.amount, challenge.expired, challenge.answer("spt_1")

    headers = [*map(header, trees(CHALLENGE, 400)), *texts([header(CHALLENGE)], 400)]
    for _, (amount, _, answer) in read_all(read, headers, NO_ANSWER):
        assert 0 <= amount < 2**53
        assert all(value.startswith("Payment ") for value in answer.values())


def test_a_damaged_order_is_no_answer_or_has_figures_that_can_be_booked():
    for _, report in read_all(order_report, trees(ORDER, 600), NO_ANSWER):
        credits = [one.credited for one in report.returns]
        rows = [[row.product_id, row.title, row.quantity, row.unit_price] for row in report.lines]
        assert canonical({"figures": [report.total, report.parts, credits, rows]})


def test_damaged_product_data_is_no_answer_or_a_listing():
    def read(answer):
        products = Products(answering(answer), Mock())
        return [*products.search("pens", None), products.read(from_link(URL))]

    for answer, listings in read_all(read, trees(PRODUCT, 250), NO_ANSWER):
        assert all(one.title and one.price > 0 for one in listings if one.available), answer


def test_a_damaged_reply_to_a_payment_never_proves_that_there_is_no_order():
    """After the payment has left, an error here would lose the order's only key."""
    repeat = {"error": {"code": "already_exists", "details": {"order_id": "o1"}}, "id": "o1"}

    def read(answer):
        return _outcome(httpx.Response(409, text=json.dumps(answer), headers={"x-api-key": "k"}))

    for _, outcome in read_all(read, trees(repeat, 300), ()):
        assert not isinstance(outcome, Unconfirmed) or outcome.exists


def test_a_damaged_list_of_orders_is_no_answer_or_names_only_ours():
    def read(page):
        return ZincAccount(answering(page), None, None, 0).order_for("ab")

    orders = [{"id": f"o{key}", "metadata": {"intent_hash": key}} for key in ("cd", "ab")]
    for _, order in read_all(read, trees({"orders": orders, "total": 2}, 300), NO_ANSWER):
        assert order is None or (order["metadata"]["intent_hash"] == "ab" and "id" in order)


def test_a_damaged_webhook_names_an_order_or_nothing():
    bodies = texts(['{"event": "order.placed", "order_id": "o1"}'], 500)
    for _, named in read_all(lambda body: order_named(body.encode()), bodies, ()):
        assert named is None or named.isprintable()
