"""What the rows must show before an answer is given, and what they show beside it."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from askgate.caveats import Caveat, WarningCode
from askgate.codes import Code
from askgate.errors import Refusal
from askgate_sql.engine.quoting import literal, quoted
from askgate_sql.metrics.balances import Records, Select, ends_of_balances
from askgate_sql.metrics.coverage import STATISTICS, unequal_coverage
from askgate_sql.metrics.expressions import Group, Node, Word, to_sql
from askgate_sql.metrics.formulas import lost_amount
from askgate_sql.metrics.model import Dataset
from askgate_sql.metrics.render import Renderer
from askgate_sql.metrics.rows import KEPT, Ends, Rows, where
from askgate_sql.metrics.shapes import Branch, Dimension, Plan

# DuckDB works these out just as the engine would have it.
_PLAIN = ("", "case", "cast", "try_cast", "translate", "right")


@dataclass
class Survey:
    """`shown` are the dimensions that the answer has, and `shared` the splits with one value.

    `ends` and `last_ends` say when carried balances are taken, for the groups and for the totals.
    """

    shown: list[Dimension] = field(default_factory=list)
    shared: dict[str, str] = field(default_factory=dict)
    ends: dict[Branch, Ends] = field(default_factory=dict)
    last_ends: dict[Branch, Ends] = field(default_factory=dict)
    warnings: list[Caveat] = field(default_factory=list)


async def survey(renderer: Renderer, run: Callable[[str, bool], Awaitable[Records]]) -> Survey:
    """Keys come first, since a join on a repeated one could be too large to finish."""
    plan, found = renderer.plan, Survey()
    is_plain = all(map(_is_plain, plan.readings))

    def select(sql: str) -> Awaitable[Records]:
        return run(sql, is_plain)

    await _refuse_bad_rows(renderer, select)
    found.ends, found.last_ends = await ends_of_balances(renderer, select)
    values: dict[Dimension, dict[str | None, str | None]] = {}
    for branch in plan.branches:
        rows = renderer.rows[branch]
        items = {"rows": "count(*)", **dict(_statistics(renderer, rows))}
        listed = ", ".join(f"{sql} AS {quoted(name)}" for name, sql in items.items())
        source = rows.select(plan.units if branch.balance else [], found.ends.get(branch, ()))
        sql = f"SELECT {listed} FROM ({source}) WHERE {KEPT} IS NOT FALSE"
        seen = (await select(sql))[0] if len(items) > 1 else {}
        found.warnings += [w for w in _warnings(renderer, branch, seen) if w not in found.warnings]
        for split in branch.splits:
            ends = [seen[f"{end} {split.name}"] for end in ("min", "max")]
            texts = [*filter(None, ends), *[None] * bool(seen[f"blank {split.name}"])]
            values.setdefault(split, {}).update({text and text.lower(): text for text in texts})
    keys = [each for each in plan.dimensions if each.tells_apart]
    needed = [key for key in keys if await select(renderer.namesakes(key, found.ends))]
    picked = [key for key in needed if key.tells_apart and key.tells_apart.is_picked]
    for dimension in plan.dimensions:
        texts = list(values.get(dimension, {}).values())
        is_picked = any(dimension in (key, key.tells_apart) for key in picked)
        dimension.is_split = len(texts) > 1 or is_picked
        if dimension.tells_apart:
            is_shown = dimension in needed
            dimension.is_split &= is_shown
        else:
            is_shown = dimension.is_asked or dimension.is_split
        if is_shown:
            found.shown.append(dimension)
        elif texts and texts[0] and not dimension.tells_apart:
            found.shared[dimension.name] = texts[0]
    _refuse_torn_formulas(plan, found.shown)
    return found


def _refuse_torn_formulas(plan: Plan, shown: Sequence[Dimension]) -> None:
    """Where only the budget is split by ledger, `sales - budget` would lack its sales in each."""
    homes = {each: b for b in plan.facts for each in b.measures}
    for name, formula in plan.formulas.items():
        branches = [homes[each] for each in formula.aggregates if each in homes]
        for dimension in shown:
            lacking = [b.dataset.name for b in branches if dimension not in b.values]
            if 0 < len(lacking) < len(branches):
                raise Refusal(
                    Code.NO_PATH,
                    f"The answer must be split by {dimension.label}, of which the rows have "
                    f"several. {name} cannot be, because {lacking[0]} does not reach it.",
                    f"Ask for {name} alone, or else for its parts, each by its own name.",
                    ran=True,
                )


def _is_plain(branch: Branch) -> bool:
    """Whether no formula decides which rows count, or which group they are in."""
    trees = (
        *(branch.filter, branch.condition, branch.restarts),
        *(*branch.key.values(), *branch.values.values(), *branch.raw_times.values()),
        *(key for join in branch.joins for key in (*join.many, *join.one)),
    )
    nodes = (node for tree in trees if tree for node in tree.find(Node))
    return all(n.function in _PLAIN if isinstance(n, Group) else n != Word("/") for n in nodes)


async def _refuse_bad_rows(renderer: Renderer, select: Select) -> None:
    tests: dict[str, Callable[[Mapping[str, Any]], Refusal]] = {}
    readings = [renderer.rows[branch] for branch in renderer.plan.readings]
    # A repeated key of a joined table would also repeat the rows that are joined to it.
    for rows in readings:
        for join in rows.branch.joins:
            table = quoted(renderer.plan.tables[join.dataset.name])
            keys = [to_sql(key, lambda cell: quoted(vars(cell)["name"])) for key in join.one]
            source = table + where([f"{key} IS NOT NULL" for key in keys])
            names = [each.text for each in join.path[-1].to_columns]
            tests.setdefault(_repeats(keys, source), partial(_key_repeats, join.dataset, names))
    for rows in readings:
        branch = rows.branch
        source = rows.joined() + where([rows.on_tables(branch.filter)] if branch.filter else [])
        if keys := list(map(rows.on_tables, branch.key.values())):
            refusal = partial(_key_repeats, branch.dataset, branch.key)
            tests.setdefault(_repeats(keys, source), refusal)
        if "period" in branch.times:
            raw, period = map(rows.on_tables, (branch.raw_times["period"], branch.times["period"]))
            periods = f"SELECT DISTINCT {raw}::VARCHAR AS text, {period} AS period FROM {source}"
            sql = f"SELECT [text], 1 FROM ({periods}) WHERE period IS NULL AND text <> '' LIMIT 1"
            tests.setdefault(sql, partial(_no_period, branch.dataset))
    parts = (
        f"SELECT {n} AS test, key, times FROM ({sql}) t(key, times)" for n, sql in enumerate(tests)
    )
    if tests and (found := await select(f"{' UNION ALL '.join(parts)} ORDER BY test")):
        raise list(tests.values())[found[0]["test"]](found[0])


def _repeats(keys: Sequence[str], source: str) -> str:
    texts = ", ".join(f"key{place}::VARCHAR" for place in range(len(keys)))
    named = ", ".join(f"{key} AS key{place}" for place, key in enumerate(keys))
    groups = f"SELECT {named}, count(*) AS times FROM {source} GROUP BY ALL HAVING times > 1"
    return f"SELECT [{texts}], times FROM ({groups}) ORDER BY 1 LIMIT 1"


def _key_repeats(dataset: Dataset, names: Iterable[str], found: Mapping[str, Any]) -> Refusal:
    example = dict(zip(names, found["key"], strict=True))
    shown = " and ".join(f"{name} {literal(value)}" for name, value in example.items())
    return Refusal(
        Code.KEY_REPEATS,
        f"{dataset.name} should have one row for each {', '.join(example)}, but {found['times']} "
        f"rows have {shown}. Amounts would be counted more than once.",
        "Tell the user. The administrator must correct the table, or its key in the model.",
        ran=True,
        dataset=dataset.name,
        example=example,
    )


def _no_period(dataset: Dataset, found: Mapping[str, Any]) -> Refusal:
    return Refusal(
        Code.UNUSABLE_VALUE,
        f"The period of {dataset.name} has the value {literal(found['key'][0])}, which is "
        "neither YYYYMM nor MMYYYY.",
        "Tell the user. The administrator must correct the row, or `period` in the model.",
        ran=True,
    )


def _statistics(renderer: Renderer, rows: Rows) -> Iterator[tuple[str, str]]:
    branch = rows.branch
    # A carried row is there once for each end.
    keys = ", ".join(map(rows.sql, branch.key.values()))
    count = f"count(DISTINCT row({keys}))" if branch.balance == "carried" else "count(*)"
    for place, join in enumerate(branch.joins):
        tests = [f"{rows.sql(join.witness)} IS NULL"]
        before = (each for each in branch.joins if each.path == join.path[:-1])
        tests += [f"{rows.sql(each.witness)} IS NOT NULL" for each in before]
        for name, kept in (("unmatched", KEPT), ("undecided", f"{KEPT} IS NULL")):
            yield f"{name} {place}", f"{count} FILTER ({where([*tests, kept])})"
    for place, (aggregate, measure) in enumerate(branch.measures.items()):
        if lost := lost_amount(aggregate, measure):
            yield f"lost {place}", f"{count} FILTER (WHERE {KEPT} AND {rows.sql(lost)})"
    for split in branch.splits:
        value = rows.sql(branch.values[split])
        for end in ("min", "max"):
            yield f"{end} {split.name}", f"({end}({value}) FILTER (WHERE {KEPT}))::VARCHAR"
        yield f"blank {split.name}", f"bool_or({KEPT} AND coalesce({value}::VARCHAR, '') = '')"
    if renderer.plan.is_compared and not branch.is_calendar:
        yield from STATISTICS.items()


def _warnings(renderer: Renderer, branch: Branch, seen: Mapping[str, Any]) -> Iterator[Caveat]:
    name, time = branch.dataset.name, renderer.plan.time
    for place, join in enumerate(branch.joins):
        counted, undecided = seen[f"unmatched {place}"], seen[f"undecided {place}"]
        fates = (
            (counted, "Such rows count, and fall in the null group of its fields."),
            (undecided, "A filter on its fields cannot judge such rows, so they do not count."),
        )
        for count, fate in fates:
            if count:
                yield Caveat(
                    WarningCode.UNMATCHED_ROWS,
                    f"{_rows(count, name)} no match in {join.dataset.name}, by the relationship "
                    f"{join.path[-1].name}. {fate}",
                    "Tell the user. The row's key is empty, or this user may not see its match.",
                    table=name,
                )
    for place, (aggregate, measure) in enumerate(branch.measures.items()):
        if measure.lacks_currency:
            yield Caveat(
                WarningCode.MIXED_CURRENCIES,
                f"{aggregate.metric.name} adds amounts in each document's own currency, and no "
                f"column of {name} says which that is.",
                "Tell the user. The administrator can name the field's `currency` in the model.",
                column=aggregate.metric.name,
                table=name,
            )
        if count := seen.get(f"lost {place}"):
            yield Caveat(
                WarningCode.NULL_AMOUNT,
                f"{_rows(count, name)} no value for {to_sql(aggregate.call, str)}, so "
                f"{aggregate.metric.name} leaves such rows out.",
                "Tell the user that the figure lacks them.",
                column=aggregate.metric.name,
                table=name,
            )
    if time and STATISTICS.keys() <= seen.keys():
        yield from unequal_coverage(branch, time, seen)


def _rows(count: int, dataset: str) -> str:
    return f"1 row of {dataset} has" if count == 1 else f"{count:,} rows of {dataset} have"
