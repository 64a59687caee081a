"""An inquiry's parameters, and the checks that Acumatica does not make.

It ignores a misspelled name and returns unfiltered rows, so nothing is left for it to judge.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from decimal import Decimal
from typing import Any

from askgate import exactjson
from askgate.arguments import is_blank
from askgate.codes import Code
from askgate.errors import Refusal
from askgate.odata.scalars import Unreadable, read_scalar
from askgate.odata.types import Kind
from askgate_acumatica.arguments import json_or_none

_TYPE_HINTS = {
    Kind.DATE: "date (YYYY-MM-DD)",
    Kind.DATETIME: "date (YYYY-MM-DD) or date-time (ISO-8601 with offset)",
    Kind.BOOLEAN: "boolean (true or false)",
}


@dataclass(frozen=True)
class Parameter:
    """One parameter of an inquiry."""

    name: str
    kind: Kind
    required: bool
    display_name: str = ""
    default_value: str = ""

    @property
    def type_hint(self) -> str:
        return _TYPE_HINTS.get(self.kind, self.kind.value)

    @property
    def with_default(self) -> str:
        return f"{self.name} = {self.default_value}" if self.default_value else self.name

    def described(self) -> dict[str, Any]:
        optional = {"displayName": self.display_name, "defaultValue": self.default_value}
        known = {key: value for key, value in optional.items() if value}
        return {"name": self.name, "type": self.type_hint, "required": self.required, **known}


@dataclass(frozen=True)
class Binding:
    """Checked values, as given and as OData literals, and the parameters left to their defaults."""

    applied: Mapping[str, Any] = field(default_factory=dict)
    literals: Mapping[str, str] = field(default_factory=dict)
    defaulted: Sequence[Parameter] = ()

    def described(self) -> dict[str, Any]:
        body = {"applied": self.applied, "defaulted": [p.name for p in self.defaulted]}
        if not self.defaulted:
            return body
        defaults = ", ".join(parameter.with_default for parameter in self.defaulted)
        note = f"Tell the user that these took the inquiry's own default, or none: {defaults}."
        return {**body, "note": note}


def bind(
    parameters: Sequence[Parameter],
    given: str | Mapping[str, Any] | None,
    zone: tzinfo | None = None,
) -> Binding:
    """`given` is the tool's argument: a JSON object, its text, or None if it was left out."""
    try:
        values = _by_declared_name(parameters, read_values(given))
        if missing := [p.name for p in parameters if p.required and p.name not in values]:
            raise Refusal(
                Code.MISSING_REQUIRED_PARAMETERS,
                f"These required parameters have no value: {', '.join(missing)}.",
                "Supply them, and ask the user if the question does not say.",
                missing=missing,
            )
        literals = {
            p.name: _literal(p, values[p.name], zone) for p in parameters if p.name in values
        }
    except Refusal as refusal:
        refusal.details["parameters"] = [parameter.described() for parameter in parameters]
        raise
    return Binding(values, literals, [p for p in parameters if p.name not in values])


def read_values(given: str | Mapping[str, Any] | None) -> Mapping[str, Any]:
    if given is None:
        raise Refusal(
            Code.PARAMETERS_REQUIRED,
            "This inquiry has parameters, which decide what it returns.",
            "Call again with `parameters`. Pass {} to run it at its defaults.",
        )
    values = json_or_none(given) if isinstance(given, str) else given
    if not isinstance(values, Mapping):
        raise _invalid("`parameters` is not a JSON object.")
    return values


def _by_declared_name(parameters: Sequence[Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for spelling, value in given.items():
        names = [p.name for p in parameters if p.name == spelling] or [
            p.name for p in parameters if p.name.casefold() == spelling.strip().casefold()
        ]
        if len(names) != 1:
            raise Refusal(
                Code.UNKNOWN_PARAMETER,
                f"This inquiry has no parameter named {spelling}.",
                f"Use these names: {', '.join(p.name for p in parameters)}.",
            )
        if is_blank(value):
            continue
        if not isinstance(value, str | int | Decimal):
            raise _invalid(f"{names[0]} takes one value, not a list or an object.")
        if names[0] in values:
            raise _invalid(f"{names[0]} is given twice, in different spellings.")
        values[names[0]] = value.strip() if isinstance(value, str) else value
    return values


def _invalid(problem: str) -> Refusal:
    action = 'Pass one JSON object of names and values, such as {"Warehouse": "MAIN"}.'
    return Refusal(Code.INVALID_PARAMETERS, problem, action)


def _literal(parameter: Parameter, value: object, zone: tzinfo | None) -> str:
    text = value if isinstance(value, str) else exactjson.dumps(value)
    try:
        return str(read_scalar(parameter.kind, text, zone))
    except Unreadable as error:
        problem = f"The value of {parameter.name} {error.problem}."
        raise Refusal(Code.INVALID_PARAMETER_VALUE, problem, error.advice) from None
