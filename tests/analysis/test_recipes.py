"""The recipes of docs/sql-recipes.md, run from the page and checked against plain Python."""

import re
from collections import Counter
from datetime import date
from decimal import ROUND_HALF_UP, Decimal
from zoneinfo import ZoneInfo

from askgate_sandbox.history.chart import WAREHOUSE_OF
from tests.support.acumatica import ANALYZE
from tests.support.files import PROJECT

_RECIPE = re.compile(r"^## ([^\n]+)\n(.*?)```sql\n(.*?)```", re.M | re.S)
ORDERS, LINES, DOCUMENTS = "SO-Orders", "SO-Sales Lines", "AR-Open Documents"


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
    orders = [row for row in orders if row["Date"].month <= 11]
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


def monthly(orders):
    own = [row for row in orders if row["CustomerID"] == "C00019"]
    sales = Counter(dict(summed(own, lambda row: row["Date"].replace(day=1), "OrderTotal")))
    months = [date(2025 + n // 12, n % 12 + 1, 1) for n in range(23)]
    return [
        [str(month), sales[month], sales[months[n - 12]] if n >= 12 else None]
        for n, month in enumerate(months)
    ]


def lapsed(orders):
    last = {row["CustomerID"]: row["Date"] for row in sorted(orders, key=lambda row: row["Date"])}
    return sorted([name, str(day)] for name, day in last.items() if day < date(2026, 10, 1))


def overdue(documents):
    late = [row for row in documents if row["DaysOverdue"] > 60 and row["Type"] == "Invoice"]
    return summed(late, lambda row: row["Currency"], "Balance")


def periods(documents):
    invoices = [row for row in documents if row["Type"] == "Invoice"]
    totals = summed(
        invoices, lambda row: divmod(int(row["FinPeriod"]), 10_000)[::-1], "BaseBalance"
    )
    return [[f"{y}-{m:02}", total] for (y, m), total in totals if (2025, 11) <= (y, m) <= (2026, 6)]


def local_days(orders):
    zone = ZoneInfo("America/New_York")
    days = summed(orders, lambda row: str(row["CreatedOn"].astimezone(zone).date()))
    return [day for day in days if day[0].startswith("2026-03")]


def order_totals(lines):
    orders = {(row["OrderType"], row["OrderNbr"]): row for row in lines}
    return summed(orders.values(), lambda row: row["Branch"], "OrderTotal")


def overdue_with_orders(documents, orders):
    late = [row for row in documents if row["DaysOverdue"] > 0 and row["Type"] == "Invoice"]
    counts = Counter(row["CustomerID"] for row in orders if row["Status"] == "Open")
    owed = summed(late, lambda row: row["Customer"], "BaseBalance")
    return [[name, amount, counts[name]] for name, amount in owed if name in counts]


def last_day(lines):
    return max(row["Date"] for row in lines)


def in_90_days(lines):
    return [row for row in lines if 0 <= (last_day(lines) - row["Date"]).days < 90]


def days_of(held, used):
    return (90 * held / used).quantize(Decimal("0.1"), ROUND_HALF_UP) if used else None


def dso(documents, lines):
    signs = {"Credit Memo": -1, "Payment": -1, "Prepayment": -1}
    owed = sum(row["BaseBalance"] * signs.get(row["Type"], 1) for row in documents)
    return [[days_of(owed, sum(row["Amount"] for row in in_90_days(lines)))]]


def days_of_stock(stock, lines):
    shipped = [row for row in in_90_days(lines) if WAREHOUSE_OF[row["Branch"]] == "WHOLESALE"]
    sold = dict(summed(shipped, lambda row: row["InventoryID"], "Quantity"))
    here = [row for row in stock if row["Warehouse"] == "WHOLESALE"]
    held = summed(here, lambda row: row["InventoryID"], "QtyOnHand")
    return [[item, days_of(quantity, sold.get(item))] for item, quantity in held]


ORACLES = {
    "Largest customers, with their share": (largest, ORDERS),
    "Year over year": (yearly, ORDERS),
    "Months without rows": (monthly, ORDERS),
    "Lapsed customers": (lapsed, ORDERS),
    "A condition on a calculated column": (overdue, DOCUMENTS),
    "Fiscal periods": (periods, DOCUMENTS),
    "Local days": (local_days, ORDERS),
    "An order's total, from its lines": (order_totals, LINES),
    "Overdue customers with open orders": (overdue_with_orders, DOCUMENTS, ORDERS),
    "Days sales outstanding (DSO)": (dso, DOCUMENTS, LINES),
    "Days of stock": (days_of_stock, "DB-StorageDetails", LINES),
}


def test_every_recipe_gives_the_right_answer_without_a_warning(erp, analyst):
    recipes = _RECIPE.findall((PROJECT / "docs" / "sql-recipes.md").read_text(encoding="utf-8"))
    assert [title for title, _, _ in recipes] == list(ORACLES)
    erp[LINES].set_rows(erp[LINES].rows[-10_000::4])

    for title, text, sql in recipes:
        # The company's history ends on a fixed day.
        dated = sql.replace("current_date", f"DATE '{last_day(erp[LINES].rows)}'")
        tables = re.search(r"`(\{.*\})`", text)
        answer = analyst.call(ANALYZE, sql=dated, tables=tables and tables[1], format="table")
        oracle, *inquiries = ORACLES[title]
        assert answer["results"] == oracle(*(erp[name].rows for name in inquiries)) != [], title
        assert "warnings" not in answer, title
