"""The schema format. A document and an environment are both described in these terms."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

PREFIX = re.compile(r"[a-z][a-z0-9]{1,7}")
PREFIX_RULE = "2 to 8 lowercase letters and digits, starting with a letter"

# Under the document's own keys. What a document omits is absent, and so never compared or sent.
Setting = str | int | bool
Settings = Mapping[str, Setting]
Options = Mapping[int, str]

# The Web API's names.
LABELS = {
    "label": "DisplayName",
    "pluralLabel": "DisplayCollectionName",
    "description": "Description",
}
PARAMETERS = {
    "maxLength": "MaxLength",
    "autoNumberFormat": "AutoNumberFormat",
    "precision": "Precision",
    "maxSizeInKB": "MaxSizeInKB",
    "canStoreFullImage": "CanStoreFullImage",
    "primary": "IsPrimaryImage",
}
SOURCE_TYPES = {"calculated": 1, "rollup": 2, "formula": 3}
OWNERSHIPS = {"user": "UserOwned", "organization": "OrganizationOwned"}

TABLE_TYPES = ("Standard", "Elastic")
TABLE_FLAGS = ("hasNotes", "hasActivities", "isValidForQueue")
# Unlike other omitted values, these are compared.
TABLE_DEFAULTS: Settings = {"ownership": "user", "tableType": "Standard", "isActivity": False}
CUSTOMER_TARGETS = ("account", "contact")


@dataclass(frozen=True)
class ColumnType:
    """`metadata` is the X of XAttributeMetadata. `keys` are those that only some types take."""

    metadata: str
    keys: tuple[str, ...] = ()


COLUMN_TYPES = {
    "string": ColumnType("String", ("maxLength", "autoNumberFormat", "calculated", "formula")),
    "memo": ColumnType("Memo", ("maxLength",)),
    "int": ColumnType("Integer", (*SOURCE_TYPES,)),
    "decimal": ColumnType("Decimal", ("precision", *SOURCE_TYPES)),
    "money": ColumnType("Money", ("calculated", "rollup")),
    "datetime": ColumnType("DateTime", (*SOURCE_TYPES,)),
    "bool": ColumnType("Boolean", ("calculated", "formula")),
    "choice": ColumnType("Picklist", ("choice", "options", "calculated")),
    "choices": ColumnType("MultiSelectPicklist", ("choice", "options")),
    "lookup": ColumnType("Lookup", ("target",)),
    "customer": ColumnType("Lookup"),
    "file": ColumnType("File", ("maxSizeInKB",)),
    "image": ColumnType("Image", ("maxSizeInKB", "canStoreFullImage", "primary")),
}


@dataclass(frozen=True)
class Choice:
    name: str
    settings: Settings
    options: Options


@dataclass(frozen=True)
class Column:
    """`options` is None unless the column has its own. In an environment, `type` may be any."""

    name: str
    type: str
    settings: Settings
    options: Options | None = None

    @property
    def computed(self) -> str | None:
        return next((kind for kind in SOURCE_TYPES if kind in self.settings), None)

    @property
    def targets(self) -> tuple[str, ...]:
        if self.type == "customer":
            return CUSTOMER_TARGETS
        return (str(self.settings["target"]),) if self.type == "lookup" else ()

    @property
    def companions(self) -> list[str]:
        """The columns that Dataverse makes beside this one."""
        suffixes = {
            "money": ["_base"],
            "image": ["id", "_url", "_timestamp"],
            "file": ["_name"],
            "lookup": ["name"],
            "customer": ["name", "yominame"],
            "bool": ["name"],
            "choice": ["name"],
            "choices": ["name"],
        }.get(self.type, [])
        rollup = ["_date", "_state"] if self.computed == "rollup" else []
        return [self.name + suffix for suffix in suffixes + rollup]


@dataclass(frozen=True)
class Table:
    """`columns` are those that people make. In an environment, `attributes` defines every one."""

    name: str
    settings: Settings
    primary_name: Column
    columns: Mapping[str, Column]
    attributes: Mapping[str, Any] = field(default_factory=dict)

    @property
    def primary_id(self) -> str:
        return "activityid" if self.settings["isActivity"] else f"{self.name}id"


@dataclass(frozen=True)
class ManyToMany:
    name: str
    table: str
    other: str


@dataclass(frozen=True)
class Schema:
    publisher: str
    solution: str | None = None
    choices: Mapping[str, Choice] = field(default_factory=dict)
    tables: Mapping[str, Table] = field(default_factory=dict)
    many_to_many: Mapping[str, ManyToMany] = field(default_factory=dict)

    def owns(self, name: str) -> bool:
        return name.startswith(f"{self.publisher}_")


def tidy(text: str) -> str:
    """Text as it is compared and sent: neither a YAML block nor a server keeps its edges."""
    return text.replace("\r\n", "\n").strip()


def formula_text(kind: str, text: str) -> str:
    return tidy(tidy(text).removeprefix("=") if kind == "formula" else text)
