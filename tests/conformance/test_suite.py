"""The official MCP conformance suite."""

import json
import socket
import subprocess

import httpx
import pytest

from askgate_cli.demo.browser import click_through
from tests.conformance.conftest import ENDPOINTS, program, running
from tests.conformance.expected_failures import expected_failures
from tests.support.mcp import MODERN, McpClient
from tests.support.sign_in import OauthClient


def checks_in(folder):
    files = folder.glob("*/checks.json")
    return [check for file in files for check in json.loads(file.read_bytes())]


@pytest.mark.parametrize("revision", ["2025-11-25", MODERN])
@pytest.mark.parametrize("path", ENDPOINTS)
def test_only_checks_that_need_fixtures_or_other_capabilities_fail(
    proxied, path, revision, tmp_path
):
    with httpx.Client(base_url=proxied, trust_env=False) as http:
        declared = McpClient(http, path, None).request("server/discover")["capabilities"]
    options = ["--url", proxied + path, "--suite", "all", "--spec-version", revision]

    subprocess.run([program("conformance"), "server", *options, "-o", tmp_path], timeout=300)

    checks, expected = checks_in(tmp_path), expected_failures(declared)
    passed = {check["id"] for check in checks if check["status"] == "SUCCESS"}
    failed = [check for check in checks if check["status"] == "FAILURE"]
    assert [check for check in failed if check["id"] not in expected] == []
    assert "tools-list" in passed
    assert not passed & expected, "these are expected to fail, and no longer do"


def test_the_authorization_server_passes(proxied, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with httpx.Client(base_url=proxied, trust_env=False) as http:
        client = OauthClient(http, redirect_uris=[f"http://127.0.0.1:{port}/callback"])
    options = ["--url", proxied, "--client-id", client.credentials["client_id"], "-p", str(port)]

    with running(program("conformance"), "authorization", *options, "-o", tmp_path) as suite:
        for line in suite.stdout:
            if line.startswith(f"{proxied}/authorize"):
                # The suite names no resource, which it may leave out only if one family is on.
                click_through(f"{line.strip()}&resource={client.resource}", "ana")

    statuses = {check["id"]: check["status"] for check in checks_in(tmp_path)}
    assert statuses["authorization-code-grant"] == "SUCCESS"
    assert set(statuses.values()) == {"SUCCESS"}
