"""An inquiry as a table. Every tool that reads rows does so through this module."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from itertools import takewhile

from askgate.caveats import Caveat
from askgate.deadline import Deadline
from askgate.errors import Refusal, UpstreamFailure
from askgate.masking import Masker
from askgate.odata.literals import NULL
from askgate.odata.tree import Comparison, Condition, Field, columns_of, joined
from askgate.odata.types import Kind
from askgate.state.crypto import digest
from askgate.tables.batches import filter_saw_masks, to_batch
from askgate.tables.bookmarks import KeyFilter
from askgate.tables.deciding import is_ours, sendable
from askgate.tables.landmarks import Row, SortOrder
from askgate.tables.offsets import TRUSTED_PAGE, Fetched, OffsetRequests, Span
from askgate.tables.pager import Pager
from askgate.tables.schema import Schema
from askgate.tables.source import Batch, TableSpec
from askgate_acumatica.inquiries.catalogue import naming_inquiry
from askgate_acumatica.inquiries.filtering.absent_values import Probe, why_no_rows
from askgate_acumatica.inquiries.filtering.pushdown import drops_no_row, only_selects
from askgate_acumatica.inquiries.inquiry import Inquiry
from askgate_acumatica.inquiries.masks import masked_columns, with_masks, with_named_values_hidden
from askgate_acumatica.inquiries.query import Query, explained
from askgate_acumatica.inquiries.schema.column_roles import schema_of
from askgate_acumatica.inquiries.schema.columns import InquiryColumn, words_in
from askgate_acumatica.label_setting import Labels
from askgate_acumatica.system import AcumaticaContext

# IIS takes 2,048 characters of query string by default.
_LONGEST_SELECT = 1_000
_PROBE_SECONDS = 5


@lru_cache(maxsize=256)
def _schema_of(inquiry: Inquiry, masker: Masker, labels: Labels) -> Schema:
    hides = masked_columns(inquiry, masker).__contains__
    return with_masks(schema_of(inquiry.columns, hides, labels), inquiry, masker)


@dataclass(frozen=True)
class InquirySource:
    """The rows of one query to an inquiry.

    For a listing, `sorted_by` maps the columns to sort by to whether they descend, and may be
    empty. The batches of a listing can be cut after any row.
    """

    context: AcumaticaContext
    query: Query
    sorted_by: Mapping[str, bool] | None = None

    @property
    def name(self) -> str:
        return self.query.inquiry.name

    @cached_property
    def schema(self) -> Schema:
        labels = self.context.system.settings.acumatica_labels
        return _schema_of(self.query.inquiry, self.context.platform.masker, labels)

    @property
    def filter(self) -> Condition | None:
        return self.query.filter

    @property
    def identity(self) -> str:
        root, source = self.context.system.settings.root, self.query.source
        asked = source.path, source.aliases, self.query.filter_text
        return digest(root, asked, self.schema, self._order)

    @property
    def spec(self) -> TableSpec:
        binding = self.query.binding
        return {"inquiryName": self.name, **({"parameters": binding.applied} if binding else {})}

    @property
    def coverage(self) -> str:
        inquiry = self.query.inquiry
        limits = (
            inquiry.select_top
            and f"Perhaps only the first {inquiry.select_top:,} rows (Select Top).",
            inquiry.archived is False and "It leaves out archived documents.",
        )
        return " ".join(limit for limit in limits if isinstance(limit, str))

    def scope(self) -> Mapping[str, object]:
        text, binding = self.query.filter_text, self.query.binding
        return {
            "inquiryName": self.name,
            **({"filterExpression": text} if text else {}),
            **({"parameters": binding.described()} if binding else {}),
        }

    def caveats(self, columns: Collection[str]) -> Sequence[Caveat]:
        filtered = columns_of(self.filter)
        named = [c.name for c in self.schema.columns if c.named_by and c.name in filtered]
        zone = self.context.platform.settings.time_zone
        return [*self.query.warnings(zone), *map(filter_saw_masks, named)]

    def can_filter(self, condition: Condition) -> bool:
        unmasked = {column.name for column in self.schema.unmasked}
        return columns_of(condition) <= unmasked and drops_no_row(self.query.inquiry, condition)

    def only_selects(self, condition: Condition) -> bool:
        return only_selects(self.query.inquiry, condition)

    def with_filter(self, condition: Condition | None) -> "InquirySource":
        return replace(self, query=replace(self.query, filter=condition))

    async def read(
        self, columns: Sequence[str], after: bytes | None, limit: int, deadline: Deadline
    ) -> Batch:
        needed, is_listing = {*columns, *self._order}, self.sorted_by is not None
        is_by_keys = list(self._order) == self.query.inquiry.keys
        opposite = {name: not descends for name, descends in self._order.items()}
        pager = Pager(
            OffsetRequests(
                partial(self._fetch, needed, self._order),
                self.context.system.longest_pages[self.query.inquiry.entity_set],
            ),
            SortOrder(list(self._order)),
            is_by_keys,
            self._key_filter(needed) if is_by_keys and not is_listing else None,
            cut_anywhere=is_listing,
            fetch_reversed=partial(self._fetch, opposite, opposite),
        )
        with naming_inquiry(self.name):
            span = await pager.read(after, limit, deadline)
            return self._batch(span, columns)

    async def sample(self, columns: Sequence[str], limit: int, deadline: Deadline) -> Batch:
        """Any few rows, by one request that sorts nothing. A `next` leads back to the start."""
        needed = set(columns or list(self._order)[:1])
        with naming_inquiry(self.name):
            page = await self._fetch(needed, {}, 0, limit, False, deadline)
            is_all = len(page.rows) < min(limit, TRUSTED_PAGE) and not page.more
            span = Span(page.rows[:limit], None if is_all else b"", None, lambda count: b"")
            return self._batch(span, columns)

    async def has_more_than(self, rows: int, deadline: Deadline) -> bool:
        if is_ours(self.filter, self.schema):
            return False
        first = dict(list(self._order.items())[:1])
        with suppress(Refusal):
            return bool((await self._fetch(first, first, rows, 1, False, deadline)).rows)
        return False

    async def check_access(self, deadline: Deadline) -> None:
        # To find one row that meets a filter, the server may have to go through them all.
        await self.with_filter(None).sample((), 1, deadline)

    async def why_empty(self, deadline: Deadline) -> str:
        binding = self.query.binding
        defaulted = [parameter.with_default for parameter in binding.defaulted] if binding else []
        return await why_no_rows(self.filter, defaulted, self.probe(deadline))

    def probe(self, deadline: Deadline) -> Probe:
        """A look at rows outside the filter, which may fail without harm."""

        async def look(where: Condition | None, columns: Sequence[str], limit: int) -> Batch | None:
            if self.query.confined:
                return None
            soon = Deadline.after(min(_PROBE_SECONDS, deadline.remaining / 2))
            try:
                return await self.with_filter(where).sample(columns, limit, soon)
            except Refusal:
                return None

        return look

    def _batch(self, span: Span, columns: Sequence[str]) -> Batch:
        rows = with_named_values_hidden(span.rows, self.schema, self.context.platform.masker)
        return to_batch(replace(span, rows=rows), self.schema, columns, self.filter)

    @cached_property
    def _order(self) -> dict[str, bool]:
        """A masked column never orders rows, since their ranks would give its values away."""
        inquiry = self.query.inquiry
        masked = masked_columns(inquiry, self.context.platform.masker)
        keys = [key for key in inquiry.keys if key not in masked]
        if not keys or keys != inquiry.keys:
            stored = (c for c in self.schema.unmasked if not c.calculated)
            keys += [column.name for column in stored if column.kind is not Kind.UNKNOWN]
        asked = self.sorted_by or {}
        return {name: asked.get(name, False) for name in (*asked, *keys)}

    def _key_filter(self, needed: Collection[str]) -> KeyFilter:
        async def fetch(where: Condition | None, top: int, deadline: Deadline) -> Sequence[Row]:
            narrowed = self.with_filter(joined("and", [where, self.filter]))
            return (await narrowed._fetch(needed, self._order, 0, top, False, deadline)).rows

        inquiry, kinds = self.query.inquiry, self.schema.kinds
        keys = (Field(name, kinds[name]) for name in inquiry.keys)
        plain = takewhile(lambda key: only_selects(inquiry, Comparison(key, "eq", NULL)), keys)
        ranged = [column.name for column in inquiry.columns if _compares_as_sorted(column)]
        return KeyFilter({key.column: key.kind for key in plain}, ranged, fetch)

    async def _fetch(
        self,
        needed: Collection[str],
        order: Mapping[str, bool],
        skip: int,
        top: int,
        count: bool,
        deadline: Deadline,
    ) -> Fetched:
        query, system, everything = self.query, self.context.system, self.schema.kinds
        wanted = {*needed, *columns_of(query.filter)}
        wanted |= {name for c in self.schema.columns if c.name in wanted for name in c.named_by}
        query = replace(query, filter=sendable(query.filter, self.schema))
        names = [name for name in everything if name in wanted]
        select = ",".join(names)
        # What the count of an inquiry with Select Top would be is not known.
        counts = count and system.settings.acumatica_gi_count and not query.inquiry.select_top
        options: dict[str, str | int] = {
            "$filter": query.filter_text,
            "$select": select * (len(names) < len(everything) and len(select) <= _LONGEST_SELECT),
            "$orderby": ",".join(f"{name} desc" if down else name for name, down in order.items()),
            "$skip": skip,
            "$count": "true" if counts else "",
        }
        try:
            page = await system.odata(self.context).rows(query.source, options, top, deadline)
        except UpstreamFailure as failure:
            raise explained(query, failure) from None
        if page.rows and len(page.rows[0]) > len(names):
            # Rows that tie are put in order by their values, and no masked one may take part.
            rows = [{name: row[name] for name in names if name in row} for row in page.rows]
            return replace(page, rows=rows)
        return page


def _compares_as_sorted(column: InquiryColumn) -> bool:
    """Other texts may stand for what is stored: a label for its code, or a customer for its ID."""
    words = words_in(column.design.field) if column.design else []
    is_stored_text = words[-1:] in (["nbr"], ["cd"]) and "period" not in words
    return column.kind is Kind.INTEGER or is_stored_text
