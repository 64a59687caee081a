import re

import pytest

from askgate_sandbox.dataverse import audit
from askgate_sandbox.dataverse.definitions import guid
from askgate_sandbox.dataverse.organization import Reference
from tests.dataverse.conftest import on_both_servers

ALDER = {"table": "account", "id": guid("Alder Mills")}
CEDAR = {"table": "account", "id": guid("Cedar Foods")}


def history(client, **arguments):
    return client.call("get_audit_history", **arguments)["AuditDetailCollection"]


def change_cedar(org, **values):
    audit.change(org, org.users["ben"], Reference("account", CEDAR["id"]), **values)


@on_both_servers
def test_every_entry_says_who_changed_what_and_when(dataverse):
    found = history(dataverse.admin, **ALDER)
    details = found.pop("AuditDetails")
    records = [detail["AuditRecord"] for detail in details]

    assert found == {"MoreRecords": False, "PagingCookie": None, "TotalRecordCount": -1}
    assert [(record["action"], record["username"], record["userid"]) for record in records] == [
        ("Update", "Ben Carter", guid("ben")),
        ("Update", "Ana Ruiz", guid("ana")),
        ("Update", "Ben Carter", guid("ben")),
        ("Create", "Ana Ruiz", guid("ana")),
    ]
    for record in records:
        stored = dataverse.org.tables["audit"].row(record["auditid"])
        assert record["createdon"] == re.sub("Z$", ".000Z", stored["createdon"])
    assert (details[1]["OldValue"]["creditlimit"], details[1]["NewValue"]["creditlimit"]) == (
        50_000,
        75_000,
    )
    assert details[2]["NewValue"]["_primarycontactid_value@label"] == "Mia Holt"


@on_both_servers
def test_a_columns_history_holds_that_column_alone(dataverse):
    details = history(dataverse.admin, **ALDER, column="statuscode")["AuditDetails"]
    assert [(d["AuditRecord"]["username"], d["NewValue"]["statuscode@label"]) for d in details] == [
        ("Ben Carter", "Active"),
        ("Ana Ruiz", "Inactive"),
        ("Ana Ruiz", "Active"),
    ]
    assert "creditlimit" not in str(details)
    assert len(history(dataverse.admin, **ALDER, column="primarycontactid")["AuditDetails"]) == 1


@pytest.mark.parametrize("has_audit_records", [True, False])
@pytest.mark.parametrize("column", [None, "numberofemployees"])
def test_a_long_history_is_continued_through_cuts_and_new_changes(
    dataverse, has_audit_records, column
):
    org = dataverse.org
    org.history_has_audit_records = has_audit_records
    dataverse.restart(MAX_RESULT_CHARS="2000")
    for number in range(7):
        change_cedar(org, numberofemployees=number)
    seen, cursor = [], None
    for _ in range(10):
        found = history(dataverse.admin, **CEDAR, column=column, take=4, cursor=cursor)
        seen.append([detail["NewValue"]["numberofemployees"] for detail in found["AuditDetails"]])
        change_cedar(org, numberofemployees=100)
        if not (cursor := found["PagingCookie"]):
            break

    assert len(seen[0]) < 4
    assert [number for page in seen for number in page] == [6, 5, 4, 3, 2, 1, 0]
    assert found["MoreRecords"] is False


@on_both_servers
def test_an_empty_history_does_not_claim_that_nothing_changed(dataverse):
    result = dataverse.admin.call("get_audit_history", **CEDAR)
    assert result["AuditDetailCollection"]["AuditDetails"] == []
    assert "auditing may be off" in result["note"]


@on_both_servers
def test_history_needs_the_audit_privileges_and_keeps_secured_columns(dataverse):
    refusal = dataverse.seller.refusal("get_audit_history", **ALDER)
    assert "prvReadRecordAuditHistory" in refusal["problem"]
    dataverse.org.users["ben"].privileges |= {"prvReadRecordAuditHistory", "prvReadAuditSummary"}
    details = history(dataverse.seller, **ALDER)["AuditDetails"]
    assert [detail["NewValue"].get("creditlimit") for detail in details] == [None] * 4


def test_a_column_that_the_table_lacks_is_an_error(dataverse):
    refusal = dataverse.admin.refusal("get_audit_history", **ALDER, column="nmae")
    assert "'nmae'" in refusal["problem"]
