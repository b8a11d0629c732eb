"""The home folder: earmark.toml, .env, the keys and the default database."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import tomli_w
from dotenv import set_key
from pydantic import ValidationError
from sqlalchemy import URL

from bot.settings import Secrets, Settings
from ledger.canonical import Json
from ledger.keys import create_keys, write_private


class HomeError(Exception):
    """The home cannot be used as it is. The message says why, and what to do."""


@dataclass(frozen=True)
class Home:
    folder: Path

    @property
    def settings_file(self) -> Path:
        return self.folder / "earmark.toml"

    @property
    def secrets_file(self) -> Path:
        return self.folder / ".env"

    @property
    def keys_folder(self) -> Path:
        return self.folder / "keys"

    @property
    def database_file(self) -> Path:
        return self.folder.resolve() / "earmark.db"

    def settings(self) -> Settings:
        path = self.settings_file
        try:
            return checked(tomllib.loads(path.read_text(encoding="utf-8-sig")), str(path))
        except FileNotFoundError:
            raise HomeError(f"there is no {path}. Run `earmark init`, or give --home.") from None
        except (OSError, ValueError) as error:
            raise HomeError(f"{path} cannot be read as TOML in UTF-8: {error}") from None

    def secrets(self) -> Secrets:
        try:
            return Secrets(_env_file=self.secrets_file)
        except (OSError, UnicodeError) as error:
            raise HomeError(f"{self.secrets_file} cannot be read as UTF-8: {error}") from None

    def database_url(self) -> str:
        default = URL.create("sqlite", database=str(self.database_file))
        return self.secrets().database_url.get_secret_value() or default.render_as_string()

    def write(self, settings: Json, secrets: Mapping[str, str]) -> None:
        """Write the settings and these secrets. Keys, the ledger and other secrets are kept."""
        checked(settings, "the settings")
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        create_keys(self.keys_folder)
        self.secrets_file.touch(mode=0o600)
        for name, value in secrets.items():
            set_key(self.secrets_file, f"EARMARK_{name.upper()}", value)
        self.secrets_file.chmod(0o600)
        write_private(self.settings_file, tomli_w.dumps(settings))


def checked(settings: Json, source: str) -> Settings:
    try:
        return Settings.model_validate(settings)
    except ValidationError as error:
        problems = [
            f"  {'.'.join(map(str, one['loc'])) or 'settings'}: "
            + ("no such setting" if one["type"] == "extra_forbidden" else one["msg"])
            for one in error.errors()
            # A list whose only entry is wrong is also reported as too short, which misleads.
            if one["type"] != "too_short" or error.error_count() == 1
        ]
        text = "\n".join(problems).replace("Value error, ", "")
        raise HomeError(f"{source} cannot be used:\n{text}") from None
