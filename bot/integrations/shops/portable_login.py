"""A login that was made on another machine."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import BaseModel, ValidationError

from bot.home.folder import HomeError
from commerce.merchants.browser.facts import Site

LARGEST_BYTES = 5_000_000


class StorageState(BaseModel):
    """Playwright's storage state."""

    cookies: list[dict[str, Any]]
    origins: list[dict[str, Any]] = []


def portable(path: Path, site: Site) -> str:
    """The file's login for this shop, without whatever it holds for other sites."""
    if path.stat().st_size > LARGEST_BYTES:
        raise HomeError(f"{path} is over {LARGEST_BYTES:,} bytes, which no login is.")
    try:
        login = StorageState.model_validate_json(path.read_bytes())
    except ValidationError:
        raise HomeError(f"{path} is not a login written by `earmark shop login --to`.") from None
    hosts = site.hosts + site.payment_hosts
    names = [f".{urlsplit(f'//{host}').hostname}" for host in hosts]

    def is_ours(cookie: dict[str, Any]) -> bool:
        return any(name.endswith("." + str(cookie.get("domain")).lstrip(".")) for name in names)

    login.cookies = list(filter(is_ours, login.cookies))
    login.origins = [
        one for one in login.origins if urlsplit(str(one.get("origin"))).netloc in hosts
    ]
    if not (login.cookies or login.origins):
        raise HomeError(f"{path} holds no login for {site.hosts[0]}.")
    return login.model_dump_json()
