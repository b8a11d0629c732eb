"""The members of the user groups that the policy names."""

from collections.abc import Callable, Iterable, Sequence


class Groups:
    """Read just before a decision and outside its transaction, which must not wait on the chat."""

    def __init__(self, read: Callable[[str], Sequence[str]]) -> None:
        self._read = read
        self.members: dict[str, Sequence[str]] = {}

    def refresh(self, groups: Iterable[str]) -> None:
        self.members = self.members | {group: self._read(group) for group in groups}
