"""`askgate doctor --acumatica` and `askgate model` in a folder where `askgate init` has run."""

import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from askgate_cli.deployment import samconfig
from askgate_cli.deployment.parameters import declarations
from askgate_sandbox.acumatica import AcumaticaSandbox
from askgate_sandbox.wire import Wire
from tests.books.asking import TINY
from tests.operator.conftest import Diagnosis, askgate, doctor

FILE = Path("samconfig.toml")
TOKEN = {"ACUMATICA_TOKEN": "demo-ana"}
# The template admits only HTTPS, and the sandbox speaks plain HTTP.
WITH_PLAIN_HTTP = """\
from askgate_cli.deployment.parameters import declarations
from askgate_cli.main import app
declarations()["AcumaticaUrl"]["AllowedPattern"] = ".*"
app()
"""


@pytest.fixture
def erp_company():
    return TINY


@pytest.fixture(autouse=True)
def save(erp, wire, person, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(samconfig, "FILE", FILE)
    monkeypatch.setitem(declarations()["AcumaticaUrl"], "AllowedPattern", ".*")
    erp.untag()
    erp.tag("Customers")

    def save(environment="default", **more):
        parameters = {
            "AcumaticaUrl": erp.url,
            "AcumaticaTenant": erp.tenant,
            "AcumaticaClientId": erp.identity.client_id,
            "AcumaticaEntities": "Customer",
            **more,
        }
        lines = [f"{name} = {json.dumps(value)}" for name, value in parameters.items()]
        table = f"[{environment}.deploy.parameters.parameter_overrides]"
        FILE.write_text("\n".join(["version = 0.1", table, *lines, ""]))

    save()
    return save


@pytest.fixture
def elsewhere(host, save):
    """The requests to another Acumatica, which the file now names."""
    other = AcumaticaSandbox(host("other erp").url, company=TINY)
    host("other erp").app = wire = Wire(other.app)
    save(AcumaticaUrl=other.url, AcumaticaCanaryGi="OtherDoor")
    return wire.requests


def examine(*arguments, **environ):
    return doctor("--acumatica", "--no-timing", *arguments, **environ)


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_the_secret_is_all_that_the_shell_needs(erp, encoding, newline):
    FILE.write_text(FILE.read_text(), encoding=encoding, newline=newline)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    diagnosis = examine("--redirect-port", port, ACUMATICA_CLIENT_SECRET=erp.identity.client_secret)

    diagnosis.assert_healthy()
    assert "\nSettings are from samconfig.toml.\n" in diagnosis.output
    assert "Customer" in diagnosis.at("ok")
    assert "not checked, because they are off" in diagnosis.at("skip")["Books"]


def test_without_the_secret_only_that_is_asked_for():
    assert "Set ACUMATICA_CLIENT_SECRET in your shell" in examine().failure("Acumatica sign-in")


def test_the_shell_wins_even_with_an_empty_value(erp, save):
    save(AcumaticaCanaryGi="Absent")
    page = f"{erp.url}/Main?ScreenId=SM208000"

    diagnosis = examine("--canary", "MCPAccess", ACUMATICA_URL=page, ACUMATICA_ENTITIES="", **TOKEN)

    diagnosis.assert_healthy()
    own = "ACUMATICA_URL, ACUMATICA_CANARY_GI, ACUMATICA_ENTITIES"
    assert f"from samconfig.toml, except {own} from the shell." in diagnosis.output
    assert "not checked, because they are off" in diagnosis.at("skip")["Entities"]


def test_nothing_of_the_file_joins_a_run_against_another_url(erp, elsewhere):
    diagnosis = examine(**erp.settings(), **TOKEN)

    diagnosis.assert_healthy()
    assert "shell alone, since ACUMATICA_URL is not the one in samconfig.toml" in diagnosis.output
    assert "Entities" in diagnosis.at("skip")
    assert not elsewhere


def test_nothing_of_the_file_joins_a_run_against_another_tenant(erp, save):
    save(AcumaticaTenant="Test", AcumaticaCanaryGi="OtherDoor")
    diagnosis = examine(**erp.settings(), **TOKEN)
    diagnosis.assert_healthy()
    assert "shell alone, since ACUMATICA_TENANT is not" in diagnosis.output


@pytest.mark.parametrize("command", [("doctor", "--acumatica"), ("model", "Customers")])
@pytest.mark.parametrize("name", ["URL", "empty URL", "TENANT", "CLIENT_ID"])
def test_a_shell_that_is_set_for_another_acumatica_sends_nothing(
    erp, wire, elsewhere, command, name
):
    variable = f"ACUMATICA_{name.split()[-1]}"
    value = {"URL": erp.url, "empty URL": ""}.get(name, "Other")

    result = askgate(*command, **{variable: value}, **TOKEN)

    assert result.exit_code == 1
    assert f"{variable} is not the one in samconfig.toml" in result.output
    assert not elsewhere
    assert not wire.requests


def test_an_endpoints_token_does_not_go_to_the_files_acumatica(front, elsewhere):
    front.settings["ACUMATICA_AUTH"] = "bearer"
    diagnosis = examine(front.url, ASKGATE_TOKEN="demo-ana")
    assert "no way to sign in" in diagnosis.failure("Acumatica sign-in")
    assert not elsewhere


def test_another_environment_is_used_only_when_it_is_named(erp, save):
    save("test")
    assert "samconfig.toml names no Acumatica" in examine(**TOKEN).output
    assert "from samconfig.toml [test]." in examine("--config-env", "test", **TOKEN).output
    misspelt = examine("--config-env", "tset", **erp.settings(), **TOKEN)
    assert (misspelt.exit_code, "Check --config-env" in misspelt.output) == (1, True)


@pytest.mark.parametrize(
    ("line", "said"),
    [("AcumaticaBooks = ", "Cannot read samconfig.toml"), ('AcumaticaBook = "*"', "Did you mean")],
)
def test_a_damaged_file_stops_all_but_a_run_that_does_not_need_it(erp, wire, line, said):
    FILE.write_text(f"{FILE.read_text()}{line}\n")

    stopped = examine(**TOKEN)

    assert (stopped.exit_code, said in stopped.output, wire.requests) == (1, True, [])
    assert said in examine(**erp.settings(), **TOKEN).warning("Settings")


def test_the_report_names_the_files_settings_and_holds_none_of_their_values(erp, save):
    save("zqx", RedactPatterns="zqxhidden", TimeZone="UTC")

    examine("--config-env", "zqx", "--report", "report.json", **TOKEN).assert_healthy()

    text = Path("report.json").read_text()
    assert not re.search(rf"(?i)zqx|127\.0|demo|customer|{erp.tenant}", text)
    # To the stack, a bare UTC is no time zone.
    assert json.loads(text)["checks"][0]["settings_given"] == [
        *(f"ACUMATICA_{name}" for name in ("CLIENT_ID", "ENTITIES", "TENANT", "URL")),
        "REDACT_PATTERNS",
    ]


def test_a_draft_leaves_out_what_the_file_masks(erp, save):
    erp.add_inquiry("Pay", {"Seq": "Int32", "Perk": "Decimal"}, [(1, 5)])
    erp.tag("Pay")
    assert "Perk" in askgate("model", "Pay", "--out", "-", **TOKEN).stdout
    save(RedactPatterns="perk")
    masked = askgate("model", "Pay", "--out", "-", **TOKEN)
    assert (masked.exit_code, "Perk" in masked.stdout) == (0, False)


@pytest.mark.exhaustive
def test_the_files_books_are_checked(save):
    save(AcumaticaBooks="ledger")
    # In a process of its own, since it starts its own stand-in for AWS.
    command = [sys.executable, "-c", WITH_PLAIN_HTTP, "doctor", "--acumatica", "--no-timing"]

    done = subprocess.run(command, env=os.environ | TOKEN, text=True, stdout=subprocess.PIPE)

    diagnosis = Diagnosis(done.returncode, done.stdout)
    diagnosis.assert_healthy()
    assert {"Table GLTran", "balance_sheet"} <= diagnosis.at("ok").keys()
