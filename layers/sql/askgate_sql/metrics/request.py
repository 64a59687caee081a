"""A request for metrics, read from the text that an assistant wrote."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from askgate.arguments import invalid_arguments
from askgate.codes import Code
from askgate.errors import Refusal
from askgate_sql.metrics.expressions import ExpressionError, Group, Name, Node, Word, parse
from askgate_sql.metrics.times import UNITS, Comparison

MAX_METRICS = 20
MAX_DIMENSIONS = 10
# All give the same value in each of a request's statements.
_FILTER_FUNCTIONS = (
    *("lower", "upper", "trim", "length", "left", "right", "substr", "substring", "contains"),
    *("starts_with", "ends_with", "coalesce", "nullif", "abs", "round", "cast", "extract"),
    *("year", "quarter", "month", "day", "date_trunc", "date_diff", "strftime"),
)
_MATCHING = [Word(each) for each in ("=", "==", "IN", "LIKE", "ILIKE")]
_ITEM = re.compile(r'(?:"[^"]*"|[^,])+')


@dataclass(frozen=True)
class MetricRequest:
    """Each text is as the query tool takes it."""

    metrics: str
    dimensions: str | None = None
    filter: str | None = None
    dates: str | None = None
    periods: str | None = None
    compare: Comparison | None = None
    drill: bool = False
    order_by: str | None = None
    top_n: int | None = None

    def metric_names(self) -> list[Name]:
        if names := _names(self.metrics, "metrics", MAX_METRICS):
            return names
        raise invalid_arguments("metrics must name a metric.")

    def dimension_names(self) -> list[Name]:
        return _names(self.dimensions, "dimensions", MAX_DIMENSIONS)

    def order(self) -> list[tuple[Name, bool]]:
        """Each name, with whether it descends."""
        order = []
        for item in _items(self.order_by):
            name = re.sub(r"\s(asc|desc)$", "", item, flags=re.IGNORECASE)
            order.append((_name(name, "orderBy"), item[len(name) + 1 :].lower() == "desc"))
        return order

    def condition(self) -> Node | None:
        if not self.filter:
            return None
        try:
            tree = parse(self.filter)
        except ExpressionError as error:
            raise invalid_filter(str(error)) from None
        for call in tree.find(Group):
            if call.function not in ("", "case", *_FILTER_FUNCTIONS):
                allowed = ", ".join(_FILTER_FUNCTIONS)
                raise invalid_filter(f"A filter cannot use {call.function}. It can use {allowed}.")
        if not tree.find(Name):
            raise invalid_filter("The filter names no field.")
        return tree


def picked_names(condition: Node | None) -> list[Name]:
    """The fields that a filter matches with a value or a pattern."""
    pairs = (pair for group in (condition or Node()).find(Group) for pair in pairwise(group.items))
    compared = (pair for pair in pairs if any(item in _MATCHING for item in pair))
    return [item for pair in compared for item in pair if isinstance(item, Name)]


def invalid_filter(problem: str) -> Refusal:
    advice = "Write a SQL condition on fields, such as customers.State = 'WA' AND orders.total > 0."
    return Refusal(Code.INVALID_FILTER, problem, advice)


def unit_of(name: Name) -> str | None:
    return str(name).lower() if str(name).lower() in UNITS else None


def _names(text: str | None, argument: str, most: int) -> list[Name]:
    names = {str(name).lower(): name for name in (_name(item, argument) for item in _items(text))}
    if len(names) > most:
        raise invalid_arguments(f"{argument} may list {most} names at most.")
    return list(names.values())


def _items(text: str | None) -> Iterator[str]:
    return filter(None, (item.strip() for item in _ITEM.findall(text or "")))


def _name(text: str, argument: str) -> Name:
    """A name that is a keyword, or has a space, needs no quotes here."""
    parts = [part.strip() for part in re.findall(r'(?:"[^"]*"|[^.])+', text)]
    if not parts or not all(re.fullmatch(r'[\w ]+|"[^"\0]+"', part) for part in parts):
        problem = f"{argument} must list names with commas between them, and {text[:80]!r} is none."
        raise invalid_arguments(problem)
    return Name(tuple(part.strip('"') for part in parts))
