"""The outcome of a step of the plan, as SQL that gives its rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from askgate_sql.checks.lineage.uses import Limit, OuterJoin, Use
from askgate_sql.checks.lineage.values import Cell, Selection, Value, columns_in
from askgate_sql.engine.table import TableColumn

ONE_ROW = "(SELECT 1)"
ROW_NUMBER = "row_number() OVER ()"


@dataclass(frozen=True, eq=False)
class Test:
    """A condition on rows. `lenient` also passes those that a negation fails only for a null.

    `compared` is the value that it holds against a bound, and `picked` what it equates with one.
    `equated` are its two sides, if it says that values of two tables or subqueries are equal.
    """

    value: Value
    lenient: str
    compared: str | None = None
    picked: Value | None = None
    equated: tuple[Value, Value] | None = None


@dataclass(frozen=True)
class Part:
    """A table or subquery in a FROM, as `source` writes it.

    One that `is_whole` is a table without a filter, or a list of the SQL's own. `number` is SQL
    that differs in each of its rows, if there is any. One that `is_stacked` is a UNION without a
    join, in which each branch has such SQL of its own.
    """

    source: str
    alias: str
    table: str | None = None
    is_whole: bool = False
    number: str | None = None
    is_stacked: bool = False


@dataclass(frozen=True)
class Groups:
    """The subquery of a GROUP BY. `keys` has each key's SQL outside it and inside it."""

    alias: str
    keys: tuple[tuple[str, str], ...]

    def reads_only_keys(self, sql: str) -> bool:
        return set(re.findall(rf"{re.escape(self.alias)}\.v\d+", sql)) <= dict(self.keys).keys()


@dataclass(frozen=True)
class Pending:
    """A use whose rows are not yet known, since later conditions and joins may narrow them.

    One that lies `inside` a GROUP BY has its rows, but may yet lose whole groups of them.
    """

    use: Use
    within: Test | None = None
    inside: Groups | None = None


@dataclass(frozen=True)
class Relation:
    """The rows of `source` that pass `tests`, and the `values` of each.

    Projections, filters and inner joins add to one relation. Any other step makes a subquery of
    it. `gap` names a step on the way that could not be written. `source` joins `parts`, some of
    them by `outer_joins`. `dated_tests` are those on the way that a date or a period alone decides.
    `Total` explains the rest.
    """

    values: Sequence[Value]
    source: str = ONE_ROW
    tests: tuple[Test, ...] = ()
    pending: tuple[Pending, ...] = ()
    order: str | None = ""
    gap: str | None = None
    is_joined: bool = False
    readings: tuple[tuple[str, str], ...] = ()
    filtered_columns: frozenset[TableColumn] = frozenset()
    wanted: frozenset[tuple[TableColumn, str]] = frozenset()
    parts: tuple[Part, ...] = ()
    outer_joins: tuple[OuterJoin, ...] = ()
    dated_tests: tuple[Value, ...] = ()

    @property
    def rows(self) -> Selection:
        return Selection(self.source, tuple(t.value.sql for t in self.tests if t.value.sql))

    def with_gap(self, shape: str | None) -> "Relation":
        return replace(self, gap=self.gap or shape)

    def noting(self, uses: Sequence[Use], within: Test | None = None) -> "Relation":
        return replace(self, pending=(*self.pending, *(Pending(use, within) for use in uses)))

    def settled(self) -> Iterator[Use]:
        """The pending uses, with their rows. A use's own test must not hide the rows in doubt."""
        for each in self.pending:
            use = each.use
            if each.inside:
                yield replace(use, rows=use.rows.where(*self._keeps(each.inside)))
                continue
            compared = use.value.sql if isinstance(use, Limit) else ""
            others = (t for t in self.tests if t is not each.within and t.compared != compared)
            conditions = (*(test.lenient for test in others), *use.rows.conditions)
            yield replace(use, rows=Selection(self.source, conditions, use.rows.groups))

    def _keeps(self, groups: Groups) -> Iterator[str]:
        """Whether a row's group is kept. Tests of totals do not count, since those may be wrong."""
        tests = [
            test.lenient
            for test in self.tests
            if not test.value.totalled and groups.reads_only_keys(test.lenient)
        ]
        if tests and groups.keys and not self.gap and groups.reads_only_keys(self.source):
            same = (f"{outer} IS NOT DISTINCT FROM {inner}" for outer, inner in groups.keys)
            yield f"EXISTS (SELECT 1 {Selection(self.source, (*tests, *same)).sql})"


