from askgate_sandbox.dataverse.definitions import guid
from tests.dataverse.conftest import on_both_servers

CUSTOMERS = ["account", "contact"]


def found(client, text, **arguments):
    result = client.call("search_records", text=text, **arguments)
    return [(row["table"], row["id"]) for row in result["records"]]


@on_both_servers
def test_rows_are_found_in_several_tables_at_once(dataverse):
    shop = dataverse.org.insert("account", name="Holt & Sons")
    assert found(dataverse.admin, " HOLT ") == [shop, ("contact", guid("Mia Holt"))]
    assert found(dataverse.admin, "o'neil &") == [("account", guid("Elm & O'Neil"))]


def test_every_word_must_occur_in_one_of_the_quick_find_columns(dataverse):
    result = dataverse.seller.call("search_records", text="leeds mills", tables=CUSTOMERS)
    alder = {"table": "account", "id": guid("Alder Mills"), "name": "Alder Mills"}
    assert result == {
        "records": [alder | {"accountnumber": "C00002", "address1_city": "Leeds"}],
        "moreRecords": False,
        "searched": {
            "account": ["name", "accountnumber", "telephone1", "address1_city"],
            "contact": ["fullname", "emailaddress1"],
        },
    }


def test_without_quick_find_views_the_result_says_that_only_names_were_searched(dataverse):
    dataverse.org.tables["savedquery"].rows.clear()
    result = dataverse.admin.call("search_records", text="leeds", tables=["account"])
    assert (result["records"], result["searched"]) == ([], {"account": ["name"]})


@on_both_servers
def test_wildcards_are_plain_text(dataverse):
    sale = dataverse.org.insert("account", name="50% [off] a_b")
    for text in ("%", "_", "[off]"):
        assert found(dataverse.admin, text, tables=["account"]) == [sale]
    tables = {"t": {"table": "account", "filter": "contains(name,'a_b')"}}
    counted = dataverse.admin.call("analyze", sql="SELECT count(*) n FROM t", tables=tables)
    assert counted["results"] == [{"n": 1}]


def test_a_masked_column_is_not_searched(dataverse):
    dataverse.org.tables["contact"].rows[guid("Mia Holt")]["governmentid"] = "X4711"
    assert found(dataverse.admin, "X4711") == []


def test_a_cut_and_a_table_that_was_not_searched_are_declared(dataverse):
    for number in range(21):
        dataverse.org.insert("account", name=f"Depot {number}")
    result = dataverse.seller.call(
        "search_records", text="depot", tables=["account", "workflow", "x"]
    )
    assert (len(result["records"]), result["moreRecords"], result["moreIn"]) == (
        20,
        True,
        ["account"],
    )
    assert [one["table"] for one in result["warnings"]] == [
        "workflow",
        "x",
    ]
    assert dataverse.guest.refusal("search_records", text="depot")["error"] == "privilege_missing"
