"""Whether the rows cover a comparison's two times alike, as half a year and a whole one do not."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from askgate.caveats import Caveat, WarningCode
from askgate_sql.metrics.rows import AT, KEPT, PRIOR
from askgate_sql.metrics.shapes import Branch
from askgate_sql.metrics.times import Dates, Periods, Time, period_text

# A long weekend may end one month and not the other.
_QUIET_DAYS = 3
_SIDES = {"now": f"NOT {PRIOR}", "prior": PRIOR}
_CALLS = {"first": f"min({AT})", "last": f"max({AT})", "moments": f"count(DISTINCT {AT})"}
# What `unequal_coverage` must be told of a branch's rows, as SQL.
STATISTICS = {
    f"{name} {side}": f"{call} FILTER (WHERE {KEPT} AND {test})"
    for side, test in _SIDES.items()
    for name, call in _CALLS.items()
} | {"today": "current_date"}


class Extent(NamedTuple):
    """The first and last moments with rows, and how many there are.

    Those of the prior time are given as the moments that they are compared with.
    """

    first: Any
    last: Any
    moments: int


def unequal_coverage(branch: Branch, time: Time, seen: Mapping[str, Any]) -> Iterator[Caveat]:
    now, prior = (Extent(*(seen[f"{name} {side}"] for name in _CALLS)) for side in _SIDES)
    if problem := _problem(branch, time, now, prior, seen["today"]):
        yield Caveat(
            WarningCode.UNEQUAL_SPANS,
            f"{branch.dataset.name} covers {time} and {time.prior} unequally. {problem}",
            "Ask for a range that the rows cover on both sides, or tell the user.",
            table=branch.dataset.name,
        )


def _problem(branch: Branch, time: Time, now: Extent, prior: Extent, today: str) -> str | None:
    if not now.moments or not prior.moments:
        empty = "prior time" if now.moments else "time asked for"
        return f"No row is in the {empty}." if now.moments or prior.moments else None
    if branch.balance == "carried":
        return None
    # One row that is dated ahead would make the rest of the time look covered.
    if isinstance(time, Dates) and str(time.first) <= today < prior.last:
        return f"Today is {today}, so the time is not over, and the prior rows go further."
    first, last, prior_first, prior_last = map(time.ordinal, (*now[:2], *prior[:2]))
    quiet, unit = 0.0, "periods"
    if not isinstance(time, Periods):
        # Where rows are far apart, a gap of the usual length says nothing.
        gaps = max(now.moments + prior.moments - 2, 1)
        usual = (last - first + prior_last - prior_first) / gaps
        quiet, unit = max(_QUIET_DAYS, 0 if branch.balance else 2 * usual), "days"
    if prior_last - last > quiet:
        ended = period_text(now.last) if isinstance(time, Periods) else now.last
        return f"The rows end at {ended}, {prior_last - last} {unit} sooner than the prior ones."
    if prior_first - first > quiet and not branch.balance:
        return f"The prior rows begin {prior_first - first} {unit} later in their time."
    return None
