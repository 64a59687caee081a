"""What each statement is made of. The rules themselves are in sql/ and in the model."""

from dataclasses import dataclass
from typing import NamedTuple


class Subledger(NamedTuple):
    """`side` is 1 if its balances are debits. `module` marks its batches and control accounts."""

    module: str
    side: int
    party: str = ""


SUBLEDGERS = {
    "receivables": Subledger("AR", 1, "customer"),
    "payables": Subledger("AP", -1, "vendor"),
    "stock": Subledger("IN", 1),
}
# The value that `by` adds to a line, whose own row is `source`.
PARTS = {
    "branch": "(SELECT gl_branches.branch FROM gl_branches "
    "WHERE gl_branches.BranchID = source.BranchID)",
    "subaccount": "(SELECT gl_subaccounts.subaccount FROM gl_subaccounts "
    "WHERE gl_subaccounts.SubID = source.SubID)",
    "class": "(SELECT gl_accounts.account_class FROM gl_accounts "
    "WHERE gl_accounts.AccountID = source.AccountID)",
}
DOCUMENT_LABELS = ("docType", "document", "docDate", "dueDate")


@dataclass(frozen=True)
class Form:
    """`part` of the books must be on. The last of `amounts` is the one that is compared.

    `report` is what to compare it with in Acumatica, and `basis` what a reader must know.
    """

    part: str
    files: tuple[str, ...]
    labels: tuple[str, ...]
    amounts: tuple[str, ...]
    totals: tuple[str, ...]
    by: tuple[str, ...]
    report: str
    basis: str
    is_balance: bool = True

    @property
    def is_aging(self) -> bool:
        return "aging" in self.files


_LEDGER_BY = ("branch", "subaccount", "period", "class")
_ACCOUNT = ("account", "description")
_BUCKETS = ("current", "days1To30", "days31To60", "days61To90", "over90", "balance")


def _aging(part: str, report: str) -> Form:
    basis = "Released documents are aged by due date, and credits are current."
    labels, by = (SUBLEDGERS[part].party, "name"), ("document", "branch", "period")
    return Form(part, (part, "parties", "aging"), labels, _BUCKETS, _BUCKETS, by, report, basis)


FORMS = {
    "trial_balance": Form(
        "ledger",
        ("ledger", "trial_balance"),
        _ACCOUNT,
        ("beginning", "debit", "credit", "ending"),
        ("debit", "credit"),
        _LEDGER_BY,
        "Trial Balance Summary (GL632000)",
        "Posted batches only. Debit balances are positive, and YTD net income is left out.",
    ),
    "income_statement": Form(
        "ledger",
        ("ledger", "income_statement"),
        (*_ACCOUNT, "type"),
        ("amount",),
        ("income", "expense", "netIncome"),
        _LEDGER_BY,
        "Profit & Loss (GL635000)",
        "Posted batches only.",
        is_balance=False,
    ),
    "balance_sheet": Form(
        "ledger",
        ("ledger", "balance_sheet"),
        (*_ACCOUNT, "type"),
        ("amount",),
        ("assets", "liabilities"),
        _LEDGER_BY,
        "Balance Sheet (GL634000)",
        "Posted batches only. Liabilities include equity and the year's net income.",
    ),
    "ar_aging": _aging("receivables", "AR Aged Period-Sensitive (AR630500)"),
    "ap_aging": _aging("payables", "AP Aged Period-Sensitive (AP630500)"),
    "reconciliation": Form(
        "ledger",
        ("ledger", "reconciliation"),
        ("subledger", "account"),
        ("subledgerBalance", "ledgerBalance", "difference"),
        (),
        ("branch", "period"),
        "Reconcile AR Balances (AR409010)",
        "A difference is the ledger less the subledger. Payables are positive where they are owed.",
    ),
}
