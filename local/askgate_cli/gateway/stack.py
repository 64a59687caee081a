"""The whole stack on loopback: a gateway in front of worker processes, with moto behind them."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import IO, Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from askgate_cli.gateway import aws, events, template
from askgate_cli.gateway.invocations import Invocations
from askgate_cli.gateway.workers import Pool, WorkerFailed
from askgate_sandbox.server import LoopbackServer

# What a worker needs of this machine in order to start, and to reach a real system.
_INHERITED = {"PATH", "PYTHONPATH", "SYSTEMROOT", "SSL_CERT_FILE", "SSL_CERT_DIR"}
_INHERITED |= {"HTTPS_PROXY", "NO_PROXY"}
# API Gateway's quota for the request line and the headers' values together.
_MAX_HEADER_BYTES = 10_240


class StackError(Exception):
    """The stack cannot start, for a reason that its user can mend."""


@dataclass(frozen=True)
class Gateway:
    url: str
    pools: Sequence[Pool]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        response = await self._respond(Request(scope, receive))
        await response(scope, receive, send)

    async def _respond(self, request: Request) -> Response:
        line = request.scope["raw_path"] + request.scope["query_string"]
        if len(line) + sum(len(value) for _, value in request.headers.raw) > _MAX_HEADER_BYTES:
            return JSONResponse({"message": "Request Header Fields Too Large"}, 431)
        for pool in self.pools:
            for route in pool.function.routes:
                if route.takes(request.method, request.scope["path"]):
                    return await self._invoke(pool, route, request)
        return JSONResponse({"message": "Not Found"}, 404)

    async def _invoke(self, pool: Pool, route: template.Route, request: Request) -> Response:
        event = events.to_event(
            request.method,
            f"{request.scope['raw_path'].decode()}?{request.scope['query_string'].decode()}",
            request.headers.items(),
            await request.body(),
            domain=self.url.removeprefix("http://"),
            route_key=f"{route.method} {route.path}",
        )
        try:
            status, headers, body = events.from_result(await run_in_threadpool(pool.invoke, event))
        except WorkerFailed:
            return JSONResponse({"message": "Internal Server Error"}, 500)
        response = Response(body, status)
        for name, value in headers:
            if name != "content-length":
                response.headers.append(name, value)
        return response


@contextmanager
def local_stack(settings: Mapping[str, str], port: int, log: IO[Any]) -> Iterator[Gateway]:
    """`settings` holds the documented variables, and `log` gets the functions' log lines."""
    functions = [f for f in template.functions().values() if template.is_on(f, settings)]
    if not any(function.condition for function in functions):
        raise StackError(
            "No family is on. Set ACUMATICA_URL, QUERIES_OIDC_ISSUER or DATAVERSE_URL, "
            "or try `askgate demo`."
        )
    sizes = template.allowed_values("MemorySize")
    if settings.get("MEMORY_SIZE", "").strip() not in ("", *sizes):
        raise StackError(f"MEMORY_SIZE must be one of {', '.join(sizes)}.")
    try:
        front = LoopbackServer(port)
    except OSError as error:
        raise StackError(f"Cannot listen on port {port}: {error.strerror}.") from None
    settings = {**settings, "PUBLIC_URL": settings.get("PUBLIC_URL", "").strip() or front.url}

    with ExitStack() as running:
        moto = LoopbackServer()
        moto.app = invocations = Invocations(aws.moto_app())
        aws.isolate_this_process(running.enter_context(moto).url)
        refs = aws.create_resources()
        machine = {name: value for name, value in os.environ.items() if name.upper() in _INHERITED}
        machine |= aws.isolating_variables(moto.url)
        pools = []
        for function in functions:
            pools.append(
                Pool(function, machine | aws.function_variables(function, refs, settings), log)
            )
            running.callback(pools[-1].stop)
            invocations.functions[refs[function.name]] = pools[-1].invoke
        # First of all when it ends, so that a killed worker is not tried again.
        running.callback(invocations.functions.clear)
        for pool in pools:
            try:
                pool.wait_until_ready()
            except WorkerFailed as failure:
                raise StackError(f"{pool.function.name} cannot start: {failure}") from None
        front.app = gateway = Gateway(front.url, pools)
        running.enter_context(front)
        yield gateway
