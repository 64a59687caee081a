"""Writes a process in several requests, and takes them back if one of them fails."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from askgate.codes import Code
from askgate.errors import Refusal, StateUnavailable, Unauthenticated
from askgate.results import linked
from askgate_dataverse.api.faults import ServerRefusal
from askgate_dataverse.api.web_api import Json, WebApi
from askgate_dataverse.authoring.workflows.process.exporter import read_stored
from askgate_dataverse.authoring.workflows.process.header import Header
from askgate_dataverse.authoring.workflows.storage import rows, solutions
from askgate_dataverse.authoring.workflows.storage.outcome import outcome
from askgate_dataverse.authoring.workflows.xaml.element import NoForm
from askgate_dataverse.system import Call

# The rest of the call's time is kept for taking the writes back.
_SHARE_FOR_WRITING = 0.55
_EXPLANATIONS = {
    "0x80045040": (
        "xaml_refused",
        "Microsoft does not support workflow XAML written by code, and Dataverse refuses XAML "
        "that it does not take for the designer's.",
        "Do not send the same document again. Leave out what a dry run lists in assumedShapes, or "
        "tell the user to build the process in the designer.",
    ),
    "0x80048455": (
        "activation_refused",
        "Dataverse checks the steps on activation, and its message names those at fault.",
        "Correct those steps. Suspect first what a dry run lists in assumedShapes.",
    ),
    "0x80045018": (
        "activation_refused",
        "Nothing would ever start this workflow.",
        "Give it a trigger, onDemand or childProcess.",
    ),
}


@dataclass(frozen=True)
class ProcessChange:
    """`columns` is empty if the definition stays as it is. `solution` is one to join."""

    header: Header
    old: Json | None
    columns: Json
    solution: Json | None
    activated: bool

    @property
    def path(self) -> str:
        return f"workflows({self.header.id})"

    @property
    def was_activated(self) -> bool:
        return bool(self.old and rows.is_activated(self.old))


def explained(refusal: Refusal) -> Refusal:
    if not isinstance(refusal, ServerRefusal) or refusal.server_code not in _EXPLANATIONS:
        return refusal
    code, why, action = _EXPLANATIONS[refusal.server_code]
    problem = f"{refusal.problem} ({refusal.server_code}) {why}"
    return Refusal(code, problem, action, ran=False, **refusal.details)


async def store(api: WebApi, change: ProcessChange) -> None:
    requests = _requests(api.within(_SHARE_FOR_WRITING), change)
    for done, request in enumerate(requests):
        try:
            await request()
        except Unauthenticated:
            if not done:
                raise
            lost = Refusal(Code.SIGNED_OUT, "Dataverse stopped accepting this sign-in.", "")
            raise _left_halfway(api.context, change, lost) from None
        except Refusal as refusal:
            may_have_written = bool(done) or refusal.ran is None
            raise await _undone(api, change, explained(refusal), may_have_written) from None


def _requests(api: WebApi, change: ProcessChange) -> list[Callable[[], Awaitable[object]]]:
    header, solution = change.header, change.solution
    requests: list[Callable[[], Awaitable[object]]] = []
    is_draft = not change.was_activated or bool(change.columns)
    if not change.old:
        version = {"introducedversion": solution["version"] if solution else "1.0.0.0"}
        # An action takes its prefix from the solution in which it is created.
        within = {"MSCRM.SolutionUniqueName": solution["uniquename"]} if solution else {}
        row = header.fixed_columns() | change.columns | version
        requests.append(partial(api.post, "workflows", row, headers=within))
    elif change.columns:
        if change.was_activated:
            requests.append(partial(rows.set_state, api, header.id, False))
        requests.append(partial(api.patch, change.path, change.columns))
    if change.activated and is_draft:
        requests.append(partial(rows.set_state, api, header.id, True))
    # Last, since it is the one step that is not taken back.
    if solution:
        requests.append(partial(solutions.add, api, header.id, solution))
    return requests


async def _undone(
    api: WebApi, change: ProcessChange, cause: Refusal, may_have_written: bool
) -> Refusal:
    result = "Nothing was written."
    if may_have_written:
        try:
            await _undo(api, change)
        except (Refusal, Unauthenticated):
            return _left_halfway(api.context, change, cause)
        state = "activated" if change.was_activated else "a draft"
        result = f"The previous version is back in place, and is {state}."
        result = result if change.old else "The new process was not kept."
    # A request that timed out may still be carried out, after the undoing.
    is_sure = cause.ran is not None or cause.code != Code.UPSTREAM_TIMEOUT
    if cause.ran is None:
        late = (
            "" if is_sure else " The request may still take effect, so check with export_workflow."
        )
        problem, action = f"Dataverse did not confirm a write. {result}{late}", "Try again shortly."
    else:
        problem, action = f"{cause.problem} {result}", cause.action
    report = outcome(change.header.id, change.header.name, activated=change.was_activated)
    report["errors"] = [{"message": problem}]
    return Refusal(
        cause.code, problem, action, ran=False if is_sure else None, **cause.details | report
    )


async def _undo(api: WebApi, change: ProcessChange) -> None:
    """Goes by what the row is now, since a write without a reply may have been carried out."""
    process_id, old = change.header.id, change.old
    if not (now := await rows.read_row(api, process_id)):
        return
    is_activated = rows.is_activated(now)
    previous = {name: old.get(name) for name in change.columns} if old else {}
    if not old or any(now.get(name) != value for name, value in previous.items()):
        if is_activated:
            await rows.set_state(api, process_id, is_activated := False)
        await (api.patch(change.path, previous) if old else api.delete(change.path))
    if is_activated != change.was_activated:
        await rows.set_state(api, process_id, change.was_activated)


def _left_halfway(context: Call, change: ProcessChange, cause: Refusal) -> Refusal:
    header, details = change.header, dict(cause.details)
    left = "The new process could not be removed again, and may exist."
    if change.old:
        left = "The previous version could not be put back. The process may hold either version"
        left += ", and MAY BE DEACTIVATED." if change.was_activated else "."
        details |= _previous_version(context, change.old, header)
    problem = f"{cause.problem} {left}"
    return Refusal(
        Code.APPLY_INCOMPLETE,
        problem,
        "Tell the user now. Check it with export_workflow and list_workflows, then repair it.",
        ran=None,
        id=header.id,
        name=header.name,
        errors=[{"message": problem}],
        **details,
    )


def _previous_version(context: Call, old: Json, header: Header) -> Json:
    """There may be no other copy, and a refusal that is too long is cut."""
    key, text = "previousXaml", old.get("xaml") or ""
    if not (stored := read_stored(old, header.message)).reasons:
        with suppress(NoForm):
            key, text = "previousYaml", stored.yaml({})
    if len(text) > context.platform.settings.max_result_chars // 2:
        with suppress(StateUnavailable):
            return linked(context, key, text)
    return {key: text}
