"""Hashing for what we only compare, AES-GCM for what we must read back."""

import hashlib
import os

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from askgate import exactjson
from askgate.state import aws

_NONCE_BYTES = 12


def digest(*parts: object) -> str:
    """A hash of JSON values, in which ("ab", "c") differs from ("a", "bc")."""
    return hashlib.sha256(exactjson.dumps(parts).encode()).hexdigest()


class Cipher:
    """AES-GCM under one key. A value opens only under the `label` that it was sealed with."""

    def __init__(self, key: bytes) -> None:
        self._key = key

    def _aes(self) -> AESGCM:
        return AESGCM(self._key)

    def seal(self, plain: bytes, label: str) -> bytes:
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._aes().encrypt(nonce, plain, label.encode())

    def open(self, sealed: bytes, label: str) -> bytes:
        """Raises ValueError if the value was altered, or sealed under another label or key."""
        try:
            return self._aes().decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], label.encode())
        except InvalidTag:
            raise ValueError("the sealed value does not open") from None


class Sealer(Cipher):
    """A `Cipher` under the stack's key. A warm container follows a change of that key."""

    def __init__(self, secret_arn: str) -> None:
        self._secret_arn = secret_arn

    def _aes(self) -> AESGCM:
        # The secret is generated, long and random, so one hash makes a key of it.
        return AESGCM(hashlib.sha256(aws.read_secret(self._secret_arn).encode()).digest())

    def open_text(self, sealed: bytes | None, label: str) -> str | None:
        """None if there is none, or the stack's key has changed."""
        try:
            return self.open(sealed, label).decode() if sealed else None
        except ValueError:
            return None
