"""What every TableSource promises: each lasting row exactly once, or a refusal."""

from collections import Counter
from random import Random

import pytest

from askgate.deadline import Deadline
from askgate.errors import Refusal
from askgate.masking import REDACTED
from askgate.odata.filters import parse_filter
from askgate.upstream import UpstreamTimeout
from tests.tables.dac import DacTables
from tests.tables.entities import Lines, Records
from tests.tables.systems import SYSTEMS


class Reader:
    def __init__(self, system):
        self.system = system
        self.id, self.name, self.salary = map(system.columns.get, ("Id", "Name", "Salary"))

    def needs(self, ability):
        if ability not in self.system.can:
            pytest.skip(f"This source's sandbox has no `{ability}`.")

    def open(self, rows=None, keys=("Id",)):
        if rows is not None:
            self.system.fill(rows, keys)
        return self.system.run(self.system.open())

    def read(self, source, after, limit, seconds=20):
        reading = source.read([self.id, self.name], after, limit, Deadline.after(seconds))
        batch = self.system.run(reading)
        assert {len(values) for values in batch.columns.values()} == {batch.row_count}
        # Rows that tie, a record's lines and a server's own page are never parted.
        assert batch.row_count <= max(3 * limit, 22)
        assert len(batch.next or b"") <= 700
        return batch

    def batches(self, source, limit, after=None):
        batches = [self.read(source, after, limit)]
        while batches[-1].next is not None:
            assert len(batches) < 100, "the rows do not end"
            batches.append(self.read(source, batches[-1].next, limit))
        return batches

    def rows(self, *batches):
        return sorted(
            row
            for batch in batches
            for row in zip(batch.columns[self.id], batch.columns[self.name], strict=True)
        )

    def filtered(self, source, text):
        text = text.format(**self.system.columns)
        return source.with_filter(parse_filter(text, source.schema.kinds))


@pytest.fixture(
    params=[*SYSTEMS, DacTables, Records, pytest.param(Lines, marks=pytest.mark.exhaustive)],
    ids=lambda system: system.__name__,
)
def reader(request):
    return Reader(request.param(request))


def staff(count, per_key=1):
    return [
        {"Id": 10 + n // per_key, "Name": f"N{n * 7919 % 1000:03}", "Salary": 9000 - n}
        for n in range(count)
    ]


def pairs(rows):
    return sorted((row["Id"], row["Name"]) for row in rows)


@pytest.mark.parametrize(("count", "limits"), [(0, [5]), (3, [1, 3]), (120, [59, 60, 119, 500])])
def test_each_row_comes_once_and_trimmed_wherever_the_pages_end(reader, count, limits):
    source = reader.open(rows := staff(count))

    for limit in limits:
        assert reader.rows(*reader.batches(source, limit)) == pairs(rows)


def test_a_rows_keys_can_be_had_without_their_columns(reader):
    source = reader.open(staff(3))
    keys = [key.name for key in source.schema.filterable_keys]

    def read(columns):
        return reader.system.run(source.read(columns, None, 9, Deadline.after(20)))

    whole, without = read([reader.name, *keys]), read([reader.name])

    assert without.keys_of(1) == [whole.columns[key][1] for key in keys]


def test_rows_that_tie_come_once_even_where_they_outnumber_a_batch(reader):
    reader.needs("ties")
    source = reader.open(rows := [*staff(60, per_key=20), *staff(3)[2:] * 2])

    for limit in (9, 20, 45):
        assert reader.rows(*reader.batches(source, limit)) == pairs(rows)


def test_a_silent_cap_loses_no_row(reader):
    reader.needs("cap")
    source = reader.open(rows := staff(190))

    for cap in (63, 50, 190):
        reader.system.cap_pages(cap)
        assert reader.rows(*reader.batches(reader.open(), 1000)) == pairs(rows)
    assert reader.rows(*reader.batches(source, 1000)) == pairs(rows)


def test_more_ties_than_a_page_holds_are_refused(reader):
    reader.needs("ties")
    reader.needs("cap")
    source = reader.open(staff(130, per_key=100))
    reader.system.cap_pages(60)

    with pytest.raises(Refusal) as raised:
        reader.batches(source, 1000)
    assert raised.value.code == "rows_not_distinct"


def churn(system, numbers, seed):
    """Before each request, rows come, go, and leave or enter a filter. Gives those affected."""
    rng, affected = Random(seed), set()

    def change():
        for _ in range(rng.randint(0, 2)):
            number = rng.choice(numbers)
            action = rng.choice(["insert", "delete", "Gone", "Back"])
            if action == "insert" and number + 1 not in affected:
                affected.add(number + 1)
                system.insert({"Id": number + 1, "Name": "New", "Salary": 1})
            elif action != "insert":
                affected.add(number)
                system.delete(number) if action == "delete" else system.rename(number, action)

    for request in range(100):
        system.wire.before(system.path, change, skip=request)
    return affected


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(seed, marks=pytest.mark.exhaustive) for seed in range(2, 8))]
)
def test_each_lasting_row_comes_once_while_others_come_go_and_leave_the_filter(reader, seed):
    reader.needs("change")
    rows = [{"Id": 2 * n, "Name": "Stays" if n % 5 else "Gone", "Salary": 1} for n in range(1, 150)]
    source = reader.filtered(reader.open(rows), "{Name} ne 'Gone'")
    limit = 12
    if seed % 2 and "cap" in reader.system.can:
        reader.system.cap_pages(50)
        limit = 500
    affected = churn(reader.system, [row["Id"] for row in rows], seed)

    times_read = Counter(number for number, _ in reader.rows(*reader.batches(source, limit)))

    lasting = {row["Id"] for row in rows if row["Name"] == "Stays"} - affected
    assert affected
    assert times_read.keys() - affected == lasting
    assert set(times_read.values()) == {1}


