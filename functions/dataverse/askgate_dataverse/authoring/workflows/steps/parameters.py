"""The inputs and outputs of a message or a custom activity."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from askgate.yaml_document import Node, quoted
from askgate_dataverse.authoring.workflows.expressions.records import RecordPath
from askgate_dataverse.authoring.workflows.expressions.values import Destination, OutputValue
from askgate_dataverse.authoring.workflows.expressions.values_from_xaml import value_from_xaml
from askgate_dataverse.authoring.workflows.expressions.values_from_yaml import (
    slot_of,
    value_from_yaml,
)
from askgate_dataverse.authoring.workflows.steps.fill import Setting
from askgate_dataverse.authoring.workflows.symbols.catalog import Signature
from askgate_dataverse.authoring.workflows.symbols.contexts import Made, Reading, Scope, Writing
from askgate_dataverse.authoring.workflows.symbols.scalars import spelled, suggestion
from askgate_dataverse.authoring.workflows.symbols.types import (
    BOOLEAN,
    DATE,
    DECIMAL,
    DOUBLE,
    GUID,
    INTEGER,
    MONEY,
    REFERENCE,
    TEXT,
    TYPES,
    Slot,
    Type,
    xaml_type,
)
from askgate_dataverse.authoring.workflows.xaml import designer
from askgate_dataverse.authoring.workflows.xaml.element import (
    Content,
    Element,
    NoForm,
    VbExpression,
    operand,
    operands,
)

_PARAMETER_NAME = re.compile(r"\w+")
_NOT_ONLY_TEXT = re.compile(r"true|false|[-+]?[0-9][-0-9.:TZ]*")
# What an output's variable starts as. Dataverse is reported to refuse Nothing for a value type.
_INITIAL: dict[Type, Content] = {
    BOOLEAN: "False",
    **dict.fromkeys((INTEGER, DECIMAL, DOUBLE), "0"),
    DATE: VbExpression("System.DateTime.MinValue"),
    GUID: VbExpression("New System.Guid()"),
    REFERENCE: VbExpression("New EntityReference()"),
}


@dataclass(frozen=True)
class Parameters:
    inputs: Sequence[Setting]
    outputs: Sequence[Slot]

    def around(self, call: Element, step: str, out: Writing) -> Element:
        """The step that makes this call with the parameters."""
        arguments = []
        for one in self.inputs:
            value = designer.converted(one.value.xaml(Destination(one.type), out), one.type.xaml)
            cast = VbExpression(f"DirectCast(?, {one.type.dot_net})", (value,))
            arguments.append(designer.argument(one.name, one.type.xaml, cast))
        for slot in self.outputs:
            assert slot.type
            out.assume(f"output:{slot.type.word}", slot.type not in (TEXT, REFERENCE))
            variable = OutputValue(step, slot.name).variable(out)
            out.variables.append(_declaration(variable, slot))
            target = designer.value_of(designer.named(variable))
            argument = designer.typed("OutArgument", slot.type.xaml)
            arguments.append(designer.keyed(slot.name, argument, target))
        if arguments:
            call.children.insert(0, designer.element(f"{call.tag}.Arguments", *arguments))
        # The designer reads the record that each output refers to.
        reads = [_retrieval(step, slot, out) for slot in self.outputs if len(slot.tables) == 1]
        return designer.composite(call.word("DisplayName"), call, *reads)


def _declaration(name: str, slot: Slot) -> Element:
    assert slot.type
    if slot.type == MONEY:
        nothing = designer.typed("mxswa:ReferenceLiteral", MONEY.xaml, Element("x:Null"))
        default = designer.element("Variable.Default", nothing)
        return designer.typed("Variable", MONEY.xaml, default, Name=name)
    initial = _INITIAL.get(slot.type, VbExpression("Nothing"))
    return designer.typed("Variable", slot.type.xaml, Default=initial, Name=name)


def _retrieval(step: str, slot: Slot, out: Writing) -> Element:
    output = (designer.named(OutputValue(step, slot.name).variable(out)),)
    record = RecordPath(slot.tables[0], step=step, output=slot.name).code(out)
    retrieve = designer.element(
        "mxswa:RetrieveEntity",
        Attributes=None,
        Entity=record,
        EntityId=VbExpression("DirectCast(?.Id, System.Guid)", output),
        EntityName=slot.tables[0],
        ThrowIfNotExists="False",
    )
    return designer.element(
        "If",
        designer.element(
            "If.Then", designer.assign("mxs:Entity", record, VbExpression("New Entity()"))
        ),
        designer.element("If.Else", retrieve),
        Condition=VbExpression("Microsoft.VisualBasic.IsNothing(?)", output),
    )


def parameters_from_yaml(
    body: Node, signature: Signature | None, scope: Scope, target: Setting | None = None
) -> Parameters:
    known = signature.inputs if signature else None
    inputs: dict[str, Setting] = {}
    for key, node in body["inputs"].entries().items():
        slot = _input(key, node, known, scope) if signature else None
        value = value_from_yaml(node, slot, scope)
        if slot and (slot.name in inputs or (target and slot.name == target.name)):
            node.key_error(f"{slot.name} is given twice.")
        elif slot:
            inputs[slot.name] = Setting(slot.name, slot.type or TEXT, value)
    if target:
        inputs[target.name] = target
    for slot in (known or {}).values():
        if slot.required and slot.name not in inputs:
            what = "target" if slot.name == "Target" else f"input {slot.name}"
            body.error(f"The required {what} is missing.")
    outputs = [slot for slot in signature.outputs.values() if slot.type] if signature else []
    return Parameters(list(inputs.values()), outputs)


def _input(key: str, node: Node, known: Mapping[str, Slot] | None, scope: Scope) -> Slot | None:
    if known is None:
        return _inferred(key, node, scope)
    slot = known.get(spelled(key, known) or "")
    if not slot:
        node.key_error(f"There is no input {quoted(key)}.{suggestion(key, known)}")
    elif not slot.type:
        node.key_error(f"The input {slot.name} has a type that a process cannot give.")
    return slot


def _inferred(key: str, node: Node, scope: Scope) -> Slot | None:
    """For Microsoft's own messages, whose parameters are not listed where custom ones are."""
    if not _PARAMETER_NAME.fullmatch(key):
        node.key_error(f"{quoted(key)} is not the name of an input.")
    elif isinstance(node.value, dict):
        own = slot_of(node, scope)
        return Slot(key, own.type) if own else None
    elif isinstance(node.value, str) and not _NOT_ONLY_TEXT.fullmatch(node.value):
        return Slot(key, TEXT)
    else:
        node.error(f"The type of {key} is unknown here. Give it a column or an argument.")
    return None


def parameters_from_xaml(block: Element, call: Element, reading: Reading) -> Parameters:
    tables = {
        key: retrieve.word("EntityName")
        for retrieve in block.all("mxswa:RetrieveEntity")
        for key in operands(retrieve.attributes.get("Entity"))
    }
    inputs, outputs = [], {}
    for argument in call.members("Arguments"):
        name, type_name = argument.key, argument.word(designer.TYPE)
        if argument.tag == "OutArgument":
            kind = next((one for one in TYPES if one.xaml == type_name), None)
            table = tables.get(f"{block.step_name}{name}_entity")
            outputs[name] = Slot(name, kind, (table,) if table else ())
            continue
        try:
            kind = xaml_type(type_name)
            inputs.append(
                Setting(name, kind, value_from_xaml(operand(argument.text), kind, reading))
            )
        except NoForm as reason:
            reading.refuse(f"{name}: {reason}")
    reading.made[block.step_name] = Made(outputs=outputs)
    return Parameters(inputs, [slot for slot in outputs.values() if slot.type])
