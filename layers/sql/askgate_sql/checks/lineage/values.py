"""What a value of a plan is made of, in terms of the tables' own rows and columns."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import Flag, auto

from askgate.odata.types import Kind
from askgate.tables.schema import Role
from askgate_sql.engine.quoting import quoted
from askgate_sql.engine.table import Table, TableColumn

# Gives what a piece of SQL is called one query further out.
Export = Callable[[str], str]

# Stands for a date or a period in SQL that is tried on a calendar instead of the rows.
MOMENT = '"askgate:moment"'

_ROW = ".rowid"
_ALIAS = re.compile(r'"askgate:\d+"')


@dataclass(frozen=True)
class Selection:
    """The rows of `source` that meet `conditions`, in `groups`. All three are SQL."""

    source: str = ""
    conditions: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()

    def where(self, *conditions: str) -> "Selection":
        return replace(self, conditions=(*self.conditions, *conditions))

    def by(self, *groups: str) -> "Selection":
        return replace(self, groups=(*self.groups, *groups))

    def with_column(self, column: TableColumn, row: str) -> tuple["Selection", str]:
        """These rows, with SQL for a column of the table row that `row` numbers."""
        if row.endswith(_ROW):
            return self, f"{row.removesuffix(_ROW)}.{quoted(column.name)}"
        alias = quoted(f"{column.table} at {row}")
        join = f" LEFT JOIN {quoted(column.table)} AS {alias} ON {alias}{_ROW} = {row}"
        source = self.source if join in self.source else self.source + join
        return replace(self, source=source), f"{alias}.{quoted(column.name)}"

    def with_identity(self, keys: Iterable[TableColumn], row: str) -> tuple["Selection", str]:
        """These rows, with SQL that is equal where that table row has the same `keys`."""
        rows, parts = self, []
        for key in keys:
            rows, sql = rows.with_column(key, row)
            parts.append(sql)
        return rows, f"hash({', '.join(parts) or 'NULL'})"

    @property
    def sql(self) -> str:
        """Its FROM and WHERE."""
        return f"FROM {self.source or '(SELECT 1)'} WHERE {' AND '.join(self.conditions) or 'TRUE'}"

    @property
    def grouping(self) -> str:
        return f"GROUP BY {', '.join(dict.fromkeys(self.groups)) or '()'}"


@dataclass(frozen=True, order=True)
class Cell:
    """A column in one reading of its table: `sql` is its value, and `row` numbers its row."""

    column: TableColumn
    row: str
    sql: str

    def exported(self, export: Export) -> "Cell":
        return Cell(self.column, export(self.row), export(self.sql))


class Trait(Flag):
    """What has happened to a term on its way."""

    NONE = 0
    TOTALLED = auto()
    AVERAGED = auto()
    # Divided by something that the SQL worked out, such as the number of an order's lines.
    SHARED = auto()
    # Multiplied by something that the SQL lists, such as rates in VALUES.
    RATED = auto()


@dataclass(frozen=True)
class Term:
    """One addend of a number: `weight`, times `factors`, over `divisors`.

    The weight is zero or null in rows where the term does not count, and `steering` are the
    columns that it depends on. `instance` is equal in two rows that hold copies of one value. In
    a total, the cells are those of one of the rows that were added. `merged` is the DISTINCT that
    the term has passed, with the term as it was there.
    """

    factors: tuple[Cell, ...] = ()
    divisors: tuple[Cell, ...] = ()
    weight: str = "1"
    instance: tuple[str, ...] = ()
    steering: frozenset[TableColumn] = frozenset()
    traits: Trait = Trait.NONE
    merged: "tuple[Selection, Term] | None" = None

    @property
    def cells(self) -> tuple[Cell, ...]:
        return (*self.factors, *self.divisors)

    @property
    def lead(self) -> Cell:
        """The factor that a warning names: the amount, if one of them is."""
        return min(self.factors, key=lambda c: (c.column.declared.role is not Role.MONEY, c))

    def counts(self, zeros_too: bool = False) -> str:
        """A test that the term adds something in a row."""
        test = "IS NOT NULL" if zeros_too else "<> 0"
        tests = [f"{self.weight} <> 0", *(f"{cell.sql} {test}" for cell in self.factors)]
        return f"({' AND '.join(tests)})"

    def exported(self, export: Export) -> "Term":
        return replace(
            self,
            factors=tuple(cell.exported(export) for cell in self.factors),
            divisors=tuple(cell.exported(export) for cell in self.divisors),
            weight=export(self.weight),
            instance=tuple(map(export, self.instance)),
        )


@dataclass(frozen=True)
class Week:
    """A week's number in a value: the `day` that it is taken from, as SQL, and its column."""

    column: TableColumn
    day: str


