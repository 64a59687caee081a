"""Which ledgers, branches and times a request means, once the tenant's own are known."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal, NamedTuple

from askgate.arguments import invalid_arguments
from askgate.caveats import Caveat, WarningCode
from askgate.codes import Code
from askgate.errors import Refusal
from askgate_acumatica.books.statements.request import StatementRequest
from askgate_sql.metrics.times import Dates, Periods, period_text, read_periods

Record = Mapping[str, Any]

BRANCHES = """SELECT gl_branches.BranchID AS id, gl_branches.branch AS code,
    gl_branches.LedgerID AS ledger FROM gl_branches ORDER BY code"""
LEDGERS = """SELECT gl_ledgers.LedgerID AS id, gl_ledgers.ledger AS code,
    gl_ledgers.BalanceType AS type, gl_ledgers.ledger_currency AS currency
    FROM gl_ledgers ORDER BY code"""
# Organization 0 is the master calendar. A company has its own status, and may have its own dates.
# Acumatica's pages name the statuses but not their stored codes, so any other counts as open.
CALENDAR = """SELECT gl_periods.FinPeriodID AS id, min(gl_periods.StartDate) AS start,
    max(gl_periods.EndDate) - 1 AS "end", bool_or(gl_periods.IsAdjustment) AS is_adjustment,
    count(DISTINCT gl_periods.EndDate) > 1 AS is_shifted,
    coalesce(
      bool_or(gl_periods.Status NOT IN ('Closed', 'Locked'))
        FILTER (gl_periods.OrganizationID <> 0),
      bool_or(gl_periods.Status NOT IN ('Closed', 'Locked')), TRUE
    ) AS is_open
    FROM gl_periods GROUP BY 1 ORDER BY 1"""
_ACTUAL, _BUDGET, _STATISTICAL = "A", "B", "S"
_MOST_PERIODS = 40
_NO_END = 999999


class Frame(NamedTuple):
    """A time for which figures are worked out. The statement's SQL has them as `frames`.

    `label` names the period in the rows, where they go by period. A frame that `is_whole` gives
    the totals, and one that `is_shown` the rows. `day` is the last day.
    """

    kind: Literal["period", "date", "today", "budget"]
    first: int
    last: int
    day: date | None
    ledgers: tuple[int, ...]
    is_prior: bool = False
    is_whole: bool = True
    is_shown: bool = True
    label: str | None = None

    @property
    def time(self) -> str:
        if self.kind in ("date", "today"):
            return str(self.day) if self.kind == "date" else "run to today"
        return str(Periods(self.first, self.last))


@dataclass
class Scope:
    """The first of `frames` is the whole time that was asked for."""

    request: StatementRequest
    today: date
    seen_branches: Sequence[Record]
    seen_ledgers: Sequence[Record]
    calendar: Sequence[Record]

    def __post_init__(self) -> None:
        request = self.request
        named = _named(self.seen_ledgers, request.ledger, "ledger")
        budgets = [each for each in named if each["type"] == _BUDGET]
        if request.compare == "budget":
            named = [each for each in named if each not in budgets]
        self.branches, self.ledgers = self._branches_and_ledgers(named)
        self.currency = self._one_currency()
        self.budget = self._budget(budgets) if request.compare == "budget" else None
        self.frames = list(self._by_date(request.day) if request.day else self._by_period())
        self._prior = next((each for each in self.frames if each.is_prior), None)

    @property
    def in_scope(self) -> str:
        """A condition on the row `source`, which may be of a branch that is not listed."""
        if not self.request.branch and len(self.branches) == len(self.seen_branches):
            return "TRUE"
        return f"source.BranchID IN ({', '.join(str(each['id']) for each in self.branches)})"

    def facts(self) -> dict[str, object]:
        now, prior, form = self.frames[0], self._prior, self.request.form
        begun = (each["id"] for each in self.calendar if each["start"] <= str(now.day))
        last = max(begun, default=0) if now.kind == "date" else now.last
        # A posting to any earlier period changes a balance too.
        counted = self._between(0 if form.is_balance else now.first, last)
        still_open = [period_text(each["id"]) for each in counted if each["is_open"]]
        start = None if now.kind == "date" else self._between(now.first, now.last)[0]["start"]
        is_at_a_day = form.is_balance and "debit" not in form.amounts
        where_any = {
            "statement": self.request.statement,
            "date" if now.kind == "date" else "periods": now.time,
            "asOf": is_at_a_day and now.kind != "date" and str(now.day),
            "dates": not is_at_a_day and f"{min(str(start), str(now.day))}..{now.day}",
            "comparedWith": f"budget {self.budget['code']}"
            if self.budget
            else prior and prior.time,
            "ledger": _codes(self.ledgers),
            "currency": self.currency,
            "branches": _codes(self.branches),
            "openPeriods": ", ".join(still_open),
        }
        facts = {key: value for key, value in where_any.items() if value}
        return {**facts, "periodsOpen": bool(still_open)}

    def warnings(self) -> Iterator[Caveat]:
        now, prior = self.frames[0], self._prior
        if prior and prior.kind == "period" and prior.first // 100 < self.calendar[0]["id"] // 100:
            yield _unequal(f"The calendar begins after the start of {prior.time}.")
        if prior and not self.request.form.is_balance and now.day and now.day > self.today:
            yield _unequal(f"{now.time} runs until {now.day}, so it is not over yet.")

    def _branches_and_ledgers(self, named: list[Record]) -> tuple[list[Record], list[Record]]:
        request = self.request
        asked = _named(self.seen_branches, request.branch, "branch")
        branches, kinds = asked or list(self.seen_branches), {each["type"] for each in named}
        if kinds - {_ACTUAL}:
            is_of_ledger = request.form.part == "ledger" and bool(request.form.totals)
            is_fit = is_of_ledger and not (_BUDGET in kinds and request.form.is_balance)
            if len(named) > 1 or _STATISTICAL in kinds or not is_fit:
                raise invalid_arguments(f"{request.statement} cannot be made of {_codes(named)}.")
            return branches, named
        ledgers = named or [each for each in self.seen_ledgers if each["type"] == _ACTUAL]
        ids = {each["id"] for each in ledgers}
        # A branch without a posting ledger has no figures, and must not make others look partial.
        posting = [each for each in branches if each["ledger"] in ids]
        if asked and len(posting) < len(asked):
            strays = _codes([each for each in asked if each not in posting])
            raise invalid_arguments(f"{strays} does not post to the ledger {_codes(ledgers)}.")
        if not posting:
            raise Refusal(
                Code.ACCESS_DENIED,
                "This user sees no branch that posts to an actual ledger.",
                "Ask the administrator for access to a branch and its ledger.",
            )
        used = {each["ledger"] for each in posting}
        return posting, [each for each in ledgers if each["id"] in used]

    def _one_currency(self) -> str:
        currencies: dict[str, list[str]] = {}
        for ledger in self.ledgers:
            own = (each["code"] for each in self.branches if each["ledger"] == ledger["id"])
            currencies.setdefault(ledger["currency"], []).extend(own)
        if len(currencies) > 1:
            raise Refusal(
                Code.INVALID_ARGUMENTS,
                "These branches keep their books in different currencies, which cannot be added.",
                "Ask once for each currency, with its branches in `branch`.",
                branchesByCurrency={name: ", ".join(codes) for name, codes in currencies.items()},
            )
        return next(iter(currencies))

    def _budget(self, named: list[Record]) -> Record:
        fitting = [
            each
            for each in named or self.seen_ledgers
            if each["type"] == _BUDGET and each["currency"] == self.currency
        ]
        if len(fitting) != 1:
            choice = f"Name one of {_codes(fitting)} in `ledger`." if fitting else ""
            raise invalid_arguments(
                f"There are {len(fitting)} budget ledgers in {self.currency}. {choice}".strip()
            )
        return fitting[0]

    def _by_date(self, day: date) -> Iterator[Frame]:
        yield Frame("date", 0, _NO_END, day, ())
        if self.request.earlier:
            months = 12 if self.request.earlier == "previous_year" else 1
            yield Frame("date", 0, _NO_END, Dates(day, day, months).earlier(day), (), is_prior=True)
        yield Frame("today", 0, _NO_END, self.today, (), is_whole=False, is_shown=False)

    def _by_period(self) -> Iterator[Frame]:
        request = self.request
        text = request.periods or period_text(self._current_period())
        year = read_periods(text).last // 100 * 100
        regular = [each for each in self._between(year, year + 99) if not each["is_adjustment"]]
        asked = read_periods(text, request.earlier, len(regular) or 12)
        periods = self._listed(asked)
        is_split = request.by == "period"
        if is_split and len(periods) > _MOST_PERIODS:
            raise invalid_arguments(f"By period, a statement has {_MOST_PERIODS} periods at most.")
        yield from self._frames(asked, is_shown=not is_split)
        for period in (each["id"] for each in periods if is_split):
            one = Periods(period, period, asked.back, asked.per_year)
            yield from self._frames(one, is_whole=False, label=period_text(period))

    def _frames(self, time: Periods, **use: Any) -> Iterator[Frame]:
        now = self._frame(time)._replace(**use)
        yield now
        if self.budget:
            yield now._replace(kind="budget", ledgers=(self.budget["id"],), is_prior=True)
        elif self.request.earlier:
            prior = self._frame(time.prior)._replace(**use, is_prior=True)
            # An adjustment period has no like in the periods just before it.
            is_adjustment = time.first % 100 > time.per_year and not time.years_back
            if prior.is_whole or not is_adjustment:
                yield prior

    def _frame(self, time: Periods) -> Frame:
        periods, ids = self._between(time.first, time.last), tuple(e["id"] for e in self.ledgers)
        if any(each["is_shifted"] for each in periods):
            raise Refusal(
                Code.MISCONFIGURED,
                "The companies of this tenant have different fiscal calendars, so one period "
                "means different dates. Statements cannot tell them apart.",
                "Tell the user to run the report in Acumatica.",
            )
        kind: Any = "budget" if self.ledgers[0]["type"] == _BUDGET else "period"
        if not periods:
            earlier = self._between(0, time.last)
            day = date.fromisoformat(earlier[-1]["end"]) if earlier else None
            return Frame(kind, time.first, time.last, day, ids)
        day = date.fromisoformat(max(each["end"] for each in periods))
        return Frame(kind, periods[0]["id"], periods[-1]["id"], day, ids)

    def _listed(self, asked: Periods) -> list[Record]:
        periods = self._between(asked.first, asked.last)
        years, ids = {each["id"] // 100 for each in periods}, {each["id"] for each in periods}
        for end in (asked.first, asked.last):
            if end not in ids and (0 < end % 100 < 99 or end // 100 not in years):
                known = [period_text(each["id"]) for each in self.calendar]
                span = f"It runs from {known[0]} to {known[-1]}." if known else "It is empty."
                raise invalid_arguments(f"The fiscal calendar has no {period_text(end)}. {span}")
        return periods

    def _current_period(self) -> int:
        for each in self.calendar:
            if not each["is_adjustment"] and each["start"] <= str(self.today) <= each["end"]:
                return int(each["id"])
        raise invalid_arguments(f"No fiscal period holds {self.today}. Give periods.")

    def _between(self, first: int, last: int) -> list[Record]:
        return [each for each in self.calendar if first <= each["id"] <= last]


def _named(records: Sequence[Record], text: str | None, argument: str) -> list[Record]:
    asked = {code.strip().casefold() for code in (text or "").split(",")} - {""}
    if unknown := sorted(asked - {each["code"].casefold() for each in records}):
        raise invalid_arguments(
            f"This user sees no {argument} {unknown[0].upper()}. They see {_codes(records)}."
        )
    return [each for each in records if each["code"].casefold() in asked]


def _codes(records: Sequence[Record]) -> str:
    return ", ".join(each["code"] for each in records)


def _unequal(problem: str) -> Caveat:
    remedy = "Tell the user, or compare periods that are complete on both sides."
    return Caveat(WarningCode.UNEQUAL_SPANS, problem, remedy)
