from datetime import UTC, datetime

import pytest

from askgate_sandbox.acumatica import Column
from tests.support.acumatica import CLEAR, DESCRIBE, LIST, RUN


def by_name(entries, key="inquiryName"):
    return {entry[key]: entry for entry in entries}


def fields(client, name):
    return by_name(client.call(DESCRIBE, inquiryName=name)["fields"], "fieldName")


def test_the_list_gives_each_inquirys_purpose_and_parameters(connect):
    entries = by_name(connect(ACUMATICA_GI_PARAMETERS="true").call(LIST)["results"])

    assert entries["Vendors"] == {
        "inquiryName": "Vendors",
        "url": "Vendors",
        "description": "Suppliers, their terms and what is owed to them.",
    }
    assert entries["SO-Orders by Date"]["parameters"] == [
        "StartDate (required)",
        "EndDate (required)",
        "Customer",
    ]


def test_inquiries_with_parameters_are_left_out_until_turned_on(ana):
    assert "DB-StorageDetails" not in by_name(ana.call(LIST)["results"])


def test_the_title_filter_matches_words_of_titles_and_descriptions(ana):
    assert list(by_name(ana.call(LIST, titleFilter="OWED  vendors")["results"])) == ["Vendors"]


def test_a_cut_list_says_so(ana):
    whole, cut = ana.call(LIST), ana.call(LIST, topN="2")

    assert whole["truncated"] is False
    assert (cut["truncated"], cut["recordsReturned"]) == (True, 2)
    assert cut["totalCount"] == len(whole["results"])


def test_a_title_with_a_slash_must_be_renamed(ana):
    refusal = ana.refusal(RUN, inquiryName="AR/AP Summary")
    listing = ana.call(LIST)

    assert refusal["error"] == "unaddressable_inquiry_name"
    assert "rename" in refusal["actionRequired"]
    assert "AR/AP Summary" not in by_name(listing["results"])
    assert any(line.startswith("AR/AP Summary: ") for line in listing["unavailable"])


def test_titles_that_collide_without_their_punctuation_are_refused(ana):
    assert ana.refusal(RUN, inquiryName="AR-AP Summary")["error"] == "ambiguous_inquiry_name"


def test_types_come_from_metadata_and_keys_say_what_a_row_is(ana):
    described = ana.call(DESCRIBE, inquiryName="SO-Orders")
    columns = by_name(described["fields"], "fieldName")

    assert described["keyFields"] == ["OrderType", "OrderNbr"]
    assert columns["OrderedQty"]["dataType"] == "decimal"
    assert columns["CreatedOn"]["dataType"] == "datetime"
    assert [name for name, column in columns.items() if column.get("calculated")] == ["Margin"]
    assert set(described["sampleRow"]) == set(columns)
    assert "alignment" not in described


def test_a_hoisted_key_without_a_caption_keeps_its_own_description(ana):
    columns = fields(ana, "SO-Invoice")

    assert columns["Customer"]["description"] == "The customer's code."
    assert columns["Status"]["description"] == "Where the invoice stands."
    assert columns["Balance"]["description"] == "Unpaid."


def test_a_date_whose_name_starts_like_a_flag_keeps_its_description(ana):
    assert fields(ana, "FS-Licenses")["IssueDate"]["description"] == "When it was granted."


def test_an_uncertain_pairing_is_withheld_until_the_named_columns_are_captioned(ana, erp):
    before = ana.call(DESCRIBE, inquiryName="PO-Receipts")
    assert "description" not in by_name(before["fields"], "fieldName")["Supplier"]

    for name in before["alignment"]["columnsToCaption"]:
        erp["PO-Receipts"].change_column(name, caption=name)
    ana.call(CLEAR)

    assert "alignment" not in ana.call(DESCRIBE, inquiryName="PO-Receipts")
    assert fields(ana, "PO-Receipts")["Supplier"]["description"] == "Who sent them."


