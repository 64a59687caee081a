"""Reads what an environment holds for one publisher."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from askgate.odata.literals import text_literal
from askgate_dataverse.api.faults import unexpected_reply
from askgate_dataverse.api.metadata import CRM, column_type, read_columns, read_table, table_path
from askgate_dataverse.api.web_api import Json, WebApi, together
from askgate_dataverse.authoring.schema.definitions import Environment, many_to_many_of, table_of
from askgate_dataverse.authoring.schema.model import Schema, Table
from askgate_dataverse.authoring.schema.requests import CHOICES

# Dataverse allows a user 52 requests at once, in all their sessions.
_TABLES_AT_ONCE = 10


async def survey(api: WebApi, schema: Schema, in_full: Callable[[str], bool]) -> Environment:
    """`in_full` chooses the tables whose columns are read."""
    organizations, publishers, solutions, tables, choices, links = await together(
        api.rows("organizations", "languagecode"),
        _rows(api, "publishers", "customizationprefix", schema.publisher, "customizationprefix"),
        _rows(api, "solutions", "uniquename", schema.solution, "uniquename,ismanaged"),
        api.rows("EntityDefinitions", "LogicalName,PrimaryIdAttribute,IsIntersect"),
        api.get_all(CHOICES),
        api.get_all(f"RelationshipDefinitions/{CRM}ManyToManyRelationshipMetadata"),
    )
    language = organizations[0].get("languagecode") if organizations else None
    if not isinstance(language, int):
        raise unexpected_reply("the organization's language")
    environment = Environment(
        language,
        publisher_exists=bool(publishers),
        solution=solutions[0] if solutions else None,
        index={table["LogicalName"]: table for table in tables},
        option_sets={choice["Name"].lower(): choice for choice in choices},
        many_to_many={link.name: link for link in map(many_to_many_of, links)},
    )
    names = [n for n in environment.index if in_full(n) and not environment.is_intersect(n)]
    turn = asyncio.Semaphore(_TABLES_AT_ONCE)

    async def read(name: str) -> Table:
        async with turn:
            definition, attributes = await read_table(api, name), await _columns(api, name, schema)
        return table_of(definition, attributes, language)

    stored = await together(*map(read, names))
    return replace(environment, tables=dict(zip(names, stored, strict=True)))


async def _rows(api: WebApi, path: str, column: str, value: str | None, select: str) -> list[Json]:
    return await api.rows(path, select, f"{column} eq {text_literal(value)}") if value else []


async def _columns(api: WebApi, table: str, schema: Schema) -> list[Json]:
    """Only the publisher's choices get their options, so that most tables need no more requests."""
    columns = await read_columns(api, table, options=False)
    choices = {
        column["LogicalName"]: column
        for column in columns
        if schema.owns(column["LogicalName"]) and column_type(column).endswith("Picklist")
    }
    query = {"$select": "LogicalName", "$expand": "OptionSet,GlobalOptionSet"}
    for kind in sorted(set(map(column_type, choices.values()))):
        path = f"{table_path(table)}/Attributes/{CRM}{kind}AttributeMetadata"
        for typed in await api.get_all(path, query):
            if column := choices.get(typed["LogicalName"]):
                column["OptionSet"] = typed.get("OptionSet") or typed.get("GlobalOptionSet")
    if not all(column.get("OptionSet") for column in choices.values()):
        raise unexpected_reply(f"the options of a column of {table}")
    return columns
