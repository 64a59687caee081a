"""xrmverse's /authoring/workflows routes.

This is their contract, not xrmverse's compiler: a document's top level and the words of its steps
are checked, and the document is kept as it came.
"""

from collections.abc import Iterator
from typing import Any
from uuid import UUID, uuid5

import yaml
from starlette.responses import Response

from askgate_sandbox.dataverse.definitions import Json
from askgate_sandbox.dataverse.errors import bad_request, not_found
from askgate_sandbox.dataverse.organization import Reference, Row
from askgate_sandbox.dataverse.process_rules import (
    add_to_solution,
    change_state,
    check_state_change,
    solution_named,
)
from askgate_sandbox.dataverse.routing import Call, Route, json_response

_NAMESPACE = UUID("6c1f2f8e-5b52-4c3e-9a63-2d7f0b8e2a11")
_KINDS = {0: "workflow", 2: "businessRule", 3: "action"}
_STEPS = {
    *("if", "create", "update", "assign", "setState", "sendEmail", "stop", "startChild", "wait"),
    *("performAction", "customActivity", "setOutput"),
}
_EMPTY_XAML = '<Activity xmlns="http://schemas.microsoft.com/netfx/2009/xaml/activities" />'


def _apply(call: Call) -> Response:
    call.user.require("prvReadWorkflow")
    try:
        errors = list(_errors(call, yaml.compose(call.body, yaml.CSafeLoader)))
    except yaml.YAMLError as error:
        errors = [{"message": str(error)}]
    result: Json = {"id": None, "name": None, "action": "unchanged", "state": "draft"}
    result |= {"stateChanged": False, "assumedShapes": [], "errors": errors}
    if errors:
        return json_response(result, 400)
    new = _row(yaml.load(call.body, yaml.CSafeLoader))
    old = call.org.tables["workflow"].rows.get(new["workflowid"])
    action = "created" if not old else "unchanged" if new.items() <= old.items() else "updated"
    was_activated = bool(old and old["statecode"])
    activates = call.query.get("activate") == "true" and not was_activated
    if call.query.get("dryRun") == "false":
        _write(call, old, new, action, activated=activates or was_activated)
    state = "activated" if activates or was_activated else "draft"
    result |= {"id": new["workflowid"], "name": new["name"], "action": action}
    return json_response(result | {"state": state, "stateChanged": activates})


def _errors(call: Call, root: Any) -> Iterator[Json]:
    def error(message: str, node: yaml.Node) -> Json:
        at = {"line": node.start_mark.line + 1, "column": node.start_mark.column + 1}
        return {"message": message, "at": at}

    keys = {key.value: node for key, node in root.value} if root.id == "mapping" else {}
    if missing := [key for key in ("kind", "name", "entity", "steps") if key not in keys]:
        yield error(f"missing key '{missing[0]}'", root)
        return
    if keys["kind"].value not in _KINDS.values():
        yield error(f"unknown kind '{keys['kind'].value}'", keys["kind"])
    if keys["entity"].value not in (*call.org.tables, "none"):
        yield error(f"table '{keys['entity'].value}' does not exist", keys["entity"])
    for step in keys["steps"].value:
        if (word := step.value[0][0]).value not in _STEPS:
            yield error(f"unknown step '{word.value}'", word)


def _row(document: Json) -> Row:
    identity = "{kind}/{entity}/{name}".format(**document).lower()
    process_id = str(document.get("id") or uuid5(_NAMESPACE, identity))
    return {
        "workflowid": process_id,
        "name": document["name"],
        "type": 1,
        "category": next(code for code, kind in _KINDS.items() if kind == document["kind"]),
        "primaryentity": document["entity"],
        "mode": int(document.get("mode") == "realtime"),
        "triggeroncreate": "trigger" in document,
        "ondemand": bool(document.get("onDemand")),
        "xaml": _EMPTY_XAML,
        "document": {"kind": document["kind"], "id": process_id} | document,
    }


def _write(call: Call, old: Row | None, new: Row, action: str, *, activated: bool) -> None:
    """One transaction: every check comes before the first change."""
    solution = solution_named(call.org, call.query.get("solution", "Default"))
    row = {"ownerid": Reference("systemuser", call.user.id), **(old or {}), **new}
    activates = activated and (action != "unchanged" or not row["statecode"])
    if action != "unchanged":
        call.user.require("prvWriteWorkflow" if old else "prvCreateWorkflow")
    if activates:
        check_state_change(call, row, activated=True)
    stored = call.org.insert("workflow", **row)
    add_to_solution(call.org, solution, stored.id)
    if activates:
        change_state(call, call.org.tables["workflow"].row(stored.id), activated=True)


def _definitions(call: Call) -> list[Row]:
    call.user.require("prvReadWorkflow")
    rows = call.org.tables["workflow"].rows.values()
    return sorted((row for row in rows if row["type"] == 1), key=lambda row: row["name"].casefold())


def _summary(row: Row) -> Json:
    return {
        "id": row["workflowid"],
        "name": row["name"],
        "kind": _KINDS[row["category"]],
        "entity": row["primaryentity"],
        "mode": ("background", "realtime")[row["mode"]] if row["category"] == 0 else None,
        "state": ("draft", "activated")[row["statecode"]],
        "unsupportedSteps": len(row.get("xrmverse_unsupportedsteps", "").splitlines()),
    }


def _list(call: Call) -> Response:
    found = [_summary(row) for row in _definitions(call) if row["category"] in _KINDS]
    wanted = {key: call.query[key].lower() for key in ("kind", "entity") if call.query.get(key)}
    return json_response([one for one in found if all(one[k].lower() == wanted[k] for k in wanted)])


def _find(call: Call, name_or_id: str) -> Row:
    found = [row for row in _definitions(call) if name_or_id in (row["workflowid"], row["name"])]
    if len(found) > 1:
        raise bad_request("Several processes match: " + ", ".join(r["workflowid"] for r in found))
    if not found:
        raise not_found(f"No process matches '{name_or_id}'.")
    return found[0]


def _export(call: Call, name_or_id: str) -> Response:
    row = _find(call, name_or_id)
    if call.query.get("format") == "xaml":
        return Response(row["xaml"], media_type="text/xml")
    if "document" not in row:
        reasons = row.get("xrmverse_unsupportedsteps", "it was not applied from YAML")
        raise bad_request(f"Process '{row['name']}' is not representable in YAML: {reasons}")
    text = yaml.safe_dump(row["document"], sort_keys=False, allow_unicode=True)
    return Response(text, media_type="text/yaml")


def _set_state(call: Call, name_or_id: str, verb: str) -> Json:
    row, activated = _find(call, name_or_id), verb == "activate"
    if row["statecode"] != activated:
        call.user.require("prvWriteWorkflow")
        change_state(call, row, activated=activated)
    return _summary(row)


ROUTES = [
    Route("POST", "/authoring/workflows/apply", _apply, "xrmverse"),
    Route("GET", "/authoring/workflows", _list, "xrmverse"),
    Route("GET", "/authoring/workflows/([^/]+)", _export, "xrmverse"),
    Route("POST", "/authoring/workflows/([^/]+)/(activate|deactivate)", _set_state, "xrmverse"),
]
