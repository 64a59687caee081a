"""The dates or the periods at which carried balances are taken."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import date
from typing import Any

from askgate_sql.metrics.render import Renderer
from askgate_sql.metrics.rows import AT, KEPT, PRIOR, Ends, Rows, moment, where
from askgate_sql.metrics.shapes import Branch
from askgate_sql.metrics.times import Dates, Periods

Records = Sequence[Mapping[str, Any]]
Select = Callable[[str], Awaitable[Records]]


async def ends_of_balances(
    renderer: Renderer, select: Select
) -> tuple[dict[Branch, Ends], dict[Branch, Ends]]:
    """For the groups, and for the totals. Without a range, time runs from first row to last.

    All balances share the groups' ends, which take in every time that another metric has.
    Otherwise `receivables - payables` would lack the payables wherever only the others moved.
    """
    plan, time = renderer.plan, renderer.plan.time
    carried = [branch for branch in plan.branches if branch.balance == "carried"]
    if not carried:
        return {}, {}
    seen: dict[Branch, list[Any]] = {}
    if time is None or "period" in plan.units:
        for branch in plan.facts if plan.units else carried:
            seen[branch] = await _moments(renderer.rows[branch], select)
    last: dict[Branch, Ends] = {b: [time.last] if time else seen[b][-1:] for b in carried}
    starts = [at for branch in carried for at in seen.get(branch, [])[:1]]
    if not plan.units or not (time or starts):
        return last, last
    known = {at for moments in seen.values() for at in moments}
    if time is None and carried[0].axis == "date":
        time = Dates(date.fromisoformat(min(starts)), date.fromisoformat(max(known)))
    time = time or Periods(min(starts), max(known), per_year=carried[0].dataset.periods_per_year)
    for calendar in plan.calendars.values():
        known.update(await _moments(renderer.rows[calendar], select))
    ends: Ends = time.ends(plan.units, known)
    if all(branch.dataset.calendar in plan.calendars for branch in carried):
        ends = [end for end in ends if end in known]
    return dict.fromkeys(carried, ends), last


async def _moments(rows: Rows, select: Select) -> list[Any]:
    """Those that have rows, in order."""
    branch = rows.branch
    assert branch.axis
    if branch.balance:
        sql = f"SELECT DISTINCT {moment(branch.axis)} AS at FROM {rows.in_time()}"
    else:
        # A calendar's prior periods are no groups of their own.
        tests = [KEPT, *[f"NOT {PRIOR}"] * branch.is_calendar]
        sql = f"SELECT DISTINCT {AT} AS at FROM ({rows.select([])}){where(tests)}"
    return sorted(row["at"] for row in await select(sql) if row["at"])
