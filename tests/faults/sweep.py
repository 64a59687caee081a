"""Runs a scenario once for each fault at each of its requests, and judges every outcome."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from tests.faults.injection import SERVICES, Case, injecting, steps_on
from tests.faults.stage import Refused, Stage

# These say that something failed. Any other code would blame the user, the question or the data.
_HONEST_CODES = (
    *("upstream_", "timeout", "state_unavailable", "metadata_unavailable", "registry_unavailable"),
    *("parameterized_inquiry_failed", "schema_incomplete", "apply_incomplete"),
    *("temporarily_unavailable", "outcome_unknown"),
)


@dataclass(frozen=True)
class Outcome:
    answer: object = None
    refusal: Refused | None = None


def outcome_of(act, stage):
    try:
        return Outcome(act(stage))
    except Refused as refusal:
        return Outcome(refusal=refusal)


@dataclass(frozen=True)
class Run:
    """One faulty run, with the sandbox's state at the start and after a good run."""

    scenario: "Scenario"
    case: Case
    outcome: Outcome
    good_answer: object
    first_state: object
    good_state: object


def answers_again(stage, run):
    answer = run.scenario.act(stage)
    assert answer == run.good_answer, f"the next call gave {_difference(answer, run.good_answer)}"


def _difference(answer, good):
    pairs = enumerate(zip(repr(answer), repr(good), strict=False))
    start = max(0, next((place for place, (own, other) in pairs if own != other), 0) - 40)
    return f"…{repr(answer)[start:][:120]} in place of …{repr(good)[start:][:120]}"


def _nothing(*_):
    pass


@dataclass(frozen=True)
class Scenario:
    """`arrange` runs once, `prepare` before each run, and `act` under the fault.

    `afterwards` shows that the next call works. `declares` accepts an answer that names its own
    gap, and `excuses` a refusal that the fault leaves no way around. `services` leaves out those
    whose requests another scenario breaks already.
    """

    name: str
    stage: type[Stage]
    act: Callable
    arrange: Callable = _nothing
    prepare: Callable = _nothing
    afterwards: Callable = answers_again
    declares: Callable = _nothing
    excuses: Callable = _nothing
    services: tuple[str, ...] = SERVICES
    settings: Mapping[str, str] = field(default_factory=dict)


class Sweep:
    def __init__(self, scenario, stage):
        self._scenario, self._stage = scenario, stage
        scenario.arrange(stage)
        stage.remember()
        self._begin()
        self._first_state = stage.state()
        self._good_answer = scenario.act(stage)
        self._good_state = stage.state()
        self.steps = [step for step in steps_on(stage.wires) if step.service in scenario.services]
        self.cases = [case for step in self.steps for case in step.cases()]

    def failures(self, cases):
        failures = []
        for case in cases:
            try:
                self._try(case)
            except (AssertionError, Refused) as failure:
                failures.append(f"{case}: {type(failure).__name__} {str(failure)[:400]}")
        return failures

    def _begin(self):
        self._stage.rewind()
        self._scenario.prepare(self._stage)
        for wire in self._stage.wires:
            wire.requests.clear()

    def _try(self, case):
        scenario, stage = self._scenario, self._stage
        self._begin()
        with injecting(case, stage.wires, stage.silence):
            outcome = outcome_of(scenario.act, stage)
        run = Run(scenario, case, outcome, self._good_answer, self._first_state, self._good_state)
        if refusal := outcome.refusal:
            assert refusal.code.startswith(_HONEST_CODES) or scenario.excuses(case), refusal
            if refusal.ran is False:
                assert stage.state() == run.first_state, f"it wrote, and said {refusal}"
        else:
            right = outcome.answer == run.good_answer or scenario.declares(run)
            assert right, f"it gave {_difference(outcome.answer, run.good_answer)}"
            assert stage.state() == run.good_state, "it answered, but the change is not as asked"
        scenario.afterwards(stage, run)
