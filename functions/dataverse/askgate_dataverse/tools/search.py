"""Finding rows by text in several tables.

It filters the tables themselves. Dataverse's search index is optional, lags behind writes, and
matches masked columns too.
"""

from dataclasses import dataclass
from typing import Annotated
from xml.etree.ElementTree import ParseError

from pydantic import Field

from askgate.arguments import Arguments, invalid_arguments
from askgate.caveats import Caveat, WarningCode
from askgate.codes import Code
from askgate.errors import Refusal
from askgate.masking import REDACTED
from askgate.names import folded
from askgate.paging import Page, PageKeys
from askgate.results import Result
from askgate.tools import Hints, Tool
from askgate_dataverse.api.faults import ServerRefusal
from askgate_dataverse.api.metadata import LogicalName, column_type, read_columns
from askgate_dataverse.api.privacy import is_masked
from askgate_dataverse.api.web_api import Json, WebApi, search_literal, together
from askgate_dataverse.system import Call
from askgate_dataverse.tables.address import TableAddress

_USUAL_TABLES = ("account", "contact", "lead", "opportunity", "incident")
_ROWS_OF_A_TABLE = 20
# Rows that match only in a masked part are dropped, and must not show as more rows to come.
_ROWS_FOR_DIGITS = 200
_MAX_TABLES = 10
_MAX_WORDS = 6
_QUICK_FIND = 4


class SearchArguments(Arguments):
    text: str
    tables: Annotated[list[LogicalName], Field(max_length=_MAX_TABLES)] | None = Field(
        None, description="By default, customers, sales and cases."
    )


@dataclass(frozen=True)
class _Matches:
    columns: list[str]
    secured: list[str]
    rows: list[Json]
    is_cut: bool


async def search_records(context: Call, given: SearchArguments) -> Result:
    words = given.text.split()
    if len(words) > _MAX_WORDS or len(given.text) > 200:
        raise invalid_arguments(f"text: takes {_MAX_WORDS} words and 200 characters at most.")
    # One slow table must not cost the answers of the others.
    api = WebApi(context).within(0.9)
    tables = list(dict.fromkeys(given.tables or _USUAL_TABLES))
    outcomes = dict(
        zip(tables, await together(*(_try(api, t, words) for t in tables)), strict=True)
    )
    found = {table: one for table, one in outcomes.items() if isinstance(one, _Matches)}
    refused = {
        table: one
        for table, one in outcomes.items()
        if isinstance(one, Refusal) and (given.tables or one.code != Code.UNKNOWN_TABLE)
    }
    if not found:
        raise next(iter(refused.values()), invalid_arguments("tables: name those to search."))
    cut = [table for table, one in found.items() if one.is_cut]
    facts: Json = {"searched": {table: one.columns for table, one in found.items()}}
    warnings = [
        Caveat(
            WarningCode.PART_UNREAD,
            f"{table} was not searched. {one.reason}",
            "Do not conclude that it has no match.",
            table=table,
        )
        for table, one in refused.items()
    ]
    if secured := [f"{table}.{name}" for table, one in found.items() for name in one.secured]:
        warnings.append(
            Caveat(
                WarningCode.SECURED_COLUMN,
                f"Secured columns match only where the user may read them: {', '.join(secured)}.",
                "Tell the user that other rows may match.",
            )
        )
    rows = [row for one in found.values() for row in one.rows[:_ROWS_OF_A_TABLE]]
    return Page(
        rows,
        has_more=bool(cut),
        facts=facts | ({"warnings": warnings} if warnings else {}),
        explain_cut=lambda count: {
            "moreIn": sorted({*cut, *(row["table"] for row in rows[count:])}),
            "actionRequired": "More rows match. Add a word, or list them all with query.",
        },
        keys=PageKeys("records", count=None, more="moreRecords"),
    )


async def _try(api: WebApi, table: str, words: list[str]) -> _Matches | Refusal:
    try:
        return await _search(api, table, words)
    except Refusal as refusal:
        return refusal


async def _search(api: WebApi, name: str, words: list[str]) -> _Matches:
    table = await TableAddress.read(api, name)
    definitions = await read_columns(api, name, options=False)
    texts = {
        one["LogicalName"]: one
        for one in definitions
        if column_type(one) in ("String", "Memo")
        and not one.get("AttributeOf")
        and not is_masked(api.context.platform.masker, one["LogicalName"])
    }
    wanted = dict.fromkeys([table.name_column or "", *await _quick_find_columns(api, name)])
    if not (columns := [column for column in wanted if column in texts]):
        problem = f"{name} has no name or Quick Find column that is text and not masked."
        raise Refusal(Code.INVALID_ARGUMENTS, problem, "Use query.")
    top = _ROWS_FOR_DIGITS if any(map(str.isdigit, "".join(words))) else _ROWS_OF_A_TABLE + 1
    query = {
        "$select": ",".join([table.key, *columns]),
        "$filter": " and ".join(
            "(" + " or ".join(f"contains({column},{literal})" for column in columns) + ")"
            for literal in (search_literal(word, api.server) for word in words)
        ),
        "$orderby": f"{columns[0]},{table.key}",
        "$top": str(top),
    }
    found = await api.get_all(table.entity_set, query)
    rows = [
        {"table": name, "id": row[table.key], **{c: row[c] for c in columns if row.get(c)}}
        for row in found
        if not _needs_masked_part(api, {c: row.get(c) or "" for c in columns}, words)
    ]
    secured = [one for one in columns if texts[one].get("IsSecured")]
    return _Matches(columns, secured, rows, len(rows) > _ROWS_OF_A_TABLE or len(found) >= top)


def _needs_masked_part(api: WebApi, texts: Json, words: list[str]) -> bool:
    """Such a match would give the masked digits away."""
    masked: set[str] = set()
    shown = " ".join(api.context.platform.masker.mask(texts, masked).values())
    clear = folded(shown.replace(REDACTED, " "))
    return bool(masked) and not all(folded(word) in clear for word in words)


async def _quick_find_columns(api: WebApi, table: str) -> list[str]:
    """The columns that the organization has chosen for the table's search box."""
    from defusedxml.ElementTree import fromstring

    condition = f"returnedtypecode eq '{table}' and querytype eq {_QUICK_FIND} and statecode eq 0"
    try:
        views = await api.rows("savedqueries", "fetchxml", condition)
        roots = [fromstring(view.get("fetchxml") or "<fetch/>") for view in views]
    except (ServerRefusal, ParseError, ValueError):
        return []
    return [
        condition.get("attribute", "")
        for root in roots
        for condition in root.findall("entity//filter[@isquickfindfields]/condition")
        if not condition.get("entityname")
    ]


SEARCH_RECORDS = Tool(
    "search_records",
    "Find records in several tables whose name or Quick Find columns contain every word.",
    Hints(read_only=True),
    SearchArguments,
    search_records,
)
