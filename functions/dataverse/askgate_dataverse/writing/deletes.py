"""Deleting one row: at once if nothing goes with it, and otherwise after a preview."""

from dataclasses import dataclass

from pydantic import Field

from askgate.arguments import Arguments, invalid_arguments
from askgate.changes.account import inline_or_linked
from askgate.changes.previews import previewed
from askgate.codes import Code
from askgate.confirmations import Redemption, redeem_confirmation
from askgate.errors import Refusal, Unauthenticated, UpstreamFailure
from askgate.results import Document, Result
from askgate.state.crypto import digest
from askgate.tools import Hints, Tool
from askgate_dataverse.api.faults import ServerRefusal, unexpected_reply
from askgate_dataverse.api.metadata import LogicalName, RecordId
from askgate_dataverse.api.presentation import Presenter, prefer
from askgate_dataverse.api.privileges import Privileges
from askgate_dataverse.api.web_api import Json, WebApi, where_any
from askgate_dataverse.system import Call
from askgate_dataverse.tables.address import TableAddress
from askgate_dataverse.writing.cascades import Reach, reach_of
from askgate_dataverse.writing.rows import with_partition_advice
from askgate_dataverse.writing.stored_rows import if_unchanged, is_stale, not_read_back, row_changed

_HOW_TO_CHECK = "Look for the row with query, to see whether it is gone."


class DeleteArguments(Arguments):
    table: LogicalName
    id: RecordId
    partition_id: str | None = Field(None, description="Elastic tables only.")
    confirmation: str | None = None


async def delete_record(context: Call, given: DeleteArguments) -> Result:
    api, name, row_id, partition = WebApi(context), given.table, given.id, given.partition_id
    subject = ["delete_record", name, row_id, partition]

    async def write(redemption: Redemption) -> Document:
        deletion = await _Deletion.survey(api, name, row_id, partition)
        deletion.require_as_previewed(redemption.basis)
        return await deletion.carry_out(redemption)

    if given.confirmation:
        return await redeem_confirmation(context, subject, given.confirmation, write, _HOW_TO_CHECK)
    deletion = await _Deletion.survey(api, name, row_id, partition)
    if deletion.row and deletion.reach.is_nothing:
        return await deletion.carry_out(Redemption(None))
    await Privileges(api).require(deletion.table.privileges, "Delete")
    named = [deletion.table.key, deletion.table.name_column]
    record = {key: value for key, value in deletion.shown.items() if key in named}
    shown: Json = {"record": record or {"id": row_id}, "wouldAlsoDelete": deletion.reach.counts()}
    question = f"Delete this row of {name} for good, and the rows that go with it?"
    shown |= where_any(warnings=deletion.reach.warnings())
    return {"deleted": False, **previewed(context, subject, deletion.basis(), question, shown)}


@dataclass(frozen=True)
class _Deletion:
    """`row` is None if the user may not read it. `shown` is the row as a result may have it."""

    api: WebApi
    table: TableAddress
    row_id: str
    path: str
    row: Json | None
    shown: Json
    reach: Reach

    @classmethod
    async def survey(
        cls, api: WebApi, name: str, row_id: str, partition: str | None
    ) -> "_Deletion":
        table = await TableAddress.read(api, name)
        if partition and table.type != "Elastic":
            raise invalid_arguments(
                f"partitionId is only for elastic tables, and {name} is not one."
            )
        path = table.row(row_id, partition)
        try:
            row = await api.get(path, headers=prefer())
        except ServerRefusal as refusal:
            if refusal.status != 403:
                raise with_partition_advice(refusal, table, "as partitionId") from None
            return cls(api, table, row_id, path, None, {}, Reach(failed={name}))
        if table.key not in row:
            raise unexpected_reply("the row")
        (presented,) = await Presenter(api).present([row])
        filled = {key: value for key, value in presented.items() if row.get(key, "") is not None}
        shown = api.context.platform.masker.mask(filled, set())
        return cls(
            api, table, row_id, path, row, shown, await reach_of(api, name, [row_id], "Delete")
        )

    def basis(self) -> Json:
        rows = {table: [len(ids), digest(sorted(ids))] for table, ids in self.reach.rows.items()}
        # A label may change with another row, and a formula with the time of day.
        version = self.row and (self.row.get("@odata.etag") or digest(self.row))
        return {"version": version, "rows": rows, "failed": sorted(self.reach.failed)}

    def require_as_previewed(self, previewed: Json) -> None:
        """Fewer rows may go than the user agreed to, but no others."""
        now = self.basis()
        if now["version"] != previewed["version"]:
            raise row_changed()
        if now["failed"] and not previewed["failed"]:
            raise UpstreamFailure("The rows that go with it could not be counted again.")
        for table, (count, ids) in now["rows"].items():
            was_count, was_ids = previewed["rows"].get(table, (0, ""))
            was_uncounted = table in previewed["failed"] or (previewed["failed"] and not was_count)
            if count >= was_count and ids != was_ids and not was_uncounted:
                raise Refusal(
                    Code.RECORD_CHANGED,
                    f"Rows of {table} that the preview did not count would go too. "
                    "Nothing was deleted.",
                    "Call without a confirmation to preview again.",
                )

    async def carry_out(self, redemption: Redemption) -> Document:
        # Stored first, since afterwards there is no other copy.
        lost = inline_or_linked(self.api.context, "record", self.shown) if self.row else {}
        lost |= where_any(alsoDeleted=self.reach.counts())
        try:
            with redemption.writing():
                await self.api.delete(self.path, headers=if_unchanged(self.table, self.row))
        except Refusal as refusal:
            if isinstance(refusal, ServerRefusal) and is_stale(refusal):
                raise row_changed() from None
            refusal.details |= lost if refusal.ran is None else {}
            raise
        is_gone, warnings = await self._is_gone(), self.reach.warnings()
        if is_gone is False:
            advice = "Dataverse reported success, but the row is still there. Tell the user."
            return Document({"id": self.row_id, "deleted": False, "actionRequired": advice})
        warnings += [] if is_gone else [not_read_back("the table")]
        return Document({"id": self.row_id, "deleted": True, **lost} | where_any(warnings=warnings))

    async def _is_gone(self) -> bool | None:
        try:
            row = await self.api.get(self.path, {"$select": self.table.key})
        except (Refusal, Unauthenticated) as error:
            return True if isinstance(error, ServerRefusal) and error.status == 404 else None
        return False if self.table.key in row else None


DELETE_RECORD = Tool(
    name="delete_record",
    description="Delete one record for good. If others would go too, it only previews, for the "
    "user to confirm.",
    hints=Hints(destructive=True),
    arguments=DeleteArguments,
    run=delete_record,
    unlogged=frozenset({"confirmation"}),
)
