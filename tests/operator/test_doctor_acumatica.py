import socket
import webbrowser
from dataclasses import replace

import httpx
import pytest
from starlette.responses import JSONResponse

from askgate_cli.doctor import erp_sign_in
from askgate_sandbox.acumatica import Parameter
from tests.operator.conftest import doctor
from tests.support.acumatica import DESCRIBE, LIST

CALL = "_WithParameters("


@pytest.fixture
def examine(erp, wire):
    """The doctor on a tenant that is sound until the test changes it."""
    erp.untag()
    erp.tag("Customers", "SO-Orders by Date")

    def examine(*arguments, login="ana", **environ):
        token = {"ACUMATICA_TOKEN": f"demo-{login}"} if login else {}
        return doctor(
            "--acumatica", "--no-timing", *arguments, **{**erp.settings(), **token, **environ}
        )

    return examine


@pytest.fixture
def in_browser(examine):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    return lambda **environ: examine("--redirect-port", port, login=None, **environ)


def test_a_sound_tenant_passes_and_a_given_token_stays_good(examine, wire):
    diagnosis = examine()

    diagnosis.assert_healthy()
    assert list(diagnosis.at("ok")) == [
        *("Acumatica sign-in", "Tenant", "Canary", "MCPGIs", "MCPGIFields", "MCPGIParams"),
        *("Gate", "Parameters", "Customers", "SO-Orders by Date", "$count"),
    ]
    assert {request.method for request in wire.requests} == {"GET"}


def test_without_timing_the_number_of_requests_does_not_grow_with_the_inquiries(examine, erp, wire):
    erp.generate_inquiries(60, 3)
    assert "GEN-0060" in examine().at("ok")
    assert len(wire.requests) == 16


def test_the_browsers_sign_in_gives_its_seat_back_even_after_a_failure(in_browser, erp, wire):
    diagnosis = in_browser()
    diagnosis.assert_healthy()
    assert erp.identity.client_secret not in diagnosis.output

    problem = in_browser(ACUMATICA_TENANT="Wrong").failure("Tenant")
    assert f"You signed in to '{erp.tenant}'" in problem
    assert len(wire.seen("/connect/token")) == 2
    assert erp.identity.open_sessions("ana") == 0


def test_a_seat_that_could_not_be_given_back_is_reported(in_browser, wire):
    wire.fail("/auth/logout", 500)
    assert "holds an API session" in in_browser().warning("Licence seat")


def test_each_way_in_which_the_sign_in_fails_is_named(examine, in_browser, erp, closed_port):
    check = "Acumatica sign-in"
    assert "invalid_client" in in_browser(ACUMATICA_CLIENT_SECRET="old").failure(check)
    assert "no way to sign in" in in_browser(ACUMATICA_CLIENT_SECRET="").failure(check)
    assert "with its folder" in in_browser(ACUMATICA_URL=f"{erp.url}/Main").failure(check)
    assert "does not accept" in examine(login="nobody").failure(check)
    assert "Cannot listen" in examine("--redirect-port", closed_port, login=None).failure(check)
    dead = f"http://127.0.0.1:{closed_port}"
    assert "could not be reached" in examine(ACUMATICA_URL=dead).failure("Acumatica")


def test_a_client_that_the_login_page_rejects_costs_no_wait(in_browser, monkeypatch):
    opened = []
    monkeypatch.setattr(webbrowser, "open", opened.append)
    problem = in_browser(ACUMATICA_CLIENT_ID="wrong@Demo").failure("Acumatica sign-in")
    assert ("refused askgate's request" in problem, opened) == (True, [])


def test_a_callback_with_another_state_is_not_taken(in_browser, monkeypatch, wire):
    def stray_tab(link):
        httpx.get(httpx.URL(link).params["redirect_uri"], params={"state": "old", "code": "c"})

    monkeypatch.setattr(webbrowser, "open", stray_tab)
    monkeypatch.setattr(erp_sign_in, "WAIT_SECONDS", 0.3)
    assert "did not come back" in in_browser().failure("Acumatica sign-in")
    assert not wire.seen("/connect/token")


