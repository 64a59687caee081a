"""All the checks. Each gives a warning only when the rows show that it matters."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any

from askgate.caveats import Caveat, WarningCode
from askgate_sql.checks import (
    accents,
    as_of,
    balances,
    currencies,
    datasets,
    days,
    labelled,
    labels,
    ledgers,
    namesakes,
    net_income,
    non_additive,
    nulls,
    partners,
    periods,
    repeats,
    sides,
    signs,
    spans,
    statuses,
    units,
)
from askgate_sql.checks.evidence import Evidence, Finding, Unchecked
from askgate_sql.checks.lineage.uses import Gap, Listing, Total, UnknownTest, Use, Uses
from askgate_sql.engine.table import Table, TableColumn


def _gap(gap: Gap, _: Evidence) -> Iterator[Finding]:
    raise Unchecked(f"its total passes through {gap.shape} that the checks cannot follow")


# Each rests on a further column of the amount's table, which a dataset may lack.
_OF_MEANING = (
    signs.in_total,
    ledgers.in_total,
    units.in_total,
    balances.in_total,
    net_income.in_total,
)
# Each is given the uses that the type of its first parameter names. Warnings come in this order.
_CHECKS: tuple[Callable[[Any, Evidence], Iterable[Finding]], ...] = (
    repeats.in_total,
    repeats.in_count,
    currencies.in_total,
    currencies.without_currency,
    currencies.in_ordering,
    currencies.in_limit,
    *_OF_MEANING,
    statuses.in_total,
    statuses.with_copies,
    namesakes.in_total,
    sides.in_total,
    non_additive.of_percentages,
    non_additive.of_subtotals,
    as_of.in_total,
    periods.in_ordering,
    periods.in_limit,
    periods.in_year,
    balances.in_ordering,
    days.in_limit,
    days.in_weeks,
    nulls.in_product,
    nulls.in_addition,
    nulls.in_test,
    nulls.in_exclusion,
    datasets.in_total,
    labels.in_listing,
    labels.in_search,
    accents.in_texts,
    partners.in_inner_join,
    partners.in_outer_join,
    partners.in_count,
    spans.in_totals,
    spans.in_single_total,
    spans.in_window,
    _gap,
)
_USE_TYPES = {check: next(iter(check.__annotations__.values())) for check in _CHECKS}
_NEEDS = (
    repeats.columns_needed,
    currencies.columns_needed,
    labelled.columns_needed,
    statuses.columns_needed,
    units.columns_needed,
    balances.columns_needed,
    namesakes.columns_needed,
    net_income.columns_needed,
    sides.columns_needed,
)


def columns_needed(uses: Uses, tables: Mapping[str, Table]) -> list[TableColumn]:
    """What the checks will read, beside the columns of the SQL."""
    filtered = (use.column for use in uses.found if isinstance(use, Listing | UnknownTest))
    needed = (column for needs in _NEEDS for column in needs(uses, tables))
    return [column for column in (*needed, *filtered) if not column.declared.masked]


def warnings(evidence: Evidence) -> list[Caveat]:
    found: dict[tuple[str, TableColumn], Finding] = {}
    for use in evidence.uses.found:
        for finding in _findings(use, evidence):
            key = finding.code, finding.column
            if key not in found or finding.proven > found[key].proven:
                found[key] = finding
    return [finding.caveat(len(evidence.tables) > 1) for finding in found.values()]


def proven_against(total: Total, evidence: Evidence) -> Iterator[Finding]:
    """What would withhold a sum that nobody has asked for yet, as far as can be told."""
    for check in (*_OF_MEANING, repeats.in_total, currencies.in_total, datasets.in_total):
        with suppress(Unchecked):
            yield from (finding for finding in check(total, evidence) if finding.proven)


def _findings(use: Use, evidence: Evidence) -> Iterator[Finding]:
    for check in (each for each in _CHECKS if isinstance(use, _USE_TYPES[each])):
        try:
            yield from check(use, evidence)
        except Unchecked as reason:
            yield Finding(
                WarningCode.NOT_CHECKED,
                use.column,
                f"{use.column} was not checked, because {reason}. The answer may still be right.",
                reason.remedy,
            )
