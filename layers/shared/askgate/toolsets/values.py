"""What one argument may hold, and the arguments model of a saved tool."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import tzinfo
from decimal import Decimal
from typing import Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints, create_model

from askgate import exactjson
from askgate.arguments import Arguments, invalid_arguments, is_empty_object
from askgate.odata.scalars import Unreadable, read_moment
from askgate.toolsets.formats import ScalarType

Scalar = str | int | Decimal | bool
Value = Scalar | list[Scalar]

_MAX_TEXT_CHARS = 500
_MAX_LIST_ITEMS = 200
_DATE_FORM = "YYYY-MM-DD, or an ISO 8601 date-time with an offset"


def as_text(value: Value) -> str:
    return value if isinstance(value, str) else exactjson.dumps(value)


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not hold a NUL character")
    return text


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


def _readable_date(text: str) -> str:
    read_moment(text)
    return text


def _dates(value: Any, zone: tzinfo | None) -> Any:
    if isinstance(value, list):
        return [_dates(each, zone) for each in value]
    moment = read_moment(value)
    return moment.with_offset(zone) if moment.clock else moment.day.isoformat()


_Trimmed = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=_MAX_TEXT_CHARS),
    Field(coerce_numbers_to_str=True),
]
_SCALARS: dict[ScalarType, Any] = {
    "string": Annotated[_Trimmed, AfterValidator(_without_nul)],
    "number": Annotated[Decimal, Field(max_digits=38)],
    "integer": Annotated[int, Field(gt=-(2**63), lt=2**63), BeforeValidator(_not_boolean)],
    "boolean": bool,
    "date": Annotated[_Trimmed, AfterValidator(_readable_date)],
}


@dataclass(frozen=True)
class Input:
    """The declared type of a saved tool's argument.

    With `is_list`, `type` and `choices` describe the items.
    """

    type: ScalarType = "string"
    description: str = ""
    required: bool = False
    is_list: bool = False
    choices: tuple[Scalar, ...] = ()
    default: Value | None = None
    minimum: int | None = None

    def schema(self) -> dict[str, Any]:
        scalar: dict[str, Any] = {"type": "string" if self.type == "date" else self.type}
        sentences = [self.description]
        if self.choices:
            scalar["enum"] = list(map(_publishable, self.choices))
            # Some clients drop `enum`.
            sentences.append(f"One of: {', '.join(map(as_text, self.choices))}.")
        elif self.type == "date":
            sentences.append(f"{_DATE_FORM}.")
        keywords = {
            "description": " ".join(filter(None, sentences)) or None,
            "default": _publishable(self.default),
            "minimum": self.minimum,
        }
        shape = {"type": "array", "items": scalar} if self.is_list else scalar
        return shape | {word: value for word, value in keywords.items() if value is not None}

    def annotation(self) -> Any:
        scalar: Any = Annotated[_SCALARS[self.type], AfterValidator(self._allowed)]
        if self.is_list:
            return Annotated[list[scalar], Field(min_length=1, max_length=_MAX_LIST_ITEMS)]
        return scalar

    def _allowed(self, value: Any) -> Any:
        if self.minimum is not None and (value < self.minimum or value != int(value)):
            raise ValueError(f"must be a whole number, {self.minimum} or more")
        if not self.choices or value in self.choices:
            return value
        folded = as_text(value).casefold()
        alike = [choice for choice in self.choices if as_text(choice).casefold() == folded]
        if len(alike) != 1:
            raise ValueError(f"must be one of {', '.join(map(as_text, self.choices))}")
        return alike[0]


class SavedArguments(Arguments):
    """The base of each saved tool's model of its arguments."""

    inputs: ClassVar[Mapping[str, Input]]

    @classmethod
    def input_schema(cls) -> dict[str, Any]:
        required = [name for name, declared in cls.inputs.items() if declared.required]
        return {
            "type": "object",
            "properties": {name: declared.schema() for name, declared in cls.inputs.items()},
            **({"required": required} if required else {}),
        }

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> Self:
        # As text, {"$gt": 5} would match nothing, which would pass for an answer.
        for name, declared in cls.inputs.items():
            value = given.get(name)
            is_object = isinstance(value, dict) or (
                is_empty_object(value) and not declared.required
            )
            if is_object and (declared.required or not cls.is_filler(name, value)):
                raise invalid_arguments(f"{name}: takes a plain value, not an object.")
        return super().read(given)

    @classmethod
    def is_filler(cls, name: str, value: Any) -> bool:
        """Where any text will do, "{}" may be meant, and leaving it out would widen the query."""
        takes_any_text = cls.inputs[name].type == "string" and not cls.inputs[name].choices
        return not (takes_any_text and isinstance(value, str)) and super().is_filler(name, value)

    def given(self, zone: tzinfo | None) -> dict[str, Value]:
        """The values by argument name, with defaults. `false` and `0` are values."""
        pairs = zip(self.inputs, (value for _, value in self), strict=True)
        values = {name: value for name, value in pairs if value is not None}
        for name in (name for name in values if self.inputs[name].type == "date"):
            try:
                values[name] = _dates(values[name], zone)
            except Unreadable as error:
                raise invalid_arguments(f"{name} {error}") from None
        return values


def arguments_model(inputs: Mapping[str, Input]) -> type[SavedArguments]:
    # An operator's names, such as `schema` or `_is_deleted`, cannot all be pydantic's field names.
    fields: dict[str, Any] = {
        f"argument{position}": (
            declared.annotation(),
            Field(... if declared.required else declared.default, alias=name),
        )
        for position, (name, declared) in enumerate(inputs.items())
    }
    model = create_model("SavedArguments", __base__=SavedArguments, **fields)
    model.inputs = inputs
    return model


def _publishable(value: Value | None) -> Any:
    """The SDK would publish a Decimal as text."""
    if isinstance(value, list):
        return list(map(_publishable, value))
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return value
