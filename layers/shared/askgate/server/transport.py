"""One HTTP request through the MCP SDK, with allowance for headers that clients get wrong."""

from typing import Any

import mcp_types as types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS
from starlette.datastructures import MutableHeaders
from starlette.responses import Response
from starlette.types import Message

from askgate import exactjson
from askgate.context import Context
from askgate.server.lambda_http import HttpRequest
from askgate.server.protocol import EXCHANGE, Exchange

_VERSION = "mcp-protocol-version"


async def serve(server: Server[Any], request: HttpRequest, context: Context[Any]) -> Response:
    exchange, response, body = Exchange(context), Response(), await request.http.body()
    headers = MutableHeaders(raw=list(request.http.headers.raw))
    # Every reply is JSON, which a client reads whatever it said that it accepts.
    headers["accept"] = "application/json, text/event-stream"
    if headers.get(_VERSION) not in HANDSHAKE_PROTOCOL_VERSIONS and _is_handshake(body):
        # The body's version is an offer, which the reply counters. The header's would be refused.
        del headers[_VERSION]
    unread = [{"type": "http.request", "body": body}]

    async def receive() -> Message:
        return unread.pop() if unread else await request.http.receive()

    async def collect(message: Message) -> None:
        if message["type"] == "http.response.start":
            response.status_code = message["status"]
            response.raw_headers = list(message.get("headers", []))
        else:
            response.body = b"".join((response.body, message.get("body", b"")))

    # A manager runs only once, so each invocation needs its own.
    manager = StreamableHTTPSessionManager(server, stateless=True, json_response=True)
    async with manager.run():
        scope = {**request.http.scope, "headers": headers.raw, EXCHANGE: exchange}
        await manager.handle_request(scope, receive, collect)
    if exchange.signed_out:
        raise exchange.signed_out
    return response


def _is_handshake(body: bytes) -> bool:
    """A request of a revision that has no handshake names its version in `_meta`."""
    try:
        message = exactjson.loads(body)
    except ValueError:
        return False
    match message:
        case {"params": {"_meta": {types.PROTOCOL_VERSION_META_KEY: _}}}:
            return False
        case {"method": "initialize" | "notifications/initialized"}:
            return True
    return False
