"""Creating and updating one row, and reading it back."""

import secrets
import time
from typing import Annotated, Any
from uuid import UUID

from pydantic import Field

from askgate.arguments import Arguments, invalid_arguments
from askgate.caveats import Caveat, WarningCode
from askgate.changes.account import inline_or_linked
from askgate.changes.attempts import Attempts
from askgate.codes import Code
from askgate.errors import Refusal, Unauthenticated, UpstreamFailure
from askgate.results import Document
from askgate.tools import Hints, Tool
from askgate_dataverse.api.faults import ServerRefusal
from askgate_dataverse.api.metadata import NAME, LogicalName, RecordId, guid_in
from askgate_dataverse.api.web_api import Json, WebApi, Written, where_any
from askgate_dataverse.system import Call
from askgate_dataverse.tables.address import PARTITION, TableAddress
from askgate_dataverse.writing.cascades import reassigned_with
from askgate_dataverse.writing.lookups import explain_lookups
from askgate_dataverse.writing.payloads import (
    Payload,
    check_data,
    check_update,
    duplicate_detection,
    make_payload,
    needs_metadata,
)
from askgate_dataverse.writing.stored_rows import (
    StoredRows,
    if_unchanged,
    is_stale,
    not_read_back,
    old_values_unknown,
    row_changed,
)

# A row that others keep changing is read again, so that its old values are the true ones.
_TRIES = 3
_UNCHECKED = Caveat(
    WarningCode.NOT_CHECKED,
    "The table's columns could not be read, so the values were sent unchecked. Dataverse ignores "
    "a read-only column without a word.",
    "Read the record to see what it holds.",
)
_NOT_SAVED = (
    "The columns in notSaved do not hold what was asked, although Dataverse reported success. "
    "A plug-in, a rule or the column's precision may have changed them. Tell the user."
)
Data = Annotated[
    dict[str, Any],
    Field(description="Values by column. A choice is its label or number, a lookup {table, id}."),
]


class CreateArguments(Arguments):
    table: LogicalName
    data: Data
    allow_duplicate: bool | None = None


class UpdateArguments(Arguments):
    table: LogicalName
    id: RecordId
    data: Data
    allow_duplicate: bool | None = None


async def create_record(context: Call, given: CreateArguments) -> Document:
    """askgate chooses the id where it can, so that a repeat finds the row of a lost reply."""
    check_data(given.data)
    write = await _RowWrite.of(WebApi(context), given)
    table, body = write.table, write.payload.body
    attempts = Attempts(context, ["create_record", given.table, given.data])
    earlier = attempts.unsettled
    if earlier and earlier.id and await write.read(earlier.id):
        attempts.settle()
        note = "An earlier call, whose outcome was unknown, created this row. No other was made."
        return Document({**await write.read_back(earlier.id), "repeated": True, "note": note})
    if earlier and not (earlier.id or given.allow_duplicate):
        advice = "Look for the row with query. If it is not there, repeat this with allowDuplicate."
        raise Refusal(Code.OUTCOME_UNKNOWN, earlier.problem, advice, ran=None)
    row_id = guid_in(str(body.get(table.key))) or (earlier.id if earlier else "")
    row_id = row_id or (_new_id() if write.payload.takes_id else "")
    with attempts.making(row_id):
        created = await write.send(None, ({table.key: row_id} if row_id else {}) | body, {})
        if created.id is None:
            raise UpstreamFailure(
                "Dataverse accepted the record, but its reply has no id.",
                "Find the record with query before you create it again.",
                code=Code.UPSTREAM_BAD_REPLY,
                ran=None,
            )
    return Document(await write.read_back(created.id))


async def update_record(context: Call, given: UpdateArguments) -> Document:
    api, row_id, data = WebApi(context), given.id, given.data
    check_update(data)
    write = await _RowWrite.of(api, given)
    table = write.table
    if any(key.lower() == table.key and str(data[key]).lower() != row_id for key in data):
        raise invalid_arguments(f"data: {table.key} differs from id.")
    for _ in range(_TRIES):
        row = await write.read(row_id)
        reach = await reassigned_with(api, table.name, write.payload, {row_id: row or {}})
        # Stored first, since afterwards there is no other copy.
        old = inline_or_linked(context, "oldValues", write.rows.old_values(row)) if row else {}
        try:
            await write.send(row_id, write.payload.body, if_unchanged(table, row))
        except ServerRefusal as refusal:
            if row and is_stale(refusal):
                continue
            raise with_partition_advice(refusal, table, f"as {PARTITION} in data") from None
        except Refusal as refusal:
            refusal.details |= old if refusal.ran is None else {}
            raise
        write.warnings += old_values_unknown(write.rows.unseen([row]) if row else ["the row"])
        write.warnings += reach.warnings()
        others = where_any(alsoReassigned=reach.counts())
        return Document(await write.read_back(row_id) | old | others)
    raise row_changed()


