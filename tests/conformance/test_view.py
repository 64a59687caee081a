"""The view in Chromium, with the results that the real handler gives.

With SCREENSHOTS set to a folder, each test leaves there a picture of what it showed last.
"""

import json
import os
import re
from datetime import date, timedelta
from pathlib import Path

import pytest

from askgate.caveats import WarningCode
from askgate.codes import Code
from askgate_cli.demo import analysis
from askgate_cli.demo.books import last_period
from askgate_cli.demo.gallery import Gallery
from askgate_sandbox.acumatica import Column
from askgate_sql.output.view import ANSWER_VIEW
from tests.analysis.asking import PROVABLE, add_lines, add_numbers
from tests.analysis.conftest import database as database
from tests.analysis.conftest import same_process as same_process
from tests.conformance.viewer import running_viewer
from tests.metrics.conftest import QUERY
from tests.metrics.conftest import asker as asker
from tests.metrics.conftest import toolsets as toolsets
from tests.support.acumatica import ANALYZE

CHARTS = ".bars, .lines, .figures"


@pytest.fixture(scope="module")
def viewer():
    with running_viewer() as viewer:
        yield viewer


@pytest.fixture
def show(viewer, erp, connect, request, same_process):
    """Asks, shows the result, and returns its JSON. `alter` is what a host may do to a result."""
    add_lines(erp)
    client = connect(ACUMATICA_MAX_PER_MINUTE="10000")
    (uri,) = {tool["_meta"]["ui"]["resourceUri"] for tool in client.tools() if "_meta" in tool}
    page = client.request("resources/read", {"uri": uri})["contents"][0]["text"]

    def show(sql, look=(), by=client, tool=ANALYZE, alter=lambda result: result, **arguments):
        call = {"sql": sql, **arguments} if sql else arguments
        result = by.request("tools/call", {"name": tool, "arguments": call})
        # Some hosts strip it.
        result.pop("_meta", None)
        viewer.show(page, call, alter(result), **dict(look))
        return json.loads(result["content"][0]["text"])

    yield show
    if folder := os.environ.get("SCREENSHOTS"):
        name = getattr(request.node, "callspec", None) and request.node.callspec.id
        name = name if "readme" in request.node.name else re.sub(r"\W+", "_", request.node.name)
        viewer.do("screenshot", str(Path(folder).resolve() / f"{name[:90]}.png"))


def values(columns, *rows):
    listed = ", ".join(f"({row})" for row in rows)
    return f"SELECT DISTINCT v.* FROM Lines, (VALUES {listed}) v({columns}) ORDER BY 1"


@pytest.mark.parametrize(
    ("asked", "shown"),
    [(analysis.RANKING, ".bars"), (analysis.MISLEADING, ".stack:has(.withheld) + .notice.warning")],
    ids=["answer", "warning"],
)
def test_the_pictures_of_the_readme(show, viewer, asked, shown):
    question, sql = asked

    answer = show(sql, {"question": question})
    # A busy machine needs several calls for so many rows.
    while answer.get("complete") is False:
        answer = show(sql, {"question": question}, cursor=answer["nextCursor"])

    assert viewer.each(shown)


@pytest.mark.parametrize("statement", ["income_statement"], ids=["statement"])
def test_the_statement_of_the_readme(show, viewer, connect, statement):
    controller = connect(ACUMATICA_BOOKS="*", ACUMATICA_MAX_PER_MINUTE="10000")
    asked = {"statement": statement, "periods": "2026-08", "compare": "budget"}
    look = {"question": "How did November go, against budget?"}

    answer = show(None, look, by=controller, tool="acumatica_statement", **asked)

    assert answer["dates"] == "2026-11-01..2026-11-30"
    assert viewer.each(".ties summary") == ["✓ All 3 tie-outs agree"]


