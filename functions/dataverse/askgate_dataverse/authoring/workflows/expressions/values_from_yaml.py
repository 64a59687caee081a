"""Reads values from YAML, typed by where they go."""

from collections.abc import Callable, Sequence
from datetime import UTC

from askgate.odata.scalars import Unreadable, read_moment
from askgate.yaml_document import Node, quoted
from askgate_dataverse.authoring.workflows.expressions.durations import (
    duration_from_yaml,
    is_duration,
)
from askgate_dataverse.authoring.workflows.expressions.records import (
    PATH_KEYS,
    RecordPath,
    record_along,
    record_from_yaml,
)
from askgate_dataverse.authoring.workflows.expressions.values import (
    RECORD_URL,
    ColumnValue,
    Constant,
    DateOffset,
    Empty,
    InputValue,
    Lookup,
    Now,
    Operation,
    OutputValue,
    Party,
    Value,
)
from askgate_dataverse.authoring.workflows.symbols import scalars
from askgate_dataverse.authoring.workflows.symbols.catalog import RowName
from askgate_dataverse.authoring.workflows.symbols.contexts import Scope
from askgate_dataverse.authoring.workflows.symbols.types import (
    BOOLEAN,
    CHOICE,
    DATE,
    GUID,
    INTEGER,
    NUMBERS,
    PARTIES,
    REFERENCE,
    TEXT,
    TYPES,
    Slot,
    Type,
)

MAX_OPERANDS = 100

# A value, and what it is known to be. That is None after an error.
Typed = tuple[Value, Slot | None]

# Each word's operation, and the fewest operands that give it one meaning.
_OPERATIONS = {
    "add": ("add", 1),
    "subtract": ("subtract", 2),
    "multiply": ("multiply", 1),
    "increment": ("add", 2),
    "decrement": ("subtract", 2),
    "set": ("set", 1),
    "concat": ("concat", 1),
    "firstOf": ("firstOf", 2),
}
_MOVED_DATE = Slot("A date with a duration", DATE)


def value_from_yaml(
    node: Node,
    slot: Slot | None,
    scope: Scope,
    *,
    beside: Sequence[str] = (),
    also: Sequence[Type] = (),
) -> Value:
    """`beside` are keys that belong to the caller. `also` are types that convert to the slot's."""
    if isinstance(node.value, list):
        node.error("A value is a scalar or a mapping. To join a list as text, use concat.")
    elif isinstance(node.value, str):
        return _literal(node, slot) if slot and slot.type else Empty()
    elif word := _word(node):
        if word in _OPERATIONS:
            node.has_keys([word], beside)
            if not _is_offset(node[word]):
                return _operation(word, node[word], slot, scope)
            offset = _offset(word, node[word], scope)
            return _fitted(offset, _MOVED_DATE, slot, also, node) if slot else offset
        value, source = _source(word, node, scope, beside)
        return _fitted(value, source, slot, also, node) if source and slot else value
    elif is_duration(node):
        node.error("A duration is a wait's timeout, or moves a date: {add: [<date>, {days: 1}]}.")
    elif not node.is_null:
        words = [*_SOURCES, *_OPERATIONS]
        hint = scalars.suggestion(next(iter(node.entries()), ""), words)
        node.error(f"This mapping is not a value.{hint}")
    return Empty()


def slot_of(node: Node, scope: Scope, beside: Sequence[str] = ()) -> Slot | None:
    """The type that a value has of itself, without a destination."""
    word = _word(node)
    if word == "concat":
        return Slot("concat", TEXT)
    if word in _OPERATIONS:
        if _is_offset(node[word]):
            return _MOVED_DATE
        inner = next((item for item in node[word].items() if isinstance(item.value, dict)), None)
        if not inner:
            node.error(f"Nothing here gives {word} a type. Include a column or an argument.")
        return slot_of(inner, scope) if inner else None
    return _source(word, node, scope, beside)[1] if word else None


