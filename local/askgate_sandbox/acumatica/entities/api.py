"""The routes under /entity, and the switches for what differs between instances."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from random import Random
from typing import Literal

from starlette.requests import Request
from starlette.responses import Response

from askgate_sandbox.acumatica.entities.catalogue import company_entities
from askgate_sandbox.acumatica.entities.exchange import Exchange, Run
from askgate_sandbox.acumatica.entities.model import Contract, Entity, Failure, json_response
from askgate_sandbox.acumatica.entities.records import Records
from askgate_sandbox.acumatica.entities.schemas import swagger
from askgate_sandbox.acumatica.inquiry import Inquiry
from askgate_sandbox.history import Company


class EntityApi:
    """An instance's entities. `api["Customer"]` is one's `Records`.

    `denied` and `view_only` map a login to names of entities. `order` is how a list comes: by
    key, in another order that lasts, or in a new one each time. `page_cap` cuts a list silently.
    """

    def __init__(
        self,
        inquiries: Mapping[str, Inquiry],
        sleep: Callable[[float], Awaitable[object]],
        company: Company,
    ) -> None:
        self.endpoints: dict[str, Contract] = {
            "Default/24.200.001": 4,
            "Default/25.200.001": 4,
            "Default/26.200.001": 5,
        }
        self.denied: dict[str, set[str]] = defaultdict(set, bob={"Vendor"})
        self.view_only: dict[str, set[str]] = defaultdict(set, bob={"Customer", "SalesOrder"})
        self.order: Literal["keys", "arbitrary", "unstable"] = "keys"
        self.page_cap: int | None = None
        # Each list begins `drift` records further on than the last one, at `start`.
        self.drift = self.start = 0
        self.ignores_filters = False
        self.heeds_preconditions = True
        # Raise it to end every API session, and with them the ids of lines that have no NoteID.
        self.session = 0
        self.sleep = sleep
        self.random = Random(0)
        self.runs: dict[str, Run] = {}
        self._inquiries = inquiries
        self._records: dict[str, Records] = {}
        for entity in company_entities(company).values():
            self.add(entity)

    def __getitem__(self, name: str) -> Records:
        return self._records[name]

    def add(self, entity: Entity) -> Records:
        self._records[entity.name] = Records(entity, self._inquiries)
        return self[entity.name]

    async def answer(self, request: Request, path: str, login: str | None) -> Response:
        """`path` is what follows /entity."""
        try:
            return await self._route(request, path.strip("/").split("/"), login)
        except Failure as failure:
            return failure.response()

    async def _route(self, request: Request, steps: list[str], login: str | None) -> Response:
        if steps == [""]:
            return self._discovery(request)
        if login is None:
            return json_response({"message": "You are not logged in."}, 401)
        endpoint, (name, *rest) = "/".join(steps[:2]), steps[2:] or [""]
        contract = self.endpoints.get(endpoint)
        if contract and name == "swagger.json":
            entities = [records.entity for records in self._records.values()]
            return json_response(swagger(entities, endpoint, contract))
        if name == "files" and rest:
            name, rest = rest[0], ["files", *rest[1:]]
        if not contract or name not in self._records:
            raise Failure("No HTTP resource was found that matches the request URI.", status=404)
        if name in self.denied[login]:
            form = self[name].entity.screen
            raise Failure(f"You have insufficient rights to access the {form} form.", status=403)
        base = f"{request.url.path.partition('/entity/')[0]}/entity/{endpoint}"
        return await Exchange(self, request, base, contract, login, self[name]).answer(rest)

    def _discovery(self, request: Request) -> Response:
        endpoints = [
            {"name": name, "version": version, "href": f"{request.url.path}/{name}/{version}/"}
            for name, version in (endpoint.split("/") for endpoint in self.endpoints)
        ]
        build = {"acumaticaBuildVersion": "26.200.0100", "databaseVersion": "26.200.0100"}
        return json_response({"version": build, "endpoints": endpoints})
