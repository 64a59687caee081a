"""The glossary and column synonyms. What the caller cannot read does not count."""

import re
from collections import defaultdict
from dataclasses import dataclass
from typing import Self

from askgate.errors import Refusal
from askgate.state.crypto import digest
from askgate_dataverse.api.faults import COLUMN_SECURED, PRIVILEGE_MISSING
from askgate_dataverse.api.metadata import entity_set
from askgate_dataverse.api.web_api import Json, WebApi, together, where_any


@dataclass(frozen=True)
class Knowledge:
    """`sources` maps ids to names. `entities` are the rows that tie those to the table."""

    api: WebApi
    sources: dict[str, str]
    entities: frozenset[str] = frozenset()

    @classmethod
    async def of(cls, api: WebApi, table: str | None, source: str | None = None) -> Self:
        steps = [_active_rows(api, "dvtablesearch", "dvtablesearchid,name")]
        if table:
            columns = "dvtablesearchentityid,entitylogicalname,_dvtablesearch_value"
            steps.append(_active_rows(api, "dvtablesearchentity", columns))
        found = await together(*steps)
        sources = {row["dvtablesearchid"]: row.get("name") or "" for row in found[0]}
        if source:
            wanted = source.strip().casefold()
            sources = {key: name for key, name in sources.items() if name.casefold() == wanted}
        if not table:
            return cls(api, sources)
        ties = {
            row["dvtablesearchentityid"]: row["_dvtablesearch_value"]
            for row in found[1]
            if _trimmed(row, "entitylogicalname").lower() == table.strip().lower()
            and row.get("_dvtablesearch_value") in sources
        }
        return cls(api, {key: sources[key] for key in ties.values()}, frozenset(ties))

    async def terms(self) -> list[Json]:
        if not self.sources:
            return []
        grouped = defaultdict(set)
        columns = "term,description,_skill_value"
        for row in await _active_rows(self.api, "copilotglossaryterm", columns):
            if (term := _trimmed(row, "term")) and row.get("_skill_value") in self.sources:
                grouped[term, _trimmed(row, "description")].add(self.sources[row["_skill_value"]])
        terms = [
            where_any(term=term, description=description)
            | {"sources": sorted(sources, key=lambda name: (name.casefold(), name))}
            for (term, description), sources in grouped.items()
        ]
        return sorted(terms, key=term_order)

    async def synonyms(self) -> dict[str, list[str]]:
        """By column. Of two spellings of a word, the older one stays."""
        if not self.entities:
            return {}
        by_column: dict[str, dict[str, str]] = defaultdict(dict)
        columns = "columnlogicalname,synonyms,_skillentity_value"
        for row in await _active_rows(self.api, "copilotsynonyms", columns):
            if row.get("_skillentity_value") in self.entities:
                known = by_column[_trimmed(row, "columnlogicalname").lower()]
                for word in filter(
                    None, map(str.strip, re.split("[,;]", row.get("synonyms") or ""))
                ):
                    known.setdefault(word.casefold(), word)
        return {column: list(words.values()) for column, words in by_column.items()}


def term_order(entry: Json) -> tuple[str, ...]:
    # This goes into cursors, so a long description is stood in for by its start and its hash.
    description = entry.get("description", "")
    return entry["term"].casefold(), description[:100], entry["term"], digest(description)


async def _active_rows(api: WebApi, table: str, columns: str) -> list[Json]:
    query = {"$select": columns, "$filter": "statecode eq 0", "$orderby": "createdon"}
    try:
        return await api.get_all(await entity_set(api, table), query)
    except Refusal as refusal:
        not_installed = refusal.details.get("httpStatus") == 404
        is_denied = refusal.details.get("serverCode") in (PRIVILEGE_MISSING, COLUMN_SECURED)
        if not_installed or is_denied:
            return []
        raise


def _trimmed(row: Json, column: str) -> str:
    return str(row.get(column) or "").strip()
