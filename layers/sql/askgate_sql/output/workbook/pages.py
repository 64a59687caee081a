"""One answer on its sheet: a title, its scope and caveats, frozen headings, and its lines."""

import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from itertools import accumulate, chain, islice
from math import ceil
from typing import Any

from askgate import exactjson
from askgate_sql.output.workbook.cells import ColumnCells, Formats, QuickWorksheet, excel_holds
from askgate_sql.output.workbook.lines import Label, Lines, Style
from askgate_sql.output.workbook.sheet import Sheet

WARNING_FILL, WARNING_COLOUR = "#FFF3D6", "#E59400"
_SAMPLE_ROWS = 200
# Widths are in characters, and heights in points.
_NARROWEST, _WIDEST, _DEFAULT_WIDTH, _TEXT_WIDTH, _PORTRAIT_WIDTH = 10, 50, 9, 80, 100
_LINE_HEIGHT, _GAP_HEIGHT, _MAX_HEIGHT = 15, 6, 409
# What is frozen must leave room for the rows.
_MAX_SCOPE_CHARS = 400
_MANY_DIGITS = re.compile(rb"[\d.]{16}")
_TITLE: Mapping[str, object] = {"bold": True, "font_size": 14}
_SCOPE: Mapping[str, object] = {"font_color": "#595959"}
_CAVEAT: Mapping[str, object] = {"bg_color": WARNING_FILL, "font_color": "#7A4A00", "bold": True}


class Page:
    """`long_numbers` is a caveat about numbers that must stay text, if there are any."""

    def __init__(self, book: Any, formats: Formats, sheet: Sheet) -> None:
        self.sheet, self._book, self._lines = sheet, book, Lines(sheet)
        self._page = book.add_worksheet(sheet.name, QuickWorksheet)
        first = islice(self._lines, _SAMPLE_ROWS)
        sample = [
            cells
            for style, cells in (*first, *self._lines.totals())
            if style not in (Style.SECTION, Style.GAP)
        ]
        self._columns = [
            ColumnCells(sheet, name, [cells[place] for cells in sample], formats)
            for place, name in enumerate(self._lines.columns)
        ]
        self._headings = list(map(sheet.heading, self._lines.columns))
        self._widths = [
            min(_WIDEST, max(_NARROWEST, column.chars * 1.15 + 2, len(text) * 1.15 + 4))
            for column, text in zip(self._columns, self._headings, strict=True)
        ]
        self._make_room_for_labels(sample)
        self.long_numbers = self._long_numbers()

    def fill(self, book_title: str, count_cells: Callable[[int], None]) -> None:
        page, columns = self._page, self._columns
        for place, width in enumerate(self._widths):
            page.set_column(place, place, width)
        row = self._write_top(book_title)
        self._write_headings(row)
        for style, cells in self._lines:
            row += 1
            if style is Style.GAP:
                page.set_row(row, _GAP_HEIGHT)
                columns[0].write(page, row, 0, None, style)
            for place, value in enumerate(cells):
                columns[place].write(page, row, place, value, style)
            count_cells(len(cells))

    def _write_top(self, book_title: str) -> int:
        """Returns the row of the headings."""
        page, sheet = self._page, self.sheet
        scope = " · ".join(filter(None, (book_title, sheet.scope())))
        if not sheet.is_defined:
            scope += " The SQL on the sheet About may narrow it further."
        if len(scope) > _MAX_SCOPE_CHARS:
            scope = f"{scope[:_MAX_SCOPE_CHARS]}… The sheet About has the rest."
        caveats = list(sheet.caveats())
        if self.long_numbers:
            caveats.append(f"Warning: {self.long_numbers}")
        # The text takes enough columns to be read, also beyond a narrow table.
        ends = list(accumulate([*self._widths, *[_DEFAULT_WIDTH] * _TEXT_WIDTH]))
        last = next(place for place, end in enumerate(ends) if place and end >= _TEXT_WIDTH)
        if sum(self._widths) <= 1.5 * _TEXT_WIDTH:
            last = max(last, len(self._widths) - 1)
        texts = [(sheet.title, _TITLE), (scope, _SCOPE), *((each, _CAVEAT) for each in caveats)]
        for row, (text, look) in enumerate(texts):
            style = self._book.add_format(
                {**look, "text_wrap": True, "valign": "top", "num_format": "@"}
            )
            scale = 1.4 if look is _TITLE else 1
            page.set_row(row, scale * height_of(text, ends[last] / scale))
            page.merge_range(row, 0, row, last, "", style)
            page.write_string(row, 0, text, style)
        if caveats:
            page.set_tab_color(WARNING_COLOUR)
        set_up_page(page, is_wide=sum(self._widths) > _PORTRAIT_WIDTH)
        return len(texts) + 1

    def _write_headings(self, row: int) -> None:
        page = self._page
        look = {"bold": True, "bottom": 1, "bg_color": "#EEF1F5", "num_format": "@"}
        # The indent keeps a heading clear of its filter's button.
        left, right = map(self._book.add_format, (look, {**look, "align": "right", "indent": 2}))
        for place, (column, text) in enumerate(zip(self._columns, self._headings, strict=True)):
            page.write_string(row, place, text, right if column.is_figure else left)
        page.freeze_panes(row + 1, 0)
        page.repeat_rows(row)
        if not self._lines.has_sections:
            page.autofilter(row, 0, row + self.sheet.rows.count, len(self._columns) - 1)

    def _make_room_for_labels(self, sample: list[Any]) -> None:
        """A total's label runs on only into empty cells."""
        for cells in sample:
            for place, value in enumerate(cells):
                if type(value) is Label and cells[place + 1 : place + 2] != [None]:
                    self._widths[place] = max(self._widths[place], len(value) * 1.15 + 2)

    def _long_numbers(self) -> str:
        """Found beforehand, since the caveat stands above the rows."""
        rows = self.sheet.rows
        suspects = (exactjson.loads(line) for line in rows.lines() if _MANY_DIGITS.search(line))
        named = [zip(self._lines.columns, cells, strict=True) for _, cells in self._lines.totals()]
        names = {
            name: None
            for pairs in chain((zip(rows.columns, cells, strict=True) for cells in suspects), named)
            for name, value in pairs
            if type(value) in (Decimal, int) and not excel_holds(Decimal(value))
        }
        if not names:
            return ""
        return (
            f"Some numbers in {', '.join(names)} have more digits than Excel holds. They are text, "
            "which SUM leaves out."
        )


def height_of(text: str, width: float) -> float:
    """Excel fits no merged row to its text."""
    lines = sum(ceil(len(line) / width) or 1 for line in text.splitlines())
    return min(_MAX_HEIGHT, lines * _LINE_HEIGHT + 1)


def set_up_page(page: Any, is_wide: bool) -> None:
    page.hide_gridlines(2)
    page.fit_to_pages(1, 0)
    page.set_footer("&L&A&RPage &P of &N")
    if is_wide:
        page.set_landscape()
