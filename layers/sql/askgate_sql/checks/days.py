"""Days and weeks that are cut wrongly: `day_cut_short`, `date_shifted` and `week_cut`."""

from collections.abc import Iterator

from askgate.caveats import WarningCode
from askgate_sql.checks.evidence import Evidence, Finding, rows_counted, written
from askgate_sql.checks.lineage.uses import Limit, Weeks


def in_limit(limit: Limit, evidence: Evidence) -> Iterator[Finding]:
    column, name = limit.column, written(limit.column)
    if len(limit.value.columns) > 1 or not limit.is_bound_a_day:
        return
    kind = evidence.type_of(column)
    moment, bound = (f"TRY_CAST({v.sql} AS TIMESTAMP)" for v in (limit.value, limit.bound))
    on_that_day = limit.rows.where(f"{moment}::DATE = {bound}::DATE AND {moment} <> {bound}")
    seen = f"count(*), min({bound}::DATE)::VARCHAR"
    ends_at_midnight = kind.startswith("TIMESTAMP") and limit.operator not in ("<", ">=")
    # After "30 days ago" nobody minds whether that day itself counts.
    ends_at_midnight &= not (limit.operator == ">" and evidence.uses.reads_clock)
    at_midnight = on_that_day.where(f"{bound} = {bound}::DATE")
    if ends_at_midnight and (found := evidence.example(at_midnight, seen)):
        yield Finding(
            WarningCode.DAY_CUT_SHORT,
            column,
            f"{column} has times, and a bare date means midnight, so the comparison misplaces "
            f"{rows_counted(found[0])} of {found[1]}.",
            f"Compare the day, as in {name}::DATE {limit.operator} DATE '{found[1]}'.",
        )
    if kind not in ("DATE", "TIMESTAMPTZ") or not (limit.value.cell and limit.bound.is_constant):
        return
    if kind == "DATE":
        cause, near = "holds dates without times, so a time or zone shifts it by a day", "of"
        day, shifted = bound, on_that_day.where(f"{bound}::TIME < TIME '23:59:00'")
    else:
        cause = "is compared with midnight UTC, which is not when the company's day begins"
        near, instant = "around", f"{limit.bound.sql}::TIMESTAMPTZ"
        day = f"({instant} AT TIME ZONE 'UTC')"
        is_utc_day = f"epoch_us({instant}) % 86400000000 = 0 AND {bound} <> {bound}::DATE"
        shifted = limit.rows.where(is_utc_day, f"({moment} < {bound}) <> ({moment} < {day})")
    if found := evidence.example(shifted, f"count(*), min({day}::DATE)::VARCHAR"):
        yield Finding(
            WarningCode.DATE_SHIFTED,
            column,
            f"{column} {cause}. That concerns {rows_counted(found[0])} {near} {found[1]}.",
            f"Compare it with a plain date, as in {name} {limit.operator} DATE '{found[1]}'.",
        )


def in_weeks(weeks: Weeks, evidence: Evidence) -> Iterator[Finding]:
    day, name = f"{weeks.day}::DATE", written(weeks.column)
    ends, problem = f"min({day})::VARCHAR, max({day})::VARCHAR", ""
    if found := evidence.example(weeks.rows, ends, f"max({day}) - min({day}) >= 7"):
        problem = f"Two weeks with one number are merged, so {found[0]} counts with {found[1]}."
    elif weeks.has_calendar_year:
        astray = weeks.rows.where(f"year({day}) <> isoyear({day})")
        if found := evidence.example(astray, ends):
            problem = f"The week of {found[0]} belongs to another year than that day does."
    if problem:
        yield Finding(
            WarningCode.WEEK_CUT,
            weeks.column,
            f"Week numbers of {weeks.column} go with ISO years. {problem}",
            f"Use date_trunc('week', {name}), or isoyear({name}) with week({name}).",
        )
