"""The stack in the operator's AWS account: its state, why it failed, and its secrets."""

import itertools
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import boto3
from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
from botocore.parsers import ResponseParserError

from askgate_cli.auth import CommandFailed
from askgate_cli.deployment.samconfig import FILE, SamConfig

# What the template puts in a client secret.
_UNSET = "unset"


@dataclass(frozen=True)
class DeployedStack:
    """What CloudFormation says of a stack."""

    id: str
    status: str
    parameters: Mapping[str, str]
    outputs: Mapping[str, str]

    def has(self, name: str, value: str) -> bool:
        """CloudFormation keeps a character beyond ASCII, but may report it as a question mark."""
        return self.parameters.get(name, "") in (value, value.encode("ascii", "replace").decode())


@contextmanager
def _explained(doing: str) -> Iterator[None]:
    try:
        yield
    except NoCredentialsError:
        raise CommandFailed(
            "There are no AWS credentials. Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and "
            "AWS_SECRET_ACCESS_KEY, and run this again."
        ) from None
    except ResponseParserError:
        raise CommandFailed(
            f"Cannot {doing}: the reply was not from AWS.\n"
            "Check this machine's proxy and AWS_ENDPOINT_URL, and run this again."
        ) from None
    except (BotoCoreError, ClientError) as error:
        raise CommandFailed(
            f"Cannot {doing}: {error}\n"
            "Check your AWS credentials and their rights, and run this again."
        ) from None


def aws_session(profile: str, region: str = "") -> boto3.Session:
    with _explained("read your AWS configuration"):
        return boto3.Session(profile_name=profile or None, region_name=region or None)


class Cloud:
    """CloudFormation and Secrets Manager, with the profile and region that SAM will use."""

    def __init__(self, config: SamConfig) -> None:
        self.stack_name = config.stack_name
        session: Any = aws_session(config.setting("profile"), config.region)
        self.region: str = session.region_name
        if not self.region:
            raise CommandFailed(f"{FILE} names no region. Run `askgate init --region REGION`.")
        with _explained("reach AWS"):
            self._stacks = session.client("cloudformation")
            self._secrets = session.client("secretsmanager")

    def stack(self) -> DeployedStack | None:
        """None also for one that is only a change set, which nobody has accepted."""
        with _explained(f"look up the stack {self.stack_name}"):
            try:
                (found,) = self._stacks.describe_stacks(StackName=self.stack_name)["Stacks"]
            except ClientError as error:
                if "does not exist" in error.response["Error"].get("Message", ""):
                    return None
                raise
        if found["StackStatus"] == "REVIEW_IN_PROGRESS":
            return None
        return DeployedStack(
            found["StackId"],
            found["StackStatus"],
            {p["ParameterKey"]: p.get("ParameterValue", "") for p in found.get("Parameters", ())},
            {o["OutputKey"]: o["OutputValue"] for o in found.get("Outputs", ())},
        )

    def delete(self, stack: DeployedStack) -> None:
        with _explained(f"delete the failed stack {self.stack_name}"):
            self._stacks.delete_stack(StackName=stack.id)
            waiter = self._stacks.get_waiter("stack_delete_complete")
            waiter.wait(StackName=stack.id, WaiterConfig={"Delay": 3, "MaxAttempts": 100})

    def last_event(self, stack: DeployedStack) -> str | None:
        return next((event["EventId"] for event in self._events(stack)), None)

    def failures(self, stack: DeployedStack, since_event: str | None) -> list[str]:
        """Oldest first, without the resources that were only cancelled because of them."""
        recent = itertools.takewhile(lambda e: e["EventId"] != since_event, self._events(stack))
        return [
            f"{event['LogicalResourceId']}: {reason}"
            for event in reversed(list(recent))
            if event["ResourceStatus"].endswith("_FAILED")
            and "cancelled" not in (reason := event.get("ResourceStatusReason", ""))
        ]

    def is_unset(self, arn: str) -> bool | None:
        """None if these credentials may not read the secret."""
        with _explained("read the secret"):
            try:
                return bool(self._secrets.get_secret_value(SecretId=arn)["SecretString"] == _UNSET)
            except ClientError:
                return None

    def store(self, arn: str, value: str) -> None:
        with _explained("store the secret"):
            self._secrets.put_secret_value(SecretId=arn, SecretString=value)

    def _events(self, stack: DeployedStack) -> Iterator[Mapping[str, Any]]:
        """Newest first."""
        with _explained(f"read the events of {self.stack_name}"):
            pages = self._stacks.get_paginator("describe_stack_events")
            for page in pages.paginate(StackName=stack.id):
                yield from page["StackEvents"]