@pytest.mark.parametrize("form", ["records", "table"])
def test_a_ranking_has_bars_in_proportion_from_zero(show, viewer, form):
    show(values("who, x", "'A', 300.00", "'B', 150.00", "'C', -100.00", "'D', NULL"), format=form)

    assert viewer.each(".bars .number") == ["300", "150", "-100", "\N{EN DASH}"]
    places = viewer.each(".bars rect", "[e.getAttribute('x'), e.getAttribute('width')]")
    assert places == [["25%", "75%"], ["25%", "37.5%"], ["0%", "25%"]]


def test_a_figure_keeps_every_digit(show, viewer):
    show("SELECT 12345678901234567.8900 AS total, count(*) AS n, 2026 AS year FROM Lines")

    assert viewer.each(".figures dd") == ["12,345,678,901,234,567.89", "36"]
    assert "year: 2026" in viewer.text


def add_days(erp):
    days = [(str(date(2025, 7, 1) + timedelta(n)),) for n in range(365)]
    erp.add_inquiry("Days", [Column("Date", "Date", key=1)], days)


def test_a_line_starts_from_zero_and_breaks_where_a_month_is_missing(show, viewer, erp):
    add_days(erp)
    months = "SELECT strftime(Date, '%Y-%m') AS m, count(*) AS n FROM Days"

    show(f"{months} WHERE month(Date) IN (11, 12, 1, 3) GROUP BY 1 ORDER BY 1")

    (path,) = viewer.each(".lines path", "e.getAttribute('d')")
    assert re.findall("[ML]", path) == ["M", "L", "L", "M"]
    assert viewer.each(".lines title")[0] == "2025-11: 30"
    assert "0" in viewer.each(".lines text")


def test_a_fiscal_year_runs_from_july_and_sorts_by_the_calendar(show, viewer, erp):
    add_days(erp)
    running = "sum(count(*)) OVER (ORDER BY min(Date)) AS so_far"

    show(f"SELECT monthname(Date) AS m, {running} FROM Days GROUP BY 1 ORDER BY min(Date)")

    assert viewer.each(".lines title")[::11] == ["July: 31", "June: 365"]
    heights = viewer.each(".lines circle", "[e.cx.baseVal.value, -e.cy.baseVal.value]")
    assert all(list(along) == sorted(along) for along in zip(*heights, strict=True))
    viewer.click("th button")
    assert viewer.each("td:first-child")[:3] == ["January", "February", "March"]


def test_figures_are_written_as_a_person_reads_them(show, viewer, connect):
    share = "sum(Qty) / 9 + LineNbr * 0.1 AS rounded, sum(Amount) / sum(Total) AS share"
    show(
        f"SELECT LineNbr * 2.5 AS n, {share} FROM Lines GROUP BY LineNbr ORDER BY 1",
        accept=PROVABLE,
    )
    assert viewer.each("td:first-child") == ["2.5", "5.0", "7.5"]
    assert viewer.each("tr:first-child td") == ["2.5", "1.43", "0.149"]

    show("SELECT sum(DocAmount) AS x FROM Lines WHERE Currency = 'EUR'")
    assert viewer.each(".figures dd") == ["244.80 EUR"]

    show("SELECT sum(Amount) FILTER (Amount < 0) AS x FROM Lines")
    assert viewer.each(".figures dd") == ["No amounts"]

    show("SELECT Created FROM Lines ORDER BY 1 LIMIT 1", by=connect(TIME_ZONE="Pacific/Pago_Pago"))
    assert viewer.each("td") == ["2025-01-14 23:00:00"]


def test_a_metric_has_its_total_and_last_year_beside_this(show, viewer, asker):
    asked = {"metrics": "ordered", "dates": "2026", "compare": "previous_year"}

    answer = show(None, by=asker, tool=QUERY, dimensions="orders.branch", **asked)

    total = f"{answer['totals'][0]['ordered']:,.2f}"
    assert viewer.each(".total dd")[0] == viewer.each("tfoot td")[0] == total
    assert viewer.each(".legend span") == ["2026", "2025"]
    assert len(viewer.each(".bars svg.prior")) == len(answer["results"])


