"""How the ledger stood as a month began, so that a report need not read the years before it.

An opening is a signed file that can be deleted at any time: the next report works it out again.
"""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO

import msgspec

from ledger.journal.keys import Keys, retired_at, signature_holds
from ledger.reporting.purchase import PurchaseSums
from ledger.values.canonical import Json

# Signed with the body, so that no signature here can pass for an entry's. Raise the number
# whenever `Opening` or the way it is added up changes, and the projection's with it.
KIND = b"earmark opening 1\n"
# A key and a signature, in hex, each on its line.
HEADING_BYTES = 65 + 129
PART_BYTES = 2**16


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
    purchases: list[PurchaseSums]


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
            file = BytesIO()
            if self.copy_signed(name, file) and file.read(len(KIND)) == KIND:
                with suppress(ValueError):
                    opening = msgspec.msgpack.decode(file.read(), type=Opening)
                    if _name(opening.at) == name:
                        return opening
        return None

    def keep(self, at: str, packed: bytes) -> None:
        self.keep_signed(_name(at), (KIND, packed))

    def copy_signed(self, name: str, copy: IO[bytes]) -> bool:
        """Whether the file's body is soundly signed. Nobody can change the copy after the check."""
        with suppress(OSError, ValueError), (self.folder / name).open("rb") as file:
            key, signature = file.read(HEADING_BYTES).decode().split()
            digest = sha256()
            while part := file.read(PART_BYTES):
                digest.update(part)
                copy.write(part)
            copy.seek(0)
            holds = signature_holds(key, digest.hexdigest(), signature, self.trusted)
            return holds and retired_at(self.trusted, key) is None
        return False

    def keep_signed(self, name: str, parts: Iterable[bytes]) -> None:
        """In a home that cannot be written to, reports are slower and otherwise the same."""
        if self.keys is None:
            return
        with suppress(OSError):
            self.folder.mkdir(mode=0o700, exist_ok=True)
            with TemporaryDirectory(dir=self.folder) as scratch:
                draft, digest = Path(scratch, name), sha256()
                with draft.open("wb") as file:
                    file.seek(HEADING_BYTES)
                    for part in parts:
                        digest.update(part)
                        file.write(part)
                    file.seek(0)
                    signature = self.keys.sign(digest.hexdigest())
                    file.write(f"{self.keys.public}\n{signature}\n".encode())
                draft.chmod(0o600)
                draft.replace(self.folder / name)


def _name(at: str) -> str:
    return f"{at[:16].replace(':', '')}.opening"
