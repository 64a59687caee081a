"""The designer's conventions that Microsoft Dataverse is reported to insist on."""

import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

_X = "{http://schemas.microsoft.com/winfx/2006/xaml}"
_STRING = re.compile(r'"[^"]*"')
_VARIABLE = re.compile(r"\b[A-Za-z]+Step\d+\w*_\w+")
_STEP = re.compile(r"[A-Za-z]+Step\d+(: .*)?", re.DOTALL)


def faults_in(xaml: str, *, is_background: bool) -> list[str]:
    try:
        root = fromstring(xaml)
    except (ParseError, ValueError) as error:
        return [f"not XML: {error}"]
    if _name(root) != "Activity" or not root.get(f"{_X}Class", "").startswith("XrmWorkflow"):
        return ["the root is not a workflow's Activity"]
    return list(_faults(root, set(), is_background))


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _faults(element: Element, outer: set[str], is_background: bool) -> Iterator[str]:
    name = _name(element)
    own = [*element.findall("*/{*}Variable"), *element.findall("*/{*}Collection/{*}Variable")]
    declared = outer | {variable.get("Name", "") for variable in own}
    if name == "Persist" and not is_background:
        yield "Persist outside a background workflow"
    if name == "Sequence" and not _STEP.fullmatch(element.get("DisplayName", "")):
        yield "a Sequence that is not named as a step"
    arguments = {one.get(f"{_X}Key"): one for one in element}
    operator = arguments.get("ConditionOperator")
    is_unary = operator is not None and operator.text in ("Null", "NotNull")
    if is_unary and _name(arguments.get("Parameters", element)) != "Null":
        yield "parameters for an operator that takes none"
    for code in _expressions(element):
        if any("," in text or "\n" in text for text in _STRING.findall(code)):
            yield "a comma or line break in a string"
        for variable in set(_VARIABLE.findall(_STRING.sub("", code))) - declared:
            yield f"the undeclared variable {variable}"
    for child in element:
        yield from _faults(child, declared, is_background)


def _expressions(element: Element) -> list[str]:
    if _name(element) in ("Literal", "String") or _name(element).startswith("Argument"):
        return []
    values = [v for key, v in element.items() if key not in ("DisplayName", "Description")]
    return [value for value in (*values, element.text or "") if value.startswith("[")]
