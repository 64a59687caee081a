"""$filter: comparisons, and, or, not, and the three functions on text."""

import operator
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from askgate_sandbox.dataverse.errors import ApiError, bad_request
from askgate_sandbox.dataverse.organization import Row
from askgate_sandbox.dataverse.routing import GUID
from askgate_sandbox.dataverse.rows import comparable

Test = Callable[[Row], bool]
Getter = Callable[[Row], Any]

_TOKEN = re.compile(r"'(?:[^']|'')*'|[\w./:+-]+|\S")
_OPERATORS = ("eq", "ne", "gt", "ge", "lt", "le")
_ON_TEXT = {"contains": str.__contains__, "startswith": str.startswith, "endswith": str.endswith}
_CONSTANTS = {"null": None, "true": True, "false": False}


def compare(name: str, left: Any, right: Any) -> bool:
    left, right = comparable(left), comparable(right)
    if name not in ("eq", "ne") and None in (left, right):
        return False
    try:
        return bool(getattr(operator, name)(left, right))
    except TypeError:
        raise bad_request("A binary operator with incompatible types was detected.") from None


class Filter:
    """`getter` returns how to read a property from a row, or raises if there is none."""

    def __init__(self, text: str, getter: Callable[[str], Getter]) -> None:
        self._text = text
        self._tokens = _TOKEN.findall(text)[::-1]
        self._getter = getter
        self.passes = self._either()
        if self._tokens:
            raise self._syntax_error()

    def _either(self) -> Test:
        tests = [self._both()]
        while self._accept("or"):
            tests.append(self._both())
        return lambda row: any(test(row) for test in tests)

    def _both(self) -> Test:
        tests = [self._single()]
        while self._accept("and"):
            tests.append(self._single())
        return lambda row: all(test(row) for test in tests)

    def _single(self) -> Test:
        if self._accept("not"):
            negated = self._single()
            return lambda row: not negated(row)
        if self._accept("("):
            test = self._either()
            self._take(")")
            return test
        if (first := self._take()) in _ON_TEXT:
            _, text, _, part, _ = [self._take(*one) for one in ("(", "", ",", "", ")")]
            read, wanted = self._operand(text), self._operand(part)({}).casefold()
            return lambda row: _ON_TEXT[first]((read(row) or "").casefold(), wanted)
        left, name = self._operand(first), self._take(*_OPERATORS)
        right = self._operand(self._take())
        return lambda row: compare(name, left(row), right(row))

    def _operand(self, token: str) -> Getter:
        value: Any
        if token.startswith("'"):
            value = token[1:-1].replace("''", "'")
        elif re.fullmatch(rf"{GUID}|\d{{4}}-\d\d-\d\d.*", token):
            value = token
        elif re.fullmatch(r"-?\d+(\.\d+)?", token):
            value = Decimal(token)
        elif token in _CONSTANTS:
            value = _CONSTANTS[token]
        else:
            return self._getter(token)
        return lambda row: value

    def _accept(self, token: str) -> bool:
        return self._tokens[-1:] == [token] and bool(self._tokens.pop())

    def _take(self, *allowed: str) -> str:
        if not self._tokens or (allowed and self._tokens[-1] not in allowed):
            raise self._syntax_error()
        return str(self._tokens.pop())

    def _syntax_error(self) -> ApiError:
        return bad_request(f"Syntax error in '{self._text}'.", "0x80060888")
