"""The recipes of docs/sql.md, run from the page and checked against plain Python."""

import re
from collections import Counter
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from zoneinfo import ZoneInfo

from tests.analysis.asking import ask
from tests.support.files import PROJECT

_RECIPE = re.compile(r"^### ([^\n]+)\n.*?```sql\n(-- ([^\n]+)\n.*?)```", re.M | re.S)


def summed(rows, key, column=None):
    totals = Counter()
    for row in rows:
        totals[key(row)] += row[column] if column else 1
    return [list(item) for item in sorted(totals.items())]


def percent(part, whole, places):
    return (100 * part / whole).quantize(Decimal(places), ROUND_HALF_UP)


def largest(orders):
    totals = summed(orders, lambda row: row["CustomerID"], "OrderTotal")
    whole = sum(total for _, total in totals)
    top = sorted(totals, key=lambda item: -item[1])[:5]
    return [[name, total, percent(total, whole, "0.01")] for name, total in top]


def yearly(orders):
    sales = dict(summed(orders, lambda row: row["Date"].year, "OrderTotal"))
    before = {year + 1: total for year, total in sales.items()}
    return [
        [
            year,
            total,
            percent(total - before[year], before[year], "0.1") if year in before else None,
        ]
        for year, total in sales.items()
    ]


def lapsed(orders):
    last = {row["CustomerID"]: row["Date"] for row in sorted(orders, key=lambda row: row["Date"])}
    return sorted([name, str(day)] for name, day in last.items() if day < date(2026, 10, 1))


def overdue(documents):
    late = [row for row in documents if row["DaysOverdue"] > 60]
    return summed(late, lambda row: row["Currency"], "Balance")


def periods(documents):
    totals = summed(
        documents, lambda row: divmod(int(row["FinPeriod"]), 10_000)[::-1], "BaseBalance"
    )
    return [
        [f"{y}-{m:02}", total] for (y, m), total in totals if (2025, 11) <= (y, m) <= (2026, 10)
    ]


def local_days(orders):
    zone = ZoneInfo("America/New_York")
    days = summed(orders, lambda row: str(row["CreatedOn"].astimezone(zone).date()))
    return [day for day in days if day[0].startswith("2026-03")]


def order_totals(lines):
    orders = {(row["OrderType"], row["OrderNbr"]): row for row in lines}
    return summed(orders.values(), lambda row: row["Branch"], "OrderTotal")


ORACLES = {
    "Largest customers, with their share": largest,
    "Year over year": yearly,
    "Lapsed customers": lapsed,
    "A condition on a calculated column": overdue,
    "Fiscal periods": periods,
    "Local days": local_days,
    "An order's total, from its lines": order_totals,
}


def test_every_recipe_gives_the_right_answer_without_a_warning(erp, analyst):
    recipes = _RECIPE.findall((PROJECT / "docs" / "sql.md").read_text(encoding="utf-8"))
    assert [title for title, _, _ in recipes] == list(ORACLES)
    erp["SO-Sales Lines"].set_rows(erp["SO-Sales Lines"].rows[:2000])

    for title, sql, inquiry in recipes:
        answer = ask(analyst, inquiry, sql, format="table")
        assert answer["results"] == ORACLES[title](erp[inquiry].rows) != [], title
        assert "warnings" not in answer, title
