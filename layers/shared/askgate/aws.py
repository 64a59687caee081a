"""AWS clients, made on first use, that give up long before a call's deadline."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING

import boto3
from aws_lambda_powertools.utilities.parameters import GetParameterError, SecretsProvider
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from askgate import metrics
from askgate.errors import StateUnavailable
from askgate.logs import logger

if TYPE_CHECKING:
    from types_boto3_dynamodb import DynamoDBClient
    from types_boto3_s3 import S3Client

# asyncio cannot interrupt boto3, so its own limits must be short.
_QUICK = Config(
    connect_timeout=1,
    read_timeout=2,
    retries={"mode": "standard", "total_max_attempts": 2},
    # Our requests have fixed shapes, and AWS checks them anyway.
    parameter_validation=False,
)


@cache
def dynamodb() -> "DynamoDBClient":
    return boto3.client("dynamodb", config=_QUICK)


@cache
def s3() -> "S3Client":
    # Otherwise links name S3's global host, which takes hours to learn of a new bucket.
    regional = Config(signature_version="s3v4", s3={"addressing_style": "virtual"})
    return boto3.client("s3", config=_QUICK.merge(regional))


@cache
def _secrets() -> SecretsProvider:
    # Left to itself, the provider would open a second session and load botocore's data again.
    return SecretsProvider(boto3_client=boto3.client("secretsmanager", config=_QUICK))


@contextmanager
def refusing_on_failure(service: str) -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError) as error:
        raise unavailable(service, str(error)) from None


def unavailable(service: str, reason: str) -> StateUnavailable:
    metrics.record(metrics.Metric.STATE_FAILURES)
    logger.error("state_unavailable", store=service, reason=reason)
    return StateUnavailable(service)


def read_secret(arn: str) -> str:
    """The secret's text, at most five minutes old, so that a changed one needs no deploy."""
    try:
        return str(_secrets().get(arn, max_age=300))
    except GetParameterError as error:
        raise unavailable("Secrets Manager", str(error)) from None
