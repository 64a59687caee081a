"""The two logs of an environment, newest first: plug-in traces and system jobs."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated

from pydantic import Field

from askgate.arguments import Arguments, invalid_arguments
from askgate.cursors import open_cursor
from askgate.odata.literals import text_literal
from askgate.paging import Continuation, Page, PageKeys
from askgate.results import Result
from askgate.tools import Hints, Tool
from askgate_dataverse.api.metadata import property_name, table_path
from askgate_dataverse.api.presentation import Presenter, prefer
from askgate_dataverse.api.privacy import refuse_masked
from askgate_dataverse.api.web_api import Json, WebApi
from askgate_dataverse.system import Call
from askgate_dataverse.tools.listing import Cursor

Take = Annotated[int, Field(ge=1, le=500, description="The most entries to return.")]

_JOB_STATUSES = {"WaitingForResources": 0, "Waiting": 10, "InProgress": 20, "Pausing": 21}
_JOB_STATUSES |= {"Canceling": 22, "Succeeded": 30, "Failed": 31, "Canceled": 32}
_JOB_COLUMNS = (
    *("asyncoperationid", "name", "operationtype", "messagename", "primaryentitytype", "statecode"),
    *("statuscode", "message", "friendlymessage", "errorcode", "retrycount", "depth"),
    *("correlationid", "regardingobjectid", "owningextensionid", "createdon"),
    *("startedon", "completedon", "postponeuntil"),
)


class LogArguments(Arguments):
    take: Take = 20
    cursor: Cursor = None


class TraceArguments(LogArguments):
    type_name: str | None = Field(
        default=None, max_length=1_024, description="The plug-in's full class name."
    )


class JobArguments(LogArguments):
    status: str | None = Field(
        default=None, description=f"{', '.join(_JOB_STATUSES)}, or the number of one."
    )


async def get_plugin_traces(context: Call, arguments: TraceArguments) -> Result:
    conditions = []
    if name := (arguments.type_name or "").strip():
        refuse_masked(context.platform.masker, ["typename"], "filter")
        # Microsoft stores the name with its assembly after a comma.
        qualified = f"startswith(typename,{text_literal(name + ',')})"
        conditions.append(f"(typename eq {text_literal(name)} or {qualified})")
    note = "No trace was found. Nothing is traced while the environment's trace log is off."
    return await _newest(WebApi(context), "plugintracelog", arguments, conditions, (), note)


async def get_async_jobs(context: Call, arguments: JobArguments) -> Result:
    api = WebApi(context)
    conditions = [f"statuscode eq {_status_code(arguments.status)}"] if arguments.status else []
    # Servers differ in which of the columns they have, and in which of those are lookups.
    listed = await api.rows(
        f"{table_path('asyncoperation')}/Attributes", "LogicalName,AttributeType"
    )
    known = {one["LogicalName"]: one for one in listed}
    columns = [property_name(known[name]) for name in _JOB_COLUMNS if name in known]
    return await _newest(api, "asyncoperation", arguments, conditions, columns)


def _status_code(text: str) -> int:
    for name, code in _JOB_STATUSES.items():
        if "".join(text.split()).lower() in (name.lower(), str(code)):
            return code
    known = ", ".join(f"{name} ({code})" for name, code in _JOB_STATUSES.items())
    raise invalid_arguments(f"status: must be one of {known}.")


async def _newest(
    api: WebApi,
    table: str,
    arguments: LogArguments,
    conditions: Sequence[str],
    columns: Sequence[str],
    note_if_empty: str | None = None,
) -> Result:
    """A log grows at its head, so a cursor names a second and how many of its rows were shown."""
    context, question = api.context, [table, conditions]
    second, shown = "", 0
    if arguments.cursor:
        second, shown = open_cursor(context, question, arguments.cursor, tuple[str, int])
        following = datetime.fromisoformat(second) + timedelta(seconds=1)
        conditions = [*conditions, f"createdon lt {following:%Y-%m-%dT%H:%M:%SZ}"]
    query = {
        "$select": ",".join(columns) or None,
        "$filter": " and ".join(conditions) or None,
        "$orderby": f"createdon desc,{table}id",
        "$top": str(shown + arguments.take + 1),
    }
    found = await api.get_all(f"{table}s", query, prefer())
    presenter = Presenter(api, max_text=context.platform.settings.max_result_chars // 5)
    records = await presenter.present(found[shown:][: arguments.take])

    def position_after(count: int) -> tuple[str, int]:
        seconds = [_second(row) for row in found[: shown + count]]
        return seconds[-1], seconds.count(seconds[-1])

    return Page(
        records,
        has_more=shown + len(records) < len(found),
        facts=presenter.notes() | ({"note": note_if_empty} if note_if_empty and not found else {}),
        continuation=Continuation(question, position_after),
        keys=PageKeys("records", count=None, more="moreRecords"),
    )


def _second(row: Json) -> str:
    moment = datetime.fromisoformat(row["createdon"]).astimezone(UTC)
    return moment.isoformat(timespec="seconds")


GET_PLUGIN_TRACES = Tool(
    name="get_plugin_traces",
    description="Read the plug-in trace log, newest first, with each trace's messages and "
    "exception.",
    hints=Hints(read_only=True),
    arguments=TraceArguments,
    run=get_plugin_traces,
)
GET_ASYNC_JOBS = Tool(
    name="get_async_jobs",
    description="Read the system jobs (background workflows, plug-ins, imports), newest first, "
    "with their status and error messages.",
    hints=Hints(read_only=True),
    arguments=JobArguments,
    run=get_async_jobs,
)
