"""Arguments become values, and nothing else."""

from decimal import Decimal

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from starlette.responses import JSONResponse

from tests.support.files import assert_snapshot
from tests.toolsets.files import get, one_tool, optional, search

LIVE = {"_is_deleted": False}


def ids(answer):
    return sorted(row["id"] for row in answer["data"])


def test_without_an_input_schema_it_is_derived_from_the_query_and_the_entity(crm):
    regions = {"type": "static", "options": [{"label": "N", "value": "NT"}, {"value": "NSW"}]}
    query = search(
        '{"$where": {"since": {"$gte": "{{from_date}}"}, "id": {"$nin": {{except}}}}}',
        filters=[
            *("status", "on_hold", "balance", "owner_id", "tax_id"),
            {"key": "region", "field": "state", "dataSource": regions},
            {"key": "rank", "name": "Rank", "typeFilter": "NumericCompareValue"},
        ],
        fields=["name", "email"],
    )
    client = crm.serve(one_tool(query))

    assert_snapshot("toolset_derived", client.tools())
    arguments = {"from_date": "2024-01-01", "except": [0], "region": "nsw", "status": "ACTIVE"}
    assert ids(client.call("find", **arguments)) == crm.customers(
        lambda row: row["since"] > "2024" and (row["state"], row["status"]) == ("NSW", "active")
    )
    for wrong in ({"from_date": "03/04/2026"}, {"from_date": "2026-02-30"}, {"status": "gone"}):
        assert client.refusal("find", **arguments | wrong)["error"] == "invalid_arguments"


def test_false_and_zero_are_values(crm):
    client = crm.serve(one_tool(search(filters=["on_hold", "balance"])))

    answer = client.call("find", on_hold=False, balance=0)

    assert ids(answer) == crm.customers(lambda row: not row["on_hold"] and not row["balance"])
    assert crm.last_body()["$where"] == {
        "$and": [{"$and": [LIVE, {"on_hold": {"$eq": False}}]}, {"balance": {"$eq": 0}}]
    }


def test_a_filler_counts_as_left_out_only_where_it_cannot_be_meant(crm):
    client = crm.serve(one_tool(search(filters=["status", "balance"], fields=["name"])))

    assert client.call("find", limit=0, status="{}", balance="{}", name={}) == client.call("find")
    assert client.refusal("find", name="{}")["error"] == "invalid_arguments"


@pytest.mark.parametrize(
    ("query", "is_found"),
    [
        (search(), False),
        (search({"$where": {"$exists": {"owner": {"$where": {"_is_deleted": False}}}}}), False),
        (search({"$where": {"_is_deleted": True}}), True),
        (search({"$select": ["id", "_is_deleted"]}), True),
        (search(filters=["_is_deleted"]), True),
    ],
)
def test_a_deleted_row_is_found_only_by_a_query_that_names_the_flag(crm, query, is_found):
    assert (47 in ids(crm.serve(one_tool(query)).call("find", limit=100))) == is_found


def test_two_search_arguments_must_both_match(crm):
    client = crm.serve(one_tool(search(fields=["name", "email"])))
    assert ids(client.call("find", name="acme", email="logistics")) == [43]


def test_a_filter_on_the_templates_own_field_narrows_and_never_replaces(crm):
    either = {"$where": {"$or": [{"state": "NSW"}, {"state": "VIC"}], "status": "active"}}
    client = crm.serve(one_tool(search(either, filters=["state", "status"])))

    assert client.call("find", state="WA") == {"data": [], "total": 0}
    assert client.call("find", status="churned") == {"data": [], "total": 0}
    assert ids(client.call("find", state="VIC")) == crm.customers(
        lambda row: (row["state"], row["status"]) == ("VIC", "active")
    )


def test_no_text_changes_the_shape_of_the_body(crm):
    body = '{"$where": {"name": "{{a}}", "email": {"$ne": {{b}}}, "state": "x {{a}} y"}}'
    client = crm.serve(one_tool(search(body), {"a": {"type": "string"}, "b": {"type": "string"}}))

    @settings(max_examples=20)
    @given(st.text(alphabet='"\\{}[]:,$ab% \n', min_size=1).map(str.strip).filter(bool))
    @example('x", "$or": [{"id": {"$gt": 0}}], "y": "')
    @example("{{b}}")
    def holds(text):
        client.call("find", a=text, b=text)
        where = {"name": text, "email": {"$ne": text}, "state": f"x {text} y"}
        assert crm.last_body() == {"$where": {"$and": [where, LIVE]}, "$sort": {"id": "asc"}}

    holds()


def test_numbers_keep_every_digit_both_ways(crm):
    body = '{"$select": ["balance"], "$where": {"balance": {"$gt": "{{over}}"}, "id": 5}}'
    client = crm.serve(one_tool(search(body)))

    text, _ = client.text("find", over="1561.9999999999999999999")

    assert b'"$gt":1561.9999999999999999999}' in crm.sent()[-1].body
    assert text == '{"data":[{"balance":1562.00}],"total":1}'


