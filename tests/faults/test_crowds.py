"""Many callers at once, on worker processes of their own."""

import time
from concurrent.futures import ThreadPoolExecutor
from random import Random

import httpx
import pytest

from tests.support.acumatica import ANALYZE, CLEAR, DESCRIBE, RUN
from tests.support.mcp import McpClient
from tests.support.serving import serving
from tests.support.sign_in import OauthClient, granted

pytestmark = pytest.mark.exhaustive

LOGINS = [f"user{number}" for number in range(20)]
SECONDS = 60


@pytest.fixture
def origin(erp, wire):
    """Each user may see the rows that bear their name, and each has another number of them."""
    owners = [login for place, login in enumerate(LOGINS) for _ in range(place + 5)]
    erp.add_inquiry("Own", {"ID": "Int32", "Owner": "String"}, list(enumerate(owners)))
    for login in LOGINS:
        erp.add_user(login)
        erp.restrict(login, "Own", lambda row, login=login: row["Owner"] == login)
    with serving({**erp.settings(), "ACUMATICA_MAX_PER_MINUTE": "100000"}) as origin:
        yield origin


class Person:
    def __init__(self, origin, login):
        self.login, self.row_count = login, LOGINS.index(login) + 5
        self._oauth = OauthClient(httpx.Client(base_url=origin, trust_env=False, timeout=120))
        self._use(self._oauth.sign_in(login))

    def _use(self, tokens):
        self._tokens = tokens
        self.mcp = McpClient(self._oauth.http, "/mcp", tokens["access_token"])

    def refresh(self):
        self._use(granted(self._oauth.refresh(self._tokens)))

    def read_pages(self):
        rows, cursor = [], ""
        while cursor is not None:
            page = self.mcp.call(RUN, inquiryName="Own", topN=15, cursor=cursor)
            rows, cursor = rows + page["results"], page.get("nextCursor")
        assert [row["Owner"] for row in rows] == [self.login] * self.row_count

    def describe(self):
        assert self.mcp.call(DESCRIBE, inquiryName="Own")["sampleRow"]["Owner"] == self.login

    def count(self):
        sql = "SELECT Owner, count(*) AS n FROM inquiry GROUP BY 1"
        answer = self.mcp.call(ANALYZE, inquiryName="Own", sql=sql)
        assert answer["results"] == [{"Owner": self.login, "n": self.row_count}]

    def clear_cache(self):
        self.mcp.call(CLEAR)

    def keep_busy(self, until):
        random, acts = Random(self.login), 0
        choices = self.read_pages, self.describe, self.count, self.refresh, self.clear_cache
        while time.monotonic() < until:
            random.choices(choices, weights=(50, 30, 4, 4, 1))[0]()
            acts += 1
        return acts


def test_twenty_users_for_a_minute_each_get_exactly_their_own_rows(origin, record_property):
    people = [Person(origin, login) for login in LOGINS]
    with ThreadPoolExecutor(len(people)) as crowd:
        list(crowd.map(Person.read_pages, people))
        until = time.monotonic() + SECONDS
        acts = list(crowd.map(lambda person: person.keep_busy(until), people))

    record_property("acts", sum(acts))
    assert all(acts)


def test_twenty_parallel_calls_on_a_stale_registry_cause_one_rebuild(origin, wire):
    people = [Person(origin, login) for login in LOGINS]
    people[0].read_pages()
    one_build = len(wire.seen("MCPGIFields"))
    with ThreadPoolExecutor(len(people)) as crowd:
        list(crowd.map(Person.read_pages, people))
        people[0].clear_cache()
        wire.requests.clear()
        list(crowd.map(Person.read_pages, people))

    assert len(wire.seen("MCPGIFields")) == one_build > 0
