"""template.yaml, read for its functions, routes and resources."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml


@dataclass(frozen=True)
class Route:
    method: str
    path: str

    def takes(self, method: str, path: str) -> bool:
        """A route's path is fixed, or ends in a greedy variable such as {proxy+}.

        As on an HTTP API, a final slash makes another path, and a greedy variable may be empty.
        """
        fixed, variable, _ = self.path.partition("{")
        fits = path.startswith(fixed) if variable else path == fixed
        return fits and self.method in ("ANY", method)


@dataclass(frozen=True)
class Function:
    name: str
    handler: str
    timeout: int
    memory: Any
    layers: tuple[str, ...]
    routes: tuple[Route, ...]
    variables: Mapping[str, Any]
    condition: str | None

    @property
    def memory_mb(self) -> int:
        return self.megabytes()

    @property
    def parameter_names(self) -> dict[str, str]:
        """The stack parameter behind each variable that has one."""
        names = {variable: referenced(value) for variable, value in self.variables.items()}
        declared = document()["Parameters"]
        return {variable: name for variable, name in names.items() if name and name in declared}

    def megabytes(self, memory_size: str = "") -> int:
        """The function's size when the stack has this MemorySize, or else the default."""
        return int(evaluate(self.memory, {"MemorySize": memory_size} if memory_size else {}))


class _Loader(yaml.SafeLoader):
    """Reads CloudFormation's short tags, such as !Ref, as their long forms."""


def _long_form(loader: _Loader, tag: str, node: yaml.Node) -> dict[str, Any]:
    name = tag if tag in ("Ref", "Condition") else f"Fn::{tag}"
    if isinstance(node, yaml.SequenceNode):
        return {name: loader.construct_sequence(node, deep=True)}
    return {name: node.value}


_Loader.add_multi_constructor("!", _long_form)


@cache
def document() -> dict[str, Any]:
    here = Path(__file__).resolve()
    # A wheel has a copy beside this module. A checkout has only the original, at its root.
    packed = here.with_name("template.yaml")
    file = packed if packed.exists() else here.parents[3] / "template.yaml"
    loaded: dict[str, Any] = yaml.load(file.read_text(encoding="utf-8"), _Loader)
    return loaded


def allowed_values(parameter: str) -> list[str]:
    return [str(value) for value in document()["Parameters"][parameter].get("AllowedValues", ())]


def evaluate(expression: Any, parameters: Mapping[str, str]) -> Any:
    """The value of a condition, or of a choice among parameters. One not given has its default."""

    def value(part: Any) -> Any:
        match part:
            case {"Ref": name}:
                return parameters.get(name, str(document()["Parameters"][name]["Default"]))
            case {"Condition": name}:
                return value(document()["Conditions"][name])
            case {"Fn::If": [name, if_true, if_false]}:
                return value(if_true if value({"Condition": name}) else if_false)
            case {"Fn::Equals": [left, right]}:
                return str(value(left)) == str(value(right))
            case {"Fn::Not": [operand]}:
                return not value(operand)
            case {"Fn::And": operands}:
                return all(map(value, operands))
            case {"Fn::Or": operands}:
                return any(map(value, operands))
        return part

    return value(expression)


def resources(kind: str) -> dict[str, Any]:
    return {name: body for name, body in document()["Resources"].items() if body["Type"] == kind}


def functions() -> dict[str, Function]:
    shared = document()["Globals"]["Function"]
    found = {}
    for name, resource in resources("AWS::Serverless::Function").items():
        own = {**shared, **resource["Properties"]}
        events = [event["Properties"] for event in own.get("Events", {}).values()]
        found[name] = Function(
            name=name,
            handler=own["Handler"],
            timeout=own["Timeout"],
            memory=own["MemorySize"],
            layers=tuple(
                layer["Ref"]
                for layer in (*shared["Layers"], *resource["Properties"].get("Layers", ()))
            ),
            routes=tuple(Route(event["Method"], event["Path"]) for event in events),
            variables={**shared["Environment"]["Variables"], **own["Environment"]["Variables"]},
            condition=resource.get("Condition"),
        )
    return found


def referenced(expression: object) -> str | None:
    """The parameter or resource that a plain !Ref names, or one that a condition may blank."""
    match expression:
        case {"Ref": str(name)} | {"Fn::If": [_, "", {"Ref": str(name)}]}:
            return name
    return None


def is_on(function: Function, settings: Mapping[str, str]) -> bool:
    """A family's condition is that one parameter, its URL, is not empty."""
    if function.condition is None:
        return True
    url_parameter = document()["Conditions"][function.condition]["Fn::Not"][0]["Fn::Equals"][0]
    return any(
        settings.get(variable, "").strip()
        for variable, expression in function.variables.items()
        if expression == url_parameter
    )
