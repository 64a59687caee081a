"""When two pieces of nested XAML are the same process.

`plain` removes what the designer varies without a change in meaning, and this module is the whole
list of that. Whatever else differs, `differences` reports.
"""

import re
from collections.abc import Callable, Iterator
from itertools import zip_longest

from askgate_dataverse.authoring.workflows.xaml import designer
from askgate_dataverse.authoring.workflows.xaml.designer import PROPERTY_TYPE, TYPE
from askgate_dataverse.authoring.workflows.xaml.element import (
    Content,
    Element,
    VbExpression,
    operands,
    shown,
)

# The last parameter of a literal, which repeats what the column's type says.
_MARKERS = {
    *("String", "Memo", "Boolean", "Integer", "Decimal", "Double", "Float", "Money", "DateTime"),
    *("Picklist", "State", "Status", "Key", "UniqueIdentifier", "Lookup", "Customer", "Owner"),
}
_BOOLEANS = {"1": "True", "true": "True", "0": "False", "false": "False"}
_DECLARATION_TAGS = {"Variable", "Variable.Default", "Literal", "mxswa:ReferenceLiteral", "x:Null"}
_DECLARATION_ATTRIBUTES = {TYPE, "Name", "Default", "Value"}
_INERT_DEFAULT = re.compile(
    r"Nothing|True|False|[-0-9.]+D?|(System\.)?DateTime\.MinValue"
    r"|New [\w.]+(\(\)|\(Of [\w., ]+\))?"
)
_SIGNATURE_NOTE = re.compile(r"\w+#(In|Out)Argument\w+")
_WRAPPERS: tuple[Callable[[Element], Element], ...] = (
    lambda value: designer.first_non_null([value], None),
    lambda value: designer.converted(value, None),
    designer.as_owner,
)


def plain(element: Element) -> Element:
    """Changes the element, and returns it or the value that it only passes on."""
    for name, value in element.attributes.items():
        if isinstance(value, VbExpression):
            element.attributes[name] = _plain_code(value)
    if isinstance(element.text, VbExpression):
        element.text = _plain_code(element.text)
    element.children = [child for child in map(plain, element.children) if not _is_idle(child)]
    _simplify(element)
    return element


def _plain_code(code: VbExpression) -> Content:
    if code.form == "True":
        return "True"
    if not code.operands:
        return code
    values = (one if isinstance(one, str) else _unwrapped(plain(one)) for one in code.operands)
    return VbExpression(code.form, tuple(values))


def _unwrapped(value: Element) -> Element:
    used = operands(value.keyed("Parameters").text or value.keyed("Value").text)
    if len(used) == 1 and isinstance(inner := used[0], Element):
        for wrap in _WRAPPERS:
            if same(value, _simplify(wrap(inner))):
                return inner
    return value


def _simplify(element: Element) -> Element:
    if element.tag in ("crm:EvaluateExpression", "crm:ConvertCrmXrmTypes"):
        _lift_target_type(element, element.keyed("TargetType"))
        _drop_marker(element.keyed("Parameters"))
    elif element.tag == "mxswa:GetEntityProperty":
        _lift_target_type(element, next(iter(element.members("TargetType")), Element("")))
    elif element.tag == "x:Null" and element.key == "Then":
        element.tag = "crm:Composite"
    elif element.tag == "mcwo:StepLabel":
        element.attributes.pop("LabelId", None)
        element.attributes.pop("LanguageCode", None)
    elif element.tag == "mcwc:SetMessage" and element.word("Level") == "ERROR":
        element.attributes["Level"] = VbExpression("Nothing")
    if element.tag.startswith("mcwc:") and element.word("ControlType") == "standard":
        del element.attributes["ControlType"]
    return element


def _lift_target_type(element: Element, argument: Element) -> None:
    """A value's type follows from where it goes, but the designer often leaves it out."""
    type_name = argument.children[0].word("Value") if argument.children else ""
    usual = designer.type_argument(type_name)
    if argument.key:
        usual = designer.keyed(argument.key, usual)
    if same(argument, usual) or same(argument, designer.null("TargetType")):
        element.target_type = type_name or None
        for holder in element.children:
            holder.children = [child for child in holder.children if child is not argument]
        element.children = [child for child in element.children if not _is_idle(child)]


