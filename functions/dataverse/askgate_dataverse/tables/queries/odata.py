"""An OData query. Only its entity set and its known options are kept, and sent encoded anew."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from askgate.arguments import invalid_arguments
from askgate.caveats import WarningCode
from askgate.codes import Code
from askgate.errors import Refusal
from askgate_dataverse.api.metadata import NAME
from askgate_dataverse.api.presentation import prefer
from askgate_dataverse.api.web_api import Json, Options, rows_in, skip_token
from askgate_dataverse.servers import Server
from askgate_dataverse.tables.queries.model import (
    COUNT_STOPPED,
    CURRENCY,
    DEFAULT_PAGE_SIZE,
    SERVER_LIMIT,
    PageRequest,
    ServerPage,
    Total,
    row_limit,
)
from askgate_dataverse.tables.queries.text_tests import Hidden, TextTest, amended_odata, in_odata

_OPTIONS = ("$select", "$filter", "$orderby", "$top", "$expand", "$apply", "$count")
_NARROWING = {"$filter", "$apply"}
# An & between quotes is part of a value.
_OPTION = re.compile(r"(?:'[^']*'|[^&])+")
# Dataverse's own functions name their column in quotes.
_LITERAL = re.compile(r"""(\bPropertyName\s*=\s*)?('(?:[^']|'')*'|"[^"\\]*")""", re.IGNORECASE)
_NESTED_SELECT = re.compile(r"(?<=[(;])\s*\$select\s*=[\w\s,]*(?=[;)])")
_TOTAL = re.compile(r"([\w/]+)\s+with\s+(\w+)\s+as\s+(\w+)")
_TOTALLING = re.compile(r"""('[^']*'|"[^"]*")|\b(?:groupby|aggregate)\s*\(.*""", re.DOTALL)
_WORD = re.compile(r"\w+")
_COUNTED_OFF = (
    WarningCode.UNSTABLE_PAGES,
    "Under this order the server counts pages off, so they skip or repeat rows if others change.",
)
_NOT_OUTSIDE_QUOTES = {
    "'": "has a quote that is not closed. Write ' inside a text as ''",
    '"': 'has a " that is not closed, or a backslash after one. Put texts in single quotes',
    "%": "has a % outside quotes",
    "@": "uses a parameter alias (@). Write the value in its place",
}


