import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
import time_machine

from sandbox.world import Clock
from tests.sandbox.apps import HTTP, USER, eventually, request_payment, tiny_app


@pytest.fixture
def app():
    with tiny_app() as app:
        yield app


def post(app, name, headers=None, /, **body):
    return HTTP.post(f"{app.sandbox.url}/sandbox/{name}", json=body, headers=headers)


def test_the_wallet_decides_only_what_is_pending(app):
    app.act("wallet", 409, action="approve")
    request_payment(app.sandbox)
    app.act("wallet", action="deny")
    world = HTTP.get(f"{app.sandbox.url}/sandbox/world").json()
    assert [each["status"] for each in world["wallet_requests"]] == ["denied"]
    assert world["orders"] == world["charges"] == []


def test_faults_switch_on_and_off_and_unknown_ones_are_refused(app):
    post(app, "fault", name="price_rise")
    post(app, "fault", name="slack_down")
    post(app, "fault", name="slack_down", on=False)
    assert [each["name"] for each in app.read("faults") if each["on"]] == ["price_rise"]
    assert post(app, "fault", name="meteor").status_code == 404


def test_the_clock_moves_messages_forwards_only(app):
    before = float(app.post())
    assert post(app, "clock", advance_seconds=-1).status_code == 400
    post(app, "clock", advance_seconds=86_400)
    assert float(app.post()) >= before + 86_400


def test_the_app_gets_a_new_socket_when_the_whole_process_jumps_ahead():
    with (
        time_machine.travel(time.time(), tick=True) as traveller,
        tiny_app(clock=Clock(traveller.shift)) as app,
        app.over_socket(),
    ):
        app.act("command", text="before")
        post(app, "clock", advance_seconds=86_400)
        app.act("command", text="after")
        assert app.sandbox.slack.calls.count("apps.connections.open") == 2


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"user": USER}, 400, "text"),
        ({"user": USER, "text": "a", "thread": "1"}, 400, "thread"),
        ({"user": USER, "text": "a" * 40_001}, 400, "40000"),
        ({"user": USER, "text": "a" * 1_000_001}, 413, "bytes"),
        ({"user": "UNOBODY", "text": "a"}, 404, "UNOBODY"),
        ({"user": USER, "text": "a", "channel": "CNOWHERE"}, 404, "CNOWHERE"),
        ({"user": USER, "text": "a", "thread_ts": "1.2"}, 404, "1.2"),
        ({"user": USER, "text": "a", "channel": "DUFINANCE"}, 403, "someone else"),
    ],
)
def test_a_bad_call_is_refused_with_its_cause(app, body, status, cause):
    response = post(app, "say", **body)
    assert response.status_code == status and cause in response.json()["error"]
    assert app.read("messages") == []


def test_other_origins_and_host_names_are_refused(app):
    assert post(app, "fault", {"Origin": "http://a.invalid"}, name="slack_down").status_code == 403
    assert post(app, "fault", {"Host": "a.invalid"}, name="slack_down").status_code == 400
    assert not app.sandbox.world.faults.active
    assert post(app, "fault", {"Origin": app.sandbox.url}, name="slack_down").status_code == 200


def test_a_call_gives_up_on_an_app_that_never_connects(app):
    app.sandbox.slack.delivery.patience.connect_seconds = 0.05
    assert "not connected" in app.act("say", 503, text="pens")["error"]


def test_stopping_drops_a_call_that_is_waiting_for_the_app(app, caplog):
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(app.act, "say", text="pens")
        eventually(lambda: app.read("messages"))
        app.sandbox.stop()
        assert isinstance(waiting.exception(), httpx.TransportError)
    assert not caplog.records


def test_the_ledger_is_read_off_the_event_loop_if_there_is_one(app):
    def ledger():
        with pytest.raises(RuntimeError):
            asyncio.get_running_loop()
        return {"verified": True}

    assert HTTP.get(f"{app.sandbox.url}/sandbox/ledger").status_code == 404
    with tiny_app(ledger=ledger) as other:
        assert HTTP.get(f"{other.sandbox.url}/sandbox/ledger").json() == {"verified": True}


def test_latency_holds_up_the_services_but_not_the_controls(app):
    app.sandbox.world.latency_seconds = 3600
    for path in ("slack/api/auth.test", "link/api/userinfo", "zinc/search", "openai/v1/models"):
        with pytest.raises(httpx.ReadTimeout):
            HTTP.get(f"{app.sandbox.url}/{path}", timeout=httpx.Timeout(30, read=0.1))
    assert app.read("people")[0]["id"] == USER
