"""The time that a request asks for, the time that it is compared with, and their parts.

A moment is a date, or a fiscal period as the number YYYYPP. Periods beyond a year's regular ones
are adjustment periods, which go with its last regular one when periods are counted.
"""

import re
from calendar import monthrange
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

from askgate.arguments import invalid_arguments

Axis = Literal["date", "period"]
Comparison = Literal["previous_year", "previous_period"]

UNITS: dict[str, Axis] = {
    **dict.fromkeys(("day", "week", "month", "quarter", "year"), "date"),
    **dict.fromkeys(("period", "fiscal_year"), "period"),
}
# With more, 202026 could be period 20 of 2026 or period 26 of 2020.
MOST_PERIODS = 18
YEAR_END = 99

_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DATES = re.compile(
    rf"{_YEAR}(?:-?Q(?P<quarter>[1-4])|-(?P<month>\d\d?)(?:-(?P<day>\d\d?))?)?", re.I
)
_PERIODS = re.compile(rf"{_YEAR}(?:-(?P<period>0?\d|1[0-8]))?")
_EXAMPLES = {
    "dates": "2026, 2026-Q3, 2026-11, 2026-11-30 or 2026-01..2026-11",
    "periods": "2026, 2026-08 or 2026-01..2026-08",
}
_DAY = timedelta(1)


@dataclass(frozen=True)
class Dates:
    """Days from `first` to `last`. The prior time is `months_back` or `days_back` earlier."""

    first: date
    last: date
    months_back: int = 0
    days_back: int = 0
    axis: Axis = "date"

    def __str__(self) -> str:
        return f"{self.first}..{self.last}"

    @property
    def prior(self) -> "Dates":
        first = _months_before(self.first, self.months_back) - self.days_back * _DAY
        return Dates(first, self.earlier(self.last))

    def ordinal(self, day: str) -> int:
        return date.fromisoformat(day).toordinal()

    def earlier(self, day: date) -> date:
        """The prior time's end that matches this one. A month's end matches a month's end."""
        moved = _months_before(day, self.months_back) - self.days_back * _DAY
        return _month_end(moved) if self.months_back and day == _month_end(day) else moved

    def ends(self, units: Sequence[str], seen: Collection[int]) -> list[date]:
        """The moment at which each group by `units` ends."""
        days = (self.first + n * _DAY for n in range((self.last - self.first).days + 1))
        last = [day for day in days if any(_ends_on(unit, day) for unit in units)]
        return list(dict.fromkeys([*last, self.last]))


@dataclass(frozen=True)
class Periods:
    """Fiscal periods from `first` to `last`. The prior time is `back` regular periods earlier."""

    first: int
    last: int
    back: int = 0
    per_year: int = 12
    axis: Axis = "period"

    def __str__(self) -> str:
        return "..".join(dict.fromkeys(map(period_text, (self.first, self.last))))

    @property
    def years_back(self) -> int:
        """Zero unless the prior time is whole years earlier, so that each period keeps its name."""
        return 0 if self.back % self.per_year else self.back // self.per_year

    @property
    def prior(self) -> "Periods":
        if self.years_back:
            return Periods(self.first - 100 * self.years_back, self.earlier(self.last))
        start = self.ordinal(self.first) + (self.first % 100 > self.per_year)
        last = self.first - 1 if self.first % 100 > 1 else self.first // 100 * 100 - 1
        return Periods(self._period(start - self.back), last)

    def ordinal(self, period: int) -> int:
        return period // 100 * self.per_year + min(max(period % 100, 1), self.per_year) - 1

    def earlier(self, period: int) -> int:
        """The prior time's end that matches this one."""
        if self.years_back:
            return period - 100 * self.years_back
        moved = self._period(self.ordinal(period) - self.back)
        with_adjustments = moved // 100 * 100 + YEAR_END if moved % 100 == self.per_year else moved
        return self.prior.last if period == self.last else min(with_adjustments, self.prior.last)

    def ends(self, units: Sequence[str], seen: Collection[int]) -> list[int]:
        """As for dates. `seen` are the periods that are known to exist, beside the regular ones."""
        years = range(self.first // 100, self.last // 100 + 1)
        if "period" in units:
            regular = (year * 100 + n for year in years for n in range(1, self.per_year + 1))
            asked = [end for end in (self.first, self.last) if 0 < end % 100 < YEAR_END]
            periods = sorted({*regular, *seen, *asked})
            return [period for period in periods if self.first <= period <= self.last]
        return [min(year * 100 + YEAR_END, self.last) for year in years] if units else [self.last]

    def _period(self, ordinal: int) -> int:
        return ordinal // self.per_year * 100 + ordinal % self.per_year + 1


Time = Dates | Periods


def period_text(period: int) -> str:
    year, number = divmod(period, 100)
    return f"{year}-{number:02}" if 0 < number < YEAR_END else str(year)


def read_dates(text: str, compare: Comparison | None = None) -> Dates:
    start, end = _ends(text, _DATES, "dates")
    try:
        first, last = _days_of(start)[0], _days_of(end)[1]
    except ValueError:
        raise invalid_arguments(
            f"dates has a month or a day that does not exist: {text}."
        ) from None
    if first > last:
        raise invalid_arguments(f"dates ends before it starts: {text}.")
    if compare != "previous_period":
        return Dates(first, last, months_back=12 if compare else 0)
    if first.day == 1 and last == _month_end(last):
        return Dates(first, last, (last.year - first.year) * 12 + last.month - first.month + 1)
    return Dates(first, last, days_back=(last - first).days + 1)


def read_periods(text: str, compare: Comparison | None = None, per_year: int = 12) -> Periods:
    start, end = _ends(text, _PERIODS, "periods")
    first = int(start["year"]) * 100 + int(start["period"] or 0)
    last = int(end["year"]) * 100 + int(end["period"] or YEAR_END)
    if first > last:
        raise invalid_arguments(f"periods ends before it starts: {text}.")
    asked = Periods(first, last, per_year=per_year)
    count = asked.ordinal(last) - asked.ordinal(first) + (first % 100 <= per_year)
    back = {None: 0, "previous_year": per_year, "previous_period": max(count, 1)}[compare]
    return Periods(first, last, back, per_year)


def _ends(
    text: str, pattern: re.Pattern[str], argument: str
) -> tuple[re.Match[str], re.Match[str]]:
    ends = text.split("..", 1)
    start, end = pattern.fullmatch(ends[0].strip()), pattern.fullmatch(ends[-1].strip())
    if not start or not end:
        raise invalid_arguments(f"{argument} must be like {_EXAMPLES[argument]}.")
    return start, end


def _days_of(match: re.Match[str]) -> tuple[date, date]:
    year = int(match["year"])
    if match["day"]:
        day = date(year, int(match["month"]), int(match["day"]))
        return day, day
    first, last = (int(match["month"]),) * 2 if match["month"] else (1, 12)
    if match["quarter"]:
        first, last = 3 * int(match["quarter"]) - 2, 3 * int(match["quarter"])
    return date(year, first, 1), _month_end(date(year, last, 1))


def _month_end(day: date) -> date:
    return day.replace(day=monthrange(day.year, day.month)[1])


def _months_before(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 - months, 12)
    return date(year, month + 1, min(day.day, monthrange(year, month + 1)[1]))


def _ends_on(unit: str, day: date) -> bool:
    if unit in ("day", "week"):
        return unit == "day" or day.isoweekday() == 7
    months = {"month": 1, "quarter": 3, "year": 12}[unit]
    return day.month % months == 0 and day == _month_end(day)
