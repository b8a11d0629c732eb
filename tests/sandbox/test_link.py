import httpx
import link
import pytest

from sandbox.link.login import DEVICE_GRANT
from sandbox.link.spending import ChargeRefused
from sandbox.server import Sandbox

USER = "UREQUESTER"
TERMS = {
    "context": "<b>Pens</b> for the office. " * 5,
    "amount": 2300,
    "currency": "usd",
    "credential_type": "shared_payment_token",
    "network_id": "profile_shop",
    "request_approval": True,
}
HTTP = httpx.Client()


@pytest.fixture
def sandbox():
    sandbox = Sandbox()
    sandbox.start()
    yield sandbox
    sandbox.stop()


@pytest.fixture
def wallet(sandbox):
    return connect(sandbox, sandbox.link.grant(USER))


def connect(sandbox, tokens):
    url = f"{sandbox.url}/link/api"
    return link.Client(access_token=tokens["access_token"], api_base_url=url, http_client=HTTP)


def login(sandbox, path, **form):
    form["client_id"] = sandbox.link.client_id
    return HTTP.post(f"{sandbox.url}/link/login/device/{path}", data=form)


def refresh(sandbox, tokens):
    return login(
        sandbox, "token", grant_type="refresh_token", refresh_token=tokens["refresh_token"]
    )


def token_of(wallet, request):
    read = wallet.spend_requests.retrieve(request.id, include=["shared_payment_token"])
    return read.shared_payment_token and read.shared_payment_token.id


def approved(sandbox, wallet, **changes):
    request = wallet.spend_requests.create(**TERMS | changes)
    assert sandbox.link.decide(USER, True)
    return request


def charge(sandbox, token, **changes):
    terms = {"seller": "profile_shop", "amount": 2300, "currency": "usd"} | changes
    with sandbox.link.up_to_date():
        return sandbox.link.spending.charge(token, merchant="Shop", decline=False, **terms)


def test_a_login_confirmed_on_its_page_gives_tokens_that_rotate(sandbox):
    scope = "userinfo:read payment_methods.agentic"
    device = login(sandbox, "code", scope=scope, connection_label="<i>", client_hint="App").json()
    poll = {"grant_type": DEVICE_GRANT, "device_code": device["device_code"]}
    assert login(sandbox, "token", **poll).json()["error"] == "authorization_pending"
    page = HTTP.get(device["verification_uri_complete"]).text
    assert "<select" in page and "&lt;i&gt;" in page
    HTTP.post(device["verification_uri_complete"], data={"user": "UFINANCE", "decision": "approve"})
    first = login(sandbox, "token", **poll).json()
    assert connect(sandbox, first).user_info.retrieve().name == "Finance"
    with pytest.raises(link.LinkAPIError, match="read_link_transactions"):
        connect(sandbox, first).transactions.list()
    second = refresh(sandbox, first).json()
    assert refresh(sandbox, first).json()["error"] == "invalid_grant"
    assert second["refresh_token"] in sandbox.link.secrets()
    login(sandbox, "revoke", token=second["refresh_token"])
    assert refresh(sandbox, second).json()["error"] == "invalid_grant"


def test_an_access_token_lasts_an_hour(sandbox, wallet):
    assert wallet.payment_methods.list()[0].is_default
    sandbox.world.clock.advance(3601)
    with pytest.raises(link.LinkAPIError, match="expired"):
        wallet.payment_methods.list()


def test_dead_tokens_are_those_issued_before_the_fault(sandbox):
    old = sandbox.link.grant(USER)
    sandbox.world.faults.switch("link_dead_token")
    assert refresh(sandbox, sandbox.link.grant(USER)).status_code == 200
    assert refresh(sandbox, old).json()["error"] == "invalid_grant"


def test_a_lost_refresh_reply_still_spends_the_token(sandbox):
    tokens = sandbox.link.grant(USER)
    sandbox.world.faults.switch("link_lost_refresh_reply")
    assert [refresh(sandbox, tokens).status_code for _ in range(2)] == [502, 400]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"context": "short"}, "context"),
        ({"merchant_name": "Shop"}, "merchant_name"),
        ({"network_id": None}, "network_id"),
        ({"metadata": {"note": "x" * 501}}, "metadata"),
        ({"amount": 50_001}, "per-transaction"),
    ],
)
def test_a_request_that_breaks_a_rule_is_refused(wallet, change, cause):
    with pytest.raises(link.LinkAPIError, match=cause):
        wallet.spend_requests.create(**TERMS | change)


def test_requests_add_up_to_the_daily_limit(wallet):
    first = wallet.spend_requests.create(**TERMS | {"amount": 49_000})
    with pytest.raises(link.LinkAPIError, match="daily"):
        wallet.spend_requests.create(**TERMS)
    wallet.spend_requests.cancel(first.id)
    assert wallet.spend_requests.create(**TERMS).status == "pending_approval"


