"""Metrics, whose totals and checks come from the same read as their rows."""

from pathlib import Path

from tests.faults.injection import UPSTREAM
from tests.faults.scenarios.acumatica import warm
from tests.faults.scenarios.dataverse import read
from tests.faults.stage import Stage

_SETTINGS = {"TOOLSETS_DIR": str(Path(__file__).with_name("toolsets"))}


def orders_by_state(erp):
    question = {"metrics": "ordered, average_order", "dimensions": "customers.State"}
    pages = erp.pages("acumatica_query_metrics", **question)
    return [(page["results"], page["totals"]) for page in pages]


def pipeline_by_quarter(org):
    """Without the sources, which rightly say so when a filter was not sent after all."""
    pages = org.pages("query_metrics", metrics="pipeline, win_rate", dimensions="quarter")
    return [(page["results"], page["totals"], page.get("timeZone")) for page in pages]


SCENARIOS = [
    warm("query_metrics", orders_by_state, services=(UPSTREAM,), settings=_SETTINGS),
    warm("list_metrics", lambda erp: erp.call("acumatica_list_metrics"), settings=_SETTINGS),
    read("query_metrics", pipeline_by_quarter),
    # Only a cold container asks which of the shipped model's tables exist.
    read("list_metrics, cold", lambda org: org.call("list_metrics"), prepare=Stage.restart),
]
