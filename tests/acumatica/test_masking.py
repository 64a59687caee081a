"""What an inquiry masks, on every path, and that no filter can tell what was masked."""

import pytest
from starlette.responses import JSONResponse

from askgate.masking import REDACTED
from askgate_sandbox.acumatica.design import Column, Parameter
from tests.analysis.conftest import database, same_process  # noqa: F401
from tests.support.acumatica import ANALYZE, DESCRIBE, RUN
from tests.toolsets.files import inquiry, one_tool, write
from tests.toolsets.test_inquiry_toolsets import FOR_ANA

RIGHT, WRONG = "219-09-9999", "218-08-8888"


@pytest.fixture
def ana(connect):
    return connect(ACUMATICA_MAX_PER_MINUTE="1000", ACUMATICA_GI_COUNT="true")


def column_of(client, name, **arguments):
    return [row[name] for row in client.call(RUN, inquiryName="T", **arguments)["results"]]


def test_a_column_is_masked_by_its_field_whatever_its_caption(erp, ana, connect, wire):
    fields = {
        "RegistrationID": "taxRegistrationID",
        "Rate": "payRate",
        "Kontonummer": "bankAcctNbr",
        "Doubled": "=[Rates.payRate]*2",
        "AnnualRate": "usrYearly",
        "Detail": "detailValue",
    }
    columns = [Column("Nbr", key=1), *(Column(name, field=each) for name, each in fields.items())]
    erp.add_inquiry("T", columns, [("1", *["secret"] * len(fields))])

    listed, described = (ana.call(tool, inquiryName="T") for tool in (RUN, DESCRIBE))

    row = {"Nbr": "1", **dict.fromkeys(fields, REDACTED)}
    assert listed["results"] == [row] == [described["sampleRow"]]
    assert listed["maskedColumns"] == sorted(fields) == described["maskedColumns"]
    for tool, use in (
        (RUN, {"filterExpression": "Rate eq 'x'"}),
        (RUN, {"orderBy": "Kontonummer"}),
        (ANALYZE, {"sql": "SELECT max(RegistrationID) FROM inquiry"}),
    ):
        assert ana.refusal(tool, inquiryName="T", **use)["error"] == "masked_column"
    assert not wire.seen("RegistrationID")
    assert column_of(connect(REDACT_SKIP="Rate"), "Rate") == ["secret"]


def test_a_value_is_masked_where_its_row_names_it_as_sensitive(erp, ana, connect, tmp_path):
    rows = [(1, "Bank Account Number", "55501234", 5), (2, "Colour", "Red 5", 7)]
    types = {"ID": "Int32", "Description": "String", "Value": "String", "Amount": "Decimal"}
    erp.add_inquiry("T", types, rows)

    assert column_of(ana, "Value", selectFields="Value") == [REDACTED, "Red 5"]
    sql = "SELECT reverse(Value) v FROM inquiry"
    handle = ana.call(ANALYZE, inquiryName="T", sql=sql, format="dataset")["dataset"]
    summed = ana.call(ANALYZE, tables={"t": {"dataset": handle}}, sql="FROM t")
    assert {row["v"] for row in summed["results"]} == {REDACTED[::-1], "5 deR"}
    for condition, found in {
        "contains(Value,'5')": [2],
        "Value eq '55501234'": [],
        "Value ne '55501234'": [1, 2],
        "Value gt '5'": [2],
    }.items():
        assert column_of(ana, "ID", filterExpression=condition) == found, condition
    assert ana.refusal(RUN, inquiryName="T", orderBy="Value")["error"] == "masked_column"
    folder = write(tmp_path, one_tool(inquiry("T", selectFields="Value")) | FOR_ANA)
    saved = connect(path="/mcp/t", TOOLSETS_DIR=str(folder)).call("find")
    assert saved["results"] == [{"Value": REDACTED}, {"Value": "Red 5"}]


@pytest.mark.parametrize(
    ("table", "field", "settings", "shown"),
    [
        ("ARTaxTran", "taxID", {}, "CITY"),
        ("Vendor", "taxID", {}, REDACTED),
        ("TaxZone", "taxRegistrationID", {}, REDACTED),
        ("ARTaxTran", "taxID", {"REDACT_PATTERNS": "TaxID"}, REDACTED),
    ],
)
def test_a_tax_id_is_readable_where_it_names_a_tax(erp, connect, table, field, settings, shown):
    columns = [Column("Nbr", key=1), Column("TaxID", table=table, field=field)]
    erp.add_inquiry("T", columns, [("1", "CITY")])

    assert column_of(connect(**settings), "TaxID") == [shown]


