"""The recipes of docs/sign-in.md, against the sandbox's imitation of each issuer."""

import html
import re

import httpx
import pytest
from starlette.responses import JSONResponse

from askgate_oauth.upstream.issuer_kinds import kind_of
from askgate_sandbox.stack9 import TOOLSETS_DIR, Stack9Sandbox
from tests.oauth.conftest import TOKEN_ENDPOINT, error_of, text_of
from tests.support.files import PROJECT
from tests.support.mcp import McpClient
from tests.support.sign_in import access_token, granted

NAMESPACED = "https://example.com/groups"
RECIPES = {
    "entra": {"QUERIES_SCOPES": "openid profile email offline_access API_ID/.default"},
    "okta": {"QUERIES_SCOPES": "openid profile email offline_access groups"},
    "auth0": {"QUERIES_GROUPS_CLAIM": NAMESPACED},
    "google": {"QUERIES_GROUPS_CLAIM": "hd"},
    "cognito": {"QUERIES_GROUPS_CLAIM": "cognito:groups"},
}
at_entra = pytest.mark.parametrize("issuer", ["entra"], indirect=True)


@pytest.mark.parametrize(("issuer", "kind"), [(k, k) for k in RECIPES], indirect=["issuer"])
def test_a_recipe_signs_in_with_groups_and_stays_signed_in(queries, issuer, caller, advance, kind):
    page = (PROJECT / "docs" / "sign-in.md").read_text(encoding="utf-8")
    assert all(f"{name}={value}\n" in page for name, value in RECIPES[kind].items())
    issuer.claims["ana"] |= {NAMESPACED: ["admins"], "hd": "admins"}
    client = queries(QUERIES_ISSUER_KIND=kind, **RECIPES[kind])

    tokens = client.sign_in("ana")
    for _ in range(2):
        advance(3700)
        tokens = granted(client.refresh(tokens))

    assert (caller(tokens).groups, caller(tokens).groups_problem) == ({"admins"}, "")
    issuer.end_sessions_of("ana")
    advance(3700)
    assert error_of(client.refresh(tokens)) == (400, "invalid_grant")


@pytest.mark.parametrize(
    ("issuer", "kind", "advice"),
    [
        ("okta", "okta", "add groups to QUERIES_SCOPES"),
        ("auth0", "auth0", "namespaced"),
        ("google", "google", "Google sends no groups"),
        ("cognito", "cognito", "cognito:groups"),
    ],
    indirect=["issuer"],
)
def test_a_missing_claim_is_reported_with_that_issuers_remedy(queries, caller, log, kind, advice):
    found = caller(queries(QUERIES_ISSUER_KIND=kind).sign_in("ana"))

    (line,) = (line for line in log if line["message"] == "groups_claim")
    assert (found.groups, line["outcome"], line["user"]) == (set(), "missing", "id|1")
    assert advice in found.groups_problem == line["problem"]


@at_entra
def test_an_overflowed_claim_is_shown_to_the_user_and_logged(queries, issuer, caller, advance, log):
    issuer.claims["ana"]["groups"] = [f"group {number}" for number in range(201)]
    client = queries(**RECIPES["entra"])

    page = client.callback("ana")
    advance(300)
    onward = httpx.URL(html.unescape(re.search('href="([^"]*)"', page.text)[1]))
    tokens = granted(client.redeem(onward.params["code"]))

    assert "too many groups" in text_of(page)
    assert "too many groups" in caller(tokens).groups_problem
    assert [line["outcome"] for line in log if line["message"] == "groups_claim"] == ["overflowed"]
    issuer.claims["ana"]["groups"] = ["admins"]
    assert caller(granted(client.refresh(tokens))).groups_problem == ""


@at_entra
def test_a_request_that_entra_faults_shows_its_number_and_ends_no_sign_in(queries, log):
    mistaken, mended = (queries(QUERIES_ISSUER_KIND=kind) for kind in ("oidc", "entra"))
    tokens = mistaken.sign_in("ana")

    response = mistaken.refresh(tokens)

    assert response.status_code == 503
    assert "AADSTS90009" in response.json()["error_description"]
    assert "AADSTS90009" in log[-1]["problem"]
    mistaken.http = mended.http
    assert granted(mistaken.refresh(tokens))


@at_entra
def test_an_error_page_shows_the_number_and_nothing_else_that_the_issuer_said(queries, issuer):
    text = text_of(queries(QUERIES_CLIENT_SECRET="old").callback("ana"))
    assert "(invalid_client AADSTS7000215)" in text
    assert "Trace ID" not in text
    issuer.wire.fail(TOKEN_ENDPOINT, JSONResponse({"errorCode": "E0000022"}, 405))
    assert "(HTTP 405 E0000022)" in text_of(queries().callback("ana"))


@pytest.mark.parametrize("issuer", ["google"], indirect=True)
def test_a_scope_that_the_issuer_rejects_is_for_the_administrator(queries):
    client = queries()
    text = text_of(client.http.get(httpx.get(client.approve()).headers["location"]))
    assert "refused askgate's request (invalid_scope)" in text
    assert "administrator must check" in text


@pytest.mark.parametrize("issuer", ["google"], indirect=True)
def test_google_may_name_itself_without_the_scheme(queries, issuer):
    issuer.id_token_overrides = {"iss": "accounts.google.com"}
    assert queries(QUERIES_ISSUER_KIND="Google").sign_in("ana")


@pytest.mark.parametrize(
    ("url", "kind"),
    [
        ("https://login.microsoftonline.com/1234/v2.0", "entra"),
        ("https://login.microsoftonline.us/1234/v2.0", "entra"),
        ("https://acme.okta.com/oauth2/default", "okta"),
        ("https://acme.eu.auth0.com", "auth0"),
        ("https://accounts.google.com", "google"),
        ("https://cognito-idp.eu-west-1.amazonaws.com/eu-west-1_AbC", "cognito"),
        ("https://accounts.google.com.example.com", "oidc"),
    ],
)
def test_an_issuer_is_known_by_its_address(url, kind):
    assert kind_of(url, "openid") == kind


def test_the_list_of_tools_and_a_refused_call_say_that_the_groups_did_not_arrive(stack, host):
    server = host("stack9 without groups")
    crm = Stack9Sandbox(server.url)
    server.app = crm.app
    stack.settings = crm.settings() | {"TOOLSETS_DIR": str(TOOLSETS_DIR)}
    path, oauth = (
        "/api/mcp/support_readonly",
        stack.start("OauthFunction", QUERIES_GROUPS_CLAIM="x"),
    )
    bob = McpClient(
        stack.start("QueriesFunction").http(), path, access_token(oauth.http(), path, "bob")
    )

    assert "The issuer sent no claim x" in bob.refusal("getcustomers")["groupsProblem"]
    (stand_in,) = bob.request("tools/list")["tools"]
    assert "The issuer sent no claim x" in stand_in["description"]
    assert "The issuer sent no claim x" in bob.call(stand_in["name"])["groupsProblem"]
