"""Which parts of a record are wanted: as either contract's options, and as a plain record."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

from askgate.arguments import invalid_arguments
from askgate.masking import REDACTED
from askgate_acumatica.arguments import terms
from askgate_acumatica.entities.client import unexpected
from askgate_acumatica.entities.model import NOTE, EntityField, Level

PlainRecord = dict[str, Any]

# An attribute, a payment instruction or a plug-in's setting is a line with a name and a value.
NAMED_VALUES = frozenset({"Value", "Value.id", "ValueDescription"})
_INSTRUCTION = "PaymentInstructionsID"
_NAMES = ("AttributeID", "AttributeDescription", "Attribute", "Name", "Description", "PluginID")
_US_TIMESTAMP = "%m/%d/%Y %H:%M:%S"


@dataclass
class Shape:
    """The wanted fields of one level, and the levels that are expanded below it."""

    level: Level
    fields: dict[str, EntityField] = field(default_factory=dict)
    nested: dict[str, "Shape"] = field(default_factory=dict)
    files: bool = False

    def below(self, levels: Iterable[Level]) -> "Shape":
        shape = self
        for level in levels:
            shape = shape.nested.setdefault(level.path[-1], Shape(level))
        return shape

    def add(self, *fields: EntityField) -> Self:
        """A drop-down comes with its ID, and a named value with its name."""
        known = self.level.fields
        for each in fields:
            naming = (*_NAMES, _INSTRUCTION) if each.name in NAMED_VALUES else ()
            companions = (*naming, each.stored_name, f"{each.stored_name}.id")
            self.fields |= {name: known[name] for name in companions if name in known}
            self.fields[each.name] = each
        return self

    def add_all(self, *, custom: bool) -> Self:
        return self.add(*(f for f in self.level.fields.values() if custom or not f.custom), NOTE)

    def include(self, other: "Shape") -> Self:
        for shape in other.nested.values():
            self.below([shape.level]).include(shape)
        self.files |= other.files
        return self.add(*other.fields.values())

    def shapes(self) -> Iterator["Shape"]:
        yield self
        for shape in self.nested.values():
            yield from shape.shapes()

    def options(self, *, in_list: bool = False) -> dict[str, str]:
        if self.level.gate.schema.contract >= 5:
            return self._nested_options(in_list)
        shapes = list(self.shapes())
        selects = any(shape._needs_select(in_list) for shape in shapes)

        def paths(names_of: Callable[[Shape], Iterable[str]]) -> str:
            return ",".join("/".join((*s.level.path, n)) for s in shapes for n in names_of(s))

        return {
            "$select": paths(Shape._standard_names) if selects else "",
            "$expand": paths(Shape._expanded_names),
            "$custom": paths(lambda shape: shape._stored_names(custom=True)),
        }

    def _nested_options(self, in_list: bool) -> dict[str, str]:
        expansions = []
        for name in self._expanded_names():
            inner = self.nested[name]._nested_options(in_list) if name in self.nested else {}
            text = ";".join(f"{option}={value}" for option, value in inner.items() if value)
            expansions.append(f"{name}({text})" if text else name)
        custom = self._stored_names(custom=True)
        selected = (
            [*self._standard_names(), *custom] if custom or self._needs_select(in_list) else []
        )
        return {"$select": ",".join(selected), "$expand": ",".join(expansions)}

    def _needs_select(self, in_list: bool) -> bool:
        """A list's details come back empty unless $select names them."""
        is_whole = all(f.custom or f.name in self.fields for f in self.level.fields.values())
        return not is_whole or (in_list and self.level.is_detail)

    def _standard_names(self) -> list[str]:
        """At least one, since to name none means all of them or, of a detail, no lines."""
        return self._stored_names(custom=False) or list(self.level.fields)[:1]

    def _stored_names(self, *, custom: bool) -> list[str]:
        wanted = (f for f in self.fields.values() if f.custom == custom and f is not NOTE)
        return list(dict.fromkeys(field.stored_name for field in wanted))

    def _expanded_names(self) -> list[str]:
        return [*self.nested, *(["files"] if self.files else [])]

    def unwrap(self, sent: object) -> PlainRecord:
        """Only what was asked for. `{}` becomes null, and a field that was not sent is left out."""
        if not isinstance(sent, dict):
            raise unexpected("something other than a record")
        record: PlainRecord = {"id": sent.get("id")}
        for name, wanted in self.fields.items():
            view, _, stored = wanted.stored_name.rpartition(".")
            cells = (sent.get("custom") or {}).get(view, {}) if wanted.custom else sent
            if stored in cells and (cells[stored] or wanted is not NOTE):
                record[name] = _plain(cells[stored], wanted)
        for name, shape in self.nested.items():
            inner = sent.get(name)
            if not shape.level.is_detail:
                record[name] = shape.unwrap(inner) if inner else None
            elif isinstance(inner, list):
                record[name] = list(map(shape.unwrap, inner))
        if self.files:
            record["files"] = list(map(_file, sent.get("files") or ()))
        return record


