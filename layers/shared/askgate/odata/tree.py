"""A checked filter. `str` of any node is its OData v4 form."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from askgate.odata.literals import Literal
from askgate.odata.types import Kind


@dataclass(frozen=True)
class Field:
    """A column inside `functions`, innermost first. `kind` is that of the outermost result."""

    column: str
    kind: Kind
    functions: tuple[str, ...] = ()

    def __str__(self) -> str:
        opening = "".join(f"{function}(" for function in reversed(self.functions))
        return opening + self.column + ")" * len(self.functions)


@dataclass(frozen=True)
class Comparison:
    """A column compared with a value or with another column."""

    field: Field
    operator: str
    operand: Field | Literal

    def __str__(self) -> str:
        return f"{self.field} {self.operator} {self.operand}"


@dataclass(frozen=True)
class TextSearch:
    """contains, startswith or endswith. `offset` is where it was written."""

    function: str
    field: Field
    operand: Literal
    offset: int = dataclasses.field(default=0, compare=False)

    def __str__(self) -> str:
        return f"{self.function}({self.field},{self.operand})"


@dataclass(frozen=True)
class Not:
    """The negation of a condition."""

    condition: "Condition"

    def __str__(self) -> str:
        inner = self.condition
        return f"not {inner}" if isinstance(inner, TextSearch) else f"not ({inner})"


@dataclass(frozen=True)
class Junction:
    """Two or more conditions joined by `and` or by `or`."""

    word: str
    conditions: tuple["Condition", ...]

    def __str__(self) -> str:
        parts = (f"({part})" if isinstance(part, Junction) else part for part in self.conditions)
        return f" {self.word} ".join(map(str, parts))


Leaf = Comparison | TextSearch
Condition = Leaf | Not | Junction


def joined(word: str, conditions: Iterable[Condition | None]) -> Condition | None:
    """None stands for a condition that was left out."""
    parts: list[Condition] = []
    for condition in filter(None, conditions):
        if isinstance(condition, Junction) and condition.word == word:
            parts += condition.conditions
        else:
            parts.append(condition)
    return Junction(word, tuple(parts)) if len(parts) > 1 else next(iter(parts), None)


def negated(condition: Condition | None) -> Condition | None:
    if condition is None:
        return None
    return condition.condition if isinstance(condition, Not) else Not(condition)


def leaves(condition: Condition | None) -> Iterator[Leaf]:
    return (leaf for leaf, _ in signed_leaves(condition))


def signed_leaves(
    condition: Condition | None, under_not: bool = False
) -> Iterator[tuple[Leaf, bool]]:
    """Each leaf, and whether it stands under an odd number of `not`."""
    if isinstance(condition, Junction):
        for part in condition.conditions:
            yield from signed_leaves(part, under_not)
    elif isinstance(condition, Not):
        yield from signed_leaves(condition.condition, not under_not)
    elif condition is not None:
        yield condition, under_not


def rewritten(condition: Condition, rewrite: Callable[[Leaf], Condition]) -> Condition:
    """The same condition with each of its leaves replaced."""
    if isinstance(condition, Not):
        return Not(rewritten(condition.condition, rewrite))
    if isinstance(condition, Junction):
        parts = (rewritten(part, rewrite) for part in condition.conditions)
        return joined(condition.word, parts) or condition
    return rewrite(condition)


def conjuncts(condition: Condition | None) -> tuple[Condition, ...]:
    """The conditions that must all hold."""
    if isinstance(condition, Junction) and condition.word == "and":
        return condition.conditions
    return (condition,) if condition else ()


def columns_of(condition: Condition | None) -> frozenset[str]:
    sides = (side for leaf in leaves(condition) for side in (leaf.field, leaf.operand))
    return frozenset(side.column for side in sides if isinstance(side, Field))
