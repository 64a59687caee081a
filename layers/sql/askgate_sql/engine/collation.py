"""How texts are compared. Letter case never counts, and accents count if they do in the system."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import duckdb

from askgate_sql.engine.table import Table

PLAIN = "nocase"
_WITHOUT_ACCENTS = "nocase.noaccent"
# The same texts are equal as with PLAIN, but É sorts beside E. It is much slower.
_ALPHABETICAL = "nocase.en"
# What each database was last set to. Asking it would take a statement each time.
_in_force: dict[duckdb.DuckDBPyConnection, str] = {}


def follow_system(database: duckdb.DuckDBPyConnection, tables: Mapping[str, Table]) -> None:
    """So that a WHERE finds the rows that the same filter would."""
    columns = (column for table in tables.values() for column in table.schema.columns)
    _set(database, _WITHOUT_ACCENTS if any(c.ignores_accents for c in columns) else PLAIN)


def sort_accents(database: duckdb.DuckDBPyConnection, table: Table, names: Sequence[str]) -> None:
    """Call it for the loaded columns that the SQL reads."""
    texts = [table.columns[name].sql for name in names if table.types[name] == "VARCHAR"]
    if texts and _current(database) == PLAIN:
        tests = " OR ".join(map(is_beyond_ascii, texts))
        if database.execute(f"SELECT 1 FROM {table.sql} WHERE {tests} LIMIT 1").fetchall():
            _set(database, _ALPHABETICAL)


def is_beyond_ascii(text: str) -> str:
    return f"strlen({text}) <> length({text})"


def ignores_accents(database: duckdb.DuckDBPyConnection) -> bool:
    return _current(database) == _WITHOUT_ACCENTS


@contextmanager
def plain(database: duckdb.DuckDBPyConnection) -> Iterator[None]:
    """A plan that is made meanwhile shows each comparison of texts in one way, as lower()."""
    current = _current(database)
    _set(database, PLAIN)
    try:
        yield
    finally:
        _set(database, current)


def _current(database: duckdb.DuckDBPyConnection) -> str:
    return _in_force.get(database, PLAIN)


def _set(database: duckdb.DuckDBPyConnection, name: str) -> None:
    if name != _current(database):
        database.execute(f"SET default_collation = '{name}'")
        _in_force[database] = name