def test_an_application_of_another_tenant_fails_although_every_inquiry_is_served(examine, erp):
    problem = examine("--client-id", "58FCCFBD@Test").failure("Client ID")
    assert f"of the tenant 'Test', but askgate is set to read '{erp.tenant}'" in problem
    examine("--client-id", f"58FCCFBD@{erp.tenant.upper()}").assert_healthy()

    erp.identity.claims["ana"]["sub"] = "ana@Test"
    assert "Your token is of the tenant 'Test'" in examine().warning("Client ID")


def test_an_address_from_the_browser_will_do_and_an_old_release_is_suspected(examine, erp, wire):
    examine(ACUMATICA_URL=f"{erp.url}/(W(2))/Main?ScreenId=SM208000").assert_healthy()

    wire.fail("/api/odata/gi", 404, times=None)
    assert "2024 R2 or later" in examine().failure("Tenant")


def test_broken_metadata_fails(examine, wire):
    wire.fail("$metadata", "cut_off")
    assert "something else" in examine().failure("Tenant")


def test_a_denied_absent_or_broken_canary_fails(examine, erp, wire):
    erp.deny("bob", "MCPAccess")
    assert "would not let you in" in examine(login="bob").failure("Canary")
    assert "There is no Door" in examine("--canary", "Door").failure("Canary")
    wire.fail("/MCPAccess", "empty")
    assert "an empty body" in examine().failure("Canary")


def test_an_unreadable_list_of_inquiries_fails_and_the_gate_is_not_guessed(examine, erp, wire):
    assert "View Only" in examine(login="carla").failure("MCPGIs")

    wire.fail("/MCPGIs", JSONResponse({"message": "Invalid column UsrExposedToMCP"}, 500))
    assert "Invalid column UsrExposedToMCP" in examine().failure("MCPGIs")

    erp.remove_feeds()
    diagnosis = examine()
    assert "Import MCPGIs.xml" in diagnosis.failure("MCPGIs")
    assert list(diagnosis.at("warn")) == ["MCPGIFields", "MCPGIParams"]
    assert "Gate" in diagnosis.at("skip")
    assert "MCPGIs" in examine(ACUMATICA_ENTITIES="Customer").at("warn")


def test_older_feeds_are_a_warning_that_says_what_is_lost(examine, erp):
    erp.install_feeds(aggregates=False)
    assert "lacks AggregateFunction. Aggregates are not" in examine().warning("MCPGIFields")

    erp.install_feeds(layout=False)
    diagnosis = examine()
    assert "lacks SortOrder, IsActive. No column" in diagnosis.warning("MCPGIFields")
    assert "Customers" in diagnosis.at("skip")


def test_a_feed_whose_order_is_no_number_fails(examine, wire):
    row = {"Name": "Customers", "LineNbr": 1, "SortOrder": "first", "IsActive": True}
    wire.fail("/MCPGIFields", JSONResponse({"value": [row]}), times=None)
    assert "not a whole number" in examine().failure("MCPGIFields")


def test_a_tenant_without_tags_is_warned_of_its_open_gate(examine, erp):
    erp.untag()
    assert "ACUMATICA_GATE=required" in examine().warning("Gate")


def test_an_inquiry_that_cannot_be_served_fails(examine, erp):
    erp.tag("IN-Stock by Item/Warehouse")
    assert "Fix: Rename it without the slash" in examine().failure("IN-Stock by Item/Warehouse")


def test_the_captions_named_are_the_servers_own_and_mend_the_inquiry(examine, erp, connect):
    erp.tag("PO-Receipts")
    captions = connect().call(DESCRIBE, inquiryName="PO-Receipts")["alignment"]["columnsToCaption"]
    assert captions == ["Document", "Supplier"]
    assert "columnsToCaption: Document, Supplier." in examine().warning("PO-Receipts")

    for name in captions:
        erp["PO-Receipts"].change_column(name, caption=name)
    examine().assert_healthy()


@pytest.mark.parametrize(
    ("release", "title"),
    [("25R2", "SO-Orders by Date"), ("26R2", "AR-Due & Overdue"), ("26R2", "DB-StorageDetails")],
)
def test_parameters_are_proven_by_two_calls_that_differ(examine, erp, wire, release, title):
    erp.release = release
    erp.untag()
    erp.tag(title)
    assert examine().at("ok")["Parameters"].startswith(f"{title} with")
    first, second = (request.query for request in wire.seen(CALL))
    assert first.keys() == second.keys()
    assert [first[name] == second[name] for name in first].count(False) == 1


