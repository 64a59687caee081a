"""What every function does with an API Gateway event before its own routes see it."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from mangum import Mangum
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from askgate.deadline import Deadline
from askgate.settings import LOOPBACK_HOSTS, Settings
from askgate.state import aws
from askgate.telemetry import metrics, tracing
from askgate.telemetry.logs import log_fault, new_trace_id

MAX_BODY_BYTES = 2 * 1024 * 1024
# Later than every limit inside a call, whose refusals say more.
_GRACE_SECONDS = 1.5
# A call that ran out of time still has to save its work and release what it holds.
_TIDYING_SECONDS = 1.0

LambdaHandler = Callable[[dict[str, Any], Any], dict[str, Any]]


@dataclass(frozen=True)
class HttpRequest:
    """One HTTP request. `origin` is ours and never comes from a header."""

    http: Request
    origin: str
    path: str
    deadline: Deadline
    trace_id: str

    @property
    def typed_origin(self) -> str:
        """Our origin under the name that the client used, since loopback has two."""
        named = f"{urlsplit(self.origin).scheme}://{self.http.headers.get('host', '')}".lower()
        return named if self.is_ours(named) else self.origin

    def is_ours(self, origin: str) -> bool:
        ours, theirs = urlsplit(self.origin), origin.lower()
        if ours.hostname in LOOPBACK_HOSTS:
            port = f":{ours.port}" if ours.port else ""
            return theirs in {self.origin, f"{ours.scheme}://localhost{port}"}
        return theirs == self.origin


def lambda_handler(
    settings: Settings,
    respond: Callable[[HttpRequest], Awaitable[Response]],
    family: str,
    headers: Callable[[HttpRequest], Mapping[str, str]] = lambda request: {},
) -> LambdaHandler:
    """Wrap `respond` so that no request hangs, is oversized or shows a stack trace.

    `headers` go on every response, those refusals included.
    """
    tracing.recorder()  # Before the first AWS call, which it must see.

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        domain = scope["aws.event"]["requestContext"]["domainName"].lower()
        request = HttpRequest(
            http=Request(scope, receive),
            origin=settings.public_url or f"https://{domain}",
            path=scope["path"].rstrip("/"),
            deadline=Deadline.of_invocation(scope["aws.context"]),
            trace_id=new_trace_id(),
        )
        response = await _guarded(request, respond, domain)
        response.headers.update(headers(request))
        metrics.flush(settings.stack_name, family)
        await response(scope, receive, send)

    return Mangum(app, lifespan="off")


def http_error(status: int, code: str, problem: str, **headers: str) -> Response:
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return JSONResponse({"error": code, "problem": problem}, status, named)


async def _guarded(
    request: HttpRequest, respond: Callable[[HttpRequest], Awaitable[Response]], domain: str
) -> Response:
    host = request.http.headers.get("host", "").lower()
    # A CDN in front of the gateway sends the gateway's own name, and not PUBLIC_URL's.
    if host not in (urlsplit(request.typed_origin).netloc, domain):
        return http_error(421, "wrong_host", f"This server answers at {request.origin} only.")
    if len(await request.http.body()) > MAX_BODY_BYTES:
        return http_error(413, "request_too_large", "A request may have 2 MB at most.")
    aws.cutoff.set(Deadline.after(request.deadline.remaining + _TIDYING_SECONDS))
    try:
        async with asyncio.timeout(request.deadline.remaining + _GRACE_SECONDS):
            return await respond(request)
    except TimeoutError:
        return http_error(504, "timeout", "The request ran out of time.")
    except Exception as error:
        log_fault(error, request.trace_id)
        problem = f"askgate met a fault of its own. The trace id is {request.trace_id}."
        return http_error(500, "server_fault", problem)
