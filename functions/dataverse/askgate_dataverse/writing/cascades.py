"""The other rows that Dataverse deletes or reassigns along with some rows, counted beforehand."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from askgate.caveats import Caveat, WarningCode
from askgate.errors import Refusal
from askgate_dataverse.api.metadata import NAME, as_guid
from askgate_dataverse.api.privileges import Privileges
from askgate_dataverse.api.relationships import Cascade, read_cascades
from askgate_dataverse.api.web_api import Json, WebApi, together
from askgate_dataverse.tables.address import TableAddress
from askgate_dataverse.writing.payloads import Payload
from askgate_dataverse.writing.stored_rows import any_of

Action = Literal["Delete", "Assign"]

# Dataverse's own notes about a row, which every table has and few users may read.
_BOOKKEEPING = frozenset(
    {
        *("asyncoperation", "bulkdeletefailure", "duplicaterecord", "mailboxtrackingfolder"),
        *("principalobjectattributeaccess", "processsession", "syncerror"),
        *("userentityinstancedata", "postregarding", "postrole"),
    }
)
_NOT_FOLLOWED = ("NoCascade", "RemoveLink", "Restrict")
_FOR_SOME_ROWS = ("Active", "UserOwned")
_REQUESTS_AT_ONCE = 10
# Of the 6,000 in five minutes that Dataverse allows a user.
_MOST_QUERIES = 400
_SHARE_OF_THE_CALL = 0.45


@dataclass
class Reach:
    """`rows` has ids by table. The other sets name tables whose number is not exact."""

    rows: dict[str, set[str]] = field(default_factory=dict)
    failed: set[str] = field(default_factory=set)
    partly_visible: set[str] = field(default_factory=set)
    only_some: set[str] = field(default_factory=set)

    @property
    def is_nothing(self) -> bool:
        return not (self.rows or self.failed or self.partly_visible)

    def counts(self) -> list[Json]:
        return [
            {"table": table, "atMost" if table in self.only_some else "count": len(ids)}
            for table, ids in sorted(self.rows.items())
        ]

    def warnings(self) -> list[Caveat]:
        causes = {
            "that could not be counted, in or below": self.failed,
            "that this user may not see, in": self.partly_visible - self.failed,
        }
        return [
            Caveat(
                WarningCode.CASCADE_UNKNOWN,
                f"The change may also reach rows {cause}: {', '.join(sorted(tables))}.",
                "Tell the user. Somebody who may read all of those tables can count them.",
            )
            for cause, tables in causes.items()
            if tables
        ]


async def reach_of(api: WebApi, table: str, ids: Sequence[str], action: Action) -> Reach:
    """It never fails: what cannot be found out is named in the result."""
    walk = _Walk(api.within(_SHARE_OF_THE_CALL), action)
    walk.seen[table] = set(ids)
    await walk.below(table, list(ids), is_certain=True)
    return walk.reach


async def reassigned_with(
    api: WebApi, table: str, payload: Payload, rows: dict[str, Json]
) -> Reach:
    """Nothing cascades from a row that has the new owner already."""
    keys = [key for key, column in payload.columns.items() if column["LogicalName"] == "ownerid"]
    owner = str(payload.body[keys[0]]).lower() if keys else None
    moved = [
        one for one, row in rows.items() if owner and str(row.get("_ownerid_value")) not in owner
    ]
    if not moved or not api.server.cascades_owners:
        return Reach()
    return await reach_of(api, table, moved, "Assign")


class _Walk:
    def __init__(self, api: WebApi, action: Action) -> None:
        self.reach = Reach()
        self.seen: dict[str, set[str]] = {}
        self._api, self._action = api, action
        self._privileges = Privileges(api)
        self._turns = asyncio.Semaphore(_REQUESTS_AT_ONCE)
        self._queries = 0
        self._cascades: dict[str, list[Cascade]] = {}
        self._tables: dict[str, TableAddress] = {}

    async def below(self, table: str, ids: list[str], *, is_certain: bool) -> None:
        try:
            async with self._turns:
                if table not in self._cascades:
                    self._cascades[table] = await read_cascades(self._api, table, self._action)
        except Refusal:
            self.reach.failed.add(table)
            return
        await together(
            *(
                self._follow(cascade, ids, is_certain=is_certain)
                for cascade in self._cascades[table]
                if cascade.rule not in _NOT_FOLLOWED and cascade.table not in _BOOKKEEPING
            )
        )

    async def _follow(self, cascade: Cascade, parents: list[str], *, is_certain: bool) -> None:
        """A relationship whose rule the server does not tell may cascade too."""
        reach, table = self.reach, cascade.table
        is_certain = is_certain and cascade.rule is not None and cascade.rule not in _FOR_SOME_ROWS
        try:
            async with self._turns:
                found = await self._children(cascade, parents)
        except Refusal:
            found = None
        if found is None:
            reach.failed.add(table)
        elif new := found - self.seen.setdefault(table, set()):
            self.seen[table] |= new
            reach.rows.setdefault(table, set()).update(new)
            if not is_certain:
                reach.only_some.add(table)
            await self.below(table, sorted(new), is_certain=is_certain)

    async def _children(self, cascade: Cascade, parents: list[str]) -> set[str] | None:
        conditions = any_of(self._api, f"_{cascade.column}_value", parents)
        self._queries += len(conditions)
        if self._queries > _MOST_QUERIES or not NAME.fullmatch(cascade.column):
            return None
        if cascade.table not in self._tables:
            self._tables[cascade.table] = await TableAddress.read(self._api, cascade.table)
        table, found = self._tables[cascade.table], set[str]()
        for condition in conditions:
            rows = await self._api.rows(table.entity_set, table.key, condition)
            found |= {as_guid(row[table.key]) for row in rows}
        # A cascade does not stop at the rows that the user may see.
        if not await self._privileges.reads_every_row(table.privileges):
            self.reach.partly_visible.add(table.name)
        return found
