import pytest

from askgate_cli.doctor.portability import portability_faults
from askgate_sandbox.dataverse import DataverseSandbox
from askgate_sandbox.stack9 import TOOLSETS_DIR, Stack9Sandbox
from tests.operator.conftest import askgate
from tests.support.mcp import McpClient
from tests.support.sign_in import access_token


def tool(argument, name="find"):
    return {"name": name, "inputSchema": {"type": "object", "properties": {"x": argument}}}


def nested(depth):
    return {"type": "array", "items": nested(depth - 1)} if depth else {"type": "string"}


@pytest.mark.parametrize(
    ("declared", "fault"),
    [
        (tool({"$ref": "#/$defs/X"}), "x uses $ref"),
        (tool({"anyOf": [{"type": "integer"}, {"type": "null"}]}), "x uses anyOf"),
        (tool({"type": ["string", "null"]}), "x has no single type"),
        (tool({"description": "Anything"}), "x has no single type"),
        (tool({"type": "string", "nullable": True}), "x uses nullable"),
        (tool({"type": "string", "default": None}), "x has the default null"),
        (tool({"type": "integer", "exclusiveMinimum": 0}), "x uses exclusiveMinimum"),
        (tool({"type": "object"}), "x is an object without properties"),
        (tool({"type": "array"}), "x is an array without items"),
        (tool({"type": "array", "items": {"type": "string", "enum": ["a", "a"]}}), "x[] repeats"),
        (tool({"type": "object", "properties": {"y": True}}), "x.y is no flat schema"),
        (tool(nested(20)), "is no flat schema"),
        (tool({"type": "string"}, name="find.orders"), "the name needs"),
        (tool({"type": "string"}, name="n" * 49), "over 48 characters"),
        ({"name": "find"}, "inputSchema is not of type object"),
    ],
)
def test_each_feature_that_a_client_rejects_is_one_fault(declared, fault):
    (found,) = portability_faults(declared)
    assert fault in found


def test_an_argument_may_be_named_like_a_keyword():
    properties = {name: {"type": "string", "default": ""} for name in ("anyOf", "default", "items")}
    assert portability_faults(tool({"type": "object", "properties": properties})) == []


def test_every_tool_of_every_family_is_portable(stack, host, connect):
    stack.settings = {"TOOLSETS_DIR": str(TOOLSETS_DIR)}
    clients = [connect()]

    dataverse = DataverseSandbox(host("dataverse").url, "xrmverse")
    host("dataverse").app = dataverse.app
    container = stack.start("DataverseFunction", **dataverse.settings(), DATAVERSE_AUTH="bearer")
    clients.append(McpClient(container.http(), "/dataverse/mcp", "demo-ana"))

    crm = Stack9Sandbox(host("front").url)
    host("front").app = crm.app
    oauth = stack.start("OauthFunction", **crm.settings()).http()
    queries = stack.start("QueriesFunction", **crm.settings()).http()
    saved = saved_tools()
    for path in saved:
        if path.startswith("/mcp/"):
            clients.append(connect(path=path, beside=clients[0]))
        else:
            clients.append(McpClient(queries, path, access_token(oauth, path, "ana")))

    tools = {client.path: client.tools() for client in clients}
    assert all(tools.values())
    assert {path: {tool["name"] for tool in tools[path]} for path in saved} == saved
    assert {path.split("/")[1] for path in tools} == {"mcp", "api", "dataverse"}
    faults = {
        tool["name"]: portability_faults(tool) for listed in tools.values() for tool in listed
    }
    assert {name: found for name, found in faults.items() if found} == {}


def saved_tools():
    """By endpoint, whoever may see them."""
    lines = askgate("check", TOOLSETS_DIR).output.splitlines()
    parts = (line.partition(": ") for line in lines if line.startswith("/"))
    return {path: set(names.split(", ")) for path, _, names in parts}
