"""From a spec in `tables` to an entity's table."""

import re
from dataclasses import replace

from pydantic import Field

from askgate.arguments import Arguments, invalid_arguments
from askgate.tables.source import TableSpec
from askgate_acumatica.arguments import terms
from askgate_acumatica.entities.catalogue import open_entity
from askgate_acumatica.entities.reading.conditions import read_filter
from askgate_acumatica.entities.reading.layout import Layout
from askgate_acumatica.entities.reading.source import EntitySource
from askgate_acumatica.system import AcumaticaContext


class EntitySpec(Arguments):
    """An entity as an entry of `tables`. Its name may go on to a detail: SalesOrder/Details."""

    entity_name: str = Field(max_length=200)
    filter_expression: str | None = None
    expand: str | None = Field(default=None, max_length=1000)


async def open_entity_table(context: AcumaticaContext, spec: TableSpec) -> EntitySource:
    given = EntitySpec.read(spec)
    layout = await open_layout(context, given.entity_name)
    for path in terms(given.expand):
        layout = layout.with_link(path, "expand")
    return EntitySource(context, *read_filter(context, layout, given.filter_expression))


async def open_layout(context: AcumaticaContext, table_name: str) -> Layout:
    name, *rest = re.split("[./]", table_name, maxsplit=1)
    entity = await open_entity(context, name)
    if entity.is_inquiry:
        raise invalid_arguments(
            f"{entity.name} is an inquiry form, and cannot be listed. Give its parameters to "
            "acumatica_get_record as keys."
        )
    if any(map(context.platform.masker.within(entity.name).hides, entity.key_names)):
        entity = replace(entity, keys=[])  # Its records then go by their ids.
    if not rest:
        return Layout.of(entity)
    levels, field = entity.root.walk(rest[0], "entityName")
    if field or len(levels) != 1 or not levels[0].is_detail:
        details = [name for name, level in entity.root.nested.items() if level.is_detail]
        raise invalid_arguments(
            f"After {entity.name}/ must come one of its details: {', '.join(details) or 'none'}."
        )
    context.platform.masker.refuse_use(levels[0].path, "make a table")
    return Layout.of(entity, levels[0])
