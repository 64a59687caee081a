"""One question in DuckDB, from the empty tables to the answer."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import TypeVar

import duckdb
from msgspec.structs import replace

from askgate import exactjson
from askgate.caveats import Caveat
from askgate.codes import Code
from askgate.odata.tree import columns_of
from askgate_sql.checks import catalogue, zones
from askgate_sql.checks.calendars import period_ranges
from askgate_sql.checks.evidence import Evidence, Prober
from askgate_sql.checks.labels import note_on_unknown_labels
from askgate_sql.checks.lineage.tracing import trace
from askgate_sql.checks.lineage.uses import (
    Limit,
    Listing,
    PatternSearch,
    Total,
    UnknownTest,
    Use,
    Uses,
)
from askgate_sql.child.dataset import Dataset
from askgate_sql.engine import collation, spellings
from askgate_sql.engine.answer import dates, output
from askgate_sql.engine.answer.execution import Execution, execute, float_comparison_warning
from askgate_sql.engine.answer.senses import Senses
from askgate_sql.engine.exact.literals import refuse_bad_literals
from askgate_sql.engine.exact.long_decimals import with_float_products
from askgate_sql.engine.exact.operands import plan_with_casts_marked
from askgate_sql.engine.exact.rewrites import rewrite_for_exactness
from askgate_sql.engine.exact.texts import refuse_case_sensitive
from askgate_sql.engine.messages import (
    Answered,
    Failure,
    Needs,
    Run,
    Select,
    SnapshotFile,
    TableShape,
)
from askgate_sql.engine.plan import (
    FLOATS,
    ZONED,
    Aggregate,
    Group,
    PlanStep,
    Reference,
    Scan,
    SqlType,
)
from askgate_sql.engine.pushdown import routing
from askgate_sql.engine.statement import QUOTING, Statement, invalid_sql
from askgate_sql.engine.table import Table
from askgate_sql.request import parameter_names

FactT = TypeVar("FactT")

_CONDITIONS = (Listing, PatternSearch, Limit, UnknownTest)
_MAX_MESSAGE_CHARS = 700
# The configuration is locked, so DuckDB's advice to change it would mislead.
_ADVICE_TO_SET = re.compile(r"Use TRY\(\.\.\.\).*", re.DOTALL)


class Question:
    """A statement with its tables, which are keyed by the names that the function gave."""

    def __init__(
        self, statement: Statement, shapes: Mapping[str, TableShape], is_zone_known: bool
    ) -> None:
        self._statement, self._shapes, self._is_zone_known = statement, shapes, is_zone_known
        self._first = statement
        self.tables = {
            name: Table(statement.database, name, shape.schema) for name, shape in shapes.items()
        }
        for table in self.tables.values():
            table.create(table.columns)
        self._read: dict[str, list[str]] = {}
        collation.follow_system(statement.database, self.tables)

    def bind(self, for_dataset: bool, is_compiled: bool) -> dict[str, Needs]:
        """Whatever can be refused without the rows is refused here, and costs no scan."""
        statement, self._is_compiled = self._statement, is_compiled
        try:
            self._described = self._describe()
            plan = statement.plan()
            self._read = self._columns_read(plan)
            refuse_bad_literals(statement.database, plan)
            refuse_case_sensitive(plan)
            self._fallback = with_float_products(statement)
            self._exact_plan = plan_with_casts_marked(rewrite_for_exactness(statement))
        except duckdb.Error as error:
            raise self._binding_error(error) from None
        checked = catalogue.columns_needed(self._uses(plan), self.tables)
        for _, total in self._later_totals(plan) if for_dataset and not is_compiled else ():
            checked += catalogue.columns_needed(Uses([total]), self.tables)
        conditions = routing.conditions(statement, self._exact_plan, self.tables)
        needs, named = {}, statement.names()
        for name, table in self.tables.items():
            read, table.conditions = self._read[name], conditions.get(name, [])
            needed = [*read, *self._dates(table), *(c.name for c in checked if c.table == name)]
            needed = needed or list(table.columns)[:1]  # Even count(*) needs a column to have rows.
            # A star may be another table's. This one's reads all columns, or some that are unnamed.
            is_starred = read == list(table.columns) or not {c.lower() for c in read} <= named
            needs[name] = Needs(
                table.sources(read),
                table.sources(needed),
                statement.has_star and is_starred,
                list(map(str, table.conditions)),
            )
        return needs

    def attach(self, snapshots: Mapping[str, SnapshotFile]) -> None:
        for name, table in self.tables.items():
            table.attach(snapshots[name], with_all_columns=not self._statement.names_its_columns)
            collation.sort_accents(self._statement.database, table, self._read[name])
            if timed := sorted(table.taken_as_dates.intersection(table.cut_dates)):
                problem = f"The SQL takes {timed[0]} for a date, but it has times of day."
                raise Failure(Code.SQL_FAILED, problem, f"Write {timed[0]}::DATE.")

    def select(self, request: Select, send: Callable[[bytes], None]) -> list[str]:
        """Returns the names of the columns."""
        if name := request.into:
            with self._explaining():
                table = self.tables[name] = Table.of_rows(self._first.database, name, request.sql)
            self._shapes = {**self._shapes, name: TableShape(table.schema)}
            self._read[name] = []
            return list(table.columns)
        if request.is_plain:
            # What fails here, as a product that overflows may, takes the usual way.
            with suppress(duckdb.Error):
                given = self._first.arguments
                arguments = {name: given[name] for name in parameter_names(request.sql)}
                result = self._first.database.execute(request.sql, arguments)
                send("".join(f"{exactjson.dumps(row)}\n" for row in result.fetchall()).encode())
                return [column[0] for column in result.description]
        self._take(request.sql)
        names, types = map(list, zip(*self._described, strict=True))
        self._execute(output.Layout(names, types, "rows", send))
        return names

    def judge(self, sql: str, prober: Prober) -> list[Caveat]:
        """A check that needs a column which was not read is left out."""
        found = trace(self._further(sql).plan(), self.tables, self._shapes).found
        read = {(table, name) for table, names in self._read.items() for name in names}

        def can_be_checked(use: Use) -> bool:
            needed = catalogue.columns_needed(Uses([use]), self.tables)
            return isinstance(use, _CONDITIONS) and {(c.table, c.name) for c in needed} <= read

        uses, database = Uses(list(filter(can_be_checked, found))), self._statement.database
        return catalogue.warnings(Evidence(database, self.tables, self._shapes, uses, prober))

    def answer(self, run: Run, prober: Prober, send: Callable[[bytes], None]) -> Answered:
        if run.sql:
            self._take(run.sql)
        is_dataset = run.output == "dataset"
        names = output.unique((name for name, _ in self._described), ignoring_case=is_dataset)
        types = [kind for _, kind in self._described]
        done = self._execute(output.Layout(names, types, run.output, send))
        origins = dict(zip(names, done.origins, strict=True))
        # The checks read the SQL as it was written, without what makes it exact.
        try:
            is_as_written = self._is_compiled or self._fallback is self._statement
            plan = done.plan if is_as_written else self._statement.plan()
        except duckdb.BinderException:  # A product has too many decimals, and ran with floats.
            plan = done.plan
        uses = self._uses(plan)
        uses.reads_clock = zones.reads_clock(self._statement)
        evidence = Evidence(self._statement.database, self.tables, self._shapes, uses, prober)
        cuts = zones.cut_times(plan, self.tables, self._shapes)
        unknown = [] if self._is_zone_known else zones.unknown_zone(cuts, self.tables)
        senses = Senses(done.plan, self.tables)
        shows_times = ZONED in done.written.types and self._statement.time_zone != "UTC"
        answered = Answered(
            columns=names,
            row_count=done.written.row_count,
            approximate=[names[place] for place in done.approximate(senses)],
            date_ranges=self._by_column(self._ranges),
            null_counts=self._by_column(lambda table: table.null_counts(self._read[table.name])),
            warnings=[*catalogue.warnings(evidence), *unknown, *self._cautions(done)],
            uses_zone=bool(cuts) or shows_times or uses.reads_clock,
            note=note_on_unknown_labels(evidence),
        )
        dataset = Dataset(origins, self.tables)
        answered.notes = dataset.notes(done.written.types, senses)
        if is_dataset:
            answered.schema = dataset.schema(done.written.types)
        if answered.schema and not self._is_compiled:
            answered.warnings += dataset.warnings()
            totals = {names[place]: total for place, total in self._later_totals(plan)}
            answered.warnings += dataset.unseen_repeats(totals, evidence)
            answered.warnings += dataset.unseen_meanings(totals, evidence)
            answered.schema = dataset.with_sum_faults(answered.schema, totals, evidence)
        return answered

    def _uses(self, plan: PlanStep) -> Uses:
        return Uses([]) if self._is_compiled else trace(plan, self.tables, self._shapes)

    def _further(self, sql: str) -> Statement:
        first = self._first
        return Statement.parse(first.database, sql, first.arguments, first.time_zone)

    def _take(self, sql: str) -> None:
        """Make this the statement that runs next."""
        self._statement = self._further(sql)
        with self._explaining():
            self._described = self._statement.described()
            self._fallback = with_float_products(self._statement)

    def _later_totals(self, root: PlanStep) -> Iterator[tuple[int, Total]]:
        """What a sum over each of the answer's amounts would be, with the amount's place."""
        own = trace(root, self.tables, self._shapes).found
        for place, (_, sql_type) in enumerate(self._described):
            if (name := sql_type.partition("(")[0]) in ("DECIMAL", *FLOATS):
                amount = Reference(SqlType(name), (), place)
                call = Aggregate(amount.type, (amount,), "sum", False, False, None, (), ())
                summed = Group((root,), 1, (call,), (), (call,), ())
                totals = trace(summed, self.tables, self._shapes).of(Total)
                yield from ((place, t) for t in totals if t.is_of_rows and t not in own)

    def _describe(self) -> list[tuple[str, str]]:
        """Some systems declare dates as date-times, so SQL such as `Due + 30` may say otherwise."""
        try:
            return self._statement.described()
        except duckdb.BinderException as error:
            first_error = error
        for table in self.tables.values():
            table.take_as_dates([n for n, kind in table.types.items() if kind == "TIMESTAMPTZ"])
        if not self._binds():
            raise first_error
        for table in self.tables.values():
            for name in sorted(table.taken_as_dates):
                table.take_as_dates(table.taken_as_dates - {name})
                if not self._binds():
                    table.take_as_dates(table.taken_as_dates | {name})
        return self._statement.described()

    def _binds(self) -> bool:
        with suppress(duckdb.Error):
            return bool(self._statement.described())
        return False

    def _execute(self, layout: output.Layout) -> Execution:
        with self._explaining():
            done = execute(self._statement, self._fallback, self.tables, layout.write)
        if any(table.conditions for table in self.tables.values()):
            # A condition on current_date may have picked the rows of another day.
            now = routing.conditions(self._statement, self._exact_plan, self.tables)
            if any(now.get(name, []) != table.conditions for name, table in self.tables.items()):
                problem = "The date changed while the rows were read."
                raise Failure(Code.SQL_FAILED, problem, "Ask again.")
        return done

    def _cautions(self, done: Execution) -> Iterator[Caveat]:
        """Warnings about how values were held, which the checks cannot see."""
        cautions = list(map(float_comparison_warning, done.compared_as_float))
        for name, table in self.tables.items():
            cautions += dates.cautions(
                table, self._read[name], done.plan, self._statement.time_zone
            )
        for caution in cautions:
            yield caution if len(self.tables) > 1 else replace(caution, table=None)

    def _columns_read(self, plan: PlanStep) -> dict[str, list[str]]:
        scans = [step for step in plan.steps() if isinstance(step, Scan)]
        if not scans or any(scan.table not in self.tables for scan in scans):
            raise invalid_sql(f"The SQL must read from {self._listed}, and from no other table.")
        read = {(scan.table, column) for scan in scans for column in scan.columns}
        return {
            name: [column for column in table.columns if (name, column) in read]
            for name, table in self.tables.items()
        }

    def _ranges(self, table: Table) -> dict[str, dict[str, str]]:
        periods = period_ranges(table, self._read[table.name])
        return table.date_ranges(self._dates(table)) | periods

    def _dates(self, table: Table) -> list[str]:
        """The date columns whose range the answer states."""
        mentioned = {*self._read[table.name], *columns_of(self._shapes[table.name].filter)}
        return [name for name in table.date_columns if name in mentioned]

    def _by_column(self, facts: Callable[[Table], Mapping[str, FactT]]) -> dict[str, FactT]:
        return {
            f"{name}.{column}" if len(self.tables) > 1 else column: fact
            for name, table in self.tables.items()
            for column, fact in facts(table).items()
        }

    @property
    def _listed(self) -> str:
        return ", ".join(f"`{name}`" for name in self.tables)

    def _binding_error(self, error: duckdb.Error) -> Failure:
        named = self._statement.names()
        if masked := self._by_column(
            lambda t: {c.name: c for c in t.schema.columns if c.masked and c.name.lower() in named}
        ):
            return Failure(
                Code.MASKED_COLUMN,
                f"A masked column cannot be used in SQL: {', '.join(masked)}.",
                "Ask without it. Only the administrator can unmask a column.",
                maskedColumns=list(masked),
            )
        types = self._by_column(Table.declared_types)
        tables = "tables are" if len(self.tables) > 1 else "table is"
        return invalid_sql(
            _message(error),
            f"Correct the SQL. The {tables} {self._listed}, with the columns in availableFields. "
            f"{spellings.advice(self._statement.text) or QUOTING}",
            availableFields=list(types),
            fieldTypes=types,
        )

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """For SQL that fails on the rows. A lack of memory is no fault of the SQL's."""
        try:
            yield
        except duckdb.OutOfMemoryException:
            raise
        except duckdb.Error as error:
            action = "Correct the SQL. fieldTypes has the types of the columns."
            if "Division by zero" in str(error):
                action = "Write the divisor as nullif(divisor, 0), so that such a quotient is null."
            types = self._by_column(lambda table: table.types)
            raise Failure(Code.SQL_FAILED, _message(error), action, fieldTypes=types) from None


def _message(error: duckdb.Error) -> str:
    text = _ADVICE_TO_SET.sub("", str(error).partition("\n\nLINE ")[0])
    return " ".join(text.split())[:_MAX_MESSAGE_CHARS]
