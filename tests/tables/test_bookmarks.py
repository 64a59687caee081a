"""Resuming an inquiry by its keys, on servers whose filters and order may disagree."""

import asyncio
from random import Random

import pytest

from askgate.deadline import Deadline
from askgate.errors import Refusal
from askgate.odata.tree import leaves
from askgate.odata.types import Kind
from askgate.tables.bookmarks import KeyFilter
from askgate.tables.landmarks import SortOrder
from askgate.tables.offsets import Fetched, OffsetRequests
from askgate.tables.pager import Pager
from askgate_sandbox.acumatica import Column
from tests.tables.systems import Inquiries

PAGE = 30
CODES = {"Invoice": "INV", "Credit Memo": "CRM", "Bill": "PMT", "Credit WO": "SMB"}
TYPE = Column("Type", key=1, field="docType", stored_as=CODES.get)
LINE = Column("Line", "Int32", key=3, field="lineNbr")


def number(**details):
    return Column("Number", key=2, **{"field": "refNbr", **details})


def documents(count, text="{:05}".format, types=("Invoice",), lines=(1, 2, 3)):
    per_type = range(count // len(types) // len(lines))
    return [(kind, text(n), line) for kind in types for n in per_type for line in lines]


@pytest.fixture
def system(request):
    return Inquiries(request)


def scan(system, columns, rows, between_pages=lambda serials: None, **design):
    """The places in `rows` of those that were read, and how many rows the server had to skip."""
    numbered = [(*row, serial) for serial, row in enumerate(rows)]
    all_columns = [*columns, Column("Serial", "Int32")]
    system.table = system.erp.add_inquiry("Staff", all_columns, numbered, **design)
    source, after, serials = system.run(system.open()), b"", []
    while after is not None:
        batch = system.run(source.read(["Serial"], after, PAGE, Deadline.after(20)))
        serials, after = serials + batch.columns["Serial"], batch.next
        between_pages(serials)
        assert len(serials) <= len(rows)
    return sorted(serials), sum(int(r.query.get("$skip", 0)) for r in system.wire.seen("/Staff"))


def hyphens_aside(text):
    return text.replace("-", "").rstrip().lower()


def mixed(n):
    return ("A-{:03}", "a{:03}", "É{:03}", "O'{:03}")[n % 4].format(n)


# The columns, the rows, and the most that may be skipped for each row. Without keys that is 10.
TABLES = {
    "padded numbers": ([TYPE, number(width=15), LINE], documents(600), 1.5),
    "labels that sort by code": ([TYPE, number(), LINE], documents(600, types=[*CODES]), 5.5),
    "keys that are not unique": ([TYPE, number(), LINE], documents(600, lines=(1,) * 4), 2.5),
    "nulls in a later key": ([TYPE, number(), LINE], documents(600, lines=(None, 1)), 1.5),
    **{
        f"null numbers, last: {is_last}": (
            [TYPE, number(nulls_last=is_last), LINE],
            documents(597) + documents(3, lambda n: None),
            2.5,
        )
        for is_last in (False, True)
    },
    "another collation": ([TYPE, number(collate=hyphens_aside), LINE], documents(600, mixed), 11),
    "trailing spaces that count": (
        [TYPE, number(collate=str), LINE],
        documents(600, lambda n: f"{n // 2:05}" + " " * (n % 2), lines=(1, 2)),
        11,
    ),
    "a customer that sorts by its ID": (
        # The last customers sort after the first, although their codes are lower.
        [TYPE, number(field="customerID", stored_as=lambda code: (int(code) - 5) % 200), LINE],
        documents(600),
        11,
    ),
    "a key outside the grid": ([TYPE, number(in_grid=False), LINE], documents(600), 11),
    "a key that cannot be filtered by": ([TYPE, number(virtual=True), LINE], documents(600), 11),
}
QUICK = ["labels that sort by code", "null numbers, last: True", "a customer that sorts by its ID"]


@pytest.mark.parametrize(
    "name", [n if n in QUICK else pytest.param(n, marks=pytest.mark.exhaustive) for n in TABLES]
)
def test_each_row_comes_once_and_few_are_skipped_where_keys_allow(system, name):
    columns, rows, most_skipped = TABLES[name]
    stray = [{"Type": "Invoice", "Number": "00150", "Line": 9, "Serial": -1}]

    serials, skipped = scan(system, columns, rows, stray_rows=stray)

    assert serials == [*range(len(rows))]
    assert skipped <= most_skipped * len(rows)


def test_an_ignored_bookmark_is_soon_given_up(system):
    system.ignore_filters()

    assert scan(system, [TYPE, number(), LINE], documents(600))[0] == [*range(600)]
    assert len(system.wire.seen("Number ge")) == 3


def test_select_top_is_not_moved_by_a_bookmark(system):
    assert scan(system, [TYPE, number(), LINE], documents(600), select_top=300)[0] == [*range(300)]


def test_a_bookmark_outlives_every_row_around_it(system):
    gone = range(200, 420)

    def release(serials):
        if len(serials) > 250:
            system.table.delete(lambda row: row["Serial"] in gone)

    serials, _ = scan(system, [TYPE, number(), LINE], documents(600), release)

    assert [each for each in serials if each not in gone] == [*range(200), *range(420, 600)]
    assert len(set(serials)) == len(serials)


class BusyLedger:
    """Before each request, whole documents come and go. Ties come in any order."""

    KINDS = {"Type": Kind.STRING, "Number": Kind.STRING, "Line": Kind.INTEGER}  # noqa: RUF012

    def __init__(self, seed):
        self.rng, self.rows, self.made, self.by_keys = Random(seed), [], 0, 0
        self.cap = self.rng.choice([None, 50, 77])
        for kind in CODES:
            for n in range(0, 160, 2):
                self.post(kind, f"{n:05}")
        self.lasting = set(range(self.made))

    def post(self, kind, text):
        for line in self.rng.choice([[1], [1, 1], [None, 1, 2], range(12)]):
            self.rows.append({"Type": kind, "Number": text, "Line": line, "Serial": self.made})
            self.made += 1

    def sorted_after_a_change(self):
        for _ in range(self.rng.randrange(4)):
            document = self.rng.choice([*CODES]), f"{self.rng.randrange(160):05}"
            gone = {r["Serial"] for r in self.rows if (r["Type"], r["Number"]) == document}
            self.rows = [row for row in self.rows if row["Serial"] not in gone]
            self.lasting -= gone
            if not gone:
                self.post(*document)
        self.rng.shuffle(self.rows)
        return sorted(
            self.rows,
            key=lambda r: (CODES[r["Type"]], r["Number"], -1 if r["Line"] is None else r["Line"]),
        )

    async def from_offset(self, skip, top, count, deadline):
        return Fetched(self.sorted_after_a_change()[skip : skip + top][: self.cap])

    async def from_the_end(self, skip, top, count, deadline):
        return Fetched(self.sorted_after_a_change()[::-1][skip : skip + top][: self.cap])

    async def matching(self, condition, top, deadline):
        kind, least = (leaf.operand.text for leaf in leaves(condition))
        self.by_keys += 1
        rows = self.sorted_after_a_change()
        return [r for r in rows if r["Type"] == kind and r["Number"] >= least][:top][: self.cap]

    async def read(self):
        keys = KeyFilter(self.KINDS, ["Number"], self.matching)
        order = SortOrder([*self.KINDS])
        requests = OffsetRequests(self.from_offset)
        pager = Pager(requests, order, True, keys, fetch_reversed=self.from_the_end)
        serials, after = [], b""
        while after is not None:
            span = await pager.read(after, 100, Deadline.after(9))
            serials, after = serials + [row["Serial"] for row in span.rows], span.next
        return serials


@pytest.mark.parametrize("seeds", [5, pytest.param(200, marks=pytest.mark.exhaustive)])
def test_each_lasting_line_of_a_busy_ledger_comes_once(seeds):
    refused = 0
    for seed in range(seeds):
        ledger = BusyLedger(seed)
        try:
            serials = asyncio.run(ledger.read())
        except Refusal:
            refused += 1
            continue
        assert len(set(serials)) == len(serials), seed
        assert ledger.lasting <= set(serials), seed
        assert ledger.by_keys > 3
    assert refused <= seeds / 50
