from askgate_sandbox.dataverse.definitions import guid
from tests.dataverse.conftest import on_both_servers, pages


def values(result, column):
    return [record[column] for record in result["records"]]


@on_both_servers
def test_traces_come_newest_first_without_the_secure_configuration(dataverse):
    result = dataverse.admin.call("get_plugin_traces", take="2")
    assert values(result, "typename") == [
        "Acme.Plugins.NumberProject",
        "Acme.Plugins.CheckCreditLater",
    ]
    assert result["moreRecords"] is True
    assert values(result, "secureconfiguration") == ["[REDACTED]"] * 2


def test_a_type_name_matches_with_its_assembly_but_not_as_a_prefix(dataverse):
    result = dataverse.admin.call("get_plugin_traces", typeName="Acme.Plugins.CheckCredit")
    assert values(result, "exceptiondetails") == ["The credit service is down."]
    nothing = dataverse.admin.call("get_plugin_traces", typeName="x' or typename ne 'y")
    assert nothing["records"] == []
    assert "trace log is off" in nothing["note"]


def test_a_growing_log_is_continued_through_rows_of_the_same_second(dataverse):
    org = dataverse.org
    for number in range(12):
        moment = f"2026-04-01T10:00:0{number // 7}Z"
        org.insert("plugintracelog", createdon=moment, messageblock="m" * 9_000)
    expected = sorted(org.tables["plugintracelog"].rows)
    dataverse.wire.before(
        "plugintracelogs",
        lambda: org.insert("plugintracelog", createdon="2026-05-01T00:00:00Z"),
        skip=1,
    )

    results = pages(dataverse.admin, "get_plugin_traces", take=6)

    assert len(results[0]["records"]) == 5
    assert sorted(one for page in results for one in values(page, "plugintracelogid")) == expected


def test_one_huge_trace_is_shortened_and_says_so(dataverse):
    dataverse.org.insert("plugintracelog", exceptiondetails="e" * 80_000)
    newest = dataverse.admin.call("get_plugin_traces")["records"][0]
    assert (len(newest["exceptiondetails"]), newest["exceptiondetails@fullLength"]) == (
        10_000,
        80_000,
    )


@on_both_servers
def test_jobs_have_the_columns_that_the_server_has(dataverse):
    jobs = dataverse.org.tables["asyncoperation"]
    del jobs.columns["depth"]
    for row in jobs.rows.values():
        row |= {"regardingobjectid": guid("Alder Mills"), "data": "Long"}
    result = dataverse.admin.call("get_async_jobs")
    assert values(result, "statuscode@label") == ["Failed", "Succeeded"]
    assert guid("Alder Mills") in result["records"][0].values()
    assert "data" not in result["records"][0]


def test_a_job_status_is_a_name_in_any_case_or_a_number(dataverse):
    dataverse.org.insert("asyncoperation", name="Queued", statuscode=0)
    for status, name in (
        (" FAILED", "Send welcome"),
        (30, "Nightly import"),
        ("0", "Queued"),
        ("Waiting For Resources", "Queued"),
    ):
        assert values(dataverse.admin.call("get_async_jobs", status=status), "name") == [name]
    assert "Failed (31)" in dataverse.admin.refusal("get_async_jobs", status="33")["problem"]
    assert dataverse.admin.refusal("get_async_jobs", take=501)["error"] == "invalid_arguments"


def test_the_logs_need_their_privileges(dataverse):
    assert "prvReadPluginTraceLog" in dataverse.seller.refusal("get_plugin_traces")["problem"]
    assert "prvReadAsyncOperation" in dataverse.seller.refusal("get_async_jobs")["problem"]
