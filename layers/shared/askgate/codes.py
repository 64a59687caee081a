"""The catalogue of refusal codes. `make snapshots` writes docs/refusals.md from it."""

# One line for each code reads as a table.
# ruff: noqa: E501
# fmt: off

from enum import Enum, StrEnum
from typing import Self


class Cause(Enum):
    """Who can prevent a refusal. The value heads its part of the docs page."""

    CALL = "The request must be corrected"
    ACCESS = "The administrator decides"
    DATA = "The data is at fault, or the work did not finish"
    UPSTREAM = "The business system failed"
    ASKGATE = "askgate failed"


# What a person is told of a refusal: what is wrong, and what to do next. Codes may share these.
_MISASKED = "The assistant put the question in a way that does not work.", "It usually corrects this by itself. If not, ask in other words."
_STALE = "The earlier result is no longer available.", "Ask the question again."
_TOO_MUCH = "This is too much data for one answer.", "Ask for a shorter time, one branch, or totals instead of rows."
_TOO_SLOW = "Working this out took too long.", "Ask for a shorter time or one branch."
_NOT_ALLOWED = "You do not have access to this.", "Ask your administrator for it."
_NO_WRITING = "The assistant is not allowed to make this change.", "Make it in the system itself, or ask your administrator."
_SET_UP = "This is not set up so that the assistant can read it.", "Show your administrator the details."
_BUSY = "Too many questions are being asked at the moment.", "Wait a minute, and ask again."
_NO_REPLY = "The business system did not answer properly. This does not mean that there are no records.", "Ask again shortly, and tell your administrator if it keeps happening."
_OUR_FAULT = "askgate itself failed. This does not mean that there are no records.", "Ask again, and show your administrator the details if it keeps happening."
_NEEDS_VALUES = "The report needs a value that is missing or wrong, such as a date or a warehouse.", "Ask which values it needs."
_SEVERAL_FIT = "That name fits more than one thing.", "Say which one you mean."
_REJECTED = "The system would not accept this.", "Ask for the reason, and correct the request."
_PARTLY_DONE = "Only a part of the change may have been made.", "Check what was changed before you try again."
_UNSUPPORTED = "The assistant cannot work with this part of the system.", "Use Power Apps for it."