def test_a_repeated_key_finds_the_request_and_a_new_key_is_a_duplicate(sandbox, wallet):
    sandbox.world.faults.switch("link_lost_create_reply")
    with pytest.raises(link.LinkAPIError):
        wallet.spend_requests.create(**TERMS, idempotency_key="one")
    found = wallet.spend_requests.create(**TERMS, idempotency_key="one")
    with pytest.raises(link.LinkAPIError) as refusal:
        wallet.spend_requests.create(**TERMS, idempotency_key="two")
    assert link.get_duplicate_spend_request(refusal.value).id == found.id
    assert len(sandbox.link.report()["wallet_requests"]) == 1


def test_only_the_owner_approves_and_only_within_the_window(sandbox, wallet):
    request = wallet.spend_requests.create(**TERMS)
    url, approve = request.approval_url, {"decision": "approve"}
    assert "&lt;b&gt;Pens" in HTTP.get(url).text
    assert HTTP.post(f"{url}?user=UBYSTANDER", data=approve).status_code == 403
    assert token_of(wallet, request) is None
    assert "Approved." in HTTP.post(url, data=approve, follow_redirects=True).text
    late = wallet.spend_requests.create(**TERMS | {"amount": 100})
    sandbox.world.clock.advance(1801)
    assert not sandbox.link.decide(USER, True)
    assert wallet.spend_requests.retrieve(late.id).status == "expired"


def test_a_token_pays_once_and_within_its_terms(sandbox, wallet):
    request = approved(sandbox, wallet)
    token = token_of(wallet, request)
    for change in ({"amount": 2301}, {"seller": "profile_other"}, {"currency": "eur"}):
        with pytest.raises(ChargeRefused, match=next(iter(change))):
            charge(sandbox, token, **change)
    charge(sandbox, token)
    with pytest.raises(ChargeRefused, match="already_used"):
        charge(sandbox, token)
    with pytest.raises(link.LinkAPIError, match="cannot be canceled"):
        wallet.spend_requests.cancel(request.id)
    assert [row.amount for row in wallet.transactions.list().data] == [-2300]


@pytest.mark.parametrize("end", ["canceled", "expired", "test"])
def test_a_cancelled_expired_or_test_token_pays_nothing(sandbox, wallet, end):
    request = approved(sandbox, wallet, test=end == "test")
    token = token_of(wallet, request)
    if end == "canceled":
        wallet.spend_requests.cancel(request.id)
    sandbox.world.clock.advance(13 * 3600 if end == "expired" else 0)
    with pytest.raises(ChargeRefused, match=end):
        charge(sandbox, token)


def test_three_d_secure_breaks_the_sdks_parser_and_then_resumes(sandbox, wallet):
    sandbox.world.faults.switch("link_requires_action")
    request = approved(sandbox, wallet)
    with pytest.raises(link.LinkResponseError):
        token_of(wallet, request)
    assert sandbox.link.complete_action(USER)
    assert token_of(wallet, request).startswith("spt_")


def test_a_new_request_is_needed_once(sandbox, wallet):
    sandbox.world.faults.switch("link_needs_new_request")
    details = wallet.spend_requests.retrieve(approved(sandbox, wallet).id).status_details
    assert details.requires_action.next_action.resolution == "create_new_spend_request"
    assert token_of(wallet, approved(sandbox, wallet))


def test_the_token_and_the_status_can_lag(sandbox, wallet):
    sandbox.world.faults.switch("link_token_lag")
    sandbox.world.faults.switch("link_status_lag")
    request = approved(sandbox, wallet)
    assert [token_of(wallet, request) for _ in range(2)] == [None, None]
    charge(sandbox, token_of(wallet, request))
    for status in ("approved", "submitted", "succeeded"):
        assert wallet.spend_requests.retrieve(request.id).status == status
        sandbox.world.clock.advance(31)


@pytest.mark.parametrize(
    ("fault", "shown", "received"),
    [
        (None, (582, "succeeded"), 582),
        ("link_separate_refunds", (500, "succeeded"), 582),
        ("refund_pending", (582, "pending"), 0),
        ("refund_missing", None, 0),
    ],
)
def test_two_refunds_show_as_the_fault_has_it(sandbox, wallet, fault, shown, received):
    request = approved(sandbox, wallet)
    paid = charge(sandbox, token_of(wallet, request))
    if fault:
        sandbox.world.faults.switch(fault)
    for amount in (82, 500):
        sandbox.link.spending.refund(paid, amount)
    refund = wallet.spend_requests.retrieve(request.id).payment_status_details.refund_details
    assert (refund and (refund.amount, refund.state)) == shown
    assert sandbox.link.report()["charges"] == [{"amount": 2300, "refunded": received}]
