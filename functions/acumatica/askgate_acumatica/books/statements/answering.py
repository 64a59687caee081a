"""A statement on its way through a session: it is proved first, and its rows come last."""

from dataclasses import dataclass, replace
from datetime import date
from functools import partial

from askgate.caveats import Caveat, WarningCode
from askgate.odata.types import Kind
from askgate.tables.schema import Basis, Column, Role, Schema
from askgate_acumatica.books.statements.causes import UNEXPLAINED, causes_sql, find_causes
from askgate_acumatica.books.statements.queries import SUMMARY, WORKED, Queries
from askgate_acumatica.books.statements.request import StatementRequest
from askgate_acumatica.books.statements.scope import BRANCHES, CALENDAR, LEDGERS, Scope
from askgate_acumatica.books.statements.summary import Summary, has_failed
from askgate_acumatica.books.statements.views import Views
from askgate_acumatica.system import AcumaticaContext
from askgate_sql.answer import Answer
from askgate_sql.engine.notes import ColumnNotes, Shows, currency_code
from askgate_sql.guide import AttachedRows, Guide

_NO_BUDGET_PROOF = "The budget is shown as it was released, and no tie-out checks it."
_YEAR_END = "Debits and credits leave out the closing of each year into retained earnings."
_BY_DATE = "Only an aging by period ties to the ledger."
_AHEAD = "Documents are aged to a day that is still to come, so they look later than they are."
_KEPT = "Some rows were kept from an earlier question, and lack what was posted since."
_ONLY_WHAT_IS_SEEN = "Any {} that this user may not see is left out, and no tie-out shows that."


class ReadAgain(Exception):
    """A proof has failed, perhaps because somebody posted while the tables were read."""


@dataclass
class Statement(Guide):
    """`tie_outs` are there once the rows were read. With `as_text`, no cell is a list.

    `left_out` names the comparisons that the user has no right to, each with the reason.
    """

    context: AcumaticaContext
    request: StatementRequest
    today: date
    queries: Queries
    views: Views
    left_out: list[str]
    as_text: bool
    reading: int = 1

    def __post_init__(self) -> None:
        self.asked, self._is_explained = str(self.request), True
        self.tie_outs: list[dict[str, object]] = []

    async def steer(self, rows: AttachedRows) -> str:
        queries, around = self.queries, self.views.around
        # None of it divides, so it is exact as it stands.
        select = partial(rows.select, is_plain=True)
        seen = [await select(around("", sql)) for sql in (BRANCHES, LEDGERS, CALENDAR)]
        scope = Scope(self.request, self.today, *seen)
        tables = queries.tables(scope.frames, scope.in_scope)
        await rows.keep(around(tables, queries.worked(scope.in_scope)), WORKED)
        self._summary = Summary(scope, await select(SUMMARY))
        self._summary.refuse_unknown_types()
        self.tie_outs = self._summary.tie_outs()
        if any(map(has_failed, self.tie_outs)) and self.reading == 1:
            raise ReadAgain
        causes = None
        if self.request.statement == "reconciliation":
            differences = await select(queries.differences())
            explained = await find_causes(self.context, scope, differences)
            self._is_explained = all(c["cause"] != UNEXPLAINED for _, cs in explained for c in cs)
            causes = causes_sql(scope, explained, self.as_text)
        return queries.rows(causes)

    async def amend(self, answer: Answer) -> Answer:
        summary, rows = self._summary, answer.rows
        notes = {name: self._notes(name, each.kind) for name, each in rows.notes.items()}
        schema = rows.schema and Schema(tuple(map(self._column, rows.schema.columns)))
        # The tie-outs show that rows of different ages agree, unless a difference has no cause.
        needless = [WarningCode.DIFFERENT_AGES] * self._is_explained
        of_tables = [each for each in answer.warnings if each.code not in needless]
        return replace(
            answer,
            rows=replace(rows, notes=notes, schema=schema),
            # Dates and nulls of the tables that were read say nothing of the statement.
            completeness=replace(answer.completeness, date_ranges={}, null_counts={}, note=""),
            warnings=[
                *summary.warnings(),
                *summary.scope.warnings(),
                *map(_not_compared, self.left_out),
                *of_tables,
            ],
            facts={
                **summary.scope.facts(),
                **summary.totals(),
                "tieOuts": self.tie_outs,
                "basis": self._basis(is_kept=any(each.reused for each in answer.sources)),
                **answer.facts,
            },
        )

    def _basis(self, *, is_kept: bool) -> str:
        frames, form = self._summary.scope.frames, self.request.form
        hidden = form.labels[0] if form.is_aging else "subaccount"
        applies = {
            form.basis: True,
            _BY_DATE: frames[0].kind == "date",
            _NO_BUDGET_PROOF: any(frame.kind == "budget" for frame in frames),
            _YEAR_END: "debit" in form.amounts and frames[0].first // 100 < frames[0].last // 100,
            _AHEAD: form.is_aging and (frames[0].day or self.today) > self.today,
            _KEPT: is_kept,
            _ONLY_WHAT_IS_SEEN.format("branch or " * (not self.request.branch) + hidden): True,
        }
        return " ".join(sentence for sentence, holds in applies.items() if holds)

    def _role(self, name: str) -> Role | None:
        if name in (*self.request.form.amounts, "comparison", "change"):
            return Role.MONEY
        return Role.PERIOD if name == "period" else None

    def _notes(self, name: str, kind: Kind) -> ColumnNotes:
        compared = self.request.form.amounts[-1]
        if self._role(name) is Role.MONEY:
            return ColumnNotes(
                kind,
                shows=Shows.MONEY,
                currency_code=currency_code(self._summary.scope.currency),
                prior_of=compared if name == "comparison" else None,
                change_of=compared if name == "change" else None,
            )
        if kind is Kind.DATE:
            return ColumnNotes(kind, shows=Shows.DATE)
        return ColumnNotes(kind, shows=Shows.PERIOD if name == "period" else Shows.LABEL)

    def _column(self, column: Column) -> Column:
        """A dataset's column, so that later SQL on it is checked."""
        is_money = self._role(column.name) is Role.MONEY
        is_balance = self.request.form.is_balance and column.name not in ("debit", "credit")
        return Column(
            column.name,
            column.kind,
            is_key=column.name in (self.queries.by, *self.queries.labels),
            role=self._role(column.name),
            basis=Basis.DECLARED,
            ignores_type=is_money,
            balance_at="period"
            if is_money and is_balance and self.queries.by == "period"
            else None,
        )


def _not_compared(what: str) -> Caveat:
    return Caveat(WarningCode.NOT_CHECKED, f"askgate could not compare {what}", "Tell the user.")
