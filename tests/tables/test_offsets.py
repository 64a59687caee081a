"""The pager against seeded servers in memory, which are as unkind as a server may be."""

import asyncio
from collections import deque
from random import Random

import pytest

from askgate.deadline import Deadline
from askgate.errors import Refusal, UpstreamFailure
from askgate.tables.landmarks import SortOrder
from askgate.tables.offsets import Fetched, LongestPage, OffsetRequests
from askgate.tables.pager import Pager


class Server:
    def __init__(self, keys, *, cap=None, counts=False, links=False, most_rows=None):
        self.rows = [{"Key": key, "Serial": serial} for serial, key in enumerate(keys)]
        self.cap, self.counts, self.links, self.most_rows = cap, counts, links, most_rows
        self.tops, self.rng, self.reorders_ties = [], Random(0), True

    async def __call__(self, skip, top, count, deadline):
        self.tops.append(top)
        shuffled = self.rng.sample(self.rows, len(self.rows)) if self.reorders_ties else self.rows
        wanted = sorted(shuffled, key=lambda row: row["Key"].lower())[skip : skip + top]
        page = wanted[: self.cap]
        if len(page) > (self.most_rows or len(page)):
            raise UpstreamFailure("Too large.", code="upstream_reply_too_large")
        total = len(self.rows) if self.counts and count else None
        return Fetched(page, total, self.links and len(page) < len(wanted))


def keys(count):
    return [f"{n:04}" for n in range(count)]


def read_all(server, limit=1000, cut=None, longest=None, **options):
    """`cut` says how many of a span's rows are used."""
    requests = OffsetRequests(server, longest or LongestPage())
    pager = Pager(requests, SortOrder(["Key"]), cut_anywhere=bool(cut), **options)

    async def read():
        serials, after = [], b""
        while after is not None:
            span = await pager.read(after, limit, Deadline.after(9))
            used = cut(len(span.rows)) if cut and span.rows else len(span.rows)
            serials += [row["Serial"] for row in span.rows[:used]]
            after = span.next if used == len(span.rows) else span.position_after(used)
        return sorted(serials)

    return asyncio.run(read())


def test_each_row_comes_once_whatever_the_ties_caps_and_cuts():
    for seed in range(150):
        rng = Random(seed)
        runs = [rng.choice([1, 1, 1, 2, 7, 30]) for _ in range(rng.randrange(25))]
        tied = [f"{rng.choice('kK')}{n:02}" for n, run in enumerate(runs) for _ in range(run)]
        quirks = {"counts": rng.random() < 0.3, "links": rng.random() < 0.3}
        server = Server(tied, cap=rng.choice([None, 50, 64, 77]), **quirks)
        cut = rng.choice([None, lambda count, rng=rng: rng.randint(1, count)])

        assert read_all(server, rng.choice([4, 25, 500]), cut) == [*range(len(tied))], seed


@pytest.mark.parametrize(
    ("count", "counts", "longer_before", "requests"),
    [
        (49, False, 0, 1),
        (70, False, 0, 2),
        (70, True, 0, 1),
        (70, False, 71, 1),
        (100, False, 500, 2),
    ],
)
def test_a_short_page_ends_the_read_only_with_proof(count, counts, longer_before, requests):
    server, longest = Server(keys(count), counts=counts), LongestPage()
    longest.note(longer_before)

    assert len(read_all(server, longest=longest)) == count
    assert len(server.tops) == requests


def test_a_longer_page_is_proof_for_five_minutes(advance):
    longest = LongestPage()
    longest.note(500)
    advance(5 * 60 + 1)

    assert len(read_all(Server(keys(200), cap=70), longest=longest)) == 200


def test_a_page_that_was_capped_says_nothing_of_the_next_cap():
    server, longest = Server(keys(900), cap=243), LongestPage()

    async def caps_by_size(*request):
        server.cap -= 6
        return await server(*request)

    for _ in range(2):
        assert len(read_all(caps_by_size, longest=longest)) == 900


@pytest.mark.parametrize("count", [0, 1, 7, 230])
def test_a_next_link_on_the_last_page_too_is_seen_through(count):
    server = Server([key for key in keys(count) for _ in range(1 + int(key) % 3)], cap=100)

    async def links_until_empty(*request):
        page = await server(*request)
        return Fetched(page.rows, more=bool(page.rows))

    assert read_all(links_until_empty) == [*range(len(server.rows))]


