"""The Web API's writes for each kind of change, as data."""

from dataclasses import dataclass, replace

from askgate_dataverse.api.metadata import CRM, table_path
from askgate_dataverse.api.web_api import Json
from askgate_dataverse.authoring.schema.model import (
    COLUMN_TYPES,
    LABELS,
    OWNERSHIPS,
    PARAMETERS,
    SOURCE_TYPES,
    Choice,
    Column,
    ManyToMany,
    Options,
    Settings,
    Table,
)

CHOICES = "GlobalOptionSetDefinitions"

_PROPERTIES = {
    **PARAMETERS,
    **dict.fromkeys(SOURCE_TYPES, "FormulaDefinition"),
    "hasNotes": "HasNotes",
    "hasActivities": "HasActivities",
}
# What Microsoft needs and the format leaves open.
_COLUMN_DEFAULTS: dict[str, Json] = {
    "string": {"MaxLength": 100, "FormatName": {"Value": "Text"}},
    "memo": {"MaxLength": 2000, "Format": "TextArea"},
    "int": {"Format": "None", "MinValue": -(2**31), "MaxValue": 2**31 - 1},
    "decimal": {"Precision": 2, "MinValue": -(10**11), "MaxValue": 10**11},
    "money": {"PrecisionSource": 2},
    "datetime": {"Format": "DateAndTime"},
    "bool": {"DefaultValue": False},
    "file": {"MaxSizeInKB": 32_768},
    "image": {"MaxSizeInKB": 10_240},
}
_ACTIVITY = {"HasNotes": True, "IsAvailableOffline": True, "IsMailMergeEnabled": {"Value": False}}
# Deleting the row that a lookup points to must only empty the lookup.
_REFERENTIAL = {
    **dict.fromkeys(["Assign", "Merge", "Reparent", "Share", "Unshare"], "NoCascade"),
    "Delete": "RemoveLink",
}
_KEPT_BY_AN_OPTION = ("Color", "ExternalValue", "IsHidden", "ParentValues")


@dataclass(frozen=True)
class Post:
    """A column that `binds` a global choice needs its id, which a new choice has only later."""

    path: str
    body: Json
    binds: str | None = None


@dataclass(frozen=True)
class Edit:
    """There is no PATCH: the definition is read whole, given these settings, and put back."""

    path: str
    type: str
    settings: Settings
    cast: bool = False

    @property
    def source(self) -> str:
        return f"{self.path}/{CRM}{self.type}" if self.cast else self.path


