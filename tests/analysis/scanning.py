"""A signed-in user whose scans have a worker."""

import pytest

from tests.analysis.asking import ask
from tests.support.mcp import McpClient
from tests.support.sign_in import OauthClient

TOTALS = "SELECT count(*), count(DISTINCT ID), sum(Amount - 0.25) FROM inquiry"


def totals(count):
    return [[count, count, count * (count + 1) // 2]]


def step(client, cursor=None, **arguments):
    return ask(client, "Numbers", TOTALS, format="table", cursor=cursor, **arguments)


@pytest.fixture
def sign_in(stack, erp, wire):
    """A client in oauth mode. `renew` gets it a new token, as a real one would."""

    def sign_in(login="ana", **settings):
        stack.settings = {**erp.settings(), **stack.settings, **settings}
        oauth = OauthClient(stack.start("OauthFunction").http(), "/mcp")
        container = stack.start("AcumaticaFunction")
        tokens = oauth.sign_in(login)
        client = McpClient(container.http(), "/mcp", tokens["access_token"])

        def renew():
            tokens.update(oauth.refresh(tokens).json())
            client.token = tokens["access_token"]

        client.container, client.oauth, client.renew = container, oauth, renew
        return client

    return sign_in


def run_workers(stack):
    """Deliver every waiting event, and those that they cause. Returns how many there were."""
    count = 0
    while stack.events:
        stack.invoke(*stack.events.pop(0))
        count += 1
    return count