def test_descriptions_are_withheld_when_the_feed_lacks_the_grids_order(ana, erp):
    erp.install_feeds(layout=False)

    described = ana.call(DESCRIBE, inquiryName="Customers")

    assert "SortOrder" in described["alignment"]["note"]
    assert not any("description" in field for field in described["fields"])


def test_descriptions_are_withheld_when_the_columns_have_changed_since(connect, erp):
    ana = connect(ACUMATICA_METADATA_TTL="0")
    ana.call(LIST)
    erp["FS-Licenses"].remove_column("Description")
    erp["FS-Licenses"].add_column(Column("Issuer", caption=""), at=2)

    assert not any("description" in field for field in fields(ana, "FS-Licenses").values())


def test_the_sample_row_is_the_callers_own(connect, erp):
    erp.restrict("ana", "Customers", lambda row: row["Branch"] == "EAST")
    ana = connect()
    bob = connect("bob", beside=ana)

    samples = [client.call(DESCRIBE, inquiryName="Customers")["sampleRow"] for client in (ana, bob)]

    assert [sample["Branch"] for sample in samples] == ["EAST", "WEST"]


@pytest.mark.parametrize(("fault", "note"), [("empty", "could not be read"), (None, "no rows")])
def test_a_missing_sample_says_whether_it_failed(ana, erp, wire, fault, note):
    erp["Vendors"].set_rows([])
    if fault:
        wire.fail("/Vendors", fault)

    described = ana.call(DESCRIBE, inquiryName="Vendors")

    assert described["sampleRow"] is None
    assert note in described["note"]
    assert len(described["fields"]) == 6


def test_a_long_sample_row_is_left_out_and_becomes_no_link(ana, erp):
    erp.add_inquiry("Notes", [Column("Nbr", key=1), Column("Body")], [("1", "x" * 200_000)])

    described = ana.call(DESCRIBE, inquiryName="Notes")

    assert (described["sampleRow"], "sampleRowUrl" in described) == (None, False)
    assert "too long" in described["note"]


def test_a_user_without_rights_on_an_inquiry_gets_no_description_of_it(connect):
    assert connect("bob").refusal(DESCRIBE, inquiryName="Vendors")["error"] == "access_denied"


def test_the_list_gives_the_companys_day_its_notes_and_the_login(connect, time_machine):
    time_machine.move_to(datetime(2027, 1, 1, 3, tzinfo=UTC))
    ana = connect(TIME_ZONE="America/Los Angeles", COMPANY_NOTES=" Base currency USD.\r\n")

    for words in ("", "nothing-has-this"):
        answer = ana.call(LIST, titleFilter=words)
        facts = [answer[key] for key in ("today", "timeZone", "companyNotes", "user")]
        assert facts == ["2026-12-31", "America/Los_Angeles", "Base currency USD.", "ana"]


def test_column_names_are_searched_and_whole_words_rank_first(ana):
    by_column = ana.call(LIST, titleFilter="margin")["results"]
    by_word = [entry["inquiryName"] for entry in ana.call(LIST, titleFilter="AR")["results"]]

    assert [(entry["inquiryName"], entry["matchingColumns"]) for entry in by_column] == [
        ("SO-Orders", ["Margin"]),
        ("SO-Sales Lines", ["Margin"]),
    ]
    assert by_word[0] == "AR-Open Documents"
    assert "AP-Bills & Adjustments" in by_word[1:]


def test_an_inquiry_with_parameters_is_unavailable_while_those_are_off(ana):
    (reason,) = ana.call(LIST, titleFilter="StorageDetails")["unavailable"]

    assert reason.startswith("DB-StorageDetails: ")
    assert "ACUMATICA_GI_PARAMETERS" in reason


def test_the_url_in_the_list_is_a_name_too(ana):
    (entry,) = ana.call(LIST, titleFilter="Bills & Adjustments")["results"]

    assert entry["url"] != entry["inquiryName"]
    assert ana.call(DESCRIBE, inquiryName=entry["url"])["inquiryName"] == entry["inquiryName"]