class ODataQuery:
    def __init__(self, text: str) -> None:
        path, _, options = text.strip().partition("?")
        self.entity_set = path.strip().removeprefix("/")
        if not NAME.fullmatch(self.entity_set):
            raise not_an_entity_set(self.entity_set)
        self._options = _read_options(options)
        self._top = row_limit("$top", self._options.get("$top"))
        bare = {name: _without_literals(name, value) for name, value in self._options.items()}
        self.names = _words(bare.values())
        self.sorted_or_searched = _words([bare.get("$orderby", "")])
        self._apply, self._expand = bare.get("$apply", ""), bare.get("$expand", "")
        self.aliases = {a: path.rpartition("/")[2] for path, _, a in _TOTAL.findall(self._apply)}
        self.navigates = bool(self._expand) or any("/" in text for text in bare.values())
        bare["$select"] = ""
        bare["$expand"] = _NESTED_SELECT.sub("", bare.get("$expand", ""))
        self.deciding_names = _words(bare.values())

    @property
    def _is_paged(self) -> bool:
        # Microsoft ignores $top when a page size is preferred, and does not page totals.
        return not self._top and "$apply" not in self._options

    def selects_all(self, navigation: str | None = None) -> bool:
        """Whether every column comes: of the main table, or of one that is expanded."""
        if navigation is None:
            return not self._options.keys() & {"$select", "$apply"}
        with_select = rf"\b{navigation}\s*\((?:[^()]|\([^()]*\))*\$select"
        return navigation in _words([self._expand]) and not re.search(with_select, self._expand)

    def totals(self, table: str) -> Iterator[Total]:
        by_currency = _TOTALLING.sub(
            lambda found: found[1] or f"groupby((_{CURRENCY}_value))",
            self._options.get("$apply", ""),
        )
        narrowing = {name: value for name, value in self._options.items() if name == "$filter"}
        for path, function, _ in _TOTAL.findall(self._apply):
            through, _, column = path.rpartition("/")
            currencies = {} if through else {**narrowing, "$apply": by_currency}
            # Many rows may lead to one, whose value then counts once for each of them.
            yield Total(
                {"average": "avg"}.get(function, function),
                None if through else table,
                column,
                is_repeated=bool(through),
                currencies=currencies,
            )

    def text_tests(self, table: str) -> list[TextTest]:
        return [
            test
            for name, text in self._options.items()
            for test in in_odata(text, table if name in _NARROWING else None, self.deciding_names)
        ]

    def amend(self, table: str, hidden: Hidden) -> None:
        for name in self._options.keys() & _NARROWING:
            self._options[name] = amended_odata(self._options[name], table, hidden)

    def first_page(self, size: int | None) -> PageRequest:
        return PageRequest(size or (DEFAULT_PAGE_SIZE if self._is_paged else SERVER_LIMIT))

    def request(self, page: PageRequest) -> tuple[Options, dict[str, str]]:
        options = {**self._options, "$skiptoken": page.token}
        return options, prefer(COUNT_STOPPED, page_size=page.size if self._is_paged else None)

    def page_in(self, reply: Json, page: PageRequest, key: str, server: Server) -> ServerPage:
        rows, token = rows_in(reply), skip_token(reply)
        is_last = not token or len(rows) == self._top
        following = None if is_last else PageRequest(page.size, page.number + 1, token)
        is_by_key = self._options.get("$orderby", key).removesuffix(" asc") == key
        doubts = [] if is_last or is_by_key or server.resumes_any_order else [_COUNTED_OFF]
        return ServerPage(rows, [row.get(key, row) for row in rows], following, doubts)

    def total(self, reply: Json) -> int | None:
        return reply.get("@odata.count")


def not_an_entity_set(name: str, hint: str = "") -> Refusal:
    return Refusal(
        Code.UNKNOWN_TABLE,
        f"'{name[:200]}' is not an entity set.{hint}",
        "Write entityset?options, such as accounts?$select=name, with no host, key or function. "
        "list_tables gives each table's entitySetName.",
        serverCode="0x80060888",
    )


def _read_options(text: str) -> dict[str, str]:
    options: dict[str, str] = {}
    for option in filter(str.strip, _OPTION.findall(text)):
        try:
            name, _, value = unquote(option, errors="strict").partition("=")
        except UnicodeDecodeError:
            raise invalid_arguments("odata: write a % that is part of a text as %25.") from None
        name = name.strip().lower()
        if name not in _OPTIONS:
            raise invalid_arguments(
                f"odata: the option {name[:100]} is not accepted. The options are "
                f"{', '.join(_OPTIONS)}. Page with pagingCookie, and pass FetchXML as fetchXml."
            )
        if name in options:
            raise invalid_arguments(f"odata: {name} is given twice.")
        options[name] = value.strip()
    return options


def _without_literals(option: str, value: str) -> str:
    """What is left names columns. Whatever the server might read otherwise is refused."""
    bare = _LITERAL.sub(lambda found: f" {found[2][1:-1]} " if found[1] else " ", value)
    for symbol, problem in _NOT_OUTSIDE_QUOTES.items():
        if symbol in bare:
            raise invalid_arguments(f"odata: {option} {problem}.")
    if "[" in bare and "\\" in value:
        raise invalid_arguments(f"odata: {option} has a list and a backslash. Use fetchXml.")
    return bare


def _words(texts: Iterable[str]) -> set[str]:
    return set(_WORD.findall(" ".join(texts)))
