"""The only tables and columns that the books read.

They are listed here because a tenant's $metadata is 20 MB, which no call could wait for.
"""

from dataclasses import dataclass
from functools import cached_property

from askgate.odata.types import Kind
from askgate.tables.schema import NET_INCOME, Basis, Column, Role
from askgate_acumatica.books_access import PREFIX
from askgate_acumatica.inquiries.schema.meanings import labelled

IS_NET_INCOME, ACCOUNT_KIND, CURRENCY = "IsYtdNetIncome", "AccountKind", "BranchCurrency"
IS_REQUEST = "IsPrepaymentRequest"
# The columns that askgate works out, each with the fields, its own or a related row's, that it
# needs. With them, the checks can judge a total that does not join the related rows.
WORKED_OUT = {
    IS_NET_INCOME: (),
    ACCOUNT_KIND: ("Account.AccountCD", "Account.Type"),
    CURRENCY: ("Branch.BaseCuryID",),
    IS_REQUEST: ("DocType", "RefNbr"),
}
# Tables without a BranchID have these ways to a base currency. A warehouse has one of its own.
_WAYS = {
    ("ARAdjust", "Branch"): "BranchByAdjgBranchID",
    ("APAdjust", "Branch"): "BranchByAdjgBranchID",
    ("INTran", "Branch"): "INSiteBySiteID",
    ("INItemCostHist", "Branch"): "INSiteByCostSiteID",
}
# A period is stored as the text YYYYPP, and is given as that number, so that it has an order.
_KINDS = {
    "text": Kind.STRING,
    "integer": Kind.INTEGER,
    "period": Kind.INTEGER,
    "money": Kind.DECIMAL,
    "quantity": Kind.DECIMAL,
    "flag": Kind.BOOLEAN,
    "date": Kind.DATE,
}
_ROLES = {"period": Role.PERIOD, "money": Role.MONEY, "quantity": Role.QUANTITY}
_ROLES_BY_NAME = {"BaseCuryID": Role.CURRENCY, CURRENCY: Role.CURRENCY, "LineNbr": Role.LINE_NUMBER}
# What lets the checks judge SQL that an assistant writes on these tables.
_SIGNED_AMOUNTS = (
    *("OrigDocAmt", "DocBal", "TranAmt", "TranCost", "BaseQty", "FinBegBalance", "FinYtdBalance"),
)
# By their effect. A reversal is stored with a negative amount, under its original's sign.
_TYPES = {
    "ARRegister": (
        "DocType",
        labelled(
            increase="INV, DRM, FCH, SMC, REF, RPM",
            decrease="CRM, PMT, PPM, SMB, VRF",
            reversal="RPM, VRF",
            unlike="CSL, RCS",
        ),
    ),
    "APRegister": (
        "DocType",
        labelled(
            increase="INV, ACR, REF, VCK",
            decrease="ADR, CHK, PPM, VRF",
            reversal="VCK, VRF, VQC",
            unlike="QCK, VQC",
        ),
    ),
    "ARTran": ("DrCr", labelled(increase="C", decrease="D")),
    "INTran": ("InvtMult", labelled(decrease="-1", increase="1")),
    # A balance is positive on its account's normal side.
    **dict.fromkeys(
        ("GLHistory", "GLTran"),
        (
            ACCOUNT_KIND,
            labelled(increase=f"Income, Liability, {NET_INCOME}", decrease="Expense, Asset"),
        ),
    ),
}
_STATUSES = {
    **dict.fromkeys(("Released", "Posted"), labelled(draft="false")),
    "Voided": labelled(void="true"),
    IS_REQUEST: labelled(unlike="true"),
}
_OFFSETS = {"FinPtdDebit": "FinPtdCredit", "DebitAmt": "CreditAmt"}
_OFFSETS |= {credit: debit for debit, credit in _OFFSETS.items()}
_BALANCES = ("FinBegBalance", "FinYtdBalance", "FinYtdDeposits", "FinYtdCost", "FinYtdQty")
# The form that shows each table. A user may read what their forms show them.
_FORMS = {
    "Branches (CS102000)": "Branch",
    "Ledgers (GL201500)": "Ledger",
    "Master Financial Calendar (GL201000)": "FinPeriod",
    "Chart of Accounts (GL202500)": "Account",
    "Subaccounts (GL203000)": "Sub",
    "Account Summary (GL401000)": "GLHistory",
    "Journal Transactions (GL301000)": "GLTran",
    "Customers (AR303000)": "Customer",
    "Invoices and Memos (AR301000)": "ARRegister ARTran",
    "Payments and Applications (AR302000)": "ARAdjust",
    "Customer Summary (AR401000)": "ARHistory",
    "Vendors (AP303000)": "Vendor",
    "Bills and Adjustments (AP301000)": "APRegister APInvoice",
    "Checks and Payments (AP302000)": "APAdjust",
    "Vendor Summary (AP401000)": "APHistory",
    "Issues (IN302000)": "INTran",
    "Stock Items (IN202500)": "InventoryItem",
    "Item Classes (IN201000)": "INItemClass",
    "Warehouses (IN204000)": "INSite",
    "Historical Inventory Valuation (IN617000)": "INItemCostHist",
}


