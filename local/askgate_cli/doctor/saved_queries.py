"""Saved queries, held against the inquiries that they name. `askgate check` knows only files."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from askgate.errors import Refusal, UpstreamFailure
from askgate.masking import Masker
from askgate.odata.filters import parse_filter
from askgate.odata.tokens import Shape, tokenize
from askgate.odata.types import Kind
from askgate.toolsets.connector import SavedQuery
from askgate.toolsets.findings import Severity
from askgate.toolsets.folder import find_files
from askgate.toolsets.library import Library
from askgate.toolsets.tokens import TOKEN, whole_token
from askgate_acumatica.inquiries.filtering.hints import check_prefixes
from askgate_acumatica.inquiries.gate import Gate
from askgate_acumatica.inquiries.inquiry import Inquiry, join, why_unrunnable
from askgate_acumatica.inquiries.masks import masked_columns
from askgate_acumatica.inquiries.parameters import Binding, bind
from askgate_acumatica.inquiries.query import Query, calculated_among, explained
from askgate_acumatica.inquiries.registry.model import Listing
from askgate_acumatica.inquiries.schema.column_roles import schema_of
from askgate_acumatica.inquiries.schema.metadata import Metadata
from askgate_acumatica.odata import Rejected
from askgate_acumatica.saved.endpoints import inquiry_publisher
from askgate_acumatica.saved.template import InquiryTemplate, TableTemplate
from askgate_cli.check import configured_masker
from askgate_cli.doctor.checks import Check
from askgate_cli.doctor.erp_session import Session, step_deadline
from askgate_cli.doctor.facts import of_refusal
from askgate_cli.doctor.report import Report
from askgate_sql.engine.messages import Bind, Bound, Parse, Parsed, TableShape
from askgate_sql.engine.process import running_engine
from askgate_sql.request import MAIN_TABLE

_DIRECTION = re.compile(r"\s+(asc|ascending|desc|descending)$", re.IGNORECASE)
_ANY_VALUE: dict[Kind, object] = {
    **dict.fromkeys((Kind.DATE, Kind.DATETIME), "2000-01-01"),
    Kind.BOOLEAN: "true",
    Kind.GUID: "0" * 32,
}


class _Mismatch(Exception):
    """The query does not fit the inquiry, in a way that no refusal of the function words."""


async def check_saved_queries(
    session: Session,
    gate: Gate,
    metadata: Metadata,
    folder: Path,
    settings: Mapping[str, str],
    report: Report,
) -> None:
    masker, library = configured_masker(settings), Library(find_files(folder))
    inquiry_publisher(library, masker).endpoints()
    faults = [finding for finding in library.findings if finding.severity is Severity.FAULT]
    toolsets = (toolset for toolset in library.toolsets if toolset.on_acumatica)
    queries = {tool.query.key: tool.query for toolset in toolsets for tool in toolset.tools}
    if queries or faults:
        report.heading(f"Saved queries in {folder}")
    if faults:
        fix = f"Run `askgate check {folder}` to see all."
        report.fail(Check.TOOLSET_FILES, str(faults[0]), fix)
        return
    checker = _Checker(session, gate, metadata, masker)
    for key, query in queries.items():
        check = Check.SAVED_QUERY.titled(f"Query {key}")
        fix = f"Correct {query.document.place.file}, or the inquiry."
        try:
            await checker.check(query)
        except _Mismatch as mismatch:
            report.fail(check, str(mismatch), fix, cause="mismatch")
        except Refusal as refusal:
            if isinstance(refusal, Rejected) and refusal.status == 403:
                why = "It fits the inquiry's columns, but you may not read the rows."
                report.skip(check, why, cause="denied")
            else:
                report.fail(check, told_in_full(refusal), fix, **of_refusal(refusal))
        else:
            report.ok(check, "Its inquiries, columns and parameters are as Acumatica has them.")


def told_in_full(refusal: Refusal) -> str:
    near = ", ".join(refusal.details.get("didYouMean") or ())
    said = refusal.details.get("acumaticaMessage", "")
    return " ".join(filter(None, (refusal.reason, said, near and f"Did you mean {near}?")))


def open_inquiry(gate: Gate, metadata: Metadata, name: str) -> Inquiry:
    registry = gate.registry or {}
    title = gate.admit(name, registry or metadata.names)
    listing, declaration = registry.get(title, Listing()), metadata.find(title)
    if refusal := why_unrunnable(title, listing, declaration, parameters_on=True):
        raise refusal
    assert declaration is not None
    return join(title, listing, declaration)


@dataclass(frozen=True)
class _Checker:
    """The steps of a saved tool's call, without its caller's values and without its rows."""

    session: Session
    gate: Gate
    metadata: Metadata
    masker: Masker

    async def check(self, saved: SavedQuery) -> None:
        template = saved.template.read_as(InquiryTemplate)
        assert template is not None
        inquiry = await self._table(template)
        inquiry.resolve(_terms(template.select_fields), "selectFields")
        sorted_by = [_DIRECTION.sub("", term) for term in _terms(template.order_by)]
        _require_stored(inquiry, sorted_by, "orderBy")
        _require_stored(inquiry, [each.field for each in saved.file.filters], "filters")
        searched = _require_stored(
            inquiry, list(saved.file.query_search_fields), "querySearchFields"
        )
        if others := [
            c.name for c in inquiry.columns if c.name in searched and c.kind != Kind.STRING
        ]:
            raise _Mismatch(f"querySearchFields names {', '.join(others)}, which is not text.")
        if template.sql:
            tables = {MAIN_TABLE: inquiry}
            for name, table in template.tables.items():
                tables[name.casefold()] = await self._table(table)
            await self._bind_sql(template, tables)

    async def _table(self, table: TableTemplate) -> Inquiry:
        inquiry = open_inquiry(self.gate, self.metadata, table.inquiry_name)
        binding = _binding(inquiry, table)
        kinds = {column.name: column.kind for column in inquiry.columns}
        fixed = parse_filter(table.filter_expression, kinds, {}, check=check_prefixes)
        # A condition on a variable is missing from `fixed`.
        tokens = tokenize(table.filter_expression)
        words = (token.text for token in tokens if token.shape in (Shape.WORD, Shape.NAME))
        known = {name.casefold() for name in kinds}
        _require_stored(inquiry, [w for w in words if w.casefold() in known], "filterExpression")
        # Only Acumatica knows which fields are virtual. It may refuse a made-up parameter.
        if not any(map(whole_token, table.parameters.values())):
            query = Query(inquiry, fixed, binding)
            try:
                await self.session.rows(query, top=1)
            except UpstreamFailure as failure:
                denied = isinstance(failure, Rejected) and failure.status == 403
                raise failure if denied else explained(query, failure) from None
        return inquiry

    async def _bind_sql(self, template: InquiryTemplate, declared: dict[str, Inquiry]) -> None:
        arguments: dict[str, object] = dict.fromkeys(map(str.lower, TOKEN.findall(template.sql)))
        async with running_engine() as engine:
            parsed = await engine.ask(Parse(template.bound_sql, arguments), Parsed, step_deadline())
            used = {name.casefold() for name in parsed.tables}
            if MAIN_TABLE not in used:
                declared.setdefault(declared[MAIN_TABLE].name.casefold(), declared.pop(MAIN_TABLE))
            if unused := declared.keys() - used:
                raise _Mismatch(f"The SQL does not read the table {', '.join(sorted(unused))}.")
            shapes = {}
            for name in parsed.tables:
                inquiry = declared.get(name.casefold()) or open_inquiry(
                    self.gate, self.metadata, name
                )
                masked = masked_columns(inquiry, self.masker)
                shapes[name] = TableShape(schema_of(inquiry.columns, masked.__contains__))
            await engine.ask(Bind(shapes), Bound, step_deadline())


def _binding(inquiry: Inquiry, table: TableTemplate) -> Binding | None:
    if inquiry.function is None:
        if table.parameters:
            raise _Mismatch(f"It gives parameters, and {inquiry.name} has none.")
        return None
    kinds = {parameter.name.casefold(): parameter.kind for parameter in inquiry.parameters}
    values = {
        name: _ANY_VALUE.get(kinds.get(name.strip().casefold(), Kind.STRING), "1")
        if whole_token(value)
        else value
        for name, value in table.parameters.items()
    }
    return bind(inquiry.parameters, values)


def _require_stored(inquiry: Inquiry, spellings: list[str], key: str) -> list[str]:
    names = inquiry.resolve(spellings, key)
    if calculated := calculated_among(inquiry, names):
        raise _Mismatch(f"{key} names {', '.join(calculated)}, which Acumatica calculates.")
    return names


def _terms(text: str) -> list[str]:
    return [term.strip() for term in text.split(",") if term.strip()]
