"""$metadata, parsed: each inquiry's columns, keys and parameters.

Entity set, import and function are linked by their attributes. Their names cannot be derived from
one another: `DB-StorageDetails` is imported as `DBStorageDetails_WithParameters`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from xml.etree.ElementTree import Element, ParseError

from defusedxml.ElementTree import fromstring

from askgate.advice import AdministratorTask
from askgate.codes import Code
from askgate.odata.types import Kind
from askgate.state.crypto import digest
from askgate_acumatica.inquiries.parameters import Parameter
from askgate_acumatica.inquiries.schema.columns import InquiryColumn

_EDM = "{http://docs.oasis-open.org/odata/ns/edm}"

_Index = dict[str, list[Element]]


class Flaw(Enum):
    """Why an inquiry that $metadata names cannot safely be run, as the parts of a refusal."""

    AMBIGUOUS = (
        Code.AMBIGUOUS_INQUIRY_NAME,
        "Once punctuation is dropped, another inquiry has the same name in $metadata.",
        AdministratorTask("Rename one of them."),
    )
    NO_COLUMNS = (
        Code.METADATA_MISMATCH,
        "Acumatica's $metadata names this inquiry but gives no columns for it.",
        AdministratorTask("Check the inquiry."),
    )
    UNREADABLE_PARAMETERS = (
        Code.PARAMETERS_UNREADABLE,
        "This inquiry has parameters, but Acumatica's $metadata does not say which.",
        AdministratorTask("Check the inquiry."),
    )


@dataclass(frozen=True)
class Declaration:
    """What $metadata says of one inquiry.

    `function` is the import through which an inquiry with parameters must be called. Without
    `tells_dates`, the release declares its dates as date-times.
    """

    entity_set: str
    columns: tuple[InquiryColumn, ...] = ()
    function: str | None = None
    parameters: tuple[Parameter, ...] = ()
    flaw: Flaw | None = None
    tells_dates: bool = True

    @cached_property
    def shape(self) -> str:
        """Changes whenever the columns do."""
        return digest([(column.name, column.kind, column.is_key) for column in self.columns])[:16]


class Metadata:
    """Raises ValueError for anything but a whole $metadata document."""

    def __init__(self, document: bytes) -> None:
        try:
            root = fromstring(document)
        except (ParseError, LookupError) as error:
            raise ValueError(str(error)) from None
        if root.find(f".//{_EDM}EntityContainer") is None:
            raise ValueError("no entity container")
        self._sets = _index(root.iter(f"{_EDM}EntitySet"), "Name")
        self._imports = _index(root.iter(f"{_EDM}FunctionImport"), "Name")
        self._types = _qualified(root, "EntityType")
        self._functions = _qualified(root, "Function")
        self._imports_by_set = _index(root.iter(f"{_EDM}FunctionImport"), "EntitySet")
        self._tells_dates = root.find(".//*[@Type='Edm.Date']") is not None
        self._declarations: dict[str, Declaration] = {}

    @property
    def names(self) -> Collection[str]:
        return self._sets.keys()

    def find(self, title: str) -> Declaration | None:
        # Acumatica drops an ampersand from the name of the entity set.
        name = title if title in self._sets else title.replace("&", "").strip()
        if name not in self._sets:
            return None
        if name not in self._declarations:
            self._declarations[name] = replace(self._declare(name), tells_dates=self._tells_dates)
        return self._declarations[name]

    def _declare(self, name: str) -> Declaration:
        entity_set, *namesakes = self._sets[name]
        type_name = entity_set.get("EntityType", "")
        variants = {_columns(entity_type) for entity_type in self._types.get(type_name, ())}
        if namesakes or len(variants) > 1:
            return Declaration(name, flaw=Flaw.AMBIGUOUS)
        if not any(variants):
            return Declaration(name, flaw=Flaw.NO_COLUMNS)
        columns = variants.pop()
        namespace = type_name.rpartition(".")[0]
        imports = self._imports_by_set.get(name, [])
        if not imports and f"{namespace}.{name}" not in self._functions:
            return Declaration(entity_set.attrib["Name"], columns)

        functions = [f for i in imports for f in self._functions.get(i.get("Function", ""), ())]
        if len(imports) != 1 or len(functions) != 1:
            return Declaration(name, flaw=Flaw.UNREADABLE_PARAMETERS)
        import_name = imports[0].get("Name", "")
        if len(self._imports[import_name.strip()]) > 1:
            return Declaration(name, flaw=Flaw.AMBIGUOUS)
        return Declaration(entity_set.attrib["Name"], columns, import_name, _parameters(*functions))


def _index(elements: Iterable[Element], attribute: str) -> _Index:
    index = defaultdict(list)
    for element in elements:
        index[element.get(attribute, "").strip()].append(element)
    return dict(index)


def _qualified(root: Element, tag: str) -> _Index:
    index = defaultdict(list)
    for schema in root.iter(f"{_EDM}Schema"):
        for element in schema.iterfind(f"{_EDM}{tag}"):
            index[f"{schema.get('Namespace')}.{element.get('Name')}"].append(element)
    return dict(index)


def _columns(entity_type: Element) -> tuple[InquiryColumn, ...]:
    keys = {key.get("Name") for key in entity_type.iter(f"{_EDM}PropertyRef")}
    return tuple(
        InquiryColumn(
            field.get("Name", ""),
            Kind.of(field.get("Type", "")),
            field.get("Name") in keys,
            approximate=field.get("Type") in ("Edm.Double", "Edm.Single"),
        )
        for field in entity_type.iterfind(f"{_EDM}Property")
    )


def _parameters(function: Element) -> tuple[Parameter, ...]:
    return tuple(
        Parameter(
            name=parameter.get("Name", ""),
            kind=Kind.of(parameter.get("Type", "")),
            required=parameter.get("Nullable") == "false",
        )
        for parameter in function.iterfind(f"{_EDM}Parameter")
    )
