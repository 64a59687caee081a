"""The Web API's definitions in the terms of the schema format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from askgate_dataverse.api.metadata import column_type
from askgate_dataverse.api.web_api import Json
from askgate_dataverse.authoring.schema.model import (
    COLUMN_TYPES,
    CUSTOMER_TARGETS,
    LABELS,
    OWNERSHIPS,
    PARAMETERS,
    SOURCE_TYPES,
    Choice,
    Column,
    ManyToMany,
    Options,
    Setting,
    Table,
    formula_text,
    tidy,
)

_TYPES = {kind.metadata: name for name, kind in COLUMN_TYPES.items() if kind.metadata != "Lookup"}
_OWNERSHIPS = {stored: name for name, stored in OWNERSHIPS.items()}
_SOURCES = {number: kind for kind, number in SOURCE_TYPES.items()}
# The last two exist only beside an average.
_ROLLUP_SUFFIXES = ("_date", "_state", "_sum", "_count")


@dataclass(frozen=True)
class Environment:
    """What a plan or an export must know. `tables` has only those that were asked for."""

    language: int
    publisher_exists: bool = True
    solution: Json | None = None
    # Every table, with its PrimaryIdAttribute and IsIntersect.
    index: Mapping[str, Json] = field(default_factory=dict)
    option_sets: Mapping[str, Json] = field(default_factory=dict)
    many_to_many: Mapping[str, ManyToMany] = field(default_factory=dict)
    tables: Mapping[str, Table] = field(default_factory=dict)

    def is_intersect(self, table: str) -> bool:
        return bool(self.index.get(table, {}).get("IsIntersect"))

    def choice(self, name: str) -> Choice | None:
        """None for an unknown name, and for a yes/no choice, which has no list of options."""
        stored = self.option_sets.get(name)
        if stored is None or stored.get("OptionSetType") != "Picklist":
            return None
        return Choice(name, _labels(stored, self.language), _options(stored, self.language))


def many_to_many_of(definition: Json) -> ManyToMany:
    return ManyToMany(
        definition["SchemaName"].lower(),
        definition["Entity1LogicalName"],
        definition["Entity2LogicalName"],
    )


def table_of(definition: Json, attributes: Sequence[Json], language: int) -> Table:
    ownership = str(definition["OwnershipType"])
    settings: dict[str, Setting] = {
        "schemaName": definition["SchemaName"],
        **_labels(definition, language),
        "ownership": _OWNERSHIPS.get(ownership, ownership),
        "tableType": definition.get("TableType") or "Standard",
        "isActivity": bool(definition.get("IsActivity")),
        "hasNotes": bool(definition.get("HasNotes")),
        "hasActivities": bool(definition.get("HasActivities")),
        "isValidForQueue": bool((definition.get("IsValidForQueue") or {}).get("Value")),
    }
    generated = _generated(attributes) | {definition["PrimaryIdAttribute"]}
    columns = {
        attribute["LogicalName"]: _column(attribute, language)
        for attribute in attributes
        if attribute["LogicalName"] not in generated
    }
    primary_name = columns.pop(definition["PrimaryNameAttribute"], Column("", "string", {}))
    by_name = {attribute["LogicalName"]: attribute for attribute in attributes}
    return Table(definition["LogicalName"], settings, primary_name, columns, by_name)


def _generated(attributes: Sequence[Json]) -> set[str]:
    names: set[str] = set()
    for attribute in attributes:
        name, kind = attribute["LogicalName"], column_type(attribute)
        if parent := attribute.get("AttributeOf"):
            # An image is itself an attribute of a generated id column.
            names.add(parent if kind == "Image" else name)
        if kind == "Money":
            names.add(f"{name}_base")
        if attribute.get("SourceType") == SOURCE_TYPES["rollup"]:
            helpers = {name + suffix for suffix in _ROLLUP_SUFFIXES}
            names |= {
                other["LogicalName"]
                for other in attributes
                if other["LogicalName"] in helpers and not other.get("IsValidForUpdate")
            }
    return names


def _column(attribute: Json, language: int) -> Column:
    kind = _type_of(attribute)
    keys = COLUMN_TYPES[kind].keys if kind in COLUMN_TYPES else ()
    settings: dict[str, Setting] = {
        "schemaName": attribute["SchemaName"],
        **_labels(attribute, language),
    }
    for key in keys:
        if key in PARAMETERS and (value := attribute.get(PARAMETERS[key])) is not None:
            settings[key] = tidy(value) if isinstance(value, str) else value
    if kind == "lookup":
        settings["target"] = attribute["Targets"][0]
    option_set = attribute.get("OptionSet") if "options" in keys else None
    if option_set and option_set.get("IsGlobal"):
        settings["choice"], option_set = option_set["Name"].lower(), None
    if number := attribute.get("SourceType"):
        if source := _SOURCES.get(number):
            settings[source] = formula_text(source, attribute.get("FormulaDefinition") or "")
        else:
            kind = f"{kind} of source type {number}"
    options = _options(option_set, language) if option_set else None
    return Column(attribute["LogicalName"], kind, settings, options)


def _type_of(attribute: Json) -> str:
    stored, targets = column_type(attribute), sorted(attribute.get("Targets") or ())
    if stored not in ("Lookup", "Customer"):
        return _TYPES.get(stored, stored)
    if tuple(targets) == CUSTOMER_TARGETS:
        return "customer"
    return "lookup" if len(targets) == 1 else f"lookup to {len(targets)} tables"


def _options(option_set: Json, language: int) -> Options:
    return {option["Value"]: _text(option["Label"], language) for option in option_set["Options"]}


def _labels(definition: Json, language: int) -> dict[str, str]:
    texts = {key: _text(definition.get(name), language) for key, name in LABELS.items()}
    return {key: text for key, text in texts.items() if text}


def _text(label: Json | None, language: int) -> str:
    """Not UserLocalizedLabel, which follows the caller's own language."""
    for localized in (label or {}).get("LocalizedLabels") or ():
        if localized["LanguageCode"] == language:
            return tidy(localized["Label"] or "")
    return ""
