"""The function, put together: one authorization server for all families."""

from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any

from starlette.responses import JSONResponse, Response

from askgate.server.lambda_http import HttpRequest, LambdaHandler, http_error, lambda_handler
from askgate.state.bucket import DOWNLOAD_PATH
from askgate.state.platform import Platform
from askgate_oauth.downloads import download
from askgate_oauth.renewal import Renewals
from askgate_oauth.server.clients import Clients
from askgate_oauth.server.consent import Consent
from askgate_oauth.server.discovery import discover
from askgate_oauth.server.endpoints import Endpoints
from askgate_oauth.server.pages import error_page
from askgate_oauth.server.published_clients import PublishedClients
from askgate_oauth.server.tokens import Tokens
from askgate_oauth.server.upstream_sign_in import UpstreamSignIn
from askgate_oauth.settings import OauthSettings
from askgate_oauth.steps import OauthError, SignInStep, audited
from askgate_oauth.upstream.providers import providers

_WELL_KNOWN = "/.well-known"
_BROWSER_PATHS = ("/authorize", "/callback")
# For the paths that programs call. They read no cookie, so any page may call them too.
_CORS = {
    "Access-Control-Allow-Origin": "*",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, MCP-Protocol-Version",
}
# The step's name in the log, and what runs it.
_Route = tuple[str, Callable[[SignInStep], Awaitable[Response]]]


def create_handler(environ: Mapping[str, str]) -> LambdaHandler:
    settings = OauthSettings.read(environ)
    platform, families = Platform(settings), providers(settings)
    published = PublishedClients(platform.sign_ins, settings.oauth_client_documents)
    clients = Clients(platform.sign_ins, settings.oauth_redirect_hosts, published, families)
    tokens = Tokens(platform, families, clients)
    upstream = UpstreamSignIn(platform, families, tokens)
    endpoints = Endpoints(settings)
    consent = Consent(platform.sealer, clients, upstream, endpoints)
    routes: dict[str, dict[str, _Route]] = {
        _WELL_KNOWN: {"GET": ("discovery", partial(discover, families, published.advertised))},
        "/register": {"POST": ("register", clients.register)},
        "/authorize": {"GET": ("authorize", consent.ask), "POST": ("consent", consent.answer)},
        "/callback": {"GET": ("callback", upstream.finish)},
        "/token": {"POST": ("token", tokens.exchange)},
        "/revoke": {"POST": ("revoke", tokens.revoke)},
    }

    async def respond(request: HttpRequest) -> Response:
        if not request.path:
            return endpoints.home(request)
        if request.path == DOWNLOAD_PATH:
            return download(platform.bucket, request)
        return await _respond(routes, request)

    over_http = lambda_handler(settings, respond, "oauth")
    renewals = Renewals(platform, families)

    def handler(event: dict[str, Any], context: Any) -> dict[str, Any]:
        # The gateway writes this key into each of its events, so no request can pass for an invoke.
        return (over_http if "requestContext" in event else renewals.handle)(event, context)

    return handler


async def _respond(routes: Mapping[str, Mapping[str, _Route]], request: HttpRequest) -> Response:
    methods = routes.get(_WELL_KNOWN if request.path.startswith(_WELL_KNOWN) else request.path)
    if methods is None:
        return http_error(404, "not_found", "There is nothing at this path.")
    for_browser = request.path in _BROWSER_PATHS
    if request.http.method in methods:
        name, run = methods[request.http.method]
        step = SignInStep(name, request.trace_id, request=request)
        try:
            with audited(step):
                response = await run(step)
        except OauthError as error:
            response = error_page(step, error) if for_browser else _error_json(error)
    elif request.http.method == "OPTIONS" and not for_browser:
        response = Response(status_code=204)
    else:
        allowed = ", ".join(methods)
        response = http_error(405, "method_not_allowed", f"Use {allowed}.", allow=allowed)
    response.headers.update({"Cache-Control": "no-store", **({} if for_browser else _CORS)})
    return response


def _error_json(error: OauthError) -> Response:
    headers = {401: {"WWW-Authenticate": 'Basic realm="askgate"'}, 503: {"Retry-After": "5"}}
    body = {"error": error.code, "error_description": error.description}
    return JSONResponse(body, error.status, headers.get(error.status))
