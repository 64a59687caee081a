"""Workers under what Lambda does to events: it drops some, and it would cut long chains."""

import pytest

from askgate_cli.gateway import template
from askgate_sql.scans import worker
from tests.analysis.asking import add_numbers, refused
from tests.analysis.scanning import TOTALS, run_workers, step, totals

WORKERS = [name for name, function in template.functions().items() if not function.routes]


@pytest.fixture
def waiting(erp, sign_in, clock):
    add_numbers(erp, 2000, seconds_per_row=0.044)
    ana = sign_in()
    return ana, step(ana)["nextCursor"]


def test_only_workers_may_chain_and_each_has_an_alarm_for_dropped_events():
    functions = template.resources("AWS::Serverless::Function")
    alarms = [each["Properties"] for each in template.resources("AWS::CloudWatch::Alarm").values()]

    chaining = [n for n, f in functions.items() if f["Properties"].get("RecursiveLoop") == "Allow"]
    watched = [
        template.referenced(alarm["Dimensions"][0]["Value"])
        for alarm in alarms
        if alarm["MetricName"] == "AsyncEventsDropped"
    ]
    assert chaining == watched == WORKERS


def test_a_chain_that_makes_no_progress_ends_by_itself(stack, waiting, clock, monkeypatch):
    # With so long a lease, each worker starts its successor at once.
    monkeypatch.setattr(worker, "_LEASE_SECONDS", 500)
    for _ in range(20):
        clock.advance(400)
        stack.invoke(*stack.events.pop())
    assert len(stack.events) == 1

    clock.advance(400)
    stack.invoke(*stack.events.pop())

    assert stack.events == []
    ana, cursor = waiting
    ana.renew()
    assert refused(ana, "Numbers", TOTALS, cursor=cursor)["error"] == "cursor_expired"


def test_after_one_dropped_event_the_next_call_starts_another_worker(stack, waiting, clock, log):
    ana, cursor = waiting
    stack.events.clear()
    clock.advance(200)

    assert step(ana, cursor)["inBackground"]
    assert run_workers(stack) == 1
    assert step(ana, cursor)["results"] == totals(2000)
    assert [line["user"] for line in log if line["message"] == "worker_silent"] == ["ana"]


@pytest.mark.slow
def test_when_no_worker_ever_comes_the_cursor_reads_to_the_end(stack, waiting, clock):
    ana, cursor = waiting
    began = clock.spent

    while not (reply := step(ana, cursor))["complete"]:
        assert clock.spent - began < 2 * 180 + 2000 * 0.044

    assert reply["results"] == totals(2000)
    assert len(stack.events) == 2
