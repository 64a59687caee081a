"""Totals that Dataverse works out as asked, and that are not what was meant."""

from collections.abc import Mapping

from askgate.advice import Remedy
from askgate.caveats import Caveat, WarningCode
from askgate_dataverse.api.web_api import Json, WebApi, if_readable, rows_in, together
from askgate_dataverse.tables.queries.columns import Columns, Query
from askgate_dataverse.tables.queries.fetchxml import FetchQuery
from askgate_dataverse.tables.queries.model import CURRENCY, Total

_EXACT_BY_SQL = Remedy("For the exact figure, use {sql_tool}.")
_BASE_CURRENCY = "_basecurrencyid_value"
_CONVERTED = (
    "Dataverse probably gives their {} in the base currency, even when grouped or filtered by "
    "currency."
)
_AS_STORED = "This server takes their {} without converting them, whatever symbol its label has."
_CHANGED_BY_REPEATS = ("sum", "avg", "count", "countcolumn")


async def doubts_about_totals(query: Query, columns: Columns) -> list[Caveat]:
    api, table = columns.api, columns.table
    doubts: dict[str, WarningCode] = {}
    if isinstance(query, FetchQuery):
        totals = list(query.totals(columns.keys))
        if "aggregatelimit" in query.fetch.attrib:
            problem = "Under aggregatelimit, the totals may cover only some of the rows."
            doubts[problem] = WarningCode.LIMIT_REACHED
    else:
        totals = list(query.totals(table.name))
    treatment = _CONVERTED if api.server.converts_totals else _AS_STORED
    foreign: dict[str, bool | None] = {}
    for total in totals:
        name, kind, siblings = total.column, *_type_and_siblings(total, columns)
        if total.is_repeated and total.function in _CHANGED_BY_REPEATS:
            problem = (
                f"The {total.function} of {name} takes a row once for each row that it is linked "
                "with, so it may count some several times."
            )
            doubts[problem] = WarningCode.REPEATED_BY_JOIN
        if total.function == "avg" and kind in ("Integer", "BigInt") and api.server.converts_totals:
            problem = f"The average of {name} has lost its fraction, as {name} is an integer."
            doubts[problem] = WarningCode.FRACTION_LOST
        is_own_currency = kind == "Money" and CURRENCY in siblings and f"{name}_base" in siblings
        if is_own_currency and "count" not in total.function:
            if (asked := str(total.currencies)) not in foreign:
                foreign[asked] = await _has_foreign(api, table.entity_set, total.currencies)
            if foreign[asked] is not False:
                problem = (
                    f"{name} {'has' if foreign[asked] else 'may have'} amounts in a foreign "
                    f"currency. {treatment.format(total.function)} Use {name}_base for a "
                    "figure that is certainly in the base currency."
                )
                doubts[problem] = WarningCode.MIXED_CURRENCIES
    remedy = api.context.advise(_EXACT_BY_SQL)
    return [Caveat(code, problem, remedy) for problem, code in doubts.items()]


def _type_and_siblings(total: Total, columns: Columns) -> tuple[str | None, Mapping[str, Json]]:
    for table in [total.table] if total.table else reversed(columns.by_table):
        if kind := columns.type_of(table, total.column):
            return kind, columns.by_table[table]
    return None, {}


async def _has_foreign(api: WebApi, entity_set: str, options: Mapping[str, str]) -> bool | None:
    """Whether some row is not in the base currency. A row without a currency has no amount."""

    async def look(api: WebApi) -> bool:
        by_currency, organizations = await together(
            api.get(entity_set, options),
            api.get("organizations", {"$select": _BASE_CURRENCY}),
        )
        used = {v for group in rows_in(by_currency) for key, v in group.items() if "@" not in key}
        return bool(used - {None, *(row.get(_BASE_CURRENCY) for row in rows_in(organizations))})

    return await if_readable(api, look) if options else None
