"""Works out what a document would change on Microsoft Dataverse."""

from typing import Any

from askgate.yaml_document import Node, Problems, parse, quoted
from askgate_dataverse.api.faults import PRIVILEGE_MISSING, ServerRefusal
from askgate_dataverse.api.web_api import Json, WebApi
from askgate_dataverse.authoring.workflows.process.compiler import (
    Process,
    compile_process,
    process_from_yaml,
)
from askgate_dataverse.authoring.workflows.process.exporter import read_stored
from askgate_dataverse.authoring.workflows.process.header import Header
from askgate_dataverse.authoring.workflows.storage import rows, solutions
from askgate_dataverse.authoring.workflows.storage.answers import answer_open_questions
from askgate_dataverse.authoring.workflows.storage.outcome import outcome
from askgate_dataverse.authoring.workflows.storage.storing import ProcessChange, store
from askgate_dataverse.authoring.workflows.symbols.catalog import OrganizationFacts
from askgate_dataverse.authoring.workflows.symbols.categories import KINDS


async def apply(
    api: WebApi, yaml: str, solution_name: str | None, *, activate: bool, dry_run: bool
) -> dict[str, Any]:
    problems = Problems()
    root = parse(yaml, problems)
    process = root and await _typed(api, root)
    if not root or not process:
        raise problems.refusal(**outcome())
    header = process.header
    old = await _existing(api, header, root)
    solution = await _solution(api, solution_name, problems)
    if old:
        await _check_update(api, header, old, root)
    else:
        await _check_creation(api, header, root, solution, solution_name)
    was_activated = bool(old and rows.is_activated(old))
    if (activate or was_activated) and not header.can_start and "trigger" not in root:
        problems.add("To be activated, a workflow needs a trigger, onDemand or childProcess.")
    untouched = outcome(header.id, header.name, activated=was_activated)
    if problems:
        raise problems.refusal(**untouched)
    try:
        compiled = compile_process(process, await _language(api))
    except RecursionError:
        problems.add("The document's conditions or values are nested too deeply for XAML.")
        raise problems.refusal(**untouched) from None
    columns = header.columns() | {"xaml": compiled.xaml}
    action = "created" if not old else "unchanged" if _is_same(old, header, columns) else "updated"
    if not dry_run:
        if old and solution and solution["solutionid"] in await solutions.holding(api, header.id):
            solution = None
        changed = {} if action == "unchanged" else columns
        await store(api, ProcessChange(header, old, changed, solution, activate or was_activated))
    return outcome(
        header.id,
        header.name,
        action,
        activated=activate or was_activated,
        state_changed=activate and not was_activated,
        assumed_shapes=compiled.assumed_shapes,
    )


async def _typed(api: WebApi, root: Node) -> Process | None:
    """Each pass learns what the next must know, such as the table behind a lookup."""
    catalog, problems = OrganizationFacts(), root.problems
    of_parsing = dict(problems.found), problems.unlisted
    while True:
        process = process_from_yaml(root, catalog)
        if not catalog.open_questions:
            return process
        await answer_open_questions(api, catalog)
        problems.found, problems.unlisted = dict(of_parsing[0]), of_parsing[1]


async def _existing(api: WebApi, header: Header, root: Node) -> Json | None:
    try:
        return await rows.read_row(api, header.id)
    except ServerRefusal as refusal:
        if refusal.status != 403 or refusal.server_code == PRIVILEGE_MISSING:
            raise
    root.problems.add(f"The process with id {header.id} cannot be read or changed by you.")
    raise root.problems.refusal(**outcome(header.id, header.name))


async def _solution(api: WebApi, name: str | None, problems: Problems) -> Json | None:
    solution = await solutions.named(api, name) if name else None
    if name and not solution:
        problems.add(f"There is no solution {quoted(name)}. list_solutions has the unique names.")
    elif name and solution and solution["ismanaged"]:
        problems.add(f"The solution {quoted(name)} is managed, and takes no changes.")
    return solution


async def _check_creation(
    api: WebApi, header: Header, root: Node, solution: Json | None, solution_name: str | None
) -> None:
    for row in await rows.named(api, header.name):
        if (KINDS.get(row["category"]), row["primaryentity"]) == (header.kind, header.entity):
            root["name"].error(
                f"A process named {quoted(header.name)} already exists. To update it, add "
                f"id: {row['workflowid']} to the document. Otherwise choose another name."
            )
    written, _, rest = header.message.partition("_")
    if rest and (solution or not solution_name):
        prefix = await solutions.prefix(api, solution)
        if written != prefix:
            whose = solution["uniquename"] if solution else "Default"
            root["message"].error(
                f"The prefix is '{written}', and the publisher of the solution {whose} has "
                f"'{prefix}'. Change the message, or pass a solution of that publisher."
            )


async def _check_update(api: WebApi, header: Header, old: Json, root: Node) -> None:
    if old["type"] != rows.DEFINITION:
        root["id"].error("This id is an activation's or a template's. Use the definition's.")
        return
    kind = KINDS.get(old["category"], f"category {old['category']}")
    kept = {"kind": (kind, header.kind), "entity": (old["primaryentity"].lower(), header.entity)}
    if kind == header.kind:
        kept["message"] = await solutions.message_of(api, old), header.message
    for key, (stored, written) in kept.items():
        if stored != written:
            root[key].error(
                f"The existing process has {key} {stored}, which cannot change. "
                "For a new process, use another id or name."
            )


async def _language(api: WebApi) -> int:
    (organization,) = await api.rows("organizations", "languagecode")
    return int(organization["languagecode"])


def _is_same(old: Json, header: Header, columns: Json) -> bool:
    """By meaning, so that applying an export leaves the designer's own XAML alone."""
    if all(old.get(name) == value for name, value in columns.items()):
        return True
    new = header.fixed_columns() | columns
    return read_stored(old, header.message).means(read_stored(new, header.message))
