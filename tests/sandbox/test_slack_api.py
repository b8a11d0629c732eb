import pytest
from slack_sdk import WebClient
from slack_sdk.errors import SlackApiError
from slack_sdk.http_retry.builtin_handlers import RateLimitErrorRetryHandler

from tests.sandbox.apps import (
    FORM,
    USER,
    actions,
    button,
    field,
    menu,
    plain,
    section,
    tiny_app,
)

IMAGE = {"type": "image", "image_url": "https://shop.test/a.png", "alt_text": "Pens"}
CONFIRM = {name: plain("Sure") for name in ("title", "text", "confirm", "deny")}
METADATA = {"event_type": "card", "event_payload": {"id": "7"}}


def options(kind, count):
    return actions(menu(kind, "a", *map(str, range(count))))


def confirming(**parts):
    return actions(button("a", confirm=CONFIRM | parts))


def choice(label="a", value="a"):
    return actions({"type": "static_select", "options": [{"text": plain(label), "value": value}]})


LIMITS = {
    "section": (3000, lambda n: section("字" * n)),
    "fields": (10, lambda n: {"type": "section", "fields": [plain("a")] * n}),
    "field": (2000, lambda n: {"type": "section", "fields": [plain("a" * n)]}),
    "header": (150, lambda n: {"type": "header", "text": plain("a" * n)}),
    "context": (10, lambda n: {"type": "context", "elements": [plain("a")] * n}),
    "block id": (255, lambda n: section("a", block_id="a" * n)),
    "action id": (255, lambda n: actions(button("a" * n, text=plain("a")))),
    "buttons": (25, lambda n: actions(*(button(str(each)) for each in range(n)))),
    "button text": (75, lambda n: actions(button("a", text=plain("a" * n)))),
    "button value": (2000, lambda n: actions(button("a", value="a" * n))),
    "button url": (3000, lambda n: actions(button("a", url="https://a.test/".ljust(n, "a")))),
    "confirm title": (100, lambda n: confirming(title=plain("a" * n))),
    "confirm text": (300, lambda n: confirming(text=plain("a" * n))),
    "confirm button": (30, lambda n: confirming(deny=plain("a" * n))),
    "select": (100, lambda n: options("static_select", n)),
    "overflow": (5, lambda n: options("overflow", n)),
    "radio buttons": (10, lambda n: options("radio_buttons", n)),
    "checkboxes": (10, lambda n: options("checkboxes", n)),
    "option label": (75, lambda n: choice(label="a" * n)),
    "option value": (150, lambda n: choice(value="a" * n)),
    "alt text": (2000, lambda n: IMAGE | {"alt_text": "a" * n}),
    "image url": (3000, lambda n: IMAGE | {"image_url": "https://a.test/".ljust(n, "a")}),
}
STRAY_OPTION = {"text": plain("Other"), "value": "a"}
MALFORMED = {
    "empty text": [section("")],
    "empty section": [{"type": "section"}],
    "null": [section("a", accessory=None)],
    "unknown field": [section("a", colour="red")],
    "unknown block": [{"type": "banner"}],
    "marked-up header": [section("a") | {"type": "header"}],
    "verbatim plain text": [{"type": "section", "text": plain("a") | {"verbatim": True}}],
    "numeric value": [actions(button("a", value=1))],
    "repeated action id": [actions(button("a"), button("a"))],
    "repeated block id": [section("a", block_id="b")] * 2,
    "stray initial option": [actions(menu("static_select", "a", "a", initial_option=STRAY_OPTION))],
    "number without its kind": [field("a", {"type": "number_input"})],
    "51 blocks": [section("a")] * 51,
}


@pytest.fixture
def app():
    with tiny_app() as app:
        yield app


@pytest.fixture(scope="module")
def shared():
    with tiny_app() as app:
        yield app


def refusal(call, *arguments, **keywords):
    with pytest.raises(SlackApiError) as raised:
        call(*arguments, **keywords)
    return raised.value.response


@pytest.mark.parametrize("name", LIMITS)
def test_blocks_pass_at_each_limit_and_fail_just_past_it(shared, name):
    limit, build = LIMITS[name]
    assert shared.post(build(limit))
    assert refusal(shared.post, build(limit + 1))["error"] == "invalid_blocks"


@pytest.mark.parametrize("name", MALFORMED)
def test_malformed_blocks_are_refused(shared, name):
    assert refusal(shared.post, *MALFORMED[name])["error"] == "invalid_blocks"


def test_a_refusal_points_at_the_fault(shared):
    answer = refusal(shared.post, section("a"), actions(button("a", text=plain("a" * 76))))
    assert answer["errors"] == [
        "must be less than 76 characters [json-pointer:/blocks/1/elements/0/text]"
    ]


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"title": plain("a" * 24), "blocks": [section("a")] * 100}, "invalid_trigger_id"),
        ({"title": plain("a" * 25)}, "invalid_arguments"),
        ({"private_metadata": "a" * 3001}, "invalid_arguments"),
        ({"blocks": [section("a")] * 101}, "invalid_arguments"),
        ({"blocks": [section("a" * 3000)] * 100}, "view_too_large"),
    ],
)
def test_a_view_is_checked_before_its_trigger(shared, change, error):
    assert refusal(shared.client.views_open, trigger_id="1", view=FORM | change)["error"] == error


