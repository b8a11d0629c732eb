"""Replacing the signing key. The files change first, so a crash at any point loses no key.

Whoever next appends with the new key journals the handover, and the other processes follow it.
"""

from dataclasses import dataclass
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from sqlalchemy import Connection

from ledger.journal import successors
from ledger.journal.entry import SYSTEM, of_types
from ledger.journal.entry_types import EntryType
from ledger.journal.journal import Journal
from ledger.journal.keys import (
    NEXT_FILE,
    RETIRED_FILE,
    SIGNING_FILE,
    TRUSTED_FILE,
    Trusted,
    load_keys,
    load_signing,
    load_trusted,
    move_durably,
    public_of,
    read_retired,
    replace_private,
)


@dataclass(frozen=True)
class Retirement:
    key: str
    # The rotation's entry: the first that the key may not sign.
    seq: int
    at: str


def retirements(connection: Connection, trusted: Trusted) -> list[Retirement]:
    return [
        Retirement(key, entry.seq, entry.at)
        for entry in of_types(connection, trusted, EntryType.KEY_ROTATED)
        for key in successors.retired_by(entry.data, entry.key)
    ]


def prepare(journal: Journal) -> str:
    """Make and trust the next key without using it, so that replicas can be given it first."""
    with journal.database.write() as transaction:
        journal.announce_key(transaction)
        return _next_key(journal)


def rotate(journal: Journal, actor: str = SYSTEM) -> Retirement:
    """Move to the prepared key, or to a new one. `journal.keys` is then the new key."""
    folder = journal.keys.folder
    with journal.database.write() as transaction:
        before = journal.lock(transaction)[0]
        tip = journal.announce_key(transaction, actor)
        if tip.key != journal.keys.public:
            # A handover starts from the last entry's key, and this one has signed nothing yet.
            journal.append(transaction, EntryType.KEY_ADOPTED, None, {}, actor=actor)
    # Otherwise a rotation had been cut short, and is now finished.
    if tip.seq == before:
        with journal.database.write() as transaction:
            journal.announce_key(transaction, actor)
            successors.hand_over(journal.keys, _next_key(journal))
            move_durably(folder / NEXT_FILE, folder / SIGNING_FILE)
            journal.keys = load_keys(folder)
            journal.announce_key(transaction, actor)
    with journal.database.write() as transaction:
        journal.lock(transaction)
        retired = retirements(transaction.connection, journal.keys.trusted)
        _note(folder, retired)
    return retired[-1]


def _next_key(journal: Journal) -> str:
    """Under the journal's lock, which also keeps two rotations out of the folder."""
    folder = journal.keys.folder
    path = folder / NEXT_FILE
    if path.exists() and public_of(load_signing(path)) == journal.keys.public:
        # This replica was handed the key in use as its next one.
        move_durably(path, folder / SIGNING_FILE)
    if not path.exists() or public_of(load_signing(path)) in journal.keys.trusted.retired:
        replace_private(path, Ed25519PrivateKey.generate().private_bytes_raw().hex() + "\n")
    public = public_of(load_signing(path))
    trusted = dict.fromkeys([*load_trusted(folder), public])
    replace_private(folder / TRUSTED_FILE, "".join(f"{key}\n" for key in trusted))
    return public


def _note(folder: Path, retired: list[Retirement]) -> None:
    """Outside the database, so that deleting the rotation does not bring the old key back."""
    noted = {one.key: one.seq for one in retired} | read_retired(folder)
    replace_private(folder / RETIRED_FILE, "".join(f"{key} {n}\n" for key, n in noted.items()))