def with_partition_advice(refusal: ServerRefusal, table: TableAddress, how: str) -> Refusal:
    if refusal.status == 404 and table.type == "Elastic":
        refusal.advice = (
            f"A row of an elastic table is found only with its {PARTITION}, if it has one. "
            f"Read that with query, and pass it {how}.",
        )
    return refusal


class _RowWrite:
    """`failure` is why the table's columns could not be read, if they could not."""

    def __init__(
        self, rows: StoredRows, headers: dict[str, str], failure: Refusal | None = None
    ) -> None:
        self.rows, self.table, self.payload = rows, rows.table, rows.payload
        self.warnings = [_UNCHECKED] if failure else []
        self._headers, self._failure = headers, failure

    @classmethod
    async def of(cls, api: WebApi, given: CreateArguments | UpdateArguments) -> "_RowWrite":
        """Data in the Web API's own form needs no metadata, and is written even without it."""
        table, data = await TableAddress.read(api, given.table), given.data
        headers = duplicate_detection(allow_duplicate=bool(given.allow_duplicate))
        creating = isinstance(given, CreateArguments)
        try:
            payload = await make_payload(api.within(0.5), table, data, creating=creating)
        except (ServerRefusal, UpstreamFailure) as failure:
            if any(map(needs_metadata, data.values())):
                raise
            plain = {key: {"LogicalName": key} for key in data if NAME.fullmatch(key)}
            return cls(StoredRows(api, table, Payload(data, plain)), headers, failure)
        return cls(StoredRows(api, table, payload), headers)

    async def read(self, row_id: str) -> Json | None:
        """None if the server refuses, which leaves it to judge the write in its own words."""
        try:
            return await self.rows.one(row_id, self.payload.body.get(PARTITION))
        except ServerRefusal:
            return None

    async def send(self, row_id: str | None, body: Json, condition: dict[str, str]) -> Written:
        api, table, headers = self.rows.api, self.table, self._headers | condition
        try:
            if row_id is None:
                return await api.post(table.entity_set, body, headers=headers)
            return await api.patch(table.row(row_id), body, headers=headers)
        except ServerRefusal as refusal:
            if refusal.status != 400:
                raise
            await explain_lookups(api, table.name, body, refusal)
            if not isinstance(self._failure, UpstreamFailure):
                raise
            # The data may be right: nothing has turned its labels into numbers.
            self._failure.details |= refusal.details
            raise self._failure from None

    async def read_back(self, row_id: str) -> Json:
        """It never fails, since a refusal would say that nothing was written."""
        result: Json = {"id": row_id}
        try:
            row = await self.rows.one(row_id, self.payload.body.get(PARTITION))
        except (Refusal, Unauthenticated):
            return result | {"warnings": [*self.warnings, not_read_back("the row")]}
        not_saved, body = self.rows.not_saved(row), self.payload.body
        unseen = [key for key in self.rows.unseen([row]) if body[key] is not None]
        warnings = [*self.warnings, *([not_read_back(", ".join(unseen))] if unseen else [])]
        result |= {"saved": not not_saved, "notSaved": not_saved}
        result |= {"actionRequired": _NOT_SAVED} if not_saved else {}
        return result | where_any(warnings=warnings)


def _new_id() -> str:
    """SQL Server sorts a GUID by its last six bytes. With the time there, new rows go last."""
    return str(UUID(f"{secrets.token_hex(10)}{time.time_ns() // 10**6:012x}"))


CREATE_RECORD = Tool(
    name="create_record",
    description="Create one record and return its id. Read the table with describe_table first.",
    hints=Hints(),
    arguments=CreateArguments,
    run=create_record,
    unlogged=frozenset({"data"}),
)
UPDATE_RECORD = Tool(
    name="update_record",
    description="Change the given columns of one existing record. null clears a column. It never "
    "creates a record.",
    hints=Hints(destructive=True, idempotent=True),
    arguments=UpdateArguments,
    run=update_record,
    unlogged=frozenset({"data"}),
)
