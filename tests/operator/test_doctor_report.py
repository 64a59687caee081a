"""`askgate doctor --report`, on a system in which every name, text and amount is marked."""

import json
import os
import re
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest
from starlette.responses import HTMLResponse, JSONResponse

import askgate_acumatica
from askgate import __version__
from askgate_cli.doctor import erp as erp_checks
from askgate_cli.doctor import vocabulary
from askgate_cli.doctor.checks import Check
from askgate_cli.doctor.facts import Version
from askgate_cli.doctor.report import Report
from askgate_cli.doctor.report_file import written_at_the_end
from askgate_sandbox.acumatica import AcumaticaSandbox, Column, Parameter
from askgate_sandbox.dataverse import DataverseSandbox
from askgate_sandbox.history import chart
from tests.analysis.conftest import database, same_process  # noqa: F401
from tests.books.asking import BANK, INVOICE, TINY, journal
from tests.operator.conftest import doctor

# ruff: noqa: F811

AMOUNT, ROWS = 8675309, 1234
# A mark, the amount, the number of rows, an address or a token.
SECRET = re.compile(r"(?i)zqx|8,?675,?309|1,?234|127\.0|localhost|https?:|demo-")
TOKEN = "demo-zqxlogin"
ORDERS = "Zqx-Orders"
MODEL = """\
system: acumatica
datasets:
  - {name: zqx_orders, source: Zqx-Orders, primary_key: ZqxNbr, fields: [{name: ZqxAbsent}]}
metrics:
  - {name: zqx_sold, expression: SUM(zqx_orders.UsrZqxAmount)}
checks:
  - {name: zqx_check, metric: zqx_sold, equals: 8675309.01}
"""


class Shared:
    """A report file, which must hold no secret although the `screen` has some."""

    def __init__(self, path, screen):
        self.screen, text = screen, path.read_text()
        assert SECRET.search(screen), screen
        assert not SECRET.search(text), text
        self.document = json.loads(text)

    def of(self, check, **having):
        """Without the time that each took."""
        return [
            {name: value for name, value in each.items() if name not in ("check", "seconds")}
            for each in self.document["checks"]
            if each["check"] == check and having.items() <= each.items()
        ]


@pytest.fixture
def erp(host):
    company = TINY.after(journal(INVOICE.day, BANK, chart.CAPITAL, AMOUNT))
    erp = AcumaticaSandbox(host("erp").url, "/zqxfolder", "Zqx Tenant", company=company)
    erp.add_user("zqxlogin", "Zqxfirst Zqxlast")
    erp.identity.client_id, erp.identity.client_secret = "zqxclient@Zqx Tenant", "zqxsecret"
    erp.rename_inquiry("MCPAccess", "ZqxDoor")
    erp.untag()
    columns = [
        Column("ZqxNbr", key=1, description="Zqx words."),
        Column("UsrZqxAmount", "Decimal"),
    ]
    rows = [(f"zqx{number:04}", AMOUNT * (number == 0)) for number in range(ROWS)]
    erp.add_inquiry(ORDERS, columns, rows, description="Zqx words.")
    erp.add_inquiry(
        "Zqx-By Site",
        columns,
        rows[:3],
        parameters=(Parameter("ZqxSite", default="zqx0000"),),
        where=lambda row, given: row["ZqxNbr"] == given["ZqxSite"],
    )
    return erp


@pytest.fixture
def settings(erp):
    return {
        **erp.settings(),
        "ACUMATICA_CANARY_GI": "ZqxDoor",
        "REDACT_PATTERNS": "zqxhidden",
    }


@pytest.fixture
def examine(settings, wire, tmp_path):
    def examine(*arguments, **environ):
        path = tmp_path / "report.json"
        environ = {**settings, "ACUMATICA_TOKEN": TOKEN, **environ}
        return Shared(path, doctor(*arguments, "--report", path, **environ).output)

    return examine


def complaint(status):
    said = f"Zqx said {AMOUNT} at https://zqx.example"
    body = {"message": said, "error": "zqx_code", "problem": said, "actionRequired": said}
    return JSONResponse(body, status, {"X-Zqx": "zqx", "Location": "https://zqx.example"})


