"""A tool family's function: routes a request, authenticates it and hands it to the MCP SDK."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Generic

from starlette.responses import JSONResponse, Response

from askgate.auth.identity import Authenticator, Credential
from askgate.context import Context, SystemT
from askgate.errors import Forbidden, Refusal, Unauthenticated
from askgate.server.audit import count_upstream_trouble
from askgate.server.connect_page import connect_page, is_from_a_person, no_endpoint_page
from askgate.server.lambda_http import HttpRequest, LambdaHandler, http_error, lambda_handler
from askgate.server.origins import AllowedOrigins, preflight
from askgate.server.protocol import build_server
from askgate.server.transport import serve
from askgate.state.platform import Platform
from askgate.telemetry import metrics
from askgate.telemetry.logs import logger
from askgate.tools import Endpoint

# Visible ASCII only, since in bearer mode the token goes into a header of ours. API Gateway limits
# its length.
_BEARER = re.compile(r"\s*bearer +([!-~]+)\s*", re.IGNORECASE | re.ASCII)
_MAX_LOGGED_CHARS = 300


@dataclass
class Family(Generic[SystemT]):
    """The endpoints of one function, with their system and authenticator.

    `endpoints` maps each path that the function serves to what is offered there.
    """

    name: str
    platform: Platform
    system: SystemT
    authenticator: Authenticator
    endpoints: Mapping[str, Endpoint[SystemT]]

    def __post_init__(self) -> None:
        self._origins = AllowedOrigins(self.platform.settings)
        self._servers = {path: build_server(each) for path, each in self.endpoints.items()}

    def handler(self) -> LambdaHandler:
        settings = self.platform.settings
        return lambda_handler(settings, self._respond, self.name, self._origins.headers)

    async def _respond(self, request: HttpRequest) -> Response:
        http = request.http
        if not self._origins.admit(request):
            problem = "Pages of this site may not call askgate unless ALLOWED_ORIGINS lists it."
            origin = http.headers["origin"][:_MAX_LOGGED_CHARS]
            self._log_turned_away(request, "wrong_origin", problem, origin)
            return http_error(403, "wrong_origin", problem)
        if http.method == "OPTIONS" and "origin" in http.headers:
            return preflight(request)
        if request.path not in self.endpoints:
            if is_from_a_person(request):
                return no_endpoint_page()
            return http_error(404, "not_found", "There is no MCP endpoint at this path.")
        if is_from_a_person(request):
            signs_in = bool(self.authenticator.challenge(request.origin, request.path))
            return connect_page(request, signs_in)
        if http.method != "POST":
            return http_error(405, "method_not_allowed", "Use POST.", allow="POST")
        try:
            return await serve(self._servers[request.path], request, await self._admit(request))
        except Unauthenticated as error:
            return self._challenge(request, error)
        except Refusal as refusal:
            self._log_turned_away(request, refusal.code, refusal.problem)
            if isinstance(refusal, Forbidden):
                return JSONResponse(refusal.body(), 403)
            return JSONResponse(refusal.body(), 503, {"Retry-After": "5"})

    async def _admit(self, request: HttpRequest) -> Context[SystemT]:
        bearer = _BEARER.fullmatch(request.http.headers.get("authorization", ""))
        if not bearer:
            raise Unauthenticated("Send a token as 'Authorization: Bearer <token>'.")
        credential = Credential(bearer[1], request.origin, request.path)
        caller = await self.authenticator.authenticate(credential, request.deadline)
        if not self.endpoints[request.path].admits(caller):
            raise Forbidden(f"{caller.user} may not use {request.path}.")
        return Context(
            system=self.system,
            platform=self.platform,
            family=self.name,
            path=request.path,
            caller=caller,
            deadline=request.deadline,
            trace_id=request.trace_id,
            recover=partial(self.authenticator.recover, credential),
            origin=request.origin,
        )

    def _challenge(self, request: HttpRequest, error: Unauthenticated) -> Response:
        self._log_turned_away(request, "unauthenticated", str(error))
        # VS Code wants the URL as it was typed. The host and the path are both checked by now.
        http = request.http
        challenge = self.authenticator.challenge(request.typed_origin, http.scope["path"])
        fields = {"realm": "askgate", **challenge}
        if "authorization" in http.headers:
            fields["error"] = "invalid_token"
        header = "Bearer " + ", ".join(f'{name}="{value}"' for name, value in fields.items())
        return http_error(401, "invalid_token", str(error), www_authenticate=header)

    def _log_turned_away(
        self, request: HttpRequest, outcome: str, problem: str, origin: str | None = None
    ) -> None:
        metrics.record(metrics.Metric.TURNED_AWAY)
        count_upstream_trouble(outcome)
        logger.info(
            "turned_away",
            family=self.name,
            endpoint=request.path[:_MAX_LOGGED_CHARS],
            origin=origin,
            outcome=outcome,
            problem=problem,
            trace_id=request.trace_id,
        )
