"""The faults, and how one of them is aimed at one request of a call."""

import json
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from tests.faults.silence import PATIENCE_SECONDS

SERVICES = "upstream", "DynamoDB", "S3", "Secrets Manager", "Lambda"
UPSTREAM, DYNAMODB, S3, SECRETS, LAMBDA = SERVICES


class _Unprocessed(Response):
    """How DynamoDB throttles a batch: a 200 that hands the keys back."""

    async def __call__(self, scope, receive, send):
        wanted = json.loads(await Request(scope, receive).body())["RequestItems"]
        body = {"Responses": {table: [] for table in wanted}, "UnprocessedKeys": wanted}
        await JSONResponse(body)(scope, receive, send)


def _aws_error(code):
    return JSONResponse({"__type": code, "message": "Rate exceeded"}, 400)


_EVERYWHERE = {
    "timeout": "timeout",
    "reset": "reset",
    "lost reply": "lost",
    "429": 429,
    "500": 500,
    "empty 200": "empty",
    "HTML": "html",
    "cut-off body": "cut_off",
}
_THROTTLING = {
    UPSTREAM: Response(status_code=429, headers={"Retry-After": "7"}),
    DYNAMODB: _aws_error("ProvisionedThroughputExceededException"),
    S3: Response("<Error><Code>SlowDown</Code></Error>", 503),
    LAMBDA: JSONResponse({}, 429, {"x-amzn-ErrorType": "TooManyRequestsException"}),
    SECRETS: _aws_error("ThrottlingException"),
}
# After these, the system has done the work, and only its reply is spoiled.
CARRIED_OUT = ("lost reply", "cut-off body")

ONCE = "once"
EVERY_TRY = "at every try"
OUTAGE = "from then on"
FIRST_TRIES = "at each first try from then on"


@dataclass(frozen=True)
class Step:
    """One request of a good run. `place` counts the call's earlier requests to that service."""

    service: str
    place: int
    label: str

    def faults(self):
        batch = {"UnprocessedKeys": _Unprocessed()} if self.label == "BatchGetItem" else {}
        return {**_EVERYWHERE, "throttling": _THROTTLING[self.service], **batch}

    def cases(self):
        spans = [(fault, span) for fault in self.faults() for span in (ONCE, EVERY_TRY)]
        spans += [("timeout", OUTAGE), ("500", OUTAGE)]
        spans += [("timeout", FIRST_TRIES)] * (self.service == DYNAMODB)
        return [Case(self, fault, span) for fault, span in spans]


@dataclass(frozen=True)
class Case:
    step: Step
    fault: str
    span: str

    def __str__(self):
        step = self.step
        return f"{self.fault} {self.span}, {step.service} request {step.place + 1} ({step.label})"


def _service_of(seen):
    """None for a request of the test's own browser."""
    agent, operation = seen.headers.get("user-agent", ""), seen.headers.get("x-amz-target", "")
    if agent.startswith("askgate/"):
        return UPSTREAM
    if operation:
        return DYNAMODB if operation.startswith("DynamoDB") else SECRETS
    if seen.path.endswith("/invocations"):
        return LAMBDA
    return S3 if agent.startswith("Boto") else None


def steps_on(wires):
    steps, places = [], Counter()
    for seen in (seen for wire in wires for seen in wire.requests):
        if service := _service_of(seen):
            operation = seen.headers.get("x-amz-target", "").partition(".")[2]
            label = operation or f"{seen.method} {seen.path.rpartition('/')[2][:40]}"
            steps.append(Step(service, places[service], label))
            places[service] += 1
    return steps


class _Aim:
    def __init__(self, case, silence):
        self._case, self._silence = case, silence
        self._earlier = 0
        self.hits = []

    def __call__(self, seen):
        case = self._case
        if _service_of(seen) != case.step.service:
            return False
        if self._earlier < case.step.place:
            self._earlier += 1
            return False
        request = seen.method, seen.target, seen.body
        lasting = {
            EVERY_TRY: request in self.hits,
            OUTAGE: True,
            FIRST_TRIES: request not in self.hits,
        }
        if self.hits and not lasting.get(case.span):
            return False
        self.hits.append(request)
        if case.fault == "timeout":
            (self._silence.upstream if case.step.service == UPSTREAM else self._silence.aws).set()
        return True


@contextmanager
def injecting(case, wires, silence):
    aim = _Aim(case, silence)
    if (case.step.service, case.fault, case.span) == (UPSTREAM, "timeout", OUTAGE):
        # Parallel requests share one silence, and the first of them to time out uses it up.
        silence.patience = 5
    for wire in wires:
        wire.fail(aim, case.step.faults()[case.fault], times=None)
    try:
        yield
    finally:
        for wire in wires:
            wire.heal()
        silence.patience = PATIENCE_SECONDS
        silence.upstream.clear()
        silence.aws.clear()
    assert aim.hits, "the call never made this request"
