"""The connector to other JSON APIs."""

import json

import pytest
from starlette.responses import JSONResponse, RedirectResponse

from askgate_sandbox.wire import Wire
from tests.toolsets.files import PAGED, get, one_tool, optional

BEARER = {"type": "bearer", "token": "%%KEY%%"}


@pytest.fixture
def api(host):
    host("rest").app = wire = Wire(JSONResponse([{"sku": "A"}]))
    wire.url = host("rest").url
    return wire


@pytest.fixture
def serve(crm, api):
    def serving(template=(), schema=None, values=None, **configuration):
        connector = {"type": "rest_api", "configuration": {"baseUrl": f"{api.url}/v1/"}}
        connector["configuration"] |= configuration
        files = one_tool(get("/items", "shop", **dict(template)), schema)
        secret = {"CONNECTOR_VALUES": json.dumps(values)} if values else {}
        return crm.serve(files | {"connectors/shop.json": connector}, **secret)

    return serving


@pytest.mark.parametrize(
    ("authentication", "header", "value"),
    [
        (None, "authorization", None),
        (BEARER, "authorization", "Bearer k3y"),
        (
            {"type": "basic", "username": "u", "password": "%%KEY%%"},
            "authorization",
            "Basic dTprM3k=",
        ),
        ({"type": "apiKey", "password": "%%KEY%%"}, "api-key", "k3y"),
        ({"type": "apiKey", "header": "X-Key", "key": "%%KEY%%"}, "x-key", "k3y"),
    ],
)
def test_it_sends_the_operators_credential_and_never_the_callers(
    serve, api, authentication, header, value
):
    client = serve(
        values={"KEY": "k3y\n", "URL": api.url},
        baseUrl="%%URL%%/v2",
        authentication=authentication,
        headers={"X-Version": 2},
    )

    assert client.call("find")["data"] == [{"sku": "A"}]
    (request,) = api.requests
    assert (request.method, request.target) == ("GET", "/v2/items")
    assert (request.headers.get(header), request.headers["x-version"]) == (value, "2")
    assert header == "authorization" or "authorization" not in request.headers


def test_an_argument_is_one_parameters_value_and_cannot_read_a_secret(serve, api):
    params = {"q": "{{q}}", "live": "{{live}}", "tag": "{{tag}}", "v": 1}
    schema = {"q": optional(), "live": optional("boolean"), "tag": optional()}

    serve({"queryParams": params}, schema, {"KEY": "k3y"}).call("find", q="%%KEY%%&v=2", live=False)

    assert api.requests[0].target == "/v1/items?q=%25%25KEY%25%25%26v%3D2&live=false&v=1"


def test_a_value_inside_a_longer_parameter_must_be_one_word(serve, api):
    client = serve({"queryParams": {"$filter": "open and sku eq '{{sku}}'"}})

    assert client.refusal("find", sku="A' or 'a' eq 'a")["error"] == "invalid_arguments"
    client.call("find", sku="A-1")
    assert [seen.query["$filter"] for seen in api.requests] == ["open and sku eq 'A-1'"]


ROWS = [{"n": 1}, {"n": 2}]


