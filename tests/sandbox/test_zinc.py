import hmac
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from xml.etree import ElementTree

import httpx
import pytest
from mpp import Credential, parse_www_authenticate

from sandbox.link.wire import DAY, HOUR
from sandbox.server import Sandbox
from sandbox.zinc.catalogue import BEST_CHAIR, PRODUCTS, REFERENCE_PENS, drawing
from sandbox.zinc.search import rank

HTTP = httpx.Client()
ORDER = {
    "products": [{"url": f"https://www.amazon.com/dp/{REFERENCE_PENS}"}],
    "shipping_address": {
        "first_name": "Front",
        "last_name": "Desk",
        "address_line1": "1 Sample Street",
        "city": "Oakland",
        "state": "CA",
        "postal_code": "94607",
        "phone_number": "510-555-0142",
    },
    "max_price": 2200,
    "idempotency_key": "pens",
    "metadata": {"purchase": "p1"},
}


class Buyer(Sandbox):
    order_id = key = None

    def call(self, method, path, key=None, **options):
        headers = {"Authorization": f"Bearer {key or self.key or self.zinc.api_key}"}
        return HTTP.request(method, f"{self.url}/zinc/{path}", headers=headers, **options)

    def send(self, authorization=None, **changes):
        headers = {"Authorization": authorization} if authorization else {}
        return HTTP.post(f"{self.url}/zinc/agent/orders", json=ORDER | changes, headers=headers)

    def credential(self):
        tempo, stripe = map(
            parse_www_authenticate, self.send().headers.get_list("www-authenticate")
        )
        assert (tempo.method, stripe.method) == ("tempo", "stripe")
        headers = {"Authorization": f"Bearer {self.link.grant('UREQUESTER')['access_token']}"}
        url = f"{self.url}/link/api/spend_requests"
        terms = {
            "context": "Pens. " * 20,
            "amount": 2300,
            "credential_type": "shared_payment_token",
            "network_id": "profile_sandbox_zinc",
            "request_approval": True,
        }
        request = HTTP.post(url, json=terms, headers=headers).json()
        self.link.decide("UREQUESTER", True)
        read = HTTP.get(f"{url}/{request['id']}?include=shared_payment_token", headers=headers)
        payload = {"spt": read.json()["shared_payment_token"]["id"]}
        return Credential(challenge=stripe.to_echo(), payload=payload).to_authorization()

    def buy(self, *faults):
        answer = self.send(self.credential())
        self.order_id, self.key = answer.json()["id"], answer.headers["x-api-key"]
        for fault in faults:
            self.world.faults.switch(fault)

    def order_after(self, seconds):
        self.world.clock.advance(seconds)
        return self.call("GET", f"orders/{self.order_id}").json()

    def charges(self):
        return [(each["amount"], each["refunded"]) for each in self.link.report()["charges"]]


@pytest.fixture
def buyer():
    buyer = Buyer()
    # Only the tests' own moves of the clock are long enough to matter.
    buyer.zinc.place_after_seconds = buyer.zinc.refund_after_seconds = 600
    buyer.start()
    yield buyer
    buyer.stop()


@pytest.mark.parametrize(
    ("query", "best", "near_miss"),
    [("a box of blue ballpoint pens", REFERENCE_PENS, "Gel"), ("office chairs", BEST_CHAIR, "Mat")],
)
def test_search_puts_the_best_match_before_its_near_misses(query, best, near_miss):
    found = rank(query, PRODUCTS)
    assert found[0].id == best
    assert any(near_miss in product.title for product in found)
    assert rank("unicorn saddle", PRODUCTS) == []


def test_every_product_has_its_own_id_and_a_picture():
    assert len({product.id for product in PRODUCTS}) == len(PRODUCTS) >= 70
    assert all(ElementTree.fromstring(drawing(each)).tag.endswith("svg") for each in PRODUCTS)


def test_search_filters_and_costs_a_cent_except_in_test_mode(buyer):
    query = {"q": "batteries", "retailer": "walmart", "max_price": 1000, "sort": "price_asc"}
    for key in (buyer.zinc.api_key, buyer.zinc.test_api_key):
        found = buyer.call("GET", "search", key, params=query).json()
        assert [result["price"] for result in found["results"]] == [397, 949]
    assert buyer.call("GET", "search", "wrong", params=query).status_code == 401
    assert buyer.zinc.balance == 499_999


