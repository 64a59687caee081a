"""The wire in front of a simulated system: it records each request, and breaks chosen ones."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import unquote

from starlette.datastructures import Headers, QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# A status, a ready response, or one of:
#   timeout  no answer until the client leaves       empty    200 with no body
#   html     200 with a web page                     cut_off  the real reply, cut in half
#   reset    the connection drops before any work    lost     it drops after the work is done
Fault = int | Response | Literal["timeout", "reset", "lost", "empty", "html", "cut_off"]


@dataclass(frozen=True)
class Seen:
    """`target` is the path and query as sent, and `path` is decoded."""

    method: str
    target: str
    path: str
    query: QueryParams
    headers: Headers
    body: bytes = field(repr=False)
    client_port: int


Matcher = str | Callable[[Seen], bool]


@dataclass
class _Rule:
    matcher: Matcher
    effect: Fault | Callable[[], object]
    skip: int
    times: int | None


class Wire:
    """A matcher is a test of the request, or a text that its decoded path and query contain."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self.requests: list[Seen] = []
        self._rules: list[_Rule] = []

    def fail(self, matcher: Matcher, fault: Fault, *, times: int | None = 1, skip: int = 0) -> None:
        """Break matching requests, after letting `skip` pass. `times=None` breaks all."""
        self._rules.append(_Rule(matcher, fault, skip, times))

    def before(self, matcher: Matcher, action: Callable[[], object], *, skip: int = 0) -> None:
        """Run `action` once, just before a matching request is served."""
        self._rules.append(_Rule(matcher, action, skip, 1))

    def heal(self) -> None:
        self._rules.clear()

    def seen(self, matcher: Matcher = "") -> list[Seen]:
        return [request for request in self.requests if _matches(matcher, request)]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        query = scope["query_string"].decode()
        seen = Seen(
            method=request.method,
            target=scope["raw_path"].decode() + (f"?{query}" if query else ""),
            path=scope["path"],
            query=request.query_params,
            headers=request.headers,
            body=await request.body(),
            client_port=scope["client"][1],
        )
        self.requests.append(seen)
        unread = [{"type": "http.request", "body": seen.body}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        match await self._fault_for(seen):
            case None:
                await self.app(scope, replay, send)
            case "timeout":
                await receive()
            case "reset":
                await _drop(send)
            case "lost":
                await self._real_reply(scope, replay)
                await _drop(send)
            case "cut_off":
                status, body = await self._real_reply(scope, replay)
                await Response(body[: len(body) // 2], status)(scope, replay, send)
            case fault:
                await _canned(fault)(scope, replay, send)

    async def _fault_for(self, seen: Seen) -> Fault | None:
        for rule in list(self._rules):
            if rule.times == 0 or not _matches(rule.matcher, seen):
                continue
            if rule.skip:
                rule.skip -= 1
                continue
            rule.times = rule.times and rule.times - 1
            if isinstance(rule.effect, int | str | Response):
                return rule.effect
            await asyncio.to_thread(rule.effect)
        return None

    async def _real_reply(self, scope: Scope, receive: Receive) -> tuple[int, bytes]:
        messages: list[Message] = []

        async def collect(message: Message) -> None:
            messages.append(message)

        await self.app(scope, receive, collect)
        return messages[0]["status"], b"".join(message.get("body", b"") for message in messages)


def _matches(matcher: Matcher, seen: Seen) -> bool:
    return matcher in unquote(seen.target) if isinstance(matcher, str) else matcher(seen)


def _canned(fault: int | Response | Literal["empty", "html"]) -> Response:
    if isinstance(fault, Response):
        return fault
    if fault == "html":
        return HTMLResponse(
            "<!DOCTYPE html><html><body><h1>Down for maintenance</h1></body></html>"
        )
    return Response(status_code=200 if fault == "empty" else fault)


async def _drop(send: Send) -> None:
    # uvicorn closes the connection when a promised body never comes.
    await send(
        {"type": "http.response.start", "status": 200, "headers": [(b"content-length", b"1")]}
    )
