"""One record, by its keys or its id."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import quote

from askgate import exactjson
from askgate.advice import AdministratorTask
from askgate.arguments import invalid_arguments
from askgate.codes import Code
from askgate.deadline import Deadline
from askgate.errors import Refusal
from askgate.masking import Masker
from askgate.odata.literals import Literal
from askgate.odata.tree import Comparison, Condition, Field, joined
from askgate.odata.types import Kind
from askgate_acumatica.entities.client import EntityClient, ErrorReply, unexpected
from askgate_acumatica.entities.model import Entity
from askgate_acumatica.entities.schema.type_codes import other_labels
from askgate_acumatica.entities.shapes import PlainRecord, Shape
from askgate_acumatica.entities.values import checked, holds, record_id

# Anything else may be refused, decoded or cut off on its way through IIS.
_SAFE_IN_PATH = re.compile(r"(?![$.])[^\x00-\x1f/\\|:*<>&+%?]+(?<!\.)")
_MOST_CANDIDATES = 50


@dataclass(frozen=True)
class Address:
    """What a caller says to name one record. If both parts are given, they must agree."""

    keys: Mapping[str, Any] = field(default_factory=dict)
    id: str | None = None


def read_address(
    entity: Entity, keys: Mapping[str, Any], given_id: object = None, *, partial: bool = False
) -> Address:
    """A `partial` key will do if only one record has it."""
    values: dict[str, Any] = {}
    for name, value in keys.items():
        if name.strip().lower() == "id":
            if given_id and value and record_id(given_id) != record_id(value):
                raise invalid_arguments("id is given two different values.")
            given_id = given_id or value
            continue
        levels, key = entity.root.walk(name, "keys")
        if levels or key is None or key.stored_name not in entity.key_names:
            raise incomplete_key(entity, f"{name.strip()} is not a key of {entity.name}.")
        if (value := checked(key, value, key.name)) is not None:
            if values.get(key.stored_name, value) != value:
                raise invalid_arguments(f"{key.stored_name} is given two different values.")
            values[key.stored_name] = value
    if given_id:
        return Address(values, record_id(given_id))
    missing = [name for name in entity.key_names if name not in values]
    if not values or (missing and not partial):
        raise incomplete_key(entity, f"The key lacks {', '.join(missing) or 'a value'}.")
    return Address(values)


def incomplete_key(entity: Entity, problem: str) -> Refusal:
    if entity.keys:
        advice = f"Give {' and '.join(entity.key_names)}, or the record's id."
        return Refusal(Code.INVALID_ARGUMENTS, problem, advice, keys=entity.key_names)
    return Refusal(
        Code.INVALID_ARGUMENTS,
        f"askgate does not know the keys of {entity.name}.",
        [
            "Name a record by its id, from acumatica_list_entities.",
            AdministratorTask("State the keys in ACUMATICA_ENTITY_KEYS."),
        ],
    )


def with_keys(entity: Entity, shape: Shape) -> Shape:
    return shape.add(*(f for f in entity.root.fields.values() if f.stored_name in entity.key_names))


def keys_in(entity: Entity, record: PlainRecord) -> dict[str, Any]:
    return {name: record.get(name) for name in entity.key_names}


@dataclass(frozen=True)
class Lookup:
    """Reads single records of one entity in one shape."""

    client: EntityClient
    entity: Entity
    shape: Shape
    deadline: Deadline | None = None

    @property
    def masker(self) -> Masker:
        return self.client.context.platform.masker.within(self.entity.name)

    def reading(self, shape: Shape) -> "Lookup":
        return replace(self, shape=shape)

    async def get(self, address: Address) -> PlainRecord:
        if record := await self.find(address):
            return record
        raise self.not_found()

    def not_found(self) -> Refusal:
        return Refusal(
            Code.NOT_FOUND,
            f"There is no such {self.entity.name}, or this user may not see it.",
            "Look for it with acumatica_list_entities.",
            ran=True,
            entityName=self.entity.name,
        )

    async def find_in_list(self, addresses: Sequence[Address]) -> list[PlainRecord | None]:
        """By their keys, in one request. That a list lacks a record does not prove it absent."""
        self.masker.refuse_use(self.entity.key_names, "look up a record")
        records = await self._list(self.shape, [address.keys for address in addresses])
        return [next((r for r in records if self._has(r, a.keys)), None) for a in addresses]

    async def find(self, address: Address) -> PlainRecord | None:
        """A document type is also tried under its other label, since releases rename them."""
        failure = None
        try:
            if record := await self._find(address):
                return record
        except ErrorReply as error:
            failure = error  # A release may fail on a label that it does not have.
        for label in other_labels(self.entity.name, address.keys.get("Type")):
            with suppress(ErrorReply):
                if record := await self._find(
                    replace(address, keys={**address.keys, "Type": label})
                ):
                    return record
        if failure:
            raise failure
        return None

    async def _find(self, address: Address) -> PlainRecord | None:
        self.masker.refuse_use(address.keys, "look up a record")
        if address.id:
            record = await self._at(address.id)
            if record and str(record["id"]).lower() != address.id:
                raise unexpected("another record than the one that was asked for")
            if record and not self._has(record, address.keys):
                raise invalid_arguments("The id and the keys are those of different records.")
            return record
        path = self._path(address.keys)
        record = await self._at(path) if path else None
        # With several keys, a miss may only mean that the form has them in another order.
        if self._has(record, address.keys) if record else path and len(address.keys) == 1:
            return record
        found = await self._id_of(address.keys)
        return await self._find(Address(address.keys, found)) if found else None

    async def _at(self, path: str) -> PlainRecord | None:
        shape = with_keys(self.entity, self.shape)
        try:
            sent = await self.client.get(
                f"{self.entity.name}/{path}", shape.options(), self.deadline
            )
        except ErrorReply as error:
            # Any other 404 is about the route, or comes from something in front of Acumatica.
            is_about_record = error.message and not error.message.startswith("No HTTP resource")
            if "NoEntitySatisfies" in error.exception or (error.status == 404 and is_about_record):
                return None
            raise
        record = shape.unwrap(sent)
        if not record["id"]:
            raise unexpected("a record without an id")
        return record

    def _path(self, keys: Mapping[str, Any]) -> str | None:
        """Nothing says whether contract 5 takes a drop-down key's label or its ID."""
        fields = [self.entity.root.fields[name] for name in self.entity.key_names]
        parts = [str(keys.get(field.name, "")) for field in fields]
        if any(field.is_drop_down for field in fields) or not all(
            map(_SAFE_IN_PATH.fullmatch, parts)
        ):
            return None
        return "/".join(quote(part, safe="") for part in parts)

    async def _list(self, shape: Shape, wanted: Sequence[Mapping[str, Any]]) -> list[PlainRecord]:
        entity, shape = self.entity, with_keys(self.entity, shape)
        any_of = joined("or", filter(None, map(self._condition, wanted)))
        options = {
            **shape.options(in_list=True),
            "$filter": entity.in_dialect(any_of),
            "$top": str(_MOST_CANDIDATES),
        }
        sent = await self.client.records(entity.name, options, self.deadline)
        return list(map(shape.unwrap, sent))

    def _condition(self, keys: Mapping[str, Any]) -> Condition | None:
        fields = self.entity.root.fields
        equalities = (
            Comparison(Field(name, fields[name].kind), "eq", _literal(fields[name].kind, value))
            for name, value in keys.items()
            if not fields[name].is_drop_down
        )
        return joined("and", equalities)

    async def _id_of(self, keys: Mapping[str, Any]) -> str | None:
        entity = self.entity
        sent = await self._list(Shape(entity.root), [keys])
        matches = [record for record in sent if self._has(record, keys)]
        is_whole_key = len(keys) == len(entity.keys)
        if len(sent) >= _MOST_CANDIDATES and not (matches and is_whole_key):
            raise unexpected("many records for one key, as if it had ignored the filter")
        if len(matches) > 1:
            raise Refusal(
                Code.INVALID_ARGUMENTS,
                f"Several records of {entity.name} have these keys.",
                "Call acumatica_get_record with the id or all the keys of one of them.",
                candidates=self.client.context.platform.masker.mask(matches, set()),
            )
        return record_id(matches[0]["id"]) if matches else None

    def _has(self, record: PlainRecord, keys: Mapping[str, Any]) -> bool:
        return all(holds(record, self.entity.root.fields[n], value) for n, value in keys.items())


def _literal(kind: Kind, value: object) -> Literal:
    if kind in (Kind.INTEGER, Kind.DECIMAL, Kind.BOOLEAN):
        return Literal(Kind.DECIMAL if kind is Kind.INTEGER else kind, exactjson.dumps(value))
    return Literal(kind, str(value))
