"""`askgate init`."""

from pathlib import Path

import httpx
import pytest

from askgate import __version__
from askgate_acumatica.settings import AcumaticaSettings
from askgate_cli.deployment import interview
from askgate_cli.gateway import template
from askgate_dataverse.settings import DataverseSettings
from askgate_oauth.settings import OauthSettings
from tests.deployment.conftest import ACUMATICA, CLIENT_ID, ERP, askgate, saved

pytestmark = pytest.mark.usefixtures("account")

CRM = "https://example.crm.dynamics.com"
DIRECTORY = "0a1b2c3d-1111-2222-3333-444455556666"
ENTRA = f"https://login.microsoftonline.com/{DIRECTORY}/v2.0"
ANSWERS = ("", ERP, "My Company", CLIENT_ID, "", "America/Chicago", "eu-west-1")
PARAMETERS = {
    "AcumaticaUrl": ERP,
    "AcumaticaTenant": "My Company",
    "AcumaticaClientId": CLIENT_ID,
    "TimeZone": "America/Chicago",
    "AcumaticaGate": "required",
}


def parameters(*arguments, **options):
    result = askgate("init", *arguments, **options)
    assert result.exit_code == 0, result.output
    return saved()["parameter_overrides"]


def test_seven_answers_configure_acumatica_with_the_gate_required():
    result = askgate("init", typed=ANSWERS)

    assert saved() == {
        "stack_name": "askgate",
        "region": "eu-west-1",
        "capabilities": "CAPABILITY_IAM",
        "confirm_changeset": True,
        "resolve_s3": True,
        "parameter_overrides": PARAMETERS,
    }
    assert result.output.endswith("Next: run `make deploy`.\n")
    assert "Warning" not in result.output


@pytest.mark.parametrize(
    ("answer", "value"), [("Yes", "*"), ("no", None), ("Payables, and ledger", "ledger,payables")]
)
def test_one_answer_turns_on_the_books(answer, value):
    assert parameters(typed=(*ANSWERS[:4], answer, *ANSWERS[5:])).get("AcumaticaBooks") == value


def test_only_the_chosen_families_are_asked_about():
    typed = (
        "Dataverse, saved queries",
        "id.example.com/",
        "app",
        "",
        CRM,
        DIRECTORY.upper(),
        "",
        "UTC",
        "",
    )

    assert parameters(typed=typed) == {
        "QueriesOidcIssuer": "https://id.example.com",
        "QueriesClientId": "app",
        "DataverseUrl": CRM,
        "DataverseOidcIssuer": ENTRA,
        "TimeZone": "Etc/UTC",
    }


def test_a_script_is_asked_nothing_and_is_told_which_flag_it_lacks():
    lacking = askgate("init", "--acumatica-url", ERP)
    assert lacking.exit_code == 1
    assert "A script gives it as --tenant" in lacking.output
    assert not Path("samconfig.toml").exists()

    given = parameters(*ACUMATICA, "--memory", "512", "--set", "acumaticagicount=TRUE")

    assert (given["MemorySize"], given["AcumaticaGiCount"]) == ("512", "true")
    assert saved()["region"] == "us-east-1"


def test_a_parameter_may_be_named_by_its_variable_as_the_recipes_do():
    for function in template.functions().values():
        for variable, expression in function.variables.items():
            if (name := template.referenced(expression)) in template.document()["Parameters"]:
                assert variable.replace("_", "") == name.upper()

    assert parameters(*ACUMATICA, "--set", "TIME_ZONE=Europe/Oslo")["TimeZone"] == "Europe/Oslo"


