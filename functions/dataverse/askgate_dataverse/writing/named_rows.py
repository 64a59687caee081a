"""The rows that an action is given. They are read before and after it, to see what it changed."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from askgate.changes.account import inline_or_linked
from askgate.errors import StateUnavailable, Unauthenticated
from askgate.exactjson import walk
from askgate_dataverse.api.presentation import LOOKUP_TABLE, prefer
from askgate_dataverse.api.privacy import masked_value
from askgate_dataverse.api.web_api import Json, WebApi, if_readable, together
from askgate_dataverse.writing.lookups import BIND, column_meant
from askgate_dataverse.writing.stored_rows import old_values_unknown

_MOST_ROWS = 10
_ROW = re.compile(r"/?(\w+\([0-9a-fA-F-]{36}\))", re.ASCII)
_STAMPS = ("modifiedon", "modifiedby", "modifiedonbehalfby", "versionnumber")


@dataclass(frozen=True)
class NamedRows:
    """`before` has each row by its path, or None where it could not be read."""

    api: WebApi
    before: dict[str, Json | None]

    @classmethod
    async def read(cls, api: WebApi, paths: Iterable[str], parameters: Json) -> Self:
        bound = (_ROW.fullmatch(str(item)) for key, item in walk(parameters) if key.endswith(BIND))
        before: dict[str, Json | None] = dict.fromkeys([*paths, *(row[1] for row in bound if row)])
        return cls(api, before | await _read(api, list(before)[:_MOST_ROWS]))

    async def old_values(self) -> Json:
        """Keys for the result. It never fails, since a refusal would say that nothing ran."""
        after: dict[str, Json | None] = {}
        with suppress(Unauthenticated):
            after = await _read(self.api, [path for path, row in self.before.items() if row])
        changed, unknown = [], []
        for path, was in self.before.items():
            if not (was and (now := after.get(path))):
                unknown.append(path)
            elif data := self._differing(was, now):
                changed.append({"row": path, "data": data})
        try:
            result = inline_or_linked(self.api.context, "oldValues", changed) if changed else {}
        except StateUnavailable:
            result, unknown = {}, list(self.before)
        return result | ({"warnings": old_values_unknown(unknown)} if unknown else {})

    def _differing(self, was: Json, now: Json) -> Json:
        masker, data = self.api.context.platform.masker, {}
        for key in dict.fromkeys([*was, *now]):
            name, value = column_meant(key), was.get(key)
            if "@" not in key and name not in _STAMPS and value != now.get(key):
                if target := was.get(f"{key}@{LOOKUP_TABLE}"):
                    value = {"table": target, "id": value}
                data[name] = masked_value(masker, name, value)
        return data


async def _read(api: WebApi, paths: list[str]) -> dict[str, Json | None]:
    async def one(path: str) -> Json | None:
        return await if_readable(api, lambda api: api.get(path, headers=prefer()))

    return dict(zip(paths, await together(*map(one, paths)), strict=True))
