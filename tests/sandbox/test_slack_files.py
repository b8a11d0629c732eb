import httpx
import pytest

from bot.slack.api import SlackApi, SlackRefused
from bot.slack.files import FilesNotAllowed, TooLarge, fetch_file, send_file
from sandbox.server import Sandbox


@pytest.fixture(scope="module")
def sandbox():
    sandbox = Sandbox()
    sandbox.start()
    yield sandbox
    sandbox.stop()


@pytest.fixture
def api(sandbox):
    sandbox.slack.scopes = {"files:read", "files:write", "im:write"}
    return SlackApi(sandbox.slack.bot_token, f"{sandbox.url}/slack/api/", 10)


def test_a_file_arrives_in_the_direct_messages_with_its_comment(sandbox, api):
    send_file(api, "UFINANCE", "报告.html", b"<p>\xff</p>", "Your report")
    message = httpx.get(f"{sandbox.url}/sandbox/messages").json()["messages"][-1]
    (file,) = message["files"]
    assert (message["channel"], message["text"]) == ("DUFINANCE", "Your report")
    assert (file["name"], file["mimetype"], file["size"]) == ("报告.html", "text/html", 8)
    download = httpx.get(file["url"])
    assert download.content == b"<p>\xff</p>"
    assert download.headers["content-disposition"].startswith("attachment")
    assert httpx.get(file["url"].partition("?")[0]).status_code == 302
    assert fetch_file(api, file["id"], 8) == ("报告.html", b"<p>\xff</p>")
    with pytest.raises(TooLarge):
        fetch_file(api, file["id"], 7)


def test_an_app_installed_without_the_file_scopes_is_told_apart(sandbox, api):
    sandbox.slack.scopes = {"im:write"}
    with pytest.raises(FilesNotAllowed):
        send_file(api, "UFINANCE", "a.csv", b"1", "")
    with pytest.raises(FilesNotAllowed):
        fetch_file(api, "F1", 10)


def test_an_upload_is_completed_only_after_its_bytes_and_only_once(api):
    begun = api.call("files_getUploadURLExternal", filename="a.txt", length=2)
    named = {"files": [{"id": begun["file_id"]}], "channel_id": "DUFINANCE"}
    assert httpx.post(begun["upload_url"], content=b"abc").status_code == 400
    with pytest.raises(SlackRefused, match="file_not_found"):
        api.call("files_completeUploadExternal", **named)
    httpx.post(begun["upload_url"], content=b"ab")
    api.call("files_completeUploadExternal", **named)
    with pytest.raises(SlackRefused, match="file_not_found"):
        api.call("files_completeUploadExternal", **named)


def test_a_pdf_is_redirected_unless_downloaded_and_on_grid_everything_is(sandbox, monkeypatch):
    sandbox.slack.scopes = {"files:read"}
    file = sandbox.slack.workspace.files.attach("a.pdf", b"%PDF").for_app()
    with httpx.Client(headers={"Authorization": f"Bearer {sandbox.slack.bot_token}"}) as http:
        assert http.get(file["url_private"]).status_code == 302
        assert http.get(file["url_private_download"]).content == b"%PDF"
        monkeypatch.setattr(sandbox.world, "grid", True)
        onward = http.get(file["url_private_download"]).headers["location"]
        assert http.get(onward).content == b"%PDF"
    assert httpx.get(onward).status_code == 302


def test_the_world_counts_the_calls_to_each_method(sandbox, api):
    for _ in range(2):
        api.call("auth_test")
    assert httpx.get(f"{sandbox.url}/sandbox/world").json()["slack_calls"]["auth.test"] == 2


def test_the_token_goes_only_to_where_slack_keeps_files(sandbox, api):
    linked = sandbox.slack.workspace.files.attach("linked.pdf", b"1")
    # The same stand-in under another name.
    linked.origin = sandbox.url.replace("127.0.0.1", "localhost")
    with pytest.raises(SlackRefused, match="file_is_external"):
        fetch_file(api, linked.id, 10)
