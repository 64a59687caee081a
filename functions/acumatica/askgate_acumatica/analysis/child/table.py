"""The table `inquiry`. Rows arrive as text, and get their types once all of them are known."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import duckdb

from askgate_acumatica.analysis.child.syntax import quoted
from askgate_acumatica.analysis.messages import TABLE, Failure, Load
from askgate_acumatica.columns import Column, Kind

# Below this width DuckDB multiplies in 64 bits, which everyday amounts overflow.
_LEAST_WIDTH, _MOST_WIDTH = 19, 38
_NUMBERS, _DATES = (Kind.DECIMAL, Kind.INTEGER), (Kind.DATE, Kind.DATETIME)
_TYPES = {
    Kind.INTEGER: "BIGINT",
    Kind.DECIMAL: f"DECIMAL({_LEAST_WIDTH},2)",
    Kind.BOOLEAN: "BOOLEAN",
    Kind.DATE: "DATE",
    Kind.DATETIME: "TIMESTAMPTZ",
}
_BLANKS = " \t\r\n\u00a0"
_STAGED = "staged"


class Table:
    """`columns` and `types` are keyed by the names in SQL."""

    def __init__(self, database: duckdb.DuckDBPyConnection, columns: Sequence[Column]) -> None:
        self._database = database
        self._loaded: list[str] = []
        self.columns = dict(zip(_sql_names(columns), columns, strict=True))
        self.types: dict[str, str] = {}

    @property
    def date_columns(self) -> list[str]:
        return [name for name, column in self.columns.items() if column.kind in _DATES]

    def sources(self, names: Iterable[str]) -> list[str]:
        return [self.columns[name].name for name in dict.fromkeys(names)]

    def holds(self, names: Iterable[str]) -> bool:
        return not self._loaded or set(names) <= set(self._loaded)

    def declared_types(self) -> dict[str, str]:
        return {name: column.kind.value for name, column in self.columns.items()}

    def create_empty(self, dates_only: bool) -> None:
        types = _TYPES | ({Kind.DATETIME: "DATE"} if dates_only else {})
        self.types = {name: types.get(c.kind, "VARCHAR") for name, c in self.columns.items()}
        self._create("LIMIT 0")

    def stage(self, page: Load) -> None:
        if not self._loaded:
            by_source = {column.name: name for name, column in self.columns.items()}
            self._loaded = [by_source[source] for source in page.names]
            fields = ", ".join(f"{quoted(name)} VARCHAR" for name in self._loaded)
            self._database.execute(f"CREATE TABLE {_STAGED} ({fields})")
        arrays = ", ".join(["""unnest(from_json(?, '["VARCHAR"]'))"""] * len(page.arrays))
        texts = [array.decode() for array in page.arrays]
        self._database.execute(f"INSERT INTO {_STAGED} SELECT {arrays}", texts)

    def fill(self) -> None:
        if not self._loaded:
            return
        try:
            for name in self._loaded:
                if self.columns[name].kind in _NUMBERS:
                    self.types[name] = self._number_type(name)
                elif self.columns[name].kind in _DATES:
                    self.types[name] = self._date_type(name)
            self._create(f"FROM {_STAGED}")
        except duckdb.ConversionException as error:
            raise Failure(
                "upstream_bad_reply",
                f"Acumatica sent a value that is not of its column's type: {error}".split("\n")[0],
                "Call acumatica_clear_cache and try once more. Then tell the administrator.",
            ) from None
        self._database.execute(f"DROP TABLE {_STAGED}")

    def one(self, sql: str) -> tuple[Any, ...]:
        (row,) = self._database.execute(sql).fetchall()
        return row

    def date_ranges(self, names: Sequence[str]) -> dict[str, dict[str, str]]:
        ranges = {}
        for name in names:
            form = "%Y-%m-%d" if self.types[name] == "DATE" else "%Y-%m-%dT%H:%M:%SZ"
            ends = (f"strftime({end}({quoted(name)}), '{form}')" for end in ("min", "max"))
            first, last = self.one(f"SELECT {', '.join(ends)} FROM {TABLE}")
            if first:
                ranges[name] = {"from": first, "to": last}
        return ranges

    def null_counts(self, names: Sequence[str]) -> dict[str, int]:
        counts = ", ".join(["count(*)", *(f"count({quoted(name)})" for name in names)])
        total, *filled = self.one(f"SELECT {counts} FROM {TABLE}")
        return {name: total - n for name, n in zip(names, filled, strict=True) if n < total}

    def _create(self, source: str) -> None:
        fields = ", ".join(f"{quoted(name)} {kind}" for name, kind in self.types.items())
        values = ", ".join(map(self._value, self.types))
        self._database.execute(
            f"CREATE OR REPLACE TABLE {TABLE} ({fields}); "
            f"INSERT INTO {TABLE} SELECT {values} {source}"
        )

    def _value(self, name: str) -> str:
        if name not in self._loaded:
            return "NULL"
        if self.types[name] == "VARCHAR":
            return f"trim({quoted(name)}, '{_BLANKS}')"
        # A TIMESTAMP is read faster than a TIMESTAMPTZ, and also moves an offset to UTC.
        return _unless_blank(name) + ("::TIMESTAMP" if self.columns[name].kind in _DATES else "")

    def _number_type(self, name: str) -> str:
        """As many decimals as any value has, so that loading rounds nothing."""
        value = _unless_blank(name)
        decimals = "length(split_part({}, '.', 2))"
        scientific = (
            decimals.format(f"split_part(upper({value}), 'E', 1)")
            + f" - split_part(upper({value}), 'E', 2)::INTEGER"
        )
        most_decimals, largest = self.one(
            f"SELECT max(CASE WHEN contains({value}, 'E') OR contains({value}, 'e') "
            f"THEN {scientific} ELSE {decimals.format(f'trim({value})')} END), "
            f"max(abs({value}::DOUBLE)) FROM {_STAGED}"
        )
        scale, digits = max(most_decimals or 0, 0), len(f"{largest or 0:.0f}")
        if self.columns[name].kind is Kind.INTEGER and not scale:
            return "BIGINT"
        if digits + scale > _MOST_WIDTH:
            raise Failure(
                "number_out_of_range",
                f"The values of {name} need more than {_MOST_WIDTH} digits to be held exactly.",
                "Filter out the rows with extreme values, or ask without this column.",
            )
        return f"DECIMAL({max(_LEAST_WIDTH, digits + scale)},{scale})"

    def _date_type(self, name: str) -> str:
        time = f"{_unless_blank(name)}::TIMESTAMP::TIME"
        (has_times,) = self.one(f"SELECT bool_or({time} <> TIME '00:00:00') FROM {_STAGED}")
        return {True: "TIMESTAMPTZ", False: "DATE", None: self.types[name]}[has_times]


def _unless_blank(name: str) -> str:
    return f"nullif({quoted(name)}, '')"


def _sql_names(columns: Sequence[Column]) -> list[str]:
    """SQL ignores case, so names that differ only in case are numbered, and none is mistaken."""
    spellings = Counter(column.name.lower() for column in columns)
    return [
        column.name if spellings[column.name.lower()] == 1 else f"{column.name}#{place}"
        for place, column in enumerate(columns, 1)
    ]
