"""Names and text as a document gives them. Each reader notes a problem and returns nothing."""

import re
from collections.abc import Collection

from askgate.yaml_document import Node, closest, quoted
from askgate_dataverse.api.metadata import NAME, guid_in

NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def prose(node: Node, max_length: int | None = None) -> str:
    text = node.text() or ""
    if found := NOT_IN_XML.search(text):
        node.error(f"XAML cannot hold the control character U+{ord(found[0]):04X}.")
    if max_length and len(text) > max_length:
        node.error(f"{quoted(node.name)} takes {max_length:,} characters, not {len(text):,}.")
    return text


def identifier(node: Node) -> str:
    text = node.text()
    if text is None or NAME.fullmatch(text.strip()):
        return (text or "").strip()
    node.error(f"{quoted(text)} is not a name. Use letters, digits and underscores.")
    return ""


def logical_name(node: Node) -> str:
    return identifier(node).lower()


def guid(node: Node) -> str:
    if (text := node.text()) is None:
        return ""
    if not (found := guid_in(text)):
        node.error(f"{quoted(text)} is not a GUID.")
    return found or ""


def flag(node: Node, default: bool = False) -> bool:
    return default if (given := node.boolean()) is None else given


def spelled(name: str, known: Collection[str]) -> str | None:
    """The known name that differs at most in letter case."""
    return next((one for one in known if one.lower() == name.strip().lower()), None)


def suggestion(name: str, known: Collection[str]) -> str:
    if close := closest(name, known):
        return f" Did you mean '{close}'?"
    return f" The choices are {', '.join(known)}." if 0 < len(known) <= 20 else ""
