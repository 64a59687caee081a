"""What the contract test needs of a source. A new kind gets a class, and joins SYSTEMS."""

import asyncio
import time
from itertools import starmap

import pytest

from askgate.context import Caller, Context
from askgate.deadline import Deadline
from askgate.state.platform import Platform
from askgate_acumatica.settings import AcumaticaSettings
from askgate_acumatica.system import Acumatica
from askgate_acumatica.tables import AcumaticaCatalogue
from askgate_cli.gateway import aws, template
from askgate_dataverse.settings import DataverseSettings
from askgate_dataverse.system import Dataverse
from askgate_dataverse.tables.source import DataverseCatalogue
from askgate_sandbox.acumatica import Column
from askgate_sandbox.dataverse import DataverseSandbox
from askgate_sandbox.dataverse.definitions import column
from askgate_sandbox.wire import Wire


class System:
    """One table in a sandbox, and a source on it.

    A row has a whole `Id`, a `Name` and a masked `Salary`. `columns` gives the source's own names
    for them. `can` lists what the sandbox can be made to do, and other tests are skipped:

    ties      hold rows with equal keys, in another order on each request
    no keys   hold a table without keys, or one whose key is masked
    change    `insert`, `delete` and `rename` rows
    cap       `cap_pages`, without a word
    ignore    `ignore_filters`
    drift     sort nothing, and begin each reply some rows further on or further back
    deny      take the user's rights away
    """

    can = frozenset()
    columns = {"Id": "Id", "Name": "Name", "Salary": "Salary"}  # noqa: RUF012

    path = "/Staff"

    def __init__(self, request):
        """`request.getfixturevalue` gives the sandbox."""
        self.run = (runner := asyncio.Runner()).run
        request.addfinalizer(runner.close)

    def fill(self, rows, keys):
        raise NotImplementedError

    async def open(self):
        """A source on the whole table, as a new container would open it."""
        raise NotImplementedError

    def requests(self):
        """The text of each request for rows so far."""
        return []


def now():
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time()))


def context_for(stack, function, settings_type, system_type, token, **settings):
    variables = aws.function_variables(template.functions()[function], stack.refs, settings)
    read = settings_type.read(variables)
    platform = Platform(read)

    async def no_newer_token(caller):
        return None

    caller, deadline = Caller("ana", "test", token), Deadline.after(60)
    system = system_type(read, platform)
    return Context(system, platform, "test", "/mcp", caller, deadline, "", no_newer_token)


class Inquiries(System):
    can = frozenset({"ties", "long pages", "no keys", "change", "cap", "ignore", "drift", "deny"})

    def __init__(self, request):
        super().__init__(request)
        self.stack, self.erp, self.wire = map(request.getfixturevalue, ("stack", "erp", "wire"))
        self.erp.remove_inquiry(*(title for title in [*self.erp.inquiries] if "MCP" not in title))

    def fill(self, rows, keys):
        types = {"Salary": "Decimal", "Id": "Int32", "Name": "String"}
        columns = [
            Column(name, kind, key=name in keys, width=12 * (kind == "String"))
            for name, kind in types.items()
        ]
        self.table = self.erp.add_inquiry("Staff", columns, rows)

    async def open(self):
        settings = {**self.erp.settings(), "ACUMATICA_MAX_PER_MINUTE": "999"}
        context = context_for(
            self.stack, "AcumaticaFunction", AcumaticaSettings, Acumatica, "demo-ana", **settings
        )
        return await AcumaticaCatalogue(context).open({"inquiryName": "Staff"})

    def requests(self):
        return [request.target for request in self.wire.seen("/Staff")]

    def insert(self, row):
        self.table.insert(row)

    def delete(self, number):
        self.table.delete(lambda row: row["Id"] == number)

    def rename(self, number, name):
        self.table.update(lambda row: row["Id"] == number, Name=name)

    def cap_pages(self, rows):
        self.erp.page_cap = rows

    def drift(self, rows):
        self.erp.drift = rows

    def ignore_filters(self):
        self.erp.ignored_options.add("$filter")

    def deny(self):
        self.erp.deny("ana", "Staff")


class InquiriesWithLinks(Inquiries):
    """On 2025 R2, from a server that cuts its own pages."""

    can = Inquiries.can - {"long pages"}

    def __init__(self, request):
        super().__init__(request)
        self.erp.release, self.erp.page_size, self.erp.decimals_as_text = "25R2", 70, True


class DataverseTables(System):
    """A standard table, which is read by ranges of keys."""

    can = frozenset({"change", "cap", "ignore", "deny"})
    columns = {"Id": "acme_number", "Name": "acme_name", "Salary": "acme_salary"}  # noqa: RUF012
    path, table_type = "/acme_staffs", "Standard"

    def __init__(self, request):
        super().__init__(request)
        self.stack, listener = (
            request.getfixturevalue("stack"),
            request.getfixturevalue("host")("crm"),
        )
        self.crm = DataverseSandbox(listener.url)
        self.org = self.crm.org
        self.wire = listener.app = Wire(self.crm.app)

    def fill(self, rows, keys):
        types = {"acme_Number": "Integer", "acme_Salary": "Decimal", "ModifiedOn": "DateTime"}
        added = starmap(column, types.items())
        self.table = self.org.add_table(
            "acme_Staff", *added, primary_name="acme_Name", TableType=self.table_type
        )
        for row in rows:
            self.insert(row | {"Name": f"{row['Name']} "}, "2026-01-01T00:00:00Z")

    async def open(self):
        context = context_for(
            self.stack,
            "DataverseFunction",
            DataverseSettings,
            lambda settings, platform: Dataverse(settings),
            "demo-ana",
            **self.crm.settings(),
        )
        return await DataverseCatalogue(context).open({"table": "acme_staff"})

    def requests(self):
        return [request.target for request in self.wire.seen("/acme_staffs")]

    def insert(self, row, written_at=None):
        values = {self.columns[name]: row[name] for name in row}
        self.org.insert("acme_staff", modifiedon=written_at or now(), **values)

    def rename(self, number, name):
        for row in self.table.rows.values():
            if row["acme_number"] == number:
                row.update(acme_name=name, modifiedon=now())

    def delete(self, number):
        self.table.rows = {k: r for k, r in self.table.rows.items() if r["acme_number"] != number}

    def cap_pages(self, rows):
        self.org.max_page_size, self.org.omits_next_link = rows, True

    def ignore_filters(self):
        self.org.ignores_filters = True

    def deny(self):
        self.org.users["ana"].is_administrator = False


class ElasticTables(DataverseTables):
    """Read by the server's links, so a page that lacks one can only be refused."""

    can = frozenset({"change", "ignore", "deny"})
    table_type = "Elastic"

    def __init__(self, request):
        super().__init__(request)
        self.org.max_page_size = 12


SYSTEMS = [
    DataverseTables,
    pytest.param(ElasticTables, marks=pytest.mark.exhaustive),
    Inquiries,
    pytest.param(InquiriesWithLinks, marks=pytest.mark.exhaustive),
]
