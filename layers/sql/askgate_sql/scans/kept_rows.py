"""The list of one user's scans. It is one DynamoDB item, which alone holds their rows' keys."""

import zlib
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TypeVar

import msgspec

from askgate import clock
from askgate.state import aws
from askgate.state.platform import Platform
from askgate_sql.scans.scan import Scan

MAX_SCANS = 64
# Base64 adds a third, and an item holds 400 KB.
_MAX_MANIFEST_BYTES = 200_000
_RECENT_SECONDS = 120
# Each round has a winner, so this many of a user's writes may race.
_WRITE_ROUNDS = 32

Manifest = dict[str, Scan]
T = TypeVar("T")


@dataclass(frozen=True)
class KeptRows:
    """The scans of one user of one family. `key` names their manifest."""

    platform: Platform
    key: str

    @property
    def _label(self) -> str:
        """A manifest in another format does not open under this, and so counts as empty."""
        return f"{self.key}#scans"

    def manifest(self) -> Manifest:
        return self._read()[0]

    def change(self, edit: Callable[[Manifest], T]) -> T:
        """`edit` alters the manifest in place, and is run again if somebody else wrote first."""
        table = self.platform.cache
        for _ in range(_WRITE_ROUNDS):
            manifest, revision = self._read()
            before, outcome = msgspec.msgpack.encode(manifest), edit(manifest)
            if msgspec.msgpack.encode(manifest) == before:
                return outcome
            body = self.platform.sealer.seal(_packed_to_fit(manifest), self._label)
            lifetime = max((s.expires_at - clock.now() for s in manifest.values()), default=0)
            if table.replace(self.key, body, lifetime, revision):
                return outcome
        raise aws.unavailable("DynamoDB", "the manifest of kept rows kept changing")

    def save(self, scan: Scan) -> bool:
        """False if the scan was dropped, or somebody else has read on since it was last saved."""
        saved = self.change(lambda manifest: put(manifest, scan))
        scan.version += saved
        return saved

    def drop(self, scan_ids: Collection[str]) -> None:
        self.change(lambda manifest: [manifest.pop(each, None) for each in scan_ids])

    def _read(self) -> tuple[Manifest, str | None]:
        stored = self.platform.cache.get(self.key, bytes)
        if stored is None:
            return {}, None
        try:
            packed = self.platform.sealer.open(stored.value, self._label)
        except ValueError:  # The stack's key or the format has changed.
            return {}, stored.revision
        scans = msgspec.msgpack.decode(zlib.decompress(packed), type=list[Scan])
        live = {scan.id for scan in scans if scan.expires_at > clock.now()}
        return {s.id: s for s in scans if s.id in live or s.joined_with & live}, stored.revision


def put(manifest: Manifest, scan: Scan) -> bool:
    """Enter a scan, unless the manifest's own copy has moved on or gone."""
    stored = manifest.get(scan.id)
    if scan.version != (stored.version if stored else 0):
        return False
    scan.saved_at = clock.now()
    joined_with = stored.joined_with if stored else set()
    manifest[scan.id] = msgspec.structs.replace(
        scan, version=scan.version + 1, joined_with=joined_with
    )
    return True


def keep_together(manifest: Manifest, scan_ids: Collection[str]) -> None:
    """A question's quick tables must outlast the wait for its slow ones."""
    for scan in filter(None, map(manifest.get, scan_ids)):
        scan.joined_with = (scan.joined_with | set(scan_ids)) & manifest.keys() - {scan.id}


def _packed_to_fit(manifest: Manifest) -> bytes:
    """Past a limit, the scans that are quickest to repeat go first."""

    def worth(scan: Scan) -> tuple[bool, bool, bool, float]:
        is_recent = bool(scan.tally.key) and clock.now() - scan.saved_at < _RECENT_SECONDS
        is_joined = any(each in manifest and manifest[each].is_running for each in scan.joined_with)
        question = filter(None, map(manifest.get, [scan.id, *scan.joined_with]))
        seconds = sum(each.tally.seconds for each in question)
        return scan.is_in_background, is_joined, is_recent or scan.is_held, seconds

    scans = sorted(manifest.values(), key=worth, reverse=True)[:MAX_SCANS]
    while len(packed := zlib.compress(msgspec.msgpack.encode(scans))) > _MAX_MANIFEST_BYTES:
        scans.pop()
    return packed
