"""Versions, old values, reading back, cascades, dates and repeated creates."""

import json
from decimal import Decimal

import pytest

from askgate_sandbox.dataverse.definitions import column, dated, guid, lookup, owner
from askgate_sandbox.dataverse.organization import Reference
from askgate_sandbox.dataverse.regions import settle
from tests.dataverse.conftest import on_both_servers

ANA, BEN = (Reference("systemuser", guid(login)) for login in ("ana", "ben"))
TO_ANA = {"ownerid": {"table": "systemuser", "id": ANA.id}}


class Fleet:
    """A ship with two voyages, of which one has three stops, and a berth that only points to it."""

    def __init__(self, org):
        self.org = org
        org.add_table(
            "acme_Ship",
            owner(),
            column("acme_Tons", "Decimal"),
            dated("acme_Due", "Due", "UserLocal"),
            dated("acme_Built", "Built", "DateOnly"),
            dated("acme_Noon", "Noon", "TimeZoneIndependent"),
        )
        for child, parent, rules in (
            ("Voyage", "ship", {"Delete": "Cascade", "Assign": "Cascade"}),
            ("Stop", "voyage", {"Delete": "Cascade", "Assign": "Active"}),
            ("Berth", "ship", {}),
        ):
            table = org.add_table(f"acme_{child}", owner(), lookup("acme_Of", f"acme_{parent}"))
            org.relate(f"{table.name}_of", table.name, "acme_of", f"acme_{parent}", **rules)
        org.users["ben"].privileges |= {
            f"prv{verb}acme_{table}" for verb in ("Read", "Delete") for table in ("Ship", "Voyage")
        }
        self.ship, self.idle = (self.add("ship", name=name) for name in ("Tern", "Idle"))
        self.voyage, _ = (self.add("voyage", acme_of=self.ship) for _ in range(2))
        for state in (0, 0, 1):
            self.add("stop", acme_of=self.voyage, statecode=state)
        for ship in (self.ship, self.idle):
            self.add("berth", acme_of=ship)
        self.tern = {"table": "acme_ship", "id": self.ship.id}

    def add(self, table, **values):
        return self.org.insert(f"acme_{table}", ownerid=BEN, **values)

    def rows(self, table):
        return self.org.tables[f"acme_{table}"].rows


@pytest.fixture
def fleet(dataverse):
    return Fleet(dataverse.org)


def codes(result):
    return [warning["code"] for warning in result.get("warnings", ())]


def is_write(request):
    return request.method != "GET"


@on_both_servers
def test_a_delete_that_takes_other_rows_is_previewed_and_bound_to_them(dataverse, fleet):
    ana = dataverse.admin
    idle = ana.call("delete_record", table="acme_ship", id=fleet.idle.id)
    assert (idle["deleted"], idle["record"]["name"], len(fleet.rows("berth"))) == (True, "Idle", 2)

    preview = ana.call("delete_record", **fleet.tern)
    counts = [{"table": "acme_stop", "count": 3}, {"table": "acme_voyage", "count": 2}]
    assert (preview["wouldAlsoDelete"], preview["deleted"], codes(preview)) == (counts, False, [])
    confirmed = {**fleet.tern, "confirmation": preview["confirmation"]}
    late = fleet.add("stop", acme_of=fleet.voyage)
    assert ana.refusal("delete_record", **confirmed)["error"] == "record_changed"
    assert len(fleet.rows("stop")) == 4

    del fleet.rows("stop")[late.id]
    result = ana.call("delete_record", **confirmed)
    assert (result["alsoDeleted"], result["record"]["name"]) == (counts, "Tern")
    assert ana.call("delete_record", **confirmed) == {**result, "repeated": True}
    assert [len(fleet.rows(table)) for table in ("ship", "voyage", "stop")] == [0, 0, 0]


def test_dependants_that_the_user_cannot_see_or_count_need_a_confirmation(dataverse, fleet):
    unreadable = dataverse.seller.call("delete_record", **fleet.tern)
    dataverse.org.users["ben"].hidden_rows = set(fleet.rows("voyage"))
    hidden = dataverse.seller.call("delete_record", **fleet.tern)
    dataverse.wire.fail("OneToMany", 500)
    failing = dataverse.admin.call("delete_record", table="acme_ship", id=fleet.idle.id)

    for preview, table in ((unreadable, "stop"), (hidden, "voyage"), (failing, "ship")):
        assert (preview["preview"], codes(preview)) == (True, ["cascade_unknown"])
        assert f"acme_{table}" in preview["warnings"][0]["problem"]
    assert (hidden["wouldAlsoDelete"], dataverse.writes()) == ([], [])


