"""The rows and columns that a question needs of a table, and which scans have them."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from askgate import clock
from askgate.odata.filters import printed, reparse
from askgate.odata.literals import Literal
from askgate.odata.tokens import FilterError
from askgate.odata.tree import (
    Comparison,
    Condition,
    Junction,
    TextSearch,
    columns_of,
    conjuncts,
    joined,
)
from askgate.odata.types import Kind
from askgate.tables.source import TableSource
from askgate_sql.scans.implication import implies
from askgate_sql.scans.kept_rows import Manifest
from askgate_sql.scans.scan import Scan, ScanPlan

# A like question within the length of one call is taken for the same one, asked again.
MOMENTS_SECONDS = 30


@dataclass(frozen=True)
class TableRequest:
    """The rows of `source` that meet `pushed`, which need not be the only ones that come."""

    endpoint: str
    source: TableSource
    columns: list[str]
    pushed: Sequence[Condition] = ()

    @cached_property
    def table(self) -> str:
        return self.source.with_filter(None).identity

    @cached_property
    def filter(self) -> Condition | None:
        return joined("and", dict.fromkeys([*conjuncts(self.source.filter), *self.pushed]))

    def plan(self, *, all_columns: bool) -> ScanPlan:
        columns = [c.name for c in self.source.schema.unmasked] if all_columns else self.columns
        filters = printed(self.filter), printed(self.source.filter)
        return ScanPlan(self.endpoint, self.table, *filters, columns, self.columns)

    def filter_of(self, scan: Scan) -> Condition | None:
        return reparse(scan.plan.filter, self.source.schema.kinds)

    def residual(self, applied: Condition | None) -> Condition | None:
        """The caller's conditions that rows read with `applied` have yet to be held to."""
        return joined("and", (c for c in conjuncts(self.source.filter) if not implies(applied, c)))

    def is_within(self, applied: Condition | None, columns: Collection[str]) -> bool:
        residual, own = self.residual(applied), conjuncts(self.source.filter)
        return (
            implies(self.filter, applied)
            # Another question's filter may have lost rows that meet it, as by a rounded number.
            and all(each in own or self.source.can_filter(each) for each in conjuncts(applied))
            and all(map(self.source.only_selects, conjuncts(residual)))
            and {*self.columns, *columns_of(residual)} <= set(columns)
        )

    def is_served_by(self, scan: Scan) -> bool:
        is_same_table = (scan.plan.endpoint, scan.plan.table) == (self.endpoint, self.table)
        return is_same_table and self.is_within(self.filter_of(scan), scan.plan.columns)

    def kept_scan(self, manifest: Manifest, max_age: int, keep_seconds: int) -> Scan | None:
        """The freshest finished scan that will do."""
        now = clock.now()
        usable = [
            scan
            for scan in manifest.values()
            if scan.is_finished
            and now - scan.tally.started_at <= max_age
            and now - scan.tally.read_until < min(scan.keep_seconds, keep_seconds)
            and self.is_served_by(scan)
        ]
        return max(usable, key=lambda scan: scan.tally.started_at, default=None)

    def running_scan(self, manifest: Manifest, max_age: int) -> Scan | None:
        """One that is young enough to wait for. Only a follow-up waits for a wider one."""
        for scan in manifest.values():
            will_be_stored = scan.job or (scan.is_held and scan.keep_seconds)
            if scan.is_running and will_be_stored and self.is_served_by(scan):
                age, applied = clock.now() - scan.tally.started_at, self.filter_of(scan)
                is_follow_up = age < max_age and not self.residual(applied)
                if is_follow_up or (age < MOMENTS_SECONDS and implies(applied, self.filter)):
                    return scan
        return None


def pushable(source: TableSource, conditions: Sequence[str]) -> list[Condition]:
    """Those of the engine's conditions that the source can be sent."""
    kinds = {column.name: column.kind for column in source.schema.unmasked}
    accepted: list[Condition] = []
    for text in conditions:
        with suppress(FilterError):
            condition = _with_any_padding(reparse(text, kinds))
            if condition and source.can_filter(condition):
                accepted += conjuncts(condition)
    return accepted


def _with_any_padding(condition: Condition | None) -> Condition | None:
    """SQL sees text trimmed, while a server's `eq` overlooks only spaces at the end."""
    if isinstance(condition, Junction):
        return joined(condition.word, map(_with_any_padding, condition.conditions))
    if isinstance(condition, Comparison) and condition.field.kind is Kind.STRING:
        assert isinstance(condition.operand, Literal)
        return Junction(
            "or", (condition, TextSearch("contains", condition.field, condition.operand))
        )
    return condition
