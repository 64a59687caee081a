"""Applies a document through the Web API, one write at a time, since it has no transaction."""

from askgate import clock
from askgate.codes import Code
from askgate.errors import NOT_AN_EMPTY_RESULT, Refusal, Unauthenticated
from askgate_dataverse.api.faults import ServerRefusal, unexpected_reply
from askgate_dataverse.api.metadata import CRM
from askgate_dataverse.api.web_api import Json, WebApi, where_any
from askgate_dataverse.authoring.schema.model import Schema
from askgate_dataverse.authoring.schema.planning import Plan, SchemaWrite, make_plan
from askgate_dataverse.authoring.schema.publishing import Unpublished
from askgate_dataverse.authoring.schema.requests import CHOICES, Edit, Post
from askgate_dataverse.authoring.schema.survey import survey

_SECONDS_FOR_A_WRITE = 1.0
_RERUN = "Call again with the same document: it does only what is left."


async def apply(api: WebApi, schema: Schema, *, dry_run: bool) -> Json:
    unpublished = Unpublished(api, schema.publisher)
    plan, present = await _plan(api, schema)
    owed = unpublished.read() & present
    if dry_run or plan.rejections:
        return {**plan.summary(), "applied": False, **where_any(unpublished=sorted(owed))}
    if owed:
        # Reads may show only what is published, so the plan could repeat an earlier run's updates.
        await _Run(api, plan, unpublished).publish_owed(owed)
        plan, _ = await _plan(api, schema)
    if not plan.rejections:
        await _Run(api, plan, unpublished).carry_out()
    return {**plan.summary(), "applied": not plan.rejections}


async def _plan(api: WebApi, schema: Schema) -> tuple[Plan, set[str]]:
    """The plan, and those of the document's tables and choices that exist."""
    environment = await survey(api, schema, schema.tables.__contains__)
    present = {f"table {name}" for name in environment.tables}
    present |= {f"choice {name}" for name in schema.choices if name in environment.option_sets}
    return make_plan(schema, environment), present


class _Run:
    def __init__(self, api: WebApi, plan: Plan, unpublished: Unpublished) -> None:
        self._api = api
        self._plan = plan
        self._unpublished = unpublished
        self._steps = [step for change in plan.changes for step in change.steps]
        self._made = 0
        self._slowest = _SECONDS_FOR_A_WRITE
        solution = plan.requests.solution
        self._headers = {"MSCRM.SolutionUniqueName": solution} if solution else {}

    async def publish_owed(self, components: set[str]) -> None:
        """One by one, since all at once may be what did not fit in the earlier call."""
        left = set(components)
        try:
            for component in sorted(components):
                await self._unpublished.publish({component})
                left.remove(component)
        except Refusal as cause:
            raise self._report(cause, None, left) from None

    async def carry_out(self) -> None:
        planned = _to_publish(self._steps)
        self._unpublished.add(planned)
        try:
            for step in self._steps:
                await self._make(step)
            if planned:
                await self._unpublished.publish(planned)
        except Unauthenticated as error:
            # An HTTP 401 would lose the report. The next call gets one.
            if not self._made:
                raise
            raise self._stopped(Refusal(Code.SIGNED_OUT, str(error), "")) from None
        except Refusal as cause:
            raise self._stopped(cause) from None

    async def _make(self, step: SchemaWrite) -> None:
        # A write that is cut off has an unknown outcome, so it is better not begun.
        if self._made and self._api.context.deadline.remaining < self._slowest:
            raise Refusal(Code.TIMEOUT, "The call's time is used up.", "")
        started = clock.monotonic()
        if isinstance(step.request, Edit):
            await self._put(step.request)
        else:
            await self._post(step.request)
        self._slowest = max(self._slowest, clock.monotonic() - started)
        self._made += 1

    async def _post(self, post: Post) -> None:
        body = post.body
        if post.binds:
            choice = await self._definition(f"{CHOICES}(Name='{post.binds}')")
            body = {**body, "GlobalOptionSet@odata.bind": f"/{CHOICES}({choice['MetadataId']})"}
        await self._api.post(post.path, body, headers=self._headers)

    async def _put(self, edit: Edit) -> None:
        # A PUT resets what it omits.
        stored = await self._definition(edit.source)
        body = {"@odata.type": CRM + edit.type, **self._plan.requests.edited(stored, edit.settings)}
        await self._api.put(edit.path, body, headers={**self._headers, "MSCRM.MergeLabels": "true"})

    async def _definition(self, path: str) -> Json:
        definition = await self._api.get(path)
        if "MetadataId" not in definition:
            raise unexpected_reply("the definition that was asked for")
        return definition

    def _stopped(self, cause: Refusal) -> Refusal:
        step = self._steps[self._made] if self._made < len(self._steps) else None
        touched = _to_publish(self._steps[: self._made + (cause.ran is None)])
        self._unpublished.remove(_to_publish(self._steps) - touched)
        return self._report(cause, step, touched)

    def _report(self, cause: Refusal, step: SchemaWrite | None, unpublished: set[str]) -> Refusal:
        """`step` is the write that failed or was not begun, and None stands for publishing."""
        changes, left, finished = self._plan.changes, self._made, 0
        while finished < len(changes) and len(changes[finished].steps) <= left:
            left -= len(changes[finished].steps)
            finished += 1
        texts = [change.text for change in changes]
        where = step.text if step else "publish"
        why = cause.problem.removesuffix(NOT_AN_EMPTY_RESULT).strip()
        action = f"Correct the cause. {_RERUN}" if isinstance(cause, ServerRefusal) else _RERUN
        return Refusal(
            Code.SCHEMA_INCOMPLETE,
            f"{finished} of {len(changes)} changes were made, and they stay. "
            f"The run stopped at '{where}'. {why}",
            action,
            ran=None if cause.ran is None else self._made > 0,
            applied=False,
            cause=cause.code,
            **cause.details,
            stoppedAt=where,
            done=texts[:finished],
            remaining=texts[finished:],
            **where_any(
                partlyDone=[made.text for made in self._steps[self._made - left : self._made]],
                unpublished=sorted(unpublished),
            ),
        )


def _to_publish(steps: list[SchemaWrite]) -> set[str]:
    return {step.publishes for step in steps if step.publishes}