def test_a_variable_in_a_pattern_brings_no_wildcards_of_its_own(crm):
    client = crm.serve(one_tool(search({"$where": {"name": {"$like": "{{start}}%"}}})))

    assert ids(client.call("find", start="100")) == [44, 45]
    assert ids(client.call("find", start="%")) == []


def test_a_variable_of_the_where_cannot_be_left_out_and_editor_values_are_no_default(crm):
    query = search({"$where": {"state": "{{state}}"}}) | {"userParams": {"state": "NSW"}}
    client = crm.serve(one_tool(query, {"state": optional()}))

    assert client.tools()[0]["inputSchema"]["required"] == ["state"]
    assert client.refusal("find", state="")["error"] == "invalid_arguments"
    assert not crm.sent()


def test_a_declared_default_and_enum_apply(crm):
    schema = {"state": optional(default="TAS", enum=["TAS", "NT"])}
    client = crm.serve(one_tool(search({"$where": {"state": "{{state}}"}}), schema))

    assert ids(client.call("find")) == [46]
    assert crm.sent()[-1].target.endswith("?page=0&limit=20")
    assert "TAS, NT" in client.refusal("find", state="NSW")["problem"]


def test_related_fields_filter_without_adding_to_the_rows(crm):
    team = {"key": "team", "field": "owner.team.name"}
    paid = {
        "key": "paid",
        "field": "invoices.paid",
        "useSubquery": True,
        "typeFilter": "BooleanValue",
    }
    client = crm.serve(one_tool(search({"$select": ["id"]}, filters=[team, paid])))

    assert client.call("find", team="West", paid=True)["data"] == [{"id": 41}, {"id": 43}]
    assert crm.last_body()["$where"]["$and"] == [
        {"$and": [LIVE, {"owner:team.name": {"$eq": "West"}}]},
        {"$exists": {"invoices": {"$where": {"paid": {"$eq": True}}, "$withRelated": []}}},
    ]


def test_a_relation_that_the_template_selects_stays_when_it_is_filtered_by(crm):
    team = {"key": "team", "field": "owner.team_id", "typeFilter": "NumericCompareValue"}
    client = crm.serve(one_tool(search({"$select": ["id", "owner.name"]}, filters=[team])))

    rows = client.call("find", team=2)["data"]

    assert {row["owner"]["name"] for row in rows} == {"Eli Novak"}


def test_values_as_clients_really_send_them_find_the_same_rows(crm):
    lookup = crm.serve(one_tool(get("/customer/{{id}}"), {"id": {"type": "number"}}))
    assert ids(lookup.call("find", id=42.0)) == [42]

    query = search({"$where": {"name": {"$nin": "{{codes}}"}}}, filters=["state"])
    client = crm.serve(one_tool(query, {"codes": {"type": "array"}, "state": optional(default="")}))
    assert client.call("find", codes=[7, "8"])["total"] == 47
    assert crm.last_body()["$where"] == {"$and": [{"name": {"$nin": ["7", "8"]}}, LIVE]}


def test_a_value_in_the_path_stays_one_segment(crm):
    client = crm.serve(one_tool(get("/customer/{id}", pathParams={"id": "{{id}}"})))

    answer = client.call("find", id=5)
    assert (answer["data"][0]["balance"], answer["total"]) == (Decimal("1562.00"), 1)
    assert client.refusal("find", id="5?x=1#y")["error"] == "not_found"
    assert crm.sent()[-1].target == "/api/customer/5%3Fx%3D1%23y"
    for leaving in ("..", ".", "../invoice/1", "a\\b", "..;x"):
        assert client.refusal("find", id=leaving)["error"] == "invalid_arguments"
    assert len(crm.sent()) == 2


def test_a_bare_array_has_a_total_only_where_it_shows_the_end(crm):
    unpaged = crm.serve(one_tool(search({"$select": ["id"]}, params={})))
    limited = crm.serve(one_tool(search({"$select": ["id"]}, params={"limit": "{{limit}}"})))

    assert unpaged.call("find")["total"] == 47
    assert limited.call("find", limit=50)["total"] == 47
    cut = limited.call("find")
    assert (len(cut["data"]), cut["total"]) == (20, None)
    assert "may be more" in cut["warnings"][0]["problem"]


@pytest.mark.parametrize("reply", [{"error": "no"}, {"results": None}, {}, None, [1]])
def test_a_search_reply_without_rows_is_a_failure(crm, reply):
    client = crm.serve(one_tool(search()))
    crm.wire.fail("/search", JSONResponse(reply))
    assert client.refusal("find")["error"] == "upstream_bad_reply"
