"""The shape of earmark.toml, and of the secrets beside it."""

from decimal import Decimal
from ipaddress import ip_address
from typing import Annotated, Self
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from commerce.address import Address
from ledger.intent import Mode


def _slack_id(prefixes: str, what: str) -> AfterValidator:
    def check(text: str) -> str:
        code = text.strip().upper()
        if not (code.isascii() and code.isalnum() and len(code) > 2 and code[0] in prefixes):
            raise ValueError(f"{text!r} is not a Slack {what} id, such as {prefixes[0]}024BE7LH")
        return code

    return AfterValidator(check)


def _is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _private_transport(url: str) -> str:
    scheme = urlsplit(url).scheme
    if scheme != "https" and not (scheme == "http" and _is_loopback(url)):
        raise ValueError("must start with https://, unless it is on this machine")
    return url


PersonId = Annotated[str, _slack_id("UW", "member")]
ChannelId = Annotated[str, _slack_id("CG", "channel")]
ServiceUrl = Annotated[str, AfterValidator(_private_transport)]
Dollars = Annotated[Decimal, Field(ge=0, le=10**9, decimal_places=2)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)


class PolicySettings(Section):
    self_approve_up_to: Dollars = Decimal(0)
    approvers: tuple[PersonId, ...] = ()
    expiry_hours: float = Field(default=24, gt=0, le=24 * 30)


class FinanceSettings(Section):
    members: tuple[PersonId, ...] = ()
    channel: ChannelId | None = None
    refund_overdue_days: int = Field(default=7, ge=1)


class SlackSettings(Section):
    socket_mode: bool = True
    host: str = "127.0.0.1"
    port: int = Field(default=3000, ge=0, le=65535)
    api_url: ServiceUrl = "https://slack.com/api/"


class LinkSettings(Section):
    client_id: str = ""
    api_url: ServiceUrl = "https://api.link.com"
    login_url: ServiceUrl = "https://login.link.com"


class ZincSettings(Section):
    url: ServiceUrl = "https://api.zinc.com"
    daily_lookups: int = Field(default=1000, ge=0)
    largest_fee: Dollars = Decimal(10)


class ModelSettings(Section):
    name: str | None = None
    base_url: str | None = None
    timeout_seconds: float = Field(default=20, gt=0)


class JobSettings(Section):
    poll_seconds: float = Field(default=2, gt=0)
    longest_poll_seconds: float = Field(default=6 * 3600, gt=0)
    timeout_seconds: float = Field(default=30, gt=0, le=40)


class Settings(Section):
    mode: Annotated[Mode, BeforeValidator(lambda text: str(text).strip().lower())]
    time_zone: ZoneInfo
    offices: tuple[Address, ...] = Field(min_length=1)
    policy: PolicySettings = PolicySettings()
    finance: FinanceSettings = FinanceSettings()
    slack: SlackSettings = SlackSettings()
    link: LinkSettings = LinkSettings()
    zinc: ZincSettings = ZincSettings()
    model: ModelSettings = ModelSettings()
    jobs: JobSettings = JobSettings()

    @model_validator(mode="after")
    def _sandbox_moves_no_money(self) -> Self:
        urls = (self.link.api_url, self.link.login_url, self.zinc.url)
        if self.mode == "sandbox" and not all(map(_is_loopback, urls)):
            raise ValueError("in sandbox mode the URLs of Link and Zinc must be on this machine")
        return self

    @model_validator(mode="after")
    def _labels_differ(self) -> Self:
        if len({office.label.casefold() for office in self.offices}) < len(self.offices):
            raise ValueError("two offices have the same label")
        return self

    def office(self, label: str | None) -> Address | None:
        """The office with this label; with no label, the first."""
        wanted = (label or self.offices[0].label).casefold()
        return next((one for one in self.offices if one.label.casefold() == wanted), None)


class Secrets(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="EARMARK_",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
        hide_input_in_errors=True,
    )

    slack_bot_token: SecretStr = SecretStr("")
    slack_app_token: SecretStr = SecretStr("")
    slack_signing_secret: SecretStr = SecretStr("")
    zinc_api_key: SecretStr = SecretStr("")
    openai_api_key: SecretStr = SecretStr("")
    database_url: SecretStr = SecretStr("")
