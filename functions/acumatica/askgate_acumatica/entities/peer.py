"""The work of MCP4Acumatica's tools, under askgate's rules."""

from collections.abc import Mapping
from typing import Any

from askgate import names
from askgate.arguments import invalid_arguments
from askgate.codes import Code
from askgate.confirmations import Redemption, redeem_confirmation
from askgate.errors import Refusal
from askgate.paging import Page, PageKeys
from askgate.results import Document, Result
from askgate_acumatica.arguments import terms
from askgate_acumatica.entities.catalogue import open_catalogue, open_entity
from askgate_acumatica.entities.client import EntityClient
from askgate_acumatica.entities.describing import summary, tag_of
from askgate_acumatica.entities.lookup import Lookup, read_address
from askgate_acumatica.entities.model import Entity
from askgate_acumatica.entities.records import read_record
from askgate_acumatica.entities.shapes import Shape
from askgate_acumatica.entities.values import json_object
from askgate_acumatica.entities.writing.payload import Mode
from askgate_acumatica.entities.writing.saves import Save
from askgate_acumatica.system import AcumaticaContext

_CONFIRM = "true"
# The peer accepts these fields, although Customer has them elsewhere and would drop them.
_MOVED = {
    "phone1": "MainContact/Phone1",
    "maincontact/address1": "MainContact/Address/AddressLine1",
    "maincontact/address2": "MainContact/Address/AddressLine2",
    **{
        f"maincontact/{name.lower()}": f"MainContact/Address/{name}"
        for name in ("City", "State", "PostalCode", "Country")
    },
}


async def get_record(
    context: AcumaticaContext, name: str, keys: Mapping[str, Any], expand: str
) -> Result:
    """Some getters take only a part of the key, and not every endpoint has each expansion."""
    entity = await open_entity(context, name)
    offered = ",".join(part for part in terms(expand) if part in entity.root.nested)
    return await read_record(context, entity, keys, None, offered, partial=True)


async def schema_of_entity(context: AcumaticaContext, name: str) -> Result:
    entity = await open_entity(context, name)
    nested = entity.root.nested
    return {
        "name": entity.name,
        "tag": tag_of(entity),
        "fields": [{"name": f.name, "type": str(f.kind)} for f in entity.root.fields.values()],
        "actions": list(entity.form.actions),
        "subCollections": [
            {"name": part, "type": level.type_name, "array": level.is_detail}
            for part, level in nested.items()
        ],
        "expandHint": ",".join(nested),
        **({"warnings": entity.warnings()} if entity.lacks_custom else {}),
    }


async def schema_entities(context: AcumaticaContext, start: str | None, top: int) -> Result:
    catalogue, start = await open_catalogue(context), (start or "").strip().casefold()
    rows = [
        summary(entity)
        for entity in (catalogue.built(name, {}) for name in catalogue.gate.exposed())
        for spellings in [(entity.name, entity.form.title, entity.form.screen)]
        if any(spelling.casefold().startswith(start) for spelling in spellings)
    ]
    keys = PageKeys(rows="entities", count="count")
    return Page(rows[:top], has_more=len(rows) > top, keys=keys, business_data=False)


async def save_customer(context: AcumaticaContext, text: str, is_confirmed: bool) -> Result:
    """The preview decides between creating and updating, and the write keeps to that."""
    given = json_object(text, "payload")
    subject, payload = ["save customer", given], _with_fields_moved(given)

    async def write(redemption: Redemption) -> Document:
        entity = await open_entity(context, "Customer")
        result = await Save(context, entity, redemption.basis["mode"], payload).commit(redemption)
        keys = result["keys"].columns if "keys" in result else {}
        named = {"action": "upsert", "entity": "Customer", "recordKey": keys.get("CustomerID")}
        return Document({**named, "result": result.pop("record", None), **result})

    if is_confirmed:
        try:
            return await redeem_confirmation(context, subject, _CONFIRM, write)
        except Refusal as refusal:
            if refusal.code in (Code.INVALID_CONFIRMATION, Code.RECORD_CHANGED):
                refusal.advice = ("Call with this payload and no `confirm` first, to preview it.",)
            raise
    entity = await open_entity(context, "Customer")
    save = Save(context, entity, await _mode(context, entity, payload), payload)
    shown = await save.preview(subject, _CONFIRM)
    del shown["confirmation"]
    return {
        "dryRun": True,
        "target": "PUT Customer",
        **shown,
        "actionRequired": "Nothing is written yet. Show the user these changes. If they agree, "
        'repeat the call with confirm "true".',
    }


async def _mode(context: AcumaticaContext, entity: Entity, payload: Mapping[str, Any]) -> Mode:
    naming = [*entity.key_names, "id"]
    keys = {name: value for name, value in payload.items() if value and names.matches(name, naming)}
    lookup = Lookup(EntityClient(context), entity, Shape(entity.root))
    return "update" if keys and await lookup.find(read_address(entity, keys)) else "create"


def _with_fields_moved(given: Mapping[str, Any]) -> dict[str, Any]:
    flat: list[tuple[str, Any]] = []
    for name, value in given.items():
        if name.strip().casefold() == "maincontact" and isinstance(value, dict) and value:
            flat += ((f"MainContact/{inner}", each) for inner, each in value.items())
        else:
            flat.append((name, value))
    moved: dict[str, Any] = {}
    for name, value in flat:
        path = _MOVED.get(name.strip().casefold(), name)
        if moved.setdefault(path, value) != value:
            raise invalid_arguments(f"The payload gives {path} two different values.")
    return moved