def test_a_healthy_system_gives_its_release_switches_page_limit_and_speeds(examine, erp):
    erp.page_cap = 100

    report = examine(
        "--acumatica",
        ACUMATICA_GI_COUNT=" True",
        ACUMATICA_GI_PARAMETERS="false",
        ACUMATICA_NET_INCOME_ACCOUNT=str(AMOUNT),
        ACUMATICA_ZQX="zqx",
    )

    assert (report.document["askgate"], report.document["ended"]) == (__version__, "finished")
    assert "(left out)" not in str(report.document)
    assert report.of("release") == [{"result": "note", "version": "26.200.0100"}]
    (settings,) = report.of("settings")
    assert settings["switches_on"] == ["ACUMATICA_GI_COUNT"]
    assert "ACUMATICA_NET_INCOME_ACCOUNT" in settings["settings_given"]
    assert report.of("parameters") == [{"result": "ok", "applies_parameters": True}]
    assert report.of("count") == [{"result": "ok", "counts_rows": True}]
    (speed,) = report.of("speed", page_limit=100)
    assert (speed["page_sizes"], speed["rows_at_least"]) == ([50, 250], 1000)
    assert len(speed["page_seconds"]) == 2
    assert "1,234 rows" in report.screen
    printed = re.findall(r"(?m)^  (ok|warn|skip|FAIL) ", report.screen)
    results = [each["result"] for each in report.document["checks"] if each["result"] != "note"]
    assert results == [level.lower() for level in printed]


def test_a_broken_system_gives_its_missing_fields_and_codes(examine, erp, wire, tmp_path):
    erp.release, erp.counts = "25R2", False
    erp.install_feeds(aggregates=False)
    erp.add_inquiry("Zqx/Slashed", {"ZqxID": "Int32"})
    wire.fail("_WithParameters(", complaint(500), times=None)
    wire.fail("/ZqxDoor", complaint(403))
    wire.fail("/SalesOrder/$adHocSchema", complaint(403))
    template = {"inquiryName": ORDERS, "selectFields": ["ZqxAbsent"]}
    files = {
        "queries": {"key": "zqx", "connector": "acumatica", "queryTemplate": template},
        "mcps": {
            "key": "zqx",
            "name": "Zqx",
            "tools": [{"key": "zqx", "name": "zqx", "sourceType": "query"}],
        },
    }
    for kind, content in files.items():
        (tmp_path / "zqx" / kind).mkdir(parents=True)
        (tmp_path / "zqx" / kind / "zqx.json").write_text(json.dumps(content))

    report = examine(
        *("--acumatica", "--no-timing", "--toolsets", tmp_path / "zqx"),
        ACUMATICA_ENTITIES="SalesOrder,ZqxVessel",
        ACUMATICA_ENTITY_KEYS="ZqxVessel=ZqxHull",
        ACUMATICA_WRITABLE="SalesOrder.UsrZqxField",
    )

    assert "Zqx said 8675309" in report.screen
    assert "SalesOrder" not in str(report.document)
    refused = {"code": "upstream_unavailable", "status": 403}
    assert report.of("canary") == [{"result": "fail", **refused}]
    assert report.of("feed", feed="MCPGIFields")[0]["missing_fields"] == ["AggregateFunction"]
    assert report.of("parameters", result="fail", status=500, applies_parameters=False)
    assert report.of("inquiry", result="fail", code="unaddressable_inquiry_name")
    assert report.of("inquiry", result="ok", declares_dates=False)
    assert report.of("saved_query") == [{"result": "fail", "code": "unknown_column"}]
    assert report.of("count") == [{"result": "skip", "counts_rows": False}]
    assert report.of("entity_endpoint", version="25.200.001", contract=4)
    assert report.of("entity") == [
        {"result": "fail", "cause": "absent"},
        {"result": "warn", **refused},
    ]


