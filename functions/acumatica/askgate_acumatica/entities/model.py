"""An entity as the gate lets it be seen: its fields, and the levels that are nested in it."""

import re
from dataclasses import dataclass
from functools import cached_property

from askgate import names
from askgate.advice import AdministratorTask
from askgate.caveats import Caveat, WarningCode
from askgate.codes import Code
from askgate.errors import Refusal
from askgate.odata.filters import printed
from askgate.odata.tree import Condition
from askgate.odata.types import Kind
from askgate.odata.v3 import printed_v3
from askgate_acumatica.entities.gate import EntityGate, is_about_users
from askgate_acumatica.entities.schema.documents import CustomFields, EntityType, Form
from askgate_acumatica.entities.schema.keys import INQUIRY_SCREENS, Key, line_keys

MAX_DEPTH = 4
_KINDS = {
    **dict.fromkeys(("String", "StringSingleSelect", "StringMultiSelect"), Kind.STRING),
    **dict.fromkeys(("Byte", "Short", "Int", "Long"), Kind.INTEGER),
    **dict.fromkeys(("Decimal", "Double"), Kind.DECIMAL),
    "IntSingleSelect": Kind.STRING,
    "Boolean": Kind.BOOLEAN,
    "DateOnly": Kind.DATE,
    "DateTime": Kind.DATETIME,
    "Guid": Kind.GUID,
}


@dataclass(frozen=True)
class EntityField:
    """One value of a record. `type` is Acumatica's word, and a `custom` name is "View.Field".

    In contract 5 a drop-down is two fields: its label, and as "Name.id" its `is_id` twin.
    """

    name: str
    type: str
    custom: bool = False
    is_id: bool = False

    @property
    def kind(self) -> Kind:
        if self.is_id and self.type == "IntSingleSelect":
            return Kind.INTEGER
        return _KINDS.get(self.type, Kind.UNKNOWN)

    @property
    def is_drop_down(self) -> bool:
        return self.type.endswith("Select")

    @property
    def stored_name(self) -> str:
        return self.name.removesuffix(".id") if self.is_id else self.name


NOTE = EntityField("note", "String")


@dataclass(frozen=True)
class Level:
    """The entity itself, or the linked entity or detail that `path` leads to."""

    gate: EntityGate
    type_name: str
    custom: CustomFields
    path: tuple[str, ...] = ()
    is_detail: bool = False

    @cached_property
    def fields(self) -> dict[str, EntityField]:
        custom = self.custom.get("/".join(self.path), {})
        declared = [
            *(EntityField(name, type_) for name, type_ in self._members.fields.items()),
            *(
                EntityField(name, type_, custom=True)
                for name, type_ in custom.items()
                if not is_about_users(name.partition(".")[0])
            ),
        ]
        fields = {}
        for field in declared:
            fields[field.name] = field
            if field.is_drop_down:
                twin = EntityField(f"{field.name}.id", field.type, field.custom, is_id=True)
                fields[twin.name] = twin
        return fields

    @cached_property
    def nested(self) -> dict[str, "Level"]:
        """Without those that are barred."""
        details = self._members.details
        return {
            name: Level(self.gate, type_, self.custom, (*self.path, name), name in details)
            for name, type_ in self._nested_types.items()
            if not self.gate.bars(type_) and len(self.path) < MAX_DEPTH
        }

    @cached_property
    def line_keys(self) -> list[Key]:
        return line_keys(self.type_name, self.fields)

    def walk(self, text: str, use: str) -> tuple[list["Level"], EntityField | None]:
        """The levels on a path such as MainContact/Email, and the field that it ends in."""
        steps = [step.strip() for step in re.split("[./]", text)]
        levels, level = list[Level](), self
        while steps:
            known = {**level.fields, NOTE.name: NOTE}
            if len(found := names.matches(".".join(steps), known)) == 1:
                return levels, known[found[0]]
            if len(found := names.matches(steps[0], level.nested)) != 1:
                raise level._unknown(text, steps, use)
            levels.append(level := level.nested[found[0]])
            steps = steps[1:]
        return levels, None

    def _unknown(self, text: str, steps: list[str], use: str) -> Refusal:
        barred = [name for name, type_ in self._nested_types.items() if self.gate.bars(type_)]
        if names.matches(steps[0], barred):
            return Refusal(
                Code.NOT_EXPOSED,
                f"{text.strip()} leads to records that are not exposed to the AI assistant.",
                ["Ask without it.", AdministratorTask("Check ACUMATICA_ENTITIES if it is needed.")],
            )
        known = [*self.fields, *self.nested]
        return Refusal(
            Code.UNKNOWN_COLUMN,
            f"{use} names {text.strip()[:200]}, which {self.type_name} does not have.",
            "Use a name from availableFields.",
            didYouMean=names.nearest(steps[0], known),
            availableFields=known,
        )

    @property
    def _members(self) -> EntityType:
        return self.gate.schema.types.get(self.type_name) or EntityType()

    @property
    def _nested_types(self) -> dict[str, str]:
        return {**self._members.links, **self._members.details}


@dataclass(frozen=True)
class Entity:
    """A top-level entity that the gate has admitted. It has no `keys` if nobody knows them.

    `lacks_custom` says that Acumatica would not name the custom fields.
    """

    name: str
    form: Form
    root: Level
    keys: list[Key]
    lacks_custom: bool = False

    @property
    def key_names(self) -> list[str]:
        return [key.name for key in self.keys]

    @property
    def is_inquiry(self) -> bool:
        return INQUIRY_SCREENS.get(self.name) == self.form.screen

    def in_dialect(self, condition: Condition | None) -> str:
        """As the endpoint's contract wants it written."""
        return printed(condition) if self.root.gate.schema.contract >= 5 else printed_v3(condition)

    def warnings(self) -> list[Caveat]:
        missing = Caveat(
            WarningCode.CUSTOM_FIELDS_UNKNOWN,
            f"Acumatica would not list {self.name}'s custom fields, so none is here.",
            "Do not conclude that it has none.",
        )
        return [missing] if self.lacks_custom else []
