"""An action on a record: previewed, started once, and followed to its end over several calls."""

from __future__ import annotations

import re
import secrets
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from askgate import clock, names
from askgate.arguments import invalid_arguments
from askgate.caveats import Caveat, WarningCode
from askgate.changes.previews import previewed
from askgate.codes import Code
from askgate.confirmations import KEPT_SECONDS, Redemption, name_for, redeem_confirmation
from askgate.errors import Refusal, StateUnavailable, Unauthenticated
from askgate.results import Document, Record, Result
from askgate.state.sealed_values import open_value, seal_value
from askgate_acumatica.entities.arguments import ActionArguments
from askgate_acumatica.entities.catalogue import open_entity
from askgate_acumatica.entities.client import EntityClient, ErrorReply
from askgate_acumatica.entities.lookup import Address, Lookup, read_address
from askgate_acumatica.entities.model import Entity, EntityField
from askgate_acumatica.entities.records import presented
from askgate_acumatica.entities.shapes import PlainRecord, Shape
from askgate_acumatica.entities.values import json_object, wrapped
from askgate_acumatica.entities.writing.changes import state_of
from askgate_acumatica.entities.writing.differences import Masks, differences
from askgate_acumatica.entities.writing.payload import not_writable
from askgate_acumatica.entities.writing.requests import (
    Plan,
    Write,
    require_unchanged,
    stored_keys,
    without_details,
)
from askgate_acumatica.entities.writing.times import fitted
from askgate_acumatica.odata import complaint
from askgate_acumatica.system import AcumaticaContext

# Seconds before each poll of one call. Polls count against the user's rate limit.
PAUSES = (0.0, 0.25, 1.0, 2.0, 4.0, 6.0)
_SECONDS_FOR_READING_BACK = 5
_STATUS = re.compile(r"/(\w+)/status/([\da-f-]{36})/?$", re.IGNORECASE | re.ASCII)
_HOW_TO_CHECK = (
    "Read the record with acumatica_get_record, and see whether the action has had its effect, "
    "before you preview it again. It may still be running."
)


@dataclass(frozen=True)
class _Run:
    """An action that Acumatica has begun. `status` is the path to poll, until it has ended."""

    status: str | None
    before: PlainRecord


async def run_action(context: AcumaticaContext, arguments: ActionArguments) -> Result:
    keys = json_object(arguments.keys, "keys")
    given = json_object(arguments.parameters, "parameters")
    named = [arguments.entity_name.strip().casefold(), arguments.action.strip().casefold()]
    subject = ["action", *named, keys, arguments.id, given]

    async def write(redemption: Redemption) -> Document:
        action = await open_action(context, arguments)
        address = read_address(action.entity, keys, arguments.id)
        return Document(await action.start(redemption, address, action.parameters(given)))

    if arguments.confirmation:
        return await redeem_confirmation(
            context, subject, arguments.confirmation, write, _HOW_TO_CHECK
        )
    action = await open_action(context, arguments)
    entity, values = action.entity, action.parameters(given)
    lookup, record = await action.read_with_lines(read_address(entity, keys, arguments.id))
    if record is None:
        raise lookup.not_found()
    plan = await action.plan(lookup, values, record)
    shown = {**action.heading(values), **presented(context, entity, without_details(record))}
    shown |= plan.shown | ({"warnings": plan.warnings} if plan.warnings else {})
    question = f"Run {action.name} on this {entity.name} in Acumatica?"
    return previewed(context, subject, plan.basis, question, shown)


async def follow_job(context: AcumaticaContext, arguments: ActionArguments, job: str) -> Result:
    return Document(await (await open_action(context, arguments)).resume(job.strip()))


async def open_action(context: AcumaticaContext, arguments: ActionArguments) -> Action:
    entity = await open_entity(context, arguments.entity_name)
    return Action(EntityClient(context), entity, _allowed(entity, arguments.action))


