import base64
import random
import zlib
from contextlib import suppress

import pytest
from starlette.responses import JSONResponse, Response
from typer.testing import CliRunner

from askgate.odata.filters import parse_filter
from askgate.odata.types import Kind
from askgate_cli.main import app
from askgate_sql.scans import kept_rows, reader
from askgate_sql.scans.implication import implies
from tests.analysis.asking import add_lines, add_numbers, ask, refused, rows
from tests.analysis.scanning import TOTALS, step, totals
from tests.support.acumatica import CLEAR

HOUR = {"maxAgeSeconds": 3600}
COUNT = "SELECT count(*) FROM inquiry"


def pages(wire, name="Lines"):
    """The requests for rows, without the checks of the user's rights."""
    checks = wire.seen(lambda seen: seen.query.get("$filter", "").count(" or ") > 5)
    return [seen for seen in wire.seen(f"/{name}") if seen not in checks]


def was_reused(answer):
    return answer["sources"][0].get("reused", False)


@pytest.fixture
def lines(erp, analyst):
    add_lines(erp)
    return erp["Lines"]


def test_five_follow_ups_read_nothing_again(wire, analyst, lines):
    questions = [
        "SELECT sum(Amount) FROM inquiry",
        "SELECT Customer, sum(Qty) FROM inquiry GROUP BY 1 ORDER BY 1",
        "SELECT max(Created) FROM inquiry",
        "SELECT Item, min(ItemCost) FROM inquiry WHERE year(Date) = 2026 GROUP BY 1 ORDER BY 1",
        "SELECT count(Freight) FROM inquiry WHERE Currency = 'EUR'",
        "SELECT * FROM inquiry ORDER BY OrderNbr, LineNbr",
    ]
    fresh = [rows(analyst, "Lines", sql) for sql in questions]
    analyst.call(CLEAR)
    wire.requests.clear()

    answers = [ask(analyst, "Lines", sql, format="table", **HOUR) for sql in questions]

    assert [answer["results"] for answer in answers] == fresh
    assert list(map(was_reused, answers)) == [False, *[True] * 5]
    assert len(pages(wire)) == 1


def test_rows_are_read_anew_unless_an_age_is_allowed(analyst, lines, advance):
    first = ask(analyst, "Lines", COUNT)
    lines.insert({**lines.rows[0], "OrderNbr": "0100"})
    advance(100)

    old = ask(analyst, "Lines", COUNT, format="table", maxAgeSeconds=120)

    assert (old["results"], old["sources"][0]["readAt"]) == ([[36]], first["sources"][0]["readAt"])
    assert rows(analyst, "Lines", COUNT, maxAgeSeconds=90) == [[37]]
    lines.delete(lambda row: row["OrderNbr"] == "0002")
    assert rows(analyst, "Lines", COUNT) == [[34]]
    advance(3601)
    assert not was_reused(ask(analyst, "Lines", COUNT, maxAgeSeconds=9999))


@pytest.mark.parametrize(
    ("kept", "asked", "reused"),
    [
        (None, "Customer eq 'C1' and Amount gt 20", True),
        ("Date ge 2025-06-01", "year(Date) eq 2026", True),
        ("Customer in ('C1','C2')", "Customer eq 'C2'", True),
        ("Amount gt 20", "Amount gt 20", True),
        (None, "Period eq '012026'", True),
        (None, "Period ge '072025'", False),
        ("Amount gt 20", "Amount ge 20", False),
        ("Customer eq 'C1'", None, False),
        ("Customer eq 'C1'", "Customer eq 'C1' or Amount gt 30", False),
        # Only the server knows whether it ignores case, and what a null is unequal to.
        (None, "Customer eq 'c1'", False),
        (None, "Agent ne 'C1'", False),
    ],
)
def test_kept_rows_serve_the_same_or_a_narrower_filter(analyst, lines, kept, asked, reused):
    sql = "SELECT count(*), sum(Amount) FROM inquiry"
    expected = ask(analyst, "Lines", sql, filterExpression=asked)
    analyst.call(CLEAR)
    ask(analyst, "Lines", COUNT, filterExpression=kept, **HOUR)

    answer = ask(analyst, "Lines", sql, filterExpression=asked, **HOUR)

    assert was_reused(answer) == reused
    for key in ("results", "rowsScanned", "dateRanges"):
        assert answer.get(key) == expected.get(key)


