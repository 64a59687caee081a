"""Values as Excel's cells, each with a format that suits its column."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

from xlsxwriter import utility, worksheet

from askgate import exactjson
from askgate.codes import Code
from askgate.errors import Refusal
from askgate.odata.types import Kind
from askgate_sql.engine.notes import FIGURES, Shows
from askgate_sql.output.workbook.lines import Label, Style
from askgate_sql.output.workbook.sheet import Sheet

MAX_CELL_CHARS = 32_767
USE_CSV = "Ask for format csv instead"
_MAX_DIGITS, _MAX_DECIMALS = 15, 30
# Excel counts a 29 February 1900, which never was.
_DAY_ZERO, _FIRST_DAY, _AFTER_FALSE_LEAP_DAY = (
    datetime.fromisoformat(day) for day in ("1899-12-30", "1900-01-01", "1900-03-01")
)
_DAY = timedelta(days=1)
# Text that the library would write as it is: nothing to escape, and no space at either end.
_PLAIN_TEXT = re.compile(r'(?!\s)[^\x00-\x1f"&<>_\ufffe\uffff]*(?<!\s)')
_LOOKS: Mapping[Style, Mapping[str, object]] = {
    Style.SECTION: {"bold": True},
    Style.SUBTOTAL: {"italic": True, "top": 4},
    Style.TOTAL: {"bold": True, "top": 1},
    Style.CLOSING: {"bold": True, "top": 1, "bottom": 6},
}
# Marked as text, a code keeps its zeros even when someone edits its cell.
_TEXT = "@"
_DATE, _TIME = "yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"


class QuickWorksheet(worksheet.Worksheet):  # type: ignore[misc]
    """Writes the commonest cells as the library does, which nearly halves a workbook's time.

    The library escapes even a cell's address and style. A test compares the two byte for byte.
    """

    def _write_cell(self, row: int, col: int, cell: Any) -> None:
        if type(cell) is worksheet.CellNumberTuple:
            rest = f"><v>{cell.number:.16G}</v>"
        elif type(cell) is worksheet.CellStringTuple and _PLAIN_TEXT.fullmatch(cell.string):
            rest = f' t="inlineStr"><is><t>{cell.string}</t></is>'
        else:
            super()._write_cell(row, col, cell)
            return
        address, style = utility.xl_rowcol_to_cell_fast(row, col), cell.format._get_xf_index()
        self.fh.write(f'<c r="{address}" s="{style}"{rest}</c>')


class Formats:
    """A workbook's formats, each made once."""

    def __init__(self, book: Any) -> None:
        def made(style: Style, pattern: str, is_figure: bool) -> Any:
            place = {"align": "right" if is_figure else "left", "indent": int(is_figure)}
            return book.add_format({"num_format": pattern, **place, **_LOOKS.get(style, {})})

        self.of = cache(made)


