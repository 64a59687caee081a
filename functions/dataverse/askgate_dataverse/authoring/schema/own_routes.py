"""xrmverse plans and applies a document itself, in one transaction."""

from typing import Any

from askgate.errors import UpstreamFailure
from askgate_dataverse.api.faults import ServerRefusal, unexpected_reply, unknown_outcome
from askgate_dataverse.api.web_api import Json, WebApi

_YAML = "text/yaml"
_LISTS = ("changes", "extras", "rejections")


async def apply(api: WebApi, text: str, *, dry_run: bool) -> Json:
    try:
        reply = await api.post_yaml("/admin/schema/apply", text, {}, dry_run=dry_run)
    except ServerRefusal as refusal:
        if (plan := _plan_in(refusal.payload)) and plan["rejections"]:
            return plan
        raise
    try:
        plan = _plan_in(reply.json())
    except UpstreamFailure:
        plan = None
    if plan is None:
        raise unexpected_reply("a plan") if dry_run else unknown_outcome(reply)
    return plan


async def export(api: WebApi, publisher: str) -> str:
    query, headers = {"publisher": publisher}, {"Accept": _YAML}
    reply = await api.send("GET", "/admin/schema", query=query, headers=headers)
    if not reply.body or not reply.headers.get("content-type", "").startswith(_YAML):
        raise reply.unusable()
    return reply.body.decode()


def _plan_in(body: Any) -> Json | None:
    if not isinstance(body, dict) or not isinstance(body.get("applied"), bool):
        return None
    if not all(isinstance(body.get(key), list) for key in _LISTS):
        return None
    return {key: body[key] for key in (*_LISTS, "applied")}
