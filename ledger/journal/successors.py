"""A signing key's word on which key comes after it.

It names no place in the journal, so it can be journalled again after an older database is restored.
"""

from collections.abc import Sequence
from pathlib import Path

from ledger.journal.keys import Keys, KeysError, replace_private, signature_fits
from ledger.values.canonical import Json, Value, sha256

FILE = "handovers.txt"


class KeyHandover(Value):
    retired: str
    successor: str
    signature: str

    @property
    def holds(self) -> bool:
        return signature_fits(self.retired, _digest(self.retired, self.successor), self.signature)


class KeyRotation(Value):
    """The data of a `key.rotated` entry, which the last successor signs."""

    handovers: tuple[KeyHandover, ...]


def retired_by(data: Json, signer: str) -> list[str]:
    """The keys that a rotation retires, oldest first. None unless they lead to its signer."""
    try:
        steps = KeyRotation.model_validate(data).handovers
    except ValueError:
        return []
    keys = [*(step.retired for step in steps), signer]
    joined = [step.successor for step in steps] == keys[1:] and len(set(keys)) == len(keys)
    return keys[:-1] if joined and all(step.holds for step in steps) else []


def hand_over(keys: Keys, successor: str) -> None:
    """Sign a handover from these keys, and keep it in their folder."""
    signature = keys.sign(_digest(keys.public, successor))
    new = KeyHandover(retired=keys.public, successor=successor, signature=signature)
    steps = dict.fromkeys([*_kept(keys.folder), new])
    lines = (f"{one.retired} {one.successor} {one.signature}\n" for one in steps)
    replace_private(keys.folder / FILE, "".join(lines))


def leading_to(keys: Keys, earlier: str) -> Sequence[KeyHandover]:
    """From the key `earlier` to these keys. Empty if the one was not handed over to the other."""
    to = {one.successor: one for one in _kept(keys.folder) if one.holds}
    path: list[KeyHandover] = []
    key = keys.public
    while key != earlier and key in to:
        path.insert(0, to.pop(key))
        key = path[0].retired
    return path if key == earlier else []


def _kept(folder: Path) -> list[KeyHandover]:
    path = folder / FILE
    try:
        words = path.read_text(encoding="utf-8-sig").split() if path.exists() else []
        rows = zip(words[::3], words[1::3], words[2::3], strict=True)
        return [KeyHandover(retired=a, successor=b, signature=signed) for a, b, signed in rows]
    except (OSError, ValueError):
        raise KeysError(f"{path} should hold two keys and a signature on each line") from None


def _digest(retired: str, successor: str) -> str:
    return sha256(f"earmark-handover/1/{retired}/{successor}".encode())
