"""askgate as the OAuth client of an upstream sign-in service."""

import base64
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import quote_plus, urlencode

import msgspec

from askgate import clock
from askgate.deadline import Deadline
from askgate.errors import Refusal, Unauthenticated, UpstreamFailure
from askgate.settings import checked_base_url
from askgate.upstream import Reply, Request, Upstream
from askgate_oauth.steps import misconfigured

LOGGED_OUT = (200, 204)
_UNSET_SECRET = "unset"
_PUBLIC_CLIENT = "none"
_USUAL_TOKEN_SECONDS = 3600
_MAX_REPLY_BYTES = 1024 * 1024
# These blame askgate's registration and not the user's sign-in, so they sign nobody out.
REGISTRATION_FAULTS = (
    "invalid_client",
    "unauthorized_client",
    "unsupported_grant_type",
    "invalid_scope",
)
_USER_MUST_ACT = ("invalid_grant", "interaction_required", "consent_required", "login_required")
# Entra ID's, and Okta's.
_ERROR_NUMBER = re.compile(r"\b(AADSTS\d{4,10}|E0\d{6})\b", re.ASCII)


class Endpoints(msgspec.Struct, frozen=True):
    """The part of a discovery document that is used."""

    authorization_endpoint: str
    token_endpoint: str
    issuer: str = ""
    jwks_uri: str | None = None
    userinfo_endpoint: str | None = None
    token_endpoint_auth_methods_supported: tuple[str, ...] = ("client_secret_basic",)
    authorization_response_iss_parameter_supported: bool = False


class _TokenReply(msgspec.Struct):
    access_token: str
    expires_in: float | None = None
    refresh_token: str | None = None
    id_token: str | None = None


@dataclass(frozen=True)
class UpstreamTokens:
    """The tokens of one reply from an issuer."""

    access: str = field(repr=False)
    refresh: str | None = field(repr=False)
    id_token: str | None = field(repr=False)
    expires_at: float


@dataclass
class Issuer:
    """An upstream OAuth server, with askgate as its client.

    `prefix` starts the names of its settings. Endpoints that are not given are discovered.
    """

    http: Upstream
    prefix: str
    url: str | None
    client_id: str
    secret: Callable[[], str] = field(repr=False)
    known_endpoints: Endpoints | None = None
    logout_url: str | None = None
    token_params: Mapping[str, str] = field(default_factory=dict)

    def require_settings(self) -> None:
        missing = {
            "OIDC_ISSUER": not self.url,
            "CLIENT_ID": not self.client_id,
            "CLIENT_SECRET": self._secret() == _UNSET_SECRET,
        }
        if names := [f"{self.prefix}_{name}" for name, absent in missing.items() if absent]:
            raise misconfigured(
                f"Sign-in is not set up yet. Not set: {', '.join(names)}.",
                "The administrator must register askgate with the system, then set these. "
                "A client secret goes into the stack's secret in Secrets Manager.",
            )

    async def endpoints(self, deadline: Deadline) -> Endpoints:
        if self.known_endpoints is None:
            self.known_endpoints = await self._discover(deadline)
        return self.known_endpoints

    async def get(self, url: str, deadline: Deadline, token: str | None = None) -> Reply:
        request = Request("GET", url, max_reply_bytes=_MAX_REPLY_BYTES)
        return await self.http.send(request, deadline, token)

    async def tokens(self, grant: Mapping[str, str], deadline: Deadline) -> UpstreamTokens:
        """Redeem a code or a refresh token. Raises Unauthenticated if that is dead."""
        self.require_settings()
        asked_at = clock.now()
        request = self._token_request(await self.endpoints(deadline), grant)
        reply = await self.http.send(request, deadline)
        if 300 <= reply.status < 500 and reply.status not in (408, 429):
            raise self._rejection(reply)
        given = reply.decoded(_TokenReply)
        expires_at = asked_at + (given.expires_in or _USUAL_TOKEN_SECONDS)
        # An issuer that does not rotate refresh tokens sends no new one.
        refresh = given.refresh_token or grant.get("refresh_token")
        return UpstreamTokens(given.access_token, refresh, given.id_token, expires_at)

    async def log_out(self, access_token: str, deadline: Deadline) -> int | None:
        """Free the licence seat that a session holds. It is free if the status is LOGGED_OUT."""
        if self.logout_url is None:
            return None
        request = Request("POST", self.logout_url, content=b"")
        with suppress(UpstreamFailure):
            return (await self.http.send(request, deadline, access_token)).status
        return None

    def _secret(self) -> str:
        return self.secret().strip()

    def _token_request(self, endpoints: Endpoints, grant: Mapping[str, str]) -> Request:
        headers = {"Content-Type": "application/x-www-form-urlencoded"}
        form, secret = {**grant, **self.token_params}, self._secret()
        if secret == _PUBLIC_CLIENT:
            form["client_id"] = self.client_id
        elif "client_secret_post" in endpoints.token_endpoint_auth_methods_supported:
            form |= {"client_id": self.client_id, "client_secret": secret}
        else:
            pair = f"{quote_plus(self.client_id)}:{quote_plus(secret)}"
            headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
        return Request(
            "POST",
            endpoints.token_endpoint,
            headers,
            urlencode(form).encode(),
            # A repeat costs nothing: if the first try spent the token, it is lost either way.
            idempotent=True,
            max_reply_bytes=_MAX_REPLY_BYTES,
        )

    def _rejection(self, reply: Reply) -> Exception:
        # Only the code and number are passed on, because a description may quote what we sent.
        found = re.search(rb'"error"\s*:\s*"(\w{1,60})"', reply.body)
        code = found[1].decode() if found else f"HTTP {reply.status}"
        number = error_number(reply.body.decode(errors="replace"))
        problem = f"{self.http.system} refused to give tokens ({f'{code} {number}'.strip()})."
        # Acumatica does not always call a dead refresh token `invalid_grant`, and Auth0 sends 403.
        # An issuer that numbers its errors does, so its other codes are about our request.
        vague = reply.status == 400 and code not in REGISTRATION_FAULTS and not number
        if code in _USER_MUST_ACT or vague:
            return Unauthenticated(problem)
        return misconfigured(
            problem,
            f"The administrator must check {self.prefix}_CLIENT_ID, {self.prefix}_CLIENT_SECRET "
            "and the scopes. The secret may have expired.",
        )

    async def _discover(self, deadline: Deadline) -> Endpoints:
        reply = await self.get(f"{self.url}/.well-known/openid-configuration", deadline)
        if 300 <= reply.status < 500 and reply.status != 429:
            raise self._wrong_issuer(f"has no discovery document (HTTP {reply.status})")
        found = reply.decoded(Endpoints)
        if found.issuer.rstrip("/") != self.url:
            raise self._wrong_issuer(f"calls itself {found.issuer[:200]}")
        urls = found.authorization_endpoint, found.token_endpoint
        try:
            for url in filter(None, (*urls, found.jwks_uri, found.userinfo_endpoint)):
                checked_base_url(url.partition("?")[0])
        except ValueError:
            raise self._wrong_issuer("lists an endpoint that is not HTTPS") from None
        return found

    def _wrong_issuer(self, fault: str) -> Refusal:
        action = f"The administrator must check {self.prefix}_OIDC_ISSUER."
        return misconfigured(f"The issuer at {self.url} {fault}.", action)


def error_number(text: str) -> str:
    """What an administrator can look up in the issuer's documentation, if the text has one."""
    found = _ERROR_NUMBER.search(text)
    return found[0] if found else ""
