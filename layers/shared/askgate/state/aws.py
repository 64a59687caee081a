"""AWS clients, made on first use, that give up quickly and never outlast a request."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import TYPE_CHECKING, Any, cast

import botocore.session
import msgspec
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, HTTPClientError
from botocore.parsers import ResponseParserError

from askgate import clock
from askgate.deadline import Deadline
from askgate.errors import StateUnavailable
from askgate.telemetry import metrics
from askgate.telemetry.logs import logger

if TYPE_CHECKING:
    from types_boto3_dynamodb import DynamoDBClient
    from types_boto3_s3 import S3Client

_TRIES = 2
_SECRET_SECONDS = 300
# asyncio cannot interrupt botocore, so its own limits must be short.
_QUICK = Config(
    connect_timeout=1,
    read_timeout=2,
    retries={"mode": "standard", "total_max_attempts": _TRIES},
    # Our requests have fixed shapes, and AWS checks them anyway.
    parameter_validation=False,
)
_secrets: dict[str, tuple[str, float]] = {}

# When all waiting for AWS must end. Several short waits in a row could outlast the function.
cutoff: ContextVar[Deadline | None] = ContextVar("cutoff", default=None)


class _OutOfTime(BotoCoreError):
    """botocore does not try again after this."""

    fmt = "no time was left for the request"


@cache
def dynamodb() -> "DynamoDBClient":
    return cast("DynamoDBClient", _with_reply_check(new_client("dynamodb", _QUICK)))


@cache
def s3() -> "S3Client":
    # Otherwise links name S3's global host, which takes hours to learn of a new bucket.
    regional = Config(signature_version="s3v4", s3={"addressing_style": "virtual"})
    return cast("S3Client", _with_reply_check(new_client("s3", _QUICK.merge(regional))))


@cache
def _secrets_manager() -> Any:
    return _with_reply_check(new_client("secretsmanager", _QUICK))


def new_client(service: str, config: Config) -> Any:
    """From botocore itself: boto3 would also load its resources and S3's transfer manager."""
    client = _session().create_client(service, config=config)
    client.meta.events.register("before-send", _fit_before_cutoff)
    return client


@cache
def _session() -> botocore.session.Session:
    return botocore.session.get_session()


def _fit_before_cutoff(request: Any, **_: Any) -> None:
    if (end := cutoff.get()) is None:
        return
    if not (seconds := end.remaining):
        raise _OutOfTime
    request.context["read_timeout"] = min(seconds, request.context["client_config"].read_timeout)


def _with_reply_check(client: Any) -> Any:
    client.meta.events.register("needs-retry", _retry_false_success)
    return client


def _retry_false_success(response: Any, attempts: int, operation: Any, **_: Any) -> Any:
    """botocore takes any 200 for success, even a proxy's empty or HTML one. Returns the pause."""
    if response is None or response[0].status_code >= 300 or _is_whole(operation, *response):
        return None
    if attempts >= _TRIES:
        raise HTTPClientError(error="a reply that was empty, cut off or not from AWS")
    return 0.05


def _is_whole(operation: Any, reply: Any, parsed: dict[str, Any]) -> bool:
    if operation.service_model.service_name == "s3":
        return "ETag" in parsed
    try:
        return isinstance(msgspec.json.decode(reply.content), dict)
    except msgspec.DecodeError:
        return False


@contextmanager
def refusing_on_failure(service: str) -> Iterator[None]:
    try:
        yield
    except (BotoCoreError, ClientError, ResponseParserError) as error:
        raise unavailable(service, str(error)) from None


def unavailable(service: str, reason: str) -> StateUnavailable:
    metrics.record(metrics.Metric.STATE_FAILURES)
    logger.error("state_unavailable", store=service, reason=reason)
    return StateUnavailable(service)


def read_secret(arn: str) -> str:
    """The secret's text, at most five minutes old, so that a changed one needs no deploy."""
    text, expires_at = _secrets.get(arn, ("", 0))
    if clock.now() >= expires_at:
        with refusing_on_failure("Secrets Manager"):
            reply = _secrets_manager().get_secret_value(SecretId=arn)
        if "SecretString" not in reply:
            raise unavailable("Secrets Manager", "the secret has no text")
        text = reply["SecretString"]
        _secrets[arn] = text, clock.now() + _SECRET_SECONDS
    return text