@pytest.mark.parametrize("version", ["zqx", "10.0.0.7", "26.200.0100 zqx", AMOUNT, ["zqx"]])
def test_a_run_that_stops_early_is_written_and_only_a_version_is_one(examine, wire, version):
    listing = JSONResponse({"version": {"acumaticaBuildVersion": version}})
    wire.fail(lambda request: request.path.endswith("/entity"), listing)
    wire.fail("$metadata", HTMLResponse("<html>Zqx is down</html>"))

    report = examine("--acumatica")

    assert report.of("release") == [{"result": "note", "version": "(left out)"}]
    assert report.of("tenant") == [{"result": "fail", "cause": "unreadable"}]


def test_the_release_is_known_although_the_sign_in_fails(examine, wire):
    report = examine("--acumatica", ACUMATICA_TOKEN="zqxtoken")

    assert report.of("release", version="26.200.0100")
    assert report.of("acumatica_sign_in") == [{"result": "fail", "status": 401}]
    assert "authorization" not in wire.seen("/entity")[0].headers


@pytest.mark.parametrize(
    ("error", "ending"),
    [
        (KeyError("zqx"), {"ended": "crashed", "error": "KeyError", "module": "erp"}),
        (KeyboardInterrupt(), {"ended": "interrupted"}),
    ],
)
def test_what_was_learnt_outlasts_a_crash_or_ctrl_c(examine, monkeypatch, tmp_path, error, ending):
    def stop(*arguments):
        raise error

    monkeypatch.setattr(erp_checks, "check_gate", stop)
    if isinstance(error, Exception):
        with pytest.raises(KeyError):
            examine("--acumatica")
    else:
        examine("--acumatica")

    report = Shared(tmp_path / "report.json", "zqx")
    assert ending.items() <= report.document.items()
    assert report.of("canary") == [{"result": "ok"}]


def test_an_endpoint_gives_its_version_its_switches_and_its_models_faults(
    examine, front, settings, tmp_path, same_process
):
    (tmp_path / "models").mkdir()
    (tmp_path / "models" / "zqx.yaml").write_text(MODEL)
    front.settings |= {**settings, "ACUMATICA_AUTH": "bearer", "TOOLSETS_DIR": str(tmp_path)}
    front.rename["www-authenticate"] = "x-zqx-www-authenticate"

    report = examine(front.url, "--toolsets", tmp_path, ASKGATE_TOKEN=TOKEN)

    assert "The total is 8,675,309" in report.screen
    assert report.of("endpoint", family="acumatica", is_toolset=False)
    assert report.of("mode", mode="bearer")
    assert report.of("challenge_header") == [{"result": "warn", "cause": "renamed"}]
    assert report.of("sign_in") == [{"result": "ok", "version": __version__}]
    assert report.of("tools", optional_tools=["acumatica_query_metrics"])
    assert report.of("metric") == [{"result": "ok"}]
    assert report.of("dataset", result="fail")
    assert report.of("model_check") == [{"result": "fail", "cause": "mismatch"}]


def test_the_browsers_sign_in_and_a_servers_own_words_stay_out(examine, front, settings, person):
    front.settings |= settings
    person.buttons = ["allow", "zqxlogin"]

    report = examine(front.url)
    assert report.of("mode", mode="oauth")
    assert report.of("refresh") == [{"result": "ok"}]

    front.wire.fail("/mcp", complaint(403))
    refused = {"result": "fail", "code": "(left out)", "status": 403}
    assert examine(front.url).of("endpoint", result="fail") == [refused]


def test_dataverse_and_a_toolset_are_known_by_their_family(examine, front, host):
    dataverse = DataverseSandbox(host("dataverse").url, "microsoft")
    host("dataverse").app = dataverse.app
    front.settings |= dataverse.settings() | {"DATAVERSE_AUTH": "bearer"}
    front.settings["DATAVERSE_BULK_WRITES"] = "true"

    report = examine(f"{front.origin}/dataverse/mcp", ASKGATE_TOKEN="demo-ana")
    assert report.of("endpoint", family="dataverse")
    assert "update_records" in report.of("tools")[0]["optional_tools"]

    front.wire.fail("/api/mcp/zqx", complaint(503))
    report = examine(f"{front.origin}/api/mcp/zqx")
    assert report.of("endpoint", family="queries", is_toolset=True)
    assert report.of("endpoint", result="fail", status=503)


