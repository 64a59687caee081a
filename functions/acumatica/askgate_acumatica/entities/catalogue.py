"""The only way to an entity: through the caller's scope, the schema and the gate."""

import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from askgate import names
from askgate.advice import AdministratorTask
from askgate.codes import Code
from askgate.deadline import Deadline
from askgate.errors import Refusal, UpstreamFailure
from askgate_acumatica.entities.client import EntityClient, ErrorReply, unexpected
from askgate_acumatica.entities.gate import EntityGate
from askgate_acumatica.entities.model import Entity, Level
from askgate_acumatica.entities.schema.cache import SchemaCache
from askgate_acumatica.entities.schema.documents import (
    CustomFields,
    EndpointSchema,
    read_custom_fields,
    read_swagger,
)
from askgate_acumatica.entities.schema.keys import keys_of
from askgate_acumatica.entity_access import why_no_records
from askgate_acumatica.inquiries.registry.storage import RegistryStorage
from askgate_acumatica.system import AcumaticaContext

_SWAGGER = "swagger.json"
_MOST_READS_FOR_A_SEARCH = 20

T = TypeVar("T")


@dataclass(frozen=True)
class EntityCatalogue:
    """One call's view of the endpoint."""

    context: AcumaticaContext
    gate: EntityGate
    clearing: str

    def admit(self, name: str) -> str:
        """The refusal is the same for an entity that is barred and one that does not exist."""
        exposed = self.gate.exposed()
        if len(found := names.matches(name.replace(" ", ""), exposed)) == 1:
            return found[0]
        raise Refusal(
            Code.NOT_EXPOSED,
            f"The entity '{name.strip()}' does not exist or is not exposed to the AI assistant.",
            [
                "Choose one from acumatica_search_schema.",
                AdministratorTask("Add it to ACUMATICA_ENTITIES if it should be offered."),
            ],
            didYouMean=names.nearest(name, exposed),
        )

    async def entity(self, name: str) -> Entity:
        name = self.admit(name)
        read = partial(self._read_custom, name, self.context.deadline.share(0.5))
        try:
            custom = await self.context.system.cache(SchemaCache).get(
                name, CustomFields, self.clearing, read
            )
        except ErrorReply:
            custom = None  # Some forms cannot describe themselves, and their records still serve.
        return self.built(name, custom)

    async def entities(self, admitted: Sequence[str]) -> list[Entity]:
        """Each call reads the custom fields of a few more. Until then they are `lacks_custom`."""
        cache, deadline = self.context.system.cache(SchemaCache), self.context.deadline.share(0.5)
        stale = cache.stale(admitted, self.clearing)
        if stale:  # The reads are not counted, so asking for them must be.
            self.context.system.rate_limit.spend(self.context.caller.user)
        # At random, so that those which this user may not read do not hold up the others.
        for name in random.sample(stale, min(len(stale), _MOST_READS_FOR_A_SEARCH)):
            with suppress(Refusal):
                await cache.renew(name, self.clearing, partial(self._read_custom, name, deadline))
        return [self.built(name, cache.kept(name, CustomFields)) for name in admitted]

    def built(self, name: str, custom: CustomFields | None) -> Entity:
        return build_entity(
            self.gate, name, custom, self.context.system.settings.acumatica_entity_keys
        )

    async def _read_custom(self, name: str, deadline: Deadline) -> CustomFields:
        blank = await EntityClient(self.context).unmetered.get(f"{name}/$adHocSchema", {}, deadline)
        return _understood(read_custom_fields, blank, "something other than a blank record")


def build_entity(
    gate: EntityGate, name: str, custom: CustomFields | None, stated_keys: Sequence[str]
) -> Entity:
    root = Level(gate, name, custom or {})
    keys = keys_of(name, stated_keys)
    spelled = [names.matches(key.name, root.fields) for key in keys]
    # An endpoint of the customer's own may give a standard name to something else.
    known = (
        [replace(k, name=s[0]) for k, s in zip(keys, spelled, strict=True)] if all(spelled) else []
    )
    return Entity(name, gate.schema.forms[name], root, known, lacks_custom=custom is None)


async def open_catalogue(context: AcumaticaContext) -> EntityCatalogue:
    system, settings = context.system, context.system.settings
    if refusal := why_no_records(settings, context.caller):
        raise refusal
    clearing = system.cache(RegistryStorage).state().clearing
    read = partial(_read_schema, context)
    schema = await system.cache(SchemaCache).get(_SWAGGER, EndpointSchema, clearing, read)
    writable = settings.acumatica_writable if settings.acumatica_writes_enabled else ()
    gate = EntityGate(schema, settings.acumatica_entities, writable)
    return EntityCatalogue(context, gate, clearing)


async def open_entity(context: AcumaticaContext, name: str) -> Entity:
    return await (await open_catalogue(context)).entity(name)


async def _read_schema(context: AcumaticaContext) -> EndpointSchema:
    """It serves everybody, so it does not count against whoever set it off."""
    settings = context.system.settings
    try:
        document = await EntityClient(context).unmetered.get(
            _SWAGGER, {"company": settings.acumatica_tenant}, context.deadline.share(0.8)
        )
    except ErrorReply as error:
        if error.status != 404:
            raise
        raise UpstreamFailure(
            f"Acumatica has no endpoint {settings.entity_endpoint}.",
            AdministratorTask("Check ACUMATICA_ENDPOINT_NAME and ACUMATICA_ENDPOINT_VERSION."),
            code=Code.MISCONFIGURED,
        ) from None
    return _understood(read_swagger, document, "something other than the endpoint's schema")


def _understood(read: Callable[[Any], T], document: Any, otherwise: str) -> T:
    try:
        return read(document)
    except ValueError:
        raise unexpected(otherwise) from None
