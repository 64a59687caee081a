"""Typing rows into a snapshot's file, a few at a time."""

import asyncio
import os
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from sys import maxsize
from typing import IO, Any, TypeVar

from askgate.odata.matching import verdicts
from askgate.odata.tree import Condition, columns_of
from askgate.odata.types import Kind
from askgate.tables.schema import Schema
from askgate_sql.engine import table as tables
from askgate_sql.engine.quoting import quoted
from askgate_sql.engine.table import LEAST_SCALES, StoredColumn, Table
from askgate_sql.snapshots import files, json_arrays
from askgate_sql.snapshots.files import ROWS, refusing

# Rows wait in memory until they amount to this much, so that little is left to write at the end.
_WAITING_BYTES = 4_000_000
# Another snapshot is copied in pieces of this size. Each value takes 16 bytes beside its text.
_PIECE_BYTES, _VALUE_BYTES = 24_000_000, 16
_ROW, _LENGTH = quoted("askgate:row"), "coalesce(strlen({}), 0)"

T = TypeVar("T")


class Builder:
    """One snapshot in the making. After `finish`, its `file` is ready until `close`.

    A `file` that it is given stays open, and may already hold a snapshot, which then grows.
    A column is widened as far as its values need, so that typing changes none of them.
    """

    def __init__(
        self, schema: Schema, columns: Collection[str], file: IO[bytes] | None = None
    ) -> None:
        self._thread, self._opened = ThreadPoolExecutor(1), ExitStack()
        self._last: Future[Any] | None = None
        self.file = file or self._opened.enter_context(files.new_file())
        has_rows = self.file.seek(0, os.SEEK_END) > 0
        self._database = self._opened.enter_context(closing(files.connect()))
        self._writing = self._opened.enter_context(ExitStack())
        catalog = self._writing.enter_context(files.writing(self._database, self.file))
        self._table = table = Table(self._database, tables.STORED_TABLE, schema)
        self._names = {c.declared.name: name for name, c in table.columns.items()}
        self._held = [name for source, name in self._names.items() if source in columns]
        # The date-times that were all midnights so far, with the offsets that they came in.
        self._midnights = {n: set[int]() for n in self._held if table.types[n] == "TIMESTAMPTZ"}
        self.rows = self._waiting_bytes = 0
        self._is_finished = self._is_closing = False
        if has_rows:
            for name, stored in tables.stored_columns(self._database, catalog).items():
                table.types[name] = stored.type
                self._widen(name, stored)
            (self.rows,) = table.one(f"SELECT count(*) FROM {ROWS}")
        else:
            table.create(self._held)

    async def start(self, step: Callable[..., T], *arguments: object) -> Future[T]:
        """Run one of its methods in its own thread, once the one before has ended."""
        if self._last:
            await asyncio.shield(asyncio.wrap_future(self._last))
        self._last = started = self._thread.submit(step, *arguments)
        return started

    async def run(self, step: Callable[..., T], *arguments: object) -> T:
        return await asyncio.shield(asyncio.wrap_future(await self.start(step, *arguments)))

    @refusing()
    def add(self, arrays: Mapping[str, bytes]) -> None:
        """Some rows, as a JSON array for each column by the source's name for it."""
        page = {self._names[source]: array for source, array in arrays.items()}
        texts = [self._admitted(name, page[name]) for name in self._held]
        try:
            self._insert(texts)
        except files.UNFIT:
            for name, scale in self._table.scales.items():
                if "DECIMAL" in self._table.types[name] or re.search(rb"\d{19}", page[name]):
                    self._table.rescale(name, scale, widest=True)
            self._insert(texts)

    @refusing()
    def append(self, file: IO[bytes], where: Condition | None = None, most: int = maxsize) -> bool:
        """Add another snapshot's rows, up to `most` in all, but none that fails `where`.

        Returns False if only the system's own collation could judge one of them.
        """
        with files.attached(self._database, file) as catalog:
            source, stored = f"{catalog}.{ROWS}", tables.stored_columns(self._database, catalog)
            texts = (quoted(name) for name in self._held if self._table.types[name] == "VARCHAR")
            size = " + ".join([str(_VALUE_BYTES * len(self._held)), *map(_LENGTH.format, texts)])
            count, row_bytes = self._table.one(f"SELECT count(*), avg({size}) FROM {source}")
            for name in self._held if count else ():
                self._widen(name, stored[name])
            is_decided, step = True, int(_PIECE_BYTES / (row_bytes or 1)) + 1
            for start in range(0, count, step):
                some = f"(SELECT rowid AS {_ROW}, * FROM {source} WHERE rowid >= {start} "
                some += f"AND rowid < {start + step})"
                if where:
                    some, is_judged = self._matching(some, where, stored)
                    is_decided &= is_judged
                selected = f"SELECT {', '.join(map(quoted, self._held))} FROM {some}"
                (added,) = self._table.one(
                    f"INSERT INTO {ROWS} {selected} LIMIT {most - self.rows}"
                )
                self._count(added, int(added * row_bytes) + 1)
                if self.rows == most:
                    break
        return is_decided

    @refusing()
    def finish(self) -> IO[bytes]:
        if self._is_finished:
            return self.file
        names, offsets = list(self._midnights), [max(o or [0]) for o in self._midnights.values()]
        self._database.execute(
            f"CREATE OR REPLACE TABLE {quoted(tables.OFFSETS_TABLE)} AS "
            "SELECT unnest(?::VARCHAR[]), unnest(?::INTEGER[])",
            [names, offsets],
        )
        self._database.execute("CHECKPOINT")
        self._writing.close()
        self._is_finished = True
        return self.file

    def close(self) -> None:
        self._is_closing = True
        self._database.interrupt()
        self._thread.shutdown(cancel_futures=True)
        self._opened.close()

    def _admitted(self, name: str, array: bytes) -> str:
        table, kind = self._table, self._table.columns[name].declared.kind
        if table.types[name] != "VARCHAR":
            array = array.replace(b'""', b"null")
        if kind in LEAST_SCALES:
            table.rescale(name, json_arrays.most_decimals(array, table.scales.get(name, 0)))
        elif kind is Kind.DATE and json_arrays.has_time_of_day(array):
            table.retype(name, "TIMESTAMP")
        elif table.types[name] == "TIMESTAMPTZ":
            array = json_arrays.with_offsets(array)
            if name in self._midnights and json_arrays.has_time_of_day(array):
                del self._midnights[name]
            elif name in self._midnights:
                self._midnights[name] |= json_arrays.offsets(array)
        return array.decode()

    def _widen(self, name: str, other: StoredColumn) -> None:
        table = self._table
        if table.columns[name].declared.kind in LEAST_SCALES:
            scale = max(other.scale, table.scales.get(name, 0))
            table.rescale(name, scale, widest=tables.is_widest(other.type))
        elif other.type == "TIMESTAMP":
            table.retype(name, other.type)
        elif other.midnight_offset is None:
            self._midnights.pop(name, None)
        elif name in self._midnights:
            self._midnights[name].add(other.midnight_offset)

    def _insert(self, texts: Sequence[str]) -> None:
        values = (
            f"""unnest(from_json_strict(col{place}, '["{self._table.types[name]}"]'))"""
            for place, name in enumerate(self._held)
        )
        # VALUES would copy each array once more.
        arrays = ", ".join(f"? AS col{place}" for place in range(len(texts)))
        sql = f"INSERT INTO {ROWS} SELECT {', '.join(values)} FROM (SELECT {arrays})"
        ((count,),) = self._database.execute(sql, texts).fetchall()
        self._count(count, sum(map(len, texts)) + count * len(texts) * _VALUE_BYTES)

    def _matching(
        self, rows: str, where: Condition, stored: Mapping[str, StoredColumn]
    ) -> tuple[str, bool]:
        """Each combination of the filter's columns is judged once, by one row that has it."""
        names = {source: self._names[source] for source in columns_of(where)}
        sent = ", ".join(files.as_sent(name, stored[name].type) for name in names.values())
        found = self._database.execute(f"SELECT min({_ROW}), {sent} FROM {rows} GROUP BY ALL")
        places, *values = zip(*found.fetchall(), strict=True)
        judged = verdicts(where, dict(zip(names, values, strict=True)), len(places))
        passed = [row for row, verdict in zip(places, judged, strict=True) if verdict is not False]
        examples = f"(FROM {rows} WHERE {_ROW} IN (SELECT unnest('{passed}'::BIGINT[])))"
        same = (f"a.{name} IS NOT DISTINCT FROM b.{name}" for name in map(quoted, names.values()))
        matching = f"(FROM {rows} a SEMI JOIN {examples} b ON {' AND '.join(same)} ORDER BY {_ROW})"
        return matching, None not in judged

    def _count(self, rows: int, size_bytes: int) -> None:
        if self._is_closing:
            raise asyncio.CancelledError
        self.rows += rows
        self._waiting_bytes += size_bytes
        if self._waiting_bytes >= _WAITING_BYTES:
            self._database.execute("CHECKPOINT")
            self._waiting_bytes = 0
