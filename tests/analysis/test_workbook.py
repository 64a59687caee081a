"""`format: xlsx`, read back by openpyxl, which shares no code with the writer."""

import io
import re
import tempfile
import zipfile
from datetime import datetime
from itertools import count
from types import SimpleNamespace
from urllib.parse import unquote

import openpyxl
import pytest

from askgate.caveats import WarningCode
from askgate_sql.output.workbook import book as workbook
from askgate_sql.output.workbook import pack
from askgate_sql.output.workbook.cells import QuickWorksheet
from tests.analysis.asking import add_lines, add_numbers, ask, refused
from tests.support.downloads import download


def fetched(stack, answer):
    return openpyxl.load_workbook(io.BytesIO(download(stack, answer["downloadUrl"]).content))


def parts(sheet):
    """The texts above the frozen headings, the headings, and the rows below them."""
    heading = int(sheet.freeze_panes[1:]) - 1
    top = [row[0].value for row in sheet.iter_rows(max_row=heading - 1) if row[0].value]
    names = [cell.value for cell in sheet[heading] if cell.value is not None]
    return top, names, list(sheet.iter_rows(min_row=heading + 1, max_col=len(names)))


def values(rows):
    return [[cell.value for cell in row] for row in rows]


@pytest.fixture
def cells(stack, erp, analyst):
    """The one row of a workbook that holds these expressions, and the texts above it."""
    add_numbers(erp, 1)

    def cells(*expressions):
        sql = f"SELECT {', '.join(expressions)} FROM inquiry"
        top, _, (row,) = parts(
            fetched(stack, ask(analyst, "Numbers", sql, format="xlsx"))["Answer"]
        )
        return row, top

    return cells


def test_values_are_typed_and_the_scope_and_the_caveat_stand_above_them(
    stack, erp, connect, same_process
):
    add_lines(erp)
    sql = (
        "SELECT OrderNbr, Date, Created, Agent, count(*) * 1000 AS n, sum(Total) AS total, "
        "true AS b, year(Date) AS y, sum(Qty) / 7 AS part FROM inquiry GROUP BY ALL ORDER BY 1"
    )
    client = connect(TIME_ZONE="America/Chicago")

    answer = ask(client, "Lines", sql, format="xlsx", filterExpression="Customer eq 'C0'")

    book = fetched(stack, answer)
    (title, scope, caveat), names, (first, *others) = parts(book["Answer"])
    assert (title, names) == ("Lines", answer["columns"])
    assert scope.startswith("From Lines (Customer = 'C0') · read 20")
    assert WarningCode(answer["warnings"][0]["code"]).headline in caveat
    day, local_time = map(datetime.fromisoformat, ("2025-01-15", "2025-01-15T04:00"))
    assert values([first[:8]]) == [["0000", day, local_time, None, 3000, 300, True, 2025]]
    formats = [first[place].number_format for place in (4, 5, 7, 8)]
    assert formats == ["#,##0", "#,##0.00", "0", "#,##0.000"]
    assert len(others) + 1 == answer["rowCount"] == 3
    about = dict(book["About"].values)
    assert answer["warnings"][0]["problem"] in about["Warning in detail"]
    assert (about["SQL"], about["Time zone"]) == (sql, "America/Chicago")
    assert about["Source"].startswith("Lines (Customer = 'C0'): 9 rows, read 20")
    headers = download(stack, answer["downloadUrl"]).headers
    assert headers["content-disposition"].endswith("Lines.xlsx")
    assert headers["content-type"].endswith("spreadsheetml.sheet")


def test_the_name_of_a_csv_file_says_if_it_has_warnings(stack, erp, analyst):
    add_lines(erp)

    def name(column):
        answer = ask(analyst, "Lines", f"SELECT sum({column}) FROM inquiry", format="csv")
        disposition = download(stack, answer["downloadUrl"]).headers["content-disposition"]
        assert unquote(disposition).endswith(answer["fileName"])
        return answer["fileName"]

    assert (name("Amount"), name("Total")) == ("Lines.csv", "Lines (has warnings).csv")


def test_text_stays_text(cells):
    texts = ["=1+1", "{=A1}", "@x", "-5", "007", "1e5", " a ", "2026-01-01", "mailto:a@b.example"]
    texts += ["<r><t>a</t></r>", "<r>&</r>", "a\nb", "#N/A", "😀"]

    row, _ = cells(*(f"'{text}' AS \"={n}\"" for n, text in enumerate(texts)), "[1.50, 2]")

    assert [cell.value for cell in row] == [*texts, "[1.50,2.00]"]
    assert {cell.data_type for cell in (*row, *row[0].parent[row[0].row - 1])} == {"s"}


