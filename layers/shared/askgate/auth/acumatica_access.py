"""Whose Acumatica token this is, and whether the canary inquiry lets that user in."""

from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from askgate.codes import Code
from askgate.deadline import Deadline
from askgate.errors import Forbidden, Refusal, Unauthenticated
from askgate.upstream import Reply, Request, Upstream

DEFAULT_CANARY = "MCPAccess"


def inquiries_root(instance_url: str, tenant: str) -> str:
    return f"{instance_url}/t/{quote(tenant, safe='')}/api/odata/gi"


@dataclass(frozen=True)
class AcumaticaAccess:
    """The check of whose an Acumatica token is, and whether they may use askgate."""

    upstream: Upstream
    instance_url: str
    tenant: str
    canary: str

    async def identify(self, token: str, deadline: Deadline) -> str:
        """Return the login of a user who may enter."""
        reply = await self._get(f"{self.instance_url}/identity/connect/userinfo", token, deadline)
        if reply.status == 403:
            raise Forbidden("Acumatica does not say whose token this is: it needs scope openid.")
        claims = reply.decoded(dict[str, Any])
        if not isinstance(claims.get("sub"), str):
            raise reply.unusable()
        await self.check_canary(token, deadline)
        # `sub` is login@Tenant, and a login may itself be an email address.
        return str(claims.get("preferred_username") or claims["sub"].rsplit("@", 1)[0])

    async def check_canary(self, token: str, deadline: Deadline) -> None:
        root = inquiries_root(self.instance_url, self.tenant)
        reply = await self._get(f"{root}/{quote(self.canary, safe='')}?$top=1", token, deadline)
        if reply.status == 403:
            raise Forbidden(f"This Acumatica user has no access to the {self.canary} inquiry.")
        if 300 <= reply.status < 500 and reply.status != 429:
            raise Refusal(
                Code.MISCONFIGURED,
                f"Acumatica answered HTTP {reply.status} for the {self.canary} inquiry.",
                "The administrator must check ACUMATICA_URL and ACUMATICA_TENANT, and that the "
                "inquiry exists and is exposed via OData.",
            )
        if "value" not in reply.decoded(dict[str, Any]):
            raise reply.unusable()

    async def _get(self, url: str, token: str, deadline: Deadline) -> Reply:
        reply = await self.upstream.send(Request("GET", url), deadline, token)
        if reply.status == 401:
            raise Unauthenticated("Acumatica does not accept this token.")
        return reply
