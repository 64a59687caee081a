"""Joins and CSV files on kept rows, against DuckDB alone on the same rows in memory."""

import time
from datetime import date
from functools import partial
from tempfile import TemporaryDirectory

import duckdb

from benchmarks import ledger
from benchmarks.calls import paired
from benchmarks.ledger import LedgerStub
from benchmarks.report import compared, limited
from benchmarks.rig import Deployment

ROUNDS, REPORT_ROUNDS = 7, 3
DIMENSIONS = {
    "Accounts": {
        "AccountID": [f"{40_000 + n}" for n in range(ledger.ACCOUNTS)],
        "ClassID": [f"K{n % 8}" for n in range(ledger.ACCOUNTS)],
    },
    "Classes": {"ClassID": [f"K{n}" for n in range(8)], "Section": [f"S{n % 3}" for n in range(8)]},
    "Buyers": {
        "CustomerID": [f"C{n:05}" for n in range(ledger.CUSTOMERS)],
        "AreaID": [f"A{n % 12}" for n in range(ledger.CUSTOMERS)],
    },
    "Areas": {"AreaID": [f"A{n}" for n in range(12)], "Zone": [f"Z{n % 4}" for n in range(12)]},
    "Zones": {"Zone": [f"Z{n}" for n in range(4)], "RepID": [f"R{n % 3}" for n in range(4)]},
    "Reps": {"RepID": ["R0", "R1", "R2"], "TeamID": ["T0", "T1", "T1"]},
    "Teams": {"TeamID": ["T0", "T1"], "Team": ["North", "South"]},
    "Sections": {"Section": ["S0", "S1", "S2"], "LineID": ["L0", "L1", "L1"]},
    "Lines": {"LineID": ["L0", "L1"], "Line": ["Goods", "Services"]},
}
JOIN = """
    SELECT Zone, Section, date_trunc('quarter', l.Date)::DATE AS quarter, sum(Amount) AS total,
        sum(sum(Amount)) OVER (PARTITION BY Zone, Section ORDER BY quarter) AS running,
        rank() OVER (PARTITION BY quarter ORDER BY sum(Amount) DESC) AS place
    FROM Ledger l JOIN Accounts USING (AccountID) JOIN Classes USING (ClassID)
        JOIN Buyers USING (CustomerID) JOIN Areas USING (AreaID)
    GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
"""
# In the manner of TPC-DS. The checks run the inner parts of such SQL again, for each of its totals.
REPORTS = {
    "ten tables with a rollup, windows and a correlated subquery": """
        WITH sales AS (
            SELECT Team, Line, CustomerID, sum(Amount) AS total, count(*) AS entries
            FROM Ledger JOIN Accounts USING (AccountID) JOIN Classes USING (ClassID)
                JOIN Sections USING (Section) JOIN Lines USING (LineID)
                JOIN Buyers USING (CustomerID) JOIN Areas USING (AreaID) JOIN Zones USING (Zone)
                JOIN Reps USING (RepID) JOIN Teams USING (TeamID)
            GROUP BY ALL
        )
        SELECT Team, Line, sum(total) AS total, sum(entries) AS entries,
            rank() OVER (PARTITION BY grouping(Team, Line) ORDER BY sum(total) DESC) AS place
        FROM sales s WHERE total > (SELECT avg(total) FROM sales WHERE Line = s.Line)
        GROUP BY ROLLUP (Team, Line) ORDER BY 1, 2
    """,
    "two years of a union of channels, joined to itself": """
        WITH channels AS (
            SELECT 'store' AS channel, CustomerID, Date, Amount FROM Ledger
            WHERE AccountID IN (SELECT AccountID FROM Accounts WHERE ClassID < 'K4')
            UNION ALL
            SELECT 'web', CustomerID, Date, Amount FROM Ledger
            WHERE AccountID IN (SELECT AccountID FROM Accounts WHERE ClassID >= 'K4')
        ), years AS (
            SELECT Zone, channel, year(Date) AS year, sum(Amount) AS total,
                sum(Amount) FILTER (quarter(Date) = 1) AS first_quarter,
                sum(Amount) FILTER (quarter(Date) = 4) AS last_quarter
            FROM channels JOIN Buyers USING (CustomerID) JOIN Areas USING (AreaID) GROUP BY ALL
        )
        SELECT Zone, channel, a.total - b.total AS growth,
            a.first_quarter - b.first_quarter AS early, a.last_quarter - b.last_quarter AS late
        FROM years a JOIN years b USING (Zone, channel)
        WHERE a.year = b.year + 1 ORDER BY 1, 2
    """,
}
_COPIES = [f"{name} AS {name}{n}" for n in range(4) for name in ledger.COLUMNS]
FILES = {6: "FROM Ledger", 20: f"SELECT {', '.join(_COPIES[:20])} FROM Ledger"}


