"""Who someone is, by Slack's word. Only full members of this workspace may ask or approve."""

from dataclasses import dataclass
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from bot.logs import log
from bot.purchase.cart.request import Language
from bot.slack.api import SlackApi, SlackRefused
from ledger.values.canonical import Json


@dataclass(frozen=True)
class Member:
    time_zone: ZoneInfo
    language: Language


def in_workspace(user: Json, workspace: str) -> bool:
    """On Enterprise Grid `team_id` can be absent, or name any workspace of the organization."""
    teams = (user.get("enterprise_user") or {}).get("teams")
    if teams is None:
        teams = [user.get("team_id")]
    return workspace in teams and not user.get("is_stranger")


def group_members(api: SlackApi, group: str) -> list[str]:
    """A group that cannot be read has no members: nobody, never everybody."""
    try:
        return list(api.call("usergroups_users_list", usergroup=group)["users"])
    except SlackRefused as refusal:
        log.warning("group.unreadable", group=group, code=refusal.code)
        return []


class Directory:
    def __init__(self, api: SlackApi, workspace: str, default_zone: ZoneInfo) -> None:
        self._api, self.workspace, self._default_zone = api, workspace, default_zone

    def member(self, person: str) -> Member | None:
        """Never cached: someone who was deactivated a second ago must not approve."""
        try:
            user = self._api.call("users_info", user=person, include_locale=True)["user"]
        except SlackRefused as refusal:
            if refusal.code in ("user_not_found", "user_not_visible"):
                return None
            raise
        barred = ("deleted", "is_bot", "is_restricted", "is_ultra_restricted")
        if not in_workspace(user, self.workspace) or any(map(user.get, barred)):
            return None
        try:
            zone = ZoneInfo(user["tz"])
        except (KeyError, TypeError, ValueError, ZoneInfoNotFoundError):
            zone = self._default_zone
        return Member(zone, "zh" if str(user.get("locale")).startswith("zh") else "en")
