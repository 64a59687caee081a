"""Programs that others wrote, run against the whole local stack. They need Node 22.19 or later."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx
import pytest
from starlette.requests import Request
from starlette.responses import Response

from askgate_cli.demo.world import running_sandboxes
from askgate_sandbox.server import LoopbackServer
from tests.support.serving import serving
from tests.support.sign_in import access_token

HERE = Path(__file__).parent
ENDPOINTS = ("/mcp", "/mcp/sales", "/api/mcp/support_readonly", "/dataverse/mcp")


def program(name):
    return HERE / "node_modules" / ".bin" / name


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


class TokenProxy:
    """Adds each endpoint's token, which the suite cannot send, and changes nothing else."""

    def __init__(self, gateway):
        self._gateway = httpx.URL(gateway)
        self._transport = httpx.AsyncHTTPTransport()
        self.tokens = {}

    async def __call__(self, scope, receive, send):
        headers, body = list(scope["headers"]), await Request(scope, receive).body()
        if token := self.tokens.get(scope["path"]):
            headers.append((b"authorization", f"Bearer {token}".encode()))
        url = self._gateway.copy_with(path=scope["path"], query=scope["query_string"])
        request = httpx.Request(scope["method"], url, headers=headers, content=body)
        reply = await self._transport.handle_async_request(request)
        response = Response(await reply.aread(), reply.status_code)
        response.raw_headers = reply.headers.raw
        await response(scope, receive, send)


@pytest.fixture(scope="session")
def proxied():
    """The origin of the demo's stack, at which every request to an endpoint is ana's."""
    with (
        LoopbackServer() as front,
        running_sandboxes() as settings,
        serving({**settings, "PUBLIC_URL": front.url}) as gateway,
        httpx.Client(base_url=front.url, trust_env=False, timeout=60) as browser,
    ):
        proxy = front.app = TokenProxy(gateway)
        proxy.tokens = {path: access_token(browser, path, "ana") for path in ENDPOINTS}
        yield front.url
