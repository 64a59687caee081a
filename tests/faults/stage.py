"""A stack in front of one sandbox, which can be put back as it was between two faults."""

import copy
import json
from decimal import Decimal
from unittest.mock import patch

import httpx
from moto.core import DEFAULT_ACCOUNT_ID
from moto.dynamodb.models import dynamodb_backends

from askgate.errors import StateUnavailable
from askgate_cli.gateway import aws
from askgate_sandbox.wire import Wire
from tests.support.downloads import download
from tests.support.mcp import McpClient
from tests.support.sign_in import access_token
from tests.support.stack import ORIGIN

# The call's 25 seconds and its grace. Lambda stops a function after 29.
LIMIT_SECONDS = 26.5
_CONTINUATIONS = {"nextCursor": "cursor", "pagingCookie": "pagingCookie"}


class Refused(Exception):
    """`ran` is what the refusal says about the work: False, True, or None for unknown."""

    def __init__(self, body):
        super().__init__(body)
        self.code = body["error"]
        self.ran = None if body.get("outcomeUnknown") else body.get("queryRan", False)


class Stage:
    """A subclass names its `function` and `path`, and makes its sandbox."""

    function: str
    path: str

    def __init__(self, stack, server, aws_wire, clock, silence, **settings):
        self.stack, self.server, self.clock, self.silence = stack, server, clock, silence
        self.sandbox = self.make_sandbox()
        self.wire = server.app = Wire(self.sandbox.app)
        self.wires = [self.wire, aws_wire]
        self.settings = {**self.sandbox.settings(), **settings}
        self._key = aws.client("secretsmanager").get_secret_value(
            SecretId=stack.refs["EncryptionSecret"]
        )["SecretString"]
        self._tokens = {}
        self.restart()

    def make_sandbox(self):
        raise NotImplementedError

    def state(self):
        """What a call may change in the sandbox."""

    def restart(self):
        """A cold container. Its key is the same, under a name that this process has not cached."""
        self.container = self.stack.start(
            self.function, **self.settings, ENCRYPTION_SECRET=self._key
        )

    def remember(self):
        self._items = copy.deepcopy([table.items for table in self._tables()])
        self._remembered_at = self.clock.now()

    def rewind(self):
        for table, items in zip(self._tables(), copy.deepcopy(self._items), strict=True):
            table.items = items
        self.clock.set_back(self._remembered_at)
        self.stack.events.clear()

    def _tables(self):
        tables = dynamodb_backends[DEFAULT_ACCOUNT_ID]["us-east-1"].tables
        return [tables[self.stack.refs[name]] for name in ("CacheTable", "SignInTable")]

    def http(self):
        """Every request through it must be answered in time, and never with a fault of our own."""

        def handle(request):
            started = self.clock.monotonic()
            response = self.container.handle_request(request)
            took = self.clock.monotonic() - started
            assert took <= LIMIT_SECONDS, f"it took {took:.1f} s"
            assert b"server_fault" not in response.read(), response.text
            return response

        return httpx.Client(transport=httpx.MockTransport(handle), base_url=ORIGIN)

    def token(self, login):
        if "bearer" in self.settings.values():
            return f"demo-{login}"
        if login not in self._tokens:
            oauth = self.stack.start("OauthFunction", **self.settings).http()
            self._tokens[login] = access_token(oauth, self.path, login)
        return self._tokens[login]

    def _result(self, login, method, params):
        response = McpClient(self.http(), self.path, self.token(login)).post(method, params)
        body = response.json()
        if "result" not in body:
            raise Refused(body["error"]["data"] if "jsonrpc" in body else body)
        return body["result"]

    def call(self, tool, /, login="ana", **arguments):
        result = self._result(login, "tools/call", {"name": tool, "arguments": arguments})
        body = json.loads(result["content"][0]["text"], parse_float=Decimal)
        if result.get("isError"):
            raise Refused(body)
        return body

    def deliver_events(self):
        """As Lambda does: a worker that fails is tried twice more, a minute later each time."""
        while self.stack.events:
            name, event = self.stack.events.pop(0)
            for _ in range(3):
                try:
                    self.stack.invoke(name, event, **self.settings, ENCRYPTION_SECRET=self._key)
                    break
                except StateUnavailable:
                    self.clock.advance(60)

    def resource(self, uri):
        return self._result("ana", "resources/read", {"uri": uri})["contents"][0]["text"]

    def pages(self, tool, /, **arguments):
        """Every page of an answer, with downloads fetched, and without what differs by chance."""
        pages = []
        for _ in range(20):
            page = self.call(tool, **arguments)
            onward = {sent: page.pop(key) for key, sent in _CONTINUATIONS.items() if key in page}
            for key in ("scanStarted", "followUp", "expiresAt"):
                page.pop(key, None)
            for source in page.get("sources", ()):
                for key in ("readAt", "readUntil", "reused"):
                    source.pop(key, None)
            self.deliver_events()
            if link := page.pop("downloadUrl", None):
                # The user's own fetch is no step of the call, so it goes past the wires.
                with patch.object(Wire, "__call__", lambda wire, *asgi: wire.app(*asgi)):
                    page["download"] = download(self.stack, link).content
            if page.get("complete") is not False:
                pages.append(page)
            if not onward:
                return pages
            arguments |= onward
        raise AssertionError("the pages do not end")
