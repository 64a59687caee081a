"""How a request names a table's rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import quote

from askgate.odata.literals import text_literal
from askgate_dataverse.api.faults import unexpected_reply
from askgate_dataverse.api.metadata import NAME, entity_set_of, read_table, table_type
from askgate_dataverse.api.web_api import Json, WebApi

PARTITION = "partitionid"


@dataclass(frozen=True)
class TableAddress:
    """A table's entity set and key, without its columns. `type` is as from `table_type`.

    `checks_versions` says whether If-Match can take an ETag, which is an error where it cannot.
    `privileges` are by their type, such as Read, and None if the server does not say.
    """

    name: str
    entity_set: str
    key: str
    name_column: str | None
    type: str
    checks_versions: bool = False
    privileges: Mapping[str, Json] | None = field(default=None, compare=False)

    @classmethod
    async def read(cls, api: WebApi, table: str) -> Self:
        # Not every server has TableType, and selecting a missing property is an error.
        return cls.of(table, await read_table(api, table))

    @classmethod
    def of(cls, table: str, found: Json) -> Self:
        entity_set, key = entity_set_of(found), found.get("PrimaryIdAttribute")
        if not isinstance(key, str) or not NAME.fullmatch(key):
            raise unexpected_reply("the table's primary key")
        listed = found.get("Privileges")
        return cls(
            table,
            entity_set,
            key,
            found.get("PrimaryNameAttribute"),
            table_type(found),
            bool(found.get("IsOptimisticConcurrencyEnabled")),
            None if listed is None else {one.get("PrivilegeType"): one for one in listed},
        )

    def row(self, row_id: str, partition: object = None) -> str:
        if not (partition and self.type == "Elastic"):
            return f"{self.entity_set}({row_id})"
        literal = quote(text_literal(str(partition)), safe="'")
        return f"{self.entity_set}({self.key}={row_id},{PARTITION}={literal})"
