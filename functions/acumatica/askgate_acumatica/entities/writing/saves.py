"""Creating and updating a record: the preview, the one write, and the read-back."""

import secrets
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import cached_property
from typing import Any

from askgate.caveats import Caveat, WarningCode
from askgate.changes.attempts import Attempts
from askgate.changes.previews import previewed
from askgate.codes import Code
from askgate.confirmations import Redemption, redeem_confirmation
from askgate.errors import Refusal, Unauthenticated
from askgate.results import Document, Record, Result
from askgate.upstream import Reply
from askgate_acumatica.entities.arguments import SaveArguments
from askgate_acumatica.entities.catalogue import open_entity
from askgate_acumatica.entities.client import EntityClient
from askgate_acumatica.entities.lookup import Address, Lookup, keys_in, with_keys
from askgate_acumatica.entities.model import Entity
from askgate_acumatica.entities.records import presented, screen_link
from askgate_acumatica.entities.shapes import PlainRecord, Shape
from askgate_acumatica.entities.values import json_object
from askgate_acumatica.entities.writing.changes import Change, state_of
from askgate_acumatica.entities.writing.differences import Masks, differences
from askgate_acumatica.entities.writing.drop_downs import OptionFinder
from askgate_acumatica.entities.writing.payload import (
    UNNUMBERED,
    Mode,
    not_writable,
    read_save,
    unlisted_fields,
)
from askgate_acumatica.entities.writing.requests import (
    Plan,
    Write,
    require_unchanged,
    stored_keys,
    without_details,
)
from askgate_acumatica.system import AcumaticaContext

_PRECONDITIONS = {"create": {"If-None-Match": "*"}, "update": {"If-Match": "*"}}
_MOST_OTHER_CHANGES = 50
_HOW_TO_CHECK = {
    "create": "Before you create it again, look for the record with acumatica_list_entities, by "
    "the values that you sent. Acumatica may have given it another key, or still be saving it.",
    "update": "Read the record with acumatica_get_record, and compare it with what you sent, "
    "before you preview again. Lines that were added would be added twice.",
}


async def save_record(context: AcumaticaContext, arguments: SaveArguments) -> Result:
    mode, payload = arguments.mode, json_object(arguments.payload, "payload")
    subject = ["save", arguments.entity_name.strip().casefold(), mode, payload]

    async def checked() -> Save:
        return Save(context, await open_entity(context, arguments.entity_name), mode, payload)

    async def write(redemption: Redemption) -> Document:
        return Document(await (await checked()).commit(redemption))

    if arguments.confirmation:
        token = arguments.confirmation
        return await redeem_confirmation(context, subject, token, write, _HOW_TO_CHECK[mode])
    return await (await checked()).preview(subject)


