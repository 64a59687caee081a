"""The routes under /api/odata/dac, and the switches for what differs between instances."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import partial
from typing import Any
from urllib.parse import quote, urlencode

import msgspec
from starlette.requests import Request
from starlette.responses import Response

from askgate_sandbox.acumatica.dac.metadata import metadata_document
from askgate_sandbox.acumatica.dac.reading import Reading
from askgate_sandbox.acumatica.dac.schema import BY_SET_NAME, DACS, Dac
from askgate_sandbox.acumatica.dac.tables import DacTable, Sight, seen
from askgate_sandbox.acumatica.errors import NotFound, Rejection
from askgate_sandbox.acumatica.inquiry import Table
from askgate_sandbox.acumatica.users import ODATA_ROLE, User
from askgate_sandbox.history import Company

_ENCODER = msgspec.json.Encoder(decimal_format="number")
_KEY_PART = re.compile(r"(\w+)=('(?:[^']|'')*'|[^,']+)(?:,|$)")
_HEADERS = {"archived": "PX-ApiArchive", "deleted": "PX-ApiDeleted"}
# A restriction on an account hides it in the general ledger, and not in the subledgers.
_BY_ACCOUNT = ("Account", "GLHistory", "GLHistoryByPeriod", "GLTran")


class DacApi:
    """An instance's tables. `api["GLHistory"]` is one's `DacTable`.

    `page_size` makes the server page by @odata.nextLink, and `page_cap` cuts pages without a word.
    `counts` is whether it heeds $count. With `needs_role`, a user without the role OData4 User gets
    403. `utc_offset` is the hours with which times are written, and at whose midnight a day begins.
    """

    def __init__(self, root: str, company: Callable[[], Company]) -> None:
        self.root = root
        self.metadata_megabytes = 0
        self.ids_as_navigations = True
        self.serves_preferences = False
        self.counts = True
        self.page_size: int | None = None
        self.page_cap: int | None = None
        # If not 0, nothing is sorted, and the rows of each reply begin so many further on.
        self.drift = 0
        self.needs_role = False
        self.utc_offset = 0
        self._company = company
        self._tables: dict[str, DacTable] = {}
        self._reads: Counter[Dac] = Counter()

    def __getitem__(self, name: str) -> DacTable:
        if name not in self._tables:
            self._tables[name] = DacTable(DACS[name], self._company)
        return self._tables[name]

    def answer(self, request: Request, resource: str, user: User) -> Response:
        """`resource` is what follows /dac/."""
        if self.needs_role and ODATA_ROLE not in user.roles:
            raise Rejection("You have insufficient rights to access the object.", 403)
        options = dict(request.query_params)
        if resource == "":
            sets = [
                {"name": name, "kind": "EntitySet" if dac.keys else "Singleton", "url": name}
                for name, dac in BY_SET_NAME.items()
            ]
            return self._json("", {"value": sets})
        if resource == "$metadata":
            wanted = options.get("$format") or request.headers.get("accept", "")
            if "json" in wanted and "xml" not in wanted:
                raise Rejection("The metadata document cannot be written as JSON.")
            document = metadata_document(not self.ids_as_navigations, self.metadata_megabytes)
            return Response(document, media_type="application/xml")
        found = re.fullmatch(r"(\w+)(?:\((.*)\))?", resource)
        dac = BY_SET_NAME.get(found[1]) if found else None
        if not found or not dac or not (dac.keys or self.serves_preferences):
            raise NotFound
        reading = Reading(partial(self._seen, request, user), not self.ids_as_navigations)
        if dac.keys and found[2] is None:
            return self._json(f"#{resource}", self._collection(reading, dac, resource, options))
        return self._json(f"#{found[1]}/$entity", _entity(reading, dac, found[2] or "", options))

    def _seen(self, request: Request, user: User, dac: Dac) -> Table:
        if dac.name in user.denied_tables:
            raise Rejection(f"You have insufficient rights to access the object ({dac.name}).", 403)
        hidden: set[tuple[str, object]] = {
            (flag, True) for flag, name in _HEADERS.items() if request.headers.get(name) != "SHOW"
        }
        accounts = user.hidden_accounts if dac.name in _BY_ACCOUNT else ()
        for table, codes in (("Branch", user.hidden_branches), ("Account", accounts)):
            rows = (row for row in self[table].rows if row[f"{table}CD"] in codes)
            hidden |= {(f"{table}ID", row[f"{table}ID"]) for row in rows}
        return seen(self[dac.name].table, Sight(frozenset(hidden), self.utc_offset))

    def _collection(
        self, reading: Reading, dac: Dac, resource: str, options: Mapping[str, str]
    ) -> dict[str, Any]:
        query = reading.query(dac, options)
        skip, top = query.number("$skip") or 0, query.number("$top")
        rows = query.rows(self._reads[dac], self.drift)
        self._reads[dac] += 1
        wanted = rows[skip : None if top is None else skip + top]
        page = wanted[: self.page_size]
        has_link, page = len(page) < len(wanted), page[: self.page_cap]
        body: dict[str, Any] = {}
        if self.counts and options.get("$count") == "true":
            body["@odata.count"] = len(rows)
        body["value"] = reading.written(dac, page, options)
        if has_link:
            rest = {**options, "$skip": skip + len(page)}
            if top is not None:
                rest["$top"] = top - len(page)
            link = urlencode(rest, safe="$@,", quote_via=quote)
            body["@odata.nextLink"] = f"{self.root}/{resource}?{link}"
        return body

    def _json(self, fragment: str, body: Mapping[str, Any]) -> Response:
        return Response(
            _ENCODER.encode({"@odata.context": f"{self.root}/$metadata{fragment}", **body}),
            headers={"OData-Version": "4.0"},
            media_type="application/json; odata.metadata=minimal",
        )


def _entity(reading: Reading, dac: Dac, key: str, options: Mapping[str, str]) -> dict[str, Any]:
    """One row, by every part of its key, or the only row of a preference table."""
    parts = dict(_KEY_PART.findall(key))
    if _KEY_PART.sub("", key) or parts.keys() != set(dac.keys):
        raise NotFound
    condition = " and ".join(f"{name} eq {value}" for name, value in parts.items())
    rows = reading.query(dac, {"$filter": condition} if parts else {}).rows(turn=0)
    if not rows:
        raise NotFound
    (row,) = reading.written(dac, rows[:1], options)
    return dict(msgspec.to_builtins(row, builtin_types=[Decimal]))
