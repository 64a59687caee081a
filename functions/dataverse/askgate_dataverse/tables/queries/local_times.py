"""Dates as the user sees them in the app, beside the values that Dataverse sends."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any, Self
from zoneinfo import ZoneInfo

from askgate.caveats import Caveat, WarningCode
from askgate.exactjson import walk
from askgate_dataverse.api.metadata import read_date_behaviours
from askgate_dataverse.api.user_settings import user_time_zone
from askgate_dataverse.api.web_api import Json, WebApi, if_readable, together
from askgate_dataverse.tables.queries.model import plain_name

_INSTANT = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z")


@dataclass
class LocalTimes:
    """The user's zone, and the behaviours of the date columns of a query, by name or alias."""

    zone: ZoneInfo | None = None
    behaviours: dict[str, set[str]] = field(default_factory=dict)
    facts: Json = field(default_factory=dict)
    doubts: list[Caveat] = field(default_factory=list)

    @classmethod
    async def of(
        cls, api: WebApi, tables: Iterable[str], aliases: Mapping[str, str], rows: list[Json]
    ) -> Self:
        if not any(isinstance(value, str) and _INSTANT.fullmatch(value) for _, value in walk(rows)):
            return cls()
        steps: list[Any] = [
            if_readable(api, partial(read_date_behaviours, table=t)) for t in tables
        ]
        steps.insert(0, if_readable(api, user_time_zone))
        zone, *by_table = await together(*steps)
        behaviours: dict[str, set[str]] = {}
        for found in by_table if None not in by_table else ():
            for name, behaviour in found.items():
                behaviours.setdefault(name, set()).add(behaviour)
        renamed = {alias.lower(): behaviours.get(name, set()) for alias, name in aliases.items()}
        return cls(zone, behaviours | renamed)

    def notes(self, key: str, value: str, label: str | None) -> Json:
        if not _INSTANT.fullmatch(value):
            return {}
        known = self.behaviours.get(plain_name(key))
        if known in ({"TimeZoneIndependent"}, {"DateOnly"}):
            return {f"{key}@local": value[:10] if known == {"DateOnly"} else value[:-1]}
        if known == {"UserLocal"} and self.zone:
            with suppress(ValueError, OverflowError):
                local = datetime.fromisoformat(value).astimezone(self.zone)
                if not local.utcoffset():
                    return {}
                self.facts["timeZone"] = self.zone.key
                return {f"{key}@local": local.isoformat()}
        if known == {"UserLocal"} and not label:
            self.doubts = [
                Caveat(
                    WarningCode.TIME_ZONE_ASSUMED,
                    "The user's time zone is unknown, so their dates may differ from UTC's.",
                    "Ask the user for it, if the day matters.",
                )
            ]
        # The server's label is in the user's zone too, but its order of day and month varies.
        return {f"{key}@label": label} if label else {}
