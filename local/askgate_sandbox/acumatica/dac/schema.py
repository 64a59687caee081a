"""The tables that are published: their names, keys, fields and navigations."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

from askgate_sandbox.acumatica.design import Column, EdmType

_TYPES: dict[str, EdmType] = {
    "s": "String",
    "h": "Int16",
    "i": "Int32",
    "l": "Int64",
    "d": "Decimal",
    "b": "Boolean",
    "t": "DateTimeOffset",
}
_WIDTHS = {"AccountCD": 10, "CashAccountCD": 10, "LedgerCD": 10}
# The table that a field leads to, and the field by which its row is found.
_TARGETS = {
    **dict.fromkeys(
        ("AccountID", "ARAccountID", "APAccountID", "YtdNetIncAccountID", "RetEarnAccountID"),
        "Account.AccountID",
    ),
    **dict.fromkeys(("SubID", "ARSubID", "APSubID"), "Sub.SubID"),
    **dict.fromkeys(("CustomerID", "ReferenceID"), "BAccount.BAccountID"),
    **dict.fromkeys(("SiteID", "CostSiteID"), "INSite.SiteID"),
    "VendorID": "Vendor.BAccountID",
    **dict.fromkeys(("BranchID", "AdjgBranchID"), "Branch.BranchID"),
    "LedgerID": "Ledger.LedgerID",
    "OrganizationID": "Organization.OrganizationID",
    "InventoryID": "InventoryItem.InventoryID",
    "ItemClassID": "INItemClass.ItemClassID",
    "CostSubItemID": "INSubItem.SubItemID",
    "CashAccountID": "CashAccount.CashAccountID",
}
_DETAILS = {"SOOrder": "SOLine", "POOrder": "POLine", "Batch": "GLTran"}


class Navigation(NamedTuple):
    """From `fields` of one table to `target_fields` of the table `target`."""

    target: str
    fields: tuple[str, ...]
    target_fields: tuple[str, ...]
    is_collection: bool = False


@dataclass(frozen=True, eq=False)
class Dac:
    """`fields` are groups such as "s: *RefNbr Status; i: ~BranchID", each under a type's letter.

    A star marks a key, a tilde an ID that may be published only as a navigation, and an
    exclamation mark a field that can be neither filtered by nor selected.
    """

    name: str
    path: str
    aliases: str
    fields: str

    @property
    def type_name(self) -> str:
        return f"PX.Objects.{self.path}"

    @property
    def set_names(self) -> tuple[str, ...]:
        return (self.type_name.replace(".", "_"), *self.aliases.split())

    @cached_property
    def keys(self) -> tuple[str, ...]:
        """A preference table has none."""
        return tuple(name for name, column in self.columns(True).items() if column.key)

    def columns(self, with_ids: bool) -> Mapping[str, Column]:
        return _columns(self.fields, with_ids)

    @cached_property
    def navigations(self) -> Mapping[str, Navigation]:
        found = {}
        for field in self.columns(True):
            target, _, key = _TARGETS.get(field, "").partition(".")
            if target not in ("", self.name):
                found[f"{target}By{field}"] = Navigation(target, (field,), (key,))
        if detail := _DETAILS.get(self.name):
            found[f"{detail}Collection"] = Navigation(detail, self.keys, self.keys, True)
        return found


@cache
def _columns(fields: str, with_ids: bool) -> Mapping[str, Column]:
    columns = {}
    for letter, _, names in (group.strip().partition(":") for group in fields.split(";")):
        for marked in names.split():
            mark, name = marked[0], marked.lstrip("*~!")
            if with_ids or mark != "~":
                width = _WIDTHS.get(name, 30 if name.endswith("CD") else 0)
                columns[name] = Column(
                    name, _TYPES[letter], key=mark == "*", width=width, virtual=mark == "!"
                )
    return columns


_STAMP = "t: LastModifiedDateTime"
_HISTORY_KEY = "s: *FinPeriodID; i: *AccountID *BranchID *SubID"
_PARTY_BALANCES = (
    "d: FinBegBalance FinYtdBalance FinYtdDeposits FinPtdRevalued FinYtdRetainageWithheld "
    "FinYtdRetainageReleased"
)
_DOCUMENT = (
    "s: *DocType *RefNbr FinPeriodID ClosedFinPeriodID Status DocDesc CuryID !NoteText; "
    "d: OrigDocAmt DocBal CuryOrigDocAmt CuryDocBal; b: Released OpenDoc Voided; "
    f"t: DocDate ClosedDate; {_STAMP}; i: ~BranchID"
)
_AP_DOCUMENT = f"{_DOCUMENT} VendorID ~APAccountID ~APSubID; b: Prebooked"
_APPLICATION = (
    "s: *AdjdDocType *AdjdRefNbr *AdjgDocType *AdjgRefNbr AdjgFinPeriodID; "
    f"i: *AdjdLineNbr *AdjNbr AdjgBranchID; b: Released Voided; t: AdjgDocDate; {_STAMP}; "
    "d: AdjAmt AdjDiscAmt RGOLAmt"
)
_PARTY = "s: *AcctCD AcctName Type; i: BAccountID"
_ORDER = f"s: *OrderType *OrderNbr; {_STAMP}"
_ORDER_LINE = f"{_ORDER}; i: *LineNbr BranchID InventoryID ~SiteID; d: OpenQty UnbilledAmt"
_FIELDS = {
    "GL.GLHistory GLHistory": (
        f"{_HISTORY_KEY} *LedgerID; s: BalanceType; "
        f"d: FinBegBalance FinPtdDebit FinPtdCredit FinYtdBalance !YtdBalance; {_STAMP}"
    ),
    "GL.GLHistoryByPeriod GLHistorybyPeriod2": f"{_HISTORY_KEY} *LedgerID; s: LastActivityPeriod",
    "GL.GLTran GLTransaction GLTran": (
        "s: *Module *BatchNbr FinPeriodID TranType RefNbr TranDesc; "
        "i: *LineNbr LedgerID BranchID ReferenceID ~AccountID ~SubID; d: DebitAmt CreditAmt; "
        f"b: Released Posted; t: TranDate; {_STAMP}"
    ),
    "GL.Batch Batch": (
        "s: *Module *BatchNbr FinPeriodID Status Description; i: LedgerID ~BranchID; "
        f"b: Released Posted; t: DateEntered; {_STAMP}"
    ),
    "GL.Account GLAccount Account": (
        "s: *AccountCD Type Description AccountClassID ControlAccountModule; i: AccountID; "
        "b: IsCashAccount"
    ),
    "GL.Sub Subaccount Sub": "s: *SubCD Description; i: SubID",
    "GL.Ledger Ledger": "s: *LedgerCD BalanceType BaseCuryID; i: LedgerID",
    "GL.Branch Branch": "s: *BranchCD BaseCuryID; i: BranchID LedgerID ~OrganizationID",
    "GL.DAC.Organization Organization": "s: *OrganizationCD; i: OrganizationID",
    "GL.FinPeriods.TableDefinition.FinPeriod FinancialPeriod FinPeriod": (
        "s: *FinPeriodID FinYear Status; i: *OrganizationID; b: IsAdjustment; t: StartDate EndDate"
    ),
    "GL.GLSetup GeneralLedgerPreferences GLSetup": (
        "s: TrialBalanceSign; i: ~YtdNetIncAccountID ~RetEarnAccountID"
    ),
    "AR.ARRegister ARDocument ARRegister": (
        f"{_DOCUMENT} CustomerID ~ARAccountID ~ARSubID; b: Canceled; t: DueDate"
    ),
    "AP.APRegister Document APRegister": _AP_DOCUMENT,
    "AP.APInvoice APdocument APInvoice": f"{_AP_DOCUMENT}; t: DueDate; s: InvoiceNbr",
    "AR.ARAdjust Applications ARAdjust": f"{_APPLICATION} AdjWOAmt",
    "AP.APAdjust Adjust APAdjust": f"{_APPLICATION} AdjWhTaxAmt",
    "AR.ARHistory ARHistory": f"{_HISTORY_KEY} *CustomerID; {_PARTY_BALANCES}",
    "AP.APHistory APHistory": f"{_HISTORY_KEY} *VendorID; {_PARTY_BALANCES}",
    "AR.ARTran ARTransactions ARTran": (
        "s: *TranType *RefNbr DrCr FinPeriodID TranDesc; "
        "i: *LineNbr BranchID CustomerID InventoryID ~AccountID ~SubID; "
        f"d: TranAmt BaseQty TranCost; b: Released IsTranCostFinal; t: TranDate; {_STAMP}"
    ),
    "IN.INTran INTransaction INTran": (
        "s: *DocType *RefNbr TranType ARDocType ARRefNbr FinPeriodID; "
        "i: *LineNbr ARLineNbr InventoryID ~SiteID; h: InvtMult; d: TranCost BaseQty; "
        f"b: Released; t: TranDate; {_STAMP}"
    ),
    "SO.SOOrder SalesOrder SOOrder": (
        f"{_ORDER} OrderDate; s: Behavior Status CuryID; i: CustomerID; "
        "d: OrderTotal OpenOrderTotal UnbilledOrderTotal; b: Hold Completed Cancelled"
    ),
    "SO.SOLine SalesOrderLine1 SOLine": f"{_ORDER_LINE} OpenAmt; s: Operation; b: Completed",
    "PO.POOrder PurchaseOrder POOrder": (
        f"{_ORDER} OrderDate; s: Status; i: VendorID ~BranchID; b: Hold Cancelled"
    ),
    "PO.POLine POLine1": f"{_ORDER_LINE}; b: Completed Closed Cancelled",
    "IN.INItemCostHist INItemCostHistory INItemCostHist": (
        "s: *FinPeriodID; i: *AccountID *CostSiteID *CostSubItemID *InventoryID *SubID; "
        "d: FinYtdCost FinYtdQty"
    ),
    "IN.INCostStatus INCostStatus": (
        "l: *CostID; i: InventoryID CostSiteID ~SiteID ~CostSubItemID ~AccountID ~SubID; "
        "d: QtyOnHand TotalCost"
    ),
    "CA.CashAccount CashAccount": (
        "s: *CashAccountCD CuryID; i: CashAccountID ~AccountID ~SubID ~BranchID"
    ),
    "CA.CADailySummary CADailySummary": (
        "i: *CashAccountID; t: *TranDate; d: AmtReleasedClearedDr AmtReleasedUnclearedDr "
        "AmtReleasedClearedCr AmtReleasedUnclearedCr"
    ),
    "CR.BAccount BAccount": _PARTY,
    "AR.Customer Customer": f"{_PARTY}; s: CustomerClassID CuryID TermsID",
    "AP.Vendor Vendor": f"{_PARTY}; s: CuryID TermsID",
    "IN.InventoryItem InventoryItem": (
        "s: *InventoryCD Descr; i: InventoryID ItemClassID; b: StkItem"
    ),
    "IN.INItemClass INItemClass": "s: *ItemClassCD Descr; i: ItemClassID",
    "IN.INSite INSite": "s: *SiteCD BaseCuryID; i: SiteID ~BranchID",
    "IN.INSubItem INSubItem": "s: *SubItemCD; i: SubItemID",
}
# By the last part of its path. The key of `_FIELDS` is that path, followed by its aliases.
DACS = {
    path.split(".")[-1]: Dac(path.split(".")[-1], path, aliases, fields)
    for names, fields in _FIELDS.items()
    for path, _, aliases in [names.partition(" ")]
}
DACS["ProjectPOLine"] = Dac("ProjectPOLine", "PM.POLine", "POLine", f"{_ORDER}; i: *LineNbr")
BY_SET_NAME = {name: dac for dac in DACS.values() for name in dac.set_names}
