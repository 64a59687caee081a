"""Creating and changing global choices, and the options of any choice."""

from starlette.responses import Response

from askgate_sandbox.dataverse.definitions import CRM, Json, guid, label
from askgate_sandbox.dataverse.errors import bad_request, not_found
from askgate_sandbox.dataverse.metadata import find
from askgate_sandbox.dataverse.metadata_payloads import (
    check_keys,
    check_new_name,
    payload,
    replaced,
    stored_label,
    type_of,
    with_stored_labels,
)
from askgate_sandbox.dataverse.organization import Organization
from askgate_sandbox.dataverse.routing import GUID, Call, Route

_CHOICES = "GlobalOptionSetDefinitions"
_OWNER = ("OptionSetName", "EntityLogicalName", "AttributeLogicalName", "SolutionUniqueName")
_DETAILS = ("Color", "ExternalValue", "IsHidden", "ParentValues", "Description")


def install(org: Organization) -> list[Route]:
    return [
        Route("POST", _CHOICES, _create, "microsoft"),
        Route("PUT", rf"{_CHOICES}\(({GUID})\)", _update, "microsoft"),
        Route("POST", "InsertOptionValue", _insert_option, "microsoft"),
        Route("POST", "UpdateOptionValue", _update_option, "microsoft"),
    ]


def stored_options(call: Call, options: list[Json]) -> list[Json]:
    if len({option["Value"] for option in options}) < len(options):
        raise bad_request("Two options have the same value.")
    return [{**one, "Label": stored_label(call, one["Label"], merge=False)} for one in options]


def _create(call: Call) -> Response:
    body = payload(call, "prvCreateOptionSet")
    if type_of(body) != "OptionSetMetadata":
        raise bad_request("OptionSetMetadataBase is abstract: name a subtype.", "0x80048d19")
    needed = ("Name", "DisplayName", "OptionSetType", "Options")
    check_keys(body, needed, ("Description", "IsGlobal"))
    check_new_name(call, body["Name"], call.org.choices)
    choice = call.org.choices[body["Name"]] = {
        "Description": label(None),
        **with_stored_labels(call, body),
        "@odata.type": f"#{CRM}OptionSetMetadata",
        "MetadataId": guid(f"choice {body['Name']}"),
        "IsGlobal": True,
        "Options": stored_options(call, body["Options"]),
    }
    return call.created(_CHOICES, choice["MetadataId"])


def _update(call: Call, key: str) -> None:
    body, old = payload(call, "prvWriteOptionSet"), find(call.org.choices, key)
    if type_of(body) != type_of(old):
        raise bad_request(f"The choice needs the @odata.type {type_of(old)}.", "0x80048d19")
    fixed = ("MetadataId", "Name", "OptionSetType")
    call.org.choices[old["Name"]] = replaced(call, old, body, fixed)


def _insert_option(call: Call) -> Json:
    body = payload(call, "prvWriteOptionSet")
    check_keys(body, ("Value", "Label"), (*_OWNER, *_DETAILS))
    option_set = _option_set(call, body)
    option = {key: value for key, value in body.items() if key not in _OWNER}
    if any(other["Value"] == body["Value"] for other in option_set["Options"]):
        raise bad_request(f"An option with the value {body['Value']} already exists.")
    option_set["Options"] += stored_options(call, [option])
    return {"NewOptionValue": body["Value"]}


def _update_option(call: Call) -> None:
    """Takes the worse of the two readings of its documentation: an omitted detail is lost."""
    body = payload(call, "prvWriteOptionSet")
    check_keys(body, ("Value", "Label", "MergeLabels"), (*_OWNER, *_DETAILS))
    options = _option_set(call, body)["Options"]
    for place, old in enumerate(options):
        if old["Value"] == body["Value"]:
            text = stored_label(call, body["Label"], old["Label"], merge=body["MergeLabels"])
            details = {key: body[key] for key in _DETAILS if key in body}
            options[place] = {"Value": old["Value"], "Label": text, **details}
            return
    raise not_found(f"There is no option with the value {body['Value']}.")


def _option_set(call: Call, body: Json) -> Json:
    if "OptionSetName" in body:
        return find(call.org.choices, f"Name={body['OptionSetName']}")
    columns = call.org.table(body.get("EntityLogicalName", "")).columns
    option_set: Json = find(columns, f"LogicalName={body.get('AttributeLogicalName')}")["OptionSet"]
    if option_set.get("IsGlobal"):
        raise bad_request("The column uses a global choice. Name it in OptionSetName.")
    return option_set
