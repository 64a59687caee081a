"""The stored API Gateway events, and what each must be answered with."""

import json

import pytest

from askgate_cli.demo.world import running_sandboxes
from askgate_cli.gateway import template
from askgate_cli.gateway.events import from_result
from tests.support.files import PROJECT
from tests.support.sign_in import access_token

EXPECTED = {
    "acumatica-analyze-inquiry": (200, r"{\"customers\":120}"),
    "acumatica-get": (405, "Use POST"),
    "acumatica-initialize": (200, '"protocolVersion":"2025-11-25"'),
    "acumatica-no-token": (401, "invalid_token"),
    "acumatica-run-inquiry": (200, "Keel & Kettle Foundry"),
    "acumatica-tools-list": (200, '"name":"acumatica_run_inquiry"'),
    "acumatica-toolset": (200, '"name":"open_orders"'),
    "dataverse-describe-table": (200, "accountnumber"),
    "dataverse-read-schema": (200, "acme_project"),
    "oauth-discovery": (200, '"token_endpoint"'),
    "oauth-error-page": (400, "<html"),
    "oauth-register": (201, '"client_id"'),
    "queries-call": (200, "Acme"),
}


@pytest.fixture
def world(stack):
    """The stack with every family on, in front of the three sandboxes."""
    with running_sandboxes() as stack.settings:
        yield stack


def assert_events_are_answered(world, function, invoke):
    """Send each stored event that is routed to `function`, signed in as ana."""
    oauth = world.start("OauthFunction").http()
    answers, tokens = {}, {}
    for file in sorted((PROJECT / "events").glob("*.json")):
        event = json.loads(file.read_text(encoding="utf-8"))
        if template.Route(*event["routeKey"].split()) not in function.routes:
            continue
        if "authorization" in event["headers"]:
            path = event["rawPath"]
            tokens[path] = tokens.get(path) or access_token(oauth, path, "ana")
            event["headers"]["authorization"] = f"Bearer {tokens[path]}"
        status, _, body = from_result(invoke(event))
        marker = EXPECTED[file.stem][1]
        answers[file.stem] = (status, marker if marker in body.decode() else body.decode())

    family = function.name.removesuffix("Function").lower()
    assert answers == {name: EXPECTED[name] for name in EXPECTED if name.startswith(family)}
