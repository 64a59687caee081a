"""template.yaml, held against the code and the docs."""

import json

import pytest

from askgate_acumatica.settings import AcumaticaSettings
from askgate_cli.gateway import aws, template
from askgate_dataverse.settings import DataverseSettings
from askgate_oauth.settings import OauthSettings
from askgate_queries.settings import QueriesSettings
from tests.support import iam
from tests.support.files import PROJECT

MODELS = {
    "AcumaticaFunction": AcumaticaSettings,
    "AcumaticaWorkerFunction": AcumaticaSettings,
    "QueriesFunction": QueriesSettings,
    "DataverseFunction": DataverseSettings,
    "DataverseWorkerFunction": DataverseSettings,
    "OauthFunction": OauthSettings,
}
PARAMETERS = template.document()["Parameters"]


@pytest.mark.parametrize(("name", "model"), MODELS.items())
def test_a_function_is_given_exactly_the_variables_that_it_reads(name, model):
    given = set(template.functions()[name].variables)

    optional = {"TOOLSETS_DIR", "WORKER_FUNCTION" if "Worker" in name else "OAUTH_FUNCTION"}

    assert given | optional == {field.upper() for field in model.model_fields}


@pytest.mark.parametrize(("name", "model"), MODELS.items())
def test_a_parameters_default_is_that_of_its_variable(name, model):
    for variable, expression in template.functions()[name].variables.items():
        default = PARAMETERS.get(template.referenced(expression), {}).get("Default")
        if default:
            assert str(model.model_fields[variable.lower()].default).lower() == str(default).lower()


def test_every_setting_is_a_parameter_or_a_resource_and_is_documented():
    page = (PROJECT / "docs" / "settings.md").read_text(encoding="utf-8")
    known = {*PARAMETERS, *template.document()["Resources"], "AWS::StackName"}

    for function in template.functions().values():
        for variable, expression in function.variables.items():
            source = json.dumps(expression)
            assert variable == "TOOLSETS_DIR" or any(f'"{name}"' in source for name in known)
            assert f"`{variable}`" in page
    assert [name for name in PARAMETERS if f"`{name}`" not in page] == []


@pytest.mark.parametrize(("parameter", "variable"), [("UTC", ""), ("Etc/UTC", "Etc/UTC")])
def test_the_old_default_zone_that_a_stack_keeps_counts_as_none(parameter, variable):
    expression = template.functions()["AcumaticaFunction"].variables["TIME_ZONE"]

    assert template.evaluate(expression, {"TimeZone": parameter}) == variable


def test_no_secret_is_a_parameter_or_a_variable():
    variables = {name for function in template.functions().values() for name in function.variables}

    assert [name for name in PARAMETERS if "secret" in name.lower()] == []
    assert all(name.endswith("_ARN") for name in variables if "SECRET" in name)
    assert "resolve:" not in json.dumps(template.document())


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(
    ("action", "resource"),
    [
        ("dynamodb:PutItem", "SignInTable"),
        ("secretsmanager:GetSecretValue", "AcumaticaClientSecret"),
    ],
)
def test_only_the_oauth_function_writes_sign_ins_and_reads_client_secrets(name, action, resource):
    assert iam.allows(name, action, resource) == (name == "OauthFunction")


def test_a_call_outside_a_role_is_noticed(ana, stack):
    ana.container.function = template.functions()["QueriesFunction"]

    ana.tools()

    assert "QueriesFunction may not dynamodb:PutItem on CacheTable" in iam.denied
    iam.denied.clear()


def test_no_parameter_can_replace_what_sign_ins_rest_on():
    resources = template.document()["Resources"]

    for name in ("SignInTable", "EncryptionSecret"):
        assert "Condition" not in resources[name]
        assert "Ref" not in json.dumps(resources[name])
    assert resources["EncryptionSecret"]["DeletionPolicy"] == "RetainExceptOnCreate"


def test_lambda_alone_may_delete_its_interfaces_once_the_subnets_are_cleared():
    policy = template.document()["Resources"]["RuntimePolicy"]["Properties"]["PolicyDocument"]
    condition, _, outside = policy["Statement"][-1]["Fn::If"]

    assert condition == "InVpc"
    assert {"ec2:DescribeNetworkInterfaces", "ec2:DeleteNetworkInterface"} <= set(outside["Action"])
    assert "ec2:CreateNetworkInterface" not in outside["Action"]
    assert outside["Condition"] == {"Null": {"lambda:SourceFunctionArn": "true"}}


def test_a_custom_domain_disables_the_apis_own_address():
    api = template.document()["Resources"]["Api"]["Properties"]

    assert api["DisableExecuteApiEndpoint"] == {"Fn::If": ["HasDomain", True, False]}


def sizes(memory_size=""):
    return {name: f.megabytes(memory_size) for name, f in template.functions().items()}


def test_no_function_has_more_memory_than_the_parameter_allows():
    for allowed in template.allowed_values("MemorySize"):
        assert max(sizes(allowed).values()) == sizes(allowed)["AcumaticaFunction"] == int(allowed)
        assert sizes(allowed)["OauthFunction"] == min(int(allowed), 1769)
    assert set(sizes("512").values()) == {512}


@pytest.mark.parametrize(("settings", "told"), [({}, "3008"), ({"MEMORY_SIZE": "512"}, "512")])
def test_a_local_function_is_told_its_size_as_on_lambda(settings, told):
    variables = aws.function_variables(template.functions()["AcumaticaFunction"], {}, settings)

    assert variables["AWS_LAMBDA_FUNCTION_MEMORY_SIZE"] == told


def test_a_failed_first_deploy_leaves_nothing_that_is_billed_or_in_the_way():
    resources = template.document()["Resources"]

    assert [name for name in resources if resources[name].get("DeletionPolicy") == "Retain"] == []


def test_the_access_log_has_a_name_that_a_full_delivery_policy_admits():
    name = template.document()["Resources"]["AccessLogs"]["Properties"]["LogGroupName"]

    assert name["Fn::Sub"].startswith("/aws/vendedlogs/${AWS::StackName}/")


@pytest.mark.parametrize(
    ("path", "takers"),
    [
        ("/mcp/", ["AcumaticaFunction"]),
        ("/api/mcp/sales/", ["QueriesFunction"]),
        ("/dataverse/mcp/", ["DataverseFunction"]),
        ("/token/", []),
    ],
)
def test_a_final_slash_makes_another_route_and_every_endpoint_has_one_for_it(path, takers):
    functions = template.functions().values()

    assert [f.name for f in functions if any(r.takes("POST", path) for r in f.routes)] == takers


def test_no_source_is_a_symbolic_link_which_a_clone_on_windows_turns_into_text():
    folders = (PROJECT / name for name in ("functions", "layers", "local", "packaging"))

    assert [path for folder in folders for path in folder.rglob("*") if path.is_symlink()] == []
