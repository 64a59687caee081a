"""An AWS account for `askgate deploy`: moto's secrets, a recording `sam`, and CloudFormation.

moto's own CloudFormation never fails a deploy, so this one plays what the recorded `sam` asked for.
"""

import re
import tomllib
from urllib.parse import parse_qsl
from xml.sax.saxutils import escape

from starlette.requests import Request
from starlette.responses import Response

from askgate_cli.gateway import aws, template

HOST = "https://abc123.execute-api.eu-west-1.amazonaws.com"
TOO_BIG = (
    "Resource handler returned message: \"'MemorySize' value failed to satisfy constraint: "
    'Member must have value less than or equal to 512 (Service: Lambda, Status Code: 400)"'
)
_SAM = """#!/bin/sh
here="$(dirname "$0")"
echo "$@" >> "$here/calls"
echo "$REDACT_SKIP $ACUMATICA_BOOKS" > "$here/variables-$1"
cp "$3" "$here/settings.toml"
test ! -e "$here/fail-$1"
"""


def _xml(value):
    if isinstance(value, dict):
        return "".join(f"<{name}>{_xml(part)}</{name}>" for name, part in value.items())
    if isinstance(value, list):
        return "".join(f"<member>{_xml(part)}</member>" for part in value)
    return escape(value)


def _as_sam_reads(value):
    if value.startswith(("'", '"')) and value.endswith(value[0]):
        value = value[1:-1]
    for escaped in " \"'":
        value = value.replace("\\" + escaped, escaped)
    return value


class Account:
    """`status` is None while there is no stack."""

    def __init__(self, folder):
        self._folder = folder
        folder.mkdir(parents=True)
        (folder / "calls").touch()
        (folder / "sam").write_text(_SAM)
        (folder / "sam").chmod(0o755)
        self.status, self.parameters, self.actions = None, {}, []
        self.accepts_changes, self.denies = True, False
        self._arns, self._events, self._failures, self._played = {}, [], None, 0

    def sam_calls(self):
        return [line.split() for line in (self._folder / "calls").read_text().splitlines()]

    def sam_settings(self, environment="default"):
        document = tomllib.loads((self._folder / "settings.toml").read_text(encoding="utf-8"))
        return document[environment]["deploy"]["parameters"]

    def fail(self, command, *reasons):
        """Without reasons, `sam` fails before it has changed the stack."""
        (self._folder / f"fail-{command}").touch()
        self._failures = reasons

    def heal(self):
        for marker in self._folder.glob("fail-*"):
            marker.unlink()
        self._failures = None

    def secret(self, resource):
        stored = aws.client("secretsmanager").get_secret_value(SecretId=self._arns[resource])
        return stored["SecretString"]

    async def __call__(self, scope, receive, send):
        asked = dict(parse_qsl((await Request(scope, receive).body()).decode()))
        deploys = [call for call in self.sam_calls() if call[0] == "deploy"]
        if len(deploys) > self._played:
            self._played = len(deploys)
            self._deploy(self.sam_settings(deploys[-1][4]).get("parameter_overrides", {}))
        self.actions.append(action := asked["Action"])
        if self.denies or self.status is None:
            code = "ExpiredToken" if self.denies else "ValidationError"
            said = "The token has expired" if self.denies else "Stack with id x does not exist"
            reply = Response(
                _xml({"ErrorResponse": {"Error": {"Code": code, "Message": said}}}), 400
            )
        else:
            reply = Response(_xml({f"{action}Response": {f"{action}Result": self._answer(action)}}))
        await reply(scope, receive, send)

    def _answer(self, action):
        if action == "DeleteStack":
            self.status, self.parameters, self._events = None, {}, []
            return {}
        if action == "DescribeStackEvents":
            return {"StackEvents": self._events[::-1]}
        # As reported of the real one, which keeps such characters and only misreports them.
        stack = {
            "StackId": "arn:stack",
            "StackStatus": self.status,
            "Parameters": [
                {"ParameterKey": name, "ParameterValue": re.sub(r"[^ -~]", "?", value)}
                for name, value in self.parameters.items()
            ],
            "Outputs": self._outputs() if self._arns else [],
        }
        return {"Stacks": [stack]}

    def _deploy(self, overrides):
        assert self.status != "ROLLBACK_COMPLETE", "CloudFormation cannot update such a stack"
        declared = template.document()["Parameters"]
        wanted = {name: str(declared[name]["Default"]) for name in declared}
        wanted |= self.parameters | {name: _as_sam_reads(v) for name, v in overrides.items()}
        is_new = self.status in (None, "REVIEW_IN_PROGRESS")
        if self._failures:
            self.status = "ROLLBACK_COMPLETE" if is_new else "UPDATE_ROLLBACK_COMPLETE"
            self.parameters = wanted if is_new else self.parameters
            for reason in (*self._failures, "Resource creation cancelled"):
                event = {"LogicalResourceId": "OauthFunction", "ResourceStatus": "CREATE_FAILED"}
                event |= {"EventId": str(len(self._events)), "ResourceStatusReason": reason}
                self._events.append(event)
        elif self._failures is not None or not self.accepts_changes:
            self.status = self.status or "REVIEW_IN_PROGRESS"
        else:
            self.status = "CREATE_COMPLETE" if is_new else "UPDATE_COMPLETE"
            self.parameters = wanted
            for name, secret in template.resources("AWS::SecretsManager::Secret").items():
                if is_new and "SecretString" in secret["Properties"]:
                    self._arns[name] = aws.create_secret(secret["Properties"]["SecretString"])

    def _outputs(self):
        outputs = []
        for name, output in template.document()["Outputs"].items():
            on = "Condition" not in output or template.evaluate(output, self.parameters)
            if on and template.referenced(output["Value"]):
                value = self._arns.get(output["Value"]["Ref"], name)
            elif on:
                (value,) = template.evaluate(output["Value"], self.parameters).values()
            if on:
                value = value.replace("${Api.ApiEndpoint}", HOST)
                outputs.append({"OutputKey": name, "OutputValue": value})
        return outputs
