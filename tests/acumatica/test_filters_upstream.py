"""Repaired filters through the real handler, against the sandbox's own strict parser."""

import pytest

from askgate_sandbox.acumatica import AcumaticaSandbox
from tests.support.acumatica import RUN

TYPES = {
    "Nbr": "String",
    "Name": "String",
    "Total": "Decimal",
    "AllowEdit": "Boolean",
    "Date": "Date",
    "CreatedOn": "DateTimeOffset",
    "NoteID": "Guid",
}
GUID = "abcdef00-0000-4000-8000-00000000000"
ROWS = [
    ("01", "O'Brien & Sons", "10.50", True, "2025-12-31", "2026-07-30T23:59:59Z", f"{GUID}1"),
    ("02", "Bad + 100% #1", "-3", False, "2026-01-01", "2026-07-31T00:00:00Z", f"{GUID}2"),
    ("03", "Bay", "1000", True, "2026-03-25", "2026-07-31T18:30:00Z", f"{GUID}3"),
    ("04", "Cove", "0", False, "2026-12-31", "2026-08-01T02:00:00Z", f"{GUID}4"),
]
MATCHES = {
    "substringof('Bad',name) eq true": "02",
    "startswith(Name,'Ba') eq false": "01 04",
    "Name = \u201cO'Brien & Sons\u201d OR contains(Name,'+ 100% #')": "01 02",
    "TOLOWER(Name) in ('bay','cove') and length(Name) <> 3": "04",
    "Nbr eq 03 or Total < '0'": "02 03",
    "Nbr not in (01, 02) and AllowEdit": "03",
    "Total between 0 and 10.5 and Name is not null": "01 04",
    "Total > length(Name)": "03",
    f"NoteID eq guid'{GUID.upper()}4'": "04",
    "year(Date) = 2026 and Date <= '25/03/2026'": "02 03",
    "Date != 2026-01-01": "01 03 04",
    "CreatedOn gt datetimeoffset'2026-07-31'": "03 04",
    "CreatedOn eq 2026-07-31": "02 03",
    "CreatedOn le 2026-07-31": "01 02 03",
    "CreatedOn ge 2026-07-31T00:00:00-04:00 and CreatedOn lt 2026-08-01T00:00:00-04:00": "03 04",
}


@pytest.fixture(params=["25R2", "26R2"])
def erp(host, request):
    sandbox = AcumaticaSandbox(host("erp").url, release=request.param)
    sandbox.add_inquiry("Slips", TYPES, ROWS)
    return sandbox


def test_each_repaired_filter_is_accepted_and_gives_the_rows_that_were_meant(connect):
    ana = connect(ACUMATICA_MAX_PER_MINUTE="1000")
    for text, expected in MATCHES.items():
        answer = ana.call(RUN, inquiryName="Slips", filterExpression=text)
        assert " ".join(row["Nbr"] for row in answer["results"]) == expected, text


def test_the_filter_that_is_reported_is_the_one_that_ran(ana, wire):
    answer = ana.call(RUN, inquiryName="Slips", filterExpression="total>='5' AND nbr=03")
    assert answer["filterExpression"] == "Total ge 5 and Nbr eq '03'"
    assert wire.requests[-1].query["$filter"] == answer["filterExpression"]


def test_a_filter_that_cannot_be_repaired_never_reaches_acumatica(ana, wire):
    for text in ("Date ge 03/04/2026", "Totl gt 1", "startswith(Name,'B') or startswith(Name,'C')"):
        refusal = ana.refusal(RUN, inquiryName="Slips", filterExpression=text)
        assert (refusal["error"], refusal["filterExpression"]) == ("invalid_filter", text)
        assert (refusal["inquiryName"], refusal["availableFields"]) == ("Slips", list(TYPES))
    assert not [request for request in wire.requests if "Slips" in request.path]
