"""Exporting a solution, at once or as a job."""

import base64
import io
import random
import zipfile
from dataclasses import dataclass, field

from askgate_sandbox.dataverse import odata
from askgate_sandbox.dataverse.definitions import Json, guid
from askgate_sandbox.dataverse.errors import bad_request, not_found
from askgate_sandbox.dataverse.organization import Organization, Row
from askgate_sandbox.dataverse.routing import GUID, Call, Route


def install(org: Organization) -> list[Route]:
    jobs = _Jobs()
    return [
        Route("POST", "ExportSolution", _export),
        Route("POST", "ExportSolutionAsync", jobs.start, "microsoft"),
        Route("GET", rf"asyncoperations\(({GUID})\)", jobs.poll, "microsoft"),
        Route("POST", "DownloadSolutionExportData", jobs.download, "microsoft"),
    ]


@dataclass
class _Jobs:
    """A job's row in asyncoperation also holds its solution and how long it has left."""

    by_export_id: dict[str, Row] = field(default_factory=dict)

    def start(self, call: Call) -> Json:
        solution, polls = _solution(call), call.org.export_polls
        job = call.org.insert(
            "asyncoperation", name="ExportSolution", statuscode=20, solution=solution, polls=polls
        )
        self.by_export_id[guid(job.id)] = call.org.tables[job.table].row(job.id)
        return {"AsyncOperationId": job.id, "ExportJobId": guid(job.id)}

    def poll(self, call: Call, job_id: str) -> Json:
        table = call.org.tables["asyncoperation"]
        call.user.require_on("Read", table)
        job = table.row(job_id)
        if job.get("polls"):
            job["polls"] -= 1
        elif "polls" in job and job["solution"]["ismanaged"]:
            job.update(statecode=3, statuscode=31, friendlymessage=_MANAGED, errorcode=-2147188682)
        elif "polls" in job:
            job.update(statecode=3, statuscode=30)
        return odata.project(call, table, job, call.query)

    def download(self, call: Call) -> Json:
        call.user.require("prvExportCustomization")
        job = self.by_export_id.get(call.json().get("ExportJobId", ""))
        if job is None or job["statuscode"] != 30:
            raise not_found("There is no finished export with this id.")
        return _file(call.org, job["solution"])


_MANAGED = "Managed solutions cannot be exported."


def _export(call: Call) -> Json:
    solution = _solution(call)
    if solution["ismanaged"]:
        raise bad_request(_MANAGED, "0x80048036")
    return _file(call.org, solution)


def _solution(call: Call) -> Row:
    call.user.require("prvExportCustomization")
    name = call.json()["SolutionName"]
    for solution in call.org.tables["solution"].rows.values():
        if solution["uniquename"].lower() == name.lower():
            return solution
    raise not_found(f"The given solution unique name ({name}) is not valid.")


def _file(org: Organization, solution: Row) -> Json:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        manifest = f"<UniqueName>{solution['uniquename']}</UniqueName><Managed>0</Managed>"
        archive.writestr("solution.xml", f"<ImportExportXml>{manifest}</ImportExportXml>")
        archive.writestr("WebResources/logo", random.Random(0).randbytes(org.export_bytes))
    return {"ExportSolutionFile": base64.b64encode(content.getvalue()).decode()}
