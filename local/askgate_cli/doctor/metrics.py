"""A model's metrics, fields, keys and checks, tried on the real rows through the real tools."""

import os
import shutil
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx

from askgate import exactjson
from askgate.codes import Code
from askgate.toolsets.findings import Findings, Severity
from askgate_cli.check import configured_masker
from askgate_cli.doctor.checks import Check, TitledCheck
from askgate_cli.doctor.facts import of_answer
from askgate_cli.doctor.remote import TIMEOUT_SECONDS, Remote
from askgate_cli.doctor.report import Failure, Report
from askgate_sql.metrics.aggregates import formula_of
from askgate_sql.metrics.files import FOLDER, operator_files
from askgate_sql.metrics.model import Check as ModelCheck
from askgate_sql.metrics.model import Dataset, Model
from askgate_sql.metrics.request import MAX_DIMENSIONS

QUERY_TOOLS = {"acumatica": "acumatica_query_metrics", "dataverse": "query_metrics"}
_PASSED_ON = ("ACUMATICA_", "REDACT_", "TIME_ZONE")
_LONGEST_WAIT_SECONDS = 60

Body = Mapping[str, Any]


def check_deployed_model(
    remote: Remote, token: str, system: str, folder: Path, report: Report
) -> None:
    if model := _own_model(system, folder, os.environ, report):
        _Trial(model, _asker(remote, token, QUERY_TOOLS[system]), report).run()


def check_model_before_deploy(
    settings: Mapping[str, str], token: str, folder: Path, report: Report
) -> None:
    """The function runs on this machine, so that it reads the files as they are now."""
    if (model := _own_model("acumatica", folder, settings, report)) is None:
        return
    with local_function(settings, token, folder, QUERY_TOOLS["acumatica"]) as ask:
        _Trial(model, ask, report).run()


@contextmanager
def local_function(
    settings: Mapping[str, str], token: str, folder: Path | None, tool: str
) -> Iterator[Callable[..., Body]]:
    """A way to call one tool of the Acumatica function, with the models in `folder`."""
    from askgate_cli.gateway.stack import StackError, local_stack

    with TemporaryDirectory() as only_models, Path(os.devnull).open("w") as log:
        for file in operator_files(folder) if folder else ():
            copy = Path(only_models, FOLDER, *Path(file.name).parts[1:])
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file.path, copy)
        own = {name: value for name, value in settings.items() if name.startswith(_PASSED_ON)}
        own |= {"ACUMATICA_AUTH": "bearer", "TOOLSETS_DIR": only_models}
        # Requests go one at a time, and nobody else shares this function's limit.
        own["ACUMATICA_MAX_PER_MINUTE"] = "1000"
        try:
            with local_stack(own, 0, log) as gateway, httpx.Client(timeout=TIMEOUT_SECONDS) as http:
                yield _asker(Remote(http, f"{gateway.url}/mcp"), token, tool)
        except StackError as error:
            raise Failure(
                Check.MODEL, str(error), "Correct that setting.", cause="invalid_setting"
            ) from None


def _own_model(
    system: str, folder: Path, settings: Mapping[str, str], report: Report
) -> Model | None:
    if not operator_files(folder):
        return None
    from askgate_cli.models.checking import checked_models

    findings = Findings()
    model = checked_models(folder, configured_masker(settings), findings).get(system)
    faults = [finding for finding in findings if finding.severity is Severity.FAULT]
    if model or faults:
        report.heading(f"The model in {folder / FOLDER}")
    if faults:
        fix = f"Run `askgate check {folder}` to see all."
        report.fail(Check.MODEL_FILES, str(faults[0]), fix)
    return None if faults else model


def _asker(remote: Remote, token: str, tool: str) -> Callable[..., Body]:
    """Each table is read once, and no rows from before this run are used."""
    started = time.time()

    def ask(**arguments: object) -> Body:
        while True:
            arguments["maxAgeSeconds"] = int(time.time() - started) + 1
            result = remote.result(
                Check.MODEL, "tools/call", {"name": tool, "arguments": arguments}, token
            )
            body: Body = {"error": "", "problem": f"{tool} gave no answer."}
            with suppress(LookupError, TypeError, ValueError):
                body = exactjson.loads(result["content"][0]["text"])
            if body.get("complete") is False:
                arguments["cursor"] = body["nextCursor"]
            elif body.get("error") != Code.RATE_LIMITED:
                return body
            time.sleep(min(body.get("retryAfterSeconds", 0), _LONGEST_WAIT_SECONDS))

    return ask