def test_a_statement_has_its_sections_totals_and_tie_outs(show, viewer, connect):
    controller = connect(ACUMATICA_BOOKS="*", ACUMATICA_MAX_PER_MINUTE="10000")
    asked = {"statement": "income_statement", "periods": last_period(), "compare": "previous_year"}

    answer = show(None, by=controller, tool="acumatica_statement", **asked)

    assert viewer.each("h1") == ["Income statement"]
    labels = ["Income", "Total income", "Expenses", "Total expenses", "Net income"]
    assert viewer.each("tbody th") == labels
    totals = (answer["totals"], answer["totals"]["comparison"], answer["totals"]["change"])
    assert viewer.each(".closing td") == [f"{each['netIncome']:,.2f}" for each in totals]
    assert viewer.each(".ties summary") == [f"✓ All {len(answer['tieOuts'])} tie-outs agree"]


def test_each_series_has_a_line(show, viewer):
    month = "strftime(Date, '%Y-%m') AS month"

    show(
        f'SELECT {month}, Branch, sum(OrderTotal) FROM "SO-Orders" GROUP BY ALL ORDER BY 1',
        {"theme": "dark"},
        accept=PROVABLE,
    )

    assert sorted(viewer.each(".legend span")) == ["EAST", "GULF", "WEST"]
    assert len(viewer.each(".lines g")) == 3


def test_currencies_never_share_a_scale(show, viewer):
    total = "sum(DocAmount) AS x FROM Lines"

    show(f"SELECT {total}")
    assert viewer.each(".notice.warning h2") == [WarningCode.MIXED_CURRENCIES.headline]
    assert not viewer.each(CHARTS)

    show(f"SELECT Customer, {total} GROUP BY 1")
    assert "x may be in several currencies" in viewer.text
    assert not viewer.each(CHARTS)

    show(f"SELECT Currency, {total} GROUP BY 1 ORDER BY 1")
    assert (viewer.each(".figures dt"), viewer.each(".bars")) == (["EUR", "USD"], [])

    show("SELECT Currency, count(*) AS n FROM Lines GROUP BY 1")
    assert len(viewer.each(".bars rect")) == 2

    by_item = f"SELECT Currency, Item, {total} GROUP BY 1, 2 ORDER BY 1, 3 DESC"
    show(by_item)
    assert (viewer.each(".chart h3"), len(viewer.each(".bars"))) == (["EUR", "USD"], 2)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT Item, sum(Amount) FROM Lines GROUP BY ROLLUP (Item)",
        "SELECT 'lines', count(*) FROM Lines UNION ALL SELECT 'sales', sum(Amount) FROM Lines",
        "SELECT DISTINCT Item, LineNbr FROM Lines",
        "SELECT Item, Amount FROM Lines LIMIT 10",
    ],
    ids=["subtotals", "two units", "no measure", "repeated labels"],
)
def test_other_shapes_get_only_the_table(show, viewer, sql):
    show(sql)

    assert viewer.each("tbody tr")
    assert not viewer.each(CHARTS)


def test_a_warning_comes_first_and_marks_the_figure(show, viewer):
    (warning,) = show("SELECT sum(Total) AS total FROM Lines", {"theme": "dark"}, accept=PROVABLE)[
        "warnings"
    ]

    code, first = WarningCode(warning["code"]), viewer.each("main > *", "e.innerText")[0]
    assert first.startswith(code.headline)
    assert code.next_step in first
    assert warning["remedy"] not in viewer.text
    viewer.click(".notice summary")
    assert warning["remedy"] in viewer.text
    assert viewer.each(".doubted .figures dd")


def test_a_withheld_total_shows_why_and_neither_a_figure_nor_the_models_instructions(show, viewer):
    (warning,) = show("SELECT sum(Total) AS total FROM Lines")["warnings"]

    assert viewer.each(".withheld") == ["Withheld"]
    assert WarningCode(warning["code"]).headline in viewer.text
    assert "accept" not in viewer.text
    assert not viewer.each(f"{CHARTS}, table")


