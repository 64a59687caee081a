import asyncio
import re
import socket
import ssl
import webbrowser
from dataclasses import dataclass

import httpx
import pytest
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from typer.testing import CliRunner

from askgate.telemetry import metrics
from askgate_cli.demo.browser import press
from askgate_cli.deployment import samconfig
from askgate_cli.main import app
from askgate_sandbox.wire import Wire

_VARIABLES = ("URL", "TENANT", "CANARY_GI", "CLIENT_ID", "CLIENT_SECRET", "TOKEN")
_FUNCTIONS = {"mcp": "AcumaticaFunction", "dataverse": "DataverseFunction"}


def askgate(*arguments, **environ):
    return CliRunner().invoke(app, list(map(str, arguments)), env=environ, catch_exceptions=False)


@dataclass
class Diagnosis:
    exit_code: int
    output: str

    def at(self, level):
        """Each check's text at this level, with its fix."""
        lines = re.findall(r"^  (\w+) +(.*?): (.*(?:\n +Fix: .*)?)", self.output, re.MULTILINE)
        return {check: text for found, check, text in lines if found == level}

    def failure(self, check):
        assert (self.exit_code, list(self.at("FAIL"))) == (1, [check]), self.output
        assert "Fix: " in self.at("FAIL")[check]
        return self.at("FAIL")[check]

    def warning(self, check):
        assert self.exit_code == 0, self.output
        return self.at("warn")[check]

    def assert_healthy(self):
        assert (self.exit_code, self.at("FAIL"), self.at("warn")) == (0, {}, {}), self.output


def doctor(*arguments, **environ):
    result = askgate("doctor", *arguments, **environ)
    return Diagnosis(result.exit_code, result.output)


class Front:
    """The real handlers on a loopback port. `rename` is what a gateway does to their headers."""

    def __init__(self, stack, listener, erp):
        self.origin, self.url = listener.url, f"{listener.url}/mcp"
        self.settings = {**erp.settings(), "PUBLIC_URL": listener.url}
        self.rename = {}
        self.wire = listener.app = Wire(self._serve)
        self._stack, self._containers = stack, {}

    def answer(self, matcher, body, **when):
        self.wire.fail(matcher, JSONResponse(body), **{"times": None, **when})

    async def _serve(self, scope, receive, send):
        request = Request(scope, receive)
        sent = httpx.Request(
            request.method, str(request.url), headers=request.headers, content=await request.body()
        )
        reply = await asyncio.to_thread(self._invoke, sent)
        response = Response(reply.content, reply.status_code)
        named = (
            (self.rename.get(name, name), value) for name, value in reply.headers.multi_items()
        )
        response.raw_headers = [(name.encode(), value.encode()) for name, value in named if name]
        await response(scope, receive, send)

    def _invoke(self, request):
        name = _FUNCTIONS.get(request.url.path.split("/")[1], "OauthFunction")
        if name not in self._containers:
            self._containers[name] = self._stack.start(name, **self.settings)
        return self._containers[name].handle_request(request)


class Person:
    """Sits at the browser, and presses these buttons on the pages that have them."""

    def __init__(self):
        self.buttons = ["allow", "ana"]
        self.links = []

    def open(self, link):
        self.links.append(link)
        with httpx.Client(follow_redirects=True, trust_env=False) as browser:
            page = browser.get(link)
            for button in self.buttons:
                if f'value="{button}"' in page.text:
                    page = press(browser, page, button)


@pytest.fixture(autouse=True)
def person(monkeypatch, tmp_path):
    """Also keeps the real browser, profiles and settings of this machine out of every test."""
    for name in ("ASKGATE_TOKEN", "TOOLSETS_DIR", *(f"ACUMATICA_{name}" for name in _VARIABLES)):
        monkeypatch.delenv(name, raising=False)
    for name in ("HOME", "XDG_CONFIG_HOME", "APPDATA"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setattr(samconfig, "FILE", tmp_path / "samconfig.toml")
    # All is plain HTTP on loopback, and each new client would load the trusted certificates.
    monkeypatch.setattr(ssl.SSLContext, "load_verify_locations", lambda *given, **named: None)
    # The doctor's own requests must not turn up in the metrics of a later test's handler.
    monkeypatch.setattr(metrics, "_gathered", [])
    person = Person()
    monkeypatch.setattr(webbrowser, "open", person.open)
    return person


@pytest.fixture
def front(stack, host, erp, wire):
    return Front(stack, host("front"), erp)


@pytest.fixture
def closed_port():
    """Ours, so that nothing else answers there."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
