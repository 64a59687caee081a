"""The registry in DynamoDB.

Its compressed content lies in chunks that are named by its hash. The head, which names the hash, is
written last, so no reader sees half of one.
"""

import hashlib
import secrets
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec

from askgate import clock
from askgate.state.crypto import digest
from askgate.state.lease import Lease
from askgate.state.store import Stored
from askgate_acumatica.inquiries.registry.model import Registry
from askgate_acumatica.system import Acumatica

FRESH_SECONDS = 60 * 60
KEPT_SECONDS = 7 * 24 * 60 * 60
# Base64 adds a third, and an item holds 400 KB.
_CHUNK_BYTES = 280_000


class Head(msgspec.Struct, frozen=True):
    """The stored item that names the current registry.

    `partial_for` lists those who built it without a feed that they may not read.
    """

    version: str
    chunks: int
    built_at: float
    clearing: str
    partial_for: tuple[str, ...] = ()


@dataclass(frozen=True)
class State:
    """What DynamoDB holds about the registry. `clearing` names the latest use of clear_cache."""

    ever_active: bool
    clearing: str
    head: Stored[Head] | None

    def is_fresh_for(self, user: str) -> bool:
        """One user's missing right is not remembered for others."""
        return self._is_current() and (not self.partial_for or user in self.partial_for)

    @property
    def partial_for(self) -> tuple[str, ...]:
        return self.head.value.partial_for if self.head and self._is_current() else ()

    def _is_current(self) -> bool:
        return (
            self.head is not None
            and self.head.value.clearing == self.clearing
            and clock.now() - self.head.value.built_at < FRESH_SECONDS
        )


class RegistryStorage:
    """The registry's items in DynamoDB."""

    def __init__(self, system: Acumatica) -> None:
        self._table = system.store
        self._prefix = f"acumatica#{digest(system.settings.root)[:32]}"
        self._marker_key = f"{self._prefix}#gate"
        self._clearing_key = f"{self._prefix}#clearing"
        self._head_key = f"{self._prefix}#registry"
        self._decoded: tuple[str, Registry] | None = None

    def state(self) -> State:
        items = self._table.read(self._marker_key, self._clearing_key, self._head_key)
        head = items.get(self._head_key, Head)
        return State(
            ever_active=bool(items.get(self._marker_key, bool) or head),
            clearing=items.value(self._clearing_key, str) or "",
            head=head,
        )

    def mark_active(self) -> None:
        self._table.put(self._marker_key, True, lifetime=None)

    def mark_stale(self) -> None:
        self._table.put(self._clearing_key, secrets.token_hex(8), lifetime=None)

    def take_lease(self, state: State, seconds: float) -> Lease | None:
        # A build that began before clear_cache must not hold up the one that it asks for.
        return Lease.take(self._table, f"{self._prefix}#lease#{state.clearing}", seconds)

    def load(self, state: State) -> Registry | None:
        """The last good copy, however stale."""
        if state.head is None:
            return None
        head = state.head.value
        if self._decoded is None or self._decoded[0] != head.version:
            keys = [self._chunk_key(head.version, number) for number in range(head.chunks)]
            items = self._table.read(*keys)
            packed = b"".join(items.value(key, bytes) or b"" for key in keys)
            if _version(packed) != head.version:
                return None
            self._decoded = (
                head.version,
                msgspec.json.decode(zlib.decompress(packed), type=Registry),
            )
        return self._decoded[1]

    def publish(
        self, registry: Registry, began_in: State, began_at: float, partial_for: Sequence[str]
    ) -> None:
        """A build is as old as its start: it replaces only one that started earlier."""
        packed = zlib.compress(msgspec.json.encode(registry))
        version = _version(packed)
        starts = range(0, len(packed), _CHUNK_BYTES)
        for number, start in enumerate(starts):
            chunk = packed[start : start + _CHUNK_BYTES]
            self._table.put(self._chunk_key(version, number), chunk, KEPT_SECONDS + FRESH_SECONDS)
        self._decoded = version, registry

        head = Head(version, len(starts), began_at, began_in.clearing, tuple(partial_for))
        key, seen = self._head_key, began_in.head
        while not self._table.replace(key, head, KEPT_SECONDS, seen.revision if seen else None):
            seen = self._table.get(key, Head)
            if seen and seen.value.built_at >= began_at:
                return

    def _chunk_key(self, version: str, number: int) -> str:
        return f"{self._head_key}#{version}#{number}"


def _version(packed: bytes) -> str:
    return hashlib.sha256(packed).hexdigest()[:32]
