"""Acumatica's OData endpoints, for Generic Inquiries and for its own tables."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote, urlencode

from askgate.deadline import Deadline
from askgate.errors import UpstreamFailure
from askgate.masking import mask_text
from askgate.tables.offsets import Fetched
from askgate.upstream import Reply, Request

_MAX_MESSAGE_CHARS = 1_000

Row = Mapping[str, Any]
# A way to send requests as one user.
Send = Callable[[Request, Deadline], Awaitable[Reply]]


@dataclass(frozen=True)
class Source:
    """An entity set or a function call, as an encoded path, with the call's aliases."""

    path: str
    aliases: tuple[tuple[str, str], ...] = ()

    @classmethod
    def entity_set(cls, name: str) -> "Source":
        return cls(quote(name, safe=""))

    @classmethod
    def function(cls, name: str, literals: Mapping[str, str]) -> "Source":
        """Values go as aliases, because Acumatica rejects a path that holds a colon."""
        aliases = {parameter: f"@p{number}" for number, parameter in enumerate(literals, 1)}
        call = ",".join(f"{quote(name, safe='')}={alias}" for name, alias in aliases.items())
        values = tuple(zip(aliases.values(), literals.values(), strict=True))
        return cls(f"{quote(name, safe='')}({call})", values)


class Rejected(UpstreamFailure):
    """Acumatica answered with an error status, and perhaps a message and an exception's type."""

    def __init__(self, reply: Reply) -> None:
        self.status = reply.status
        self.message, self.exception = complaint(reply)
        said = {"acumaticaMessage": self.message} if self.message else {}
        super().__init__(f"Acumatica answered with HTTP {reply.status}.", ran=False, **said)


@dataclass(frozen=True)
class OData:
    """The endpoint at `root`, as one user sees it."""

    send: Send
    root: str
    headers: Mapping[str, str] = field(default_factory=dict)

    async def metadata(self, deadline: Deadline) -> bytes:
        return (await self.get("$metadata", deadline, "application/xml")).body

    async def rows(
        self, source: Source, options: Mapping[str, str | int], top: int, deadline: Deadline
    ) -> Fetched:
        """One request. A next link is never followed: it would hide a shift or a reordered tie."""
        given = [(name, value) for name, value in options.items() if value]
        query = urlencode([*source.aliases, *given, ("$top", top)], safe="$@,", quote_via=quote)
        body = _collection(await self.get(f"{source.path}?{query}", deadline))
        has_link = bool(body.get("@odata.nextLink") or body.get("odata.nextLink"))
        return Fetched(body["value"], _count(body), more=has_link)

    async def get(self, path: str, deadline: Deadline, accept: str = "application/json") -> Reply:
        request = Request("GET", f"{self.root}/{path}", {**self.headers, "Accept": accept})
        reply = await self.send(request, deadline)
        if reply.status == 429:
            raise reply.unusable()
        if reply.status != 200:
            raise Rejected(reply)
        return reply


def _collection(reply: Reply) -> dict[str, Any]:
    body = reply.json()
    rows = body.get("value") if isinstance(body, dict) else None
    if not isinstance(rows, list) or not set(map(type, rows)) <= {dict}:
        raise reply.unusable()
    return dict(body)


def _count(body: Mapping[str, Any]) -> int | None:
    count = str(body.get("@odata.count"))
    return int(count) if count.isdecimal() else None


def complaint(reply: Reply) -> tuple[str, str]:
    """An error's message, which may quote a value, and the type of its exception."""
    with suppress(UpstreamFailure):
        match body := reply.json():
            case (
                {"exceptionMessage": str(text)}
                | {"error": {"message": str(text)}}
                | {"message": str(text)}
                | {"error": str(text)}
            ):
                return mask_text(text)[:_MAX_MESSAGE_CHARS], str(body.get("exceptionType", ""))
    return "", ""
