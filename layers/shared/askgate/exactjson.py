"""JSON whose numbers keep every digit: they travel as Decimal, never as float."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import msgspec

# Far beyond any business figure. Written out in full, 1e999999999 would fill the memory.
_MAX_EXPONENT = 400


def plain_digits(number: Decimal) -> str:
    """Write 0.00000000 as it came, where str() would give 0E-8."""
    return format(number, "f") if abs(number.adjusted()) <= _MAX_EXPONENT else str(number)


def _bounded_decimal(text: str) -> Decimal:
    number = Decimal(text)
    if abs(number.adjusted()) > _MAX_EXPONENT:
        raise ValueError("a number is out of range")
    return number


_encoder = msgspec.json.Encoder(decimal_format=lambda n: msgspec.Raw(plain_digits(n)))
_decoder = msgspec.json.Decoder(float_hook=Decimal)
_input_decoder = msgspec.json.Decoder(float_hook=_bounded_decimal)


def dumps(value: Any) -> str:
    return _encoder.encode(value).decode()


def loads(text: bytes | str) -> Any:
    """Decode what a system sent. Raises ValueError."""
    return _decode(_decoder, text)


def loads_input(text: bytes | str) -> Any:
    """Decode what a caller sent, refusing numbers too large to compute with. Raises ValueError."""
    return _decode(_input_decoder, text)


def walk(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """The value and all that it holds, each after its key. An array's items have the array's."""
    yield key, value
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from walk(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from walk(inner, key)


def _decode(decoder: "msgspec.json.Decoder[Any]", text: bytes | str) -> Any:
    try:
        return decoder.decode(text)
    except (msgspec.DecodeError, RecursionError, ArithmeticError) as error:
        raise ValueError(str(error)) from None