def beside(left: Relation, right: Relation, source: str) -> Relation:
    """What is known of both, for the rows of `source`."""
    return Relation(
        [*left.values, *right.values],
        source,
        (*left.tests, *right.tests),
        (*left.pending, *right.pending),
        gap=left.gap or right.gap,
        is_joined=True,
        readings=(*left.readings, *right.readings),
        filtered_columns=left.filtered_columns | right.filtered_columns,
        wanted=left.wanted | right.wanted,
        parts=(*left.parts, *right.parts),
        outer_joins=(*left.outer_joins, *right.outer_joins),
        dated_tests=(*left.dated_tests, *right.dated_tests),
    )


def subquery(relation: Relation, alias: str, head: str = "", tail: str = "") -> Relation:
    """`head` goes after SELECT, and `tail` after the WHERE. The pending uses stay behind."""
    places: dict[str, int] = {}

    def export(sql: str) -> str:
        return f"{alias}.v{places.setdefault(sql, len(places))}"

    values = [value.exported(export) for value in relation.values]
    readings = tuple((table, export(row)) for table, row in relation.readings)
    listed = ", ".join(f"{sql} AS v{place}" for sql, place in places.items()) or "1"
    source = f"(SELECT {head} {listed} {relation.rows.sql} {tail}) AS {alias}"
    return replace(
        relation,
        values=values,
        source=source,
        tests=(),
        pending=(),
        order="",
        readings=readings,
        parts=(Part(source, alias, number=export(ROW_NUMBER) if ROW_NUMBER in places else None),),
        outer_joins=(),
    )


def union(branches: Sequence[Relation], alias: str) -> Relation:
    """Each branch has columns of its own for its terms, which are null in the others' rows."""
    slots: list[dict[int, str]] = []

    def shared(pieces: dict[int, str]) -> str:
        if pieces not in slots:
            slots.append(pieces)
        return f"{alias}.v{slots.index(pieces)}"

    def either(values: Sequence[Value]) -> Value:
        written = {n: value.sql for n, value in enumerate(values) if value.sql}
        cells = [cell for value in values if (cell := value.cell)]
        sql, one = shared(written) if len(written) == len(values) else None, []
        if sql and len(cells) == len(values) and len({cell.column for cell in cells}) == 1:
            one = [Cell(cells[0].column, shared({n: c.row for n, c in enumerate(cells)}), sql)]
        terms = [
            term.exported(lambda piece, n=n: shared({n: piece}))  # type: ignore[misc]
            for n, value in enumerate(values)
            for term in value.terms
        ]
        is_listed = all(value.is_constant or value.is_listed for value in values)
        return Value(
            sql,
            columns_in(values),
            frozenset(one),
            tuple(terms),
            frozenset().union(*(value.lost for value in values)),
            texts=sum((value.texts for value in values), ()) if is_listed else (),
            is_listed=is_listed,
            totalled=any(value.totalled for value in values),
        )

    values = [either(each) for each in zip(*(b.values for b in branches), strict=False)]
    readings = tuple(
        (table, shared({n: row})) for n, b in enumerate(branches) for table, row in b.readings
    )
    selects = []
    for n, branch in enumerate(branches):
        fields = (f"{slot.get(n, 'NULL')} AS v{place}" for place, slot in enumerate(slots))
        selects.append(f"SELECT {', '.join(fields) or 1} {branch.rows.sql}")
    source = f"({' UNION ALL '.join(selects)}) AS {alias}"
    is_joined, is_whole = any(b.is_joined for b in branches), all(v.is_listed for v in values)
    return Relation(
        values,
        source,
        parts=(Part(source, alias, is_whole=is_whole, is_stacked=not is_joined),),
        gap=next((branch.gap for branch in branches if branch.gap), None),
        is_joined=is_joined,
        readings=readings,
        filtered_columns=frozenset().union(*(branch.filtered_columns for branch in branches)),
        wanted=frozenset().union(*(branch.wanted for branch in branches)),
    )
