"""MCP over HTTP, as the acumatica function serves it."""

import json

import pytest

from askgate_cli.gateway import events
from askgate_sandbox.acumatica import Parameter
from tests.support.acumatica import LIST, RUN
from tests.support.mcp import HANDSHAKE_REVISIONS, MODERN
from tests.support.stack import DOMAIN, ORIGIN

JSON = {
    "Authorization": "Bearer demo-ana",
    "Content-Type": "application/json",
    "Accept": "application/json, text/event-stream",
}
CALL = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"%s","arguments":%s}}'


def test_one_warm_container_serves_every_revision_in_turn(ana):
    hello = {"capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    for ana.revision in HANDSHAKE_REVISIONS:
        greeting = ana.request("initialize", {"protocolVersion": ana.revision, **hello})
        assert greeting["protocolVersion"] == ana.revision
        assert ana.call(RUN, inquiryName="Vendors")["recordsReturned"] == 8

    ana.revision = MODERN
    assert MODERN in ana.request("server/discover")["supportedVersions"]
    assert ana.request("tools/list")["cacheScope"] == "private"


@pytest.mark.parametrize("offered", [MODERN, "2099-01-01"])
def test_a_handshake_that_offers_a_newer_revision_in_its_header_too_is_countered(ana, offered):
    hello = {"capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    params, headers = {"protocolVersion": offered, **hello}, {"MCP-Protocol-Version": offered}
    ana.revision = HANDSHAKE_REVISIONS[-1]

    reply = ana.post("initialize", params, headers).json()

    assert reply["result"]["protocolVersion"] == HANDSHAKE_REVISIONS[-1]


@pytest.mark.parametrize("revision", ["2025-11-25", MODERN])
@pytest.mark.parametrize("accept", [None, "", "text/event-stream"])
def test_a_client_need_not_say_that_it_accepts_json(ana, accept, revision):
    def rewrite(request):
        del request.headers["Accept"]
        request.headers.update({} if accept is None else {"Accept": accept})

    ana.revision, ana.http.event_hooks = revision, {"request": [rewrite]}

    assert ana.tools()


@pytest.mark.parametrize(("revision", "code"), [("2025-11-25", -32002), (MODERN, -32602)])
def test_an_unknown_resource_gets_the_code_of_the_clients_revision(ana, revision, code):
    ana.revision = revision

    assert ana.post("resources/read", {"uri": "ui://nothing"}).json()["error"]["code"] == code


def test_every_tool_states_the_three_hints_that_chatgpt_wants(ana):
    stated = {
        (hints["readOnlyHint"], hints["destructiveHint"], hints["openWorldHint"])
        for hints in (tool["annotations"] for tool in ana.tools())
    }

    assert stated == {(True, False, False), (False, False, False)}


def test_a_notification_is_accepted_without_a_session(ana):
    message = {"jsonrpc": "2.0", "method": "notifications/initialized"}

    response = ana.http.post("/mcp", json=message, headers=JSON)

    assert response.status_code == 202
    assert "mcp-session-id" not in response.headers


@pytest.mark.parametrize("method", ["GET", "DELETE", "PUT"])
def test_only_post_is_allowed(ana, method):
    response = ana.http.request(method, "/mcp", headers=JSON)

    assert (response.status_code, response.headers["allow"]) == (405, "POST")


def test_a_subscription_is_answered_and_not_held_open(ana):
    response = ana.post("subscriptions/listen", {"notifications": {"toolsListChanged": True}})

    assert response.json()["error"]["code"] == -32601


def test_a_final_slash_makes_no_difference_and_another_path_is_404(connect):
    assert connect(path="/mcp/").tools()
    assert connect(path="/mcp/nothing").post("tools/list").status_code == 404


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": ORIGIN}, 200),
        ({"Origin": "https://other.example"}, 403),
        ({"Host": "other.example"}, 421),
        ({"X-Forwarded-Host": "other.example"}, 200),
    ],
)
def test_only_our_own_origin_is_served(ana, headers, status):
    assert ana.post("tools/list", headers=headers).status_code == status


def test_public_url_replaces_the_gateways_domain(connect):
    ana = connect(PUBLIC_URL="https://MCP.example.com/")

    assert ana.post("tools/list", headers={"Host": "other.example"}).status_code == 421
    assert ana.post("tools/list", headers={"Host": "mcp.example.com"}).status_code == 200


@pytest.mark.parametrize("revision", ["2025-11-25", MODERN])
@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"{",
        b"\xff\xfe",
        b"null",
        b'[{"jsonrpc":"2.0","id":1,"method":"ping"}]',
        b"[" * 100_000,
        (CALL % (LIST, '{"a":' * 5000 + "1" + "}" * 5000)).encode(),
    ],
    ids=["empty", "cut", "binary", "null", "batch", "deep", "deep arguments"],
)
def test_a_malformed_body_gets_400(ana, body, revision):
    headers = {**JSON, "MCP-Protocol-Version": revision}

    assert ana.http.post("/mcp", content=body, headers=headers).status_code == 400


