"""Fetching a file that someone shared, wherever Slack sends the request on to."""

import httpx
import pytest

from bot.runtime.jobs import TryLater
from bot.slack.api import SlackApi, SlackRefused
from bot.slack.files import TooLarge, fetch_file
from sandbox.server import Sandbox

PDF = b"%PDF-1.7"


@pytest.fixture(scope="module")
def sandbox():
    sandbox = Sandbox()
    sandbox.start()
    yield sandbox
    sandbox.stop()


@pytest.fixture
def file(sandbox):
    return sandbox.slack.workspace.files.attach("taxi.pdf", PDF)


@pytest.fixture
def fetch(sandbox, file):
    api = SlackApi(sandbox.slack.bot_token, f"{sandbox.url}/slack/api/", 10)
    return lambda: fetch_file(api, file.id, 100)


@pytest.fixture
def hosts(file, monkeypatch):
    """Answers every download in this process, so that hosts can have Slack's real names."""

    def answering(*replies):
        asked, left = [], iter(replies)

        def answer(_, request):
            asked.append((request.url.host, "authorization" in request.headers))
            return next(left)

        file.origin = "https://files.slack.com"
        monkeypatch.setattr(httpx.HTTPTransport, "handle_request", answer)
        return asked

    return answering


def redirect(url):
    return httpx.Response(302, headers={"Location": url})


@pytest.mark.parametrize("grid", [False, True])
def test_a_pdf_arrives(sandbox, fetch, monkeypatch, grid):
    monkeypatch.setattr(sandbox.world, "grid", grid)
    assert fetch() == ("taxi.pdf", PDF)


def test_the_token_follows_to_slacks_hosts_but_not_to_its_signed_addresses(hosts, fetch):
    asked = hosts(
        redirect("https://files-origin.slack.com/a"),
        redirect("/b"),
        redirect("https://slack-files.com/c"),
        httpx.Response(200, content=PDF),
    )
    assert fetch() == ("taxi.pdf", PDF)
    origin = ("files-origin.slack.com", True)
    assert asked == [("files.slack.com", True), origin, origin, ("slack-files.com", False)]


@pytest.mark.parametrize(
    "url",
    [
        "https://files.slack.com.invalid/a",
        "https://files.slack.com@elsewhere.invalid/a",
        "https://notslack.com/a",
        "https://files.slack.com:8443/a",
        "http://files.slack.com/a",
    ],
)
def test_a_redirect_that_leaves_slack_is_not_followed(hosts, fetch, url):
    asked = hosts(redirect(url))
    with pytest.raises(SlackRefused, match="file_unreadable"):
        fetch()
    assert len(asked) == 1


def test_a_linked_file_is_not_fetched_even_from_slack(hosts, fetch, file):
    asked, file.linked_to = hosts(), "https://slack.com/api/auth.revoke"
    with pytest.raises(SlackRefused, match="file_is_external"):
        fetch()
    assert not asked


@pytest.mark.parametrize(
    ("replies", "failure"),
    [
        ([redirect("/again") for _ in range(20)], SlackRefused),
        ([httpx.Response(200, html="<h1>Sign in</h1>")], SlackRefused),
        ([redirect("/next"), httpx.Response(503)], TryLater),
    ],
    ids=["circle", "sign-in page", "outage"],
)
def test_what_is_not_the_file_is_not_kept(hosts, fetch, replies, failure):
    asked = hosts(*replies)
    with pytest.raises(failure):
        fetch()
    assert len(asked) < 10


def test_reading_stops_at_the_limit_whatever_size_was_announced(hosts, fetch):
    chunks = (b"x" * 60 for _ in range(10))
    hosts(httpx.Response(200, content=chunks))
    with pytest.raises(TooLarge):
        fetch()
    assert len(list(chunks)) == 8
