"""The lists of entities, checked against the instance's own schema. Nothing is written."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import quote, urlencode

from pydantic import ValidationError

from askgate import names
from askgate.errors import Refusal, UpstreamFailure, describe_faults
from askgate.upstream import Request
from askgate_acumatica.entities.catalogue import build_entity
from askgate_acumatica.entities.client import ErrorReply
from askgate_acumatica.entities.gate import EntityGate
from askgate_acumatica.entities.model import Entity
from askgate_acumatica.entities.schema.documents import (
    CustomFields,
    EndpointSchema,
    read_custom_fields,
    read_swagger,
)
from askgate_acumatica.settings import EntitySettings
from askgate_cli.doctor.checks import Check
from askgate_cli.doctor.erp_session import Session, step_deadline, told
from askgate_cli.doctor.facts import Facts, Version, of_refusal
from askgate_cli.doctor.report import Failure, Report, counted

_ENDPOINT, _READABLE, _WRITABLE = Check.ENTITY_ENDPOINT, Check.ENTITIES, Check.WRITABLE


async def check_entities(session: Session, settings: Mapping[str, str], report: Report) -> None:
    given = {name: value.strip() for name, value in settings.items() if value.strip()}
    try:
        lists = EntitySettings.model_validate(given)
    except ValidationError as error:
        fix = "Correct it. With this value the function does not start."
        raise Failure(
            _READABLE, describe_faults(error) + ".", fix, cause="invalid_setting"
        ) from None
    report.heading("Entities")
    if not lists.acumatica_entities:
        why = "Records were not checked, because they are off. ACUMATICA_ENTITIES turns them on."
        report.skip(_READABLE, why)
        if lists.acumatica_writable or lists.acumatica_writes_enabled:
            problem = "Writing is set up, but no entity is readable, so no record tool exists."
            report.warn(_READABLE, problem, "List the entities in ACUMATICA_ENTITIES.")
        return
    checks = _Checks(session, settings["ACUMATICA_URL"], lists, report)
    gate = EntityGate(
        await checks.schema(settings["ACUMATICA_TENANT"]),
        lists.acumatica_entities,
        lists.acumatica_writable,
    )
    checks.readable(gate)
    checks.writable(gate, await checks.named_entities(gate))


class _Checks:
    def __init__(self, session: Session, url: str, lists: EntitySettings, report: Report) -> None:
        self.session, self.url, self.lists, self.report = session, url, lists, report
        self.root = f"/{quote(lists.entity_endpoint)}"

    async def schema(self, tenant: str) -> EndpointSchema:
        endpoint, query = (
            self.lists.entity_endpoint,
            urlencode({"company": tenant}, quote_via=quote),
        )
        fix = "Set ACUMATICA_ENDPOINT_NAME and ACUMATICA_ENDPOINT_VERSION."
        facts: Facts = {
            "version": Version(self.lists.acumatica_endpoint_version),
            "is_default_endpoint": self.lists.acumatica_endpoint_name.casefold() == "default",
        }
        try:
            schema = read_swagger(await self._get(f"{self.root}/swagger.json?{query}"))
        except ErrorReply as error:
            if error.status != 404:
                raise
            problem = (
                f"There is no endpoint {endpoint}. The instance has {await self._endpoints()}."
            )
            raise Failure(_ENDPOINT, problem, fix, **facts | {"cause": "absent"}) from None
        except ValueError:
            problem = f"{endpoint} has no schema that can be read."
            raise Failure(_ENDPOINT, problem, fix, **facts | {"cause": "unreadable"}) from None
        defined = counted(len(schema.forms), "entity", "entities")
        finding = f"{endpoint} defines {defined}, in contract {schema.contract}."
        facts |= {"contract": schema.contract, "entities": len(schema.forms)}
        self.report.ok(_ENDPOINT, finding, **facts)
        return schema

    def readable(self, gate: EntityGate) -> None:
        schema, exposed = gate.schema, gate.exposed()
        for entry in (entry for entry in gate.readable if entry != "*"):
            # A misspelled exclusion leaves exposed what it was meant to bar.
            if not names.matches(entry.removeprefix("-"), schema.types):
                fix = _respell(entry.removeprefix("-"), list(schema.forms), "ACUMATICA_ENTITIES")
                problem = "The endpoint has no such entity."
                self.report.fail(Check.ENTITY.titled(entry), problem, fix, cause="absent")
        for entry in self.lists.acumatica_entity_keys:
            found = names.matches(entry.partition("=")[0], schema.forms)
            if not found or not self._built(gate, found[0], {}).keys:
                problem = "The endpoint has no such entity, or it lacks one of these fields."
                fix = "Correct ACUMATICA_ENTITY_KEYS."
                self.report.fail(Check.ENTITY_KEYS.titled(entry), problem, fix)
        if security := list(filter(replace(gate, readable=("*",)).bars, exposed)):
            problem = f"{', '.join(security)} can be read, and is about users or roles."
            self.report.warn(_READABLE, problem, "Take it off the list, unless that is meant.")
        elif exposed:
            finding = f"{counted(len(exposed), 'entity', 'entities')} can be read."
            self.report.ok(_READABLE, finding, entities=len(exposed))
        else:
            self.report.fail(_READABLE, "The list exposes nothing.", "Correct ACUMATICA_ENTITIES.")

    async def named_entities(self, gate: EntityGate) -> dict[str, Entity]:
        """One request for each entity that a list names. Those under `*` alone get none."""
        named = {*gate.readable, *map(_entity_of, gate.writable)}
        entities = {}
        for name in (name for name in gate.exposed() if names.matches(name, named)):
            check = Check.ENTITY.titled(name)
            try:
                custom = read_custom_fields(await self._get(f"{self.root}/{name}/$adHocSchema"))
            except (UpstreamFailure, ValueError) as error:
                entities[name] = self._built(gate, name, None)
                why = told(error) if isinstance(error, UpstreamFailure) else ""
                facts = (
                    of_refusal(error) if isinstance(error, Refusal) else Facts(cause="unreadable")
                )
                fix = f"Check your rights on {gate.schema.forms[name].screen}, and its feature."
                self.report.warn(check, f"You could not open it. {why}", fix, **facts)
                continue
            entity = entities[name] = self._built(gate, name, custom)
            if entity.keys or entity.is_inquiry:
                self.report.ok(
                    check, f"You may open it. Keys: {'/'.join(entity.key_names) or 'none'}."
                )
            else:
                problem = "Its keys are not known, so records go by id and none can be created."
                fix = "State them in ACUMATICA_ENTITY_KEYS."
                self.report.warn(check, problem, fix, cause="no_keys")
        return entities

    def writable(self, gate: EntityGate, entities: dict[str, Entity]) -> None:
        is_on, faults = self.lists.acumatica_writes_enabled, 0
        for entry in gate.writable:
            found = names.matches(_entity_of(entry), entities)
            fault = _fault_of(entry, entities[found[0]]) if found else _UNREADABLE
            if fault:
                self.report.fail(_WRITABLE.titled(entry), *fault)
                faults += 1
        if is_on != bool(gate.writable):
            fix = "Writing needs both ACUMATICA_WRITES_ENABLED and ACUMATICA_WRITABLE."
            self.report.warn(_WRITABLE, "Only one of the settings is set, so nothing is.", fix)
        elif is_on and not faults:
            entries = counted(len(gate.writable), "entry", "entries")
            self.report.ok(_WRITABLE, f"The endpoint has all that the list names ({entries}).")

    def _built(self, gate: EntityGate, name: str, custom: CustomFields | None) -> Entity:
        return build_entity(gate, name, custom, self.lists.acumatica_entity_keys)

    async def _endpoints(self) -> str:
        """Older builds give a bare array."""
        listing = await self._get("")
        endpoints = listing.get("endpoints", ()) if isinstance(listing, dict) else listing
        return ", ".join(f"{each.get('name')}/{each.get('version')}" for each in endpoints)

    async def _get(self, path: str) -> Any:
        reply = await self.session.send(Request("GET", f"{self.url}/entity{path}"), step_deadline())
        if reply.status != 200:
            raise ErrorReply(reply)
        return reply.json()


_UNREADABLE = (
    "Its entity does not exist or is not readable, so the entry allows nothing.",
    "Correct it, or add the entity to ACUMATICA_ENTITIES.",
)


def _fault_of(entry: str, entity: Entity) -> tuple[str, str] | None:
    """The problem with an entry of ACUMATICA_WRITABLE, and its fix."""
    gate, action = entity.root.gate, entry.partition("/")[2]
    if action.casefold() == "create":
        prefix = f"{entity.name}.".casefold()
        if not any(other.casefold().startswith(prefix) for other in gate.writable):
            return "No field of a new record may be set.", f"Add its fields, or {entity.name}.*."
        return None if entity.keys else ("Its keys are not known.", "Set ACUMATICA_ENTITY_KEYS.")
    if action:
        actions = list(entity.form.actions)
        fix = _respell(action, actions, "ACUMATICA_WRITABLE")
        return (
            None if names.matches(action, actions) else (f"{entity.name} has no such action.", fix)
        )
    path = entry.removesuffix(".*").partition(".")[2]
    try:
        _, field = entity.root.walk(path, "It") if path else ((), None)
    except Refusal as refusal:
        near = refusal.details.get("didYouMean", [])
        return refusal.problem, _respell(path.rpartition(".")[2], near, "ACUMATICA_WRITABLE")
    if field and field.is_id:
        return "An entry names the drop-down itself.", "Leave out .id."
    return None


def _entity_of(entry: str) -> str:
    return entry.replace("/", ".").partition(".")[0]


def _respell(name: str, known: list[str], setting: str) -> str:
    near = names.nearest(name, known)
    return f"Correct {setting}." + (f" The nearest name is {near[0]}." if near else "")
