"""A program written against the release keeps working."""

import importlib.util
import json
import re

import pytest

from askgate_cli.gateway import template
from tests.upgrade import own_tool, surface
from tests.upgrade.conftest import OFFERED, OWN_ANSWERS, access_token

STACK = OFFERED["stack"]
# Keys that answers had, and that no user doc ever showed.
_IN_NO_DOC = {"recordLimit", "paginationSupported", "stoppedBy"}
# Values that say nothing, whose keys an answer leaves out.
_SILENT = {
    "dateRanges": {},
    "scope": "Every row that the filter and parameters match and that this user may see.",
}
_AT_MOST = ("maximum", "maxLength", "maxItems", "MaxValue", "MaxLength")
_AT_LEAST = ("minimum", "minLength", "minItems", "MinValue", "MinLength")


def narrowings(old, new, where):
    """Each way in which a JSON schema, or a stack parameter, takes less than it did."""
    for key in {*old, *new} - {"properties", "items"}:
        was, now = old.get(key), new.get(key)
        if key in ("enum", "AllowedValues"):
            kept = now is None or (was is not None and set(was) <= set(now))
        elif key == "required":
            kept = set(now or ()) <= set(was or ())
        elif key in _AT_MOST + _AT_LEAST:
            kept = now is None or (
                was is not None and (now >= was if key in _AT_MOST else now <= was)
            )
        else:
            kept = was == now
        if not kept:
            yield f"{where}: {key} was {was} and is {now}"
    for name, inner in old.get("properties", {}).items():
        if name not in new.get("properties", {}):
            yield f"{where}: {name} is gone"
        else:
            yield from narrowings(inner, new["properties"][name], f"{where}.{name}")
    if "items" in old:
        yield from narrowings(old["items"], new.get("items", {}), f"{where}[]")


def lost_keys(old, new, where):
    if isinstance(old, dict):
        for key in old.keys() - _IN_NO_DOC:
            if key in new:
                yield from lost_keys(old[key], new[key], f"{where}.{key}")
            elif (key, old[key]) not in _SILENT.items():
                yield f"{where}.{key}"
    elif isinstance(old, list) and old and new:
        yield from lost_keys(old[0], new[0], f"{where}[0]")


@pytest.mark.parametrize(
    "change",
    [
        {"required": ["a"]},
        {"properties": {}},
        {"properties": {"a": {"type": "string", "maximum": 9}}},
        {"properties": {"a": {"type": "integer", "maximum": 8}}},
        {"properties": {"a": {"type": "integer", "maximum": 9, "enum": [1]}}},
    ],
)
def test_the_comparison_notices_a_schema_that_takes_less(change):
    old = {"properties": {"a": {"type": "integer", "maximum": 9}}}
    wider = {"properties": {"a": {"type": "integer"}, "b": {"type": "string"}}}

    assert len([*narrowings(old, old | change, "tool")]) == 1
    assert [*narrowings(old, wider, "tool")] == []


def test_every_tool_takes_what_it_took_and_no_new_one_writes(site):
    for path, released in OFFERED["tools"].items():
        today = surface.tools(site.mcp(path, access_token(path)))

        assert released.keys() <= today.keys()
        for name, tool in released.items():
            assert [*narrowings(tool["schema"], today[name]["schema"], name)] == []
        writers = {name for name, tool in today.items() if not tool["readOnly"]}
        assert writers <= {name for name, tool in released.items() if not tool["readOnly"]}

    dataverse = site.mcp("/dataverse/mcp", access_token("/dataverse/mcp"))
    resources = dataverse.request("resources/templates/list")["resourceTemplates"]
    assert set(OFFERED["resources"]) <= {each["uriTemplate"] for each in resources}


def test_every_answer_has_the_keys_that_it_had(site):
    for path, tool, arguments, before in OFFERED["calls"]:
        after = json.loads(site.mcp(path, access_token(path)).text(tool, **arguments)[0])

        assert after.get("error") == before.get("error"), after
        assert [*lost_keys(before, after, tool)] == []


def test_a_tool_written_against_the_release_gives_the_same_answers(site, monkeypatch):
    assert own_tool.answers(site, access_token("/mcp"), monkeypatch) == OWN_ANSWERS


