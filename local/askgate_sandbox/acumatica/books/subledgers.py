"""The tables of receivables and payables: documents, their lines, applications and history."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from datetime import date
from decimal import Decimal
from functools import lru_cache

from msgspec import Struct

from askgate_sandbox.acumatica.books import masters
from askgate_sandbox.acumatica.books.masters import BRANCH_IDS, SUB_IDS, midnight, modified
from askgate_sandbox.acumatica.books.posting import balance_changes
from askgate_sandbox.acumatica.design import Row
from askgate_sandbox.history import Company, chart
from askgate_sandbox.history.events import FOR_CASH, ZERO, Document, Module

_PARTY = {"AR": "CustomerID", "AP": "VendorID"}
_UNRELEASED = {"on hold": "H", "balanced": "B", "template": "S"}
_VOIDS = ("RPM", "VCK")
_WITH_LINES = ("INV", "DRM", "CRM", "FCH", "CSL")
_DEPOSITS = (chart.CUSTOMER_DEPOSITS, chart.VENDOR_DEPOSITS)


class Standing(Struct, gc=False):
    """Where a document stands today. Balances have the sign of its amount."""

    balance: Decimal
    foreign_balance: Decimal
    last_day: date
    last_period: str
    status: str = ""


@lru_cache(maxsize=16)
def standings(module: Module, company: Company) -> Mapping[Document, Standing]:
    found = {}
    for document in company.documents(module):
        is_settled = document.type in FOR_CASH or document.is_request
        amounts = (ZERO, ZERO) if is_settled else (document.amount, document.foreign_amount)
        found[document] = Standing(*amounts, document.day, document.period)
    for application in company.applications(module):
        both = (application.source, application.target)
        for document, change in zip(both, balance_changes(application), strict=True):
            standing = found[document]
            standing.balance += document.sign * change
            if document.currency == "USD":
                standing.foreign_balance = standing.balance
            else:
                standing.foreign_balance -= application.foreign_settled
            standing.last_day = max(standing.last_day, application.day)
            standing.last_period = max(standing.last_period, application.period)
    for document, standing in found.items():
        standing.status = _UNRELEASED.get(document.stage) or ("N" if standing.balance else "C")
        if document.reverses:
            original = found[document.reverses]
            original.status = "V" if document.type in _VOIDS else "L"
            original.last_day, original.last_period = document.day, document.period
    return found


def register(module: Module, company: Company) -> Iterator[Row]:
    ids = masters.account_ids(company)
    for document, standing in standings(module, company).items():
        is_closed = document.is_released and not standing.balance
        yield {
            "DocType": document.type,
            "RefNbr": document.number,
            _PARTY[module]: masters.party_id(document.party),
            "BranchID": BRANCH_IDS[document.branch],
            f"{module}AccountID": ids[document.account],
            f"{module}SubID": SUB_IDS[chart.NO_SUB],
            "FinPeriodID": document.period,
            "ClosedFinPeriodID": standing.last_period if is_closed else None,
            "Status": standing.status,
            "DocDesc": document.description or None,
            "InvoiceNbr": document.reference,
            "CuryID": document.currency,
            "OrigDocAmt": document.amount,
            "CuryOrigDocAmt": document.foreign_amount,
            "DocBal": standing.balance,
            "CuryDocBal": standing.foreign_balance,
            "Released": document.is_released,
            "OpenDoc": not is_closed,
            "Voided": standing.status == "V",
            "Canceled": standing.status == "L",
            "Prebooked": False,
            "DocDate": midnight(document.day),
            "DueDate": midnight(document.due),
            "ClosedDate": midnight(standing.last_day) if is_closed else None,
            "LastModifiedDateTime": modified(standing.last_day),
        }


def bills(company: Company) -> Iterator[Row]:
    """APInvoice extends the documents that have lines, among them a request for prepayment."""
    for document, row in zip(company.documents("AP"), register("AP", company), strict=True):
        if document.is_request or document.type in ("INV", "ACR", "ADR", "QCK"):
            yield row


def adjustments(module: Module, company: Company) -> Iterator[Row]:
    """A sale or a purchase for cash is applied to itself."""
    standing = standings(module, company)
    counts: Counter[tuple[Document, Document]] = Counter()

    def row(source: Document, target: Document, day: date, period: str, *amounts: Decimal) -> Row:
        counts[source, target] += 1
        last = "AdjWOAmt" if module == "AR" else "AdjWhTaxAmt"
        return {
            "AdjgDocType": source.type,
            "AdjgRefNbr": source.number,
            "AdjdDocType": target.type,
            "AdjdRefNbr": target.number,
            "AdjdLineNbr": 0,
            "AdjNbr": counts[source, target] - 1,
            "AdjgBranchID": BRANCH_IDS[source.branch],
            "AdjgFinPeriodID": period,
            "AdjgDocDate": midnight(day),
            **dict(zip(("AdjAmt", "AdjDiscAmt", "RGOLAmt", last), amounts, strict=True)),
            "Released": source.is_released,
            "Voided": source.type in _VOIDS or standing[source].status == "V",
            "BranchID": BRANCH_IDS[source.branch],
            "LastModifiedDateTime": modified(standing[source].last_day),
        }

    for one in company.applications(module):
        amounts = (one.amount, one.discount, one.exchange, one.write_off)
        yield row(one.source, one.target, one.day, one.period, *amounts)
    for cash in company.documents(module):
        if cash.type in FOR_CASH:
            yield row(cash, cash, cash.day, cash.period, cash.amount, ZERO, ZERO, ZERO)


def history(module: Module, company: Company) -> Iterator[Row]:
    """It moves when a document is released, whether or not its batch is posted."""
    moved: dict[tuple[str, str, int], dict[str, Decimal]] = defaultdict(dict)

    def add(document: Document, period: str, amount: Decimal) -> None:
        by_period = moved[document.branch, document.account, masters.party_id(document.party)]
        by_period[period] = by_period.get(period, ZERO) + amount

    for document in company.documents(module):
        if document.is_released:
            add(document, document.period, document.owed)
    for application in company.applications(module):
        on_source, on_target = balance_changes(application)
        add(application.source, application.period, on_source)
        add(application.target, application.period, on_target)
    ids = masters.account_ids(company)
    for (branch, account, party), by_period in moved.items():
        owed, is_deposit = ZERO, account in _DEPOSITS
        for period, change in sorted(by_period.items()):
            opening, owed = owed, owed + change
            yield {
                "BranchID": BRANCH_IDS[branch],
                "AccountID": ids[account],
                "SubID": SUB_IDS[chart.NO_SUB],
                _PARTY[module]: party,
                "FinPeriodID": period,
                "FinBegBalance": ZERO if is_deposit else opening,
                "FinYtdBalance": ZERO if is_deposit else owed,
                "FinYtdDeposits": ZERO - owed if is_deposit else ZERO,
                "FinPtdRevalued": ZERO,
                "FinYtdRetainageWithheld": ZERO,
                "FinYtdRetainageReleased": ZERO,
            }


def sales_lines(company: Company) -> Iterator[Row]:
    """Amounts are positive, and DrCr gives the side. A cost is final once its issue is released."""
    ids = masters.account_ids(company)
    issues = {one.order: one for one in company.movements if one.order and one.stage == "posted"}
    for document in company.documents("AR"):
        if document.type not in _WITH_LINES:
            continue
        issue = issues.get(document.order) if document.order else None
        shared = {
            "TranType": document.type,
            "RefNbr": document.number,
            "DrCr": "C" if document.sign > 0 else "D",
            "FinPeriodID": document.period,
            "BranchID": BRANCH_IDS[document.branch],
            "CustomerID": masters.party_id(document.party),
            "Released": document.is_released,
            "IsTranCostFinal": bool(issue) or (document.is_released and not document.order),
            "TranDate": midnight(document.day),
            "LastModifiedDateTime": modified(document.day),
        }
        for place, line in enumerate(document.lines):
            yield {
                **shared,
                "LineNbr": place + 1,
                "AccountID": ids[line.account],
                "SubID": SUB_IDS[line.sub],
                "InventoryID": masters.item_id(line.item),
                "TranDesc": line.description,
                "TranAmt": line.amount,
                "BaseQty": line.quantity,
                "TranCost": abs(issue.lines[place].cost)
                if issue
                else line.quantity * line.unit_cost,
            }
