"""A folder's files, read and linked to each other.

A Stack9 project also holds queries that write, or that use other connectors. So a query, an entity
or a connector is checked only when a tool needs it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from askgate.names import nearest
from askgate.toolsets.connector import SavedQuery
from askgate.toolsets.documents import JsonNode, read_document
from askgate.toolsets.findings import Place
from askgate.toolsets.folder import Folder
from askgate.toolsets.formats import (
    EntityField,
    EntityFile,
    QueryFile,
    ScreenFile,
    ToolEntry,
    ToolsetFile,
)
from askgate.toolsets.permissions import TOOLSET_KEY, Permissions

ACUMATICA = "acumatica"
_BUILT_IN_CONNECTORS = ("stack9_api", ACUMATICA)
_CONNECTOR_TYPES = (*_BUILT_IN_CONNECTORS, "rest_api")
_TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


@dataclass(frozen=True)
class SavedTool:
    """A toolset's entry, with the saved query that it runs."""

    entry: ToolEntry
    query: SavedQuery
    place: Place


@dataclass(frozen=True)
class Toolset:
    """The saved tools of one endpoint."""

    key: str
    description: str
    tools: list[SavedTool]

    @property
    def on_acumatica(self) -> bool:
        return any(tool.query.connector_type == ACUMATICA for tool in self.tools)

    @property
    def path(self) -> str:
        return f"/mcp/{self.key}" if self.on_acumatica else f"/api/mcp/{self.key}"


class Library:
    """Nothing here may be served until `findings` has been looked at."""

    def __init__(self, folder: Folder) -> None:
        self.findings = folder.findings
        self._folder = folder
        self._queries = self._by_key("queries")
        self._entities = {key.casefold(): file for key, file in self._by_key("entities").items()}
        self._connectors = self._by_key("connectors")
        self.screens = {
            key: screen
            for key, document in self._by_key("screens").items()
            if (screen := document.read_as(ScreenFile))
        }
        self.permissions = self._read_permissions()
        self.toolsets = [
            toolset
            for key, document in self._by_key("toolsets").items()
            if (toolset := self._read_toolset(key, document))
        ]

    def apps_by_screen(self, query: str) -> dict[str, str]:
        """The screens that expose a query, each with its app."""
        return {key: screen.app for key, screen in self.screens.items() if query in screen.exposed}

    def fields_of(self, entity: str | None) -> dict[str, EntityField]:
        document = self._entities.get(entity.casefold()) if entity else None
        file = document.read_as(EntityFile) if document else None
        return {field.key: field for field in file.fields} if file else {}

    def _by_key(self, kind: str) -> dict[str, JsonNode]:
        found: dict[str, JsonNode] = {}
        for path in self._folder.files[kind]:
            if not (document := read_document(path, self._folder.place(path))):
                continue
            head: Any = document / "head" if kind in ("screens", "entities") else document
            key = head.value.get("key", path.stem) if isinstance(head.value, dict) else None
            if not isinstance(key, str):
                (head.place / "key").fault("Input should be a valid string.")
            elif (first := found.setdefault(key.strip(), document)) is not document:
                (head.place / "key").fault(f"{first.place.file} has the key {key} too.")
        return found

    def _read_permissions(self) -> Permissions:
        for path in self._folder.files["permissions"][:1]:
            document = read_document(path, self._folder.place(path))
            permissions = document.read_as(Permissions) if document else None
            return permissions or Permissions(endpoints={}, entities={})
        return Permissions()

    def _read_toolset(self, key: str, document: JsonNode) -> Toolset | None:
        place = document.place
        if not re.fullmatch(TOOLSET_KEY, key):
            (place / "key").fault("It is part of a URL: use up to 64 letters, digits, _ and -.")
        if not (file := document.read_as(ToolsetFile)):
            return None
        tools = list(self._read_tools(file, place / "tools"))
        if len({tool.query.connector_type == ACUMATICA for tool in tools}) > 1:
            (place / "tools").fault(
                "Users sign in to Acumatica separately, so its queries need a toolset of their own."
            )
            return None
        return Toolset(key, file.description or file.name, tools)

    def _read_tools(self, file: ToolsetFile, place: Place) -> Iterator[SavedTool]:
        names = set()
        for position, written in enumerate(file.tools):
            here = place / position
            if not (entry := JsonNode(written, here).read_as(ToolEntry)):
                continue
            if not _TOOL_NAME.fullmatch(entry.name):
                (here / "name").fault(
                    f'"{entry.name}" is not a tool name. Use up to 64 letters, digits, _ and -.'
                )
            elif entry.name in names:
                (here / "name").fault(f"Another tool here is named {entry.name}.")
            names.add(entry.name)
            if entry.key not in self._queries:
                near = nearest(entry.key, self._queries)
                (here / "key").fault(
                    f'No readable query in queries/ or query-library/ has the key "{entry.key}".'
                    + (f' Is it "{near[0]}"?' if near else "")
                )
            elif query := self._read_query(entry.key):
                yield SavedTool(entry, query, here)

    def _read_query(self, key: str) -> SavedQuery | None:
        document = self._queries[key]
        if not (file := document.read_as(QueryFile)):
            return None
        connector = self._connectors.get(file.connector)
        kind = connector.value.get("type") if connector else file.connector
        if connector and not isinstance(kind, str):
            (connector.place / "type").fault("Name the connector's type, such as rest_api.")
            return None
        if (kind := str(kind).strip().lower()) in _CONNECTOR_TYPES:
            return SavedQuery(key, file, document, kind, connector)
        if connector:
            (connector.place / "type").fault(
                f"{kind} is not a type of connector that askgate has. Use rest_api."
            )
        else:
            near = nearest(kind, [*_BUILT_IN_CONNECTORS, *self._connectors])
            (document.place / "connector").fault(
                f"{file.connector} is not a connector that askgate has. Use stack9_api, acumatica, "
                "or the key of a rest_api file in connectors/."
                + (f' Is it "{near[0]}"?' if near else "")
            )
        return None