def test_each_token_and_scope_opens_only_its_own_methods(app):
    slack = app.sandbox.slack
    assert refusal(app.client.auth_test, token="xoxb-wrong")["error"] == "invalid_auth"
    wrong_kind = refusal(app.client.apps_connections_open, app_token=slack.bot_token)
    assert wrong_kind["error"] == "not_allowed_token_type"
    slack.scopes = {"im:history", "chat:write"}
    assert app.client.auth_test().headers["x-oauth-scopes"] == "chat:write,im:history"
    assert app.client.conversations_history(channel=f"D{USER}")["messages"] == []
    missing = refusal(app.client.conversations_history, channel="CGENERAL")
    assert (missing["error"], missing["needed"]) == ("missing_scope", "channels:history")
    assert slack.calls[-1] == "conversations.history"


def test_posts_go_only_where_the_bot_may_write(app):
    app.post(section("a"), channel=USER)
    direct = app.client.conversations_open(users=[USER])["channel"]["id"]
    assert app.read("messages")[0]["channel"] == direct == f"D{USER}"
    assert app.client.conversations_info(channel=direct)["channel"]["user"] == USER
    assert refusal(app.post, channel="CNOBOT")["error"] == "not_in_channel"
    assert refusal(app.post, channel="CNOWHERE")["error"] == "channel_not_found"
    stranger = refusal(app.client.chat_postEphemeral, channel=direct, user="UGUEST", text="a")
    assert stranger["error"] == "user_not_in_channel"


def test_an_update_keeps_metadata_drops_omitted_blocks_and_limits_text(app):
    where = {"channel": "CGENERAL", "ts": app.post(section("a"), metadata=METADATA)}
    app.client.chat_update(**where, text="b")
    [message] = app.read("messages")
    assert (message["text"], message["blocks"], message["metadata"]) == ("b", [], METADATA)
    assert refusal(app.client.chat_update, **where, text="b" * 4001)["error"] == "msg_too_long"
    assert app.client.chat_getPermalink(channel="CGENERAL", message_ts=where["ts"])["permalink"]
    app.client.chat_delete(**where)
    assert refusal(app.client.chat_update, **where, text="c")["error"] == "message_not_found"
    assert app.read("messages") == []


def test_an_ephemeral_cannot_be_updated_and_shows_only_in_a_thread_that_exists(app):
    ts = app.post(section("a"))
    private = {"channel": "CGENERAL", "user": USER, "thread_ts": ts}
    app.client.chat_postEphemeral(**private, text="lost")
    app.post(section("a"), thread_ts=ts)
    shown = app.client.chat_postEphemeral(**private, text="shown")["message_ts"]
    assert [each["text"] for each in app.read("messages") if each["ephemeral_to"]] == ["shown"]
    update = refusal(app.client.chat_update, channel="CGENERAL", ts=shown, text="b")
    assert update["error"] == "message_not_found"


def test_history_comes_newest_first_in_pages_without_replies(app):
    posted = [app.post(section("a")) for _ in range(3)]
    app.post(section("a"), thread_ts=posted[0])
    pages = app.client.conversations_history(channel="CGENERAL", limit=2)
    assert [[each["ts"] for each in page["messages"]] for page in pages] == [
        [posted[2], posted[1]],
        [posted[0]],
    ]


def test_a_lost_post_is_found_by_its_metadata(app):
    thread = {"channel": "CGENERAL", "ts": app.post(section("a"))}
    app.sandbox.world.faults.switch("slack_lost_post")
    assert refusal(app.post, thread_ts=thread["ts"], metadata=METADATA)["error"] == "fatal_error"
    assert "metadata" not in app.client.conversations_replies(**thread)["messages"][1]
    found = app.client.conversations_replies(**thread, include_all_metadata=True)
    assert found["messages"][1]["metadata"] == METADATA
    assert app.post(section("a"))


def test_people_are_told_apart(app):
    def user(user_id):
        return app.client.users_info(user=user_id)["user"]

    app.sandbox.world.people["UBYSTANDER"].deleted = True
    app.sandbox.slack.groups["SLEADS"] = ["UFINANCE"]
    assert user("UFINANCE")["tz"] == "America/New_York" and not user("UFINANCE")["is_restricted"]
    assert user("UGUEST")["is_restricted"] and user("UEARMARK")["is_bot"]
    assert user("UOUTSIDER")["is_stranger"] and user("UBYSTANDER")["deleted"]
    assert refusal(user, "UNOBODY")["error"] == "user_not_found"
    assert app.client.usergroups_users_list(usergroup="SLEADS")["users"] == ["UFINANCE"]


def test_a_throttled_call_gets_through_on_its_retry(app):
    app.sandbox.world.faults.switch("slack_rate_limit")
    throttled = refusal(app.post, section("a"))
    assert (throttled.status_code, throttled.headers["retry-after"]) == (429, "1")
    patient = WebClient(
        app.client.token, app.client.base_url, retry_handlers=[RateLimitErrorRetryHandler()]
    )
    for text in "bcd":
        patient.chat_postMessage(channel="CGENERAL", text=text)
    assert [each["text"] for each in app.read("messages")] == ["b", "c", "d"]
    assert app.sandbox.slack.calls.count("chat.postMessage") == 5


def test_pictures_and_then_all_of_slack_can_fail(app):
    app.sandbox.world.faults.switch("slack_image_fails")
    for block in (IMAGE, section("a", accessory=IMAGE)):
        assert "downloading image failed" in refusal(app.post, block)["errors"][0]
    assert app.post(section("a"))
    app.sandbox.world.faults.switch("slack_down")
    assert refusal(app.post, section("a")).status_code == 503
