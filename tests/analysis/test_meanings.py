"""What fields mean, and which totals are withheld for it."""

import json

import pytest

from tests.analysis.asking import add_lines
from tests.analysis.known_tables import add_known_tables
from tests.support.acumatica import ANALYZE

NET = "SELECT sum(if(Type = 'Invoice', Amount, -Amount)) FROM Cancelled"
ON_HAND = "SELECT sum(if(Type IN ('Issue', 'Invoice'), -Qty, Qty)) FROM "
MISLEADING = "SELECT sum(Qty) AS total FROM Movements"
LATEST = (
    "WITH latest AS (FROM Closing WHERE Kind = 'Asset' QUALIFY row_number() OVER (PARTITION BY {} "
    "ORDER BY Period DESC, Branch) = 1) SELECT {}(Ending) FROM latest"
)
# Each question with its figure, or None if it is withheld, and its warning.
OUTCOMES = {
    "reversals": {
        NET: (1000, ""),
        f"{NET} WHERE Status <> 'Canceled'": (600, "reversal_split"),
        "SELECT sum(Amount) FROM Bounced": (1000, ""),
        "SELECT sum(Amount) FROM Bounced WHERE Type = 'Payment'": (1400, "reversal_split"),
        "SELECT sum(Amount) FROM Offers WHERE Type = 'SO'": (1700, "void_documents"),
    },
    "signs": {
        f"{ON_HAND}Movements": (67, ""),
        f"{ON_HAND}Strange": (67, ""),
        "SELECT sum(Qty * Way) FROM Movements": (67, ""),
        "SELECT sum(Qty) FROM Strange": (147, "opposite_types"),
        "SELECT sum(Amount) FROM Takings WHERE Type <> 'Refund'": (1300, ""),
        "SELECT sum(Debit - Credit) FROM Journal WHERE Ledger = 'ACTUAL'": (320, ""),
        "SELECT sum(Amount) FROM Bank": (1100, ""),
        "SELECT sum(Ending) FROM Results": (None, "opposite_types"),
    },
    "balances": {
        "SELECT sum(Ending) FROM Balances WHERE Account = '1000'": (None, "balance_over_time"),
        "SELECT sum(Ending) FROM Balances WHERE Period = '032026'": (1030, "quiet_periods"),
        "SELECT coalesce(sum(Ending), 0) FROM Balances "
        "WHERE Account = '1200' AND Period = '022026'": (0, "quiet_periods"),
        "SELECT sum(Ending) - sum(Opening) FROM Balances": (110, ""),
        "SELECT sum(Ending - Opening) FROM Balances": (110, ""),
        "SELECT sum(Ending) / 3 FROM Balances WHERE Account = '1000'": (1020, "balance_over_time"),
        "SELECT arg_max(Ending, Period) FROM Balances": (1030, "balances_left_out"),
        LATEST.format("Account", "max"): (700, "balances_left_out"),
        LATEST.format("Account, Branch", "sum"): (1000, ""),
        "SELECT sum(Debit) FROM Closing": (7300, "repeated_value"),
        "SELECT sum(Debit) FROM Closing WHERE Account <> '3300'": (5300, ""),
    },
    "things of several kinds": {
        "SELECT sum(Quantity) FROM Packs": (None, "mixed_units"),
        "SELECT sum(Quantity * Price) FROM Packs": (92, ""),
        "SELECT sum(Debit) FROM Journal": (None, "mixed_ledgers"),
        "SELECT sum(Amount) FROM Buyers GROUP BY Name": (None, "shared_name"),
        "SELECT sum(s) FROM (SELECT Customer, Name, sum(Amount) s FROM Buyers GROUP BY ALL) "
        "GROUP BY Name": (None, "shared_name"),
        "SELECT sum(Amount) FROM Abroad": (9100, "currency_unknown"),
        "SELECT max(Amount), sum(Amount) FROM Priced": (None, "mixed_currencies"),
        "SELECT max(Amount) FROM Priced": (9000, "mixed_currencies"),
        "SELECT sum(Amount) FROM Buyers, range(2)": (None, "repeated_by_join"),
    },
    "rows that do not count": {
        "SELECT sum(Amount) FROM Drafts": (2400, "unreleased_documents"),
        "SELECT sum(Amount) FROM Flagged WHERE Released": (1300, "unreleased_documents"),
        "SELECT sum(Amount) FROM Offers WHERE Status = 'Open'": (7050, "unlike_types"),
        "SELECT sum(Amount) FROM Installments": (2000, "replaced_documents"),
        "SELECT sum(Amount) FROM Checks": (1200, "unreleased_documents"),
        "SELECT sum(Amount) FROM Purchases": (10000, "unlike_types"),
        "SELECT sum(Amount) FROM Deliveries": (
            1234,
            "void_documents unreleased_documents unlike_types",
        ),
    },
}


