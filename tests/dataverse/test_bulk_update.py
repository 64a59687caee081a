import json

import pytest
from starlette.responses import JSONResponse

from askgate_dataverse.writing.bulk_writer import RowWriter
from askgate_sandbox.dataverse.definitions import column, guid
from tests.dataverse.conftest import on_both_servers
from tests.dataverse.test_records import throttled
from tests.support.downloads import download

RETAIL = {"industrycode": "Retail"}


@pytest.fixture
def dataverse(dataverse):
    dataverse.restart(DATAVERSE_BULK_WRITES="true")
    return dataverse


def shops(dataverse, count):
    return [
        dataverse.org.insert("account", name=f"Shop {n}", industrycode=1).id for n in range(count)
    ]


def changed(dataverse, ids):
    rows = dataverse.org.tables["account"].rows
    return {one for one in ids if one in rows and rows[one]["industrycode"] == 2}


def previewed(client, table="account", data=RETAIL, **rows):
    """The arguments that carry the change out."""
    arguments = {"table": table, "data": data, **rows}
    return arguments | {"confirmation": client.call("update_records", **arguments)["confirmation"]}


def counts(result):
    return result["requested"], result["updated"], result["complete"]


def is_patch(request):
    return request.method == "PATCH"


@on_both_servers
def test_a_bulk_update_is_previewed_then_made_once(dataverse, stack, log):
    ids, ben = shops(dataverse, 120), dataverse.seller
    data = RETAIL | {"description": "Confidential"}
    arguments = {"table": "account", "data": data, "ids": [*ids, ids[0].upper(), guid("nobody")]}

    preview = ben.call("update_records", **arguments)
    assert (preview["count"], preview["notFound"]) == (120, [guid("nobody")])
    assert preview["changes"] == {"industrycode": 2, "description": "Confidential"}
    assert {row["industrycode@label"] for row in preview["sampleBefore"]} == {"Manufacturing"}
    assert not dataverse.writes()

    result = ben.call("update_records", **arguments, confirmation=preview["confirmation"])
    assert (result["requested"], result["updated"], result["complete"]) == (121, 120, False)
    assert (result["notFound"], changed(dataverse, ids)) == ([guid("nobody")], set(ids))

    old = [{"accountid": one, "industrycode": 1, "description": None} for one in ids]
    assert download(stack, result.pop("oldValuesUrl")).json() == old

    again = ben.call("update_records", **arguments, confirmation=preview["confirmation"])
    assert again.pop("oldValuesUrl")
    assert (again, len(dataverse.writes())) == (result | {"repeated": True}, 120)
    assert "Confidential" not in json.dumps(log)


def dataset(client, sql):
    return client.call("analyze", sql=sql, format="dataset")["dataset"]


def test_the_previewed_rows_of_a_dataset_are_changed_unless_somebody_edits_them(dataverse):
    rows = dataverse.org.tables["opportunity"].rows
    on_hold = {key for key, row in rows.items() if row["statuscode"] == 2}
    sql = "SELECT opportunityid, name FROM opportunity WHERE statuscode_label = 'On Hold'"
    arguments = {"table": "opportunity", "data": {"statuscode": "In Progress"}}
    arguments["dataset"] = dataset(dataverse.seller, sql)

    preview = dataverse.seller.call("update_records", **arguments)
    assert (preview["count"], preview["madeBy"]["sql"]) == (len(on_hold), sql)
    rows[min(on_hold)]["name"] = "Edited"
    late = dataverse.org.insert("opportunity", statuscode=2).id
    result = dataverse.seller.call(
        "update_records", **arguments, confirmation=preview["confirmation"]
    )
    assert counts(result) == (len(on_hold), len(on_hold) - 1, False)
    assert result["changedSincePreview"] == [min(on_hold)]
    assert {key for key, row in rows.items() if row["statuscode"] == 2} == {late, min(on_hold)}


