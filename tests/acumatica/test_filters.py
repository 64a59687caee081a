import re
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import pytest

from askgate.errors import Refusal
from askgate.odata.filters import check_syntax, parse_filter, printed
from askgate.odata.tree import columns_of
from askgate.odata.types import Kind
from askgate_acumatica.inquiries.filtering.absent_values import listed_values
from askgate_acumatica.inquiries.filtering.hints import check_prefixes
from tests.support.files import PROJECT

NAMES = {
    Kind.STRING: "Name Status OrderNbr AnyValue Contains Größe",
    Kind.DECIMAL: "Total TrueCost Length",
    Kind.INTEGER: "Qty Year _1099Box",
    Kind.BOOLEAN: "AllowEdit Not",
    Kind.DATE: "Date",
    Kind.DATETIME: "CreatedOn",
    Kind.GUID: "NoteID",
    Kind.UNKNOWN: "Photo",
}
COLUMNS = {name: kind for kind, names in NAMES.items() for name in names.split()}
GUID = "a1b2c3d4-0000-4000-8000-00000000000f"
MARCH_4 = "CreatedOn ge 2026-03-04T00:00:00Z and CreatedOn lt 2026-03-05T00:00:00Z"

SOUND = [
    "Status eq 'Open' and Date ge 2026-01-01 and contains(Name,'Bay')",
    "(Qty gt 1 and Qty le 5) or not startswith(tolower(Name),'a')",
    "AllowEdit eq true and AnyValue ne null and TrueCost lt -0.50",
    "Contains eq 'x' and Length gt length(Name) and Year eq 2026 and Not eq false",
    "Größe eq 'groß' and _1099Box eq 7 and Photo eq null",
    "Name eq 'O''Brien & Sons (50%) or {{x}} eq true'",
    "Name eq 'O\u2019Brien \u201cLtd\u201d'",
    "Name eq ''",
    "CreatedOn le 2026-07-31T23:59:59.9999999Z",
    "startswith(Name,'A') or contains(Name,'B')",
    f"NoteID eq {GUID}",
]
REPAIRS = {
    "substringof('BAD',Name)": "contains(Name,'BAD')",
    "SubstringOf(tolower('BAD'), tolower(name)) eq true": "contains(tolower(Name),'bad')",
    "contains(Name,'a') eq false": "not contains(Name,'a')",
    "not contains(Name,'a') ne true": "contains(Name,'a')",
    "(Qty gt 1) eq true": "Qty gt 1",
    "Name not contains 12": "not contains(Name,'12')",
    "STATUS EQ 'Open' AND NOT qty Gt 1": "Status eq 'Open' and not (Qty gt 1)",
    "Qty=1 && Qty!=2 || Qty<>3": "(Qty eq 1 and Qty ne 2) or Qty ne 3",
    "Qty>=1 and Qty<=2 and Qty ≠ \u22123": "Qty ge 1 and Qty le 2 and Qty ne -3",
    "100 < Total": "Total gt 100",
    "Total gt ' 1250.50'": "Total gt 1250.50",
    "Total gt 1e3": "Total gt 1000",
    "OrderNbr eq 000123": "OrderNbr eq '000123'",
    "OrderNbr eq 123": "OrderNbr eq '123'",
    "OrderNbr ge 000123": "OrderNbr ge '000123'",
    "Status in ('A', 'B', 'A') and Qty eq 1": "(Status eq 'A' or Status eq 'B') and Qty eq 1",
    "Qty not in [1, '2']": "Qty ne 1 and Qty ne 2",
    "Qty between 1 and 5 and Name is not null": "Qty ge 1 and Qty le 5 and Name ne null",
    "AllowEdit or not allowedit": "AllowEdit eq true or AllowEdit eq false",
    "AllowEdit eq 'True' or AllowEdit eq 0": "AllowEdit eq true or AllowEdit eq false",
    f"NoteID eq guid'{GUID.upper()}'": f"NoteID eq {GUID}",
    '"Name" = "O\'Brien" and [Qty] = 1': "Name eq 'O''Brien' and Qty eq 1",
    "Name eq \u2018Bay\u2019 or Name eq \u201cCove\u201d": "Name eq 'Bay' or Name eq 'Cove'",
    "Name eq \u2018O\u2019\u2019Brien\u2019": "Name eq 'O''Brien'",
    " Qty\u00a0eq\r\n1 ": "Qty eq 1",
    "$filter=Qty eq 1": "Qty eq 1",
    "Date ge '2026-3-4'": "Date ge 2026-03-04",
    "Date eq 25/03/2026 or Date eq '03/26/2026'": "Date eq 2026-03-25 or Date eq 2026-03-26",
    "Date ge datetimeoffset'2026-03-04T00:00:00Z'": "Date ge 2026-03-04",
    "Date ge 2026-03-04T00:00:00+10:00": "Date ge 2026-03-04",
    "Date le 2026-07-31T23:59:59-04:00": "Date le 2026-07-31",
    "year(Date) eq 2026": "Date ge 2026-01-01 and Date lt 2027-01-01",
    "year(CreatedOn) gt 2025": "CreatedOn ge 2026-01-01T00:00:00Z",
    "CreatedOn gt datetimeoffset'2024-01-01'": "CreatedOn gt 2024-01-01T00:00:00Z",
    "CreatedOn le 2026-07-31T23:59:59-04:00": "CreatedOn le 2026-08-01T03:59:59Z",
    "CreatedOn ge '2026-03-04 9:30'": "CreatedOn ge 2026-03-04T09:30:00Z",
    "CreatedOn eq 2026-03-04": MARCH_4,
    "CreatedOn between 2026-03-04 and 2026-03-04": MARCH_4,
    "CreatedOn ne 2026-03-04": f"not ({MARCH_4})",
    "CreatedOn le 2026-12-31": "CreatedOn lt 2027-01-01T00:00:00Z",
    "CreatedOn gt 2026-02-28": "CreatedOn ge 2026-03-01T00:00:00Z",
}
# The caret marks the position that the refusal must give.
REFUSALS = {
    "Date ge ^03/04/2026": "2026-03-04 or 2026-04-03",
    "Date ge ^'03/04/26'": "holds a date",
    "Date ge ^2026-02-30": "holds a date",
    "Date ge ^2026": "holds a date",
    "Date ge ^2026-07-01T04:00:00Z": "without a time",
    "Date ge ^2026-07-31T23:59:59Z": "without a time",
    "CreatedOn le ^9999-12-31T23:00:00-05:00": "holds a date",
    "Qty eq 1 and ^Totl gt 5": "Totl is not a column",
    "Status eq ^Open": "write 'Open'",
    'Status eq ^"Name"': "the column or a text",
    "^'Status' eq 'Open'": "no column",
    "OrderNbr gt ^100": "'9' comes after '10'",
    "Total gt ^'1,000'": "holds a number",
    "Total gt 1^,000": "without separators",
    "Total in (1,^000)": "thousands separator",
    "Total gt ^5M": "holds a number",
    "Total gt ^1e99": "29 digits",
    "Total gt ^null": "no order",
    "^Total eq Name": "of type string",
    "Name eq ^true": "holds a text",
    "AllowEdit eq ^'maybe'": "true or false",
    "NoteID eq ^'abc'": "GUID",
    "Photo eq ^'x'": "only with null",
    "^contains('Bay',Name)": "contains(Name,'Bay')",
    "^substringof(Name,'Bay')": "contains(Name,'Bay')",
    "^contains(Total,'5')": "searches text",
    "startswith(Name,'A') or ^startswith(Name,'B')": "two startswith()",
    "startswith(Name,'A') or Qty eq 1 or (Qty eq 2 and ^startswith(Status,'B'))": "two startswith",
    "^month(Date) eq 3": "month() is not a function",
    "Date gt ^now()": "now() is not a function",
    "year(Date) eq ^26": "not a year",
    "Name ^like 'A%'": "startswith(Name,'x')",
    "Qty ^mul 2 gt 5": "cannot calculate",
    "Name eq 'O'Brien^'": "'O''Brien'",
    "Name eq \u2018O\u2019Brien^\u2019": "straight single quotes",
    "Name eq ^'a\x00'": "control character",
    "(Qty eq 1^": "Expected `)`",
    "Qty eq 1^) or (Qty eq 2": "found ')'",
    "Qty eq 1 and^": "the filter ends",
    "Qty in (^)": "Expected a value",
    "Qty eq 1^&$top=5": "found '&'",
    "Qty eq ^{{qty}}": "saved tool",
}


