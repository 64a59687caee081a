"""A DynamoDB table of typed values.

An item has `key`, `format`, `body` (JSON), `revision` and, unless it lasts for ever, `expires`.
Every write makes a new revision, which conditional writes compare. Every read is consistent and
ignores expired items, since DynamoDB deletes them late.
"""

import math
import secrets
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import msgspec
from botocore.exceptions import ClientError

from askgate import clock
from askgate.state import aws

FORMAT = 1
_READ_ROUNDS = 4

T = TypeVar("T")
_Item = Mapping[str, Any]


@dataclass(frozen=True)
class Stored(Generic[T]):
    """An item's value, with the revision that a conditional write needs."""

    value: T
    revision: str


class Snapshot:
    """The items of one read, each decoded as the type that its reader expects."""

    def __init__(self, items: Iterable[_Item]) -> None:
        now = clock.now()
        self._items = {
            item["key"]["S"]: item
            for item in items
            if "expires" not in item or int(item["expires"]["N"]) > now
        }

    def get(self, key: str, kind: type[T]) -> Stored[T] | None:
        item = self._items.get(key)
        if item is None:
            return None
        if int(item["format"]["N"]) > FORMAT:
            # Passing it off as absent could open the gate.
            raise aws.unavailable("DynamoDB", "an item was written by a later release")
        return Stored(msgspec.json.decode(item["body"]["S"], type=kind), item["revision"]["S"])

    def value(self, key: str, kind: type[T]) -> T | None:
        stored = self.get(key, kind)
        return stored.value if stored else None


class Table:
    """A DynamoDB table of versioned items that expire.

    Each method makes one request. `lifetime` is in seconds, and None means for ever.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def read(self, *keys: str) -> Snapshot:
        """Read up to 100 items at once."""
        wanted: Any = {self._name: {"Keys": [_key(key) for key in keys], "ConsistentRead": True}}
        items: list[_Item] = []
        for attempt in range(_READ_ROUNDS):
            with aws.refusing_on_failure("DynamoDB"):
                reply = aws.dynamodb().batch_get_item(RequestItems=wanted)
            items += reply["Responses"].get(self._name, [])
            wanted = reply.get("UnprocessedKeys")
            if not wanted:
                return Snapshot(items)
            clock.block(0.025 * 2**attempt)
        raise aws.unavailable("DynamoDB", "a read stayed throttled")

    def get(self, key: str, kind: type[T]) -> Stored[T] | None:
        return self.read(key).get(key, kind)

    def put(self, key: str, value: object, lifetime: float | None) -> None:
        with aws.refusing_on_failure("DynamoDB"):
            aws.dynamodb().put_item(TableName=self._name, Item=_item(key, value, lifetime))

    def create(self, key: str, value: object, lifetime: float | None) -> str | None:
        """Write unless a live item has this key. Returns the new revision, or None."""
        condition = "attribute_not_exists(revision) OR expires <= :expected"
        return self._put_if(_item(key, value, lifetime), condition, _number(int(clock.now())))

    def replace(
        self, key: str, value: object, lifetime: float | None, revision: str | None
    ) -> str | None:
        """As `create`, but if the item is still at `revision`. None stands for an absent item."""
        if revision is None:
            return self.create(key, value, lifetime)
        return self._put_if(_item(key, value, lifetime), "revision = :expected", {"S": revision})

    def delete(self, key: str, revision: str | None = None) -> bool:
        """Of several callers who name the same revision, exactly one gets True."""
        condition = {
            "ConditionExpression": "revision = :expected",
            "ExpressionAttributeValues": {":expected": {"S": revision}},
        }
        return self._held(
            aws.dynamodb().delete_item, Key=_key(key), **(condition if revision else {})
        )

    def count(self, key: str, limit: int, lifetime: float) -> bool:
        """Add one to a counter, unless it has reached `limit`."""
        return self._held(
            aws.dynamodb().update_item,
            Key=_key(key),
            UpdateExpression="ADD used :one SET expires = :expires, #format = :format",
            ConditionExpression="attribute_not_exists(used) OR used < :limit",
            ExpressionAttributeNames={"#format": "format"},
            ExpressionAttributeValues={
                ":one": _number(1),
                ":limit": _number(limit),
                ":expires": _expiry(lifetime),
                ":format": _number(FORMAT),
            },
        )

    def _put_if(self, item: _Item, condition: str, expected: Mapping[str, str]) -> str | None:
        written = self._held(
            aws.dynamodb().put_item,
            Item=item,
            # botocore repeats a write whose reply was lost, which must not lose to itself.
            ConditionExpression=f"{condition} OR revision = :own",
            ExpressionAttributeValues={":expected": expected, ":own": item["revision"]},
        )
        return item["revision"]["S"] if written else None

    def _held(self, write: Callable[..., object], **request: Any) -> bool:
        with aws.refusing_on_failure("DynamoDB"):
            try:
                write(TableName=self._name, **request)
            except ClientError as error:
                if error.response.get("Error", {}).get("Code") != "ConditionalCheckFailedException":
                    raise
                return False
        return True


def _key(key: str) -> dict[str, Any]:
    return {"key": {"S": key}}


def _number(number: int) -> dict[str, str]:
    return {"N": str(number)}


def _expiry(lifetime: float) -> dict[str, str]:
    return _number(math.ceil(clock.now() + lifetime))


def _item(key: str, value: object, lifetime: float | None) -> dict[str, Any]:
    return {
        **_key(key),
        "format": _number(FORMAT),
        "body": {"S": msgspec.json.encode(value).decode()},
        "revision": {"S": secrets.token_hex(8)},
        **({} if lifetime is None else {"expires": _expiry(lifetime)}),
    }
