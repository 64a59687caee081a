"""The demo's scenes in order, and what a person needs in order to carry on from there."""

import json

from askgate_cli.demo import (
    acumatica,
    analysis,
    board_pack,
    books,
    dataverse,
    metrics,
    queries,
    records,
    schema,
    workflows,
)
from askgate_cli.demo.conversation import Demo

_SCENES = (
    books.scene,
    metrics.scene,
    analysis.scene,
    dataverse.sql_scene,
    records.scene,
    acumatica.scene,
    queries.scene,
    dataverse.scene,
    schema.scene,
    workflows.scene,
    board_pack.scene,
)
_ENDPOINTS = {
    "/mcp": "Books, inquiries and records. ana sees all, and bob only the WEST branch.",
    "/mcp/sales": "Saved queries on those inquiries, for ana and bob.",
    "/api/mcp/support_readonly": "Saved queries on Stack9, for ana and bob but not cy.",
    "/dataverse/mcp": "Dataverse. ana is an administrator, and ben a seller.",
}


async def play(demo: Demo) -> None:
    for scene in _SCENES:
        await scene(demo)


def show_how_to_connect(demo: Demo) -> None:
    console = demo.console
    console.print()
    console.rule("Connect your own client", align="left")
    console.print(
        "Use a client that runs on this machine, such as Claude Code, Cursor or VS Code. The "
        "connectors of Claude and ChatGPT cannot reach these addresses.\n"
    )
    for path, offer in _ENDPOINTS.items():
        console.out(f"{demo.url}{path}\n  {offer}", highlight=False)
    server: dict[str, object] = {"type": "http", "url": f"{demo.url}/mcp"}
    if demo.takes_bearer("/mcp"):
        server["headers"] = {"Authorization": "Bearer demo-ana"}
    else:
        console.out("\nThe client opens a sign-in page, where you pick a user.", highlight=False)
    console.out("\n" + json.dumps({"mcpServers": {"askgate": server}}, indent=2), highlight=False)
