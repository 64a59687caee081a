"""Who changed a record, when, and from what to what."""

from dataclasses import replace

from pydantic import Field

from askgate.arguments import Arguments
from askgate.cursors import open_cursor
from askgate.paging import Continuation, Page, PageKeys
from askgate.results import Record, Result, envelope, render_page
from askgate.tools import Hints, Tool
from askgate_dataverse.api.history import History, HistoryPosition, time_of
from askgate_dataverse.api.metadata import LogicalName, RecordId, entity_set
from askgate_dataverse.api.presentation import Presenter
from askgate_dataverse.api.privacy import refuse_masked
from askgate_dataverse.api.web_api import WebApi
from askgate_dataverse.system import Call
from askgate_dataverse.tools.diagnostics import Take
from askgate_dataverse.tools.tables import TableName

_COLLECTION = "AuditDetailCollection"
_NOTHING_FOUND = (
    "No entry was found. The id may be wrong, or auditing may be off for this table or column, "
    "so this does not show that nothing changed."
)


class HistoryArguments(Arguments):
    table: TableName
    id: RecordId
    column: LogicalName | None = Field(default=None, description="Only changes of this column.")
    take: Take = 20
    cursor: str | None = Field(default=None, description="PagingCookie of the previous result.")


async def get_audit_history(context: Call, arguments: HistoryArguments) -> Result:
    api, platform, column = WebApi(context), context.platform, arguments.column
    refuse_masked(platform.masker, [column] if column else [], "filter")
    question = ["history", arguments.table, arguments.id, column]
    place = HistoryPosition(arguments.take)
    if arguments.cursor:
        place = open_cursor(context, question, arguments.cursor, HistoryPosition)
    history = History(api, await entity_set(api, arguments.table), arguments.id, column)
    found = await history.read(place)

    max_chars = platform.settings.max_result_chars
    presenter = Presenter(api, max_text=max_chars // 5)
    entries = found.entries[: arguments.take]
    summaries = await Presenter(api).present([entry["AuditRecord"] for entry in entries])
    details = await presenter.present([entry | {"AuditRecord": None} for entry in entries])
    for entry, summary, detail in zip(entries, summaries, details, strict=True):
        detail["AuditRecord"] = {
            "auditid": summary["auditid"],
            "createdon": time_of(entry),
            "action": summary.get("action@label", summary.get("action")),
            "userid": summary.get("_userid_value"),
            "username": summary.get("_userid_value@label"),
        }

    def position_after(count: int) -> HistoryPosition | None:
        is_cut = count < len(found.entries)
        return found.place.after(entries[count - 1]) if is_cut else found.following

    page = Page(
        details,
        has_more=bool(found.following) or len(details) < len(found.entries),
        facts={"PagingCookie": None, "TotalRecordCount": -1},
        continuation=Continuation(question, position_after),
        keys=PageKeys("AuditDetails", count=None, more="MoreRecords", cursor="PagingCookie"),
    )
    # Rows can be cut only at the top of a result. So they are measured there, then moved inside.
    flat = replace(page, facts={**page.facts, **presenter.notes()})
    count = render_page(context, flat, max_chars - len(f'{{"{_COLLECTION}":}}')).row_count or 0
    inside = {**envelope(context, page, count), "AuditDetails": details[:count]}
    result = {_COLLECTION: Record(inside, count)}
    is_empty = not (entries or found.following or arguments.cursor)
    return result | presenter.notes() | ({"note": _NOTHING_FOUND} if is_empty else {})


GET_AUDIT_HISTORY = Tool(
    name="get_audit_history",
    description="Read the audit history of one record, newest first: who changed it, when, and "
    "the old and new values. Needs the audit privileges.",
    hints=Hints(read_only=True),
    arguments=HistoryArguments,
    run=get_audit_history,
)
