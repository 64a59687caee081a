"""What the instance's own schema says of the exposed entities."""

from collections.abc import Iterator
from typing import Any

from askgate.paging import Page, PageKeys
from askgate_acumatica.entities.catalogue import open_catalogue, open_entity
from askgate_acumatica.entities.model import Entity, EntityField, Level
from askgate_acumatica.system import AcumaticaContext

_MOST_MATCHES_SHOWN = 12
_DEPTH_SEARCHED = 2


async def describe(context: AcumaticaContext, name: str) -> dict[str, Any]:
    """A name may go on to a nested level, as in Customer/MainContact."""
    entity_name, _, path = name.replace(".", "/").partition("/")
    entity = await open_entity(context, entity_name)
    levels, _ = entity.root.walk(path, "entityName") if path.strip() else ([], None)
    level, gate = (levels[-1] if levels else entity.root), entity.root.gate
    hides = context.platform.masker.within("/".join((entity.name, *level.path))).hides
    fields = level.fields.values()
    where_any = {
        "keys": level.is_detail and [key.name for key in level.line_keys],
        "linked": [name for name, each in level.nested.items() if not each.is_detail],
        "details": [name for name, each in level.nested.items() if each.is_detail],
        "maskedColumns": [field.name for field in fields if hides(field.name)],
        "writable": [f.name for f in fields if gate.may_write(entity.name, (*level.path, f.name))],
        "warnings": entity.warnings(),
    }
    body = {
        "entityName": "/".join((entity.name, *level.path)),
        **({} if levels else _of_form(entity)),
        "fields": {field.name: _type_of(field) for field in fields if not field.custom},
        "customFields": {field.name: _type_of(field) for field in fields if field.custom},
        **{key: value for key, value in where_any.items() if value},
    }
    return {**body, "note": _how_to_use(entity, level)}


def _of_form(entity: Entity) -> dict[str, Any]:
    gate = entity.root.gate
    actions = {
        name: {"parameters": parameters, "allowed": gate.may_run(entity.name, name)}
        for name, parameters in entity.form.actions.items()
    }
    return {
        "title": entity.form.title,
        "screen": entity.form.screen,
        "keys": entity.key_names or None,
        "canCreate": gate.may_create(entity.name),
        "actions": actions,
    }


def _type_of(field: EntityField) -> str:
    return f"{field.kind} (drop-down)" if field.is_drop_down else str(field.kind)


def _how_to_use(entity: Entity, level: Level) -> str:
    if entity.is_inquiry:
        return "This is an inquiry form. Give its fields to acumatica_get_record as keys."
    notes = ["Acumatica does not say which fields are required or read-only, nor drop-down values."]
    if not entity.keys:
        notes.append("Its keys are not known, so name a record by id.")
    if any(field.is_drop_down for field in level.fields.values()):
        notes.append("A filter on a drop-down's .id is much faster than one on its label.")
    if level.nested:
        example = "/".join((entity.name, *level.path, next(iter(level.nested))))
        notes.append(f"For nested fields, describe a path such as {example}.")
    return " ".join(notes)


async def search(context: AcumaticaContext, query: str | None, field: str | None, top: int) -> Page:
    """Every word of `query` must be in an entity's name, title or screen, or in a field's path."""
    catalogue = await open_catalogue(context)
    words, sought = (query or "").casefold().split(), (field or "").strip().casefold()
    exposed = catalogue.gate.exposed()
    if words or sought:
        entities = await catalogue.entities(exposed)
    else:
        entities = [catalogue.built(name, {}) for name in exposed]
    ranked = []
    for entity in entities:
        heading = f"{entity.name} {tag_of(entity)}".casefold()
        paths = list(_paths(entity.root))
        in_fields = [word for word in words if word not in heading]
        needles = [*in_fields, *([sought] if sought else [])]
        hits = [[path for path, name in paths if needle in name] for needle in needles]
        if all(hits):
            matched = list(dict.fromkeys(path for each in hits for path in each))
            by_name = ["name"] if len(in_fields) < len(words) else []
            row = {**summary(entity), "matchedOn": [*by_name, *matched[:_MOST_MATCHES_SHOWN]]}
            if len(matched) > _MOST_MATCHES_SHOWN:
                row["furtherMatches"] = len(matched) - _MOST_MATCHES_SHOWN
            is_exact = entity.name.casefold() == "".join(words)
            ranked.append(((not is_exact, len(in_fields), entity.name), row))
    rows = [row for _, row in sorted(ranked, key=lambda pair: pair[0])]
    unsearched = [entity.name for entity in entities if entity.lacks_custom]
    gap = {
        "customFieldsNotSearched": unsearched,
        "note": "Each search reads the custom fields of a few more entities. Repeat it for those.",
    }
    return Page(
        rows[:top],
        has_more=len(rows) > top,
        facts=gap if unsearched else {},
        explain_cut=lambda count: {
            "totalCount": len(rows),
            "actionRequired": "Narrow it, or raise topN.",
        },
        keys=PageKeys(count="resultCount"),
        business_data=False,
    )


def summary(entity: Entity) -> dict[str, Any]:
    fields = entity.root.fields.values()
    count = sum(not (field.custom or field.is_id) for field in fields)
    return {"name": entity.name, "tag": tag_of(entity), "fieldCount": count}


def tag_of(entity: Entity) -> str:
    form = entity.form
    return f"{form.title} ({form.screen})" if form.screen else form.title


def _paths(root: Level) -> Iterator[tuple[str, str]]:
    """Each field and nested level, nearest first, with its own name in lower case."""
    levels = [root]
    for level in levels:
        own = (field.name for field in level.fields.values() if not field.is_id)
        for name in (*own, *level.nested):
            yield "/".join((*level.path, name)), name.casefold()
        if len(level.path) < _DEPTH_SEARCHED:
            levels += level.nested.values()