def refusal(text, values=None, columns=COLUMNS):
    with pytest.raises(Refusal) as raised:
        parse_filter(text, columns, values, check=check_prefixes)
    return raised.value.body()


@pytest.mark.parametrize("text", SOUND)
def test_a_sound_filter_is_sent_as_it_is(text):
    assert printed(parse_filter(text, COLUMNS)) == text


@pytest.mark.parametrize(("text", "repaired"), REPAIRS.items())
def test_a_slip_with_one_meaning_is_repaired(text, repaired):
    assert printed(parse_filter(text, COLUMNS)) == repaired
    check_syntax(text)


@pytest.mark.parametrize(("marked", "advice"), REFUSALS.items())
def test_anything_else_is_refused_with_its_position_and_a_remedy(marked, advice):
    text = marked.replace("^", "")
    body = refusal(text)
    assert (body["error"], body["queryRan"]) == ("invalid_filter", False)
    assert (body["filterExpression"], body["position"]) == (text, marked.index("^") + 1)
    assert advice in f"{body['problem']} {body['actionRequired']}"


def test_an_unknown_column_gets_the_nearest_names_and_all_the_others():
    body = refusal("OrderNumber eq '1'")
    assert body["didYouMean"] == ["OrderNbr"]
    assert body["availableFields"] == list(COLUMNS)


