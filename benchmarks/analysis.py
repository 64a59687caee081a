"""A total over every row, against merely fetching and decoding the same pages."""

import threading
from collections import defaultdict
from contextlib import contextmanager, suppress
from decimal import Decimal
from pathlib import Path

from benchmarks.calls import answer_of, paired, peak_megabytes, timed
from benchmarks.report import compared, limited
from benchmarks.rig import FUNCTION, Deployment
from benchmarks.warm import TOKEN
from tests.support.acumatica import ANALYZE

LINES, TENFOLD = "SO-Sales Lines", "SO-Ten Times the Lines"
SQL = "SELECT CustomerID, sum(Amount) AS total FROM inquiry GROUP BY 1"
ROUNDS, TENFOLD_ROUNDS = 15, 5


def measure(rig):
    with Deployment(rig) as deployment:
        _add_tenfold(deployment.erp)
        deployment.build_registry()
        deployment.freeze()
        lines, tenfold = _Question(deployment, LINES), _Question(deployment, TENFOLD)
        with deployment.askgate() as askgate, deployment.baseline("page_fetcher") as fetcher:
            ours, fetching = paired(
                ROUNDS, lambda: lines.ask(askgate), lambda: lines.fetch(fetcher)
            )
            tenfold.ask(askgate)  # The stub learns the pages, which takes the sandbox a while.
            large, small = paired(
                TENFOLD_ROUNDS, lambda: tenfold.ask(askgate), lambda: lines.ask(askgate)
            )
            with _watching_memory(askgate.process.pid) as peaks:
                tenfold.ask(askgate)
    memory = sum(peaks.values())
    return [
        compared("Analysis of 100,000 rows, against fetching and decoding", ours, fetching, 3),
        compared("Analysis of a million rows, against 100,000", large, small, 11),
        limited("Its peak memory, SQL engine included", memory, FUNCTION.memory_mb, "MB"),
    ]


class _Question:
    def __init__(self, deployment, inquiry):
        self._deployment, self._inquiry = deployment, inquiry
        self._rows = deployment.erp[inquiry].rows
        self._totals = defaultdict(Decimal)
        for row in self._rows:
            self._totals[row["CustomerID"]] += row["Amount"]
        self._pages = []

    def ask(self, askgate):
        """The seconds of all the calls that the answer takes."""
        stub, spent, cursor = self._deployment.acumatica, 0, None
        stub.targets.clear()
        while True:
            question = {"inquiryName": self._inquiry, "sql": SQL, "cursor": cursor}
            seconds, reply = timed(askgate, self._deployment.event(ANALYZE, **question))
            spent += seconds
            answer = answer_of(reply)
            if answer["complete"]:
                break
            cursor = answer["nextCursor"]
        assert {row["CustomerID"]: row["total"] for row in answer["results"]} == self._totals
        assert answer["rowsScanned"] == len(self._rows)
        self._pages = [stub.url + target for target in stub.targets if "$top" in target]
        return spent

    def fetch(self, fetcher):
        """The pages that the last answer read."""
        seconds, row_count = timed(fetcher, {"urls": self._pages, "token": TOKEN})
        assert row_count >= len(self._rows)
        return seconds


def _add_tenfold(erp):
    """Ten copies of the lines, in the columns that a scan for the question reads."""
    wanted = [c for c in erp[LINES].columns if c.key or c.name in ("Date", "Amount")]
    rows = [{column.name: row[column.name] for column in wanted} for row in erp[LINES].rows]
    copies = ({**row, "OrderNbr": f"{copy}{row['OrderNbr']}"} for copy in range(10) for row in rows)
    erp.add_inquiry(TENFOLD, wanted, copies)


@contextmanager
def _watching_memory(pid):
    """Yields the peak megabytes of a process and of each descendant, as last seen."""
    peaks, done = {}, threading.Event()

    def look(pid):
        with suppress(OSError, TypeError):  # It has just ended.
            peaks[pid] = peak_megabytes(pid)
            for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
                look(child)

    def watch():
        while not done.wait(0.005):
            look(pid)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()
    assert len(peaks) > 1, "the SQL engine's process was not seen"
