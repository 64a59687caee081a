"""Saves and actions for many records. Each record goes the way that a single one would."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from askgate.arguments import invalid_arguments
from askgate.changes.account import Entry, Fate
from askgate.changes.bulk import Writer, change_many
from askgate.confirmations import Redemption, name_for
from askgate.errors import Refusal
from askgate.results import Record, Result
from askgate_acumatica.entities.arguments import ActionArguments, SaveArguments
from askgate_acumatica.entities.catalogue import open_entity
from askgate_acumatica.entities.client import EntityClient
from askgate_acumatica.entities.lookup import Lookup, read_address
from askgate_acumatica.entities.shapes import Shape
from askgate_acumatica.entities.values import json_object
from askgate_acumatica.entities.writing.actions import open_action
from askgate_acumatica.entities.writing.batch_input import batch_input, read_json
from askgate_acumatica.entities.writing.batch_preview import BatchPreview, Target, naming_record
from askgate_acumatica.entities.writing.drop_downs import OptionFinder
from askgate_acumatica.entities.writing.saves import Save
from askgate_acumatica.system import AcumaticaContext


async def save_records(context: AcumaticaContext, arguments: SaveArguments) -> Result:
    mode, handle = arguments.mode, (arguments.dataset or "").strip().lower()
    given = read_json(arguments.payload, "payload", has_dataset=bool(handle))
    subject = ["save many", arguments.entity_name.strip().casefold(), mode, given, handle]
    if arguments.confirmation:
        writer = partial(_Saves, context, arguments)
        return await change_many(context, subject, arguments.confirmation, writer)

    client, entity = EntityClient(context), await open_entity(context, arguments.entity_name)
    batch = await batch_input(context, entity, given, handle, creating=mode == "create")
    options, targets, seen = OptionFinder(client, entity), [], set()
    for number, payload in enumerate(batch.objects, 1):
        with naming_record(number):
            save = Save(context, entity, mode, payload)
            same = name_for(context, save.address.keys if save.address else payload)
            if mode == "create" and same in seen:
                raise invalid_arguments("It is the same as an earlier one. Give each record once.")
        seen.add(same)
        plan = partial(save.plan, options=options)
        shape = save.shape if mode == "update" else Shape(entity.root)
        targets.append(Target(payload, save.address, shape, plan, is_new=mode == "create"))
    heading = {"entityName": entity.name, "mode": mode}
    heading |= {"note": note} if (note := save.numbering_note()) else {}
    question = f"{mode.capitalize()} these {{}} records of {entity.name} in Acumatica?"
    preview = BatchPreview(context, subject, Lookup(client, entity, Shape(entity.root)), batch)
    return await preview.result(targets, question, heading)


async def run_actions(context: AcumaticaContext, arguments: ActionArguments) -> Result:
    if arguments.id:
        raise invalid_arguments("id names one record. For many, put each id in keys.")
    handle = (arguments.dataset or "").strip().lower()
    given = read_json(arguments.keys, "keys", has_dataset=bool(handle))
    parameters = json_object(arguments.parameters, "parameters")
    named = [arguments.entity_name.strip().casefold(), arguments.action.strip().casefold()]
    subject = ["action on many", *named, given, handle, parameters]
    if arguments.confirmation:
        writer = partial(_Actions, context, arguments)
        return await change_many(context, subject, arguments.confirmation, writer)

    action = await open_action(context, arguments)
    entity, values = action.entity, action.parameters(parameters)
    batch = await batch_input(context, entity, given, handle, creating=False)
    addresses = []
    for number, keys in enumerate(batch.objects, 1):
        with naming_record(number):
            addresses.append(read_address(entity, keys))
    # The first record shows which details the form can give.
    lookup, _ = await action.read_with_lines(addresses[0])
    plan = partial(action.plan, lookup, values)
    targets = [
        Target(*each, lookup.shape, plan) for each in zip(batch.objects, addresses, strict=True)
    ]
    heading = {"entityName": entity.name, **action.heading(values)}
    question = f"Run {action.name} on these {{}} records of {entity.name} in Acumatica?"
    return await BatchPreview(context, subject, lookup, batch).result(targets, question, heading)


class _Records(Writer):
    def __init__(self, context: AcumaticaContext, basis: Any) -> None:
        self._context = context
        self.bases, self.not_found = basis["records"], basis["not_found"]

    def clues(self, refusal: Refusal) -> dict[str, Any]:
        return _only(refusal.details, "keys", "acumaticaMessage")


class _Saves(_Records):
    def __init__(self, context: AcumaticaContext, arguments: SaveArguments, basis: Any) -> None:
        super().__init__(context, basis)
        self._arguments, self.done_key = arguments, f"{arguments.mode}d"

    async def prepare(self, names: Sequence[str]) -> None:
        self._entity = await open_entity(self._context, self._arguments.entity_name)

    async def write(self, name: str, entry: Entry, redemption: Redemption) -> None:
        save = Save(self._context, self._entity, self._arguments.mode, redemption.basis["given"])
        result = await save.commit(redemption, partial(setattr, entry, "old_values"))
        entry.fate = Fate.DONE if result["saved"] else Fate.NOT_SAVED
        entry.effects = _only(result, "alsoChanged", "alsoChangedCount")
        if result["created"]:
            keys: Record = result["keys"]
            masker = self._context.platform.masker.within(save.entity.name)
            entry.effects["keys"] = masker.mask(keys.columns, set())
        if not result["saved"]:
            entry.reason = {"problem": result["actionRequired"], "fields": result["notSaved"]}


class _Actions(_Records):
    done_key = "completed"

    def __init__(self, context: AcumaticaContext, arguments: ActionArguments, basis: Any) -> None:
        super().__init__(context, basis)
        self._arguments = arguments

    async def prepare(self, names: Sequence[str]) -> None:
        self._action = await open_action(self._context, self._arguments)

    async def write(self, name: str, entry: Entry, redemption: Redemption) -> None:
        action = self._action
        if entry.fate is Fate.RUNNING:
            result = await action.resume(entry.reason["job"])
        else:
            values = action.parameters(json_object(self._arguments.parameters, "parameters"))
            address = read_address(action.entity, redemption.basis["given"])
            result = await action.start(redemption, address, values)
        fates = {"completed": Fate.DONE, "running": Fate.RUNNING}
        entry.fate = fates.get(result["status"], Fate.NO_EFFECT)
        entry.reason, entry.effects = _only(result, "job"), _only(result, "changed")


def _only(result: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: result[key] for key in keys if result.get(key)}
