"""The home's keys: one that signs the journal, and one that guards secrets and addresses."""

import base64
import hmac
import os
import secrets
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.fernet import Fernet
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

SIGNING_FILE = "signing.key"
VAULT_FILE = "vault.key"
TRUSTED_FILE = "trusted.txt"


class KeysError(Exception):
    """A key file is missing or is not a key."""


@dataclass(frozen=True)
class Keys:
    signing: Ed25519PrivateKey = field(repr=False)
    vault: bytes = field(repr=False)
    # From a file, not the database, so that whoever can write rows cannot add a key of their own.
    trusted: frozenset[str]

    @property
    def public(self) -> str:
        return self.signing.public_key().public_bytes_raw().hex()

    def sign(self, entry_hash: str) -> str:
        return self.signing.sign(bytes.fromhex(entry_hash)).hex()

    def seal(self, secret: bytes) -> bytes:
        return self._cipher().encrypt(secret)

    def unseal(self, sealed: bytes) -> bytes:
        return self._cipher().decrypt(sealed)

    def fingerprint(self, private: bytes) -> str:
        """Keyed, since a plain hash of an address is undone by trying every address."""
        return hmac.digest(self._derive(b"fingerprint"), private, "sha256").hex()

    def _cipher(self) -> Fernet:
        return Fernet(base64.urlsafe_b64encode(self._derive(b"seal")))

    def _derive(self, purpose: bytes) -> bytes:
        return hmac.digest(self.vault, purpose, "sha256")


def signature_holds(key: str, entry_hash: str, signature: str, trusted: Collection[str]) -> bool:
    if key not in trusted:
        return False
    try:
        public = Ed25519PublicKey.from_public_bytes(bytes.fromhex(key))
        public.verify(bytes.fromhex(signature), bytes.fromhex(entry_hash))
    except (InvalidSignature, ValueError, TypeError):
        return False
    return True


def write_private(path: Path, text: str) -> None:
    """Write a file that only its owner can read, from the first byte on."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    with os.fdopen(descriptor, "w", encoding="utf-8") as file:
        path.chmod(0o600)
        file.write(text)


def create_keys(folder: Path) -> None:
    """Make the keys of a new home. Keys that exist are never replaced."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not (folder / VAULT_FILE).exists():
        write_private(folder / VAULT_FILE, secrets.token_hex(32) + "\n")
    if not (folder / SIGNING_FILE).exists():
        signing = Ed25519PrivateKey.generate()
        with (folder / TRUSTED_FILE).open("a", encoding="utf-8") as trusted:
            trusted.write(signing.public_key().public_bytes_raw().hex() + "\n")
        write_private(folder / SIGNING_FILE, signing.private_bytes_raw().hex() + "\n")


def load_trusted(folder: Path) -> frozenset[str]:
    """The public keys alone: enough to read and verify a ledger."""
    return frozenset(key.hex() for key in _read(folder / TRUSTED_FILE))


def load_keys(folder: Path) -> Keys:
    signing = Ed25519PrivateKey.from_private_bytes(_read(folder / SIGNING_FILE)[0])
    keys = Keys(signing, _read(folder / VAULT_FILE)[0], load_trusted(folder))
    if keys.public not in keys.trusted:
        raise KeysError(f"{folder / TRUSTED_FILE} does not list the signing key, {keys.public}")
    return keys


def _read(path: Path) -> list[bytes]:
    try:
        keys = [bytes.fromhex(word) for word in path.read_text(encoding="utf-8-sig").split()]
    except OSError as error:
        raise KeysError(f"cannot read {path}: {error.strerror}") from None
    except ValueError:
        keys = []
    if not keys or any(len(key) != 32 for key in keys):
        raise KeysError(f"{path} should hold keys of 64 hex digits, one a line")
    return keys
