"""The sign-in service of a simulated system."""

from collections.abc import Mapping
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, Router

_STANDING_TOKEN_PREFIX = "demo-"


class IdentityProvider:
    """Mount `app` at the path of `issuer`. `claims` maps each login to its userinfo.

    The token `demo-<login>` is always good, so that bearer mode can be tried by hand.
    """

    def __init__(self, issuer: str, claims: Mapping[str, Mapping[str, Any]]) -> None:
        self.issuer = issuer
        self.claims = {login: dict(userinfo) for login, userinfo in claims.items()}
        self._ended: set[str] = set()
        self.app = Router([Route("/connect/userinfo", self._userinfo)])

    def login_of(self, request: Request) -> str | None:
        """Whose bearer token the request carries, or None if it is not a live one."""
        token = _bearer_token(request)
        login = token.removeprefix(_STANDING_TOKEN_PREFIX)
        live = login != token and login in self.claims and token not in self._ended
        return login if live else None

    def end_session(self, request: Request) -> None:
        """Log out the session whose token the request carries."""
        self.revoke(_bearer_token(request))

    def revoke(self, token: str) -> None:
        self._ended.add(token)

    async def _userinfo(self, request: Request) -> Response:
        login = self.login_of(request)
        return JSONResponse(self.claims[login]) if login else Response(status_code=401)


def _bearer_token(request: Request) -> str:
    return request.headers.get("authorization", "").removeprefix("Bearer ")
