"""The checks over shapes of SQL, asked of the engine itself."""

import pytest

from askgate.tables.schema import Basis, Meaning, Role
from askgate_sql.checks import evidence
from tests.analysis.engine import run, table

KEY = {"is_key": True}
EFFECTS = (("Invoice", Meaning.INCREASE), ("Credit Memo", Meaning.DECREASE))
STATES = (("Voided", Meaning.VOID), ("Canceled", Meaning.VOID))
TABLES = {
    "docs": table(
        {
            "Nbr": ("string", {"role": Role.DOCUMENT_NUMBER, **KEY}),
            "Type": (
                "string",
                {"role": Role.DOCUMENT_TYPE, "labels": EFFECTS, "basis": Basis.KNOWN},
            ),
            "Status": ("string", {"role": Role.STATUS, "labels": STATES}),
            "Currency": "string",
            "Period": ("string", {"role": Role.PERIOD}),
            "Day": "date",
            "Amount": ("decimal", {"role": Role.MONEY}),
            "Signed": ("decimal", {"role": Role.MONEY}),
            "Foreign": ("decimal", {"role": Role.MONEY, "currency": "Currency"}),
        },
        [
            ("1", "Invoice", "Open", "USD", "122025", "2025-01-02", 100, 100, 100),
            ("2", "Invoice", "Open", "EUR", "012026", "2025-12-30", 50, 50, 40),
            ("3", "credit memo", "Open", "USD", "012026", None, 30, -30, 30),
            ("4", "Invoice", "Voided", "USD", "012026", "2026-01-06", 900, 900, 900),
        ],
    ),
    "lines": table(
        {"Nbr": ("string", {"role": Role.DOCUMENT_NUMBER}), "Line": "integer", "Net": "decimal"},
        [("1", 1, 60), ("1", 2, 40), ("2", 1, 50), ("3", 1, 30), ("4", 1, 900)],
    ),
    "rates": table(
        {
            "Currency": "string",
            "Year": "integer",
            "Rate": ("decimal", {"role": Role.EXCHANGE_RATE}),
        },
        [("USD", 2025, 1), ("USD", 2026, 1), ("EUR", 2025, 2), ("EUR", 2026, 3)],
    ),
    "shifts": table(
        {"Start": ("datetime", {"wall_clock": True})},
        [("2026-03-14T09:00:00",), ("2026-03-15T09:00:00",)],
    ),
    "accounts": table(
        {
            "state": ("integer", {"role": Role.STATUS, "labels": (("1", Meaning.INACTIVE),)}),
            "Staff": "integer",
        },
        [(0, 5), (0, 6), (1, 7)],
    ),
}
OPEN = "FROM docs WHERE Status = 'Open'"
INVOICES = f"(SELECT * {OPEN} AND Type = 'Invoice') d"
BY_PERIOD = "SELECT Period, sum(\"Foreign\") s FROM docs WHERE Type = 'Invoice' GROUP BY 1"
YEAR_FIRST = "right(Period, 4) || left(Period, 2)"
SECOND_LINES = (
    "docs LEFT JOIN (SELECT Nbr, sum(Net) s FROM lines WHERE Line = 2 GROUP BY 1) USING (Nbr)"
)
STACKED = "(FROM lines WHERE Line < 2 UNION ALL FROM lines WHERE Line > 1) u"
EXPECTED = {
    "a union that is joined": {
        f"SELECT sum(u.Net) FROM {STACKED} JOIN (SELECT DISTINCT Nbr FROM lines) USING (Nbr)": "",
        f"SELECT sum(u.Net) FROM {STACKED} JOIN lines USING (Nbr)": "repeated_by_join",
        "SELECT sum(Net) FROM (SELECT Nbr, a.Net FROM lines a JOIN lines USING (Nbr) UNION ALL "
        "SELECT Nbr, Net FROM lines) JOIN (SELECT DISTINCT Nbr FROM lines) USING (Nbr)": (
            "repeated_by_join"
        ),
        "SELECT sum(Year) FROM (FROM rates UNION ALL FROM rates) u "
        "JOIN docs d ON d.Nbr = u.Currency": "unmatched_rows",
    },
    "groups that are dropped later": {
        f"FROM ({BY_PERIOD}) WHERE Period LIKE '%2025'": "",
        f"{BY_PERIOD} HAVING Period LIKE '%2025' AND s > 0": "",
        f"FROM ({BY_PERIOD}) JOIN (VALUES ('122025')) v(Period) USING (Period)": "",
        f"FROM ({BY_PERIOD}) WHERE Period LIKE '%2026'": "mixed_currencies void_documents",
        f"FROM ({BY_PERIOD}) WHERE s < 1": "mixed_currencies void_documents",
        f"FROM ({BY_PERIOD}) LEFT JOIN range(1) r(n) ON s < 1 WHERE n = 0": (
            "mixed_currencies void_documents"
        ),
        f"FROM (SELECT *, sum(s) OVER () FROM ({BY_PERIOD})) WHERE Period LIKE '%2025'": (
            "mixed_currencies void_documents"
        ),
    },
    "products of two tables": {
        f'SELECT sum("Foreign" * Rate) FROM {INVOICES} JOIN rates USING (Currency)': (
            "repeated_by_join"
        ),
        f'SELECT sum("Foreign" / Rate) FROM {INVOICES} JOIN rates USING (Currency)': (
            "repeated_by_join"
        ),
        f'SELECT sum("Foreign" * Rate) FROM {INVOICES} JOIN rates USING (Currency) '
        "WHERE Year = year(Day)": "",
        "SELECT sum(a.Net * b.Line) FROM lines a JOIN lines b USING (Nbr)": "not_checked",
        "SELECT sum(a.Net * b.Line) FROM lines a JOIN lines b USING (Nbr, Line)": "",
    },
    "lists": {
        "SELECT sum(Net) FROM lines WHERE (Nbr, Line) IN (('1', 1), ('2', 1))": "",
        "SELECT sum(Net) FROM lines "
        "WHERE (Nbr, Line) IN (SELECT Nbr, max(Line) FROM lines GROUP BY 1)": "",
        "SELECT sum(Signed) FROM docs WHERE (Nbr, Type) IN (('4', 'invoice'), ('1', 'Invoice'))": (
            "void_documents"
        ),
        "SELECT sum(Signed) FROM docs WHERE (Nbr, Type) NOT IN (('4', 'Invoice'))": "",
        "SELECT sum(Net) FROM lines WHERE (Nbr, Line) IN (('1', 1), ('9', 1))": "absent_value",
        "SELECT sum(Signed) FROM docs WHERE (Nbr, Day) = ('1', DATE '2025-01-02')": "",
        "SELECT sum(Net) FROM lines WHERE Nbr = ANY(['1', '2'])": "",
        "SELECT sum(Net) FROM lines WHERE Line = ANY([1, 2])": "",
        "SELECT sum(Net) FILTER (Nbr = ANY(['1', '2'])) FROM lines": "",
        "SELECT sum(Net) FROM lines WHERE Nbr <> ALL(['1', '2'])": "",
        "SELECT sum(Signed) FROM docs WHERE Day = ANY(['2025-01-02'::DATE])": "",
        "SELECT sum(Net) FROM lines WHERE Nbr = ANY(['1', '9'])": "absent_value",
        "SELECT sum(Signed) FROM docs WHERE Status = ANY(['open'])": "",
        "SELECT sum(Signed) FROM docs WHERE Status = ANY(['Voided'])": "",
    },
    "patterns and lookups": {
        "FROM docs WHERE Type ILIKE '%credit note%'": "absent_value",
        "FROM docs WHERE Nbr = '1' OR starts_with(Period, '2026')": "absent_value",
        "FROM docs WHERE Type LIKE 'Cred_t%' AND Status NOT ILIKE '%cancel%'": "",
        "FROM docs WHERE Type NOT LIKE 'TEST%'": "",
        "FROM docs WHERE Type NOT LIKE '%CreditMemo%'": "absent_value",
        "FROM docs WHERE Day > '2026-01-01' AND Period LIKE '%2025'": "",
        "FROM docs JOIN (VALUES ('Invoice'), ('CreditMemo')) v(t) ON t = Type": "absent_value",
        "FROM docs JOIN (SELECT 'Open' s UNION ALL SELECT 'Void') ON s = Status": "absent_value",
        "FROM docs JOIN (VALUES ('Invoice'), ('Refund')) v(t) ON t = Type": "",
        "FROM (VALUES ('012026'), ('122026')) v(p) LEFT JOIN docs ON p = Period": "",
    },
    "periods with the year first": {
        "FROM docs WHERE Period BETWEEN '202601' AND '202606'": "period_order",
        f"FROM docs WHERE {YEAR_FIRST} >= '012026'": "period_order",
        f"FROM docs WHERE {YEAR_FIRST} >= '202601'": "",
        "FROM docs JOIN rates ON Period = Year || '01'": "period_order",
        "SELECT left(Period, 4), count(*) FROM docs GROUP BY 1": "period_order",
        "FROM docs WHERE substr(Period, 1, 4) = '2026'": "period_order",
        "FROM docs WHERE substr(Period, 3, 4) = '2026' AND left(Type, 4) = 'Invo'": "",
    },
    "totals that are null": {
        f"FROM {SECOND_LINES} WHERE s <> Amount": "null_dropped",
        f"FROM {SECOND_LINES} WHERE Amount - s > 1": "null_in_sum",
        f"FROM {SECOND_LINES} ORDER BY Amount - s LIMIT 1": "null_in_sum",
        f"FROM {SECOND_LINES} WHERE Amount - coalesce(s, 0) > 1": "",
        f"SELECT CASE WHEN s > 9 THEN 'A' ELSE 'B' END FROM {SECOND_LINES}": "",
        "SELECT sum(Net) - sum(Net) FILTER (Line = 2) FROM lines GROUP BY Nbr": "null_in_sum",
        "WITH t AS (SELECT Line, sum(Net) s FROM lines GROUP BY 1) "
        "SELECT a.s - b.s FROM t a LEFT JOIN t b ON a.Line = b.Line + 1": "",
    },
    "amounts of two kinds": {
        f'SELECT Currency, sum("Foreign" - Amount) FROM {INVOICES} GROUP BY 1': "mixed_currencies",
        f'SELECT sum("Foreign") - max(Amount) FROM {INVOICES} GROUP BY Nbr': "mixed_currencies",
        f"SELECT sum(if(Currency = 'USD', \"Foreign\", Amount)) FROM {INVOICES}": "",
        "SELECT sum(n) FROM (SELECT Line n FROM lines UNION SELECT Staff FROM accounts "
        "WHERE state = 0)": "repeated_value",
    },
    "times without a zone": {
        "FROM shifts WHERE Start <= '2026-03-15'": "day_cut_short",
        "FROM shifts WHERE Start::DATE <= '2026-03-15'": "",
        "FROM shifts WHERE Start < '2026-03-16'": "",
    },
    "signs": {
        f"SELECT sum(Signed) {OPEN}": "",
        f"SELECT sum(abs(Signed)) {OPEN}": "opposite_types",
        f"SELECT sum(if(Type = 'Invoice', Signed, -Signed)) {OPEN}": "opposite_types",
        f"SELECT sum(s) FROM (SELECT sum(if(Type = 'Invoice', Amount, -Amount)) s {OPEN} "
        "GROUP BY Period)": "",
        f"SELECT sum(if(Period = '012026', Signed, -Signed)) {OPEN}": "",
        "SELECT sum(Net) FROM lines JOIN docs USING (Nbr)": "opposite_types void_documents",
    },
    "states": {
        "SELECT sum(Amount) FROM docs WHERE Nbr = '4'": "void_documents",
        "SELECT sum(Amount) FROM docs WHERE Status = 'Voided'": "",
        "SELECT Status, sum(Signed), count(*) FROM docs GROUP BY 1": "",
        "SELECT sum(Signed) FROM docs WHERE Status <> 'Canceled'": "absent_value void_documents",
        "SELECT count(*) FROM docs WHERE Status NOT IN ('Voided', 'Canceled')": "",
        "SELECT count(*) FROM docs WHERE Status <> 'Canceled'": "absent_value",
        "SELECT count(*) FROM accounts": "inactive_rows",
        "SELECT avg(Staff) FROM accounts": "inactive_rows",
        "SELECT state, count(*), sum(Staff) FROM accounts GROUP BY 1": "",
        "SELECT count(*) FROM accounts WHERE state = 0": "",
    },
    "joins": {
        f"SELECT sum(Amount) FROM {INVOICES}, lines l WHERE l.Nbr >= d.Nbr": "repeated_by_join",
        f"SELECT sum(Amount) FROM {INVOICES} FULL JOIN lines USING (Nbr)": "repeated_by_join",
        f"SELECT sum(Amount) FROM {INVOICES}, range(2)": "repeated_by_join",
        f"SELECT sum(Amount) FROM (SELECT Amount, unnest([1, 2]) FROM {INVOICES})": (
            "repeated_by_join"
        ),
        f"SELECT sum(Amount) FROM {INVOICES} ANTI JOIN lines l ON l.Nbr = d.Nbr AND Line = 2": "",
        f"SELECT sum(Net * Amount) FROM {INVOICES} JOIN lines USING (Nbr)": "",
        f"SELECT m, sum(Amount) FROM generate_series(2024, 2026) y(m) LEFT JOIN {INVOICES} "
        "ON year(Day) = m GROUP BY 1": "",
        "SELECT sum(Net) FROM lines l ASOF JOIN (VALUES (0), (1)) v(n) ON l.Line >= n": "",
        f"SELECT sum(Amount) FROM {INVOICES} "
        "WHERE (SELECT count(*) FROM lines WHERE Nbr = d.Nbr) > 1": "",
        "SELECT count(Nbr) FROM lines": "repeated_document",
        "SELECT count(*) AS InvoiceCount FROM lines": "repeated_document",
        "SELECT count(*) AS invoice_lines, count(*) FILTER (Line = 1) AS invoices FROM lines": "",
        "SELECT count(*) AS invoices FROM (SELECT DISTINCT Nbr FROM lines)": "",
        "SELECT Nbr, count(Nbr) FROM lines GROUP BY 1": "",
    },
    "order": {
        'SELECT min("Foreign") FROM docs': "mixed_currencies",
        'FROM docs WHERE "Foreign" > 0 ORDER BY Currency, "Foreign"': "",
        'FROM docs WHERE "Foreign" > 45': "mixed_currencies",
        "FROM docs ORDER BY Period::INT": "period_order",
        "SELECT count(*) FROM docs GROUP BY year(Day), week(Day)": "week_cut",
        "SELECT count(*) FROM docs GROUP BY isoyear(Day), week(Day)": "",
        "SELECT CASE WHEN Day < '2026-01-01' THEN 'old' ELSE 'new' END FROM docs": "null_in_else",
        "SELECT CASE WHEN Day < '2026-01-01' THEN 'old' WHEN Day IS NULL THEN '?' ELSE 'new' END "
        "FROM docs": "",
        "SELECT if(year(Day) = 2025, '2025', 'Outside 2025') FROM docs": "",
    },
    "unfollowed": {
        "SELECT list_sum(list(Amount)) FROM docs": "not_checked",
        "SELECT sum(v) FROM (UNPIVOT docs ON Amount, Signed INTO NAME k VALUE v)": "not_checked",
        "SELECT sum(Amount::VARCHAR::DOUBLE) FROM docs": "not_checked",
        "SELECT sum(Net) FROM lines WHERE len(list_filter([Line], lambda n: n > 1)) > 0": (
            "not_checked"
        ),
        "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 2) "
        "SELECT sum(Net) FROM lines, r": "not_checked",
        "SELECT sum(Net) FROM lines WHERE Net > (SELECT quantile_cont(Net, 0.2) FROM lines)": "",
        "SELECT avg(n) FROM (SELECT sum(Net) OVER (ORDER BY Nbr, Line ROWS 1 PRECEDING) n "
        "FROM lines ORDER BY 1 DESC LIMIT 3)": "",
        "SELECT Nbr, sum(Net) FROM lines GROUP BY ROLLUP (Nbr) ORDER BY 2": "",
    },
}


