"""How a client without a token finds out where to sign in."""

from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import urlsplit

import httpx
import httpx2
from mcp.client.oauth import Challenge

from askgate.auth.audiences import METADATA_PATH
from askgate.settings import checked_base_url
from askgate_cli.doctor.checks import Check
from askgate_cli.doctor.remote import GREETING, Remote, json_object, unexpected
from askgate_cli.doctor.report import Failure, Report

Mode = Literal["oauth", "bearer"]

_HEADER = "www-authenticate"
_SERVER_PATH = "/.well-known/oauth-authorization-server"
_ROUTE_FIX = (
    "Let /.well-known/* on this host reach askgate's oauth function. Use the $default stage or a "
    "custom domain without a base path, and check that the oauth function starts."
)
BEARER_FIX = "In bearer mode, put the upstream system's token in ASKGATE_TOKEN."
_OWN_SERVER_FIX = "Let askgate's oauth function answer at this path, and not another provider."


@dataclass(frozen=True)
class Discovered:
    """How an endpoint signs clients in. `server` is a sound authorization server's metadata."""

    mode: Mode
    server: dict[str, Any] | None = None


def discover(remote: Remote, report: Report, *, has_token: bool) -> Discovered:
    response = remote.post(Check.ENDPOINT, "initialize", GREETING)
    if "result" in json_object(response):
        raise Failure(
            Check.ENDPOINT,
            "It answers without a token, which askgate never does.",
            "Check that this URL is askgate's, and that no proxy adds a token for everybody.",
            status=response.status_code,
        )
    if response.status_code != 401:
        raise unexpected(Check.ENDPOINT, response)
    report.ok(Check.ENDPOINT, "It asks for a token (HTTP 401).")
    _check_get(remote, report)

    challenge = _challenge(response, report)
    named = challenge.resource_metadata_url if challenge else None
    parts = urlsplit(remote.url)
    root = f"{parts.scheme}://{parts.netloc}{METADATA_PATH}"
    if not named and remote.send(Check.DISCOVERY, "GET", root + parts.path).status_code != 200:
        if challenge is None and not has_token:
            problem = "Neither a header nor /.well-known tells a client where to sign in."
            raise Failure(Check.DISCOVERY, problem, f"{_ROUTE_FIX} {BEARER_FIX}")
        finding = "Bearer. It offers no sign-in, so clients must send the upstream's token."
        report.ok(Check.MODE, finding)
        return Discovered("bearer")

    issuers = []
    if named:
        issuers.append(_issuer(remote, report, Check.DISCOVERY_BY_HEADER, named))
    issuers.append(_issuer(remote, report, Check.DISCOVERY_WITHOUT_HEADER, root + parts.path))
    if remote.send(Check.DISCOVERY_AT_ROOT, "GET", root).status_code != 200:
        problem = f"There is nothing at {root}, where clients that ignore the path look."
        report.warn(Check.DISCOVERY_AT_ROOT, problem, _ROUTE_FIX)
    named_issuers = dict.fromkeys(filter(None, issuers))
    servers = [_authorization_server(remote, report, issuer) for issuer in named_issuers]
    return Discovered("oauth", servers[0] if servers else None)


def _check_get(remote: Remote, report: Report) -> None:
    """Clients try to open a stream. Lambda would hold it, and bill it, until the timeout."""
    try:
        with remote.http.stream(
            "GET", remote.url, headers={"Accept": "text/event-stream"}
        ) as reply:
            answer = f"HTTP {reply.status_code}"
    except httpx.HTTPError:
        answer = "no answer"
    if answer != "HTTP 405":
        fix = "Let GET reach askgate, which answers 405. Clients then stop asking for a stream."
        report.warn(Check.STREAM, f"A request for a stream got {answer}.", fix)


def _challenge(response: httpx.Response, report: Report) -> Challenge | None:
    check = Check.CHALLENGE_HEADER
    names = sorted((name for name in response.headers if name.endswith(_HEADER)), key=len)
    fix = (
        "A gateway or proxy in front of askgate does this. Let it pass the header on if you can. "
        "Until then, clients depend on discovery without the header."
    )
    if not names:
        report.warn(check, "The 401 has no WWW-Authenticate.", fix, cause="absent")
        return None
    if names[0] == _HEADER:
        report.ok(check, "WWW-Authenticate arrives under its own name.")
    else:
        problem = f"WWW-Authenticate arrives as {names[0]}, which clients ignore."
        report.warn(check, problem, fix, cause="renamed")
    as_meant = httpx2.Response(401, headers={_HEADER.encode(): response.headers[names[0]].encode()})
    return Challenge.from_response(as_meant, str(response.url))


def _issuer(remote: Remote, report: Report, check: Check, url: str) -> str | None:
    """The authorization server that a protected resource's metadata names."""
    metadata = _document(remote, report, check, url)
    match metadata:
        case None:
            pass
        case {"resource": resource, "authorization_servers": [str(issuer), *_]}:
            if resource == remote.url:
                report.ok(check, f"{url} names this endpoint.")
                return issuer
            problem = f"{url} describes {resource}, and clients refuse any but {remote.url}."
            fix = "Give clients exactly that URL, or set PUBLIC_URL to the address that they use."
            report.fail(check, problem, fix, cause="mismatch")
        case _:
            report.fail(check, f"{url} lacks resource or authorization_servers.", _OWN_SERVER_FIX)
    return None


def _authorization_server(remote: Remote, report: Report, issuer: str) -> dict[str, Any] | None:
    check = Check.AUTHORIZATION_SERVER
    if not _is_safe(report, check, issuer):
        return None
    parts = urlsplit(issuer)
    url = f"{parts.scheme}://{parts.netloc}{_SERVER_PATH}{parts.path.rstrip('/')}"
    metadata = _document(remote, report, check, url)
    if metadata is None:
        return None
    methods = metadata.get("code_challenge_methods_supported")
    needs = {
        f"the issuer {issuer}": metadata.get("issuer") == issuer,
        "authorization_endpoint": metadata.get("authorization_endpoint"),
        "token_endpoint": metadata.get("token_endpoint"),
        "PKCE with S256": isinstance(methods, list) and "S256" in methods,
        "registration_endpoint": metadata.get("registration_endpoint"),
    }
    if lacking := [need for need, met in needs.items() if not met]:
        problem = f"{url} lacks {', '.join(lacking)}. Clients will not sign in."
        report.fail(check, problem, _OWN_SERVER_FIX)
        return None
    report.ok(check, f"{issuer} offers client registration and PKCE with S256.")
    return metadata


def _document(remote: Remote, report: Report, check: Check, url: str) -> dict[str, Any] | None:
    if not _is_safe(report, check, url):
        return None
    response = remote.send(check, "GET", url)
    if response.status_code == 200 and (metadata := json_object(response)):
        return metadata
    problem = f"{url} gave HTTP {response.status_code} and no metadata."
    report.fail(check, problem, _ROUTE_FIX, status=response.status_code)
    return None


def _is_safe(report: Report, check: Check, url: str) -> bool:
    try:
        checked_base_url(url)
    except ValueError as error:
        problem = f"The server names {url}, which {error}."
        report.fail(check, problem, "Correct PUBLIC_URL.", cause="unsafe_url")
        return False
    return True
