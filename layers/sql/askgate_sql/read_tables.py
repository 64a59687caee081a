"""What the tables that a question read have to say about its answer."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from msgspec.structs import replace

from askgate.caveats import Caveat, WarningCode
from askgate.masking import REDACTED
from askgate.tables.batches import ROWS_MAY_HAVE_MOVED, filter_ignored
from askgate_sql.answer import Source
from askgate_sql.engine.messages import Needs
from askgate_sql.named_tables import NamedTable
from askgate_sql.snapshots.datasets import Dataset
from askgate_sql.snapshots.snapshot import Snapshot


@dataclass(frozen=True)
class ReadTables:
    """Each mapping is keyed by the tables' names in SQL."""

    tables: Mapping[str, NamedTable]
    needs: Mapping[str, Needs]
    snapshots: Mapping[str, Snapshot]

    def sources(self) -> Iterator[Source]:
        for name, table in self.tables.items():
            snapshot, tally = self.snapshots[name], self.snapshots[name].tally
            ran = table if isinstance(table, Dataset) else table.with_filter(snapshot.filter)
            span = tally.started_at, tally.read_until
            yield Source(
                name,
                ran.scope(),
                ran.coverage,
                snapshot.rows,
                *span,
                snapshot.reused,
                tally.changed,
            )

    def masked_columns(self) -> list[str]:
        masked = set[str]()
        for name, needs in self.needs.items():
            masked |= self.snapshots[name].tally.redacted.intersection(needs.read)
            if needs.has_star:
                masked |= {c.name for c in self.tables[name].schema.columns if c.masked}
        return sorted(masked)

    def warnings(self) -> Iterator[Caveat]:
        for name in self.tables:
            for each in self._warnings(name):
                yield replace(each, table=name) if len(self.tables) > 1 else each

    def _warnings(self, name: str) -> Iterator[Caveat]:
        table, snapshot, read = self.tables[name], self.snapshots[name], self.needs[name].read
        yield from table.caveats(read)
        # A pushed condition is applied in the SQL anyway, so only the caller's own filter matters.
        if snapshot.tally.left_out and table.filter:
            yield filter_ignored(snapshot.tally.left_out)
        if snapshot.tally.may_have_moved:
            yield ROWS_MAY_HAVE_MOVED
        yield from (_redacted(column) for column in read if column in snapshot.tally.redacted)
        # A dataset is of another time on purpose.
        latest = max(each.asked_at or 0 for each in self.snapshots.values())
        if snapshot.reused and snapshot.tally.read_until < latest:
            yield _older(name, latest - snapshot.tally.read_until)


def _redacted(column: str) -> Caveat:
    return Caveat(
        WarningCode.MASKED_VALUES,
        f"Sensitive values in {column} were replaced by {REDACTED} before the SQL ran, "
        "so they all count as one.",
        "Group, count and filter by another column.",
        column=column,
    )


def _older(name: str, seconds: float) -> Caveat:
    gap = f"{seconds / 60:.0f} minutes" if seconds >= 120 else f"{max(seconds, 1):.0f} s"
    return Caveat(
        WarningCode.DIFFERENT_AGES,
        f"{name} was read {gap} before another table of this question. A record that was added "
        "or changed in between is in one table and not in the other.",
        "Ask again with maxAgeSeconds 0. That reads the tables together, for follow-ups too.",
    )
