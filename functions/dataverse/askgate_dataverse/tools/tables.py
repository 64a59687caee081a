"""Which tables there are, and what is in one."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from itertools import accumulate
from typing import Annotated, Any

from pydantic import Field

from askgate import exactjson
from askgate.caveats import Caveat, WarningCode
from askgate.masking import Masker
from askgate.results import Result
from askgate.tools import READ_ONLY, Resource, Tool
from askgate_dataverse.api.faults import unexpected_reply
from askgate_dataverse.api.knowledge import Knowledge
from askgate_dataverse.api.metadata import (
    CALCULATED,
    CHOICE_TYPES,
    FORMULA,
    ROLLUP,
    LogicalName,
    column_type,
    date_behaviour,
    label_text,
    read_columns,
    read_option_sets,
    read_table,
    table_type,
)
from askgate_dataverse.api.privacy import is_masked
from askgate_dataverse.api.relationships import read_relationships
from askgate_dataverse.api.web_api import Json, WebApi, if_readable, together, where_any
from askgate_dataverse.system import Call
from askgate_dataverse.tools.listing import ListArguments, listed
from askgate_dataverse.tools.metrics import metrics_of_table

TableName = Annotated[LogicalName, Field(description="The table's logical name, such as account.")]

_REQUIRED_LEVELS = ("ApplicationRequired", "SystemRequired")
_WHEN_CUT = {
    "glossary": ("The glossary shows {} of {} terms.", "list_glossary_terms has all."),
    "relationships": ("Only {} of {} relationships are shown.", "search finds the others."),
}


class DescribeArguments(ListArguments):
    table: TableName


async def list_tables(context: Call, arguments: ListArguments) -> Result:
    select = "LogicalName,EntitySetName,DisplayName,IsCustomEntity"
    tables = [
        table
        for table in map(_summary, await WebApi(context).rows("EntityDefinitions", select))
        if arguments.finds(table["logicalName"], table["entitySetName"], table["displayName"])
    ]
    notes = context.platform.settings.company_notes
    heading = {"companyNotes": notes} if notes and not arguments.cursor else {}
    return listed(context, arguments, "tables", tables, lambda t: (t["logicalName"],), heading)


async def describe_table(context: Call, arguments: DescribeArguments) -> Result:
    heading = await _description(context, arguments.table)
    columns = [
        column
        for column in heading.pop("columns")
        if arguments.finds(
            *map(column.get, ("name", "displayName", "description")), *column.get("synonyms", ())
        )
    ]
    related = heading.pop("relationships", [])
    heading |= where_any(
        relationships=[r for r in related if arguments.finds(*map(str, r.values()))]
    )
    if not arguments.cursor:
        heading |= await metrics_of_table(context, arguments.table)
    # These come with every page, so they must leave room for columns.
    room = context.platform.settings.max_result_chars // 4
    for key, (cut, remedy) in _WHEN_CUT.items():
        entries = heading.get(key, [])
        fitting = sum(size <= room for size in accumulate(len(exactjson.dumps(e)) for e in entries))
        if fitting < len(entries):
            heading[key] = entries[:fitting]
            warning = Caveat(WarningCode.LIMIT_REACHED, cut.format(fitting, len(entries)), remedy)
            heading.setdefault("warnings", []).append(warning)
    return listed(context, arguments, "columns", columns, lambda column: (column["name"],), heading)


async def read_table_resource(context: Call, variables: Mapping[str, str]) -> str:
    return exactjson.dumps(await _description(context, variables["name"]))


async def _description(context: Call, name: str) -> Json:
    api = WebApi(context)
    table = await read_table(api, name)
    if "LogicalName" not in table:
        raise unexpected_reply("the table's definition")
    steps: list[Any] = [
        _columns_and_labels(api, name),
        _synonyms_and_terms(api, name),
        if_readable(api, lambda api: read_relationships(api, name)),
    ]
    (defined, labels), (synonyms, terms), related = await together(*steps)
    columns = [
        _column(column, synonyms, context.platform.masker)
        for column in sorted(defined, key=lambda column: column["LogicalName"])
        # Microsoft files an image under its hidden id column, yet it is the one that users made.
        if not column.get("AttributeOf") or column_type(column) == "Image"
    ]
    warnings = [
        Caveat(
            WarningCode.PART_UNREAD,
            f"The table's {what} could not be read.",
            "Do not conclude that it has none.",
        )
        for what, found in (("yes/no labels", labels), ("relationships", related))
        if found is None
    ]
    relationships = [where_any(**asdict(replace(way, pair_columns=()))) for way in related or ()]
    glossary = [{k: v for k, v in term.items() if k != "sources"} for term in terms]
    return {
        **_summary(table),
        "primaryIdAttribute": table.get("PrimaryIdAttribute"),
        "primaryNameAttribute": table.get("PrimaryNameAttribute"),
        "ownership": table.get("OwnershipType"),
        **where_any(description=label_text(table.get("Description"))),
        **({} if table_type(table) == "Standard" else {"tableType": table_type(table)}),
        "columns": columns,
        **where_any(relationships=relationships, warnings=warnings, glossary=glossary),
    }


async def _columns_and_labels(api: WebApi, table: str) -> tuple[list[Json], Json | None]:
    """The yes/no labels are None if they could not be read."""
    columns = await read_columns(api, table)
    flags = [c for c in columns if column_type(c) == "Boolean" and not c.get("OptionSet")]
    labels = await if_readable(api, lambda api: read_option_sets(api, table, flags))
    for column in flags:
        column["OptionSet"] = (labels or {}).get(column["LogicalName"])
    return columns, labels


async def _synonyms_and_terms(api: WebApi, table: str) -> tuple[dict[str, list[str]], list[Json]]:
    knowledge = await Knowledge.of(api, table)
    return await knowledge.synonyms(), await knowledge.terms()


def _summary(table: Json) -> Json:
    return {
        "logicalName": table["LogicalName"],
        "entitySetName": table.get("EntitySetName"),
        "displayName": label_text(table.get("DisplayName")),
        "isCustom": bool(table.get("IsCustomEntity")),
    }


def _column(column: Json, synonyms: Mapping[str, list[str]], masker: Masker) -> Json:
    name, kind = column["LogicalName"], column_type(column)
    options = column["OptionSet"].get("Options") if kind in CHOICE_TYPES else None
    writable = (column.get("IsValidForCreate"), column.get("IsValidForUpdate"))
    return where_any(
        name=name,
        type=kind,
        displayName=label_text(column.get("DisplayName")),
        description=label_text(column.get("Description")),
        required=(column.get("RequiredLevel") or {}).get("Value") in _REQUIRED_LEVELS,
        readOnly=writable == (False, False),
        rollup=column.get("SourceType") == ROLLUP,
        calculated=column.get("SourceType") in (CALCULATED, FORMULA),
        dateBehavior=kind == "DateTime" and date_behaviour(column),
        secured=column.get("IsSecured"),
        masked=is_masked(masker, name),
        maxLength=kind in ("String", "Memo") and column.get("MaxLength"),
        targets=column.get("Targets"),
        options=list(map(_option, options or ())),
        labels=kind == "Boolean" and _yes_no_labels(column.get("OptionSet") or {}),
        synonyms=synonyms.get(name),
    )


def _option(option: Json) -> Json:
    """A status reason belongs to one state."""
    state = {} if option.get("State") is None else {"state": option["State"]}
    return {"value": option["Value"], "label": label_text(option.get("Label")), **state}


def _yes_no_labels(option_set: Json) -> Json | None:
    yes, no = (label_text((option_set.get(f"{v}Option") or {}).get("Label")) for v in (True, False))
    return None if (yes, no) in (("Yes", "No"), (None, None)) else {"true": yes, "false": no}


LIST_TABLES = Tool(
    name="list_tables",
    description="List the Dataverse tables with their logical and entity set names. An environment "
    "has hundreds, so pass search. Start here.",
    hints=READ_ONLY,
    arguments=ListArguments,
    run=list_tables,
)
DESCRIBE_TABLE = Tool(
    name="describe_table",
    description="Describe a table: its columns with their types, choices and synonyms, its "
    "relationships and its glossary. search narrows them.",
    hints=READ_ONLY,
    arguments=DescribeArguments,
    run=describe_table,
)
TABLE_RESOURCE = Resource(
    name="table",
    uri_template="xrmverse://tables/{name}",
    description="A table's whole description, by its logical name.",
    mime_type="application/json",
    read=read_table_resource,
)
