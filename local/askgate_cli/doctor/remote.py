"""Requests to the server under test. They show the wire, which the official client hides."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx

from askgate import __version__
from askgate_cli.doctor.checks import Check
from askgate_cli.doctor.facts import Facts
from askgate_cli.doctor.report import Failure

HANDSHAKE = "2025-11-25"
STATELESS = "2026-07-28"
# Longer than API Gateway's own limit, whose answer says more.
TIMEOUT_SECONDS = 40
GREETING = {
    "protocolVersion": HANDSHAKE,
    "capabilities": {},
    "clientInfo": {"name": "askgate doctor", "version": __version__},
}

_URL_FIX = (
    "Use a URL from the stack's outputs, which ends in /mcp, /mcp/TOOLSET, /api/mcp/TOOLSET or "
    "/dataverse/mcp and has no stage such as /prod. Check that its family is on."
)
_FIXES = {
    401: "Sign in again. In bearer mode the token is the upstream system's own. In oauth mode it "
    "is askgate's, and good for one endpoint only.",
    403: "Check this user's rights, and any firewall in front of askgate.",
    404: _URL_FIX,
    421: "Use the address in PUBLIC_URL, or correct that setting.",
    429: "Wait a minute, and run this again.",
}
_SERVER_FIX = "Read the function's log. If it does not start, the log names the setting at fault."


@dataclass(frozen=True)
class Remote:
    """`url` is the endpoint as the operator typed it, since clients compare it as typed."""

    http: httpx.Client
    url: str

    def send(self, check: Check, method: str, url: str, **options: Any) -> httpx.Response:
        try:
            return self.http.request(method, url, **options)
        except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
            raise Failure(
                check,
                f"No answer came from {url} ({str(error) or type(error).__name__}).",
                "Check the address, its DNS record and certificate, and this machine's proxy.",
                cause="no_answer",
            ) from None

    def post(
        self,
        check: Check,
        method: str,
        params: dict[str, Any],
        token: str | None = None,
        revision: str = HANDSHAKE,
        headers: dict[str, str] | None = None,
    ) -> httpx.Response:
        headers = {
            **(headers or {}),
            "Accept": "application/json, text/event-stream",
            "MCP-Protocol-Version": revision,
            **({"Authorization": f"Bearer {token}"} if token else {}),
        }
        if revision == STATELESS:
            headers["Mcp-Method"] = method
            meta = {"protocolVersion": revision, "clientCapabilities": {}}
            params = {
                **params,
                "_meta": {f"io.modelcontextprotocol/{key}": value for key, value in meta.items()},
            }
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return self.send(check, "POST", self.url, json=message, headers=headers)

    def result(
        self,
        check: Check,
        method: str,
        params: dict[str, Any],
        token: str,
        revision: str = HANDSHAKE,
    ) -> dict[str, Any]:
        response = self.post(check, method, params, token, revision)
        result = json_object(response).get("result")
        if response.status_code != 200 or not isinstance(result, dict):
            raise unexpected(check, response)
        return result


def json_object(response: httpx.Response) -> dict[str, Any]:
    """Empty if the body is anything else."""
    with suppress(ValueError, RecursionError):
        if isinstance(body := response.json(), dict):
            return body
    return {}


def unexpected(check: Check, response: httpx.Response) -> Failure:
    """askgate's own refusals say what is wrong and what to do. Others get the usual causes."""
    status, body = response.status_code, json_object(response)
    if response.has_redirect_location:
        problem = f"HTTP {status} leads to {response.headers['location']}."
        fix = "Use the final URL. Not every client follows a redirect."
        return Failure(check, problem, fix, status=status)
    error = body.get("error")
    said = body.get("problem") or (error if isinstance(error, dict) else body).get("message")
    problem = f"The server answered HTTP {status}" + (
        f": {said}" if said else " and no MCP result."
    )
    usual = _SERVER_FIX if status >= 500 else _FIXES.get(status, _URL_FIX)
    facts: Facts = (
        {"status": status, "code": error} if isinstance(error, str) else {"status": status}
    )
    return Failure(check, problem, str(body.get("actionRequired") or usual), **facts)
