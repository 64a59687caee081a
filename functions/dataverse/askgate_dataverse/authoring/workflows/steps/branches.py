"""Steps that hold other steps: if, wait and stage."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from askgate.yaml_document import Node, quoted
from askgate_dataverse.authoring.workflows.expressions.conditions import (
    Condition,
    condition_from_xaml,
    condition_from_yaml,
)
from askgate_dataverse.authoring.workflows.expressions.durations import (
    Duration,
    duration_from_xaml,
    duration_from_yaml,
    holds_duration,
    is_duration,
)
from askgate_dataverse.authoring.workflows.expressions.values import Destination, Value
from askgate_dataverse.authoring.workflows.expressions.values_from_xaml import value_from_xaml
from askgate_dataverse.authoring.workflows.expressions.values_from_yaml import value_from_yaml
from askgate_dataverse.authoring.workflows.steps.step import (
    ON_SERVER,
    WorkflowStep,
    steps_document,
    steps_from_xaml,
    steps_from_yaml,
    steps_xaml,
)
from askgate_dataverse.authoring.workflows.symbols.contexts import Naming, Reading, Scope, Writing
from askgate_dataverse.authoring.workflows.symbols.scalars import prose
from askgate_dataverse.authoring.workflows.symbols.types import DATE, Slot
from askgate_dataverse.authoring.workflows.xaml import designer
from askgate_dataverse.authoring.workflows.xaml.element import (
    RESULT,
    Content,
    Element,
    NoForm,
    VbExpression,
    operand,
    operands,
)


@dataclass(frozen=True)
class Branch:
    """An else has no condition. The designer of business rules describes each branch."""

    when: Condition | None
    steps: Sequence[WorkflowStep]
    description: str = ""


def _sequence(shown: str, waits: bool, activities: list[Element], has_else: Element) -> Element:
    arguments = [designer.argument("Wait", "x:Boolean", str(waits))]
    sequence = designer.built_in("ConditionSequence", arguments, [has_else], shown)
    sequence.children += activities
    return sequence


def _branch(
    name: str, condition: Content, branch: Branch, out: Writing, otherwise: Element | None = None
) -> Element:
    is_described = branch.description or out.engine == "businessRule"
    description = Element("x:String" if is_described else "x:Null")
    steps = steps_xaml(branch.steps, out)
    properties = [
        designer.keyed("Then", designer.composite(name, *steps) if steps else Element("x:Null")),
        designer.keyed("Else", otherwise or Element("x:Null")),
        designer.keyed("Description", description, branch.description),
    ]
    arguments = [designer.argument("Condition", "x:Boolean", condition)]
    return designer.built_in("ConditionBranch", arguments, properties, name)


def _decided_by(test: Element) -> VbExpression:
    test.naming = "condition"
    return designer.value_of(test)


def _branches(sequence: Element) -> list[Element]:
    return [one for one in sequence.activities if one.tag == "crm:ConditionBranch"]


def _read_branch(branch: Element, reading: Reading, *, has_condition: bool = True) -> Branch:
    tests = operands(branch.keyed("Condition").text) if has_condition else ()
    when = next((condition_from_xaml(t, reading) for t in tests if isinstance(t, Element)), None)
    description = branch.keyed("Description").text
    steps = steps_from_xaml(branch.keyed("Then"), reading)
    return Branch(when, steps, description if isinstance(description, str) else "")


@dataclass(frozen=True)
class If(WorkflowStep):
    word = "if"
    mark = "crm:ConditionSequence"
    required = ("when", "then")
    optional = ("elseIf", "else")
    engines = (*ON_SERVER, "businessRule")

    branches: Sequence[Branch]

    @classmethod
    def from_yaml(cls, body: Node, scope: Scope) -> WorkflowStep:
        inherited = prose(body["description"]) if scope.engine == "businessRule" else ""

        def branch(node: Node, description: str) -> Branch:
            when = condition_from_yaml(node["when"], scope)
            return Branch(when, steps_from_yaml(node["then"], scope), description)

        branches = [branch(body, inherited)]
        for node in body["elseIf"].items():
            if node.has_keys(cls.required, ["description"]):
                own = node["description"]
                branches.append(branch(node, inherited if own.is_null else prose(own)))
        if not body["else"].is_null:
            branches.append(Branch(None, steps_from_yaml(body["else"], scope)))
        return cls(branches)

    def xaml(self, out: Writing) -> list[Element]:
        name, in_rule = out.begin("Condition"), out.engine == "businessRule"
        nests = any(isinstance(step, If) for branch in self.branches for step in branch.steps)
        out.assume("ruleCondition:nested", in_rule and nests)
        out.assume("ruleCondition:noDescription", in_rule and not self.description)
        activities = []
        for branch in self.branches:
            condition: Content = "True"
            if branch.when:
                condition = _decided_by(branch.when.xaml(out))
            elif in_rule:
                condition = VbExpression("True")
                always = designer.typed("Variable", "x:Boolean", Default="False", Name="True")
                activities += [always, designer.unused_true()]
            activities.append(_branch(out.begin("ConditionBranch"), condition, branch, out))
        has_else = str(not in_rule and self.branches[-1].when is None)
        flag = designer.keyed("ContainsElseBranch", Element("x:Boolean"), has_else)
        return [_sequence(name if in_rule else self.shown(name), False, activities, flag)]

    @classmethod
    def is_marked_by(cls, element: Element) -> bool:
        return element.tag == cls.mark and element.keyed("Wait").text != "True"

    @classmethod
    def from_xaml(cls, block: Element, mark: Element, reading: Reading) -> WorkflowStep:
        branches = [_read_branch(branch, reading) for branch in _branches(mark)]
        if not branches or not all(branch.when for branch in branches[:-1] or branches):
            raise NoForm("A branch without a condition has a YAML form only as the else of an if.")
        description = branches[0].description or mark.description
        if not branches[-1].when and branches[-1].description not in ("", description):
            reading.refuse(f"The else's description, {quoted(branches[-1].description)}, is lost.")
        return cls(branches, description=description)

    def body(self, naming: Naming) -> dict[str, Any]:
        inherited = self.description if naming.in_rule else ""
        body: dict[str, Any] = {}
        for branch in self.branches:
            if not branch.when:
                body["else"] = steps_document(branch.steps, naming)
                continue
            when = branch.when.document(naming)
            entry = {"when": when, "then": steps_document(branch.steps, naming)}
            if not body:
                body = entry
            else:
                own = {} if branch.description == inherited else {"description": branch.description}
                body.setdefault("elseIf", []).append(own | entry)
        return body


@dataclass(frozen=True)
class Wait(WorkflowStep):
    word = "wait"
    mark = "crm:ConditionSequence"
    required = ("then",)
    optional = ("until", "timeout", "onTimeout")
    engines = ("background",)

    until: Branch | None
    timeout: Value | Duration | None
    on_timeout: Sequence[WorkflowStep]

    @classmethod
    def from_yaml(cls, body: Node, scope: Scope) -> WorkflowStep:
        waits, times_out = not body["until"].is_null, not body["timeout"].is_null
        if not (waits or times_out):
            body.error("A wait needs until, timeout or both.")
        if "onTimeout" in body and not (waits and times_out):
            body["onTimeout"].key_error("onTimeout needs both until and timeout.")
        when = condition_from_yaml(body["until"], scope)
        timeout: Value | Duration | None = None
        if is_duration(body["timeout"]):
            timeout = duration_from_yaml(body["timeout"], signed=False)
        elif times_out:
            timeout = value_from_yaml(body["timeout"], Slot("timeout", DATE), scope)
        then = steps_from_yaml(body["then"], scope)
        if not waits:
            return cls(None, timeout, then)
        return cls(Branch(when, then), timeout, steps_from_yaml(body["onTimeout"], scope))

    def xaml(self, out: Writing) -> list[Element]:
        name, activities = out.begin("Wait"), []
        if self.until and self.until.when:
            out.assume("wait:until")
            condition = _decided_by(self.until.when.xaml(out))
            activities.append(_branch(out.begin("WaitBranch"), condition, self.until, out))
        if self.timeout:
            start = designer.last_execution_time()
            if isinstance(self.timeout, Duration):
                is_due, moment = _due_after(self.timeout, start)
            else:
                is_due, moment = _due_at(self.timeout, out)
            postpone = designer.element(
                "mxswa:Postpone", BlockExecution="False", PostponeUntil=moment
            )
            condition = _decided_by(designer.assign("x:Boolean", RESULT, is_due))
            branch = Branch(None, self.on_timeout)
            activities += [
                start,
                _branch(out.begin("WaitTimeout"), condition, branch, out, postpone),
            ]
        return [_sequence(self.shown(name), True, activities, designer.null("ContainsElseBranch"))]

    @classmethod
    def from_xaml(cls, block: Element, mark: Element, reading: Reading) -> WorkflowStep:
        conditions, timeouts = [], []
        for element in _branches(mark):
            postponed = element.keyed("Else").attributes.get("PostponeUntil")
            branch = _read_branch(element, reading, has_condition=not postponed)
            if postponed:
                timeouts.append((postponed, branch.steps))
            else:
                conditions.append(Branch(branch.when, branch.steps))
        if len(conditions) > 1 or len(timeouts) > 1 or not (conditions or timeouts):
            raise NoForm("A wait has a YAML form with one condition, one timeout or one of each.")
        until = conditions[0] if conditions else None
        if not timeouts:
            return cls(until, None, ())
        moment = operand(timeouts[0][0])
        if holds_duration(moment):
            return cls(until, duration_from_xaml(moment, signed=False), timeouts[0][1])
        if moment.tag != "Assign":
            raise NoForm("A timeout has a YAML form only as a date or a fixed duration.")
        timeout = value_from_xaml(operand(moment.attributes.get("Value")), DATE, reading)
        return cls(until, timeout, timeouts[0][1])

    def body(self, naming: Naming) -> dict[str, Any]:
        timeout = {"timeout": self.timeout.document(naming)} if self.timeout else {}
        if not (self.until and self.until.when):
            return timeout | {"then": steps_document(self.on_timeout, naming)}
        body = {"until": self.until.when.document(naming), **timeout}
        body["then"] = steps_document(self.until.steps, naming)
        if self.on_timeout:
            body["onTimeout"] = steps_document(self.on_timeout, naming)
        return body


def _due_after(duration: Duration, start: Element) -> tuple[VbExpression, VbExpression]:
    """Whether the timeout has come, and the moment to sleep until if it has not."""
    span = duration.variable()
    form = "DateTime.UtcNow >= ?.Add(DirectCast(?, System.DateTime).ToUniversalTime())"
    return VbExpression(form, (span, start)), VbExpression("?.Add(DateTime.UtcNow)", (span,))


def _due_at(date: Value, out: Writing) -> tuple[VbExpression, VbExpression]:
    given = date.xaml(Destination(DATE, bare=True), out)
    out.assume("wait:timeoutValue", given.tag != "mxswa:GetEntityProperty")
    if given.tag == "Name":
        # The next activity assigns to this variable, and an output must keep its value.
        given = designer.first_non_null([given], DATE.xaml)
    basic = "Microsoft.VisualBasic"
    or_never = VbExpression(
        f"{basic}.IIf({basic}.IsNothing(?), DateTime.MaxValue, ?)", (given, given)
    )
    moment = designer.assign("x:Object", RESULT, or_never)
    moment.naming = "same"
    cast = "DirectCast(?, System.DateTime)"
    is_due = VbExpression(f"DateTime.UtcNow >= {cast}.ToUniversalTime()", (moment,))
    return is_due, VbExpression(cast, (moment,))


@dataclass(frozen=True)
class Stage(WorkflowStep):
    """Gives a heading to some steps, and does not change how they run."""

    word = "stage"
    mark = "crm:Composite"
    required = ("steps",)
    nests = False

    steps: Sequence[WorkflowStep]

    @classmethod
    def from_yaml(cls, body: Node, scope: Scope) -> WorkflowStep:
        return cls(steps_from_yaml(body["steps"], scope))

    def xaml(self, out: Writing) -> list[Element]:
        out.assume("stage:noPersist", out.engine != "background")
        shown = self.shown(out.begin("Stage"))
        return [designer.composite(shown, *steps_xaml(self.steps, out), *out.persist())]

    @classmethod
    def is_marked_by(cls, element: Element) -> bool:
        return element.tag == cls.mark and element.step_name.startswith("StageStep")

    @classmethod
    def from_xaml(cls, block: Element, mark: Element, reading: Reading) -> WorkflowStep:
        return cls(steps_from_xaml(mark, reading))

    def body(self, naming: Naming) -> dict[str, Any]:
        return {"steps": steps_document(self.steps, naming)}
