"""From a YAML document to the tree, and from the tree to XAML."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from askgate.yaml_document import Node
from askgate_dataverse.authoring.workflows.process.arguments import (
    DICTIONARIES,
    TARGET,
    ActionArgument,
    arguments_from_yaml,
    slots,
    target_argument,
)
from askgate_dataverse.authoring.workflows.process.header import (
    Header,
    header_from_yaml,
    trigger_from_yaml,
)
from askgate_dataverse.authoring.workflows.steps.branches import Stage
from askgate_dataverse.authoring.workflows.steps.step import (
    WorkflowStep,
    steps_from_yaml,
    steps_xaml,
)
from askgate_dataverse.authoring.workflows.symbols.catalog import OrganizationFacts
from askgate_dataverse.authoring.workflows.symbols.contexts import NO_TABLE, Scope, Writing
from askgate_dataverse.authoring.workflows.symbols.types import REFERENCE
from askgate_dataverse.authoring.workflows.xaml import dataflow, designer, markup
from askgate_dataverse.authoring.workflows.xaml.element import Element

_DICTIONARY = "scg:IDictionary(x:String, mxs:Entity)"
_SETTINGS = "Assembly references and imported namespaces for internal implementation"


@dataclass(frozen=True)
class Process:
    header: Header
    arguments: Sequence[ActionArgument]
    steps: Sequence[WorkflowStep]


@dataclass(frozen=True)
class Compiled:
    xaml: str
    assumed_shapes: list[str]


def process_from_yaml(root: Node, catalog: OrganizationFacts) -> Process | None:
    """The result is sound only if `root` has no problems and `catalog` no open questions."""
    if not (header := header_from_yaml(root)):
        return None
    scope = Scope(catalog, header.engine, header.entity, {}, {})
    if header.entity != NO_TABLE:
        scope.table_name(root["entity"])
    arguments = arguments_from_yaml(root["arguments"], scope)
    scope.inputs, scope.outputs = slots(arguments, "input"), slots(arguments, "output")
    header = replace(header, trigger=trigger_from_yaml(root["trigger"], scope))
    return Process(header, arguments, steps_from_yaml(root["steps"], scope))


def compile_process(process: Process, language: int) -> Compiled:
    header = process.header
    out = Writing(header.engine, header.entity, UUID(header.id), language)
    workflow = designer.element("mxswa:Workflow", *steps_xaml(process.steps, out), *out.variables)
    dataflow.flatten(workflow)
    # Once a process has a stage, the designer puts every step into one.
    out.assume("stage:stepsOutside", len({isinstance(step, Stage) for step in process.steps}) > 1)
    arguments = list(process.arguments)
    for argument in arguments:
        assert argument.type
        out.assume(f"argument:{argument.type.word}", not argument.is_in_samples)
    if header.kind == "action":
        arguments.append(target_argument(header.entity))
    root = frame(f"XrmWorkflow{out.process_id.hex}", arguments, workflow)
    return Compiled(markup.write(root), sorted(out.assumed))


def frame(class_name: str, arguments: Sequence[ActionArgument], workflow: Element) -> Element:
    """The class around the steps."""
    members = [
        designer.element("x:Property", Name=name, Type=f"InArgument({_DICTIONARY})")
        for name in DICTIONARIES
    ]
    bound = dict.fromkeys(DICTIONARIES, _DICTIONARY)
    if any(argument.name == TARGET for argument in arguments):
        bound[TARGET] = REFERENCE.xaml
    children = [
        designer.element("x:Members", *members, *(argument.xaml() for argument in arguments)),
        *(
            designer.element(f"this:{class_name}.{name}", designer.typed("InArgument", type_name))
            for name, type_name in bound.items()
        ),
        Element("mva:VisualBasic.Settings", text=_SETTINGS),
        workflow,
    ]
    return Element("Activity", {"x:Class": class_name}, children)