def test_a_release_that_ignores_values_fails_although_it_answers_200(examine, erp, wire):
    wire.fail(CALL, JSONResponse({"value": [{"OrderNbr": "1"}]}), times=None)
    problem = examine().failure("Parameters")
    assert "still has with values that should match none" in problem
    assert "Keep ACUMATICA_GI_PARAMETERS off" in problem


@pytest.mark.parametrize("fault", [404, 500, "html", "empty"])
def test_a_release_that_rejects_the_call_fails(examine, wire, fault):
    wire.fail(CALL, fault, times=None)
    assert "failed. Acumatica answered" in examine().failure("Parameters")


def test_calls_that_show_nothing_prove_nothing(examine, erp, wire):
    wire.fail(CALL, 500, skip=1, times=None)
    assert "no call with another value did" in examine().warning("Parameters")

    wire.heal()
    erp.restrict("ana", "SO-Orders by Date", lambda row: False)
    assert "Nothing is proven" in examine().warning("Parameters")

    erp.deny("ana", "SO-Orders by Date")
    assert "HTTP 403" in examine().warning("Parameters")


def test_the_operator_may_choose_an_untagged_inquiry_and_its_values(examine, erp):
    stock = erp["DB-StorageDetails"]
    stock.parameters = (replace(*stock.parameters, required=True),)
    chosen = ("--inquiry", "DB-StorageDetails")

    diagnosis = examine(*chosen, "--parameters", '{"warehouse": "RETAIL"}')
    assert '{"Warehouse":"RETAIL"} has rows, and none' in diagnosis.at("ok")["Parameters"]
    assert "have no value: Warehouse" in examine(*chosen).failure("Parameters")
    assert "no parameter named Site" in examine(*chosen, "--parameters", '{"Site": 1}').failure(
        "Parameters"
    )
    assert "no usable inquiry" in examine("--inquiry", "Customers").failure("Parameters")


def test_the_trial_stays_within_twelve_calls(examine, erp, wire):
    days = tuple(Parameter(f"Day{number}", "Date") for number in range(6))
    for number in range(5):
        erp.add_inquiry(f"A{number}", {"ID": "Int32"}, [(1,)], parameters=days)
    assert examine().failure("Parameters")
    assert len(wire.seen(CALL)) == 12


def test_with_a_url_the_servers_gate_is_held_against_the_tags(examine, front, erp):
    front.settings["ACUMATICA_AUTH"] = "bearer"

    def both():
        return examine(front.url, login=None, ASKGATE_TOKEN="demo-ana")

    diagnosis = both()
    diagnosis.assert_healthy()
    # The server has parameters turned off, and the trial does not mind.
    assert diagnosis.at("ok")["Server's gate"] == "Active, and lists 1 inquiry."
    assert "Parameters" in diagnosis.at("ok")
    assert diagnosis.at("ok")["Server's list"] == (
        "It has 1 of those 2. ACUMATICA_GI_PARAMETERS is off, which leaves out SO-Orders by Date."
    )

    erp.untag("Customers")
    erp.tag("Vendors")
    assert "about Customers, Vendors." in both().warning("Server's list")

    front.answer(lambda request: LIST.encode() in request.body, {"result": {"content": []}})
    assert "gave no list" in both().failure("Server's gate")


@pytest.mark.parametrize(("gate", "level"), [("auto", "warn"), ("required", "FAIL")])
def test_a_server_without_feeds_shows_what_its_gate_then_does(examine, front, erp, gate, level):
    front.settings |= {"ACUMATICA_AUTH": "bearer", "ACUMATICA_GATE": gate}
    erp.remove_feeds()
    said = examine(front.url, ASKGATE_TOKEN="demo-ana").at(level)["Server's gate"]
    assert ("any inquiry can be run" if gate == "auto" else "allows none") in said


def test_askgates_own_token_never_goes_to_acumatica(examine, front, wire):
    secretless = {"ASKGATE_TOKEN": "askgates-own", "ACUMATICA_CLIENT_SECRET": ""}
    diagnosis = examine(front.url, login=None, **secretless)
    assert "no way to sign in" in diagnosis.at("FAIL")["Acumatica sign-in"]
    assert not wire.requests
