"""The page that a browser gets at an endpoint offers only clients that can reach it."""

import re

import pytest


@pytest.mark.parametrize(
    ("origin", "first", "is_hosted"),
    [
        ("https://mcp.example.com", "Claude", True),
        ("http://127.0.0.1:8000", "Claude Code", False),
        ("http://localhost:8000", "Claude Code", False),
    ],
)
def test_hosted_clients_are_not_offered_an_address_on_loopback(connect, origin, first, is_hosted):
    headers = {"Accept": "text/html", "Host": origin.partition("//")[2]}

    page = connect(PUBLIC_URL=origin).http.get("/mcp", headers=headers).text

    assert re.findall("<dt>(.*?)</dt>", page)[0] == first
    assert ("Add custom connector" in page, "cannot reach" in page) == (is_hosted, not is_hosted)
