"""One request to one entity: a read, a write, an action or a file."""

import json
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from decimal import Decimal
from random import Random
from typing import Any, Literal, Protocol
from uuid import uuid4

from starlette.requests import Request
from starlette.responses import Response

from askgate_sandbox.acumatica.entities.edits import Body, Edit
from askgate_sandbox.acumatica.entities.filters import compile_filter
from askgate_sandbox.acumatica.entities.model import (
    Contract,
    Failure,
    NoRecord,
    Record,
    json_response,
    note_id,
)
from askgate_sandbox.acumatica.entities.records import Records
from askgate_sandbox.acumatica.entities.schemas import ad_hoc_schema
from askgate_sandbox.acumatica.entities.views import Occasion, Renderer, read_view
from askgate_sandbox.acumatica.errors import DangerousPath

_GUID = re.compile(r"[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}", re.IGNORECASE)
_DANGEROUS = re.compile(r"[:*<>&\\+]|\.$")


@dataclass
class Run:
    """A long action. Until it ends, its form answers its user with 409."""

    login: str
    entity: str
    polls: int
    finish: Callable[[], None]


class Instance(Protocol):
    """What an exchange needs of the API that it belongs to."""

    view_only: dict[str, set[str]]
    order: Literal["keys", "arbitrary", "unstable"]
    page_cap: int | None
    drift: int
    start: int
    ignores_filters: bool
    heeds_preconditions: bool
    session: int
    sleep: Callable[[float], Awaitable[object]]
    random: Random
    runs: dict[str, Run]

    def __getitem__(self, name: str) -> Records: ...