def test_a_new_owner_names_the_rows_that_follow(dataverse, fleet):
    dataverse.restart(DATAVERSE_BULK_WRITES="true")
    counts = [{"table": "acme_stop", "atMost": 3}, {"table": "acme_voyage", "count": 2}]
    many = {"table": "acme_ship", "ids": [fleet.ship.id], "data": TO_ANA}

    assert dataverse.admin.call("update_records", **many)["cascadesTo"] == counts
    result = dataverse.admin.call("update_record", **fleet.tern, data=TO_ANA)

    assert (result["alsoReassigned"], result["saved"]) == (counts, True)
    assert result["oldValues"]["ownerid"] == {"table": "systemuser", "id": BEN.id}
    assert [row["ownerid"] for row in fleet.rows("stop").values()] == [ANA, ANA, BEN]
    assert "cascadesTo" not in dataverse.admin.call("update_records", **many)


def test_old_values_are_those_just_before_the_write_and_undo_it(dataverse, fleet):
    row, ana = fleet.rows("ship")[fleet.ship.id], dataverse.admin
    dataverse.wire.before(is_write, lambda: row.update(name="Renamed meanwhile"))

    result = ana.call("update_record", **fleet.tern, data={"name": "Gull", "acme_tons": 5})
    assert (row["name"], result["oldValues"]["name"]) == ("Gull", "Renamed meanwhile")

    assert ana.call("update_record", **fleet.tern, data=result["oldValues"])["saved"]
    assert (row["name"], row["acme_tons"]) == ("Renamed meanwhile", None)


def test_a_success_that_saved_nothing_is_found_out(dataverse, fleet):
    dataverse.restart(DATAVERSE_BULK_WRITES="true")
    dataverse.org.discarded_columns = {"acme_tons", "acme_of"}
    ana, data = dataverse.admin, {"acme_tons": 7, "name": "Gull"}
    lost = [{"field": "acme_tons", "asked": 7, "found": None}]
    many = {"table": "acme_ship", "ids": list(fleet.rows("ship")), "data": data}
    link = {"table": "acme_ship", "id": fleet.idle.id, "relationship": "acme_voyage_of"}

    bulk = ana.call("update_records", **many, **only(ana.call("update_records", **many)))
    assert (bulk["updated"], bulk["notSaved"]) == (0, [{"fields": lost, "ids": many["ids"]}])
    for tool, row in (("update_record", fleet.tern), ("create_record", {"table": "acme_ship"})):
        result = ana.call(tool, **row, data=data)
        assert (result["saved"], result["notSaved"]) == (False, lost)
    assert ana.call("link_records", **link, relatedId=fleet.voyage.id)["linked"] is False


def only(preview):
    return {"confirmation": preview["confirmation"]}


VALUES = [
    ("acme_due", "2026-04-01", "2026-04-01T07:00:00Z"),
    ("acme_due", "2026-01-05 09:30", "2026-01-05T17:30:00Z"),
    ("acme_due", "2026-04-01T09:30:00+02:00", "2026-04-01T07:30:00Z"),
    ("acme_built", "2026-04-01T00:00:00+09:00", "2026-04-01"),
    ("acme_noon", "2026-04-01T12:00", "2026-04-01T12:00:00Z"),
    ("acme_tons", " 12.50", Decimal("12.50")),
]
UNCLEAR = [
    ("acme_due", "03/04/2026", "could be"),
    ("acme_due", "2026-11-01T01:30", "clocks"),
    ("acme_built", "2026-04-01T23:00:00-08:00", "date alone"),
    ("acme_noon", "2026-04-01T12:00:00+02:00", "no time zone"),
    ("acme_tons", "1,250", "a number"),
]


def test_values_fit_their_columns_in_the_users_zone_or_are_refused(dataverse, fleet):
    dataverse.org.tables["usersettings"].rows.pop(ANA.id, None)
    settle(dataverse.org, dataverse.org.users["ana"], "America/Los_Angeles")
    ana, row = dataverse.admin, fleet.rows("ship")[fleet.ship.id]
    for name, given, cause in UNCLEAR:
        assert cause in ana.refusal("update_record", **fleet.tern, data={name: given})["problem"]
    for name, given, stored in VALUES:
        assert ana.call("update_record", **fleet.tern, data={name: given})["saved"]
        assert row[name] == stored

    day = {**fleet.tern, "data": {"acme_due": "2026-04-01"}}
    dataverse.restart(TIME_ZONE="Asia/Tokyo")
    dataverse.wire.fail("usersettings", 500)
    assert dataverse.admin.refusal("update_record", **day)["queryRan"] is False
    dataverse.wire.fail("usersettings", 403)
    dataverse.admin.call("update_record", **day)
    assert row["acme_due"] == "2026-03-31T15:00:00Z"