def test_a_filter_is_called_wider_only_if_it_is():
    rng, checked = random.Random(7), 0
    tests = {"eq": "==", "ne": "!=", "gt": ">", "ge": ">=", "lt": "<", "le": "<="}

    def condition(depth):
        if depth and rng.random() < 0.7:
            word, parts = rng.choice(["and", "or"]), [condition(depth - 1) for _ in range(2)]
            return tuple(f"({a} {word} {b})" for a, b in zip(*parts, strict=True))
        name, operator, value = rng.choice("AAB"), rng.choice(list(tests)), rng.randrange(4)
        return f"{name} {operator} {value}", f"{name} {tests[operator]} {value}"

    points = [{"A": a / 2, "B": b / 2} for a in range(-1, 8) for b in range(-1, 8)]
    for _ in range(2000):
        (narrow, narrow_code), (wide, wide_code) = condition(2), condition(1)
        kinds = dict.fromkeys("AB", Kind.DECIMAL)
        if implies(parse_filter(narrow, kinds), parse_filter(wide, kinds)):
            escapes = compile(f"{narrow_code} and not {wide_code}", "", "eval")
            assert not any(eval(escapes, {}, point) for point in points), (narrow, wide)
            checked += 1
    assert checked > 200


def test_columns_of_two_scans_are_never_combined(analyst, lines):
    ask(analyst, "Lines", "SELECT sum(Qty) FROM inquiry")
    ask(analyst, "Lines", "SELECT count(Agent) FROM inquiry")

    assert was_reused(ask(analyst, "Lines", "SELECT max(Agent) FROM inquiry", **HOUR))
    assert not was_reused(ask(analyst, "Lines", "SELECT max(Agent), max(Qty) FROM inquiry", **HOUR))


def test_all_columns_are_read_only_where_they_fit(wire, analyst, lines, monkeypatch):
    monkeypatch.setattr(reader, "MAX_SPARE_BYTES", 1000)

    assert rows(analyst, "Lines", "SELECT max(Agent) FROM inquiry", **HOUR) == [["C1"]]
    assert "Freight" not in pages(wire)[-1].query["$select"]


def test_kept_rows_are_their_readers_alone_and_pass_the_gate_again(erp, connect, analyst, lines):
    ask(analyst, "Lines", COUNT, **HOUR)
    assert not was_reused(ask(connect("bob", beside=analyst), "Lines", COUNT, **HOUR))

    erp.users["ana"].denied.add("Lines")
    assert refused(analyst, "Lines", COUNT, **HOUR)["error"] == "access_denied"

    erp.users["ana"].denied.clear()
    erp.untag("Lines")
    connect("bob", beside=analyst).call(CLEAR)
    assert refused(analyst, "Lines", COUNT, **HOUR)["error"] == "not_exposed"


def test_a_column_that_is_masked_later_is_not_served_from_kept_rows(connect, analyst, lines):
    ask(analyst, "Lines", COUNT, **HOUR)

    answer = ask(connect(REDACT_PATTERNS="agent"), "Lines", "FROM inquiry", **HOUR)

    assert not was_reused(answer)
    assert "Agent" not in answer["results"][0]


@pytest.mark.usefixtures("same_process")
@pytest.mark.parametrize("how", ["clear_cache", "sign_out", "revoke"])
def test_clearing_the_cache_and_revocation_drop_kept_rows(erp, stack, sign_in, aws_wire, how):
    add_numbers(erp, 10)
    ana = sign_in()
    step(ana)
    assert was_reused(step(ana, **HOUR))

    if how == "clear_cache":
        ana.call(CLEAR)
    elif how == "sign_out":
        ana.oauth.post("/revoke", token=ana.token)
    else:
        aws_wire.fail(lambda seen: b"DescribeStacks" in seen.body, _described(stack))
        assert CliRunner().invoke(app, ["auth", "revoke", "ana"]).exit_code == 0

    assert not [item for item in stack.items("CacheTable") if "kept#" in item["key"]["S"]]


