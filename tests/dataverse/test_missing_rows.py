"""Rows that a question on Dataverse would miss without a word."""

from json import dumps

from tests.dataverse.conftest import on_xrmverse, warned


def accounts(dataverse):
    return list(dataverse.org.tables["account"].rows.values())


def test_a_where_and_a_filter_find_the_same_rows_whatever_their_accents(dataverse):
    for account, city in zip(accounts(dataverse), ("Málaga", "Málaga", "Malaga"), strict=False):
        account["address1_city"] = city
    tables = dumps({"account": {"table": "account", "filter": "address1_city eq 'Malaga'"}})
    count = "SELECT count(*) AS n FROM account"

    for arguments in (
        {"sql": f"{count} WHERE address1_city = 'Malaga'"},
        {"sql": f"{count} WHERE address1_city LIKE 'Mála%'"},
        {"sql": count, "tables": tables},
    ):
        result = dataverse.admin.call("analyze", **arguments)
        assert result["results"] == [{"n": 3}]
        assert ("accents_differ", "address1_city") in warned(result)


@on_xrmverse
def test_a_where_finds_the_spellings_that_the_servers_own_filter_tells_apart(dataverse):
    for account, city in zip(accounts(dataverse), ("Málaga", "Málaga", "Malaga"), strict=False):
        account["address1_city"] = city

    for condition in ("address1_city eq 'malaga'", "startswith(address1_city,'mala')"):
        found = dataverse.admin.call("query", odata=f"accounts?$select=name&$filter={condition}")
        assert len(found["records"]) == 1
    sql = "SELECT count(*) AS n FROM account WHERE address1_city = 'malaga'"
    result = dataverse.admin.call("analyze", sql=sql)
    assert result["results"] == [{"n": 3}]
    assert ("accents_differ", "address1_city") in warned(result)


def test_customers_who_are_not_in_the_crm_are_not_taken_for_never_phoned(dataverse):
    accounts(dataverse)[0]["accountnumber"] = "TOP-0"
    top = dataverse.admin.call(
        "analyze",
        sql="SELECT DISTINCT 'TOP-' || n AS code FROM range(20) r(n), account",
        format="dataset",
    )

    result = dataverse.admin.call(
        "analyze",
        sql="SELECT code, count(p.activityid) FROM top LEFT JOIN account a ON accountnumber = code "
        "LEFT JOIN phonecall p ON p.regardingobjectid = a.accountid GROUP BY code",
        tables=dumps({"top": {"dataset": top["dataset"]}}),
    )

    problems = {warning["code"]: warning["problem"] for warning in result["warnings"]}
    assert "matched 1 of 20 rows (5%)" in problems["few_matched"]
