"""The environment, put together and served."""

import re
from collections.abc import Callable
from functools import partial

from starlette import routing
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from askgate_sandbox.dataverse import (
    audit,
    choice_writes,
    links,
    metadata,
    metadata_writes,
    operations,
    processes,
    records,
    solutions,
    views,
)
from askgate_sandbox.dataverse.business_data import add_business_data, add_other_customers
from askgate_sandbox.dataverse.errors import ApiError, no_segment
from askgate_sandbox.dataverse.field_data import add_field_data
from askgate_sandbox.dataverse.limits import ServiceLimits
from askgate_sandbox.dataverse.organization import Organization, ServerName
from askgate_sandbox.dataverse.regions import add_regions
from askgate_sandbox.dataverse.routing import API_PATH, Call, Route, json_response
from askgate_sandbox.dataverse.sales_data import add_sales_data
from askgate_sandbox.dataverse.system_data import add_system_data
from askgate_sandbox.history import Company
from askgate_sandbox.identity import IdentityProvider

# Each adds what it needs to the organization and returns its routes. The first match serves.
_MODULES: list[Callable[[Organization], list[Route]]] = [
    processes.install,
    metadata_writes.install,
    choice_writes.install,
    metadata.install,
    audit.install,
    solutions.install,
    links.install,
    operations.install,
    views.install,
    records.install,
]
# xrmverse leaves its web server's limit as it comes.
_MAX_URL_CHARS = {"microsoft": 32_768, "xrmverse": 8_192}


class DataverseSandbox:
    """Serve `app` at `origin`. Change `org` at will: each request reads it anew.

    With a `company`, it has most of that company's customers, and lives on the company's today.
    Without one it has seven accounts, of which five are customers, and its today is 2 March 2026.
    """

    def __init__(
        self, origin: str, server: ServerName = "microsoft", company: Company | None = None
    ) -> None:
        self.origin = origin
        self.org = Organization(server)
        if self.org.is_xrmverse:
            self.org.history_has_audit_records = self.org.ne_keeps_nulls = False
        if company:
            self.org.today = company.today
        add_system_data(self.org)
        add_regions(self.org)
        add_business_data(self.org)
        if company:
            add_other_customers(self.org)
        add_sales_data(self.org)
        add_field_data(self.org)
        self.limits = ServiceLimits(dop_hint=4 if server == "microsoft" else None)
        routes = [route for install in _MODULES for route in install(self.org)]
        self._routes = [route for route in routes if route.server in (None, server)]
        claims = {
            login: {"sub": user.id, "name": user.name, "preferred_username": login}
            for login, user in self.org.users.items()
        }
        self.identity = IdentityProvider(f"{origin}/identity", claims, flavour="entra")
        methods = ["GET", "POST", "PUT", "PATCH", "DELETE"]
        self.app = routing.Router(
            [
                routing.Mount("/identity", self.identity.app),
                routing.Route("/{path:path}", self._respond, methods=methods),
            ]
        )

    def settings(self) -> dict[str, str]:
        """The variables that point askgate at this sandbox."""
        return {
            "DATAVERSE_URL": self.origin,
            "DATAVERSE_SERVER": self.org.server,
            "DATAVERSE_OIDC_ISSUER": self.identity.issuer,
            "DATAVERSE_CLIENT_ID": self.identity.client_id,
            "DATAVERSE_CLIENT_SECRET": self.identity.client_secret,
        }

    async def _respond(self, request: Request) -> Response:
        if len(str(request.url)) > _MAX_URL_CHARS[self.org.server]:
            return HTMLResponse("<h2>Request URL Too Long</h2>", 414)
        login = self.identity.login_of(request)
        if login is None:
            return Response(status_code=401)
        return await self.limits.admit(request, partial(self._serve, request, login))

    async def _serve(self, request: Request, login: str) -> Response:
        user, body = self.org.users[login], await request.body()
        root = self.origin + API_PATH
        call = Call(self.org, user, root, request.query_params, request.headers, body)
        try:
            if user.is_disabled:
                raise ApiError(403, "0x80040225", f"The user with id {user.id} is disabled.")
            return self._route(call, request.method, request.scope["path"].removeprefix(API_PATH))
        except ApiError as error:
            fault = {"code": error.code, "message": str(error)}
            return json_response({"error": fault}, error.status)

    def _route(self, call: Call, method: str, path: str) -> Response:
        for route in self._routes:
            if route.method == method and (match := re.fullmatch(route.pattern, path)):
                answer = route.serve(call, *match.groups())
                if answer is None:
                    return Response(status_code=204)
                return answer if isinstance(answer, Response) else json_response(answer)
        raise no_segment(path.rpartition("/")[2])
