"""One pass over a table's rows: what it reads, how far it is, and who reads on."""

import secrets
from typing import Any, Self

import msgspec

from askgate import clock, exactjson
from askgate.advice import Remedy
from askgate.errors import Refusal
from askgate_sql.scans.page_sizer import PageSizer
from askgate_sql.scans.spot_check import KeySample
from askgate_sql.snapshots.snapshot import Tally

# An unfinished scan ends after this. That also ends its chain of workers, which Lambda does not.
MAX_SECONDS = 2 * 3600
# However briefly rows are kept, a finished scan waits this long for its own question.
_WAITING_SECONDS = 15 * 60


class ScanPlan(msgspec.Struct, frozen=True):
    """What a scan reads. `table` is the identity of the source without a filter.

    `filter` is what goes upstream, and `own_filter` the part of it that the caller wrote. `needed`
    are the `columns` that its question cannot do without.
    """

    endpoint: str
    table: str
    filter: str
    own_filter: str
    columns: list[str]
    needed: list[str]


class Job(msgspec.Struct):
    """What a worker needs to go on: the table's spec as JSON, and a reference to the sign-in."""

    spec_json: str
    sign_in: str
    worked_at: float = 0
    # Consecutive failures, saved so that the next worker keeps counting.
    failures: int = 0


class StoredRefusal(msgspec.Struct, frozen=True):
    """Why a background scan ended without its rows. Each sentence says if it is a Remedy."""

    code: str
    problem: str
    advice: list[tuple[str, bool]]
    details_json: str

    @classmethod
    def of(cls, refusal: Refusal) -> Self:
        advice = [(str(each), isinstance(each, Remedy)) for each in refusal.advice]
        return cls(str(refusal.code), refusal.problem, advice, exactjson.dumps(refusal.details))

    def refusal(self) -> Refusal:
        advice = [Remedy(text) if is_remedy else text for text, is_remedy in self.advice]
        details: dict[str, Any] = exactjson.loads(self.details_json)
        return Refusal(self.code, self.problem, advice, **details)


class Scan(msgspec.Struct):
    """A pass over one table for one user. A `holder` reads it until `held_until`, or a worker.

    `version` counts its saves, so that of two readers who raced only one is kept. `joined_with`
    names the other scans of its questions, and it lasts as long as they do.
    """

    plan: ScanPlan
    keep_seconds: int
    asked_at: float
    id: str = msgspec.field(default_factory=lambda: secrets.token_hex(8))
    tally: Tally = msgspec.field(default_factory=Tally)
    keys: KeySample = msgspec.field(default_factory=KeySample)
    sizer: PageSizer = msgspec.field(default_factory=PageSizer)
    has_lost_its_place: bool = False
    holder: str = ""
    held_until: float = 0
    job: Job | None = None
    refusal: StoredRefusal | None = None
    version: int = 0
    saved_at: float = 0
    joined_with: set[str] = set()
    # How many workers in a row never came, or died.
    silent_workers: int = 0

    @property
    def is_finished(self) -> bool:
        """Whether its rows are all read and stored."""
        return self.tally.has_ended and bool(self.tally.key) and not self.refusal

    @property
    def is_running(self) -> bool:
        return not self.is_finished and self.refusal is None

    @property
    def is_held(self) -> bool:
        return clock.now() < self.held_until

    @property
    def is_in_background(self) -> bool:
        return self.job is not None and self.is_running

    @property
    def expires_at(self) -> float:
        if self.is_in_background:
            return self.asked_at + MAX_SECONDS + _WAITING_SECONDS
        return self.saved_at + max(self.keep_seconds, _WAITING_SECONDS)

    @property
    def seconds_left(self) -> float | None:
        tally, speed = self.tally, self.sizer.rows_per_second
        if tally.total is None or not speed:
            return None
        return max(0, tally.total - tally.rows - tally.left_out) / speed