def test_the_machines_time_zone_is_proposed_to_a_person_and_never_taken_by_a_script(monkeypatch):
    monkeypatch.setattr(interview, "get_localzone_name", lambda: "Europe/Oslo")
    assert "TimeZone" not in parameters(*ACUMATICA)

    assert parameters(typed=[""] * 7)["TimeZone"] == "Europe/Oslo"
    assert parameters("--time-zone", "Asia/Tokyo")["TimeZone"] == "Asia/Tokyo"
    assert parameters(typed=[""] * 7)["TimeZone"] == "Asia/Tokyo"
    assert "IANA" in askgate("init", typed=[*[""] * 5, "Chicago"]).output


def test_bearer_mode_needs_no_issuer():
    given = parameters("--dataverse-url", CRM, "--set", "DataverseAuth=bearer")
    assert given == {"DataverseUrl": CRM, "DataverseAuth": "bearer"}


def test_answers_as_they_are_pasted_give_the_same_file():
    typed = (
        "\ufeff Acumatica\r",
        " ERP.example.com/Prod/ \r",
        '"My\xa0Company"',
        CLIENT_ID,
        "No ",
        "america/chicago ",
        "EU-West-1 ",
    )
    assert parameters(typed=typed) == PARAMETERS


@pytest.mark.parametrize(
    ("root", "tail"),
    [
        (ERP, "/(W(2))/Main"),
        (ERP, "/Scripts/Screens/Company/SO301000.html"),
        (ERP, "/entity/Default/24.200.001/Customer"),
        (ERP, "/(W(10001))/Main?CompanyID=Company&ScreenId=SM208000"),
        (ERP, "/Main?ScreenId=SO301000"),
        (ERP, "/Frames/Login.aspx?ReturnUrl=%2fProd"),
        (ERP, "/Pages/SO/SO301000.aspx"),
        (ERP, "/t/Company/api/odata/gi/Customers"),
        ("https://erp.example.com", "/(W(2))/Main"),
        ("https://erp.example.com/Main", ""),
        (CRM, "/api/data/v9.2"),
        (CRM, "/api/data/v9.2/"),
        (CRM, "/main.aspx?appid=1&pagetype=entitylist"),
    ],
)
def test_a_pasted_address_means_its_system_to_init_and_to_every_function(root, tail):
    family, own = (
        ("Dataverse", DataverseSettings) if root == CRM else ("Acumatica", AcumaticaSettings)
    )
    field = f"{family.lower()}_url"
    for model in (own, OauthSettings):
        needed = {n.upper(): "x" for n, f in model.model_fields.items() if f.is_required()}
        settings = model.read({**needed, "ACUMATICA_TENANT": "T", field.upper(): root + tail})
        assert getattr(settings, field) == root

    rest = ("--dataverse-issuer", ENTRA) if root == CRM else ("--tenant", "T")
    assert parameters(f"--{family.lower()}-url", root + tail, *rest)[f"{family}Url"] == root


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--acumatica-url", "http://erp.example.com"), "must be an https:// URL"),
        (("--acumatica-url", "https://ana:pw@erp.example.com"), "without a query"),
        (("--acumatica-client-id", "58FC@Test"), "of the tenant 'Test'"),
        (("--acumatica-client-id", "58FC"), "ends in @"),
        (("--region", "eu-west1"), "eu-west-1 is one"),
        (("--stack-name", "ask gate"), "letters, digits and -"),
        (("--memory", "256"), "one of 512, "),
        (("--set", "AcumaticaGat=auto"), "Did you mean AcumaticaGate?"),
        (("--set", "ACUMATICA_CLIENT_SECRET=x"), "`askgate secret` stores it"),
        (("--acumatica-url", ""), "--acumatica-url is empty"),
        (("--queries-issuer", ENTRA.replace(DIRECTORY, "TENANT_ID")), "GUID"),
        (("--set", "MaxResultChars=5"), "from 1000 to 1000000"),
        (("--set", "AlarmEmail=nobody"), "one email address"),
        (("--set", "AlarmEmail=mailto:ana@example.com"), "one email address"),
        (("--set", "AlarmEmail=ana@example.com;"), "one email address"),
        (("--set", "DomainName=mcp.example.com."), "must be a host name"),
        (("--set", "AcumaticaMaxRecords=1.000"), "in digits only"),
        (("--set", "RedactPatterns=iban; bonus"), "by commas, and not by ';'"),
        (("--acumatica-url", "https://localhost/Prod"), "that AWS can reach"),
        (("--time-zone", "est"), "such as America/New_York"),
        (("--set", "TimeZone=Chicago"), "TimeZone must be a name from the IANA"),
        (("--set", "OauthRedirectHosts=*.claude.ai"), "OauthRedirectHosts: *.claude.ai is not"),
        (("--set", "AcumaticaWritable=Customer"), "AcumaticaWritable: 'Customer' is not"),
        (("--tenant", "A\nB"), "cannot be printed"),
        (("--dataverse-client-id", "app"), "without --dataverse-url"),
        (
            ("--dataverse-url", CRM, "--dataverse-issuer", ENTRA.replace(DIRECTORY, "common")),
            "GUID",
        ),
        (("--aws-profile", "nobody"), "(nobody) could not be found"),
    ],
)
def test_a_wrong_answer_is_named_and_nothing_is_written(flags, cause):
    result = askgate("init", *ACUMATICA, *flags)

    assert (result.exit_code, Path("samconfig.toml").exists()) == (1, False)
    assert cause in result.output


