"""Which account is YTD net income. It repeats all income and expense, so no total may add it."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from itertools import groupby
from operator import itemgetter

from askgate.deadline import Deadline
from askgate.errors import UpstreamFailure
from askgate.state.crypto import digest
from askgate.tables.landmarks import Row
from askgate_acumatica.books.dac.requests import dac_endpoint
from askgate_acumatica.books.dac.tables import TABLES
from askgate_acumatica.odata import Rejected, Source
from askgate_acumatica.system import AcumaticaContext

# Every statement proves it again, and one that fails has it found anew.
_KEEP_SECONDS = 7 * 24 * 3600
_MOST_ROWS = 5_000
_SETUP = "PX_Objects_GL_GLSetup?$expand=AccountByYtdNetIncAccountID($select=AccountCD)"
_PLACE = ("LedgerID", "BranchID", "FinPeriodID")
_MOVES = ("FinPtdDebit", "FinPtdCredit")
_ACCOUNT = "AccountByAccountID"
_LATEST_MOVES = {
    "$filter": "BalanceType eq 'A' and (FinPtdDebit ne 0 or FinPtdCredit ne 0) and "
    f"({_ACCOUNT}/Type eq 'I' or {_ACCOUNT}/Type eq 'E' or {_ACCOUNT}/Type eq 'L')",
    "$select": ",".join((*_PLACE, *_MOVES)),
    "$expand": f"{_ACCOUNT}($select=AccountCD,Type)",
    "$orderby": "FinPeriodID desc,LedgerID,BranchID",
}


async def net_income_account(context: AcumaticaContext, deadline: Deadline) -> str | None:
    """Its code: as the operator names it, as the preferences do, or as the history shows."""
    if known := known_net_income_account(context):
        return known
    if code := await _from_preferences(context, deadline) or await _from_history(context, deadline):
        context.system.store.put(_key(context), code, _KEEP_SECONDS)
    return code


def known_net_income_account(context: AcumaticaContext) -> str | None:
    if named := context.system.settings.acumatica_net_income_account.strip():
        return named
    stored = context.system.store.get(_key(context), str)
    return stored.value if stored else None


def forget_net_income_account(context: AcumaticaContext) -> None:
    context.system.store.delete(_key(context))


def _key(context: AcumaticaContext) -> str:
    return f"net-income#{digest(context.system.settings.dac_root)}"


async def _from_preferences(context: AcumaticaContext, deadline: Deadline) -> str | None:
    with suppress(UpstreamFailure):
        match (await dac_endpoint(context).get(_SETUP, deadline)).json():
            case {"AccountByYtdNetIncAccountID": {"AccountCD": str(code)}}:
                return code.strip()
    return None


async def _from_history(context: AcumaticaContext, deadline: Deadline) -> str | None:
    """The one liability that moved as all income and expense did, in one period of one branch."""
    source = Source.entity_set(TABLES["books_glhistory"].entity_set)
    with suppress(Rejected, KeyError, TypeError):
        latest = await dac_endpoint(context).rows(source, _LATEST_MOVES, _MOST_ROWS, deadline)
        places = groupby(latest.rows, itemgetter(*_PLACE))
        return next(filter(None, (_repeating_account(rows) for _, rows in places)), None)
    return None


def _repeating_account(rows: Iterable[Row]) -> str | None:
    # Income and expense are added up under None.
    moved = defaultdict[str | None, list[Decimal]](lambda: [Decimal(0), Decimal(0)])
    for row in rows:
        account = row[_ACCOUNT]
        code = str(account["AccountCD"]).strip() if account["Type"] == "L" else None
        for side, name in enumerate(_MOVES):
            moved[code][side] += row[name] or 0
    result = moved.pop(None, None)
    alike = [code for code, sides in moved.items() if sides == result]
    return alike[0] if len(alike) == 1 else None