@pytest.mark.parametrize(
    ("template", "arguments", "reply", "total"),
    [
        ({}, {}, JSONResponse({"data": ROWS, "total": 9}), 9),
        ({}, {}, JSONResponse({"results": ROWS, "total": "9"}), 9),
        ({}, {}, JSONResponse({"data": ROWS, "has_more": True}), None),
        ({}, {}, JSONResponse(ROWS, headers={"X-Total-Count": "9"}), 9),
        ({}, {}, JSONResponse(ROWS, headers={"Link": '</2>; rel="next"'}), None),
        ({"rowsAt": "a.b", "totalAt": "@o.n"}, {}, JSONResponse({"a": {"b": ROWS}, "@o.n": 9}), 9),
        ({}, {}, JSONResponse({"data": ROWS}, headers={"X-Total-Count": "9"}), 9),
        ({}, {}, JSONResponse(ROWS, headers={"X-Total-Count": "0"}), None),
        ({"queryParams": PAGED}, {"limit": 3}, JSONResponse(ROWS), None),
        ({"queryParams": PAGED, "unpaged": True}, {"limit": 3}, JSONResponse(ROWS), 2),
        # Where pages count from 1, this one is the first.
        (
            {"queryParams": PAGED, "unpaged": True},
            {"page": 1, "limit": 3},
            JSONResponse(ROWS),
            None,
        ),
        ({"queryParams": PAGED, "unpaged": True}, {"limit": 2}, JSONResponse(ROWS), None),
        ({"queryParams": {"per_page": 2}, "unpaged": True}, {}, JSONResponse(ROWS), None),
        ({"queryParams": {"page[size]": 2}, "unpaged": True}, {}, JSONResponse(ROWS), None),
        (
            {"queryParams": {"max_price": 90, "_limit": 2}, "unpaged": True},
            {},
            JSONResponse(ROWS),
            None,
        ),
        ({"queryParams": {"account": 2}, "unpaged": True}, {}, JSONResponse(ROWS), 2),
        ({}, {}, JSONResponse(ROWS), None),
        ({}, {}, JSONResponse({"data": ROWS}), None),
        ({"unpaged": True}, {}, JSONResponse({"data": ROWS, "status": "ok", "next": None}), 2),
        ({"unpaged": True}, {}, JSONResponse({"data": ROWS, "has_more": True}), None),
        ({"unpaged": True}, {}, JSONResponse(ROWS, headers={"Link": '</2>; rel="next"'}), None),
        (
            {"queryParams": {"page[number]": "{{n}}"}, "unpaged": True},
            {"n": 3},
            JSONResponse(ROWS),
            None,
        ),
        (
            {"queryParams": {"offset": "{{skip}}"}, "unpaged": True},
            {"skip": 4},
            JSONResponse(ROWS),
            None,
        ),
    ],
)
def test_the_total_is_the_apis_own_or_evident_or_null(
    serve, api, template, arguments, reply, total
):
    api.app = reply

    answer = serve(template).call("find", **arguments)

    assert (answer["data"], answer["total"]) == (ROWS, total)
    assert ("warnings" in answer) == (total is None)


def test_a_record_with_a_list_of_its_own_is_one_row(serve, api):
    api.app = JSONResponse(record := {"id": 7, "results": ROWS})
    assert serve().call("find") == {"data": [record], "total": 1}


def test_a_page_that_the_api_may_have_capped_is_not_taken_for_everything(serve, api):
    for is_trusted, count, total in (
        (False, 40, None),
        (False, 0, 0),
        (True, 50, None),
        (True, 100, None),
        (True, 250, None),
        (True, 74, 74),
    ):
        client = serve({"queryParams": {"per_page": 1000}, "unpaged": is_trusted})
        api.app = JSONResponse(ROWS * (count // 2))

        assert client.call("find")["total"] == total


def test_rows_under_an_unknown_key_are_not_counted_as_one(serve, api):
    client = serve()
    for reply in ({"items": ROWS, "total": 57}, {"value": []}, {"data": {"hits": ROWS}}):
        api.app = JSONResponse(reply)

        answer = client.call("find")

        assert (answer["data"], answer["total"]) == ([reply], None)
        assert "may be more" in answer["warnings"][0]["problem"]


def test_a_refused_credential_signs_nobody_out_and_is_never_shown(serve, api, log):
    api.app = JSONResponse({"error": "k3y is wrong"}, 401)

    refusal = serve(values={"KEY": "k3y"}, authentication=BEARER).refusal("find")

    assert refusal["error"] == "misconfigured"
    assert "k3y" not in json.dumps([refusal, log])


def test_a_redirect_is_not_followed(serve, api):
    api.fail("/items", RedirectResponse(f"{api.url}/elsewhere"))

    assert "HTTP 307" in serve().refusal("find")["problem"]
    assert len(api.requests) == 1


@pytest.mark.parametrize(
    ("values", "cause"),
    [(None, "no value for KEY"), (["KEY"], "not a JSON object"), ({"KEY": "a\nb"}, "single line")],
)
def test_a_bad_secret_is_named_and_nothing_is_sent(serve, api, values, cause):
    assert cause in serve(values=values, authentication=BEARER).refusal("find")["problem"]
    assert not api.requests
