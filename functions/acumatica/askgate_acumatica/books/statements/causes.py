"""Why a subledger differs from the ledger: the batches that are in one and not in the other."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any

from askgate.deadline import Deadline
from askgate.errors import Refusal
from askgate.state.rate_limit import RateLimited
from askgate_acumatica.books.dac.gate import open_books_table
from askgate_acumatica.books.statements.forms import SUBLEDGERS
from askgate_acumatica.books.statements.scope import Record, Scope
from askgate_acumatica.system import AcumaticaContext
from askgate_sql.engine.quoting import literal
from askgate_sql.metrics.times import period_text

_MOST_LINES, _MOST_LISTED, _ACCOUNTS_AT_ONCE = 5_000, 20, 6
_COLUMNS = (
    *("Module", "BatchNbr", "LedgerID", "BranchID", "AccountID", "FinPeriodID", "TranDate"),
    *("TranDesc", "DebitAmt", "CreditAmt", "Posted"),
)
_KEYS = ("cause", "amount", "batch", "period", "date", "description")
_STRUCT = (
    'STRUCT(cause VARCHAR, amount DECIMAL(28, {scale}), batch VARCHAR, period VARCHAR, "date" '
    "VARCHAR, description VARCHAR)[]"
)
UNEXPLAINED = "Unexplained"
_POSSIBLY = "It may be migrated balances, retainage, or a posting while the tables were read."

Cause = dict[str, Any]
Explained = tuple[Record, list[Cause]]


async def find_causes(
    context: AcumaticaContext, scope: Scope, differences: Sequence[Record]
) -> list[Explained]:
    """Each difference with its causes, whose amounts add up to it."""
    entries, why_not = await _entries(context, scope, differences, context.deadline.share(0.5))
    return [(each, list(_causes(scope, each, entries, why_not))) for each in differences]


def causes_sql(scope: Scope, found: Sequence[Explained], as_text: bool) -> str:
    """The column `causes` of a reconciliation's rows."""
    amounts = (Decimal(cause["amount"]) for _, causes in found for cause in causes)
    scale = max((-int(amount.as_tuple().exponent) for amount in amounts), default=2)

    def cell(causes: list[Cause]) -> str:
        if as_text:
            lines = (" ".join(str(c[key]) for key in _KEYS if c.get(key)) for c in causes)
            return literal("; ".join(lines))
        rows = (f"row({', '.join(literal(c.get(key)) for key in _KEYS)})" for c in causes)
        return f"[{', '.join(rows)}]::{_STRUCT.format(scale=max(scale, 0))}"

    cases = [
        f"WHEN subledger = {literal(each['subledger'])} "
        f"AND account IS NOT DISTINCT FROM {literal(each['account'])} AND part IS NOT DISTINCT "
        f"FROM {literal(scope.frames[each['frame']].label or each['part'])} THEN {cell(causes)}"
        for each, causes in found
    ]
    return f"CASE {' '.join(cases)} ELSE {cell([])} END" if cases else cell([])


async def _entries(
    context: AcumaticaContext, scope: Scope, differences: Sequence[Record], deadline: Deadline
) -> tuple[list[Record], str | None]:
    """The released lines on these accounts that are unposted or of another module, or why none."""
    accounts = sorted({(e["AccountID"], SUBLEDGERS[e["subledger"]].module) for e in differences})
    lines: dict[object, Record] = {}
    for start in range(0, len(accounts), _ACCOUNTS_AT_ONCE):
        either = " or ".join(
            f"(AccountID eq {account} and (Posted eq false or Module ne '{module}'))"
            for account, module in accounts[start : start + _ACCOUNTS_AT_ONCE]
        )
        where = f"Released eq true and FinPeriodID le {scope.frames[0].last} and ({either})"
        try:
            source = open_books_table(context, {"booksTable": "GLTran"}).where(where)
            found = await source.records([*_COLUMNS, "LineNbr"], _MOST_LINES, deadline)
        except RateLimited:
            raise
        except Refusal as refusal:
            return [], f"The journal could not be read. {refusal.reason}"
        if found is None:
            return [], f"More than {_MOST_LINES:,} journal lines may explain it."
        lines |= {(line["Module"], line["BatchNbr"], line["LineNbr"]): line for line in found}
    return list(lines.values()), None


def _causes(
    scope: Scope, difference: Record, entries: Sequence[Record], why_not: str | None
) -> Iterator[Cause]:
    frame = scope.frames[difference["frame"]]
    module, side, _ = SUBLEDGERS[difference["subledger"]]
    branches = {each["id"] for each in scope.branches if difference["part"] in (None, each["code"])}
    batches: dict[str, Cause] = {}
    for line in entries:
        is_own = line["Module"] == module
        if (
            line["AccountID"] == difference["AccountID"]
            and line["BranchID"] in branches
            and line["LedgerID"] in frame.ledgers
            and line["FinPeriodID"] <= frame.last
            # Any other line is on both sides, or on neither.
            and is_own != line["Posted"]
        ):
            batch = f"{line['Module']} {line['BatchNbr']}"
            cause = batches.setdefault(batch, _cause(line, batch, is_own))
            cause["amount"] += (line["DebitAmt"] - line["CreditAmt"]) * (-side if is_own else side)
    causes = [each for each in batches.values() if each["amount"]]
    causes.sort(key=lambda each: -abs(each["amount"]))
    yield from causes[:_MOST_LISTED]
    if smaller := causes[_MOST_LISTED:]:
        total = sum(each["amount"] for each in smaller)
        yield {"cause": f"{len(smaller):,} smaller batches", "amount": total}
    if left := difference["difference"] - sum(each["amount"] for each in causes):
        yield {"cause": UNEXPLAINED, "amount": left, "description": why_not or _POSSIBLY}


def _cause(line: Record, batch: str, is_own: bool) -> Cause:
    return {
        "cause": "Released but not posted" if is_own else "Posted outside the subledger",
        "amount": Decimal(0),
        "batch": batch,
        "period": period_text(line["FinPeriodID"]),
        "date": line["TranDate"],
        "description": line["TranDesc"],
    }
