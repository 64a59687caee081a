from askgate_sandbox.stack9 import Stack9Sandbox
from tests.faults.stage import Refused, Stage
from tests.faults.sweep import Scenario


class Crm(Stage):
    function, path = "QueriesFunction", "/api/mcp/support_readonly"

    def make_sandbox(self):
        return Stack9Sandbox(self.server.url)


def customers(crm):
    return crm.call("getcustomers", login="bob", state="NSW", limit=5)


def is_served_without_a_level(crm):
    try:
        return bool(crm.call("getcustomers", login="cy"))
    except Refused as refusal:
        if refusal.code == "state_unavailable":
            raise
        return False


SCENARIOS = [
    Scenario("queries search, cold", Crm, customers, arrange=customers, prepare=Stage.restart),
    Scenario("queries search, warm", Crm, customers, arrange=customers),
    Scenario("queries denied", Crm, is_served_without_a_level, arrange=is_served_without_a_level),
]
