"""A tiny Bolt app against the stand-in, over Socket Mode and over HTTP."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from slack_sdk.errors import SlackApiError

from tests.sandbox.apps import (
    CARD,
    CLAIM,
    FORM,
    HTTP,
    USER,
    TinyApp,
    actions,
    button,
    eventually,
    menu,
    tiny_app,
)

PDF = {"name": "taxi.pdf", "content_base64": "JVBERg=="}


@pytest.fixture
def offline():
    with tiny_app() as app:
        yield app


@pytest.fixture
def app(offline):
    with offline.over_socket():
        yield offline


@pytest.fixture(params=["over_socket", "over_http"])
def either(request, offline):
    with getattr(offline, request.param)():
        yield offline


def test_a_mention_raises_two_events_and_is_answered_in_its_thread(either):
    ts = either.act("say", text="pens")["ts"]
    mention, message = either.events
    assert (mention["event"]["type"], message["event"]["type"]) == ("app_mention", "message")
    assert mention["event_id"] != message["event_id"]
    said, answer = either.read("messages")
    assert (said["user"], said["text"]) == (USER, "<@UEARMARK> pens")
    assert (answer["user"], answer["thread_ts"]) == ("UEARMARK", ts)


def test_only_a_channel_mention_is_an_app_mention(app):
    ts = app.act("say", text="hello", dm=True)["ts"]
    app.act("say", text="again", thread_ts=ts)
    app.act("say", text="chatter", mention=False, channel="CFINANCE")
    app.act("say", text="unheard", channel="CNOBOT")
    heard = [(each["event"]["channel"], each["event"]["channel_type"]) for each in app.events]
    assert heard == [("DUREQUESTER", "im"), ("DUREQUESTER", "im"), ("CFINANCE", "channel")]


@pytest.mark.parametrize(
    ("typed", "encoded"),
    [
        ("a & <!channel> <@UFINANCE>", "a &amp; &lt;!channel&gt; <@UFINANCE>"),
        ("see https://a.test/?b=1&c=2.", "see <https://a.test/?b=1&amp;c=2>."),
        ("买https://a.test/b，谢谢", "买<https://a.test/b>，谢谢"),
        ("@Earmark ask a@b.test", "<@UEARMARK> ask <mailto:a@b.test|a@b.test>"),
    ],
)
def test_typed_text_is_encoded_as_slack_does(offline, typed, encoded):
    offline.act("say", text=typed, mention=False, channel="CNOBOT")
    assert offline.read("messages")[0]["text"] == encoded


def test_repeated_deliveries_keep_their_event_id(either):
    either.act("say", text="pens", dm=True, deliveries=3)
    assert len({each["event_id"] for each in either.events}) == 1
    assert [each.headers["x-slack-retry-num"] for each in either.requests[1:]] == [["1"], ["2"]]


def test_an_unacknowledged_event_is_sent_again_three_times_at_most(either):
    either.sandbox.slack.delivery.patience.ack_seconds = 0.3
    either.refusals_left = 9
    assert "message event" in either.act("say", 504, text="pens", dm=True)["error"]
    eventually(lambda: len(either.requests) == 4)
    assert len({each["event_id"] for each in either.events}) == 1


def test_an_event_that_a_dying_app_dropped_reaches_the_next_one(offline):
    offline.refusals_left = 9
    successor = TinyApp(offline.sandbox)
    with ThreadPoolExecutor() as pool:
        said = pool.submit(offline.act, "say", text="pens", dm=True)
        with offline.over_socket():
            eventually(lambda: offline.requests)
        with successor.over_socket():
            said.result()
    assert successor.last["event_id"] == offline.last["event_id"]


def test_an_edit_mentions_the_app_again_with_the_same_ts(app):
    ts = app.act("say", text="pens")["ts"]
    app.requests.clear()
    app.act("edit", 403, user="UGUEST", ts=ts, text="gold")
    app.act("edit", ts=ts, text="pencils")
    mention, changed = (each["event"] for each in app.events)
    assert (mention["ts"], mention["text"]) == (ts, "<@UEARMARK> pencils")
    assert mention["edited"]["user"] == USER
    assert changed["subtype"] == "message_changed" and "user" not in changed
    assert changed["previous_message"]["text"] == "<@UEARMARK> pens"


def test_events_and_commands_need_their_scopes(app):
    app.sandbox.slack.scopes = {"app_mentions:read", "chat:write", "users:read"}
    app.act("say", text="pens")
    app.act("command", 403, text="help")
    assert [each["event"]["type"] for each in app.events] == ["app_mention"]
    assert app.sandbox.slack.scopes_used == {"app_mentions:read", "chat:write"}


def test_a_command_is_answered_privately_and_outsiders_have_none(either):
    either.act("command", text="a & b", channel="CFINANCE")
    either.act("command", 403, user="UOUTSIDER", text="help")
    [answer] = either.read("messages")
    assert (answer["channel"], answer["ephemeral_to"]) == ("CFINANCE", USER)
    assert answer["text"] == "You said a &amp; b"


def test_a_click_uses_the_current_button_then_the_last_one_there_was(app):
    def clicked(**more):
        app.act("click", ts=ts, action_id="approve", **more)
        return app.last["actions"][0]["value"]

    ts = app.post(*CARD)
    app.client.chat_update(
        channel="CGENERAL", ts=ts, text="B", blocks=[actions(button("approve", value="2"))]
    )
    assert (clicked(), clicked(value="1"), clicked(value="forged")) == ("2", "1", "forged")
    app.client.chat_update(channel="CGENERAL", ts=ts, text="Done")
    assert clicked(user="UOUTSIDER") == "2"
    assert app.last["user"]["team_id"] == "TELSEWHERE"
    app.act("click", 404, ts=ts, action_id="never")


def test_eight_clicks_are_in_the_app_at_once(app):
    together = threading.Barrier(8, timeout=8)
    app.on_approve = together.wait
    ts = app.post(*CARD)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: app.act("click", ts=ts, action_id="approve"), range(8)))
    assert len(app.requests) == 8 and not together.broken


def test_a_late_or_missing_acknowledgement_is_reported_and_the_click_not_repeated(app):
    patience, ts = app.sandbox.slack.delivery.patience, app.post(*CARD)
    patience.ack_seconds = 0
    assert app.act("click", ts=ts, action_id="approve")["late"]
    app.refusals_left, patience.late_ack_seconds = 1, 0.1
    app.act("click", 504, ts=ts, action_id="approve")
    eventually(lambda: len(app.requests) == 2)


def test_a_menu_on_an_ephemeral_message_sends_its_choice_without_the_message(app):
    blocks = [actions(menu("overflow", "other", "swap", "remove"))]
    posted = app.client.chat_postEphemeral(channel="CGENERAL", user=USER, text="A", blocks=blocks)
    click = {"ts": posted["message_ts"], "action_id": "other"}
    app.act("click", 400, **click, selected="burn")
    app.act("click", **click, selected="remove")
    assert app.last["actions"][0]["selected_option"]["value"] == "remove"
    assert app.last["container"]["is_ephemeral"] and "message" not in app.last


def test_a_response_url_replaces_by_default_and_works_five_times_for_half_an_hour(app):
    ts = app.post(*CARD)
    app.act("click", ts=ts, action_id="approve")
    url = app.last["response_url"]
    HTTP.post(url, json={"text": "Replaced"})
    aside = {"text": "Aside", "replace_original": False}
    assert [HTTP.post(url, json=aside).status_code for _ in range(5)] == [200] * 4 + [404]
    shown = [(each["text"], each["ephemeral_to"]) for each in app.read("messages")]
    assert shown == [("Replaced", None)] + [("Aside", USER)] * 4
    app.act("click", ts=ts, action_id="approve")
    app.sandbox.world.clock.advance(1801)
    assert HTTP.post(app.last["response_url"], json=aside).json()["error"] == "expired_url"


def test_a_form_stays_open_on_errors_and_closes_when_accepted(either):
    either.act("click", ts=either.post(*CARD), action_id="edit")
    assert either.act("submit", values={"quantity": 13})["errors"] == {
        "quantity": "Only 12 are left."
    }
    assert "input_blocks" in either.act("submit", 502, values={"quantity": 14})["error"]
    either.act("submit", values={"quantity_input": "15"})
    assert either.read("views")[USER]["form"]["title"]["text"] == "Are you sure?"
    nested = {"colour_input": {"selected_option": {"value": "black"}}}
    assert either.act("submit", values={"colour": nested})["ok"]
    values = either.last["view"]["state"]["values"]
    assert values["quantity"]["quantity_input"]["value"] == "1"
    assert values["colour"]["colour_input"]["selected_option"]["text"]["text"] == "Black"
    assert values["reason"]["reason_input"]["value"] is None
    assert either.read("views")[USER]["form"] is None


def test_what_slack_would_not_let_a_person_submit_never_reaches_the_app(app):
    app.act("click", ts=app.post(*CARD), action_id="edit")
    for quantity in ("", "many", "1.5", "0"):
        assert list(app.act("submit", values={"quantity": quantity})["errors"]) == ["quantity"]
    assert "size" in app.act("submit", 400, values={"size": 1})["error"]
    app.act("close")
    assert [each.body["type"] for each in app.requests] == ["block_actions", "view_closed"]
    app.act("close", 409)


def test_a_trigger_id_works_once_and_briefly_and_a_stale_hash_is_refused(app):
    ts = app.post(*CARD)
    app.act("click", ts=ts, action_id="edit")
    with pytest.raises(SlackApiError, match="exchanged_trigger_id"):
        app.client.views_open(trigger_id=app.last["trigger_id"], view=FORM)
    form = app.read("views")[USER]["form"]
    app.client.views_update(view_id=form["id"], hash=form["hash"], view=FORM)
    with pytest.raises(SlackApiError, match="hash_conflict"):
        app.client.views_update(view_id=form["id"], hash=form["hash"], view=FORM)
    app.act("click", ts=ts, action_id="approve")
    app.sandbox.slack.views.trigger_seconds = 0
    with pytest.raises(SlackApiError, match="expired_trigger_id"):
        app.client.views_open(trigger_id=app.last["trigger_id"], view=FORM)


def test_a_shortcut_opens_a_form_that_takes_a_file_a_day_and_a_person(either):
    either.act("shortcut", 403, user="UOUTSIDER", callback_id="claim")
    either.act("shortcut", callback_id="claim")
    assert not {"channel", "response_url"} & either.last.keys()
    for files in ([], [PDF, PDF], [PDF | {"name": "taxi.exe"}]):
        assert list(either.act("submit", values={"receipt": files})["errors"]) == ["receipt"]
    either.act("submit", 400, values={"receipt": "taxi.pdf"})
    either.act("submit", 400, values={"day": "2026-02-30"})
    either.act("submit", 404, values={"payee": "UNOBODY"})
    assert either.act("submit", values={"receipt": [PDF], "payee": "UGUEST"})["ok"]
    values = either.last["view"]["state"]["values"]
    assert values["day"]["day_input"] == {"type": "datepicker", "selected_date": "2026-01-05"}
    assert values["payee"]["payee_input"] == {"type": "users_select", "selected_user": "UGUEST"}
    [file] = values["receipt"]["receipt_input"]["files"]
    assert file["name"] == "taxi.pdf"
    assert either.client.files_info(file=file["id"])["file"]["size"] == 4


def test_a_file_field_needs_a_modal_and_its_scope(offline):
    with pytest.raises(SlackApiError, match="only in modals"):
        offline.post(*CLAIM["blocks"])
    slack = offline.sandbox.slack
    slack.scopes -= {"files:read"}
    with pytest.raises(SlackApiError, match="files:read"):
        offline.client.views_open(trigger_id=slack.views.trigger(USER), view=CLAIM)


def test_a_file_can_be_sent_without_a_word(app):
    app.act("say", dm=True, files=[PDF])
    app.act("say", thread_ts=app.post(), files=[PDF])
    app.act("say", 400, dm=True)
    direct, reply = (each["event"] for each in app.events)
    for event in (direct, reply):
        assert (event["text"], event["subtype"]) == ("", "file_share")
        assert event["files"][0]["name"] == "taxi.pdf"
    assert direct["channel_type"] == "im" and "thread_ts" in reply


def test_a_click_without_a_ts_lands_on_app_home(app):
    app.act("home")
    app.act("click", action_id="edit")
    assert app.last["view"]["type"] == "home" and "response_url" not in app.last
    assert app.read("views")[USER]["form"]["callback_id"] == "cart"


def test_http_delivery_is_signed_and_stays_on_loopback(offline):
    offline.sandbox.slack.signing_secret = "another secret"
    with TinyApp(offline.sandbox).over_http() as mistrustful:
        assert "http_error" in offline.act("command", 504, text="help")["error"]
    assert not mistrustful.requests
    with pytest.raises(ValueError, match="loopback"):
        offline.sandbox.slack.deliver_to("http://app.invalid/slack/events")


def test_payloads_are_shared_among_connections(offline):
    with ExitStack() as stack:
        apps = [stack.enter_context(TinyApp(offline.sandbox).over_socket()) for _ in range(2)]
        eventually(lambda: len(offline.sandbox.slack.delivery.connections) == 2)
        for _ in range(4):
            offline.act("command", text="help")
    assert [len(each.requests) for each in apps] == [2, 2]
