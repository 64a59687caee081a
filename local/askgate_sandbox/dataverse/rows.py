"""Stored rows as a user gets them: secured columns withheld, annotations added."""

from collections.abc import Callable, Iterable
from datetime import datetime
from decimal import Decimal
from typing import Any
from zoneinfo import ZoneInfo

from askgate_sandbox.dataverse.definitions import (
    CRM,
    Json,
    behaviour_of,
    kind_of,
    property_name,
    text_of,
)
from askgate_sandbox.dataverse.errors import ApiError, bad_request, no_property
from askgate_sandbox.dataverse.organization import Reference, Row, Table
from askgate_sandbox.dataverse.routing import Call

FORMATTED = "OData.Community.Display.V1.FormattedValue"
Getter = Callable[[Row], Any]

_WHOLE_NUMBERS = ("Integer", "BigInt")


def column_for(table: Table, name: str) -> Json:
    """The column behind a property of the Web API."""
    is_lookup = name.startswith("_")
    definition = table.columns.get(name[1:].removesuffix("_value") if is_lookup else name)
    if definition is None or property_name(definition) != name:
        raise no_property(name, table.name)
    return definition


def etag(row: Row) -> str:
    """Made from the values, so that a test which edits a row in place gives it a new version."""
    try:
        version = hash(tuple(row.values()))
    except TypeError:
        version = hash(repr(row))
    return f'W/"{version % 10**9}"'


def stored_columns(table: Table) -> list[Json]:
    return [column for column in table.columns.values() if not column.get("AttributeOf")]


def visible(call: Call, table: Table, found: Iterable[Row]) -> Iterable[Row]:
    """Rows that the user may not read are absent, without a word."""
    hidden = call.user.hidden_rows
    return (row for row in found if row[table.id_column] not in hidden) if hidden else found


def getter(call: Call, table: Table, definition: Json) -> Getter:
    """For a filter, sort or total. Microsoft takes a secured value as null; xrmverse refuses."""
    name = definition["LogicalName"]
    if call.user.sees(definition):
        return lambda row: row.get(name)
    if call.org.is_xrmverse:
        raise ApiError(403, "0x8004F504", f"The caller cannot read the secured column {name}.")
    return lambda row: row.get(name) if row.get(table.id_column) in call.user.shared_rows else None


def check_aggregate_limit(call: Call, count: int) -> None:
    if count > call.org.aggregate_limit:
        message = "AggregateQueryRecordLimit exceeded. Cannot perform this operation."
        raise bad_request(message, "0x8004E023")


def most_counted(table: Table) -> int:
    """Where a count stops, and the most rows on a page."""
    return 500 if table.is_elastic else 5_000


def total(call: Call, function: str, values: list[Any], kind: str) -> Any:
    """On Microsoft, an average of whole numbers is whole."""
    present = [value for value in values if value is not None]
    if function in ("count", "countcolumn"):
        return len(values if function == "count" else present)
    if function not in ("sum", "min", "max", "avg", "average"):
        raise bad_request(f"{function} is not an aggregate function.")
    if not present:
        return None
    if function in ("min", "max"):
        return min(present) if function == "min" else max(present)
    if function == "sum":
        return sum(present)
    average = Decimal(sum(present)) / len(present)
    return int(average) if kind in _WHOLE_NUMBERS and not call.org.is_xrmverse else average


def totalled_column(call: Call, table: Table, name: str) -> str:
    """Microsoft is reported to total money in the base currency. xrmverse adds what is stored."""
    in_base = f"{name}_base" in table.columns and not call.org.is_xrmverse
    return f"{name}_base" if in_base else name


def wall_clock(call: Call, definition: Json, value: str) -> datetime:
    """The date and time that the user sees."""
    moment = datetime.fromisoformat(value)
    if behaviour_of(definition) == "UserLocal" and moment.tzinfo:
        return moment.astimezone(ZoneInfo(call.user.time_zone))
    return moment


def shown(call: Call, row: Row, columns: Iterable[Json]) -> Json:
    result: Json = {}
    for definition in columns:
        result |= cell(call, definition, row.get(definition["LogicalName"]), row=row)
    return result


def cell(
    call: Call, definition: Json, value: Any, key: str | None = None, row: Row | None = None
) -> Json:
    """One value with the annotations that were asked for."""
    key, row = key or property_name(definition), row or {}
    if not call.user.sees(definition):
        table = call.org.tables[definition["EntityLogicalName"]]
        if row.get(table.id_column) not in call.user.shared_rows:
            return {key: None} if call.org.server == "microsoft" else {}
    if value is None or definition.get("IsValidForRead") is False:
        return {} if call.org.is_xrmverse else {key: None}
    result: Json = {}
    if call.wants(FORMATTED) and (text := label(call, definition, value, row)):
        result[f"{key}@{FORMATTED}"] = text
    if isinstance(value, Reference) and call.wants(f"{CRM}lookuplogicalname"):
        result[f"{key}@{CRM}lookuplogicalname"] = value.table
    if call.org.is_xrmverse and kind_of(definition) == "DateTime" and "T" not in value:
        value += "T00:00:00Z"
    result[key] = value.id if isinstance(value, Reference) else value
    return result


def label(call: Call, definition: Json, value: Any, row: Row | None = None) -> str | None:
    """The formatted value."""
    if isinstance(value, Reference):
        return call.org.name_of(value)
    choices = definition.get("OptionSet") or {}
    match kind_of(definition):
        case "Boolean":
            return text_of(choices["TrueOption" if value else "FalseOption"]["Label"])
        case "Money":
            own = not definition.get("IsBaseCurrency") and (row or {}).get("transactioncurrencyid")
            symbol = call.org.tables[own.table].rows[own.id]["currencysymbol"] if own else "$"
            return f"{symbol}{value:,.2f}"
        case "Integer" | "Decimal":
            return f"{value:,}" if not isinstance(value, str) else None
        case "DateTime":
            seen = wall_clock(call, definition, value)
            has_time = "T" in value and definition.get("Format") != "DateOnly"
            return f"{seen.month}/{seen.day}/{seen.year}" + (f" {seen:%H:%M}" if has_time else "")
    if not choices:
        return None
    if choices.get("IsGlobal"):
        choices = call.org.choices.get(choices["Name"], choices)
    chosen = str(value).split(",")
    options = choices.get("Options", ())
    return "; ".join(text_of(one["Label"]) for one in options if str(one["Value"]) in chosen)