@pytest.mark.parametrize(("run", "cap"), [(150, 100), (99, 100), (3, 2)])
def test_ties_longer_than_a_page_are_read_only_if_each_is_seen_once(run, cap):
    server = Server([key for key in keys(4) for _ in range(run)], cap=cap, links=True)
    for seed in range(20):
        server.rng = Random(seed)
        try:
            outcome = read_all(server)
        except Refusal as refusal:
            outcome = refusal.code
        assert outcome in ([*range(4 * run)], "rows_not_distinct")

    server.reorders_ties = False
    assert read_all(server, 70, cut=lambda count: min(count, 60)) == [*range(4 * run)]


def test_a_count_overrules_even_a_page_that_would_be_trusted():
    assert len(read_all(Server(keys(90), cap=20, counts=True))) == 90


def test_rows_that_are_counted_but_never_sent_are_a_failure():
    async def stops_at_100(skip, top, count, deadline):
        return Fetched([{"Key": key, "Serial": 0} for key in keys(100)][skip : skip + top], 3000)

    with pytest.raises(UpstreamFailure, match="counts 3,000 rows, but sends only 100"):
        read_all(stops_at_100)


def test_a_reply_that_is_too_large_is_asked_for_in_parts_from_then_on():
    server = Server(keys(900), most_rows=300)

    assert len(read_all(server, 5000)) == 900
    assert server.tops[:3] == [5032, 1006, 201]
    assert set(server.tops[3:]) == {201}


def test_an_edit_inside_a_run_that_was_cut_is_refused():
    server = Server(["a"] * 6 + ["b"])
    pager = Pager(OffsetRequests(server), SortOrder(["Key"]), is_by_keys=True, cut_anywhere=True)
    first = asyncio.run(pager.read(None, 3, Deadline.after(9)))
    del server.rows[0]

    with pytest.raises(Refusal) as raised:
        asyncio.run(pager.read(first.next, 3, Deadline.after(9)))
    assert raised.value.code == "rows_changed"


class BusyServer(Server):
    """Before each request, whole runs of rows come and go, up to `most` neighbours at a time."""

    def __init__(self, keys, seed, most, **quirks):
        super().__init__(keys, **quirks)
        self.rng, self.most, self.lasting = Random(seed), most, set(range(len(keys)))

    async def __call__(self, *request):
        rng, start = self.rng, self.rng.randrange(400)
        changed = {f"{n:04}" for n in range(start, start + rng.randint(0, self.most))}
        if rng.random() < 0.5:
            self.lasting -= {row["Serial"] for row in self.rows if row["Key"] in changed}
            self.rows = [row for row in self.rows if row["Key"] not in changed]
        else:
            added = (f"{key}-{len(self.tops)}" for key in sorted(changed))
            self.rows += [{"Key": key, "Serial": -int(key.replace("-", "1"))} for key in added]
        return await super().__call__(*request)


@pytest.mark.parametrize("seeds", [40, pytest.param(600, marks=pytest.mark.exhaustive)])
def test_each_lasting_row_comes_once_whatever_comes_and_goes(seeds):
    refused = []
    for seed in range(seeds):
        rng = Random(seed)
        tied = [key for key in keys(400) for _ in range(rng.choice([1, 1, 1, 3]))]
        quirks = {"counts": rng.random() < 0.3, "links": rng.random() < 0.3}
        most = rng.choice([1, 10, 10, 100])
        server = BusyServer(tied, seed, most, cap=rng.choice([None, 50, 77]), **quirks)
        try:
            serials = read_all(server, rng.choice([40, 200]), is_by_keys=True)
        except Refusal as refusal:
            refused.append((refusal.code, most))
        else:
            assert len(set(serials)) == len(serials), seed
            assert server.lasting <= set(serials), seed
    # The place is lost only when many rows go on both sides of it at once.
    assert set(refused) <= {("rows_changed", 10), ("rows_changed", 100)}
    assert len(refused) < seeds / 4


@pytest.mark.parametrize("shift", [-400, 400])
def test_the_place_is_found_again_after_a_large_shift(shift):
    server = Server([f"5{key}" for key in keys(900)])
    pager = Pager(OffsetRequests(server), SortOrder(["Key"]), is_by_keys=True)
    first = asyncio.run(pager.read(None, 500, Deadline.after(9)))
    added = [{"Key": f"0{key}", "Serial": -1} for key in keys(shift)]
    server.rows = added + server.rows[max(-shift, 0) :]

    second = asyncio.run(pager.read(first.next, 20, Deadline.after(9)))

    assert (second.rows[0]["Serial"], second.changed) == (500, True)


