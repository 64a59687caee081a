"""A list that is read whole, then narrowed by words and continued by cursor."""

from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any

from pydantic import Field

from askgate import exactjson
from askgate.arguments import Arguments
from askgate.cursors import open_cursor
from askgate.paging import Continuation, Page, PageKeys
from askgate.results import Document, Result, envelope
from askgate_dataverse.api.web_api import Json
from askgate_dataverse.system import Call

Cursor = Annotated[str | None, Field(description="The last nextCursor.")]


class ListArguments(Arguments):
    search: str = Field(default="", max_length=200, description="Words to find.")
    cursor: Cursor = None

    def finds(self, *texts: str | None) -> bool:
        found = " ".join(filter(None, texts)).casefold()
        return all(word in found for word in self.search.casefold().split())


def listed(
    context: Call,
    arguments: ListArguments,
    key: str,
    entries: Iterable[Json],
    order: Callable[[Json], tuple[str, ...]],
    heading: Mapping[str, Any] | None = None,
) -> Result:
    """`order` is unique to an entry. A cursor holds the last one shown, so changes lose none."""
    question = [key, arguments.model_dump(exclude={"cursor"})]
    matching = remaining = sorted(entries, key=order)
    if arguments.cursor:
        after = open_cursor(context, question, arguments.cursor, tuple[str, ...])
        remaining = [entry for entry in matching if order(entry) > after]

    page = Page(
        remaining,
        facts=heading or {},
        explain_cut=lambda count: {
            "totalCount": len(matching),
            "actionRequired": f"There are more {key}. Narrow the list with search, or repeat the "
            "call with cursor set to nextCursor.",
        },
        continuation=Continuation(question, lambda count: order(remaining[count - 1])),
        keys=PageKeys(key, count=None, terse=True),
        business_data=False,
    )
    # One entry cannot be cut, and refusing it would put all that follow out of reach.
    shortest = {key: remaining[:1], **envelope(context, page, len(remaining[:1]))}
    if len(exactjson.dumps(shortest)) > context.platform.settings.max_result_chars:
        return Document(shortest)
    return page
