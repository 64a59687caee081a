"""The values of the tree, and how each is written as XAML and as YAML."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, Protocol

from askgate_dataverse.authoring.workflows.expressions.durations import Duration
from askgate_dataverse.authoring.workflows.expressions.records import RecordPath
from askgate_dataverse.authoring.workflows.symbols.contexts import Naming, Writing
from askgate_dataverse.authoring.workflows.symbols.types import (
    BOOLEAN,
    CHOICE,
    DATE,
    GUID,
    NUMBERS,
    PARTIES,
    REFERENCE,
    TEXT,
    Type,
)
from askgate_dataverse.authoring.workflows.xaml import designer
from askgate_dataverse.authoring.workflows.xaml.element import RESULT, Element
from askgate_dataverse.authoring.yaml_writer import Inline, InlineList

OPERATORS = {
    "add": "Add",
    "subtract": "Subtract",
    "multiply": "Multiply",
    "concat": "Add",
    "firstOf": "SelectFirstNonNull",
}
# The designer's "Record URL (Dynamic)", which it reads like a column of every table.
RECORD_URL = "!Process_Custom_Attribute_URL_"
_CHOICE_MARKERS = {"statecode": "State", "statuscode": "Status"}
_MAX_INLINE_CHARS = 160


@dataclass(frozen=True)
class Destination:
    """Where a value goes, which decides how the designer writes it.

    `column` is the one that it fills or is compared with. A `bare` value is not passed through
    SelectFirstNonNull.
    """

    type: Type | None
    column: str = ""
    bare: bool = False
    compared: bool = False

    @property
    def type_name(self) -> str | None:
        return self.type.xaml if self.type else None

    def dynamic(self, source: Element) -> Element:
        return source if self.bare else designer.first_non_null([source], self.type_name)


class Value(Protocol):
    def xaml(self, place: Destination, out: Writing, /) -> Element: ...

    def document(self, naming: Naming) -> Any: ...


@dataclass(frozen=True)
class Empty:
    def xaml(self, place: Destination, out: Writing) -> Element:
        return designer.empty()

    def document(self, naming: Naming) -> Any:
        return None


@dataclass(frozen=True)
class Constant:
    """`text` is as XAML has it."""

    type: Type
    text: str

    def xaml(self, place: Destination, out: Writing) -> Element:
        out.assume(f"literal:{self.type.word}", self.type not in (TEXT, CHOICE, BOOLEAN))
        parameters = [self.text]
        if self.type == BOOLEAN and (place.compared or out.engine == "businessRule"):
            parameters = ["1" if self.text == "True" else "0"]
        elif self.type == CHOICE:
            parameters.append(_CHOICE_MARKERS.get(place.column, "Picklist"))
        elif self.type in (TEXT, GUID):
            parameters.append("String" if self.type == TEXT else "UniqueIdentifier")
        return designer.crm_value(self.type.literal, parameters, self.type.xaml)

    def document(self, naming: Naming) -> Any:
        if self.type in (*NUMBERS, CHOICE):
            return Decimal(self.text)
        return self.text == "True" if self.type == BOOLEAN else self.text


@dataclass(frozen=True)
class ColumnValue:
    """With `is_record`, the column is the key, read as a reference to the record itself."""

    record: RecordPath
    column: str
    is_record: bool = False

    def xaml(self, place: Destination, out: Writing) -> Element:
        out.assume("value:created", self.record.step and not self.record.output)
        out.assume("value:recordUrl", self.column == RECORD_URL)
        record, table = self.record.code(out), self.record.table
        return place.dynamic(
            designer.column_access("Get", self.column, record, table, RESULT, place.type_name)
        )

    def document(self, naming: Naming) -> Any:
        if self.record.argument:
            return InputValue(self.record.argument).document(naming)
        if self.record.output:
            return OutputValue(self.record.step, self.record.output).document(naming)
        if self.is_record:
            return Inline({"record": self.record.document(naming)})
        return Inline({"field": self.column, **self.record.path(naming)})


@dataclass(frozen=True)
class InputValue:
    name: str

    def xaml(self, place: Destination, out: Writing) -> Element:
        out.assume("condition:arg", place.compared)
        name = [designer.named(self.name)]
        return place.dynamic(designer.expression("CustomOperationArguments", name, place.type_name))

    def document(self, naming: Naming) -> Any:
        return Inline({"arg": self.name})


@dataclass(frozen=True)
class OutputValue:
    step: str
    name: str

    def variable(self, out: Writing) -> str:
        return f"{out.name_of(self.step)}{self.name}_localParameter"

    def xaml(self, place: Destination, out: Writing) -> Element:
        out.assume("condition:output", place.compared)
        return place.dynamic(designer.named(self.variable(out)))

    def document(self, naming: Naming) -> Any:
        return Inline({"output": self.name, "of": naming.ids[self.step]})


@dataclass(frozen=True)
class Now:
    def xaml(self, place: Destination, out: Writing) -> Element:
        out.assume("condition:now", place.compared)
        return place.dynamic(designer.expression("RetrieveCurrentTime", [], place.type_name))

    def document(self, naming: Naming) -> Any:
        return Inline({"now": True})


@dataclass(frozen=True)
class Lookup:
    table: str
    id: str
    name: str

    def xaml(self, place: Destination, out: Writing) -> Element:
        marker = "Key" if place.column and not place.compared else "UniqueIdentifier"
        key_type = GUID if place.compared else REFERENCE
        key = designer.crm_value("Guid", [self.id, marker], key_type.xaml)
        type_name = None if place.compared else REFERENCE.xaml
        parameters = (self.table, self.name, key, "Lookup")
        return designer.crm_value("EntityReference", parameters, type_name)

    def document(self, naming: Naming) -> Any:
        return Inline({"lookup": self.table, "id": self.id.strip("{}").lower(), "name": self.name})


@dataclass(frozen=True)
class Party:
    """A fixed reference as the one member of a party list. Any other is read as a list."""

    member: Value

    def xaml(self, place: Destination, out: Writing) -> Element:
        member = self.member.xaml(replace(place, type=REFERENCE), out)
        return designer.crm_value("PartyList", [member], PARTIES.xaml)

    def document(self, naming: Naming) -> Any:
        return self.member.document(naming)


@dataclass(frozen=True)
class Operation:
    word: str
    operands: Sequence[Value]
    type: Type | None

    def xaml(self, place: Destination, out: Writing) -> Element:
        out.assume(f"value:{self.word}", self.word != "concat" or len(self.operands) == 1)
        out.assume(f"condition:{self.word}", place.compared)
        if place.compared:
            # Without a type, a sum could not be told from joined text.
            place = replace(place, type=self.type)
        inner = replace(place, bare=self.word == "firstOf")
        values = [operand.xaml(inner, out) for operand in self.operands]
        return designer.expression(OPERATORS[self.word], values, place.type_name)

    def document(self, naming: Naming) -> Any:
        values = [operand.document(naming) for operand in self.operands]
        is_short = len(repr(values)) <= _MAX_INLINE_CHARS
        return Inline({self.word: InlineList(values)}) if is_short else {self.word: values}


@dataclass(frozen=True)
class DateOffset:
    """A date moved by a duration. `word` is add or subtract."""

    word: str
    date: Value
    duration: Duration

    def xaml(self, place: Destination, out: Writing) -> Element:
        out.assume("offset:subtract", self.word == "subtract")
        out.assume("condition:offset", place.compared)
        values = [self.date.xaml(replace(place, type=DATE), out), self.duration.variable()]
        return place.dynamic(designer.expression(OPERATORS[self.word], values, DATE.xaml))

    def document(self, naming: Naming) -> Any:
        values = [self.date.document(naming), self.duration.document(naming)]
        return Inline({self.word: InlineList(values)})


@dataclass(frozen=True)
class Unread:
    """A value or condition without a YAML form, kept so that the rest of its step is checked."""

    element: Element

    def xaml(self, *_: object) -> Element:
        return self.element

    def document(self, naming: Naming) -> Any:
        raise AssertionError("A process with an unread part is never exported.")
