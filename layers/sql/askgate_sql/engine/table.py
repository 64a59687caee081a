"""A table in DuckDB. Its schema gives each column's type, and the rows only how many decimals."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import duckdb

from askgate.advice import Remedy
from askgate.codes import Code
from askgate.odata.literals import Literal
from askgate.odata.tree import Comparison, Condition, Junction
from askgate.odata.types import Kind
from askgate.tables.schema import Column, Schema
from askgate_sql.engine import open_files
from askgate_sql.engine.messages import Failure, SnapshotFile
from askgate_sql.engine.plan import ZONED
from askgate_sql.engine.quoting import folded, literal, quoted

MOST_DIGITS = 38
# The two tables in a snapshot's file. The second has each `StoredColumn.midnight_offset`.
STORED_TABLE, OFFSETS_TABLE = "askgate:rows", "askgate:offsets"
LEAST_SCALES = {Kind.DECIMAL: 2, Kind.INTEGER: 0}
# With fewer, DuckDB multiplies in 64 bits, which everyday amounts overflow.
_WHOLE_DIGITS = 19
_TYPES = {
    Kind.INTEGER: "BIGINT",
    Kind.DECIMAL: f"DECIMAL({_WHOLE_DIGITS + 2},2)",
    Kind.BOOLEAN: "BOOLEAN",
    Kind.DATE: "DATE",
    Kind.DATETIME: "TIMESTAMPTZ",
}
_KINDS = {name.partition("(")[0]: kind for kind, name in _TYPES.items()} | {"INTEGER": Kind.INTEGER}
_RANGE_FORMS = {
    "DATE": "{}::VARCHAR",
    "TIMESTAMP": "strftime({}, '%Y-%m-%dT%H:%M:%S')",
    "TIMESTAMPTZ": "strftime({} AT TIME ZONE 'UTC', '%Y-%m-%dT%H:%M:%SZ')",
}
_OPERATORS = {"eq": "=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}


@dataclass(frozen=True, order=True)
class TableColumn:
    """A column of one of the question's tables, by its name in SQL, which `str` gives."""

    table: str
    name: str
    declared: Column = field(compare=False)

    def __str__(self) -> str:
        return self.name

    @property
    def sql(self) -> str:
        return f"{quoted(self.table)}.{quoted(self.name)}"


@dataclass(frozen=True)
class StoredColumn:
    """A column of a snapshot's file.

    Where every date-time came as a midnight, `midnight_offset` is the greatest of their offsets
    from UTC, in minutes. With it, SQL can take them for the dates that they were sent as.
    """

    type: str
    midnight_offset: int | None

    @property
    def scale(self) -> int:
        return int(found[1]) if (found := re.search(r",(\d+)", self.type)) else 0


