"""The criteria of POST /api/<entity>/search."""

import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from askgate_sandbox.stack9.data import RELATIONS, Row

_ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "$gt": operator.gt,
    "$gte": operator.ge,
    "$lt": operator.lt,
    "$lte": operator.le,
}


class BadCriteria(Exception):
    """The API answers HTTP 400."""


@dataclass(frozen=True)
class Search:
    """As in Stack9, deleted rows match like any other, and the caller escapes $like's wildcards."""

    tables: Mapping[str, list[Row]]
    entity: str
    criteria: Mapping[str, Any]

    def rows(self) -> list[Row]:
        try:
            rows = [row for row in self.tables[self.entity] if self.matches(row)]
            for column, direction in reversed(self.criteria.get("$sort", {}).items()):
                rows.sort(key=operator.itemgetter(column), reverse=direction in (-1, "desc"))
            if columns := self.criteria.get("$groupBy"):
                rows = list({tuple(row[name] for name in columns): row for row in rows}.values())
            return [self._shown(row) for row in rows]
        except (KeyError, TypeError, AttributeError) as error:
            raise BadCriteria(f"The criteria cannot be run: {error}") from None

    def matches(self, row: Row) -> bool:
        return self._holds(self.criteria.get("$where", {}), row)

    def _holds(self, where: Mapping[str, Any], row: Row) -> bool:
        return all(self._condition(key, test, row) for key, test in where.items())

    def _condition(self, key: str, test: Any, row: Row) -> bool:
        if key in ("$and", "$or"):
            return (all if key == "$and" else any)(self._holds(inner, row) for inner in test)
        if key == "$exists":
            return all(
                any(map(Search(self.tables, entity, criteria).matches, related))
                for relation, criteria in test.items()
                for entity, related in [self._related(self.entity, [row], relation)]
            )
        path, _, column = key.rpartition(".")
        if "." in path or (path and path.replace(":", ".") not in self._loaded):
            raise BadCriteria(f"{key} names a relation that is not joined.")
        entity, rows = self.entity, [row]
        for relation in filter(None, path.split(":")):
            entity, rows = self._related(entity, rows, relation)
        tests = test if isinstance(test, dict) else {"$eq": test}
        return any(all(_passes(each[column], *pair) for pair in tests.items()) for each in rows)

    @property
    def _loaded(self) -> list[str]:
        return [re.sub(r"\(.*?\)", "", path) for path in self.criteria.get("$withRelated", [])]

    def _related(self, entity: str, rows: list[Row], relation: str) -> tuple[str, list[Row]]:
        other, near, far = RELATIONS[entity, relation]
        keys = {row[near] for row in rows}
        return other, [row for row in self.tables[other] if row[far] in keys]

    def _shown(self, row: Row) -> Row:
        selected = self.criteria.get("$select", [])
        own = [name.partition(" as ") for name in selected if "." not in name]
        shown = {alias or name: row[name] for name, _, alias in own} or dict(row)
        for relation in {path.partition(".")[0] for path in self._loaded}:
            entity, related = self._related(self.entity, [row], relation)
            inner = {
                key: [name.partition(".")[2] for name in names if name.startswith(f"{relation}.")]
                for key, names in (("$select", selected), ("$withRelated", self._loaded))
            }
            records = list(map(Search(self.tables, entity, inner)._shown, related))
            to_one = RELATIONS[self.entity, relation][2] == "id"
            shown[relation] = next(iter(records), None) if to_one else records
        return shown


def _passes(value: Any, test: str, operand: Any) -> bool:
    if test in ("$eq", "$ne"):
        return bool(value == operand) == (test == "$eq")
    if test in ("$in", "$nin"):
        return (value in list.copy(operand)) == (test == "$in")
    if test in ("$like", "$nlike"):
        return bool(_like(operand).fullmatch(str(value))) == (test == "$like")
    return value is not None and _ORDERINGS[test](value, operand)


def _like(pattern: str) -> re.Pattern[str]:
    wildcards = {"%": ".*", "_": "."}
    pieces = re.findall(r"\\?.", pattern, re.DOTALL)
    expression = "".join(wildcards.get(piece) or re.escape(piece[-1]) for piece in pieces)
    return re.compile(expression, re.IGNORECASE | re.DOTALL)