@dataclass(frozen=True)
class DacTable:
    """`keys` are in the order of the table's index. `fields` lists names under each type.

    `linked` are the IDs that a tenant may publish only as a navigation. Each is mapped to the
    table that it leads to, which holds it as <table>ID or under the name after a dot.
    """

    path: str
    keys: str
    fields: dict[str, str]
    linked: dict[str, str] | None = None

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]

    @property
    def entity_set(self) -> str:
        """Short names collide, so the full one is always used."""
        return f"PX_Objects_{self.path.replace('.', '_')}"

    @property
    def form(self) -> str:
        return next(form for form, names in _FORMS.items() if self.name in names.split())

    @cached_property
    def navigations(self) -> dict[str, tuple[str, str]]:
        """For each linked ID, the navigation and the field at its end."""
        targets = ((name, *target.partition(".")) for name, target in (self.linked or {}).items())
        return {name: (f"{to}By{name}", field or f"{to}ID") for name, to, _, field in targets}

    def link(self, name: str) -> tuple[str, str]:
        """The navigation and the field for a linked ID, or for a name like Account.Type."""
        to, _, field = name.partition(".")
        way = _WAYS.get((self.name, to), f"{to}By{to}ID")
        return (way, field) if field else self.navigations[name]

    @cached_property
    def columns(self) -> dict[str, Column]:
        types = {name: type_ for type_, names in self.fields.items() for name in names.split()}
        types |= dict.fromkeys(self.navigations, "integer")
        return {name: self._column(name, types[name]) for name in [*self.keys.split(), *types]}

    def _column(self, name: str, type_: str) -> Column:
        signer, types = _TYPES.get(self.name, (None, ()))
        role, labels = _ROLES.get(type_) or _ROLES_BY_NAME.get(name), _STATUSES.get(name, ())
        if name == signer:
            role, labels = Role.DOCUMENT_TYPE, types
        elif labels:
            role = Role.STATUS
        elif name == "LedgerID" and "FinPeriodID" in self.fields.get("period", ""):
            role = Role.LEDGER
        return Column(
            name,
            _KINDS[type_],
            is_key=name in self.keys.split(),
            calculated=name in WORKED_OUT,
            role=role,
            # Once it is paid, a request holds the prepayment's balance, so it cannot simply go.
            basis=Basis.GUESSED if name == IS_REQUEST else Basis.KNOWN,
            currency=CURRENCY
            if type_ == "money" and CURRENCY in self.fields.get("text", "")
            else None,
            signed_by=signer if name in _SIGNED_AMOUNTS else None,
            ignores_type=name in _OFFSETS,
            offset_by=_OFFSETS.get(name),
            balance_at="FinPeriodID" if name in _BALANCES else None,
            is_current=name == "DocBal",
            labels=labels,
            prereleased_by="Prebooked" if (self.name, name) == ("APRegister", "Released") else None,
        )


def _documents(path: str, party: str, dates: str, flags: str = "") -> DacTable:
    fields = {
        "text": f"DocType RefNbr {CURRENCY}",
        "integer": party,
        "period": "FinPeriodID ClosedFinPeriodID",
        "date": dates,
        "money": "OrigDocAmt DocBal",
        "flag": f"Released Voided {flags}",
    }
    return DacTable(path, "DocType RefNbr", fields, {"BranchID": "Branch"})


def _applications(path: str, further_amount: str) -> DacTable:
    documents = "AdjgDocType AdjgRefNbr AdjdDocType AdjdRefNbr"
    fields = {
        "text": f"{documents} {CURRENCY}",
        "integer": "AdjdLineNbr AdjNbr",
        "period": "AdjgFinPeriodID",
        "date": "AdjgDocDate",
        "money": f"AdjAmt AdjDiscAmt RGOLAmt {further_amount}",
        "flag": "Released",
    }
    return DacTable(path, f"{documents} AdjdLineNbr AdjNbr", fields)


def _history(path: str, ids: str, **fields: str) -> DacTable:
    return DacTable(path, f"{ids} FinPeriodID", {"integer": ids, "period": "FinPeriodID", **fields})


