"""`askgate deploy` and `askgate secret`, against moto and a recording `sam`."""

from pathlib import Path

import pytest
from starlette.responses import HTMLResponse

from tests.deployment.account import HOST, TOO_BIG
from tests.deployment.conftest import ACUMATICA, CLIENT_ID, ERP, askgate, saved

SECRET = "s3cr3t with spaces"
# As `sam deploy --guided` saves it.
GUIDED = r"""version = 0.1

[default.deploy.parameters]
stack_name = "erp-gate"
resolve_s3 = true
s3_prefix = "erp-gate"
confirm_changeset = true
capabilities = "CAPABILITY_IAM"
parameter_overrides = "AcumaticaUrl=\"https://erp.example.com/Prod\" AcumaticaTenant=\"My Company\" DomainName=\"\""
image_repositories = []

[default.global.parameters]
region = "us-east-1"
"""  # noqa: E501
AS_GUIDED = {"AcumaticaUrl": ERP, "AcumaticaTenant": "My Company", "DomainName": ""}


def run(*arguments, exits=0, **options):
    result = askgate(*arguments, **options)
    assert result.exit_code == exits, result.output
    return result.output


def with_overrides(toml):
    start, end = GUIDED.index("parameter_overrides"), GUIDED.index("image_repositories")
    return f"{GUIDED[:start]}parameter_overrides = {toml}\n{GUIDED[end:]}"


@pytest.fixture
def configured(account):
    run("init", *ACUMATICA)
    return account


def test_six_answers_lead_from_a_clone_to_a_stack_with_its_secret(account, terminal):
    output = run("deploy", typed=("", ERP, "My Company", CLIENT_ID, "", "UTC", "", SECRET))

    build, deploy = account.sam_calls()
    assert (build[0], deploy[0]) == ("build", "deploy")
    assert "--guided" not in deploy
    assert account.sam_settings() == saved()
    assert account.sam_settings()["confirm_changeset"]
    assert account.parameters["AcumaticaGate"] == "required"
    assert account.secret("AcumaticaClientSecret") == SECRET
    assert f"has the redirect URI {HOST}/callback" in output
    assert f"askgate doctor {HOST}/mcp`" in output
    assert "askgate secret" not in output
    assert SECRET not in output + Path("samconfig.toml").read_text() + str(deploy)


def test_without_a_client_each_command_names_the_next(configured, terminal):
    first = run("deploy")
    assert f"shared secret. Its redirect URI is {HOST}/callback" in first
    assert "askgate secret acumatica`" in first
    assert "doctor" not in first

    second = run("secret", "acumatica", typed=(CLIENT_ID, SECRET))
    assert "Run `make deploy`. The stack lacks AcumaticaClientId" in second
    assert configured.secret("AcumaticaClientSecret") == SECRET

    assert f"doctor {HOST}/mcp" in run("deploy")
    assert configured.parameters["AcumaticaClientId"] == CLIENT_ID


def test_the_build_checks_the_files_by_the_stacks_own_settings(account):
    run("init", *ACUMATICA, "--set", "RedactSkip=Salary", "--set", "AcumaticaBooks=ledger")
    run("deploy", REDACT_SKIP="Password")

    assert Path(".tools/sam/bin/variables-build").read_text() == "Salary ledger\n"


def test_a_variable_gives_the_first_secret_and_never_replaces_one(configured):
    run("deploy", "--yes", ACUMATICA_CLIENT_SECRET=SECRET)
    run("deploy", "--yes", ACUMATICA_CLIENT_SECRET="that of a test tenant")

    assert "--no-confirm-changeset" in configured.sam_calls()[-1]
    assert configured.secret("AcumaticaClientSecret") == SECRET


def test_a_secret_comes_from_standard_input_and_a_doubtful_one_is_not_stored(configured):
    assert "`make deploy` first" in run("secret", "acumatica", typed=[SECRET], exits=1)
    run("deploy")
    for name, typed, cause in [
        ("acumatica", [""], "is empty"),
        ("acumatica", [CLIENT_ID, SECRET], "one line"),
        ("dataverse", [SECRET], "Turn the family on"),
        ("sap", [SECRET], "Name one of"),
    ]:
        assert cause in run("secret", name, typed=typed, exits=1)
    assert "tenant 'Test'" in run("secret", "acumatica", "--client-id", "A@Test", exits=1)
    assert configured.secret("AcumaticaClientSecret") == "unset"

    run("secret", "Acumatica", "--client-id", CLIENT_ID, typed=[f"\ufeff{SECRET}\r"])

    assert configured.secret("AcumaticaClientSecret") == SECRET
    assert saved()["parameter_overrides"]["AcumaticaClientId"] == CLIENT_ID