class Exchange:
    def __init__(
        self,
        api: Instance,
        request: Request,
        base: str,
        contract: Contract,
        login: str,
        records: Records,
    ) -> None:
        self.api, self.request, self.base, self.login = api, request, base, login
        self.contract: Contract = contract
        self.records, self.entity = records, records.entity
        self.view = read_view(self.entity, request.query_params, contract)
        self.edit = Edit(contract, api.session, lambda name, key: bool(api[name].get(key)))

    async def answer(self, steps: list[str]) -> Response:
        match self.request.method, steps:
            case "GET", [_, "status", run]:
                return self._poll(run)
            case _ if any(
                (run.login, run.entity) == (self.login, self.entity.name)
                for run in self.api.runs.values()
            ):
                raise Failure("The previous operation has not been completed yet.", status=409)
            case "GET", ["$adHocSchema"]:
                return json_response(ad_hoc_schema(self.entity, self.contract))
            case "GET", []:
                return await self._list()
            case "GET" | "DELETE", [_, *_]:
                return self._one(steps)
            case "PUT" | "PATCH", []:
                return self._save(await self._body())
            case "PUT", ["files", record_id, file_name]:
                return self._attach(record_id, file_name, await self.request.body())
            case "POST", [action]:
                return self._act(action, await self._body())
        raise Failure("Not acceptable.", status=406 if self.request.method == "POST" else 500)

    async def _list(self) -> Response:
        options, api = self.request.query_params, self.api
        in_code = [
            *self.view.computed_in_code(),
            *(self.entity.fields if self.entity.inquiry else ()),
        ]
        if in_code:
            lines = "".join(f"{name}: View Filter has BQL delegate\r\n" for name in in_code)
            raise Failure(
                f"Optimization cannot be performed.These fields cause the error:\r\n{lines}",
                "PX.Api.ContractBased.OptimizedExport.CannotOptimizeException",
            )
        if self.entity.list_seconds:
            await api.sleep(self.entity.list_seconds)
        rows = list(filter(self._is_shown, self.records.rows))
        if "$filter" in options and not api.ignores_filters:
            rows = list(
                filter(compile_filter(options["$filter"], self.entity, self.contract), rows)
            )
        if api.order == "arbitrary":
            rows.sort(key=lambda row: row["id"])
        elif api.order == "unstable":
            api.random.shuffle(rows)
        start, api.start = api.start % (len(rows) or 1), api.start + api.drift
        rows = rows[start:] + rows[:start]
        skip, top = int(options.get("$skip", 0)), int(options.get("$top", len(rows)))
        page = enumerate(rows[skip : skip + min(top, api.page_cap or top)], skip + 1)
        return json_response([self._shown(row, "list", number) for number, row in page])

    def _one(self, steps: list[str]) -> Response:
        if found := _DANGEROUS.search("/".join(steps)):
            return DangerousPath(found[0]).response()
        keys = "|".join(steps).split("|")
        if len(steps) == 1 and _GUID.fullmatch(steps[0]):
            record = self.records.find({"id": steps[0]})
        elif len(keys) == len(self.entity.keys):
            record = self.records.get(*keys)
        else:
            raise Failure("Operation is not valid due to the current state of the object.")
        if not record or not self._is_shown(record):
            raise NoRecord
        if self.request.method == "GET":
            return json_response(self._shown(record, "single"))
        self.records.delete(lambda row: row is record)
        return Response(status_code=204)

    def _save(self, body: Body) -> Response:
        entity, headers = self.entity, self.request.headers
        stored = None if entity.inquiry else self._addressed(body)
        forbidding = "if-none-match" if stored else "if-match"
        if self.api.heeds_preconditions and headers.get(forbidding) == "*":
            raise Failure("The precondition failed.", status=412)
        if not stored and self.request.method == "PATCH":
            raise Failure("No entity satisfies the condition.", status=404)
        record = self.edit.applied(entity, stored, body)
        if self.edit.failed:
            error = f"Updating '{entity.title}' record raised at least one error."
            return json_response({**body, "error": error}, 422)
        if entity.inquiry:
            return json_response(self._shown({**record, "Results": entity.inquiry(record)}, "echo"))
        last_key = entity.keys[-1]
        if entity.name in self.api.view_only[self.login] or not (
            entity.numbering or record.get(last_key)
        ):
            return json_response(self._shown(stored or {**record, last_key: "<NEW>"}, "echo"))
        if stored:
            record |= {key: stored[key] for key in entity.keys}
        elif entity.numbering:
            record[last_key] = entity.numbering(len(self.records.rows) + 1)
        entity.recalculate(record)
        record["saves"] = record.get("saves", 0) + 1  # For tests, which no field could tell this.
        self.records.store(record)
        return json_response(self._shown(record, "echo"))

    def _addressed(self, body: Body) -> Record | None:
        if "id" in body:
            return self.records.find({"id": body["id"]})
        keys, fields = self.entity.keys, self.entity.fields
        try:
            given = {key: self.edit.read(fields[key], body[key]) for key in keys if key in body}
        except ValueError:
            return None
        is_enough = len(given) == len(keys) or self.entity.half_key == "updates"
        return self.records.find(given) if is_enough and keys[-1] in given else None

    def _act(self, name: str, body: Body) -> Response:
        if not (action := self.entity.actions.get(name)):
            raise Failure(f"The action {name} was not found.", status=404)
        if not (stored := self._addressed(body.get("entity", {}))):
            raise NoRecord
        given = body.get("parameters", {})
        try:
            values = {n: self.edit.read(f, given.get(n, {})) for n, f in action.parameters.items()}
        except ValueError as error:
            raise Failure(str(error)) from None

        def finish() -> None:
            record = dict(stored)
            action.apply(record, values)
            if record != stored and self.entity.name not in self.api.view_only[self.login]:
                self.records.store(record)

        if action.polls is None:
            finish()
            return Response(status_code=204)
        run = str(uuid4())
        self.api.runs[run] = Run(self.login, self.entity.name, action.polls, finish)
        location = f"{self.base}/{self.entity.name}/{name}/status/{run}"
        return Response(status_code=202, headers={"Location": location})

    def _poll(self, name: str) -> Response:
        run = self.api.runs.get(name)
        if not run or run.login != self.login:
            raise Failure("The process was not found.", status=404)
        if run.polls:
            run.polls -= 1
            return Response(status_code=202)
        self.api.runs.pop(name).finish()
        return Response(status_code=204)

    def _attach(self, record_id: str, file_name: str, content: bytes) -> Response:
        if not (record := self.records.find({"id": record_id})):
            raise NoRecord
        keys = " ".join(str(record[key]) for key in self.entity.keys)
        file_id = note_id(record_id, file_name, content)
        listed = {
            "id": file_id,
            "filename": f"{self.entity.title} ({keys})\\{file_name}",
            "href": f"{self.base}/files/{file_id}",
        }
        self.records.store({**record, "files": {**record.get("files", {}), file_name: listed}})
        return Response(status_code=204)

    def _is_shown(self, record: Record) -> bool:
        return not record.get("archived") or self.request.headers.get("px-apiarchive") == "SHOW"

    def _shown(self, record: Record, occasion: Occasion, number: int = 1) -> dict[str, Any]:
        body = Renderer(self.contract, occasion, self.api.session).record(record, self.view, number)
        body["_links"] = {
            "self": f"{self.base}/{self.entity.name}/{body['id']}",
            "files:put": f"{self.base}/files/{self.entity.name}/{body['id']}/{{filename}}",
        }
        return body

    async def _body(self) -> Body:
        try:
            body = json.loads(await self.request.body(), parse_float=Decimal)
        except ValueError:
            body = None
        if not isinstance(body, dict):
            raise InvalidRequest
        return body


class InvalidRequest(Failure):
    def __init__(self) -> None:
        super().__init__("The request is invalid.", status=400)

    def response(self) -> Response:
        state = {"": ["The request body should not be empty."]}
        return json_response({"message": str(self), "modelState": state}, 400)