_PARTY_BALANCES = {"money": "FinYtdBalance FinYtdDeposits", "text": CURRENCY}
_TABLES = (
    DacTable(
        "GL.Branch", "BranchCD", {"text": "BranchCD BaseCuryID", "integer": "BranchID LedgerID"}
    ),
    DacTable(
        "GL.Ledger", "LedgerCD", {"text": "LedgerCD BalanceType BaseCuryID", "integer": "LedgerID"}
    ),
    DacTable(
        "GL.FinPeriods.TableDefinition.FinPeriod",
        "OrganizationID FinPeriodID",
        {
            "integer": "OrganizationID",
            "period": "FinPeriodID",
            "text": "Status",
            "flag": "IsAdjustment",
            "date": "StartDate EndDate",
        },
    ),
    DacTable(
        "GL.Account",
        "AccountCD",
        {
            "text": "AccountCD Description Type AccountClassID ControlAccountModule",
            "integer": "AccountID",
            "flag": f"IsCashAccount {IS_NET_INCOME}",
        },
    ),
    DacTable("GL.Sub", "SubCD", {"text": "SubCD", "integer": "SubID"}),
    _history(
        "GL.GLHistory",
        "LedgerID BranchID AccountID SubID",
        text=f"BalanceType {ACCOUNT_KIND}",
        money="FinBegBalance FinPtdDebit FinPtdCredit FinYtdBalance",
    ),
    DacTable(
        "GL.GLTran",
        "Module BatchNbr LineNbr",
        {
            "text": f"Module BatchNbr TranType RefNbr TranDesc {ACCOUNT_KIND}",
            "integer": "LineNbr LedgerID BranchID",
            "period": "FinPeriodID",
            "date": "TranDate",
            "money": "DebitAmt CreditAmt",
            "flag": "Posted Released",
        },
        {"AccountID": "Account", "SubID": "Sub"},
    ),
    DacTable(
        "AR.Customer",
        "AcctCD",
        {"text": "AcctCD AcctName CustomerClassID", "integer": "BAccountID"},
    ),
    _documents("AR.ARRegister", "CustomerID", "DocDate DueDate"),
    _applications("AR.ARAdjust", "AdjWOAmt"),
    _history("AR.ARHistory", "BranchID AccountID SubID CustomerID", **_PARTY_BALANCES),
    DacTable("AP.Vendor", "AcctCD", {"text": "AcctCD AcctName", "integer": "BAccountID"}),
    _documents("AP.APRegister", "VendorID", "DocDate", f"Prebooked {IS_REQUEST}"),
    DacTable(
        "AP.APInvoice",
        "DocType RefNbr",
        {"text": "DocType RefNbr", "period": "FinPeriodID ClosedFinPeriodID", "date": "DueDate"},
    ),
    _applications("AP.APAdjust", "AdjWhTaxAmt"),
    _history("AP.APHistory", "BranchID AccountID SubID VendorID", **_PARTY_BALANCES),
    DacTable(
        "AR.ARTran",
        "TranType RefNbr LineNbr",
        {
            "text": f"TranType RefNbr DrCr {CURRENCY}",
            "integer": "LineNbr BranchID CustomerID InventoryID",
            "period": "FinPeriodID",
            "date": "TranDate",
            "money": "TranAmt TranCost",
            "quantity": "BaseQty",
            "flag": "Released IsTranCostFinal",
        },
        {"AccountID": "Account", "SubID": "Sub"},
    ),
    DacTable(
        "IN.INTran",
        "DocType RefNbr LineNbr",
        {
            "text": f"DocType RefNbr ARDocType ARRefNbr {CURRENCY}",
            "integer": "LineNbr ARLineNbr InvtMult",
            "money": "TranCost",
            "flag": "Released",
        },
        {"SiteID": "INSite.SiteID"},
    ),
    DacTable(
        "IN.InventoryItem",
        "InventoryCD",
        {"text": "InventoryCD Descr", "integer": "InventoryID"},
        {"ItemClassID": "INItemClass.ItemClassID"},
    ),
    DacTable("IN.INItemClass", "ItemClassCD", {"text": "ItemClassCD", "integer": "ItemClassID"}),
    DacTable(
        "IN.INSite", "SiteCD", {"text": "SiteCD", "integer": "SiteID"}, {"BranchID": "Branch"}
    ),
    _history(
        "IN.INItemCostHist",
        "InventoryID CostSubItemID CostSiteID AccountID SubID",
        text=CURRENCY,
        money="FinYtdCost",
        quantity="FinYtdQty",
    ),
)
# By its name in SQL, in lower case.
TABLES = {f"{PREFIX}{table.name}".lower(): table for table in _TABLES}
