"""What a tool may return, and how it becomes masked text that fits the size limit."""

import sys
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from askgate import exactjson
from askgate.caveats import Caveat, WarningCode
from askgate.codes import Code
from askgate.context import Context
from askgate.cursors import issue_cursor
from askgate.errors import Refusal, StateUnavailable
from askgate.masking import Masker
from askgate.paging import Page

MAX_DOCUMENT_CHARS = 1_000_000
# Claude takes about 150,000 characters in a result.
_MOST_INLINE_CHARS = 100_000


@dataclass(frozen=True)
class Record:
    """Marks a value of a plain result as business data, which is masked.

    `masker` replaces the server's own.
    """

    columns: Mapping[str, Any]
    row_count: int = 1
    masker: Masker | None = None


@dataclass(frozen=True)
class Document:
    """A result that cannot be cut, such as a schema. What no client would take becomes a link."""

    value: Mapping[str, Any]


Result = Mapping[str, Any] | Page | Document


@dataclass(frozen=True)
class Rendered:
    """A result as the text that is sent."""

    text: str
    row_count: int | None = None


def with_warnings(result: Result, warnings: Sequence[Caveat]) -> Result:
    def added(body: Mapping[str, Any]) -> dict[str, Any]:
        return {**body, "warnings": [*body.get("warnings", ()), *warnings]}

    if not warnings:
        return result
    if isinstance(result, Page):
        return replace(result, facts=added(result.facts))
    return Document(added(result.value)) if isinstance(result, Document) else added(result)


def render_for(context: Context[Any], result: Result) -> Rendered:
    masker, max_chars = context.platform.masker, context.platform.settings.max_result_chars
    if isinstance(result, Document):
        whole = render(result.value, masker, sys.maxsize)
        return replace(whole, text=_with_links(context, whole.text))
    if not isinstance(result, Page):
        return render(result, masker, max_chars)
    rendered = render_page(context, result, max_chars)
    if result.continuation and result.is_cut(rendered.row_count or 0):
        result.continuation.keep()
    return rendered


def render(result: Mapping[str, Any] | Document, masker: Masker, max_chars: int) -> Rendered:
    if isinstance(result, Document):
        result, max_chars = result.value, MAX_DOCUMENT_CHARS
    masked: set[str] = set()
    value = {
        key: (inner.masker or masker).mask(inner.columns, masked)
        if isinstance(inner, Record)
        else inner
        for key, inner in result.items()
    }
    counts = [inner.row_count for inner in result.values() if isinstance(inner, Record)]
    return Rendered(within_limit(_text(value, masked), max_chars), sum(counts) if counts else None)


def linked(context: Context[Any], key: str, value: object) -> dict[str, str]:
    """A link to the value as a file, under the key with Url at its end. A text stays plain."""
    if isinstance(value, str):
        file = f"{key}.txt", "text/plain; charset=utf-8", value.encode()
    else:
        file = f"{key}.json", "application/json", exactjson.dumps(value).encode()
    return {f"{key}Url": context.platform.bucket.offer_download(context.origin, *file)}


def within_limit(text: str, max_chars: int) -> str:
    if len(text) > max_chars:
        raise _too_large(f"The result has {len(text):,} characters", max_chars)
    return text


def render_page(context: Context[Any], page: Page, max_chars: int) -> Rendered:
    """As many whole rows as fit."""
    masker = page.masker or context.platform.masker
    masked: set[str] = set()
    rows = list(page.rows)
    shown: list[Any] = masker.mask(rows, masked) if page.business_data else rows
    heading = {}
    if page.table_columns is not None:
        heading = {"columns": page.table_columns}
        shown = [[row.get(column) for column in page.table_columns] for row in shown]

    def first(count: int) -> str:
        return _text(
            {**heading, page.keys.rows: shown[:count], **envelope(context, page, count)}, masked
        )

    if len(whole := first(len(shown))) <= max_chars:
        return Rendered(whole, len(shown))
    count = bisect_right(range(1, len(shown)), max_chars, key=lambda count: len(first(count)))
    if count == 0:
        raise _too_large("Even one row is too long", max_chars)
    return Rendered(first(count), count)


def envelope(context: Context[Any], page: Page, count: int) -> dict[str, Any]:
    """The keys beside the rows, if `count` of them are shown."""
    keys, is_cut = page.keys, page.is_cut(count)
    body: dict[str, Any] = {keys.count: count} if keys.count else {}
    if is_cut or not keys.terse:
        body[keys.more] = is_cut
    body |= page.facts
    if is_cut:
        if onward := page.continuation:
            body[keys.cursor] = issue_cursor(context, onward.question, onward.position_after(count))
        body |= page.explain_cut(count)
    return body


def render_refusal(refusal: Refusal, max_chars: int) -> str:
    """A refusal may quote a long input or list many names. Those are shortened, and it says so."""
    body = refusal.body()
    while len(text := exactjson.dumps(body)) > max_chars:
        longest = max(body, key=lambda key: len(exactjson.dumps(body[key])))
        value = body.pop(longest)
        if isinstance(value, str | list) and len(value) > 1:
            body[longest] = value[: len(value) // 2]
        body["shortened"] = True
    return text


def _with_links(context: Context[Any], text: str) -> str:
    """Puts the longest values of a masked result into files, until a client can take the rest."""
    while len(text) > max(context.platform.settings.max_result_chars, _MOST_INLINE_CHARS):
        body = exactjson.loads(text)
        key = max(body, key=lambda key: len(exactjson.dumps(body[key])))
        try:
            body |= linked(context, key, body.pop(key))
            remedy = f"Give the user {key}Url, a link to all of it that lasts 15 minutes."
        except StateUnavailable:
            # A refusal would hide what a write has done.
            remedy = (
                "It could not be stored as a file either. Repeat the call only if it is a read."
            )
        warning = Caveat(WarningCode.LIMIT_REACHED, f"{key} is too long to show.", remedy)
        text = exactjson.dumps(body | {"warnings": [*body.get("warnings", ()), warning]})
    return text


def _text(value: dict[str, Any], masked: set[str]) -> str:
    if masked:
        value["maskedColumns"] = sorted(masked.union(value.get("maskedColumns", ())))
    return exactjson.dumps(value)


def _too_large(what: str, max_chars: int) -> Refusal:
    return Refusal(
        Code.RESULT_TOO_LARGE,
        f"{what}, and the limit is {max_chars:,} characters.",
        "Ask for less, such as fewer columns.",
        ran=True,
    )
