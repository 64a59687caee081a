"""From the values that a caller gives to the body of a create or an update."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass, field
from typing import Any

from askgate import exactjson
from askgate.arguments import invalid_arguments
from askgate.masking import REDACTED
from askgate_dataverse.api.faults import unexpected_reply
from askgate_dataverse.api.metadata import (
    LOOKUP_TYPES,
    column_type,
    read_columns,
    read_option_sets,
)
from askgate_dataverse.api.relationships import read_relationships
from askgate_dataverse.api.web_api import Json, Options, Texts, WebApi
from askgate_dataverse.tables.address import PARTITION, TableAddress
from askgate_dataverse.writing.choices import choice_value, may_be_label
from askgate_dataverse.writing.lookups import (
    BIND,
    as_reference,
    binding,
    column_meant,
    is_reference,
    lookups_of,
)
from askgate_dataverse.writing.roles import refuse_granting_data
from askgate_dataverse.writing.values import fitted, needs_its_column


@dataclass(frozen=True)
class Payload:
    """A request's body. `columns` has the definition of the column that each known key sets.

    `takes_id` says that a create may choose the new row's id.
    """

    body: Json
    columns: dict[str, Json]
    takes_id: bool = False

    @property
    def unknown_keys(self) -> list[str]:
        keys = (key for key in self.body if key not in self.columns)
        return [key for key in keys if "@" not in key.removesuffix(BIND)]


@dataclass(frozen=True)
class _ReadingOnce(WebApi):
    """The related rows of one create mostly need the same metadata."""

    replies: dict[str, Json] = field(default_factory=dict)

    async def get(
        self, path: str, query: Options | None = None, headers: Texts | None = None
    ) -> Json:
        if (request := f"{path} {query}") not in self.replies:
            self.replies[request] = await super().get(path, query, headers)
        # A caller appends later pages to the list that it gets.
        return {key: copy(value) for key, value in self.replies[request].items()}


def duplicate_detection(*, allow_duplicate: bool) -> dict[str, str]:
    """A write's header. The Web API skips the organization's duplicate rules unless it is asked."""
    return {"MSCRM.SuppressDuplicateDetection": "true" if allow_duplicate else "false"}


def refuse_placeholders(argument: str, values: Json) -> None:
    if copied := [key for key, value in values.items() if REDACTED in exactjson.dumps(value)]:
        raise invalid_arguments(
            f"{argument}: {', '.join(copied)} holds {REDACTED}, which would be stored in place of "
            "the real value. Leave it out."
        )


def check_data(data: Json) -> None:
    refuse_placeholders("data", data)
    refuse_granting_data(data)


def check_update(data: Json) -> None:
    if not data:
        raise invalid_arguments("data: names no column to change.")
    if nested := [key for key, value in data.items() if _would_create(key, value)]:
        raise invalid_arguments(
            f"data: {', '.join(nested)} would create a related record, and an update never "
            'creates. Use create_record, then set the lookup to {"table": …, "id": …}.'
        )
    check_data(data)


def _would_create(key: str, value: Any) -> bool:
    # An activity's recipients can be set in no other way.
    if is_reference(value) or key.endswith("activity_parties"):
        return False
    return any(isinstance(item, dict) for item in (value if isinstance(value, list) else [value]))


async def make_payload(api: WebApi, table: TableAddress, data: Json, *, creating: bool) -> Payload:
    """A key that the metadata does not know is passed on, for the server to judge."""
    return await _payload(_ReadingOnce(api.context, api.deadline), table, data, creating=creating)


def needs_metadata(value: Any) -> bool:
    """Whether it holds a reference or a local time, at any depth."""
    return any(is_reference(inner) or needs_its_column(inner) for _, inner in exactjson.walk(value))


async def _payload(api: WebApi, table: TableAddress, data: Json, *, creating: bool) -> Payload:
    columns = await columns_by_name(api, table.name)
    known = {key: column for key in data if (column := _column_of(key, columns))}
    _refuse_read_only(table, known, data, creating=creating)
    if astray := [k for k in data if is_reference(data[k]) and not _is_lookup(known.get(k))]:
        raise invalid_arguments(f"data: {', '.join(astray)} is not a lookup of {table.name}.")
    to_bind = [key for key in known if _is_lookup(known[key]) and _needs_binding(key, data[key])]
    lookups = await lookups_of(api, table.name) if to_bind else []
    body: Json = {}
    written: dict[str, Json] = {}
    # A status's label is looked for within the state.
    for key in sorted(data, key=lambda key: key.lower() != "statecode"):
        # A column is known in any letter case. A navigation property is not.
        is_column = key.lower() in columns and not _is_lookup(known[key])
        name, value = key.lower() if is_column else key, data[key]
        if key in to_bind:
            row = value and as_reference(f"data: {key}", value)
            name, value = await binding(api, key, known[key], lookups, row)
        elif _would_create(key, value):
            value = await _related_rows(api, table, key, value)
        elif key in known and may_be_label(known[key], value):
            option_set = await _option_set(api, table, known[key])
            value = choice_value(known[key], option_set, value, body.get("statecode"))
        elif is_column:
            value = await fitted(api, table.name, known[key], value)
        if name in body:
            raise invalid_arguments(f"data: {column_meant(key)} is set twice.")
        body[name] = value
        if key in known:
            written[name] = known[key]
    takes_id = table.type != "Virtual" and columns.get(table.key, {}).get("IsValidForCreate")
    return Payload(body, written, bool(takes_id))


async def _related_rows(api: WebApi, table: TableAddress, key: str, value: Any) -> Any:
    """The values of rows that are created along with this one fit their own table's columns."""
    ways = [way for way in await read_relationships(api, table.name) if way.navigation == key]
    if not ways:
        return value
    related = await TableAddress.read(api, ways[0].table)

    async def body(row: Any) -> Any:
        is_row = isinstance(row, dict)
        return (await _payload(api, related, row, creating=True)).body if is_row else row

    return [await body(row) for row in value] if isinstance(value, list) else await body(value)


