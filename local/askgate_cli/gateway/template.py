"""template.yaml, read for its functions, routes and resources."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import yaml


@dataclass(frozen=True)
class Route:
    method: str
    path: str

    def takes(self, method: str, path: str) -> bool:
        """A route's path is fixed, or ends in a greedy variable such as {proxy+}."""
        fixed, variable, _ = self.path.partition("{")
        fits = path.startswith(fixed) if variable else path.rstrip("/") == fixed
        return fits and self.method in ("ANY", method)


@dataclass(frozen=True)
class Function:
    name: str
    handler: str
    timeout: int
    memory_mb: int
    routes: tuple[Route, ...]
    variables: Mapping[str, Any]
    condition: str | None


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
    text = files(__package__).joinpath("template.yaml").read_text(encoding="utf-8")
    loaded: dict[str, Any] = yaml.load(text, _Loader)
    return loaded


def resources(kind: str) -> dict[str, Any]:
    return {name: body for name, body in document()["Resources"].items() if body["Type"] == kind}


def functions() -> dict[str, Function]:
    shared = document()["Globals"]["Function"]
    found = {}
    for name, resource in resources("AWS::Serverless::Function").items():
        own = {**shared, **resource["Properties"]}
        events = [event["Properties"] for event in own["Events"].values()]
        found[name] = Function(
            name=name,
            handler=own["Handler"],
            timeout=own["Timeout"],
            memory_mb=own["MemorySize"],
            routes=tuple(Route(event["Method"], event["Path"]) for event in events),
            variables={**shared["Environment"]["Variables"], **own["Environment"]["Variables"]},
            condition=resource.get("Condition"),
        )
    return found


def referenced(expression: object) -> str | None:
    """The parameter or resource that a plain !Ref names."""
    return expression.get("Ref") if isinstance(expression, dict) else None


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
