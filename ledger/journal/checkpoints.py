"""Checkpoints: signed statements of where the journal stood, kept outside the database.

A chain cannot show that its own end was cut off. A checkpoint from after the cut can.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock
from sqlalchemy import Connection, select

from ledger.journal import tables
from ledger.journal.database import Transaction
from ledger.journal.journal import Journal
from ledger.journal.keys import replace_private, signature_holds
from ledger.values.canonical import now, sha256

FILE = "checkpoints.txt"
# The entry of a restore. Its data has LOST: each checkpoint that the restore undid, as text.
LOST = "lost_checkpoints"
# No colons or spaces, so that Slack finds no emoji in it and a wrapped line can be joined again.
MARK = "earmark-checkpoint/1/"
_FORM = re.compile(
    r"(\d{1,16})/([0-9a-f]{64})/(\d{8}T\d{6}Z)/([0-9a-f]{64})/([0-9a-f]{128})", re.ASCII
)
_INVISIBLE = re.compile(r"[\s\u00ad\u200b-\u200f\u2060\ufeff]|^>", re.MULTILINE)
LARGEST_FILE_BYTES = 16 * 2**20


class CheckpointError(ValueError):
    """Text that should hold checkpoints does not."""


@dataclass(frozen=True, order=True)
class Checkpoint:
    seq: int
    hash: str
    # When it was made, in UTC: 20300105T093000Z.
    at: str
    key: str
    signature: str

    def __str__(self) -> str:
        return f"{self.statement}/{self.signature}"

    @property
    def day(self) -> str:
        return f"{self.at[:4]}-{self.at[4:6]}-{self.at[6:8]}"

    @property
    def digest(self) -> str:
        return sha256(self.statement.encode())

    def signed_by(self, trusted: Collection[str]) -> bool:
        return signature_holds(self.key, self.digest, self.signature, trusted)

    @property
    def statement(self) -> str:
        return f"{MARK}{self.seq}/{self.hash}/{self.at}/{self.key}"


def make(journal: Journal, transaction: Transaction) -> Checkpoint:
    """Of the journal's head. Keep it only after the commit, or it may name what never was."""
    seq, head_hash = journal.announce_key(transaction)[:2]
    unsigned = Checkpoint(seq, head_hash, f"{now():%Y%m%dT%H%M%SZ}", journal.keys.public, "")
    return replace(unsigned, signature=journal.keys.sign(unsigned.digest))


def parse(text: str) -> list[Checkpoint]:
    """Every checkpoint in pasted text, whatever surrounds it and however it was wrapped."""
    found = []
    for number, rest in enumerate(_INVISIBLE.sub("", text).split(MARK)[1:], start=1):
        if not (match := _FORM.match(rest)):
            raise CheckpointError(f"checkpoint {number} is cut short or mistyped")
        seq, *others = match.groups()
        found.append(Checkpoint(int(seq), *others))
    return found


def read(path: Path) -> list[Checkpoint]:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE_BYTES + 1)
        if len(content) > LARGEST_FILE_BYTES:
            raise CheckpointError(f"it is larger than {LARGEST_FILE_BYTES // 2**20} MB")
        wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
        return parse(content.decode("utf-16" if wide else "utf-8", errors="replace"))
    except OSError as error:
        raise CheckpointError(f"cannot read {path}: {error.strerror}") from None
    except CheckpointError as error:
        raise CheckpointError(f"{path}: {error}") from None


def kept(home_folder: Path) -> list[Checkpoint]:
    """Those in the home's own file, oldest first."""
    path = home_folder / FILE
    return list(dict.fromkeys(read(path))) if path.exists() else []


def keep(home_folder: Path, checkpoints: Iterable[Checkpoint]) -> None:
    """Add to the home's file those that it lacks."""
    path = home_folder / FILE
    with FileLock(path.with_name(f".{FILE}.lock")):
        there = path.read_text(encoding="utf-8-sig", errors="replace") if path.exists() else ""
        new = [line for line in dict.fromkeys(map(str, checkpoints)) if line not in there]
        replace_private(path, "".join(f"{line}\n" for line in there.splitlines() + new))


def lost(connection: Connection, checkpoints: Iterable[Checkpoint]) -> list[Checkpoint]:
    """Those whose entry this database lacks, or has in another form."""
    journal = tables.journal.c
    return [
        one
        for one in checkpoints
        if one.seq
        and connection.scalar(select(journal.hash).where(journal.seq == one.seq)) != one.hash
    ]
