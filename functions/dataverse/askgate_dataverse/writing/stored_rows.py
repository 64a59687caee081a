"""The rows that a payload is written to: their version, their old values, and what they saved."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from askgate.arguments import invalid_arguments
from askgate.caveats import Caveat, WarningCode
from askgate.codes import Code
from askgate.errors import Refusal
from askgate.state.crypto import digest
from askgate_dataverse.api.faults import ServerRefusal, unexpected_reply
from askgate_dataverse.api.metadata import LOOKUP_TYPES, as_guid, column_type, property_name
from askgate_dataverse.api.presentation import LOOKUP_TABLE, prefer
from askgate_dataverse.api.privacy import masked_value
from askgate_dataverse.api.web_api import Json, WebApi, together
from askgate_dataverse.tables.address import PARTITION, TableAddress
from askgate_dataverse.writing.payloads import Payload

_IDS_IN_A_FILTER = 100
_ETAG = "@odata.etag"
_UNSELECTABLE = ("PartyList", "File", "Image", "Virtual")
_BOUND_ID = re.compile(r"\(([0-9a-fA-F-]{36})\)$")
_MOST_VALUE_CHARS = 200
# Any other 412 is about the row's version, which some releases report without a code.
_DUPLICATE_CODES = ("0x80040237", "0x80060892", "0x80040333")


@dataclass(frozen=True)
class StoredRows:
    """Reads rows with the columns that `payload` sets. What it gives for results is masked."""

    api: WebApi
    table: TableAddress
    payload: Payload

    async def one(self, row_id: str, partition: str | None) -> Json:
        query = {"$select": self._select}
        row = await self.api.get(self.table.row(row_id, partition), query, prefer())
        if self.table.key not in row:
            raise unexpected_reply("the row")
        return row

    async def many(self, ids: Sequence[str]) -> dict[str, Json]:
        """Those that exist and that the user may read, in the order of `ids`."""
        table, filters = self.table, any_of(self.api, self.table.key, ids)
        queries = [{"$select": self._select, "$filter": each} for each in filters]
        pages = await together(*(self.api.get_all(table.entity_set, q, prefer()) for q in queries))
        found: dict[str, Json] = {}
        for row in (row for page in pages for row in page):
            row_id = as_guid(row[table.key])
            if found.setdefault(row_id, row).get(PARTITION) != row.get(PARTITION):
                raise invalid_arguments(
                    f"The id {row_id} names rows in several partitions. Use update_record for it."
                )
        return {one: found[one] for one in ids if one in found}

    def version(self, row: Json) -> str:
        """The values count too, since not every table has a row version."""
        values = [row.get(property_name(column)) for column in self._columns.values()]
        return digest(row.get(_ETAG), values)[:12]

    def old_values(self, row: Json) -> Json:
        """The `data` that would restore the row."""
        old = {key: row[key] for key in (self.table.key, PARTITION) if row.get(key)}
        for column in self._columns.values():
            name, value = column["LogicalName"], row.get(property_name(column))
            if not _may_be_hidden(column, value):
                target = row.get(f"{property_name(column)}@{LOOKUP_TABLE}")
                value = {"table": target, "id": value} if target else value
                old[name] = masked_value(self.api.context.platform.masker, name, value)
        # A new state brings its own default status.
        return old | ({"statuscode": row["statuscode"]} if "statuscode" in row.keys() - old else {})

    def not_saved(self, row: Json) -> list[Json]:
        differing = []
        for key, column in self._columns.items():
            name, asked = column["LogicalName"], self.payload.body[key]
            found = row.get(property_name(column))
            if column_type(column) in LOOKUP_TYPES and asked is not None:
                # A row that is bound by an alternate key has an id that nobody told us.
                bound = _BOUND_ID.search(str(asked))
                asked = bound[1].lower() if bound else found or asked
            if not (_may_be_hidden(column, found) or _is_same(column, asked, found)):
                shown = {"asked": self._short(name, asked), "found": self._short(name, found)}
                differing.append({"field": name, **shown})
        return differing

    def unseen(self, rows: Iterable[Json]) -> list[str]:
        """The keys of the payload whose stored values these rows do not show."""
        hidden = {
            key
            for row in rows
            for key, column in self._columns.items()
            if _may_be_hidden(column, row.get(property_name(column)))
        }
        naming = (self.table.key, PARTITION, "@odata.type")
        shown = {*self._columns, *naming} - hidden
        return [key for key in self.payload.body if key not in shown]

    @cached_property
    def _columns(self) -> dict[str, Json]:
        return {
            key: column
            for key, column in self.payload.columns.items()
            if column.get("IsValidForRead") is not False
            and column_type(column) not in _UNSELECTABLE
            and key not in (self.table.key, PARTITION)
        }

    @property
    def _select(self) -> str:
        table, names = self.table, list(map(property_name, self._columns.values()))
        extra = [PARTITION * (table.type == "Elastic"), "statuscode" * ("statecode" in names)]
        return ",".join(dict.fromkeys(filter(None, (table.key, table.name_column, *names, *extra))))

    def _short(self, name: str, value: Any) -> Any:
        shown = masked_value(self.api.context.platform.masker, name, value)
        is_long = isinstance(shown, str) and len(shown) > _MOST_VALUE_CHARS
        return f"{shown[:_MOST_VALUE_CHARS]}…" if is_long else shown


def any_of(api: WebApi, name: str, ids: Sequence[str]) -> list[str]:
    """Filters that are short enough for a URL, and together cover the ids."""
    # An id and the words around it take 52 characters. The rest of the URL gets a third.
    size = min(_IDS_IN_A_FILTER, api.server.max_url_chars * 2 // 3 // (len(name) + 52))
    chunks = (ids[at : at + size] for at in range(0, len(ids), size))
    return [" or ".join(f"{name} eq {one}" for one in chunk) for chunk in chunks]


def if_unchanged(table: TableAddress, row: Json | None) -> dict[str, str]:
    """The header by which the server refuses to write over a later version than this."""
    etag = row.get(_ETAG) if row and table.checks_versions else None
    return {"If-Match": etag} if etag else {}


def is_stale(refusal: ServerRefusal) -> bool:
    return refusal.status == 412 and refusal.server_code not in _DUPLICATE_CODES


def row_changed() -> Refusal:
    return Refusal(
        Code.RECORD_CHANGED,
        "Somebody changed the row after it was read. Nothing was written.",
        "Call again, without a confirmation, and show the user what is different.",
    )


def old_values_unknown(keys: Sequence[str]) -> list[Caveat]:
    problem = f"What {', '.join(keys)} held could not be read, or is secured and reads as empty."
    remedy = "Tell the user that oldValues cannot restore it."
    return [Caveat(WarningCode.OLD_VALUES_UNKNOWN, problem, remedy)] if keys else []


def not_read_back(what: str) -> Caveat:
    return Caveat(
        WarningCode.NOT_READ_BACK,
        f"Dataverse accepted the change, but {what} could not be read back.",
        "Do not repeat the change. Read the row to see what it holds.",
    )


def _may_be_hidden(column: Json, value: Any) -> bool:
    return value is None and bool(column.get("IsSecured"))


def _is_same(column: Json, asked: Any, found: Any) -> bool:
    """Exactly, but for how a moment, a line break, a GUID or nothing at all is spelled."""
    if not isinstance(asked, str) or not isinstance(found, str):
        return bool(asked == found) or (asked in (None, "") and found in (None, ""))
    match column_type(column):
        case "DateTime" | "None":  # The latter is a column whose type could not be read.
            with suppress(ValueError):
                return _second_of(asked) == _second_of(found)
        case "MultiSelectPicklist":
            return set(asked.replace(" ", "").split(",")) == set(found.split(","))
        case "Uniqueidentifier":
            return asked.strip("{}").lower() == found.lower()
    return asked.strip().splitlines() == found.strip().splitlines()


def _second_of(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment.replace(microsecond=0, tzinfo=moment.tzinfo or UTC)