def test_the_quick_way_to_write_cells_gives_the_librarys_bytes(stack, erp, analyst, monkeypatch):
    add_numbers(erp, 1)
    codes = [*range(1, 0x100), 0x2003, 0x3000, 0xFFFE, 0xFFFF, 0x1F600]
    sql = (
        "SELECT chr(c) || 'a', 'a' || chr(c), 'a' || chr(c) || 'x0041_', '', c * -1.01, Amount, "
        f"DATE '2026-01-01' + c FROM inquiry, unnest({codes}) codes(c) ORDER BY c"
    )

    def sheet():
        file = download(stack, ask(analyst, "Numbers", sql, format="xlsx")["downloadUrl"])
        xml = zipfile.ZipFile(io.BytesIO(file.content)).read("xl/worksheets/sheet1.xml")
        return re.sub(rb"read [\d: -]+", b"", xml)

    quick = sheet()
    monkeypatch.delattr(QuickWorksheet, "_write_cell")

    assert quick == sheet()


def test_a_number_that_excel_would_round_stays_text_and_the_file_says_so(cells):
    held = [
        "9999999999999.99",
        "-0.07",
        "999999999999999",
        "10000000000000000",
        "8.2300000000000000",
    ]
    too_long = ["99999999999999.99", "1234567890123456", "-0.1234567890123456"]

    row, top = cells(*held, *(f"{number} AS long{n}" for n, number in enumerate(too_long)))

    assert [cell.value for cell in row] == [*map(float, held), *too_long]
    assert top[-1].startswith("Warning: Some numbers in long0, long1, long2 have more digits")


def test_large_amounts_are_shown_in_cents_and_prices_in_full(stack, erp, analyst):
    add_lines(erp)
    sql = "SELECT min(Amount) * 100.0001 AS large, min(Amount) * 0.001 AS price FROM inquiry"

    *_, (row,) = parts(fetched(stack, ask(analyst, "Lines", sql, format="xlsx"))["Answer"])

    shown = [(cell.value, cell.number_format) for cell in row]
    assert shown == [(1010.00101, "#,##0.00"), (0.0101, "#,##0.0000")]


def test_the_first_days_of_1900_are_not_shifted(cells):
    days = ["1900-01-01", "1900-02-28", "1900-03-01", "9999-12-30"]

    row, _ = cells(*(f"DATE '{day}'" for day in days))

    assert [cell.value for cell in row] == list(map(datetime.fromisoformat, days))


def test_the_last_moment_of_a_day_stays_in_that_day(cells):
    (cell,), _ = cells("TIMESTAMP '2025-12-31 23:59:59.999999'")

    assert cell.value == datetime.fromisoformat("2025-12-31T23:59:59.999")
    assert cell.number_format.endswith("ss.000")


def test_an_empty_answer_has_its_headings(stack, erp, analyst):
    add_numbers(erp, 1)

    answer = ask(analyst, "Numbers", "FROM inquiry WHERE ID > 1", format="xlsx")

    assert parts(fetched(stack, answer)["Answer"])[1:] == (["ID", "Amount"], [])


@pytest.mark.parametrize(
    ("value", "limits", "cause"),
    [
        ("DATE '1899-12-31'", {}, "of x is 1899-12-31"),
        ("DATE '12000-01-01'", {}, "from 1900 to 9999"),
        ("repeat('a', 32768)", {}, "32,767 characters"),
        ("repeat('😀', 16384)", {}, "32,767 characters"),
        ("ID", {"MAX_ROWS": 1}, "has 2 rows"),
        ("ID, ID", {"MAX_COLUMNS": 1}, "2 columns"),
        ("ID, ID", {"MAX_CELLS": 3}, "4 cells"),
    ],
)
def test_what_excel_cannot_hold_is_refused(erp, analyst, monkeypatch, value, limits, cause):
    add_numbers(erp, 2)
    for name, limit in limits.items():
        monkeypatch.setattr(workbook, name, limit)

    refusal = refused(analyst, "Numbers", f"SELECT {value} AS x FROM inquiry", format="xlsx")

    assert (refusal["error"], refusal["queryRan"]) == ("result_too_large", True)
    assert cause in refusal["problem"]
    assert "format csv" in refusal["actionRequired"]


def test_a_workbook_that_would_be_late_is_refused_early_and_leaves_no_file(
    erp, analyst, monkeypatch, tmp_path
):
    add_numbers(erp, 100)
    clock = count()
    monkeypatch.setattr(workbook, "clock", SimpleNamespace(monotonic=lambda: next(clock)))
    monkeypatch.setattr(workbook, "_CELLS_BETWEEN_CHECKS", 2)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    refusal = refused(analyst, "Numbers", "FROM inquiry", format="xlsx")

    assert "200 cells cannot be written in the time" in refusal["problem"]
    assert next(clock) < 5
    assert not list(tmp_path.iterdir())


def test_after_a_long_scan_the_workbook_gets_a_call_of_its_own(stack, erp, analyst, monkeypatch):
    add_numbers(erp, 3)

    def out_of_time(*_):
        raise workbook.TooSlow(6, seconds_needed=5)

    with monkeypatch.context() as patch:
        patch.setattr(pack, "workbook", out_of_time)
        progress = ask(analyst, "Numbers", "FROM inquiry", format="xlsx")
    answer = ask(analyst, "Numbers", "FROM inquiry", format="xlsx", cursor=progress["nextCursor"])

    assert (progress["complete"], answer["complete"]) == (False, True)
    assert len(parts(fetched(stack, answer)["Answer"])[2]) == 3
