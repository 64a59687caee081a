"""Snapshots' files in the function's own DuckDB, which runs no caller's SQL.

On Linux no file has a name. So its rows leave the disk when it is closed or the process is killed.
"""

import errno
import os
import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory, TemporaryFile
from typing import IO, Any

import duckdb

from askgate.advice import Remedy
from askgate.codes import Code
from askgate.errors import NOT_AN_EMPTY_RESULT, Refusal
from askgate_sql.engine import open_files
from askgate_sql.engine.containment import open_database
from askgate_sql.engine.messages import Failure
from askgate_sql.engine.process import refusal_of
from askgate_sql.engine.quoting import literal, quoted
from askgate_sql.engine.table import STORED_TABLE, unusable_value
from askgate_sql.settings import function_megabytes

ROWS = quoted(STORED_TABLE)
UNFIT = (duckdb.ConversionException, duckdb.InvalidInputException)
_LEAST_MEGABYTES = 128
# The smallest blocks in which DuckDB compresses wide decimals, as every amount is.
_BLOCK_BYTES = 131_072
_AS_SENT = {
    "DATE": "{}::VARCHAR",
    "TIMESTAMP": "replace({}::VARCHAR, ' ', 'T')",
    "TIMESTAMPTZ": "replace(make_timestamp(epoch_us({}))::VARCHAR, ' ', 'T') || 'Z'",
}


def new_file() -> IO[bytes]:
    if open_files.NAMED_IN:
        open_files.NAMED_IN.mkdir(mode=0o700, exist_ok=True)
        return NamedTemporaryFile(dir=open_files.NAMED_IN)
    # While its folder exists, DuckDB follows a descriptor's link to a name that the file lacks.
    with TemporaryDirectory() as folder:
        return TemporaryFile(dir=folder)


def connect() -> duckdb.DuckDBPyConnection:
    return _database(function_megabytes()).cursor()


@cache
def _database(megabytes: int) -> duckdb.DuckDBPyConnection:
    database = open_database()
    settings = {
        "memory_limit": f"{max(megabytes // 5, _LEAST_MEGABYTES)}MiB",
        "threads": 2,
        "default_collation": "",
        "TimeZone": "UTC",
        "fsync_mode": "NONE",
        # Otherwise each checkpoint would write the rows before it again.
        "max_vacuum_tasks": 0,
    }
    for name, value in settings.items():
        database.execute(f"SET GLOBAL {name} = '{value}'")
    return database


@contextmanager
def attached(database: duckdb.DuckDBPyConnection, file: IO[bytes]) -> Iterator[str]:
    """Gives the name of the file's catalog."""
    # A descriptor of its own gives it a path of its own.
    with os.fdopen(os.dup(file.fileno()), "rb") as own:
        catalog, path = f"file{own.fileno()}", open_files.path_of(own.fileno())
        database.execute(f"ATTACH {literal(path)} AS {catalog} (READ_ONLY)")
        try:
            yield catalog
        finally:
            database.execute(f"DETACH {catalog}")


@contextmanager
def writing(database: duckdb.DuckDBPyConnection, file: IO[bytes]) -> Iterator[str]:
    """Makes the file's catalog the current one, and gives its name. The file may be empty."""
    if not file.seek(0, os.SEEK_END):
        file.write(_empty_database())
        file.flush()
    # DuckDB needs a folder for its log, which holds no rows in this mode.
    with TemporaryDirectory() as folder:
        catalog, link = f"new{secrets.token_hex(8)}", Path(folder, "snapshot")
        link.symlink_to(open_files.path_of(file.fileno()))
        database.execute(
            f"ATTACH {literal(link)} AS {catalog} (RECOVERY_MODE no_wal_writes); USE {catalog}"
        )
        try:
            yield catalog
        finally:
            database.execute(f"USE memory; DETACH {catalog}")


@cache
def _empty_database() -> bytes:
    with TemporaryDirectory() as folder, closing(connect()) as database:
        catalog, path = f"new{secrets.token_hex(8)}", Path(folder, "empty")
        database.execute(
            f"ATTACH {literal(path)} AS {catalog} (BLOCK_SIZE {_BLOCK_BYTES}); DETACH {catalog}"
        )
        return path.read_bytes()


def values_of(file: IO[bytes], expression: str, start: int, count: int) -> list[Any]:
    """The values of an SQL expression in `count` of a snapshot's rows."""
    with refusing(), closing(connect()) as database, attached(database, file) as catalog:
        sql = f"SELECT {expression} FROM {catalog}.{ROWS} WHERE rowid >= ? AND rowid < ?"
        return [value for (value,) in database.execute(sql, [start, start + count]).fetchall()]


def as_sent(name: str, sql_type: str) -> str:
    """SQL for a column's values as a `Batch` holds them."""
    return _AS_SENT.get(sql_type, "{}").format(quoted(name))


@contextmanager
def refusing() -> Iterator[None]:
    try:
        yield
    except Failure as failure:
        raise refusal_of(failure.reply) from None
    except UNFIT as error:
        raise refusal_of(unusable_value(error).reply) from None
    except (duckdb.Error, OSError) as error:
        if os.strerror(errno.ENOSPC) in str(error):
            raise too_much("The rows do not fit on the function's disk") from None
        if isinstance(error, duckdb.OutOfMemoryException) or "failed to allocate" in str(error):
            raise too_much(f"The rows do not fit in {function_megabytes():,} MB") from None
        raise


def too_much(what: str) -> Refusal:
    return Refusal(
        Code.TOO_MANY_ROWS,
        f"{what}, so one question cannot read them. {NOT_AN_EMPTY_RESULT}",
        Remedy("Narrow {filter}, for example to one year or branch at a time."),
    )
