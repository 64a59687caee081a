"""One request for a table's rows, from askgate's columns to Acumatica's fields and back."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import Any

from askgate.advice import AdministratorTask
from askgate.codes import Code
from askgate.deadline import Deadline
from askgate.errors import Refusal, UpstreamFailure
from askgate.odata.literals import NULL, Literal
from askgate.odata.tree import Comparison, Condition, Junction, Not, columns_of, joined
from askgate.odata.types import Kind
from askgate.tables.offsets import Fetched
from askgate.tables.schema import Role
from askgate_acumatica.books.dac.tables import DacTable
from askgate_acumatica.odata import OData, Rejected, Source
from askgate_acumatica.system import Acumatica, AcumaticaContext

# An archived document is still in the books.
_HEADERS = {"PX-ApiArchive": "SHOW"}
_YEARS = range(1900, 3000)


def dac_endpoint(context: AcumaticaContext) -> OData:
    root = context.system.settings.dac_root
    return replace(context.system.odata(context), root=root, headers=_HEADERS)


def _plain_ids(system: Acumatica) -> dict[str, frozenset[str]]:
    """For each table, the linked IDs that had to be read as fields of its own."""
    return {}


@dataclass(frozen=True)
class DacRequest:
    """The rows of `table` that may meet `where`, with `names` and sorted by `order`.

    A name like Account.Type is a field of a related row. It is left out if Acumatica refuses it.
    """

    context: AcumaticaContext
    table: DacTable
    names: Collection[str]
    where: Condition | None
    order: Sequence[str]

    async def fetch(self, skip: int, top: int, count: bool, deadline: Deadline) -> Fetched:
        """A navigation is tried first, since a clean instance has no other way to such an ID."""
        known, table = self.context.system.cache(_plain_ids), self.table
        plain, first = known.get(table.name, frozenset()), None
        used = table.navigations.keys() & {*self.names, *columns_of(self.where)}
        used |= {name for name in self.names if name not in table.columns}
        while True:
            links = {name: table.link(name) for name in sorted(used - plain)}
            options = self._options(links) | {"$skip": skip, "$count": "true" if count else ""}
            try:
                source = Source.entity_set(table.entity_set)
                page = await dac_endpoint(self.context).rows(source, options, top, deadline)
            except Rejected as rejected:
                first = first or rejected
                if not links or rejected.status not in (400, 403, 500):
                    raise _explained(table, first) from None
                named = {name for name, (way, _) in links.items() if way in rejected.message}
                suspects = named or set(links)
                # A related field goes first, since an ID by the same way may have no other.
                plain |= (suspects - table.navigations.keys()) or suspects
            else:
                # That a related row was refused may be down to this user alone.
                known[table.name] = plain.intersection(table.navigations)
                return replace(page, rows=self._read(page.rows, links))

    def _options(self, links: Mapping[str, tuple[str, str]]) -> dict[str, str | int]:
        own = [name for name in self.table.columns if name in self.names and name not in links]
        expanded = defaultdict(list)
        for way, field in (link for name, link in links.items() if name in self.names):
            expanded[way].append(field)
        paths = {name: "/".join(link) for name, link in links.items()}
        return {
            "$filter": str(as_stored(self.table, self.where, paths) or ""),
            "$select": ",".join(own),
            "$expand": ",".join(
                f"{way}($select={','.join(each)})" for way, each in expanded.items()
            ),
            "$orderby": ",".join(self.order),
        }

    def _read(self, rows: Sequence[Any], links: Mapping[str, tuple[str, str]]) -> Sequence[Any]:
        """In place, since copying the rows would cost as much as decoding them."""
        for name in self.names:
            column = self.table.columns.get(name)
            try:
                if name in links:
                    way, field = links[name]
                    for row in rows:
                        row[name] = (row[way] or {field: None})[field]
                elif column and (column.role is Role.PERIOD or column.kind is Kind.DATE):
                    read = _day if column.kind is Kind.DATE else _period
                    for row in rows:
                        row[name] = read(row[name])
            except (KeyError, TypeError, ValueError, OverflowError):
                problem = f"Acumatica sent rows of {self.table.name} without a usable {name}."
                raise UpstreamFailure(problem, code=Code.UPSTREAM_BAD_REPLY) from None
        for way, _ in links.values():
            for row in rows:
                row.pop(way, None)
        return rows


def as_stored(
    table: DacTable, condition: Condition | None, paths: Mapping[str, str]
) -> Condition | None:
    """A filter on Acumatica's own fields that every matching row meets. None takes in all rows."""
    if condition is None:
        return None
    if isinstance(condition, Junction):
        parts = [as_stored(table, part, paths) for part in condition.conditions]
        return joined(condition.word, parts) if condition.word == "and" or all(parts) else None
    if isinstance(condition, Not):
        inner = as_stored(table, condition.condition, paths)
        return Not(inner) if inner and is_exact(table, condition.condition) else None
    column, value = table.columns[condition.field.column], condition.operand
    if column.calculated or condition.field.functions or not isinstance(value, Literal):
        return None
    if column.name in paths:
        return replace(condition, field=replace(condition.field, column=paths[column.name]))
    if value == NULL or not isinstance(condition, Comparison):
        return condition
    if column.role is Role.PERIOD:
        is_period = len(value.text) == 6 and value.text.isdecimal()
        return replace(condition, operand=Literal(Kind.STRING, value.text)) if is_period else None
    return _around_day(condition, value.text) if column.kind is Kind.DATE else condition


