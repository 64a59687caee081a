"""HTTP to a business system: within the deadline, bounded in size, retried only when safe."""

import asyncio
import codecs
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

import httpx
import msgspec

from askgate import clock, exactjson
from askgate.codes import Code
from askgate.connections import Connections
from askgate.context import Context
from askgate.deadline import Deadline
from askgate.errors import Unauthenticated, UpstreamFailure
from askgate.telemetry import metrics, tracing

MAX_REPLY_BYTES = 64 * 1024 * 1024
# A scan lowers this to what the function's memory can decode.
reply_limit = ContextVar("reply_limit", default=MAX_REPLY_BYTES)
_RETRIED_STATUSES = frozenset({429, 502, 503, 504})
_PAUSES = (0.05, 0.4)
_ESCAPE = re.compile(
    rb"(\\\\|\\ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2})|\\ud[89a-f][\da-f]{2}", re.IGNORECASE
)
_CHECK_BEFORE_REPEATING = "Check whether the change was made before you send it again."

T = TypeVar("T")


class UpstreamTimeout(UpstreamFailure):
    """A request that got no reply within its deadline."""

    def __init__(self, system: str, *, write: bool) -> None:
        super().__init__(
            f"{system} did not answer in time." + _unknown_outcome(write),
            _CHECK_BEFORE_REPEATING if write else "Ask for less, or try again shortly.",
            code=Code.UPSTREAM_TIMEOUT,
            ran=None if write else False,
        )


@dataclass(frozen=True)
class Request:
    """An HTTP request to a business system.

    `idempotent` is for a POST that only reads; a GET always is.

    `before_each_try` may refuse, which is how a rate limit counts retries too.
    """

    method: str
    url: str
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    content: bytes | None = field(default=None, repr=False)
    idempotent: bool = False
    max_reply_bytes: int = field(default_factory=reply_limit.get)
    before_each_try: Callable[[], None] | None = None

    @property
    def is_write(self) -> bool:
        return self.method != "GET" and not self.idempotent


@dataclass(frozen=True)
class Reply:
    """A business system's HTTP reply, read whole."""

    system: str
    status: int
    headers: httpx.Headers
    body: bytes = field(repr=False)

    @property
    def retry_after(self) -> int | None:
        seconds = self.headers.get("retry-after", "").strip()
        return int(seconds) if seconds.isdecimal() and len(seconds) < 10 else None

    def json(self) -> Any:
        """The body with exact numbers. An empty, HTML or cut-off one is a failure."""
        with suppress(ValueError):
            return exactjson.loads(self.body)
        try:
            # A text that was cut to its field's length may end in half of a surrogate pair.
            return exactjson.loads(_ESCAPE.sub(lambda each: each[1] or rb"\ufffd", self.body))
        except ValueError:
            raise self.unusable() from None

    def decoded(self, kind: type[T]) -> T:
        """The body of a 200 as this type. Not strict, because some send a number as a string."""
        try:
            return msgspec.convert(self.json() if self.status == 200 else None, kind, strict=False)
        except msgspec.ValidationError:
            raise self.unusable() from None

    def unusable(self) -> UpstreamFailure:
        """The failure for a reply that is not what the request should have brought."""
        if self.status == 429:
            wait = {"retryAfterSeconds": self.retry_after} if self.retry_after else {}
            problem = f"{self.system} is refusing requests because there are too many."
            return UpstreamFailure(
                problem,
                "Wait, then repeat the call.",
                code=Code.UPSTREAM_THROTTLED,
                ran=False,
                **wait,
            )
        if self.status >= 300:
            return UpstreamFailure(f"{self.system} answered with HTTP {self.status}.")
        start = self.body.lstrip()[:1]
        what = {b"": "an empty body", b"<": "a web page"}.get(start, "cut-off or unexpected data")
        return UpstreamFailure(f"{self.system} answered with {what}.", code=Code.UPSTREAM_BAD_REPLY)


