"""A warning beside a result, and the catalogue of warning codes.

The engine's child process imports this module, so it must not import pydantic.
"""

# Unwrapped lines read as a table.
# ruff: noqa: E501
# fmt: off

from enum import StrEnum
from typing import Self

import msgspec

_TOO_HIGH, _TOO_LOW = "Totals are probably too high.", "Totals may be too low."


class WarningCode(StrEnum):
    """The `code` of a warning. Its `meaning` is for the docs.

    The second line of each is for a person who reads the view or a workbook, and knows no SQL: what
    is wrong, what to ask next, and which way the figures are off, if that is known.
    """

    meaning: str
    headline: str
    next_step: str
    direction: str

    def __new__(cls, text: str, meaning: str, headline: str = "", next_step: str = "", direction: str = "") -> Self:
        code = str.__new__(cls, text)
        code._value_, code.meaning = text, meaning
        code.headline, code.next_step, code.direction = headline, next_step, direction
        return code

    # SQL that counts rows wrongly
    OPPOSITE_TYPES = "opposite_types", "A total gives one sign to opposite types, such as invoices and credit memos.", \
        "Credits or payments are added as if they were charges.", "Ask for the total with each document's proper sign.", _TOO_HIGH
    VOID_DOCUMENTS = "void_documents", "A total includes voided or cancelled documents.", \
        "Voided or cancelled documents are counted.", "Ask to leave out voided and cancelled documents.", _TOO_HIGH
    REVERSAL_SPLIT = "reversal_split", "A total has a voided document without its reversal, or the reversal alone.", \
        "A voided document is counted without its reversal, or the reversal alone.", "Ask to count voided documents together with their reversals."
    UNRELEASED_DOCUMENTS = "unreleased_documents", "A total includes documents that are not released, or that were deleted.", \
        "Documents that are not in the books are counted, such as drafts.", "Ask for released documents only.", _TOO_HIGH
    PRERELEASED_LEFT_OUT = "prereleased_left_out", "A total of released documents lacks pre-released bills, which are in the books too.", \
        "Pre-released bills are left out, although they are owed.", "Ask to include pre-released bills.", _TOO_LOW
    REPLACED_DOCUMENTS = "replaced_documents", "A total includes documents that installments or revisions replaced.", \
        "Some documents are counted beside the ones that replaced them.", "Ask to leave out documents that installments or revisions replaced.", _TOO_HIGH
    UNLIKE_TYPES = "unlike_types", "A total includes documents of another kind, such as quotes among orders.", \
        "Documents of another kind are counted, such as quotes among orders.", "Say which kinds of document you want counted.", _TOO_HIGH
    INACTIVE_ROWS = "inactive_rows", "A total or a count includes inactive rows.", \
        "Inactive records are counted.", "Ask for active records only, unless you want them all.", _TOO_HIGH
    MIXED_LEDGERS = "mixed_ledgers", "A total adds several ledgers, such as actual and budget.", \
        "Several ledgers are added together, such as actual and budget.", "Ask for one ledger, or for each ledger separately.", _TOO_HIGH
    SIDES_NOT_NETTED = "sides_not_netted", "Debits are added to credits, or only one of the two is totalled for income or expenses.", \
        "Debits and credits are not set against each other.", "Ask for the net of debits and credits.", _TOO_HIGH
    CLOSED_YEAR = "closed_year", "A balance includes an earlier year's income or expenses, although those accounts start each year at zero.", \
        "Income or expenses of an earlier year are counted.", "Ask for the income statement or the balance sheet of that period."
    MIXED_CURRENCIES = "mixed_currencies", "Amounts in several currencies are added, sorted or compared.", \
        "Amounts in different currencies are treated as one currency.", "Ask for the base currency, or for each currency separately."
    CURRENCY_UNKNOWN = "currency_unknown", "Amounts are in each document's own currency, which the table does not name.", \
        "The amounts may be in different currencies.", "Ask for the amounts in the base currency."
    MIXED_UNITS = "mixed_units", "Quantities in several units, such as pieces and boxes, are added.", \
        "Quantities in different units are added, such as pieces and boxes.", "Ask for the base unit, or for each unit separately."
    BALANCE_OVER_TIME = "balance_over_time", "An account's balance is added over several periods.", \
        "Balances of several periods are added together.", "Ask for the balance at the end of one period.", _TOO_HIGH
    QUIET_PERIODS = "quiet_periods", "A total of one period's balances lacks the accounts that did not move in it.", \
        "Accounts that did not move in the period are missing.", "Ask for each account's latest balance up to that period."
    BALANCES_LEFT_OUT = "balances_left_out", "One latest row is taken for several balances, such as those of an account's branches.", \
        "The balances of some branches or subaccounts are missing.", "Ask for the latest balance of each account, branch and subaccount."
    SHARED_NAME = "shared_name", "Different records are taken for one, because they have the same name.", \
        "Different records with the same name are counted as one.", "Ask to keep them apart by their codes."
    REPEATED_VALUE = "repeated_value", "A value such as an order's total is added once for each line, or `DISTINCT` merges equal values.", \
        "An amount such as an order's total is counted again for each of its lines, or equal amounts are counted as one.", "Ask to count each document once."
    REPEATED_BY_JOIN = "repeated_by_join", "A total includes rows that a join repeated.", \
        "Some amounts are counted more than once.", "Ask to count each record once.", _TOO_HIGH
    REPEATED_DOCUMENT = "repeated_document", "A count of document numbers is not the number of documents.", \
        "The count is not the number of documents.", "Ask to count each document once, by its type and number."
    AVERAGE_OF_AVERAGES = "average_of_averages", "Averages of groups of different sizes are averaged.", \
        "This is an average of averages, so a small group counts as much as a large one.", "Ask for the average over all the records."
    DISTINCT_COUNTS_ADDED = "distinct_counts_added", "Distinct counts are added, although their groups share values.", \
        "Records that belong to several groups are counted in each.", "Ask for one count over all the groups.", _TOO_HIGH
    PERCENTAGE = "percentage", "Percentages are added or averaged, so a small sale counts as much as a large one.", \
        "Percentages are added or averaged without their amounts.", "Ask for the percentage of the totals."

    # SQL that misses rows or values
    ABSENT_VALUE = "absent_value", "A condition names a text or a pattern that no row has.", \
        "The question looks for a name or a value that no record has.", "Check the spelling, or ask which values exist.", \
        "Totals may be too low if you meant to include it, or too high if you meant to leave it out."
    NULL_DROPPED = "null_dropped", "A negated condition also drops the rows with a null.", \
        "Records with an empty field are left out.", "Ask to include the records where it is empty.", _TOO_LOW
    NULL_IN_ELSE = "null_in_else", "Rows with a null match no `WHEN` of a `CASE`, so they are counted under its `ELSE`.", \
        "Records with an empty field are counted in the last group.", "Ask to show those records as a group of their own."
    NULL_IN_SUM = "null_in_sum", "An expression such as `a + b` or `a * b` is null because one of its parts is.", \
        "Records are left out because one of their amounts is empty.", "Ask to treat empty amounts as zero, if that is what they mean."
    NULL_IN_NOT_IN = "null_in_not_in", "The subquery of `NOT IN` has a null, so no row passes.", \
        "An empty field made the question leave out every record.", "Ask to pass over the empty values, and to try again.", _TOO_LOW
    UNMATCHED_ROWS = "unmatched_rows", "A join found no partner for some rows. SQL leaves them out, and a metric puts them in its null group.", \
        "Some records have no match in a related table, so they are left out or have no group.", "Ask to see the records without a match."
    NULL_AMOUNT = "null_amount", "A metric leaves out rows whose amount is null.", \
        "Some records are left out, because a value that the figure needs is empty.", "Ask to see the records that lack it.", _TOO_LOW
    FEW_MATCHED = "few_matched", "An outer join found no match for many rows, perhaps because the tables use different codes.", \
        "Some records were not found in a related table, so a blank may not mean that nothing happened.", "Ask whether the related table covers the same records and dates."
    UNMATCHED_COUNTED = "unmatched_counted", "`count(*)` counts a row for which an outer join found no partner.", \
        "Groups that have no records are counted as having one.", "Ask to count only the records that exist.", _TOO_HIGH
    BALANCE_AS_OF = "balance_as_of", "Today's open balances are taken for those of an earlier day.", \
        "These are today's open balances, not those of the date that you asked for.", "Ask for the balances as they stood on that date."
    ACCENTS_DIFFER = "accents_differ", "Texts that are compared or grouped differ only by their accents.", \
        "Names that differ only by their accents may be split or combined wrongly.", "Ask to go by codes instead of names."

    # Periods, dates and times
    PERIOD_ORDER = "period_order", "Periods with the month first are compared or sorted as text.", \
        "Periods are in the wrong order, so those of different years are mixed up.", "Ask to take the periods in order of year, then month."
    UNEQUAL_SPANS = "unequal_spans", "Totals such as this year's and last year's cover spans of different lengths.", \
        "The periods that are compared differ in length, such as part of this year and all of last year.", "Ask to compare the same dates in each."
    PARTIAL_SPAN = "partial_span", "A total is for a range that begins well before the table's first row.", \
        "The records do not go back to the start of the period that you asked about.", "Ask which dates the figure covers, or for a source that goes further back.", _TOO_LOW
    PERIOD_GAP = "period_gap", "A window such as `lag` counts rows as periods, and a period has no row.", \
        "A period has no records, so a comparison or a running figure skips it.", "Ask to include every period, also the empty ones."
    DAY_CUT_SHORT = "day_cut_short", "Times are compared with a bare date, which means midnight.", \
        "Most of the first or last day falls on the wrong side of the range.", "Ask for whole days."
    DATE_SHIFTED = "date_shifted", "A time or a time zone moves dates to another day.", \
        "Some dates may have moved to the day before or after.", "Ask for the dates as they were entered."
    WEEK_CUT = "week_cut", "Grouping by week number splits the week of New Year, or merges weeks of different years.", \
        "A week at the turn of the year is split, or mixed with another.", "Ask for weeks by their first day."
    TIMES_DROPPED = "times_dropped", "A date column came with times of day, which were cut off.", \
        "Times of day were cut off.", "Ask for a list of the records if the times matter."
    DATE_OR_TIME = "date_or_time", "A filter took a column for times, and it may hold dates.", \
        "Records at the ends of the date range may be missing or extra.", "Ask to check the first and last day of the range."
    TIME_ZONE_UNKNOWN = "time_zone_unknown", "Times of day are cut into days or months, and `TIME_ZONE` is not set.", \
        "The company's time zone is not set, so records near midnight may fall on the wrong day.", "Ask your administrator to set the time zone."
    TIME_ZONE_ASSUMED = "time_zone_assumed", "The user's time zone could not be read, so days may begin at the wrong hour.", \
        "Your time zone is not known, so records near midnight may fall on the wrong day.", "Say which time zone you are in."

    # The engine and its datasets
    DIFFERENT_AGES = "different_ages", "One table was read earlier than the other, so a new record may be in only one.", \
        "The tables were read at different times, so the latest records may be in only one.", "Ask to read everything afresh."
    APPROXIMATE_COMPARISON = "approximate_comparison", "Very long decimals are compared after rounding.", \
        "Very long numbers were rounded before they were compared.", "Say how many decimals matter."
    CURRENCY_DROPPED = "currency_dropped", "A dataset has amounts without their currency.", \
        "The amounts are in different currencies, and the rows do not say which.", "Ask for the currency too before you add them."
    GRAIN_DROPPED = "grain_dropped", "A dataset repeats an amount, such as an order's total, but lacks the order's number. A sum over it may be too high.", \
        "Some amounts repeat from row to row, so their sum would be too high.", "Ask for one row for each document before you add them."
    MEANING_DROPPED = "meaning_dropped", "A dataset has amounts without the type, unit, ledger or period that a total needs.", \
        "The rows lack the type, unit, ledger or period that a sum would need.", "Ask for that column too before you add them."
    NOT_CHECKED = "not_checked", "A check could not be made. The result may still be right.", \
        "One of the usual checks could not be made. The figures may still be right.", "Compare them with a report that you trust, or ask more simply."

    # Any table
    MASKED_VALUES = "masked_values", "Masked values could not be searched, compared or told apart.", \
        "Some values are hidden for privacy, and could not be searched or told apart.", "Ask by another field."
    FILTER_IGNORED = "filter_ignored", "The system sent rows that do not match the filter.", \
        "The system did not apply a condition properly, so records may be missing too.", "Ask again with a simpler condition, and compare."
    ORDER_IGNORED = "order_ignored", "The system did not sort the rows as asked.", \
        "The rows are not in the order that you asked for.", "Ask for a ranking over all the records."
    UNSTABLE_PAGES = "unstable_pages", "The rows have no complete order, so pages can skip or repeat some.", \
        "Some rows may be missing or repeated between pages.", "Ask for all the rows in a file, or ask again when nobody is changing them."
    LIMIT_REACHED = "limit_reached", "A limit cut the list, so there may be more.", \
        "A limit cut the list short.", "Ask a narrower question.", _TOO_LOW
    TOTAL_UNKNOWN = "total_unknown", "The number of matching rows is not known, so there may be more.", \
        "There may be more records than these.", "Ask for a count of all the records."
    PART_UNREAD = "part_unread", "A part of the result could not be read, and is left out.", \
        "A part could not be read, and is left out.", "Ask again, and tell your administrator if it is still missing."

    # Acumatica
    TIE_OUT = "tie_out", "A statement's figures disagree with each other, as when debits do not equal credits.", \
        "The books do not tie out as they were read, so these figures are not proven.", "Run the report in Acumatica, and ask the administrator to check your rights."
    SELECT_TOP = "select_top", "The inquiry's design has Select Top, which may hide rows.", \
        "The inquiry is designed to give only its first rows.", "Ask your administrator to remove the inquiry's limit.", _TOO_LOW
    CUSTOM_FIELDS_UNKNOWN = "custom_fields_unknown", "Acumatica would not list the entity's custom fields.", \
        "Custom fields are missing.", "Ask your administrator if you need them."
    FIELDS_LEFT_OUT = "fields_left_out", "The records lack fields that Acumatica cannot list.", \
        "Some fields cannot be shown in a list.", "Ask for a single record to see them."
    DETAILS_UNPROVEN = "details_unproven", "No record in a list has lines. Acumatica omits some lines from lists, so read one record to be sure.", \
        "The documents' lines may be missing.", "Ask for a single document to see its lines."
    NO_ROWS = "no_rows", "An Acumatica screen that takes parameters gave no rows, perhaps because one was left empty.", \
        "Nothing came back, perhaps because something was not filled in.", "Say which values to look for."

    # Dataverse
    VIRTUAL_TABLE = "virtual_table", "The table's provider may leave out, repeat or misfilter rows.", \
        "The rows come from an outside source, which may leave out, repeat or wrongly select some.", "Compare the figures with that source."
    ELASTIC_TABLE = "elastic_table", "The latest changes may be missing, and old rows may have expired.", \
        "The latest changes may be missing, and old records may have expired.", "Ask again later if the last few minutes matter."
    SECURED_COLUMN = "secured_column", "The user may not be allowed to read every value of a column.", \
        "You may not be allowed to see every value, and hidden ones count as empty.", "Ask your administrator whether you see all of this field.", _TOO_LOW
    STALE_ROLLUP = "stale_rollup", "A rollup column holds a stored total, which may be out of date.", \
        "A stored total is used, which may be out of date.", "Ask to add up the records behind it."
    SEVERAL_CHOICES = "several_choices", "A column holds several choices as one text.", \
        "A record with several choices is counted under their combination, not under each.", "Ask to count each choice separately."
    FRACTION_LOST = "fraction_lost", "Dataverse cut the fraction off an average of integers.", \
        "The average has lost its decimals.", "Ask for the exact average."

    # Writes
    DROP_DOWN_ID_UNKNOWN = "drop_down_id_unknown", "askgate could not find the ID behind a drop-down's label, so it would send your text as the ID.", \
        "A drop-down's value may not be stored as you mean it.", "Check the record after the change."
    LINE_KEYS_UNKNOWN = "line_keys_unknown", "Acumatica may mistake a new line for an existing one, and overwrite it.", \
        "A new line may overwrite an existing one.", "Check the document's lines after the change."
    EARLIER_ATTEMPT = "earlier_attempt", "An earlier attempt at this change may have succeeded, so confirming it may add a duplicate.", \
        "This was sent before, and may be added twice.", "Check whether the record exists before you agree."
    NOT_READ_BACK = "not_read_back", "A write was accepted, but what it stored could not be read.", \
        "The change was accepted, but its result could not be read.", "Check the record in the system."
    OLD_VALUES_UNKNOWN = "old_values_unknown", "What a column held before the change could not be read.", \
        "The earlier values could not be read.", "Note them in the system first if you may need them back."
    CASCADE_UNKNOWN = "cascade_unknown", "A delete or a new owner may reach more rows than could be counted.", \
        "The change may reach more records than are listed.", "Check the related records before you agree."
    COLUMN_UNKNOWN = "column_unknown", "The change names a column that the table lacks.", \
        "The change names a field that does not exist.", "Check the field's name."
    COMPUTED_COLUMN = "computed_column", "Microsoft does not support defining a calculated, rollup or formula column by code.", \
        "Microsoft does not support creating this kind of field by code.", "Create it in Power Apps instead."


class Caveat(msgspec.Struct, frozen=True, omit_defaults=True):
    """A warning, as a result lists it under `warnings`.

    It is `proven` if the columns' meaning is declared or known, and the rows show the fault. The
    SQL tools then withhold the answer.
    """

    code: WarningCode
    problem: str
    remedy: str
    column: str | None = None
    table: str | None = None
    proven: bool = False
