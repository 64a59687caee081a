"""What the checks may ask of the rows: those that were loaded, and a few that were not."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from threading import Timer
from time import monotonic
from typing import Any

import duckdb

from askgate.caveats import Caveat, WarningCode
from askgate.odata.tree import Condition, columns_of
from askgate_sql.checks.lineage.uses import Uses
from askgate_sql.checks.lineage.values import Selection, Term, declared_columns
from askgate_sql.engine.messages import Failure, Probe, Probed, TableShape
from askgate_sql.engine.quoting import literal, quoted
from askgate_sql.engine.table import Table, TableColumn

Prober = Callable[[Probe], Probed]

# They often settle a question, which spares grouping all the rows.
FIRST_ROWS = 2000
_MOST_PROBES = 4
_SAMPLE_ROWS = 1000
_MOST_SECONDS = 5.0
_MOST_SHOWN = 6
_MOST_CHARS = 60
# Those of DuckDB's reserved words that a column may well be called.
_KEYWORDS = {
    *("case", "check", "column", "default", "desc", "end", "foreign", "from", "group", "in"),
    *("left", "limit", "offset", "order", "primary", "references", "right", "table", "to"),
}
_ASK_PLAINLY = (
    "Ask with plain joins, conditions and GROUP BY, or look at the rows for repeats, "
    "currencies, document types and spellings."
)


class Unchecked(Exception):
    """A check that could not be made. Its text says why."""

    def __init__(self, reason: str, remedy: str = _ASK_PLAINLY) -> None:
        super().__init__(reason)
        self.remedy = remedy


@dataclass(frozen=True)
class Finding:
    """A warning about a column, which `Caveat` explains. One is given for each code and column."""

    code: WarningCode
    column: TableColumn
    problem: str
    remedy: str
    proven: bool = False

    def caveat(self, names_table: bool) -> Caveat:
        table = self.column.table if names_table else None
        return Caveat(
            self.code, self.problem, self.remedy, self.column.name, table, proven=self.proven
        )


@dataclass(frozen=True)
class Sample:
    """Rows from a probe. `source` goes after FROM, and gives them their table's name."""

    source: str
    is_all: bool

    def added_to(self, table: Table) -> str:
        """A CTE that stands for the table, with these rows too."""
        return (
            f"{table.sql} AS (SELECT *, rowid FROM main.{table.sql} UNION ALL BY NAME "
            f"SELECT *, -1 - rowid AS rowid FROM {self.source})"
        )


class Evidence:
    """A question's `uses` of its tables, and the rows by which to judge them."""

    def __init__(
        self,
        database: duckdb.DuckDBPyConnection,
        tables: Mapping[str, Table],
        shapes: Mapping[str, TableShape],
        uses: Uses,
        prober: Prober,
    ) -> None:
        self._database, self._prober = database, prober
        self.tables, self.uses = tables, uses
        self.filters = {name: each.filter for name, each in shapes.items() if not each.is_fixed}
        self._samples: dict[object, Sample | None] = {}
        self._results: dict[str, list[tuple[Any, ...]]] = {}
        self._seconds_left = _MOST_SECONDS

    def type_of(self, column: TableColumn) -> str:
        return self.tables[column.table].types[column.name]

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        """An answer that is in hand must not be lost to the checks of a very large join."""
        if sql in self._results:
            return self._results[sql]
        too_slow = Unchecked("the checks ran out of time")
        if self._seconds_left <= 0:
            raise too_slow
        started, alarm = monotonic(), Timer(self._seconds_left, self._database.interrupt)
        alarm.start()
        try:
            return self._results.setdefault(sql, self._database.execute(sql).fetchall())
        except duckdb.InterruptException:
            raise too_slow from None
        except duckdb.Error as error:
            raise Unchecked("the checks could not run that part of the SQL") from error
        finally:
            alarm.cancel()
            self._seconds_left -= monotonic() - started

    def some_group(self, rows: Selection, having: str = "count(*) > 0") -> bool:
        """Whether any group of the rows meets `having`."""
        return bool(self.example(rows, "count(*)", having))

    def example(self, rows: Selection, shown: str, having: str = "count(*) > 0") -> tuple[Any, ...]:
        """The greatest values of `shown` among the groups that meet `having`, or nothing."""
        sql = f"SELECT {shown} {rows.sql} {rows.grouping} HAVING {having} ORDER BY ALL DESC LIMIT 1"
        return next(iter(self.rows(sql)), ())

    def repeats(self, rows: Selection, share: str = "1") -> int:
        """The size of a group of several rows whose shares add up to more than one, or else 0."""
        keys = "".join(f"{key} AS g{place}, " for place, key in enumerate(rows.groups))
        listed = f"SELECT {keys}{share} AS share {rows.sql}"
        for limit in (f"LIMIT {FIRST_ROWS}", ""):
            ((most, seen),) = self.rows(
                "SELECT max(size) FILTER (size > 1 AND shares > 1.000001), sum(size) FROM (SELECT "
                "* EXCLUDE (share), count(*) AS size, sum(share) AS shares "
                f"FROM ({listed} {limit}) GROUP BY ALL)"
            )
            if most or (seen or 0) < FIRST_ROWS:
                break
        return int(most or 0)

    def has_several_partners(self, partners: Selection) -> bool:
        """`partners` are grouped by what a join compares. A null matches nothing."""
        return bool(self.repeats(partners.where(*(f"{k} IS NOT NULL" for k in partners.groups))))

    def values(self, column: TableColumn, source: str = "") -> list[str]:
        """Each spelling that the column has in the loaded rows, or in those of a sample."""
        require_unmasked([column])
        # Without the collation this takes a third of the time.
        text = f'{column.sql}::VARCHAR COLLATE "binary"'
        found = self.rows(f"SELECT DISTINCT {text} FROM {source or quoted(column.table)}")
        return sorted(value for (value,) in found if value)

    def probe(
        self,
        columns: Sequence[TableColumn],
        condition: str = "",
        limit: int = _SAMPLE_ROWS,
        lifted: Iterable[str] = (),
    ) -> Sample | None:
        """Rows of one table, whatever `Table.conditions` hid, or None if they cannot be had.

        It costs a request, so a question has only a few. `Probe` explains the arguments.
        """
        table = self.tables[columns[0].table]
        names, unfiltered = table.sources(column.name for column in columns), sorted(lifted)
        key = (table.name, tuple(names), condition, limit, tuple(unfiltered))
        if key not in self._samples and len(self._samples) < _MOST_PROBES:
            self._samples[key] = self._sample(
                Probe(table.name, names, condition, limit, unfiltered)
            )
        return self._samples.get(key)

    def loaded(self, table: str) -> list[TableColumn]:
        own = self.tables[table]
        return [column for name, column in own.columns.items() if own.holds([name])]

    def narrowing(self, table: str) -> list[Condition]:
        """The caller's filter and the SQL's conditions, which kept rows from being loaded."""
        return list(filter(None, [self.filters.get(table), *self.tables[table].conditions]))

    def is_narrowed_by(self, column: TableColumn) -> bool:
        return any(column.declared.name in columns_of(c) for c in self.narrowing(column.table))

    def hidden_rows(
        self, by: TableColumn, tests: Iterable[str], columns: Sequence[TableColumn] = ()
    ) -> Sample:
        """Rows that meet `tests`, whatever a condition on `by` hid.

        Without `columns`, they are like the loaded rows, and meet the other conditions too.
        """
        name = by.declared.name
        conditions = () if columns else self.tables[by.table].conditions
        tests = [*tests, *(f"({each})" for each in conditions if name not in columns_of(each))]
        lifted = {name} & columns_of(self.filters.get(by.table))
        sample = self.probe(columns or self.loaded(by.table), " and ".join(tests), lifted=lifted)
        if sample is None:
            raise Unchecked(f"the rows that a condition on {by} hid could not be read")
        return sample

    def _sample(self, probe: Probe) -> Sample | None:
        reply, table = self._prober(probe), self.tables[probe.table]
        if reply.rows is None:
            return None
        try:
            copy = table.copy_with(f"askgate:probe {len(self._samples)}", reply.rows)
        except Failure:
            return None
        return Sample(f"{copy.sql} AS {table.sql}", reply.is_all)


