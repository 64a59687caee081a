"""Stack9's data API and its sign-in, at one origin."""

import json
from decimal import Decimal
from pathlib import Path

import msgspec
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route

from askgate_sandbox.identity import IdentityProvider
from askgate_sandbox.stack9 import data
from askgate_sandbox.stack9.search import BadCriteria, Search

TOOLSETS_DIR = Path(__file__).with_name("toolsets")
_DEFAULT_LIMIT = 25
_ENCODER = msgspec.json.Encoder(decimal_format="number")


class Stack9Sandbox:
    """Serve `app` at `origin`. `tables` holds each entity's rows, and may be changed."""

    def __init__(self, origin: str) -> None:
        self.url = f"{origin}/api"
        self.identity = IdentityProvider(f"{origin}/identity", data.USERS)
        self.tables = data.tables()
        self.app = Starlette(
            routes=[
                Mount("/identity", self.identity.app),
                Route("/api/{entity}/search", self._search, methods=["POST"]),
                Route("/api/{entity}/{id}", self._record),
            ]
        )

    def settings(self) -> dict[str, str]:
        """The variables that point askgate at this sandbox, and at the demo's toolsets."""
        return {
            "STACK9_URL": self.url,
            "QUERIES_OIDC_ISSUER": self.identity.issuer,
            "QUERIES_CLIENT_ID": self.identity.client_id,
            "QUERIES_CLIENT_SECRET": self.identity.client_secret,
            "TOOLSETS_DIR": str(TOOLSETS_DIR),
        }

    async def _search(self, request: Request) -> Response:
        entity, paging = self._readable_entity(request), request.query_params
        try:
            criteria = json.loads(await request.body(), parse_float=Decimal)
            rows = Search(self.tables, entity, criteria).rows()
            page, limit = int(paging.get("page", 0)), int(paging.get("limit", _DEFAULT_LIMIT))
        except (BadCriteria, ValueError) as error:
            raise HTTPException(400, str(error)) from None
        # Without `page` the reply is a bare array, which `limit` cuts without a word.
        if "page" not in paging:
            return _json(rows[:limit] if "limit" in paging else rows)
        return _json({"results": rows[page * limit :][:limit], "total": len(rows)})

    async def _record(self, request: Request) -> Response:
        for row in self.tables[self._readable_entity(request)]:
            if str(row["id"]) == request.path_params["id"]:
                return _json(row)
        raise HTTPException(404)

    def _readable_entity(self, request: Request) -> str:
        if (login := self.identity.login_of(request)) is None:
            raise HTTPException(401)
        entity: str = request.path_params["entity"]
        if entity not in self.tables:
            raise HTTPException(404)
        groups = self.identity.claims[login].get("groups", ())
        if not any(entity in data.READABLE.get(group, ()) for group in groups):
            raise HTTPException(403)
        return entity


def _json(value: object) -> Response:
    return Response(_ENCODER.encode(value), media_type="application/json")
