"""Entries of permissions.json that grant nothing, which is safe but is usually a slip."""

from askgate.toolsets.findings import Place
from askgate.toolsets.folder import PERMISSIONS
from askgate.toolsets.library import Library


def note_idle_permissions(library: Library) -> None:
    rules, place = library.permissions, Place(library.findings, PERMISSIONS)
    apps = {screen.app for screen in library.screens.values()}
    for app in sorted(rules.apps.keys() - apps):
        (place / "apps" / app).note("No screen belongs to this app.")
    for key, levels in rules.screens.items():
        if key not in library.screens:
            (place / "screens" / key).note("No file in screens/ has this key.")
            continue
        for query in sorted(levels.keys() - library.screens[key].exposed):
            (place / "screens" / key / query).note("The screen does not expose this query.")
    if rules.restricts("endpoints"):
        served = {"/mcp", *(each.path for each in library.toolsets if each.on_acumatica)}
        for path in sorted(rules.endpoints.keys() - served):
            (place / "endpoints" / path).note("No toolset is served at this path.")
        for path in sorted(path for path in served if not rules.endpoints.get(path)):
            (place / "endpoints").note(f"Nobody is listed for {path}, so nobody can use it.")
