"""A caller's JSON: read as an object, checked against a field's type, and wrapped for sending."""

from collections.abc import Mapping
from datetime import UTC, datetime, tzinfo
from decimal import Decimal
from typing import Any

from askgate import exactjson
from askgate.arguments import invalid_arguments
from askgate.masking import REDACTED
from askgate.odata.literals import TRUE
from askgate.odata.scalars import Unreadable, read_moment, read_scalar
from askgate.odata.types import Kind
from askgate_acumatica.arguments import json_or_none
from askgate_acumatica.entities.model import EntityField

# Acumatica would round away any more without a word.
_MOST_DECIMALS = 10


def json_object(text: str | None, argument: str) -> dict[str, Any]:
    if not isinstance(given := json_or_none(text or "{}"), dict):
        raise invalid_arguments(f'{argument} must be a JSON object, such as {{"Name":"value"}}.')
    return given


def record_id(given: object) -> str:
    try:
        return read_scalar(Kind.GUID, str(given)).text
    except ValueError:
        raise invalid_arguments("id must be the GUID that a record or a line has as id.") from None


def checked(field: EntityField, given: object, path: str, zone: tzinfo | None = None) -> Any:
    """The value in the form that a record would show it. Acumatica's own wrapper is allowed."""
    if isinstance(given, dict) and given.keys() <= {"value"}:
        given = given.get("value")
    if field.type.endswith("MultiSelect") and isinstance(given, list):
        given = ", ".join(_text_or_refuse(field, option, path) for option in given)
    if given is None or (isinstance(given, str) and not given.strip()):
        return None
    text = _text_or_refuse(field, given, path)
    if REDACTED.casefold() in text.casefold():
        raise invalid_arguments(f"{path} holds {REDACTED}, which is a mask and not the real value.")
    try:
        return _typed(field.kind, text, zone)
    except Unreadable as error:
        raise invalid_arguments(f"{path} {error}") from None


def wrapped(field: EntityField, value: Any) -> dict[str, Any]:
    """A drop-down's value must be its ID by now."""
    if field.is_drop_down and value is not None:
        if field.type.endswith("MultiSelect"):
            value = [{"id": option.strip()} for option in value.split(",")]
        else:
            is_number = field.type.startswith("Int") and str(value).lstrip("-").isdecimal()
            value = {"id": int(value) if is_number else value}
    return (
        {"type": f"Custom{field.type}Field", "value": value} if field.custom else {"value": value}
    )


def is_same(field: EntityField, asked: Any, found: Any) -> bool:
    """Exactly, but for how a moment, a line break or nothing at all is spelled."""
    if asked in (None, "") or found in (None, ""):
        return asked in (None, "") and found in (None, "")
    if field.kind in (Kind.DATE, Kind.DATETIME):
        return moment(asked) == moment(found)
    if field.type.endswith("MultiSelect"):
        return _options(asked) == _options(found)
    if field.kind is Kind.STRING:
        return str(asked).splitlines() == str(found).splitlines()
    return bool(asked == found) or str(asked).lower() == str(found).lower()


def holds(record: Mapping[str, Any], field: EntityField, value: object) -> bool:
    """As Acumatica compares keys: in any case, and a drop-down by its label or its ID."""
    spellings = (record.get(field.name), record.get(f"{field.name}.id", record.get(field.name)))
    return any(
        is_same(field, value, found)
        or (None not in (value, found) and str(value).casefold() == str(found).casefold())
        for found in spellings
    )


def moment(text: object) -> datetime | None:
    try:
        read = datetime.fromisoformat(str(text))
    except ValueError:
        return None
    return read if read.tzinfo else read.replace(tzinfo=UTC)


def _options(text: object) -> set[str]:
    return {option.strip() for option in str(text).split(",")}


def _text_or_refuse(field: EntityField, given: object, path: str) -> str:
    is_flag = isinstance(given, bool)
    if not isinstance(given, str | int | Decimal) or (is_flag and field.kind is not Kind.BOOLEAN):
        raise invalid_arguments(f"{path} {Unreadable(field.kind)}")
    return exactjson.plain_digits(given) if isinstance(given, Decimal) else str(given).strip()


def _typed(kind: Kind, text: str, zone: tzinfo | None) -> object:
    if kind is Kind.DATETIME:
        # The offset stays as it was written, since a field of days keeps the day that it names.
        return datetime.fromisoformat(read_moment(text).with_offset(zone)).isoformat()
    value = read_scalar(kind, text)
    match kind:
        case Kind.DECIMAL if len(value.text.partition(".")[2]) > _MOST_DECIMALS:
            raise Unreadable(kind, f"has more than {_MOST_DECIMALS} decimals")
        case Kind.DECIMAL:
            return Decimal(value.text)
        case Kind.INTEGER:
            return int(value.text)
        case Kind.BOOLEAN:
            return value == TRUE
    return value.text
