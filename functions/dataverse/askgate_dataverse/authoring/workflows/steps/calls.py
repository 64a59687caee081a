"""Steps that run something else: startChild, performAction and customActivity."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from askgate.yaml_document import Node, quoted
from askgate_dataverse.authoring.workflows.expressions.records import (
    RecordPath,
    primary_record,
    record_from_xaml,
    record_from_yaml,
)
from askgate_dataverse.authoring.workflows.expressions.values_from_yaml import reference_to
from askgate_dataverse.authoring.workflows.steps.fill import Setting, settings_document
from askgate_dataverse.authoring.workflows.steps.parameters import (
    Parameters,
    parameters_from_xaml,
    parameters_from_yaml,
)
from askgate_dataverse.authoring.workflows.steps.step import WorkflowStep, given
from askgate_dataverse.authoring.workflows.symbols.catalog import (
    ActivitiesNamed,
    MessageNamed,
    ProcessesNamed,
    Signature,
)
from askgate_dataverse.authoring.workflows.symbols.contexts import (
    Made,
    Naming,
    Reading,
    Scope,
    Writing,
)
from askgate_dataverse.authoring.workflows.symbols.scalars import (
    identifier,
    prose,
    spelled,
    suggestion,
)
from askgate_dataverse.authoring.workflows.symbols.types import REFERENCE, Slot
from askgate_dataverse.authoring.workflows.xaml import designer
from askgate_dataverse.authoring.workflows.xaml.element import Element, NoForm, VbExpression
from askgate_dataverse.authoring.workflows.xaml.markup import REFERENCE as ACTIVITY_REFERENCE

_PROCESS_ID = re.compile(r"(?![0-]*$)[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}")
_BUILD_NUMBERS = re.compile(r"(Version=\d+\.\d+)[.\d]*")


@dataclass(frozen=True)
class StartChild(WorkflowStep):
    word = "startChild"
    mark = "mxswa:StartChildWorkflow"
    required = ("workflow",)
    optional = ("record",)

    workflow: str
    record: RecordPath

    @classmethod
    def from_yaml(cls, body: Node, scope: Scope) -> WorkflowStep:
        node, named = body["workflow"], body["record"]
        record = primary_record(body, scope) if named.is_null else record_from_yaml(named, scope)
        if node.is_null:
            return cls("", record)
        name = prose(node)
        found = scope.catalog.ask(ProcessesNamed(name)) or ()
        if not found:
            node.error(f"There is no workflow {quoted(name)} that you can read.")
        elif len(found) > 1:
            ids = ", ".join(child.id for child in found)
            node.error(f"Several workflows are named {quoted(name)}. Use one of their ids: {ids}.")
        elif not found[0].is_child_process:
            node.error(f"{quoted(name)} cannot be started by another: it needs childProcess: true.")
        elif record.table and found[0].table != record.table:
            node.error(
                f"{quoted(name)} runs on {found[0].table}, and the record is {record.table}."
            )
        return cls(found[0].id if found else "", record)

    def xaml(self, out: Writing) -> list[Element]:
        out.assume("startChild:noPersist", out.engine != "background")
        shown = self.shown(out.begin("ChildWorkflow"))
        no_inputs = designer.typed(
            "Variable",
            "scg:Dictionary(x:String, x:Object)",
            Default=VbExpression("New Dictionary(Of System.String, System.Object)"),
        )
        start = designer.element(
            self.mark,
            DisplayName=shown,
            EntityId=self.record.code(out, ".Id"),
            EntityName=self.record.table,
            InputParameters=designer.value_of(no_inputs),
            WorkflowId=self.workflow,
        )
        return [designer.sequence(shown, start), *out.persist()]

    @classmethod
    def from_xaml(cls, block: Element, mark: Element, reading: Reading) -> WorkflowStep:
        workflow = mark.word("WorkflowId")
        if not _PROCESS_ID.fullmatch(workflow):
            raise NoForm("It is unfinished: it names no workflow.")
        reading.children.add(workflow.lower())
        return cls(workflow, record_from_xaml(mark.attributes.get("EntityId"), reading))

    def body(self, naming: Naming) -> dict[str, Any]:
        workflow = self.workflow.lower()
        record = self.record.path(naming) and self.record.document(naming)
        return {"workflow": naming.child_names.get(workflow, workflow)} | given(record=record)


@dataclass(frozen=True)
class PerformAction(WorkflowStep):
    """`table` is the one that the message is bound to. `declared` are its inputs, where known."""

    word = "performAction"
    mark = "mcwa:InvokeSdkMessageActivity"
    required = ("message",)
    optional = ("id", "target", "inputs")

    id: str
    message: str
    message_id: str
    table: str | None
    parameters: Parameters
    declared: Sequence[Slot] | None = ()

    @classmethod
    def from_yaml(cls, body: Node, scope: Scope) -> WorkflowStep:
        name = identifier(body["message"])
        signature = scope.catalog.ask(MessageNamed(name)) if name else None
        if name and not signature:
            body["message"].error(f"There is no message '{name}'. Give it with its prefix.")
        bound = (signature.inputs or {}).get("Target") if signature else None
        target, table = None, bound.tables[0] if bound and bound.tables else None
        if not body["target"].is_null:
            record = record_from_yaml(body["target"], scope)
            target = Setting("Target", REFERENCE, reference_to(record, scope)[0])
            if signature and signature.inputs is not None and not bound:
                body["target"].key_error(f"{name} is global, and takes no target.")
            elif table and record.table and record.table != table:
                body["target"].error(f"{name} is bound to {table}, not to {record.table}.")
        parameters = parameters_from_yaml(body, signature, scope, target)
        outputs = {slot.name: slot for slot in parameters.outputs}
        step_id = scope.declare(body["id"], Made(outputs=outputs))
        if not signature:
            return cls(step_id, name, "", table, parameters)
        declared = None if signature.inputs is None else list(signature.inputs.values())
        return cls(step_id, signature.name, signature.identity, table, parameters, declared)

    def xaml(self, out: Writing) -> list[Element]:
        out.assume("performAction:inferredTypes", self.declared is None)
        out.assume("performAction:background", out.engine == "background")
        name = out.begin("InvokeSdkMessage", self.id)
        notes = [note for slot in self.declared or () for note in _notes(slot)]
        invoke = designer.element(
            self.mark,
            *([designer.element(f"{self.mark}.Properties", *notes)] if notes else []),
            DisplayName=self.shown(name),
            SdkMessageEntityName=self.table,
            SdkMessageId=self.message_id,
            SdkMessageName=self.message,
            SdkMessageRequestSuffix="",
        )
        return [self.parameters.around(invoke, self.id or name, out)]

    @classmethod
    def from_xaml(cls, block: Element, mark: Element, reading: Reading) -> WorkflowStep:
        if not (message := mark.word("SdkMessageName")):
            raise NoForm("It is unfinished: it names no action.")
        parameters = parameters_from_xaml(block, mark, reading)
        table = mark.attributes.get("SdkMessageEntityName")
        table = table if isinstance(table, str) else None
        return cls(block.step_name, message, mark.word("SdkMessageId"), table, parameters)

    def body(self, naming: Naming) -> dict[str, Any]:
        inputs = settings_document(self.parameters.inputs, naming)
        is_record = isinstance(inputs.get("Target"), dict) and "record" in inputs["Target"]
        target = inputs.pop("Target")["record"] if is_record else None
        step_id = naming.declare(self.id, "action")
        return given(id=step_id, message=self.message, target=target, inputs=inputs)


def _notes(slot: Slot) -> list[Element]:
    """What the designer remembers about a message's input."""
    notes = []
    if slot.tables:
        tables = [Element("x:String", text=table) for table in slot.tables]
        collection = designer.typed("sco:Collection", "x:String", *tables)
        notes.append(designer.keyed(f"{slot.name}#InArgumentEntityType", collection))
    if slot.required:
        key = f"{slot.name}#InArgumentRequired"
        notes.append(designer.keyed(key, Element("x:String"), slot.name))
    return notes