def _drop_marker(parameters: Element) -> None:
    code = parameters.text
    kind = isinstance(code, VbExpression) and re.search(
        re.escape(PROPERTY_TYPE) + r"(\w+)", code.form
    )
    if not kind or not same(parameters, designer.parameters(operands(code), kind[0])):
        return
    values = list(operands(code))
    if len(values) in (2, 4) and values[-1] in _MARKERS:
        values.pop()
    if kind[1] == "Boolean":
        values = [_BOOLEANS.get(one, one) if isinstance(one, str) else one for one in values]
    name = "Float" if kind[1] == "Double" else kind[1]
    parameters.text = designer.parameters(values, PROPERTY_TYPE + name).text


def _is_idle(element: Element) -> bool:
    """Whether an element has no effect on what the process does."""
    if element.tag == "Variable":
        return all(map(_only_declares, element.walk()))
    if element.tag == "crm:EvaluateExpression":
        unused = (designer.unused_true(), designer.last_execution_time())
        return any(same(element, _simplify(one)) for one in unused)
    if _SIGNATURE_NOTE.fullmatch(element.key):
        return all(
            one.tag in ("x:String", "sco:Collection") and set(one.attributes) <= {TYPE, "x:Key"}
            for one in element.walk()
        )
    if element.children:
        return False
    if element.key == "ContainsElseBranch":
        return len(element.attributes) == 1 and element.tag in ("x:Boolean", "x:Null")
    if element.key == "Description" and element.tag in ("x:String", "x:Null"):
        # Older designers write none.
        return len(element.attributes) == 1 and not element.text
    if element.tag == "InArgument":
        return not element.text and set(element.attributes) == {TYPE, "x:Key"}
    is_holder = element.tag.endswith((".Arguments", ".Properties", ".TargetType"))
    return (is_holder or element.tag == "Persist") and not (element.attributes or element.text)


def _only_declares(part: Element) -> bool:
    default = part.attributes.get("Default")
    runs_code = isinstance(default, VbExpression) and not _INERT_DEFAULT.fullmatch(default.form)
    # The label of a stop step repeats its message, whatever that looks like.
    if runs_code and part.word("Name") != "stepLabelDescription":
        return False
    known = part.tag in _DECLARATION_TAGS and set(part.attributes) <= _DECLARATION_ATTRIBUTES
    return known and not part.text


def same(found: Element, expected: Element) -> bool:
    return next(differences(found, expected), None) is None


def differences(found: Element, expected: Element) -> Iterator[str]:
    """Each way in which `found` departs from what its YAML would compile to."""
    if found is expected:
        return
    if found.tag != expected.tag:
        yield f"The element {found.name} is not understood in place of {expected.name}."
        return
    what = found.key or found.name
    for name, value in found.attributes.items():
        if name in expected.attributes and name != "DisplayName":
            yield from _content_differences(f"{name} of {what}", value, expected.attributes[name])
        elif name != "DisplayName":
            yield f"The attribute {name} of {what} is not understood."
    for name, value in expected.attributes.items():
        if name not in found.attributes and name != "DisplayName" and value is not None:
            yield f"{what} lacks the attribute {name}."
    yield from _content_differences(f"The content of {what}", found.text, expected.text)
    for child, counterpart in _paired(found.children, expected.children):
        if child and counterpart:
            yield from differences(child, counterpart)
        elif child:
            yield f"The element {child.key or child.name} in {what} is not understood."
        elif counterpart:
            yield f"{what} lacks the element {counterpart.key or counterpart.name}."


def _paired(
    found: list[Element], expected: list[Element]
) -> Iterator[tuple[Element | None, Element | None]]:
    """Members pair by key or name. Activities pair in order, and a stranger pairs with nothing."""
    members = {one.key or one.tag: one for one in expected if _is_member(one)}
    activities = [one for one in reversed(expected) if not _is_member(one)]
    for child in found:
        if _is_member(child):
            yield child, members.pop(child.key or child.tag, None)
        else:
            yield (
                child,
                activities.pop() if activities and activities[-1].tag == child.tag else None,
            )
    yield from zip_longest((), [*members.values(), *activities])


def _is_member(element: Element) -> bool:
    return bool(element.key) or not element.is_activity


def _content_differences(what: str, found: Content, expected: Content) -> Iterator[str]:
    if _outline(found) != _outline(expected):
        yield f"{what} is {shown(found)}, which has no YAML form."
        return
    for value, counterpart in zip(operands(found), operands(expected), strict=True):
        if isinstance(value, Element) and isinstance(counterpart, Element):
            yield from differences(value, counterpart)


def _outline(content: Content) -> object:
    if not isinstance(content, VbExpression):
        return content
    texts = [one if isinstance(one, str) else None for one in content.operands]
    return content.form.replace(" ", ""), texts
