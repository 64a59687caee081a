"""A small CRM and its users."""

from decimal import Decimal
from itertools import product
from typing import Any

Row = dict[str, Any]

USERS = {
    "ana": {"name": "Ana Ruiz", "groups": ["admins"]},
    "bob": {"name": "Bob Tran", "groups": ["support"]},
    "cy": {"name": "Cy Walker", "groups": []},
}
# Stack9's own security roles, which it applies whatever askgate's permissions say.
READABLE = {
    "admins": {"customer", "owner", "invoice", "team"},
    "support": {"customer", "owner", "team"},
}
# For each entity and relation: the other entity, this side's column and that side's.
RELATIONS = {
    ("customer", "owner"): ("owner", "owner_id", "id"),
    ("customer", "invoices"): ("invoice", "id", "customer_id"),
    ("invoice", "customer"): ("customer", "customer_id", "id"),
    ("owner", "team"): ("team", "team_id", "id"),
}

_PLACES = ("Bondi", "Carlton", "Fremantle", "Glenelg", "Noosa", "Parramatta", "Yarra")
_STATES = ("NSW", "VIC", "WA", "SA", "QLD", "NSW", "VIC")
_TRADES = ("Bakery", "Dental", "Freight", "Joinery", "Printing", "Solar")
_STATUSES = ("active", "active", "churned", "active", "prospect")


def tables() -> dict[str, list[Row]]:
    customers = [
        _customer(number, f"{place} {trade}", state, _STATUSES[number % len(_STATUSES)])
        for number, (trade, (place, state)) in enumerate(
            product(_TRADES, zip(_PLACES, _STATES, strict=True))
        )
    ]
    customers += [
        _customer(42, "Acme Pty Ltd", "NSW", "active") | {"email": "ops@acme.example"},
        _customer(43, "Acme Logistics", "VIC", "churned"),
        _customer(44, "100% Organic", "QLD", "active"),
        _customer(45, "100 Acre Wines", "SA", "active"),
        _customer(46, "O'Brien & Sons", "TAS", "prospect"),
        _customer(47, "Wattle Imports", "NT", "active") | {"_is_deleted": True},
    ]
    invoices = [
        {"id": n, "customer_id": 40 + n % 4, "amount": Decimal("110.10") * n, "paid": n % 3 == 0}
        for n in range(1, 13)
    ]
    owners = [
        {"id": 1, "name": "Dana Ito", "team_id": 1, "salary": 118_000},
        {"id": 2, "name": "Eli Novak", "team_id": 2, "salary": 96_000},
    ]
    teams = [{"id": 1, "name": "East"}, {"id": 2, "name": "West"}]
    entities: dict[str, list[Any]] = {
        "customer": customers,
        "invoice": invoices,
        "owner": owners,
        "team": teams,
    }
    return {
        name: [{"_is_deleted": False, **row} for row in rows] for name, rows in entities.items()
    }


def _customer(number: int, name: str, state: str, status: str) -> Row:
    domain = "".join(filter(str.isalnum, name)).lower()
    return {
        "id": number,
        "name": name,
        "email": f"accounts@{domain}.example",
        "state": state,
        "status": status,
        "balance": Decimal("312.40") * (number % 6),
        "on_hold": number % 9 == 4,
        "since": f"{2019 + number % 7}-{1 + number % 12:02}-15",
        "tax_id": f"51 824 753 {500 + number}",
        "owner_id": 1 + number % 2,
    }