@dataclass(frozen=True)
class Requests:
    language: int
    solution: str | None = None

    def create_choice(self, choice: Choice) -> Post:
        body = {
            **self._option_set(choice.options),
            **self.edited({}, {"label": _default_label(choice.name), **choice.settings}),
            "Name": choice.name,
            "IsGlobal": True,
        }
        return Post(CHOICES, body)

    def update_choice(self, stored: Json, settings: Settings) -> Edit:
        return Edit(f"{CHOICES}({stored['MetadataId']})", "OptionSetMetadata", settings)

    def add_option(self, owner: Json, value: int, label: str) -> Post:
        return self._action("InsertOptionValue", {**owner, **self._option(value, label)})

    def relabel_option(self, owner: Json, stored: Json, label: str) -> Post:
        # Microsoft does not say what becomes of these when they are left out.
        kept = {name: stored[name] for name in _KEPT_BY_AN_OPTION if stored.get(name)}
        if (stored.get("Description") or {}).get("LocalizedLabels"):
            kept["Description"] = stored["Description"]
        option = self._option(stored["Value"], label)
        return self._action("UpdateOptionValue", {**owner, **kept, **option, "MergeLabels": True})

    def create_table(self, table: Table) -> Post:
        settings = table.settings
        body = {
            "@odata.type": f"{CRM}EntityMetadata",
            "SchemaName": settings.get("schemaName", table.name),
            "OwnershipType": OWNERSHIPS[str(settings["ownership"])],
            "IsActivity": settings["isActivity"],
            "HasNotes": False,
            "HasActivities": False,
            **(_ACTIVITY if settings["isActivity"] else {}),
            "Attributes": [{**self._attribute(table.primary_name), "IsPrimaryName": True}],
        }
        if settings["tableType"] == "Elastic":
            body |= {"TableType": "Elastic", "CanCreateCharts": {"Value": False}}
        labelled = {"pluralLabel": settings["label"], **settings}
        return Post("EntityDefinitions", self.edited(body, labelled))

    def update_table(self, table: str, settings: Settings) -> Edit:
        return Edit(table_path(table), "EntityMetadata", settings)

    def create_column(self, table: str, column: Column) -> Post:
        # An image can be made the primary one only once it exists.
        settings = {key: value for key, value in column.settings.items() if key != "primary"}
        body = self._attribute(replace(column, settings=settings))
        choice = settings.get("choice")
        return Post(f"{table_path(table)}/Attributes", body, str(choice) if choice else None)

    def update_column(self, table: str, column: Column, settings: Settings) -> Edit:
        path = f"{table_path(table)}/Attributes(LogicalName='{column.name}')"
        return Edit(path, f"{COLUMN_TYPES[column.type].metadata}AttributeMetadata", settings, True)

    def create_lookup(self, table: str, column: Column, target_id: str) -> Post:
        body = {
            "@odata.type": f"{CRM}OneToManyRelationshipMetadata",
            **_one_to_many(table, column, column.targets[0]),
            "ReferencedAttribute": target_id,
            "CascadeConfiguration": _REFERENTIAL,
            "Lookup": self._attribute(column),
        }
        return Post("RelationshipDefinitions", body)

    def create_customer(self, table: str, column: Column) -> Post:
        lookup = {**self._attribute(column), "@odata.type": f"{CRM}ComplexLookupAttributeMetadata"}
        relationships = [_one_to_many(table, column, target) for target in column.targets]
        body = {"Lookup": lookup, "OneToManyRelationships": relationships}
        return self._action("CreateCustomerRelationships", body)

    def create_many_to_many(self, link: ManyToMany) -> Post:
        body = {
            "@odata.type": f"{CRM}ManyToManyRelationshipMetadata",
            "SchemaName": link.name,
            "IntersectEntityName": link.name,
            "Entity1LogicalName": link.table,
            "Entity2LogicalName": link.other,
        }
        return Post("RelationshipDefinitions", body)

    def edited(self, definition: Json, settings: Settings) -> Json:
        """The definition with these settings, and with all else as it was."""
        edited = {name: value for name, value in definition.items() if name != "@odata.context"}
        for key, value in settings.items():
            if key in LABELS:
                edited[LABELS[key]] = self._label(str(value), definition.get(LABELS[key]))
            elif key in _PROPERTIES:
                edited[_PROPERTIES[key]] = value
            elif key == "isValidForQueue":
                managed = definition.get("IsValidForQueue") or {}
                edited["IsValidForQueue"] = {**managed, "Value": value}
        return edited

    def _attribute(self, column: Column) -> Json:
        metadata = COLUMN_TYPES[column.type].metadata
        body: Json = {
            "@odata.type": f"{CRM}{metadata}AttributeMetadata",
            "AttributeTypeName": {"Value": f"{metadata}Type"},
            "SchemaName": column.settings.get("schemaName", column.name),
            **_COLUMN_DEFAULTS.get(column.type, {}),
        }
        if column.computed:
            body["SourceType"] = SOURCE_TYPES[column.computed]
        if column.options is not None:
            body["OptionSet"] = {**self._option_set(column.options), "IsGlobal": False}
        if column.type == "bool":
            yes, no = self._option(1, "Yes"), self._option(0, "No")
            body["OptionSet"] = {"OptionSetType": "Boolean", "TrueOption": yes, "FalseOption": no}
        return self.edited(body, {"label": _default_label(column.name), **column.settings})

    def _option_set(self, options: Options) -> Json:
        return {
            "@odata.type": f"{CRM}OptionSetMetadata",
            "OptionSetType": "Picklist",
            "Options": [self._option(value, label) for value, label in options.items()],
        }

    def _option(self, value: int, label: str) -> Json:
        return {"Value": value, "Label": self._label(label)}

    def _label(self, text: str, stored: Json | None = None) -> Json:
        labels = (stored or {}).get("LocalizedLabels") or ()
        others = [label for label in labels if label["LanguageCode"] != self.language]
        return {"LocalizedLabels": [{"Label": text, "LanguageCode": self.language}, *others]}

    def _action(self, name: str, body: Json) -> Post:
        return Post(name, {**body, "SolutionUniqueName": self.solution} if self.solution else body)


def relationship_name(table: str, column: Column, target: str) -> str:
    return f"{table}_{column.name}_{target}"


def _one_to_many(table: str, column: Column, target: str) -> Json:
    return {
        "SchemaName": relationship_name(table, column, target),
        "ReferencingEntity": table,
        "ReferencedEntity": target,
    }


def _default_label(name: str) -> str:
    """acme_due_date gives Due date."""
    return " ".join(name.split("_")[1:]).strip().capitalize() or name.capitalize()
