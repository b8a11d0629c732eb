"""How the ledger stood as a month began, so that a report need not read the years before it.

An opening is a signed file that can be deleted at any time: the next report works it out again.
"""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

import msgspec

from ledger.canonical import Json, sha256
from ledger.keys import Keys, retired_at, signature_holds
from ledger.reporting.purchase import Purchase

# Signed with the body, so that no signature here can pass for an entry's. Raise the number
# whenever `Opening` or the way it is added up changes.
KIND = b"earmark opening 1\n"


class Opening(msgspec.Struct, array_like=True):
    at: str
    # The last entry before that moment.
    seq: int
    hash: str
    # By currency, then by account.
    balances: dict[str, dict[str, int]]
    exceptions: dict[int, Json]
    budgets: dict[str, list[Json]]
    # Those with a balance or a recent entry.
    purchases: list[Purchase]


@dataclass(frozen=True)
class Openings:
    folder: Path
    trusted: Collection[str]
    # Without them, openings are read and none is written.
    keys: Keys | None = None

    def latest(self, not_after: str) -> Opening | None:
        """The newest that a trusted key, still in use, signed. Any other file is passed over."""
        names = (path.name for path in self.folder.glob("*.opening"))
        for name in sorted((one for one in names if one <= _name(not_after)), reverse=True):
            with suppress(OSError, ValueError):
                key, signature, signed = (self.folder / name).read_bytes().split(b"\n", 2)
                holds = signature_holds(
                    key.decode(), sha256(signed), signature.decode(), self.trusted
                )
                if (
                    holds
                    and retired_at(self.trusted, key.decode()) is None
                    and signed.startswith(KIND)
                ):
                    opening = msgspec.msgpack.decode(signed[len(KIND) :], type=Opening)
                    if _name(opening.at) == name:
                        return opening
        return None

    def keep(self, at: str, packed: bytes) -> None:
        """In a home that cannot be written to, reports are slower and otherwise the same."""
        if self.keys is None:
            return
        signed = KIND + packed
        heading = f"{self.keys.public}\n{self.keys.sign(sha256(signed))}\n"
        with suppress(OSError):
            self.folder.mkdir(mode=0o700, exist_ok=True)
            with NamedTemporaryFile(dir=self.folder, delete=False) as file:
                file.write(heading.encode() + signed)
            Path(file.name).replace(self.folder / _name(at))


def _name(at: str) -> str:
    return f"{at[:16].replace(':', '')}.opening"
