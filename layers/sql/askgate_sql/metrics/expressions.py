"""A SQL expression as a shallow tree: names, values and words, nested by brackets and CASE.

That is enough to find its fields and aggregates without DuckDB, which only the engine's process
loads. SQL is written from the tree, so no character of the original text reaches the engine.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import pairwise
from typing import TypeVar

MAX_CHARS = 4_000
MAX_LEVELS = 20

_IDENTIFIER = r'(?:[^\W\d]\w*|"(?:[^"\0]|"")+")'
_TYPE = r"(?a:double\s+precision|[a-z]\w*(?:\s*\(\s*\d+\s*(?:,\s*\d+\s*)?\))?)"
_TOKEN = re.compile(
    rf"""(?P<skipped>\s+|--[^\n]*|/\*.*?\*/)
    |(?:(?P<type>date|timestamptz|timestamp)\s*)?'(?P<text>(?:[^'\0]|'')*)'
    |(?P<number>(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d{{1,2}})?(?!\w))
    |(?P<cast>(?:::\s*|as\s+){_TYPE})
    |(?P<word>(?:at\s+time\s+zone|distinct\s+from|order\s+by|nulls\s+(?:first|last)|similar\s+to
        |and|or|not|in|is|between|i?like|escape|case|when|then|else|end|distinct|where|from|for
        |asc|desc|interval|null|true|false|current_date|current_timestamp
        |select|over|within\s+group)(?![\w.])
        |<>|!=|<=|>=|==|\|\||//|[-+*/%<>=,()])
    |(?P<name>{_IDENTIFIER}(?:\.{_IDENTIFIER})*(?:\.\*)?)""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_CLOSERS = {"(": ")", "CASE": "END"}
_CONSTANTS = {"NULL", "TRUE", "FALSE", "CURRENT_DATE", "CURRENT_TIMESTAMP"}
_MAY_START = {"NOT", "-", "+", "*", "DISTINCT", "WHEN", "WHERE", "INTERVAL"}
_MAY_END = {"*", "ASC", "DESC", "NULLS FIRST", "NULLS LAST"}
_UNIT = re.compile(r"(year|quarter|month|week|day|hour|minute|second)s?", re.IGNORECASE)
_PART = re.compile(rf"{_UNIT.pattern}|(iso)?(dow|year)|doy|epoch", re.IGNORECASE | re.ASCII)
_NOT_ALLOWED = {"SELECT": "A subquery", "OVER": "A window", "WITHIN GROUP": "WITHIN GROUP"}

NodeT = TypeVar("NodeT", bound="Node")


class ExpressionError(Exception):
    """Text that is no expression. The message is a sentence."""


@dataclass(frozen=True)
class Node:
    """A part of an expression. Later steps put leaves of their own in place of names."""

    def find(self, kind: type[NodeT]) -> list[NodeT]:
        """Itself and its parts, from the top down, where they are of this kind."""
        return [self] if isinstance(self, kind) else []

    def value_leaves(self, kind: type[NodeT]) -> list[NodeT]:
        """Those that the value is made of, without those that only decide a CASE or a FILTER."""
        return self.find(kind)

    def rewritten(self, change: "Callable[[Node], Node | None]") -> "Node":
        """A copy, from the top down. Where `change` gives None, it is offered the node's parts."""
        return change(self) or self


@dataclass(frozen=True)
class Word(Node):
    """A keyword or an operator, in upper case. One that `is_suffix` is a cast or a unit of time."""

    text: str
    is_suffix: bool = False


@dataclass(frozen=True)
class Value(Node):
    value: str | Decimal


@dataclass(frozen=True)
class Name(Node):
    """Such as `total`, `orders.total` or `orders.*`."""

    parts: tuple[str, ...]

    def __str__(self) -> str:
        return ".".join(self.parts)


@dataclass(frozen=True)
class Group(Node):
    """What stands in brackets, after a `function` or none. A CASE has the function `case`."""

    items: tuple[Node, ...]
    function: str = ""
    filter: Node | None = None

    def find(self, kind: type[NodeT]) -> list[NodeT]:
        parts = [*self.items, self.filter] if self.filter else self.items
        return [*super().find(kind), *(found for part in parts for found in part.find(kind))]

    def value_leaves(self, kind: type[NodeT]) -> list[NodeT]:
        leaves, is_test = [], self.function in ("case", "if")
        for item in self.items:
            if isinstance(item, Word) and item.text in ("WHEN", "THEN", "ELSE", ","):
                is_test = item.text == "WHEN"
            elif not is_test:
                leaves += item.value_leaves(kind)
        return leaves

    def rewritten(self, change: Callable[[Node], Node | None]) -> Node:
        if changed := change(self):
            return changed
        items = tuple(item.rewritten(change) for item in self.items)
        return replace(self, items=items, filter=self.filter and self.filter.rewritten(change))


def parse(text: str) -> Node:
    """Every divisor is wrapped, so that a division by zero gives null."""
    if len(text) > MAX_CHARS:
        raise ExpressionError(f"An expression may have {MAX_CHARS:,} characters at most.")
    items = _items(_tokens(text), None, 1)
    if not items:
        raise ExpressionError("The expression is empty.")
    if Word(",") in items:
        raise ExpressionError("A comma stands outside all brackets.")
    return grouped(items)


def grouped(items: Sequence[Node]) -> Node:
    return items[0] if len(items) == 1 else Group(tuple(items))


def template(text: str, **parts: Node) -> Node:
    """An expression of askgate's own, with `parts` in place of its names."""
    return parse(text).rewritten(lambda node: parts[str(node)] if isinstance(node, Name) else None)


def split(items: Sequence[Node], *words: str) -> list[list[Node]]:
    """The runs of items between these words."""
    runs: list[list[Node]] = [[]]
    for item in items:
        if isinstance(item, Word) and item.text in words:
            runs.append([])
        else:
            runs[-1].append(item)
    return runs


def to_sql(node: Node, leaf: Callable[[Node], str]) -> str:
    """`leaf` writes all that is no word, value or group."""
    match node:
        case Word():
            return node.text
        case Value(value=str() as text):
            return "'" + text.replace("'", "''") + "'"
        case Value():
            return f"{node.value:f}"
        case Group():
            inner = " ".join(to_sql(item, leaf) for item in node.items)
            sql = f"CASE {inner} END" if node.function == "case" else f"{node.function}({inner})"
            return f"{sql} FILTER (WHERE {to_sql(node.filter, leaf)})" if node.filter else sql
    return leaf(node)


def _tokens(text: str) -> Iterator[Node]:
    place = 0
    while place < len(text):
        if (match := _TOKEN.match(text, place)) is None:
            raise ExpressionError(_unreadable(text[place:]))
        place, written = match.end(), " ".join(match[0].split()).upper()
        if match["text"] is not None:
            value = Value(match["text"].replace("''", "'"))
            kind = (match["type"] or "").upper()
            yield Group((value, Word(f"AS {kind}", True)), "cast") if kind else value
        elif match["number"]:
            yield Value(Decimal(match["number"]))
        elif written in _NOT_ALLOWED:
            raise ExpressionError(f"{_NOT_ALLOWED[written]} is not allowed here.")
        elif match["word"] or match["cast"]:
            yield Word(written, is_suffix=bool(match["cast"]))
        elif match["name"]:
            parts = re.findall(rf"{_IDENTIFIER}|\*", match[0])
            yield Name(tuple(p[1:-1].replace('""', '"') if p[0] == '"' else p for p in parts))


def _unreadable(rest: str) -> str:
    if rest[0] in "'\"":
        return f"The quote at {rest[:20]} is not closed."
    if rest[0] in "\u2018\u2019\u201c\u201d":
        return f"Use a straight quote in place of the curly one at {rest[:20]}."
    return f"The expression cannot be read from {rest[:20]!r} on."


def _items(tokens: Iterator[Node], closer: str | None, level: int) -> list[Node]:
    if level > MAX_LEVELS:
        raise ExpressionError(f"An expression may be nested {MAX_LEVELS} levels deep at most.")
    items: list[Node] = []
    for token in tokens:
        word = token.text if isinstance(token, Word) else None
        if word and word == closer:
            return _checked(items)
        if word in _CLOSERS.values():
            raise ExpressionError(f"The expression has a {word} that closes nothing.")
        if word == "CASE":
            items.append(Group(tuple(_items(tokens, "END", level + 1)), "case"))
        elif word == "(":
            _add_brackets(items, _items(tokens, ")", level + 1))
        elif _is_unit(token, items):
            items.append(Word(str(token).upper(), is_suffix=True))
        else:
            items.append(token)
    if closer:
        raise ExpressionError(f"The expression lacks a closing {closer}.")
    return _checked(items)


def _is_unit(token: Node, before: Sequence[Node]) -> bool:
    follows_interval = len(before) > 1 and before[-2] == Word("INTERVAL")
    return follows_interval and isinstance(token, Name) and bool(_UNIT.fullmatch(str(token)))


def _add_brackets(items: list[Node], inner: list[Node]) -> None:
    if not items or not isinstance(items[-1], Name):
        items.append(Group(tuple(inner)))
        return
    function = str(items.pop()).lower()
    if not re.fullmatch(r"[a-z]\w*", function, re.ASCII):
        raise ExpressionError(f"{function} is not the name of a function.")
    if function == "filter" and inner[:1] == [Word("WHERE")] and items:
        if not isinstance(call := items.pop(), Group):
            raise ExpressionError("FILTER must follow an aggregate.")
        items.append(replace(call, filter=grouped(inner[1:])))
        return
    if function == "extract" and inner and _PART.fullmatch(str(inner[0])):
        inner[0] = Word(str(inner[0]).upper())
    items.append(Group(tuple(inner), function))


def _is_operand(item: Node) -> bool:
    return not isinstance(item, Word) or item.text in _CONSTANTS


def _checked(items: list[Node]) -> list[Node]:
    for before, after in pairwise(items):
        if _is_operand(after) and (_is_operand(before) or getattr(before, "is_suffix", False)):
            raise ExpressionError(
                f"An operator or a comma is missing before {to_sql(after, str)}. Put text in "
                "'single quotes', and a name with spaces in \"double quotes\"."
            )
    for item, allowed in zip(items[:1] + items[-1:], (_MAY_START, _MAY_END), strict=False):
        if not isinstance(item, Word) or _is_operand(item) or item.text in allowed:
            continue
        if allowed is _MAY_START or not item.is_suffix:
            raise ExpressionError(f"Something is missing beside {item.text}.")
    return _with_safe_divisors(items)


def _with_safe_divisors(items: list[Node]) -> list[Node]:
    safe: list[Node] = []
    rest = list(items)
    while rest:
        safe.append(rest.pop(0))
        if safe[-1] not in (Word("/"), Word("//"), Word("%")):
            continue
        length = next((n for n, item in enumerate(rest, 1) if _is_operand(item)), 0)
        while length < len(rest) and getattr(rest[length], "text", "").startswith("::"):
            length += 1
        divisor, rest = rest[:length], rest[length:]
        is_constant = length == 1 and isinstance(divisor[0], Value) and divisor[0].value
        zero = (Word(","), Value(Decimal(0)))
        safe += divisor if is_constant else [Group((*divisor, *zero), "nullif")]
    return safe