class ColumnCells:
    """Writes one column. Its first values, in `sample`, decide how all are shown."""

    def __init__(self, sheet: Sheet, name: str, sample: Sequence[Any], formats: Formats) -> None:
        notes = sheet.rows.notes[name]
        self._name, self._format, self._zone = name, formats.of, ZoneInfo(sheet.time_zone)
        self._is_moment = notes.kind in (Kind.DATE, Kind.DATETIME)
        self.is_figure = notes.shows in FIGURES
        numbers = [Decimal(value) for value in sample if type(value) in (Decimal, int)]
        self._is_rounded = name in sheet.facts.get("approximateColumns", ()) or (
            notes.shows is Shows.MONEY and _has_fractions_of_cents(numbers)
        )
        self._decimals = max([2 * (notes.shows is Shows.MONEY), *map(self._needed, numbers)])
        values = [each for each in sample if each is not None and type(each) is not Label]
        self.chars = max([0, *map(self._length, values)])

    def write(self, page: Any, row: int, column: int, value: Any, style: Style) -> None:
        kind = type(value)
        if kind is Decimal or kind is int:
            self._write_number(page, row, column, Decimal(value), style)
        elif kind is str and self._is_moment:
            self._write_moment(page, row, column, value, style)
        elif kind is bool:
            page.write_boolean(row, column, value, self._format(style, "General", False))
        elif value is not None:
            text = value if isinstance(value, str) else exactjson.dumps(value)
            # Excel counts in UTF-16, where a character may take two places.
            if (
                len(text) * 2 > MAX_CELL_CHARS
                and len(text.encode("utf-16-le")) > 2 * MAX_CELL_CHARS
            ):
                raise past_limit(
                    f"A value of {self._name} is longer than the {MAX_CELL_CHARS:,} characters "
                    "that a cell of Excel holds.",
                    "shorten it with left()",
                )
            page.write_string(row, column, text, self._format(style, _TEXT, self.is_figure))
        elif style is not Style.ROW:
            page.write_blank(row, column, None, self._format(style, _TEXT, False))

    def _needed(self, number: Decimal) -> int:
        """The decimals that show all of an exact number, and three digits of a rounded one."""
        needed = _decimals_in(number)
        return min(needed, max(2, 2 - number.adjusted())) if self._is_rounded else needed

    def _length(self, value: Any) -> int:
        if type(value) in (Decimal, int):
            return len(f"{Decimal(value):,.{self._decimals}f}") + 1
        return len(str(value))

    def _write_number(
        self, page: Any, row: int, column: int, number: Decimal, style: Style
    ) -> None:
        text = format(number, "f")
        if len(text) > _MAX_DIGITS and not excel_holds(number):
            page.write_string(row, column, text, self._format(style, _TEXT, True))
            return
        decimals = self._decimals
        if len(text.partition(".")[2]) > decimals:
            decimals = max(decimals, self._needed(number))
        look = self._format(style, _pattern(self.is_figure, decimals), self.is_figure)
        # The library writes 16 digits, which of a float would include its error.
        page.write_number(row, column, number, look)

    def _write_moment(self, page: Any, row: int, column: int, text: str, style: Style) -> None:
        """The library would write 1900-01-01, which systems use for "never", as a time of day."""
        try:
            moment = datetime.fromisoformat(text)
            if moment.tzinfo:
                moment = moment.astimezone(self._zone).replace(tzinfo=None)
        except (ValueError, OverflowError):  # It is before the year 1, or after 9999.
            moment = None
        if moment is None or moment < _FIRST_DAY:
            raise past_limit(
                f"A value of {self._name} is {text}, and Excel holds dates from 1900 to 9999.",
                f"select {self._name}::VARCHAR",
            )
        pattern = _TIME if "T" in text else _DATE
        # Excel rounds to what it shows, which would move 23:59:59.999 to the next day.
        if moment.microsecond:
            moment -= timedelta(microseconds=moment.microsecond % 1000)
            pattern = f"{_TIME}.000"
        serial = (moment - _DAY_ZERO) / _DAY - (moment < _AFTER_FALSE_LEAP_DAY)
        page.write_number(row, column, serial, self._format(style, pattern, False))


def _has_fractions_of_cents(amounts: Sequence[Decimal]) -> bool:
    """As converted amounts have. Prices are small, and some currencies have three decimals."""
    is_large = any(abs(each) >= 1000 for each in amounts)
    return is_large and any(_decimals_in(each) > 3 for each in amounts)


def _decimals_in(number: Decimal) -> int:
    return len(format(number, "f").partition(".")[2].rstrip("0"))


@cache
def _pattern(is_figure: bool, decimals: int) -> str:
    """A label may be a year or an id, which takes no separators."""
    whole = "#,##0" if is_figure else "0"
    return f"{whole}.{'0' * min(decimals, _MAX_DECIMALS)}" if decimals else whole


def excel_holds(number: Decimal) -> bool:
    whole, _, decimals = format(number, "f").lstrip("-").partition(".")
    digits = (whole + decimals).strip("0")
    return len(digits) <= _MAX_DIGITS and max(len(whole), len(decimals)) <= _MAX_DECIMALS


def past_limit(problem: str, remedy: str) -> Refusal:
    return Refusal(Code.RESULT_TOO_LARGE, problem, f"{USE_CSV}, or {remedy}.", ran=True)
