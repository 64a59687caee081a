"""`askgate check`."""

import json
import re

import pytest
import typer
from starlette.responses import JSONResponse
from typer.testing import CliRunner

from askgate_cli.check import check
from askgate_sandbox.stack9 import TOOLSETS_DIR
from askgate_sandbox.wire import Wire
from tests.support.files import PROJECT
from tests.toolsets.files import (
    OPEN_TO_SUPPORT,
    demo_copy,
    get,
    inquiry,
    one_tool,
    optional,
    search,
    write,
)

app = typer.Typer()
app.command()(check)

GOOD = one_tool(search({"$where": {"_is_deleted": False}}, filters=["state"]))
TEMPLATE = "queries/q.json: queryTemplate"
SHOP = {"connectors/shop.json": {"type": "rest_api", "configuration": {"baseUrl": "%%URL%%"}}}


def run(folder, **variables):
    result = CliRunner().invoke(app, [str(folder)], env=variables, catch_exceptions=False)
    return result.exit_code, result.output.splitlines()


def shop(**configuration):
    connector = {"type": "rest_api", "configuration": {"baseUrl": "%%URL%%", **configuration}}
    return one_tool(get("/items", "shop")) | {"connectors/shop.json": connector}


def permissions(**changes):
    return GOOD | {"permissions.json": OPEN_TO_SUPPORT | changes}


def test_the_demos_files_and_the_operators_folder_pass():
    status, lines = run(TOOLSETS_DIR)

    assert (status, lines[-1]) == (0, "No faults.")
    assert "/api/mcp/support_readonly: getcustomers" in lines
    assert "/mcp/sales: open_orders, open_order_totals" in lines
    assert run(PROJECT / "toolsets")[0] == 0


