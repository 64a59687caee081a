"""$filter: comparisons, and, or, not, and the three functions on text."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from askgate_sandbox.dataverse.collation import Collation, comparable, folded
from askgate_sandbox.dataverse.errors import ApiError, bad_request
from askgate_sandbox.dataverse.organization import Organization, Row
from askgate_sandbox.dataverse.routing import GUID
from askgate_sandbox.dataverse.rows import Getter

Test = Callable[[Row], bool]

_TOKEN = re.compile(r"'(?:[^']|'')*'|[\w./:+-]+|\S")
_OPERATORS = ("eq", "ne", "gt", "ge", "lt", "le")
_PATTERNS = {"contains": "%{}%", "startswith": "{}%", "endswith": "%{}"}
_CONSTANTS = {"null": None, "true": True, "false": False}
_LIKE_PART = re.compile(r"\[(\^?[^]]+)\]|.", re.DOTALL)


@dataclass(frozen=True)
class Property:
    """A column as a filter or a sort reads it. `kind` is its AttributeTypeName."""

    read: Getter
    collate: Collation
    kind: str

    def key(self, row: Row) -> Any:
        return self.collate(self.read(row))


def comparison(org: Organization, name: str, left: Property, right: Property | Any) -> Test:
    """`right` is another column, or a value."""
    holds, read, collate = getattr(operator, name), left.read, left.collate
    orders = name not in ("eq", "ne")
    if orders and left.kind == "Uniqueidentifier" and not org.orders_guids_in_filters:
        raise bad_request(f"The operator {name} is not defined for Edm.Guid.", "0x80060888")
    if left.kind == "MultiSelectPicklist" and right is not None:
        raise bad_request("A multi-select column is compared by ContainValues.", "0x80060888")
    wanted = None if isinstance(right, Property) else collate(right)
    drops_nulls = orders or (name == "ne" and not org.ne_keeps_nulls and right is not None)

    def test(row: Row) -> bool:
        one, other = collate(read(row)), right.key(row) if isinstance(right, Property) else wanted
        if drops_nulls and (one is None or other is None):
            return False
        try:
            return bool(holds(one, other))
        except TypeError:
            raise bad_request("A binary operator with incompatible types was detected.") from None

    return test


def like(org: Organization, text: Property, pattern: str) -> Test:
    """As in SQL Server: % is any text, _ any character, and [a-c] any of those."""

    def part(found: re.Match[str]) -> str:
        if found[1]:
            return "[" + re.sub(r"[\\[]", r"\\\g<0>", found[1]) + "]"
        return {"%": ".*", "_": "."}.get(found[0]) or re.escape(found[0])

    fold = str.lower if org.is_xrmverse else folded
    matches = re.compile(_LIKE_PART.sub(part, fold(pattern)), re.DOTALL).fullmatch
    return lambda row: (value := text.read(row)) is not None and bool(matches(fold(value)))


class Filter:
    """`find` returns the property of a name, or raises if there is none."""

    def __init__(self, org: Organization, text: str, find: Callable[[str], Property]) -> None:
        self._org, self._text, self._find = org, text, find
        self._tokens = _TOKEN.findall(text)[::-1]
        self.passes = self._either()
        if self._tokens:
            raise self._syntax_error()

    def _either(self) -> Test:
        first = self._both()
        if not self._accept("or"):
            return first
        others = [self._both()]
        while self._accept("or"):
            others.append(self._both())
        return lambda row: first(row) or any(test(row) for test in others)

    def _both(self) -> Test:
        first = self._single()
        if not self._accept("and"):
            return first
        rest = self._both()
        return lambda row: first(row) and rest(row)

    def _single(self) -> Test:
        if self._accept("not"):
            negated = self._single()
            return lambda row: not negated(row)
        if self._accept("("):
            test = self._either()
            self._take(")")
            return test
        if (first := self._take()) in _PATTERNS:
            self._take("(")
            text, _, part, _ = self._take(), self._take(","), self._take(), self._take(")")
            sought = str(self._operand(part))
            if self._org.is_xrmverse:  # It has no wildcards here, though FetchXML's like does.
                sought = re.sub(r"[%_\[]", r"[\g<0>]", sought)
            return like(self._org, self._find(text), _PATTERNS[first].format(sought))
        left, name = self._operand(first), self._take(*_OPERATORS)
        if not isinstance(left, Property):
            constant = left
            left = Property(lambda row: constant, comparable, "")
        return comparison(self._org, name, left, self._operand(self._take()))

    def _operand(self, token: str) -> Property | Any:
        if token.startswith("'"):
            return token[1:-1].replace("''", "'")
        if re.fullmatch(rf"{GUID}|\d{{4}}-\d\d-\d\d.*", token):
            return token
        if re.fullmatch(r"-?\d+(\.\d+)?", token):
            return Decimal(token)
        return _CONSTANTS[token] if token in _CONSTANTS else self._find(token)

    def _accept(self, token: str) -> bool:
        return self._tokens[-1:] == [token] and bool(self._tokens.pop())

    def _take(self, *allowed: str) -> str:
        if not self._tokens or (allowed and self._tokens[-1] not in allowed):
            raise self._syntax_error()
        return str(self._tokens.pop())

    def _syntax_error(self) -> ApiError:
        return bad_request(f"Syntax error in '{self._text}'.", "0x80060888")