@pytest.mark.parametrize("checks_versions", [True, False])
def test_an_edit_during_the_run_is_not_overwritten(dataverse, monkeypatch, checks_versions):
    table = dataverse.org.tables["account"]
    table.definition["IsOptimisticConcurrencyEnabled"] = checks_versions
    first, second = shops(dataverse, 2)
    confirmed = previewed(dataverse.admin, ids=[first, second])
    monkeypatch.setattr(RowWriter, "at_once", 1)
    dataverse.wire.before(is_patch, lambda: table.rows[second].update(industrycode=3))

    result = dataverse.admin.call("update_records", **confirmed)

    assert (result["changedSincePreview"], table.rows[second]["industrycode"]) == ([second], 3)
    assert result["oldValues"] == [{"accountid": first, "industrycode": 1}]


def test_a_dataset_without_this_tables_ids_is_refused(dataverse):
    for select, cause in (
        ("name, revenue", "a column named accountid or id"),
        ("name", "no GUID"),
        ("ownerid", "None of the 1 ids"),
    ):
        handle = dataset(dataverse.admin, f"SELECT {select} FROM account")
        given = {"table": "account", "data": RETAIL, "dataset": handle}
        assert cause in dataverse.admin.refusal("update_records", **given)["problem"]


def test_a_confirmation_is_bound_to_the_user_the_ids_and_the_changes(dataverse):
    *ids, other = shops(dataverse, 3)
    confirmed = previewed(dataverse.seller, ids=ids)
    for client, difference in (
        (dataverse.admin, {}),
        (dataverse.seller, {"ids": [*ids, other]}),
        (dataverse.seller, {"ids": ids[:1]}),
        (dataverse.seller, {"data": {"industrycode": 3}}),
        (dataverse.seller, {"table": "contact"}),
        (dataverse.seller, {"allowDuplicate": True}),
    ):
        refusal = client.refusal("update_records", **confirmed | difference)
        assert refusal["error"] == "invalid_confirmation"
    assert not dataverse.writes()
    result = dataverse.seller.call("update_records", **confirmed | {"ids": ids[::-1]})
    assert counts(result) == (2, 2, True)


def test_what_cannot_be_one_bulk_update_is_refused_before_any_row_is_read(dataverse):
    one = [guid("Alder Mills")]
    for arguments, cause in (
        ({}, "exactly one of"),
        ({"ids": one, "dataset": "x"}, "exactly one of"),
        ({"ids": []}, "names 0"),
        ({"ids": [guid(str(n)) for n in range(1001)]}, "names 1,001"),
        ({"ids": ["7"]}, "GUID"),
        ({"ids": one, "data": {"accountid": one[0]}}, "names a row"),
        ({"ids": one, "data": {"createdon": "2026-01-01"}}, "would ignore"),
        ({"ids": one, "data": {"name": "[REDACTED]"}}, "real value"),
    ):
        given = {"table": "account", "data": RETAIL, **arguments}
        assert cause in dataverse.admin.refusal("update_records", **given)["problem"]
    assert not dataverse.wire.seen("/accounts")


def test_the_preview_masks_the_old_values(dataverse):
    arguments = {"table": "contact", "ids": [guid("Mia Holt")], "data": {"annualincome": 1}}
    preview = dataverse.admin.call("update_records", **arguments)
    assert preview["sampleBefore"][0]["annualincome"] == "[REDACTED]"
    assert preview["maskedColumns"] == ["annualincome"]


def test_every_row_is_accounted_for_when_some_are_refused_or_lost(dataverse):
    ids = gone, locked, lost, *rest = shops(dataverse, 6)
    confirmed = previewed(dataverse.admin, ids=ids)
    del dataverse.org.tables["account"].rows[gone]
    error = {"code": "0x80048306", "message": f"No access to {locked}."}
    dataverse.wire.fail(f"({locked})", JSONResponse({"error": error}, 403))
    dataverse.wire.fail(f"({lost})", "lost")

    result = dataverse.admin.call("update_records", **confirmed)
    failed = {one["error"]: one["ids"] for one in result["failed"]}
    assert failed == {"not_found": [gone], "privilege_missing": [locked]}
    assert (result["updated"], result["unknown"], result["complete"]) == (3, [lost], False)
    assert (changed(dataverse, ids), len(dataverse.writes())) == ({lost, *rest}, 5)


