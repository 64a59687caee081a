"""Entities take no order, so a record that moves during a read may be missed."""

import pytest

from askgate_sandbox.acumatica.entities import Entity, Field
from tests.entities.conftest import LIST
from tests.support.acumatica import ANALYZE

pytestmark = pytest.mark.usefixtures("same_process")

COUNT = {"sql": "SELECT count(*) AS n FROM s", "tables": {"s": {"entityName": "Staff"}}}


@pytest.fixture
def staff(erp):
    """More records than a scan's first page holds."""
    records = erp.entities.add(Entity("Staff", {"Nbr": Field("Int")}, keys=("Nbr",)))
    records.insert(*({"Nbr": 2 * n} for n in range(1, 391)))
    return records


@pytest.fixture
def ana(client, staff, clock):
    clock.hold()
    return client(ACUMATICA_ENTITY_KEYS="Staff=Nbr")


def warnings(result):
    return [warning["code"] for warning in result.get("warnings", ())]


def test_a_quiet_table_has_no_warning_and_costs_no_confirmation(ana, wire):
    answer = ana.call(ANALYZE, **COUNT)

    assert (answer["results"], warnings(answer)) == ([{"n": 390}], [])
    # Two pages, and the probe for too many rows.
    assert len(wire.seen("/Staff?")) == 3


def test_records_that_come_full_circle_just_as_the_order_is_checked_are_read_again(ana, erp):
    # Two pages and the probe move them by a third each.
    erp.entities.drift = 130

    answer = ana.call(ANALYZE, **COUNT)

    assert (answer["results"], warnings(answer)) == ([{"n": 390}], [])


def test_a_move_that_looks_just_like_new_records_has_a_warning_while_it_is_kept(ana, erp, wire):
    erp.entities.start = 100
    wire.before("/Staff?", lambda: setattr(erp.entities, "start", 0), skip=1)

    first, kept = (ana.call(ANALYZE, **COUNT, maxAgeSeconds=600) for _ in range(2))

    assert kept["sources"][0]["reused"]
    assert warnings(first) == warnings(kept) == ["unstable_pages"]


def test_a_table_in_use_is_answered_and_new_records_at_its_end_need_no_warning(ana, staff, wire):
    wire.before("/Staff?", lambda: staff.insert({"Nbr": 9000}), skip=1)
    appended = ana.call(ANALYZE, **COUNT)
    wire.before("/Staff?", lambda: staff.insert({"Nbr": 51}), skip=1)
    inserted = ana.call(ANALYZE, **COUNT)

    assert appended["results"] == inserted["results"] == [{"n": 391}]
    assert (warnings(appended), warnings(inserted)) == ([], ["unstable_pages"])


def test_a_list_warns_once_its_records_have_shifted(ana, erp):
    erp.entities.start = 20
    first = ana.call(LIST, entityName="Staff", topN=250)
    erp.entities.start = 0

    rest = ana.call(LIST, entityName="Staff", topN=250, cursor=first["nextCursor"])

    assert (warnings(first), warnings(rest)) == ([], ["unstable_pages"])


def test_a_sorted_list_warns_if_its_records_shifted_while_they_were_gathered(ana, erp, wire):
    erp.entities.start, erp.entities.page_cap = 20, 250
    wire.before("/Staff?", lambda: setattr(erp.entities, "start", 0), skip=1)

    assert warnings(ana.call(LIST, entityName="Staff", orderBy="Nbr", topN=1)) == ["unstable_pages"]
