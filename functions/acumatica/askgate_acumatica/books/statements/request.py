"""A request for a statement, and the rows of each table that it can need."""

import datetime
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Literal

from askgate.arguments import invalid_arguments
from askgate.odata.scalars import Unreadable, read_scalar
from askgate.odata.types import Kind
from askgate_acumatica.books.statements.forms import FORMS, Form
from askgate_sql.metrics.times import YEAR_END, Comparison, read_periods


@dataclass(frozen=True)
class StatementRequest:
    """Each text is as the tool takes it."""

    statement: str
    periods: str | None = None
    date: str | None = None
    branch: str | None = None
    ledger: str | None = None
    by: str | None = None
    compare: Literal["previous_year", "previous_period", "budget"] | None = None

    def __post_init__(self) -> None:
        name, form = self.statement, self.form
        if self.by and self.by not in form.by:
            raise invalid_arguments(f"{name} can go by {', '.join(form.by)}, and not by {self.by}.")
        if self.compare == "budget" and form.is_balance:
            raise invalid_arguments("Only income_statement can be compared with the budget.")
        if self.date and not form.is_aging:
            raise invalid_arguments(f"Only an aging takes a date. Give {name} periods.")
        if self.date and (self.periods or self.by == "period"):
            raise invalid_arguments("An aging goes by a date or by periods, and not by both.")

    def __str__(self) -> str:
        return "; ".join(f"{name}: {value}" for name, value in asdict(self).items() if value)

    @property
    def form(self) -> Form:
        return FORMS[self.statement]

    @property
    def earlier(self) -> Comparison | None:
        return None if self.compare == "budget" else self.compare

    @cached_property
    def day(self) -> datetime.date | None:
        try:
            day = self.date and read_scalar(Kind.DATE, self.date).text
            return datetime.date.fromisoformat(day) if day else None
        except Unreadable:
            raise invalid_arguments("date must be one day, such as 2026-11-30.") from None


def row_filters(request: StatementRequest, today: datetime.date, for_close: bool) -> dict[str, str]:
    """By dataset, in OData. The calendar is not read yet, so they err on the wide side.

    With `for_close`, the ledger's history is read so that the period's other statements can use it.
    """
    if request.day:
        return {}
    # A fiscal year is named for the year in which it starts, or for that in which it ends.
    first, last = (today.year - 1) * 100, (today.year + 1) * 100 + YEAR_END
    earliest_end = first
    if request.periods:
        asked = read_periods(request.periods)
        first, last = asked.first, asked.last
        earliest_end = first if request.by == "period" or last % 100 == YEAR_END else last
    if request.earlier == "previous_year":
        first, earliest_end = first - 100, earliest_end - 100
    elif request.earlier:
        first = earliest_end = (2 * (first // 100) - last // 100 - 1) * 100
    until = f"FinPeriodID le {last}"
    history = [until]
    if not for_close:
        history += [] if request.form.is_balance else [f"FinPeriodID ge {first}"]
        history += [] if request.ledger or request.compare == "budget" else ["BalanceType eq 'A'"]
    still_open = f"{until} and (ClosedFinPeriodID eq null or ClosedFinPeriodID gt {earliest_end})"
    return {
        "gl_history": " and ".join(history),
        **dict.fromkeys(("ar_history", "ap_history", "in_history"), until),
        **dict.fromkeys(("ar_documents", "ap_documents", "ap_bills"), still_open),
        **dict.fromkeys(("ar_applications", "ap_applications"), f"AdjgFinPeriodID le {last}"),
    }