def _described(stack):
    outputs = "".join(
        f"<member><OutputKey>{name}Name</OutputKey><OutputValue>{stack.refs[name]}</OutputValue>"
        "</member>"
        for name in ("SignInTable", "CacheTable")
    )
    return Response(
        f"<DescribeStacksResponse><DescribeStacksResult><Stacks><member><Outputs>{outputs}"
        "</Outputs></member></Stacks></DescribeStacksResult></DescribeStacksResponse>"
    )


def test_with_no_keeping_a_scan_lasts_until_its_own_answer(erp, connect, same_process, clock):
    add_numbers(erp, 600, seconds_per_row=0.044)
    ana = connect(ANALYSIS_KEEP_SECONDS="0")
    progress = step(ana, **HOUR)
    assert "maxAgeSeconds" not in progress["actionRequired"]
    cursor = progress["nextCursor"]

    assert step(ana, cursor, **HOUR)["results"] == totals(600)
    assert refused(ana, "Numbers", TOTALS, cursor=cursor)["error"] == "cursor_expired"
    assert not step(ana, **HOUR)["complete"]


def test_a_slip_after_a_slow_scan_does_not_throw_the_scan_away(erp, wire, analyst, clock):
    add_numbers(erp, 200, seconds_per_row=0.044)

    slip = refused(analyst, "Numbers", "SELECT sum(Amount) / min(ID - 1) FROM inquiry")
    wire.requests.clear()
    answer = step(analyst, **HOUR)

    assert "maxAgeSeconds" in slip["actionRequired"]
    assert (answer["results"], pages(wire, "Numbers")) == (totals(200), [])
    assert "maxAgeSeconds" in step(analyst)["followUp"]


def test_a_refusal_of_one_table_says_that_the_slow_other_is_kept(erp, analyst, clock):
    add_numbers(erp, 200, seconds_per_row=0.044)
    erp.deny("ana", "Vendors")

    refusal = refused(analyst, "Numbers", "SELECT count(*) FROM inquiry, Vendors")

    assert refusal["error"] == "access_denied"
    assert "maxAgeSeconds" in refusal["actionRequired"]


def test_an_answer_stands_when_its_rows_cannot_be_kept(erp, analyst, aws_wire):
    add_numbers(erp, 10)
    aws_wire.fail("snapshots/", JSONResponse({}, 403), times=None)

    assert step(analyst)["results"] == totals(10)
    aws_wire.heal()
    assert not was_reused(step(analyst, **HOUR))


def test_the_scans_that_were_slowest_outlast_the_limit(erp, analyst, lines, clock, monkeypatch):
    monkeypatch.setattr(kept_rows, "MAX_SCANS", 3)
    add_numbers(erp, 200, seconds_per_row=0.044)
    step(analyst)
    for number in range(4):
        clock.advance(130)
        ask(analyst, "Lines", COUNT, filterExpression=f"LineNbr eq {number}")

    assert was_reused(step(analyst, **HOUR))
    assert not was_reused(ask(analyst, "Lines", COUNT, filterExpression="LineNbr eq 9", **HOUR))


def test_nothing_stored_shows_a_row_or_a_filter(erp, stack, connect, same_process, aws_wire):
    erp.add_inquiry("T", {"Name": "String"}, [(f"Confidential {n}",) for n in range(200)])
    ana, only = connect(MAX_RESULT_CHARS="1500"), {"filterExpression": "contains(Name,'Confid')"}
    cursor = ask(ana, "T", "FROM inquiry", **only)["nextCursor"]

    stored = [seen.body for seen in aws_wire.seen(lambda seen: seen.method == "PUT")]
    stored += [
        base64.b64decode(item["body"]["S"])
        for item in stack.items("CacheTable")
        if item["key"]["S"].startswith("kept#")
    ]

    assert len(stored) == 3
    assert b"snapshots/" not in base64.urlsafe_b64decode(cursor + "==")
    for body in stored:
        assert b"Confid" not in body
        for start in range(40):
            with suppress(zlib.error):
                assert b"Confid" not in zlib.decompressobj().decompress(body[start:])
