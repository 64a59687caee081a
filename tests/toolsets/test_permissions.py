"""Who sees a Stack9 tool, and who may call it."""

import pytest

from askgate.errors import SettingsError
from tests.support.mcp import McpClient
from tests.support.sign_in import OauthClient, granted
from tests.toolsets.files import OPEN_TO_SUPPORT, get, one_tool, search

FILES = one_tool(search({"$select": ["id"]}))


def screen(key="list", app="crm", **exposure):
    return {f"screens/{key}.json": {"head": {"key": key, "app": app}, **exposure}}


def permissions(**changes):
    return {"permissions.json": OPEN_TO_SUPPORT | changes}


def who_sees_it(crm, files):
    container = crm.start(FILES | files)
    return [login for login in ("ana", "bob", "cy") if crm.client(container, login).tools()]


def test_out_of_reach_is_unlisted_and_an_authorization_error(crm):
    cy = crm.serve(FILES, "cy")

    assert cy.tools() == []
    refusal = cy.refusal("find", invented=1)
    assert refusal["problem"].startswith("Authorization error")
    assert "accepted" not in refusal
    assert cy.refusal("other")["availableTools"] == []
    assert not crm.sent()


@pytest.mark.parametrize(
    "exposure",
    [
        {"listQuery": "q"},
        {"listQuery": "other", "detailQuery": "q"},
        {"formFieldset": {"create": [{"field": "a", "listQuery": "q"}], "update": []}},
        {"formFieldset": {"create": [{"field": "a"}], "update": [{"listQuery": "q"}]}},
        {"queries": [{"name": "lookup", "queryKey": "q"}]},
    ],
)
def test_each_way_of_exposing_a_query_carries_the_screens_permission(crm, exposure):
    assert who_sees_it(crm, screen(**exposure)) == ["ana", "bob"]


def test_a_query_on_no_screen_is_for_administrators_only(crm):
    container = crm.start(FILES | screen(queries=[{"name": "q", "queryKey": "other"}]))
    bob, ana = crm.client(container, "bob"), crm.client(container, "ana")

    assert bob.tools() == []
    assert bob.refusal("find")["error"] == "query_not_exposed"
    assert ana.call("find")["total"] == 47


LEVELS = {"crm": {"Privileged": ["user:bob"], "Public": ["*"]}}


@pytest.mark.parametrize(
    ("files", "logins"),
    [
        (permissions(apps=LEVELS), "ana bob"),
        (permissions(apps=LEVELS, screens={"list": {"q": "Public"}}), "ana bob cy"),
        (permissions(apps=LEVELS, screens={"list": {"q": "Admin"}}), "ana"),
        (permissions(apps=LEVELS, screens={}), "ana"),
        (permissions(apps={"crm": {"Admin": ["user:cy"]}}, screens={}), "ana cy"),
        (permissions(apps={"hr": {"Admin": ["*"]}}), "ana"),
        (
            permissions(apps={"hr": {"Admin": ["user:cy"]}}) | screen("b", "hr", listQuery="q"),
            "ana cy",
        ),
        (permissions(apps={"crm": {" basic ": [" User: cy "]}}), "ana cy"),
        (permissions(apps={"crm": {"Basic": ["user:CY", "user:support"]}}), "ana"),
        (permissions(groups={"support": ["group:temps"], "temps": ["user:cy"]}), "ana bob cy"),
        (permissions(entities={"Customer": ["group:support"]}), "ana bob"),
        (permissions(entities={"customer": ["user:cy"]}), "ana"),
        (permissions(entities={"invoice": ["*"]}), "ana"),
        (permissions(endpoints={"/mcp": ["user:cy"]}), "ana bob"),
        ({"permissions.json": None}, ""),
    ],
)
def test_the_permissions_file_decides_who_sees_the_tool(crm, files, logins):
    assert who_sees_it(crm, files) == logins.split()


def test_the_entity_is_the_paths_first_segment_however_it_is_spelled(crm):
    files = one_tool(get("//%69nvoice/{{id}}")) | permissions(entities={"invoice": ["user:cy"]})
    assert "the entity invoice" in crm.serve(files).refusal("find", id=1)["problem"]


def test_stack9_still_applies_its_own_rights(crm):
    bob = crm.serve(one_tool(search(path="/invoice/search")))
    assert bob.refusal("find")["problem"].startswith("Authorization error: Stack9")


def test_a_change_of_groups_applies_at_the_next_refresh(crm, monkeypatch):
    identity = crm.sandbox.identity
    monkeypatch.setitem(identity.claims, "dee", {"sub": "dee", "groups": ["support"]})
    http, oauth = crm.start(FILES).http(), OauthClient(crm.oauth, "/api/mcp/t")
    tokens = oauth.sign_in("dee")
    assert McpClient(http, "/api/mcp/t", tokens["access_token"]).tools()

    identity.claims["dee"]["groups"] = []
    tokens = granted(oauth.refresh(tokens))

    assert McpClient(http, "/api/mcp/t", tokens["access_token"]).tools() == []


def test_the_function_does_not_start_with_a_faulty_file(crm):
    with pytest.raises(SettingsError, match=r"permissions\.json: line 1, column 2"):
        crm.start(FILES | {"permissions.json": "{,}"})
    with pytest.raises(SettingsError, match="may write"):
        crm.start(one_tool(search(path="/customer")))
