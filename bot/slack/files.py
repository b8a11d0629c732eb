"""Files to and from Slack, through its external-upload calls and a file's private address."""

from urllib.parse import urlsplit

import httpx
from slack_sdk.errors import SlackRequestError

from bot.runtime.jobs import TryLater
from bot.slack.api import SlackApi, SlackRefused

SLACK_FILES = ("https", "files.slack.com")


class FilesNotAllowed(SlackRefused):
    """The app was installed without the scopes for files. `files.not_allowed` says what to do."""


class TooLarge(Exception):
    """The file has more bytes than the caller takes."""


def send_file(api: SlackApi, person: str, name: str, content: bytes, comment: str) -> None:
    """Into this person's direct messages. `comment` is mrkdwn, so escape what it quotes."""
    channel = api.direct_channel(person)
    try:
        api.call(
            "files_upload_v2",
            channel=channel,
            filename=name,
            content=content,
            initial_comment=comment,
        )
    except SlackRequestError:
        raise TryLater("Slack did not take the file") from None
    except SlackRefused as refusal:
        raise _explained(refusal) from None


def fetch_file(api: SlackApi, file_id: str, most_bytes: int) -> tuple[str, bytes]:
    """The name and content of a file that someone shared with Earmark."""
    try:
        about = api.call("files_info", file=file_id)["file"]
    except SlackRefused as refusal:
        raise _explained(refusal) from None
    if about.get("size", 0) > most_bytes:
        raise TooLarge
    url = about.get("url_private", "")
    # A linked file's address is its own provider's, which must never see the bot's token.
    if urlsplit(url)[:2] not in (SLACK_FILES, urlsplit(api.client.base_url)[:2]):
        raise SlackRefused("file_is_external")
    headers = {"Authorization": f"Bearer {api.client.token}"}
    try:
        reply = httpx.get(url, headers=headers, timeout=api.client.timeout)
    except httpx.HTTPError:
        raise TryLater("Slack did not answer") from None
    if reply.is_server_error or reply.status_code == httpx.codes.TOO_MANY_REQUESTS:
        raise TryLater("Slack failed")
    # Slack answers a token that may not read the file with its sign-in page.
    if not reply.is_success or len(reply.content) != about.get("size"):
        raise SlackRefused("file_unreadable")
    return str(about.get("name") or file_id), reply.content


def _explained(refusal: SlackRefused) -> SlackRefused:
    return FilesNotAllowed(refusal.code) if refusal.code == "missing_scope" else refusal
