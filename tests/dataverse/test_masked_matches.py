"""No condition can tell the digits of a number that is masked inside a text."""

import pytest

from askgate_dataverse.tables.queries.text_tests import like
from askgate_sandbox.dataverse.definitions import column, lookup
from tests.dataverse.conftest import fetch, on_both_servers, on_xrmverse

RIGHT, WRONG = "219-09-9999", "218-08-8888"


@pytest.fixture(autouse=True)
def _notes(dataverse):
    dataverse.org.add_table("acme_Note", primary_name="acme_Text")
    dataverse.org.tables["acme_note"].add(column("acme_Rank", "Integer"))
    for rank, text in enumerate((f"SSN {RIGHT} in box 7", "Box 7", "Plain")):
        dataverse.org.insert("acme_note", acme_text=text, acme_rank=rank)


def odata(condition):
    return {"odata": f"acme_notes?$select=acme_rank&$count=true&$filter={condition}"}


def counted(operator, value):
    body = '<attribute name="acme_noteid" alias="n" aggregate="count"/><filter>'
    body += f'<condition attribute="acme_text" operator="{operator}" value="{value}"/></filter>'
    return {"fetchXml": fetch("acme_note", body, 'aggregate="true"')}


@on_both_servers
def test_a_query_answers_a_right_guess_as_it_does_a_wrong_one(dataverse):
    for asking in (
        lambda guess: odata(f"contains(acme_text,'{guess[:5]}')"),
        lambda guess: odata(f"not startswith(acme_text,'ssn {guess[:3]}')"),
        lambda guess: odata(f"acme_text ne 'SSN {guess} in box 7'"),
        lambda guess: counted("like", f"%[{guess[2]}]-__-%"),
        lambda guess: counted("not-like", f"%{guess[-4:]}%"),
    ):
        right, wrong = (dataverse.admin.call("query", **asking(each)) for each in (RIGHT, WRONG))
        assert right == wrong, asking(RIGHT)

    assert dataverse.admin.call("query", **odata("contains(acme_text,'box 7')"))["totalCount"] == 2
    for guess in ("SSN 1", "SSN 3"):
        refusal = dataverse.admin.refusal("query", **odata(f"acme_text gt '{guess}'"))
        assert refusal["error"] == "masked_column"


@on_both_servers
def test_a_condition_is_refused_if_one_page_does_not_hold_all_that_may_be_masked(dataverse):
    dataverse.org.add_table("acme_Log", primary_name="acme_Text", TableType="Elastic")
    for number in range(500):
        dataverse.org.insert("acme_log", acme_text=f"Order 9999-{number:04}")
    last = "ffffffff-ffff-ffff-ffff-ffffffffffff"
    dataverse.org.insert("acme_log", acme_logid=last, acme_text=f"SSN {RIGHT}")

    for condition in ("contains(acme_text,'9999')", "acme_text gt 'SSN 1'"):
        refusal = dataverse.admin.refusal("query", odata=f"acme_logs?$filter={condition}")
        assert refusal["error"] == "masked_column"


def test_the_length_of_a_refused_query_does_not_tell_a_right_guess(dataverse):
    long = f" and acme_text ne '{'x' * 33_000}'"
    right, wrong = (
        dataverse.admin.refusal("query", **odata(f"contains(acme_text,'{guess[:5]}'){long}"))
        for guess in (RIGHT, WRONG)
    )
    assert (right["error"], right) == ("query_too_long", wrong)


@on_xrmverse
def test_a_text_that_is_no_pattern_to_the_server_tells_no_digits_either(dataverse):
    dataverse.org.insert("acme_note", acme_text=f"Holt [{RIGHT}]")
    for guess in (RIGHT, WRONG):
        result = dataverse.admin.call("query", **odata(f"contains(acme_text,'[{guess[:5]}')"))
        assert result["totalCount"] == 0


def test_search_and_sql_do_not_match_the_masked_part(dataverse):
    def found(text):
        return len(
            dataverse.admin.call("search_records", text=text, tables=["acme_note"])["records"]
        )

    assert (found("219-09"), found("box 7")) == (0, 2)
    for condition, count in (
        ("contains(acme_text,'219')", 0),
        ("not contains(acme_text,'219')", 3),
    ):
        tables = {"t": {"table": "acme_note", "filter": condition}}
        answer = dataverse.admin.call("analyze", sql="SELECT count(*) n FROM t", tables=tables)
        assert answer["results"] == [{"n": count}]


def test_more_records_does_not_count_a_masked_match(dataverse):
    for box in range(20):
        dataverse.org.insert("acme_note", acme_text=f"Parts 219-0 and 218-0, box {box}")

    right, wrong = (
        dataverse.admin.call("search_records", text=guess[:5], tables=["acme_note"])
        for guess in (RIGHT, WRONG)
    )

    assert right == wrong


@pytest.mark.parametrize("name", ["acme_noteidname", "acme_noteid"])
def test_a_lookups_name_is_not_searched_for_digits_if_some_are_masked(dataverse, name):
    dataverse.org.tables["contact"].add(
        lookup("acme_NoteId", "acme_note"), column("acme_NoteIdName", AttributeOf="acme_noteid")
    )
    body = '<attribute name="fullname"/><filter>'
    body += f'<condition attribute="{name}" operator="like" value="%219%"/></filter>'

    refusal = dataverse.admin.refusal("query", fetchXml=fetch("contact", body))

    assert refusal["error"] == "masked_column"


def test_a_lookup_is_not_searched_if_its_name_is_a_masked_column(dataverse):
    dataverse.org.add_table("acme_Traveller", primary_name="acme_PassportNumber")
    dataverse.org.tables["contact"].add(lookup("acme_TravellerId", "acme_traveller"))
    body = '<filter><condition attribute="acme_travellerid" operator="like" value="P%"/></filter>'
    refusal = dataverse.admin.refusal("query", fetchXml=fetch("contact", body))
    assert refusal["error"] == "masked_column"


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        *[(each, True) for each in ("cafe%", "%[0-9]", "caf_ %7", "%[^a-z]", "%[%]%", "%")],
        *[(each, False) for each in ("caf", "cafe _%%8", "cafe _[%]7", "%[9-0]", "%a" * 40)],
    ],
)
def test_only_a_percent_sign_spans_a_masked_part(pattern, matches):
    assert like(pattern)("Café \0%7") == matches