def test_so_do_the_values_of_rows_that_are_created_along_with_one(dataverse, fleet):
    dataverse.org.tables["usersettings"].rows.pop(ANA.id, None)
    settle(dataverse.org, dataverse.org.users["ana"], "America/Los_Angeles")
    dataverse.org.tables["acme_voyage"].add(dated("acme_Sails", "Sails", "UserLocal"))
    dataverse.wire.fail(is_write, 400, times=None)

    def refusal(*days):
        voyages = [{"acme_sails": day} for day in days]
        data = {"name": "Gull", "acme_voyage_of": voyages}
        return dataverse.admin.refusal("create_record", table="acme_ship", data=data)

    refusal("2026-04-01", "2026-01-01 09:00")
    (sent,) = dataverse.writes()
    assert json.loads(sent.body)["acme_voyage_of"] == [
        {"acme_sails": "2026-04-01T07:00:00Z"},
        {"acme_sails": "2026-01-01T17:00:00Z"},
    ]
    assert len(dataverse.wire.seen("usersettings")) == 1

    assert "could be" in refusal("03/04/2026")["problem"]
    dataverse.wire.fail("/Attributes", 403, times=None)
    refusal("2026-04-01")
    assert dataverse.writes() == [sent]


def test_a_create_that_is_repeated_after_an_unknown_outcome_makes_one_row(dataverse, fleet):
    ana = dataverse.admin
    for fault, was_made in (("lost", True), ("reset", False)):
        create = {"table": "acme_ship", "data": {"name": fault}}
        dataverse.wire.fail(is_write, fault)
        assert ana.refusal("create_record", **create)["outcomeUnknown"]

        again = ana.call("create_record", **create)

        made = [key for key, row in fleet.rows("ship").items() if row["name"] == fault]
        assert (made, again.get("repeated", False)) == ([again["id"]], was_made)
    assert ana.call("create_record", **create)["id"] != again["id"]

    virtual = {"table": "fk_shipment", "data": {"fk_name": "Crate"}}
    dataverse.wire.fail(is_write, "lost")
    ana.refusal("create_record", **virtual)
    assert "may add it twice" in ana.refusal("create_record", **virtual)["problem"]
    assert ana.call("create_record", **virtual, allowDuplicate=True)["saved"]


def test_no_security_role_is_granted(dataverse):
    dataverse.restart(DATAVERSE_BULK_WRITES="true")
    org, ana, guest = dataverse.org, dataverse.admin, guid("guest")
    role = next(iter(org.tables["role"].rows))
    owners, viewers = (org.insert("team", teamtype=kind).id for kind in (0, 1))

    def link(table, row_id, name, related):
        return {
            "table": table,
            "id": row_id,
            "relationship": f"{name}_association",
            "relatedId": related,
        }

    bound = {"name": "Mine", "teamroles_association@odata.bind": [f"/roles({role})"]}
    for tool, arguments in (
        ("link_records", link("systemuser", guest, "systemuserroles", role)),
        ("link_records", link("role", role, "teamroles", viewers)),
        ("link_records", link("systemuser", guest, "teammembership", owners)),
        ("create_record", {"table": "team", "data": bound}),
    ):
        assert ana.refusal(tool, **arguments)["error"] == "access_denied"
    assert not dataverse.writes()
    assert ana.call("link_records", **link("team", viewers, "teammembership", guest))["linked"]


@pytest.mark.parametrize("arrays", [1, 2])
def test_no_security_role_is_granted_from_inside_nested_arrays(dataverse, arrays):
    role = next(iter(dataverse.org.tables["role"].rows))
    teams = {"name": "Mine", "TeamRoles_association@odata.bind": [f"/roles({role})"]}
    for _ in range(arrays):
        teams = [teams]
    data = {"name": "Outer", "related_teams": teams}

    refusal = dataverse.admin.refusal("create_record", table="team", data=data)

    assert refusal["error"] == "access_denied"
    assert "would grant a security role" in refusal["problem"]
    assert not dataverse.writes()