def test_every_stack_parameter_and_output_remains_and_a_new_parameter_has_a_default():
    today = surface.stack()

    old, new = ({"properties": stack["parameters"]} for stack in (STACK, today))
    assert [*narrowings(old, new, "Parameters")] == []
    assert [name for name, each in today["parameters"].items() if "Default" not in each] == []
    assert set(STACK["outputs"]) <= set(today["outputs"])


@pytest.mark.parametrize("name", STACK["lasting"])
def test_an_update_replaces_or_resets_nothing_that_holds_state(name):
    was, now = STACK["lasting"][name], surface.stack()["lasting"][name]
    # CloudFormation makes a resource anew, or gives a secret a new value, if one of these changes.
    decisive = "Name$|KeySchema|LocalSecondaryIndexes|ImportSource|SecretString|ObjectLockEnabled"

    def fixed(resource):
        properties = resource["Properties"].items()
        kept = {key: value for key, value in properties if re.search(decisive, key)}
        return resource["Type"], resource.get("Condition"), kept

    assert fixed(now) == fixed(was)
    for attribute in was["Properties"].get("AttributeDefinitions", ()):
        assert attribute in now["Properties"]["AttributeDefinitions"]
    for policy in ("DeletionPolicy", "UpdateReplacePolicy"):
        assert "Retain" in now.get(policy, "") or policy not in was


@pytest.mark.parametrize("name", STACK["functions"])
def test_a_function_keeps_its_handler_size_routes_and_settings(name):
    was, now = STACK["functions"][name], surface.stack()["functions"][name]

    # It has gained SQL, and with that the size of the functions that run it.
    megabytes = 3008 if name == "DataverseFunction" else was["megabytes"]
    assert (now["handler"], now["megabytes"]) == (was["handler"], megabytes)
    assert importlib.util.find_spec(was["handler"].rpartition(".")[0])
    for route in was["routes"]:
        assert template.Route(*route) in template.functions()[name].routes
    for variable, source in was["variables"].items():
        if variable == "TIME_ZONE":  # The changelog says why its old default is now blanked.
            assert template.referenced(now["variables"][variable]) == source["Ref"]
        else:
            assert now["variables"][variable] == source

    defaults, today = OFFERED["settings"][name], surface.settings()[name]
    assert {variable: today.get(variable, "gone") for variable in defaults} == defaults
    # A new variable may be required only if the stack sets it by itself.
    for variable in (each for each in today.keys() - defaults.keys() if today[each] is None):
        assert template.referenced(now["variables"][variable]) in template.document()["Resources"]


@pytest.mark.parametrize("command", OFFERED["commands"])
def test_a_command_keeps_its_flags_and_needs_no_new_one(command):
    was, now = OFFERED["commands"][command], surface.commands()[command]

    for flag, old in was.items():
        # An empty default and none at all both say that the option was not given.
        same = [old, old | {"default": old["default"] or "None"}]
        assert now[flag] in same or (old["required"] and not now[flag]["required"]), flag
    assert [flag for flag in now.keys() - was.keys() if now[flag]["required"]] == []


def unfit_calls(was, now):
    """Why a call that the old signature took would now fail, or mean something else."""
    by_name = {name: (kind, needed) for name, kind, needed in now}
    positional = [each for each in now if each[1].startswith("POSITIONAL")]
    taken = set()
    for place, (name, kind, needed) in enumerate(was):
        if kind.startswith("POSITIONAL"):
            if place >= len(positional) or (
                kind != "POSITIONAL_ONLY" and positional[place][:2] != [name, kind]
            ):
                yield f"{name} has moved or is gone"
                continue
            name = positional[place][0]
        elif kind.startswith("VAR"):
            if kind not in [each[1] for each in now]:
                yield f"{name} is gone"
            continue
        taken.add(name)
        if name not in by_name or (by_name[name][1] and not needed):
            yield f"{name} is gone, or is now required"
    yield from (
        f"{name} is new and required" for name, _, needed in now if needed and name not in taken
    )


def test_every_documented_python_name_is_where_it_was_and_takes_what_it_took():
    for path, now in surface.python_names().items():
        was = OFFERED["python"][path]
        assert was is None or [*unfit_calls(was, now or [])] == [], path
