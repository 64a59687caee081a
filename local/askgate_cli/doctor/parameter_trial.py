"""Proof that this Acumatica applies the values of a `_WithParameters` call.

HTTP 200 proves nothing, since Acumatica ignores what it does not understand. So two calls are made
that differ in one value alone. One of them must bring a row, and the other none.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from askgate import exactjson
from askgate.errors import Refusal, UpstreamFailure
from askgate.odata.types import Kind
from askgate_acumatica.inquiries.gate import Gate
from askgate_acumatica.inquiries.inquiry import Inquiry, join, why_unrunnable
from askgate_acumatica.inquiries.parameters import Parameter, bind
from askgate_acumatica.inquiries.registry.model import Listing
from askgate_acumatica.inquiries.schema.metadata import Metadata
from askgate_acumatica.odata import Rejected, Source
from askgate_cli.doctor.checks import Check
from askgate_cli.doctor.erp_session import Session, told
from askgate_cli.doctor.facts import Facts, of_refusal
from askgate_cli.doctor.report import Report

_CHECK = Check.PARAMETERS
_MOST_INQUIRIES = 3
_MOST_VARIATIONS = 3
# Within the range of SQL Server's smalldatetime, in which Acumatica keeps dates.
_EARLY, _LATE = "1901-01-01", "2078-12-31"
_DATES = (Kind.DATE, Kind.DATETIME)
_EXTREMES: dict[Kind, tuple[object, ...]] = {
    **dict.fromkeys(_DATES, (_EARLY, _LATE)),
    **dict.fromkeys((Kind.INTEGER, Kind.DECIMAL), (32_767, -32_767)),
    Kind.STRING: ("ZQXJ",),
}
_UPPER_BOUND = re.compile(r"(?:^to|^end|To|End)(?![a-z])|(?i:until|thru|through|before|asof)")
_CONSTANT = re.compile("[^@=]")
_CHOOSE = "Choose the call: --inquiry NAME --parameters JSON, with values that match some rows."
_KEEP_OFF = "Keep ACUMATICA_GI_PARAMETERS off."

_Values = Mapping[str, Any]


@dataclass(frozen=True)
class Trial:
    """The operator's choice of inquiry and of values (a JSON object), if any."""

    inquiry: str | None = None
    values: str | None = None


@dataclass(frozen=True)
class _Outcome:
    """`applied` is None where the calls show neither that values are applied nor that not."""

    applied: bool | None
    text: str
    facts: Facts = field(default_factory=lambda: Facts(cause="not_proven"))


async def check_parameters(
    session: Session, gate: Gate, metadata: Metadata, trial: Trial, report: Report
) -> None:
    registry = gate.registry or {}
    inquiries = [
        join(title, listing, declaration)
        for title in ([trial.inquiry] if trial.inquiry else gate.exposed())
        for listing, declaration in [(registry.get(title, Listing()), metadata.find(title))]
        if declaration
        and declaration.function
        and not why_unrunnable(title, listing, declaration, True)
    ]
    if not inquiries and trial.inquiry:
        problem = f"OData has no usable inquiry with parameters that is named '{trial.inquiry}'."
        fix = "Give its exact title, and tick its Expose via OData."
        report.fail(_CHECK, problem, fix, cause="absent")
        return
    if not inquiries:
        report.skip(_CHECK, "No inquiry is known to be exposed with any. Name one with --inquiry.")
        return

    outcomes = []
    for inquiry in sorted(inquiries, key=_promise)[:_MOST_INQUIRIES]:
        outcome = await _try(session, inquiry, trial.values)
        if outcome.applied:
            finding = f"{outcome.text} ACUMATICA_GI_PARAMETERS may be turned on."
            report.ok(_CHECK, finding, applies_parameters=True)
            return
        outcomes.append(outcome)
    text = " ".join(outcome.text for outcome in outcomes)
    disproved = [outcome for outcome in outcomes if outcome.applied is False]
    facts = disproved[0].facts | {"applies_parameters": False} if disproved else outcomes[0].facts
    if trial.inquiry or disproved:
        report.fail(_CHECK, text, f"{_KEEP_OFF} {_CHOOSE}", **facts)
    else:
        report.warn(_CHECK, f"Nothing is proven. {text}", f"{_KEEP_OFF} {_CHOOSE}", **facts)


def _promise(inquiry: Inquiry) -> tuple[bool, bool, str]:
    """First those that need no values from the operator. Dates differ most between releases."""
    guessed = _guesses(inquiry)
    needs_values = any(p.required and p.name not in guessed for p in inquiry.parameters)
    has_dates = any(p.kind in _DATES for p in inquiry.parameters)
    return needs_values or not guessed, not has_dates, inquiry.name


def _guesses(inquiry: Inquiry) -> dict[str, Any]:
    """Values that should let rows through."""
    values: dict[str, Any] = {}
    for parameter in inquiry.parameters:
        if parameter.kind in _DATES:
            values[parameter.name] = _LATE if _UPPER_BOUND.search(parameter.name) else _EARLY
        elif parameter.kind is Kind.STRING and _CONSTANT.match(parameter.default_value):
            values[parameter.name] = parameter.default_value
        elif parameter.kind is Kind.BOOLEAN and parameter.required:
            values[parameter.name] = False
    return values


async def _try(session: Session, inquiry: Inquiry, given: str | None) -> _Outcome:
    name = inquiry.name
    try:
        values = bind(inquiry.parameters, given or _guesses(inquiry)).applied
    except Refusal as refusal:
        return _Outcome(None, f"{name} was not called. {refusal.problem}")
    call = f"{name} with {exactjson.dumps(values)}"
    try:
        has_rows = await _has_rows(session, inquiry, values)
    except UpstreamFailure as failure:
        denied = isinstance(failure, Rejected) and failure.status == 403
        inconclusive = denied or failure.code in ("upstream_timeout", "upstream_throttled")
        text = f"{call} failed. {told(failure)}"
        return _Outcome(None if inconclusive else False, text, of_refusal(failure))

    compared = False
    for parameter, extreme in islice(_variations(inquiry, values), _MOST_VARIATIONS):
        try:
            varied = await _has_rows(session, inquiry, {**values, parameter.name: extreme})
        except UpstreamFailure:
            continue  # A lookup may refuse a code that does not exist.
        if varied != has_rows:
            first, second = ("rows", "none") if has_rows else ("no rows", "some")
            change = f"{parameter.name} = {extreme}"
            return _Outcome(True, f"{call} has {first}, and {second} with {change}.")
        compared = True
    if not has_rows:
        return _Outcome(None, f"{call} has no rows.")
    if not compared:
        return _Outcome(None, f"{call} ran, but no call with another value did.")
    text = f"{call} has rows, and still has with values that should match none."
    return _Outcome(False, text, {"cause": "ignored"})


def _variations(inquiry: Inquiry, values: _Values) -> Iterator[tuple[Parameter, object]]:
    """Only values that the first call sent too: leaving one out brings in its default."""
    for parameter in inquiry.parameters:
        for extreme in _EXTREMES.get(parameter.kind, ()):
            if values.get(parameter.name, extreme) != extreme:
                yield parameter, extreme


async def _has_rows(session: Session, inquiry: Inquiry, values: _Values) -> bool:
    assert inquiry.function is not None
    literals = bind(inquiry.parameters, values).literals
    return await session.has_rows(Source.function(inquiry.function, literals))
