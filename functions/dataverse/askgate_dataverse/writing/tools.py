"""The tools that write only once the operator turns them on."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import Field

from askgate.advice import AdministratorTask
from askgate.arguments import Arguments, invalid_arguments
from askgate.auth.scopes import Power
from askgate.changes.bulk import change_many
from askgate.codes import Code
from askgate.context import Caller
from askgate.errors import Refusal
from askgate.results import Document, Result
from askgate.tools import Hints, Tool
from askgate_dataverse.api.metadata import Guid, LogicalName
from askgate_dataverse.api.web_api import WebApi
from askgate_dataverse.settings import DataverseSettings
from askgate_dataverse.system import Call, Dataverse
from askgate_dataverse.writing.actions import run_operation
from askgate_dataverse.writing.bulk_plan import MAX_ROWS, preview
from askgate_dataverse.writing.bulk_writer import RowWriter
from askgate_dataverse.writing.links import LINK_RECORDS

_MAX_LISTED_CHARS = 150


def needing(power: Power, tool: Tool[Dataverse, Any]) -> Tool[Dataverse, Any]:
    """A tool that writes is only for a user who allowed that when they signed in."""
    return tool if tool.hints.read_only else replace(tool, guard=partial(_why_not, power))


def _why_not(power: Power, caller: Caller) -> Refusal | None:
    if power not in caller.withheld:
        return None
    return Refusal(
        Code.ACCESS_DENIED,
        "When they signed in, the user did not allow this client to make such a change.",
        "Ask the user to disconnect this server and connect again, and to allow it.",
    )


class BulkUpdateArguments(Arguments):
    table: LogicalName
    data: dict[str, Any] = Field(description="As in update_record.")
    ids: list[Guid] | None = None
    dataset: str | None = Field(None, description="In place of ids: from analyze, with the key.")
    confirmation: str | None = None
    allow_duplicate: bool | None = None


async def _update_records(context: Call, given: BulkUpdateArguments) -> Result:
    if (given.ids is None) == (given.dataset is None):
        raise invalid_arguments("Name the rows with exactly one of ids and dataset.")
    allow_duplicate = bool(given.allow_duplicate)
    rows = sorted(set(given.ids or ())), (given.dataset or "").strip().lower()
    subject = ["update_records", given.table, given.data, rows, allow_duplicate]

    if given.confirmation:
        writer = partial(RowWriter, context, given.table, allow_duplicate=allow_duplicate)
        return await change_many(context, subject, given.confirmation, writer)
    return Document(
        await preview(context, subject, given.table, given.data, given.ids, given.dataset)
    )


class RunActionArguments(Arguments):
    name: str
    parameters: dict[str, Any] | None = Field(None, description="In Web API form.")
    table: LogicalName | None = Field(None, description="If it is bound.")
    id: Guid | None = None


def _run_action_tool(listed: Sequence[str]) -> Tool[Dataverse, RunActionArguments]:
    names = [entry.removesuffix("()") for entry in listed]
    entries = {name.lower(): entry for name, entry in zip(names, listed, strict=True)}

    async def run(context: Call, given: RunActionArguments) -> Result:
        if not (entry := entries.get(given.name.strip().removesuffix("()").lower())):
            raise Refusal(
                Code.ACTION_NOT_LISTED,
                f"'{given.name}' is not among the actions and functions that may be run here.",
                ["Use one of allowed.", AdministratorTask("Add any other to DATAVERSE_ACTIONS.")],
                allowed=names,
            )
        if not entry.endswith("()") and (refusal := _why_not(Power.ACTIONS, context.caller)):
            raise refusal
        parameters = given.parameters or {}
        return await run_operation(WebApi(context), entry, parameters, given.table, given.id)

    offered = ", ".join(names)
    if len(offered) > _MAX_LISTED_CHARS:
        offered = offered[:_MAX_LISTED_CHARS].rpartition(",")[0] + " and more (name ? lists all)"
    only_reads = all(entry.endswith("()") for entry in listed)
    return Tool(
        "run_action",
        f"Run one of these actions or functions: {offered}.",
        Hints(read_only=True) if only_reads else Hints(destructive=True),
        RunActionArguments,
        run,
        unlogged=frozenset({"parameters"}),
    )


UPDATE_RECORDS = Tool(
    "update_records",
    f"Make one change to up to {MAX_ROWS:,} records. It previews first. If the user agrees, repeat "
    "the call with its confirmation.",
    Hints(destructive=True),
    BulkUpdateArguments,
    _update_records,
    unlogged=frozenset({"data", "dataset", "confirmation"}),
)


def optional_tools(settings: DataverseSettings) -> list[Tool[Dataverse, Any]]:
    tools: list[Tool[Dataverse, Any]] = []
    if settings.dataverse_bulk_writes:
        tools += [needing(Power.BULK, tool) for tool in (UPDATE_RECORDS, LINK_RECORDS)]
    listed = settings.dataverse_actions
    functions = [entry for entry in listed if entry.endswith("()")]
    if listed:
        # Without functions, a read-only server hides the tool as it does any that writes.
        tool = _run_action_tool(functions if settings.dataverse_read_only and functions else listed)
        tools.append(tool if functions else needing(Power.ACTIONS, tool))
    return tools
