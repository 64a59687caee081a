"""The rows that an inner join drops for want of a partner.

They are found as an outer join would find them: the partner gives one row of nulls, and the other
conditions stay. A condition on the partner's columns then fails, so a join that filters loses none.
"""

import re
from collections.abc import Iterator, Sequence

from askgate.odata.types import Kind
from askgate_sql.checks.lineage.relations import ONE_ROW, Part, Relation, Test
from askgate_sql.checks.lineage.uses import Unmatched
from askgate_sql.checks.lineage.values import (
    Cell,
    Selection,
    Term,
    Trait,
    Value,
    aliases_in,
    row_of,
)
from askgate_sql.engine.quoting import quoted
from askgate_sql.engine.table import TableColumn


def unmatched(value: Value, source: Relation, is_count: bool = False) -> Iterator[Unmatched]:
    """For a total of `value` over the rows of `source`."""
    links = [test for test in source.tests if test.equated]
    for partner in (part for part in source.parts if part.is_whole and not source.gap):
        # A list that gives the total no factor only picks rows.
        if not partner.table and not any(Trait.RATED in term.traits for term in value.terms):
            continue
        others = [link for link in links if partner.alias not in _ends(link)]
        # Only a side that is linked to the partner can look for it.
        near = {end for link in links if partner.alias in _ends(link) for end in _ends(link)}
        sides = {_reached(end, others) for end in near}
        for side in sorted(sides - {frozenset([partner.alias])}, key=sorted):
            if use := _unmatched(value, source, is_count, partner, side):
                yield use


def _unmatched(
    value: Value, source: Relation, is_count: bool, partner: Part, side: frozenset[str]
) -> Unmatched | None:
    """`side` are the parts whose rows look for the partner."""
    links = [test for test in source.tests if test.equated]
    own = [link for link in links if partner.alias in _ends(link) and _ends(link) & side]
    pairs = [p if aliases_in(p[0].sql) <= side else p[::-1] for t in own if (p := t.equated)]
    near = sorted(cell.column for each, _ in pairs for cell in each.cells)
    keys = sorted(cell.column for _, each in pairs for cell in each.cells)
    counting = [f"{value.sql} IS NOT NULL"] if is_count else list(_counting(value.terms, side))
    if not (near and counting) or near[0].table == partner.table:
        return None
    absent = _reached(partner.alias, [link for link in links if link not in own]) - side
    written = source.source
    for part in (part for part in source.parts if part.alias in absent):
        written = written.replace(part.source, _nulls(part))
    tests = [t.lenient for t in source.tests if not (t.equated and _ends(t) & absent)]
    matches = Selection(partner.source).where(*(link.lenient for link in own))
    is_stray = f"NOT EXISTS (SELECT 1 {matches.sql})"
    rows = Selection(written).where(*tests, f"({' OR '.join(counting)})", is_stray)
    partners = Selection(partner.source).by(*(str(far.sql) for _, far in pairs))
    amount = None if is_count else _amount(value, absent)
    sought = _distinct([each for each, _ in pairs], source)
    strays = Selection(sought).where(is_stray) if sought else None
    is_negated = any(aliases_in(test) & absent for test in tests)
    return Unmatched(near[0], rows, partners, tuple(keys), amount, is_count, is_negated, strays)


def looked_up(value: Value, source: Relation) -> Iterator[tuple[str, tuple[Selection, ...]]]:
    """For each part that a term is of, if equalities lead from it to every other part."""
    # A link through a cast or a function may match more rows than its columns would.
    plain = (p for t in source.tests if (p := t.equated) and t.value.sql == _equality(*p))
    pairs = [either for pair in plain for either in (pair, pair[::-1])]
    instances = sorted({term.instance[0] for term in value.terms if len(term.instance) == 1})
    for start in source.parts:
        if not (numbers := [each for each in instances if _numbers_rows(each, start)]):
            continue
        searched: dict[str, Selection] = {}
        for part in source.parts * len(source.parts):
            reached = {start.alias, *searched}
            keys = [
                str(far.sql)
                for near, far in pairs
                if aliases_in(near.sql) <= reached and aliases_in(far.sql) == {part.alias}
            ]
            if keys and part.alias not in reached:
                searched[part.alias] = Selection(part.source).by(*keys)
        if len(searched) == len(source.parts) - 1:
            yield from ((number, tuple(searched.values())) for number in numbers)


def _numbers_rows(sql: str, part: Part) -> bool:
    return sql == part.number or (part.is_stacked and aliases_in(sql) == {part.alias})


def _equality(left: Value, right: Value) -> str:
    return f"({left.sql} = {right.sql})"


def _distinct(values: Sequence[Value], source: Relation) -> str | None:
    """A source with each combination of these once, if they are plain columns of one part."""
    cells = [cell for value in values if (cell := value.cell)]
    for part in source.parts if len(cells) == len(values) else ():
        if all(_is_column(cell, part) for cell in cells):
            columns = ", ".join(dict.fromkeys(cell.sql for cell in cells))
            return f"(SELECT DISTINCT {columns} FROM {part.source}) AS {part.alias}"
    return None


def _is_column(cell: Cell, part: Part) -> bool:
    if part.table:
        return cell.sql == f"{part.alias}.{quoted(cell.column.name)}"
    return part.is_stacked and bool(re.fullmatch(rf"{part.alias}\.v\d+", cell.sql))


def _counting(terms: Sequence[Term], side: frozenset[str]) -> Iterator[str]:
    """Tests that a row of `side` would add something, whatever its partner would supply."""
    for term in terms:
        if own := [f"{cell.sql} <> 0" for cell in term.factors if aliases_in(cell.sql) <= side]:
            yield f"({' AND '.join([*own, f'{term.weight} IS DISTINCT FROM 0'])})"


def _amount(value: Value, absent: frozenset[str]) -> tuple[str, TableColumn] | None:
    """The value itself, unless it needs the partner. Then it is the lost row's own factor."""
    if not aliases_in(value.sql) & absent:
        return str(value.sql), value.terms[0].lead.column
    plain = (term for term in value.terms if Trait.TOTALLED not in term.traits)
    cells = (cell for term in plain for cell in term.factors if not aliases_in(cell.sql) & absent)
    return next(((c.sql, c.column) for c in cells if c.column.declared.kind is Kind.DECIMAL), None)


def _nulls(part: Part) -> str:
    row = f", {row_of(part.alias)} AS rowid" if part.table else ""
    padded = f"{ONE_ROW} LEFT JOIN {part.source} ON FALSE"
    return f"(SELECT {part.alias}.*{row} FROM {padded}) AS {part.alias}"


def _ends(link: Test) -> set[str]:
    return aliases_in(link.value.sql)


def _reached(alias: str, links: Sequence[Test]) -> frozenset[str]:
    reached, ends = {alias}, list(map(_ends, links))
    while further := set().union(*(each for each in ends if each & reached)) - reached:
        reached |= further
    return frozenset(reached)