def _word(node: Node) -> str:
    keys = node.value if isinstance(node.value, dict) else ()
    return next((key for key in keys if key in _SOURCES or key in _OPERATIONS), "")


def _literal(node: Node, slot: Slot) -> Value:
    assert slot.type
    if slot.type == TEXT:
        return Constant(TEXT, scalars.prose(node, slot.max_length))
    if slot.type == BOOLEAN:
        return Constant(BOOLEAN, str(node.boolean()))
    if slot.type in (INTEGER, CHOICE):
        number = node.integer()
        if number is not None and slot.options is not None and number not in slot.options:
            options = ", ".join(map(str, list(slot.options)[:50]))
            node.error(f"{slot.name} has no option {number}. Its options are {options}.")
        return Constant(slot.type, str(number))
    if slot.type in NUMBERS:
        return Constant(slot.type, f"{node.number() or 0:f}")
    if slot.type in (DATE, GUID):
        return Constant(slot.type, _moment(node) if slot.type == DATE else scalars.guid(node))
    node.error(f"{slot.name} takes a record, such as {{lookup: <table>, id: <GUID>}}.")
    return Empty()


def _moment(node: Node) -> str:
    text = str(node.value).strip()
    try:
        moment = read_moment(text)
        if moment.clock and not moment.clock.tzinfo:
            node.error(f"{quoted(text)} has no time zone. End it with Z for UTC.")
        return moment.in_utc(UTC).text
    except Unreadable:
        node.error(f"{quoted(text)} is not a date and time, such as 2026-01-31T09:00:00Z.")
        return ""


def _operation(given: str, node: Node, slot: Slot | None, scope: Scope) -> Value:
    word, fewest = _OPERATIONS[given]
    items, most = node.items(), 1 if word == "set" else MAX_OPERANDS
    if isinstance(node.value, list) and not fewest <= len(items) <= most:
        count = "exactly one value" if most == 1 else f"{fewest} to {most} values"
        node.error(f"{given} takes {count}, not {len(items)}.")
    needs = {"concat": (TEXT,), "firstOf": TYPES}.get(word, NUMBERS)
    if slot and slot.type and slot.type not in needs:
        gives = "text" if word == "concat" else "a number"
        hint = " To move a date, add a duration such as {days: 1}." if slot.type == DATE else ""
        node.key_error(f"{given} gives {gives}, and {slot.name} takes {slot.type.word}.{hint}")
        slot = None
    # The designer turns any column into text, and any number into one that has fractions.
    also = TYPES if word == "concat" else () if word == "firstOf" else NUMBERS
    also = () if slot and slot.type == INTEGER else also
    values = [value_from_yaml(item, slot, scope, also=also) for item in items[:most]]
    if word == "set" and values:
        return values[0]
    return Operation(word, values, slot.type if slot else None)


def _is_offset(operands: Node) -> bool:
    is_sum = operands.name in ("add", "subtract") and isinstance(operands.value, list)
    return is_sum and any(map(is_duration, operands.items()))


def _offset(word: str, node: Node, scope: Scope) -> Value:
    items = node.items()
    if len(items) != 2 or items[0].is_null or is_duration(items[0]):
        node.error(f"With a duration, {word} takes a date and then one duration.")
        return Empty()
    date = value_from_yaml(items[0], Slot(word, DATE), scope)
    return DateOffset(word, date, duration_from_yaml(items[1], signed=True))


def _fitted(value: Value, source: Slot, slot: Slot, also: Sequence[Type], node: Node) -> Value:
    if not source.type or not slot.type:
        return value
    is_party = (source.type, slot.type) == (REFERENCE, PARTIES)
    if source.type != slot.type and source.type not in also and not is_party:
        hint = " concat turns a value into text." if slot.type == TEXT else ""
        node.error(
            f"{source.name} is {source.type.word}, and {slot.name} takes {slot.type.word}.{hint}"
        )
    elif source.tables and slot.tables and not set(source.tables) & set(slot.tables):
        accepted = ", ".join(slot.tables[:20])
        node.error(f"{slot.name} points to {accepted}, not to {', '.join(source.tables[:20])}.")
    return Party(value) if is_party and isinstance(value, Lookup) else value


