"""An inquiry's columns, keys and parameters, with one of the caller's own rows."""

from typing import Any

from askgate import exactjson
from askgate.arguments import Arguments
from askgate.codes import Code
from askgate.errors import Refusal
from askgate.odata.types import Kind
from askgate.results import Document
from askgate.tables.source import Batch
from askgate.tools import READ_ONLY, Tool
from askgate_acumatica.arguments import InquiryName
from askgate_acumatica.inquiries.catalogue import open_inquiry
from askgate_acumatica.inquiries.inquiry import Inquiry
from askgate_acumatica.inquiries.masks import masked_columns
from askgate_acumatica.inquiries.paging import masked_among, shown_rows
from askgate_acumatica.inquiries.parameters import Binding
from askgate_acumatica.inquiries.query import Query
from askgate_acumatica.inquiries.schema.columns import InquiryColumn
from askgate_acumatica.inquiries.source import InquirySource
from askgate_acumatica.system import AcumaticaContext
from askgate_acumatica.tools.metrics import teacher_for

# The columns are known by now. A slow inquiry should cost only its sample.
_SAMPLE_SHARE = 0.4


class DescribeArguments(Arguments):
    """The arguments of describing an inquiry."""

    inquiry_name: InquiryName


async def describe_inquiry(context: AcumaticaContext, arguments: DescribeArguments) -> Document:
    inquiry = await open_inquiry(context, arguments.inquiry_name)
    batch, sample_note = await _sample(context, inquiry)
    names = [column.name for column in inquiry.columns]
    masked = masked_columns(inquiry, context.platform.masker)
    body: dict[str, Any] = {
        "inquiryName": inquiry.name,
        **({"description": inquiry.description} if inquiry.description else {}),
        "fields": [_field(column, column.name in masked) for column in inquiry.columns],
        "keyFields": inquiry.keys,
        "sampleRow": shown_rows(batch, names)[0] if batch else None,
        "note": f"There is one row for each combination of keyFields. {sample_note}",
    }
    where_any = {
        "maskedColumns": batch and masked_among(batch, names),
        "groupedBy": inquiry.group_by,
        "selectTop": inquiry.select_top,
        "archivedRecords": {True: "included", False: "left out", None: ""}[inquiry.archived],
    }
    body |= {key: value for key, value in where_any.items() if value}
    if inquiry.unaligned:
        body["alignment"] = {
            "note": "Descriptions and calculated flags are withheld where it is not certain which "
            f"column they belong to. {inquiry.unaligned}",
            "columnsToCaption": inquiry.to_caption,
        }
    if inquiry.function:
        body["parameters"] = [parameter.described() for parameter in inquiry.parameters]
        body["parametersNote"] = (
            "Pass `parameters` to run this inquiry. One that is left out takes the inquiry's "
            "default, and {} runs it at its defaults."
        )
    if teacher := teacher_for(context):
        body |= await teacher.metrics_of({"inquiryName": inquiry.name})
    return Document(body)


async def _sample(context: AcumaticaContext, inquiry: Inquiry) -> tuple[Batch | None, str]:
    if any(parameter.required for parameter in inquiry.parameters):
        return None, "There is no sample row, because required parameters have no values yet."
    source = InquirySource(context, Query(inquiry, binding=Binding() if inquiry.function else None))
    names = [column.name for column in source.schema.unmasked]
    try:
        batch = await source.sample(names, 1, context.deadline.share(_SAMPLE_SHARE))
    except Refusal as refusal:
        if refusal.code in (Code.ACCESS_DENIED, Code.RATE_LIMITED):
            raise
        return None, f"The sample row could not be read. {refusal.problem}"
    defaults = " at its default parameters" if inquiry.function else ""
    if not batch.row_count:
        return None, f"The inquiry has no rows for this user{defaults}."
    # A row would otherwise become a link that nobody asked for.
    if len(exactjson.dumps(shown_rows(batch, names))) > context.platform.settings.max_result_chars:
        return None, "The sample row is too long to show."
    return batch, f"The sample is one of this user's rows{defaults}."


def _field(column: InquiryColumn, masked: bool) -> dict[str, Any]:
    date_only, design = column.kind is Kind.DATE, column.design
    optional = {
        "dateOnly": date_only,
        "caption": design and design.caption,
        "description": design and design.description,
        "calculated": column.calculated,
        "masked": masked,
    }
    return {
        "fieldName": column.name,
        "dataType": Kind.DATETIME if date_only else column.kind,
        **{key: value for key, value in optional.items() if value},
    }


DESCRIBE_INQUIRY = Tool(
    name="acumatica_describe_inquiry",
    description="Get an inquiry's columns with their types and meanings, the keys that say what "
    "one row is, its parameters and a sample row. Call this before writing a filter or SQL.",
    hints=READ_ONLY,
    arguments=DescribeArguments,
    run=describe_inquiry,
)
