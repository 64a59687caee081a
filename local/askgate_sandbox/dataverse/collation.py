"""How the server compares and sorts values, and where a page that follows a cookie starts."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from random import Random
from typing import Any, Generic, TypeVar

from askgate_sandbox.dataverse.definitions import LOOKUP_TYPES, Json, kind_of
from askgate_sandbox.dataverse.organization import Organization, Reference, Table

T = TypeVar("T")
# From a value to what stands for it in comparisons. None stays None.
Collation = Callable[[Any], Any]

_shuffler = Random("ties")


def comparable(value: Any) -> Any:
    """Text ignores case, accents and trailing spaces."""
    value = value.id if isinstance(value, Reference) else value
    return folded(value).rstrip(" ") if isinstance(value, str) else value


def folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFD", text.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def _with_accents(value: Any) -> Any:
    return value.lower().rstrip(" ") if isinstance(value, str) else value


def collation_of(org: Organization, table: Table, definition: Json) -> Collation:
    kind = kind_of(definition)
    if kind == "Uniqueidentifier" or kind in LOOKUP_TYPES:
        in_sql_server = org.server == "microsoft" and not table.is_elastic
        return _sql_server_guid if in_sql_server else comparable
    if org.is_xrmverse and kind in ("String", "Memo"):
        return _with_accents
    return _instant if kind == "DateTime" else comparable


@lru_cache(maxsize=1 << 18)
def _sql_server_guid(value: Any) -> Any:
    """The groups count from the last to the first, and the first three have their bytes swapped."""
    text = comparable(value)
    if not isinstance(text, str) or len(text) != 36:
        return text
    first, second, third, fourth, last = text.split("-")
    return last + fourth + bytes.fromhex(first + second + third)[::-1].hex()


def _instant(value: Any) -> Any:
    if not isinstance(value, str) or (len(value) == 20 and value[-1] == "Z"):
        return value and value[:-1]
    moment = datetime.fromisoformat(value)
    return (moment.astimezone(UTC) if moment.tzinfo else moment).replace(tzinfo=None).isoformat()


@dataclass(frozen=True)
class Order(Generic[T]):
    """One term of a sort. `key` gives a collated value, and nulls come first."""

    key: Callable[[T], Any]
    descending: bool = False


def ordered(items: Iterable[T], orders: Sequence[Order[T]], *, shuffle: bool = False) -> list[T]:
    """Ties keep the order in which they came, unless they are shuffled."""
    result = list(items)
    if shuffle:
        _shuffler.shuffle(result)
    for order in reversed(orders):
        keyed = [(order.key(item), item) for item in result]
        nulls = [item for key, item in keyed if key is None]
        valued = [pair for pair in keyed if pair[0] is not None]
        valued.sort(key=lambda pair: pair[0], reverse=order.descending)
        rest = [item for _, item in valued]
        result = rest + nulls if order.descending else nulls + rest
    return result


def follows(item: T, orders: Sequence[Order[T]], mark: Sequence[Any]) -> bool:
    """Whether it sorts after the keys in `mark`. What ties with the mark does not."""
    for order, marked in zip(orders, mark, strict=True):
        if (key := order.key(item)) != marked:
            greater = marked is None or (key is not None and key > marked)
            return greater != order.descending
    return False


def by_arrival(table: Table) -> Order[dict[str, Any]]:
    """The order of a query that names none. It stands in for the clustered index."""
    arrival = table.index.arrival
    for key in table.rows:
        arrival.setdefault(key, len(arrival))

    def rank(row: dict[str, Any]) -> int | None:
        key = row.get(table.id_column, "")
        return arrival.get(f"{key}/{row.get('partitionid')}", arrival.get(key))

    return Order(rank)


def ids_in_key_order(org: Organization, table: Table) -> list[str]:
    index, ids = table.index, list(table.rows)
    collate = collation_of(org, table, table.columns[table.id_column])
    if (index.ids, index.sorted_by) != (ids, collate):
        index.ids, index.sorted_by = ids, collate
        index.sorted_ids = sorted(ids, key=collate)
    return index.sorted_ids
