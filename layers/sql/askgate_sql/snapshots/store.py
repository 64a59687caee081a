"""Snapshots in S3. A snapshot's key both finds it and opens it, so without the key it is gone."""

import hashlib
import os
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import IO

import msgspec

from askgate.errors import StateUnavailable
from askgate.state import aws
from askgate.state.bucket import Bucket
from askgate.state.crypto import Cipher

# A file is sealed in blocks, so that none is ever held whole in memory.
BLOCK_BYTES = 4_000_000
_BLOCKS_AT_ONCE = 6


class _FirstBlock(msgspec.Struct, array_like=True):
    """It also tells of the file. The `heading` says what its rows are.

    By where they start, it has the later blocks' `digests`, and the keys of those that are `shared`
    with an earlier file.
    """

    size: int = 0
    heading: bytes = b""
    content: bytes = b""
    digests: dict[int, bytes] = {}
    shared: dict[int, bytes] = {}


def new_key() -> bytes:
    return secrets.token_bytes(32)


class StoredFile:
    """One file in the bucket. Its methods block, so a call runs them in a thread."""

    def __init__(self, bucket: Bucket, key: bytes) -> None:
        aws.s3()  # botocore cannot make clients in two threads at once.
        self._bucket, self._key = bucket, key

    def upload(self, file: IO[bytes], heading: bytes = b"", grown_from: bytes = b"") -> None:
        """Blocks that have not changed since the file with the key `grown_from` are not sent."""
        first = _FirstBlock(file.seek(0, os.SEEK_END), heading, _read(file, 0))
        earlier = self._first_block(grown_from) if grown_from else _FirstBlock()

        def put_if_changed(start: int) -> None:
            block = _read(file, start)
            first.digests[start] = hashlib.sha256(block).digest()
            if first.digests[start] == earlier.digests.get(start):
                first.shared[start] = earlier.shared.get(start, grown_from)
            else:
                self._put(start, block)

        _for_later_blocks(first.size, put_if_changed)
        self._put(0, msgspec.msgpack.encode(first))

    def download(self, file: IO[bytes]) -> bytes:
        """Returns the heading."""
        first, turn = self._first_block(self._key), Lock()

        def fetch(start: int) -> None:
            block = self._get(first.shared.get(start, self._key), start)
            with turn:
                file.seek(start)
                file.write(block)

        file.write(first.content)
        _for_later_blocks(first.size, fetch)
        file.flush()
        return first.heading

    def heading(self) -> bytes:
        return self._first_block(self._key).heading

    def _first_block(self, key: bytes) -> _FirstBlock:
        return msgspec.msgpack.decode(self._get(key, 0), type=_FirstBlock)

    def _put(self, start: int, block: bytes) -> None:
        name = _name(self._key, start)
        self._bucket.put(name, Cipher(self._key).seal(block, name))

    def _get(self, key: bytes, start: int) -> bytes:
        name = _name(key, start)
        try:
            return Cipher(key).open(self._bucket.get(name), name)
        except ValueError:
            raise StateUnavailable("S3") from None


def _name(key: bytes, start: int) -> str:
    return f"snapshots/{hashlib.sha256(b'name' + key).hexdigest()[:32]}/{start}"


def _read(file: IO[bytes], start: int) -> bytes:
    return os.pread(file.fileno(), BLOCK_BYTES, start)


def _for_later_blocks(size: int, step: Callable[[int], None]) -> None:
    with ThreadPoolExecutor(_BLOCKS_AT_ONCE) as threads:
        list(threads.map(step, range(BLOCK_BYTES, size, BLOCK_BYTES)))