def codes(database, sql):
    return " ".join(sorted({w.code for w in run(database, sql, TABLES).reply.warnings}))


@pytest.mark.parametrize("topic", EXPECTED)
def test_each_shape_gets_its_warning_or_none(database, topic):
    assert {sql: codes(database, sql) for sql in EXPECTED[topic]} == EXPECTED[topic]


def test_a_remedy_does_not_lead_into_another_trap(database):
    remedies = {
        'FROM docs WHERE "Foreign" > Amount': "or convert it by a rate",
        "SELECT sum(\"Foreign\") FROM docs WHERE Nbr < '3'": "GROUP BY Currency",
        "FROM docs WHERE Period LIKE '2026%'": "Fit the pattern",
        "FROM docs WHERE Period > '122025'": "left(Period, 2) > '202601'",
        "SELECT sum(DISTINCT Line) FROM lines": "Drop DISTINCT",
        "SELECT count(Nbr) FROM items": "count(DISTINCT \"Group\" || ' ' || Nbr)",
    }
    columns = {
        "Group": ("string", {"role": Role.DOCUMENT_TYPE, **KEY}),
        "Nbr": ("string", {"role": Role.DOCUMENT_NUMBER}),
    }
    tables = {**TABLES, "items": table(columns, [("SO", "1"), ("SO", "1")])}
    for sql, remedy in remedies.items():
        assert remedy in run(database, sql, tables).reply.warnings[0].remedy


def test_a_sound_question_costs_no_probe(database):
    sql = (
        f"SELECT sum(Signed) {OPEN} AND Type = 'Invoice' AND Currency <> 'EUR' AND year(Day) = 2025"
    )
    outcome = run(database, sql, TABLES)
    assert (outcome.warned, outcome.probes) == ("", [])


def test_checks_that_run_out_of_time_say_so_and_keep_the_answer(database, monkeypatch):
    monkeypatch.setattr(evidence, "_MOST_SECONDS", 0)
    outcome = run(database, f"SELECT sum(Signed) {OPEN}", TABLES)
    assert outcome.rows == [[120]]
    assert "not_checked Signed" in outcome.warned