@pytest.mark.parametrize("disorder", ["shuffled", "rotated"])
def test_a_server_that_keeps_no_order_does_not_pass_for_a_busy_one(disorder):
    rows, rng = Server(keys(300)).rows, Random(0)

    async def unsorted(skip, top, count, deadline):
        rows[:] = rng.sample(rows, 300) if disorder == "shuffled" else rows[7:] + rows[:7]
        return Fetched(rows[skip : skip + top])

    for limit in (10, 60, 200):
        with pytest.raises(Refusal) as raised:
            read_all(unsorted, limit, is_by_keys=True)
        assert raised.value.code == "rows_changed"


@pytest.mark.parametrize("steady", [0, 20])
def test_rows_that_slide_behind_the_place_are_missed_in_no_finished_read(steady):
    rows = Server(keys(300)).rows

    async def unsorted(skip, top, count, deadline):
        rows[steady:] = rows[-3:] + rows[steady:-3]
        return Fetched(rows[skip : skip + top])

    for limit in (10, 60, 200):
        with pytest.raises(Refusal) as raised:
            read_all(unsorted, limit, is_by_keys=True, fetch_reversed=unsorted)
        assert raised.value.code == "rows_changed"


def test_rows_that_slide_to_the_start_are_not_new_for_fitting_in_there():
    rows, starts = Server(keys(300)).rows, iter([250])

    async def unsorted(skip, top, count, deadline):
        start = next(starts, 240)
        return Fetched((rows[start:] + rows[:start])[skip : skip + top])

    with pytest.raises(Refusal) as raised:
        read_all(unsorted, 100, is_by_keys=True)
    assert raised.value.code == "rows_changed"


def sliding(size, drift, cap, start=0):
    """A server that takes no order, and rotates its rows by `drift` before each page."""
    rows = deque(Server(keys(size)).rows)
    rows.rotate(start)

    async def unsorted(skip, top, count, deadline):
        rows.rotate(drift)
        return Fetched(list(rows)[skip : skip + top][:cap])

    return unsorted


@pytest.mark.parametrize("start", [0, 700])
@pytest.mark.parametrize(
    ("drift", "limit", "cap"), [(9, 100, None), (9, 100, 50), (300, 600, None)]
)
def test_rows_that_slide_are_noticed_without_an_order_wherever_they_begin(start, drift, limit, cap):
    with pytest.raises(Refusal) as raised:
        read_all(sliding(1500, drift, cap, start), limit, is_by_keys=True)
    assert raised.value.code == "rows_changed"


@pytest.mark.parametrize(("drift", "limit", "cap"), [(20, 20, 50), (100, 100, None)])
def test_rows_that_slide_full_circle_by_the_end_of_the_read_are_noticed(drift, limit, cap):
    with pytest.raises(Refusal) as raised:
        read_all(sliding(200, drift, cap), limit, is_by_keys=True)
    assert raised.value.code == "rows_changed"


def test_a_table_that_is_sorted_newest_first_may_gain_many_rows():
    rows = Server(keys(1000)).rows[::-1]

    async def growing(skip, top, count, deadline):
        rows[:0] = ({"Key": f"{len(rows) + n}", "Serial": -1} for n in reversed(range(40)))
        return Fetched(rows[skip : skip + top])

    assert read_all(growing, 100, is_by_keys=True) == [-1] * 40 + [*range(1000)]


def test_rows_added_at_the_end_shift_nothing_so_the_order_need_not_be_obeyed():
    server = Server(keys(300), counts=True)

    async def growing(*request):
        server.rows.append({"Key": f"{len(server.rows):04}", "Serial": len(server.rows)})
        return await server(*request)

    serials = read_all(growing, 100, is_by_keys=True, fetch_reversed=growing)

    assert serials == [*range(len(server.rows))]


def test_a_shift_is_refused_where_an_edit_may_have_moved_a_row():
    server = Server(keys(20))
    pager = Pager(OffsetRequests(server), SortOrder(["Key"]))
    first = asyncio.run(pager.read(None, 10, Deadline.after(9)))
    server.rows[0]["Key"] = "9"

    with pytest.raises(Refusal) as raised:
        asyncio.run(pager.read(first.next, 10, Deadline.after(9)))
    assert raised.value.code == "rows_changed"