FAULTS = [
    (one_tool(search(), key="other"), "mcps/t.json: tools[0].key: No readable query"),
    (one_tool(search(), key="Q"), 'has the key "Q". Is it "q"?'),
    (one_tool(search({"$where": {"credit": "{{limit}}"}})), "credit: {{limit}} is for paging"),
    (one_tool(inquiry(filterExpression="Credit gt {{limit}}")), "{{limit}} is for paging"),
    (one_tool(inquiry(sql="FROM inquiry WHERE A > {{limit}}")), "{{limit}} is for paging"),
    (GOOD | {"screens/b.json": "// list\n{}"}, "column 1: Not JSON: remove the comment"),
    (one_tool(search(), name="find it"), 'mcps/t.json: tools[0].name: "find it" is not'),
    (one_tool(search(), name="x" * 65), "mcps/t.json: tools[0].name:"),
    (one_tool(search(), sourceType="action"), "mcps/t.json: tools[0].sourceType:"),
    (GOOD | {"mcps/t.json": {"tools": [{"key": "q", "name": "a"}] * 2}}, "tools[1].name: Another"),
    (GOOD | {"mcps/t.json": {"key": "a/b", "tools": []}}, "mcps/t.json: key: It is part of a URL"),
    (GOOD | {"mcps/t.json": {"Tools": []}}, "mcps/t.json: tools: This key is required"),
    (
        one_tool(search(), {"sort": optional()}),
        "inputSchema.sort: The argument sort maps to nothing",
    ),
    (one_tool(search(filters=["a"], fields=["a"])), "a maps to a search field and a filter"),
    (one_tool(search(filters=["page"]), {"page": optional()}), "a filter and a template variable"),
    (one_tool(search({"$where": {"a": "{{a}}"}}), {}), "inputSchema: The query needs {{a}}"),
    (one_tool(search(filters=["a"]), {"a": optional("object")}), "inputSchema.a.type:"),
    (one_tool(search(filters=["a"]), {"a": optional("array")}), "a.type: The query takes one"),
    (one_tool(search(), {"limit": optional("number", default=0)}), "inputSchema.limit.default:"),
    (one_tool(search(filters=["a b"])), '"a b" is not an argument name'),
    (one_tool(get("/customer/1", method="PUT")), f"{TEMPLATE}.method: PUT /customer/1 may write"),
    (one_tool(search(path="/customer")), f"{TEMPLATE}.method: POST /customer may write"),
    (one_tool(search(path="/customer/{{verb}}")), "may write"),
    (one_tool(get("/customer/../invoice")), f"{TEMPLATE}.path: Write a plain path"),
    (one_tool(get("https://other.example/a")), f"{TEMPLATE}.path: Write a plain path"),
    (one_tool(get("/{{entity}}/1")), f"{TEMPLATE}.path: The first segment"),
    (one_tool(get("/customer/{id}")), f"{TEMPLATE}.path: pathParams has no value for {{id}}"),
    (one_tool(get("/customer", bodyParams={"$where": {}})), f"{TEMPLATE}.bodyParams: A GET"),
    (one_tool(search('{"$where": {{all}}}')), f"{TEMPLATE}.bodyParams.$where: A condition must"),
    (one_tool(search('{"$where": {"{{a}}": 1}}')), "would change the query's shape"),
    (one_tool(search('{"$where": {"a": {{{op}}: 1}}}')), "would change the query's shape"),
    (one_tool(search({"$select": ["{{a}}"]})), "bodyParams.$select: A variable here"),
    (one_tool(search({"$where": {"a": "{{user.id}}"}})), "$where.a: Only a plain {{name}}"),
    (one_tool(search('{\n"a": 1,\n}')), f"{TEMPLATE}.bodyParams.line "),
    (one_tool(search('{"a":' * 40 + "1" + "}" * 40)), "nested more than 32"),
    (one_tool(search({"$sort": {"tax_id": 1}})), "bodyParams.$sort: tax_id is masked"),
    (one_tool(search(filters=["dob"]), {"dob": optional()}), "inputSchema.dob: dob is masked"),
    (one_tool({"connector": "stack9_db", "queryTemplate": {}}), "q.json: connector: stack9_db is"),
    (one_tool(get("/a", "Shopp")) | SHOP, 'in connectors/. Is it "shop"?'),
    (
        one_tool(get("/a", "shop")) | {"connectors/shop.json": {"type": "rest-api"}},
        "shop.json: type: rest-api is not a type",
    ),
    (
        one_tool(inquiry() | {"connector": "acumatca"})
        | {"queries/erp.json": inquiry()}
        | {"mcps/t.json": {"tools": [{"key": "q", "name": "a"}, {"key": "erp", "name": "b"}]}},
        "q.json: connector: acumatca is not a connector",
    ),
    (one_tool(get("/a", "rest_api")), "q.json: connector: Name the key"),
    (one_tool(get("/a/search", "shop", method="post")) | SHOP, "rest_api allows GET only"),
    (one_tool(get("/a?k=%%K%%", "shop")) | SHOP, "only in the connector's file"),
    (shop(baseUrl="http://shop.example"), "shop.json: configuration.baseUrl: must be an https://"),
    (shop(authentication={"type": "bearer"}), "configuration.authentication: Give the credential"),
    (one_tool(inquiry(filter="A eq 1")), f"{TEMPLATE}.filter: This key is not known"),
    (one_tool(inquiry("{{name}}")), f"{TEMPLATE}.inquiryName: A variable can only"),
    (one_tool(inquiry(filterExpression="A eq 1) or (B eq 2")), "brackets do not match"),
    (one_tool(inquiry(filterExpression="Status eq eq 'Open' andd X")), "At character 14: Expected"),
    (one_tool(inquiry(filterExpression="A eq '%{{a}}%'")), "must be a whole value"),
    (one_tool(inquiry(sql="DELETE FROM inquiry")), f"{TEMPLATE}.sql: This may write"),
    (one_tool(inquiry(sql="SELECT 1; DROP TABLE inquiry")), f"{TEMPLATE}.sql: This may write"),
    (one_tool(inquiry(sql="SELECT {{a}}, '%{{a}}%'")), f"{TEMPLATE}.sql: Write each variable"),
    (one_tool(inquiry(sql="FROM inquiry WHERE A = {{a}}"), {}), "The query needs {{a}}"),
    (one_tool(inquiry(sql="SELECT 1", orderBy="A")), f"{TEMPLATE}.orderBy: With sql"),
    (
        GOOD
        | {"queries/erp.json": inquiry()}
        | {"mcps/t.json": {"tools": [{"key": "q", "name": "a"}, {"key": "erp", "name": "b"}]}},
        "mcps/t.json: tools: Users sign in to Acumatica separately",
    ),
    (GOOD | {"query-library/r.json": {"key": "q"}}, "r.json: key: queries/q.json has the key q"),
    (GOOD | {"screens/b.json": '{\n  "head": }'}, "screens/b.json: line 2, column 11: Not JSON"),
    (GOOD | {"screens/b.json": b'{\n"a": "caf\xe9"}'}, "screens/b.json: line 2: This is not UTF-8"),
    (GOOD | {"screens/b.json": "[" * 100_000}, "screens/b.json: This is nested too deeply"),
    (permissions(administrators=["ana"]), 'permissions.json: administrators[0]: Write "user:NAME"'),
    (permissions(apps={"crm": {"Owner": []}}), "permissions.json: apps.crm.Owner: A level is"),
    (permissions(endpoints={"/api/mcp/t": []}), "permissions.json: endpoints./api/mcp/t: Write"),
]


@pytest.mark.parametrize(("files", "expected"), FAULTS, ids=range(len(FAULTS)))
def test_a_fault_is_reported_once_with_its_file_and_place(tmp_path, files, expected):
    status, lines = run(write(tmp_path, files))

    assert (status, lines[-1]) == (1, "1 fault."), lines
    assert expected in lines[0]