def requested(root: Level, select: str | None, expand: str | None, *, custom: bool) -> Shape:
    """From a caller's two lists. A level of which no field is selected is given whole."""
    shape, ends = Shape(root), list[Shape]()
    for path in terms(expand):
        if path.casefold() == "files":
            shape.files = True
            continue
        levels, named = root.walk(path, "expand")
        if named:
            raise invalid_arguments(f"expand takes linked entities and details. {path} is a field.")
        ends += (shape.below(levels[:depth]) for depth in range(1, len(levels) + 1))
    selected = [path for path in terms(select) if path != "*"]
    for path in selected:
        if path.casefold() != "id":
            levels, named = root.walk(path, "selectFields")
            ends.append(shape.below(levels).add(*filter(None, [named])))
    if not selected or "*" in terms(select):
        shape.add_all(custom=custom)
    for end in ends:
        if not end.fields:
            end.add_all(custom=custom)
    return shape


def lines_at(record: PlainRecord, path: Sequence[str]) -> list[PlainRecord]:
    """All that lies at the end of a path, through linked entities and details."""
    found = [record]
    for step in path:
        inner = (each.get(step) or [] for each in found)
        found = [one for each in inner for one in (each if isinstance(each, list) else [each])]
    return found


def without_ids(value: Any) -> Any:
    """Below the top, an id may last only as long as the API session."""
    if isinstance(value, dict):
        return {name: without_ids(inner) for name, inner in value.items() if name != "id"}
    return list(map(without_ids, value)) if isinstance(value, list) else value


def hide_attributes(value: Any, hides: Callable[[str], bool]) -> Any:
    """An attribute's name is a value beside it, so masking by field names alone would miss it."""
    if isinstance(value, list):
        return [hide_attributes(inner, hides) for inner in value]
    if not isinstance(value, dict):
        return value
    return {
        name: REDACTED if is_hidden_value(name, value, hides) else hide_attributes(inner, hides)
        for name, inner in value.items()
    }


def is_hidden_value(field: str, line: Mapping[str, Any], hides: Callable[[str], bool]) -> bool:
    if field not in NAMED_VALUES:
        return False
    if _INSTRUCTION in line:  # A vendor's bank details, whatever the payment method calls them.
        return hides(f"bank account {line.get('Description') or ''}")
    return any(isinstance(name := line.get(each), str) and hides(name) for each in _NAMES)


def _plain(cell: object, field: EntityField) -> object:
    value = cell.get("value") if isinstance(cell, dict) else cell
    if isinstance(value, dict):
        return value.get("id" if field.is_id else "description")
    if isinstance(value, list):
        return ", ".join(str(_plain({"value": option}, field)) for option in value) or None
    if not isinstance(value, str):
        return value
    if field.type == "DateTime" and "/" in value:
        with suppress(ValueError):
            return datetime.strptime(f"{value}Z", f"{_US_TIMESTAMP}%z").isoformat()
    return value.strip()


def _file(sent: Mapping[str, Any]) -> dict[str, Any]:
    """Acumatica puts the screen and the record before a file's name."""
    name = str(sent.get("filename") or "").rpartition("\\")[2]
    return {"id": sent.get("id"), "filename": name, "comment": sent.get("comment")}
