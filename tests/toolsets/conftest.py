import json

import pytest

from askgate_cli.gateway import aws
from askgate_sandbox.stack9 import TOOLSETS_DIR, Stack9Sandbox, data
from askgate_sandbox.wire import Wire
from tests.support.mcp import McpClient
from tests.support.sign_in import access_token
from tests.support.stack import Stack
from tests.toolsets.files import demo_copy, write


class Crm:
    """A sandbox Stack9 and a stack in front of it. Sign-ins are kept, since each takes a while."""

    def __init__(self, server, stack, folder):
        self.sandbox = Stack9Sandbox(server.url)
        server.app = self.wire = Wire(self.sandbox.app)
        self.stack = stack
        stack.settings = self.sandbox.settings()
        # Nobody can sign in to a toolset that does not exist.
        keys = {f"mcps/{key}.json": {"tools": []} for key in ("t", "support")}
        self.oauth = stack.start(
            "OauthFunction", TOOLSETS_DIR=str(write(demo_copy(folder), keys))
        ).http()
        self.folder = None
        self._tokens = {}

    def start(self, files=None, **settings):
        """A cold queries function, with these files or else the demo's."""
        folder = TOOLSETS_DIR
        if files is not None:
            folder = write(self.folder / str(len(list(self.folder.iterdir()))), files)
        return self.stack.start("QueriesFunction", TOOLSETS_DIR=str(folder), **settings)

    def client(self, container, login="bob", path="/api/mcp/t"):
        if (path, login) not in self._tokens:
            self._tokens[path, login] = access_token(self.oauth, path, login)
        return McpClient(container.http(), path, self._tokens[path, login])

    def serve(self, files, login="bob", **settings):
        return self.client(self.start(files, **settings), login)

    def sent(self):
        return self.wire.seen(lambda request: request.path.startswith("/api"))

    def last_body(self):
        return json.loads(self.sent()[-1].body)

    def customers(self, keep=lambda row: True):
        rows = [row for row in self.sandbox.tables["customer"] if not row["_is_deleted"]]
        return sorted(row["id"] for row in rows if keep(row))


@pytest.fixture(scope="package")
def _crm(_lasting_resources, host, tmp_path_factory):
    stack = Stack({**_lasting_resources, **aws.create_tables()})
    yield Crm(host("toolsets"), stack, tmp_path_factory.mktemp("toolsets"))
    stack.close()


@pytest.fixture
def crm(_crm, tmp_path):
    _crm.folder = tmp_path
    _crm.sandbox.tables = data.tables()
    _crm.wire.requests.clear()
    yield _crm
    _crm.wire.heal()
