"""Customers, stock items, vendors and staff."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from functools import cache
from itertools import product
from random import Random

from askgate_sandbox.acumatica.design import Row
from askgate_sandbox.acumatica.inquiry import Table

# Each port's state or province, the branch that serves it, and the currency it is billed in.
_PORTS = {
    "Annapolis": ("MD", "EAST", "USD"),
    "Gloucester": ("MA", "EAST", "USD"),
    "Newport": ("RI", "EAST", "USD"),
    "Camden": ("ME", "EAST", "USD"),
    "Mystic": ("CT", "EAST", "USD"),
    "Beaufort": ("NC", "EAST", "USD"),
    "Lunenburg": ("NS", "EAST", "CAD"),
    "Kinsale": (None, "EAST", "EUR"),
    "Galveston": ("TX", "GULF", "USD"),
    "Biloxi": ("MS", "GULF", "USD"),
    "Pensacola": ("FL", "GULF", "USD"),
    "Key West": ("FL", "GULF", "USD"),
    "Houma": ("LA", "GULF", "USD"),
    "Astoria": ("OR", "WEST", "USD"),
    "Anacortes": ("WA", "WEST", "USD"),
    "Sausalito": ("CA", "WEST", "USD"),
    "Monterey": ("CA", "WEST", "USD"),
    "Ventura": ("CA", "WEST", "USD"),
    "Kodiak": ("AK", "WEST", "USD"),
    "Nanaimo": ("BC", "WEST", "CAD"),
}
_TRADES = {
    "Boatworks": "YARD",
    "Marina": "MARINA",
    "Chandlery": "RETAIL",
    "Fishing Co-op": "FLEET",
    "Yacht Service": "YARD",
    "Tug & Barge": "FLEET",
}
_SALESPEOPLE = {"EAST": "Ana Ferreira", "GULF": "Carla Okafor", "WEST": "Bob Lindqvist"}
# Each product's class, and the price in cents of its smallest size.
_PRODUCTS = {
    "Galvanised anchor": ("ANCHORING", 6450, "{}5 lb"),
    "Anchor chain": ("ANCHORING", 9875, "{}0 ft"),
    "Nylon dock line": ("ROPE", 1195, "{}5 ft"),
    "Braided halyard": ("ROPE", 2340, "{}0 ft"),
    "Inflatable fender": ("DECK", 1825, "size {}"),
    "Stainless cleat": ("DECK", 990, "size {}"),
    "Bilge pump": ("PLUMBING", 3499, "{}200 gph"),
    "Bronze seacock": ("PLUMBING", 4215, "size {}"),
    "Antifouling paint": ("PAINT", 5895, "{} qt"),
    "Epoxy resin": ("PAINT", 2760, "{} qt"),
    "Life jacket": ("SAFETY", 2450, "size {}"),
    "Zinc anode": ("ENGINE", 645, "{} lb"),
}
_VENDORS = (
    *("Tidewater Cordage", "Ironbound Forge", "Bluewater Coatings", "Keel & Kettle Foundry"),
    *("Northlight Safety", "Saltmarsh Pumps", "O'Dea Freight", "Pelican Packaging"),
)
_STAFF = (*_SALESPEOPLE.values(), "Dave Whitlock", "Edith Marsh", "Farid Haddad")


@dataclass(frozen=True)
class Item:
    code: str
    description: str
    item_class: str
    price_cents: int
    cost_cents: int


def money(cents: int) -> Decimal:
    return Decimal(cents).scaleb(-2)


@cache
def items() -> list[Item]:
    random = Random("items")
    made: list[Item] = []
    for (name, (item_class, cents, sized)), size in product(_PRODUCTS.items(), range(1, 6)):
        price = cents * (size + 1) // 2
        code = f"{item_class[:3]}-{len(made) + 101}"
        cost = price * random.randint(52, 74) // 100
        made.append(Item(code, f"{name}, {sized.format(size)}", item_class, price, cost))
    return made


@cache
def customers() -> Table:
    random = Random("customers")
    businesses = list(product(_PORTS, _TRADES))
    random.shuffle(businesses)
    own_names = {7: "O'Brien Marine", 19: "Côté & Fils Gréement"}
    rows: list[Row] = []
    for number, (port, trade) in enumerate(businesses, 1):
        state, branch, currency = _PORTS[port]
        rows.append(
            {
                "CustomerID": f"C{number:05}",
                "CustomerName": own_names.get(number, f"{port} {trade}"),
                "CustomerClass": _TRADES[trade],
                "Status": "Inactive" if number % 17 == 0 else "Active",
                "City": port,
                "State": state,
                "Branch": branch,
                "Salesperson": _SALESPEOPLE[branch],
                "Currency": currency,
                "Email": None if number % 9 == 0 else f"accounts@c{number:05}.example",
                "CreditLimit": Decimal(random.randrange(25_000, 500_000, 5_000)),
                "TaxRegistrationID": f"00-{random.randrange(10**7):07}",
                "TaxExempt": trade == "Chandlery",
                "AddressID": 5000 + number,
            }
        )
    return Table(rows)


@cache
def vendors() -> Table:
    random = Random("vendors")
    return Table(
        [
            {
                "VendorID": f"V{number:05}",
                "VendorName": name,
                "Status": "On Hold" if number == 4 else "Active",
                "Terms": random.choice(("30D", "45D", "2-10-30")),
                "Balance": money(random.randrange(9_000_000)),
                "BankAccountNbr": f"000{random.randrange(10**7):07}",
            }
            for number, name in enumerate(_VENDORS, 1)
        ]
    )


@cache
def employees() -> Table:
    random = Random("employees")
    return Table(
        [
            {
                "EmployeeID": f"E{number:04}",
                "EmployeeName": name,
                "HiredOn": date(2024, number, 1),
                "AnnualSalary": Decimal(random.randrange(52_000, 118_000, 500)),
            }
            for number, name in enumerate(_STAFF, 1)
        ]
    )