class Table:
    """A table that DuckDB has after `create` or `attach`. Its mappings take the names in SQL.

    `conditions` are the filters by which the SQL narrows it. `scales` has the decimals of each
    number, and `cut_dates` the date columns that came with times of day.
    """

    def __init__(self, database: duckdb.DuckDBPyConnection, name: str, schema: Schema) -> None:
        self._database = database
        self.name, self.sql, self.schema = name, quoted(name), schema
        self.columns = {
            sql_name: TableColumn(name, sql_name, schema_column)
            for sql_name, schema_column in sql_columns(schema).items()
        }
        self.conditions: list[Condition] = []
        self.cut_dates: list[str] = []
        self.scales: dict[str, int] = {}
        self._held = list(self.columns)
        self.taken_as_dates = set[str]()
        self.types = {name: sql_type(column.declared) for name, column in self.columns.items()}

    @classmethod
    def of_rows(cls, database: duckdb.DuckDBPyConnection, name: str, sql: str) -> "Table":
        """The rows of a SELECT of numbers, flags, dates and text."""
        database.execute(f"CREATE OR REPLACE TABLE {quoted(name)} AS {sql}")
        types = {row[0]: row[1] for row in database.execute(f"DESCRIBE {quoted(name)}").fetchall()}
        kinds = {
            column: _KINDS.get(t.partition("(")[0], Kind.STRING) for column, t in types.items()
        }
        table = cls(database, name, Schema(tuple(map(Column, kinds, kinds.values()))))
        table.types = types
        return table

    @property
    def date_columns(self) -> list[str]:
        dates = (Kind.DATE, Kind.DATETIME)
        return [name for name, column in self.columns.items() if column.declared.kind in dates]

    def column_for(self, source_name: str | None) -> TableColumn | None:
        """The column that the schema calls so, unless it is masked."""
        return next((c for c in self.columns.values() if c.declared.name == source_name), None)

    def sources(self, names: Iterable[str]) -> list[str]:
        return [self.columns[name].declared.name for name in dict.fromkeys(names)]

    def holds(self, names: Iterable[str]) -> bool:
        return set(names) <= set(self._held)

    def declared_types(self) -> dict[str, str]:
        return {name: column.declared.kind.value for name, column in self.columns.items()}

    def take_as_dates(self, names: Collection[str]) -> None:
        """Start empty, with these date-time columns as dates."""
        self.taken_as_dates = set(names)
        self.types = {name: sql_type(column.declared) for name, column in self.columns.items()}
        self.types |= dict.fromkeys(names, "DATE")
        self.create(self.columns)

    def create(self, names: Iterable[str]) -> None:
        fields = (f"{quoted(name)} {self.types[name]}" for name in names)
        self._database.execute(f"CREATE OR REPLACE TABLE {self.sql} ({', '.join(fields)})")

    def attach(self, snapshot: SnapshotFile, *, with_all_columns: bool) -> None:
        """Take a snapshot's rows. Whatever is changed in them stays in memory.

        SQL that counts columns needs `with_all_columns`, which gives nulls for those not read.
        """
        catalog, execute = f"snapshot{snapshot.descriptor}", self._database.execute
        path = literal(open_files.path_of(snapshot.descriptor))
        execute(f"ATTACH {path} AS {catalog} (RECOVERY_MODE no_wal_writes)")
        # Closing any descriptor ends DuckDB's lock, which would keep the function from reading.
        os.close(os.dup(snapshot.descriptor))
        source = f"{catalog}.{quoted(STORED_TABLE)}"
        stored = stored_columns(self._database, catalog)
        self._held = [n for n, c in self.columns.items() if c.declared.name in snapshot.columns]
        self.types |= {name: stored[name].type for name in self._held}
        if with_all_columns and list(stored) != list(self.columns):
            self.create(self.columns)
            held = ", ".join(map(quoted, self._held))
            execute(f"INSERT INTO {self.sql} BY NAME SELECT {held} FROM {source}; DETACH {catalog}")
        else:
            (searched,) = self.one("SELECT current_setting('search_path')")
            execute(f"DROP TABLE IF EXISTS {self.sql}; ALTER TABLE {source} RENAME TO {self.sql}")
            execute(f"SET search_path = '{searched or 'memory.main'},{catalog}.main'")
        for name in self._held:
            if self.columns[name].declared.kind in LEAST_SCALES:
                self.scales[name] = stored[name].scale
            elif name in self.taken_as_dates:
                shift = (stored[name].midnight_offset or 0) * 60_000_000
                kind = "TIMESTAMP" if stored[name].midnight_offset is None else "DATE"
                self.retype(name, kind, f"make_timestamp(epoch_us({quoted(name)}) + {shift})")
        self._apply_conditions()
        self._cut_times()

    def drop_trailing_zeros(self) -> None:
        """Give each number the decimals that its values need, and a decimal at least its cents."""
        for name, scale in self.scales.items():
            needed = LEAST_SCALES[self.columns[name].declared.kind]
            if scale > needed:
                decimals = f"length(rtrim(split_part({quoted(name)}::VARCHAR, '.', 2), '0'))"
                (needed,) = self.one(f"SELECT greatest(max({decimals}), {needed}) FROM {self.sql}")
            if needed != scale:
                self.rescale(name, needed)

    def copy_with(self, name: str, snapshot: SnapshotFile) -> "Table":
        """Another table of the same schema, with these rows."""
        copy = Table(self._database, name, self.schema)
        copy.attach(snapshot, with_all_columns=True)
        return copy

    def one(self, sql: str) -> tuple[Any, ...]:
        (row,) = self._database.execute(sql).fetchall()
        return row

    def date_ranges(self, names: Sequence[str]) -> dict[str, dict[str, str]]:
        ranges = {}
        for name in names:
            form = _RANGE_FORMS[self.types[name]]
            ends = (form.format(f"{end}({quoted(name)})") for end in ("min", "max"))
            first, last = self.one(f"SELECT {', '.join(ends)} FROM {self.sql}")
            if first:
                ranges[name] = {"from": first, "to": last}
        return ranges

    def null_counts(self, names: Sequence[str]) -> dict[str, int]:
        counts = ", ".join(["count(*)", *(f"count({quoted(name)})" for name in names)])
        total, *filled = self.one(f"SELECT {counts} FROM {self.sql}")
        return {name: total - n for name, n in zip(names, filled, strict=True) if n < total}

    def rescale(self, name: str, scale: int, *, widest: bool = False) -> None:
        widest = widest or is_widest(self.types[name])
        width = MOST_DIGITS if widest else min(_WHOLE_DIGITS + scale, MOST_DIGITS)
        whole = "HUGEINT" if widest else "BIGINT"
        is_whole = self.columns[name].declared.kind is Kind.INTEGER and not scale
        self.retype(name, whole if is_whole else f"DECIMAL({width},{scale})")
        self.scales[name] = scale

    def retype(self, name: str, kind: str, value: str = "") -> None:
        if kind == self.types[name] and not value:
            return
        using = f"USING ({value or quoted(name)})::{kind}"
        try:
            self._database.execute(
                f"ALTER TABLE {self.sql} ALTER {quoted(name)} TYPE {kind} {using}"
            )
        except duckdb.OutOfMemoryException:
            raise
        except duckdb.Error as error:
            raise unusable_value(error) from None
        self.types[name] = kind

    def _apply_conditions(self) -> None:
        """Drop the rows that fail `conditions`, and every trace that they were ever there."""
        if self.conditions:
            needed = " AND ".join(map(_as_sql, self.conditions))
            self._database.execute(f"DELETE FROM {self.sql} WHERE ({needed}) IS NOT TRUE")
            self.drop_trailing_zeros()

    def _cut_times(self) -> None:
        for name in self._held:
            is_date = name in self.taken_as_dates or not self.columns[name].declared.wall_clock
            if is_date and self.types[name] == "TIMESTAMP":
                if self.one(f"SELECT bool_or({quoted(name)}::TIME > '00:00') FROM {self.sql}")[0]:
                    self.cut_dates.append(name)
                self.retype(name, "DATE")


