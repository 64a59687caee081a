import json

import pytest
from starlette.responses import Response
from typer.testing import CliRunner

from askgate_cli.auth.profiles import Profile
from askgate_cli.gateway import aws
from askgate_cli.main import app
from tests.oauth.conftest import error_of
from tests.support.sign_in import OauthClient


@pytest.fixture(autouse=True)
def _own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_CONFIG_HOME", "ASKGATE_TOKEN", "SIGN_IN_TABLE"):
        monkeypatch.delenv(name, raising=False)


def askgate(*arguments, **environ):
    return CliRunner().invoke(app, arguments, env=environ, catch_exceptions=False)


def failure(*arguments, **environ):
    result = askgate(*arguments, **environ)
    assert (result.exit_code, result.stdout) == (1, "")
    return result.stderr


def test_revoke_ends_all_of_one_users_access_for_good(site):
    table = site.stack.refs["SignInTable"]
    client, second = site.client(), site.client()
    anas, bobs = [client.sign_in("ana"), second.sign_in("ana")], client.sign_in("bob")
    unused_code = client.code("ana")

    result = askgate("auth", "revoke", " ANA ", "--table", table)

    assert result.stdout == "Ended the access of ana to acumatica.\n"
    assert site.accepts(client.sign_in("ana"))
    assert not any(map(site.accepts, anas))
    assert error_of(client.refresh(anas[0])) == (400, "invalid_grant")
    assert error_of(client.redeem(unused_code)) == (400, "invalid_grant")
    assert site.accepts(bobs)


@pytest.mark.parametrize("cleaned", [False, True])
def test_a_backup_revives_no_sign_in_once_everyone_is_revoked_in_it(site, cleaned):
    table, dynamodb = site.stack.refs["SignInTable"], aws.client("dynamodb")
    client, restored = site.client(), f"{table}-restored"
    tokens = [client.sign_in("ana"), client.sign_in("bob")]
    dynamodb.restore_table_to_point_in_time(
        SourceTableName=table, TargetTableName=restored, UseLatestRestorableTime=True
    )
    for item in dynamodb.scan(TableName=table)["Items"]:
        dynamodb.delete_item(TableName=table, Key={"key": item["key"]})

    if cleaned:
        assert askgate("auth", "revoke", "--everyone", "--table", restored).exit_code == 0
    for item in dynamodb.scan(TableName=restored)["Items"]:
        dynamodb.put_item(TableName=table, Item=item)

    assert site.accepts(client.sign_in("ana"))
    assert [site.accepts(each) for each in tokens] == [not cleaned] * 2


@pytest.mark.parametrize("who", [(), ("",), ("ana", "--everyone")])
def test_revoke_never_takes_a_missing_name_for_everyone(site, who):
    tokens = site.client().sign_in("ana")

    assert askgate("auth", "revoke", *who, "--table", site.stack.refs["SignInTable"]).exit_code
    assert site.accepts(tokens)


def test_revoke_finds_a_user_in_every_family_by_email_address(site, issuer):
    site.identity.claims["ana"]["email"] = "ana@example.com"
    site.restart(**issuer.settings)
    for path in ("/mcp", "/api/mcp/crm"):
        OauthClient(site.oauth.http(), path).sign_in("ana")
    arguments = "auth", "revoke", "ana@example.com", "--table", site.stack.refs["SignInTable"]
    assert sorted(askgate(*arguments).stdout.splitlines()) == [
        "Ended the access of ana to acumatica.",
        "Ended the access of id|1 to queries.",
    ]
    assert "nothing was revoked" in failure(*arguments)


def test_revoke_takes_the_table_from_the_stacks_outputs(site, aws_wire):
    site.client().sign_in("ana")
    described = (
        "<DescribeStacksResponse><DescribeStacksResult><Stacks><member><Outputs><member>"
        f"<OutputKey>SignInTableName</OutputKey><OutputValue>{site.stack.refs['SignInTable']}"
        "</OutputValue></member></Outputs></member></Stacks></DescribeStacksResult>"
        "</DescribeStacksResponse>"
    )
    aws_wire.fail(lambda seen: b"StackName=prod" in seen.body, Response(described))
    assert "Ended" in askgate("auth", "revoke", "ana", "--stack", "prod").stdout
    assert "did not finish" in failure("auth", "revoke", "ana", "--table", "missing")


def test_revoke_says_where_it_looked_for_a_stack_that_is_not_there(aws_wire):
    missing = "<ErrorResponse><Error><Message>No such stack</Message></Error></ErrorResponse>"
    aws_wire.fail(lambda seen: b"StackName=askgate" in seen.body, Response(missing, 400))

    said = failure("auth", "revoke", "ana", "--region", "eu-west-1")

    for part in ("stack askgate in eu-west-1", "--stack and --region", "No such stack"):
        assert part in said


def test_a_profile_that_is_missing_broken_or_too_new_is_explained():
    assert "askgate auth login URL --profile work" in failure("mcp", "--profile", "work")
    assert "A profile's name" in failure("mcp", "--profile", "../work")
    Profile("default").save("https://example.com/mcp")
    file = Profile("default").folder / "profile.json"
    file.write_text("{")
    assert "cannot be read" in failure("mcp")
    file.write_text('\ufeff{"format": 2}', "utf-8")
    assert "a later askgate" in failure("mcp")


def test_with_a_token_login_keeps_only_the_url():
    assert askgate("auth", "login", " https://Example.com/mcp/ ", ASKGATE_TOKEN="t").exit_code == 0
    (file,) = Profile("default").folder.iterdir()
    assert json.loads(file.read_text()) == {"format": 1, "url": "https://example.com/mcp"}


def test_a_login_that_fails_leaves_the_profile_as_it_was(host):
    Profile("default").save("https://example.com/mcp")
    host("issuer").app = Response(status_code=404)
    assert "https://" in failure("auth", "login", "example.com/mcp")
    assert "Could not sign in" in failure("auth", "login", f"{host('issuer').url}/mcp")
    assert Profile("default").url() == "https://example.com/mcp"
