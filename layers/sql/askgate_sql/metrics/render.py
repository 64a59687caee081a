"""A plan as SQL: each branch is aggregated alone, and formulas are worked out last."""

from collections.abc import Mapping, Sequence

from askgate_sql.engine.quoting import literal, quoted
from askgate_sql.metrics.formulas import figures, row_share
from askgate_sql.metrics.rows import KEPT, PRIOR, Ends, Rows, label, partition
from askgate_sql.metrics.shapes import Branch, Dimension, Plan

_Shown = Sequence[Dimension]


class Renderer:
    """The statements of one plan, which share its `arguments`."""

    def __init__(self, plan: Plan) -> None:
        self.plan, self._parameters = plan, dict[str, str]()
        self.rows = {branch: Rows(plan, branch, self._parameters) for branch in plan.readings}
        self._places = {aggregate: place for place, aggregate in enumerate(plan.measures)}

    @property
    def arguments(self) -> dict[str, object]:
        return {name: text for text, name in self._parameters.items()}

    def outline(self) -> str:
        """A statement that reads all that any other will, and so decides what is fetched."""
        answer = self.answer(self.plan.dimensions, {})
        calendars = [self.rows[each].select(["period"]) for each in self.plan.calendars.values()]
        return " UNION ALL BY NAME ".join(f"({sql})" for sql in (answer, *calendars))

    def answer(self, shown: _Shown, ends: Mapping[Branch, Ends]) -> str:
        plan = self.plan
        body, columns = (self._drilled if plan.is_drill else self._grouped)(shown, ends)
        details = (name for branch in plan.branches for name in branch.details)
        ties = dict.fromkeys([*(each.name for each in shown), *details])
        order = [f"{quoted(name)}{' DESC' * descends} NULLS LAST" for name, descends in plan.order]
        order += [f"{quoted(name)} NULLS LAST" for name in ties if name not in dict(plan.order)]
        sql = f"SELECT {', '.join(map(quoted, columns))} FROM ({body})"
        # Amounts that are never added are never ranked against each other either.
        splits = [quoted(each.name) for each in shown if each.is_split]
        if plan.top_n and splits:
            rank = f"row_number() OVER ({partition(splits)} ORDER BY {', '.join(order)})"
            sql += f" QUALIFY {rank} <= {plan.top_n}"
        if plan.order:
            unasked = (each for each in shown if each.is_split and not each.is_asked)
            order = [*(quoted(each.name) for each in unasked), *order]
        sql += f" ORDER BY {', '.join(order)}" if order else ""
        return f"{sql} LIMIT {plan.top_n}" if plan.top_n and not splits else sql

    def totals(self, shown: _Shown, ends: Mapping[Branch, Ends]) -> str:
        """From the rows again, since averages, balances and distinct counts do not add up."""
        splits = [each for each in shown if each.is_split]
        order = ", ".join(f"{place} NULLS LAST" for place in range(1, len(splits) + 1))
        return self._grouped(splits, ends)[0] + (order and f" ORDER BY {order}")

    def namesakes(self, key: Dimension, ends: Mapping[Branch, Ends]) -> str:
        """A row if two keys bear the same name."""
        assert key.tells_apart
        units = self.plan.units
        pairs = (
            f"SELECT DISTINCT {self._value(rows, key.tells_apart)}, {self._value(rows, key)} "
            f"FROM ({rows.select(units if branch.balance else [], ends.get(branch, ()))}) "
            f"WHERE {KEPT}"
            for branch, rows in self.rows.items()
            if key in branch.values
        )
        source = f"({' UNION '.join(pairs)}) AS pairs(name, key)"
        return f"SELECT 1 FROM {source} GROUP BY name HAVING count(*) > 1 LIMIT 1"

    def _grouped(self, shown: _Shown, ends: Mapping[Branch, Ends]) -> tuple[str, list[str]]:
        plan = self.plan
        times = [each for each in shown if each.unit]
        source = self._combined(plan.facts, shown, ends)
        if calendars := [branch for branch in plan.branches if branch.is_calendar]:
            keys = ", ".join(self._column(each) for each in times)
            joined = f"USING ({keys})" if keys else "ON TRUE"
            source += f" LEFT JOIN {self._combined(calendars, times, ends)} {joined}"
        items = {each.name: self._column(each) for each in shown}
        for name, formula in plan.formulas.items():
            columns = plan.columns_of(name)
            items |= zip(columns, figures(formula.tree, self._places), strict=False)
        listed = ", ".join(f"{sql} AS {quoted(name)}" for name, sql in items.items())
        return f"SELECT {listed} FROM {source}", list(items)

    def _combined(
        self, branches: Sequence[Branch], shown: _Shown, ends: Mapping[Branch, Ends]
    ) -> str:
        """One row for each group that any branch has."""
        parts = [self._part(branch, shown, ends.get(branch, ())) for branch in branches]
        for branch in branches if shown and all(each.unit for each in shown) else ():
            if ends.get(branch):
                parts.append(self.rows[branch].every_end(_units(shown), ends[branch]))
        if len(parts) == 1 and not self.plan.is_compared:
            return f"({parts[0]})"
        keys = list(map(self._column, shown))
        sides = {"now": f" FILTER (WHERE NOT {PRIOR})", "prior": f" FILTER (WHERE {PRIOR})"}
        places = [self._places[each] for branch in branches for each in branch.measures]
        items = [
            f'max("#now{place}"){only} AS "#{side}{place}"'
            for place in places
            for side, only in (sides if self.plan.is_compared else {"now": ""}).items()
        ]
        union = " UNION ALL BY NAME ".join(parts)
        return f"(SELECT {', '.join([*keys, *items])} FROM ({union}){_group_by(len(keys))})"

    def _part(self, branch: Branch, shown: _Shown, ends: Ends) -> str:
        rows = self.rows[branch]
        keys = [f"{self._value(rows, each)} AS {self._column(each)}" for each in shown]
        keys += [PRIOR] * self.plan.is_compared
        items = [
            f'{rows.sql(measure.call)} AS "#now{self._places[aggregate]}"'
            for aggregate, measure in branch.measures.items()
        ]
        source = f"({rows.select(_units(shown), ends)}) WHERE {KEPT}"
        return f"SELECT {', '.join([*keys, *items])} FROM {source}{_group_by(len(keys))}"

    def _drilled(self, shown: _Shown, ends: Mapping[Branch, Ends]) -> tuple[str, list[str]]:
        ((name, formula),) = self.plan.formulas.items()
        parts, columns = [], dict.fromkeys(each.name for each in shown)
        for branch in self.plan.branches:
            rows = self.rows[branch]
            items = {each.name: self._value(rows, each) for each in shown}
            if len(formula.datasets) > 1:
                items["dataset"] = literal(branch.dataset.name)
            items |= {column: rows.sql(tree) for column, tree in branch.details.items()}
            columns |= dict.fromkeys(items)
            items[name], counts = map(rows.sql, row_share(formula.tree, branch.measures))
            listed = ", ".join(f"{sql} AS {quoted(column)}" for column, sql in items.items())
            source = rows.select(_units(shown), ends.get(branch, ()))
            parts.append(f"SELECT {listed} FROM ({source}) WHERE {KEPT} AND ({counts})")
        return " UNION ALL BY NAME ".join(parts), [*columns, name]

    def _column(self, dimension: Dimension) -> str:
        place = self.plan.dimensions.index(dimension)
        return label(dimension.unit) if dimension.unit else f'"#by{place}"'

    def _value(self, rows: Rows, dimension: Dimension) -> str:
        if dimension.unit:
            return label(dimension.unit)
        return (
            rows.sql(rows.branch.values[dimension]) if dimension in rows.branch.values else "NULL"
        )


def _units(shown: _Shown) -> list[str]:
    return [each.unit for each in shown if each.unit]


def _group_by(count: int) -> str:
    return f" GROUP BY {', '.join(map(str, range(1, count + 1)))}" if count else ""