def test_no_page_of_a_cut_answer_is_charted(show, viewer, connect):
    sql = "SELECT OrderNbr, repeat('wide ', 40) AS text, avg(Amount) AS x FROM Lines GROUP BY 1"
    terse = connect(MAX_RESULT_CHARS="2000")

    pages = [show(sql, by=terse)]
    assert f"rows 1 to {pages[0]['recordsReturned']} of 12" in viewer.text
    while pages[-1]["truncated"]:
        assert not viewer.each(CHARTS)
        pages.append(show(sql, by=terse, cursor=pages[-1]["nextCursor"]))

    assert "to 12 of 12" in viewer.text
    assert "Rounded: x." in viewer.text
    assert not viewer.each(CHARTS)


def test_an_unfinished_scan_shows_its_progress_and_no_number(show, viewer, erp, connect):
    add_numbers(erp, 3000)
    erp.page_size = 200

    progress = show("SELECT sum(Amount) FROM Numbers", by=connect(ACUMATICA_MAX_PER_MINUTE="6"))

    assert progress["complete"] is False
    assert "No answer yet" in viewer.text
    assert f"{progress['rowsScanned']:,}" in viewer.text
    assert not viewer.each(f"{CHARTS}, table, progress")

    counted = json.dumps({**progress, "rowsToScan": 3000, "estimatedSecondsLeft": 180})
    viewer.do(
        "inHost", f"bridge.sendToolResult({{content: [{{type: 'text', text: {counted!r}}}]}})"
    )
    assert viewer.each("progress", "[e.value, e.max]") == [[progress["rowsScanned"], 3000]]
    assert "About 3 minutes to go" in viewer.text


def test_what_is_no_answer_does_not_look_like_an_empty_one(show, viewer):
    show("FROM Lines WHERE Amount < 0")
    assert "No rows match" in viewer.text

    def shorten(result):
        return {"content": [{"type": "text", "text": result["content"][0]["text"][:900]}]}

    show("FROM Lines", alter=shorten)
    assert "cannot be shown" in viewer.text

    show("FROM Lines", alter=lambda result: None)
    viewer.do("inHost", "bridge.sendToolCancelled({})")
    assert "cancelled" in viewer.text

    refusal = show('FROM "PR-Payroll"')
    assert viewer.each(".refusal h2") == ["No answer"]
    assert Code(refusal["error"]).next_step in viewer.text
    assert refusal["actionRequired"] not in viewer.each("main")[0]


def test_text_from_the_system_stays_text(show, viewer, erp):
    names = ["<img src=x onerror=alert(1)>", "</script><b>x", '1.10 "n5" \\', "007"]
    rows = [(n, name, "1.10") for n, name in enumerate(names)]
    erp.add_inquiry("Odd", {"ID": "Int32", "Name": "String", "Amount": "Decimal"}, rows)

    show('SELECT Name AS "<i>", Amount AS "2026", Amount AS __proto__ FROM Odd ORDER BY ID')

    assert viewer.each("td:first-child") == names
    assert viewer.each("th") == ["<i>", "2026", "__proto__"]
    assert not viewer.each("main :is(img, b, i, script)")


def test_the_keyboard_sorts_exactly_and_opens_the_sources(show, viewer, erp):
    add_numbers(erp, 3)
    sql = "SELECT 10000000000000000 + ID % 3 * 0.01 AS x FROM inquiry ORDER BY ID"
    show(sql, inquiryName="Numbers", filterExpression="ID gt 0")

    def press(*keys):
        for key in keys:
            viewer.do("press", key)
        return [cell[-1] for cell in viewer.each("td")]

    viewer.do("inHost", "document.querySelector('iframe').focus()")
    assert press("Tab", "Tab", "Enter") == ["0", "1", "2"]
    assert viewer.each("th", "e.ariaSort") == ["ascending"]
    assert press("Space") == ["2", "1", "0"]
    assert press("Enter") == ["1", "2", "0"]
    assert sql not in viewer.text
    press("Tab", "Enter")
    assert sql in viewer.text
    _, ran, rows, read = viewer.each(".source dd")
    assert (ran, rows) == ("ID gt 0", "3")
    assert read.endswith(("just now", "ago"))


