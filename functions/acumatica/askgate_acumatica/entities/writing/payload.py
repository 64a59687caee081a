"""A caller's payload, checked against the schema and the list of what may be written."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any, Literal

from askgate.advice import AdministratorTask
from askgate.arguments import invalid_arguments
from askgate.codes import Code
from askgate.errors import Refusal
from askgate_acumatica.entities.lookup import Address, incomplete_key, read_address
from askgate_acumatica.entities.model import Entity, EntityField, Level
from askgate_acumatica.entities.shapes import Shape
from askgate_acumatica.entities.values import record_id
from askgate_acumatica.entities.writing.times import fitted

Mode = Literal["create", "update"]

MOST_LINES = 100
# What a form shows for a key that it has not yet numbered.
UNNUMBERED = "<NEW>"


@dataclass
class Edit:
    """What is asked of one record, linked entity or line. `keys` and `id` say which it is."""

    level: Level
    id: str | None = None
    keys: dict[EntityField, Any] = field(default_factory=dict)
    values: dict[EntityField, Any] = field(default_factory=dict)
    links: dict[str, "Edit"] = field(default_factory=dict)
    lines: dict[str, list["Edit"]] = field(default_factory=dict)

    @property
    def _nested(self) -> list["Edit"]:
        return [*self.links.values(), *(line for lines in self.lines.values() for line in lines)]

    def edits(self) -> Iterator["Edit"]:
        yield self
        for inner in self._nested:
            yield from inner.edits()

    def paths(self) -> list[tuple[str, ...]]:
        """Of the fields that are written."""
        written = ((*e.level.path, each.stored_name) for e in self.edits() for each in e.values)
        return list(dict.fromkeys(written))

    def shape(self) -> Shape:
        """Every level that it touches, whole."""
        shape = Shape(self.level).add_all(custom=True)
        for inner in self._nested:
            shape.below([inner.level]).include(inner.shape())
        return shape


def read_save(
    entity: Entity, mode: Mode, payload: Mapping[str, Any], zone: tzinfo | None
) -> tuple[Edit, Address | None]:
    """A create has an address only if its key is whole."""
    if entity.is_inquiry:
        raise invalid_arguments(f"{entity.name} is an inquiry form, which saves nothing.")
    edit = _read(entity.root, payload, entity.key_names, zone)
    if sum(each.level.is_detail for each in edit.edits()) > MOST_LINES:
        raise invalid_arguments(f"One call can write {MOST_LINES} lines at most.")
    unlisted = unlisted_fields(entity, edit.paths())
    if mode == "create" and not entity.root.gate.may_create(entity.name):
        unlisted.insert(0, f"{entity.name}/create")
    if unlisted:
        raise not_writable(unlisted)
    if not edit.paths():
        raise invalid_arguments("The payload has no field to write, beside the keys.")
    keys = {each.stored_name: value for each, value in edit.keys.items()}
    if mode == "update":
        return edit, read_address(entity, keys, edit.id)

    if edit.id:
        raise invalid_arguments("A new record has no id. To change that record, use mode update.")
    missing = [key.name for key in entity.keys if key.name not in keys and not key.numbered]
    if missing or not entity.keys:
        problem = f"The key lacks {', '.join(missing)}. Only a part that Acumatica numbers may go."
        raise incomplete_key(entity, problem)
    return edit, Address(keys) if len(keys) == len(entity.keys) else None


def unlisted_fields(entity: Entity, paths: Iterable[tuple[str, ...]]) -> list[str]:
    refused = (path for path in paths if not entity.root.gate.may_write(entity.name, path))
    return [".".join((entity.name, *path)) for path in dict.fromkeys(refused)]


def not_writable(entries: list[str]) -> Refusal:
    return Refusal(
        Code.NOT_WRITABLE,
        f"The AI assistant may not use {', '.join(entries)}. Nothing was written.",
        [
            "acumatica_describe_entity says what it may.",
            AdministratorTask("Add that to ACUMATICA_WRITABLE if it should be allowed."),
        ],
        entries=entries,
    )


def _read(
    level: Level, given: object, keys: list[str], zone: tzinfo | None, into: Edit | None = None
) -> Edit:
    where = ".".join(level.path) or "The payload"
    if not isinstance(given, Mapping):
        raise invalid_arguments(f"{where} must be an object. Nothing can be removed by a null.")
    edit = into or Edit(level)
    for name, value in given.items():
        if name.strip().casefold() == "delete":
            raise invalid_arguments("askgate deletes no record and no line.")
        if name.strip().casefold() == "id" and (level.is_detail or not level.path):
            edit.id = None if value is None else record_id(value)
        else:
            _take(edit, name, value, keys, zone)
    return edit


def _take(edit: Edit, name: str, value: object, keys: list[str], zone: tzinfo | None) -> None:
    levels, named = edit.level.walk(name, "payload")
    for level in levels:
        step = level.path[-1]
        if not level.is_detail:
            edit, keys = edit.links.setdefault(step, Edit(level)), []
        elif named is None and level is levels[-1] and isinstance(value, list) and value:
            edit.lines.setdefault(step, []).extend(_read_line(level, line, zone) for line in value)
            return
        else:
            raise invalid_arguments(f"{step} must be an array of the lines to add or change.")
    if named is None:
        _with_something_to_write(_read(edit.level, value, [], zone, edit))
        return
    path = ".".join((*edit.level.path, named.name))
    if any(each.stored_name == named.stored_name for each in (*edit.keys, *edit.values)):
        raise invalid_arguments(f"The payload gives {path} twice.")
    value = fitted(edit.level, named, value, path, zone)
    if named.stored_name not in keys:
        edit.values[named] = value
    elif value not in (None, UNNUMBERED):
        edit.keys[named] = value


def _read_line(level: Level, given: object, zone: tzinfo | None) -> Edit:
    line = _read(level, given, [key.name for key in level.line_keys], zone)
    if not (line.paths() or any(key.numbered for key in level.line_keys)):
        line.values = line.keys  # Nothing else is written, so these need an entry.
    return _with_something_to_write(line)


def _with_something_to_write(edit: Edit) -> Edit:
    """An empty line would be added, and an empty linked entity made, with no entry to allow it."""
    if not edit.paths():
        raise invalid_arguments(f"{'.'.join(edit.level.path)} has no field to write.")
    return edit
