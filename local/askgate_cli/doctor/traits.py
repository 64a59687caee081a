"""What only the report file tells of an instance. Nothing here is printed, and nothing can fail."""

from collections.abc import Mapping
from contextlib import suppress
from time import monotonic

from pydantic import TypeAdapter, ValidationError

from askgate.errors import UpstreamFailure
from askgate.upstream import Request, Upstream
from askgate_acumatica.books.dac.tables import DacTable
from askgate_acumatica.odata import OData, Source
from askgate_acumatica.settings import AcumaticaSettings
from askgate_cli.doctor.checks import Check
from askgate_cli.doctor.erp_session import step_deadline
from askgate_cli.doctor.facts import Facts, Version, of_refusal, roughly
from askgate_cli.doctor.report import Report

_PAGE = 10_000


def note_settings(settings: Mapping[str, str], report: Report) -> None:
    """Those of this run, which need not be the deployed stack's."""
    given, switches_on = [], []
    for name, field in AcumaticaSettings.model_fields.items():
        if value := settings.get(name.upper(), "").strip():
            given.append(name.upper())
            with suppress(ValidationError):
                if field.annotation is bool and TypeAdapter(bool).validate_python(value):
                    switches_on.append(name.upper())
    report.note(Check.SETTINGS, settings_given=sorted(given), switches_on=sorted(switches_on))


async def note_release(upstream: Upstream, url: str, report: Report) -> None:
    """The list of endpoints is public, so this needs neither a sign-in nor a licence seat."""
    try:
        reply = await upstream.send(Request("GET", f"{url}/entity"), step_deadline())
        listing = reply.json() if reply.status == 200 else None
    except UpstreamFailure as failure:
        report.note(Check.RELEASE, **of_refusal(failure))
        return
    match listing:
        case {"version": {"acumaticaBuildVersion": build}}:
            report.note(Check.RELEASE, version=Version(build))
        case _:
            report.note(Check.RELEASE, cause="absent", status=reply.status)


async def note_pages(odata: OData, table: DacTable, report: Report) -> None:
    """One large page of keys shows the table's speed, and whether the server cuts pages short."""
    source, keys = Source.entity_set(table.entity_set), ",".join(table.keys.split())
    options = {"$select": keys, "$orderby": keys}
    facts: Facts = {"table": table.name, "page_sizes": [_PAGE]}
    try:
        started = monotonic()
        page = await odata.rows(source, {**options, "$count": "true"}, _PAGE, step_deadline())
        facts["page_seconds"], sent = [monotonic() - started], len(page.rows)
        facts["counts_rows"], facts["has_next_link"] = page.total is not None, page.more
        facts["rows_at_least"] = roughly(page.total or sent)
        if 0 < sent < _PAGE:
            rest = await odata.rows(source, {**options, "$skip": sent}, 1, step_deadline())
            if rest.rows:
                facts["page_limit"] = sent
    except UpstreamFailure as failure:
        facts |= of_refusal(failure)
    report.note(Check.TABLE_PAGES, **facts)