def _allowed(entity: Entity, name: str) -> str:
    if len(found := names.matches(name, entity.form.actions)) != 1:
        allowed = [
            each for each in entity.form.actions if entity.root.gate.may_run(entity.name, each)
        ]
        raise Refusal(
            Code.INVALID_ARGUMENTS,
            f"{entity.name} has no action named {name.strip()}.",
            "Choose one from allowedActions.",
            allowedActions=allowed,
        )
    if not entity.root.gate.may_run(entity.name, found[0]):
        raise not_writable([f"{entity.name}/{found[0]}"])
    return found[0]


class Action:
    """One action of one entity, which the operator allows."""

    def __init__(self, client: EntityClient, entity: Entity, name: str) -> None:
        self.client, self.context, self.entity, self.name = client, client.context, entity, name
        self.write = Write(client, entity, name, _HOW_TO_CHECK)

    def parameters(self, given: Mapping[str, Any]) -> dict[EntityField, Any]:
        declared, values = self.entity.form.actions[self.name], {}
        zone = self.context.platform.settings.known_zone
        for name, value in given.items():
            if len(found := names.matches(name, declared)) != 1:
                known = ", ".join(declared) or "none"
                raise invalid_arguments(f"{self.name} has no parameter {name}. It has: {known}.")
            parameter = EntityField(found[0], declared[found[0]])
            values[parameter] = fitted(self.entity.root, parameter, value, parameter.name, zone)
        return values

    def heading(self, values: Mapping[EntityField, Any]) -> dict[str, Any]:
        parameters = Record({each.name: value for each, value in values.items()}, row_count=0)
        return {"action": self.name, "parameters": parameters}

    async def read_with_lines(self, address: Address) -> tuple[Lookup, PlainRecord | None]:
        """An action works on the lines too. A form may fail on a detail whose feature is off."""
        lookup = self._lookup(self._details)
        try:
            return lookup, await lookup.find(address)
        except ErrorReply:
            lookup = self._lookup(name for name in self._details if name == "Details")
            return lookup, await lookup.find(address)

    async def plan(
        self, lookup: Lookup, values: Mapping[EntityField, Any], record: PlainRecord | None
    ) -> Plan:
        assert record is not None
        self.write.audit("preview", record, fields=[each.name for each in values])
        read = list(lookup.shape.nested)
        counts = {name: len(record[name]) for name in read if record.get(name)}
        warnings = [
            Caveat(
                WarningCode.PART_UNREAD,
                f"The lines of {name} could not be read, so a change in them would not stop this.",
                "Preview again, or look at them in Acumatica.",
            )
            for name in self._details
            if name not in read
        ]
        basis = {"state": state_of(record), "details": read}
        return Plan({"lineCounts": counts} if counts else {}, basis, warnings)

    @property
    def _details(self) -> list[str]:
        return [name for name, level in self.entity.root.nested.items() if level.is_detail]

    def _lookup(self, details: Iterable[str] = ()) -> Lookup:
        root = self.entity.root
        shape = Shape(root).add_all(custom=False)
        for level in filter(None, map(root.nested.get, details)):
            shape.below([level]).add_all(custom=False)
        return Lookup(self.client, self.entity, shape)

    async def start(
        self, redemption: Redemption, address: Address, values: Mapping[EntityField, Any]
    ) -> dict[str, Any]:
        record = await self._lookup(redemption.basis.get("details", ())).find(address)
        require_unchanged(redemption, record)
        assert record is not None
        before = without_details(record)
        body = {"entity": {"id": before["id"], **stored_keys(self.entity, before)}}
        if values:
            body["parameters"] = {each.name: wrapped(each, value) for each, value in values.items()}
        self.write.audit("write", before, fields=[each.name for each in values])
        reply = await self.write.send(redemption, "POST", f"{self.entity.name}/{self.name}", body)
        # Only the run's name is taken from Location, so the caller's token follows no link.
        run = _STATUS.search(reply.headers.get("location", "").partition("?")[0])
        if reply.status == 202 and run:
            return await self._follow(_Run(f"{self.entity.name}{run[0]}", before))
        if reply.status != 204:
            raise self.write.unknown("Acumatica did not say how the action ended, or where to ask.")
        return await self._follow(_Run(None, before))

    async def resume(self, job: str) -> dict[str, Any]:
        run = self._kept(job)
        try:
            return await self._follow(run, job)
        finally:
            if run.status:
                # The action may have changed rows since the call that started it.
                with suppress(StateUnavailable):
                    self.context.drop_kept_rows()

    async def _follow(self, run: _Run, job: str | None = None) -> dict[str, Any]:
        if run.status and not await self._has_ended(run):
            job = job or self._keep(run, secrets.token_hex(12))
            return {
                "entityName": self.entity.name,
                "action": self.name,
                "status": "running",
                "job": job,
                "actionRequired": "It has started, and is not known to have ended. Do not start it "
                "again. Call with entityName, action and this `job` to learn how it ends.",
            }
        if job and run.status:
            self._keep(_Run(None, run.before), job)  # Acumatica tells of a run's end only once.
        # The write or the poll that came just before has paid for this read.
        client = self.client if job and not run.status else self.client.unmetered
        try:
            lookup = Lookup(client, self.entity, self._lookup().shape)
            after = await lookup.get(Address(id=str(run.before["id"]).lower()))
        except (Refusal, Unauthenticated):
            what = (
                "Acumatica says that the action has ended, but the record could not be read back."
            )
            raise self.write.unknown(what) from None
        masks = Masks(self.context.platform.masker, self.entity.name)
        changed = differences(self.entity.root, run.before, after, masks)
        self.write.audit("read_back", after, fields=[each["field"] for each in changed])
        doubt = {
            "actionRequired": "No field of the record changed. Acumatica answers the same when an "
            "action is disabled and never starts, so check for its effect before you report it."
        }
        return {
            "action": self.name,
            "status": "completed" if changed else "no_visible_effect",
            "changed": changed,
            **presented(self.context, self.entity, after),
            **({} if changed else doubt),
        }

    async def _has_ended(self, run: _Run) -> bool:
        """False if time runs short or a poll fails, since a later call can ask again."""
        assert run.status is not None
        deadline = self.context.deadline
        for pause in PAUSES:
            if pause and pause + _SECONDS_FOR_READING_BACK > deadline.remaining:
                break
            await clock.sleep(pause)
            try:
                reply = await self.client.send("GET", run.status, deadline=deadline.share(0.6))
            except (Refusal, Unauthenticated):
                break
            message, exception = complaint(reply)
            if reply.status == 204:
                return True
            if reply.status == 404:
                raise self.write.unknown("Acumatica no longer knows this run of the action.")
            if reply.status == 422 or (reply.status == 500 and exception):
                self.write.audit("failed", run.before)
                raise Refusal(
                    Code.ACTION_FAILED,
                    f"{self.name} started and failed. It may have done a part of its work.",
                    "Tell the user Acumatica's message, and read the record to see how it stands.",
                    ran=True,
                    acumaticaMessage=message,
                )
        return False

    def _kept(self, job: str) -> _Run:
        platform, key = self.context.platform, self._job_key(job)
        problem = "The job is over a day old, or belongs to another action or user."
        if stored := platform.cache.get(key, bytes):
            with suppress(ValueError):
                return _Run(**open_value(platform, key, stored.value))
            problem = "The server's encryption key has changed since the action was started."
        raise Refusal(Code.INVALID_JOB, problem, _HOW_TO_CHECK)

    def _keep(self, run: _Run, job: str) -> str:
        platform, key = self.context.platform, self._job_key(job)
        try:
            platform.cache.put(key, seal_value(platform, key, asdict(run)), KEPT_SECONDS)
        except StateUnavailable:
            if run.status:
                raise self.write.unknown(
                    "The action is running, and askgate cannot follow it."
                ) from None
        return job

    def _job_key(self, job: str) -> str:
        return f"action#{name_for(self.context, self.entity.name, self.name, job)}"
