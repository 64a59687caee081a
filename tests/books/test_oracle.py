"""Every statement equals what the company's events add up to."""

import csv
from datetime import timedelta
from decimal import Decimal
from itertools import groupby

import pytest
import yaml

from askgate_sandbox.history import SMALL, Company, chart
from askgate_sandbox.history.calendar import month_start, period_of
from askgate_sandbox.history.events import Entry, Journal
from tests.books.asking import LAST_MONTH, buckets, column
from tests.books.oracle import label, totals
from tests.support.files import sample

KEPT = {"maxAgeSeconds": 3600}
YEARS = sorted({period.id[:4] for period in SMALL.periods})


def compare_with_oracle(ask, oracle, period, branch):
    """`ask` gives a statement of that period and branch."""
    trial = ask("trial_balance")
    assert column(trial, "ending") == oracle.balances(period, branch)
    assert column(trial, "beginning") == oracle.balances(period, branch, opening=True)
    moved = totals((row["account"], row["debit"] - row["credit"]) for row in trial["results"])
    assert moved == oracle.moved(period, period, branch)
    assert column(ask("income_statement"), "amount") == oracle.income_statement(
        period, period, branch
    )
    assert column(ask("balance_sheet"), "amount") == oracle.balance_sheet(period, branch)
    assert buckets(ask("ar_aging")) == oracle.aging("AR", period, branch=branch)
    assert buckets(ask("ap_aging")) == oracle.aging("AP", period, branch=branch)
    rows = ask("reconciliation")["results"]
    found = {
        (r["subledger"], r["account"]): (r["subledgerBalance"], r["ledgerBalance"]) for r in rows
    }
    assert found == oracle.reconciliation(period, branch)
    for row in rows:
        assert sum(cause["amount"] for cause in row["causes"]) == row["difference"]
        assert "Unexplained" not in [cause["cause"] for cause in row["causes"]]


def test_a_close_equals_the_oracle_and_reads_each_table_once(books, oracle, wire):
    answers = {}

    def ask(statement):
        answers[statement] = books(statement, LAST_MONTH, **KEPT)
        return answers[statement]

    compare_with_oracle(ask, oracle, LAST_MONTH, None)

    read = [s["name"] for a in answers.values() for s in a["sources"] if not s.get("reused")]
    assert sorted(read) == sorted(set(read))
    assert not wire.seen("$metadata")
    assert not [answer for answer in answers.values() if "warnings" in answer]
    sheet, income = answers["balance_sheet"]["totals"], answers["income_statement"]
    assert sheet["assets"] == sheet["liabilities"] > 0
    earned = totals((row["type"], row["amount"]) for row in income["results"])
    assert income["totals"]["netIncome"] == earned["Income"] - earned["Expense"]
    assert (income["ledger"], income["currency"]) == ("ACTUAL", "USD")
    assert (income["branches"], income["periodsOpen"]) == (", ".join(chart.BRANCHES), True)
    planted = oracle.company.findings.journal_to_receivables
    causes = [cause for row in answers["reconciliation"]["results"] for cause in row["causes"]]
    assert planted.description in [cause["description"] for cause in causes]
    (finding,) = (each for each in answers["ar_aging"]["tieOuts"] if not each["agrees"])
    assert finding["difference"] == sum(cause["amount"] for cause in causes)


@pytest.mark.exhaustive
@pytest.mark.parametrize("branch", [None, *chart.BRANCHES])
@pytest.mark.parametrize("year", YEARS)
def test_every_period_and_branch(books, oracle, year, branch):
    answers = {}
    for period in (each.id for each in SMALL.periods if each.id[:4] == year):

        def ask(statement, period=period):
            if statement not in answers:
                answers[statement] = books(statement, year, branch=branch, by="period", **KEPT)
            rows = [row for row in answers[statement]["results"] if row["period"] == label(period)]
            return {**answers[statement], "results": rows}

        compare_with_oracle(ask, oracle, period, branch)


@pytest.mark.exhaustive
@pytest.mark.parametrize("months_ago", [0, 8, 9, 20])
def test_a_period_alone_needs_only_the_rows_that_are_read_for_it(books, oracle, erp, months_ago):
    erp.dac.ids_as_navigations, erp.dac.counts = months_ago % 2 == 0, months_ago > 8
    erp.dac.utc_offset, erp.dac.page_size = 13 - months_ago, 700
    day = month_start(SMALL.today, -months_ago) + timedelta(11)
    period = period_of(day)

    compare_with_oracle(lambda name: books(name, period, branch="west"), oracle, period, "WEST")

    for name, module in (("ar_aging", "AR"), ("ap_aging", "AP")):
        assert buckets(books(name, date=str(day))) == oracle.aging(module, day=day)


@pytest.mark.exhaustive
def test_a_range_across_a_year_end_against_the_budget_by_branch(books, oracle):
    first, last = f"{int(LAST_MONTH[:4]) - 1}11", f"{LAST_MONTH[:4]}02"

    answer = books("income_statement", f"{first}..{last}", compare="budget", by="branch")

    for branch, subtotal in zip(chart.BRANCHES, answer["subtotals"], strict=True):
        own = {"results": [row for row in answer["results"] if row["branch"] == branch]}
        assert column(own, "amount") == oracle.income_statement(first, last, branch)
        assert column(own, "comparison") == oracle.budget(first, last, branch) != {}
        assert subtotal["income"] == column(own, "amount", "type")["Income"]
        assert subtotal["change"]["expense"] == column(own, "change", "type")["Expense"]
    assert "The budget is shown as it was released, and no tie-out checks it" in answer["basis"]


def test_a_real_tenants_journal_gives_its_trial_balance(erp, books):
    def read(name):
        return sample(f"acumatica/books/{name}").read_text(encoding="utf-8")

    listed = yaml.safe_load(read("accounts.yaml"))["records"]
    accounts = (chart.Account(a["AccountCD"], a["Description"], a["Type"]) for a in listed)
    erp.company, today = Company(orders=0, accounts=tuple(accounts)), SMALL.today
    for _, lines in groupby(csv.DictReader(read("journal.csv").splitlines()), lambda n: n["entry"]):
        entries = [Entry(n["account"], Decimal(n["debit"]) - Decimal(n["credit"])) for n in lines]
        erp.post(Journal(today, period_of(today), "EAST", "", tuple(entries)))
    real = {row["Account"]: row for row in yaml.safe_load(read("trial-balance.yaml"))["rows"]}

    trial = books("trial_balance", period_of(today))
    sheet = books("balance_sheet", period_of(today))

    net_income = real.pop(chart.NET_INCOME)
    for ours, theirs in (("debit", "DebitTotal"), ("credit", "CreditTotal")):
        assert column(trial, ours) == totals((k, Decimal(v[theirs])) for k, v in real.items())
    ending = totals((account, Decimal(row["EndingBalance"])) for account, row in real.items())
    assert {account: abs(amount) for account, amount in column(trial, "ending").items()} == ending
    assert column(sheet, "amount")[chart.NET_INCOME] == Decimal(net_income["EndingBalance"])
