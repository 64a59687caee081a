"""From a stored process to the tree, and from the tree to canonical YAML.

Each part that is read is compiled again and compared with what was there. So nothing is dropped:
whatever a reader passes over shows up as a difference, and is a reason to refuse.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

from askgate import yaml_document
from askgate_dataverse.authoring import yaml_writer
from askgate_dataverse.authoring.workflows.process.arguments import (
    TARGET,
    ActionArgument,
    arguments_from_xaml,
    slots,
    target_argument,
)
from askgate_dataverse.authoring.workflows.process.compiler import Process, frame
from askgate_dataverse.authoring.workflows.process.header import (
    Header,
    header_from_row,
    settings_without_form,
)
from askgate_dataverse.authoring.workflows.steps.branches import If, Stage
from askgate_dataverse.authoring.workflows.steps.endings import SetOutput, Stop
from askgate_dataverse.authoring.workflows.steps.step import (
    WorkflowStep,
    given,
    steps_document,
    steps_from_xaml,
)
from askgate_dataverse.authoring.workflows.symbols.contexts import Naming, Reading
from askgate_dataverse.authoring.workflows.xaml import dataflow, markup
from askgate_dataverse.authoring.workflows.xaml.element import Element, NoForm
from askgate_dataverse.authoring.workflows.xaml.equivalence import differences, plain

# Microsoft's own lookups to several tables.
_POLYMORPHIC = {
    *("customerid", "parentcustomerid", "ownerid", "regardingobjectid", "objectid"),
    *("record1id", "record2id", "partyid", "emailsender"),
}


@dataclass(frozen=True)
class StoredProcess:
    """`process` is whole only if there are no reasons. `notes` say what YAML has no key for."""

    process: Process
    reading: Reading
    notes: list[str]

    @property
    def reasons(self) -> list[str]:
        return list(self.reading.reasons)

    @property
    def unsupported_steps(self) -> int:
        return len(self.reading.unsupported)

    def yaml(self, child_names: Mapping[str, str], polymorphic: Collection[str] = ()) -> str:
        """`polymorphic` are lookups that the table's metadata lets point to several tables.

        Raises NoForm if the document would be past the format's limits.
        """
        related = self.reading.related
        several = {*polymorphic, *_POLYMORPHIC, *(one for one in related if len(related[one]) > 1)}
        notes = [
            f"{lookup} is followed to the table {min(tables)}."
            for lookup, tables in related.items()
            if lookup not in several
        ]
        comments = "".join(f"# {note}\n" for note in notes + self.notes)
        text = comments + self._text(self.process.header, child_names, several)
        problems = yaml_document.Problems()
        if not yaml_document.parse(text, problems):
            raise NoForm(problems.errors()[0]["message"])
        return text

    def means(self, other: "StoredProcess") -> bool:
        """Whether both are the same process, however their steps are numbered."""
        return not (self.reasons or other.reasons) and self._meaning() == other._meaning()

    def _meaning(self) -> object:
        header = self.process.header
        trigger = replace(header.trigger, columns=sorted(header.trigger.columns))
        return self._text(replace(header, trigger=trigger), {}, self.reading.related)

    def _text(
        self, header: Header, child_names: Mapping[str, str], polymorphic: Collection[str]
    ) -> str:
        in_rule = header.kind == "businessRule"
        naming = Naming(self.reading.used, child_names, polymorphic, in_rule)
        arguments = given(arguments=[one.document() for one in self.process.arguments])
        steps = steps_document(self.process.steps, naming)
        return yaml_writer.write(header.document() | arguments | {"steps": steps})


def read_stored(row: Mapping[str, Any], message: str = "") -> StoredProcess:
    """`row` is a workflow, business rule or action. `message` is an action's, with its prefix."""
    header = header_from_row(row, message)
    reading = Reading(header.engine, header.entity)
    for reason in settings_without_form(row):
        reading.refuse(reason)
    try:
        process = _read_xaml(row.get("xaml") or "", header, reading)
    except (NoForm, RecursionError) as fault:
        # Unreadable XAML counts as one step, so that it is never listed as having none.
        reading.within = [Element("Workflow")]
        reading.refuse(str(fault) if isinstance(fault, NoForm) else "It is nested too deeply.")
        return StoredProcess(Process(header, [], []), reading, [])
    notes = []
    if header.kind == "action" and row.get("istransacted") is False:
        if not all(map(_only_computes, process.steps)):
            reading.refuse("The action writes with rollback turned off, and YAML cannot say so.")
        notes.append("Rollback is off, and no step writes. Applying a change turns it on.")
    return StoredProcess(process, reading, notes)


def _only_computes(step: WorkflowStep) -> bool:
    if isinstance(step, If):
        return all(_only_computes(inner) for branch in step.branches for inner in branch.steps)
    if isinstance(step, Stage):
        return all(map(_only_computes, step.steps))
    return isinstance(step, SetOutput | Stop)


def _read_xaml(text: str, header: Header, reading: Reading) -> Process:
    root = markup.parse(text)
    workflow = root.first("mxswa:Workflow")
    declared = arguments_from_xaml(root) if header.kind == "action" else {}
    for member, argument in declared.items():
        if not argument.type:
            reading.refuse(
                f"The argument {argument.name} is {member.word('Type')}, a type YAML lacks."
            )
            root.first("x:Members").children.remove(member)
    typed = [argument for argument in declared.values() if argument.type]
    arguments = [argument for argument in typed if argument.name != TARGET]
    reading.inputs = slots([one for one in declared.values() if one.name != TARGET], "input")
    reading.outputs = set(slots(list(declared.values()), "output"))
    dataflow.nest(workflow, [argument.name for argument in declared.values()])
    steps = steps_from_xaml(plain(workflow), reading)
    _check_frame(root, typed, reading)
    return Process(header, arguments, steps)


def _check_frame(root: Element, arguments: list[ActionArgument], reading: Reading) -> None:
    class_name = root.word("x:Class")
    # An argument may be bound to nothing, which is the same as not binding it.
    idle = {f"this:{class_name}.{one.name}" for one in arguments if one.name != TARGET}
    root.children = [one for one in root.children if not (one.tag in idle and _binds_nothing(one))]
    arguments = [
        target_argument(reading.entity, one.description) if one.name == TARGET else one
        for one in arguments
    ]
    for difference in differences(root, frame(class_name, arguments, Element("mxswa:Workflow"))):
        reading.refuse(difference)


def _binds_nothing(binding: Element) -> bool:
    parts = list(binding.walk())
    is_bare = all(not one.text and set(one.attributes) <= {"x:TypeArguments"} for one in parts)
    return is_bare and [one.tag for one in parts[1:]] in (["InArgument"], ["OutArgument"])