def test_the_sources_say_if_records_changed_during_the_read(show, viewer):
    def changed(result):
        text = result["content"][0]["text"].replace('"readAt"', '"changedDuringRead":true,"readAt"')
        return {"content": [{"type": "text", "text": text}]}

    show("SELECT count(*) FROM Lines", alter=changed)
    viewer.click("summary")

    assert "Records changed while it was read." in viewer.text


def test_another_column_can_be_charted_and_all_rows_shown(show, viewer):
    show("SELECT Item, LineNbr, Currency, count(*) n, sum(Amount) x FROM Lines GROUP BY ALL")
    assert (viewer.each("[aria-pressed=true]"), len(viewer.each("tbody tr"))) == (["x"], 12)

    viewer.click(".choices button")
    viewer.click(".scroller + button")

    assert viewer.each(".chart h2") == ["n by Item, LineNbr, Currency"]
    assert len(viewer.each("tbody tr")) > 15


def test_it_follows_the_hosts_theme_and_fits_its_frame(show, viewer):
    show("SELECT count(*) FROM Lines")

    def paper():
        return viewer.each("body", "getComputedStyle(e).backgroundColor")[0]

    assert paper() == "rgb(255, 255, 255)"
    viewer.do("inHost", "bridge.sendHostContextChange({theme: 'dark'})")
    assert paper() == "rgb(28, 29, 32)"
    styles = {"variables": {"--color-background-primary": "light-dark(#fff, #010203)"}}
    viewer.do("inHost", f"bridge.sendHostContextChange({json.dumps({'styles': styles})})")
    assert paper() == "rgb(1, 2, 3)"
    viewer.click("summary")
    assert viewer.each("html", "e.scrollHeight - innerHeight") == [0]
    assert viewer.do("inHost", "bridge.teardownResource({})") == {}


@pytest.mark.parametrize(
    "sql",
    [
        'SELECT CustomerName, sum(OrderTotal) AS sales FROM "SO-Orders" GROUP BY 1 '
        "ORDER BY 2 DESC LIMIT 5",
        "SELECT date_trunc('month', Date) AS month, sum(OrderTotal) AS sales "
        'FROM "SO-Orders" GROUP BY 1 ORDER BY 1',
        "FROM Lines",
    ],
    ids=["bars", "lines", "wide"],
)
def test_nothing_spills_at_phone_width(show, viewer, sql):
    show(sql, {"width": 360})

    assert viewer.each("html", "e.scrollWidth - innerWidth") == [0]


def test_a_long_number_leaves_room_for_its_label(show, viewer):
    long = "'Annapolis', 12345678901234567.123456789012345678"

    show(values("who, x", long, "'B', 1"), {"width": 360})

    assert viewer.each(".bars > div", "e.clientWidth")[0] > 100


def test_the_demos_page_hosts_the_view(show, viewer, ana):
    call = {"sql": "SELECT '</script>' AS note, count(*) AS n FROM Lines"}
    result = ana.request("tools/call", {"name": ANALYZE, "arguments": call})
    asked = {"question": "How many?", "uri": "view", "arguments": call, "result": result}
    show(call["sql"])

    shown = viewer.do("textInFrameOf", Gallery({"view": ANSWER_VIEW.page()}, [asked]).html())

    assert shown == viewer.text


def test_a_file_is_opened_through_the_host_until_it_expires(show, viewer):
    answer = show("FROM Lines", format="xlsx")

    viewer.click("button")

    assert viewer.do("inHost", "opened") == [answer["downloadUrl"]]

    old = json.dumps({**answer, "expiresAt": "2020-01-01T00:00:00Z"})
    viewer.do("inHost", f"bridge.sendToolResult({{content: [{{type: 'text', text: {old!r}}}]}})")
    assert "expired" in viewer.text
    assert not viewer.each("button")
