"""Stored rows as a user gets them: secured columns withheld, annotations added."""

from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from typing import Any, TypeVar

from askgate_sandbox.dataverse.definitions import CRM, Json, kind_of, property_name, text_of
from askgate_sandbox.dataverse.errors import ApiError, bad_request, no_property
from askgate_sandbox.dataverse.organization import Reference, Row, Table
from askgate_sandbox.dataverse.routing import Call

FORMATTED = "OData.Community.Display.V1.FormattedValue"
T = TypeVar("T")


def column_for(table: Table, name: str) -> Json:
    """The column behind a property of the Web API."""
    definition = table.columns.get(name.removeprefix("_").removesuffix("_value"))
    if definition is None or property_name(definition) != name:
        raise no_property(name, table.name)
    return definition


def stored_columns(table: Table) -> list[Json]:
    return [column for column in table.columns.values() if not column.get("AttributeOf")]


def value_to_compute_with(call: Call, definition: Json, row: Row) -> Any:
    """For a filter, sort or total. Microsoft takes a secured value as null; xrmverse refuses."""
    if call.user.sees(definition):
        return row.get(definition["LogicalName"])
    if call.org.server == "xrmverse":
        message = f"The caller cannot read the secured column {definition['LogicalName']}."
        raise ApiError(403, "0x8004F504", message)
    return None


def comparable(value: Any) -> Any:
    value = value.id if isinstance(value, Reference) else value
    return value.casefold() if isinstance(value, str) else value


def ordered(items: Iterable[T], keys: Sequence[tuple[Callable[[T], Any], bool]]) -> list[T]:
    """Each key comes with whether it descends. Nulls sort first."""
    result = list(items)
    for key, descending in reversed(keys):
        keyed = [(comparable(key(item)), item) for item in result]
        keyed.sort(key=lambda pair: (pair[0] is not None, pair[0]), reverse=descending)
        result = [item for _, item in keyed]
    return result


def total(function: str, values: list[Any]) -> Any:
    present = [value for value in values if value is not None]
    if function in ("count", "countcolumn"):
        return len(values if function == "count" else present)
    functions: dict[str, Callable[[list[Any]], Any]] = {"sum": sum, "min": min, "max": max}
    functions["avg"] = functions["average"] = lambda found: Decimal(sum(found)) / len(found)
    if function not in functions:
        raise bad_request(f"{function} is not an aggregate function.")
    return functions[function](present) if present else None


def shown(call: Call, row: Row, columns: Iterable[Json]) -> Json:
    result: Json = {}
    for definition in columns:
        result |= cell(call, definition, row.get(definition["LogicalName"]))
    return result


def cell(call: Call, definition: Json, value: Any, key: str | None = None) -> Json:
    """One value with the annotations that were asked for."""
    key = key or property_name(definition)
    if not call.user.sees(definition):
        return {key: None} if call.org.server == "microsoft" else {}
    result: Json = {}
    if value is not None and call.wants(FORMATTED) and (text := _text(call, definition, value)):
        result[f"{key}@{FORMATTED}"] = text
    if isinstance(value, Reference) and call.wants(f"{CRM}lookuplogicalname"):
        result[f"{key}@{CRM}lookuplogicalname"] = value.table
    return result | {key: value.id if isinstance(value, Reference) else value}


def _text(call: Call, definition: Json, value: Any) -> str | None:
    if isinstance(value, Reference):
        return call.org.name_of(value)
    match kind_of(definition):
        case "Boolean":
            return "Yes" if value else "No"
        case "Money":
            return f"${value:,.2f}"
        case "Integer" | "Decimal":
            return f"{value:,}"
        case "DateTime":
            return f"{int(value[5:7])}/{int(value[8:10])}/{value[:4]} {value[11:16]}".strip()
    options = (definition.get("OptionSet") or {}).get("Options", ())
    chosen = str(value).split(",")
    return "; ".join(text_of(one["Label"]) for one in options if str(one["Value"]) in chosen)
