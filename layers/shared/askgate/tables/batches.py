"""From rows as a system sent them to a `Batch`: trimmed, checked against the filter, and masked.

The work goes column by column, since a loop over the rows would cost more than fetching them.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from decimal import Decimal
from itertools import compress
from operator import itemgetter
from typing import Any

from msgspec import structs

from askgate.advice import CLEAR_CACHE
from askgate.caveats import Caveat, WarningCode
from askgate.codes import Code
from askgate.errors import UpstreamFailure
from askgate.masking import REDACTED, SHORTEST_SENSITIVE_VALUE, Masker, mask_text, names_a_code
from askgate.odata.matching import verdicts
from askgate.odata.tree import Condition, columns_of, conjuncts, leaves
from askgate.odata.types import Kind
from askgate.tables.deciding import decider, is_ours, masked_value, overrules_system, sendable
from askgate.tables.offsets import Row, Span
from askgate.tables.schema import Column, Schema
from askgate.tables.source import Batch

_NUMBER = re.compile(r"\s*-?\d+(\.\d+)?([eE][+-]?\d{1,2})?\s*", re.ASCII)
_TEXTS = (Kind.STRING, Kind.UNKNOWN)
_ROWS_AT_ONCE = 256

ROWS_MAY_HAVE_MOVED = Caveat(
    WarningCode.UNSTABLE_PAGES,
    "Records shifted while they were being read. Probably others were added or removed, but the "
    "system cannot be asked for a fixed order, so some may have been missed or repeated.",
    "Ask again from the start. If it recurs, filter out the records that are still changing, such "
    "as today's.",
)


def to_batch(
    span: Span, schema: Schema, names: Sequence[str], condition: Condition | None
) -> Batch:
    """The system was sent the `sendable` form of the condition, whose columns the rows hold too."""
    declared, count = {column.name: column for column in schema.columns}, len(span.rows)
    assert not any(declared[name].masked for name in names)
    read = _columns(span.rows, {n: declared[n].kind for n in {*names, *columns_of(condition)}})
    # Before the filter, which could probe a value, and before SQL, which could respell it.
    redacted = {name for name, values in read.items() if _mask(declared[name], values)}
    columns = {name: read[name] for name in names}
    places: Sequence[int] = range(count)
    kept = [each is not False for each in verdicts(sendable(condition, schema), read, count)]
    left_out = kept.count(False)
    for part in conjuncts(condition):
        _decide(part, schema, read, redacted, kept)
    if False in kept:
        columns = {name: list(compress(values, kept)) for name, values in columns.items()}
        places = list(compress(places, kept))
        redacted = {n for n in redacted & set(names) if any(map(_is_masked, columns[n]))}
    position_after = span.position_after

    def keys_of(index: int) -> list[Any]:
        values = []
        for key in schema.filterable_keys:
            _mask(key, cell := _column([span.rows[places[index]]], key.name, key.kind))
            values += cell
        return values

    return Batch(
        columns,
        len(places),
        span.next,
        None if len(places) < count or is_ours(condition, schema) else span.total,
        redacted & set(names),
        left_out,
        position_after=lambda shown: position_after(places[shown - 1] + 1 if shown else 0),
        changed=span.changed,
        passed_over=count - len(places) - left_out,
        keys_of=keys_of,
    )


def with_value_rules(schema: Schema, masker: Masker, codes: Collection[str] = ()) -> Schema:
    """Says of each column how its values are masked. `codes` are known to be such."""
    return Schema(
        tuple(
            structs.replace(
                column,
                is_code=column.is_key or column.name in codes or names_a_code(column.name),
                exempt=masker.exempts(column.name),
            )
            for column in schema.columns
        )
    )


def _mask(column: Column, values: list[Any]) -> bool:
    """In place. Says whether the column now has a masked value."""
    if column.exempt or column.kind not in _TEXTS:
        return False
    if not _is_sensitive(values):
        return bool(column.named_by) and REDACTED in values
    values[:] = [masked_value(column, value) for value in values]
    return any(map(_is_masked, values))


def _is_masked(value: object) -> bool:
    return type(value) is str and REDACTED in value


def _decide(
    part: Condition,
    schema: Schema,
    read: Mapping[str, list[Any]],
    redacted: Collection[str],
    kept: list[bool],
) -> None:
    """Unmarks the rows that fail this part of the filter, whatever the system made of them."""
    names = list(columns_of(part))
    with_masks = [name for name in names if name in redacted]
    for_all = overrules_system(part, schema)
    if not (with_masks or for_all):
        return
    meets = decider(part, schema)
    # Beside an `or`, a verdict that the system might not share would show what else it matched.
    is_single = len(list(leaves(part))) == 1
    meets_masked = meets if is_single else decider(part, schema, certain=True)
    for place in compress(range(len(kept)), kept):
        if any(_is_masked(read[name][place]) for name in with_masks):
            kept[place] = meets_masked({name: read[name][place] for name in names})
        elif for_all:
            kept[place] = meets({name: read[name][place] for name in names})


def filter_ignored(left_out: int) -> Caveat:
    return Caveat(
        WarningCode.FILTER_IGNORED,
        f"The system sent {left_out:,} rows that do not match the filter, and they were "
        "left out. Rows were kept where only case, accents, a null or the order of texts decides.",
        "If the filter depends on one of those, check the rows. Tell the administrator.",
    )


def filter_saw_masks(column: str) -> Caveat:
    return Caveat(
        WarningCode.MASKED_VALUES,
        f"Where a row's name marks {column} as sensitive, the filter saw {REDACTED}.",
        "Do not conclude that no such row has the value.",
        column=column,
    )


def _columns(rows: Sequence[Row], kinds: Mapping[str, Kind]) -> dict[str, list[Any]]:
    """A few rows at a time, so that the CPU's cache holds them."""
    columns: dict[str, list[Any]] = {name: [] for name in kinds}
    for start in range(0, len(rows), _ROWS_AT_ONCE):
        some = rows[start : start + _ROWS_AT_ONCE]
        for name, values in columns.items():
            values += _column(some, name, kinds[name])
    return columns


def _column(rows: Sequence[Row], name: str, kind: Kind) -> list[Any]:
    try:
        values = list(map(itemgetter(name), rows))
    except KeyError:
        problem = f"The system sent rows without the column {name}."
        raise UpstreamFailure(problem, CLEAR_CACHE, code=Code.UPSTREAM_BAD_REPLY) from None
    if kind in _TEXTS:
        try:
            return list(map(str.strip, values))
        except TypeError:
            return [value.strip() if type(value) is str else value for value in values]
    if kind in (Kind.DECIMAL, Kind.INTEGER) and str in set(map(type, values)):
        return [Decimal(v) if type(v) is str and _NUMBER.fullmatch(v) else v for v in values]
    return values


def _is_sensitive(values: Sequence[Any]) -> bool:
    try:
        # Codes, which most texts are, are too short.
        if max(map(len, filter(None, values)), default=0) < SHORTEST_SENSITIVE_VALUE:
            return False
        together = "\n".join(set(values) - {None})
    except TypeError:
        together = "\n".join({value for value in values if type(value) is str})
    return mask_text(together) != together
