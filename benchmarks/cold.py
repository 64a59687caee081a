"""From spawning the runtime to the first tool's reply, with the registry already in DynamoDB."""

import time
from functools import partial

from benchmarks.calls import paired, peak_megabytes, text_of, tool_event
from benchmarks.customers import Customers
from benchmarks.report import compared, limited
from benchmarks.rig import Deployment

ROUNDS = 15


def measure(rig):
    with Deployment(rig) as deployment:
        deployment.build_registry()
        deployment.freeze()
        customers, lookup = Customers(deployment), tool_event("look_up", key="nothing")
        with_fastmcp = partial(deployment.baseline, "fastmcp_tool", "fastmcp")
        with_mcpserver = partial(deployment.baseline, "mcpserver_tool", "without-bytecode")
        ours, fastmcp, mcpserver = paired(
            ROUNDS,
            partial(_first_reply, deployment.askgate, customers.event, customers.check),
            partial(_first_reply, with_fastmcp, lookup, _check_lookup),
            partial(_first_reply, with_mcpserver, lookup, _check_lookup),
        )
        with deployment.askgate() as process:
            for _ in range(200):
                customers.seconds(process)
            resident = peak_megabytes(process.process.pid)
    return [
        compared("Cold start, against fastmcp with bytecode", ours, fastmcp, 0.6),
        compared("Cold start, against `MCPServer` as SAM packs it", ours, mcpserver, 0.5),
        limited("Peak resident memory, after 200 calls", resident, 115, "MB"),
    ]


def _first_reply(spawn, event, check):
    started = time.perf_counter()
    with spawn() as process:
        reply = process.invoke(event)
        seconds = time.perf_counter() - started
    check(reply)
    return seconds


def _check_lookup(reply):
    assert text_of(reply) == "absent"
