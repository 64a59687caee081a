"""Masking, the audit line and the rate limit."""

import pytest

from askgate.masking import Masker, mask_text
from tests.support.acumatica import DESCRIBE, LIST, RUN

SENSITIVE = """
    TaxRegistrationID TaxID VATNbr SSN EmployeeSSN ssn_2 BankAccountNbr bank_account RoutingNumber
    IBAN CreditCardNumber CardNbr CVV AnnualSalary Salary2 PayRate HourlyRate GrossPay DOB
    DateOfBirth BirthDate birthdate new_spousebirthdate Password UserPassword adx_passwordhash
    TaxIDs SSNs CardNumbers PayRates BirthDt BankAccNo ABANumber new_vendortaxid new_employeessn
    new_basehourlyrate new_stripeapikey new_customercardnumber AnnualBonus BirthYear
    CardAccountNbr TimeCardPayRate
"""
ORDINARY = """
    AdobeSeat Destination Routine Martin SettingID TaxTotal TaxZoneID TaxExempt PaymentRate Protein
    CreditLimit DiscardNumber BankFee Sewage ClassName Secretary AccountNbr RepayRate Dobson
    new_tradeassn new_taxidriver new_discardnumber new_grosspayments BankAccrual TimeCardNbr
    WorkersCompensationCode new_timecardnumber
"""


def calls(log):
    return [line for line in log if line["message"] == "call"]


def test_names_are_matched_by_word_and_not_by_fragment():
    hides = Masker().hides

    assert [name for name in SENSITIVE.split() if not hides(name)] == []
    assert [name for name in ORDINARY.split() if hides(name)] == []


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("SSN 123-45-6789.", "SSN [REDACTED]."),
        ("card 4111 1111 1111 1111 on file", "card [REDACTED] on file"),
        ("3782-822463-10005", "[REDACTED]"),
        ("pay GB82 WEST 1234 5698 7654 32", "pay [REDACTED]"),
        ("BE68 5390 0754 7034 EUR", "[REDACTED] EUR"),
        ("ES91 2100 0418 4502 0005 1332 BIC CAIXESBB", "[REDACTED] BIC CAIXESBB"),
        ("NO9386011117947", "[REDACTED]"),
        ("05/01/2026 4111 1111 1111 1111 12/28", "05/01/2026 [REDACTED] 12/28"),
        ("USPS 9405 4111 1111 1111 1111 90", None),
        ("order 123456789", None),
        ("4111111111111111", None),
        ("4111-1111-1111-1112", None),
        ("PO-123-45-6789", None),
        ("2026-12-25T10:00:00Z", None),
    ],
)
def test_a_value_is_masked_only_in_an_unmistakable_form(text, masked):
    assert mask_text(text) == (masked or text)


def test_no_order_number_passes_for_an_iban_by_its_checksum():
    orders = [f"SO2026{number:010}" for number in range(200)]

    assert list(map(mask_text, orders)) == orders


@pytest.mark.parametrize("form", ["records", "table"])
def test_a_masked_column_is_redacted_and_listed(ana, erp, form):
    text, _ = ana.text(RUN, inquiryName="Vendors", format=form)

    assert '"maskedColumns":["BankAccountNbr"]' in text
    assert text.count("[REDACTED]") == 8
    assert not any(row["BankAccountNbr"] in text for row in erp["Vendors"].rows)


def test_the_sample_row_is_masked(ana):
    described = ana.call(DESCRIBE, inquiryName="Vendors")

    assert described["sampleRow"]["BankAccountNbr"] == "[REDACTED]"
    assert described["fields"][-1]["masked"] is True


def test_the_operator_adds_and_exempts_words(connect):
    ana = connect(REDACT_PATTERNS=" vendor name , TERMS,", REDACT_SKIP="bankaccount")

    assert ana.call(RUN, inquiryName="Vendors")["maskedColumns"] == ["Terms", "VendorName"]


@pytest.mark.parametrize(
    "use",
    [
        {"filterExpression": "startswith(bankaccountnbr,'0001')"},
        {"filterExpression": "VendorID eq 'V1' or length(BankAccountNbr) gt 5"},
        {"orderBy": "BankAccountNbr desc"},
    ],
)
def test_a_masked_column_cannot_be_filtered_or_sorted(ana, wire, use):
    assert ana.refusal(RUN, inquiryName="Vendors", **use)["error"] == "masked_column"
    assert not wire.seen("/Vendors")


def test_each_call_leaves_one_audit_line_without_token_or_rows(ana, log):
    ana.call(RUN, inquiryName="Vendors", filterExpression="Status eq 'Active'")
    ana.refusal(RUN, inquiryName='Pay\nroll", "outcome": "ok')

    answered, refused = calls(log)
    assert answered | {"duration_ms": 0, "trace_id": "", "timestamp": ""} == {
        "message": "call",
        "level": "INFO",
        "service": "askgate",
        "family": "acumatica",
        "endpoint": "/mcp",
        "user": "ana",
        "client": "bearer",
        "tool": RUN,
        "arguments": {"inquiryName": "Vendors", "filterExpression": "Status eq 'Active'"},
        "outcome": "ok",
        "row_count": 7,
        "duration_ms": 0,
        "trace_id": "",
        "timestamp": "",
    }
    assert refused["outcome"] == "not_exposed"
    assert answered["trace_id"] != refused["trace_id"]
    assert "demo-ana" not in str(log)
    assert "Tidewater" not in str(log)


def test_the_values_of_unknown_arguments_stay_out_of_the_log(ana, log):
    ana.refusal(LIST, token="hunter2")

    assert calls(log)[0]["arguments"] == {"token": "[omitted]"}


def test_the_rate_limit_counts_one_users_requests_across_containers(connect, wire, advance):
    first, second, bob = (
        connect(login, ACUMATICA_MAX_PER_MINUTE="3") for login in ("ana", "ana", "bob")
    )
    first.call(RUN, inquiryName="Customers", topN=1)  # The registry's build is not counted.
    second.call(RUN, inquiryName="Customers", topN=1)  # With $metadata, these are two.
    advance(20)

    refusal = first.refusal(RUN, inquiryName="Customers")

    assert (refusal["error"], refusal["limitValue"]) == ("rate_limited", 3)
    assert len(wire.seen("/Customers")) == 2
    assert bob.call(RUN, inquiryName="Customers", topN=1)["results"]
    assert refusal["retryAfterSeconds"] <= 40
    advance(refusal["retryAfterSeconds"])
    assert first.call(RUN, inquiryName="Customers", topN=1)["results"]
