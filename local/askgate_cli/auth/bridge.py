"""The bridge from a client that speaks only stdio to an endpoint.

A message travels as the bytes that it came in, because a parsed one would have its decimals
rounded to floats. askgate's endpoints keep no session and answer in plain JSON, so that is enough.
"""

import asyncio
import codecs
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx2
import mcp_types as types
import msgspec
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.shared.inbound import encode_header_value

from askgate_cli.auth.profiles import Profile
from askgate_cli.auth.sign_in import explained, given_token, profile_auth

_VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
# Longer than the gateway's own limit, whose answer says more.
_TIMEOUT_SECONDS = 40


class _Message(msgspec.Struct):
    """The parts of a message that the bridge looks at."""

    id: int | str | None = None
    method: str | None = None
    params: dict[str, Any] | None = None
    result: dict[str, Any] | None = None
    error: dict[str, Any] | str | None = None
    problem: str = ""


@dataclass
class _Relay:
    http: httpx2.AsyncClient
    url: str
    if_rejected: str
    agreed_version: str | None = None

    async def answer(self, line: bytes) -> None:
        try:
            request = msgspec.json.decode(line, type=_Message)
        except msgspec.ValidationError as error:
            return _fail(None, f"That is not one JSON-RPC message: {error}.", types.INVALID_REQUEST)
        except (ValueError, RecursionError):
            return _fail(None, "That is not JSON.", types.PARSE_ERROR)
        # Without a session, the server has no use for a notification.
        if request.id is None or request.method is None:
            return None
        try:
            response = await self.http.post(self.url, content=line, headers=self._headers(request))
        except AuthorizationRequiredError:
            return _fail(request.id, self.if_rejected)
        except OAuthError as error:
            return _fail(request.id, f"The token could not be refreshed: {explained(error)}")
        except httpx2.HTTPError as error:
            problem = f"No answer came from {self.url} ({type(error).__name__})."
            return _fail(request.id, f"{problem} If the call was a write, it may have been made.")
        return self._pass_on(request, response)

    def _headers(self, request: _Message) -> dict[str, str]:
        params = request.params or {}
        meta = params.get("_meta")
        own_version = meta.get(_VERSION_KEY) if isinstance(meta, dict) else None
        mirrored = {
            "MCP-Protocol-Version": own_version or self.agreed_version,
            "Mcp-Method": request.method,
            "Mcp-Name": params.get("name") or params.get("uri"),
        }
        return {name: encode_header_value(str(value)) for name, value in mirrored.items() if value}

    def _pass_on(self, request: _Message, response: httpx2.Response) -> None:
        reply = _Message()
        with suppress(ValueError):
            reply = msgspec.json.decode(response.content, type=_Message)
        if reply.result is not None:
            if request.method == "initialize":
                self.agreed_version = reply.result.get("protocolVersion")
            _write(response.content)
        elif isinstance(reply.error, dict):
            _write_error(request.id, reply.error)
        else:
            status = f"{self.url} answered with HTTP {response.status_code} and no result."
            _fail(request.id, f"{status} {reply.problem}".strip())


async def run_bridge(profile: Profile) -> None:
    """Serve until standard input ends and every request has its answer."""
    url, auth = profile.url(), profile_auth(profile)
    if_rejected = f"The sign-in has ended. Run `{profile.login_command(url)}`."
    if given_token():
        if_rejected = "The server does not accept ASKGATE_TOKEN."
    headers = {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
    async with (
        httpx2.AsyncClient(auth=auth, headers=headers, timeout=_TIMEOUT_SECONDS) as http,
        asyncio.TaskGroup() as answering,
    ):
        relay, lines = _Relay(http, url, if_rejected), _standard_input()
        while line := await lines.get():
            if line.strip():
                answering.create_task(relay.answer(line.removeprefix(codecs.BOM_UTF8)))


def _standard_input() -> asyncio.Queue[bytes]:
    """Its lines, then an empty one. A daemon thread reads them, so that Ctrl-C need not wait."""
    lines, loop = asyncio.Queue[bytes](), asyncio.get_running_loop()

    def read() -> None:
        # Not sys.stdin itself, whose lock the interpreter takes on its way out.
        with open(sys.stdin.fileno(), "rb", closefd=False) as stream:
            for line in stream:
                loop.call_soon_threadsafe(lines.put_nowait, line)
        loop.call_soon_threadsafe(lines.put_nowait, b"")

    threading.Thread(target=read, daemon=True).start()
    return lines


def _fail(request_id: int | str | None, problem: str, code: int = types.INTERNAL_ERROR) -> None:
    print(problem, file=sys.stderr)
    _write_error(request_id, {"code": code, "message": problem})


def _write_error(request_id: int | str | None, error: dict[str, Any]) -> None:
    _write(msgspec.json.encode({"jsonrpc": "2.0", "id": request_id, "error": error}))


def _write(message: bytes) -> None:
    # In JSON, a raw line break is only ever white space.
    sys.stdout.buffer.write(b" ".join(message.splitlines()) + b"\n")
    sys.stdout.buffer.flush()
