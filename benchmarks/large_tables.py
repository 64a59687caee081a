"""Ten million rows by way of the worker, a table past the limit, and the smallest function."""

import json
from statistics import mean

from askgate_sql.scans.reader import MAX_ROWS
from benchmarks import ledger
from benchmarks.calls import paired, result_of, watching_memory
from benchmarks.ledger import LedgerStub
from benchmarks.report import compared, limited
from benchmarks.rig import Deployment
from tests.support.acumatica import ANALYZE

HOUR = {"maxAgeSeconds": 3600}
EVERY_COLUMN = (
    'SELECT sum(Amount) AS total, max(ID), max(AccountID), max(CustomerID), max("Date"), '
    "max(Memo) FROM inquiry"
)
FOLLOW_UP = "SELECT CustomerID, sum(Amount) AS total FROM inquiry GROUP BY 1"
FOLLOW_UP_ROUNDS, LARGE_ROUNDS = 5, 3


def measure(rig):
    sizes = {"Million": rig.rows(1_000_000), "Ten Million": rig.rows(10_000_000)}
    with Deployment(rig, stub=LedgerStub) as deployment:
        for title, rows in {**sizes, "Too Many": MAX_ROWS + 1}.items():
            deployment.upstream.add_ledger(deployment.sandbox, title, rows)
        deployment.build_registry()
        deployment.freeze()
        figures = _at_default_memory(deployment, sizes)
        smallest, dataset = _at_512_megabytes(deployment, sizes)
        return [*figures, *smallest, _eight_datasets(deployment, dataset, sizes["Million"])]


def _at_default_memory(deployment, sizes):
    small, large = sizes.values()
    with deployment.askgate() as askgate, deployment.worker() as worker:

        def ask(title, sql, *, reused):
            if not reused:
                deployment.aws.forget_kept_rows()
            question = {"inquiryName": title, "sql": sql, **HOUR}
            seconds, calls, answer = deployment.ask(askgate, worker, **question)
            assert sum(row["total"] for row in answer["results"]) == ledger.total(sizes[title])
            assert answer["sources"][0].get("reused", False) == reused
            return seconds, calls

        ask("Million", EVERY_COLUMN, reused=False)
        with watching_memory(askgate, worker) as small_memory:
            first, follow_up = paired(
                FOLLOW_UP_ROUNDS,
                lambda: ask("Million", EVERY_COLUMN, reused=False)[0],
                lambda: ask("Million", FOLLOW_UP, reused=True)[0],
            )
        with watching_memory(askgate, worker) as memory:
            of_small, of_large = [], []
            for _ in range(LARGE_ROUNDS):
                # The machine's speed changes within seconds, so one short scan is a poor baseline.
                scans = (ask("Million", EVERY_COLUMN, reused=False) for _ in range(5))
                of_small.append(mean(seconds for seconds, _ in scans))
                deployment.upstream.rows_sent = 0
                of_large.append(ask("Ten Million", EVERY_COLUMN, reused=False)[0])
            sent = deployment.upstream.rows_sent
            later_seconds, calls = ask("Ten Million", FOLLOW_UP, reused=True)
        deployment.upstream.targets.clear()
        assert _refusal(deployment, askgate, inquiryName="Too Many") == "too_many_rows"
    return [
        compared(f"A follow-up on {small:,} kept rows, against the first", follow_up, first, 0.1),
        compared(f"A scan of {large:,} rows, against {small:,}", of_large, of_small, 12),
        limited(
            "Rows of that scan that were sent twice, per thousand", (sent - large) * 1000 / large, 1
        ),
        limited("Calls for a follow-up on them", calls, 1),
        limited("That follow-up's time", later_seconds * 1000, 25_000, "ms"),
        limited(f"Peak memory of a function, for {large:,} rows", max(memory), 3008, "MB"),
        limited(f"The same for {small:,} rows", max(small_memory), 3008, "MB"),
        limited(
            "Requests made before an oversized table is refused",
            len(deployment.upstream.targets),
            2,
        ),
    ]


def _at_512_megabytes(deployment, sizes):
    """Its figures, and a dataset's handle. Lambda would kill the function past the limit."""
    memory = {"AWS_LAMBDA_FUNCTION_MEMORY_SIZE": "512"}
    deployment.aws.forget_kept_rows()
    with deployment.askgate(**memory) as askgate, deployment.worker(**memory) as worker:
        with watching_memory(askgate, worker) as of_dataset:
            *_, made = deployment.ask(
                askgate, worker, inquiryName="Million", sql="FROM inquiry", format="dataset"
            )
            *_, answer = deployment.ask(
                askgate, worker, sql=EVERY_COLUMN, tables={"inquiry": {"dataset": made["dataset"]}}
            )
            assert answer["results"][0]["total"] == ledger.total(sizes["Million"])
        deployment.upstream.long_from, deployment.upstream.ledgers["Million"] = 230, 100_000
        with watching_memory(askgate, worker) as of_notes:
            *_, answer = deployment.ask(askgate, worker, inquiryName="Million", sql=EVERY_COLUMN)
            assert answer["results"][0]["total"] == ledger.total(100_000)
    return [
        limited(f"At 512 MB, a dataset of {sizes['Million']:,} rows", max(of_dataset), 512, "MB"),
        limited("At 512 MB, short notes and then 400 MB of long ones", max(of_notes), 512, "MB"),
    ], made["dataset"]


def _eight_datasets(deployment, handle, rows):
    """Each name gets a copy of its own, and the join holds every column of each in memory."""
    names = [f"d{n}" for n in range(8)]
    joined = " ".join(f"JOIN {name} USING (ID)" for name in names[1:])
    greatest = (f'max({name}."{column}")' for name in names for column in ledger.COLUMNS)
    sql = f"SELECT sum(d7.Amount) AS total, {', '.join(greatest)} FROM d0 {joined}"
    tables = {name: {"dataset": handle} for name in names}
    with deployment.askgate() as askgate, watching_memory(askgate) as memory:
        *_, answer = deployment.ask(askgate, None, sql=sql, tables=tables)
    assert answer["results"][0]["total"] == ledger.total(rows)
    return limited(f"Eight datasets of {rows:,} rows in one join", max(memory), 3008, "MB")


def _refusal(deployment, askgate, **question):
    result = result_of(askgate.invoke(deployment.event(ANALYZE, sql=FOLLOW_UP, **question)))
    return json.loads(result["content"][0]["text"])["error"]
