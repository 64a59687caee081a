"""A FetchXML query. It is parsed, and what was parsed is what is sent."""

import re
from collections.abc import Iterator, Mapping
from copy import deepcopy
from xml.etree.ElementTree import Element, ParseError, SubElement, tostring

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from askgate.arguments import invalid_arguments
from askgate_dataverse.api.metadata import CRM
from askgate_dataverse.api.web_api import Json
from askgate_dataverse.tables.queries.fetch_links import Links, is_on, table_of
from askgate_dataverse.tables.queries.model import (
    CURRENCY,
    DEFAULT_PAGE_SIZE,
    SERVER_LIMIT,
    PageRequest,
    Total,
    row_limit,
)
from askgate_dataverse.tables.queries.text_tests import PATTERNS

_NAMING_A_COLUMN = ("attribute", "valueof", "from", "to")
_MAX_DEPTH = 50
_BY_DAYS = re.compile(r"on|(on-or|this|last|next)-.+")


class FetchQuery:
    def __init__(self, text: str) -> None:
        self.fetch = fetch = _parse(text)
        self.top = row_limit("top", fetch.get("top"))
        self._count = row_limit("count", fetch.get("count"))
        self._page = row_limit("page", fetch.get("page"))
        if self.top and (self._count or self._page):
            raise invalid_arguments("fetchXml: top does not go with count or page.")
        if "paging-cookie" in fetch.attrib:
            raise invalid_arguments("fetchXml: leave out paging-cookie, and pass pagingCookie.")
        self.is_aggregate, self.is_distinct = is_on(fetch, "aggregate"), is_on(fetch, "distinct")
        self.table = fetch[0].get("name", "")
        self.linked_tables = list(map(table_of, fetch.iter("link-entity")))
        uses = list(_column_uses(fetch))
        self.names = {name for name, _ in uses}
        self.deciding_names = {name for name, decides in uses if decides}
        searches = [each for each in fetch.iter("condition") if each.get("operator") in PATTERNS]
        self.sorted_or_searched = {
            each.get("attribute", "") for each in (*fetch.iter("order"), *searches)
        }
        self.aliases = {
            each.attrib["alias"]: each.get("name", "")
            for each in fetch.iter("attribute")
            if "alias" in each.attrib
        }

    @property
    def tables_in_full(self) -> set[str]:
        """Those of which every column comes."""
        scopes = [self.fetch[0], *self.fetch.iter("link-entity")]
        whole = [scope for scope in scopes if scope.find("all-attributes") is not None]
        names_none = self.fetch[0].find("attribute") is None and not self.is_aggregate
        return set(map(table_of, whole + scopes[:1] * names_none))

    @property
    def counts_days(self) -> bool:
        """Whether it groups or filters by days, weeks, months or years."""
        return any(
            "dategrouping" in each.attrib or _BY_DAYS.fullmatch(each.get("operator", ""))
            for each in self.fetch.iter()
        )

    def first_page(self, size: int | None) -> PageRequest:
        if size and (self.top or self.is_aggregate):
            raise invalid_arguments("pageSize does not go with FetchXML's top or aggregate.")
        default = SERVER_LIMIT if self.top or self.is_aggregate else DEFAULT_PAGE_SIZE
        return PageRequest(size or self._count or default, self._page or 1)

    def totals(self, keys: Mapping[str, str]) -> Iterator[Total]:
        links = Links(self.fetch, keys)
        for place, scope in enumerate(links.scopes):
            for attribute in scope.findall("attribute"):
                if function := attribute.get("aggregate"):
                    yield Total(
                        function,
                        table_of(scope),
                        attribute.get("name", ""),
                        is_repeated=links.repeat(scope) and not is_on(attribute, "distinct"),
                        currencies=self._by_currency(place, keys),
                    )

    def total(self, reply: Json) -> int | None:
        total: int = reply.get(f"@{CRM}totalrecordcount", -1)
        return None if total < 0 else total

    def _by_currency(self, place: int, keys: Mapping[str, str]) -> dict[str, str]:
        fetch = Element("fetch", aggregate="true")
        fetch.append(deepcopy(self.fetch[0]))
        scopes = Links(fetch, keys).scopes
        for scope in scopes:
            scope[:] = [each for each in scope if each.tag not in ("attribute", "order")]
        SubElement(scopes[place], "attribute", name=CURRENCY, alias="currency", groupby="true")
        return {"fetchXml": tostring(fetch, encoding="unicode")}


def _parse(text: str) -> Element:
    try:
        fetch = fromstring(text.strip(), forbid_dtd=True)
    except ParseError as error:
        raise invalid_arguments(f"fetchXml: {error}. Write & in a value as &amp;.") from None
    except DefusedXmlException:
        raise invalid_arguments("fetchXml: a DOCTYPE is not accepted.") from None
    if fetch.tag != "fetch" or [child.tag for child in fetch] != ["entity"]:
        raise invalid_arguments("fetchXml: must be a <fetch> that holds one <entity>.")
    level = [fetch]
    for _ in range(_MAX_DEPTH):
        level = [child for element in level for child in element]
    if level:
        raise invalid_arguments(f"fetchXml: is nested more than {_MAX_DEPTH} levels deep.")
    for element in fetch.iter():
        # Indentation would count towards the URL's length.
        element.tail = None
        element.text = None if len(element) else element.text
        for name in (element.tag, *element.attrib):
            if "{" in name or (name != name.lower() and element is not fetch):
                raise invalid_arguments(f"fetchXml: write {name} in lowercase, with no namespace.")
    return fetch


def _column_uses(fetch: Element) -> Iterator[tuple[str, bool]]:
    """Each column that is named, and whether for more than to be shown under its own name."""
    groups_all = is_on(fetch, "distinct") or is_on(fetch, "aggregate")
    for element in fetch.iter():
        if element.tag == "attribute":
            yield element.get("name", ""), groups_all or len(element.attrib) > 1
        yield from (
            (element.attrib[key], True) for key in _NAMING_A_COLUMN if key in element.attrib
        )
        # Without an attribute, an order's alias can be a column's own name.
        if element.tag == "order" and "alias" in element.attrib:
            yield element.attrib["alias"], True
