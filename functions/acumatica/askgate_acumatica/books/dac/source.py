"""One of Acumatica's own tables as a source of rows."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from msgspec import structs

from askgate.caveats import Caveat, WarningCode
from askgate.deadline import Deadline
from askgate.errors import Refusal
from askgate.masking import Masker, refuse_masked_use
from askgate.odata.filters import parse_filter, printed
from askgate.odata.tree import Condition, columns_of, joined
from askgate.odata.types import Kind
from askgate.state.crypto import digest
from askgate.tables.batches import to_batch, with_value_rules
from askgate.tables.bookmarks import KeyFilter
from askgate.tables.deciding import is_ours, sendable
from askgate.tables.landmarks import Row, SortOrder
from askgate.tables.listing import read_rows, records
from askgate.tables.offsets import OffsetRequests
from askgate.tables.pager import Pager
from askgate.tables.schema import NET_INCOME, Schema
from askgate.tables.source import Batch, TableSpec
from askgate_acumatica.books.dac.net_income import known_net_income_account, net_income_account
from askgate_acumatica.books.dac.requests import DacRequest, as_stored, is_exact
from askgate_acumatica.books.dac.tables import (
    ACCOUNT_KIND,
    CURRENCY,
    IS_NET_INCOME,
    IS_REQUEST,
    TABLES,
    WORKED_OUT,
    DacTable,
)
from askgate_acumatica.books_access import PREFIX
from askgate_acumatica.system import AcumaticaContext

# IIS takes 2,048 characters of query string by default, and encoding lengthens a filter.
_LONGEST_FILTER = 900
_PAGE = 5_000
# The code of assets is not documented, so they are the rest.
_ACCOUNT_KINDS = {"L": "Liability", "I": "Income", "E": "Expense", None: None}
_NO_NET_INCOME = Caveat(
    WarningCode.NOT_CHECKED,
    "askgate could not tell which account is YTD net income. If anything was ever posted to income "
    "or expense, that account's balance may include earlier years.",
    "Tell the user. The administrator can name it in ACUMATICA_NET_INCOME_ACCOUNT.",
)


@lru_cache(maxsize=128)
def _schema_of(name: str, masker: Masker) -> Schema:
    def is_masked(column: str) -> bool:
        needed = (field.rpartition(".")[2] for field in WORKED_OUT.get(column, ()))
        # An account's kind does not give its code away.
        shown = (field for field in needed if field != "AccountCD")
        return any(map(masker.hides, (column, *shown)))

    columns = TABLES[name.lower()].columns.values()
    marked = (structs.replace(each, masked=is_masked(each.name)) for each in columns)
    return with_value_rules(Schema(tuple(marked)), masker)


@dataclass(frozen=True)
class DacSource:
    """The rows of one table."""

    context: AcumaticaContext
    table: DacTable
    filter: Condition | None = None

    @property
    def name(self) -> str:
        return PREFIX + self.table.name

    @cached_property
    def schema(self) -> Schema:
        return _schema_of(self.name, self.context.platform.masker)

    @property
    def identity(self) -> str:
        settings = self.context.system.settings
        named = settings.acumatica_net_income_account
        return digest(settings.dac_root, self.name, self.schema, printed(self.filter), named)

    @property
    def spec(self) -> TableSpec:
        return {"booksTable": self.name}

    @property
    def coverage(self) -> str:
        return ""

    def scope(self) -> Mapping[str, object]:
        where = {"filterExpression": printed(self.filter)} if self.filter else {}
        return {**self.spec, **where}

    def caveats(self, columns: Collection[str]) -> Sequence[Caveat]:
        is_unknown = IS_NET_INCOME in columns and not known_net_income_account(self.context)
        return [_NO_NET_INCOME] if is_unknown else []

    def can_filter(self, condition: Condition) -> bool:
        is_open = columns_of(condition) <= {column.name for column in self.schema.unmasked}
        stored = as_stored(self.table, condition, {}) if is_open else None
        return stored is not None and len(str(stored)) <= _LONGEST_FILTER

    def only_selects(self, condition: Condition) -> bool:
        return True

    def with_filter(self, condition: Condition | None) -> "DacSource":
        return replace(self, filter=condition)

    def where(self, text: str) -> "DacSource":
        """The same table with this filter, in OData, in place of its own."""
        condition = parse_filter(text, self.schema.kinds) if text.strip() else None
        masked = {column.name for column in self.schema.columns if column.masked}
        refuse_masked_use(masked & columns_of(condition), "filter")
        return self.with_filter(condition)

    async def read(
        self, columns: Sequence[str], after: bytes | None, limit: int, deadline: Deadline
    ) -> Batch:
        needed = {*columns, *self._order, *columns_of(self.filter)}
        worked_out = needed & WORKED_OUT.keys()
        related = {field for name in worked_out for field in WORKED_OUT[name]}
        request = self._request((needed - worked_out) | related, self._order)
        is_by_keys = self._order == self.schema.keys
        pager = Pager(
            OffsetRequests(request.fetch, self.context.system.longest_pages[self.table.entity_set]),
            SortOrder(self._order),
            is_by_keys,
            self._key_filter(request) if is_by_keys else None,
            fetch_reversed=self._request(self._order, [f"{key} desc" for key in self._order]).fetch,
        )
        span = await pager.read(after, limit, deadline)
        if worked_out:
            needs_code = self.table.name in ("Account", "GLHistory")
            code = await net_income_account(self.context, deadline) if needs_code else None
            may_have = IS_REQUEST in worked_out and any(r["DocType"] == "PPM" for r in span.rows)
            requests = await self._prepayment_requests(deadline) if may_have else ()
            span = replace(span, rows=[_with_worked_out(row, code, requests) for row in span.rows])
        batch = to_batch(span, self.schema, columns, self.filter)
        if is_exact(self.table, self.filter):
            return batch
        # Acumatica was sent a wider filter, so it is not to blame for the rows that fail this one.
        passed_over = batch.passed_over + batch.left_out
        return replace(batch, total=None, left_out=0, passed_over=passed_over)

    async def records(
        self, columns: Sequence[str], most: int, deadline: Deadline
    ) -> list[dict[str, Any]] | None:
        """For a few rows that no SQL needs. None if there are more than `most`."""
        masked = {column.name for column in self.schema.columns if column.masked}
        refuse_masked_use(masked.intersection(columns), "total")
        found = await read_rows(self, columns, None, most, deadline, may_stop=False)
        return records(found) if found.row_count <= most else None

    async def has_more_than(self, rows: int, deadline: Deadline) -> bool:
        if is_exact(self.table, self.filter) and not is_ours(self.filter, self.schema):
            with suppress(Refusal):
                request = self._request(self._order[:1], self._order[:1])
                return bool((await request.fetch(rows, 1, False, deadline)).rows)
        return False

    async def check_access(self, deadline: Deadline) -> None:
        await self.with_filter(None)._request(self._order[:1], ()).fetch(0, 1, False, deadline)

    async def why_empty(self, deadline: Deadline) -> None:
        return None

    async def _prepayment_requests(self, deadline: Deadline) -> set[str]:
        """Their numbers. A prepayment that is also among the bills is only a request."""
        bills = DacSource(self.context, TABLES["books_apinvoice"]).where("DocType eq 'PPM'")
        numbers, after = set[str](), None
        while True:
            batch = await bills.read(["RefNbr"], after, _PAGE, deadline)
            numbers.update(map(str.strip, batch.columns["RefNbr"]))
            if (after := batch.next) is None:
                return numbers

    @cached_property
    def _order(self) -> list[str]:
        """A masked column never orders rows, since their ranks would give its values away."""
        unmasked = self.schema.unmasked
        keys = [column.name for column in unmasked if column.is_key]
        if keys == self.schema.keys:
            return keys
        own = (
            c.name for c in unmasked if not c.calculated and c.name not in self.table.navigations
        )
        return list(own)

    def _request(self, names: Collection[str], order: Sequence[str]) -> DacRequest:
        where = sendable(self.filter, self.schema)
        return DacRequest(self.context, self.table, names, where, order)

    def _key_filter(self, request: DacRequest) -> KeyFilter:
        async def fetch(where: Condition | None, top: int, deadline: Deadline) -> Sequence[Row]:
            narrowed = replace(request, where=joined("and", [where, request.where]))
            return (await narrowed.fetch(0, top, False, deadline)).rows

        kinds = {name: self.schema.kinds[name] for name in self._order}
        ranged = [
            n for n, kind in kinds.items() if kind is Kind.INTEGER or n.endswith(("Nbr", "CD"))
        ]
        return KeyFilter(kinds, ranged, fetch)


def _with_worked_out(row: Row, net_income: str | None, requests: Collection[str]) -> Row:
    account = str(row.get("AccountCD", row.get("Account.AccountCD")))
    is_net_income = account.strip().casefold() == (net_income or "").casefold()
    kind = NET_INCOME if is_net_income else _ACCOUNT_KINDS.get(row.get("Account.Type"), "Asset")
    return {
        **row,
        IS_NET_INCOME: is_net_income,
        ACCOUNT_KIND: kind,
        CURRENCY: row.get("Branch.BaseCuryID"),
        IS_REQUEST: row.get("DocType") == "PPM" and row.get("RefNbr", "").strip() in requests,
    }
