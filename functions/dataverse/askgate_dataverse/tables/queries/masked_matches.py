"""Keeps a query from matching the masked part of a text, which would give its digits away.

Dataverse runs the query, counts and totals included. So the rows that a condition would match only
in a masked part are looked up first, and the condition is amended to take them for no match.
"""

from string import ascii_uppercase, digits
from xml.etree.ElementTree import Element, SubElement, tostring

from askgate.advice import CONDITION_IN_SQL
from askgate.codes import Code
from askgate.errors import Refusal
from askgate.masking import REDACTED
from askgate_dataverse.api.metadata import as_guid, entity_set_of, read_table
from askgate_dataverse.api.presentation import prefer
from askgate_dataverse.api.web_api import WebApi, rows_in, together
from askgate_dataverse.tables.queries.columns import Columns, Query
from askgate_dataverse.tables.queries.fetchxml import FetchQuery
from askgate_dataverse.tables.queries.model import MORE
from askgate_dataverse.tables.queries.text_tests import (
    PATTERNS,
    TextTest,
    amend_fetch,
    in_fetch,
    like,
)

# Every text with a masked part has one of these: a social security number, a card or an IBAN.
# The sets are spelled out, since xrmverse on PostgreSQL refuses a range.
_SHAPES = tuple(
    f"%{shape}%".replace("A", f"[{ascii_uppercase}]").replace("9", f"[{digits}]")
    for shape in ("999-99-9999", "9999[- ]9999", "AA99___________")
)
# Their keys have to fit in a URL.
_MOST_HIDDEN = 100


async def hide_masked_matches(query: Query, columns: Columns) -> None:
    table = columns.table.name
    tests = in_fetch(query.fetch) if isinstance(query, FetchQuery) else query.text_tests(table)
    asked = []
    for test in dict.fromkeys(tests):
        for name in [test.table] if test.table else columns.by_table:
            if test.operator in PATTERNS:
                await _refuse_if_names_are_masked(columns, name, test.column)
            if columns.type_of(name, test.column) not in ("String", "Memo"):
                continue
            if lookup := columns.by_table[name][test.column].get("AttributeOf"):
                await _refuse_if_names_are_masked(columns, name, lookup)
            else:
                asked.append((test, name))
    found = await together(*(_hidden_rows(columns.api, test, name) for test, name in asked))
    hidden = {test: rows for (test, _), rows in zip(asked, found, strict=True) if rows[1]}
    if isinstance(query, FetchQuery):
        amend_fetch(query.fetch, hidden)
    else:
        query.amend(table, hidden)


async def _refuse_if_names_are_masked(columns: Columns, table: str, lookup: str) -> None:
    """A lookup's name is a text of another table, so a condition on it cannot be amended."""
    api = columns.api
    for target in sorted(await columns.targets(api, table, lookup)):
        if name_column := api.context.system.name_columns.get(target):
            await _hidden_rows(api, TextTest(None, name_column), target)


async def _hidden_rows(api: WebApi, test: TextTest, name: str) -> tuple[str, list[str]]:
    """A condition that cannot be amended is refused if any row has a masked part, match or not."""
    table = await read_table(api, name, "LogicalName", "EntitySetName", "PrimaryIdAttribute")
    key, column, masker = table["PrimaryIdAttribute"], test.column, api.context.platform.masker
    pattern = test.pattern(api.server) if test.table else None
    page = await api.get(entity_set_of(table), _candidates(name, column, pattern), prefer(MORE))
    matches = like(pattern or "")
    hidden = [
        as_guid(row[key])
        for row in rows_in(page)
        if (shown := masker.mask(row.get(column), set(), column)) != row.get(column)
        and not (pattern and matches(shown.replace(REDACTED, "\0")))
    ]
    # How many rows fill a page depends on the table.
    if page.get(f"@{MORE}") or len(hidden) > (_MOST_HIDDEN if pattern else 0):
        raise Refusal(
            Code.MASKED_COLUMN,
            f"{column} may hold masked numbers, and this condition could give their digits away.",
            ["Search it for a longer text, on its own table.", CONDITION_IN_SQL],
            maskedColumns=[column],
        )
    return key, hidden


def _candidates(table: str, column: str, pattern: str | None) -> dict[str, str]:
    """A query for the rows that may have a masked part. Only FetchXML has wildcards everywhere."""
    fetch = Element("fetch")
    entity = SubElement(fetch, "entity", name=table)
    SubElement(entity, "attribute", name=column)
    for patterns in (_SHAPES, [f"{pattern}%"]) if pattern else (_SHAPES,):
        either = SubElement(entity, "filter", type="or")
        for each in patterns:
            SubElement(either, "condition", attribute=column, operator="like", value=each)
    return {"fetchXml": tostring(fetch, encoding="unicode")}
