"""MCP clients: registering them, finding them, and checking their secrets."""

import base64
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import unquote_plus

import msgspec
from starlette.responses import JSONResponse, Response

from askgate import clock
from askgate.state.crypto import digest
from askgate.state.store import Table
from askgate_oauth import redirects
from askgate_oauth.server.audience import registered_scope
from askgate_oauth.server.client_metadata import invalid_metadata, read_metadata
from askgate_oauth.server.published_clients import PublishedClients
from askgate_oauth.steps import OauthError, SignInStep
from askgate_oauth.upstream.providers import Provider

AUTH_METHODS = ("none", "client_secret_post", "client_secret_basic")
GRANT_TYPES = ("authorization_code", "refresh_token")
# Anybody can register, so a registration lasts only once somebody has signed in with it.
_UNUSED_SECONDS = 30 * 24 * 3600


class Client(msgspec.Struct, frozen=True):
    """An MCP client, as it registered or describes itself."""

    id: str
    name: str = ""
    redirect_uris: tuple[str, ...] = ()
    secret_digest: str | None = None
    kept: bool = False


def is_published(client_id: str) -> bool:
    """Whether the id is the URL of a metadata document, and not one that we gave out."""
    return "://" in client_id


@dataclass(frozen=True)
class Clients:
    """The directory of MCP clients."""

    table: Table
    redirect_hosts: Sequence[str]
    published: PublishedClients
    providers: Mapping[str, Provider]

    async def register(self, step: SignInStep) -> Response:
        metadata = read_metadata(await step.request.http.body())
        step.client_name = metadata.name
        method = metadata.token_endpoint_auth_method or "client_secret_basic"
        if method not in AUTH_METHODS:
            raise invalid_metadata(
                f"token_endpoint_auth_method must be {' or '.join(AUTH_METHODS)}"
            )
        # VS Code lists a web URI beside its loopback ones, and needs only one of them.
        uris = metadata.redirect_uris
        if not any(redirects.is_allowed(uri, self.redirect_hosts) for uri in uris):
            raise _forbidden_host(uris[0])
        secret = None if method == "none" else secrets.token_urlsafe(32)
        client = Client(secrets.token_hex(16), metadata.name, uris, secret and digest(secret))
        self.table.put(_key(client.id), client, _UNUSED_SECONDS)
        step.client = client.id
        registration = {
            "client_id": client.id,
            "client_id_issued_at": int(clock.now()),
            **({"client_secret": secret, "client_secret_expires_at": 0} if secret else {}),
            "client_name": client.name,
            "redirect_uris": uris,
            "token_endpoint_auth_method": method,
            "grant_types": GRANT_TYPES,
            "response_types": ["code"],
            "scope": registered_scope(self.providers, metadata.scope),
        }
        return JSONResponse(registration, 201)

    async def find(self, client_id: str, redirect_uri: str | None) -> Client:
        if not is_published(client_id):
            return self._registered(client_id, status=400)
        document = await self.published.find(client_id, redirect_uri)
        return Client(client_id, document.name, document.redirect_uris)

    def redirect_uri(self, client: Client, asked: str | None) -> str:
        """Where the browser may go back to. A client with one URI need not repeat it."""
        uri = asked or (client.redirect_uris[0] if len(client.redirect_uris) == 1 else "")
        if not redirects.is_registered(uri, client.redirect_uris):
            raise OauthError("invalid_request", "The client did not register this redirect_uri.")
        if not redirects.is_allowed(uri, self.redirect_hosts):
            raise _forbidden_host(uri)
        return uri

    def authenticate(self, step: SignInStep, form: Mapping[str, str]) -> Client:
        """A secret may come in the header or in the form, whichever the client registered."""
        client_id, secret = _basic_credentials(step.request.http.headers.get("authorization", ""))
        step.client = client_id = client_id or form.get("client_id", "")
        if is_published(client_id):
            return Client(client_id, kept=True)
        client = self._registered(client_id, status=401)
        step.client_name = client.name
        given = digest(secret or form.get("client_secret", ""))
        if client.secret_digest and not secrets.compare_digest(client.secret_digest, given):
            raise OauthError("invalid_client", "The client's secret is wrong.", status=401)
        return client

    def keep(self, client: Client) -> None:
        if not client.kept:
            self.table.put(_key(client.id), msgspec.structs.replace(client, kept=True), None)

    def _registered(self, client_id: str, status: int) -> Client:
        if stored := self.table.get(_key(client_id), Client):
            return stored.value
        action = "Remove this server from your AI client and add it again, so that it registers."
        raise OauthError("invalid_client", "No client has this client_id.", action, status)


def _key(client_id: str) -> str:
    return f"client#{digest(client_id)}"


def _basic_credentials(header: str) -> tuple[str, str]:
    scheme, _, encoded = header.partition(" ")
    try:
        pair = base64.b64decode(encoded).decode() if scheme.lower() == "basic" else ""
    except ValueError:
        problem = "The Authorization header cannot be read."
        raise OauthError("invalid_client", problem, status=401) from None
    client_id, _, secret = pair.partition(":")
    return unquote_plus(client_id), unquote_plus(secret)


def _forbidden_host(uri: str) -> OauthError:
    return OauthError(
        "invalid_redirect_uri",
        f"This server does not send sign-ins to {redirects.destination(uri)}.",
        "Use another client, or ask the administrator to add it to OAUTH_REDIRECT_HOSTS.",
    )
