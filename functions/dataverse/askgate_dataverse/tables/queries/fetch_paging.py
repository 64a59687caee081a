"""Paging FetchXML so that no row is lost without a word.

A cookie holds the sort keys of a page's last row, and the next page starts after them. That is safe
only if no two rows have the same keys. Otherwise pages are counted off, under an order that is made
complete, and each begins a row early, which shows whether rows have shifted.
"""

from collections.abc import Collection, Iterator
from copy import deepcopy
from dataclasses import replace
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError, SubElement, tostring

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from askgate.advice import Remedy
from askgate.caveats import WarningCode
from askgate.codes import Code
from askgate.errors import NOT_AN_EMPTY_RESULT, Refusal
from askgate_dataverse.api.faults import unexpected_reply
from askgate_dataverse.api.metadata import CRM, LOOKUP_TYPES
from askgate_dataverse.api.presentation import prefer
from askgate_dataverse.api.web_api import Json, rows_in
from askgate_dataverse.tables.queries.columns import Columns
from askgate_dataverse.tables.queries.fetch_links import Links, is_on, table_of
from askgate_dataverse.tables.queries.fetchxml import FetchQuery
from askgate_dataverse.tables.queries.model import (
    COUNT_STOPPED,
    MORE,
    SERVER_LIMIT,
    PageRequest,
    ServerPage,
    fingerprint,
    rows_moved,
)

# Pages that are counted off end here, and the server may not say so.
COUNTED_ROWS = 50_000

_COOKIE, _TOTAL = f"{CRM}fetchxmlpagingcookie", f"{CRM}totalrecordcount"
_KEY_ALIAS = "askgatekey"
# These sort by a name or a label, which two values may share.
_SORTED_BY_LABEL = (*LOOKUP_TYPES, "Picklist", "State", "Status", "Boolean")
ALL_BY_SQL = Remedy("{sql_tool} reads every row.")


