"""Three years of orders, their lines and their invoices. All of them add up to one another."""

from collections import defaultdict
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from itertools import accumulate, pairwise, product
from random import Random
from typing import NamedTuple

from askgate_sandbox.acumatica.company import FIRST_DAY, TODAY
from askgate_sandbox.acumatica.company.masters import customers, items, money
from askgate_sandbox.acumatica.design import Row
from askgate_sandbox.acumatica.inquiry import Table

_ORDERS, _LINES = 5_000, 100_000
_DEMAND_BY_MONTH = (5, 7, 11, 14, 15, 13, 11, 9, 8, 7, 5, 4)
_INACTIVE_SINCE = date(2025, 10, 1)
_UNITS_PER_DOLLAR = {"USD": Decimal(1), "CAD": Decimal("1.37"), "EUR": Decimal("0.92")}


class _Line(NamedTuple):
    quantity: int
    cents: int
    margin_cents: int
    cells: Row


@cache
def orders() -> Table:
    random = Random("orders")
    days = [FIRST_DAY + timedelta(n) for n in range((TODAY - FIRST_DAY).days + 1)]
    days = [day for day in days if day.weekday() < 5]
    demand = [_DEMAND_BY_MONTH[day.month - 1] * (10 + day.year - FIRST_DAY.year) for day in days]
    buyers = list(customers().rows)
    random.shuffle(buyers)
    appetite = list(accumulate(1 / (rank + 3) for rank in range(len(buyers))))
    rows: list[Row] = []
    dated = zip(sorted(random.choices(days, demand, k=_ORDERS)), _lines_by_order(), strict=True)
    for number, (day, lines) in enumerate(dated, 1):
        (buyer,) = random.choices(buyers, cum_weights=appetite)
        while buyer["Status"] == "Inactive" and day >= _INACTIVE_SINCE:
            buyer = random.choice(buyers)
        # Office hours in the United States run past midnight in UTC.
        entered = datetime.combine(day, time(13), UTC) + timedelta(seconds=random.randrange(46_800))
        is_recent = (TODAY - day).days < 30
        states = ("Open", "Open", "Shipping", "Back Order", "On Hold", "Completed")
        rows.append(
            {
                "OrderType": "SO",
                "OrderNbr": f"{number:06}",
                "Status": random.choice(states) if is_recent else "Completed",
                "Date": day,
                "FinPeriod": f"{day.month:02}{day.year}",
                **{n: buyer[n] for n in ("CustomerID", "CustomerName", "Branch", "Salesperson")},
                "OrderedQty": Decimal(sum(line.quantity for line in lines)),
                "OrderTotal": money(sum(line.cents for line in lines)),
                "Currency": "USD",
                "CreatedOn": entered,
                "Margin": money(sum(line.margin_cents for line in lines)),
            }
        )
    return Table(rows)


@cache
def sales_lines() -> Table:
    shared = (
        *("OrderType", "OrderNbr", "Date", "FinPeriod", "CustomerID", "CustomerName", "Branch"),
        "OrderTotal",
    )
    rows: list[Row] = []
    for order, lines in zip(orders().rows, _lines_by_order(), strict=True):
        head = {name: order[name] for name in shared}
        rows += ({**head, "LineNbr": n, **line.cells} for n, line in enumerate(lines, 1))
    return Table(rows)


@cache
def sales_by_customer() -> Table:
    orders_of: dict[str, list[Row]] = defaultdict(list)
    for order in orders().rows:
        orders_of[order["CustomerID"]].append(order)
    return Table(
        [
            {
                **{name: placed[0][name] for name in ("CustomerID", "CustomerName", "Branch")},
                "Orders": len(placed),
                "TotalSales": sum(order["OrderTotal"] for order in placed),
                "LastOrderDate": placed[-1]["Date"],
            }
            for _, placed in sorted(orders_of.items())
        ]
    )


@cache
def open_documents() -> Table:
    """Unpaid invoices for the latest completed orders, each in its customer's own currency."""
    random = Random("documents")
    currency_of = {row["CustomerID"]: row["Currency"] for row in customers().rows}
    completed = [order for order in orders().rows if order["Status"] == "Completed"]
    rows: list[Row] = []
    for order in completed[-240:]:
        currency = currency_of[order["CustomerID"]]
        amount = round(order["OrderTotal"] * _UNITS_PER_DOLLAR[currency], 2)
        balance = round(amount / random.choice((1, 1, 1, 2, 4)), 2)
        due = order["Date"] + timedelta(30)
        rows.append(
            {
                **{n: order[n] for n in ("Date", "FinPeriod", "CustomerName", "Branch")},
                "Type": "Debit Memo" if len(rows) % 20 == 19 else "Invoice",
                "ReferenceNbr": f"AR{order['OrderNbr']}",
                "Status": "Open",
                "Customer": order["CustomerID"],
                "DueDate": due,
                "Currency": currency,
                "Amount": amount,
                "Balance": balance,
                "BaseBalance": round(balance / _UNITS_PER_DOLLAR[currency], 2),
                "DaysOverdue": max((TODAY - due).days, 0),
            }
        )
    return Table(rows)


@cache
def _lines_by_order() -> list[list[_Line]]:
    """Lines are drawn from a few thousand ready-made ones, which keeps this quick."""
    possible = []
    for item, quantity, percent in product(items(), (1, 2, 3, 4, 6, 10, 12), (0, 0, 5, 10, 15)):
        cents = (item.price_cents * quantity * (100 - percent) + 50) // 100
        margin = cents - item.cost_cents * quantity
        cells = {
            "InventoryID": item.code,
            "ItemDescription": item.description,
            "ItemClass": item.item_class,
            "Quantity": Decimal(quantity),
            "UnitPrice": money(item.price_cents),
            "DiscountPercent": Decimal(f"{percent}.000000"),
            "Amount": money(cents),
            "Margin": money(margin),
        }
        possible.append(_Line(quantity, cents, margin, cells))
    random = Random("lines")
    lines = random.choices(possible, k=_LINES)
    cuts = [0, *sorted(random.sample(range(1, _LINES), _ORDERS - 1)), _LINES]
    return [lines[start:end] for start, end in pairwise(cuts)]
