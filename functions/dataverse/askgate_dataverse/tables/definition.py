"""A Dataverse table as SQL sees it: the kind and role of each column, and where its values are."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from msgspec.structs import replace

from askgate.masking import Masker
from askgate.odata.types import Kind
from askgate.tables.schema import Basis, Column, Meaning, Role, Schema
from askgate_dataverse.api.metadata import (
    CHOICE_TYPES,
    LOOKUP_TYPES,
    NAME,
    ROLLUP,
    column_type,
    date_behaviour,
    label_text,
    property_name,
    read_columns,
    table_path,
)
from askgate_dataverse.api.presentation import FORMATTED, LOOKUP_TABLE
from askgate_dataverse.api.privacy import is_masked
from askgate_dataverse.api.web_api import Json, WebApi, if_readable, together
from askgate_dataverse.tables.address import TableAddress
from askgate_dataverse.tables.meanings import MEANINGS
from askgate_dataverse.tables.queries.model import CURRENCY

# Files, images and party lists are left out.
_KINDS = {
    **dict.fromkeys(("String", "Memo", "EntityName", "MultiSelectPicklist"), Kind.STRING),
    **dict.fromkeys(("Integer", "BigInt", "Picklist", "State", "Status"), Kind.INTEGER),
    **dict.fromkeys(("Decimal", "Double", "Money"), Kind.DECIMAL),
    **dict.fromkeys(("Uniqueidentifier", *LOOKUP_TYPES), Kind.GUID),
    "Boolean": Kind.BOOLEAN,
    "DateTime": Kind.DATETIME,
}
_OUT_OF_USE = {"inactive", "canceled", "cancelled", "lost", "disqualified", "expired", "retired"}


@dataclass(frozen=True)
class WireColumn:
    """A column of the schema, and the attribute or the annotation of one that fills it."""

    column: Column
    attribute: Json
    annotation: str | None = None

    @property
    def selected(self) -> str:
        """Its name in $select and $filter."""
        return property_name(self.attribute)

    @property
    def key(self) -> str:
        """Its key in a row of a reply."""
        return f"{self.selected}@{self.annotation}" if self.annotation else self.selected

    @property
    def is_lookup_name(self) -> bool:
        return self.annotation == FORMATTED and column_type(self.attribute) in LOOKUP_TYPES

    @property
    def is_secured(self) -> bool:
        return bool(self.attribute.get("IsSecured"))

    @property
    def is_rollup(self) -> bool:
        return self.attribute.get("SourceType") == ROLLUP


@dataclass(frozen=True, kw_only=True)
class TableDefinition(TableAddress):
    """A table with its columns."""

    columns: dict[str, WireColumn]

    @classmethod
    async def read(cls, api: WebApi, name: str) -> Self:
        table = await TableAddress.read(api, name)
        steps: list[Any] = [read_columns(api, name, options=False), _states(api, name)]
        attributes, states = await together(*steps)
        maker = _ColumnMaker(table, attributes, states, api.context.platform.masker)
        columns = {each.column.name: each for each in maker.columns()}
        return cls(**vars(table), columns=columns)

    @cached_property
    def schema(self) -> Schema:
        return Schema(tuple(each.column for each in self.columns.values()))

    def can_order_by(self, name: str) -> bool:
        """The order of rows would give away a masked column, and a secured one may seem empty."""
        found = self.columns.get(name)
        return found is not None and not found.column.masked and not found.is_secured


class _ColumnMaker:
    def __init__(
        self, table: TableAddress, attributes: list[Json], states: list[Json], masker: Masker
    ) -> None:
        self._table, self._states, self._masker = table, states, masker
        keys = {"Standard": [table.key], "Elastic": [table.key, "partitionid"]}
        self._keys = keys.get(table.type, [])
        # Where no attribute has this flag, the server does not keep it.
        is_flagged = any(each.get("IsValidODataAttribute") for each in attributes)
        self._attributes = {
            each["LogicalName"]: each
            for each in sorted(attributes, key=lambda each: each["LogicalName"])
            if _is_readable(each) and (each.get("IsValidODataAttribute") or not is_flagged)
        }

    def columns(self) -> Iterator[WireColumn]:
        for attribute in self._attributes.values():
            column = self._own(attribute)
            column = replace(column, **MEANINGS.get((self._table.name, column.name), {}))
            yield WireColumn(column, attribute)
            for suffix, annotation in _companions(column_type(attribute)):
                name = f"{column.name}_{suffix}"
                name = f"{column.name}__{suffix}" if name in self._attributes else name
                masked = column.masked or is_masked(self._masker, name)
                companion = Column(
                    name, Kind.STRING, masked=masked, calculated=True, ignores_accents=True
                )
                if suffix == "name":
                    companion = replace(companion, identified_by=column.name, basis=Basis.KNOWN)
                if column.role is Role.STATUS or column.tells:
                    companion = replace(companion, tells="statecode")
                yield WireColumn(companion, attribute, annotation)

    def _own(self, attribute: Json) -> Column:
        name, kind = attribute["LogicalName"], column_type(attribute)
        original = name.removesuffix("_base") if kind == "Money" else name
        spellings = name, original, property_name(attribute)
        column = Column(
            name,
            _KINDS[kind],
            is_key=name in self._keys,
            masked=any(is_masked(self._masker, each) for each in spellings),
            approximate=kind == "Double",
            ignores_accents=_KINDS[kind] is Kind.STRING,
            basis=Basis.KNOWN,
            identified_by=self._table.key if name == self._table.name_column else None,
        )
        if kind == "Money":
            # An amount with a _base of its own is in the row's currency, whatever it is called.
            is_twin = original != name and original in self._attributes
            is_twin = is_twin and f"{name}_base" not in self._attributes
            in_base = attribute.get("IsBaseCurrency") or is_twin
            has_currency = CURRENCY in self._attributes and not in_base
            twin = f"{name}_base" if f"{name}_base" in self._attributes else None
            currency = CURRENCY if has_currency else None
            return replace(column, role=Role.MONEY, currency=currency, in_base=twin)
        if kind == "DateTime":
            behaviour = date_behaviour(attribute)
            if behaviour == "DateOnly":
                return replace(column, kind=Kind.DATE)
            return replace(column, wall_clock=behaviour == "TimeZoneIndependent")
        if kind == "State":
            is_named = any(option.get("InvariantName") for option in self._states)
            basis, labels = (
                Basis.KNOWN if is_named else Basis.GUESSED,
                _inactive_states(self._states),
            )
            return replace(column, role=Role.STATUS, labels=labels, basis=basis)
        if kind == "Status":
            return replace(column, tells="statecode")
        roles = {CURRENCY: Role.CURRENCY, "exchangerate": Role.EXCHANGE_RATE}
        return replace(column, role=roles.get(name))


def _is_readable(attribute: Json) -> bool:
    return (
        column_type(attribute) in _KINDS
        and not attribute.get("AttributeOf")
        and attribute.get("IsValidForRead") is not False
        and bool(NAME.fullmatch(attribute["LogicalName"]))
    )


def _companions(kind: str) -> tuple[tuple[str, str], ...]:
    if kind in LOOKUP_TYPES:
        return ("name", FORMATTED), ("table", LOOKUP_TABLE)
    return (("label", FORMATTED),) if kind in (*CHOICE_TYPES, "Boolean") else ()


async def _states(api: WebApi, table: str) -> list[Json]:
    path = f"{table_path(table)}/Attributes(LogicalName='statecode')"
    path += "/Microsoft.Dynamics.CRM.StateAttributeMetadata"
    found = await if_readable(api, lambda api: api.get(path, {"$expand": "OptionSet"}))
    return list(((found or {}).get("OptionSet") or {}).get("Options") or ())


def _inactive_states(options: list[Json]) -> tuple[tuple[str, Meaning], ...]:
    """Judged by InvariantName, or else the label. If neither tells, any state but 0 may be."""
    names = {o["Value"]: o.get("InvariantName") or label_text(o.get("Label")) for o in options}
    values = [value for value, name in names.items() if (name or "").lower() in _OUT_OF_USE]
    if not values and len(options) <= 2 and not any(o.get("InvariantName") for o in options):
        values = [1, 2, 3]
    return tuple((str(value), Meaning.INACTIVE) for value in values)