@pytest.mark.slow
def test_the_books_give_their_missing_fields_and_failed_tie_outs(erp, wire, settings, tmp_path):
    erp.dac.page_cap, erp.dac.ids_as_navigations = 10, False
    for table, name in (("Branch", "BranchCD"), ("Sub", "SubCD"), ("Customer", "AcctName")):
        erp.dac[table].update(lambda row: True, **{name: lambda row, name=name: f"ZQX{row[name]}"})
    erp.dac["Account"].update(lambda row: True, Description="Zqx account")
    erp.dac["ARHistory"].update(lambda row: True, FinYtdBalance=AMOUNT)
    wire.fail("TranDesc", complaint(400), times=None)
    wire.fail("SubBySubID", complaint(400), times=None)
    environ = {**os.environ, **settings, "ACUMATICA_TOKEN": TOKEN}
    environ["ACUMATICA_BOOKS"] = "ledger, receivables"
    # In a process of its own, since it starts its own stand-in for AWS.
    command = [sys.executable, "-m", "askgate_cli", "doctor", "--acumatica", "--no-timing"]
    path = tmp_path / "report.json"

    done = subprocess.run([*command, "--report", path], env=environ, text=True, capture_output=True)

    report = Shared(path, done.stdout)
    assert str(AMOUNT) in done.stdout.replace(",", "")
    assert "(left out)" not in str(report.document)
    assert report.of("books", books=["ledger", "receivables"])
    assert report.of("table", table="GLTran", missing_fields=["TranDesc"], status=400)
    assert report.of("table", table="GLTran", plain_ids=["SubID"])
    assert report.of("table_pages", table="GLTran", page_limit=10, counts_rows=True)
    (balanced,) = report.of("statement", statement="balance_sheet", result="ok", failed=[])
    assert "Assets equal liabilities" in balanced["agreed"]
    (aging,) = report.of("statement", statement="ar_aging", result="fail", warnings=["tie_out"])
    assert aging["failed"] == ["The aging equals the subledger's history"]


def test_a_check_that_passes_on_a_text_or_an_amount_cannot_put_it_in_the_file(tmp_path):
    report, path = Report(lambda line: None), tmp_path / "report.json"

    with written_at_the_end(path, report.outcomes):
        report.fail(
            Check.TABLE.titled("zqx"),
            "zqx",
            "zqx",
            table="zqx",
            missing_fields=["TranDesc", "UsrZqx", {"zqx": 1}],
            version=Version("zqx"),
            columns=Decimal(AMOUNT),
            zqx=True,
        )

    (entry,) = Shared(path, "zqx").of("table")
    assert entry["missing_fields"] == ["TranDesc", "(left out)", "(left out)"]


def test_the_vocabulary_has_every_tie_out_that_the_statements_name():
    folder = Path(askgate_acumatica.__file__).parent / "books/statements/sql"
    sql = "\n".join(file.read_text() for file in folder.glob("*.sql"))
    sql = sql.replace("' || subledger || '", "stock")
    names = re.findall(r"SELECT frame, BranchID, '((?:[^']|'')+)'", sql)

    assert len(names) > 10
    assert {name.replace("''", "'") for name in names} <= set(vocabulary.TIE_OUTS)


def test_a_path_that_will_not_do_is_refused_before_any_request(settings, wire, tmp_path):
    (tmp_path / "model.yaml").write_text(MODEL)
    causes = {"absent/report.json": "No such file", ".": "Is a dir", "model.yaml": "not a report"}

    for name, cause in causes.items():
        diagnosis = doctor("--acumatica", "--report", tmp_path / name, **settings)
        assert (diagnosis.exit_code, cause in diagnosis.output) == (1, True), diagnosis.output

    assert not wire.requests
    assert (tmp_path / "model.yaml").read_text() == MODEL
