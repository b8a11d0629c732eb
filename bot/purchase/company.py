"""The company's settings, and the members of the user groups that its policy names."""

from collections.abc import Callable, Iterable, Sequence

from bot.home.settings import Settings


class Company:
    def __init__(self, settings: Settings, read_group: Callable[[str], Sequence[str]]) -> None:
        self.settings, self._read_group = settings, read_group
        self.groups: dict[str, Sequence[str]] = {}

    def refresh(self, groups: Iterable[str]) -> None:
        """Just before a decision and outside its transaction, which must not wait on the chat."""
        self.groups = self.groups | {group: self._read_group(group) for group in groups}
