"""The gate never opens by accident."""

import pytest

from askgate_sandbox.wire import Fault
from tests.support.acumatica import CLEAR, DESCRIBE, LIST, RUN

HOUR, DAY = 3600, 86400
OUTAGES: list[Fault] = [500, 503, 429, "reset", "empty", "html", "cut_off"]


def listed(client, **arguments):
    return [entry["inquiryName"] for entry in client.call(LIST, **arguments)["results"]]


def payroll(client):
    return client.refusal(RUN, inquiryName="PR-Payroll")["error"]


@pytest.mark.parametrize("tool", [RUN, DESCRIBE])
def test_an_untagged_inquiry_is_refused_like_one_that_does_not_exist(ana, wire, tool):
    hidden = ana.refusal(tool, inquiryName="PR-Payroll")
    absent = ana.refusal(tool, inquiryName="PR-Payrolx")

    assert str(hidden).replace("Payroll", "Payrolx") == str(absent)
    assert "not exposed to the AI assistant" in hidden["problem"]
    assert hidden["queryRan"] is False
    assert "PR-Payroll" not in listed(ana)
    assert not wire.seen("PR-Payrol")


@pytest.mark.parametrize(
    "unconfigure",
    [
        lambda erp: erp.remove_feeds(),
        lambda erp: erp.untag(),
        lambda erp: erp.deny("ana", "MCPGIs"),
    ],
    ids=["absent", "empty", "unreadable"],
)
class TestWithoutFeeds:
    def test_nothing_is_listed_but_an_exact_name_runs(self, ana, erp, unconfigure):
        unconfigure(erp)

        listing = ana.call(LIST)
        assert (listing["results"], listing["gateInactive"]) == ([], True)
        assert ana.call(RUN, inquiryName="PR-Payroll")["recordsReturned"] == 6
        assert ana.refusal(RUN, inquiryName="PR-Payrol")["didYouMean"] == []

    def test_a_required_gate_allows_nothing(self, connect, erp, unconfigure):
        unconfigure(erp)

        assert payroll(connect(ACUMATICA_GATE="Required")) in (
            "not_exposed",
            "registry_unavailable",
        )

    @pytest.mark.parametrize("seconds", [0, HOUR + 1, 8 * DAY])
    def test_a_gate_that_was_active_stays_shut(self, connect, erp, advance, unconfigure, seconds):
        ana = connect()
        assert "Customers" in listed(ana)
        unconfigure(erp)
        ana.call(CLEAR)
        advance(seconds)

        assert payroll(ana) in ("not_exposed", "registry_unavailable")
        assert payroll(connect()) in ("not_exposed", "registry_unavailable")


def test_removing_every_tag_denies_all(ana, erp):
    ana.call(LIST)
    erp.untag()
    ana.call(CLEAR)

    assert ana.refusal(RUN, inquiryName="Customers")["error"] == "not_exposed"
    assert "gateInactive" not in ana.call(LIST)


def test_one_callers_403_is_not_remembered_for_others(connect):
    carla = connect("carla")
    assert carla.call(LIST)["gateInactive"]

    assert payroll(connect("ana", beside=carla)) == "not_exposed"
    assert "Customers" in listed(carla)


@pytest.mark.parametrize("fault", OUTAGES)
def test_an_outage_with_nothing_cached_asks_for_a_retry(ana, wire, fault):
    wire.fail("MCPGIs", fault, times=None)
    refusal = ana.refusal(RUN, inquiryName="PR-Payroll")
    wire.heal()

    assert refusal["error"] == "registry_unavailable"
    assert "again" in refusal["actionRequired"]
    assert "Customers" in listed(ana)


def test_a_feed_that_never_answers_is_an_outage(ana, wire):
    ana.tools()
    ana.container.seconds = 1
    wire.fail("MCPGIs", "timeout")

    assert payroll(ana) == "registry_unavailable"


def test_a_first_build_that_fails_halfway_has_already_shut_the_gate(ana, erp, wire):
    wire.fail("MCPGIFields", 500)
    assert payroll(ana) == "registry_unavailable"
    erp.remove_feeds()

    assert payroll(ana) == "registry_unavailable"


@pytest.mark.parametrize("active", [True, False])
def test_feeds_and_canary_are_hidden_in_any_spelling_even_if_tagged(ana, erp, active):
    erp.tag("MCPGIs", "MCPGIFields", "MCPGIParams", "MCPAccess")
    if not active:
        erp.deny("ana", "MCPGIs")

    for name in ("MCPGIs", "mcpgifields", " MCPGIPARAMS ", "mcpAccess", "MCP&Access"):
        refusal = ana.refusal(RUN, inquiryName=name)
        assert (refusal["error"], refusal["didYouMean"]) == ("not_exposed", [])
    assert not [name for name in listed(ana) if name.startswith("MCP")]


def test_a_canary_of_another_name_is_hidden_too(connect):
    ana = connect(ACUMATICA_CANARY_GI="Vendors")

    assert ana.refusal(RUN, inquiryName="vendors")["error"] == "not_exposed"


@pytest.mark.parametrize("active", [True, False])
@pytest.mark.parametrize(
    "name",
    ["Customers?$top=1", "Customers/../PR-Payroll", "%50R-Payroll", "$metadata", "Customers#", "."],
)
def test_a_name_is_looked_up_and_never_pasted_into_a_url(ana, erp, wire, name, active):
    if not active:
        erp.remove_feeds()

    assert ana.refusal(RUN, inquiryName=name)["queryRan"] is False
    resources = {request.path.rpartition("/")[2] for request in wire.seen("/api/odata")}
    assert resources <= {"MCPAccess", "MCPGIs", "MCPGIFields", "MCPGIParams", "$metadata"}


def test_a_name_works_in_any_letter_case_and_a_near_miss_gets_a_suggestion(ana):
    assert ana.call(RUN, inquiryName=" so-ORDERS ", topN=1)["inquiryName"] == "SO-Orders"
    assert ana.refusal(RUN, inquiryName="Custmers")["didYouMean"][0] == "Customers"


def test_names_that_differ_in_case_alone_need_the_exact_one(ana, erp):
    erp.add_inquiry("CUSTOMERS", {"Code": "String"}, [["X"]])

    assert ana.call(RUN, inquiryName="CUSTOMERS")["results"] == [{"Code": "X"}]
    assert ana.refusal(RUN, inquiryName="customers")["error"] == "ambiguous_inquiry_name"


def test_a_gate_of_one_tenant_says_nothing_about_another(connect, erp):
    connect().call(LIST)
    erp.tenant = "Test Copy"
    erp.untag("Customers")

    assert "Customers" not in listed(connect())
