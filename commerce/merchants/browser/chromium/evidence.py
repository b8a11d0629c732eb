"""What is kept of a pass: a trace of its steps, and screenshots."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import Error, Page

from commerce.merchants.browser.facts import Recipient
from ledger.values.instruments import Card

_ALWAYS_MASKED = "input[type=password], [autocomplete*='cc-'], input[name*=card i]"
_EMAIL_OR_LONG_NUMBER = re.compile(r"\S+@\S+|\d(?:[ -]?\d){6,}")


class Screenshots:
    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._private: set[str] = set()
        self._card_number: re.Pattern[str] | None = None
        if folder:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def hide_recipient(self, recipient: Recipient) -> None:
        parts = recipient.address.model_dump(exclude={"label", "country"}).values()
        self._private |= {part for part in (*parts, recipient.email) if part}

    def hide_card(self, card: Card) -> None:
        self._card_number = re.compile("[ -]?".join(card.number))

    def redact(self, text: str) -> str:
        text = _EMAIL_OR_LONG_NUMBER.sub("…", text)
        for part in sorted(self._private, key=len, reverse=True):
            text = re.sub(rf"(?<![a-z]){re.escape(part)}(?![a-z])", "…", text, flags=re.IGNORECASE)
        return text

    def record(self, stage: str, action: str, target: str, url: str) -> None:
        """Typed values and query strings are never written."""
        if not self._folder:
            return
        step = {
            "at": datetime.now(UTC).isoformat(timespec="milliseconds"),
            "stage": stage,
            "action": action,
            "target": self.redact(target)[:120],
            "path": urlsplit(url).path,
        }
        # A full disk must not turn a placed order into an error.
        with suppress(OSError), (self._folder / "trace.jsonl").open("a") as trace:
            trace.write(json.dumps(step, ensure_ascii=False) + "\n")

    def photograph(self, page: Page, name: str) -> None:
        if not self._folder:
            return
        masks = [page.locator(_ALWAYS_MASKED), page.locator("iframe")]
        if self._card_number:
            masks += [page.locator("input, select"), page.get_by_text(self._card_number)]
        with suppress(Error, OSError):
            number = len(list(self._folder.glob("*.png"))) + 1
            path = self._folder / f"{number:02}-{name}.png"
            page.screenshot(path=path, mask=masks, full_page=True, timeout=5000)
