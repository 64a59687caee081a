"""Reading rows, a page at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from pydantic import Field

from askgate.advice import TOTALS_BY_SQL
from askgate.arguments import Arguments, invalid_arguments
from askgate.caveats import Caveat, WarningCode
from askgate.cursors import open_cursor
from askgate.odata.literals import text_literal
from askgate.paging import Continuation, Page, PageKeys
from askgate.results import Result
from askgate.tools import Hints, Tool
from askgate_dataverse.api.faults import AGGREGATE_LIMIT, ServerRefusal
from askgate_dataverse.api.metadata import read_table
from askgate_dataverse.api.presentation import Presenter
from askgate_dataverse.api.privacy import refuse_masked
from askgate_dataverse.api.web_api import Json, WebApi, where_any
from askgate_dataverse.servers import Server
from askgate_dataverse.system import Call
from askgate_dataverse.tables.address import TableAddress
from askgate_dataverse.tables.caveats import VIRTUAL
from askgate_dataverse.tables.queries.columns import Columns, Query
from askgate_dataverse.tables.queries.fetch_paging import ALL_BY_SQL, FetchPager
from askgate_dataverse.tables.queries.fetchxml import FetchQuery
from askgate_dataverse.tables.queries.local_times import LocalTimes
from askgate_dataverse.tables.queries.masked_matches import hide_masked_matches
from askgate_dataverse.tables.queries.model import (
    COUNT_STOPPED,
    MAX_ROWS,
    SERVER_LIMIT,
    PageRequest,
    ServerPage,
    fingerprint,
    rows_moved,
)
from askgate_dataverse.tables.queries.odata import ODataQuery, not_an_entity_set
from askgate_dataverse.tables.queries.totals import doubts_about_totals

_MAX_QUERY_CHARS = 50_000
_MAX_LINKS = 15
_ELASTIC_LIMIT = 500
_DAYS_OF_UTC = Caveat(
    WarningCode.TIME_ZONE_ASSUMED,
    "This server takes the days, months and years of a time in UTC, and not in the user's zone.",
    "Tell the user, or compare with instants that have their offset.",
)


class QueryArguments(Arguments):
    fetch_xml: str | None = Field(
        default=None, max_length=_MAX_QUERY_CHARS, description="A FetchXML query."
    )
    odata: str | None = Field(
        default=None,
        max_length=_MAX_QUERY_CHARS,
        description="entityset?options, such as accounts?$select=name&$filter=statecode eq 0. "
        "Options: $select, $filter, $orderby, $top, $expand, $apply, $count.",
    )
    page_size: int | None = Field(
        default=None, ge=1, le=MAX_ROWS, description="Rows on a page. 50 if left out."
    )
    paging_cookie: str | None = Field(
        default=None, description="From the previous page. Send the same query with it."
    )


@dataclass(frozen=True)
class _QueryPosition:
    """A page that was cut to fit is read again, and its first `shown` rows are passed over."""

    page: PageRequest
    shown: int = 0
    fingerprint: str = ""


async def query(context: Call, arguments: QueryArguments) -> Result:
    api, checked = WebApi(context), _checked(arguments, context.system.server)
    use = "filter, sort, group, total, join or rename"
    refuse_masked(context.platform.masker, checked.deciding_names, use)
    question = ["query page", (arguments.fetch_xml or arguments.odata or "").strip()]
    at = _QueryPosition(checked.first_page(arguments.page_size))
    if arguments.paging_cookie:
        at = open_cursor(context, question, arguments.paging_cookie, _QueryPosition)

    definition = await _table_of(api, checked)
    table = TableAddress.of(definition["LogicalName"], definition)
    columns = await Columns.of(api, table, checked)
    await columns.refuse_masked_lookup_names(checked)
    await hide_masked_matches(checked, columns)
    reply, page = await _read(checked, columns, at.page)
    if at.shown and fingerprint(page.identities[: at.shown]) != at.fingerprint:
        raise rows_moved()
    rows = page.rows[at.shown :][: arguments.page_size or at.page.size]
    times = await LocalTimes.of(api, columns.by_table, checked.aliases, rows)
    presenter = Presenter(api, date_notes=times.notes)
    records = await presenter.present(rows)
    warnings = [
        *_doubts(context, columns.secured_among(checked.names.union(*rows)), presenter, page),
        *await doubts_about_totals(checked, columns),
        *times.doubts,
        *([VIRTUAL] if table.type == "Virtual" else []),
    ]
    if isinstance(checked, FetchQuery) and checked.counts_days and not api.server.counts_local_days:
        warnings.append(_DAYS_OF_UTC)
    notes = presenter.notes() | times.facts | _total(api, table, checked, reply)

    def position_after(count: int) -> _QueryPosition:
        shown = at.shown + count
        if page.following and shown >= len(page.rows):
            return _QueryPosition(page.following)
        return _QueryPosition(at.page, shown, fingerprint(page.identities[:shown]))

    return Page(
        records,
        has_more=bool(page.following) or at.shown + len(records) < len(page.rows),
        facts=where_any(warnings=warnings) | notes,
        continuation=Continuation(question, position_after),
        keys=PageKeys("records", count=None, more="moreRecords", cursor="pagingCookie"),
    )


async def _read(checked: Query, columns: Columns, page: PageRequest) -> tuple[Json, ServerPage]:
    api, entity_set = columns.api, columns.table.entity_set
    if isinstance(checked, ODataQuery):
        reply = await api.get(entity_set, *checked.request(page))
        return reply, checked.page_in(reply, page, columns.table.key, api.server)
    pager = FetchPager(checked, columns, page, await columns.lookups_with_masked_names(checked))
    try:
        reply = await api.get(entity_set, *pager.request())
    except ServerRefusal as refusal:
        may_be_our_order = refusal.status == 400 and refusal.server_code != AGGREGATE_LIMIT
        if not (may_be_our_order and pager.has_additions and not page.anchor):
            raise
        return await _read(checked, columns, replace(page, as_written=True))
    return reply, pager.page_in(reply)


def _checked(arguments: QueryArguments, server: Server) -> Query:
    if arguments.odata and not arguments.fetch_xml:
        return ODataQuery(arguments.odata)
    if not arguments.fetch_xml or arguments.odata:
        raise invalid_arguments("Give exactly one of fetchXml and odata.")
    checked = FetchQuery(arguments.fetch_xml)
    if len(checked.linked_tables) > _MAX_LINKS:
        raise invalid_arguments(f"fetchXml: Dataverse allows {_MAX_LINKS} link-entity elements.")
    if not server.orders_by_entityname and checked.fetch.findall(".//order[@entityname]"):
        raise invalid_arguments(
            "fetchXml: this server ignores an order's entityname. Put the order in its link-entity."
        )
    return checked


async def _table_of(api: WebApi, checked: Query) -> Json:
    """Only a table is queried. A function or a definition has a name of the same form.

    The definition comes whole, since servers differ in which properties tell a virtual table.
    """
    if isinstance(checked, FetchQuery):
        return await read_table(api, checked.table)
    name = checked.entity_set
    if api.server.queries_definitions:
        exact = {"$filter": f"EntitySetName eq {text_literal(name)}"}
        if found := await api.get_all("EntityDefinitions", exact):
            return found[0]
    hint = ""
    for table in await api.rows("EntityDefinitions", "LogicalName,EntitySetName"):
        if (table.get("EntitySetName") or "").lower() == name.lower():
            return await read_table(api, table["LogicalName"])
        if table["LogicalName"] == name.lower():
            hint = f" That table's entity set is {table.get('EntitySetName')}."
    raise not_an_entity_set(name, hint)


def _total(api: WebApi, table: TableAddress, checked: Query, reply: Json) -> Json:
    if (total := checked.total(reply)) is None:
        return {}
    stopped = reply.get(f"@{COUNT_STOPPED}")
    if stopped is None and total == _ELASTIC_LIMIT:
        stopped = table.type != "Standard"
    if not stopped and total != SERVER_LIMIT:
        return {"totalCount": total}
    note = api.context.advise("Dataverse stopped counting there.", TOTALS_BY_SQL)
    return {"totalCountAtLeast": total, "note": note}


def _doubts(
    context: Call, secured: set[str], presenter: Presenter, page: ServerPage
) -> Iterator[Caveat]:
    if secured:
        yield Caveat(
            WarningCode.SECURED_COLUMN,
            f"Secured: {', '.join(sorted(secured))}. A value that this user may not read counts as "
            "empty, in filters and totals too.",
            "Tell the user that the result covers only what they may see.",
        )
    if presenter.partial:
        yield Caveat(
            WarningCode.LIMIT_REACHED,
            f"Only the first rows of {', '.join(sorted(presenter.partial))} are shown where "
            "@moreRecords is set.",
            "Query that table itself for all.",
        )
    if len(page.rows) >= SERVER_LIMIT and not page.following:
        yield Caveat(
            WarningCode.LIMIT_REACHED,
            f"Dataverse stops at {SERVER_LIMIT:,} groups, so some may be missing.",
            context.advise("Narrow the query.", TOTALS_BY_SQL),
        )
    for code, problem in page.doubts:
        yield Caveat(code, problem, context.advise(ALL_BY_SQL))


QUERY = Tool(
    name="query",
    description="Read rows with either FetchXML or OData. Select only the columns needed. For "
    "totals, prefer analyze. column@label is a choice's label or a lookup's name, and column@local "
    "the user's time. While moreRecords is true the answer is partial: repeat with pagingCookie.",
    hints=Hints(read_only=True),
    arguments=QueryArguments,
    run=query,
)