def payload_of(body: Json, columns: dict[str, Json], names: Mapping[str, str]) -> Payload:
    """The payload of a body that was made earlier. `names` are those of its keys' columns."""
    known = {key: _column_of(names.get(key, key), columns) for key in body}
    return Payload(body, {key: column for key, column in known.items() if column})


async def columns_by_name(api: WebApi, table: str) -> dict[str, Json]:
    return {one["LogicalName"]: one for one in await read_columns(api, table, options=False)}


def _column_of(key: str, columns: dict[str, Json]) -> Json | None:
    meant = column_meant(key)
    if meant in columns or not key.endswith(BIND):
        return columns.get(meant)
    # The navigation property of a lookup to several tables goes on with the table's name.
    starts = [
        name for name in columns if _is_lookup(columns[name]) and meant.startswith(f"{name}_")
    ]
    return columns[max(starts, key=len)] if starts else None


def _is_lookup(column: Json | None) -> bool:
    return column is not None and column_type(column) in LOOKUP_TYPES


def _needs_binding(key: str, value: Any) -> bool:
    return is_reference(value) or (value is None and not key.endswith(BIND))


def _refuse_read_only(
    table: TableAddress, known: dict[str, Json], data: Json, *, creating: bool
) -> None:
    """Dataverse reports success for such a column, and leaves it as it was."""

    def is_ignored(column: Json, value: Any) -> bool:
        name = column["LogicalName"]
        # These name the row, or say what a new row has anyway.
        if name in (table.key, PARTITION) or (creating and (name, value) == ("statecode", 0)):
            return False
        is_valid = column.get("IsValidForCreate" if creating else "IsValidForUpdate")
        return is_valid is False or bool(column.get("SourceType"))

    if ignored := [key for key, column in known.items() if is_ignored(column, data[key])]:
        refusal = invalid_arguments(
            f"data: {', '.join(ignored)} cannot be set on {'create' if creating else 'update'}. "
            "Dataverse would ignore it. Leave it out, or set the columns that it is made from."
        )
        refusal.details["readOnlyColumns"] = ignored
        raise refusal


async def _option_set(api: WebApi, table: TableAddress, column: Json) -> Json:
    name = column["LogicalName"]
    found = column.get("OptionSet") or (await read_option_sets(api, table.name, [column])).get(name)
    if not found:
        raise unexpected_reply(f"the options of {name}")
    return found