def test_a_body_over_two_megabytes_is_refused_before_anything_else(ana, wire):
    response = ana.http.post("/mcp", content=b" " * (2 * 1024 * 1024 + 1), headers=JSON)

    assert response.status_code == 413
    assert not wire.requests


def test_a_body_that_api_gateway_leaves_as_text_is_read_alike(ana):
    event = events.to_event("POST", "/mcp", [*JSON.items(), ("Host", DOMAIN)], b"", domain=DOMAIN)
    event["body"] = CALL % (RUN, '{"inquiryName":"Côté"}')

    _, _, body = events.from_result(ana.container.invoke(event))

    assert "Côté" in json.loads(body)["result"]["content"][0]["text"]


def test_a_number_in_the_arguments_keeps_its_digits(connect, erp, wire):
    erp["Vendors"].parameters = (Parameter("Least", "Decimal"),)
    ana = connect(ACUMATICA_GI_PARAMETERS="true")
    arguments = '{"inquiryName":"Vendors","parameters":{"Least":9007199254740993.10}}'

    ana.http.post("/mcp", content=CALL % (RUN, arguments), headers=JSON)

    assert wire.seen("Vendors")[0].query["@p1"] == "9007199254740993.10"


def test_an_unknown_tool_or_argument_is_refused_with_the_known_ones(ana):
    tool, argument = ana.refusal("acumatica_get_bill"), ana.refusal(LIST, title="x", topN=1)

    assert (tool["error"], argument["error"]) == ("unknown_tool", "unknown_arguments")
    assert RUN in tool["availableTools"]
    assert (argument["unknown"], argument["accepted"]) == (["title"], ["titleFilter", "topN"])


def test_arguments_are_read_as_clients_really_send_them(ana):
    clean = ana.call(RUN, inquiryName="Vendors", topN=100)
    blanks = {"filterExpression": "", "selectFields": None, "cursor": " ", "format": ""}

    assert ana.call(RUN, inquiryName="Vendors", topN=" 100", **blanks) == clean


@pytest.mark.parametrize(("zero", "nothing"), [(0, "{}"), (0.0, {}), ("0", " {} ")])
def test_a_filler_that_cannot_be_meant_counts_as_left_out(ana, zero, nothing):
    texts = ("filterExpression", "selectFields", "orderBy", "cursor", "format")
    fillers = {"topN": zero, **dict.fromkeys(texts, nothing)}

    assert ana.call(RUN, inquiryName="Vendors", **fillers) == ana.call(RUN, inquiryName="Vendors")


def test_empty_parameters_still_mean_the_defaults(connect, erp):
    erp["Vendors"].parameters = (Parameter("Least", "Decimal"),)
    ana = connect(ACUMATICA_GI_PARAMETERS="true")

    assert ana.call(RUN, inquiryName="Vendors", parameters="{}")["recordsReturned"] == 8
    assert "parameter" in ana.refusal(RUN, inquiryName="Vendors")["error"]


def test_empty_parameters_suit_an_inquiry_that_has_none(ana):
    assert ana.call(RUN, inquiryName="Vendors", parameters="{}")["recordsReturned"] == 8


@pytest.mark.parametrize("top", [-1, 1.5, "many", True, False, [1]])
def test_a_bad_value_names_its_argument(ana, top):
    refusal = ana.refusal(RUN, inquiryName="Vendors", topN=top)

    assert refusal["error"] == "invalid_arguments"
    assert refusal["problem"].startswith("topN: ")


def test_a_refusal_fits_the_size_limit_too(connect):
    text, refused = connect(MAX_RESULT_CHARS="1000").text(LIST, **{"x" * 5000: 1})

    assert refused
    assert len(text) <= 1000
    assert json.loads(text)["error"] == "unknown_arguments"


def test_a_bug_gives_a_trace_id_and_no_stack_trace(ana, log, monkeypatch):
    monkeypatch.setenv("_X_AMZN_TRACE_ID", "Root=1-abc-def;Parent=1;Sampled=0")
    monkeypatch.setattr(
        "askgate_acumatica.inquiries.paging.shown_rows", lambda inquiry, rows: {}["a row's value"]
    )

    text, _ = ana.text(RUN, inquiryName="Vendors")

    assert json.loads(text)["traceId"] == "1-abc-def"
    assert "query.py" not in text
    (fault,) = [line for line in log if line["message"] == "server_fault"]
    assert (fault["fault"], fault["trace_id"]) == ("KeyError", "1-abc-def")
    assert "a row's value" not in text + str(log)