def test_every_fault_is_reported_in_one_run(tmp_path):
    files = permissions(extra=1) | {"screens/b.json": "", "queries/w.json": search(path="/a")}
    tools = [{"key": "gone", "name": "a b"}, {"name": "c"}, {"key": "w", "name": "d"}]
    tools.append({"key": "q", "name": "e", "inputSchema": {"x": optional(), "y": optional()}})

    status, lines = run(write(tmp_path, files | {"mcps/t.json": {"tools": tools}}))

    assert (status, lines[-1]) == (1, "8 faults.")


def test_the_rest_of_a_stack9_project_is_left_alone(tmp_path):
    files = {
        "query-library/crm/save.json": get("/customer/{id}", method="put"),
        "query-library/report.json": {"connector": "mssql", "queryTemplate": {"query": "x"}},
        "connectors/db.json": {"key": "db", "type": "mssql"},
        "apps/crm.json": "not read",
        "queries/._q.json": b"\0\5\26\7",
    }
    assert run(write(tmp_path, GOOD | files)) == (0, ["/api/mcp/t: find", "No faults."])


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (GOOD | {"screens/list.json": None}, "tools[0]: Only administrators can use it: no screen"),
        (permissions(screens={"list": {"qq": "Basic"}}), "screens.list.qq: The screen does not"),
        (permissions(entities={}), 'Only administrators can use it: entities lacks "customer"'),
        (permissions(endpoints={"/mcp/sales": ["*"]}), "Nobody is listed for /mcp,"),
        (GOOD | {"permissions.json": None}, "Nobody can use it: permissions.json gives nobody"),
        (one_tool(get("/customer?state={{s}}"), {}), "inputSchema: {{s}} is not offered"),
        (one_tool(get("/customer") | {"querySearchFields": ["a"]}), "are not offered"),
        (shop(authentication={"bearer": {"token": "%%T%%"}}), "authentication.bearer: This is not"),
    ],
)
def test_what_is_safe_but_probably_unintended_is_a_note(tmp_path, files, expected):
    status, lines = run(write(tmp_path, files))

    assert status == 0
    assert any(line.startswith("note: ") and expected in line for line in lines), lines


def test_the_masking_settings_apply(tmp_path):
    write(tmp_path, one_tool(search({"$sort": {"tax_id": 1}})))
    assert run(tmp_path, REDACT_SKIP="dob, tax id")[0] == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_saved_on_windows_load_alike(tmp_path, encoding):
    for path in list(demo_copy(tmp_path).rglob("*.json")):
        text = path.read_text(encoding="utf-8")
        path.unlink()
        path.with_name(path.name.upper()).write_text(text, encoding=encoding, newline="\r\n")
    (tmp_path / "mcps").rename(tmp_path / "MCPs")

    status, lines = run(tmp_path)

    assert (status, [line.lower() for line in lines]) == (
        0,
        [line.lower() for line in run(TOOLSETS_DIR)[1]],
    )


def manual():
    return (PROJECT / "docs" / "toolsets.md").read_text(encoding="utf-8")


def files_of_the_manual():
    """A file that is shown again gains the further keys."""
    files = {}
    for name, text in re.findall(
        r"`toolsets/([\w/]+\.json)`[^`]*?\n\n```json\n(.*?)```", manual(), re.DOTALL
    ):
        files[name] = files.get(name, {}) | json.loads(text)
    return files


def test_the_manuals_query_of_another_api_gives_a_working_tool(crm, host):
    host("rest").app = shop = Wire(JSONResponse([{"name": "Acme"}]))
    files = files_of_the_manual()
    files["connectors/shop.json"]["configuration"]["baseUrl"] = host("rest").url
    examples = map(json.loads, re.findall(r"```json\n(.*?)```", manual(), re.DOTALL))
    (files["queries/customers.json"],) = (e for e in examples if e.get("connector") == "shop")
    container = crm.start(files, CONNECTOR_VALUES='{"SHOP_TOKEN": "abc123"}', STACK9_URL="")

    answer = crm.client(container, "bob", "/api/mcp/support").call("find_customers", state="NSW")

    (sent,) = shop.requests
    assert answer["data"] == [{"name": "Acme"}]
    assert (sent.target, sent.headers["authorization"]) == ("/customers?state=NSW", "Bearer abc123")


def test_the_manuals_files_give_working_tools(crm, tmp_path):
    files = files_of_the_manual()

    status, lines = run(write(tmp_path / "manual", files))

    assert (status, [line for line in lines if line.startswith("note")]) == (0, [])
    assert all(line in manual() for line in lines)
    bob = crm.client(crm.start(files), "bob", "/api/mcp/support")
    assert [row["id"] for row in bob.call("find_customers", name="acme", state="NSW")["data"]] == [
        42
    ]
