"""Tables and columns as the Web API defines them. Each call reads them anew, as the caller."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from askgate.arguments import invalid_arguments
from askgate.codes import Code
from askgate.errors import Refusal
from askgate.odata.scalars import read_scalar
from askgate.odata.types import Kind
from askgate_dataverse.api.faults import INVALID_ARGUMENT, ServerRefusal, unexpected_reply
from askgate_dataverse.api.web_api import Json, WebApi, together

NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,127}")
CRM = "Microsoft.Dynamics.CRM."
CHOICE_TYPES = ("Picklist", "MultiSelectPicklist", "State", "Status")
LOOKUP_TYPES = ("Lookup", "Customer", "Owner")
# Values of SourceType.
CALCULATED, ROLLUP, FORMULA = 1, 2, 3

_NOT_A_NAME = "must be a logical name, such as account: letters, digits and underscores"


def as_logical_name(text: str) -> str:
    if not NAME.fullmatch(text.strip()):
        raise ValueError(_NOT_A_NAME)
    return text.strip().lower()


def as_guid(text: str) -> str:
    try:
        return read_scalar(Kind.GUID, text).text
    except ValueError:
        raise ValueError("must be a GUID, such as 6f9619ff-8b86-d011-b42d-00c04fc964ff") from None


def guid_in(text: str) -> str | None:
    try:
        return as_guid(text)
    except ValueError:
        return None


LogicalName = Annotated[str, AfterValidator(as_logical_name)]
Guid = Annotated[str, AfterValidator(as_guid)]
RecordId = Annotated[Guid, Field(description="The record's GUID.")]


def table_path(table: str) -> str:
    try:
        return f"EntityDefinitions(LogicalName='{as_logical_name(table)}')"
    except ValueError:
        raise invalid_arguments(f"A table's name {_NOT_A_NAME}.") from None


async def read_table(api: WebApi, table: str, *select: str) -> Json:
    """A table's definition, without its columns. `select` narrows it to those properties."""
    try:
        return await api.get(table_path(table), {"$select": ",".join(select) or None})
    except ServerRefusal as refusal:
        if refusal.status != 404:
            raise
        raise Refusal(
            Code.UNKNOWN_TABLE,
            f"The table '{table}' was not found in the MetadataCache.",
            "Use a logical name (account, not accounts). list_tables can search for it.",
            **{**refusal.details, "serverCode": INVALID_ARGUMENT},
        ) from None


async def find_table(api: WebApi, table: str, *select: str) -> Json | None:
    """As `read_table`, but None if there is no such table."""
    try:
        return await read_table(api, table, *select)
    except Refusal as refusal:
        if refusal.code != Code.UNKNOWN_TABLE:
            raise
        return None


async def entity_set(api: WebApi, table: str) -> str:
    return entity_set_of(await read_table(api, table, "EntitySetName"))


def entity_set_of(definition: Json) -> str:
    name = definition.get("EntitySetName")
    if not isinstance(name, str) or not NAME.fullmatch(name):
        raise unexpected_reply("the table's entity set")
    return name


async def read_columns(api: WebApi, table: str, *, options: bool = True) -> list[Json]:
    """Whole definitions, since what only a subtype has (MaxLength, Targets) cannot be selected."""
    columns = await api.get_all(f"{table_path(table)}/Attributes")
    lacking = [c for c in columns if column_type(c) in CHOICE_TYPES and not c.get("OptionSet")]
    if options and lacking:
        option_sets = await read_option_sets(api, table, lacking)
        for column in lacking:
            column["OptionSet"] = option_sets[column["LogicalName"]]
    return columns


async def read_option_sets(api: WebApi, table: str, columns: list[Json]) -> dict[str, Json]:
    """Those of choice or yes/no columns, by the column's name."""
    # A server that cannot list a subtype's columns has the options in each whole definition.
    if api.server.queries_definitions:
        path = f"{table_path(table)}/Attributes/Microsoft.Dynamics.CRM."
        query = {"$select": "LogicalName", "$expand": "OptionSet"}
        kinds = sorted(set(map(column_type, columns)))
        lists = await together(*(api.get_all(f"{path}{k}AttributeMetadata", query) for k in kinds))
        columns = [column for found in lists for column in found]
    return {column["LogicalName"]: column.get("OptionSet") or {} for column in columns}


async def read_date_behaviours(api: WebApi, table: str) -> dict[str, str]:
    if api.server.queries_definitions:
        path = f"{table_path(table)}/Attributes/Microsoft.Dynamics.CRM.DateTimeAttributeMetadata"
        dates = await api.get_all(path, {"$select": "LogicalName,DateTimeBehavior"})
    else:
        columns = await read_columns(api, table, options=False)
        dates = [column for column in columns if column_type(column) == "DateTime"]
    return {column["LogicalName"]: date_behaviour(column) for column in dates}


def column_type(column: Mapping[str, Any]) -> str:
    """AttributeType calls several kinds Virtual, which AttributeTypeName tells apart."""
    name = (column.get("AttributeTypeName") or {}).get("Value")
    return str(name.removesuffix("Type") if name else column.get("AttributeType"))


def property_name(column: Mapping[str, Any]) -> str:
    """A column's name in $select, in $filter and in a row of a reply."""
    name: str = column["LogicalName"]
    return f"_{name}_value" if column_type(column) in LOOKUP_TYPES else name


def date_behaviour(column: Mapping[str, Any]) -> str:
    """UserLocal, DateOnly or TimeZoneIndependent. `Format` only decides what is shown."""
    return str((column.get("DateTimeBehavior") or {}).get("Value") or "UserLocal")


def table_type(table: Mapping[str, Any]) -> str:
    """Standard, Elastic or Virtual. Older servers tell a virtual table only by its provider."""
    if table.get("TableType") == "Elastic":
        return "Elastic"
    is_virtual = table.get("TableType") == "Virtual" or table.get("DataProviderId")
    return "Virtual" if is_virtual else "Standard"


def label_text(label: Mapping[str, Any] | None) -> str | None:
    label = label or {}
    chosen = label.get("UserLocalizedLabel") or (label.get("LocalizedLabels") or [{}])[0]
    text: str | None = chosen.get("Label")
    return text
