"""What a column holds, as far as its name and Acumatica's naming of fields tell."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from askgate.odata.types import Kind
from askgate.tables.schema import Column, Role, Schema
from askgate_acumatica.inquiries.schema.columns import InquiryColumn, words_in
from askgate_acumatica.inquiries.schema.document_roles import with_document_roles
from askgate_acumatica.inquiries.schema.known_fields import with_known_meanings
from askgate_acumatica.label_setting import Labels

_PERCENT = {"pct", "percent", "percentage", "ratio"}
_MEASURES = {
    *("qty", "quantity", "units", "count", "cnt", "nbr", "hours", "hrs", "minutes", "days"),
    *("weight", "volume", "age", "factor"),
}
_MONEY = {"amt", "amount", "cost", "price", "value", "balance", "bal"}
_UNITS = {"uom", "unit", "unitofmeasure"}
_STANDING = {"ytd", "ending", "end", "closing", "beginning", "beg", "opening"}
_NUMBERED = re.compile(r"_\d+$")
_LOOKUP_CODES = {"acctcd", "inventorycd", "branchcd", "accountcd", "subcd"}
_CURRENCY = {"cury", "currency", "curr", "ccy"}
_OF_A_CURRENCY = {"id", "code", "base", "doc", "document", "transaction", "order", "invoice"}


def schema_of(
    inquiry_columns: Sequence[InquiryColumn], hides: Callable[[str], bool], labels: Labels = ()
) -> Schema:
    """A masked column keeps its role, so that a check which needs it can say so."""
    columns = {column.name: column for column in inquiry_columns}
    schema = Schema(tuple(_described(c, columns, hides(c.name)) for c in inquiry_columns))
    guessed = with_document_roles(schema, inquiry_columns, labels)
    return with_known_meanings(guessed, inquiry_columns, labels)


def _described(column: InquiryColumn, columns: Mapping[str, InquiryColumn], masked: bool) -> Column:
    role = _role(column)
    own_keys = [columns[key] for key in _own_keys(columns, column.name)]
    is_joined = len({_table_of(each) for each in columns.values()} - {None}) > 1
    return Column(
        column.name,
        column.kind,
        column.is_key,
        masked=masked,
        calculated=column.calculated,
        approximate=column.approximate,
        role=role,
        currency=_currency_of(column, columns) if role is Role.MONEY else None,
        unit=_unit_of(column, columns) if role is Role.QUANTITY else None,
        ignores_type=bool(_all_words(column) & {"debit", "credit"}),
        balance_at=_period_of_balance(column, columns),
        identified_by=_key_of_name(column, columns),
        grains=tuple(map(tuple, _grains(columns, column.name))),
        grain_is_declared=bool(own_keys) and is_joined and not any(map(_is_line_number, own_keys)),
    )


def _role(column: InquiryColumn) -> Role | None:
    """The first that applies, so that a percentage or a rate is never money."""
    tests = {
        Role.PERCENTAGE: _is_percentage,
        Role.EXCHANGE_RATE: _is_exchange_rate,
        Role.MONEY: _is_money,
        Role.QUANTITY: _is_quantity,
        Role.PERIOD: _is_period,
        Role.LINE_NUMBER: _is_line_number,
        Role.CURRENCY: _is_currency,
    }
    return next((role for role, applies in tests.items() if applies(column)), None)


def _own_keys(columns: Mapping[str, InquiryColumn], name: str) -> list[str]:
    home = _table_of(columns[name])
    return [key for key, c in columns.items() if c.is_key and home and _table_of(c) == home]


def _grains(columns: Mapping[str, InquiryColumn], name: str) -> Iterator[list[str]]:
    """Coarsest first. A key that has no design row may be the column's table's too."""
    keys = {key: _table_of(column) for key, column in columns.items() if column.is_key}
    own = _own_keys(columns, name)
    is_one_table = len(set(keys.values())) == 1 and None not in keys.values()
    if name in keys or (is_one_table and not own) or _is_row_a_line(columns, own):
        return
    open_keys = [key for key, key_table in keys.items() if not (own and key_table)]
    # A second copy of one of its own keys, such as OrderNbr_2, adds nothing.
    open_keys = [key for key in open_keys if _NUMBERED.sub("", key) not in own]
    runs = [[*own, *open_keys[:count]] for count in range(len(open_keys) + 1)]
    singles = [] if own else [[key] for key in open_keys[1:]]
    for candidate in (*runs, *singles):
        # Line 1 of two orders is two things, so line numbers alone identify nothing.
        if len(candidate) < len(keys) and not all(_is_line_number(columns[k]) for k in candidate):
            yield candidate


def _is_row_a_line(columns: Mapping[str, InquiryColumn], own: list[str]) -> bool:
    """Whether the other keys cannot split a line, so that a check need not load them to see.

    They are those of its document, which come twice, or the codes of what a line refers to.
    """
    others = [column for key, column in columns.items() if column.is_key and key not in own]
    stems = Counter(_NUMBERED.sub("", column.name) for column in others)
    return any(_is_line_number(columns[key]) for key in own) and all(
        (stems[_NUMBERED.sub("", column.name)] == 2 and not _is_line_number(column))
        or (column.design and column.design.field.lower() in _LOOKUP_CODES)
        for column in others
    )


def _is_percentage(column: InquiryColumn) -> bool:
    caption = column.design.caption if column.design else ""
    return "%" in caption or bool(_PERCENT & {*_all_words(column), *words_in(caption)})


def _is_exchange_rate(column: InquiryColumn) -> bool:
    words = _all_words(column)
    return "rate" in words and (len(words) == 1 or bool(words & {*_CURRENCY, "exchange", "fx"}))


def _is_money(column: InquiryColumn) -> bool:
    if column.kind is not Kind.DECIMAL:
        return False
    words = _all_words(column)
    return bool(words & {*_MONEY, "cury"}) or not words & _MEASURES


def _is_quantity(column: InquiryColumn) -> bool:
    return column.kind is Kind.DECIMAL and bool(_all_words(column) & {"qty", "quantity"})


def _unit_of(quantity: InquiryColumn, columns: Mapping[str, InquiryColumn]) -> str | None:
    units = (name for name in columns if "".join(words_in(name)) in _UNITS)
    return None if "base" in _all_words(quantity) else next(units, None)


def _period_of_balance(column: InquiryColumn, columns: Mapping[str, InquiryColumn]) -> str | None:
    words = _all_words(column)
    is_balance = column.kind is Kind.DECIMAL and words & {"balance", "bal"} and words & _STANDING
    return next((n for n, c in columns.items() if _is_period(c)), None) if is_balance else None


def _key_of_name(column: InquiryColumn, columns: Mapping[str, InquiryColumn]) -> str | None:
    """CustomerName goes with CustomerID."""
    *record, last = words_in(column.name) or [""]
    if column.kind is not Kind.STRING or last != "name" or not record:
        return None
    spellings = (record, [*record, "id"], [*record, "cd"], [*record, "code"])
    return next((name for name in columns if words_in(name) in spellings), None)


def _is_period(column: InquiryColumn) -> bool:
    return column.kind is Kind.STRING and "period" in _all_words(column)


def _is_line_number(column: InquiryColumn) -> bool:
    return column.kind is Kind.INTEGER and "line" in _all_words(column)


def _currency_of(amount: InquiryColumn, columns: Mapping[str, InquiryColumn]) -> str | None:
    """The column that names an amount's currency, by preference one of the amount's own table."""
    in_base = _is_in_base_currency(amount)
    candidates = [
        name
        for name, column in columns.items()
        if _is_currency(column) and ("base" in _all_words(column)) == in_base
    ]
    own = (name for name in candidates if _table_of(columns[name]) == _table_of(amount))
    return next(own, candidates[0] if candidates else None)


def _table_of(column: InquiryColumn) -> str | None:
    """A formula's table is only where its designer happened to put it."""
    design = column.design
    return design.table.lower() if design and not design.is_formula else None


def _is_in_base_currency(amount: InquiryColumn) -> bool:
    # Acumatica keeps most amounts twice: curyDocBal in the document's currency, docBal in base.
    if amount.design and (_table_of(amount) or "[" in amount.design.field):
        return "cury" not in amount.design.field.lower()
    return "base" in words_in(amount.name)


def _is_currency(column: InquiryColumn) -> bool:
    names = [column.name, column.design.field if column.design else ""]
    spelled = (set(words_in(name)) - _OF_A_CURRENCY for name in names)
    return column.kind is Kind.STRING and any(words and words <= _CURRENCY for words in spelled)


def _all_words(column: InquiryColumn) -> set[str]:
    field = column.design.field if column.design and _table_of(column) else ""
    return {*words_in(column.name), *words_in(field)}