def test_the_connectors_values_must_be_a_json_object(account):
    run("init", "--queries-issuer", "https://id.example.com", "--queries-client-id", "app")
    assert f"doctor {HOST}/api/mcp/TOOLSET" in run("deploy")

    assert "not JSON" in run("secret", "connectors", typed=["KEY=1"], exits=1)
    run("secret", "connectors", typed=["{", '"KEY": "abc"}'])

    assert account.secret("ConnectorValues") == '{\n"KEY": "abc"}'


def test_a_first_deploy_that_the_account_refuses_is_explained_and_can_be_retried(configured):
    configured.fail("deploy", TOO_BIG)
    output = run("deploy", exits=1)
    assert "askgate init --memory 512`, then run `make deploy`" in output
    assert "cancelled" not in output
    assert configured.status == "ROLLBACK_COMPLETE"

    configured.heal()
    run("init", "--memory", "512")
    run("deploy")

    assert (configured.status, configured.parameters["MemorySize"]) == ("CREATE_COMPLETE", "512")


def test_an_access_log_that_a_failed_update_left_behind_gets_its_remedy(configured):
    run("deploy")
    configured.fail("deploy", "The log group '/aws/vendedlogs/askgate/access' already exists.")

    assert "Next: delete that log group" in run("deploy", exits=1)


def test_a_failed_update_deletes_nothing_and_an_old_reason_is_not_given_again(configured):
    run("deploy")
    configured.fail("deploy", TOO_BIG)
    assert "at most 512 MB" in run("deploy", exits=1)

    configured.fail("deploy")
    assert "512" not in run("deploy", exits=1)
    assert "DeleteStack" not in configured.actions


@pytest.mark.parametrize(
    ("status", "parameters", "cause"),
    [
        ("UPDATE_IN_PROGRESS", {"AcumaticaUrl": ERP}, "When that has ended"),
        ("ROLLBACK_FAILED", {"AcumaticaUrl": ERP}, "delete it"),
        ("UPDATE_ROLLBACK_FAILED", {"AcumaticaUrl": ERP}, "continue its rollback"),
        ("CREATE_COMPLETE", {"VpcId": "vpc-1"}, "is not askgate's"),
        ("ROLLBACK_COMPLETE", {}, "is not askgate's"),
    ],
)
def test_a_stack_that_cannot_be_updated_is_left_alone(configured, status, parameters, cause):
    configured.status, configured.parameters = status, parameters

    assert cause in run("deploy", exits=1)
    assert (configured.sam_calls(), configured.actions) == ([], ["DescribeStacks"])


def test_dead_credentials_stop_it_before_the_build_and_a_failed_build_before_aws(configured):
    configured.denies = True
    assert "The token has expired" in run("deploy", exits=1)
    assert configured.sam_calls() == []

    configured.denies = False
    configured.fail("build")
    assert "The build failed" in run("deploy", exits=1)
    assert [call[0] for call in configured.sam_calls()] == ["build"]


def test_a_declined_change_set_is_not_taken_for_a_deploy(configured):
    configured.accepts_changes = False
    assert "Nothing was deployed" in run("deploy")

    configured.accepts_changes = True
    run("deploy")
    run("init", "--memory", "512")
    configured.accepts_changes = False
    assert "The stack lacks MemorySize" in run("deploy")


@pytest.mark.parametrize(
    "text",
    [
        GUIDED,
        "\ufeff" + GUIDED.replace("\n", "\r\n").replace("us-east-1", "US-East-1 "),
        with_overrides(
            f"""["AcumaticaUrl={ERP}", "acumaticatenant='My Company'", 'DomainName=""']"""
        ),
        with_overrides(f"'''\nAcumaticaUrl={ERP}\nAcumaticaTenant=My\\ Company\nDomainName=\n'''"),
        with_overrides(
            f"""'ParameterKey=AcumaticaUrl,ParameterValue={ERP} """
            """ParameterKey=DomainName,ParameterValue="" """
            """ParameterKey=AcumaticaTenant,ParameterValue="My Company"'"""
        ),
        with_overrides('"file://more.yaml"'),
    ],
    ids=["guided", "windows", "list", "lines", "long", "file"],
)
def test_an_existing_file_is_deployed_without_a_question_or_a_change(account, text):
    Path("samconfig.toml").write_bytes(text.encode())
    Path("more.yaml").write_text(f"AcumaticaUrl: {ERP}\nAcumaticaTenant: My Company\nDomainName:\n")

    run("deploy")

    assert account.sam_settings()["parameter_overrides"] == AS_GUIDED
    assert account.sam_settings()["stack_name"] == account.sam_settings()["s3_prefix"] == "erp-gate"
    assert account.sam_settings()["region"] == "us-east-1"
    assert account.parameters["AcumaticaGate"] == "auto"
    assert Path("samconfig.toml").read_bytes() == text.encode()


