"""Requests to the entity endpoint, always as the caller."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote, urlencode

from askgate import exactjson
from askgate.advice import CLEAR_CACHE
from askgate.codes import Code
from askgate.deadline import Deadline
from askgate.errors import NOT_AN_EMPTY_RESULT, Refusal, UpstreamFailure
from askgate.masking import mask_text
from askgate.upstream import Reply, Request
from askgate_acumatica.odata import Rejected, complaint
from askgate_acumatica.system import AcumaticaContext

# Without it, archived documents would be missing from every total.
_HEADERS = {"PX-ApiArchive": "SHOW"}

Options = Mapping[str, str | int]


class ErrorReply(Rejected):
    """An error status from the entity endpoint."""

    def __init__(self, reply: Reply) -> None:
        super().__init__(reply)
        if self.status == 404 or self.exception.endswith("KeyNotFoundException"):
            self.advice = ("The endpoint may have changed.", CLEAR_CACHE)


@dataclass(frozen=True)
class EntityClient:
    """Requests count against the limit that inquiries have, unless they are not `metered`."""

    context: AcumaticaContext
    metered: bool = True

    @property
    def unmetered(self) -> EntityClient:
        return replace(self, metered=False)

    async def get(self, path: str, options: Options, deadline: Deadline | None = None) -> Any:
        reply = await self.send("GET", path, options, deadline=deadline)
        if reply.status != 200:
            raise turned_away(reply) or ErrorReply(reply)
        return reply.json()

    async def records(self, name: str, options: Options, deadline: Deadline | None) -> list[Any]:
        if not isinstance(body := await self.get(name, options, deadline), list):
            raise unexpected("something other than a list")
        return body

    async def send(
        self,
        method: str,
        path: str,
        options: Options | None = None,
        *,
        body: object = None,
        headers: Mapping[str, str] | None = None,
        only_reads: bool = False,
        deadline: Deadline | None = None,
    ) -> Reply:
        context, system = self.context, self.context.system
        given = {name: value for name, value in (options or {}).items() if value}
        query = urlencode(given, safe="$,/()", quote_via=quote)
        content_type = {} if body is None else {"Content-Type": "application/json"}
        request = Request(
            method,
            f"{system.settings.entity_root}/{path}{'?' if query else ''}{query}",
            {**_HEADERS, **content_type, **(headers or {})},
            None if body is None else exactjson.dumps(body).encode(),
            idempotent=only_reads,
        )
        return await system.send(
            context, request, deadline or context.deadline, metered=self.metered
        )


def turned_away(reply: Reply) -> Refusal | None:
    """The refusal for a status that means that Acumatica did not begin the work."""
    if reply.status == 429:
        return reply.unusable()
    if reply.status == 409:
        return UpstreamFailure(
            "The form is still busy with an action of this user.",
            "Follow that action's job to its end, or try again shortly.",
        )
    if reply.status == 403:
        return Refusal(
            Code.ACCESS_DENIED,
            f"This user has no rights on the form, or its feature is off. {NOT_AN_EMPTY_RESULT}",
            "Ask the administrator for access.",
            acumaticaMessage=complaint(reply)[0],
        )
    return None


def field_errors(client: EntityClient, sent: Any) -> list[dict[str, str]]:
    """What Acumatica wrote beside values, at any depth. A message may quote its value."""
    hides = client.context.platform.masker.hides
    return [
        {"field": path, "error": "The value was rejected." if hides(path) else mask_text(error)}
        for path, error in _errors(sent, "")
        if path
    ]


def _errors(sent: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(sent, list):
        for number, line in enumerate(sent, 1):
            yield from _errors(line, f"{path}[{number}]")
    elif isinstance(sent, dict):
        if isinstance(error := sent.get("error"), str) and error:
            yield path, error[:500]
        for name, inner in sent.items():
            yield from _errors(inner, path if name == "custom" else f"{path}.{name}".lstrip("."))


def unexpected(what: str) -> UpstreamFailure:
    return UpstreamFailure(f"Acumatica answered with {what}.", code=Code.UPSTREAM_BAD_REPLY)
