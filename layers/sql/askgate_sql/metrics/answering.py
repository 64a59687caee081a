"""A plan on its way through a session: the rows are surveyed, and the answer gets its facts."""

from collections.abc import Mapping
from dataclasses import asdict, replace

from askgate.odata.types import Kind
from askgate.tables.schema import Basis, Column, Role, Schema
from askgate_sql.answer import Answer
from askgate_sql.engine.notes import ColumnNotes, Shows, currency_code
from askgate_sql.guide import AttachedRows, Guide
from askgate_sql.metrics.aggregates import Formula, is_additive
from askgate_sql.metrics.conditions import condition_warnings
from askgate_sql.metrics.definitions import definitions
from askgate_sql.metrics.formulas import money_power
from askgate_sql.metrics.render import Renderer
from askgate_sql.metrics.request import MetricRequest
from askgate_sql.metrics.shapes import Plan
from askgate_sql.metrics.survey import survey

# What a dimension shows, by its unit of time, its role or its kind.
_SHOWS: Mapping[str, Shows] = {
    **dict.fromkeys(("day", "week", Kind.DATE), Shows.DATE),
    **dict.fromkeys(("year", "fiscal_year"), Shows.YEAR),
    "month": Shows.MONTH,
    "quarter": Shows.QUARTER,
    Role.PERIOD: Shows.PERIOD,
    Role.CURRENCY: Shows.CURRENCY,
    Kind.DATETIME: Shows.TIME,
}


class Compiled(Guide):
    """`sql` and `arguments` are for the request that this guides."""

    def __init__(self, plan: Plan, request: MetricRequest) -> None:
        self._plan, self._renderer = plan, Renderer(plan)
        self.sql, self.arguments = self._renderer.outline(), self._renderer.arguments
        given = (f"{name}: {value}" for name, value in asdict(request).items() if value)
        self.asked = "; ".join(given)
        self._request = request

    async def steer(self, rows: AttachedRows) -> str:
        renderer = self._renderer
        found = self._found = await survey(renderer, rows.select)
        found.warnings += await condition_warnings(renderer, rows)
        self._totals = await rows.select(renderer.totals(found.shown, found.last_ends))
        return renderer.answer(found.shown, found.ends)

    async def amend(self, answer: Answer) -> Answer:
        plan, found, rows = self._plan, self._found, answer.rows
        notes = self._notes(rows.notes)
        schema = rows.schema and Schema(
            tuple(self._column(each, notes[each.name]) for each in rows.schema.columns)
        )
        where_any = {
            "filter": self._request.filter,
            f"{plan.time.axis}s" if plan.time else "": plan.time and str(plan.time),
            "comparedWith": plan.time and plan.is_compared and str(plan.time.prior),
            "splitBy": [each.name for each in found.shown if each.is_split],
            "sameInAllRows": found.shared,
            "topN": plan.top_n,
        }
        # A table's own filter is askgate's doing here, and `sources` shows it.
        facts = {k: v for k, v in answer.facts.items() if not k.startswith("filter")}
        return replace(
            answer,
            rows=replace(rows, notes=notes, schema=schema),
            warnings=[*answer.warnings, *found.warnings],
            facts={
                "totals": self._totals,
                **facts,
                **{key: value for key, value in where_any.items() if value},
                "definitions": definitions(plan.formulas.values()),
            },
        )

    def _notes(self, seen: Mapping[str, ColumnNotes]) -> dict[str, ColumnNotes]:
        """The model knows more than the compiled SQL shows."""
        plan, shown, notes = self._plan, self._found.shown, dict(seen)
        for each in shown:
            kind = seen[each.name].kind
            shows = _SHOWS.get(each.unit or each.role or kind, Shows.LABEL)
            notes[each.name] = ColumnNotes(kind, shows)
        labels = {each.name for each in shown if not each.unit}
        ranked, descends = next((key for key in plan.order if key[0] not in labels), ("", False))
        for name, formula in plan.formulas.items():
            shows, currency, code = self._meaning(formula)
            for place, column in enumerate(plan.columns_of(name)):
                notes[column] = ColumnNotes(
                    seen[column].kind,
                    shows,
                    currency,
                    code,
                    order=("desc" if descends else "asc") if column == ranked else None,
                    prior_of=name if place == 1 else None,
                    change_of=name if place == 2 else None,
                )
        return notes

    def _meaning(self, formula: Formula) -> tuple[Shows, str | None, str | None]:
        """With the column that names an amount's currency, or else the one that all rows share."""
        if money_power(formula.tree, self._plan.measures) != 1:
            is_count = is_additive(formula.tree) and all(a.is_count for a in formula.aggregates)
            return Shows.COUNT if is_count else Shows.NUMBER, None, None
        currency = next(filter(None, map(self._plan.currencies.get, formula.aggregates)), None)
        if currency in self._found.shown and currency:
            return Shows.MONEY, currency.name, None
        shared = self._found.shared.get(currency.name) if currency else None
        return Shows.MONEY, None, currency_code(shared)

    def _column(self, column: Column, notes: ColumnNotes) -> Column:
        """A dataset's column, so that later SQL on it is checked by what the model knows."""
        formulas = self._plan.formulas
        formula = next(
            (f for n, f in formulas.items() if column.name in self._plan.columns_of(n)), None
        )
        is_balance = formula and any(each.balance for each in formula.aggregates)
        times = [each for each in self._found.shown if each.unit]
        roles = {each.name: each.role for each in self._found.shown}
        return Column(
            column.name,
            column.kind,
            approximate=column.approximate,
            wall_clock=column.wall_clock,
            is_key=column.name in roles and not self._plan.is_drill,
            role=Role.MONEY if notes.shows is Shows.MONEY else roles.get(column.name),
            currency=notes.currency,
            basis=Basis.DECLARED,
            ignores_type=formula is not None,
            balance_at=times[0].name if is_balance and times else None,
        )
