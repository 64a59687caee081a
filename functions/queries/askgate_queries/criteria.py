"""What askgate adds to a template's criteria. Filters and text search can only narrow them."""

import re
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

from askgate.toolsets.connector import Call
from askgate_queries.body import COLUMN_LISTS, literal_pattern

Criteria = dict[str, Any]
DELETED = "_is_deleted"


def without_deleted_rows(template: Criteria) -> Criteria:
    """Stack9 keeps deleted rows, and a search finds them unless it says otherwise."""
    if _names_deleted([template.get("$where"), template.get("$select")]):
        return template
    conditions = filter(None, [template.get("$where"), {DELETED: False}])
    return {**template, "$where": _in_pairs("$and", list(conditions))}


def in_one_order(template: Criteria) -> Criteria:
    """Rows that tie may change places between requests, so that pages repeat and skip some."""
    order = template.get("$sort") or {}
    if not isinstance(order, dict) or "id" in order or template.keys() & {"$groupBy", "$orderBy"}:
        return template
    # Older releases write a direction as 1 or -1.
    ascending = 1 if any(isinstance(each, int) for each in order.values()) else "asc"
    return {**template, "$sort": {**order, "id": ascending}}


def narrowed(template: Mapping[str, Any], call: Call, checked: Sequence[str] = ()) -> Criteria:
    """The rows will also hold the fields that are to be `checked`."""
    body = dict(template)
    conditions = [body["$where"]] if body.get("$where") else []
    joined = list(call.search_fields) if call.phrases else []
    for query_filter, value in call.filters:
        relation, *inside = _steps(query_filter.field)
        if query_filter.use_subquery and inside:
            conditions.append({"$exists": {relation: _subquery(inside, {"$eq": value})}})
        else:
            conditions.append({_where_name(_steps(query_filter.field)): {"$eq": value}})
            joined.append(query_filter.field)
    for phrase in call.phrases:
        like = {"$like": f"%{literal_pattern(phrase)}%"}
        anywhere = [{_where_name(_steps(field)): like} for field in call.search_fields]
        conditions.append(_in_pairs("$or", anywhere))
    if conditions:
        body["$where"] = _in_pairs("$and", conditions)

    if related := [steps for steps in map(_steps, joined) if len(steps) > 1]:
        _extend(body, "$withRelated", [".".join(steps[:-1]) for steps in related])
        if body.get("$select"):
            _extend(body, "$select", [".".join(steps) for steps in related])
    if checked and body.get("$select") and "*" not in body["$select"]:
        _extend(body, "$select", [".".join(_steps(field)) for field in checked])
    return body


def named_keys(body: Mapping[str, Any]) -> set[str]:
    """The keys of a row that the criteria ask for by name, as columns or as relations."""
    paths = [path for key in COLUMN_LISTS for path in body.get(key) or ()]
    return {re.split(r"[.(]", str(path))[0] for path in paths}


def _names_deleted(node: Any) -> bool:
    """Under $exists it would be a related row's."""
    if isinstance(node, dict):
        return _names_deleted([[key, inner] for key, inner in node.items() if key != "$exists"])
    return any(map(_names_deleted, node)) if isinstance(node, list) else node == DELETED


def _subquery(steps: list[str], test: Criteria) -> Criteria:
    related = [".".join(steps[:-1])] if len(steps) > 1 else []
    return {"$where": {_where_name(steps): test}, "$withRelated": related}


def _in_pairs(operator: str, conditions: list[Criteria]) -> Criteria:
    # Stack9's own SDK never sends more than two at a time.
    return reduce(lambda left, right: {operator: [left, right]}, conditions)


def _extend(body: Criteria, key: str, names: list[str]) -> None:
    written = body.get(key) or []
    # `contacts(notDeleted)` loads the relation already, and a plain `contacts` would load more.
    present = {re.sub(r"\(.*?\)", "", str(name)) for name in written}
    body[key] = [*written, *(name for name in dict.fromkeys(names) if name not in present)]


def _steps(field: str) -> list[str]:
    return re.split("[.:]", field)


def _where_name(steps: list[str]) -> str:
    """`a.b.c` is written `a:b.c`."""
    *path, column = steps
    return f"{':'.join(path)}.{column}" if path else column
