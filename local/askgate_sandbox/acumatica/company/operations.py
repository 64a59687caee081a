"""Stock, purchasing and service records."""

from datetime import timedelta
from decimal import Decimal
from functools import cache
from itertools import product
from random import Random

from askgate_sandbox.acumatica.company import TODAY
from askgate_sandbox.acumatica.company.masters import employees, items, money, vendors
from askgate_sandbox.acumatica.company.sales import open_documents
from askgate_sandbox.acumatica.design import Row
from askgate_sandbox.acumatica.inquiry import Table


@cache
def stock() -> Table:
    random = Random("stock")
    rows: list[Row] = []
    for item, warehouse in product(items(), ("MAIN", "RETAIL", "WHOLESALE")):
        on_hand = random.randrange(400)
        rows.append(
            {
                "InventoryID": item.code,
                "Warehouse": warehouse,
                "Description": item.description,
                "QtyOnHand": Decimal(f"{on_hand}.000000"),
                "QtyAvailable": Decimal(f"{on_hand - random.randint(0, on_hand // 3)}.000000"),
                "Subitem": "0",
            }
        )
    return Table(rows)


@cache
def purchases() -> Table:
    random = Random("purchases")
    return Table(
        [
            {
                "Type": random.choice(("Bill", "Bill", "Bill", "Debit Adj.")),
                "ReferenceNbr": f"AP{number:06}",
                "Vendor": random.choice(vendors().rows)["VendorID"],
                "Date": TODAY - timedelta(9 * (40 - number)),
                "Amount": money(random.randrange(40_000, 6_000_000)),
            }
            for number in range(1, 41)
        ]
    )


@cache
def receipts() -> Table:
    return Table(
        [
            {
                "Document": bill["ReferenceNbr"].replace("AP", "PR"),
                "Supplier": bill["Vendor"],
                "Warehouse": ("MAIN", "WHOLESALE")[place % 2],
                "Date": bill["Date"] - timedelta(3),
                "Amount": bill["Amount"],
            }
            for place, bill in enumerate(purchases().rows)
            if bill["Type"] == "Bill"
        ]
    )


@cache
def licences() -> Table:
    return Table(
        [
            {
                "LicenseNbr": f"L{number:05}",
                "Description": ("Forklift operator", "Hazardous goods handler")[number % 2],
                "StaffMember": employee["EmployeeName"],
                "IssueDate": employee["HiredOn"] + timedelta(45),
                "NeverExpires": number % 3 == 0,
            }
            for number, employee in enumerate(employees().rows, 1)
        ]
    )


@cache
def ledgers() -> Table:
    balances = {
        "AR": [row["BaseBalance"] for row in open_documents().rows],
        "AP": [row["Balance"] for row in vendors().rows],
    }
    return Table(
        [
            {"Ledger": ledger, "Balance": sum(amounts), "Entries": len(amounts)}
            for ledger, amounts in balances.items()
        ]
    )
