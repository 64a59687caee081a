"""A whole instance: its routes, and the changes that a test or a demo can make to it."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Any
from urllib.parse import quote
from uuid import NAMESPACE_OID, uuid5

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route, Router

from askgate_sandbox.acumatica.company.catalogue import company_inquiries
from askgate_sandbox.acumatica.dac import DacApi
from askgate_sandbox.acumatica.design import Column, EdmType, Release
from askgate_sandbox.acumatica.endpoint import Endpoint
from askgate_sandbox.acumatica.entities import EntityApi
from askgate_sandbox.acumatica.errors import Rejection
from askgate_sandbox.acumatica.feeds import FEEDS, canary, feeds
from askgate_sandbox.acumatica.inquiry import Inquiry, RowLike
from askgate_sandbox.acumatica.query import Restriction
from askgate_sandbox.acumatica.users import User, staff
from askgate_sandbox.history import Company
from askgate_sandbox.history.events import Event
from askgate_sandbox.identity import IdentityProvider

_METHODS = ["GET", "PUT", "PATCH", "POST", "DELETE"]


class AcumaticaSandbox:
    """Serve `app` at `origin`. Every change takes effect with the next request.

    `page_size` makes the server page by @odata.nextLink, and `page_cap` cuts pages without a word.
    `counts` is whether it heeds $count, `ignored_options` are those such as $filter that it accepts
    and disregards, and `sleep` is how it spends an inquiry's `seconds_per_row`.
    """

    def __init__(
        self,
        origin: str,
        path: str = "/erp",
        tenant: str = "Harbour Supply",
        release: Release = "26R2",
        company: Company | None = None,
    ) -> None:
        path = path.rstrip("/")
        self.url, self.tenant = origin + path, tenant
        self.root = f"{self.url}/t/{quote(tenant, safe='')}/api/odata/gi"
        self.release: Release = release
        self.company = company or Company()
        self.dac = DacApi(f"{self.root.removesuffix('/gi')}/dac", lambda: self.company)
        self.page_size: int | None = None
        self.page_cap: int | None = None
        # If not 0, nothing is sorted, and the rows of each reply begin so many further on.
        self.drift = 0
        self.ignored_options: set[str] = set()
        self.counts = release != "25R2"
        self.decimals_as_text = False
        self.sleep: Callable[[float], Awaitable[object]] = asyncio.sleep
        inquiries = (*company_inquiries(lambda: self.company), canary())
        self.inquiries = {inquiry.title: inquiry for inquiry in inquiries}
        self.install_feeds()
        self.users = staff()
        claims = {login: user.claims(login, tenant) for login, user in self.users.items()}
        self.identity = IdentityProvider(f"{self.url}/identity", claims, flavour="acumatica")
        # A client ID ends in its tenant, which alone decides where a request to an entity lands.
        self.identity.client_id = f"{self.identity.client_id.partition('@')[0]}@{tenant}"
        self.entities = EntityApi(self.inquiries, lambda seconds: self.sleep(seconds), self.company)
        self._endpoint = Endpoint(self)
        self.app = Router(
            [
                Mount(f"{path}/identity", self.identity.app),
                Route(f"{path}/entity/auth/logout", self._logout, methods=["POST"]),
                Route(f"{path}/entity{{path:path}}", self._entities, methods=_METHODS),
                Route(f"{path}/{{path:path}}", self._odata),
            ]
        )

    def settings(self) -> dict[str, str]:
        """The variables that point askgate at this instance."""
        return {
            "ACUMATICA_URL": self.url,
            "ACUMATICA_TENANT": self.tenant,
            "ACUMATICA_CLIENT_ID": self.identity.client_id,
            "ACUMATICA_CLIENT_SECRET": self.identity.client_secret,
        }

    def __getitem__(self, title: str) -> Inquiry:
        return self.inquiries[title]

    def post(self, *events: Event) -> None:
        """Add events to the history. Inquiries and DAC tables show them, and entities do not."""
        self.company = self.company.after(*events)

    def add_inquiry(
        self,
        title: str,
        columns: Sequence[Column] | Mapping[str, EdmType],
        rows: Iterable[RowLike] = (),
        **details: Any,
    ) -> Inquiry:
        """Of columns given as names and types, the first is the key. `details` are `Inquiry`'s."""
        if isinstance(columns, Mapping):
            typed = enumerate(columns.items())
            columns = [Column(name, edm_type, key=place == 0) for place, (name, edm_type) in typed]
        inquiry = self.inquiries[title] = Inquiry(title, tuple(columns), **details)
        inquiry.set_rows(rows)
        return inquiry

    def generate_inquiries(self, count: int, columns: int) -> list[Inquiry]:
        """Tagged inquiries GEN-0001... of one row, whose columns Field1... are all described."""
        return [
            self.add_inquiry(
                title,
                [
                    Column(f"Field{n}", key=n == 1, description=f"Field {n} of {title}.")
                    for n in range(1, columns + 1)
                ],
                [{"Field1": title}],
                description=f"Generated inquiry {title}.",
            )
            for title in (f"GEN-{number:04}" for number in range(1, count + 1))
        ]

    def remove_inquiry(self, *titles: str) -> None:
        for title in titles:
            del self.inquiries[title]

    def rename_inquiry(self, title: str, new_title: str) -> None:
        self.inquiries[new_title] = self.inquiries.pop(title)
        self[new_title].title = new_title
        for user in self.users.values():
            if title in user.denied:
                user.denied.add(new_title)
            if title in user.restrictions:
                user.restrictions[new_title] = user.restrictions[title]

    def tag(self, *titles: str) -> None:
        for title in titles:
            self[title].tagged = True

    def untag(self, *titles: str) -> None:
        """With no title, untag every inquiry."""
        for title in titles or self.inquiries:
            self[title].tagged = False

    def install_feeds(
        self, *, layout: bool = True, aggregates: bool = True, options: bool = True
    ) -> None:
        """Older feeds lack `layout` (SortOrder and IsActive), `aggregates` or `options`.

        The options are Select Top, the archive setting and grouping, and came after aggregates.
        """
        for feed in feeds(self.inquiries, layout, aggregates, options and aggregates):
            self.inquiries[feed.title] = feed

    def remove_feeds(self, *titles: str) -> None:
        self.remove_inquiry(*titles or FEEDS)

    def add_user(self, login: str, name: str = "Sam Newcomer") -> None:
        self.users[login] = User(name)
        self.identity.claims[login] = self.users[login].claims(login, self.tenant)

    def deny(self, login: str, *titles: str) -> None:
        self.users[login].denied.update(titles)

    def allow(self, login: str, *titles: str) -> None:
        self.users[login].denied.difference_update(titles)

    def restrict(self, login: str, title: str, may_see: Restriction | None) -> None:
        """None lifts the restriction. Views are cached, so `may_see` must be a pure function."""
        if may_see:
            self.users[login].restrictions[title] = may_see
        else:
            self.users[login].restrictions.pop(title, None)

    async def _odata(self, request: Request) -> Response:
        login = self.identity.login_of(request)
        if login is None:
            return Response(status_code=401, headers={"WWW-Authenticate": "Bearer"})
        try:
            response = await self._answer(request, self.users[login])
        except Rejection as rejection:
            response = rejection.response()
        response.set_cookie("ASP.NET_SessionId", uuid5(NAMESPACE_OID, login).hex, httponly=True)
        response.set_cookie("Locale", "en-US")
        return response

    async def _answer(self, request: Request, user: User) -> Response:
        path, tables = request.path_params["path"], f"t/{self.tenant}/api/odata/dac/"
        if f"{path}/".startswith(tables):
            return self.dac.answer(request, path[len(tables) :], user)
        return await self._endpoint.answer(request, user)

    async def _entities(self, request: Request) -> Response:
        login = self.identity.login_of(request)
        return await self.entities.answer(request, request.path_params["path"], login)

    async def _logout(self, request: Request) -> Response:
        if "content-length" not in request.headers:
            return Response(status_code=411)
        if self.identity.login_of(request) is None:
            return Response(status_code=401)
        self.identity.end_session(request)
        return Response(status_code=204)
