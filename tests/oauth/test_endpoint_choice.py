"""A client that sends no `resource`, as Copilot Studio is reported not to."""

import html
import re

import httpx
import pytest

from askgate_cli.demo.browser import press
from tests.oauth.conftest import text_of
from tests.support.sign_in import OauthClient, answer_in, granted, log_in_upstream
from tests.support.stack import ORIGIN

CONNECTOR = "https://global.consent.azure-apim.net/redirect/askgate-5f1a"


@pytest.fixture
def copilot(site, issuer):
    site.restart(**issuer.settings, ACUMATICA_ENTITIES="Customer")
    http = site.oauth.http()
    registered = http.post("/register", json={"redirect_uris": [CONNECTOR]}).json()
    client = OauthClient(http, client_id=registered["client_id"])
    client.credentials["client_secret"] = registered["client_secret"]
    asked = {"resource": None, "scope": registered["scope"], "redirect_uri": CONNECTOR}
    client.page = client.authorize(**asked, state='a&b="<é>')
    return client


def follow(client, page, words):
    (link,) = re.findall(rf'href="([^"]*)">{words}', page.text)
    return client.http.get(html.unescape(link))


def paste(client, page, address):
    hidden = re.findall(r'type="hidden" name="([^"]*)" value="([^"]*)"', page.text)
    params = {name: html.unescape(value) for name, value in hidden}
    return client.http.get("/authorize", params=params | {"endpoint": address})


def allowed(client, page):
    link = press(client.http, page, "allow").headers["location"]
    answer = answer_in(client.http.get(log_in_upstream(link, "ana")))
    assert answer["state"] == 'a&b="<é>'
    return granted(client.redeem(answer["code"], redirect_uri=CONNECTOR))


def test_the_user_chooses_and_is_then_asked_about_that_endpoint_alone(site, copilot):
    assert "Which address did you give" in text_of(copilot.page)
    assert "Use your company's saved queries" in text_of(copilot.page)

    form = follow(copilot, copilot.page, "Use Acumatica")
    tokens = allowed(copilot, form)

    assert "saved queries" not in text_of(form)
    assert tokens["scope"] == "acumatica acumatica.records"
    assert site.answers(granted(copilot.refresh(tokens)))


def test_the_user_can_name_a_toolset_and_correct_a_mistake(copilot):
    page = copilot.page
    for wrong in ("https://other.example/mcp", f"{ORIGIN}/dataverse/mcp", ORIGIN, "sales"):
        page = paste(copilot, page, wrong)
        assert "That is not the address of an endpoint" in text_of(page)

    tokens = allowed(copilot, paste(copilot, page, f" {ORIGIN}/mcp/sales/ "))

    assert tokens["scope"] == "acumatica:sales"


def test_the_user_can_cancel(copilot):
    (link,) = re.findall(r'href="([^"]*)">Cancel', copilot.page.text)
    assert httpx.URL(html.unescape(link)).params["error"] == "access_denied"


def test_with_one_family_the_form_comes_first_and_links_to_the_choice(site):
    client = site.client()
    choice = follow(client, client.authorize(resource=None), "I gave the client another address")
    assert "Scope acumatica:sales" in text_of(paste(client, choice, "/mcp/sales"))


def test_a_client_that_named_its_endpoint_leaves_no_choice(site):
    text = text_of(site.client().authorize(endpoint="/mcp/sales"))
    assert "Scope acumatica," in text
    assert "another address" not in text


def test_a_registration_is_told_those_of_its_scopes_that_exist(site):
    for asked, scope in (
        ("openid acumatica:sales dataverse", "acumatica:sales"),
        ([1], "acumatica"),
    ):
        body = {"redirect_uris": [CONNECTOR], "scope": asked}
        assert site.oauth.http().post("/register", json=body).json()["scope"] == scope


@pytest.mark.parametrize("path", ["/mcp/slaes", "/mcp/Sales", "/mcp/crm"])
def test_a_mistyped_toolset_is_named_before_anybody_logs_in(site, path):
    page = site.client(path).authorize()

    assert page.status_code == 404
    assert f"There is no toolset at {path}." in text_of(page)
    assert "Allow" not in text_of(page)


def test_the_bare_origin_names_the_addresses_that_are_on(site):
    http = site.oauth.http()

    page, call = http.get("/", headers={"Accept": "text/html"}), http.post("/", json={})

    assert any(route.takes("GET", "/") for route in site.oauth.function.routes)
    assert text_of(page).endswith(f"Acumatica{ORIGIN}/mcp")
    assert (call.status_code, call.json()["problem"].split()[-1]) == (404, f"{ORIGIN}/mcp.")
