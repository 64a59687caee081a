"""The MCP Inspector, which is built on the TypeScript SDK."""

import json
import os
import subprocess

import pytest

from tests.conformance.conftest import program


@pytest.mark.parametrize(
    ("path", "tool", "arguments", "rows"),
    [
        ("/mcp", "acumatica_run_inquiry", ["inquiryName=Customers", "topN=3"], "results"),
        ("/api/mcp/support_readonly", "getcustomers", ["limit=3"], "data"),
        ("/dataverse/mcp", "query", ["odata=accounts?$select=name&$top=3"], "records"),
    ],
)
def test_the_inspector_lists_and_calls_a_tool(proxied, tmp_path, path, tool, arguments, rows):
    def inspect(*options):
        command = [program("mcp-inspector"), "--cli", proxied + path, "--transport", "http"]
        environ = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        return json.loads(subprocess.check_output([*command, *options], env=environ, timeout=120))

    listed = inspect("--method", "tools/list")
    result = inspect("--method", "tools/call", "--tool-name", tool, "--tool-arg", *arguments)

    assert tool in [declared["name"] for declared in listed["tools"]]
    assert len(json.loads(result["content"][0]["text"])[rows]) == 3
