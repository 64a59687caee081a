"""FetchXML queries: filters, links, aliases, distinct rows, totals, and paging."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from decimal import Decimal
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from askgate_sandbox.dataverse import collation, rows
from askgate_sandbox.dataverse.collation import Order, comparable
from askgate_sandbox.dataverse.cookies import Cookie
from askgate_sandbox.dataverse.definitions import CRM, LOOKUP_TYPES, Json, column, kind_of
from askgate_sandbox.dataverse.errors import bad_request
from askgate_sandbox.dataverse.odata import property_of
from askgate_sandbox.dataverse.odata_filter import Property, comparison, like
from askgate_sandbox.dataverse.organization import Row, Table
from askgate_sandbox.dataverse.routing import Call

# One result: the row that each <entity> and <link-entity> contributes to it.
Joined = dict[Element, Row]
Test = Callable[[Joined], bool]

_NUMBERS = ("Integer", "BigInt", "Decimal", "Double", "Money", "Picklist", "State", "Status")
_DATE_PARTS: dict[str, Callable[[Any], int]] = {
    "day": lambda moment: moment.day,
    "week": lambda moment: (
        int(moment.strftime("%U")) + (moment.replace(month=1, day=1).weekday() != 6)
    ),
    "month": lambda moment: moment.month,
    "quarter": lambda moment: (moment.month + 2) // 3,
    "year": lambda moment: moment.year,
}


def query(call: Call, table: Table) -> Json:
    try:
        fetch = fromstring(call.query["fetchXml"])
    except ParseError:
        raise bad_request("Malformed XML.", "0x80041103") from None
    entity = fetch.find("entity")
    if entity is None or entity.get("name") != table.name:
        raise bad_request("The entity in the FetchXML does not match the URL.")
    if fetch.get("top") and (fetch.get("count") or fetch.get("page")):
        raise bad_request("The top attribute can't be specified with paging attributes.")
    return _Fetch(call, fetch, entity).answer()


class _Fetch:
    def __init__(self, call: Call, fetch: Element, entity: Element) -> None:
        self.call, self.fetch, self.entity = call, fetch, entity
        scopes = [entity, *entity.iter("link-entity")]
        self.tables = {scope: call.org.table(scope.get("name", "")) for scope in scopes}
        self.aliases = {
            scope: scope.get("alias") or f"{scope.get('name')}{number}"
            for number, scope in enumerate(scopes)
        }
        for table in self.tables.values():
            if not table.definition["IsIntersect"]:
                call.user.require_on("Read", table)
        self.is_distinct = fetch.get("distinct") == "true"
        self.tests = {scope: self._test(scope, scope) for scope in scopes}
        self.links = {link: self._rows_by_key(link) for link in scopes[1:]}

    def answer(self) -> Json:
        table = self.tables[self.entity]
        joined = self._join(self.entity, rows.visible(self.call, table, table.rows.values()))
        found = list(filter(self.tests[self.entity], joined))
        if self.fetch.get("aggregate") == "true":
            return self._totals(found)
        orders = [
            Order(self._key(scope, order.get("attribute", "")), order.get("descending") == "true")
            for scope, order in self._order_elements()
        ]
        if self.is_distinct:
            unique = {self._fingerprint(one): one for one in found[::-1]}
            found = list(unique.values())[::-1]
        # A query that is sorted by a linked table gets no cookie.
        has_cookie = all(scope is self.entity for scope, _ in self._order_elements())
        if has_cookie and not self.is_distinct:
            # It marks a row of the main table, so that row's other linked rows are skipped.
            arrival = collation.by_arrival(table)
            orders.append(Order(lambda one: arrival.key(one[self.entity])))
        return self._page(found, orders, has_cookie, self._shown)

    def _fingerprint(self, joined: Joined) -> tuple[Any, ...]:
        return tuple((key, comparable(value)) for key, value in self._shown(joined).items())

    def _order_elements(self) -> Iterator[tuple[Element, Element]]:
        for scope in self.tables:
            for order in scope.findall("order"):
                # xrmverse passes over an order's entityname.
                yield scope if self.call.org.is_xrmverse else self._named(order, scope), order

    def _page(
        self,
        found: list[Any],
        orders: list[Order[Any]],
        has_cookie: bool,
        show: Callable[[Any], Json],
    ) -> Json:
        """A cookie holds only the sort keys, so the rows that tie with a page's last are lost."""
        org, table = self.call.org, self.tables[self.entity]
        found = collation.ordered(found, orders, shuffle=org.shuffles_ties)
        most, top = rows.most_counted(table), self.fetch.get("top")
        size = min(int(top or self.fetch.get("count") or most), org.max_page_size, most)
        if top:
            return {"value": list(map(show, found[:size]))}
        page, notes = int(self.fetch.get("page", 1)), Json()
        if self.fetch.get("returntotalrecordcount") == "true":
            notes["totalrecordcount"] = min(len(found), most)
            notes["totalrecordcountlimitexceeded"] = len(found) > most
        # xrmverse gives a cookie under any order, and heeds it only under the key's.
        is_by_key = all(o.get("attribute") == table.id_column for o in self.fetch.iter("order"))
        if (text := self.fetch.get("paging-cookie")) and (is_by_key or not org.is_xrmverse):
            cookie = Cookie.read(text, len(orders))
            if cookie.page != page - 1:
                raise bad_request("The paging cookie does not belong to this page.", "0x80040201")
            rest = [one for one in found if collation.follows(one, orders, cookie.last)]
        else:
            rest = found[(page - 1) * size : org.simple_paging_limit]
        notes["morerecords"] = len(rest) > size
        if len(rest) > size and has_cookie and orders:
            cookie = Cookie(page, size, [order.key(rest[size - 1]) for order in orders])
            inner = quote(quote(str(cookie), safe=""), safe="")
            number = 2 if org.server == "microsoft" else page
            notes["fetchxmlpagingcookie"] = (
                f'<cookie pagenumber="{number}" pagingcookie="{inner}" istracking="False" />'
            )
        wanted = {f"@{CRM}{key}": note for key, note in notes.items() if self.call.wants(CRM + key)}
        return {**wanted, "value": list(map(show, rest[:size]))}

    def _rows_by_key(self, link: Element) -> dict[Any, list[Row]]:
        table, by_key = self.tables[link], dict[Any, list[Row]]()
        for row in rows.visible(self.call, table, table.rows.values()):
            by_key.setdefault(comparable(row.get(link.get("from", table.id_column))), []).append(
                row
            )
        by_key.pop(None, None)
        return by_key

    def _join(self, scope: Element, candidates: Iterable[Row]) -> Iterator[Joined]:
        links = scope.findall("link-entity")
        for row in candidates:
            results = [{scope: row}]
            for link in links:
                linked = self.links[link].get(comparable(row.get(link.get("to", ""))), [])
                matches = list(filter(self.tests[link], self._join(link, linked)))
                if link.get("link-type") in ("exists", "in", "matchfirstrowusingcrossapply"):
                    matches = matches[:1]
                if not matches and link.get("link-type") == "outer":
                    matches = [{}]
                results = [left | right for left in results for right in matches]
            yield from results

    def _test(self, scope: Element, group: Element) -> Test:
        tests = [self._test(scope, inner) for inner in group.findall("filter")]
        tests += [self._condition(scope, one) for one in group.findall("condition")]
        verdict = any if group.get("type") == "or" else all
        return lambda joined: verdict(test(joined) for test in tests)

    def _condition(self, scope: Element, condition: Element) -> Test:
        scope, org = self._named(condition, scope), self.call.org
        left = self._property(scope, condition.get("attribute", ""))
        texts = [v.text or "" for v in condition.findall("value")] or [condition.get("value", "0")]
        wanted = [Decimal(text) if left.kind in (*_NUMBERS, "Boolean") else text for text in texts]
        match operator := condition.get("operator", ""):
            case "null" | "not-null":
                tests = [comparison(org, "eq" if operator == "null" else "ne", left, None)]
            case "in":
                tests = [comparison(org, "eq", left, one) for one in wanted]
            case "not-in":
                others = [comparison(org, "ne", left, one) for one in wanted]
                tests = [lambda row: all(test(row) for test in others)]
            case "like" if left.kind in LOOKUP_TYPES:
                name = replace(left, read=lambda row: (to := left.read(row)) and org.name_of(to))
                tests = [like(org, name, texts[0])]
            case "like":
                tests = [like(org, left, texts[0])]
            case "not-like":
                matches = like(org, left, texts[0])
                tests = [lambda row: left.read(row) is not None and not matches(row)]
            case "eq" | "ne" | "gt" | "ge" | "lt" | "le":
                tests = [comparison(org, operator, left, wanted[0])]
            case _:
                raise bad_request(f"Unknown Condition Operator: {operator}.", "0x80041120")
        return lambda joined: any(test(joined.get(scope, {})) for test in tests)

    def _named(self, element: Element, otherwise: Element) -> Element:
        wanted = element.get("entityname")
        return next((s for s, alias in self.aliases.items() if alias == wanted), otherwise)

    def _column(self, scope: Element, name: str) -> Json:
        table = self.tables[scope]
        if name not in table.columns:
            message = f"'{table.name}' entity doesn't contain attribute with Name = '{name}'."
            raise bad_request(message, "0x80041103")
        return table.columns[name]

    def _property(self, scope: Element, name: str) -> Property:
        return property_of(self.call, self.tables[scope], self._column(scope, name))

    def _key(self, scope: Element, name: str) -> Callable[[Joined], Any]:
        """A lookup sorts by its target's name, and a choice by its label."""
        found, definition = self._property(scope, name), self._column(scope, name)
        if found.kind not in (*LOOKUP_TYPES, "Picklist", "State", "Status"):
            return lambda joined: found.key(joined.get(scope, {}))

        def label(joined: Joined) -> Any:
            value = found.read(joined.get(scope, {}))
            return None if value is None else comparable(rows.label(self.call, definition, value))

        return label

    def _shown(self, joined: Joined) -> Json:
        result: Json = {}
        for scope, table in self.tables.items():
            wanted = [(a.get("name", ""), a.get("alias")) for a in scope.findall("attribute")]
            is_root, row = scope is self.entity, joined.get(scope, {})
            if scope.find("all-attributes") is not None or (is_root and not wanted):
                wanted = [(one["LogicalName"], None) for one in rows.stored_columns(table)]
            if is_root and not self.is_distinct:
                wanted.append((table.id_column, None))
            for name, alias in wanted:
                key = alias or (None if is_root else f"{self.aliases[scope]}.{name}")
                result |= rows.cell(self.call, self._column(scope, name), row.get(name), key, row)
        return {key: value for key, value in result.items() if value is not None}

    def _totals(self, found: list[Joined]) -> Json:
        rows.check_aggregate_limit(self.call, len(found))
        if limit := self.fetch.get("aggregatelimit"):
            found = found[: int(limit) + 1]
        attributes = {one: scope for scope in self.tables for one in scope.findall("attribute")}
        readers = {one: self._reader(scope, one) for one, scope in attributes.items()}
        by = [read for one, read in readers.items() if one.get("groupby") == "true"]
        groups: dict[tuple[Any, ...], list[Joined]] = {} if by else {(): found}
        for joined in found if by else ():
            groups.setdefault(tuple(comparable(read(joined)) for read in by), []).append(joined)
        results: list[Json] = [{} for _ in groups]
        for attribute, scope in attributes.items():
            name, function = attribute.get("name", ""), attribute.get("aggregate", "")
            definition = self._column(scope, name)
            is_number = "count" in function or attribute.get("dategrouping")
            shown_as = column(name, "Integer") if is_number else definition
            for result, members in zip(results, groups.values(), strict=True):
                values = list(map(readers[attribute], members if function else members[:1]))
                if attribute.get("distinct") == "true":
                    values = list({comparable(value): value for value in values}.values())
                kind = kind_of(definition)
                value = rows.total(self.call, function, values, kind) if function else values[0]
                result |= rows.cell(self.call, shown_as, value, attribute.get("alias"))
        orders = [self._by_alias(order, attributes) for _, order in self._order_elements()]
        return self._page(results, orders, True, dict)

    def _reader(self, scope: Element, attribute: Element) -> Callable[[Joined], Any]:
        name, part = attribute.get("name", ""), attribute.get("dategrouping")
        if attribute.get("aggregate"):
            name = rows.totalled_column(self.call, self.tables[scope], name)
        read, definition = self._property(scope, name).read, self._column(scope, name)
        if part is None:
            return lambda joined: read(joined.get(scope, {}))
        if part not in _DATE_PARTS or kind_of(definition) != "DateTime":
            raise bad_request(f"The sandbox cannot group {name} by {part}.")
        if attribute.get("usertimezone") == "false" or self.call.org.is_xrmverse:
            definition = definition | {"DateTimeBehavior": {"Value": "TimeZoneIndependent"}}

        def date_part(joined: Joined) -> int | None:
            value = read(joined.get(scope, {}))
            return value and _DATE_PARTS[part](rows.wall_clock(self.call, definition, value))

        return date_part

    def _by_alias(self, order: Element, attributes: Iterable[Element]) -> Order[Json]:
        alias = order.get("alias", "")
        if alias not in (one.get("alias") for one in attributes):
            raise bad_request("An order of an aggregate query needs the alias of an attribute.")
        return Order(lambda row: comparable(row.get(alias)), order.get("descending") == "true")