@dataclass(frozen=True)
class Value:
    """A value in a plan. `sql` computes it from its relation's rows, if it can be written.

    `columns` are all that it depends on, and `cells` those of its own row. `addends` make it up,
    if it is a number. `lost` are amounts that went into it in a way that cannot be followed.
    `texts` are its text, or the texts of its list, if the SQL gives them. `searched` is the list
    of an IN (SELECT), and `totalled` tells a value that many rows went into. `chosen` is
    the cell that a CASE gives wherever it does not give null.

    `dated` is its SQL over `MOMENT`, if one date or period alone decides it. An average of unequal
    values has their number as its `size`, and a distinct count has the list of its `members`.
    """

    sql: str | None = None
    columns: frozenset[TableColumn] = frozenset()
    cells: frozenset[Cell] = frozenset()
    addends: tuple[Term, ...] = ()
    lost: frozenset[TableColumn] = frozenset()
    texts: tuple[str, ...] = ()
    is_constant: bool = False
    is_zero: bool = False
    is_listed: bool = False
    totalled: bool = False
    week: Week | None = None
    has_calendar_year: bool = False
    chosen: Cell | None = None
    searched: "tuple[Value, Selection] | None" = None
    dated: str | None = None
    size: str | None = None
    members: str | None = None

    @classmethod
    def of_column(cls, column: TableColumn, alias: str) -> "Value":
        cell = Cell(column, row_of(alias), f"{alias}.{quoted(column.name)}")
        is_number = column.declared.kind in (Kind.DECIMAL, Kind.INTEGER)
        terms = (Term((cell,), instance=(cell.row,)),) if is_number else ()
        dated = MOMENT if is_dated(column) else None
        return cls(cell.sql, frozenset([column]), frozenset([cell]), terms, dated=dated)

    @property
    def terms(self) -> list[Term]:
        """The addends that come from a table."""
        return [term for term in self.addends if term.factors]

    @property
    def cell(self) -> Cell | None:
        """The cell, if this is nothing more."""
        return next((cell for cell in self.cells if cell.sql == self.sql), None)

    @property
    def amounts(self) -> frozenset[TableColumn]:
        """The decimal columns in it, followed or not."""
        columns = (cell.column for term in self.terms for cell in term.factors)
        return self.lost | {column for column in columns if column.declared.kind is Kind.DECIMAL}

    def exported(self, export: Export) -> "Value":
        return replace(
            self,
            sql=self.sql and export(self.sql),
            cells=frozenset(cell.exported(export) for cell in sorted(self.cells)),
            addends=tuple(term.exported(export) for term in self.addends),
            week=self.week and Week(self.week.column, export(self.week.day)),
            chosen=self.chosen and self.chosen.exported(export),
            is_constant=False,
            size=self.size and export(self.size),
            members=self.members and export(self.members),
        )


def row_of(alias: str) -> str:
    return alias + _ROW


def aliases_in(sql: str | None) -> set[str]:
    """The tables and subqueries that a piece of SQL reads."""
    return set(_ALIAS.findall(sql or ""))


def is_dated(column: TableColumn) -> bool:
    declared = column.declared
    return declared.kind in (Kind.DATE, Kind.DATETIME) or declared.role is Role.PERIOD


def keys_of(values: Iterable[Value]) -> tuple[str, ...]:
    return tuple(value.sql for value in values if value.sql and not value.is_constant)


def columns_in(values: Iterable[Value]) -> frozenset[TableColumn]:
    return frozenset().union(*(value.columns for value in values))


def declared_columns(table: Table) -> list[TableColumn]:
    """The masked ones come last, so that a check gives what it can before it gives up."""
    masked = (TableColumn(table.name, c.name, c) for c in table.schema.columns if c.masked)
    return [*table.columns.values(), *masked]
