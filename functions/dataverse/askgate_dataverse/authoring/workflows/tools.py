"""The four workflow tools. What does the work is imported on first use, to spare the cold start."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from askgate.arguments import Arguments, Choice
from askgate.caveats import Caveat, WarningCode
from askgate.paging import Page, PageKeys
from askgate.results import Document, Result
from askgate.tools import READ_ONLY, Hints, Tool
from askgate_dataverse.api.metadata import LogicalName
from askgate_dataverse.api.web_api import WebApi
from askgate_dataverse.system import Call, Dataverse

if TYPE_CHECKING:
    from askgate_dataverse.authoring.workflows.storage.microsoft import WorkflowTable
    from askgate_dataverse.authoring.workflows.storage.xrmverse import AuthoringRoutes

NameOrId = Annotated[
    str, Field(max_length=200, description="The process's exact name, or its id (a GUID).")
]


def _kind(value: object) -> object:
    word = value.strip().lower() if isinstance(value, str) else value
    return "businessRule" if word == "businessrule" else word


def _processes(context: Call) -> "AuthoringRoutes | WorkflowTable":
    if context.system.server.has_own_routes:
        from askgate_dataverse.authoring.workflows.storage.xrmverse import AuthoringRoutes

        return AuthoringRoutes(WebApi(context))
    from askgate_dataverse.authoring.workflows.storage.microsoft import WorkflowTable

    return WorkflowTable(WebApi(context))


class ApplyArguments(Arguments):
    yaml: str = Field(description="One process.")
    solution: str | None = Field(None, description="Unique name of an unmanaged solution to join.")
    activate: bool = Field(False, description="Activate it if it is a draft.")
    dry_run: bool = Field(True, description="Pass false to write.")


async def _apply(context: Call, given: ApplyArguments) -> Result:
    solution = given.solution and given.solution.strip()
    return await _processes(context).apply(
        given.yaml, solution, activate=given.activate, dry_run=given.dry_run
    )


class ExportWorkflowArguments(Arguments):
    name_or_id: NameOrId
    format: Annotated[Literal["yaml", "xaml"], Choice] = Field(
        "yaml", description="yaml is for reading and editing. xaml is the stored text."
    )


async def _export(context: Call, given: ExportWorkflowArguments) -> Result:
    text = await _processes(context).export(given.name_or_id, as_yaml=given.format == "yaml")
    return Document({"format": given.format, "text": text})


class ListWorkflowsArguments(Arguments):
    kind: (
        Annotated[Literal["workflow", "businessRule", "action"], BeforeValidator(_kind)] | None
    ) = Field(None, description="Only processes of this kind.")
    entity: LogicalName | None = Field(
        None, description="Only those of this table (a logical name), or none for global actions."
    )


async def _list(context: Call, given: ListWorkflowsArguments) -> Result:
    summaries, total = await _processes(context).summaries(given.kind, given.entity)

    def explain_cut(shown: int) -> dict[str, Any]:
        warning = Caveat(
            WarningCode.LIMIT_REACHED,
            f"Only the first {shown:,} of {total:,} processes are listed.",
            "Narrow the list by kind or entity, or use query on the workflows set.",
        )
        return {"total": total, "warnings": [warning]}

    keys = PageKeys("workflows", count=None, terse=True)
    return Page(
        summaries, total > len(summaries), explain_cut=explain_cut, keys=keys, business_data=False
    )


class StateArguments(Arguments):
    name_or_id: NameOrId
    activated: bool = Field(description="true activates the process. false makes it a draft.")


async def _set_state(context: Call, given: StateArguments) -> Result:
    return await _processes(context).set_state(given.name_or_id, given.activated)


WORKFLOW_TOOLS: list[Tool[Dataverse, Any]] = [
    Tool(
        "apply_workflow",
        "Create or update a classic workflow, business rule or action from YAML. A dry run unless "
        "dryRun is false. Keys: kind (workflow, businessRule, action), name, entity, steps; a "
        "workflow adds mode (realtime, background), scope (user by default, or organization) and "
        "trigger {create: true, update: {columns}}; an action adds message and arguments. A step "
        "is like {if: {when: {field: name, op: notNull}, then: [{update: {record: primary, set: "
        "{description: {concat: [Hi, {field: name}]}}}}]}}. To change a process, start from "
        "export_workflow. Tell the user of any assumedShapes: that XAML is unconfirmed.",
        Hints(destructive=True, idempotent=True),
        ApplyArguments,
        _apply,
        unlogged=frozenset({"yaml"}),
    ),
    Tool(
        "export_workflow",
        "Read a classic workflow, business rule or action as YAML, which apply_workflow takes "
        "back. One that YAML cannot express in full is refused with the reasons; format xaml "
        "still works for it.",
        READ_ONLY,
        ExportWorkflowArguments,
        _export,
    ),
    Tool(
        "list_workflows",
        "List classic workflows, business rules and actions by name, with their table, mode and "
        "state. Cloud flows are not listed. A process with unsupportedSteps has no YAML form.",
        READ_ONLY,
        ListWorkflowsArguments,
        _list,
    ),
    Tool(
        "set_workflow_state",
        "Activate or deactivate a classic workflow, business rule or action. An activated process "
        "runs on real records from then on.",
        Hints(idempotent=True),
        StateArguments,
        _set_state,
    ),
]
