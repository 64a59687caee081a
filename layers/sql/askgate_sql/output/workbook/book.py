"""Writing a whole workbook within the time of one call."""

import io
from collections.abc import Sequence
from tempfile import TemporaryDirectory

import xlsxwriter

from askgate import clock
from askgate.codes import Code
from askgate.deadline import Deadline
from askgate.errors import Refusal
from askgate_sql.output.workbook.about import add_about
from askgate_sql.output.workbook.cells import USE_CSV, Formats, past_limit
from askgate_sql.output.workbook.pages import Page
from askgate_sql.output.workbook.sheet import Sheet

# Excel's own limits, less some rows for the title, the headings and the totals.
MAX_ROWS = 1_048_000
MAX_COLUMNS = 16_384
# No call writes this many, so there is no use in starting.
MAX_CELLS = 5_000_000
# Of the time that is left. The rest is for packing the file and storing it.
_WRITING_SHARE = 0.8
_CELLS_BETWEEN_CHECKS = 10_000
# A shorter trial says too little about the speed.
_TRIAL_SECONDS = 1


class TooSlow(Refusal):
    """A workbook that would not be finished before the call's deadline."""

    def __init__(self, cells: int, seconds_needed: float) -> None:
        super().__init__(
            Code.RESULT_TOO_LARGE,
            f"A workbook of {cells:,} cells cannot be written in the time of one call.",
            f"{USE_CSV}, or select fewer rows or columns.",
            ran=True,
        )
        self._seconds_needed = seconds_needed

    def could_finish_in(self, seconds: float) -> bool:
        return self._seconds_needed < seconds * _WRITING_SHARE


def refuse_unless_it_fits(sheets: Sequence[Sheet]) -> None:
    """It needs only the sizes of the sheets, and not yet their rows."""
    for rows in (sheet.rows for sheet in sheets):
        if rows.count > MAX_ROWS or len(rows.columns) > MAX_COLUMNS:
            raise past_limit(
                f"The answer has {rows.count:,} rows and {len(rows.columns):,} columns, "
                f"and a sheet holds {MAX_ROWS:,} and {MAX_COLUMNS:,}.",
                "select fewer",
            )
    if _cells(sheets) > MAX_CELLS:
        problem = (
            f"The workbook would have {_cells(sheets):,} cells, and {MAX_CELLS:,} is the most."
        )
        raise past_limit(problem, "select fewer rows or columns")


def _cells(sheets: Sequence[Sheet]) -> int:
    return sum(sheet.rows.count * len(sheet.rows.columns) for sheet in sheets)


def workbook(title: str, sheets: Sequence[Sheet], deadline: Deadline) -> bytes:
    refuse_unless_it_fits(sheets)
    file, pace = io.BytesIO(), _Pace(_cells(sheets), deadline)
    # Rows pass through files, which must not outlast the call even if it is refused.
    with TemporaryDirectory() as folder:
        book = xlsxwriter.Workbook(file, {"constant_memory": True, "tmpdir": folder})
        book.set_properties({"title": title})
        formats = Formats(book)
        try:
            pages = [Page(book, formats, sheet) for sheet in sheets]
            for page in pages:
                page.fill(title if len(sheets) > 1 else "", pace.count)
            add_about(book, title, pages)
        except Refusal:
            for unfinished in book.worksheets():
                unfinished.row_data_fh.close()
            raise
        book.close()
    return file.getvalue()


class _Pace:
    """Refuses as soon as the speed so far shows that the rest would be late."""

    def __init__(self, cells: int, deadline: Deadline) -> None:
        self._cells, self._deadline = cells, deadline.share(_WRITING_SHARE)
        self._started, self._written, self._checked = clock.monotonic(), 0, 0

    def count(self, cells: int) -> None:
        self._written += cells
        if self._written - self._checked < _CELLS_BETWEEN_CHECKS:
            return
        self._checked, spent = self._written, clock.monotonic() - self._started
        needed = spent * (self._cells / self._written - 1) if spent > _TRIAL_SECONDS else 0
        if needed >= self._deadline.remaining:
            raise TooSlow(self._cells, spent + needed)
