"""The actions of a business rule."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from askgate.yaml_document import Node
from askgate_dataverse.authoring.workflows.expressions.records import RecordPath
from askgate_dataverse.authoring.workflows.expressions.values import Empty
from askgate_dataverse.authoring.workflows.steps import fill
from askgate_dataverse.authoring.workflows.steps.fill import Setting
from askgate_dataverse.authoring.workflows.steps.step import WorkflowStep, given
from askgate_dataverse.authoring.workflows.symbols.contexts import Naming, Reading, Scope, Writing
from askgate_dataverse.authoring.workflows.symbols.scalars import prose
from askgate_dataverse.authoring.workflows.xaml import designer
from askgate_dataverse.authoring.workflows.xaml.element import Element, NoForm, VbExpression


class _RuleAction(WorkflowStep):
    engines = ("businessRule",)

    def begin(self, out: Writing) -> str:
        return out.begin(self.mark.removeprefix("mcwc:"))


def _column(body: Node, scope: Scope) -> str:
    column = scope.column(scope.entity, body["field"])
    return column.name if column else ""


@dataclass(frozen=True)
class SetValue(_RuleAction):
    word = "setValue"
    mark = "mcwc:SetAttributeValue"
    required = ("field",)
    optional: ClassVar[Sequence[str]] = ("value",)

    setting: Setting

    @classmethod
    def from_yaml(cls, body: Node, scope: Scope) -> WorkflowStep:
        if "value" in cls.optional and "value" not in body:
            body.error("The key 'value' is missing.")
        field, value = body["field"], body["value"]
        return cls(fill.setting_from_yaml(field, value, scope.entity, scope, creating=None))

    def xaml(self, out: Writing) -> list[Element]:
        name = self.begin(out)
        activities = fill.change(self.mark, name, RecordPath(out.entity), [self.setting], out)
        return [designer.sequence(self.shown(name), *activities)]

    @classmethod
    def from_xaml(cls, block: Element, mark: Element, reading: Reading) -> WorkflowStep:
        settings = fill.settings_from_xaml(block, reading)
        if len(settings) != 1:
            raise NoForm(f"{cls.word} has a YAML form with one column, not {len(settings)}.")
        clears = cls is SetValue and settings[0].value == Empty()
        return (ClearValue if clears else cls)(settings[0])

    def body(self, naming: Naming) -> dict[str, Any]:
        return {"field": self.setting.name, "value": self.setting.value.document(naming)}


class SetDefault(SetValue):
    word = "setDefault"
    mark = "mcwc:SetDefaultValue"


class ClearValue(SetValue):
    word = "clearValue"
    optional = ()

    def body(self, naming: Naming) -> dict[str, Any]:
        return {"field": self.setting.name}


@dataclass(frozen=True)
class ShowError(_RuleAction):
    word = "showError"
    mark = "mcwc:SetMessage"
    required = ("message",)
    optional = ("field",)

    column: str
    message: str

    @classmethod
    def from_yaml(cls, body: Node, scope: Scope) -> WorkflowStep:
        return cls(_column(body, scope), prose(body["message"]))

    def xaml(self, out: Writing) -> list[Element]:
        out.assume("showError:noField", not self.column)
        name = self.begin(out)
        label = designer.element(
            "mcwo:StepLabel",
            Description=self.message,
            LabelId=out.label_id(name),
            LanguageCode=str(out.language),
        )
        message = designer.element(
            self.mark,
            designer.element(f"{self.mark}.StepLabels", label),
            ControlId=self.column or None,
            Entity=RecordPath(out.entity).code(out),
            EntityName=out.entity,
            Level=VbExpression("Nothing"),
        )
        return [designer.sequence(self.shown(name), message)]

    @classmethod
    def from_xaml(cls, block: Element, mark: Element, reading: Reading) -> WorkflowStep:
        if mark.word("Level") == "RECOMMENDATION":
            raise NoForm("A recommendation has no YAML form.")
        return cls(mark.word("ControlId"), mark.first("mcwo:StepLabel").word("Description"))

    def body(self, naming: Naming) -> dict[str, Any]:
        return given(field=self.column) | {"message": self.message}


@dataclass(frozen=True)
class _ControlAction(_RuleAction):
    """Sets `attribute` of a form's control to one of `choices`, which go from YAML to XAML."""

    attribute: ClassVar[str]
    choices: ClassVar[Mapping[Any, str]] = {True: "True", False: "False"}

    column: str
    choice: bool | str | None

    @classmethod
    def from_yaml(cls, body: Node, scope: Scope) -> WorkflowStep:
        node = body[cls.required[1]]
        choice = node.boolean() if True in cls.choices else node.one_of(cls.choices)
        return cls(_column(body, scope), choice)

    def xaml(self, out: Writing) -> list[Element]:
        name = self.begin(out)
        control = designer.element(
            self.mark,
            ControlId=self.column,
            ControlType="standard",
            Entity=RecordPath(out.entity).code(out),
            EntityName=out.entity,
        )
        control.attributes[self.attribute] = self.choices[self.choice]
        return [designer.sequence(self.shown(name), *self.around(control, name, out))]

    def around(self, control: Element, name: str, out: Writing) -> list[Element]:
        return [control]

    @classmethod
    def from_xaml(cls, block: Element, mark: Element, reading: Reading) -> WorkflowStep:
        for choice, spelling in cls.choices.items():
            if spelling == mark.word(cls.attribute) and mark.word("ControlId"):
                return cls(mark.word("ControlId"), choice)
        raise NoForm(f"{cls.attribute} '{mark.word(cls.attribute)}' has no YAML form here.")

    def body(self, naming: Naming) -> dict[str, Any]:
        return {"field": self.column, self.required[1]: self.choice}


class SetVisibility(_ControlAction):
    word = "setVisibility"
    mark = "mcwc:SetVisibility"
    required = ("field", "visible")
    attribute = "IsVisible"


class SetLock(_ControlAction):
    word = "setLock"
    mark = "mcwc:SetDisplayMode"
    required = ("field", "locked")
    attribute = "IsReadOnly"


class SetRequirement(_ControlAction):
    word = "setRequirement"
    mark = "mcwc:SetFieldRequiredLevel"
    required = ("field", "level")
    attribute = "RequiredLevel"
    choices: ClassVar[Mapping[Any, str]] = {
        level: level.title() for level in ("none", "recommended", "required")
    }

    def around(self, control: Element, name: str, out: Writing) -> list[Element]:
        out.assume("setRequirement:recommended", self.choice == "recommended")
        control.attributes["DisplayName"] = name
        # The designer starts a draft here, and does not use it.
        return [*fill.existing_draft(RecordPath(out.entity), [], out), control]
