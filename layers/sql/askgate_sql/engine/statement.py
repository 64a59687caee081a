"""The caller's SQL as a tree: checked to be one SELECT, and planned by DuckDB."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import duckdb

from askgate.codes import Code
from askgate_sql.engine import collation, spellings, trees
from askgate_sql.engine.messages import Failure
from askgate_sql.engine.plan import PlanStep
from askgate_sql.engine.quoting import folded, literal, quoted
from askgate_sql.engine.trees import Syntax

_ESTIMATES = frozenset(
    {"approx_count_distinct", "approx_quantile", "approx_top_k", "reservoir_quantile"}
)
QUOTING = "Put text in 'single quotes', and a name that is a keyword in \"double quotes\"."
_ONE_SELECT = "Send exactly one SELECT over the tables. It may start with WITH."


def invalid_sql(problem: str, action: str = _ONE_SELECT, **details: Any) -> Failure:
    return Failure(Code.INVALID_SQL, problem, action, **details)


@dataclass(frozen=True)
class Statement:
    """One SELECT. `written` is the caller's own text, for as long as the tree says the same."""

    database: duckdb.DuckDBPyConnection
    tree: Syntax
    arguments: Mapping[str, object]
    written: str | None = None
    time_zone: str = "UTC"

    @classmethod
    def parse(
        cls,
        database: duckdb.DuckDBPyConnection,
        sql: str,
        arguments: Mapping[str, object],
        time_zone: str = "UTC",
    ) -> Self:
        sql = _unfenced(sql)
        tree = _one_select(database, sql)
        if any(part.is_sampled or part.function in _ESTIMATES for part in tree.parts()):
            raise invalid_sql(
                "The SQL samples or estimates, so its answer would not be exact.",
                "Use all rows, with count(DISTINCT ...), quantile_cont or GROUP BY.",
            )
        named = {part.parameter for part in tree.parts() if part.form == "PARAMETER"}
        if missing := sorted(named - set(arguments)):
            problem = f"The SQL has placeholders without a value: ${', $'.join(missing)}."
            raise invalid_sql(problem, "Write the values in the SQL.")
        return cls(database, tree, {name: arguments[name] for name in named}, sql, time_zone)

    @cached_property
    def has_star(self) -> bool:
        return any(part.form == "STAR" for part in self.tree.parts())

    @cached_property
    def names_its_columns(self) -> bool:
        """Whether the SQL means the same without the columns that it does not read."""
        return not any(part.counts_columns for part in self.tree.parts())

    @property
    def text(self) -> str:
        return self.written or self.printed

    @cached_property
    def printed(self) -> str:
        return self.tree.printed(self.database)

    def tables(self) -> list[str]:
        """Each table that is named, in its first spelling."""
        names: dict[bytes, str] = {}
        for *prefix, name in self.tree.tables():
            if ".".join(prefix).lower() not in ("", "main"):
                whole = ".".join([*prefix, name])
                raise invalid_sql(
                    f"The SQL cannot read from {whole}, since tables have no schema.",
                    f"Write {quoted(name)}, or {quoted(whole)} if the dot is part of the name.",
                )
            names.setdefault(folded(name), name)
        if not names:
            raise invalid_sql("The SQL reads from no table.")
        return list(names.values())

    def names(self) -> set[str]:
        """Whatever the SQL uses as a column's name, in lower case."""
        return {name.lower() for part in self.tree.parts() for name in part.names}

    def with_tree(self, tree: Syntax) -> Self:
        return self if tree == self.tree else replace(self, tree=tree, written=None)

    def expression(self, template: str, *operands: Syntax) -> Syntax:
        """The tree of `template`, with the operands in place of $1, $2 and so on."""
        return trees.parse_expression(self.database, template).rewritten(
            lambda part, copy: (
                operands[int(part.parameter) - 1] if part.form == "PARAMETER" else copy
            )
        )

    def described(self) -> list[tuple[str, str]]:
        """The names and types of the answer's columns."""
        rows = self.database.execute(f"DESCRIBE {self.text}", self.arguments).fetchall()
        return [(name, kind) for name, kind, *_ in rows]

    def plan(self) -> PlanStep:
        """DuckDB gives no plan with open placeholders, so their values are written in."""

        def fill(part: Syntax, copy: Syntax) -> Syntax:
            is_open = part.form == "PARAMETER"
            return self.expression(literal(self.arguments[part.parameter])) if is_open else copy

        filled = self.with_tree(self.tree.rewritten(fill)) if self.arguments else self
        try:
            with collation.plain(self.database):
                return trees.bind(self.database, filled.text)
        except trees.ForeignSource as source:
            raise invalid_sql(f"The SQL cannot read from {source}.") from None


def _one_select(database: duckdb.DuckDBPyConnection, sql: str) -> Syntax:
    try:
        if "\0" in sql:
            raise trees.NotOneSelect
        return trees.parse(database, sql)
    except trees.Unparsable as error:
        raise invalid_sql(
            error.problem,
            f"Correct the SQL. The dialect is DuckDB's. {spellings.advice(sql) or QUOTING}",
            **({"position": error.position} if error.position else {}),
        ) from None
    except trees.NotOneSelect:
        is_pivot = re.search(r"\bpivot\b", sql, re.IGNORECASE)
        advice = " A PIVOT must list its values with IN (...)." if is_pivot else ""
        raise invalid_sql("The SQL is not exactly one SELECT.", _ONE_SELECT + advice) from None
    except trees.ForeignSource as source:
        raise invalid_sql(f"The SQL cannot read from {source}.") from None


def _unfenced(sql: str) -> str:
    """Models sometimes send SQL in a Markdown fence."""
    sql = sql.strip()
    return sql.strip("`").removeprefix("sql") if sql.startswith("```") else sql