def test_init_changes_one_parameter_of_a_guided_file_and_leaves_its_gate(account):
    Path("samconfig.toml").write_text(GUIDED)

    run("init", "--memory", "512")

    assert saved()["parameter_overrides"] == {**AS_GUIDED, "MemorySize": "512"}
    assert (saved()["stack_name"], saved()["image_repositories"]) == ("erp-gate", [])


def test_a_bucket_of_ones_own_is_kept_and_what_sam_would_ask_for_is_supplied(account):
    lines = GUIDED.replace("resolve_s3 = true", 's3_bucket = "ours"').splitlines()
    Path("samconfig.toml").write_text("\n".join(x for x in lines if "CAPABILITY" not in x))

    run("deploy")

    assert "resolve_s3" not in account.sam_settings()
    assert account.sam_settings()["capabilities"] == "CAPABILITY_IAM"


def test_what_may_be_meant_but_probably_is_not_is_a_warning(account):
    pairs = f"AcumaticaUrl={ERP} AcumaticaTenant=A AcumaticaClientId=1@B TimeZone=UTC"
    Path("samconfig.toml").write_text(with_overrides(f'"{pairs}"'))

    output = run("deploy")

    assert "takes a bare UTC for no time zone" in output
    assert "of the tenant 'B', but askgate is set to read 'A'" in output


def test_the_utc_that_sam_once_saved_by_default_becomes_a_choice_only_when_it_is_chosen(account):
    pairs = f"AcumaticaUrl={ERP} AcumaticaTenant=A TimeZone=UTC"
    Path("samconfig.toml").write_text(with_overrides(f'"{pairs}"'))

    run("init", "--memory", "512")
    assert saved()["parameter_overrides"]["TimeZone"] == "UTC"

    run("init", "--time-zone", "UTC")
    assert saved()["parameter_overrides"]["TimeZone"] == "Etc/UTC"


@pytest.mark.parametrize(
    "notes",
    [
        '"Sales" means net of "returns"',
        "'FY' starts in April, as in '26'",
        '"Cash is king"',
        r'Exports go to F:\ or to "G:\"',
        "Beträge in €, 会計年度は4月から",
        "Ask \U0001f469\u200d\U0001f4bb in finance",
    ],
)
def test_notes_reach_the_stack_as_they_were_given(account, notes):
    run("init", *ACUMATICA, "--set", f"CompanyNotes={notes}")
    run("init", "--memory", "512")

    assert "The stack lacks" not in run("deploy")
    assert account.parameters["CompanyNotes"] == notes


def test_notes_and_lists_may_be_written_over_several_lines(configured):
    file = Path("samconfig.toml")
    notes = "CompanyNotes = '''\n\"Sales\" is net.\n\tSee\xa0\"Returns\"\n'''"
    subnets = 'SubnetIds = """subnet-1,\n  subnet-2"""\nSecurityGroupIds = "sg-1, sg-2"'
    file.write_text(f"{file.read_text()}{notes}\n{subnets}\n", encoding="utf-8")

    run("deploy")

    assert configured.parameters["CompanyNotes"] == '"Sales" is net. See "Returns"'
    assert configured.parameters["SubnetIds"] == "subnet-1,subnet-2"


def test_a_deployed_value_that_aws_misreports_is_not_refused(configured):
    run("init", "--set", "AcumaticaEntities=Lieferschein,Rückgabe")
    run("deploy")
    Path("samconfig.toml").write_text(GUIDED)

    run("deploy")

    assert configured.parameters["AcumaticaEntities"] == "Lieferschein,Rückgabe"


@pytest.mark.parametrize(("letter", "fields"), [("x", 90), ("€", 20)])
def test_settings_that_exceed_lambdas_4_kb_are_refused_before_the_build(configured, letter, fields):
    writable = ",".join(f"SalesOrder.CustomField{n:03}" for n in range(fields))
    run("init", "--set", f"AcumaticaWritable={writable}")
    file = Path("samconfig.toml")

    assert "4,096 bytes" in run("init", "--set", f"CompanyNotes={letter * 1000}", exits=1)
    file.write_text(f'{file.read_text()}CompanyNotes = "{letter * 1000}"\n', encoding="utf-8")
    output = run("deploy", exits=1)

    assert f"AcumaticaWritable ({len(writable):,})" in output
    assert f"CompanyNotes ({1000 * len(letter.encode()):,})" in output
    assert configured.sam_calls() == []


