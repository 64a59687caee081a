"""SAM's `parameter_overrides`, in each of the forms that SAM reads."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path

import yaml

from askgate_cli.deployment.parameters import NOTES

_PAIR = re.compile(
    r"""
    \s* (?: ParameterKey=(?P<long>\w+),ParameterValue= | ["']?(?P<short>\w+)["']?= )
    (?P<value> "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])*' | (?:\\.|[^\s"\\])* )
    (?=\s|$)
    """,
    re.VERBOSE,
)
_NEEDS_ESCAPE = re.compile(r"""^(?=["'])|(?<=\\)(?=[ "'])""")
_FILE = "file://"


def pairs(overrides: object, including: tuple[Path, ...] = ()) -> Iterator[tuple[str, str]]:
    """Names and values in order, of which the last counts. Raises ValueError."""
    match overrides:
        case None:
            pass
        case list():
            for part in overrides:
                yield from pairs(part, including)
        case dict():
            for name, value in overrides.items():
                if name == "$include":
                    yield from pairs(value, including)
                elif str(name).casefold() == NOTES.casefold() and isinstance(value, str):
                    yield name, _unescaped(value)
                else:
                    yield str(name), _text(value)
        case str() if overrides.startswith(_FILE):
            yield from _included(overrides.removeprefix(_FILE), including)
        case str():
            yield from _in_line(overrides.strip())
        case _:
            raise ValueError(f"{overrides!r} is not a list of parameters.")


def includes_files(overrides: object) -> bool:
    return _FILE in repr(overrides)


def as_table(parameters: Mapping[str, str]) -> dict[str, str]:
    """Escaped, since SAM drops a value's outer quotes, and a backslash before a space or quote."""
    return {name: _NEEDS_ESCAPE.sub(r"\\", value) for name, value in parameters.items()}


def _text(value: object) -> str:
    if isinstance(value, list):
        return ",".join(filter(None, map(_text, value)))
    return "" if value is None else _unquoted(str(value).strip())


def _unquoted(value: str) -> str:
    if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'":
        value = value[1:-1]
    return _unescaped(value)


def _unescaped(value: str) -> str:
    return re.sub(r"""\\([ "'])""", r"\1", value)


def _in_line(line: str) -> Iterator[tuple[str, str]]:
    position = 0
    while position < len(line):
        if not (pair := _PAIR.match(line, position)):
            raise ValueError(
                f"'{line[position:].split()[0]}' is not Name=Value. Put a value that has spaces in "
                "quotes, and no spaces around the equals sign."
            )
        yield pair["long"] or pair["short"], _unquoted(pair["value"])
        position = pair.end()


def _included(name: str, including: tuple[Path, ...]) -> Iterator[tuple[str, str]]:
    file = (including[-1].parent / name if including else Path(name)).resolve()
    if file in including:
        raise ValueError(f"{name} includes itself.")
    try:
        text = file.read_text(encoding="utf-8-sig")
        content = tomllib.loads(text) if file.suffix == ".toml" else yaml.safe_load(text)
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise ValueError(f"Cannot read {name}: {error}") from None
    yield from pairs(content, (*including, file))
