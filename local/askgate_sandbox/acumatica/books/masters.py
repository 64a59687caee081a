"""The master tables, and the integers by which other tables refer to their rows."""

from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, date, datetime
from functools import cache

from askgate_sandbox.acumatica.design import Row
from askgate_sandbox.history import Company, chart
from askgate_sandbox.history.masters import Customer, Item, Vendor, customers, items, vendors

ACTUAL, BUDGET, ORGANIZATION, SUBITEM = 4, 7, 2, 1
BRANCH_IDS = {"EAST": 16, "GULF": 21, "WEST": 17}
SITE_IDS = {"EAST": 154, "GULF": 158, "WEST": 155}
CASH_ACCOUNT_IDS = {code: 90 + place for place, code in enumerate(chart.BANK_OF.values())}
SUB_IDS = {code: 460 + place for place, code in enumerate(chart.SUBACCOUNTS)}
_CLASS_IDS = {name: 30 + place for place, name in enumerate(chart.ITEM_CLASSES)}


def account_ids(company: Company) -> dict[str, int]:
    """They are not in the order of the accounts' codes."""
    by_name = sorted(company.accounts, key=lambda account: account.description)
    return {account.code: 1100 + place for place, account in enumerate(by_name)}


def party_id(party: Customer | Vendor) -> int:
    return (4000 if isinstance(party, Customer) else 6000) + int(party.code[1:])


@cache
def item_id(item: Item | None) -> int | None:
    return None if item is None else 600 + items().index(item)


@cache
def midnight(day: date | None) -> datetime | None:
    return None if day is None else datetime(day.year, day.month, day.day, tzinfo=UTC)


@cache
def modified(day: date) -> datetime:
    return datetime(day.year, day.month, day.day, 17, 30, tzinfo=UTC)


def _accounts(company: Company) -> Iterator[Row]:
    ids = account_ids(company)
    for account in company.accounts:
        yield {
            "AccountCD": account.code,
            "AccountID": ids[account.code],
            "Type": account.type[0],
            "Description": account.description,
            "AccountClassID": account.account_class or None,
            "ControlAccountModule": account.module,
            "IsCashAccount": account.code in CASH_ACCOUNT_IDS,
        }


def _cash_accounts(company: Company) -> Iterator[Row]:
    ids = account_ids(company)
    for branch, code in chart.BANK_OF.items():
        if code in ids:
            yield {
                "CashAccountCD": code,
                "CashAccountID": CASH_ACCOUNT_IDS[code],
                "CuryID": "USD",
                "AccountID": ids[code],
                "SubID": SUB_IDS[chart.NO_SUB],
                "BranchID": BRANCH_IDS[branch],
            }


def _periods(company: Company) -> Iterator[Row]:
    """The master calendar, whose organization is 0, and the company's copy of it."""
    for period in company.periods:
        for organization in (0, ORGANIZATION):
            yield {
                "FinPeriodID": period.id,
                "OrganizationID": organization,
                "FinYear": period.id[:4],
                "Status": period.status,
                "IsAdjustment": period.is_adjustment,
                "StartDate": midnight(period.start),
                "EndDate": midnight(period.end),
            }


def _preferences(company: Company) -> Iterator[Row]:
    ids = account_ids(company)
    yield {
        "TrialBalanceSign": "N",
        "YtdNetIncAccountID": ids[chart.NET_INCOME],
        "RetEarnAccountID": ids[chart.RETAINED_EARNINGS],
    }


def _party(party: Customer | Vendor) -> Row:
    row = {"AcctCD": party.code, "AcctName": party.name, "BAccountID": party_id(party)}
    row |= {"CuryID": party.currency, "TermsID": party.terms}
    if isinstance(party, Customer):
        return {**row, "Type": "CU", "CustomerClassID": party.customer_class}
    return {**row, "Type": "VE"}


def _item(item: Item) -> Row:
    return {
        "InventoryCD": item.code,
        "InventoryID": item_id(item),
        "Descr": item.description,
        "ItemClassID": _CLASS_IDS[item.item_class],
        "StkItem": True,
    }


TABLES: dict[str, Callable[[Company], Iterable[Row]]] = {
    "Account": _accounts,
    "CashAccount": _cash_accounts,
    "FinPeriod": _periods,
    "GLSetup": _preferences,
    "Sub": lambda _: (
        {"SubCD": code, "SubID": SUB_IDS[code], "Description": description}
        for code, description in chart.SUBACCOUNTS.items()
    ),
    "Ledger": lambda _: (
        {"LedgerCD": code, "LedgerID": number, "BalanceType": code[0], "BaseCuryID": "USD"}
        for code, number in (("ACTUAL", ACTUAL), ("BUDGET", BUDGET))
    ),
    "Organization": lambda _: [{"OrganizationCD": "HARBOUR", "OrganizationID": ORGANIZATION}],
    "Branch": lambda _: (
        {
            "BranchCD": code,
            "BranchID": number,
            "BaseCuryID": "USD",
            "LedgerID": ACTUAL,
            "OrganizationID": ORGANIZATION,
        }
        for code, number in BRANCH_IDS.items()
    ),
    "BAccount": lambda _: [*map(_party, customers()), *map(_party, vendors())],
    "Customer": lambda _: map(_party, customers()),
    "Vendor": lambda _: map(_party, vendors()),
    "InventoryItem": lambda _: map(_item, items()),
    "INItemClass": lambda _: (
        {"ItemClassCD": name, "ItemClassID": number, "Descr": name.title()}
        for name, number in _CLASS_IDS.items()
    ),
    "INSite": lambda _: (
        {
            "SiteCD": code,
            "SiteID": SITE_IDS[branch],
            "BranchID": BRANCH_IDS[branch],
            "BaseCuryID": "USD",
        }
        for branch, code in chart.WAREHOUSE_OF.items()
    ),
    "INSubItem": lambda _: [{"SubItemCD": "0", "SubItemID": SUBITEM}],
    "ProjectPOLine": lambda _: (),
}
