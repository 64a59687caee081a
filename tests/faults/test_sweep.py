"""Under any fault at any request, a call is right or refused, in time, and the next one works."""

import pytest

from tests.faults.scenarios import SCENARIOS
from tests.faults.sweep import Sweep


@pytest.fixture
def sweep(scenario, staged):
    return Sweep(scenario, staged(scenario.stage, **scenario.settings))


@pytest.mark.exhaustive
@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.name)
def test_every_fault_at_every_request_ends_safely(sweep, record_property):
    assert sweep.cases
    record_property("runs", len(sweep.cases))
    if failures := sweep.failures(sweep.cases):
        pytest.fail("\n".join(failures), pytrace=False)
