"""Stack parameters, held to the template before a build is spent on them."""

import difflib
import re
from collections.abc import Mapping
from typing import Any

from askgate_cli.gateway import template

# The one parameter that is prose. Its quotation marks belong to it, and its lines may be wrapped.
NOTES = "CompanyNotes"
# The template's own patterns must go on admitting what a stack already has.
_STRICTER = {
    "AlarmEmail": r"|[^@\s:;,<]+@[\w-]+(\.[\w-]+)+",
    "DomainName": r"|[a-z0-9-]+(\.[a-z0-9-]+)+",
}
_OTHER_SEPARATOR = r"[;|\n\N{FULLWIDTH COMMA}\N{FULLWIDTH SEMICOLON}\N{IDEOGRAPHIC COMMA}]"
# Invisible, but part of Persian and Indic words, and of emoji.
_JOINER = r"(?<=[^ -~])[\N{ZERO WIDTH JOINER}\N{ZERO WIDTH NON-JOINER}]"


def declarations() -> Mapping[str, Any]:
    declared: Mapping[str, Any] = template.document()["Parameters"]
    return declared


def declared_name(name: str) -> str:
    """The template's spelling. SAM would drop any other without a word."""
    spellings = {declared.casefold(): declared for declared in declarations()}
    if found := spellings.get(name.strip().casefold()):
        return found
    # The nearest name is a client ID's, and that is saved in a file for all to read.
    if name.casefold().endswith(("secret", "connectorvalues")):
        raise ValueError("A secret is no parameter. After a deploy, `askgate secret` stores it.")
    near = difflib.get_close_matches(name.casefold().replace("_", ""), spellings, n=1)
    hint = f"Did you mean {spellings[near[0]]}?" if near else "See docs/settings.md."
    raise ValueError(f"The stack has no parameter {name}. {hint}")


def checked_value(name: str, value: str) -> str:
    declaration, value = declarations()[name], _as_one_line(name, value.strip())
    if allowed := template.allowed_values(name):
        spellings = {choice.casefold(): choice for choice in allowed}
        if value.casefold() not in spellings:
            raise ValueError(f"{name} must be one of {', '.join(allowed)}, and not '{value}'.")
        return spellings[value.casefold()]
    if not re.fullmatch(_STRICTER.get(name) or declaration.get("AllowedPattern", ".*"), value):
        raise ValueError(f"{name} {declaration.get('ConstraintDescription', 'has a wrong form')}.")
    if declaration["Type"] == "Number":
        least, most = declaration.get("MinValue", 0), declaration.get("MaxValue")
        # To many people 1.000 is a thousand.
        is_number = re.fullmatch(r"[0-9]+(\.[0-9]{1,2})?", value)
        if not is_number or float(value) < least or (most is not None and float(value) > most):
            bounds = f"of at least {least}" if most is None else f"from {least} to {most}"
            raise ValueError(
                f"{name} must be a number {bounds}, in digits only, and not '{value}'."
            )
    return value


def _as_one_line(name: str, value: str) -> str:
    if name == NOTES:
        value = " ".join(value.split())
    elif "separated by commas" in str(declarations()[name]):
        value = re.sub(r"\s*,\s*", ",", value)
        # As one entry, `iban; bonus` would mask neither.
        if other := re.search(_OTHER_SEPARATOR, value):
            raise ValueError(f"Separate the entries of {name} by commas, and not by {other[0]!r}.")
    if not re.sub(_JOINER, "", value).isprintable():
        raise ValueError(f"{name} holds a character that cannot be printed: {value!r}.")
    return value
