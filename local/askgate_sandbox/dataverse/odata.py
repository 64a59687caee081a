"""OData queries of one table."""

import re
from collections.abc import Iterable, Mapping
from functools import partial
from itertools import dropwhile, islice
from urllib.parse import quote, urlencode

from askgate_sandbox.dataverse import collation, rows
from askgate_sandbox.dataverse.collation import Order
from askgate_sandbox.dataverse.cookies import Cookie
from askgate_sandbox.dataverse.definitions import CRM, Json, kind_of, navigations
from askgate_sandbox.dataverse.errors import bad_request, no_property
from askgate_sandbox.dataverse.odata_filter import Filter, Property
from askgate_sandbox.dataverse.organization import Row, Table
from askgate_sandbox.dataverse.routing import Call
from askgate_sandbox.dataverse.rows import Getter

_OPTIONS = {"$select", "$filter", "$orderby", "$top", "$expand", "$apply", "$count", "$skiptoken"}
_APPLY = re.compile(
    r"(?:filter\((?P<filter>.*)\)/)?"
    r"(?:groupby\(\((?P<groups>[\w, ]+)\),? ?)?(?:aggregate\((?P<totals>[^()]+)\))?\)?"
)


def query(call: Call, table: Table) -> Json:
    options = call.query
    if unknown := set(options) - _OPTIONS:
        raise bad_request(f"The query parameter {min(unknown)} is not supported.", "0x80060888")
    if "$apply" in options:
        if call.org.is_xrmverse and {"$select", "$filter", "$expand", "$count"} & set(options):
            raise bad_request("Only $orderby and $top go with $apply.")
        found = _passing(call, table, table.rows.values(), options.get("$filter"))
        return {"value": _apply(call, table, found, options["$apply"])}
    orders = _orders(call, table, options)
    if options.get("$orderby", "").removesuffix(" asc") == table.id_column:
        # The index serves this order, so a page costs no more than the rows up to its end.
        in_order = map(table.rows.__getitem__, collation.ids_in_key_order(call.org, table))
        found = _passing(call, table, in_order, options.get("$filter"))
    else:
        found = _matching(call, table, table.rows.values(), options)
    body: Json = {"@odata.context": f"{call.root}$metadata#{table.definition['EntitySetName']}"}
    if options.get("$count") == "true":
        found = list(found)
        body["@odata.count"] = min(len(found), rows.most_counted(table))
        if call.wants(stopped := f"{CRM}totalrecordcountlimitexceeded"):
            body[f"@{stopped}"] = len(found) > rows.most_counted(table)
    project(call, table, {}, options)  # An unknown column is an error even where no row matches.
    page, cookie = _page(call, table, found, [*orders, collation.by_arrival(table)])
    columns = _selected(table, options)
    body["value"] = [_projected(call, table, row, columns, options) for row in page]
    if cookie and not call.org.omits_next_link:
        link = urlencode({**options, "$skiptoken": str(cookie)}, safe="$", quote_via=quote)
        body["@odata.nextLink"] = f"{call.root}{table.definition['EntitySetName']}?{link}"
    return body


def _page(
    call: Call, table: Table, found: Iterable[Row], orders: list[Order[Row]]
) -> tuple[list[Row], Cookie | None]:
    preferred = call.preference("odata.maxpagesize")
    if "$top" in call.query and not (preferred and call.org.server == "microsoft"):
        found = islice(found, int(call.query["$top"]))
    size = min(int(preferred or 5_000), call.org.max_page_size, rows.most_counted(table))
    number = 1
    if token := call.query.get("$skiptoken"):
        before = Cookie.read(token, len(orders))
        number = before.page + 1
        is_by_key = call.query.get("$orderby", "").removesuffix(" asc") in ("", table.id_column)
        if before.size == size and (is_by_key or not call.org.is_xrmverse):
            found = dropwhile(lambda row: not collation.follows(row, orders, before.last), found)
        else:
            # Pages are then counted, so a new size or a change to earlier rows shifts them.
            found = islice(found, before.page * size, None)
    page = list(islice(found, size + 1))
    if len(page) <= size:
        return page, None
    return page[:size], Cookie(number, size, [order.key(page[size - 1]) for order in orders])


def project(call: Call, table: Table, row: Row, options: Mapping[str, str]) -> Json:
    """A row as $select and $expand shape it."""
    return _projected(call, table, row, _selected(table, options), options)


def _selected(table: Table, options: Mapping[str, str]) -> list[Json]:
    names = [name.strip() for name in options.get("$select", "").split(",") if name]
    columns = [rows.column_for(table, name) for name in (*names, table.id_column)]
    # A virtual table's provider sends every column.
    return columns if names and not table.is_virtual else rows.stored_columns(table)


def _projected(
    call: Call, table: Table, row: Row, columns: list[Json], options: Mapping[str, str]
) -> Json:
    result = {"@odata.etag": rows.etag(row), **rows.shown(call, row, columns)}
    for item in _split(options["$expand"], ",") if "$expand" in options else ():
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


def _property_at(call: Call, table: Table, path: str) -> Property:
    name, _, rest = path.partition("/")
    if not rest:
        return property_of(call, table, rows.column_for(table, name))
    target, follow = _navigation(call, table, name)
    end = _property_at(call, target, rest)
    return Property(lambda row: end.read(follow(row)), end.collate, end.kind)


def property_of(call: Call, table: Table, definition: Json) -> Property:
    collate = collation.collation_of(call.org, table, definition)
    return Property(rows.getter(call, table, definition), collate, kind_of(definition))


def _passing(call: Call, table: Table, found: Iterable[Row], text: str | None) -> Iterable[Row]:
    found = rows.visible(call, table, found)
    if not text or call.org.ignores_filters:
        return found
    return filter(Filter(call.org, text, partial(_property_at, call, table)).passes, found)


def _orders(call: Call, table: Table, options: Mapping[str, str]) -> list[Order[Row]]:
    terms = [term.split() for term in _split(options.get("$orderby", ""), ",")]
    return [Order(_property_at(call, table, term[0]).key, term[-1] == "desc") for term in terms]


def _matching(
    call: Call, table: Table, found: Iterable[Row], options: Mapping[str, str]
) -> list[Row]:
    passing = _passing(call, table, found, options.get("$filter"))
    return collation.ordered(passing, _orders(call, table, options))


def _apply(call: Call, table: Table, candidates: Iterable[Row], text: str) -> list[Json]:
    match = _APPLY.fullmatch(text)
    if not match:
        raise bad_request(f"Syntax error in '{text}'.", "0x80060888")
    found = list(_passing(call, table, candidates, match["filter"]))
    rows.check_aggregate_limit(call, len(found))
    by = [rows.column_for(table, name) for name in _split(match["groups"] or "", ",")]
    keys = [property_of(call, table, column).key for column in by]
    groups: dict[tuple[object, ...], list[Row]] = {} if by else {(): found}
    for row in found if by else ():
        groups.setdefault(tuple(key(row) for key in keys), []).append(row)
    results = []
    for members in groups.values():
        result = rows.shown(call, members[0], by) if by else {}
        for item in _split(match["totals"] or "", ","):
            item = item.replace("$count", f"{table.id_column} with count")
            if not (parts := re.fullmatch(r"(\S+) with (\w+) as (\w+)", item)):
                raise bad_request(f"Syntax error in '{item}'.", "0x80060888")
            totalled = _property_at(call, table, rows.totalled_column(call, table, parts[1]))
            values = list(map(totalled.read, members))
            result[parts[3]] = rows.total(call, parts[2], values, totalled.kind)
        results.append(result)
    return results[: call.org.max_page_size]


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