@dataclass
class _Trial:
    model: Model
    ask: Callable[..., Body]
    report: Report
    _told: set[str] = field(default_factory=set)

    def run(self) -> None:
        model, working = self.model, dict[Dataset, str]()
        for metric in (m for m in model.metrics.values() if not m.where.is_shipped):
            formula = formula_of(model, metric)
            # A number of days needs a time, and any will do.
            needs_time = len(formula.datasets) > 1 and any(map(model.is_calendar, formula.datasets))
            answer = self.ask(
                metrics=metric.name, periods=str(time.gmtime().tm_year - 1) * needs_time
            )
            if answer.get("error") in (Code.UNKNOWN_TOOL, Code.UNKNOWN_METRIC):
                problem = f"The server does not have the metric {metric.name}."
                fix = "Deploy the model, or turn on what it needs."
                self.report.fail(Check.MODEL, problem, fix, **of_answer(answer))
                return
            titled = Check.METRIC.titled(f"Metric {metric.name}")
            if self._passes(titled, answer):
                self.report.ok(titled, _totals(answer, metric.name))
                if len(formula.datasets) == 1:
                    working.setdefault(formula.datasets[0], metric.name)
        for dataset, name in working.items():
            self._try_fields(dataset, name)
        reached = {each for dataset in working for each in model.reached(dataset)}
        for dataset in model.datasets.values():
            if dataset not in reached and not dataset.where.is_shipped:
                self.report.skip(_check_of(dataset), "No working metric of one table uses it.")
        for check in (each for each in model.checks.values() if not each.where.is_shipped):
            self._compare(check)

    def _try_fields(self, dataset: Dataset, metric: str) -> None:
        """Several at once, and one by one only if that fails, so that each fault is named."""
        names, passed = list(self._fields(dataset)), True
        groups = [names[n : n + MAX_DIMENSIONS] for n in range(0, len(names), MAX_DIMENSIONS)]
        groups += [[{"date": "year", "period": "fiscal_year"}[axis]] for axis in dataset.times]
        for group in groups:
            answer = self.ask(metrics=metric, dimensions=", ".join(group), topN=1)
            if "error" in answer and group[1:]:
                groups += [[name] for name in group]
            else:
                passed &= self._passes(_check_of(dataset), answer, " and ".join(group))
        if passed:
            self.report.ok(_check_of(dataset), "Its fields work, and no key repeats.")

    def _fields(self, home: Dataset) -> Iterator[str]:
        for dataset in self.model.reached(home):
            for path in self.model.paths(home, [dataset.name]):
                way = ".".join(step.name for step in path) or home.name
                names = [each.name for each in dataset.fields.values()]
                names = names or [each.text for step in path[-1:] for each in step.to_columns[:1]]
                yield from (f"{way}.{name}" for name in names)

    def _compare(self, check: ModelCheck) -> None:
        scope = {"filter": check.filter, "dates": check.dates, "periods": check.periods}
        answer = self.ask(metrics=check.metric, **scope)
        name = Check.MODEL_CHECK.titled(f"Check {check.name}")
        if "error" in answer:
            fix = f"Correct the check in {check.where}."
            self.report.fail(name, answer["problem"], fix, **of_answer(answer))
            return
        metric = self.model.metric(check.metric).name
        value, *others = (row[metric] for row in answer["totals"])
        shown = _totals(answer, metric)
        if others:
            fix = f"Give the check in {check.where} a filter that picks one of them."
            self.report.fail(name, f"It has several totals. {shown}", fix)
        elif isinstance(value, int | Decimal) and _rounded(value, check.equals) == check.equals:
            self.report.ok(name, f"{metric} is {check.equals:,f}, as expected.")
        else:
            fix = f"Drill into {metric} to find the difference, or correct {check.where}."
            self.report.fail(
                name, f"{shown} It should be {check.equals:,f}.", fix, cause="mismatch"
            )

    def _passes(self, check: TitledCheck, answer: Body, field: str = "") -> bool:
        """A warning that several metrics share is told once."""
        if "error" in answer:
            fix = "Correct the model, or the table."
            said = [answer["problem"], *(each["problem"] for each in answer.get("warnings", ()))]
            at_fault = replace(check, title=f"{check}, {field}") if field else check
            self.report.fail(at_fault, " ".join(said), fix, **of_answer(answer))
        for warning in () if "error" in answer else answer.get("warnings", ()):
            if warning["problem"] not in self._told:
                self._told.add(warning["problem"])
                fix = "Answers will have this warning. Correct the rows or the model if you can."
                self.report.warn(check, warning["problem"], fix, warnings=[str(warning["code"])])
        return "error" not in answer


def _check_of(dataset: Dataset) -> TitledCheck:
    return Check.DATASET.titled(f"Dataset {dataset.name}")


def _rounded(value: int | Decimal, like: Decimal) -> Decimal:
    return Decimal(value).quantize(like, ROUND_HALF_UP)


def _totals(answer: Body, metric: str) -> str:
    def worded(row: Mapping[str, Any]) -> str:
        value, splits = row[metric], [str(each) for name, each in row.items() if name != metric]
        number = f"{value:,}" if isinstance(value, int | Decimal) else str(value or "null")
        return " ".join([number, *splits])

    return f"The total is {', '.join(map(worded, answer['totals'])) or 'null'}."
