"""Audit history: what is recorded, and the functions that read it."""

import json
import re

from askgate_sandbox.dataverse import rows
from askgate_sandbox.dataverse.definitions import CRM, Json
from askgate_sandbox.dataverse.errors import bad_request
from askgate_sandbox.dataverse.organization import Organization, Reference, Row, User
from askgate_sandbox.dataverse.routing import GUID, Call, Route

_NOBODY = "00000000-0000-0000-0000-000000000000"


def install(org: Organization) -> list[Route]:
    of_column = r"RetrieveAttributeChangeHistory\(Target=@t,AttributeLogicalName='(\w+)',"
    return [
        Route("GET", r"RetrieveRecordChangeHistory\(Target=@t,PagingInfo=@p\)", _history),
        Route("GET", of_column + r"PagingInfo=@p\)", _history),
        Route("GET", rf"audits\(({GUID})\)/{CRM}RetrieveAuditDetails(?:\(\))?", _details),
    ]


def change(org: Organization, user: User, target: Reference, /, **values: object) -> None:
    """Update a row as this user."""
    row = org.tables[target.table].rows[target.id]
    record(org, user, target, {name: row.get(name) for name in values}, values)
    row.update(values)


def record(org: Organization, user: User, target: Reference, old: Row, new: Row) -> None:
    changes = [{"logicalName": n, "oldValue": old.get(n), "newValue": new[n]} for n in new]
    org.insert(
        "audit",
        objectid=target,
        objecttypecode=target.table,
        userid=Reference("systemuser", user.id),
        action=2 if old else 1,
        changedata=json.dumps({"changedAttributes": changes}, default=str),
        old=old,
        new=new,
    )


def _history(call: Call, column: str | None = None) -> Json:
    call.user.require("prvReadRecordAuditHistory")
    call.user.require("prvReadAuditSummary")
    target = re.search(rf"(\w+)\(({GUID})\)", call.query.get("@t", ""))
    if not target:
        raise bad_request("Target is not the address of a row.")
    table = call.org.table_of_set(target[1])
    call.user.require_on("Read", table)
    if column and column not in table.columns:
        raise bad_request(f"'{table.name}' has no attribute with Name = '{column}'.", "0x80041103")
    entries = [
        _detail(call, entry, column)
        for entry in reversed(call.org.tables["audit"].rows.values())
        if entry["objectid"] == (table.name, target[2]) and (not column or column in entry["new"])
    ]
    if call.org.history_has_audit_records:
        # That auditing was switched on shows up in every record's history.
        switched_on = {"auditid": _NOBODY, "_objectid_value": _NOBODY, "action": 107}
        entries.append({"AuditRecord": {**switched_on, "createdon": "2026-01-05T08:00:00Z"}})
    paging = json.loads(call.query["@p"])
    end = paging["PageNumber"] * paging["Count"]
    return {
        "AuditDetailCollection": {
            "MoreRecords": end < len(entries),
            "PagingCookie": f'<cookie page="{paging["PageNumber"]}" />',
            "TotalRecordCount": len(entries) if paging.get("ReturnTotalRecordCount") else -1,
            "AuditDetails": entries[end - paging["Count"] : end],
        }
    }


def _details(call: Call, audit_id: str) -> Json:
    call.user.require("prvReadRecordAuditHistory")
    return {"AuditDetail": _detail(call, call.org.tables["audit"].row(audit_id), None)}


def _detail(call: Call, entry: Row, column: str | None) -> Json:
    table = call.org.tables[entry["objecttypecode"]]

    def partial_row(values: Row) -> Json:
        names = [name for name in values if values[name] is not None and column in (None, name)]
        shown = rows.shown(call, values, [table.columns[name] for name in names])
        return {"@odata.type": f"#{CRM}{table.name}", **shown}

    detail: Json = {
        "@odata.type": f"#{CRM}AttributeAuditDetail",
        "InvalidNewValueAttributes": [],
        "LocLabelLanguageCode": 0,
        "DeletedAttributes": {"Count": 0, "Keys": [], "Values": []},
        "OldValue": partial_row(entry["old"]),
        "NewValue": partial_row(entry["new"]),
    }
    if call.org.history_has_audit_records:
        columns = rows.stored_columns(call.org.tables["audit"])
        detail["AuditRecord"] = rows.shown(call, entry, columns)
    return detail