def test_letter_case_is_not_repaired_where_it_tells_two_columns_apart():
    twins = {"ID": Kind.INTEGER, "Id": Kind.INTEGER}
    assert printed(parse_filter("Id eq 1", twins)) == "Id eq 1"
    assert refusal("id eq 1", columns=twins)["didYouMean"] == ["ID", "Id"]


def test_a_filter_names_every_column_it_reads_and_those_it_equates_with_a_text():
    parsed = parse_filter(
        "status in ('BIL') and not (qty gt length(name)) and AnyValue eq null and OrderNbr ne 'x'",
        COLUMNS,
    )
    assert columns_of(parsed) == {"Status", "Qty", "Name", "AnyValue", "OrderNbr"}
    assert [(each.column, each.text, each.excluded) for each in listed_values(parsed)] == [
        ("Status", "BIL", False),
        ("OrderNbr", "x", True),
    ]


def test_a_filter_may_have_2000_characters_and_no_more():
    longest = "Name eq '".ljust(1999, "x") + "'"
    assert printed(parse_filter(longest, COLUMNS)) == longest
    assert "2,000 characters" in refusal(longest + " ")["problem"]
    assert "8,000 characters" in refusal("Qty in {{all}}", {"all": list(range(999))})["problem"]


def test_a_filter_may_have_32_levels_and_no_more():
    assert printed(parse_filter("(" * 32 + "Qty eq 1" + ")" * 32, COLUMNS)) == "Qty eq 1"
    assert printed(parse_filter("not " * 400 + "Qty eq 1", COLUMNS)) == "Qty eq 1"
    for deep in ("(" * 33 + "Qty eq 1" + ")" * 33, "(" * 2000, "tolower(" * 200):
        assert "32 levels" in refusal(deep)["problem"]


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("Name eq {{v}}", "x' or Name ne '", "Name eq 'x'' or Name ne '''"),
        ("Name eq '{{ v }}'", "Status", "Name eq 'Status'"),
        ("Name eq {{v}}", "null", "Name eq 'null'"),
        ("contains(tolower(Name),tolower({{v}}))", "{{V}}", "contains(tolower(Name),'{{v}}')"),
        ("Total gt {{v}}", Decimal("0.10"), "Total gt 0.10"),
        ("Qty eq {{v}}", 0, "Qty eq 0"),
        ("AllowEdit eq {{v}}", False, "AllowEdit eq false"),
        ("Date ge {{v}}", date(2026, 3, 4), "Date ge 2026-03-04"),
        ("CreatedOn eq {{v}}", "2026-03-04", MARCH_4),
        (
            "CreatedOn ge {{v}}",
            datetime(2026, 3, 4, 9, tzinfo=timezone(timedelta(hours=10))),
            "CreatedOn ge 2026-03-03T23:00:00Z",
        ),
        ("Status in ({{v}})", ["A", "B"], "Status eq 'A' or Status eq 'B'"),
    ],
)
def test_a_bound_value_stays_one_value_of_its_columns_type(text, value, expected):
    assert printed(parse_filter(text, COLUMNS, {"v": value})) == expected