def sql_type(column: Column) -> str:
    return "TIMESTAMP" if column.wall_clock else _TYPES.get(column.kind, "VARCHAR")


def is_widest(number_type: str) -> bool:
    return number_type.startswith((f"DECIMAL({MOST_DIGITS},", "HUGEINT"))


def sql_columns(schema: Schema) -> dict[str, Column]:
    """SQL ignores case, so names that differ only in case are numbered, and none is mistaken."""
    spellings = Counter(folded(column.name) for column in schema.unmasked)
    return {
        column.name if spellings[folded(column.name)] == 1 else f"{column.name}#{place}": column
        for place, column in enumerate(schema.unmasked, 1)
    }


def stored_columns(database: duckdb.DuckDBPyConnection, catalog: str) -> dict[str, StoredColumn]:
    rows = database.sql(f"FROM {catalog}.{quoted(STORED_TABLE)}")
    types = dict(zip(rows.columns, map(str, rows.types), strict=True))
    listed = f"FROM {catalog}.{quoted(OFFSETS_TABLE)}"
    offsets = dict(database.execute(listed).fetchall()) if ZONED in types.values() else {}
    return {
        name: StoredColumn(kind.replace(ZONED, "TIMESTAMPTZ"), offsets.get(name))
        for name, kind in types.items()
    }


def unusable_value(error: duckdb.Error) -> Failure:
    return Failure(
        Code.UNUSABLE_VALUE,
        "The system sent a value that is not of its column's type, or that needs more than "
        f"{MOST_DIGITS} digits: {str(error).splitlines()[0][:200]}.",
        "Filter out that row, or ask without its column.",
        Remedy("If the table was just edited, call {clear_tool}."),
    )


def _as_sql(condition: Condition) -> str:
    if isinstance(condition, Junction):
        return f"({f' {condition.word} '.join(map(_as_sql, condition.conditions))})"
    assert isinstance(condition, Comparison)
    value = condition.operand
    assert isinstance(value, Literal)
    operand = value.text if value.kind in LEAST_SCALES else literal(value.text)
    return f"{quoted(condition.field.column)} {_OPERATORS[condition.operator]} {operand}"
