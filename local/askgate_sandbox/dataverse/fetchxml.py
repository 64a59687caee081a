"""FetchXML queries: filters, links, aliases, totals, and paging by cookie."""

import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import partial
from typing import Any
from urllib.parse import quote
from xml.etree.ElementTree import Element, ParseError, SubElement, tostring

from defusedxml.ElementTree import fromstring

from askgate_sandbox.dataverse import rows
from askgate_sandbox.dataverse.definitions import CRM, Json, column, kind_of
from askgate_sandbox.dataverse.errors import bad_request
from askgate_sandbox.dataverse.odata_filter import compare
from askgate_sandbox.dataverse.organization import Row, Table
from askgate_sandbox.dataverse.routing import Call

# One result: the row that each <entity> and <link-entity> contributes to it.
Joined = dict[Element, Row]

_NUMBERS = ("Integer", "BigInt", "Decimal", "Money", "Picklist", "State", "Status", "Boolean")


def query(call: Call, table: Table) -> Json:
    fetch = _parsed(call.query["fetchXml"], "0x80041103")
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

    def answer(self) -> Json:
        found = list(self._join(self.entity, list(self.tables[self.entity].rows.values())))
        found = [one for one in found if self._passes(self.entity, self.entity, one)]
        if self.fetch.get("aggregate") == "true":
            return {"value": self._totals(found)}
        orders = [
            (self._reader(scope, order.get("attribute", "")), order.get("descending") == "true")
            for scope in self.tables
            for order in scope.findall("order")
        ]
        found = rows.ordered(found, orders)
        if top := self.fetch.get("top"):
            return {"value": [self._shown(one) for one in found[: int(top)]]}
        return self._page(found)

    def _page(self, found: list[Joined]) -> Json:
        size = min(int(self.fetch.get("count", 5_000)), self.call.org.max_page_size)
        page = int(self.fetch.get("page", 1))
        start = (page - 1) * size
        if text := self.fetch.get("paging-cookie"):
            _parsed(text, "0x80040201")
            cookies = [self._cookie(page - 1, one) for one in found]
            if text not in cookies:
                raise bad_request("The paging cookie does not belong to this page.", "0x80040201")
            # It marks a row of the main table, so that row's other linked rows are skipped.
            start = len(cookies) - cookies[::-1].index(text)
        on_page, more = found[start : start + size], start + size < len(found)
        notes: Json = {"morerecords": more}
        if self.fetch.get("returntotalrecordcount") == "true":
            notes["totalrecordcount"] = min(len(found), 5_000)
        # A query that is sorted by a linked table gets no cookie.
        if more and self.entity.find(".//link-entity/order") is None:
            inner = quote(quote(self._cookie(page, on_page[-1]), safe=""), safe="")
            number = 2 if self.call.org.server == "microsoft" else page
            notes["fetchxmlpagingcookie"] = (
                f'<cookie pagenumber="{number}" pagingcookie="{inner}" istracking="False" />'
            )
        wanted = {f"@{CRM}{key}": note for key, note in notes.items() if self.call.wants(CRM + key)}
        return {**wanted, "value": [self._shown(one) for one in on_page]}

    def _cookie(self, page: int, last: Joined) -> str:
        cookie = Element("cookie", page=str(page))
        names = [order.get("attribute", "") for order in self.entity.findall("order")]
        for name in (*names, self.tables[self.entity].id_column):
            SubElement(cookie, name, last=str(last[self.entity].get(name)))
        return tostring(cookie, encoding="unicode")

    def _join(self, scope: Element, candidates: list[Row]) -> Iterator[Joined]:
        for row in candidates:
            results = [{scope: row}]
            for link in scope.findall("link-entity"):
                key, other = rows.comparable(row.get(link.get("to", ""))), link.get("from", "")
                linked = [
                    one
                    for one in self.tables[link].rows.values()
                    if key is not None and rows.comparable(one.get(other)) == key
                ]
                matches = [one for one in self._join(link, linked) if self._passes(link, link, one)]
                if not matches and link.get("link-type") == "outer":
                    matches = [{}]
                results = [left | right for left in results for right in matches]
            yield from results

    def _passes(self, scope: Element, group: Element, joined: Joined) -> bool:
        verdicts = [self._passes(scope, inner, joined) for inner in group.findall("filter")]
        verdicts += [self._holds(scope, one, joined) for one in group.findall("condition")]
        return any(verdicts) if group.get("type") == "or" else all(verdicts)

    def _holds(self, scope: Element, condition: Element, joined: Joined) -> bool:
        named = [s for s, alias in self.aliases.items() if alias == condition.get("entityname")]
        scope, name = (named or [scope])[0], condition.get("attribute", "")
        value = self._reader(scope, name)(joined)
        texts = [v.text or "" for v in condition.findall("value")] or [condition.get("value", "0")]
        numeric = kind_of(self._column(scope, name)) in _NUMBERS
        wanted = [Decimal(text) if numeric else text for text in texts]
        match operator := condition.get("operator", ""):
            case "null" | "not-null":
                return (value is None) == (operator == "null")
            case "in":
                return any(compare("eq", value, one) for one in wanted)
            case "like":
                pattern = ".*".join(map(re.escape, texts[0].split("%")))
                return bool(re.fullmatch(pattern, value or "", re.IGNORECASE))
            case "eq" | "ne" | "gt" | "ge" | "lt" | "le":
                return compare(operator, value, wanted[0])
        raise bad_request(f"Unknown Condition Operator: {operator}.", "0x80041120")

    def _column(self, scope: Element, name: str) -> Json:
        table = self.tables[scope]
        if name not in table.columns:
            message = f"'{table.name}' entity doesn't contain attribute with Name = '{name}'."
            raise bad_request(message, "0x80041103")
        return table.columns[name]

    def _reader(self, scope: Element, name: str) -> Callable[[Joined], Any]:
        read = partial(rows.value_to_compute_with, self.call, self._column(scope, name))
        return lambda joined: read(joined.get(scope, {}))

    def _shown(self, joined: Joined) -> Json:
        result: Json = {}
        for scope, table in self.tables.items():
            wanted = [(a.get("name", ""), a.get("alias")) for a in scope.findall("attribute")]
            is_root = scope is self.entity
            if scope.find("all-attributes") is not None or (is_root and not wanted):
                wanted = [(one["LogicalName"], None) for one in rows.stored_columns(table)]
            for name, alias in [*wanted, *([(table.id_column, None)] if is_root else [])]:
                key = alias or (None if is_root else f"{self.aliases[scope]}.{name}")
                value = joined.get(scope, {}).get(name)
                result |= rows.cell(self.call, self._column(scope, name), value, key)
        return {key: value for key, value in result.items() if value is not None}

    def _totals(self, found: list[Joined]) -> list[Json]:
        attributes = [(scope, one) for scope in self.tables for one in scope.findall("attribute")]
        by = [self._reader(s, a.get("name", "")) for s, a in attributes if a.get("groupby")]
        groups: dict[tuple[Any, ...], list[Joined]] = {} if by else {(): []}
        for joined in found:
            groups.setdefault(tuple(read(joined) for read in by), []).append(joined)
        results: list[Json] = []
        for members in groups.values():
            results.append({})
            for scope, attribute in attributes:
                name, function = attribute.get("name", ""), attribute.get("aggregate", "")
                values = list(map(self._reader(scope, name), members))
                value = rows.total(function, values) if function else values[0]
                kind = column(name, "Integer") if "count" in function else self._column(scope, name)
                results[-1] |= rows.cell(self.call, kind, value, attribute.get("alias"))
        return results


def _parsed(text: str, code: str) -> Element:
    try:
        return fromstring(text)
    except ParseError:
        raise bad_request("Malformed XML.", code) from None
