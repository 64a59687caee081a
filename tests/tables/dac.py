"""A table of the books as a system of the contract test."""

from dataclasses import replace

from askgate_acumatica.settings import AcumaticaSettings
from askgate_acumatica.system import Acumatica
from askgate_acumatica.tables import AcumaticaCatalogue
from askgate_sandbox.history import Company
from tests.tables.systems import System, context_for

BLANK = Company(orders=0)


class DacTables(System):
    """Journal lines of one batch, whose debit the operator has masked."""

    can = frozenset({"change", "cap", "drift", "deny"})
    columns = {"Id": "LineNbr", "Name": "TranDesc", "Salary": "DebitAmt"}  # noqa: RUF012
    path = "/PX_Objects_GL_GLTran"

    def __init__(self, request):
        super().__init__(request)
        self.stack, self.erp, self.wire = map(request.getfixturevalue, ("stack", "erp", "wire"))
        self.erp.company, self.table = BLANK, self.erp.dac["GLTran"]

    def fill(self, rows, keys):
        self.rows = list(rows)
        self._store()

    async def open(self):
        settings = {
            **self.erp.settings(),
            "ACUMATICA_MAX_PER_MINUTE": "999",
            "ACUMATICA_BOOKS": "ledger",
            "REDACT_PATTERNS": "DebitAmt",
        }
        context = context_for(
            self.stack, "AcumaticaFunction", AcumaticaSettings, Acumatica, "demo-ana", **settings
        )
        context.caller = replace(context.caller, scopes=frozenset({"acumatica.books"}))
        return await AcumaticaCatalogue(context).open({"booksTable": "GLTran"})

    def requests(self):
        return [request.target for request in self.wire.seen(self.path)]

    def insert(self, row):
        self.rows.append(row)
        self._store()

    def delete(self, number):
        self.rows = [row for row in self.rows if row["Id"] != number]
        self._store()

    def rename(self, number, name):
        self.rows = [{**row, "Name": name} if row["Id"] == number else row for row in self.rows]
        self._store()

    def cap_pages(self, rows):
        self.erp.dac.page_cap = rows

    def drift(self, rows):
        self.erp.dac.drift = rows

    def deny(self):
        self.erp.users["ana"].denied_tables.add("GLTran")

    def _store(self):
        batch = {"Module": "GL", "BatchNbr": "000001"}
        rows = [batch | {self.columns[name]: row[name] for name in row} for row in self.rows]
        self.table.edit(lambda old: rows)