def test_rows_that_the_deadline_leaves_no_time_for_go_on_with_the_next_call(
    dataverse, monkeypatch, clock
):
    ids = shops(dataverse, 40)
    confirmed = previewed(dataverse.admin, ids=ids)
    monkeypatch.setattr(RowWriter, "at_once", 1)
    clock.hold()
    dataverse.wire.before(is_patch, lambda: clock.advance(15), skip=9)

    result = dataverse.admin.call("update_records", **confirmed)
    assert (result["updated"], result["stoppedBecause"]) == (10, "The call's time is used up.")
    assert set(result["notTried"]) == set(ids) - changed(dataverse, ids)
    assert "unknown" not in result

    assert counts(dataverse.admin.call("update_records", **confirmed)) == (40, 40, True)
    assert (changed(dataverse, ids), len(dataverse.writes())) == (set(ids), 40)


@pytest.mark.parametrize(
    ("fault", "key"), [(throttled(120), "retryAfterSeconds"), (503, "unknown")]
)
def test_a_server_in_trouble_is_sent_no_more_rows(dataverse, fault, key):
    ids = shops(dataverse, 60)
    confirmed = previewed(dataverse.admin, ids=ids)
    dataverse.wire.fail(is_patch, fault, skip=3, times=None)

    result = dataverse.admin.call("update_records", **confirmed)
    assert (result["updated"], key in result) == (3, True)
    assert {*result["notTried"], *result.get("unknown", ())} == set(ids) - changed(dataverse, ids)
    assert len(dataverse.writes()) < 30


def test_a_confirmation_that_wrote_nothing_can_be_used_again(dataverse):
    confirmed = previewed(dataverse.admin, ids=shops(dataverse, 2))
    dataverse.wire.fail(is_patch, throttled(120), times=2)
    assert dataverse.admin.refusal("update_records", **confirmed)["queryRan"] is False
    assert dataverse.admin.call("update_records", **confirmed)["updated"] == 2


def test_duplicate_rules_apply_to_each_row(dataverse):
    confirmed = previewed(dataverse.admin, data={"accountnumber": "A1"}, ids=shops(dataverse, 3))
    result = dataverse.admin.call("update_records", **confirmed)
    assert (result["updated"], result["failed"][0]["error"]) == (1, "duplicate")


def test_rows_of_an_elastic_table_are_changed_in_their_partitions(dataverse):
    table = dataverse.org.add_table("acme_Probe", column("PartitionId"), TableType="Elastic")
    ids = [dataverse.org.insert("acme_probe", partitionid=one).id for one in ("a", "b", None)]
    confirmed = previewed(dataverse.admin, "acme_probe", {"name": "Seen"}, ids=ids)
    assert dataverse.admin.call("update_records", **confirmed)["complete"]
    assert [(row["name"], row["partitionid"]) for row in table.rows.values()] == [
        ("Seen", one) for one in ("a", "b", None)
    ]


def test_a_call_that_dies_leaves_only_the_announced_rows_unknown(
    dataverse, aws_wire, advance, monkeypatch
):
    monkeypatch.setattr(RowWriter, "ahead", 1)
    ids, ana = shops(dataverse, 5), dataverse.admin
    arguments = previewed(ana, ids=ids)
    # The claim and the first announcement are the last things that the call stores.
    aws_wire.fail(lambda seen: b'"Item"' in seen.body, JSONResponse({}, 400), times=None, skip=2)
    ana.call("update_records", **arguments)
    aws_wire.heal()
    advance(60)

    result = ana.call("update_records", **arguments)

    assert (result["updated"], result["unknown"], len(result["oldValues"])) == (3, ids[:2], 5)
    assert (changed(dataverse, ids), len(dataverse.wire.seen(is_patch))) == (set(ids), 5)