@pytest.mark.parametrize(
    ("text", "value", "problem"),
    [
        ("Qty eq {{v}}", "1 or Qty ne 1", "holds a number"),
        ("Qty eq {{v}}", float("nan"), "holds a number"),
        pytest.param("Qty eq {{v}}", 10**5000, "holds a number", id="huge"),
        ("Qty eq {{v}}", True, "holds a number"),
        ("Qty eq {{v}}", [1], "not a single value"),
        ("Qty in {{v}}", [], "is empty"),
        ("{{v}} eq 'x'", "Name", "no column"),
        ("contains(Name,'%{{v}}%')", "x", "part of a text"),
        ("Nmae eq {{v}}", None, "not a column"),
    ],
)
def test_a_bound_value_that_does_not_fit_is_refused(text, value, problem):
    assert problem in refusal(text, {"v": value})["problem"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Qty eq 1 and Name eq {{v}}", "Qty eq 1"),
        ("Qty eq 1 or not contains(Name,{{v}})", "Qty eq 1"),
        ("Qty between 1 and {{v}}", "Qty ge 1"),
        ("Status in {{v}} and (Date ge {{v}} or year(Date) eq {{v}})", ""),
    ],
)
def test_a_condition_whose_value_is_absent_is_left_out(text, expected):
    check_syntax(text)
    for values in ({}, {"v": None}):
        parsed = parse_filter(text, COLUMNS, values)
        assert (printed(parsed), columns_of(parsed)) == (expected, {"Qty"} if expected else set())


@pytest.mark.parametrize(
    "text", ["A eq {{a}}) or (B eq 1", "A eq 'x", "A eq", "month(A) eq 1", "A eq 'x{{a}}'"]
)
def test_a_broken_saved_filter_is_noticed_without_its_columns(text):
    with pytest.raises(Refusal) as raised:
        check_syntax(text)
    assert raised.value.code == "invalid_filter"


def test_no_filter_that_would_run_is_taken_for_broken():
    for text in (*SOUND, *REPAIRS):
        if "{{" not in text:
            assert check_syntax(text) is None


def test_the_manuals_examples_are_repaired_and_refused_as_it_says():
    manual = (PROJECT / "docs" / "sql.md").read_text(encoding="utf-8")
    repaired, refused = manual.split("## Filters\n")[1].split("### What is refused")
    repairs = re.findall(r"^\| `(.+)` \| `(.+)` \|$", repaired, re.MULTILINE)
    refusals = re.findall(r"^\| `(.+?)` \|", refused, re.MULTILINE)
    assert repairs
    assert [(text, printed(parse_filter(text, COLUMNS))) for text, _ in repairs] == repairs
    assert {refusal(text)["error"] for text in refusals} == {"invalid_filter"}
