"""Reading and writing the rows of any table."""

import re
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any

from starlette.responses import Response

from askgate_sandbox.dataverse import audit, cascades, fetchxml, odata, rows
from askgate_sandbox.dataverse.definitions import (
    CRM,
    LOOKUP_TYPES,
    Json,
    behaviour_of,
    kind_of,
    navigations,
)
from askgate_sandbox.dataverse.duplicates import add_duplicate_rules, refuse_duplicate
from askgate_sandbox.dataverse.errors import ApiError, bad_request, not_found
from askgate_sandbox.dataverse.organization import Organization, Reference, Row, Table
from askgate_sandbox.dataverse.routing import GUID, Call, Route

_ROW = rf"(\w+)\(({GUID})\)"
_IN_PARTITION = rf"(\w+)\(\w+=({GUID}),partitionid='((?:[^']|'')*)'\)"
_BAD_PAYLOAD = "0x80048d19"
_NEVER_TEXT = ("Integer", "Decimal", "Money", "Boolean", "Picklist", "State", "Status")


def install(org: Organization) -> list[Route]:
    add_duplicate_rules(org)
    cascades.add_cascades(org)
    privileges = rf"systemusers\({GUID}\)/{re.escape(CRM)}RetrieveUserPrivileges\(\)"
    return [
        Route("GET", privileges, _privileges),
        Route("GET", r"(\w+)", _query),
        Route("GET", _ROW, _read),
        Route("GET", _IN_PARTITION, _read),
        Route("POST", r"(\w+)", create),
        Route("PATCH", _ROW, update),
        Route("DELETE", _ROW, delete),
        Route("DELETE", _IN_PARTITION, delete),
    ]


def _privileges(call: Call) -> Json:
    """Whoever has hidden rows reads only their own, which Dataverse calls Basic."""
    user = call.user
    held = [
        {"PrivilegeId": one["PrivilegeId"], "Depth": "Basic" if user.hidden_rows else "Global"}
        for table in call.org.tables.values()
        for one in table.definition.get("Privileges", ())
        if user.is_administrator or one["Name"] in user.privileges
    ]
    return {"RolePrivileges": held}


def _query(call: Call, entity_set: str) -> Json:
    table = call.org.table_of_set(entity_set)
    call.user.require_on("Read", table)
    return (fetchxml.query if "fetchXml" in call.query else odata.query)(call, table)


def _read(call: Call, entity_set: str, row_id: str, partition: str = "") -> Json:
    table = call.org.table_of_set(entity_set)
    call.user.require_on("Read", table)
    key = _key_of(table, row_id, partition.replace("''", "'") or None)
    return odata.project(call, table, table.rows[key], call.query)


def create(call: Call, entity_set: str, row_id: str | None = None) -> Response:
    table = call.org.table_of_set(entity_set)
    call.user.require_on("Create", table)
    values = {table.id_column: row_id.lower()} if row_id else {}
    values |= _writable(call, table, _values(call, table, secured_code="0x8004F502"), "Create")
    values |= _computed(table, {}, values)
    if values.get(table.id_column) in table.rows:
        raise ApiError(412, "0x80040237", "A record with matching key values already exists.")
    refuse_duplicate(call, table, values, 500)
    author = Reference("systemuser", call.user.id)
    created = call.org.insert(table.name, **{"createdby": author, **values})
    audit.record(call.org, call.user, created, {}, values)
    return call.created(entity_set, created.id)


def update(call: Call, entity_set: str, row_id: str) -> Response | None:
    table = call.org.table_of_set(entity_set)
    if row_id.lower() not in table.rows and "if-match" not in call.headers:
        return create(call, entity_set, row_id)
    if call.org.is_xrmverse and call.headers.get("if-match", "*") != "*":
        raise bad_request("A PATCH takes only * in If-Match.")
    call.user.require_on("Write", table)
    given = _values(call, table, secured_code="0x8004F507")
    key = _key_of(table, row_id, given.get("partitionid"))
    row = table.rows[key]
    _require_version(call, table, row)
    values = _writable(call, table, given, "Update")
    values |= _computed(table, row, values)
    refuse_duplicate(call, table, row | values, 412)
    target, owner = Reference(table.name, key), row.get("ownerid")
    audit.change(call.org, call.user, target, **values)
    if not call.org.is_xrmverse:  # It reports the rule, and does not apply it.
        cascades.assign(call.org, target, owner, row.get("ownerid"))
    return None