@pytest.mark.parametrize("drift", [-1, -7, 7])
def test_a_server_whose_rows_slide_between_pages_does_not_pass_for_a_busy_one(reader, drift):
    reader.needs("drift")
    source = reader.open(staff(120))
    reader.system.drift(drift)

    with pytest.raises(Refusal) as raised:
        reader.batches(source, 40)
    assert raised.value.code == "rows_changed"


def test_a_table_that_grows_at_both_ends_is_read(reader):
    reader.needs("change")
    source = reader.open(rows := staff(60))
    first = reader.read(source, None, 21)
    for number in (1, 2, 3, 900):
        reader.system.insert({"Id": number, "Name": "New", "Salary": 1})

    found = reader.rows(first, *reader.batches(source, 21, first.next))

    assert [row for row in found if row[1] != "New"] == pairs(rows)


def test_a_table_whose_first_rows_go_while_others_come_is_read(reader):
    reader.needs("change")
    source = reader.open(rows := [{**row, "Id": 2 * row["Id"]} for row in staff(60)])
    first = reader.read(source, None, 21)
    reader.system.insert({"Id": 45, "Name": "New", "Salary": 1})
    second = reader.read(source, first.next, 21)
    for row in rows[:9]:
        reader.system.delete(row["Id"])

    found = reader.rows(first, second, *reader.batches(source, 21, second.next))

    assert [row for row in found if row[0] > rows[8]["Id"] and row[1] != "New"] == pairs(rows[9:])


def test_a_table_in_use_may_end_in_more_ties_than_a_usual_page(reader):
    reader.needs("ties")
    reader.needs("long pages")
    last = [{"Id": 900, "Name": f"N{n}", "Salary": 1} for n in range(260)]
    source = reader.open(rows := [*staff(110), *last])
    first = reader.read(source, None, 100)
    reader.system.delete(10)

    assert reader.rows(first, *reader.batches(source, 100, first.next)) == pairs(rows)


@pytest.mark.parametrize("deleted", [0, 12])
def test_a_batch_says_whether_the_table_was_seen_to_change(reader, deleted):
    reader.needs("change")
    source = reader.open(rows := staff(40))
    first = reader.read(source, None, 21)
    for number in first.columns[reader.id][:deleted]:
        reader.system.delete(number)

    batches = [first, *reader.batches(source, 21, first.next)]

    assert reader.rows(*batches) == pairs(rows)
    # Dataverse's ranges agree with their first count, since no row that they lack has gone.
    if not (deleted and "acme" in source.name):
        assert batches[-1].changed == bool(deleted)


def test_one_request_tells_whether_a_table_passes_a_limit(reader):
    reader.needs("change")
    source = reader.open(staff(70))
    count = 10 if "Members" in source.name else 70
    reader.system.wire.requests.clear()

    for limit in (count - 1, count):
        has_more = reader.system.run(source.has_more_than(limit, Deadline.after(20)))
        assert has_more == (limit < count)
    assert len(reader.system.wire.requests) == 2


def test_a_position_serves_again_and_in_another_container(reader):
    source = reader.open(rows := staff(20))
    first = reader.read(source, None, 8)
    elsewhere = reader.open()

    assert elsewhere.identity == source.identity
    for each in (source, elsewhere):
        assert reader.rows(first, *reader.batches(each, 50, first.next)) == pairs(rows)


def test_a_filter_gives_its_rows_and_an_identity_of_its_own(reader):
    whole = reader.open(rows := staff(30))
    source = reader.filtered(whole, "{Id} ge 35")

    assert reader.rows(*reader.batches(source, 3)) == pairs(rows[25:])
    assert source.identity != whole.identity == source.with_filter(None).identity


def test_rows_that_an_ignored_filter_lets_through_are_left_out_and_counted(reader):
    reader.needs("ignore")
    source = reader.filtered(reader.open(rows := staff(100)), "{Id} ge 98")
    reader.system.ignore_filters()

    batches = reader.batches(source, 40)

    assert reader.rows(*batches) == pairs(rows[88:])
    assert sum(batch.left_out for batch in batches) == 88


@pytest.mark.parametrize("keys", [("Id",), (), ("Salary",), ("Salary", "Id")], ids=str)
def test_a_masked_column_is_never_asked_for_and_orders_nothing(reader, keys):
    if keys != ("Id",):
        reader.needs("no keys")
    source = reader.open(rows := staff(20), keys)

    assert reader.rows(*reader.batches(source, 8)) == pairs(rows)
    assert reader.salary not in [column.name for column in source.schema.unmasked]
    assert not [request for request in reader.system.requests() if reader.salary in request]


def test_a_sensitive_value_is_masked_before_anybody_gets_it(reader):
    source = reader.open([{"Id": 1, "Name": "No. 123-45-6789", "Salary": 1}])

    (batch,) = reader.batches(source, 5)

    assert reader.rows(batch) == [(1, f"No. {REDACTED}")]


def test_lost_rights_and_lost_time_are_told_apart(reader):
    reader.needs("deny")
    source = reader.open(staff(3))
    reader.system.run(source.check_access(Deadline.after(20)))
    with pytest.raises(UpstreamTimeout):
        reader.read(source, None, 5, seconds=0)
    reader.system.deny()

    with pytest.raises(Refusal) as raised:
        reader.system.run(source.check_access(Deadline.after(20)))
    assert raised.value.code in ("access_denied", "privilege_missing")