def test_a_script_is_not_asked_twice_since_its_lines_would_shift():
    result = askgate("init", typed=("", "Company", *ANSWERS[1:]))
    assert (result.exit_code, Path("samconfig.toml").exists()) == (1, False)


def test_a_person_is_asked_again(terminal):
    assert parameters(typed=("sap", *ANSWERS[:3], "58FC@Test", *ANSWERS[3:])) == PARAMETERS


def test_a_new_tenant_must_agree_with_the_saved_client_id():
    parameters(typed=ANSWERS)
    assert "of the tenant 'My Company'" in askgate("init", "--tenant", "Test").output
    assert parameters("--tenant", "MY COMPANY")["AcumaticaTenant"] == "MY COMPANY"


def test_an_address_that_does_not_answer_as_it_should_is_a_warning(web):
    def answer(request):
        if request.url.host == "erp.example.com":
            raise httpx.ConnectError("no such host")
        return httpx.Response(200, json={"issuer": "https://other.example.com"})

    web.answer = answer
    flags = (*ACUMATICA, "--dataverse-url", CRM, "--dataverse-issuer", ENTRA)

    result = askgate("init", *flags)

    assert result.exit_code == 0
    for doubt in ("no such host", "gave HTTP 200", "calls itself 'https://other.example.com'"):
        assert doubt in result.output
    assert "Warning" not in askgate("init", *flags, "--config-env", "b", "--offline").output


def test_a_tenant_that_serves_no_inquiries_is_a_warning_that_names_the_least_release(web):
    parameters(*ACUMATICA)
    usual = web.answer
    web.answer = lambda sent: httpx.Response(404) if "/t/Test/" in sent.url.path else usual(sent)

    assert "2024 R2 or later" in askgate("init", "--tenant", "Test").output


def test_a_second_run_keeps_what_it_is_not_told_to_change():
    parameters(typed=ANSWERS)
    file = Path("samconfig.toml")
    file.write_text(file.read_text().replace('"required"', '"auto"  # until the tags are set'))
    before = file.read_text()

    parameters(typed=[""] * 7)
    assert file.read_text() == before

    parameters("--memory", "1024")
    assert file.read_text().replace('MemorySize = "1024"\n', "") == before


def test_a_family_that_is_no_longer_chosen_is_emptied_since_the_stack_would_keep_it():
    parameters(typed=ANSWERS)
    assert parameters(typed=("dataverse", CRM, DIRECTORY, "", "", ""))["AcumaticaUrl"] == ""


def test_the_version_is_printed():
    assert askgate("--version").output == f"askgate {__version__}\n"