class Code(StrEnum):
    """The `error` of a refusal. Its `meaning` is for the docs, and the rest for a person."""

    cause: Cause
    meaning: str
    headline: str
    next_step: str

    def __new__(cls, text: str, cause: Cause, meaning: str, headline: str = "", next_step: str = "") -> Self:
        code = str.__new__(cls, text)
        code._value_, code.cause, code.meaning = text, cause, meaning
        code.headline, code.next_step = headline, next_step
        return code

    # Any tool
    UNKNOWN_TOOL = "unknown_tool", Cause.CALL, "The endpoint has no tool of this name.", *_MISASKED
    UNKNOWN_RESOURCE = "unknown_resource", Cause.CALL, "The endpoint has no resource at this URI.", *_MISASKED
    UNKNOWN_ARGUMENTS = "unknown_arguments", Cause.CALL, "The tool has no argument of this name.", *_MISASKED
    INVALID_ARGUMENTS = "invalid_arguments", Cause.CALL, "An argument is missing, or its value is wrong.", *_MISASKED
    INVALID_CURSOR = "invalid_cursor", Cause.CALL, "The cursor was altered, or belongs to another query or user.", *_STALE
    CURSOR_EXPIRED = "cursor_expired", Cause.CALL, "The cursor is too old.", *_STALE
    RESULT_TOO_LARGE = "result_too_large", Cause.CALL, "The result is over the size limit.", *_TOO_MUCH
    NOT_FOUND = "not_found", Cause.CALL, "The record does not exist, or the user may not see it.", \
        "The record does not exist, or you may not see it.", "Check its number or name."
    MASKED_COLUMN = "masked_column", Cause.ACCESS, "The call would filter, sort or total by a masked column.", \
        "This needs a field that is hidden for privacy.", "Ask without that field. Only your administrator can show it."
    ACCESS_DENIED = "access_denied", Cause.ACCESS, "The user has no rights on the endpoint or the table.", *_NOT_ALLOWED
    MISCONFIGURED = "misconfigured", Cause.ACCESS, "One of askgate's settings is wrong.", *_SET_UP
    RATE_LIMITED = "rate_limited", Cause.DATA, "The user has reached the limit of requests per minute to the business system.", *_BUSY
    ROWS_CHANGED = "rows_changed", Cause.DATA, "Rows were added, removed or moved during the read.", \
        "The records kept changing while they were read.", "Ask again in a moment."
    ROWS_NOT_DISTINCT = "rows_not_distinct", Cause.DATA, "askgate cannot read the table in pages, because too many rows have the same key.", *_SET_UP
    TIMEOUT = "timeout", Cause.UPSTREAM, "The call ran out of time.", *_TOO_SLOW
    UPSTREAM_UNAVAILABLE = "upstream_unavailable", Cause.UPSTREAM, "The system could not be reached, or answered with an error.", *_NO_REPLY
    UPSTREAM_TIMEOUT = "upstream_timeout", Cause.UPSTREAM, "The system did not answer in time.", *_NO_REPLY
    UPSTREAM_THROTTLED = "upstream_throttled", Cause.UPSTREAM, "The system is refusing requests because there are too many.", *_BUSY
    API_LOGIN_LIMIT = "api_login_limit", Cause.UPSTREAM, "Acumatica's licence has no API session left. The user is still signed in.", *_BUSY
    UPSTREAM_BAD_REPLY = "upstream_bad_reply", Cause.UPSTREAM, "The reply was empty, cut off or not what was asked for.", *_NO_REPLY
    UPSTREAM_REPLY_TOO_LARGE = "upstream_reply_too_large", Cause.UPSTREAM, "The reply was over the size limit.", *_TOO_MUCH
    STATE_UNAVAILABLE = "state_unavailable", Cause.ASKGATE, "DynamoDB, S3, Lambda or Secrets Manager failed.", *_OUR_FAULT
    SERVER_FAULT = "server_fault", Cause.ASKGATE, "A bug in askgate. The refusal has a trace id.", *_OUR_FAULT

    # Writes
    INVALID_CONFIRMATION = "invalid_confirmation", Cause.CALL, "The confirmation is too old, or belongs to another change or user.", \
        "Your agreement is too old, or was for another change.", "Ask for the change again."
    DECLINED = "declined", Cause.CALL, "The user was shown the change, and did not agree to it.", \
        "You did not agree to the change, so nothing was changed.", "Ask again if you want it after all."
    OUTCOME_UNKNOWN = "outcome_unknown", Cause.DATA, "A confirmed write broke off or is still running, so it may or may not have been made.", \
        "The change may or may not have been made.", "Check the record before you try again."

    # SQL
    INVALID_SQL = "invalid_sql", Cause.CALL, "The SQL is not a single valid SELECT, or names too many tables.", *_MISASKED
    SQL_FAILED = "sql_failed", Cause.CALL, "The SQL failed on the rows, or needed too much memory.", \
        "The calculation failed on these records.", "The assistant usually corrects this by itself. If not, ask in other words."
    MISLEADING_TOTAL = "misleading_total", Cause.CALL, "The rows prove that the answer would mislead. The refusal has the `warnings`.", \
        "The records show that this figure would be wrong, so it is withheld.", "Ask for the corrected figure."
    SQL_TIMEOUT = "sql_timeout", Cause.CALL, "The SQL did not finish in time.", *_TOO_SLOW
    TOO_MANY_ROWS = "too_many_rows", Cause.CALL, "More rows or bytes match than one question can read.", *_TOO_MUCH
    TOO_MANY_SCANS = "too_many_scans", Cause.DATA, "The user has reached the limit of tables that are read in the background at once.", *_BUSY
    SCAN_TOO_LONG = "scan_too_long", Cause.DATA, "Reading a table in the background took too long.", *_TOO_SLOW
    UNKNOWN_DATASET = "unknown_dataset", Cause.CALL, "The dataset's handle is wrong, or has expired.", *_STALE
    UNUSABLE_VALUE = "unusable_value", Cause.DATA, "A value is not of its column's type, or has too many digits.", \
        "A record holds a value that cannot be worked with exactly.", "Ask which value it is, and have the record corrected."

    # Metrics
    UNKNOWN_METRIC = "unknown_metric", Cause.CALL, "No metric has this name.", \
        "No figure of that name is defined.", "Ask which figures are defined."
    NO_PATH = "no_path", Cause.CALL, "The metric cannot be grouped or filtered by this field, or by dates or periods as asked.", \
        "This figure cannot be split or filtered in that way.", "Ask what it can be split by."
    AMBIGUOUS_PATH = "ambiguous_path", Cause.CALL, "The metric is related to this field in more than one way.", \
        "There is more than one way to split or filter this figure like that.", "Ask for the choices, and say which you mean."
    KEY_REPEATS = "key_repeats", Cause.DATA, "Several rows have the same key, so amounts would be counted twice.", \
        "A code that should be unique appears twice, so amounts would be counted twice.", "Show your administrator the details."

    # The books
    UNKNOWN_DOCUMENT_TYPE = "unknown_document_type", Cause.DATA, "askgate does not know whether a type of document raises or lowers the balance, so it gives no aging.", \
        "The books hold a kind of document that askgate does not know how to count.", "Ask the administrator to declare its sign."

    # Inquiries
    NOT_EXPOSED = "not_exposed", Cause.ACCESS, "The inquiry or entity does not exist, or is not exposed.", \
        "That data does not exist, or is not open to the assistant.", "Ask what is available, or ask your administrator to open it."
    AMBIGUOUS_INQUIRY_NAME = "ambiguous_inquiry_name", Cause.CALL, "The name fits several inquiries.", *_SEVERAL_FIT
    UNADDRESSABLE_INQUIRY_NAME = "unaddressable_inquiry_name", Cause.ACCESS, "The inquiry's title has a slash, which Acumatica cannot serve.", *_SET_UP
    UNKNOWN_COLUMN = "unknown_column", Cause.CALL, "An argument names a column that the table lacks.", *_MISASKED
    INVALID_FILTER = "invalid_filter", Cause.CALL, "The filter has a mistake, or the system cannot run it.", *_MISASKED
    INVALID_ORDER = "invalid_order", Cause.CALL, "The system cannot sort by this column.", *_MISASKED
    PARAMETERS_REQUIRED = "parameters_required", Cause.CALL, "The inquiry has parameters, and the call gave none.", *_NEEDS_VALUES
    MISSING_REQUIRED_PARAMETERS = "missing_required_parameters", Cause.CALL, "A required parameter has no value.", *_NEEDS_VALUES
    UNKNOWN_PARAMETER = "unknown_parameter", Cause.CALL, "The inquiry has no parameter of this name.", *_MISASKED
    INVALID_PARAMETERS = "invalid_parameters", Cause.CALL, "`parameters` is not a JSON object of single values.", *_MISASKED
    INVALID_PARAMETER_VALUE = "invalid_parameter_value", Cause.CALL, "A value is not of its parameter's type.", *_NEEDS_VALUES
    NOT_PARAMETERIZED = "not_parameterized", Cause.CALL, "The call gave parameters to an inquiry that has none.", *_MISASKED
    PARAMETERIZED_INQUIRY_FAILED = "parameterized_inquiry_failed", Cause.CALL, "Acumatica rejected a call with parameters.", *_NEEDS_VALUES
    PARAMETERIZED_NOT_SUPPORTED = "parameterized_not_supported", Cause.ACCESS, "Inquiries with parameters are turned off.", *_SET_UP
    PARAMETERS_UNREADABLE = "parameters_unreadable", Cause.ACCESS, "Acumatica does not say which parameters the inquiry has.", *_SET_UP
    METADATA_MISMATCH = "metadata_mismatch", Cause.ACCESS, "The inquiry is marked for askgate, but Acumatica does not publish it or its columns.", *_SET_UP
    METADATA_UNAVAILABLE = "metadata_unavailable", Cause.UPSTREAM, "Acumatica's description of its data (`$metadata`) could not be read.", *_NO_REPLY
    REGISTRY_UNAVAILABLE = "registry_unavailable", Cause.UPSTREAM, "The list of inquiries that are open to askgate could not be read.", *_NO_REPLY

    # Entities
    UNLISTABLE_FIELDS = "unlistable_fields", Cause.CALL, "Acumatica cannot give these fields or lines in a list.", *_MISASKED
    NOT_WRITABLE = "not_writable", Cause.ACCESS, "`ACUMATICA_WRITABLE` does not allow the field, the action or creating.", *_NO_WRITING
    RECORD_CHANGED = "record_changed", Cause.DATA, "The record changed after the preview, and nothing was written.", \
        "Somebody changed the record meanwhile, so nothing was written.", "Ask for the change again."
    ACTION_FAILED = "action_failed", Cause.DATA, "An action started, and Acumatica reports that it failed.", \
        "Acumatica started the action, and it failed.", "Check the record in Acumatica."

    # Saved queries
    QUERY_NOT_EXPOSED = "query_not_exposed", Cause.ACCESS, "No screen exposes the query, so only administrators may run it.", *_NOT_ALLOWED
    QUERY_REJECTED = "query_rejected", Cause.CALL, "The API rejected the query.", *_MISASKED

    # Dataverse
    UNKNOWN_TABLE = "unknown_table", Cause.CALL, "The organization has no table of this name.", *_MISASKED
    QUERY_TOO_LONG = "query_too_long", Cause.CALL, "The request's URL would be longer than Dataverse accepts.", *_MISASKED
    REJECTED = "rejected", Cause.CALL, "The system refused the request. The refusal has its message.", *_REJECTED
    DUPLICATE = "duplicate", Cause.CALL, "A record with these values already exists.", \
        "Such a record already exists.", "Ask to change that record instead."
    PRIVILEGE_MISSING = "privilege_missing", Cause.ACCESS, "The user lacks a privilege or role.", *_NOT_ALLOWED
    READ_ONLY = "read_only", Cause.ACCESS, "The server is read-only, and the tool can write.", *_NO_WRITING
    INVALID_JOB = "invalid_job", Cause.CALL, "The job is too old, or belongs to another solution, action or user.", *_STALE
    ACTION_NOT_LISTED = "action_not_listed", Cause.ACCESS, "The action or function is not in `DATAVERSE_ACTIONS`.", *_NO_WRITING
    EXPORT_FAILED = "export_failed", Cause.DATA, "Dataverse could not export the solution.", \
        "The solution could not be exported.", "Ask for the reason, and try again."
    INVALID_DOCUMENT = "invalid_document", Cause.CALL, "The YAML has errors, and nothing was written.", *_MISASKED
    UNKNOWN_PUBLISHER = "unknown_publisher", Cause.CALL, "No solution publisher in Dataverse has this prefix.", *_REJECTED
    SCHEMA_REJECTED = "schema_rejected", Cause.CALL, "The schema's plan has rejections, and nothing was written.", *_REJECTED
    SCHEMA_INCOMPLETE = "schema_incomplete", Cause.DATA, "Only some changes to the schema were made, and they stay.", *_PARTLY_DONE
    AMBIGUOUS_NAME = "ambiguous_name", Cause.CALL, "Several workflows or other Dataverse processes have this name.", *_SEVERAL_FIT
    UNSUPPORTED_PROCESS = "unsupported_process", Cause.CALL, "The Dataverse process is of a kind that has no YAML form.", *_UNSUPPORTED
    NO_YAML_FORM = "no_yaml_form", Cause.DATA, "The schema or workflow has a part that YAML cannot hold.", *_UNSUPPORTED
    APPLY_INCOMPLETE = "apply_incomplete", Cause.DATA, "A workflow was written in part, and its old version could not be restored.", *_PARTLY_DONE
    SIGNED_OUT = "signed_out", Cause.DATA, "The sign-in ended in the middle of a change.", *_PARTLY_DONE


def cause_of(code: str) -> Cause | None:
    """None for a code of somebody's own tool."""
    return _CAUSES.get(code)


_CAUSES: dict[str, Cause] = {code: code.cause for code in Code}
