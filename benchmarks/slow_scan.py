"""20,000 rows at 44 ms each, finished by the worker, against the server's own time.

The handlers run in this process, and the server's 15 minutes pass on a simulated clock.
"""

import io
from contextlib import closing, redirect_stdout

from askgate_cli.gateway import aws
from askgate_sandbox.acumatica import AcumaticaSandbox
from askgate_sandbox.server import LoopbackServer
from benchmarks.report import compared, limited
from tests.analysis.asking import add_numbers
from tests.analysis.scanning import run_workers, step, totals
from tests.support.clock import simulated_time
from tests.support.mcp import McpClient
from tests.support.sign_in import access_token
from tests.support.stack import Stack

ROWS, SECONDS_PER_ROW, ROUNDS = 20_000, 0.044, 3


def measure(rig):
    with redirect_stdout(io.StringIO()):  # The functions print their metrics.
        seconds, calls = zip(*(_one_round(rig) for _ in range(ROUNDS)), strict=True)
    own_time = [ROWS * SECONDS_PER_ROW] * ROUNDS
    return [
        compared(
            "A slow inquiry of 20,000 rows, against the server's own time", seconds, own_time, 1.15
        ),
        limited("Its calls", max(calls), 2),
    ]


def _one_round(rig):
    with (
        LoopbackServer() as server,
        closing(Stack(aws.create_resources())) as stack,
    ):
        erp = AcumaticaSandbox(server.url)
        add_numbers(erp, ROWS, seconds_per_row=SECONDS_PER_ROW)
        server.app, stack.settings = erp.app, erp.settings()
        stack.answer_invocations(rig.invocations)
        token = access_token(stack.start("OauthFunction").http(), "/mcp", "ana")
        ana = McpClient(stack.start("AcumaticaFunction").http(), "/mcp", token)
        with simulated_time() as clock:
            erp.sleep = clock.work
            started, replies = clock.monotonic(), [step(ana)]
            while not replies[-1]["complete"]:
                run_workers(stack)
                replies.append(step(ana, replies[-1]["nextCursor"]))
            assert replies[-1]["results"] == totals(ROWS)
            return clock.monotonic() - started, len(replies)
