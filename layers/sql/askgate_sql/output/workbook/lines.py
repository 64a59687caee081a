"""The lines under a sheet's headings: its rows, with a statement's sections and any totals."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from itertools import chain
from typing import Any

from askgate import exactjson
from askgate_sql.engine.notes import FIGURES
from askgate_sql.output.wording import STATEMENTS, Layout, as_heading
from askgate_sql.output.workbook.sheet import Sheet

_TYPE, _AMOUNT = "type", "amount"


class Style(Enum):
    """A GAP keeps Excel from sorting the totals in among the rows."""

    ROW = auto()
    SECTION = auto()
    SUBTOTAL = auto()
    TOTAL = auto()
    CLOSING = auto()
    GAP = auto()


Line = tuple[Style, Sequence[Any]]
_Totals = Sequence[Mapping[str, Any]]


class Lines:
    """Every total is the answer's own, and so is a value and no formula."""

    def __init__(self, sheet: Sheet) -> None:
        self._rows, facts = sheet.rows, sheet.facts
        self._layout = STATEMENTS.get(facts.get("statement", ""), Layout(""))
        self.has_sections = bool(self._layout.sections) and _TYPE in self._rows.columns
        self.columns = [c for c in self._rows.columns if not (self.has_sections and c == _TYPE)]
        totals = facts.get("totals", [])
        self._totals: _Totals = totals if isinstance(totals, list) else [totals]
        self._subtotals: _Totals = facts.get("subtotals", [])
        self._label = "Total, with those not listed" if "topN" in facts else "Total"

    def __iter__(self) -> Iterator[Line]:
        if self.has_sections:
            yield from self._sections()
            return
        for line in self._rows.lines():
            yield Style.ROW, exactjson.loads(line)
        if totals := self.totals():
            yield Style.GAP, ()
            yield from totals

    def totals(self) -> list[Line]:
        if self.has_sections:
            keys = [*(each.total for each in self._layout.sections), self._layout.closing]
            totals = (self._of(self._totals, key, "", Style.TOTAL) for key in keys if key)
            return list(chain(*totals))
        parts = (self._total(each, "Subtotal", Style.SUBTOTAL) for each in self._subtotals)
        wholes = (self._total(each, self._label, Style.TOTAL) for each in self._totals)
        return list(chain(*parts, *wholes))

    def _sections(self) -> Iterator[Line]:
        """A statement by branch, period or class has that column first, and a subtotal for each."""
        sections, closing, by = self._layout.sections, self._layout.closing, self.columns[0]
        by_type = {section.type: section for section in sections}
        for section in sections:
            groups = defaultdict(list)
            for record in self._rows.records():
                if by_type.get(record[_TYPE], sections[-1]) is section:
                    groups[record[by] if self._subtotals else None].append(record)
            yield Style.SECTION, [section.heading]
            for value, records in groups.items():
                yield from ((Style.ROW, [each[name] for name in self.columns]) for each in records)
                own = [each for each in self._subtotals if each[by] == value]
                yield from self._of(own, section.total, "Subtotal", Style.SUBTOTAL)
            label = f"Total {section.heading.lower()}"
            style = Style.TOTAL if closing else Style.CLOSING
            yield from self._of(self._totals, section.total, label, style)
            yield Style.GAP, ()
        if closing:
            parts = [] if by == "class" else self._subtotals
            yield from self._of(parts, closing, as_heading(closing), Style.SUBTOTAL)
            yield from self._of(self._totals, closing, as_heading(closing), Style.CLOSING)

    def _of(self, totals: _Totals, key: str, label: str, style: Style) -> Iterator[Line]:
        """A statement's totals of a comparison are under that column's name."""
        for total in totals:
            inner = {n: each.get(key) for n, each in total.items() if isinstance(each, Mapping)}
            yield from self._total({**total, **inner, _AMOUNT: total.get(key)}, label, style)

    def _total(self, total: Mapping[str, Any], label: str, style: Style) -> Iterator[Line]:
        """The label takes the first column that the total lacks. With none, it repeats a row."""
        notes = self._rows.notes
        if free := [n for n in self.columns if n not in total and notes[n].shows not in FIGURES]:
            plain = {name: each for name, each in total.items() if not isinstance(each, Mapping)}
            yield style, [Label(label) if n == free[0] else plain.get(n) for n in self.columns]


class Label(str):
    """Text of our own in a column that may hold dates."""