class Save:
    """A payload that may be written."""

    def __init__(
        self, context: AcumaticaContext, entity: Entity, mode: Mode, payload: Mapping[str, Any]
    ) -> None:
        self.context, self.entity, self.mode = context, entity, mode
        zone = context.platform.settings.known_zone
        self.edit, self.address = read_save(entity, mode, payload, zone)
        self._client = EntityClient(context)
        self._write = Write(self._client, entity, mode, _HOW_TO_CHECK[mode])
        self._field_names = [".".join(path) for path in self.edit.paths()]

    @cached_property
    def shape(self) -> Shape:
        return with_keys(self.entity, self.edit.shape())

    async def preview(self, subject: object, token: str | None = None) -> dict[str, Any]:
        context, entity, address = self.context, self.entity, self.address
        lookup, record = Lookup(self._client, entity, self.shape), None
        if address:
            record = await (lookup.get if self.mode == "update" else lookup.find)(address)
        plan = await self.plan(record, OptionFinder(self._client, entity))
        where_any = {
            "keys": record and Record(keys_in(entity, record), masker=lookup.masker),
            "link": record and screen_link(context, entity, record),
            **plan.shown,
            "note": self.numbering_note(),
            "warnings": plan.warnings,
        }
        shown = {"entityName": entity.name, "mode": self.mode}
        shown |= {key: value for key, value in where_any.items() if value}
        question = f"{self.mode.capitalize()} this {entity.name} in Acumatica?"
        return previewed(context, subject, plan.basis, question, shown, token=token)

    async def plan(self, record: PlainRecord | None, options: OptionFinder) -> Plan:
        """`record` is the one that has the save's address, if any has."""
        if record and self.mode == "create":
            problem = f"A record of {self.entity.name} already has this key. Nothing was written."
            raise Refusal(Code.DUPLICATE, problem, "To change that record, use mode update.")
        change = self._change(record)
        ids, warnings = await options.ids_for(self.edit, record)
        shown: dict[str, Any] = {"changes": change.preview()}
        basis = {"mode": self.mode, "state": state_of(record), "ids": ids}
        if at_risk := change.lines_at_risk():
            shown["existingLines"] = at_risk
            warnings += map(_keys_unknown, at_risk)
        if attempts := self._attempts(change):
            # Sharing the earlier attempt's id is what lets this one be sent in spite of it.
            earlier = attempts.unsettled
            basis["attempt"] = earlier.id if earlier else secrets.token_hex(8)
            if earlier:
                advice = _HOW_TO_CHECK[self.mode]
                warnings.append(Caveat(WarningCode.EARLIER_ATTEMPT, earlier.problem, advice))
        self._write.audit("preview", record, fields=self._field_names)
        return Plan(shown, basis, warnings)

    async def commit(
        self,
        redemption: Redemption,
        note_old_values: Callable[[dict[str, Any]], None] = lambda old_values: None,
    ) -> dict[str, Any]:
        """The old values are noted before the write, as they matter most if its reply is lost."""
        entity, mode, write, basis = self.entity, self.mode, self._write, redemption.basis
        lookup = Lookup(self._client, entity, self.shape)
        before = await lookup.find(self.address) if self.address else None
        require_unchanged(redemption, before)
        change = self._change(before)
        body = {**(stored_keys(entity, before) if before else {}), **change.body(basis["ids"])}
        attempts, attempt_id = self._attempts(change), basis.get("attempt", "")
        if attempts and (earlier := attempts.unsettled) and earlier.id != attempt_id:
            problem = f"{earlier.problem} That was after this preview, so nothing was written."
            raise Refusal(Code.RECORD_CHANGED, problem, _HOW_TO_CHECK[mode])
        old_values = change.undoing(entity.key_names)
        note_old_values(old_values)

        write.audit("write", before, fields=self._field_names)
        try:
            with attempts.making(attempt_id) if attempts else nullcontext():
                reply = await write.send(redemption, "PUT", entity.name, body, _PRECONDITIONS[mode])
                after = await self._read_back(reply)
        except Refusal as refusal:
            if refusal.ran is None and old_values:
                refusal.details["oldValues"] = old_values
            raise

        not_saved = change.not_saved(after)
        is_new = after is not None and (before is None or before["id"] != after["id"])
        write.audit("read_back", after, is_new=is_new, not_saved=len(not_saved))
        saved = not not_saved and is_new == (mode == "create")
        result = {"saved": saved, "mode": mode, "created": is_new, "notSaved": not_saved}
        if old_values:
            result["oldValues"] = old_values
        if after:
            result |= {"keys": Record(keys_in(entity, after), masker=lookup.masker)}
            result |= presented(self.context, entity, without_details(after))
        if before and after and not is_new:
            asked = [entry["field"] for entry in change.preview()]
            if others := differences(entity.root, before, after, change.masks, asked):
                result["alsoChanged"] = others[:_MOST_OTHER_CHANGES]
                result["alsoChangedCount"] = len(others)
        if not saved:
            result["actionRequired"] = _what_to_tell(mode, is_new)
        return {"entityName": entity.name, **result}

    def numbering_note(self) -> str:
        numbered = [key.name for key in self.entity.keys if key.numbered]
        if self.mode == "create" and numbered:
            return f"If Acumatica numbers {numbered[0]}, it assigns one, even if one is given."
        return ""

    async def _read_back(self, reply: Reply) -> PlainRecord | None:
        """None if a create made no record. The reply proves nothing, but for the record's id."""
        entity, write = self.entity, self._write
        lookup = Lookup(self._client.unmetered, entity, self.shape)
        try:
            echo = with_keys(entity, Shape(entity.root)).unwrap(reply.json())
        except Refusal:
            echo = {}
        if not echo.get("id"):
            raise write.unknown("Acumatica's reply was not the record.", Code.UPSTREAM_BAD_REPLY)
        keys = keys_in(entity, echo)
        try:
            after = await lookup.find(Address(id=str(echo["id"]).lower()))
        except (Refusal, Unauthenticated):
            after = None
        else:
            if after is None and self.mode == "create" and UNNUMBERED in keys.values():
                return None
        if after is None:
            what = "Acumatica accepted the request, but the record could not be read back."
            raise write.unknown(what, keys=lookup.masker.mask(keys, set()), id=echo["id"])
        return after

    def _change(self, record: PlainRecord | None) -> Change:
        """Only the record shows which lines are new, and so which keys are written."""
        masks = Masks(self.context.platform.masker, self.entity.name)
        change = Change.of(self.edit, record, masks)
        if unlisted := unlisted_fields(self.entity, change.gated_keys()):
            raise not_writable(unlisted)
        return change

    def _attempts(self, change: Change) -> Attempts | None:
        """None unless the save adds a record or a line."""
        added = change.additions()
        subject = [self.entity.name, change.old and change.old["id"], added]
        return Attempts(self.context, subject) if added else None


def _keys_unknown(detail: str) -> Caveat:
    return Caveat(
        WarningCode.LINE_KEYS_UNKNOWN,
        f"Acumatica may take the new line of {detail} for one of the existing lines, and "
        "overwrite that one.",
        "Compare it with existingLines. To change one of those, name it by its id.",
        column=detail,
    )


def _what_to_tell(mode: Mode, is_new: bool) -> str:
    if is_new and mode == "update":
        return "The record had gone, and Acumatica made a new one. Tell the user."
    if is_new:
        return (
            "The record was created, so do not create it again. Tell the user its keys, and that "
            "the fields in notSaved do not hold what was asked."
        )
    lost = "No record was created" if mode == "create" else "The fields in notSaved were not saved"
    return (
        f"{lost}, although Acumatica reported success. Tell the user. They may have rights only to "
        "view it, or the form may compute or lock those fields."
    )
