import pytest

from tests.support.acumatica import RUN


@pytest.mark.parametrize("header", ["", "Bearer", "Basic YTpi", "Bearer wrong", "Bearer a b"])
def test_a_request_without_a_good_token_gets_a_challenge(ana, header):
    response = ana.post("tools/list", headers={"Authorization": header})

    assert response.status_code == 401
    assert response.headers["www-authenticate"].startswith("Bearer ")


def test_the_canary_decides_who_enters(connect):
    assert connect("dave").post("tools/list").status_code == 403


@pytest.mark.parametrize("setting", ["ACUMATICA_TENANT", "ACUMATICA_CANARY_GI"])
def test_a_missing_canary_is_a_misconfiguration(connect, setting):
    response = connect(**{setting: "Wrong"}).post("tools/list")

    assert (response.status_code, response.json()["error"]) == (503, "misconfigured")


@pytest.mark.parametrize("step", ["userinfo", "MCPAccess"])
@pytest.mark.parametrize("fault", [500, "empty", "html"])
def test_an_outage_admits_nobody_and_signs_nobody_out(ana, wire, step, fault):
    wire.fail(step, fault)

    assert [ana.post("tools/list").status_code for _ in range(2)] == [503, 200]


def test_a_verdict_stands_for_a_minute_at_most_under_a_hash(connect, erp, wire, stack, advance):
    assert connect().tools()
    erp.deny("ana", "MCPAccess")

    advance(50)
    assert connect().tools()
    assert "demo-ana" not in str(stack.items("CacheTable"))
    advance(10.5)
    assert connect().post("tools/list").status_code == 403


def test_a_token_that_dies_during_a_call_becomes_our_401(ana, erp):
    ana.call(RUN, inquiryName="Vendors")
    erp.identity.revoke("demo-ana")

    call = ana.post("tools/call", {"name": RUN, "arguments": {"inquiryName": "Vendors"}})

    assert (call.status_code, ana.post("tools/list").status_code) == (401, 401)
