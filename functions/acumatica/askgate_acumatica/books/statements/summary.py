"""A statement's tie-outs and totals, from the rows of `queries.SUMMARY`."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from operator import itemgetter
from typing import Any

from askgate.caveats import Caveat, WarningCode
from askgate.codes import Code
from askgate.errors import Refusal
from askgate_acumatica.books.statements.scope import Frame, Record, Scope

_LEDGER_CAUSES = (
    "the user cannot see some accounts, subaccounts or branches; the YTD net income account was "
    "not found, and ACUMATICA_NET_INCOME_ACCOUNT must name it; or the accounts' history "
    "in Acumatica is damaged"
)
_AGING_CAUSES = (
    "the user cannot see some documents, customers or vendors; a type of document has another "
    "sign than the model gives it; documents were migrated or revalued; or the balances need "
    "recalculating in Acumatica"
)
_UNBALANCED_BRANCH = "It agrees for all branches together, so this branch does not balance alone."
_SEE_RECONCILIATION = "The reconciliation statement lists the entries that explain it."


@dataclass(frozen=True)
class Summary:
    """All that is known of a statement before its rows."""

    scope: Scope
    rows: Sequence[Record]

    def refuse_unknown_types(self) -> None:
        if types := sorted(row["unknown_type"] for row in self.rows if row.get("unknown_type")):
            dataset = f"{self.scope.request.statement[:2]}_documents"
            raise Refusal(
                Code.UNKNOWN_DOCUMENT_TYPE,
                f"askgate does not know whether documents of the type {', '.join(types)} add to "
                "what is owed or take from it, and does not guess.",
                f"Tell the user. The administrator can declare it in the model, as {dataset}.sign.",
                ran=True,
                documentTypes=types,
            )

    def tie_outs(self) -> list[dict[str, Any]]:
        """Those of single periods within the range are listed only where a proof fails."""
        tests, listed = (row for row in self.rows if row["name"]), []
        for row in sorted(tests, key=itemgetter("frame", "is_finding", "name")):
            frame, tie_out = self._frame(row), self._tie_out(row)
            is_main = frame.is_whole or frame.kind == "today"
            if frame.kind != "budget" and (is_main or has_failed(tie_out)):
                listed.append(tie_out)
        return listed

    def warnings(self) -> Iterator[Caveat]:
        causes = _AGING_CAUSES if self.scope.request.form.is_aging else _LEDGER_CAUSES
        if failed := list(filter(has_failed, self.tie_outs())):
            listed = " ".join(f"{t['name']}: {t['left']} against {t['right']}." for t in failed[:5])
            yield Caveat(
                WarningCode.TIE_OUT,
                f"The books were read twice, and these tests still fail. {listed}",
                f"Tell the user that these figures are not proven. Likely causes: {causes}.",
                proven=True,
            )
        budget = self.scope.budget
        if budget and not any(self._frame(row).is_prior for row in self._sums()):
            problem = f"The ledger {budget['code']} has no budget for these periods and branches."
            remedy = "Tell the user, and do not report `change` as a variance."
            yield Caveat(WarningCode.NOT_CHECKED, problem, remedy)

    def totals(self) -> dict[str, Any]:
        request = self.scope.request
        if not request.form.totals:
            return {}
        whole = [row for row in self._sums() if self._frame(row).is_whole]
        facts: dict[str, Any] = {"totals": self._totals(whole)}
        if request.by in ("branch", "class", "period"):
            parts = defaultdict(list)
            for row in (row for row in self._sums() if self._frame(row).is_shown):
                parts[self._frame(row).label or row["part"]].append(row)
            facts["subtotals"] = [
                {request.by: name, **totals}
                for name in sorted(parts, key=str)
                if _has_amounts(totals := self._totals(parts[name]))
            ]
        return facts

    def _totals(self, rows: Sequence[Record]) -> dict[str, Any]:
        names = self.scope.request.form.totals
        now, prior = dict.fromkeys(names, Decimal()), dict.fromkeys(names, Decimal())
        for row in rows:
            side = prior if self._frame(row).is_prior else now
            for name in names:
                side[name] += row[name] or 0
        if not self.scope.request.compare:
            return now
        return {**now, "comparison": prior, "change": {n: now[n] - prior[n] for n in names}}

    def _sums(self) -> list[Record]:
        return [row for row in self.rows if row["frame"] is not None and not row["name"]]

    def _frame(self, row: Record) -> Frame:
        return self.scope.frames[int(row["frame"])]

    def _tie_out(self, row: Record) -> dict[str, Any]:
        name = f"{row['name']} ({self._frame(row).time})" if row["frame"] else row["name"]
        tie_out = {"name": name, "left": row["lhs"], "right": row["rhs"], "agrees": row["agrees"]}
        if row["agrees"]:
            return tie_out
        # Their differences may cancel out, so that the two sides look equal.
        tie_out |= {"itemsThatDiffer": row["items"]} if row["items"] else {}
        if row["is_finding"] or row["agrees_in_all"]:
            tie_out |= {"finding": True, "difference": row["rhs"] - row["lhs"]}
            if not row["is_finding"]:
                tie_out["note"] = _UNBALANCED_BRANCH
            elif self.scope.request.form.is_aging:
                tie_out["note"] = _SEE_RECONCILIATION
        return tie_out


def has_failed(tie_out: Record) -> bool:
    """Whether it is a proof of the reading, and fails."""
    return not (tie_out["agrees"] or tie_out.get("finding"))


def _has_amounts(totals: Record) -> bool:
    return any(_has_amounts(v) if isinstance(v, dict) else v for v in totals.values())
