import gc
import json
import logging

import pytest
from hypothesis import HealthCheck, settings

from askgate.telemetry.logs import logger
from askgate_cli.gateway import aws
from askgate_cli.gateway.invocations import Invocations
from askgate_sandbox.server import LoopbackServer
from askgate_sandbox.wire import Wire
from tests.support import iam
from tests.support.clock import simulated_time
from tests.support.stack import Stack

pytest_plugins = ["tests.support.acumatica", "tests.support.events", "tests.analysis.scanning"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


def pytest_collection_finish():
    # The libraries' objects last for the whole run, and each full collection would walk them all.
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session", autouse=True)
def _moto():
    with LoopbackServer() as server:
        server.app = Wire(Invocations(aws.moto_app()))
        aws.isolate_this_process(server.url)
        yield server.app


@pytest.fixture(scope="session")
def _lasting_resources(_moto):
    return aws.create_resources()


@pytest.fixture
def aws_wire(_moto):
    """The wire to DynamoDB, S3 and Secrets Manager."""
    _moto.requests.clear()
    yield _moto
    _moto.heal()


@pytest.fixture
def stack(_lasting_resources, aws_wire):
    """The template's resources with empty tables, and no container yet."""
    stack = Stack({**_lasting_resources, **aws.create_tables()})
    stack.answer_invocations(aws_wire.app)
    aws_wire.requests.clear()
    yield stack
    stack.close()


@pytest.fixture(autouse=True)
def _within_the_roles():
    yield
    denied = iam.denied[:]
    iam.denied.clear()
    assert not denied


@pytest.fixture(scope="session")
def host():
    """`host(name)` is that system's loopback server. Each test sets its `app` anew."""
    servers = {}

    def server_for(name):
        if name not in servers:
            servers[name] = LoopbackServer().__enter__()
        return servers[name]

    yield server_for
    for server in servers.values():
        server.__exit__(None, None, None)


@pytest.fixture
def log():
    """The lines that in-process handlers log, as CloudWatch would get them, parsed."""
    lines = []

    class Collector(logging.Handler):
        def emit(self, record):
            lines.append(json.loads(logger.registered_formatter.format(record)))

    collector = Collector()
    logging.getLogger(logger.name).addHandler(collector)
    yield lines
    logging.getLogger(logger.name).removeHandler(collector)


@pytest.fixture
def clock(request):
    """Where a test has the Acumatica sandbox, its slowness passes on this clock too."""
    with simulated_time() as clock:
        if "erp" in request.fixturenames:
            request.getfixturevalue("erp").sleep = clock.work
        yield clock


@pytest.fixture
def advance(clock):
    return clock.advance
