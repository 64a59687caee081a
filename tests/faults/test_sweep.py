"""Under any fault at any request, a call is right or refused, in time, and the next one works."""

import pytest

from tests.faults.injection import DYNAMODB, EVERY_TRY, FIRST_TRIES, OUTAGE, Case
from tests.faults.scenarios import SCENARIOS
from tests.faults.sweep import Sweep

pytestmark = pytest.mark.slow


@pytest.fixture
def sweep(scenario, staged):
    return Sweep(scenario, staged(scenario.stage, **scenario.settings))


def named(*names):
    return [scenario for scenario in SCENARIOS if scenario.name in names]


@pytest.mark.parametrize(
    "scenario",
    named("acumatica run, warm", "queries search, warm"),
    ids=lambda scenario: scenario.name,
)
def test_a_lasting_fault_at_any_request_of_a_common_call_ends_safely(sweep):
    cases = [case for case in sweep.cases if case.span == EVERY_TRY]

    assert cases
    assert sweep.failures(cases) == []


@pytest.mark.parametrize("scenario", named("dataverse create_record"), ids=["create_record"])
def test_a_lasting_fault_at_a_write_or_its_read_back_ends_safely(sweep):
    write, read_back = sweep.steps[-2:]
    cases = [c for c in sweep.cases if c.span == EVERY_TRY and c.step in (write, read_back)]

    assert write.label == "POST accounts"
    assert sweep.failures(cases) == []


@pytest.mark.parametrize("scenario", named("refresh at Acumatica"), ids=["refresh"])
def test_a_write_whose_replies_are_lost_signs_nobody_out(sweep):
    writes = [step for step in sweep.steps if step.label == "PutItem"]
    cases = [Case(step, fault, EVERY_TRY) for step in writes for fault in ("500", "lost reply")]

    assert cases
    assert sweep.failures(cases) == []


@pytest.mark.parametrize("scenario", named("acumatica statement ar_aging, warm"), ids=["aging"])
def test_a_question_on_many_tables_gives_up_on_a_hung_system_while_its_sign_in_lasts(sweep):
    cases = [
        c for c in sweep.cases if str(c).startswith("timeout from then on, upstream request 2 ")
    ]

    assert cases
    assert sweep.failures(cases) == []


@pytest.mark.parametrize("scenario", named("acumatica background scan"), ids=["background"])
def test_waits_for_dynamodb_late_in_a_call_do_not_add_up_past_its_deadline(sweep):
    steps = [step for step in sweep.steps if step.service == DYNAMODB][:8]
    cases = [Case(step, "timeout", span) for step in steps for span in (OUTAGE, FIRST_TRIES)]

    assert sweep.failures(cases) == []


@pytest.mark.exhaustive
@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.name)
def test_every_fault_at_every_request_ends_safely(sweep, record_property):
    assert sweep.cases
    record_property("runs", len(sweep.cases))
    if failures := sweep.failures(sweep.cases):
        pytest.fail("\n".join(failures), pytrace=False)
