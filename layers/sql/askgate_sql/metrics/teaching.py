"""What a model tells the SQL tools: the meanings that it declares, and the metrics that it has."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from msgspec import structs

from askgate.caveats import Caveat
from askgate.errors import Refusal
from askgate.tables.schema import Schema
from askgate.tables.source import TableSource, TableSpec
from askgate_sql.answer import Answer
from askgate_sql.guide import Guide
from askgate_sql.metrics.files import ModelFile

if TYPE_CHECKING:
    from askgate_sql.metrics.model import Model

_MOST_NAMED = 4


@dataclass
class Teacher(Guide):
    """Most SQL gets no warning, so askgate's own models are loaded only for one that does."""

    system: str
    files: tuple[ModelFile, ...]
    tool: str
    usable: Callable[[], Awaitable["Model"]]
    _sources: dict[str, TableSource] = field(default_factory=dict)

    def schema(self, name: str, source: TableSource) -> Schema:
        """The source's identity stays, so that an edit of the model discards no kept rows."""
        self._sources[name] = source
        if all(file.is_shipped for file in self.files):
            return source.schema
        from askgate_sql.metrics.declarations import declared_schema
        from askgate_sql.metrics.library import model_of

        return declared_schema(model_of(self.system, self.files), source)

    async def amend(self, answer: Answer) -> Answer:
        if not any(warning.column for warning in answer.warnings):
            return answer
        if (model := await self._model_of([each.spec for each in self._sources.values()])) is None:
            return answer
        return replace(answer, warnings=[self._hinted(model, each) for each in answer.warnings])

    async def metrics_of(self, table: TableSpec) -> dict[str, Any]:
        """The keys that a table's description gains."""
        from askgate_sql.metrics.declarations import datasets_of
        from askgate_sql.metrics.definitions import definitions, formulas_on

        model = await self._model_of([table])
        formulas = formulas_on(model, datasets_of(model, table)) if model else []
        note = f"Ask {self.tool} for these figures, and write SQL only for others."
        return {"metrics": definitions(formulas), "metricsNote": note} if formulas else {}

    async def _model_of(self, tables: Sequence[TableSpec]) -> "Model | None":
        """None unless it has one of these tables. Its failure must not cost the caller's answer."""
        from askgate_sql.metrics.declarations import datasets_of
        from askgate_sql.metrics.library import model_of

        with suppress(Refusal):
            whole = model_of(self.system, self.files)
            return await self.usable() if any(datasets_of(whole, t) for t in tables) else None
        return None

    def _hinted(self, model: "Model", warning: Caveat) -> Caveat:
        from askgate_sql.metrics.declarations import metrics_for

        # A warning names its table only where the SQL has several.
        source = self._sources.get(warning.table or next(iter(self._sources)))
        if not source or not (names := metrics_for(model, source, warning)[:_MOST_NAMED]):
            return warning
        hint = f"Or ask {self.tool} for the defined metric {' or '.join(names)}."
        return structs.replace(warning, remedy=f"{warning.remedy} {hint}")
