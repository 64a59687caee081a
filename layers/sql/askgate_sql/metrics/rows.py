"""The SQL for the rows that a branch aggregates.

Its columns begin with #, which no name in a model can. `#at` is a row's moment, and for a row of
the prior time the moment that it is compared with.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from askgate_sql.engine.quoting import literal, quoted
from askgate_sql.metrics.dimensions import PERIOD_TEXT
from askgate_sql.metrics.expressions import Name, Node, Value, to_sql
from askgate_sql.metrics.model import Path
from askgate_sql.metrics.resolve import Cell
from askgate_sql.metrics.shapes import Branch, Plan
from askgate_sql.metrics.times import UNITS, Axis, Dates, Periods, Time

AT, PRIOR, KEPT = '"#at"', '"#prior"', '"#kept"'
_LABELS = {
    "day": "{0}",
    "week": "date_trunc('week', {0})::DATE",
    "month": "strftime({0}, '%Y-%m')",
    "quarter": "year({0})::VARCHAR || '-Q' || quarter({0})::VARCHAR",
    "year": "year({0})::VARCHAR",
    "period": PERIOD_TEXT.replace("period", "{0}"),
    "fiscal_year": "({0} // 100)::VARCHAR",
}
_YEARS = {"date": "year({0})", "period": "{0} // 100"}
_TYPES = {"date": "DATE", "period": "INT"}
_NEVER = {"date": "DATE '9999-12-31'", "period": "999999"}

# The dates or the periods at which a carried balance is given.
Ends = Sequence[Any]


class Rows:
    """`arguments` collects the texts of the request's filter, which are bound and never written."""

    def __init__(self, plan: Plan, branch: Branch, arguments: dict[str, str]) -> None:
        self._plan, self.branch, self._arguments = plan, branch, arguments
        self._cells: dict[Node, str] = {cell: f'"#c{n}"' for n, cell in enumerate(branch.cells)}

    def sql(self, tree: Node) -> str:
        """An expression on these rows."""
        return to_sql(tree, lambda leaf: self._cells.get(leaf) or str(leaf))

    def bound(self, tree: Node) -> Node:
        def parameter(node: Node) -> Node | None:
            if not isinstance(node, Value) or not isinstance(node.value, str):
                return None
            name = self._arguments.setdefault(node.value, f"text{len(self._arguments)}")
            return Name((f"${name}",))

        return tree.rewritten(parameter)

    def joined(self) -> str:
        """The dataset's table with those that it reaches, for expressions from `on_tables`."""
        tables = self._plan.tables
        sql = f"{quoted(tables[self.branch.dataset.name])} AS {self._alias(())}"
        for join in self.branch.joins:
            pairs = zip(map(self.on_tables, join.many), map(self.on_tables, join.one), strict=True)
            matches = " AND ".join(f"{many} = {one}" for many, one in pairs)
            table = f"{quoted(tables[join.dataset.name])} AS {self._alias(join.path)}"
            sql += f" LEFT JOIN {table} ON {matches}"
        return sql

    def on_tables(self, tree: Node) -> str:
        def column(leaf: Node) -> str:
            if isinstance(leaf, Cell):
                return f"{self._alias(leaf.path)}.{quoted(leaf.name)}"
            return str(leaf)

        return to_sql(tree, column)

    def in_time(self) -> str:
        """The rows that the time asked for can concern, with a column for each axis."""
        branch, time = self.branch, self._plan.time
        items = [f"{self.on_tables(cell)} AS {name}" for cell, name in self._cells.items()]
        items += [
            f"{self.on_tables(tree)} AS {moment(axis)}" for axis, tree in branch.times.items()
        ]
        tests = []
        if branch.balance:
            # A balance's latest row is chosen among all that count, whatever the request's filter.
            tests += [self._test(branch.filter)] if branch.filter else []
            tests.append(f"{self._moment} IS NOT NULL")
        if time and branch.balance == "carried":
            tests.append(f"{self._moment} <= {literal(time.last)}")
        elif time:
            times = (time, time.prior) if self._plan.is_compared else (time,)
            tests.append(" OR ".join(self._within(each) for each in times))
        inner = f"SELECT {', '.join(items) or 1} FROM {self.joined()}"
        return f"({inner}){where(tests)}"

    def select(self, units: Sequence[str], ends: Ends = ()) -> str:
        """The rows that count, or may: those for which `#kept` is true do."""
        branch = self.branch
        tests = [self.bound(branch.condition)] if branch.condition else []
        tests += [branch.filter] if branch.filter and not branch.balance else []
        kept = " AND ".join(f"({self._test(test)})" for test in tests) or "TRUE"
        if branch.balance == "carried":
            source, moments = self._carried(ends), {branch.axis: AT}
        else:
            source = self._on_each_side()
            moments = {axis: self._compared(axis) for axis in branch.times}
        labels = {label(unit): _LABELS[unit].format(moments[UNITS[unit]]) for unit in units}
        items = [*self._cells.values(), *(f"{sql} AS {name}" for name, sql in labels.items())]
        items += [f"{kept} AS {KEPT}", PRIOR if self._plan.is_compared else f"FALSE AS {PRIOR}"]
        items += [f"{moments[branch.axis]} AS {AT}"] if branch.axis else []
        sql = f"SELECT {', '.join(items)} FROM {source}"
        if branch.balance == "snapshot":
            last = moment("date" if "date" in branch.times else "period")
            groups = [*labels.values(), *[PRIOR] * self._plan.is_compared]
            sql += f" QUALIFY {last} = max({last}) OVER ({partition(groups)})"
        return sql

    def every_end(self, units: Sequence[str], ends: Ends) -> str:
        """A row for each moment of a carried balance, whether or not any balance has begun."""
        items = [f"{_LABELS[unit].format(AT)} AS {label(unit)}" for unit in units]
        return f"SELECT {', '.join(items)} FROM {self._spine(ends)}"

    @property
    def _moment(self) -> str:
        assert self.branch.axis
        return moment(self.branch.axis)

    def _alias(self, path: Path) -> str:
        return quoted("#".join([self.branch.dataset.name, *(step.name for step in path)]))

    def _test(self, tree: Node) -> str:
        """A condition on a joined table is kept from going upstream.

        Otherwise a row that it left out could not be told from one that is missing or repeated.
        """

        def opaque(node: Node) -> Node | None:
            name = self._cells[node] if isinstance(node, Cell) and node.path else None
            return Name((f"coalesce({name}, {name})",)) if name else None

        return self.sql(tree.rewritten(opaque))

    def _within(self, time: Time) -> str:
        return f"{self._moment} BETWEEN {literal(time.first)} AND {literal(time.last)}"

    def _on_each_side(self) -> str:
        """The two times overlap where more than a year is compared with the year before."""
        time = self._plan.time
        if not time or not self._plan.is_compared:
            return self.in_time()
        columns = ", ".join([*self._cells.values(), *map(moment, self.branch.times)])
        return (
            f"(SELECT {columns} FROM {self.in_time()}), (VALUES (FALSE), (TRUE)) AS sides({PRIOR}) "
            f"WHERE CASE WHEN {PRIOR} THEN {self._within(time.prior)} ELSE {self._within(time)} END"
        )

    def _compared(self, axis: Axis) -> str:
        time, own = self._plan.time, moment(axis)
        if not time or not self._plan.is_compared:
            return own
        if axis != time.axis:
            later = f"{own} + 100" if axis == "period" else f"({own} + INTERVAL 1 YEAR)::DATE"
        elif isinstance(time, Periods) and time.years_back:
            later = f"{own} + {100 * time.years_back}"
        else:
            later = (
                f"least(greatest({_later(own, time)}, {literal(time.first)}), {literal(time.last)})"
            )
        return f"(CASE WHEN {PRIOR} THEN {later} ELSE {own} END)"

    def _carried(self, ends: Ends) -> str:
        """Each row, once for each end from its own moment until that of its key's next row."""
        branch, own = self.branch, self._moment
        assert branch.axis
        ties = [self.sql(branch.raw_times["date"])] if "date" in branch.times else []
        ties += [moment("period")] if "period" in branch.times else []
        window = f"{partition(map(self.sql, branch.series))} ORDER BY {', '.join([own, *ties])}"
        until = f'lead({own}, 1, {_NEVER[branch.axis]}) OVER ({window}) AS "#until"'
        rows = f"SELECT {', '.join([*self._cells.values(), own, until])} FROM {self.in_time()}"
        sql = f'({rows}) JOIN {self._spine(ends)} ON {own} <= "#end" AND "#until" > "#end"'
        if branch.restarts:
            years = (_YEARS[branch.axis].format(each) for each in (own, '"#end"'))
            sql += f" WHERE {' = '.join(years)} OR ({self.sql(branch.restarts)}) IS NOT TRUE"
        return sql

    def _spine(self, ends: Ends) -> str:
        """Long lists go as text, since the engine reads a statement's tree node by node."""
        time, axis = self._plan.time, self.branch.axis
        assert axis
        rows: list[tuple[object, ...]] = [(end, end, False) for end in ends]
        if time and self._plan.is_compared:
            rows += [(end, time.earlier(end), True) for end in ends]
        columns = {AT: _TYPES[axis], '"#end"': _TYPES[axis], PRIOR: "BOOLEAN"}
        items = (
            f"try_cast(unnest(string_split('{','.join(str(row[place]) for row in rows)}', ',')) "
            f"AS {kind}) AS {name}"
            for place, (name, kind) in enumerate(columns.items())
        )
        return f"(SELECT {', '.join(items)})"


def moment(axis: Axis) -> str:
    return f'"#{axis}"'


def label(unit: str) -> str:
    return f'"#by {unit}"'


def where(tests: Sequence[str]) -> str:
    return f" WHERE {' AND '.join(f'({test})' for test in tests)}" if tests else ""


def partition(keys: Iterable[str]) -> str:
    listed = ", ".join(keys)
    return listed and f"PARTITION BY {listed}"


def _later(own: str, time: Time) -> str:
    if isinstance(time, Dates):
        return f"({own} + INTERVAL {time.months_back} MONTH)::DATE + {time.days_back}"
    count = time.per_year
    ordinal = (
        f"({own} // 100 * {count} + least(greatest({own} % 100, 1), {count}) + {time.back - 1})"
    )
    return f"{ordinal} // {count} * 100 + {ordinal} % {count} + 1"
