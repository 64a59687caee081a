"""What an inquiry's design tells about which of its columns and values to mask."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from msgspec import structs

from askgate.masking import REDACTED, Masker, names_a_code
from askgate.odata.types import Kind
from askgate.tables.batches import with_value_rules
from askgate.tables.offsets import Row
from askgate.tables.schema import Schema
from askgate_acumatica.inquiries.inquiry import Inquiry
from askgate_acumatica.inquiries.schema.columns import DesignRow, InquiryColumn, words_in

_IN_FORMULA = re.compile(r"\[(?:([^\].]*)\.)?([^\]]+)\]")
# Attributes, payment instructions and plug-ins' settings are rows with a name and a value.
_VALUE = re.compile("(attribute|setting|detail)?value(description|descr)?")
_NAME = re.compile("(attribute|setting|detail|plugin)(id|name|descr|description)?|name|descr.*")


@lru_cache(maxsize=256)
def masked_columns(inquiry: Inquiry, masker: Masker) -> frozenset[str]:
    """A caption is the designer's choice and may be translated, so the field counts as well."""
    by_name = {column.name for column in inquiry.columns if _has_masked_name(column, masker)}
    origins = {column.name: [column.design] for column in inquiry.columns if column.design}
    accounted_for = {row for name, rows in inquiry.possible_rows if name in by_name for row in rows}
    for name, rows in inquiry.possible_rows:
        origins[name] = [row for row in rows if row not in accounted_for]
    by_field = {
        name
        for name, rows in origins.items()
        if any(masker.within(table).hides(field) for row in rows for table, field in _fields(row))
    }
    return frozenset(by_name | {name for name in by_field if not masker.skips(name)})


def masked_parameters(inquiry: Inquiry, masker: Masker) -> set[str]:
    """Those that seem to be compared with a masked column, as MinSalary is. Only names can tell."""
    masked = masked_columns(inquiry, masker)
    readable = {column.name for column in inquiry.columns} - masked
    return {
        each.name
        for each in inquiry.parameters
        if masked and each.kind is not Kind.BOOLEAN and each.name not in readable
        if each.name in masked or masker.hides(each.name) or masker.hides(each.display_name)
    }


def with_masks(schema: Schema, inquiry: Inquiry, masker: Masker) -> Schema:
    """Adds how the values of its unmasked columns are masked."""
    texts = [column for column in inquiry.columns if column.kind is Kind.STRING]
    names = tuple(column.name for column in texts if any(map(_NAME.fullmatch, _spellings(column))))
    values = {c.name for c in texts if any(map(_VALUE.fullmatch, _spellings(c)))}
    codes = [c.name for c in texts if c.design and names_a_code(c.design.field)]
    return Schema(
        tuple(
            structs.replace(column, named_by=tuple(n for n in names if n != column.name))
            if column.name in values and not (column.exempt or column.masked)
            else column
            for column in with_value_rules(schema, masker, codes).columns
        )
    )


def with_named_values_hidden(rows: Sequence[Row], schema: Schema, masker: Masker) -> Sequence[Row]:
    """A row's own text, such as "Bank Account Number", can mark its value as sensitive."""
    for column in schema.columns:
        if column.named_by and rows and column.name in rows[0]:
            rows = [
                {**row, column.name: REDACTED}
                if row.get(column.name) and _is_marked(row, column.named_by, masker)
                else row
                for row in rows
            ]
    return rows


def _is_marked(row: Row, names: Sequence[str], masker: Masker) -> bool:
    # Without its names, a value could be anything.
    return any(name not in row or masker.hides(row[name] or "") for name in names)


def _has_masked_name(column: InquiryColumn, masker: Masker) -> bool:
    design = column.design
    is_tax_id = design is not None and design.field.casefold() == "taxid"
    return (masker.within(design.table) if design and is_tax_id else masker).hides(column.name)


def _fields(row: DesignRow) -> Iterator[tuple[str, str]]:
    """The tables and fields whose values the row shows."""
    if row.is_formula:
        yield from _IN_FORMULA.findall(row.field)
    elif row.field.casefold() == "detailvalue":
        # Bank and card details, whatever the payment method calls them.
        yield row.table, "bank account"
    else:
        yield row.table, row.field


def _spellings(column: InquiryColumn) -> list[str]:
    stored = [column.design.field] if column.design and not column.design.is_formula else []
    return ["".join(words_in(name)) for name in (column.name, *stored)]