def test_init_mends_a_bad_stack_name_and_does_not_pass_over_it(account):
    Path("samconfig.toml").write_text(GUIDED.replace('name = "erp-gate"', 'name = "erp_gate"'))

    assert "'erp_gate' cannot name a stack" in run("init", "--memory", "512", exits=1)
    run("init", "--stack-name", "erp-gate")

    assert saved()["stack_name"] == "erp-gate"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (with_overrides('"AcumaticaTenant=My Company"').encode(), "'Company' is not Name=Value"),
        (with_overrides('"AcumaticaGate=yes"').encode(), "one of auto, required"),
        (with_overrides('"file://absent.yaml"').encode(), "Cannot read absent.yaml"),
        (GUIDED.replace('"erp-gate"', "erp-gate").encode(), "at line 4"),
        (GUIDED.encode("utf-16"), "not UTF-8"),
        (GUIDED.replace("default", "prod").encode(), "Choose one of prod with --config-env"),
        (GUIDED.replace('stack_name = "erp-gate"', "").encode(), "has no stack_name"),
        (with_overrides('""').encode(), "turns no family on"),
        (GUIDED.replace("erp-gate", "erp gate").encode(), "stack_name: 'erp gate' cannot name"),
        (GUIDED.replace("us-east-1", "us-east1").encode(), "us-east-1 is one"),
        (GUIDED.replace("region", "regoin").encode(), "Did you mean region?"),
        (GUIDED.replace("_overrides", "-overrides").encode(), "mean parameter_overrides?"),
        (f'{GUIDED}AcumaticaGate = "required"'.encode(), "AcumaticaGate is a stack parameter"),
        (GUIDED.replace("DomainName", "RedactPattern").encode(), "Did you mean RedactPatterns?"),
        (GUIDED.replace("DomainName", "TIME_ZONE").encode(), "Did you mean TimeZone?"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_understood_is_not_deployed(account, content, cause):
    Path("samconfig.toml").write_bytes(content)

    assert cause in run("deploy", exits=1)
    assert account.sam_calls() == []


def test_another_environment_is_deployed_by_name(account):
    Path("samconfig.toml").write_text(GUIDED.replace("default", "prod"))

    assert "secret acumatica --config-env prod`" in run("deploy", "--config-env", "prod")
    assert account.parameters["AcumaticaUrl"] == ERP


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('AllowedOrigins = "agent.example.com"', "AllowedOrigins: each entry must be an exact"),
        ('AcumaticaMaxRecords = "1.5"', "AcumaticaMaxRecords: "),
        ('DomainName = "mcp.example.com"', "DomainName needs CertificateArn."),
        (
            'DomainName = "mcp.example.com"\n'
            'CertificateArn = "arn:aws:acm:eu-west-1:123456789012:certificate/1"',
            "an ACM certificate in us-east-1",
        ),
    ],
)
def test_a_value_that_would_stop_a_function_or_the_stack_is_not_deployed(configured, line, cause):
    file = Path("samconfig.toml")
    file.write_text(f"{file.read_text()}{line}\n")

    assert run("deploy", exits=1).count(cause) == 1
    assert configured.sam_calls() == []


def test_a_value_that_the_file_leaves_out_is_judged_as_it_is_deployed(configured):
    run("deploy")
    Path("samconfig.toml").write_text(with_overrides(f'"AcumaticaUrl={ERP}/"'))

    run("deploy")

    assert configured.parameters["AcumaticaUrl"] == f"{ERP}/"


def test_a_setting_that_stays_in_force_after_its_line_was_removed_is_named(configured):
    file = Path("samconfig.toml")
    without = file.read_text()
    run("init", "--set", "AcumaticaWritesEnabled=true")
    assert "Warning" not in run("deploy")
    file.write_text(without)

    output = run("deploy")

    assert output.count("Warning") == 1
    assert "AcumaticaWritesEnabled stays 'true'" in output


def test_a_certificate_of_the_stacks_region_is_deployed_with_its_domain(configured):
    arn = "arn:aws:acm:us-east-1:123456789012:certificate/1"
    run("init", "--set", "DomainName=mcp.example.com", "--set", f"CertificateArn={arn}")
    run("init", "--set", "AlarmEmail=o'neil+aws@it.example.co.uk")
    configured.accepts_changes = False

    run("deploy")

    assert configured.sam_settings()["parameter_overrides"]["CertificateArn"] == arn


def test_a_page_from_a_proxy_in_place_of_aws_is_named(configured, host):
    proxy = host("proxy")
    proxy.app = HTMLResponse("<p>Log in first", 407)

    output = run("deploy", exits=1, AWS_ENDPOINT_URL_CLOUDFORMATION=proxy.url)

    assert "the reply was not from AWS" in output
