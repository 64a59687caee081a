"""The requests under a table: a page of records, or a few records one by one."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from askgate.codes import Code
from askgate.deadline import Deadline
from askgate.errors import NOT_AN_EMPTY_RESULT, Refusal
from askgate.odata.tree import Condition
from askgate.tables.offsets import Fetched
from askgate_acumatica.entities.client import EntityClient, ErrorReply
from askgate_acumatica.entities.lookup import Address, Lookup
from askgate_acumatica.entities.reading.conditions import for_sending
from askgate_acumatica.entities.reading.layout import Layout
from askgate_acumatica.entities.shapes import (
    NAMED_VALUES,
    PlainRecord,
    Shape,
    hide_attributes,
    lines_at,
)

# Beside its keys, a row of a page has its record as it was fetched, and as a listing shows it.
PLAIN, RECORD = "**", "*"
MOST_READ_SINGLY = 10
_CULPRIT = re.compile(r"([\w.]+): View ")
# IIS takes this many characters of query string by default.
_LONGEST_QUERY = 2_048


class Unlistable(Refusal):
    """Some `fields` cannot be read in a list, although they may be for one record."""

    def __init__(self, problem: str, fields: Sequence[str]) -> None:
        super().__init__(
            Code.UNLISTABLE_FIELDS,
            f"{problem} {NOT_AN_EMPTY_RESULT}",
            "Ask for fewer or other fields, or read single records with acumatica_get_record.",
            fields=list(fields),
        )
        self.fields = fields


@dataclass(frozen=True)
class RecordReader:
    """Reads one entity's records. `shown` is the shape in which a listing wants them."""

    client: EntityClient
    layout: Layout
    shown: Shape | None = None

    async def page(
        self,
        shape: Shape,
        sent: Condition | None,
        skip: int,
        top: int,
        count: bool,
        deadline: Deadline,
    ) -> Fetched:
        layout, hides = self.layout, self.client.context.platform.masker.hides
        options: dict[str, str | int] = {
            **shape.options(in_list=True),
            "$filter": for_sending(layout, sent),
            "$skip": skip,
            "$top": top,
        }
        try:
            body = await self.client.records(layout.entity.name, options, deadline)
        except ErrorReply as error:
            raise _as_unlistable(error, len(urlencode(options, safe="$,/()"))) or error from None
        has_attributes = any(NAMED_VALUES & each.fields.keys() for each in shape.shapes())
        keys = {key: layout.places[key].field.name for key in layout.record_keys}

        def unwrapped(asked: Shape, record: object) -> Any:
            plain = asked.unwrap(record)
            return hide_attributes(plain, hides) if has_attributes else plain

        rows = []
        for record in body:
            plain = unwrapped(shape, record)
            row = {key: plain.get(name) for key, name in keys.items()}
            rows.append({**row, PLAIN: plain, RECORD: self.shown and unwrapped(self.shown, record)})
        return Fetched(rows)

    async def singly(
        self, shape: Shape, records: Sequence[PlainRecord], deadline: Deadline
    ) -> list[PlainRecord]:
        lookup, whole = Lookup(self.client, self.layout.entity, shape, deadline), []
        for record in records:
            if not (found := await lookup.find(Address(id=str(record["id"]).lower()))):
                raise changed_meanwhile()
            whole.append(hide_attributes(found, self.client.context.platform.masker.hides))
        return whole

    async def withholds(
        self, shape: Shape, records: Sequence[PlainRecord], deadline: Deadline
    ) -> bool:
        """Whether a detail that is empty throughout a list has lines when a few are read singly."""
        empty = empty_details(shape, records)
        for place in sorted({0, len(records) // 2, len(records) - 1}) if empty and records else ():
            (record,) = await self.singly(shape, [records[place]], deadline)
            if any(lines_at(record, path) for path in empty):
                return True
        return False


def empty_details(shape: Shape, records: Sequence[PlainRecord]) -> list[tuple[str, ...]]:
    details = (each.level.path for each in shape.shapes() if each.level.is_detail)
    return [path for path in details if not any(lines_at(record, path) for record in records)]


def _as_unlistable(error: ErrorReply, query_chars: int) -> Unlistable | None:
    if "CannotOptimize" in error.exception or error.message.startswith("Optimization cannot"):
        fields = [name.replace(".", "/") for name in _CULPRIT.findall(error.message)]
        return Unlistable("Acumatica computes some fields in code, and cannot list them.", fields)
    if query_chars > _LONGEST_QUERY and error.status in (400, 404, 414):
        return Unlistable("The request names more fields than Acumatica's server accepts.", [])
    return None


def changed_meanwhile() -> Refusal:
    return Refusal(
        Code.ROWS_CHANGED,
        f"A record changed or went while it was being read. {NOT_AN_EMPTY_RESULT}",
        "Start again without a cursor.",
    )