class Upstream:
    """One system's connections, kept between invocations. Redirects are never followed."""

    def __init__(self, system: str, transport: httpx.AsyncBaseTransport | None = None) -> None:
        self.system = system
        self._connections = Connections(transport)

    async def send_as_caller(
        self, context: Context[Any], request: Request, deadline: Deadline | None = None
    ) -> Reply:
        """Send with the caller's token. If that is dead and no newer one exists, so is the call."""
        deadline = deadline or context.deadline
        caller = context.caller
        if request.is_write and not context.has_written:
            # First, since a call that is killed while it writes gets no later chance.
            context.drop_kept_rows()
            context.has_written = True
        reply = await self.send(request, deadline, caller.upstream_token)
        if reply.status == 401 and (renewed := await context.recover(caller)):
            context.caller = renewed
            reply = await self.send(request, deadline, renewed.upstream_token)
        if reply.status == 401:
            raise Unauthenticated(f"{self.system} no longer accepts this sign-in.")
        return reply

    async def send(self, request: Request, deadline: Deadline, token: str | None = None) -> Reply:
        """Return the reply whatever its status. Raises UpstreamFailure if there is none."""
        for pause in () if request.is_write else _PAUSES:
            try:
                reply = await self._try(request, deadline, token)
            except UpstreamFailure as failure:
                if failure.code != Code.UPSTREAM_UNAVAILABLE or pause >= deadline.remaining:
                    raise
            else:
                pause = reply.retry_after or pause
                if reply.status not in _RETRIED_STATUSES or pause + 1 > deadline.remaining:
                    return reply
            await clock.sleep(pause)
        return await self._try(request, deadline, token)

    async def _try(self, request: Request, deadline: Deadline, token: str | None) -> Reply:
        if not deadline.remaining:
            raise UpstreamTimeout(self.system, write=False)
        if request.before_each_try:
            request.before_each_try()
        started = time.perf_counter()
        with tracing.upstream_span(self.system, request.method) as span:
            try:
                reply = await self._within(request, deadline, token)
            except UpstreamFailure as failure:
                span.end(failure.code, failed=True)
                raise
            span.end(str(reply.status), failed=reply.status >= 500)
        metrics.record(metrics.Metric.UPSTREAM_TIME, round((time.perf_counter() - started) * 1000))
        return reply

    async def _within(self, request: Request, deadline: Deadline, token: str | None) -> Reply:
        # httpx's own messages stay out of ours: they quote URLs and headers.
        try:
            async with asyncio.timeout(deadline.remaining):
                return await self._exchange(request, token)
        except TimeoutError:
            raise UpstreamTimeout(self.system, write=request.is_write) from None
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise UpstreamFailure(f"{self.system} could not be reached.") from None
        except httpx.HTTPError:
            problem = f"The connection to {self.system} broke." + _unknown_outcome(request.is_write)
            if request.is_write:
                raise UpstreamFailure(problem, _CHECK_BEFORE_REPEATING, ran=None) from None
            raise UpstreamFailure(problem) from None

    async def _exchange(self, request: Request, token: str | None) -> Reply:
        headers = {**request.headers, **({"Authorization": f"Bearer {token}"} if token else {})}
        async with (
            self._connections.client() as client,
            client.stream(
                request.method, request.url, headers=headers, content=request.content
            ) as response,
        ):
            body = bytearray()
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > request.max_reply_bytes:
                    raise UpstreamFailure(
                        f"{self.system} sent more than {request.max_reply_bytes:,} bytes.",
                        "Ask for fewer rows or columns.",
                        code=Code.UPSTREAM_REPLY_TOO_LARGE,
                        ran=None if request.is_write else False,
                    )
        content = bytes(body).removeprefix(codecs.BOM_UTF8)
        return Reply(self.system, response.status_code, response.headers, content)


def _unknown_outcome(write: bool) -> str:
    return " The change may or may not have been made, and it was not sent again." if write else ""
