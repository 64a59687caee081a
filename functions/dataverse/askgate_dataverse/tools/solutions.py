"""Listing solutions, and exporting one."""

import base64
from typing import Annotated, NamedTuple

from pydantic import Field, StringConstraints

from askgate import clock, exactjson
from askgate.arguments import Arguments
from askgate.codes import Code
from askgate.cursors import issue_cursor, open_cursor
from askgate.errors import Refusal, UpstreamFailure
from askgate.masking import mask_text
from askgate.results import Result
from askgate.state.bucket import LINK_SECONDS
from askgate.tools import READ_ONLY, Hints, Tool
from askgate_dataverse.api.faults import unexpected_reply
from askgate_dataverse.api.metadata import NAME, as_guid
from askgate_dataverse.api.web_api import Json, WebApi
from askgate_dataverse.system import Call
from askgate_dataverse.tools.listing import ListArguments, listed

_COLUMNS = (
    *("solutionid", "uniquename", "friendlyname", "version", "ismanaged", "_publisherid_value"),
    *("installedon", "description"),
)
_COMPLETED, _SUCCEEDED = 3, 30
# The rest of the call's time is for fetching the file and storing it.
_SHARE_FOR_WAITING = 0.5
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 3.0


class ExportArguments(Arguments):
    solution_name: Annotated[
        str, StringConstraints(strip_whitespace=True, pattern=rf"^\s*{NAME.pattern}\s*$")
    ] = Field(description="The solution's unique name.")
    job_id: str | None = Field(default=None, description="From a result whose status is running.")


class _Job(NamedTuple):
    operation_id: str
    export_id: str


async def list_solutions(context: Call, arguments: ListArguments) -> Result:
    rows = await WebApi(context).rows("solutions", ",".join(_COLUMNS))
    upgrades = {f"{row['uniquename']}_Upgrade".casefold() for row in rows}
    solutions = [
        {name: row.get(name) for name in _COLUMNS}
        | {"holding": row["uniquename"].casefold() in upgrades}
        for row in rows
        if arguments.finds(*map(row.get, ("uniquename", "friendlyname", "description")))
    ]
    return listed(
        context, arguments, "solutions", solutions, lambda row: (row["uniquename"].casefold(),)
    )


async def export_solution(context: Call, arguments: ExportArguments) -> Result:
    api, name = WebApi(context), arguments.solution_name
    request = {"SolutionName": name, "Managed": False}
    question = ["export", name.lower()]
    if arguments.job_id:
        job = _job_of(context, question, arguments.job_id)
    elif context.system.server.exports_in_background:
        job = await _start(api, request)
    else:
        return _delivered(context, name, await api.ask("ExportSolution", request))
    job_id = issue_cursor(context, question, job)
    try:
        if not await _has_finished(api, job):
            action = "The export is not ready. Call again soon with this solutionName and jobId."
            return {"status": "running", "jobId": job_id, "actionRequired": action}
        body = await api.ask("DownloadSolutionExportData", {"ExportJobId": job.export_id})
    except UpstreamFailure as failure:
        failure.details["jobId"] = job_id
        raise
    return _delivered(context, name, body)


async def _start(api: WebApi, request: Json) -> _Job:
    body = await api.ask("ExportSolutionAsync", request)
    try:
        return _Job(*(as_guid(str(body.get(key))) for key in ("AsyncOperationId", "ExportJobId")))
    except ValueError:
        raise unexpected_reply("the ids of the export job") from None


def _job_of(context: Call, question: object, job_id: str) -> _Job:
    try:
        return open_cursor(context, question, job_id, _Job)
    except Refusal as refusal:
        if "cursor" not in refusal.code:
            raise
        raise Refusal(
            Code.INVALID_JOB,
            "This jobId is over 15 minutes old, or it belongs to another solution or user.",
            "Use the jobId of the latest result, or start again without one.",
        ) from None


async def _has_finished(api: WebApi, job: _Job) -> bool:
    waiting, pause = api.context.deadline.share(_SHARE_FOR_WAITING), _FIRST_PAUSE
    path = f"asyncoperations({job.operation_id})"
    query = {"$select": "statecode,statuscode,friendlymessage,message"}
    while (state := await api.get(path, query)).get("statecode") != _COMPLETED:
        if pause >= waiting.remaining:
            return False
        await clock.sleep(pause)
        pause = min(pause * 2, _LONGEST_PAUSE)
    if state.get("statuscode") != _SUCCEEDED:
        reason = state.get("friendlymessage") or state.get("message") or "It was cancelled."
        problem = f"Dataverse could not export the solution: {mask_text(reason)[:2_000]}"
        raise Refusal(Code.EXPORT_FAILED, problem, "Tell the user why.", ran=True)
    return True


def _delivered(context: Call, name: str, body: Json) -> Json:
    try:
        content = base64.b64decode(body["ExportSolutionFile"], validate=True)
    except (KeyError, TypeError, ValueError):
        raise unexpected_reply("the solution's file") from None
    file: Json = {"fileName": f"{name}.zip", "sizeBytes": len(content)}
    room = context.platform.settings.max_result_chars - len(exactjson.dumps(file | {"base64": ""}))
    if len(body["ExportSolutionFile"]) <= room:
        return file | {"base64": body["ExportSolutionFile"]}
    link = context.platform.bucket.offer_download(
        context.origin, file["fileName"], "application/zip", content
    )
    return file | {"downloadUrl": link, "expiresInSeconds": LINK_SECONDS}


LIST_SOLUTIONS = Tool(
    name="list_solutions",
    description="List the installed solutions. holding marks an upgrade that is not yet applied.",
    hints=READ_ONLY,
    arguments=ListArguments,
    run=list_solutions,
)
EXPORT_SOLUTION = Tool(
    name="export_solution",
    description="Export a solution, unmanaged, as a zip: inline if small, else as a link for the "
    "user that lasts 15 minutes. A slow export returns a jobId to call again with.",
    hints=Hints(read_only=True),
    arguments=ExportArguments,
    run=export_solution,
)