def measure(rig):
    rows = rig.rows(1_000_000)
    with Deployment(rig, stub=LedgerStub) as deployment, TemporaryDirectory() as folder:
        deployment.upstream.add_ledger(deployment.sandbox, "Ledger", rows)
        for title, columns in DIMENSIONS.items():
            kinds = dict.fromkeys(columns, "String")
            deployment.sandbox.add_inquiry(title, kinds, zip(*columns.values(), strict=True))
        deployment.build_registry()
        deployment.freeze()
        plain, unchecked = _plain_database(rows), set()
        with deployment.askgate() as askgate, deployment.worker() as worker:

            def ours(sql, output):
                question = {"sql": sql, "format": output, "maxAgeSeconds": 3600}
                seconds, _, answer = deployment.ask(askgate, worker, **question)
                if output == "csv":
                    assert answer["rowCount"] == rows
                else:
                    assert answer["results"] == expected[sql]
                    if any(each["code"] == "not_checked" for each in answer.get("warnings", ())):
                        unchecked.add(sql)
                return seconds

            def theirs(sql):
                started = time.perf_counter()
                plain.execute(sql).fetchall()
                return time.perf_counter() - started

            expected = {sql: _rows(plain, sql) for sql in (JOIN, *REPORTS.values())}
            join = paired(ROUNDS, lambda: ours(JOIN, "table"), lambda: theirs(JOIN))
            name = f"A five-table join with windows on {rows:,} kept rows, against DuckDB alone"
            figures = [compared(name, *join, 3, plus_seconds=0.2)]
            for shape, sql in REPORTS.items():
                times = paired(REPORT_ROUNDS, partial(ours, sql, "table"), partial(theirs, sql))
                figures.append(compared(f"A report on those rows: {shape}", *times))
            figures.append(
                limited("Of those three, answers that were not checked", len(unchecked), 0)
            )
            for width, sql in FILES.items():
                copy = f"COPY ({sql}) TO '{folder}/plain.csv'"
                times = paired(ROUNDS, partial(ours, sql, "csv"), partial(theirs, copy))
                name = f"A CSV file of those rows, {width} columns wide, against DuckDB's own"
                figures.append(compared(name, *times, 4))
    return figures


def _rows(database, sql):
    rows = database.execute(sql).fetchall()
    return [[str(value) if isinstance(value, date) else value for value in row] for row in rows]


def _plain_database(rows):
    """With as many threads as the engine has."""
    database = duckdb.connect(config={"threads": 2})
    block = [ledger.row(number) for number in range(ledger.BLOCK)]
    tables = {"Block": {name: [str(row[name]) for row in block] for name in ledger.COLUMNS}}
    for title, columns in (tables | DIMENSIONS).items():
        selected = ", ".join(f"unnest(?) AS {name}" for name in columns)
        database.execute(f"CREATE TABLE {title} AS SELECT {selected}", list(columns.values()))
    database.execute(
        f"CREATE TABLE Ledger AS SELECT b.ID::BIGINT + range * {ledger.BLOCK} AS ID, AccountID, "
        "CustomerID, Date::DATE AS Date, Amount::DECIMAL(21,2) AS Amount, "
        f"'Batch ' || (b.ID::BIGINT + range * {ledger.BLOCK}) AS Memo "
        f"FROM Block b, range({rows // ledger.BLOCK}) ORDER BY 1"
    )
    return database
