"""The names that the dashboard, alarms and saved queries use, held against what is emitted."""

import json
import re

import pytest
from starlette.responses import JSONResponse

from askgate_cli.gateway import template
from tests.analysis.asking import add_numbers
from tests.analysis.scanning import run_workers, step
from tests.support.acumatica import CLEAR, LIST, RUN
from tests.support.sign_in import OauthClient

QUERY_WORDS = {
    "filter",
    "display",
    "sort",
    "stats",
    "count",
    "as",
    "by",
    "and",
    "in",
    "like",
    "asc",
    "desc",
}


def properties(kind):
    return [resource["Properties"] for resource in template.resources(kind).values()]


def widgets():
    (dashboard,) = properties("AWS::CloudWatch::Dashboard")
    return [w["properties"] for w in json.loads(dashboard["DashboardBody"]["Fn::Sub"])["widgets"]]


@pytest.fixture
def a_bad_day(connect, stack, erp, wire, aws_wire, monkeypatch, log, capsys, clock, sign_in):
    """One of everything that an operator is told about."""
    add_numbers(erp, 1200, seconds_per_row=0.044)
    ana = connect(STACK_NAME="prod", ACUMATICA_MAX_PER_MINUTE="5")
    ana.call(LIST)
    ana.call(CLEAR)
    wire.fail("MCPGIs", 500)
    wire.fail("/Vendors", 500)
    ana.refusal(RUN, inquiryName="Vendors")
    with monkeypatch.context() as broken:
        broken.setattr("askgate_acumatica.inquiries.paging.shown_rows", None)
        ana.refusal(RUN, inquiryName="Vendors")
    ana.call(RUN, inquiryName="Vendors")
    ana.refusal(RUN, inquiryName="Vendors")
    aws_wire.fail("", JSONResponse({"__type": "AccessDeniedException"}, 400))
    ana.post("tools/list")
    oauth = OauthClient(stack.start("OauthFunction", STACK_NAME="prod", **erp.settings()).http())
    oauth.callback("dave")
    oauth.callback("ana")
    clock.advance(60)
    waiting = sign_in(STACK_NAME="prod")
    cursor = step(waiting)["nextCursor"]
    stack.events.clear()
    clock.advance(200)
    step(waiting, cursor)
    erp.users["ana"].denied.add("Numbers")
    run_workers(stack)


def test_every_metric_that_is_watched_is_emitted_with_those_dimensions(a_bad_day, capsys):
    printed = [
        json.loads(line) for line in capsys.readouterr().out.splitlines() if '"_aws"' in line
    ]
    emitted = {
        (directive["Namespace"], metric["Name"], *dimensions)
        for line in printed
        for directive in line["_aws"]["CloudWatchMetrics"]
        for metric in directive["Metrics"]
        for dimensions in directive["Dimensions"]
    }
    charted = {(*row[:2], *row[2::2]) for widget in widgets() for row in widget.get("metrics", ())}
    alarmed = {
        (alarm["Namespace"], alarm["MetricName"], *(d["Name"] for d in alarm["Dimensions"]))
        for alarm in properties("AWS::CloudWatch::Alarm")
        if "Dimensions" in alarm
    }

    watched = {metric for metric in charted | alarmed if metric[0] == "askgate"}
    assert watched <= emitted
    assert {metric[1] for metric in watched} == {metric[1] for metric in emitted}
    assert {line["stack"] for line in printed} == {"prod"}


def test_every_saved_query_names_events_and_fields_that_are_logged(a_bad_day, log):
    queries = [query["QueryString"] for query in properties("AWS::Logs::QueryDefinition")]
    queries += [widget["query"].partition("|")[2] for widget in widgets() if "query" in widget]

    for query in queries:
        events = re.search(r"message (?:= ['\"]\w+|in \[.*?\])", query)
        named = set(re.findall(r"['\"](\w+)", events[0])) if events else set()
        lines = [line for line in log if not named or line["message"] in named]
        fields = set(re.findall(r"(?<![@\w])\w+", re.sub(r"['\"].*?['\"]|/.*/", "", query)))
        aliases = set(re.findall(r" as (\w+)", query))
        assert named <= {line["message"] for line in lines}, query
        assert fields - QUERY_WORDS - aliases <= {key for line in lines for key in line}, query


def test_the_throttle_alarm_counts_fields_that_the_access_log_has():
    (api,) = properties("AWS::Serverless::HttpApi")
    (counter,) = properties("AWS::Logs::MetricFilter")
    (metric,) = counter["MetricTransformations"]
    alarm = template.document()["Resources"]["ThrottlesAlarm"]["Properties"]

    logged = json.loads(api["AccessLogSettings"]["Format"])
    assert set(re.findall(r"\$\.(\w+)", counter["FilterPattern"])) <= set(logged)
    assert (alarm["Namespace"], alarm["MetricName"]) == (
        metric["MetricNamespace"],
        metric["MetricName"],
    )


def test_every_saved_query_that_an_alarm_names_exists():
    saved = {q["Name"]["Fn::Sub"].split("/")[1] for q in properties("AWS::Logs::QueryDefinition")}
    advice = " ".join(alarm["AlarmDescription"] for alarm in properties("AWS::CloudWatch::Alarm"))

    assert {"Crashes", "Background scans"} <= set(re.findall(r'"(.*?)"', advice)) <= saved


@pytest.mark.parametrize(
    ("line", "is_crash"),
    [
        (
            "REPORT RequestId: 1\tDuration: 9 ms\tStatus: error\tError Type: Runtime.OutOfMemory",
            True,
        ),
        ("REPORT RequestId: 1\tDuration: 900000.00 ms\tStatus: timeout", True),
        ("[ERROR] SettingsError: TIME_ZONE: must be a name", True),
        ("REPORT RequestId: 1\tDuration: 9 ms\tMax Memory Used: 90 MB", False),
        ('{"level":"ERROR","message":"server_fault"}', False),
    ],
)
def test_the_query_for_crashes_finds_lambdas_own_lines(line, is_crash):
    query = template.document()["Resources"]["CrashesQuery"]["Properties"]["QueryString"]

    assert bool(re.search(re.search("/(.*)/", query)[1], line)) == is_crash