@pytest.fixture(autouse=True)
def known_tables(erp):
    add_known_tables(erp)


def outcome(client, sql, **arguments):
    reply = json.loads(client.text(ANALYZE, sql=sql, format="table", **arguments)[0])
    assert reply.get("error") in (None, "misleading_total"), reply
    codes = " ".join(warning["code"] for warning in reply.get("warnings", ()))
    return (None if "error" in reply else reply["results"][0][0]), codes


@pytest.mark.parametrize("topic", OUTCOMES)
def test_a_total_is_answered_doubted_or_withheld_by_what_its_table_means(analyst, topic):
    assert {sql: outcome(analyst, sql) for sql in OUTCOMES[topic]} == OUTCOMES[topic]


def test_a_known_table_gives_the_right_formula_and_an_unknown_one_none(analyst):
    (known,) = analyst.refusal(ANALYZE, sql=MISLEADING)["warnings"]
    (guessed,) = analyst.call(ANALYZE, sql="SELECT sum(Qty) FROM Strange")["warnings"]

    signed = known["remedy"].removeprefix("Total ").partition(", or")[0]
    assert outcome(analyst, f"SELECT sum({signed}) FROM Movements") == (67, "")
    assert "CASE" not in guessed["remedy"]


def test_a_remedy_has_no_formula_where_one_could_give_a_wrong_number(analyst):
    def remedy(sql):
        return json.loads(analyst.text(ANALYZE, sql=sql)[0])["warnings"][0]["remedy"]

    split = remedy("SELECT sum(Amount) FROM Bounced WHERE Type = 'Payment'")
    others = (
        "SELECT avg(Amount) FROM Cancelled",
        "SELECT sum(Ending) FROM Closing",
        "SELECT sum(if(Ledger = 'ACTUAL', Debit, 2 * Debit)) FROM Journal",
        "SELECT sum(Amount) FROM Prebooked",
        "SELECT sum(Amount) FROM Flagged WHERE Released",
        "SELECT sum(Amount) FROM Installments",
    )

    assert "'Voided Payment'" in split
    for words in (split, *map(remedy, others)):
        assert "CASE" not in words
        assert "WHERE" not in words


@pytest.mark.parametrize("form", ["records", "csv", "xlsx", "dataset"])
def test_a_proven_wrong_total_is_withheld_in_every_format(analyst, form):
    refusal = analyst.refusal(ANALYZE, sql=MISLEADING, format=form, accept="mixed_units")

    assert set(refusal) == {"error", "problem", "actionRequired", "queryRan", "warnings"}
    assert (refusal["error"], refusal["queryRan"]) == ("misleading_total", True)
    assert 'accept "opposite_types"' in refusal["actionRequired"]
    assert "147" not in str(refusal)


def test_accept_gives_the_figure_with_its_warning_from_the_rows_in_hand(analyst, wire):
    refusal = analyst.refusal(ANALYZE, sql=MISLEADING, maxAgeSeconds=60)

    accept = " Opposite_Types , mixed_units,"
    answer = analyst.call(ANALYZE, sql=MISLEADING, accept=accept, maxAgeSeconds=60)

    assert (answer["results"], answer["warnings"]) == ([{"total": 147}], refusal["warnings"])
    assert answer["sources"][0]["reused"]
    assert "yes is none" in analyst.refusal(ANALYZE, sql=MISLEADING, accept="yes")["problem"]


