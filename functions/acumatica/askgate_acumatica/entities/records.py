"""One record as a tool's result."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, urlencode

from askgate.arguments import invalid_arguments
from askgate.caveats import Caveat, WarningCode
from askgate.codes import Code
from askgate.errors import Refusal
from askgate.results import Record
from askgate_acumatica.entities.client import EntityClient, ErrorReply, field_errors, turned_away
from askgate_acumatica.entities.lookup import Lookup, keys_in, read_address
from askgate_acumatica.entities.model import NOTE, Entity
from askgate_acumatica.entities.schema.type_codes import type_code
from askgate_acumatica.entities.shapes import PlainRecord, Shape, hide_attributes, requested
from askgate_acumatica.entities.values import checked, holds, wrapped
from askgate_acumatica.odata import complaint
from askgate_acumatica.system import AcumaticaContext

_NO_ROWS = Caveat(
    WarningCode.NO_ROWS,
    "The form gave no rows, as it also does while a parameter that it needs is empty.",
    "Check the record's null fields before you say that there is nothing.",
)


async def read_record(
    context: AcumaticaContext,
    entity: Entity,
    keys: Mapping[str, Any],
    given_id: str | None,
    expand: str | None,
    *,
    partial: bool = False,
) -> dict[str, Any]:
    client = EntityClient(context)
    if entity.is_inquiry:
        shape = requested(entity.root, None, expand or ",".join(entity.root.nested), custom=False)
        record = await _run_inquiry(client, entity, shape, keys)
        warnings = [] if any(record.get(name) for name in shape.nested) else [_NO_ROWS]
    else:
        address = read_address(entity, keys, given_id, partial=partial)
        shape = requested(entity.root, None, expand, custom=True)
        record = await Lookup(client, entity, shape).get(address)
        warnings = entity.warnings()
    return {**presented(context, entity, record), **({"warnings": warnings} if warnings else {})}


def presented(context: AcumaticaContext, entity: Entity, record: PlainRecord) -> dict[str, Any]:
    link = screen_link(context, entity, record)
    masker = context.platform.masker
    shown = hide_attributes(record, masker.hides)
    return {
        "entityName": entity.name,
        "record": Record(shown, masker=masker.within(entity.name)),
        **({"link": link} if link else {}),
    }


def screen_link(context: AcumaticaContext, entity: Entity, record: PlainRecord) -> str | None:
    """It opens the record or, if a key cannot be put in a link, the empty form."""
    settings, masker = context.system.settings, context.platform.masker.within(entity.name)
    if not entity.form.screen:
        return None
    keys = {}
    for key in entity.keys:
        value = record.get(f"{key.name}.id", record.get(key.name))
        if key.name == "Type" and f"{key.name}.id" not in record:
            # The URL takes the stored code, where contract 4 gives only the label.
            value = type_code(entity.name, value)
        keys[key.in_url] = value
    shown = keys_in(entity, record)
    if None in keys.values() or masker.mask(shown, set()) != shown:
        keys = {}
    query = {"CompanyID": settings.acumatica_tenant, "ScreenId": entity.form.screen, **keys}
    return f"{settings.acumatica_url}/Main?{urlencode(query, quote_via=quote)}"


async def _run_inquiry(
    client: EntityClient, entity: Entity, shape: Shape, parameters: Mapping[str, Any]
) -> PlainRecord:
    """An inquiry entity takes its parameters by PUT, and saves nothing."""
    assert entity.is_inquiry
    asked, zone = {}, client.context.platform.settings.known_zone
    for name, value in parameters.items():
        levels, parameter = entity.root.walk(name, "keys")
        if levels or parameter is None or parameter is NOTE or parameter.custom:
            raise invalid_arguments(f"{name.strip()} is not a parameter of {entity.name}.")
        asked[parameter] = checked(parameter, value, parameter.name, zone)
    client.context.platform.masker.refuse_use((each.name for each in asked), "filter")
    body = {each.stored_name: wrapped(each, value) for each, value in asked.items()}
    reply = await client.send("PUT", entity.name, shape.options(), body=body, only_reads=True)
    if reply.status not in (200, 422):
        raise turned_away(reply) or ErrorReply(reply)
    errors = field_errors(client, sent := reply.json())
    record = shape.unwrap(sent)
    ignored = [each.name for each, value in asked.items() if not holds(record, each, value)]
    if errors or ignored or reply.status == 422:
        raise Refusal(
            Code.REJECTED,
            "Acumatica did not accept the inquiry's parameters, so its rows would be for others.",
            "Correct them and call again.",
            fieldErrors=errors or [{"field": name, "error": "Ignored."} for name in ignored],
            acumaticaMessage=complaint(reply)[0],
        )
    return record
