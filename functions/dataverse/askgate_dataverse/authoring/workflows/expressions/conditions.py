"""Conditions, in YAML and in XAML."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

from askgate.yaml_document import Node
from askgate_dataverse.authoring.workflows.expressions.values import (
    ColumnValue,
    Constant,
    Destination,
    Empty,
    Operation,
    Unread,
    Value,
)
from askgate_dataverse.authoring.workflows.expressions.values_from_xaml import value_from_xaml
from askgate_dataverse.authoring.workflows.expressions.values_from_yaml import (
    MAX_OPERANDS,
    slot_of,
    value_from_yaml,
)
from askgate_dataverse.authoring.workflows.symbols.contexts import Naming, Reading, Scope, Writing
from askgate_dataverse.authoring.workflows.symbols.types import (
    CHOICE,
    DATE,
    NUMBERS,
    PARTIES,
    REFERENCE,
    TEXT,
    Slot,
)
from askgate_dataverse.authoring.workflows.xaml import designer
from askgate_dataverse.authoring.workflows.xaml.element import (
    Element,
    NoForm,
    operand,
    operands,
    shown,
)
from askgate_dataverse.authoring.yaml_writer import Inline, InlineList

_OPERATORS = {
    "eq": "Equal",
    "ne": "NotEqual",
    "null": "Null",
    "notNull": "NotNull",
    "contains": "Contains",
    "notContains": "DoesNotContain",
    "beginsWith": "BeginsWith",
    "endsWith": "EndsWith",
    "gt": "GreaterThan",
    "ge": "GreaterEqual",
    "lt": "LessThan",
    "le": "LessEqual",
}
_WORDS = {name: word for word, name in _OPERATORS.items()}
_OPPOSITES = {
    "Equal": "NotEqual",
    "Null": "NotNull",
    "Contains": "DoesNotContain",
    "BeginsWith": "DoesNotBeginWith",
    "EndsWith": "DoesNotEndWith",
    "GreaterThan": "LessEqual",
    "GreaterEqual": "LessThan",
}
_OPPOSITES |= {opposite: name for name, opposite in _OPPOSITES.items()}
_UNARY = ("Null", "NotNull")
# With several values, these mean any of them and none of them.
_EQUALITY = ("Equal", "NotEqual")
_TEXTUAL = ("Contains", "DoesNotContain", "BeginsWith", "EndsWith")
_ORDERING = ("GreaterThan", "GreaterEqual", "LessThan", "LessEqual")
_IN_SAMPLES = (*_UNARY, "Equal", "NotEqual", "Contains", "GreaterEqual", "LessEqual")
# What YAML spells out as a group: its word, and the comparison for each value.
_SPELLED_OUT = {
    "In": ("any", ["Equal"] * MAX_OPERANDS),
    "NotIn": ("all", ["NotEqual"] * MAX_OPERANDS),
    "Between": ("all", ["GreaterEqual", "LessEqual"]),
    "NotBetween": ("any", ["LessThan", "GreaterThan"]),
}
_LOGIC = {"all": "And", "any": "Or"}


@dataclass(frozen=True)
class Comparison:
    """`operator` is as XAML names it."""

    operator: str
    left: Value
    right: Sequence[Value] = ()

    def xaml(self, out: Writing) -> Element:
        out.assume(f"EvaluateCondition:{self.operator}", self.operator not in _IN_SAMPLES)
        out.assume("condition:severalValues", len(self.right) > 1)
        column = self.left.column if isinstance(self.left, ColumnValue) else ""
        place = Destination(None, column, bare=True, compared=True)
        values = [value.xaml(place, out) for value in self.right]
        arguments = [
            designer.argument("ConditionOperator", "mxsq:ConditionOperator", self.operator),
            designer.parameters(values) if values else designer.null("Parameters"),
            designer.argument("Operand", "x:Object", designer.value_of(self.left.xaml(place, out))),
            designer.result("x:Boolean"),
        ]
        return designer.built_in("EvaluateCondition", arguments)

    def document(self, naming: Naming) -> Any:
        if self.operator in _SPELLED_OUT:
            word, operators = _SPELLED_OUT[self.operator]
            pairs = zip(operators, self.right, strict=False)
            parts = [Comparison(operator, self.left, [value]) for operator, value in pairs]
            return Group(word, parts).document(naming)
        if self.operator not in _WORDS:
            return {"not": self.negated().document(naming)}
        op = None if self.operator == "Null" else _WORDS[self.operator]
        values = [value.document(naming) for value in self.right]
        right = {"value": InlineList(values) if len(values) > 1 else values[0]} if values else {}
        return Inline({**self.left.document(naming), "op": op, **right})

    def negated(self) -> "Condition":
        """The designer has no Not."""
        opposite = replace(self, operator=_OPPOSITES[self.operator])
        if len(self.right) > 1:
            parts = [replace(opposite, right=[value]) for value in self.right]
            return Group("all" if self.operator == "Equal" else "any", parts)
        if self.operator not in _ORDERING:
            return opposite
        # An empty value is neither greater nor smaller, so it meets the negation of both.
        sides = [side for side in (self.left, *self.right) if not isinstance(side, Constant)]
        return Group("any", [opposite, *(Comparison("Null", side) for side in sides)])


@dataclass(frozen=True)
class Group:
    word: str
    parts: "Sequence[Condition]"

    def xaml(self, out: Writing) -> Element:
        def joined(left: Element, right: Element) -> Element:
            arguments = [
                designer.argument("LogicalOperator", "mxsq:LogicalOperator", _LOGIC[self.word]),
                designer.argument("LeftOperand", "x:Boolean", designer.value_of(left)),
                designer.argument("RightOperand", "x:Boolean", designer.value_of(right)),
                designer.result("x:Boolean"),
            ]
            return designer.built_in("EvaluateLogicalCondition", arguments)

        return reduce(joined, [part.xaml(out) for part in self.parts])

    def document(self, naming: Naming) -> Any:
        parts = [part.document(naming) for part in self.parts]
        flat = [inner for part in parts for inner in part.get(self.word, [part])]
        return {self.word: flat} if len(flat) > 1 else flat[0]


Condition = Comparison | Group | Unread

_INVALID = Comparison("Null", Empty())


def condition_from_yaml(node: Node, scope: Scope, negated: bool = False) -> Condition:
    word = next((key for key in ("all", "any", "not") if key in node), None)
    if not isinstance(node.value, dict):
        if not node.is_null:
            node.error("A condition is a mapping, such as {field: name, op: eq, value: Contoso}.")
        return _INVALID
    if not word:
        comparison = _comparison(node, scope)
        return comparison.negated() if negated else comparison
    node.has_keys([word])
    if word == "not":
        return condition_from_yaml(node["not"], scope, not negated)
    items = node[word].items()
    if isinstance(node[word].value, list) and not 1 <= len(items) <= MAX_OPERANDS:
        node[word].error(f"{word} takes 1 to {MAX_OPERANDS} conditions, not {len(items)}.")
    for item in items:
        if item.is_null:
            item.error("This condition is empty.")
    parts = [condition_from_yaml(item, scope, negated) for item in items]
    return Group({"all": "any", "any": "all"}[word] if negated else word, parts)


def _comparison(node: Node, scope: Scope) -> Comparison:
    beside = ("op", "value")
    if "concat" in node:
        node["concat"].key_error("concat cannot be the left side of a comparison.")
    slot = slot_of(node, scope, beside)
    left = value_from_yaml(node, slot, scope, beside=beside)
    if "op" not in node:
        node.error("The key 'op' is missing.")
        return _INVALID
    word = "null" if node["op"].is_null else node["op"].one_of(_OPERATORS)
    if not word:
        return _INVALID
    operator = _OPERATORS[word]
    if operator in _UNARY:
        if "value" in node:
            node["value"].key_error(f"The operator {word} takes no value.")
        return Comparison(operator, left)
    if node["value"].is_null:
        node["value"].error(f"{word} needs a value. To test for an empty one, use op: null.")
    slot = slot and _compared(slot, operator, node["op"])
    items = _listed(node["value"], word)
    return Comparison(operator, left, [value_from_yaml(item, slot, scope) for item in items])


def _listed(node: Node, word: str) -> list[Node]:
    if not isinstance(node.value, list):
        return [node]
    items = node.items()
    if _OPERATORS[word] not in _EQUALITY:
        node.error(f"{word} takes one value. Only eq and ne take a list.")
    elif not 1 <= len(items) <= MAX_OPERANDS:
        node.error(f"{word} takes 1 to {MAX_OPERANDS} values, not {len(items)}.")
    for item in items:
        if item.is_null:
            item.error("A list cannot hold an empty value. To test for one, use op: null.")
    return items[:MAX_OPERANDS]


def _compared(left: Slot, operator: str, node: Node) -> Slot | None:
    """What the right side must be."""
    if operator in _TEXTUAL and left.type in (TEXT, CHOICE, REFERENCE, PARTIES):
        # Of a choice or a lookup, these test the label.
        return Slot(left.name, TEXT)
    if operator in _TEXTUAL or (operator in _ORDERING and left.type not in (*NUMBERS, DATE, TEXT)):
        if left.type:
            node.error(f"{node.value} does not apply to {left.name}, which is {left.type.word}.")
        return None
    return replace(left, type=REFERENCE if left.type == PARTIES else left.type, max_length=None)


def condition_from_xaml(source: Element, reading: Reading) -> Condition:
    try:
        if source.tag == "crm:EvaluateCondition":
            return _comparison_from_xaml(source, reading)
        operator = source.keyed("LogicalOperator").text
        for word, name in _LOGIC.items():
            if name == operator:
                sides = [operand(source.keyed(f"{side}Operand").text) for side in ("Left", "Right")]
                return Group(word, [condition_from_xaml(side, reading) for side in sides])
        raise NoForm(f"The condition {operator or source.name} has no YAML form.")
    except NoForm as reason:
        reading.refuse(str(reason))
        return Unread(source)


def _comparison_from_xaml(source: Element, reading: Reading) -> Comparison:
    operator = source.keyed("ConditionOperator").text
    left = value_from_xaml(operand(source.keyed("Operand").text), None, reading)
    given = [one for one in operands(source.keyed("Parameters").text) if isinstance(one, Element)]
    right = [value_from_xaml(value, None, reading) for value in given]
    if not isinstance(operator, str) or not (operator in _OPPOSITES or operator in _SPELLED_OUT):
        raise NoForm(f"The operator {shown(operator)} has no YAML form.")
    most = len(_SPELLED_OUT[operator][1]) if operator in _SPELLED_OUT else operator not in _UNARY
    fewest = 1 if operator.endswith("In") else most
    most = MAX_OPERANDS if operator in _EQUALITY else most
    if not fewest <= len(right) <= most or Empty() in right:
        raise NoForm(f"{operator} with {len(right)} values, or an empty one, has no YAML form.")
    is_textual = operator in _TEXTUAL or _OPPOSITES.get(operator) in _TEXTUAL
    if is_textual and isinstance(right[0], Constant) and right[0].type != TEXT:
        # Applied again, an option's number would be searched for in its label.
        raise NoForm(f"{operator} has a YAML form only with text, not {right[0].type.word}.")
    is_joined = isinstance(left, Operation) and left.word == "concat"
    if is_joined or isinstance(left, Constant | Empty):
        raise NoForm("A comparison whose left side is a constant or joined text has no YAML form.")
    return Comparison(operator, left, right)
