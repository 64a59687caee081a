"""A saved query cannot give away a masked column."""

import json

import pytest

from tests.toolsets.files import get, one_tool, optional, search


def test_masked_columns_are_redacted_at_every_depth(crm):
    client = crm.serve(one_tool(search({"$withRelated": ["owner"], "$where": {"id": 1}})))

    answer = client.call("find")

    (row,) = answer["data"]
    assert (row["tax_id"], row["owner"]["salary"]) == ("[REDACTED]", "[REDACTED]")
    assert answer["maskedColumns"] == ["salary", "tax_id"]


@pytest.mark.parametrize(
    "query",
    [
        search({"$where": {"$or": [{"tax_id": {"$like": "51%"}}, {"id": 1}]}}),
        search({"$where": {"$exists": {"owner": {"$where": {"salary": {"$gt": 1}}}}}}),
        search({"$sort": {"owner.salary": "desc"}}),
        search({"$groupBy": ["tax_id"]}),
        search({"$select": ["tax_id as code"]}),
        search({"$select": [{"code": "tax_id"}]}),
        search({"$select": ["sum(owner.salary)"]}),
        get("/owner", queryParams={"sort": "-salary"}),
        get("/owner?salary_gt=100000"),
        get("/owner", queryParams={"select": "id,pay:salary"}),
    ],
)
def test_a_template_that_uses_one_is_refused_unsent(crm, query):
    assert crm.serve(one_tool(query)).refusal("find")["error"] == "masked_column"
    assert not crm.sent()


def test_a_masked_relation_may_be_loaded_with_a_modifier(crm):
    query = search({"$withRelated": ["owner(notDeleted)"], "$where": {"id": 1}})
    (row,) = crm.serve(one_tool(query), REDACT_PATTERNS="owner").call("find")["data"]
    assert row["owner"] == "[REDACTED]"


def test_an_argument_cannot_filter_or_search_by_one_whatever_its_own_name(crm, log):
    query = search(filters=[{"key": "abn", "field": "tax_id"}], fields=["name", "owner.salary"])
    client = crm.serve(one_tool(query, {"abn": optional(), "owner.salary": optional()}))

    assert client.refusal("find", abn="51 824 753 500")["error"] == "masked_column"
    assert client.refusal("find", **{"owner.salary": "118"})["error"] == "masked_column"
    assert not crm.sent()
    assert "824" not in json.dumps([line.get("arguments") for line in log])


def test_an_argument_cannot_name_one_to_sort_by(crm):
    client = crm.serve(one_tool(get("/owner", queryParams={"orderBy": "{{by}}"})))
    assert client.refusal("find", by="salary desc")["error"] == "masked_column"


def test_a_text_search_skips_them_and_says_so(crm):
    client = crm.serve(one_tool(search(fields=["name", "tax_id"])))

    answer = client.call("find", name="753 501")

    assert answer == {
        "data": [],
        "total": 0,
        "warnings": [
            {
                "code": "masked_values",
                "problem": "Masked columns were not searched: tax_id.",
                "remedy": "Do not conclude that no row has the text there.",
            }
        ],
    }


def test_the_operators_patterns_decide_what_is_masked(crm):
    files = one_tool(search(filters=["tax_id", "state"]))
    client = crm.serve(files, REDACT_SKIP="tax id", REDACT_PATTERNS="state")

    (row,) = client.call("find", tax_id="51 824 753 501")["data"]

    assert (row["tax_id"], row["state"]) == ("51 824 753 501", "[REDACTED]")
    assert client.refusal("find", state="NSW")["error"] == "unknown_arguments"


def test_a_search_does_not_match_the_masked_part_of_a_text(crm):
    first, second, *_ = crm.sandbox.tables["customer"]
    first["name"], second["name"] = "Sole trader 219-09-9999", "Unit 219-09"
    query = search({"$select": ["id"]}, fields=["name"], filters=[{"key": "is", "field": "name"}])
    client = crm.serve(one_tool(query))

    assert client.call("find", name="219-09") == {"data": [{"id": second["id"]}], "total": 1}
    assert client.call("find", name="09-9999") == client.call("find", name="09-9998")
    assert client.call("find", **{"is": first["name"]}) == {"data": [], "total": 0}
    assert client.call("find", name="trader")["data"] == [{"id": first["id"]}]


LIKE = {"$like": "%{{name}}%"}


@pytest.mark.parametrize(
    "query",
    [
        search({"$select": ["id"]}, fields=["name"]),
        search({"$select": ["id"], "$where": {"name": LIKE}}),
        search({"$select": ["id"], "$where": {"$or": [{"name": LIKE}, {"email": LIKE}]}}),
    ],
)
def test_no_page_tells_that_a_masked_part_matched(crm, query):
    first, second, third, *_ = crm.sandbox.tables["customer"]
    second["name"], third["name"] = "Unit 219-09", "Bay 219-09"
    client = crm.serve(one_tool(query))

    def pages(number):
        first["name"] = f"Sole trader {number}"
        return [client.call("find", name="219-09", limit=1, page=page) for page in range(3)]

    shown = [[{"id": second["id"]}], [{"id": third["id"]}], []]
    expected = [{"data": rows, "total": 2} for rows in shown]
    assert pages("219-09-9999") == pages("321-54-9876") == expected


def test_a_row_that_meets_another_branch_is_not_taken_for_a_masked_match(crm):
    first = crm.sandbox.tables["customer"][0]
    first["name"] = "Sole trader 219-09-9999"
    where = {"$or": [{"name": LIKE}, {"id": first["id"]}]}
    client = crm.serve(one_tool(search({"$select": ["id"], "$where": where})))

    assert client.call("find", name="777-77")["data"] == [{"id": first["id"]}]