def delete(call: Call, entity_set: str, row_id: str, partition: str = "") -> None:
    table = call.org.table_of_set(entity_set)
    call.user.require_on("Delete", table)
    key = _key_of(table, row_id, partition.replace("''", "'") or None)
    _require_version(call, table, table.rows[key])
    cascades.delete(call.org, table, key)


def _require_version(call: Call, table: Table, row: Row) -> None:
    """No table of xrmverse compares versions."""
    asked, is_on = (
        call.headers.get("if-match", "*"),
        table.definition.get("IsOptimisticConcurrencyEnabled"),
    )
    if asked != "*" and is_on is False:
        raise bad_request("Optimistic concurrency isn't enabled for this table.", "0x8006088d")
    if is_on and asked not in ("*", rows.etag(row)):
        message = (
            "The version of the existing record doesn't match the RowVersion property provided."
        )
        raise ApiError(412, "0x80060882", message)


def _key_of(table: Table, row_id: str, partition: str | None) -> str:
    """Where the table keeps the row. In an elastic one, each partition may have one of this id."""
    table.row(row_id)
    for key in (row_id.lower(), f"{row_id.lower()}/{partition}"):
        if key in table.rows and table.rows[key].get("partitionid") == partition:
            return key
    raise not_found(f"The row {row_id} does not exist in this partition.")


def _writable(call: Call, table: Table, values: Row, verb: str) -> Row:
    """A column that cannot be set is dropped without a word."""
    return {
        name: value
        for name, value in values.items()
        if table.columns[name].get(f"IsValidFor{verb}", True)
        and not table.columns[name].get("SourceType")
        and name not in call.org.discarded_columns
    }


def _computed(table: Table, row: Row, values: Row) -> Row:
    """What the server works out from the values that are written."""
    whole = row | values
    computed: Row = {}
    if table.name == "contact" and values.keys() & {"firstname", "lastname"}:
        computed["fullname"] = " ".join(filter(None, map(whole.get, ("firstname", "lastname"))))
    rate = Decimal(whole.get("exchangerate") or 1)
    for name, amount in values.items():
        if f"{name}_base" in table.columns:
            computed[f"{name}_base"] = amount and round(amount / rate, 4)
    return computed


def _values(call: Call, table: Table, secured_code: str) -> Row:
    values = {}
    for key, value in call.json().items():
        if key == "@odata.type":
            continue
        if key.endswith("@odata.bind"):
            definition, value = _bound(call, table, key.removesuffix("@odata.bind"), value)
        else:
            definition = _checked(table, key, value)
            if kind_of(definition) == "DateTime" and value is not None:
                value = _stored_time(definition, value)
        if not call.user.sees(definition):
            raise ApiError(403, secured_code, f"The caller cannot set the secured column {key}.")
        values[definition["LogicalName"]] = value
    return values


def _checked(table: Table, key: str, value: Any) -> Json:
    definition = table.columns.get(key)
    if definition is None or kind_of(definition) in LOOKUP_TYPES:
        message = f"Invalid property '{key}' was found in entity '{table.name}'."
        raise bad_request(message, _BAD_PAYLOAD)
    if isinstance(value, str) and kind_of(definition) in _NEVER_TEXT:
        message = f"Cannot convert the literal '{value}' to the expected type of '{key}'."
        raise bad_request(message, _BAD_PAYLOAD)
    if isinstance(value, str) and len(value) > (limit := definition.get("MaxLength") or len(value)):
        message = f"The length of the '{key}' attribute exceeded the maximum of '{limit}'."
        raise bad_request(message, "0x80044331")
    return definition


def _stored_time(definition: Json, text: Any) -> str:
    """A time without an offset is taken for UTC, whatever the user's zone."""
    try:
        if (behaviour := behaviour_of(definition)) == "DateOnly":
            return date.fromisoformat(text).isoformat()
        moment = datetime.fromisoformat(text)
    except (TypeError, ValueError):
        raise bad_request(f"Cannot convert the literal '{text}' to a date.", _BAD_PAYLOAD) from None
    if behaviour == "UserLocal" and moment.tzinfo:
        moment = moment.astimezone(UTC)
    return f"{moment:%Y-%m-%dT%H:%M:%S}Z"


def _bound(call: Call, table: Table, name: str, link: Any) -> tuple[Json, Reference | None]:
    definition = next((c for c in table.columns.values() if name in _bindable(c)), None)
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


def _bindable(definition: Json) -> list[str]:
    """An owner is set through ownerid, for users and teams alike."""
    return [*navigations(definition), *["ownerid"] * (kind_of(definition) == "Owner")]
