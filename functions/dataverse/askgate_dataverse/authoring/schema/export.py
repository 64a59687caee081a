"""A publisher's part of an environment as a document that plans nothing."""

import re
from collections.abc import Iterator
from dataclasses import replace

from askgate.codes import Code
from askgate.errors import Refusal
from askgate_dataverse.api.web_api import Json, where_any
from askgate_dataverse.authoring.schema.definitions import Environment
from askgate_dataverse.authoring.schema.model import (
    COLUMN_TYPES,
    TABLE_DEFAULTS,
    Column,
    ManyToMany,
    Options,
    Schema,
    Settings,
    Table,
)
from askgate_dataverse.authoring.schema.reading import read_schema
from askgate_dataverse.authoring.yaml_writer import Inline, write

_NAME = re.compile(r"^ *(?:- |primaryName: )\{?name: ([^\s,}]+)", re.MULTILINE)


def export(publisher: str, environment: Environment) -> str:
    """Each component is read back alone, so that one which the format cannot hold is named."""
    owns = Schema(publisher).owns
    faults: list[str] = []
    choices = []
    for name in sorted(filter(owns, environment.option_sets)):
        if choice := environment.choice(name):
            choices.append({**_named(name, choice.settings), "options": _options(choice.options)})
        else:
            faults.append(f"{name}: the choice is not a list of options")
    links, elsewhere = _links(publisher, environment)
    tables = []
    for name, stored in sorted(environment.tables.items()):
        own = {key: column for key, column in sorted(stored.columns.items()) if owns(key)}
        faults += [
            f"{name}.{column.name}: the format has no type for {column.type}"
            for column in own.values()
            if column.type not in COLUMN_TYPES
        ]
        own = {key: column for key, column in own.items() if column.type in COLUMN_TYPES}
        tables.append(_table(replace(stored, columns=own), links.get(name, [])))
    parts = [write({"publisher": publisher})]
    for key, entries in {"choices": choices, "tables": tables}.items():
        for place, entry in enumerate(entries):
            text = write({key: [entry]})
            faults += _faults(parts[0] + text)
            parts.append(text.removeprefix(f"{key}:\n") if place else text)
    if faults:
        raise Refusal(
            Code.NO_YAML_FORM,
            f"The schema of {publisher} cannot be written in full. {'; '.join(faults[:5])}",
            "Read these components with describe_table. apply_schema still works without them.",
            components=faults,
        )
    notes = [f"# Not shown, since it joins others' tables: many-to-many {n}\n" for n in elsewhere]
    return "".join(notes + parts)


def _faults(text: str) -> Iterator[str]:
    """Each error of a document of one table or choice, after the name of what it concerns."""
    try:
        read_schema(text)
    except Refusal as refusal:
        lines = text.split("\n")
        for error in refusal.details["errors"]:
            names = _NAME.findall("\n".join(lines[: error.get("at", {}).get("line")]))
            yield f"{'.'.join(names[:1] + names[1:][-1:])}: {error['message']}"


def _links(
    publisher: str, environment: Environment
) -> tuple[dict[str, list[ManyToMany]], list[str]]:
    """Each many-to-many under the first of its tables that is ours, and those that have none."""
    links: dict[str, list[ManyToMany]] = {}
    elsewhere = []
    for name in sorted(filter(Schema(publisher).owns, environment.many_to_many)):
        link = environment.many_to_many[name]
        if link.table not in environment.tables:
            link = ManyToMany(name, link.other, link.table)
        if link.table in environment.tables:
            links.setdefault(link.table, []).append(link)
        else:
            elsewhere.append(name)
    return links, elsewhere


def _table(table: Table, links: list[ManyToMany]) -> Json:
    settings = {k: value for k, value in table.settings.items() if TABLE_DEFAULTS.get(k) != value}
    columns = [_column(column) for column in table.columns.values()]
    related = [Inline({"name": link.name, "with": link.other}) for link in links]
    return {
        **_named(table.name, settings),
        "primaryName": Inline(_named(table.primary_name.name, table.primary_name.settings)),
        **where_any(columns=columns, manyToMany=related),
    }


def _column(column: Column) -> Json:
    entry = {"name": column.name, "type": column.type, **_named(column.name, column.settings)}
    if column.options is not None:
        entry["options"] = _options(column.options)
    if column.computed:
        # Even when blank, so that reading it back fails and it does not pass for a simple column.
        entry[column.computed] = column.settings[column.computed]
    return entry if column.computed or column.options else Inline(entry)


def _options(options: Options) -> list[Json]:
    return [Inline(value=value, label=label) for value, label in options.items()]


def _named(name: str, settings: Settings) -> Json:
    shown = {key: value for key, value in settings.items() if value is not False and value != ""}
    if shown.get("schemaName") == name:
        del shown["schemaName"]
    return {"name": name, **shown}
