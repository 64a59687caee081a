"""`askgate serve` and `askgate demo`, run as a user runs them."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from tests.support.acumatica import RUN
from tests.support.mcp import McpClient

pytestmark = pytest.mark.slow


def askgate(*arguments, cwd, **settings):
    # Were these used, moto would not be reached and every call would fail.
    decoys = {"AWS_PROFILE": "no-such-profile", "AWS_ENDPOINT_URL": "no-such-endpoint"}
    return subprocess.Popen(
        [sys.executable, "-m", "askgate_cli", *arguments],
        env={"PATH": os.environ["PATH"], "AWS_EC2_METADATA_DISABLED": "true", **decoys, **settings},
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def test_serve_runs_the_handlers_and_passes_their_log_on(erp, wire, tmp_path):
    serve = askgate("serve", "--port", "0", cwd=tmp_path, ACUMATICA_AUTH="bearer", **erp.settings())
    try:
        url = re.search(r"http://[\d.:]+\d", serve.stderr.readline())[0]
        with httpx.Client(base_url=url, timeout=60, trust_env=False) as http:

            def branches(login):
                answer = McpClient(http, "/mcp", f"demo-{login}").call(RUN, inquiryName="Customers")
                return {row["Branch"] for row in answer["results"]}

            with ThreadPoolExecutor() as callers:
                seen = list(callers.map(branches, ["ana", "bob"]))
            statuses = [http.get(path).status_code for path in ("/mcp", "/dataverse/mcp", "/")]
            too_long = McpClient(http, "/mcp", "x" * 10_240).post("tools/list")
    finally:
        serve.send_signal(signal.SIGTERM)
        output, _ = serve.communicate(timeout=30)

    assert seen == [{"EAST", "GULF", "WEST"}, {"WEST"}]
    assert statuses == [405, 404, 404]
    assert too_long.status_code == 431
    lines = [json.loads(line) for line in output.splitlines()]
    assert {line["user"] for line in lines if line.get("message") == "call"} == {"ana", "bob"}
    assert serve.returncode == 0
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "No family is on"),
        ({"DATAVERSE_URL": "http://crm.example"}, "DATAVERSE_URL: must be"),
        ({"DATAVERSE_URL": "http://crm.example", "MEMORY_SIZE": "1 GB"}, "one of 512, "),
    ],
)
def test_serve_says_why_it_cannot_start(tmp_path, settings, cause):
    serve = askgate("serve", "--port", "0", cwd=tmp_path, **settings)

    _, errors = serve.communicate(timeout=60)

    assert serve.returncode == 1
    assert cause in errors
    assert "Traceback" not in errors


def test_a_port_in_use_is_named(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        _, errors = askgate("demo", "--port", str(port), cwd=tmp_path).communicate(timeout=60)

    assert f"Cannot listen on port {port}" in errors


def test_the_demo_signs_in_talks_to_every_family_and_ends_with_a_configuration(tmp_path):
    demo = askgate("demo", "--once", cwd=tmp_path, COLUMNS="80")

    output, errors = demo.communicate(timeout=150)

    assert (demo.returncode, errors) == (0, "")
    for shown in ("Refused: not_exposed", "100,000 rows of", "getcustomers", "export_workflow"):
        assert shown in output
    scenes = (
        *("income_statement", "Assets equal liabilities", "Posted outside"),
        *("│ PAINT", "sales_prior", "Refused: misleading_total", "The workbook is saved as"),
    )
    assert [output.index(shown) for shown in scenes] == sorted(map(output.index, scenes))
    assert re.search(r"saved: +true", output)
    assert re.search(r"│ Credit Hold +│ +10 │", output)
    assert re.search(r"│ \w+ (Boatworks|Marina|Tug & Barge) +│ +[\d,]+\.\d\d │", output)
    assert output.index("─ Warning ─") < output.index("acumatica_list_generic_inquiries")
    assert output.index(" rows of phonecall") < output.index("Show me order")
    assert re.search(r"│ Outgoing +│", output)
    assert re.search(
        r"Status: +\w", output[output.index("Show me order") : output.index("Set that")]
    )
    assert [line for line in output.splitlines() if len(line) > 80] == []
    configuration = json.loads(output[output.rindex("\n{\n") :])
    assert configuration["mcpServers"]["askgate"]["url"].endswith("/mcp")
