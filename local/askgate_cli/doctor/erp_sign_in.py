"""The operator's own Acumatica token. askgate never hands out the ones that it holds."""

import asyncio
import sys
import threading
import time
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

from askgate.codes import Code
from askgate.deadline import Deadline
from askgate.errors import Refusal, Unauthenticated
from askgate.upstream import Request, Upstream
from askgate_cli.doctor.checks import Check
from askgate_cli.doctor.remote import TIMEOUT_SECONDS
from askgate_cli.doctor.report import Failure, Report
from askgate_oauth.steps import OauthError
from askgate_oauth.upstream.acumatica import acumatica_issuer
from askgate_oauth.upstream.issuer import LOGGED_OUT
from askgate_oauth.upstream.login import Login

WAIT_SECONDS = 300
_CHECK = Check.ACUMATICA_SIGN_IN
# Without offline_access, so that nothing outlives the run.
_SCOPES = "api openid profile"


@dataclass(frozen=True)
class Credentials:
    """Either a `token`, or a connected application through which to get one."""

    client_id: str
    port: int
    client_secret: str = field(repr=False)
    token: str = field(repr=False)

    @property
    def redirect_uri(self) -> str:
        return f"http://127.0.0.1:{self.port}/callback"

    @property
    def how_to_complete(self) -> str:
        lacking = "ACUMATICA_CLIENT_ID and " * (not self.client_id) + "ACUMATICA_CLIENT_SECRET"
        return (
            f"Set {lacking} in your shell to sign in through the browser, or put an Acumatica "
            "access token in ACUMATICA_TOKEN."
        )


@asynccontextmanager
async def acumatica_token(
    upstream: Upstream, url: str, credentials: Credentials, report: Report
) -> AsyncIterator[str]:
    """A session opened here is logged out here. A given token's is left to its owner."""
    if credentials.token:
        yield credentials.token
        return
    issuer = acumatica_issuer(
        upstream, url, credentials.client_id, lambda: credentials.client_secret
    )
    await _check_provider(upstream, url)
    token = await _sign_in(Login(issuer, credentials.redirect_uri), credentials.port)
    try:
        yield token
    finally:
        if await issuer.log_out(token, _deadline()) not in LOGGED_OUT:
            problem = "The logout failed, so this run holds an API session of the licence."
            report.warn(
                Check.LICENCE_SEAT, problem, "Wait for it to expire before you run this again."
            )


async def _sign_in(login: Login, port: int) -> str:
    registered = f"Connected Applications (SM303010) must list {login.redirect_uri}."
    try:
        link = await login.link(_SCOPES, {}, _deadline())
        await login.try_link(link, _deadline())
        answer = await _answer_from_browser(link, login.state, port, registered)
        code = await login.code(answer, _deadline())
        return (await login.tokens(code, _deadline())).access
    except (OauthError, Unauthenticated) as error:
        fix = f"Check ACUMATICA_CLIENT_ID. {registered}"
        raise Failure(_CHECK, str(error), fix, cause="refused") from None
    except Refusal as refusal:
        if refusal.code not in (Code.MISCONFIGURED, Code.API_LOGIN_LIMIT):
            raise
        raise Failure(_CHECK, refusal.reason, refusal.action, code=refusal.code) from None


def _deadline() -> Deadline:
    return Deadline.after(TIMEOUT_SECONDS)


async def _check_provider(upstream: Upstream, url: str) -> None:
    """Before the browser, where a wrong address would cost a wait of minutes."""
    discovery = Request("GET", f"{url}/identity/.well-known/openid-configuration")
    reply = await upstream.send(discovery, _deadline())
    if reply.status != 200:
        raise Failure(
            _CHECK,
            f"{discovery.url} gave HTTP {reply.status}.",
            "ACUMATICA_URL is the instance's address, with its folder and without a page.",
            status=reply.status,
        )


async def _answer_from_browser(link: str, state: str, port: int, registered: str) -> dict[str, str]:
    answer: dict[str, str] = {}

    class Callback(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            given = dict(parse_qsl(self.path.partition("?")[2]))
            ours = given.get("state") == state
            self.send_response(200 if ours else 404)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            if ours:
                self.wfile.write(b"askgate doctor has its answer. You can close this tab.")
                answer.update(given)

        def log_message(self, format: str, *args: object) -> None:
            """The request line holds the code."""

    try:
        server = ThreadingHTTPServer(("127.0.0.1", port), Callback)
    except OSError as error:
        problem = f"Cannot listen on port {port}: {error.strerror}."
        fix = "Give another --redirect-port, and register its redirect URI too."
        raise Failure(_CHECK, problem, fix, cause="port_in_use") from None
    print(f"Sign in to Acumatica at {link}\n{registered}", file=sys.stderr)
    with server:
        # Some browsers return only when they are closed.
        threading.Thread(target=webbrowser.open, args=(link,), daemon=True).start()
        server.timeout, give_up_at = 0.1, time.monotonic() + WAIT_SECONDS
        while not answer and time.monotonic() < give_up_at:
            await asyncio.to_thread(server.handle_request)
    if not answer:
        problem = "The browser did not come back."
        fix = f"Check ACUMATICA_CLIENT_ID. {registered}"
        raise Failure(_CHECK, problem, fix, cause="no_answer")
    return answer
