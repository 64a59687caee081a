"""Processes on xrmverse, which compiles them itself and applies them in one transaction."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from askgate.errors import UpstreamFailure
from askgate.masking import mask_text
from askgate.upstream import Reply
from askgate.yaml_document import Problems, TextPosition, parse
from askgate_dataverse.api.faults import ServerRefusal, unexpected_reply, unknown_outcome
from askgate_dataverse.api.metadata import guid_in
from askgate_dataverse.api.web_api import Json, WebApi
from askgate_dataverse.authoring.workflows.storage import rows
from askgate_dataverse.authoring.workflows.storage.outcome import no_yaml_form, outcome

_ROUTES = "/authoring/workflows"


@dataclass(frozen=True)
class AuthoringRoutes:
    api: WebApi

    async def apply(
        self, yaml: str, solution: str | None, *, activate: bool, dry_run: bool
    ) -> Mapping[str, Any]:
        problems = Problems()
        parse(yaml, problems)
        if problems:
            raise problems.refusal(**outcome())
        query = {"activate": str(activate).lower(), "solution": solution or None}
        try:
            reply = await self.api.post_yaml(f"{_ROUTES}/apply", yaml, query, dry_run=dry_run)
        except ServerRefusal as refusal:
            result = refusal.payload if isinstance(refusal.payload, dict) else {}
            if not result.get("errors"):
                raise
            problems = Problems()
            for error in result["errors"]:
                at = error.get("at")
                problems.add(
                    mask_text(error["message"]), at and TextPosition(at["line"], at["column"])
                )
            raise problems.refusal(**{key: result.get(key) for key in outcome()}) from None
        return _confirmed(reply, "action", is_write=not dry_run)

    async def export(self, name_or_id: str, *, as_yaml: bool) -> str:
        path, form = await self._path(name_or_id), "yaml" if as_yaml else "xaml"
        try:
            reply = await self.api.send("GET", path, {"format": form}, headers={"Accept": "*/*"})
        except ServerRefusal as refusal:
            if refusal.status == 400 and "not representable" in refusal.server_message:
                raise no_yaml_form(name_or_id, [refusal.server_message]) from None
            raise
        if not reply.body or "html" in reply.headers.get("content-type", ""):
            raise reply.unusable()
        return reply.body.decode()

    async def summaries(self, kind: str | None, entity: str | None) -> tuple[list[Json], int]:
        found = (await self.api.send("GET", _ROUTES, {"kind": kind, "entity": entity})).json()
        if not isinstance(found, list) or not all(isinstance(one, dict) for one in found):
            raise unexpected_reply("a list of processes")
        return found, len(found)

    async def set_state(self, name_or_id: str, activated: bool) -> Json:
        path = f"{await self._path(name_or_id)}/{'activate' if activated else 'deactivate'}"
        return _confirmed(await self.api.send("POST", path), "state", is_write=True)

    async def _path(self, name_or_id: str) -> str:
        """A name never goes into a path, where / and .. would change the route."""
        if not (process_id := guid_in(name_or_id)):
            found, _ = await self.summaries(None, None)
            process_id = rows.only_id(name_or_id, [(one["id"], one["name"]) for one in found])
        return f"{_ROUTES}/{guid_in(process_id)}"


def _confirmed(reply: Reply, key: str, *, is_write: bool) -> Json:
    try:
        body = reply.json()
    except UpstreamFailure:
        body = None
    if isinstance(body, dict) and key in body:
        return body
    raise unknown_outcome(reply) if is_write else reply.unusable()
