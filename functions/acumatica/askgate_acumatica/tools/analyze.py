"""An exact answer, by SQL over all the rows of some inquiries."""

from contextlib import nullcontext

from pydantic import Field

from askgate.arguments import Arguments, invalid_arguments
from askgate.results import Result
from askgate.tools import READ_ONLY, Tool
from askgate_acumatica.arguments import Cursor, FilterExpression, Parameters
from askgate_acumatica.inquiries.catalogue import naming_inquiry
from askgate_acumatica.system import AcumaticaContext
from askgate_acumatica.tables import AcumaticaCatalogue
from askgate_acumatica.tools.metrics import teacher_for
from askgate_sql import tool as sql_tool
from askgate_sql.output.view import ANSWER_VIEW
from askgate_sql.request import MAIN_TABLE, SqlRequest
from askgate_sql.withholding import Accept, read_accept


class AnalyzeArguments(Arguments):
    """The arguments of a question in SQL."""

    sql: sql_tool.Sql = Field(
        description="One DuckDB SELECT over up to 16 inquiries by name, such as: SELECT "
        'c.Name, sum(o.Amount) FROM "SO-Orders" o JOIN "Customers" c USING (CustomerID) GROUP BY 1',
    )
    inquiry_name: str | None = Field(
        default=None,
        max_length=200,
        description="Makes this inquiry the table `inquiry`, with filterExpression and parameters.",
    )
    filter_expression: FilterExpression = None
    parameters: Parameters = None
    tables: sql_tool.Tables = Field(
        default=None,
        description='Names further tables, in JSON: {"t": {"inquiryName": "X", "filterExpression": '
        '"…", "parameters": {}}, "d": {"dataset": "ds-…"}}',
    )
    max_age_seconds: sql_tool.MaxAge = 0
    format: sql_tool.Format = "records"
    accept: Accept = None
    cursor: Cursor = None


async def analyze_inquiry(context: AcumaticaContext, arguments: AnalyzeArguments) -> Result:
    catalogue, tables = AcumaticaCatalogue(context), sql_tool.read_tables(arguments.tables)
    main = arguments.model_dump(
        by_alias=True,
        include={"inquiry_name", "filter_expression", "parameters"},
        exclude_none=True,
    )
    if main and not arguments.inquiry_name:
        raise invalid_arguments(
            "filterExpression and parameters belong to inquiryName. For another table, put them in "
            "its entry in tables."
        )
    if main and MAIN_TABLE in map(str.casefold, tables):
        raise invalid_arguments(f"inquiryName is the table {MAIN_TABLE}, so tables cannot be.")
    source = await catalogue.open(main) if main else None
    request = SqlRequest(
        arguments.sql,
        {MAIN_TABLE: source, **tables} if source else tables,
        output=arguments.format,
        max_age=arguments.max_age_seconds,
        cursor=arguments.cursor,
        accept=read_accept(arguments.accept),
    )
    with naming_inquiry(source.name) if source and not tables else nullcontext():
        return await sql_tool.analyze(context, catalogue, request, teacher_for(context))


ANALYZE_INQUIRY = Tool(
    name="acumatica_analyze_inquiry",
    description="Get exact totals, counts, rankings, trends and joins: runs SQL over every row of "
    "its tables (up to 20 million each; a WHERE on dates, numbers or codes is faster). Calculated "
    "columns work. Text ignores case. Days are the company's. Fiscal periods are MMYYYY text. Pass "
    "maxAgeSeconds if follow-ups are likely. If `complete` is false, repeat with the cursor. If "
    "there are `warnings`, apply the remedy or tell the user.",
    hints=READ_ONLY,
    arguments=AnalyzeArguments,
    run=analyze_inquiry,
    terms=sql_tool.TERMS,
    view=ANSWER_VIEW,
)
