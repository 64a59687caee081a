"""The schema of an answer that will be a table itself, with what its columns still mean."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from askgate.caveats import Caveat, WarningCode
from askgate.odata.types import Kind
from askgate.tables.schema import Basis, Column, Role, Schema
from askgate_sql.checks import catalogue, repeats
from askgate_sql.checks.evidence import Evidence, Unchecked
from askgate_sql.checks.lineage.uses import Total
from askgate_sql.checks.net_income import account_kind
from askgate_sql.engine.answer.provenance import Origin, Source
from askgate_sql.engine.answer.senses import Sense, Senses
from askgate_sql.engine.notes import FIGURES, ColumnNotes, Shows, currency_code
from askgate_sql.engine.plan import FLOATS, INTEGERS, ZONED, is_nested
from askgate_sql.engine.statement import invalid_sql
from askgate_sql.engine.table import Table, TableColumn

_KINDS = {
    **dict.fromkeys((*INTEGERS, "UTINYINT", "USMALLINT", "UINTEGER"), Kind.INTEGER),
    **dict.fromkeys((*FLOATS, "DECIMAL"), Kind.DECIMAL),
    "BOOLEAN": Kind.BOOLEAN,
    "DATE": Kind.DATE,
    "UUID": Kind.GUID,
}
_SHOWS: Mapping[Role | None, Shows] = {Role.MONEY: Shows.MONEY, Role.PERCENTAGE: Shows.RATIO}
# The attributes by which one column names another.
_TIES = ("signed_by", "unit", "in_base", "balance_at", "identified_by", "prereleased_by")


def _ledger(table: Table) -> str | None:
    return next((c.name for c in table.schema.columns if c.role is Role.LEDGER), None)


def _kind_of(name: str, sql_type: str) -> Kind:
    if is_nested(sql_type):
        raise invalid_sql(
            f"A dataset holds plain values, and {name} is a list or a structure.",
            "Give each value a row with unnest(), or join them with string_agg().",
        )
    other = Kind.DATETIME if sql_type.startswith("TIMESTAMP") else Kind.STRING
    return _KINDS.get(sql_type.partition("(")[0], other)


class Dataset:
    """The columns of an answer, each with its origin."""

    def __init__(self, origins: Mapping[str, Origin], tables: Mapping[str, Table]) -> None:
        self._origins, self._tables = origins, tables

    def schema(self, sql_types: Sequence[str]) -> Schema:
        return Schema(tuple(map(self._column, self._origins, sql_types)))

    def warnings(self) -> Iterator[Caveat]:
        for name, origin in self._origins.items():
            currencies = self._currencies(origin)
            if currencies and not self._holding(currencies) and self._may_differ(currencies):
                listed = " or ".join(sorted({currency.name for _, currency in currencies}))
                yield Caveat(
                    WarningCode.CURRENCY_DROPPED,
                    f"{name} is in the currency that {listed} names, which the dataset "
                    "lacks, so a total over several currencies will go unnoticed.",
                    f"Select {listed} too, or use an amount in the base currency.",
                    column=name,
                )

    def notes(self, sql_types: Sequence[str], senses: Senses) -> dict[str, ColumnNotes]:
        orders = senses.ranking()
        described = zip(self._origins, sql_types, senses.answer, strict=False)
        return {
            name: self._notes(name, sql_type, sense, orders.get(place))
            for place, (name, sql_type, sense) in enumerate(described)
        }

    def _notes(self, name: str, sql_type: str, sense: Sense, order: str | None) -> ColumnNotes:
        if is_nested(sql_type):
            return ColumnNotes(Kind.STRING)
        origin, column = self._origins[name], self._column(name, sql_type)
        is_number = column.kind in (Kind.INTEGER, Kind.DECIMAL)
        if sense.shows not in FIGURES or not is_number:
            return ColumnNotes(column.kind, Shows.LABEL if sense.shows in FIGURES else sense.shows)
        is_unlike = sense.is_mixed and sense.shows is Shows.NUMBER
        shows = None if is_unlike else _SHOWS.get(column.role)
        notes = ColumnNotes(column.kind, shows or sense.shows, is_mixed=sense.is_mixed, order=order)
        currencies = self._currencies(origin)
        if named_by := column.currency or self._naming(currencies):
            return replace(notes, currency=named_by)
        codes = {value for _, currency in currencies for value in self._ends(currency)}
        if len(codes) > 1 or (shows is Shows.MONEY and column.currency_unknown):
            return replace(notes, currencies_vary=True)
        # A factor may have converted it, and an amount in the base currency may have been added.
        is_alone = all(amount.declared.currency for _, amount in origin.amounts)
        is_plain = codes and is_alone and sense.shows is Shows.MONEY
        return replace(notes, currency_code=currency_code(codes.pop())) if is_plain else notes

    def _naming(self, currencies: set[Source]) -> str | None:
        """The answer's column with the names of currencies that the table gives by their ids."""
        names = {
            (scan, column)
            for scan, currency in currencies
            for column in self._tables[currency.table].columns.values()
            if column.declared.identified_by == currency.declared.name
        }
        return self._holding(names) if len(names) == len(currencies) else None

    def unseen_repeats(self, totals: Mapping[str, Total], evidence: Evidence) -> Iterator[Caveat]:
        """Amounts that a later sum would take many times, where its checks could not tell."""
        for name, total in totals.items():
            is_rate = total.column.declared.role in (Role.EXCHANGE_RATE, Role.PERCENTAGE)
            if is_rate or self._origins[name].is_ratio or self._keeps_grain(name):
                continue
            cause = f"{name} could not be checked for values that repeat."
            with suppress(Unchecked):
                cause = next((found.problem for found in repeats.in_total(total, evidence)), "")
            if cause:
                yield Caveat(
                    WarningCode.GRAIN_DROPPED,
                    f"{cause} The dataset cannot show this, so a total of {name} over "
                    "it may be too high with no further warning.",
                    f"Select {total.column.name} unchanged, with the keys of what it "
                    "belongs to, or give each value one row.",
                    column=name,
                )

    def unseen_meanings(self, totals: Mapping[str, Total], evidence: Evidence) -> Iterator[Caveat]:
        """Amounts whose later sum would be proven wrong, but for a column that is not selected."""
        for name, total in totals.items():
            for found in catalogue.proven_against(total, evidence):
                table, amount = self._tables[found.column.table], found.column.declared
                kind = account_kind(table)
                needed = {
                    WarningCode.OPPOSITE_TYPES: amount.signed_by,
                    WarningCode.MIXED_UNITS: amount.unit,
                    WarningCode.BALANCE_OVER_TIME: amount.balance_at,
                    WarningCode.MIXED_LEDGERS: _ledger(table),
                    WarningCode.REPEATED_VALUE: kind.name if kind else None,
                }
                tied = table.column_for(needed.get(found.code))
                if tied and not self._copy_of(tied):
                    yield Caveat(
                        WarningCode.MEANING_DROPPED,
                        f"The dataset lacks {tied}, so a total of {name} over it may be wrong. "
                        f"{found.problem}",
                        f"Select {tied} too, or take it into account before the dataset is made.",
                        column=name,
                    )

    @staticmethod
    def with_sum_faults(schema: Schema, totals: Mapping[str, Total], evidence: Evidence) -> Schema:
        """A later question cannot see these rows, so each amount keeps what they prove."""
        faults = {
            name: tuple((f.code, f.problem) for f in catalogue.proven_against(total, evidence))
            for name, total in totals.items()
        }
        return Schema(tuple(replace(c, sum_faults=faults.get(c.name, ())) for c in schema.columns))

    def _keeps_grain(self, name: str) -> bool:
        origin = self._origins[name]
        declared = [keys for _, column in origin.copies for keys in column.declared.grains]
        return any(self._grains(origin)) and all(self._held(origin, keys) for keys in declared)

    def _column(self, name: str, sql_type: str) -> Column:
        origin, kind = self._origins[name], _kind_of(name, sql_type)
        copied = [c.declared for c in sorted(column for _, column in origin.copies)]
        roles = {column.role for column in copied}
        if origin.amounts or origin.is_ratio:
            roles = {Role.MONEY if origin.amounts else Role.PERCENTAGE}
        is_guid = kind is Kind.STRING and {column.kind for column in copied} == {Kind.GUID}
        grains = tuple(dict.fromkeys(self._grains(origin)))
        column = Column(
            name,
            Kind.GUID if is_guid else kind,
            approximate=origin.is_approximate,
            wall_clock=kind is Kind.DATETIME and sql_type != ZONED,
            ignores_accents=any(column.declared.ignores_accents for column in origin.columns),
            labels=tuple(dict.fromkeys(label for each in copied for label in each.labels)),
            guessed_labels=tuple(label for each in copied for label in each.guessed_labels),
            role=roles.pop() if len(roles) == 1 else None,
            currency=self._holding(self._currencies(origin)),
            grains=grains,
            grain_is_declared=bool(grains)
            and all(c.grain_is_declared or not c.grains for c in copied),
        )
        return self._with_meaning(column, origin)

    def _with_meaning(self, column: Column, origin: Origin) -> Column:
        """What was known of a column still is, so that a dataset hides no fault from the checks."""
        sources = {each for _, each in origin.amounts or origin.copies}
        if not sources and len(origin.columns) == 1 and column.kind is Kind.DECIMAL:
            sources = {each for each in origin.columns if each.declared.role is Role.QUANTITY}
        declared = [each.declared for each in sources]
        is_certain = bool(declared) and all(each.is_certain for each in declared)
        has_rate = any(each.declared.role is Role.EXCHANGE_RATE for each in origin.columns)
        column = replace(
            column,
            basis=Basis.KNOWN if is_certain else Basis.GUESSED,
            currency_unknown=not has_rate and any(each.currency_unknown for each in declared),
            ignores_type=any(each.ignores_type for each in declared),
            is_current=any(each.is_current for each in declared),
        )
        if len(sources) != 1 or origin.is_ratio:
            return column
        (source,) = sources
        ties = {tie: self._tied(origin, source, getattr(source.declared, tie)) for tie in _TIES}
        return replace(column, role=column.role or source.declared.role, **ties)

    def _tied(self, origin: Origin, source: TableColumn, name: str | None) -> str | None:
        """The answer's copy of a column that `source` is tied to, unless the SQL has applied it."""
        tied = self._tables[source.table].column_for(name)
        return None if tied is None or tied in origin.columns else self._copy_of(tied)

    def _copy_of(self, column: TableColumn) -> str | None:
        copies = ((n, {each for _, each in o.copies}) for n, o in self._origins.items())
        return next((name for name, copied in copies if copied == {column}), None)

    def _grains(self, origin: Origin) -> Iterator[tuple[str, ...]]:
        """Those that the column had, and its table's key, by which a join may have repeated it."""
        if len(origin.copies) != 1:
            return
        ((_, column),) = origin.copies
        own_key = [] if column.declared.is_key else self._tables[column.table].schema.keys
        yield from filter(None, (self._held(origin, k) for k in (*column.declared.grains, own_key)))

    def _held(self, origin: Origin, keys: Sequence[str]) -> tuple[str, ...]:
        """The answer's columns with these keys of a copied column's row, if it has them all."""
        ((scan, column),) = origin.copies
        sources = filter(None, map(self._tables[column.table].column_for, keys))
        names = tuple(filter(None, (self._holding({(scan, key)}) for key in sources)))
        return names if len(names) == len(keys) else ()

    def _currencies(self, origin: Origin) -> set[Source]:
        """The columns that name an amount's currency, unless it was converted or picked by them."""
        found = {
            (scan, currency)
            for scan, amount in origin.amounts
            if (currency := self._tables[amount.table].column_for(amount.declared.currency))
        }
        has_rate = any(column.declared.role is Role.EXCHANGE_RATE for column in origin.columns)
        return set() if has_rate or origin.columns & {column for _, column in found} else found

    def _holding(self, sources: set[Source]) -> str | None:
        """The answer's column that has the values of these."""
        return next((n for n, o in self._origins.items() if sources and sources <= o.copies), None)

    def _may_differ(self, currencies: set[Source]) -> bool:
        return len({value for _, column in currencies for value in self._ends(column)}) > 1

    def _ends(self, column: TableColumn) -> Sequence[object]:
        table = self._tables[column.table]
        if not table.holds([column.name]):
            return range(2)
        ends = table.one(
            f"SELECT min(upper({column.sql})), max(upper({column.sql})) FROM {table.sql}"
        )
        return list(filter(None, ends))
