"""Steps that write a record: create, sendEmail, update, assign and setState."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from askgate.yaml_document import Node
from askgate_dataverse.authoring.workflows.expressions.records import (
    RecordPath,
    record_from_xaml,
    record_from_yaml,
)
from askgate_dataverse.authoring.workflows.expressions.values import (
    ColumnValue,
    Destination,
    Empty,
    Value,
)
from askgate_dataverse.authoring.workflows.expressions.values_from_xaml import value_from_xaml
from askgate_dataverse.authoring.workflows.expressions.values_from_yaml import value_from_yaml
from askgate_dataverse.authoring.workflows.steps import fill
from askgate_dataverse.authoring.workflows.steps.fill import Setting
from askgate_dataverse.authoring.workflows.steps.step import WorkflowStep, given
from askgate_dataverse.authoring.workflows.symbols.contexts import (
    Made,
    Naming,
    Reading,
    Scope,
    Writing,
)
from askgate_dataverse.authoring.workflows.symbols.types import CHOICE, REFERENCE, Slot
from askgate_dataverse.authoring.workflows.xaml import designer
from askgate_dataverse.authoring.workflows.xaml.element import (
    Content,
    Element,
    NoForm,
    VbExpression,
    operand,
)

_OWNER = Slot("owner", REFERENCE, ("systemuser", "team"))


@dataclass(frozen=True)
class Create(WorkflowStep):
    word = "create"
    mark = "mxswa:CreateEntity"
    required: ClassVar[Sequence[str]] = ("entity", "set")
    optional = ("id",)

    id: str
    table: str
    settings: Sequence[Setting]

    @classmethod
    def from_yaml(cls, body: Node, scope: Scope) -> WorkflowStep:
        table = scope.table_name(body["entity"])
        settings = fill.settings_from_yaml(body["set"], table, scope, creating=True)
        return cls(scope.declare(body["id"], Made(table)), table, settings)

    def xaml(self, out: Writing) -> list[Element]:
        return self._written("Create", out, is_kept=True, EntityName=self.table)

    def _written(self, prefix: str, out: Writing, *, is_kept: bool, **more: str) -> list[Element]:
        """A record that `is_kept` can be used by later steps."""
        name = out.begin(prefix, self.id)
        record, shown = RecordPath(self.table, step=self.id or name), self.shown(name)
        write = designer.element(
            self.mark, EntityId=None, DisplayName=shown, Entity=record.draft(out), **more
        )
        draft = fill.new_draft(record, self.settings, out)
        kept = [fill.keep_draft(record, out)] if is_kept else []
        return [designer.sequence(shown, *draft, write, *kept, *out.persist())]

    @classmethod
    def from_xaml(cls, block: Element, mark: Element, reading: Reading) -> WorkflowStep:
        if not (table := mark.word("EntityName")):
            raise NoForm("It is unfinished: it names no table.")
        settings = fill.settings_from_xaml(block, reading)
        reading.made[block.step_name] = Made(table)
        return cls(block.step_name, table, settings)

    def body(self, naming: Naming) -> dict[str, Any]:
        settings = fill.settings_document(self.settings, naming)
        return given(id=naming.declare(self.id, "create")) | {"entity": self.table, "set": settings}


class SendEmail(Create):
    word = "sendEmail"
    mark = "mxswa:SendEmail"
    required = ("set",)

    @classmethod
    def from_yaml(cls, body: Node, scope: Scope) -> WorkflowStep:
        if not scope.table("email"):
            body.error("This organization has no email table.")
        settings = fill.settings_from_yaml(body["set"], "email", scope, creating=True)
        return cls(scope.declare(body["id"], Made("email")), "email", settings)

    def xaml(self, out: Writing) -> list[Element]:
        out.assume("sendEmail:assignToId", self.id)
        out.assume("sendEmail:noPersist", out.engine != "background")
        return self._written("SendEmail", out, is_kept=bool(self.id))

    @classmethod
    def from_xaml(cls, block: Element, mark: Element, reading: Reading) -> WorkflowStep:
        settings = fill.settings_from_xaml(block, reading)
        if block.children[-1:] == [mark]:
            return cls("", "email", settings)
        reading.made[block.step_name] = Made("email")
        return cls(block.step_name, "email", settings)

    def body(self, naming: Naming) -> dict[str, Any]:
        settings = fill.settings_document(self.settings, naming)
        return given(id=naming.declare(self.id, "email")) | {"set": settings}


@dataclass(frozen=True)
class Update(WorkflowStep):
    word = "update"
    mark = "mxswa:UpdateEntity"
    required = ("record", "set")

    record: RecordPath
    settings: Sequence[Setting]

    @classmethod
    def from_yaml(cls, body: Node, scope: Scope) -> WorkflowStep:
        record = record_from_yaml(body["record"], scope)
        return cls(
            record, fill.settings_from_yaml(body["set"], record.table, scope, creating=False)
        )

    def xaml(self, out: Writing) -> list[Element]:
        out.assume(f"update:{self.record.origin}", self.record.origin != "primary")
        name = out.begin("Update")
        activities = fill.change(self.mark, name, self.record, self.settings, out)
        return [designer.sequence(self.shown(name), *activities, *out.persist())]

    @classmethod
    def from_xaml(cls, block: Element, mark: Element, reading: Reading) -> WorkflowStep:
        settings = fill.settings_from_xaml(block, reading)
        return cls(record_from_xaml(mark.attributes.get("Entity"), reading), settings)

    def body(self, naming: Naming) -> dict[str, Any]:
        settings = fill.settings_document(self.settings, naming)
        return {"record": self.record.document(naming), "set": settings}


def _addressed(record: RecordPath, shown: str, out: Writing) -> dict[str, Content]:
    return {
        "DisplayName": shown,
        "Entity": record.code(out),
        "EntityId": record.code(out, ".Id"),
        "EntityName": record.table,
    }


@dataclass(frozen=True)
class Assign(WorkflowStep):
    word = "assign"
    mark = "mxswa:AssignEntity"
    required = ("record", "owner")

    record: RecordPath
    owner: Value

    @classmethod
    def from_yaml(cls, body: Node, scope: Scope) -> WorkflowStep:
        record = record_from_yaml(body["record"], scope)
        if (table := scope.table(record.table)) and "ownerid" not in table.columns:
            body["record"].error(f"Records of {table.name} have no owner.")
        return cls(record, value_from_yaml(body["owner"], _OWNER, scope))

    def xaml(self, out: Writing) -> list[Element]:
        out.assume("assign:owner", not isinstance(self.owner, ColumnValue))
        out.assume("assign:background", out.engine == "background")
        shown = self.shown(out.begin("Assign"))
        owner = designer.as_owner(self.owner.xaml(Destination(REFERENCE), out))
        cast = VbExpression(f"DirectCast(?, {REFERENCE.dot_net})", (owner,))
        assign = Element(self.mark, _addressed(self.record, shown, out) | {"Owner": cast})
        return [designer.sequence(shown, assign, *out.persist())]

    @classmethod
    def from_xaml(cls, block: Element, mark: Element, reading: Reading) -> WorkflowStep:
        record = record_from_xaml(mark.attributes.get("Entity"), reading)
        given_owner = mark.attributes.get("Owner")
        owner = given_owner and value_from_xaml(operand(given_owner), REFERENCE, reading)
        if not owner or owner == Empty():
            raise NoForm("It is unfinished: it names no owner.")
        return cls(record, owner)

    def body(self, naming: Naming) -> dict[str, Any]:
        return {"record": self.record.document(naming), "owner": self.owner.document(naming)}


@dataclass(frozen=True)
class SetState(WorkflowStep):
    word = "setState"
    mark = "mxswa:SetState"
    required = ("record", "state", "status")

    record: RecordPath
    state: int
    status: int

    @classmethod
    def from_yaml(cls, body: Node, scope: Scope) -> WorkflowStep:
        record = record_from_yaml(body["record"], scope)
        state, status = body["state"].integer(), body["status"].integer()
        if (table := scope.table(record.table)) and state is not None and status is not None:
            states, statuses = (
                (column.options or {}) if (column := table.columns.get(name)) else {}
                for name in ("statecode", "statuscode")
            )
            fitting = [one for one, its_state in statuses.items() if its_state in (state, None)]
            if state not in states:
                known = ", ".join(map(str, states)) or "none"
                body["state"].error(f"{table.name} has no state {state}. It has {known}.")
            elif status not in fitting:
                known = ", ".join(map(str, fitting))
                body["status"].error(f"State {state} has no status {status}. It has {known}.")
        return cls(record, state or 0, status or 0)

    def xaml(self, out: Writing) -> list[Element]:
        def option(part: str, number: int) -> Element:
            value = designer.element(CHOICE.xaml, ExtensionData=None, Value=str(number))
            literal = designer.typed("mxswa:ReferenceLiteral", CHOICE.xaml, value)
            argument = designer.typed("InArgument", CHOICE.xaml, literal)
            return designer.element(f"{self.mark}.{part}", argument)

        out.assume("setState:background", out.engine == "background")
        attributes = _addressed(self.record, self.shown(out.begin("SetState")), out)
        options = [option("State", self.state), option("Status", self.status)]
        return [Element(self.mark, attributes, options), *out.persist()]

    @classmethod
    def from_xaml(cls, block: Element, mark: Element, reading: Reading) -> WorkflowStep:
        record = record_from_xaml(mark.attributes.get("Entity"), reading)
        try:
            state, status = (
                int(mark.members(part)[0].first(CHOICE.xaml).word("Value"))
                for part in ("State", "Status")
            )
        except (IndexError, ValueError):
            raise NoForm("It does not give its state and status as numbers.") from None
        return cls(record, state, status)

    def body(self, naming: Naming) -> dict[str, Any]:
        return {"record": self.record.document(naming), "state": self.state, "status": self.status}
