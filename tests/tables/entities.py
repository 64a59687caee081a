"""An entity's records, and its lines, as systems of the contract test."""

from dataclasses import replace

from askgate_acumatica.entities.reading import source
from askgate_acumatica.settings import AcumaticaSettings
from askgate_acumatica.system import Acumatica
from askgate_acumatica.tables import AcumaticaCatalogue
from askgate_sandbox.acumatica.entities import Entity, Field
from tests.tables.systems import System, context_for

FIELDS = {"Nbr": Field("Int"), "Name": Field(), "Salary": Field("Decimal")}


class Records(System):
    can = frozenset({"no keys", "change", "cap", "ignore", "drift", "deny"})
    columns = {**System.columns, "Id": "Nbr"}  # noqa: RUF012
    table_name, version = "Staff", "25.200.001"

    def __init__(self, request):
        super().__init__(request)
        self.stack, self.erp, self.wire = map(request.getfixturevalue, ("stack", "erp", "wire"))
        request.getfixturevalue("monkeypatch").setattr(source, "_SEARCHING_PAGE", 1)

    def fill(self, rows, keys):
        self.keys = tuple(map(self.columns.get, keys))
        self.table = self.erp.entities.add(Entity("Staff", FIELDS, keys=self.keys))
        self.table.insert(*map(self.stored, rows))

    def stored(self, row):
        return {self.columns[name]: value for name, value in row.items()}

    async def open(self):
        settings = {
            **self.erp.settings(),
            "ACUMATICA_MAX_PER_MINUTE": "999",
            "ACUMATICA_ENTITIES": "Staff",
            "ACUMATICA_ENTITY_KEYS": f"Staff={'/'.join(self.keys)}" if self.keys else "",
            "ACUMATICA_ENDPOINT_VERSION": self.version,
        }
        context = context_for(
            self.stack, "AcumaticaFunction", AcumaticaSettings, Acumatica, "demo-ana", **settings
        )
        context.caller = replace(context.caller, scopes=frozenset({"acumatica.records"}))
        return await AcumaticaCatalogue(context).open({"entityName": self.table_name})

    def requests(self):
        return [request.target for request in self.wire.seen("/Staff")]

    def insert(self, row):
        self.table.insert(self.stored(row))

    def delete(self, number):
        self.table.delete(lambda row: row["Nbr"] == number)

    def rename(self, number, name):
        self.table.update(lambda row: row["Nbr"] == number, Name=name)

    def cap_pages(self, rows):
        self.erp.entities.page_cap = rows

    def drift(self, rows):
        self.erp.entities.drift = rows

    def ignore_filters(self):
        self.erp.entities.ignores_filters = True

    def deny(self):
        self.erp.entities.denied["ana"].add("Staff")


class Lines(Records):
    """Seven to a record, so that a record may have more lines than a batch. In contract 5."""

    can = frozenset({"change", "deny"})
    table_name, version = "Staff/Members", "26.200.001"

    def fill(self, rows, keys):
        self.keys, details = ("Team",), {"Members": Entity("Member", FIELDS, lasting_ids=False)}
        teams = Entity("Staff", {"Team": Field("Int")}, keys=self.keys, details=details)
        self.table = self.erp.entities.add(teams)
        for start in range(0, len(rows), 7):
            lines = list(map(self.stored, rows[start : start + 7]))
            self.table.insert({"Team": rows[start]["Id"], "Members": lines})

    def insert(self, row):
        self.table.insert({"Team": row["Id"], "Members": [self.stored(row)]})

    def delete(self, number):
        self._edit(lambda lines: [line for line in lines if line["Nbr"] != number])

    def rename(self, number, name):
        self._edit(lambda lines: [{**n, "Name": name} if n["Nbr"] == number else n for n in lines])

    def _edit(self, edited):
        for team in self.table.rows:
            if (lines := edited(team["Members"])) != team["Members"]:
                self.table.store({**team, "Members": lines})
        self.table.delete(lambda team: not team["Members"])
