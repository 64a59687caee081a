"""What in a tool's declaration makes a known MCP client drop it, mangle it or fail."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

# Cursor allows 60 for the server's name and the tool's together, and Claude 64.
MAX_NAME_CHARS = 48
_NAME = re.compile(r"[A-Za-z0-9_-]+")
_UNPORTABLE_KEYWORDS = {
    "$ref": "Copilot Studio drops the tool",
    "anyOf": "Foundry rejects the schema",
    "oneOf": "like anyOf, it leaves a value without one type",
    "allOf": "like anyOf, it leaves a value without one type",
    "nullable": "Cursor refuses valid values",
    "exclusiveMinimum": "Copilot Studio fails on it",
    "exclusiveMaximum": "like exclusiveMinimum, on which Copilot Studio fails",
}
_MAX_DEPTH = 8


def portability_faults(tool: Mapping[str, Any]) -> list[str]:
    """`tool` is an entry of tools/list. Each fault says where it is and whom it hurts."""
    name, schema = str(tool.get("name", "")), tool.get("inputSchema")
    faults = []
    if not _NAME.fullmatch(name):
        faults.append("the name needs letters, digits, _ and - only (clients reject others)")
    if len(name) > MAX_NAME_CHARS:
        faults.append(
            f"the name has over {MAX_NAME_CHARS} characters "
            "(Cursor allows 60 with the server's name)"
        )
    if not isinstance(schema, dict) or schema.get("type") != "object":
        return [*faults, "inputSchema is not of type object (MCP requires that)"]
    return [*faults, *_schema_faults(schema, "inputSchema", _MAX_DEPTH)]


def _schema_faults(schema: object, where: str, depth: int) -> Iterator[str]:
    if not isinstance(schema, dict) or not depth:
        yield f"{where} is no flat schema"
        return
    yield from (f"{where} {fault}" for fault in _own_faults(schema))
    if isinstance(properties := schema.get("properties"), dict):
        prefix = "" if depth == _MAX_DEPTH else f"{where}."
        for name, inner in properties.items():
            yield from _schema_faults(inner, prefix + name, depth - 1)
    if "items" in schema:
        yield from _schema_faults(schema["items"], f"{where}[]", depth - 1)


def _own_faults(schema: Mapping[str, Any]) -> Iterator[str]:
    keywords = [keyword for keyword in _UNPORTABLE_KEYWORDS if keyword in schema]
    yield from (f"uses {keyword} ({_UNPORTABLE_KEYWORDS[keyword]})" for keyword in keywords)
    kind = schema.get("type")
    if isinstance(kind, list) or (kind is None and not keywords):
        yield "has no single type (Cursor refuses valid values)"
    if "default" in schema and schema["default"] is None:
        yield "has the default null (Claude Desktop takes the argument as required)"
    if kind == "object" and not isinstance(schema.get("properties"), dict):
        yield "is an object without properties (every Copilot CLI prompt fails)"
    if kind == "array" and "items" not in schema:
        yield "is an array without items (VS Code rejects the tool)"
    choices = schema.get("enum")
    if isinstance(choices, list) and len(set(map(json.dumps, choices))) < len(choices):
        yield "repeats an enum value (VS Code rejects the tool)"