@pytest.mark.parametrize(
    ("fault", "path", "sign"),
    [
        ("price_rise", "/offers", '"price":1724'),
        ("out_of_stock", "/offers", '"available":false'),
        ("substitute_item", "", "Ruler"),
    ],
)
def test_the_cache_hides_a_change_until_a_fresh_read(buyer, fault, path, sign):
    page = f"products/{REFERENCE_PENS}{path}?retailer=amazon"
    buyer.call("GET", page)
    buyer.world.faults.switch(fault)
    assert sign not in buyer.call("GET", page).text
    assert sign in buyer.call("GET", f"{page}&max_age=31").text
    assert sign not in buyer.call("GET", page.replace(REFERENCE_PENS, BEST_CHAIR)).text


def test_the_reference_purchase_is_placed_refunded_and_delivered(buyer):
    buyer.buy()
    assert [buyer.order_after(wait)["status"] for wait in (0, 300)] == ["pending", "in_progress"]
    prices = buyer.order_after(300)["job_result"]["price_components"]
    assert [prices[part] for part in ("subtotal", "tax", "shipping")] == [1499, 120, 499]
    assert buyer.charges() == [(2300, 0)]
    buyer.world.clock.advance(600)
    assert buyer.charges() == [(2300, 82)]
    (track,) = buyer.order_after(3 * DAY - 2 * HOUR)["tracking_numbers"]
    assert track["checkpoints"][0]["message"] == "Out for delivery"
    assert buyer.order_after(2 * HOUR)["items"][0]["status"] == "delivered"


@pytest.mark.parametrize(
    ("fault", "status", "total", "refunded"),
    [
        ("tax_rise", "order_placed", 2148, 52),
        ("shipping_rise", "order_placed", 2158, 42),
        ("total_above_limit", "order_placed", 2350, 0),
        ("price_rise", "order_failed", None, 2300),
        ("tax_over_limit", "order_failed", None, 2300),
        ("order_fails", "order_failed", None, 2300),
        ("retailer_cancels", "cancelled_by_retailer", 2118, 2300),
    ],
)
def test_what_is_not_spent_comes_back(buyer, fault, status, total, refunded):
    buyer.buy(fault)
    buyer.world.clock.advance(HOUR)
    assert buyer.zinc.report()["orders"] == [
        {"id": buyer.order_id, "status": status, "total": total}
    ]
    assert buyer.charges() == [(2300, refunded)]


@pytest.mark.parametrize("fault", ["challenge_amount_rise", "payee_change", "payment_declined"])
def test_a_refused_payment_makes_no_order(buyer, fault):
    buyer.world.faults.switch(fault)
    credential = buyer.credential()
    assert buyer.send(credential).json()["error"]["code"] == "payment_failed"
    assert buyer.send(credential).json()["error"]["details"]["reason"] == "invalid_challenge"
    assert buyer.zinc.report()["orders"] == buyer.charges() == []


def test_lost_calls_leave_one_order_that_a_repeat_reveals(buyer):
    credential = buyer.credential()
    assert buyer.send(credential, idempotency_key="x" * 37).status_code == 422
    for fault, charges in (("lost_order_request", []), ("lost_order_reply", [(2300, 0)])):
        buyer.world.faults.switch(fault)
        assert (buyer.send(credential).status_code, buyer.charges()) == (502, charges)
    repeat = buyer.send()
    path = f"orders/{repeat.json()['error']['details']['order_id']}"
    assert buyer.call("GET", path, repeat.headers["x-api-key"]).status_code == 200
    assert buyer.call("GET", path).status_code == 404
    buyer.world.faults.switch("unpaid_repeat_402")
    buyer.world.faults.switch("repeat_without_key")
    assert [buyer.send().status_code, buyer.send(credential).status_code] == [402, 409]
    assert "x-api-key" not in buyer.send(credential).headers


