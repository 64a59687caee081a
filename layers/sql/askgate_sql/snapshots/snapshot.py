"""A table's rows at one time: typed once, and never changed."""

from dataclasses import dataclass
from typing import IO

import msgspec

from askgate import clock
from askgate.odata.tree import Condition


class Tally(msgspec.Struct):
    """What a read has found so far, as the sum of its `Batch`es.

    `after` is the source's position. `key` opens the stored file with all the rows so far, and is
    empty while some are not stored. `seconds` is the time that the system took.
    """

    started_at: float = msgspec.field(default_factory=clock.now)
    read_until: float = msgspec.field(default_factory=clock.now)
    after: bytes | None = None
    has_ended: bool = False
    key: bytes = b""
    rows: int = 0
    total: int | None = None
    left_out: int = 0
    redacted: set[str] = set()
    changed: bool = False
    may_have_moved: bool = False
    size_bytes: int = 0
    seconds: float = 0


@dataclass(frozen=True)
class Snapshot:
    """An open DuckDB file with `rows` rows: all of its source's that meet `filter`.

    `tally` tells of the read, which may have been wider. It was `reused` if that read was made for
    another question, which was asked at `asked_at`.
    """

    file: IO[bytes]
    columns: list[str]
    rows: int
    tally: Tally
    filter: Condition | None = None
    reused: bool = False
    asked_at: float | None = None
