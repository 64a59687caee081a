"""OData queries of one table."""

import re
from collections.abc import Mapping
from functools import partial
from urllib.parse import quote, urlencode

from askgate_sandbox.dataverse import rows
from askgate_sandbox.dataverse.definitions import Json, navigations
from askgate_sandbox.dataverse.errors import bad_request, no_property
from askgate_sandbox.dataverse.odata_filter import Filter, Getter
from askgate_sandbox.dataverse.organization import Row, Table
from askgate_sandbox.dataverse.routing import Call

_OPTIONS = {"$select", "$filter", "$orderby", "$top", "$expand", "$apply", "$count", "$skiptoken"}
_MAX_COUNT = 5_000
_APPLY = re.compile(
    r"(?:filter\((?P<filter>.*)\)/)?"
    r"(?:groupby\(\((?P<groups>[\w, ]+)\),? ?)?(?:aggregate\((?P<totals>[^()]+)\))?\)?"
)


def query(call: Call, table: Table) -> Json:
    options = call.query
    if unknown := set(options) - _OPTIONS:
        raise bad_request(f"The query parameter {min(unknown)} is not supported.", "0x80060888")
    found = _matching(call, table, list(table.rows.values()), options)
    if "$apply" in options:
        return {"value": _apply(call, table, found, options["$apply"])}
    body: Json = {"@odata.context": f"{call.root}$metadata#{table.definition['EntitySetName']}"}
    if options.get("$count") == "true":
        body["@odata.count"] = min(len(found), _MAX_COUNT)
    preferred = call.preference("odata.maxpagesize")
    if "$top" in options and not (preferred and call.org.server == "microsoft"):
        found = found[: int(options["$top"])]
    size = min(int(preferred or call.org.max_page_size), call.org.max_page_size)
    # The token counts pages, so a client that changes the page size loses or repeats rows.
    token = re.fullmatch(
        r'<cookie pagenumber="(\d+)" pagingcookie="%3c\+&" />|', options.get("$skiptoken", "")
    )
    if token is None:
        raise bad_request("Malformed XML in the paging cookie.", "0x80040201")
    page = int(token[1] or 1)
    project(call, table, {}, options)  # An unknown column is an error even where no row matches.
    body["value"] = [project(call, table, r, options) for r in found[(page - 1) * size :][:size]]
    if page * size < len(found):
        following = {"$skiptoken": f'<cookie pagenumber="{page + 1}" pagingcookie="%3c+&" />'}
        link = urlencode({**options, **following}, safe="$", quote_via=quote)
        body["@odata.nextLink"] = f"{call.root}{table.definition['EntitySetName']}?{link}"
    return body


def project(call: Call, table: Table, row: Row, options: Mapping[str, str]) -> Json:
    """A row as $select and $expand shape it."""
    columns = rows.stored_columns(table)
    if select := options.get("$select"):
        names = [*select.split(","), table.id_column]
        columns = [rows.column_for(table, name.strip()) for name in names]
    result = {"@odata.etag": 'W/"1"', **rows.shown(call, row, columns)}
    for item in _split(options.get("$expand", ""), ","):
        name, _, inner = item.removesuffix(")").partition("(")
        nested = dict(option.partition("=")[::2] for option in _split(inner, ";"))
        result |= _expanded(call, table, row, name, nested)
    return result


def _expanded(call: Call, table: Table, row: Row, name: str, options: dict[str, str]) -> Json:
    for relationship in call.org.relationships.values():
        leads_here = relationship.get("ReferencedEntity") == table.name
        if leads_here and relationship["SchemaName"] == name and call.org.server == "microsoft":
            child = call.org.table(relationship["ReferencingEntity"])
            call.user.require_on("Read", child)
            parent = (table.name, row.get(table.id_column))
            key = relationship["ReferencingAttribute"]
            mine = [one for one in child.rows.values() if one.get(key) == parent]
            children = [
                project(call, child, one, options) for one in _matching(call, child, mine, options)
            ]
            # A link always comes. Only under a nested $expand is the list paged.
            size = int(call.preference("odata.maxpagesize") or 0) if "$expand" in options else 0
            paging = "?$skiptoken=2" if 0 < size < len(children) else ""
            link = f"{call.root}{table.definition['EntitySetName']}({parent[1]})/{name}{paging}"
            return {name: children[: size or None], f"{name}@odata.nextLink": link}
    target, follow = _navigation(call, table, name)
    related = follow(row)
    return {name: project(call, target, related, options) if related else None}


def _navigation(call: Call, table: Table, name: str) -> tuple[Table, Getter]:
    for definition in table.columns.values():
        if target_name := navigations(definition).get(name):
            break
    else:
        raise no_property(name, table.name)
    target = call.org.table(target_name)
    call.user.require_on("Read", target)

    def follow(row: Row) -> Row:
        reference = row.get(definition["LogicalName"])
        return target.rows.get(reference.id, {}) if reference else {}

    return target, follow


def _getter(call: Call, table: Table, path: str) -> Getter:
    name, _, rest = path.partition("/")
    if not rest:
        return partial(rows.value_to_compute_with, call, rows.column_for(table, name))
    target, follow = _navigation(call, table, name)
    read = _getter(call, target, rest)
    return lambda row: read(follow(row))


def _matching(call: Call, table: Table, found: list[Row], options: Mapping[str, str]) -> list[Row]:
    getter = partial(_getter, call, table)
    if condition := options.get("$filter"):
        found = list(filter(Filter(condition, getter).passes, found))
    orders = [order.split() for order in _split(options.get("$orderby", ""), ",")]
    return rows.ordered(found, [(getter(order[0]), order[-1] == "desc") for order in orders])


def _apply(call: Call, table: Table, found: list[Row], text: str) -> list[Json]:
    match = _APPLY.fullmatch(text)
    if not match:
        raise bad_request(f"Syntax error in '{text}'.", "0x80060888")
    by = [rows.column_for(table, name) for name in _split(match["groups"] or "", ",")]
    groups: dict[tuple[object, ...], list[Row]] = {} if by else {(): []}
    for row in _matching(call, table, found, {"$filter": match["filter"]}):
        key = tuple(rows.value_to_compute_with(call, column, row) for column in by)
        groups.setdefault(key, []).append(row)
    results = []
    for members in groups.values():
        result = rows.shown(call, members[0], by) if by else {}
        for item in _split(match["totals"] or "", ","):
            item = item.replace("$count", f"{table.id_column} with count")
            if not (parts := re.fullmatch(r"(\S+) with (\w+) as (\w+)", item)):
                raise bad_request(f"Syntax error in '{item}'.", "0x80060888")
            values = list(map(_getter(call, table, parts[1]), members))
            result[parts[3]] = rows.total(parts[2], values)
        results.append(result)
    return results


def _split(text: str, separator: str) -> list[str]:
    """Split where no bracket is open."""
    parts, depth = [""], 0
    for symbol in text:
        depth += (symbol == "(") - (symbol == ")")
        if symbol == separator and not depth:
            parts.append("")
        else:
            parts[-1] += symbol
    return [part.strip() for part in parts if part.strip()]
