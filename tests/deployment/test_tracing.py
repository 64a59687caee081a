"""A worker that believes that it is on Lambda sends its subsegments to a loopback socket."""

import json
import os
import socket
import subprocess
from contextlib import closing, suppress

import httpx

from askgate_cli.gateway import aws, template
from askgate_cli.gateway.workers import Worker
from tests.support.acumatica import RUN
from tests.support.mcp import McpClient
from tests.support.stack import ORIGIN, as_transport

ROOT = "1-67c0a1f2-0123456789abcdef01234567"


def received(daemon):
    datagrams = []
    with suppress(BlockingIOError):
        while True:
            datagrams.append(daemon.recv(65536, socket.MSG_DONTWAIT).decode())
    return datagrams


def flattened(subsegments, parent_id=None):
    for subsegment in subsegments:
        yield {"parent_id": parent_id, **subsegment}
        yield from flattened(subsegment.get("subsegments", ()), subsegment["id"])


def test_tools_and_upstream_requests_are_traced_without_tokens_or_rows(stack, erp, wire):
    function = template.functions()["AcumaticaFunction"]
    settings = {**erp.settings(), "ACUMATICA_AUTH": "bearer"}
    with closing(socket.socket(type=socket.SOCK_DGRAM)) as daemon:
        daemon.bind(("127.0.0.1", 0))
        environ = {
            **aws.isolating_variables(os.environ["AWS_ENDPOINT_URL"]),
            **aws.function_variables(function, stack.refs, settings),
            "LAMBDA_TASK_ROOT": "/var/task",
            "_X_AMZN_TRACE_ID": f"Root={ROOT};Parent=53995c3f42cd8ad8;Sampled=1",
            "AWS_XRAY_DAEMON_ADDRESS": f"127.0.0.1:{daemon.getsockname()[1]}",
        }
        worker = Worker(function, environ, subprocess.DEVNULL)
        try:
            http = httpx.Client(transport=as_transport(worker.invoke), base_url=ORIGIN)
            ana = McpClient(http, "/mcp", "demo-ana")
            for _ in range(2):
                ana.call(RUN, inquiryName="Vendors", filterExpression="Terms ne 'Confidential'")
            wire.fail("/Vendors", 500)
            ana.refusal(RUN, inquiryName="Vendors")
            ana.refusal("Confidential")
        finally:
            worker.stop()
        datagrams = received(daemon)

    sent = [json.loads(datagram.partition("\n")[2]) for datagram in datagrams]
    subsegments = list(flattened(sent))
    *runs, unknown = [s for s in subsegments if s["namespace"] == "local"]
    requests = [s for s in subsegments if s["name"] == "Acumatica"]
    usual = {"family": "acumatica", "tool": RUN}
    assert [run["annotations"] for run in runs] == [
        {**usual, "outcome": "ok", "cache_hit": False},
        {**usual, "outcome": "ok", "cache_hit": True},
        {**usual, "outcome": "upstream_unavailable", "cache_hit": True},
    ]
    assert [(run["name"], run.get("fault", False)) for run in runs[1:]] == [
        (RUN, False),
        (RUN, True),
    ]
    assert unknown["name"] == "unknown_tool"
    assert len(requests) == len(wire.requests)
    assert requests[-1]["parent_id"] == runs[-1]["id"]
    assert requests[-1]["annotations"] == {**usual, "outcome": "500", "cache_hit": False}
    assert "dynamodb" in {s["name"] for s in subsegments if s["parent_id"] == runs[-1]["id"]}
    assert {subsegment["trace_id"] for subsegment in sent} == {ROOT}
    for private in ("demo-ana", "Confidential", "Tidewater"):
        assert private not in "".join(datagrams)
