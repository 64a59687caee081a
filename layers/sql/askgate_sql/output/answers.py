"""A finished answer: as rows that fit the size limit, as a file, or as a dataset."""

import asyncio
import io
import re
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from typing import IO, Any

import msgspec

from askgate import clock, exactjson
from askgate.advice import Remedy
from askgate.context import Context
from askgate.odata.types import Kind
from askgate.paging import Continuation, Page
from askgate.state.bucket import LINK_SECONDS
from askgate.tables.schema import Column, Schema
from askgate_sql.answer import Answer, Rows
from askgate_sql.engine.notes import kinds
from askgate_sql.output.facts import answer_facts, moment
from askgate_sql.output.wording import STATEMENTS, as_heading, source_name
from askgate_sql.snapshots import files
from askgate_sql.snapshots.builder import Builder
from askgate_sql.snapshots.datasets import Making, store_dataset
from askgate_sql.snapshots.store import StoredFile, new_key

_MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
# A long answer's snapshot has each row as its JSON, since a cell may be a list or a structure.
_LINE = "line"
_LINES = Schema((Column(_LINE, Kind.STRING),))
_BYTES_AT_ONCE = 1_000_000
_LINES_AT_ONCE = 500
_NOT_IN_FILE_NAMES = re.compile(r'[<>:"/\\|?*\x00-\x1f]')
_MAX_NAME_CHARS = 100


class Heading(msgspec.Struct):
    """What each page of an answer repeats. `facts` is the JSON of the result's other keys."""

    columns: list[str]
    row_count: int
    facts: bytes
    tables: list[str]


class Bookmark(msgspec.Struct, array_like=True, tag=True):
    """A place in a long answer, which is stored so that its pages need no scan and agree."""

    key: bytes
    offset: int


def first_page(context: Context[Any], answer: Answer, question: object, as_table: bool) -> Page:
    rows, start = answer.rows, Bookmark(new_key(), 0)
    described = {"kinds": kinds(rows.columns, rows.notes)} if rows.count else {}
    facts = exactjson.dumps(described | answer_facts(answer)).encode()
    heading = Heading(rows.columns, rows.count, facts, [s.name for s in answer.sources])

    def keep(file: IO[bytes]) -> None:
        with closing(Builder(_LINES, [_LINE])) as builder:
            while lines := file.readlines(_BYTES_AT_ONCE):
                builder.add({_LINE: msgspec.json.encode(list(map(bytes.decode, lines)))})
            stored = StoredFile(context.platform.bucket, start.key)
            stored.upload(builder.finish(), msgspec.msgpack.encode(heading))

    lines = _fitting(context, map(bytes.decode, rows.lines()))
    if len(lines) < rows.count:
        keep(rows.lines())
        return _page(context, heading, lines, question, as_table, start)
    # The call path may yet cut it, and does so after the rows' file is closed.
    keep_if_cut = partial(keep, io.BytesIO("".join(lines).encode()))
    return _page(context, heading, lines, question, as_table, start, keep_if_cut)


async def later_page(
    context: Context[Any], file: IO[bytes], question: object, as_table: bool, start: Bookmark
) -> tuple[Page, list[str]]:
    """With the names of the tables that the answer was made of. `file` is for its snapshot."""
    stored = StoredFile(context.platform.bucket, start.key)
    heading = msgspec.msgpack.decode(await asyncio.to_thread(stored.download, file), type=Heading)
    offsets = range(start.offset, heading.row_count, _LINES_AT_ONCE)
    lines = (line for at in offsets for line in files.values_of(file, _LINE, at, _LINES_AT_ONCE))
    page = _page(context, heading, _fitting(context, lines), question, as_table, start)
    return page, heading.tables


def _fitting(context: Context[Any], lines: Iterable[str]) -> list[str]:
    """No fewer than a result has room for."""
    fitting, room = [], context.platform.settings.max_result_chars
    for line in lines:
        fitting.append(line)
        if (room := room - len(line)) < 0:
            break
    return fitting


def _page(
    context: Context[Any],
    heading: Heading,
    lines: Iterable[str],
    question: object,
    as_table: bool,
    start: Bookmark,
    keep: Callable[[], None] = lambda: None,
) -> Page:
    rows = [dict(zip(heading.columns, exactjson.loads(line), strict=True)) for line in lines]
    place = {"rowCount": heading.row_count, "recordsBefore": start.offset}
    how_to_go_on = context.advise(
        "The answer has more rows, so do not total these as if they were all. Repeat the call "
        "with nextCursor as `cursor`.",
        Remedy("For all of them in a file, ask for {download}."),
    )
    return Page(
        rows,
        has_more=start.offset + len(rows) < heading.row_count,
        facts=exactjson.loads(heading.facts) | (place if start.offset else {}),
        explain_cut=lambda count: {**place, "actionRequired": how_to_go_on},
        continuation=Continuation(
            question, lambda n: [Bookmark(start.key, start.offset + n)], keep
        ),
        table_columns=heading.columns if as_table else None,
        # The rows were masked before the SQL ran. Masking again would hide a total for its alias.
        business_data=False,
    )


def title_of(answer: Answer) -> str:
    """A statement's title, or the names of the metrics or else of the tables."""
    if layout := STATEMENTS.get(answer.facts.get("statement", "")):
        return layout.title
    if metrics := [
        name for name in answer.facts.get("definitions", ()) if name in answer.rows.columns
    ]:
        return ", ".join(map(as_heading, metrics))
    return ", ".join(
        dict.fromkeys(source_name({"name": s.name, **s.scope}) for s in answer.sources)
    )


def offer_answer(
    context: Context[Any], answer: Answer, content: bytes | IO[bytes], ending: str
) -> dict[str, Any]:
    # A CSV file has no place for a warning but its name.
    tie_outs = answer.facts.get("tieOuts", ())
    is_warned = bool(answer.warnings) or not all(each["agrees"] for each in tie_outs)
    remark = " (has warnings)" if is_warned and ending == "csv" else ""
    offer = offer_file(context, title_of(answer)[:_MAX_NAME_CHARS] + remark, ending, content)
    return {**offer, **_outline(answer.rows), **answer_facts(answer)}


def offer_file(
    context: Context[Any], title: str, ending: str, content: bytes | IO[bytes]
) -> dict[str, Any]:
    name = f"{_NOT_IN_FILE_NAMES.sub('-', title).strip(' .') or 'Answer'}.{ending}"
    bucket, lifetime = context.platform.bucket, _lifetime()
    link = bucket.offer_download(context.origin, name, _MEDIA_TYPES[ending], content)
    return {"downloadUrl": link, "fileName": name, **lifetime}


async def offer_dataset(
    context: Context[Any], answer: Answer, asked: str, time_zone: str
) -> dict[str, Any]:
    rows, facts, lifetime = answer.rows, answer_facts(answer), _lifetime()
    assert rows.schema is not None
    making = Making(asked, time_zone, dict(rows.notes), exactjson.dumps(facts), answer.warnings)
    handle = await store_dataset(context, rows.schema, rows.lines(), making)
    return {"dataset": handle, **lifetime, **_outline(rows), **facts}


def _lifetime() -> dict[str, Any]:
    return {"expiresInSeconds": LINK_SECONDS, "expiresAt": moment(clock.now() + LINK_SECONDS)}


def _outline(rows: Rows) -> dict[str, Any]:
    return {"columns": rows.columns, "rowCount": rows.count}
