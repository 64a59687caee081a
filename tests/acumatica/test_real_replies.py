"""Replies from Acumatica's own documentation, served to the real handler."""

import json
from decimal import Decimal

import pytest
from starlette.responses import Response

from tests.support.acumatica import DESCRIBE, RUN
from tests.support.files import sample


@pytest.fixture
def serve(wire):
    def serve(matcher, name):
        wire.fail(matcher, Response(sample(f"acumatica/{name}").read_bytes()), times=None)

    return serve


def test_userinfo_names_the_caller(ana, serve, log):
    serve("userinfo", "userinfo.json")

    ana.call(RUN, inquiryName="Vendors")

    assert log[-1]["user"] == "example"


def test_metadata_gives_columns_and_keys(ana, erp, serve):
    erp.remove_feeds()
    serve("$metadata", "metadata-fragment.xml")

    described = ana.call(DESCRIBE, inquiryName="BI-LeadConversion")

    assert described["fields"][0] == {"fieldName": "LeadID", "dataType": "integer"}
    assert described["keyFields"] == ["LeadID", "OpportunityID", "BusinessAccount"]


def test_an_inquiry_that_metadata_gives_no_columns_is_not_run(ana, erp, serve):
    erp.remove_feeds()
    serve("$metadata", "metadata-fragment.xml")

    assert ana.refusal(RUN, inquiryName="DB-StorageDetails")["error"] == "metadata_mismatch"


@pytest.mark.parametrize(
    "name", ["rows-filtered.json", "rows-with-parameters.json", "rows-customer-contacts.json"]
)
def test_rows_come_trimmed_with_their_numbers_as_numbers(ana, erp, serve, name):
    (row,) = json.loads(sample(f"acumatica/{name}").read_bytes())["value"]
    quantities = [column for column in row if column.startswith("Qty")]
    erp.add_inquiry("Real", dict.fromkeys(row, "String") | dict.fromkeys(quantities, "Decimal"))
    serve("/Real", name)

    (shown,) = ana.call(RUN, inquiryName="Real")["results"]

    trimmed = {key: value.strip() for key, value in row.items() if isinstance(value, str)}
    assert shown == row | trimmed | {column: Decimal(row[column]) for column in quantities}