@dataclass(frozen=True)
class CustomActivity(WorkflowStep):
    word = "customActivity"
    mark = ACTIVITY_REFERENCE
    required = ("type", "assembly")
    optional = ("id", "inputs", "outputs")

    id: str
    type: str
    assembly: str
    parameters: Parameters

    @classmethod
    def from_yaml(cls, body: Node, scope: Scope) -> WorkflowStep:
        assembly = prose(body["assembly"]).strip()
        signature = _activity(body, assembly, scope)
        parameters = parameters_from_yaml(body, signature, scope)
        slots = {slot.name: slot for slot in parameters.outputs}
        outputs: dict[str, Slot] = {}
        for key, node in body["outputs"].entries().items():
            name, slot = identifier(node) or key, slots.get(spelled(key, slots) or "")
            if spelled(name, outputs):
                node.error(f"Two outputs are named {quoted(name)}.")
            if signature and not slot:
                node.key_error(f"There is no output {quoted(key)}.{suggestion(key, slots)}")
            outputs[name] = slot or Slot(key, None)
        step_id = scope.declare(body["id"], Made(outputs=outputs))
        if not signature:
            return cls(step_id, "", assembly, parameters)
        assembly = assembly if "," in assembly else signature.identity
        return cls(step_id, signature.name, assembly, parameters)

    def xaml(self, out: Writing) -> list[Element]:
        name = out.begin("CustomActivity", self.id)
        qualified, shown = f"{self.type}, {self.assembly}", self.shown(name)
        activity = designer.element(self.mark, AssemblyQualifiedName=qualified, DisplayName=shown)
        return [self.parameters.around(activity, self.id or name, out)]

    @classmethod
    def from_xaml(cls, block: Element, mark: Element, reading: Reading) -> WorkflowStep:
        type_name, _, assembly = mark.word("AssemblyQualifiedName").partition(", ")
        return cls(block.step_name, type_name, assembly, parameters_from_xaml(block, mark, reading))

    def body(self, naming: Naming) -> dict[str, Any]:
        inputs = settings_document(self.parameters.inputs, naming)
        names = [slot.name for slot in self.parameters.outputs]
        return given(
            id=naming.declare(self.id, "activity"),
            type=self.type,
            assembly=self.assembly,
            inputs=inputs,
            outputs={name: name for name in names if (self.id, name) in naming.used},
        )


def _activity(body: Node, assembly: str, scope: Scope) -> Signature | None:
    type_name = prose(body["type"]).strip()
    if body["type"].is_null or body["assembly"].is_null:
        return None
    found = scope.catalog.ask(ActivitiesNamed(type_name)) or ()
    fitting = [one for one in found if _is_assembly(assembly, one.identity)]
    if not found:
        body["type"].error(f"No workflow activity {quoted(type_name)} is registered.")
    elif len(fitting) != 1:
        known = "; ".join(one.identity for one in found)
        body["assembly"].error(f"Name exactly one of the assemblies that have this type: {known}.")
    return fitting[0] if len(fitting) == 1 else None


def _is_assembly(written: str, registered: str) -> bool:
    """Dataverse updates an assembly in place when only its last two version numbers change."""
    if "," not in written:
        return written.lower() == registered.partition(",")[0].lower()
    return _BUILD_NUMBERS.sub(r"\1", written) == _BUILD_NUMBERS.sub(r"\1", registered)
