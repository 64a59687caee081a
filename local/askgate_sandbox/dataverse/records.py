"""Reading and writing the rows of any table."""

import re
from typing import Any

from starlette.responses import Response

from askgate_sandbox.dataverse import audit, fetchxml, odata
from askgate_sandbox.dataverse.definitions import LOOKUP_TYPES, Json, kind_of, navigations
from askgate_sandbox.dataverse.errors import ApiError, bad_request
from askgate_sandbox.dataverse.organization import Organization, Reference, Row, Table
from askgate_sandbox.dataverse.routing import GUID, Call, Route

_ROW = rf"(\w+)\(({GUID})\)"
_BAD_PAYLOAD = "0x80048d19"


def install(org: Organization) -> list[Route]:
    return [
        Route("GET", r"(\w+)", _query),
        Route("GET", _ROW, _read),
        Route("POST", r"(\w+)", create),
        Route("PATCH", _ROW, update),
        Route("DELETE", _ROW, delete),
    ]


def _query(call: Call, entity_set: str) -> Json:
    table = call.org.table_of_set(entity_set)
    call.user.require_on("Read", table)
    return (fetchxml.query if "fetchXml" in call.query else odata.query)(call, table)


def _read(call: Call, entity_set: str, row_id: str) -> Json:
    table = call.org.table_of_set(entity_set)
    call.user.require_on("Read", table)
    return odata.project(call, table, table.row(row_id), call.query)


def create(call: Call, entity_set: str, row_id: str | None = None) -> Response:
    table = call.org.table_of_set(entity_set)
    call.user.require_on("Create", table)
    values = {table.id_column: row_id.lower()} if row_id else {}
    values |= _values(call, table, secured_code="0x8004F502")
    if values.get(table.id_column) in table.rows:
        raise ApiError(412, "0x80040237", "A record with matching key values already exists.")
    author = Reference("systemuser", call.user.id)
    created = call.org.insert(table.name, **{"createdby": author, **values})
    audit.record(call.org, call.user, created, {}, values)
    return call.created(entity_set, created.id)


def update(call: Call, entity_set: str, row_id: str) -> Response | None:
    table = call.org.table_of_set(entity_set)
    if row_id.lower() not in table.rows and "if-match" not in call.headers:
        return create(call, entity_set, row_id)
    call.user.require_on("Write", table)
    table.row(row_id)
    values = _values(call, table, secured_code="0x8004F507")
    audit.change(call.org, call.user, Reference(table.name, row_id.lower()), **values)
    return None


def delete(call: Call, entity_set: str, row_id: str) -> None:
    table = call.org.table_of_set(entity_set)
    call.user.require_on("Delete", table)
    del table.rows[table.row(row_id)[table.id_column]]


def _values(call: Call, table: Table, secured_code: str) -> Row:
    values = {}
    for key, value in call.json().items():
        if key == "@odata.type":
            continue
        if key.endswith("@odata.bind"):
            definition, value = _bound(call, table, key.removesuffix("@odata.bind"), value)
        else:
            definition = _checked(table, key, value)
        if not call.user.sees(definition):
            raise ApiError(403, secured_code, f"The caller cannot set the secured column {key}.")
        values[definition["LogicalName"]] = value
    return values


def _checked(table: Table, key: str, value: Any) -> Json:
    definition = table.columns.get(key)
    if definition is None or kind_of(definition) in LOOKUP_TYPES:
        message = f"Invalid property '{key}' was found in entity '{table.name}'."
        raise bad_request(message, _BAD_PAYLOAD)
    if isinstance(value, str) and kind_of(definition) in ("Integer", "Decimal", "Money", "Boolean"):
        message = f"Cannot convert the literal '{value}' to the expected type of '{key}'."
        raise bad_request(message, _BAD_PAYLOAD)
    if isinstance(value, str) and len(value) > (limit := definition.get("MaxLength") or len(value)):
        message = f"The length of the '{key}' attribute exceeded the maximum of '{limit}'."
        raise bad_request(message, "0x80044331")
    return definition


def _bound(call: Call, table: Table, name: str, link: Any) -> tuple[Json, Reference | None]:
    definition = next((c for c in table.columns.values() if name in navigations(c)), None)
    if definition is None:
        raise bad_request(
            f"An undeclared property '{name}' which only has property annotations in the payload "
            "but no property value was found in the payload.",
            _BAD_PAYLOAD,
        )
    if link is None:
        return definition, None
    if not (match := re.fullmatch(f"/?{_ROW}", str(link))):
        raise bad_request(f"'{link}' is not the address of a row.", _BAD_PAYLOAD)
    target = call.org.table_of_set(match[1])
    return definition, Reference(target.name, target.row(match[2])[target.id_column])