class FetchPager:
    """One page of a query. Nothing is sorted by the columns in `unsortable`."""

    def __init__(
        self, query: FetchQuery, columns: Columns, page: PageRequest, unsortable: Collection[str]
    ) -> None:
        self._query, self._columns, self._page = query, columns, page
        self._unsortable = unsortable
        self._fetch = deepcopy(query.fetch)
        self._links = links = Links(self._fetch, columns.keys)
        self._is_grouped = query.is_aggregate or query.is_distinct
        sorts_by_link = any(
            scope is not links.scopes[0] or "entityname" in order.attrib
            for scope in links.scopes
            for order in scope.findall("order")
        )
        # A cookie marks a row of the main table, and would skip the rest of its linked rows.
        self._trusts_cookie = not (self._is_grouped or links.to_many or sorts_by_link)
        self._has_ties = not self._trusts_cookie
        server = columns.api.server
        can_add_orders = server.orders_by_entityname or query.is_aggregate or not sorts_by_link
        if self._has_ties and can_add_orders and not query.top and not page.as_written:
            self._complete_order()
        self._trusts_cookie &= server.resumes_any_order or self._fetch.find(".//order") is None
        self.has_additions = tostring(self._fetch) != tostring(query.fetch)
        self._offset = (page.number - 1) * page.size
        self._count, self._number = self._window()

    def request(self) -> tuple[dict[str, str], dict[str, str]]:
        """The query options and the headers."""
        fetch, page = self._fetch, self._page
        if page.anchor and not page.token and self._offset >= COUNTED_ROWS:
            problem = f"Dataverse pages such a query only up to row {COUNTED_ROWS:,}."
            advice = ["Narrow the query.", ALL_BY_SQL]
            raise Refusal(Code.TOO_MANY_ROWS, f"{problem} {NOT_AN_EMPTY_RESULT}", advice)
        if not self._query.top and (not self._query.is_aggregate or page.number > 1):
            fetch.attrib |= {"count": str(self._count), "page": str(self._number)}
        if page.token:
            fetch.set("paging-cookie", page.token)
        headers = prefer(MORE, _COOKIE, _TOTAL, COUNT_STOPPED)
        return {"fetchXml": tostring(fetch, encoding="unicode")}, headers

    def page_in(self, reply: Json) -> ServerPage:
        page, sent = self._page, rows_in(reply)
        early = self._offset - (self._number - 1) * self._count
        identities = list(map(self._identity, sent))
        if early and fingerprint(identities[early - 1 : early]) != page.anchor:
            raise rows_moved()
        wanted = slice(early, early + page.size if early else None)
        rows = [
            {key: value for key, value in row.items() if not key.startswith(_KEY_ALIAS)}
            for row in sent[wanted]
        ]
        identities = identities[wanted]
        has_more = bool(reply.get(f"@{MORE}")) or early + len(rows) < len(sent)
        token = _cookie_in(reply) if has_more and self._trusts_cookie and not early else None
        is_cut = not (token or page.token) and self._offset + len(rows) >= COUNTED_ROWS
        if self._query.top or not (has_more or is_cut):
            return ServerPage(rows, identities, None)
        # The cookie's own page number is not to be trusted: Microsoft's always says 2.
        following = replace(
            page, number=page.number + 1, token=token, anchor=fingerprint(identities[-1:])
        )
        return ServerPage(rows, identities, following, list(self._doubts(is_cut)))

    def _doubts(self, is_cut: bool) -> Iterator[tuple[WarningCode, str]]:
        if is_cut:
            yield (
                WarningCode.LIMIT_REACHED,
                f"Dataverse pages such a query only up to row {COUNTED_ROWS:,}, and this page "
                "reaches it. Any further rows are missing.",
            )
        if self._has_ties:
            yield (
                WarningCode.UNSTABLE_PAGES,
                "These rows have no order that tells them all apart, so pages can skip or repeat "
                "some.",
            )

    def _window(self) -> tuple[int, int]:
        """The least count, and its page number, that take in this page and the row before it."""
        page, before = self._page, self._offset - 1
        if page.anchor and not page.token:
            end = min(self._offset + page.size, COUNTED_ROWS)
            for count in range(page.size + 1, SERVER_LIMIT + 1):
                number = before // count + 1
                if end <= number * count <= COUNTED_ROWS:
                    return count, number
        return page.size, page.number

    def _identity(self, row: Json) -> Any:
        key = self._links.key_of(self._links.scopes[0])
        if self._is_grouped or key not in row:
            return row
        linked = [
            row[name] for name in sorted(row) if name.startswith(_KEY_ALIAS) and "@" not in name
        ]
        return [row[key], *linked] if linked else row[key]

    def _complete_order(self) -> None:
        scopes = self._links.scopes
        if not self._query.is_aggregate:
            self._hoist_orders()
        terms = list(self._group_terms() if self._is_grouped else self._key_terms())
        self._has_ties = None in terms
        for scope, term in filter(None, terms):
            if not self._is_ordered_by(scope, term):
                # An alias names its attribute wherever it stands, so it can follow the last order.
                ordered = [each for each in scopes if each.find("order") is not None]
                SubElement(ordered[-1] if ordered and "alias" in term else scope, "order", term)
        if self._query.is_distinct and not self._query.is_aggregate and len(scopes) == 1:
            names = (each.get("name", "") for each in scopes[0].findall("attribute"))
            kinds = {self._columns.type_of(table_of(scopes[0]), name) for name in names}
            self._trusts_cookie = not self._has_ties and kinds.isdisjoint(_SORTED_BY_LABEL)

    def _hoist_orders(self) -> None:
        """The main table's orders apply first, so the caller's must all stand there before ours."""
        root, links = self._links.scopes[0], list(self._fetch.iter("link-entity"))
        for link in self._links.scopes[1:]:
            for order in link.findall("order"):
                # This is the alias that the server would give it.
                link.attrib.setdefault("alias", f"{table_of(link)}{links.index(link) + 1}")
                link.remove(order)
                SubElement(root, "order", {"entityname": link.attrib["alias"], **order.attrib})

    def _group_terms(self) -> Iterator[tuple[Element, dict[str, str]] | None]:
        """An order for each column that tells rows apart, and None for one that cannot be had."""
        is_aggregate = self._query.is_aggregate
        if self._query.tables_in_full and not is_aggregate:
            yield None
        for scope in self._links.scopes:
            for attribute in scope.findall("attribute"):
                name = attribute.get("name", "")
                if is_aggregate and not is_on(attribute, "groupby"):
                    continue
                if name in self._unsortable:
                    yield None
                elif is_aggregate:
                    yield scope, {"alias": attribute.get("alias", "")}
                else:
                    yield scope, {"attribute": name}

    def _key_terms(self) -> Iterator[tuple[Element, dict[str, str]] | None]:
        root = self._links.scopes[0]
        names_columns = self._fetch.find(".//attribute") is not None
        for place, scope in enumerate([root, *self._links.to_many]):
            key, table = self._links.key_of(scope), table_of(scope)
            if key is None or not self._columns.can_sort_by(table, key):
                yield None
                continue
            if scope is not root:
                if names_columns:
                    SubElement(scope, "attribute", name=key, alias=f"{_KEY_ALIAS}{place}")
                # A linked row that is added meanwhile then comes last, and shifts fewer others.
                if self._columns.can_sort_by(table, "createdon"):
                    yield scope, {"attribute": "createdon"}
            yield scope, {"attribute": key}

    def _is_ordered_by(self, scope: Element, term: dict[str, str]) -> bool:
        if "alias" in term:
            return any(order.get("alias") == term["alias"] for order in self._fetch.iter("order"))
        root = self._links.scopes[0]
        own = None if scope is root else scope.get("alias", "")
        given = [order for order in root.findall("order") if order.get("entityname") == own]
        given += [] if scope is root else scope.findall("order")
        return any(order.get("attribute") == term["attribute"] for order in given)


def _cookie_in(reply: Json) -> str | None:
    if not (wrapped := reply.get(f"@{_COOKIE}")):
        return None
    try:
        return unquote(unquote(fromstring(wrapped).get("pagingcookie", ""))) or None
    except (ParseError, DefusedXmlException):
        raise unexpected_reply("a readable paging cookie") from None