def is_exact(table: DacTable, condition: Condition | None) -> bool:
    """Whether Acumatica, sent this condition, sends no row that fails it."""
    if isinstance(condition, Junction):
        return all(is_exact(table, part) for part in condition.conditions)
    if isinstance(condition, Not):
        return is_exact(table, condition.condition)
    return not condition or (
        condition.field.kind is not Kind.DATE and bool(as_stored(table, condition, {}))
    )


def _around_day(comparison: Comparison, text: str) -> Condition | None:
    """A date is stored as a midnight in an unknown time zone, so a day is added on each side."""
    if (day := date.fromisoformat(text[:10])).year not in _YEARS or comparison.operator == "ne":
        return None

    def bound(operator: str, days: int) -> Comparison:
        instant = Literal(Kind.DATETIME, f"{day + timedelta(days)}T00:00:00Z")
        return Comparison(comparison.field, operator, instant)

    start = bound("ge", -1) if comparison.operator in ("eq", "ge", "gt") else None
    return joined("and", [start, bound("lt", 2) if comparison.operator[0] in "el" else None])


@lru_cache(maxsize=1024)
def _period(text: str | None) -> int | None:
    if text is None or not str.strip(text):
        return None
    if int(text) // 100 not in _YEARS:
        raise ValueError(text)
    return int(text)


@lru_cache(maxsize=8192)
def _day(text: str | None) -> str | None:
    """A midnight is that day, whether it is one where it is written or in UTC."""
    if text is None:
        return None
    moment = datetime.fromisoformat(text)
    if moment.tzinfo and moment.time() != time() and moment.astimezone(UTC).time() == time():
        moment = moment.astimezone(UTC)
    return moment.date().isoformat()


def _explained(table: DacTable, rejected: Rejected) -> Refusal:
    if rejected.status == 403:
        return Refusal(
            Code.ACCESS_DENIED,
            f"Acumatica does not let this user read {table.name} ({table.entity_set}).",
            AdministratorTask(f"Give one of the user's roles View Only on {table.form}."),
            **rejected.details,
        )
    if rejected.status == 404:
        return Refusal(
            Code.MISCONFIGURED,
            f"Acumatica does not publish {table.entity_set} over DAC-based OData.",
            AdministratorTask("Run `askgate doctor`, which tries each table of the books."),
        )
    return rejected