def declared_column(table: Table, source_name: str | None) -> TableColumn | None:
    return next((c for c in declared_columns(table) if c.declared.name == source_name), None)


def require_unmasked(columns: Iterable[TableColumn]) -> None:
    for column in columns:
        if column.declared.masked:
            remedy = "Say so with the answer. Only the administrator can unmask a column."
            raise Unchecked(f"that needs {column}, which is masked", remedy)


def entries(
    rows: Selection, labelled: Sequence[tuple[Term, TableColumn, str]], zeros_too: bool = False
) -> Selection:
    """A row for each term that counts in each of `rows`: its `weight`, `amount` and `label`.

    Each term comes with the column that labels it, and SQL for that column's row.
    """
    parts: dict[str, list[str]] = {"weight": [], "amount": [], "label": []}
    for term, column, row in labelled:
        rows, label = rows.with_column(column, row)
        parts["weight"].append(f"CASE WHEN {term.counts(zeros_too)} THEN {term.weight} END::DOUBLE")
        parts["amount"].append(f"{term.lead.sql}::DOUBLE")
        parts["label"].append(f"{label}::VARCHAR")
    keys = {f"g{place}": key for place, key in enumerate(rows.groups)}
    fields = keys | {
        name: each[0] if len(each) == 1 else f"unnest([{', '.join(each)}])"
        for name, each in parts.items()
    }
    listed = ", ".join(f"{sql} AS {name}" for name, sql in fields.items())
    return Selection(f"(SELECT {listed} {rows.sql})", ("weight IS NOT NULL",), tuple(keys))


def several(keys: Iterable[str]) -> str:
    """A test that a group has several values of `keys`."""
    return f"({' OR '.join(f'min({key}) <> max({key})' for key in keys) or 'FALSE'})"


def shown(values: Iterable[object], word: str = "and") -> str:
    """Some values as SQL literals, for a sentence."""
    listed = [literal(str(value)[:_MOST_CHARS]) for value in values]
    if len(listed) > _MOST_SHOWN:
        return f"{', '.join(listed[:_MOST_SHOWN])} {word} {len(listed) - _MOST_SHOWN} more"
    return f" {word} ".join(filter(None, [", ".join(listed[:-1]), *listed[-1:]]))


def rows_counted(count: int) -> str:
    return f"{count} row{'s' * (count != 1)}"


def in_list(values: Iterable[str]) -> str:
    return f"({', '.join(map(literal, values))})"


def written(name: object) -> str:
    """A column's or a table's name as it goes into a remedy."""
    text = str(name)
    is_plain = text.isascii() and text.isidentifier() and text.lower() not in _KEYWORDS
    return text if is_plain else quoted(text)
