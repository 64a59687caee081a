from functools import partial

from askgate_acumatica.inquiries.registry.storage import FRESH_SECONDS
from askgate_sandbox.acumatica import AcumaticaSandbox
from askgate_sandbox.stack9 import TOOLSETS_DIR
from tests.faults.injection import S3, UPSTREAM
from tests.faults.stage import Refused, Stage
from tests.faults.sweep import Scenario, answers_again
from tests.support.acumatica import ANALYZE, CLEAR, DESCRIBE, LIST, RUN

BEARER = {"ACUMATICA_AUTH": "bearer"}
_KEPT = ("Customers", "Vendors", "PR-Payroll", "DB-StorageDetails", "SO-Orders")


class Erp(Stage):
    function, path = "AcumaticaFunction", "/mcp"

    def make_sandbox(self):
        erp = AcumaticaSandbox(self.server.url)
        unused = [title for title in erp.inquiries if not title.startswith(("MCP", *_KEPT))]
        erp.remove_inquiry(*unused)
        erp["SO-Orders"].set_rows(erp["SO-Orders"].rows[-400:])
        erp.page_size = 100
        return erp


class Toolset(Erp):
    path = "/mcp/sales"


def listing(erp):
    return erp.call(LIST)


def description(erp):
    """Which row is the sample is up to Acumatica."""
    answer = erp.call(DESCRIBE, inquiryName="Customers")
    if sample := answer["sampleRow"]:
        names = {row["CustomerID"]: row["CustomerName"] for row in erp.sandbox["Customers"].rows}
        assert sample["CustomerName"] == names[sample["CustomerID"]]
        answer["sampleRow"] = sorted(sample)
    return answer


def rows(erp):
    """Bob sees one branch only, so another's rows would show."""
    return erp.pages(RUN, login="bob", inquiryName="Customers", selectFields="CustomerID,Branch")


def two_pages(erp):
    return erp.pages(RUN, inquiryName="Customers", selectFields="CustomerID", topN=70)


def as_one_list(pages):
    """A slow request may end a page early. The cursor must then lead to the same rows."""
    of_a_page = ("results", "recordsReturned", "recordsBefore")
    ending = {key: value for key, value in pages[-1].items() if key not in of_a_page}
    return [row for page in pages for row in page["results"]], ending


def capped_rows(erp):
    """Only a further request can show that a page is the last."""
    erp.sandbox.page_size, erp.sandbox.page_cap = None, 50
    return as_one_list(erp.pages(RUN, inquiryName="Customers", selectFields="CustomerID", topN=500))


def with_parameters(erp):
    warehouse = {"Warehouse": "RETAIL"}
    pages = erp.pages(RUN, inquiryName="DB-StorageDetails", parameters=warehouse, topN=500)
    return as_one_list(pages)


def analysis(sql, **arguments):
    return lambda erp: erp.pages(ANALYZE, inquiryName="Customers", sql=sql, **arguments)


def analysis_over_two_calls(erp):
    """The first page takes most of the call, so the scan is shelved and taken up again."""

    async def spend(seconds):
        erp.clock.advance(seconds)
        erp.sandbox["Customers"].seconds_per_row = 0

    erp.sandbox.sleep, erp.sandbox["Customers"].seconds_per_row = spend, 0.16
    return _TOTALS(erp)


def saved_rows(erp):
    customer = next(row for row in erp.sandbox["SO-Orders"].rows if row["Status"] == "Open")
    return erp.pages("open_orders", customer=customer["CustomerID"])


def is_served(erp, title, login="ana"):
    try:
        return bool(erp.call(RUN, login=login, inquiryName=title, topN=1))
    except Refused as refusal:
        if refusal.code != "not_exposed":
            raise
        return False


def payroll_is_served(erp):
    return is_served(erp, "PR-Payroll")


def gate_stays_shut(erp, run):
    """Once it has been active, not even the loss of the feeds and of the copy opens it."""
    if not run.outcome.refusal:
        erp.sandbox.deny("ana", "MCPGIs")
        erp.clock.advance(8 * 24 * 3600)
        try:
            assert not payroll_is_served(erp), "the gate is open"
        except Refused as refusal:
            assert refusal.code == "registry_unavailable", refusal  # noqa: PT017
        finally:
            erp.sandbox.allow("ana", "MCPGIs")
    answers_again(erp, run)


def untag_vendors(erp):
    erp.sandbox.untag("Vendors")


def clearing_took_effect(erp, run):
    if run.outcome.refusal:
        answers_again(erp, run)
    assert not is_served(erp, "Vendors"), "the cache was not cleared"


def lacks_only_the_sample(run):
    answer, good = run.outcome.answer, run.good_answer
    declared = answer["sampleRow"] is None and "could not be read" in answer["note"]
    others = good.keys() - {"sampleRow", "note", "maskedColumns"}
    return declared and all(answer[key] == good[key] for key in others)


def go_stale(erp):
    erp.clock.advance(FRESH_SECONDS + 1)


def warm(name, act, stage=Erp, **details):
    return Scenario(f"acumatica {name}, warm", stage, act, arrange=act, **details)


def cold(name, act, stage=Erp, **details):
    """A new container, with the registry in DynamoDB."""
    return Scenario(f"acumatica {name}, cold", stage, act, act, Stage.restart, **details)


def first(name, act, **details):
    """A new container and empty tables."""
    name = f"acumatica {name}, first ever"
    return Scenario(name, Erp, act, prepare=Stage.restart, settings=BEARER, **details)


_TOTALS = analysis("SELECT Branch, sum(CreditLimit) AS total FROM inquiry GROUP BY 1 ORDER BY 1")
_NAMES = partial(analysis, "SELECT CustomerID, CustomerName FROM inquiry ORDER BY 1")
_SHORT_RESULTS = {"MAX_RESULT_CHARS": "5000"}
_SAVED = {"stage": Toolset, "settings": {"TOOLSETS_DIR": str(TOOLSETS_DIR)}}

SCENARIOS = [
    first("describe", description, declares=lacks_only_the_sample, services=(UPSTREAM,)),
    first("untagged inquiry", payroll_is_served, afterwards=gate_stays_shut),
    cold("list", listing),
    warm("list", listing),
    cold("describe", description, declares=lacks_only_the_sample),
    warm("describe", description, declares=lacks_only_the_sample),
    cold("run", rows),
    warm("run", rows),
    warm("run under a silent cap", capped_rows, services=(UPSTREAM,)),
    warm("run on a stale registry", rows, prepare=go_stale, settings=BEARER),
    warm("run with parameters", with_parameters, settings={"ACUMATICA_GI_PARAMETERS": "true"}),
    warm("untagged inquiry", payroll_is_served),
    cold("cursor", two_pages),
    warm("cursor", two_pages, services=(UPSTREAM,)),
    cold("analyze", _TOTALS),
    warm("analyze over two calls", analysis_over_two_calls, services=(UPSTREAM, S3)),
    warm("analyze with a long answer", _NAMES(), services=(S3,), settings=_SHORT_RESULTS),
    warm("analyze to a file", _NAMES(format="csv"), services=(S3,)),
    cold("saved tool", saved_rows, **_SAVED),
    warm("saved tool", saved_rows, **_SAVED),
    Scenario(
        "acumatica clear_cache",
        Erp,
        lambda erp: erp.call(CLEAR),
        arrange=lambda erp: (listing(erp), untag_vendors(erp)),
        prepare=Stage.restart,
        afterwards=clearing_took_effect,
    ),
]
