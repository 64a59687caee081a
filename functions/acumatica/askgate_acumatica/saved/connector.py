"""The acumatica connector: a saved query, run by the code behind the run and analyze tools."""

import re
from dataclasses import replace
from functools import partial
from typing import cast

from askgate.codes import Code
from askgate.errors import Refusal
from askgate.results import Result
from askgate.toolsets.connector import Call, Plan, SavedQuery, Use, Variable
from askgate.toolsets.tokens import TOKEN, whole_token
from askgate_acumatica.inquiries.paging import Window, read_window
from askgate_acumatica.inquiries.query import Query, prepare_query
from askgate_acumatica.inquiries.source import InquirySource
from askgate_acumatica.saved.template import InquiryTemplate, TableTemplate, read_variables
from askgate_acumatica.system import Acumatica, AcumaticaContext
from askgate_acumatica.tables import AcumaticaCatalogue
from askgate_sql.request import MAIN_TABLE, SqlRequest
from askgate_sql.tool import analyze
from askgate_sql.withholding import ACCEPT_ALL

_CURSOR = Variable(
    omittable=True,
    always_offered=True,
    description="nextCursor from the last result. Repeat the other arguments.",
)
_COLUMN_NAME = re.compile(r"\w+")
# The usual advice for these names arguments that a saved tool lacks, and the usual details list
# inquiries and columns that the operator chose not to offer.
_ABOUT_THE_QUERY = frozenset(
    {
        *(Code.NOT_EXPOSED, Code.AMBIGUOUS_INQUIRY_NAME, Code.UNKNOWN_COLUMN, Code.MASKED_COLUMN),
        *(Code.INVALID_FILTER, Code.INVALID_ORDER, Code.INVALID_SQL),
        *(Code.NOT_PARAMETERIZED, Code.UNKNOWN_PARAMETER, Code.INVALID_PARAMETERS),
    }
)


def plan_inquiry_query(query: SavedQuery) -> Plan[Acumatica] | None:
    place = query.template.place
    if not (template := query.template.read_as(InquiryTemplate)):
        return None
    uses: list[Use] = []
    variables = read_variables(template, place, uses)
    if "cursor" in variables:
        place.fault("{{cursor}} is taken: every tool on an inquiry has an argument of that name.")
    if not template.sql:
        variables.setdefault("limit", Variable(omittable=True))
    variables["cursor"] = _CURSOR
    for column in (*query.file.query_search_fields, *(each.field for each in query.file.filters)):
        if not _COLUMN_NAME.fullmatch(column):
            query.document.place.fault(f'"{column}" cannot be the name of an inquiry\'s column.')
    return Plan(partial(_run, template), variables, narrowable=True, uses=uses)


async def _run(template: InquiryTemplate, context: AcumaticaContext, call: Call) -> Result:
    try:
        return await _answer(template, context, call)
    except Refusal as refusal:
        if refusal.code not in _ABOUT_THE_QUERY:
            raise
        action = (
            "If an argument's value is at fault, correct it. Otherwise ask the administrator to "
            "check the saved query."
        )
        raise Refusal(refusal.code, refusal.problem, action, ran=refusal.ran) from None


async def _answer(template: InquiryTemplate, context: AcumaticaContext, call: Call) -> Result:
    given = call.variables
    query = await _query(context, template, call)
    cursor = cast(str | None, given.get("cursor"))
    if template.sql:
        from askgate_acumatica.saved.row_limit import RowLimit  # It loads the engine.

        tables = {MAIN_TABLE: InquirySource(context, query)}
        # Filters and text search narrow the main table alone.
        variables_only = replace(call, filters=(), phrases=())
        for name, table in template.tables.items():
            tables[name] = InquirySource(context, await _query(context, table, variables_only))
        arguments = {name.lower(): given.get(name) for name in TOKEN.findall(template.sql)}
        request = SqlRequest(
            template.bound_sql,
            tables,
            arguments,
            cursor=cursor,
            confined=True,
            accept=ACCEPT_ALL,
        )
        limit = RowLimit(given.get("limit"))
        return await analyze(context, AcumaticaCatalogue(context), request, limit)
    window = Window(cast(int, given["limit"]), template.select_fields, template.order_by, cursor)
    return await read_window(context, query, window)


async def _query(context: AcumaticaContext, table: TableTemplate, call: Call) -> Query:
    parameters = {
        parameter: call.variables.get(name) if (name := whole_token(value)) else value
        for parameter, value in table.parameters.items()
    }
    text, values = _filter(table.filter_expression, call)
    return await prepare_query(context, table.inquiry_name, text, parameters, values)


def _filter(fixed: str, call: Call) -> tuple[str | None, dict[str, object]]:
    values: dict[str, object] = dict(call.variables)

    def slot(value: object) -> str:
        # No variable's name begins with a digit.
        values[name := str(len(values))] = value
        return "{{" + name + "}}"

    conditions = [fixed] if fixed else []
    conditions += [f"{each.field} eq {slot(value)}" for each, value in call.filters]
    for phrase in map(slot, call.phrases):
        conditions.append(" or ".join(f"contains({c},{phrase})" for c in call.search_fields))
    return " and ".join(f"({condition})" for condition in conditions) or None, values
