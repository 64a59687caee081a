"""Running an action or a function that the operator has listed."""

import re
from typing import Any

from askgate import exactjson
from askgate.arguments import invalid_arguments
from askgate.errors import Refusal
from askgate.masking import REDACTED, Masker
from askgate.odata.literals import text_literal
from askgate.results import Document, Record, Result
from askgate_dataverse.api.faults import ServerRefusal
from askgate_dataverse.api.metadata import CRM, NAME
from askgate_dataverse.api.privacy import is_masked
from askgate_dataverse.api.web_api import Json, WebApi
from askgate_dataverse.tables.address import TableAddress
from askgate_dataverse.writing.lookups import as_reference, is_reference
from askgate_dataverse.writing.named_rows import NamedRows
from askgate_dataverse.writing.payloads import refuse_placeholders

# What a 404 for an unknown URL has as its code, which varies with the release.
_UNKNOWN_ROUTE_CODES = ("0x80060888", "0x8006088a", "0x0", "")
# A GUID, a date or a member of an enumeration, which OData writes without quotes.
_UNQUOTED = re.compile(
    r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
    r"|\d{4}-\d\d-\d\d(T[\d:.]+(Z|[+-]\d\d:\d\d))?"
    rf"|{re.escape(CRM)}\w+'[\w, ]+'",
    re.ASCII,
)


async def run_operation(
    api: WebApi, listed: str, parameters: Json, table: str | None, row_id: str | None
) -> Result:
    """`listed` is the operator's entry. With () at its end, it is only ever called by GET."""
    refuse_placeholders("parameters", parameters)
    if row_id and not table:
        raise invalid_arguments("id needs the table that it is a row of.")
    name = path = listed.removesuffix("()")
    rows = []
    if table:
        bound = await TableAddress.read(api, table)
        rows += [bound.row(row_id)] if row_id else []
        path = f"{bound.row(row_id) if row_id else bound.entity_set}/{CRM}{name}"
    references = {
        key: (await TableAddress.read(api, row.table), row.id)
        for key, value in parameters.items()
        if is_reference(value) and (row := as_reference(f"parameters: {key}", value))
    }
    rows += [address.row(one) for address, one in references.values()]
    try:
        if listed == name:
            named = await NamedRows.read(api, rows, parameters)
            if (reply := await _post(named, path, parameters, references)) is not None:
                return _result(api, {"ran": name, **await named.old_values()}, reply)
        return _result(api, {"ran": name}, await _get(api, path, parameters, references))
    except ServerRefusal as refusal:
        if _is_unknown_route(refusal):
            refusal.advice = (
                f"Check the parameters of {name}, and whether it is bound. A bound one needs "
                "table, and id if it works on one row.",
            )
        raise


async def _post(
    named: NamedRows, path: str, parameters: Json, references: dict[str, tuple[TableAddress, str]]
) -> Json | None:
    """None if there is no such action. Nothing has run then, and it may be a function."""
    rows = {
        key: {"@odata.type": CRM + table.name, table.key: row_id}
        for key, (table, row_id) in references.items()
    }
    try:
        return (await named.api.post(path, parameters | rows)).body
    except Refusal as refusal:
        if isinstance(refusal, ServerRefusal) and _is_unknown_route(refusal):
            return None
        if refusal.ran is None:
            refusal.details |= await named.old_values()
        raise


async def _get(
    api: WebApi, path: str, parameters: Json, references: dict[str, tuple[TableAddress, str]]
) -> Json:
    if not all(map(NAME.fullmatch, parameters)):
        raise invalid_arguments("parameters: a name has only letters, digits and underscores.")
    rows = {key: {"@odata.id": table.row(row_id)} for key, (table, row_id) in references.items()}
    # As aliases, values stay out of the path.
    aliases = {f"@p{n}": _literal(value) for n, value in enumerate((parameters | rows).values(), 1)}
    arguments = ",".join(f"{key}={alias}" for key, alias in zip(parameters, aliases, strict=True))
    return await api.get(f"{path}({arguments})", aliases)


def _literal(value: Any) -> str:
    if not isinstance(value, str):
        return exactjson.dumps(value)
    return value if _UNQUOTED.fullmatch(value) else text_literal(value)


def _is_unknown_route(refusal: ServerRefusal) -> bool:
    """A 404 with another code is about a row, and comes from an operation that exists."""
    is_missing = refusal.status == 404 and refusal.server_code in _UNKNOWN_ROUTE_CODES
    return is_missing or refusal.status == 405


def _result(api: WebApi, result: Json, reply: Json) -> Result:
    masked: set[str] = set()
    shown = _masked(api.context.platform.masker, reply, masked)
    result |= {"reply": Record(shown)} if shown else {}
    return Document(result | ({"maskedColumns": sorted(masked)} if masked else {}))


def _masked(masker: Masker, value: Any, masked: set[str]) -> Any:
    if isinstance(value, list):
        return [_masked(masker, inner, masked) for inner in value]
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        return _masked_json_text(masker, value, masked)
    if not isinstance(value, dict):
        return value
    shown = {}
    for key, inner in value.items():
        column = key.partition("@")[0]
        if column and is_masked(masker, column):
            masked.add(column)
            shown[key] = REDACTED
        elif key not in ("@odata.context", "@odata.etag"):
            shown[key] = _masked(masker, inner, masked)
    return shown


def _masked_json_text(masker: Masker, text: str, masked: set[str]) -> str:
    """A custom API has no type for an object, so it often returns one as text."""
    try:
        parsed = exactjson.loads(text.encode())
    except (ValueError, RecursionError):
        return text
    shown = _masked(masker, parsed, masked)
    return text if shown == parsed else exactjson.dumps(shown)