def test_the_balance_pays_once_and_the_order_is_found_by_metadata(buyer):
    assert [buyer.call("POST", "orders", json=ORDER).status_code for _ in range(2)] == [201, 409]
    for value, total in (("p1", 1), ("p2", 0)):
        found = buyer.call("GET", f"orders?metadata_key=purchase&metadata_value={value}")
        assert found.json()["total"] == total
    buyer.world.clock.advance(HOUR)
    assert buyer.zinc.balance == 500_000 - 2218
    buyer.zinc.balance = 2299
    assert buyer.call("POST", "orders", json=ORDER | {"idempotency_key": "2"}).status_code == 402


def test_test_products_need_the_test_key(buyer):
    order = ORDER | {"products": [{"url": "https://zinc.com/shop/products/test-out-of-stock"}]}
    assert buyer.call("POST", "orders", json=order).status_code == 400
    buyer.key = buyer.zinc.test_api_key
    buyer.order_id = buyer.call("POST", "orders", json=order).json()["id"]
    assert buyer.order_after(HOUR)["job_result"]["error_type"] == "product_out_of_stock"


@pytest.mark.parametrize(("wait", "status", "refunded"), [(0, 204, 2300), (300, 400, 82)])
def test_only_a_pending_order_is_cancelled(buyer, wait, status, refunded):
    buyer.buy()
    buyer.world.clock.advance(wait)
    assert buyer.call("POST", f"orders/{buyer.order_id}/cancel").status_code == status
    buyer.world.clock.advance(HOUR)
    assert buyer.charges() == [(2300, refunded)]


@pytest.mark.parametrize(
    ("fault", "statuses"),
    [
        ("never_ships", []),
        ("stalled_parcel", ["in_transit"]),
        ("undeliverable", ["undeliverable"]),
        ("several_parcels", ["delivered", "in_transit"]),
        ("carrier_timeout", [None]),
        ("cancelled_but_delivered", ["delivered"]),
    ],
)
def test_the_parcels_after_three_days(buyer, fault, statuses):
    buyer.buy(fault)
    order = buyer.order_after(3 * DAY)
    assert [track["status"] for track in order["tracking_numbers"]] == statuses
    assert (order["status"] == "cancelled_by_retailer") == (fault == "cancelled_but_delivered")


def test_a_late_scan_comes_first_and_a_foreign_track_names_another_item(buyer):
    buyer.buy("late_scan")
    late, newest, *_ = buyer.order_after(2 * DAY)["tracking_numbers"][0]["checkpoints"]
    assert late["checkpoint_time"] < newest["checkpoint_time"]
    buyer.world.faults.switch("foreign_tracking")
    order = buyer.order_after(0)
    assert order["items"][0]["id"] not in order["tracking_numbers"][0]["order_item_ids"]


@pytest.mark.parametrize(
    ("fault", "status", "refunded"),
    [
        ("lost_return_reply", "credited", 82 + 1619),
        ("return_credit_elsewhere", "credited", 82),
        ("return_denied", "denied", 82),
    ],
)
def test_a_return_is_opened_once_and_decided_on_the_clock(buyer, fault, status, refunded):
    buyer.buy(fault)
    items = [{"order_item_id": buyer.order_after(3 * DAY)["items"][0]["id"], "quantity": 1}]
    request = {"order_id": buyer.order_id, "items": items, "reason": "damaged"}
    buyer.call("POST", "returns", json=request)
    assert buyer.call("POST", "returns", json=request).status_code == 409
    assert [each["status"] for each in buyer.order_after(2 * DAY)["returns"]] == [status]
    assert buyer.charges() == [(2300, refunded)]


def test_a_webhook_is_signed_with_the_accounts_secret(buyer):
    received = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            received.append((body, self.headers["X-Webhook-Signature"]))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.timeout = 30
        receiving = threading.Thread(target=server.handle_request)
        receiving.start()
        buyer.buy()
        endpoint = {"url": f"http://127.0.0.1:{server.server_port}/"}
        secret = buyer.call("PUT", "webhooks/endpoint", json=endpoint).json()["webhook_secret"]
        buyer.order_after(300)
        receiving.join()
    ((body, signature),) = received
    assert signature == hmac.new(secret.encode(), body, "sha256").hexdigest()
    assert json.loads(body)["event"] == "order.started"
