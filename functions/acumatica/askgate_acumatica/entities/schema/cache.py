"""The endpoint's schema and custom fields, kept like the registry: shared, for an hour."""

import zlib
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, TypeVar

import msgspec

from askgate import clock
from askgate.errors import StateUnavailable, UpstreamFailure
from askgate.state.crypto import digest
from askgate.state.lease import Lease
from askgate.telemetry import tracing
from askgate_acumatica.inquiries.registry.storage import FRESH_SECONDS, KEPT_SECONDS
from askgate_acumatica.system import Acumatica

# Base64 adds a third, and an item holds 400 KB. The Default endpoint needs about a tenth of this.
_MAX_STORED_BYTES = 280_000
_KEYS_IN_ONE_READ = 100
_LEASE_SECONDS = 30

T = TypeVar("T")


class _Copy(msgspec.Struct, frozen=True):
    """`clearing` names the latest use of clear_cache before it was read."""

    read_at: float
    clearing: str
    packed: bytes

    def is_fresh(self, clearing: str) -> bool:
        return self.clearing == clearing and clock.now() - self.read_at < FRESH_SECONDS


class SchemaCache:
    """Documents by name, in this container and in DynamoDB."""

    def __init__(self, system: Acumatica) -> None:
        base, tenant = system.settings.entity_root, system.settings.acumatica_tenant
        self._table = system.store
        self._prefix = f"acumatica#{digest(base, tenant)[:32]}#entities"
        self._copies: dict[str, _Copy] = {}
        self._decoded: dict[str, tuple[_Copy, Any]] = {}

    def stale(self, names: Sequence[str], clearing: str) -> list[str]:
        """Take what other containers have stored, and give the names that still need a read."""
        wanted = iter(self._unfresh(names, clearing))
        while keys := {self._key(name): name for name in islice(wanted, _KEYS_IN_ONE_READ)}:
            items = self._table.read(*keys)
            for key, name in keys.items():
                if copy := items.value(key, _Copy):
                    self._copies[name] = copy
        return self._unfresh(names, clearing)

    def kept(self, name: str, kind: type[T]) -> T | None:
        """This container's copy, however old."""
        if not (copy := self._copies.get(name)):
            return None
        if name not in self._decoded or self._decoded[name][0] is not copy:
            self._decoded[name] = copy, msgspec.json.decode(zlib.decompress(copy.packed), type=kind)
        value: T = self._decoded[name][1]
        return value

    async def get(
        self, name: str, kind: type[T], clearing: str, read: Callable[[], Awaitable[T]]
    ) -> T:
        """An old copy serves while another call renews it, and if Acumatica fails."""
        is_stale = bool(self.stale([name], clearing))
        tracing.note_cache(hit=not is_stale)
        old = self.kept(name, kind)
        if old is None:
            return await self.renew(name, clearing, read)
        if not is_stale:
            return old
        lease = Lease.take(self._table, f"{self._key(name)}#lease#{clearing}", _LEASE_SECONDS)
        if lease is None:
            return old
        try:
            return await self.renew(name, clearing, read)
        except UpstreamFailure:
            return old
        finally:
            lease.release()

    async def renew(self, name: str, clearing: str, read: Callable[[], Awaitable[T]]) -> T:
        read_at = clock.now()
        value = await read()
        copy = _Copy(read_at, clearing, zlib.compress(msgspec.json.encode(value)))
        self._copies[name], self._decoded[name] = copy, (copy, value)
        if len(copy.packed) <= _MAX_STORED_BYTES:
            with suppress(StateUnavailable):
                self._table.put(self._key(name), copy, KEPT_SECONDS)
        return value

    def _unfresh(self, names: Sequence[str], clearing: str) -> list[str]:
        copies = self._copies
        return [name for name in names if not (name in copies and copies[name].is_fresh(clearing))]

    def _key(self, name: str) -> str:
        return f"{self._prefix}#{name}"
