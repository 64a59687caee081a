"""A tool's arguments: read leniently in form, strictly in meaning, and published portably."""

from collections.abc import Mapping
from decimal import Decimal
from functools import cache
from typing import Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from askgate import exactjson
from askgate.codes import Code
from askgate.errors import Refusal, describe_faults

# Clients reject or mangle whatever else pydantic emits: $ref, anyOf, null defaults and more.
# A text's greatest length would only lengthen the list: a longer text is refused with the limit.
_PORTABLE_KEYWORDS = ("type", "description", "enum", "default", "minimum", "maximum")

# For a Literal of lowercase words, which may then be typed in any letter case.
Choice = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


class Arguments(BaseModel):
    """Fields are snake_case here and camelCase on the wire."""

    model_config = ConfigDict(alias_generator=to_camel, frozen=True)

    @classmethod
    def names(cls) -> set[str]:
        return set(cls.input_schema()["properties"])

    @classmethod
    def input_schema(cls) -> dict[str, Any]:
        """A flat JSON Schema with one type per property."""
        return _portable_schema(cls)

    @classmethod
    def is_filler(cls, name: str, value: Any) -> bool:
        """Some clients send 0 or {} for an argument left out. Either may also be a meant value."""
        declared = cls.input_schema()["properties"][name]
        if is_empty_object(value):
            # For an inquiry's parameters, {} means "at their defaults".
            return declared["type"] != "object" and name != "parameters"
        return declared.get("minimum", 0) > 0 and str(value).strip() in ("0", "0.0")

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> Self:
        schema = cls.input_schema()
        declared = schema["properties"]
        if unknown := [name for name in given if name not in declared]:
            raise Refusal(
                Code.UNKNOWN_ARGUMENTS,
                f"This tool has no argument named {', '.join(unknown)}.",
                "Call it again with the accepted arguments only.",
                unknown=unknown,
                accepted=list(declared),
            )
        # Text that was copied from a file may begin with its byte order mark.
        given = {n: v.removeprefix("\ufeff") if isinstance(v, str) else v for n, v in given.items()}
        values = {
            name: _in_declared_form(value, declared[name]["type"])
            for name, value in given.items()
            if not is_blank(value)
            and (name in schema.get("required", ()) or not cls.is_filler(name, value))
        }
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise invalid_arguments(describe_faults(error) + ".") from None


def invalid_arguments(problem: str) -> Refusal:
    return Refusal(Code.INVALID_ARGUMENTS, problem, "Correct the arguments and call again.")


def is_blank(value: object) -> bool:
    """Several clients send null or "" for an argument that the model left out."""
    return value is None or (isinstance(value, str) and not value.strip())


def is_empty_object(value: object) -> bool:
    return value == {} or (isinstance(value, str) and value.strip() == "{}")


def _in_declared_form(value: Any, json_type: str) -> Any:
    if json_type == "string" and isinstance(value, dict | int | Decimal):
        return exactjson.dumps(value)
    if json_type in ("integer", "number") and isinstance(value, bool):
        return str(value)  # Validation would take it for 0 or 1.
    if json_type in ("object", "array") and isinstance(value, str):
        try:
            return exactjson.loads_input(value)
        except ValueError:
            return value  # Validation then names the argument and the type that it needs.
    return value.strip() if json_type != "string" and isinstance(value, str) else value


@cache
def _portable_schema(model: type[Arguments]) -> dict[str, Any]:
    schema = model.model_json_schema()
    return {
        "type": "object",
        "properties": {name: _flat(field) for name, field in schema["properties"].items()},
        **({"required": schema["required"]} if "required" in schema else {}),
    }


def _flat(field: dict[str, Any]) -> dict[str, Any]:
    # The first choice is the field's own type; the others are null and pydantic's lax forms.
    merged = {**field.get("anyOf", [{}])[0], **field}
    flat = {word: merged[word] for word in _PORTABLE_KEYWORDS if merged.get(word) is not None}
    if flat["type"] == "array":
        flat["items"] = _flat(merged["items"])
    if flat["type"] == "object":
        flat |= {"properties": {}, "additionalProperties": True}
    return flat
