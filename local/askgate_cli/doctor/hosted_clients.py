"""What Claude and ChatGPT send from their makers' servers, as public reports describe it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from askgate.settings import LOOPBACK_HOSTS
from askgate_cli.doctor.checks import Check
from askgate_cli.doctor.remote import GREETING, Remote, json_object
from askgate_cli.doctor.report import Report

_FRONT_FIX = (
    "Deploy the current askgate, and let any firewall or CDN in front of it pass these headers. "
    "Rules against AI crawlers often stop them."
)
_ASKED_HEADERS = ("authorization", "content-type", "mcp-protocol-version")


@dataclass(frozen=True)
class HostedClient:
    """A client that runs on its maker's servers. `document` is its metadata, if one for all."""

    name: Check
    sign_in: Check
    origin: str
    user_agent: str
    redirect_uri: str
    document: str | None = None


CLIENTS = (
    HostedClient(
        Check.CLAUDE,
        Check.CLAUDE_SIGN_IN,
        "https://claude.ai",
        "Claude-User",
        "https://claude.ai/api/mcp/auth_callback",
        "https://claude.ai/oauth/mcp-oauth-client-metadata",
    ),
    HostedClient(
        Check.CHATGPT,
        Check.CHATGPT_SIGN_IN,
        "https://chatgpt.com",
        "openai-mcp/1.0.0",
        "https://chatgpt.com/connector_platform_oauth_redirect",
    ),
)


def check_requests(remote: Remote, report: Report) -> None:
    for client in CLIENTS:
        headers = {"Origin": client.origin, "User-Agent": client.user_agent}
        sent = f"Origin {client.origin} and User-Agent {client.user_agent}"
        status = remote.post(client.name, "initialize", GREETING, headers=headers).status_code
        if status != 401:
            problem = f"A call with {sent} gets HTTP {status} and not 401, so it cannot connect."
            report.warn(client.name, problem, _FRONT_FIX, status=status)
        elif not _passes_preflight(remote, client, headers):
            problem = f"A preflight from {client.origin} is refused, so its pages cannot call."
            fix = f"Let OPTIONS reach askgate. {_FRONT_FIX}"
            report.warn(client.name, problem, fix, cause="preflight_refused")
        else:
            report.ok(client.name, f"A call with {sent} is asked for a token.")


def _passes_preflight(remote: Remote, client: HostedClient, headers: Mapping[str, str]) -> bool:
    asking = {
        "Access-Control-Request-Method": "POST",
        "Access-Control-Request-Headers": ", ".join(_ASKED_HEADERS),
    }
    reply = remote.send(client.name, "OPTIONS", remote.url, headers={**headers, **asking})
    allowed = reply.headers.get("access-control-allow-headers", "").lower()
    return (
        reply.is_success
        and reply.headers.get("access-control-allow-origin") in (client.origin, "*")
        and all(name in allowed for name in _ASKED_HEADERS)
    )


def check_first_steps(remote: Remote, server: Mapping[str, Any], report: Report) -> None:
    """Each client's sign-in, as far as it goes without a person. `server` is its metadata."""
    uses_documents = server.get("client_id_metadata_document_supported") is True
    for client in CLIENTS:
        check = client.sign_in
        if not _registers(remote, server, client, check, report):
            continue
        if not (uses_documents and client.document and _is_hosted(remote.url)):
            report.ok(check, "It can register, with its own redirect URI.")
        elif (status := _consent_status(remote, server, client, check)) == 200:
            report.ok(check, "It can register, and the stack can fetch its metadata document.")
        else:
            report.warn(
                check,
                f"With its metadata document as client ID, the consent page gives HTTP {status}.",
                f"If the oauth function's log says that {client.document} could not be fetched, "
                "set OAUTH_CLIENT_DOCUMENTS=false. Clients then register instead.",
                status=status,
            )


def _is_hosted(url: str) -> bool:
    """A stack on this machine would prove nothing about the addresses of AWS."""
    return urlsplit(url).hostname not in LOOPBACK_HOSTS


def _registers(
    remote: Remote, server: Mapping[str, Any], client: HostedClient, check: Check, report: Report
) -> bool:
    metadata = {
        "client_name": f"askgate doctor, as {client.name}",
        "redirect_uris": [client.redirect_uri],
        "grant_types": ["authorization_code", "refresh_token"],
        "token_endpoint_auth_method": "none",
    }
    url, headers = str(server["registration_endpoint"]), {"User-Agent": client.user_agent}
    reply = remote.send(check, "POST", url, json=metadata, headers=headers)
    if not reply.is_success:
        said = json_object(reply).get("error_description", "")
        host = urlsplit(client.redirect_uri).hostname
        report.warn(
            check,
            f"Its registration gets HTTP {reply.status_code}. {said}",
            f"If {client.name} should connect, add {host} to OAUTH_REDIRECT_HOSTS.",
            cause="refused",
            status=reply.status_code,
        )
    return reply.is_success


def _consent_status(
    remote: Remote, server: Mapping[str, Any], client: HostedClient, check: Check
) -> int:
    asked = {
        "response_type": "code",
        "client_id": client.document,
        "redirect_uri": client.redirect_uri,
        "resource": remote.url,
        # Nobody will consent, so no verifier is needed.
        "code_challenge": "A" * 43,
        "code_challenge_method": "S256",
    }
    return remote.send(
        check, "GET", str(server["authorization_endpoint"]), params=asked
    ).status_code
