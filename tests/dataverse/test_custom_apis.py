from tests.dataverse.conftest import on_both_servers, pages


@on_both_servers
def test_an_api_comes_with_its_binding_plug_in_and_signature(dataverse):
    unbound, bound = dataverse.admin.call("list_custom_apis")["customApis"]
    assert bound == {
        "uniqueName": "acme_ScoreAccount",
        "name": "ScoreAccount",
        "displayName": "Score account",
        "description": None,
        "binding": "entity:account",
        "kind": "function",
        "private": False,
        "pluginType": "Acme.Plugins.ScoreAccount",
        "parameters": [
            {
                "uniqueName": "Peer",
                "type": "EntityReference",
                "optional": False,
                "table": "account",
            },
            {"uniqueName": "Since", "type": "DateTime", "optional": True, "table": None},
        ],
        "properties": [{"uniqueName": "Score", "type": "Integer", "table": None}],
    }
    assert (unbound["binding"], unbound["kind"], unbound["pluginType"]) == (
        "global",
        "action",
        None,
    )
    assert dataverse.admin.call("list_custom_apis", name="ACME_scoreaccount")["customApis"] == [
        bound
    ]
    assert dataverse.admin.call("list_custom_apis", name="acme_Score") == {"customApis": []}


def test_nine_hundred_apis_are_all_listed_and_no_url_grows(dataverse):
    org = dataverse.org
    org.max_page_size = 500
    dataverse.restart(MAX_RESULT_CHARS="150000")
    for number in range(900):
        plug_in = org.insert("plugintype", typename=f"Type{number}")
        api = org.insert("customapi", uniquename=f"big_Api{number:03}", plugintypeid=plug_in)
        org.insert("customapirequestparameter", customapiid=api, uniquename=f"In{number}", type=99)

    results = pages(dataverse.admin, "list_custom_apis", search="big")

    assert len(results) > 1
    assert [
        (api["pluginType"], api["parameters"][0]["uniqueName"], api["parameters"][0]["type"])
        for page in results
        for api in page["customApis"]
    ] == [(f"Type{number}", f"In{number}", "99") for number in range(900)]
    assert max(len(request.target) for request in dataverse.wire.requests) < 500


def test_the_list_fails_without_read_access_to_apis_or_to_plug_in_types(dataverse):
    assert "prvReadCustomAPI" in dataverse.guest.refusal("list_custom_apis")["problem"]
    tables = ("CustomAPI", "CustomAPIRequestParameter", "CustomAPIResponseProperty")
    dataverse.org.users["guest"].privileges = {f"prvRead{table}" for table in tables}
    for name in (None, "acme_CloseMonth"):
        refusal = dataverse.guest.refusal("list_custom_apis", name=name)
        assert "prvReadPluginType" in refusal["problem"]
