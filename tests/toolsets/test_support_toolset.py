"""Stack9's own sample, as the demo serves it."""

import json

import pytest

from tests.support.files import assert_snapshot
from tests.support.mcp import McpClient

PATH = "/api/mcp/support_readonly"


@pytest.fixture(scope="module")
def container(_crm):
    return _crm.start()


@pytest.fixture
def bob(crm, container):
    return crm.client(container, "bob", PATH)


def test_the_published_tool_is_the_reviewed_one(bob):
    assert_snapshot("toolset_support_readonly", bob.tools())


def test_the_samples_call_gives_the_samples_result(bob, crm):
    text, refused = bob.text("getcustomers", name="acme", state="NSW", limit=5)

    assert not refused
    assert text == (
        '{"data":[{"id":42,"name":"Acme Pty Ltd","email":"ops@acme.example","state":"NSW",'
        '"status":"active"}],"total":1}'
    )
    (request,) = crm.sent()
    assert request.target == "/api/customer/search?page=0&limit=5"
    assert crm.sandbox.identity.login_of(request) == "bob"
    like = {"$like": "%acme%"}
    in_state = {"$and": [{"_is_deleted": False}, {"state": {"$eq": "NSW"}}]}
    assert json.loads(request.body) == {
        "$select": ["id", "name", "email", "state", "status"],
        "$sort": {"name": "asc", "id": "asc"},
        "$where": {"$and": [in_state, {"$or": [{"name": like}, {"email": like}]}]},
    }


def test_pages_of_twenty_start_at_zero_and_cover_every_row_once(bob, crm):
    pages = [bob.call("getcustomers"), *(bob.call("getcustomers", page=n) for n in (1, "2"))]

    assert [(len(page["data"]), page["total"]) for page in pages] == [(20, 47), (20, 47), (7, 47)]
    assert sorted(row["id"] for page in pages for row in page["data"]) == crm.customers()


def test_a_limit_above_the_cap_is_lowered_and_the_result_says_so(bob, crm):
    answer = bob.call("getcustomers", limit=100_000)

    assert crm.sent()[-1].query["limit"] == "100"
    assert "lowered to 100" in answer["warnings"][0]["problem"]


def test_an_invented_argument_is_refused_with_the_accepted_ones(bob, crm):
    # `email` is a search field, but the inputSchema does not offer it.
    refusal = bob.refusal("getcustomers", sort_by="name", email="acme")

    assert (refusal["error"], refusal["unknown"]) == ("unknown_arguments", ["sort_by", "email"])
    assert refusal["accepted"] == ["name", "state", "status", "page", "limit"]
    assert not crm.sent()


@pytest.mark.parametrize(
    "arguments",
    [
        {"state": {"$ne": "NSW"}},
        {"state": ["NSW", "VIC"]},
        {"name": "a" * 501},
        {"name": "a\0"},
        {"page": -1},
        {"page": 1.5},
        {"page": "1e999999"},
        {"limit": -1},
        {"limit": True},
        {"limit": "5&page=9"},
    ],
)
def test_a_value_of_the_wrong_kind_is_refused_by_name(bob, crm, arguments):
    refusal = bob.refusal("getcustomers", **arguments)

    assert refusal["error"] == "invalid_arguments"
    assert refusal["problem"].startswith(*arguments)
    assert not crm.sent()


def test_blank_arguments_are_omitted_and_spaces_are_trimmed(bob):
    answer = bob.call("getcustomers", name="  ACME ", state="", status=None, limit=5.0)
    assert [row["name"] for row in answer["data"]] == ["Acme Logistics", "Acme Pty Ltd"]


@pytest.mark.parametrize(
    ("phrase", "names"),
    [("100%", ["100% Organic"]), ("_", []), ("\\", []), ("o'brien &", ["O'Brien & Sons"])],
)
def test_a_search_takes_wildcards_and_quotes_literally(bob, phrase, names):
    assert [row["name"] for row in bob.call("getcustomers", name=phrase)["data"]] == names


def test_rows_that_do_not_fit_are_cut_whole_and_the_cut_is_declared(crm):
    bob = crm.client(crm.start(MAX_RESULT_CHARS="1000"), "bob", PATH)

    answer = bob.call("getcustomers")

    assert (answer["truncated"], answer["total"]) == (True, 47)
    assert f"limit {len(answer['data'])}" in answer["actionRequired"]


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        ("empty", "upstream_bad_reply"),
        ("html", "upstream_bad_reply"),
        ("cut_off", "upstream_bad_reply"),
        (500, "upstream_unavailable"),
        (400, "query_rejected"),
        (403, "access_denied"),
        (404, "misconfigured"),
    ],
)
def test_a_failure_is_never_an_empty_result(bob, crm, fault, code):
    crm.wire.fail("/search", fault)
    refusal = bob.refusal("getcustomers")
    assert (refusal["error"], refusal["queryRan"]) == (code, False)


def test_a_search_is_repeated_after_a_brief_outage(bob, crm):
    crm.wire.fail("/search", 503)
    assert bob.call("getcustomers", name="acme")["total"] == 2


def test_a_token_that_stack9_rejects_sends_the_client_to_sign_in(bob, crm):
    crm.wire.fail("/search", 401)
    assert bob.post("tools/call", {"name": "getcustomers", "arguments": {}}).status_code == 401


def test_an_unknown_toolset_is_404_and_a_known_one_needs_a_token(bob, container):
    def status(path, token):
        return McpClient(container.http(), path, token).post("tools/list").status_code

    assert status("/api/mcp/nope", bob.token) == 404
    assert status("/api/mcp/sales", bob.token) == 404
    assert status(PATH, None) == 401
    assert status(PATH, "demo-bob") == 401


def test_a_call_is_audited_without_its_rows(bob, log):
    bob.call("getcustomers", name="acme")

    (line,) = [line for line in log if line["message"] == "call"]
    assert (line["user"], line["tool"], line["row_count"]) == ("bob", "getcustomers", 2)
    assert "Pty" not in json.dumps(line)


def test_without_stack9_url_the_call_names_the_variable(crm):
    bob = crm.client(crm.start(STACK9_URL=""), "bob", PATH)
    assert "STACK9_URL" in bob.refusal("getcustomers")["problem"]
