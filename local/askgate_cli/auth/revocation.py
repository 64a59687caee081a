"""Ending a user's access, straight in the sign-in table, with the operator's AWS credentials."""

from collections.abc import Iterator
from typing import Any

import boto3
import typer
from botocore.exceptions import BotoCoreError, ClientError

from askgate.auth.records import GRANT_PREFIX, Grant
from askgate.names import matches
from askgate.state.store import Snapshot
from askgate_cli.auth import CommandFailed


def revoke_user(
    user: str | None, *, stack: str, table: str | None, region: str | None
) -> Iterator[Grant]:
    """Delete and yield each grant that goes by this name, in any letter case. None means all."""
    found = False
    try:
        session = boto3.Session(region_name=region)
        table, cache_table = (table, None) if table else _tables_of(session, stack)
        dynamodb = session.client("dynamodb")
        for key, grant in _grants(dynamodb, table):
            if user is None or matches(user, (grant.user, *grant.aliases)):
                dynamodb.delete_item(TableName=table, Key={"key": {"S": key}})
                found = True
                if cache_table:
                    _drop_kept_rows(dynamodb, cache_table, grant)
                yield grant
    except (BotoCoreError, ClientError) as error:
        raise CommandFailed(f"The revocation did not finish. AWS says: {error}") from None
    if user is not None and not found:
        raise CommandFailed(
            f"Nobody is signed in as {user}, so nothing was revoked. "
            "Give the `user` of an audit line, or the user's email address."
        )


def _tables_of(session: Any, stack: str) -> tuple[str, str | None]:
    """An older stack does not name its cache table, and keeps no rows."""
    try:
        (described,) = session.client("cloudformation").describe_stacks(StackName=stack)["Stacks"]
    except ClientError as error:
        raise CommandFailed(
            f"The stack {stack} in {session.region_name} could not be read, so nothing was "
            f"revoked. --stack and --region name another. AWS says: {error}"
        ) from None
    outputs = {each["OutputKey"]: each["OutputValue"] for each in described.get("Outputs", ())}
    if "SignInTableName" not in outputs:
        raise CommandFailed(f"The stack {stack} has no output SignInTableName. Is it askgate's?")
    return outputs["SignInTableName"], outputs.get("CacheTableName")


def _drop_kept_rows(dynamodb: Any, table: str, grant: Grant) -> None:
    """No call can reach them any more, so a failure here does not fail the revocation."""
    try:
        dynamodb.delete_item(TableName=table, Key={"key": {"S": grant.kept_rows_key}})
    except (BotoCoreError, ClientError) as error:
        typer.echo(f"The user's kept rows stay stored until they expire: {error}", err=True)


def _grants(dynamodb: Any, table: str) -> Iterator[tuple[str, Grant]]:
    pages = dynamodb.get_paginator("scan").paginate(
        TableName=table,
        ConsistentRead=True,
        FilterExpression="begins_with(#key, :prefix)",
        ExpressionAttributeNames={"#key": "key"},
        ExpressionAttributeValues={":prefix": {"S": GRANT_PREFIX}},
    )
    for item in pages.search("Items"):
        key = item["key"]["S"]
        if grant := Snapshot([item]).value(key, Grant):
            yield key, grant