def _source(word: str, node: Node, scope: Scope, beside: Sequence[str]) -> Typed:
    read, required, optional = _SOURCES[word]
    node.has_keys([word, *required], [*optional, *beside])
    return read(node, scope)


def _field(node: Node, scope: Scope) -> Typed:
    record = record_along(node, scope)
    if node["field"].value == RECORD_URL and scope.engine != "businessRule":
        return ColumnValue(record, RECORD_URL), Slot("The record's URL", TEXT)
    column = scope.column(record.table, node["field"])
    if column and not column.type:
        node["field"].error(unusable(column))
    return ColumnValue(record, column.name if column else ""), column


def unusable(column: Slot) -> str:
    return f"A process cannot use {column.name}, nor any multi-select, file or image column."


def reference_to(record: RecordPath, scope: Scope) -> Typed:
    if not (table := scope.table(record.table)):
        return Empty(), None
    return ColumnValue(record, table.key, is_record=True), Slot(
        "The record", REFERENCE, (table.name,)
    )


def _record(node: Node, scope: Scope) -> Typed:
    return reference_to(record_from_yaml(node["record"], scope), scope)


def _argument(node: Node, scope: Scope) -> Typed:
    given = scalars.identifier(node["arg"])
    name = scalars.spelled(given, scope.inputs)
    if given and not name:
        hint = scalars.suggestion(given, scope.inputs)
        node["arg"].error(f"There is no input argument '{given}'.{hint}")
    if not name:
        return Empty(), None
    slot = scope.inputs[name]
    if slot.tables and scope.table(slot.tables[0]):
        return reference_to(RecordPath(slot.tables[0], argument=name), scope)[0], slot
    return InputValue(name), slot


def _output(node: Node, scope: Scope) -> Typed:
    given = scalars.identifier(node["output"])
    step, made = scope.earlier(node["of"])
    name = scalars.spelled(given, made.outputs) if made else None
    if not made or not name:
        if made and given:
            hint = scalars.suggestion(given, made.outputs)
            node["output"].error(f"The step '{step}' has no output '{given}'.{hint}")
        return Empty(), None
    slot = made.outputs[name]
    if len(slot.tables) == 1 and scope.table(slot.tables[0]):
        return reference_to(RecordPath(slot.tables[0], step=step, output=slot.name), scope)
    return OutputValue(step, slot.name), slot


def _now(node: Node, scope: Scope) -> Typed:
    if node["now"].boolean() is False:
        node["now"].error("now can only be true.")
    return Now(), Slot("now", DATE)


def _lookup(node: Node, scope: Scope) -> Typed:
    table, row = scope.table_name(node["lookup"]), scalars.guid(node["id"])
    name: str | None = scalars.prose(node["name"])
    if node["name"].is_null and row and scope.table(table):
        name = scope.catalog.ask(RowName(table, row))
        if name is None:
            node["id"].error(f"There is no {table} with this id that you can read.")
    slot = Slot("The lookup", REFERENCE, (table,)) if scope.table(table) else None
    return Lookup(table, row, name or ""), slot


# Each word's reader, and the required and optional keys beside it.
_SOURCES: dict[str, tuple[Callable[[Node, Scope], Typed], Sequence[str], Sequence[str]]] = {
    "field": (_field, (), PATH_KEYS),
    "record": (_record, (), ()),
    "arg": (_argument, (), ()),
    "output": (_output, ("of",), ()),
    "now": (_now, (), ()),
    "lookup": (_lookup, ("id",), ("name",)),
}
