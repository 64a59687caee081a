import asyncio
import html
import re

import pytest

from askgate.auth.acumatica_access import inquiries_root
from askgate.auth.identity import Credential
from askgate.auth.sign_in import SignInAuthenticator
from askgate.deadline import Deadline
from askgate.settings import Settings
from askgate.state.platform import Platform
from askgate_cli.gateway import aws, template
from askgate_sandbox.identity import IdentityProvider
from askgate_sandbox.wire import Wire
from tests.support.acumatica import RUN
from tests.support.mcp import McpClient
from tests.support.sign_in import OauthClient
from tests.support.stack import ORIGIN
from tests.toolsets.files import inquiry, write

TOKEN_ENDPOINT = "/connect/token"
CANARY = "/MCPAccess"


class Site:
    """A stack that signs users in to a sandbox Acumatica."""

    def __init__(self, stack, erp, wire):
        self.stack, self.erp, self.identity, self.wire = stack, erp, erp.identity, wire
        self.restart()

    def restart(self, **settings):
        """Cold containers, which clients made from now on reach."""
        self.settings = {**self.erp.settings(), **settings}
        self.oauth = self.stack.start("OauthFunction", **self.settings)
        self._acumatica = None

    def client(self, path="/mcp", **details):
        return OauthClient(self.oauth.http(), path, **details)

    def mcp(self, tokens, path="/mcp"):
        self._acumatica = self._acumatica or self.stack.start("AcumaticaFunction", **self.settings)
        return McpClient(self._acumatica.http(), path, tokens and tokens["access_token"])

    @property
    def platform(self):
        function = template.functions()["AcumaticaFunction"]
        variables = aws.function_variables(function, self.stack.refs, {})
        return Platform(Settings.read(variables | {"OAUTH_FUNCTION": "OauthFunction"}))

    def caller(self, tokens, path="/mcp"):
        """What a tool would be told about the holder of these tokens."""
        root = inquiries_root(self.settings["ACUMATICA_URL"], self.settings["ACUMATICA_TENANT"])
        authenticator = SignInAuthenticator(self.platform, "acumatica", root)
        credential = Credential(tokens["access_token"], ORIGIN, path)
        return asyncio.run(authenticator.authenticate(credential, Deadline.after(5)))

    def accepts(self, tokens):
        status = self.mcp(tokens).post("tools/list").status_code
        assert status in (200, 401)
        return status == 200

    def vendors(self, tokens):
        """The HTTP response to a call that reaches Acumatica."""
        call = {"name": RUN, "arguments": {"inquiryName": "Vendors"}}
        return self.mcp(tokens).post("tools/call", call)

    def answers(self, tokens):
        response = self.vendors(tokens)
        return response.status_code == 200 and not response.json()["result"].get("isError")


@pytest.fixture(autouse=True)
def _toolsets(stack, tmp_path):
    """/mcp/sales and /api/mcp/crm, since nobody can sign in to a toolset that does not exist."""
    files = {
        "queries/orders.json": inquiry(),
        "mcps/sales.json": {"tools": [{"key": "orders", "name": "orders"}]},
        "mcps/crm.json": {"tools": []},
    }
    stack.settings["TOOLSETS_DIR"] = str(write(tmp_path / "toolsets", files))


@pytest.fixture
def site(stack, erp, wire):
    return Site(stack, erp, wire)


@pytest.fixture
def issuer(host, request):
    """An OpenID Connect issuer, with `wire` in front of it and the `settings` that name it."""
    listener = host("issuer")
    claims = {"ana": {"sub": "id|1", "email": "Ana@example.com", "groups": ["admins"]}, "cy": {}}
    issuer = IdentityProvider(listener.url, claims, flavour=getattr(request, "param", "oidc"))
    issuer.wire = listener.app = Wire(issuer.app)
    issuer.settings = {
        "QUERIES_OIDC_ISSUER": issuer.issuer,
        "QUERIES_CLIENT_ID": issuer.client_id,
        "QUERIES_CLIENT_SECRET": issuer.client_secret,
    }
    return issuer


@pytest.fixture
def queries(stack, issuer):
    def client(**settings):
        oauth = stack.start("OauthFunction", **issuer.settings | settings)
        return OauthClient(oauth.http(), "/api/mcp/crm")

    return client


@pytest.fixture
def caller(stack, issuer):
    """Who the queries function takes the holder of some tokens to be."""
    variables = aws.function_variables(template.functions()["QueriesFunction"], stack.refs, {})
    platform = Platform(Settings.read(variables))
    authenticator = SignInAuthenticator(platform, "queries", issuer.issuer)

    def caller(tokens, path="/api/mcp/crm"):
        credential = Credential(tokens["access_token"], ORIGIN, path)
        return asyncio.run(authenticator.authenticate(credential, Deadline.after(5)))

    return caller


def error_of(response):
    return response.status_code, response.json()["error"]


def text_of(page):
    """What a person reads."""
    assert page.headers["content-type"].startswith("text/html"), page.text
    body = page.text.partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", "", body)).split())
