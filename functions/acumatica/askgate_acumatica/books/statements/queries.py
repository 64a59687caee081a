"""The SELECTs of a statement, around the tables that its files in sql/ define.

Those files define `lines`, which become the rows, and `tests`, which are proofs. They may define
`totals` and `findings`. A test agrees if, for each `item`, its `lhs` and `rhs` add up to the same.
"""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from string import Template

from askgate_acumatica.books.statements.forms import DOCUMENT_LABELS, PARTS, SUBLEDGERS, Subledger
from askgate_acumatica.books.statements.request import StatementRequest
from askgate_acumatica.books.statements.scope import Frame
from askgate_sql.engine.quoting import literal, quoted

# The table that holds the rows of `Queries.worked`, and the statement's summary among them.
WORKED = "askgate_statement"
SUMMARY = f"FROM {WORKED} WHERE is_line IS NULL"
_OF_A_SUBLEDGER = ("documents", "applications", "history")
_FRAME_COLUMNS = ("kind", "first", "last", "day", "is_prior", "is_shown", "label")
_TIE_OUTS = """
SELECT frame, name, is_finding, coalesce(sum(lhs), 0) AS lhs, coalesce(sum(rhs), 0) AS rhs,
  count(item) FILTER (lhs <> rhs) AS items, bool_and(lhs = rhs) AS agrees,
  bool_and(all_lhs = all_rhs) AS agrees_in_all
FROM (
  SELECT frame, name, is_finding, item,
    coalesce(sum(lhs) FILTER ({in_scope}), 0) AS lhs,
    coalesce(sum(rhs) FILTER ({in_scope}), 0) AS rhs,
    coalesce(sum(lhs), 0) AS all_lhs, coalesce(sum(rhs), 0) AS all_rhs
  FROM ({tests}) AS source GROUP BY ALL
) GROUP BY ALL"""


@cache
def _file(name: str, part: str) -> str:
    """With the names of that part of the books filled in, if it is a subledger."""
    text = (Path(__file__).parent / "sql" / f"{name}.sql").read_text(encoding="utf-8")
    if own := SUBLEDGERS.get(part):
        datasets = {name: f"{own.module.lower()}_{name}" for name in _OF_A_SUBLEDGER}
        party = {"parties": f"{own.module.lower()}_{own.party}s", "id": f"{own.party.title()}ID"}
        text = Template(text).safe_substitute(datasets | party, name=part, **own._asdict())
    return re.sub(r"(?m)^\s*--.*\n", "", text).strip()


class Queries:
    """`subledgers` are those that are compared with the ledger."""

    def __init__(self, request: StatementRequest, subledgers: Sequence[str]) -> None:
        self._request, self._form = request, request.form
        parts = [_file(name, self._form.part) for name in self._form.files]
        if subledgers and self._form.is_aging:
            parts.append(_file("control_accounts", self._form.part))
        elif subledgers:
            parts[1:1] = _subledger_tables(subledgers)
        self._has_findings, self._text = bool(subledgers), ",\n".join(parts)
        self.labels = [*self._form.labels, *DOCUMENT_LABELS * (request.by == "document")]
        self.by = None if request.by == "document" else request.by

    def tables(self, frames: Sequence[Frame] = (), in_scope: str = "TRUE") -> str:
        rows = [(n, *(getattr(f, name) for name in _FRAME_COLUMNS)) for n, f in enumerate(frames)]
        ledgers = [(n, ledger) for n, frame in enumerate(frames) for ledger in frame.ledgers]
        by = PARTS.get(self.by or "", "NULL::VARCHAR")
        own = Template(self._text).substitute(by=by, in_scope=in_scope)
        return (
            f"{values('frames', ('frame', *_FRAME_COLUMNS), rows)},\n"
            f"{values('frame_ledgers', ('frame', 'LedgerID'), ledgers)},\n{own}"
        )

    def worked(self, in_scope: str) -> str:
        """The tie-outs, totals, unknown types and lines together, so that they share their work."""
        tests = "SELECT *, FALSE AS is_finding FROM tests"
        tests += " UNION ALL SELECT *, TRUE FROM findings" * self._has_findings
        parts = [_TIE_OUTS.format(in_scope=in_scope, tests=tests)]
        if self._form.totals:
            part = "NULL::VARCHAR" if self.by == "subaccount" else "part"
            sums = ", ".join(f"sum({quoted(n)}) AS {quoted(n)}" for n in self._form.totals)
            parts.append(f"SELECT frame, {part} AS part, {sums} FROM totals GROUP BY 1, 2")
        if self._form.is_aging:
            parts.append("SELECT unknown_type FROM unknown_types")
        parts.append(
            "SELECT TRUE AS is_line, lines.*, frames.label::VARCHAR AS label, frames.is_prior "
            "FROM lines JOIN frames USING (frame) WHERE is_shown"
        )
        return " UNION ALL BY NAME ".join(f"({part})" for part in parts)

    def differences(self) -> str:
        return (
            "SELECT frame, part, subledger, AccountID, account, sum(difference) AS difference "
            f"FROM {WORKED} AS lines WHERE is_line AND NOT is_prior "
            "GROUP BY ALL HAVING sum(lines.difference) <> 0"
        )

    def rows(self, causes: str | None = None) -> str:
        """A line whose amounts are all zero is left out. `causes` is a further column's SQL."""
        form, labels = self._form, ", ".join(map(quoted, self.labels))
        amounts = {name: _summed(name, "NOT is_prior") for name in form.amounts}
        if self._request.compare:
            prior = _summed(form.amounts[-1], "is_prior")
            amounts |= {"comparison": prior, "change": f"{amounts[form.amounts[-1]]} - {prior}"}
        listed = ", ".join(f"{sql} AS {quoted(name)}" for name, sql in amounts.items())
        grouped = (
            f"SELECT coalesce(label, part) AS part, section, {labels}, {listed} "
            f"FROM {WORKED} AS lines WHERE is_line GROUP BY ALL"
        )
        columns = [f"part AS {quoted(self.by)}"] if self.by else []
        columns += [labels, *map(quoted, amounts), *([f"{causes} AS causes"] if causes else [])]
        order = ("section", "part") if self.by == "class" else ("part", "section")
        return (
            f"SELECT {', '.join(columns)} FROM ({grouped}) "
            f"WHERE {' OR '.join(f'{quoted(name)} <> 0' for name in amounts)} "
            f"ORDER BY {', '.join(order)}, {labels}"
        )


def values(name: str, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    listed = ", ".join(
        f"({', '.join(map(literal, row))})" for row in rows or [[None] * len(columns)]
    )
    return f"{name}({', '.join(map(quoted, columns))}) AS (VALUES {listed})"


def _summed(amount: str, only: str) -> str:
    return f"coalesce(sum(lines.{quoted(amount)}) FILTER ({only}), 0)"


def _subledger_tables(names: Sequence[str]) -> list[str]:
    listed = [(section, name, *SUBLEDGERS[name]) for section, name in enumerate(names)]
    union = " UNION ALL ".join(f"FROM {name}_balances" for name in names)
    return [
        *(_file("party_balances" if SUBLEDGERS[n].party else f"{n}_balances", n) for n in names),
        values("subledgers", ("section", "subledger", *Subledger._fields), listed),
        f"subledger_balances AS ({union})",
    ]
