"""Whose Dataverse token this is."""

from dataclasses import dataclass
from typing import Any

from askgate.codes import Code
from askgate.deadline import Deadline
from askgate.errors import Forbidden, Refusal, Unauthenticated, UpstreamFailure
from askgate.upstream import Reply, Request, Upstream

API_PATH = "/api/data/v9.2/"
ODATA_HEADERS = {"OData-Version": "4.0", "OData-MaxVersion": "4.0"}


def error_payload(reply: Reply) -> Any:
    """A failed request's JSON. A gateway's error page has none."""
    try:
        return reply.json()
    except UpstreamFailure:
        return None


def code_and_message(payload: Any) -> tuple[str, str]:
    """Read {"error": {"code": ..., "message": ...}}. Either may be missing."""
    error = payload.get("error") if isinstance(payload, dict) else None
    if not isinstance(error, dict):
        return "", ""
    return str(error.get("code") or "").lower(), str(error.get("message") or "")


@dataclass(frozen=True)
class DataverseAccess:
    """The check of whose a Dataverse token is."""

    upstream: Upstream
    organization_url: str

    async def identify(self, token: str, deadline: Deadline) -> str:
        """Return the `systemuserid` of a user who may enter."""
        request = Request("GET", f"{self.organization_url}{API_PATH}WhoAmI", ODATA_HEADERS)
        reply = await self.upstream.send(request, deadline, token)
        if reply.status == 401:
            raise Unauthenticated("Dataverse does not accept this token.")
        if reply.status == 403:
            reason = ": ".join(filter(None, code_and_message(error_payload(reply))))
            raise Forbidden(f"Dataverse does not let this user in. {reason}".strip())
        if 300 <= reply.status < 500 and reply.status != 429:
            raise Refusal(
                Code.MISCONFIGURED,
                f"Dataverse answered HTTP {reply.status} to WhoAmI.",
                "The administrator must check that DATAVERSE_URL is the organization's own URL.",
            )
        if not isinstance(user := reply.decoded(dict[str, Any]).get("UserId"), str):
            raise reply.unusable()
        return user.lower()