def test_codes_keep_their_values_and_so_does_a_column_that_is_exempt(erp, ana, connect):
    codes = {"100-10-1000": 5, "100-10-2000": 7, "100-10-3000": 11}
    erp.add_inquiry("Chart", {"Konto": "String"}, [(code,) for code in [*codes, f"SSN {RIGHT}"]])
    types = {"ID": "Int32", "Account": "String", "Memo": "String", "MemoText": "String"}
    erp.add_inquiry("T", types, [(n, code, code, code) for code, n in codes.items()])

    sql = 'SELECT Konto, sum(ID) n FROM inquiry LEFT JOIN "Chart" ON Account = Konto GROUP BY 1'
    joined = ana.call(ANALYZE, inquiryName="T", sql=sql)["results"]

    assert {row["Konto"]: row["n"] for row in joined} == codes
    assert ana.call(RUN, inquiryName="Chart")["results"][-1] == {"Konto": f"SSN {REDACTED}"}
    assert column_of(ana, "Memo") == [REDACTED] * 3
    exempting = connect(REDACT_SKIP="memo")
    assert column_of(exempting, "Memo") == list(codes)
    assert column_of(exempting, "MemoText") == [REDACTED] * 3


def test_a_filter_answers_a_right_guess_as_it_does_a_wrong_one(erp, ana):
    notes = [(1, "Box 7", "a"), (2, f"SSN {RIGHT} in box 7", "b")]
    erp.add_inquiry("T", {"ID": "Int32", "Note": "String", "Name": "String"}, notes)

    def answer(condition, guess):
        text = condition.format(guess, guess[:3])
        body = ana.call(RUN, inquiryName="T", filterExpression=text, topN=1)
        told = {key: body[key] for key in body.keys() - {"filterExpression", "note", "warnings"}}
        return told | {"nextCursor": "nextCursor" in body}

    for condition in (
        "contains(Note,'{1}')",
        "ID eq 1 or contains(Note,'{1}')",
        "contains(Note,'{1}') or Name ge 'zz'",
        "ID eq 2 and not contains(Note,'{1}')",
        "ID eq 2 and Note ne 'SSN {0} in box 7'",
        "Note ge 'SSN {1}'",
        "Note lt 'SSN {1}' and ID eq 2",
    ):
        assert answer(condition, RIGHT) == answer(condition, "220-08-8888"), condition
    assert column_of(ana, "ID", filterExpression="contains(Note,'BOX 7')") == [1, 2]
    assert column_of(ana, "ID", filterExpression="not contains(Note,'219')") == [1, 2]
    assert column_of(ana, "ID", filterExpression="Note gt 'Box 8'") == [2]


def test_a_condition_of_the_sql_that_is_sent_upstream_tells_nothing(erp, ana, wire):
    erp.add_inquiry("T", {"ID": "Int32", "RefNbr": "String"}, [(1, RIGHT)])

    def answer(guess):
        sql = f"SELECT ID FROM inquiry WHERE RefNbr = '{guess}'"
        body = ana.call(ANALYZE, inquiryName="T", sql=sql)
        return body["results"], body["rowsScanned"], body.get("maskedColumns")

    assert answer(RIGHT) == answer(WRONG)
    assert wire.seen(RIGHT)


def test_a_parameter_that_is_named_for_a_masked_column_takes_no_value(erp, connect, wire):
    columns = [Column("Nbr", key=1), Column("Rate", "Decimal", field="payRate")]
    erp.add_inquiry("T", columns, [("1", 50)]).parameters = (
        Parameter("MinPayRate", "Decimal"),
        Parameter("From", "Decimal", display_name="Salary from"),
        Parameter("Rate", "Decimal"),
        Parameter("HasSalary", "Boolean"),
        Parameter("Nbr"),
    )
    ana = connect(ACUMATICA_GI_PARAMETERS="true")

    for name in ("MinPayRate", "from", "Rate"):
        assert ana.refusal(RUN, inquiryName="T", parameters={name: 40})["error"] == "masked_column"
    assert not wire.seen("T_WithParameters")
    assert column_of(ana, "Nbr", parameters={"HasSalary": True, "Nbr": "1"}) == ["1"]


def test_a_number_in_acumaticas_own_message_is_masked(erp, ana, wire):
    erp.add_inquiry("T", [Column("Nbr", key=1)], [("1",)])
    message = {"message": f"Conversion failed for the value '{RIGHT}'."}
    wire.fail("/gi/T", JSONResponse(message, 500))

    said = ana.refusal(RUN, inquiryName="T")["acumaticaMessage"]

    assert said == f"Conversion failed for the value '{REDACTED}'."