def test_a_later_page_needs_accept_too(erp, connect, same_process):
    add_lines(erp)
    client = connect(MAX_RESULT_CHARS="3000")
    sql = "SELECT OrderNbr, repeat('wide ', 60), sum(Total) FROM Lines GROUP BY 1"

    cursor = client.call(ANALYZE, sql=sql, accept="repeated_value")["nextCursor"]

    assert client.refusal(ANALYZE, sql=sql, cursor=cursor)["error"] == "misleading_total"
    assert client.call(ANALYZE, sql=sql, cursor=cursor, accept="repeated_value")["results"]


@pytest.mark.parametrize(
    ("made_by", "expected"),
    [
        (MISLEADING, (None, "opposite_types")),
        ("SELECT Type, sum(Qty) AS total FROM Movements GROUP BY 1", (None, "opposite_types")),
        ("SELECT Account, Period, Ending AS total FROM Balances", (None, "balance_over_time")),
        ("SELECT Qty AS total FROM Movements", (None, "meaning_dropped opposite_types")),
        ("SELECT Amount AS total FROM Priced", (None, "currency_dropped mixed_currencies")),
        ("SELECT Type, Qty * Way AS total FROM Movements", (67, "")),
    ],
)
def test_a_dataset_does_not_launder_a_wrong_total(analyst, made_by, expected):
    made = analyst.call(ANALYZE, sql=made_by, format="dataset", accept="opposite_types")
    tables = {"d": {"dataset": made["dataset"]}}

    assert outcome(analyst, "SELECT sum(total) FROM d", tables=tables) == expected


def test_what_is_proven_of_a_datasets_sum_holds_for_its_copy_and_not_for_a_part(analyst):
    def dataset(sql, **arguments):
        return {
            "d": {
                "dataset": analyst.call(ANALYZE, sql=sql, format="dataset", **arguments)["dataset"]
            }
        }

    copy = dataset("FROM d", tables=dataset("SELECT Nbr, Qty FROM Movements"))
    signed = "SELECT sum(if(Nbr IN ('2', '3'), -Qty, Qty)) FROM d"

    assert outcome(analyst, "SELECT sum(Qty) FROM d", tables=copy)[0] is None
    assert outcome(analyst, "SELECT sum(Qty) FROM d WHERE Nbr = '1'", tables=copy)[0] == 100
    assert outcome(analyst, signed, tables=copy) == (67, "meaning_dropped")


def test_times_are_cut_into_months_only_in_a_zone_that_somebody_named(connect, same_process):
    january = "SELECT sum(Amount) AS total FROM Evenings WHERE month({}) = 1"
    unset = connect()

    assert outcome(unset, january.format("Created")) == (None, "time_zone_unknown")
    assert outcome(unset, january.format("Created AT TIME ZONE 'America/Chicago'")) == (101, "")
    filtered = {"inquiryName": "Evenings", "filterExpression": "Created lt 2026-02-01"}
    assert outcome(unset, "SELECT count(*) FROM inquiry", **filtered) == (None, "time_zone_unknown")
    answer = connect(TIME_ZONE="America/Chicago").call(ANALYZE, sql=january.format("Created"))
    assert (answer["results"], answer["timeZone"]) == ([{"total": 101}], "America/Chicago")


def test_other_labels_are_unchecked_until_the_operator_gives_their_signs(
    erp, connect, same_process
):
    german = {"Invoice": "Rechnung", "Credit Memo": "Gutschrift"}
    for title in ("Cancelled", "Movements"):
        rows = [row for row in erp[title].rows if row["Type"] in german]
        erp[title].set_rows({**row, "Type": german[row["Type"]]} for row in rows)
    client = connect(ACUMATICA_LABELS="increase: rechnung; decrease: GUTSCHRIFT")

    assert outcome(client, "SELECT sum(Amount) FROM Cancelled")[0] is None
    assert outcome(client, MISLEADING) == (35, "opposite_types")
    assert outcome(connect(), "SELECT sum(Amount) FROM Cancelled WHERE Status <> 'Canceled'") == (
        1400,
        "not_checked",
    )
    assert outcome(connect(), "SELECT sum(Amount) FROM Cancelled WHERE Nbr = '1'") == (1000, "")
