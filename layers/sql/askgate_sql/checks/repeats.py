"""Totals and counts that take one thing many times.

`repeated_value`: it belongs to something coarser than a row, such as an order. The source tells
which keys those may be, and the rows must confirm it. `repeated_by_join`: the SQL has paired its
row with several others. `repeated_document`: a count of a document's number counts its lines.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from askgate.caveats import WarningCode
from askgate.tables.schema import Role
from askgate_sql.checks.evidence import (
    FIRST_ROWS,
    Evidence,
    Finding,
    Unchecked,
    declared_column,
    require_unmasked,
    several,
    shown,
    written,
)
from askgate_sql.checks.lineage.uses import Operation, Total, Uses
from askgate_sql.checks.lineage.values import Cell, Selection, Term, Trait, declared_columns
from askgate_sql.engine.table import Table, TableColumn

# Without the source's word, equal values in one or two groups may be chance.
_GROUPS_THAT_CONVINCE = 3
_KEEP_EACH_ROW = "Drop DISTINCT, or write UNION ALL. To undo a join's repeats, select the keys too."


def columns_needed(uses: Uses, tables: Mapping[str, Table]) -> Iterator[TableColumn]:
    for total in uses.of(Total):
        if cell := _counted(total):
            yield from _document_keys(cell.column, tables)
        cells = (c for term in total.value.terms for c in term.cells if total.is_of_rows)
        yield from (key for c in cells for keys in _candidates(c.column, tables) for key in keys)


def in_total(total: Total, evidence: Evidence) -> Iterator[Finding]:
    for term in total.value.terms if total.is_of_rows else ():
        # Each row's distance from an average needs that average on each row.
        if Trait.AVERAGED in term.traits and len(total.value.terms) > 1:
            continue
        if total.is_distinct or term.merged:
            yield from _merged(*(term.merged or (total.rows, term)), evidence)
        if not total.is_distinct:
            yield from _repeated(total, term, evidence)


def in_count(total: Total, evidence: Evidence) -> Iterator[Finding]:
    cell = _counted(total)
    if cell is None:
        return
    column, rows = cell.column, total.rows.where(f"{total.value.sql} IS NOT NULL")
    if keys := _document_keys(column, evidence.tables):
        yield from _counted_document(replace(total, rows=rows), cell, keys, evidence)
    elif column.declared.is_key and total.is_joined and not total.is_distinct:
        # Grouped by that very key, it plainly counts the matches.
        having = f"count(*) > count(DISTINCT {cell.row}) AND {several([cell.sql])}"
        if found := evidence.example(rows, f"count(*), count(DISTINCT {cell.row})", having):
            yield Finding(
                WarningCode.REPEATED_BY_JOIN,
                column,
                f"The join repeats rows, so {column} is counted {found[0]} times for {found[1]}.",
                f"Write count(DISTINCT {written(column)}), or test the other table with EXISTS.",
            )


def _counted(total: Total) -> Cell | None:
    is_count = total.operation is Operation.COUNT
    return (total.value.cell or total.value.chosen) if is_count else None


def _counted_document(
    total: Total, cell: Cell, keys: Sequence[TableColumn], evidence: Evidence
) -> Iterator[Finding]:
    require_unmasked(keys)
    rows, document = total.rows.with_identity(keys, cell.row)
    if total.is_distinct and not any(len(evidence.values(key)) > 1 for key in keys[:-1]):
        return
    counted = f"count({'DISTINCT ' * total.is_distinct}{cell.sql})"
    documents = f"count(DISTINCT {document})"
    # Grouped by the document, it plainly counts the lines.
    having = f"{counted} <> {documents} AND {documents} > {int(bool(rows.groups))}"
    if found := evidence.example(rows, f"{counted}, {documents}", having):
        cause = "is used by several types" if total.is_distinct else "repeats on several rows"
        # A row such as (Type, Nbr) would count even where an outer join left it all null.
        identity = " || ' ' || ".join(map(written, keys))
        yield Finding(
            WarningCode.REPEATED_DOCUMENT,
            cell.column,
            f"{cell.column} {cause}, so it counts {found[0]} for {found[1]} documents.",
            f"Write count(DISTINCT {identity}) for documents, or count(*) for rows.",
        )


def _document_keys(column: TableColumn, tables: Mapping[str, Table]) -> list[TableColumn]:
    """Each type of document may have its own numbers."""
    if column.declared.role is not Role.DOCUMENT_NUMBER:
        return []
    columns = declared_columns(tables[column.table])
    types = [c for c in columns if c.declared.role is Role.DOCUMENT_TYPE and c.declared.is_key]
    return [*types[:1], column]


def _repeated(total: Total, term: Term, evidence: Evidence) -> Iterator[Finding]:
    rows, entity, keys = _entities(total.rows.where(term.counts()), term, evidence)
    may_repeat = total.is_joined and not _has_one_partner(total, term, evidence)
    if not keys and not may_repeat:
        return
    if total.is_average:
        # The average of one value is that value, however often it repeats.
        values = [str(total.value.sql), *(cell.sql for cell in term.cells)]
        if not evidence.some_group(total.rows, several(values)):
            return
    column = term.lead.column
    # Shares that add up to one count a value once.
    share = f"abs({term.weight})" if Trait.SHARED in term.traits else "1"
    if may_repeat and (times := evidence.repeats(rows.by(*term.instance), share)):
        yield Finding(
            WarningCode.REPEATED_BY_JOIN,
            column,
            f"The join pairs a row with several others, so {column} counts many times: "
            f"one value counts at least {times} times.",
            "Make the other side one row per join key, as in JOIN (SELECT key, sum(...) FROM ... "
            "GROUP BY key), or test it with WHERE EXISTS (...).",
            proven=_is_additive(term),
        )
    elif keys and (times := evidence.repeats(rows.by(*entity), share)):
        is_declared = all(cell.column.declared.grain_is_declared for cell in term.cells)
        yield Finding(
            WarningCode.REPEATED_VALUE,
            column,
            f"{column} repeats on each row of the same {', '.join(map(str, keys))}, so it counts "
            f"many times: one value counts at least {times} times.",
            _take_once(column, keys),
            proven=is_declared and _is_additive(term),
        )
    elif len(term.instance) > 1 and all(
        evidence.repeats(rows.by(side), share) for side in term.instance
    ):
        # Quantities times a bill of materials are sound, and times a history of prices are not.
        raise Unchecked("it is multiplied across a join that repeats the rows of both sides")


def _has_one_partner(total: Total, term: Term, evidence: Evidence) -> bool:
    """Judged on the other tables alone, which spares running the join again."""
    return any(
        not any(map(evidence.has_several_partners, searched))
        for number, searched in total.looked_up
        if term.instance == (number,)
    )


def _is_additive(term: Term) -> bool:
    """Whether it is known to be an amount or a quantity, which must count once."""
    factors = (cell.column.declared for cell in term.factors)
    return any(each.is_certain and each.role in (Role.MONEY, Role.QUANTITY) for each in factors)


def _merged(rows: Selection, term: Term, evidence: Evidence) -> Iterator[Finding]:
    rows, entity, keys = _entities(rows.where(term.counts()), term, evidence)
    column, amount = term.lead.column, term.lead.sql
    if found := evidence.example(rows.by(amount), f"min({amount})::VARCHAR", several(entity)):
        problem = (
            f"DISTINCT also merges equal values of {column} from different "
            f"{', '.join(map(str, keys)) or 'rows'}, such as {shown(found)}."
        )
        remedy = _take_once(column, keys) if keys else _KEEP_EACH_ROW
        yield Finding(WarningCode.REPEATED_VALUE, column, problem, remedy)


def _take_once(column: TableColumn, keys: Sequence[TableColumn]) -> str:
    if not column.declared.grain_is_declared:
        return f"If it belongs to the {', '.join(map(str, keys))}, take it once for each."
    return (
        "Total a column of the lines instead, or take each value once: FROM (SELECT DISTINCT "
        f"{', '.join(map(written, [*keys, column]))} FROM {written(column.table)}), with any "
        "columns that you group or filter by."
    )


def _entities(
    rows: Selection, term: Term, evidence: Evidence
) -> tuple[Selection, list[str], list[TableColumn]]:
    """The rows, with SQL for what a term belongs to, and its keys if that is more than a row."""
    owners = {cell: _owner_keys(cell.column, evidence) for cell in term.cells}
    whole_rows = {cell.row for cell, keys in owners.items() if not keys}
    entity, named = sorted(whole_rows), []
    for cell, keys in owners.items():
        if cell.row not in whole_rows:
            rows, owner = rows.with_identity(keys, cell.row)
            entity.append(owner)
            named += keys
    return rows, entity if named else list(term.instance), list(dict.fromkeys(named))


def _candidates(column: TableColumn, tables: Mapping[str, Table]) -> Iterator[list[TableColumn]]:
    for names in column.declared.grains:
        keys = list(filter(None, (declared_column(tables[column.table], name) for name in names)))
        if len(keys) == len(names):
            yield keys


def _owner_keys(column: TableColumn, evidence: Evidence) -> list[TableColumn]:
    """The keys of what the value belongs to, if that spans several rows."""
    table = evidence.tables[column.table]
    candidates = _candidates(column, evidence.tables)
    for keys in sorted(candidates, key=lambda keys: any(key.declared.masked for key in keys)):
        require_unmasked(keys)
        # The first rows rule out most candidates, and confirm most that the source declares.
        first_rows = f"(FROM {table.sql} LIMIT {FIRST_ROWS}) AS {table.sql}"
        is_constant, convinces = _spread(column, keys, first_rows, evidence)
        if is_constant is not False and not (convinces and column.declared.grain_is_declared):
            is_constant, convinces = _spread(column, keys, table.sql, evidence)
        if is_constant and (convinces or column.declared.grain_is_declared):
            return keys
        if is_constant and table.conditions:
            # The WHERE has left too few rows to tell, so the table at large decides.
            sample = evidence.probe([column, *keys])
            if sample is None or all(_spread(column, keys, sample.source, evidence)):
                return keys
    return []


def _spread(
    column: TableColumn, keys: list[TableColumn], source: str, evidence: Evidence
) -> tuple[bool | None, bool]:
    """Of the groups with several rows: whether each has one value, and that is no mere chance."""
    return evidence.rows(
        f"SELECT bool_and(low = high), count(*) >= {_GROUPS_THAT_CONVINCE} AND min(low) < max(low) "
        f"FROM (SELECT min({column.sql}) AS low, max({column.sql}) AS high FROM {source} "
        f"GROUP BY hash({', '.join(key.sql for key in keys)}) HAVING count({column.sql}) > 1)"
    )[0]
