"""Creating and changing tables, columns and relationships on Microsoft Dataverse."""

import re

from defusedxml.ElementTree import fromstring
from starlette.responses import Response

from askgate_sandbox.dataverse.choice_writes import stored_options
from askgate_sandbox.dataverse.definitions import CRM, Json, column, guid, kind_of
from askgate_sandbox.dataverse.errors import bad_request
from askgate_sandbox.dataverse.metadata import COLUMN, TABLE, find, find_table
from askgate_sandbox.dataverse.metadata_payloads import (
    check_keys,
    check_new_column,
    check_new_name,
    check_ranges,
    payload,
    replaced,
    type_of,
    with_stored_labels,
)
from askgate_sandbox.dataverse.organization import Organization, Table
from askgate_sandbox.dataverse.routing import GUID, Call, Route

_TABLE_NEEDS = (
    *("SchemaName", "DisplayName", "DisplayCollectionName", "OwnershipType"),
    *("IsActivity", "HasNotes", "HasActivities", "Attributes"),
)
_TABLE_TAKES = (
    *("Description", "TableType", "IsValidForQueue"),
    *("CanCreateCharts", "IsAvailableOffline", "IsMailMergeEnabled"),
)
_ENDS = ("SchemaName", "ReferencingEntity", "ReferencedEntity")
_READ_ONLY: Json = {"IsValidForCreate": False, "IsValidForUpdate": False}


def install(org: Organization) -> list[Route]:
    return [
        Route("POST", "EntityDefinitions", _create_table, "microsoft"),
        Route("PUT", TABLE, _update_table, "microsoft"),
        Route("POST", TABLE + "/Attributes", _create_column, "microsoft"),
        Route("PUT", COLUMN, _update_column, "microsoft"),
        Route("POST", "RelationshipDefinitions", _create_relationship, "microsoft"),
        Route("POST", "CreateCustomerRelationships", _create_customer, "microsoft"),
        Route("POST", "PublishXml", _publish, "microsoft"),
    ]


def _create_table(call: Call) -> Response:
    body = payload(call, "prvCreateEntity")
    check_keys(body, _TABLE_NEEDS, _TABLE_TAKES)
    name = body.pop("SchemaName")
    check_new_name(call, name, call.org.tables)
    attributes = body.pop("Attributes")
    if [(type_of(a), a.get("IsPrimaryName")) for a in attributes] != [
        ("StringAttributeMetadata", True)
    ]:
        raise bad_request("A new table needs one string column with IsPrimaryName.")
    primary = _column_from(call, attributes[0])
    if body["IsActivity"]:
        wanted = {"OwnershipType": "UserOwned", "HasNotes": True, "IsAvailableOffline": True}
        if primary["SchemaName"] != "Subject" or not wanted.items() <= body.items():
            raise bad_request("An activity is user-owned and offline, with notes and a Subject.")
        body["PrimaryIdAttribute"] = "activityid"
    else:
        check_new_name(call, primary["SchemaName"], [f"{name}id"])
    body.pop("@odata.type", None)
    properties = with_stored_labels(call, body)
    table = call.org.add_table(name, primary, primary_name=primary["SchemaName"], **properties)
    return call.created("EntityDefinitions", table.definition["MetadataId"])


def _update_table(call: Call, key: str) -> None:
    body, table = payload(call, "prvWriteEntity"), find_table(call.org, key)
    if any(table.definition[flag] and not body.get(flag) for flag in ("HasNotes", "HasActivities")):
        raise bad_request("Notes and activities cannot be turned off.")
    fixed = ("MetadataId", "LogicalName", "SchemaName", "OwnershipType", "TableType", "IsActivity")
    table.definition = replaced(call, table.definition, body, fixed)


def _create_column(call: Call, key: str) -> Response:
    body, table = payload(call, "prvCreateAttribute"), find_table(call.org, key)
    definition = _column_from(call, body)
    if kind_of(definition) == "Lookup":
        raise bad_request("A lookup is created with its relationship.")
    if definition.get("IsPrimaryImage"):
        raise bad_request("IsPrimaryImage can be set only by an update.")
    if kind_of(definition) == "Image":
        has_one = any(other.get("IsPrimaryImage") for other in table.columns.values())
        definition |= {
            "IsPrimaryImage": not has_one,
            "AttributeOf": f"{definition['LogicalName']}id",
        }
    _check_formula(call, table, definition)
    return call.created(f"EntityDefinitions({key})/Attributes", _add(call, table, definition))


def _update_column(call: Call, table_key: str, key: str) -> None:
    body, table = payload(call, "prvWriteAttribute"), find_table(call.org, table_key)
    old = find(table.columns, key)
    if type_of(body) != type_of(old):
        raise bad_request(f"The column needs the @odata.type {type_of(old)}.", "0x80048d19")
    check_ranges(kind_of(old), body)
    _check_formula(call, table, body)
    new = replaced(call, old, body, ("MetadataId", "LogicalName", "SchemaName", "SourceType"))
    for other in table.columns.values():
        if new.get("IsPrimaryImage") and other.get("IsPrimaryImage"):
            other["IsPrimaryImage"] = False
    table.columns[old["LogicalName"]] = new


def _column_from(call: Call, body: Json) -> Json:
    kind = check_new_column(body)
    unread = ("@odata.type", "SchemaName", "AttributeType", "AttributeTypeName")
    given = {
        key: value for key, value in with_stored_labels(call, body).items() if key not in unread
    }
    option_set = given.get("OptionSet")
    if bound := given.pop("GlobalOptionSet@odata.bind", None):
        key = re.fullmatch(rf"/GlobalOptionSetDefinitions\(({GUID})\)", bound)
        if not key:
            raise bad_request("A global choice is bound by its MetadataId.", "0x80048d19")
        given["OptionSet"] = {"IsGlobal": True, "Name": find(call.org.choices, key[1])["Name"]}
    elif kind.endswith("Picklist"):
        if not option_set or option_set.get("IsGlobal") is not False:
            raise bad_request(
                "A choice column needs an OptionSet that is not global, or a binding."
            )
        option_set["Options"] = stored_options(call, option_set["Options"])
    elif option_set:
        options = stored_options(call, [option_set["TrueOption"], option_set["FalseOption"]])
        option_set["TrueOption"], option_set["FalseOption"] = options
    return column(body["SchemaName"], kind, **given)


def _check_formula(call: Call, table: Table, definition: Json) -> None:
    """Formulas are not evaluated. Only the custom columns that Power Fx names are looked up."""
    if bool(definition.get("SourceType")) != bool(definition.get("FormulaDefinition")):
        raise bad_request("SourceType and FormulaDefinition go together.")
    if definition.get("SourceType") == 3:
        for name in re.findall(r"\b[a-z]+_\w+", definition["FormulaDefinition"]):
            if name not in table.columns:
                raise bad_request(f"Name isn't valid. '{name}' isn't recognized.")


def _add(call: Call, table: Table, definition: Json) -> str:
    """Add a column with those that Dataverse generates for it, and return its id."""
    name, kind = str(definition["SchemaName"]), kind_of(definition)
    logical = name.lower()
    check_new_name(call, name, table.columns)
    by_kind: dict[str, list[tuple[str, str, str | None]]] = {
        "Money": [("_Base", "Money", None)],
        "File": [("_Name", "String", logical)],
        "Lookup": [("Name", "String", logical)],
        "Customer": [("Name", "String", logical), ("YomiName", "String", logical)],
        "Image": [
            ("Id", "Uniqueidentifier", None),
            ("_URL", "String", f"{logical}id"),
            ("_Timestamp", "BigInt", f"{logical}id"),
        ],
    }
    generated = by_kind.get(kind, [])
    if definition.get("SourceType") == 2:
        generated += [("_Date", "DateTime", None), ("_State", "Integer", None)]
    for suffix, _, _ in generated:
        check_new_name(call, name + suffix, table.columns)
    table.add(definition)
    for suffix, its_kind, parent in generated:
        table.add(column(name + suffix, its_kind, AttributeOf=parent, **_READ_ONLY))
    return str(table.columns[logical]["MetadataId"])


def _create_relationship(call: Call) -> Response:
    body = payload(call, "prvCreateRelationship")
    if type_of(body) == "ManyToManyRelationshipMetadata":
        _add_many_to_many(call, body)
    elif type_of(body) == "OneToManyRelationshipMetadata":
        check_keys(body, (*_ENDS, "ReferencedAttribute", "Lookup"), ["CascadeConfiguration"])
        if body["ReferencedAttribute"] != call.org.table(body["ReferencedEntity"]).id_column:
            raise bad_request("ReferencedAttribute must be the primary id of ReferencedEntity.")
        _add_lookup(call, body.pop("Lookup"), [body], "Lookup")
    else:
        raise bad_request("RelationshipMetadataBase is abstract: name a subtype.", "0x80048d19")
    return call.created("RelationshipDefinitions", guid(body["SchemaName"]))


def _create_customer(call: Call) -> Json:
    body = payload(call, "prvCreateRelationship")
    check_keys(body, ("Lookup", "OneToManyRelationships"), ["SolutionUniqueName"])
    relationships = body["OneToManyRelationships"]
    for relationship in relationships:
        check_keys(relationship, _ENDS)
    if sorted(one["ReferencedEntity"] for one in relationships) != ["account", "contact"]:
        raise bad_request("A customer needs one relationship to account and one to contact.")
    if type_of(body["Lookup"]) != "ComplexLookupAttributeMetadata":
        raise bad_request("An action's Lookup is a ComplexLookupAttributeMetadata.", "0x80048d19")
    return {
        "AttributeId": _add_lookup(call, body["Lookup"], relationships, "Customer"),
        "RelationshipIds": [guid(one["SchemaName"]) for one in relationships],
    }


def _add_lookup(call: Call, lookup: Json, relationships: list[Json], kind: str) -> str:
    targets = [call.org.table(one["ReferencedEntity"]).name for one in relationships]
    for relationship in relationships:
        _check_relationship_name(call, relationship["SchemaName"])
    kinds = {"AttributeType": kind, "AttributeTypeName": {"Value": f"{kind}Type"}}
    definition: Json = _column_from(call, lookup) | kinds | {"Targets": targets}
    column_id = _add(call, call.org.table(relationships[0]["ReferencingEntity"]), definition)
    for relationship, target in zip(relationships, targets, strict=True):
        navigation = definition["SchemaName"] + (f"_{target}" if kind == "Customer" else "")
        relationship["ReferencingAttribute"] = definition["LogicalName"]
        relationship["ReferencingEntityNavigationPropertyName"] = navigation
        _store(call, relationship, "OneToManyRelationship")
    return column_id


def _add_many_to_many(call: Call, body: Json) -> None:
    ends = ("Entity1LogicalName", "Entity2LogicalName")
    check_keys(body, ("SchemaName", "IntersectEntityName", *ends))
    _check_relationship_name(call, body["SchemaName"])
    check_new_name(call, body["IntersectEntityName"], call.org.tables)
    keys = [column(call.org.table(body[end]).id_column, "Uniqueidentifier") for end in ends]
    call.org.add_table(body["IntersectEntityName"], *keys, IsIntersect=True, OwnershipType="None")
    _store(call, body, "ManyToManyRelationship")


def _check_relationship_name(call: Call, name: str) -> None:
    check_new_name(call, name, call.org.relationships)
    if len(name) > 100:
        raise bad_request(f"The name {name} is longer than 100 characters.")


def _store(call: Call, relationship: Json, kind: str) -> None:
    call.org.relationships[relationship["SchemaName"]] = {
        **relationship,
        "@odata.type": f"#{CRM}{kind}Metadata",
        "MetadataId": guid(relationship["SchemaName"]),
        "RelationshipType": kind,
    }


def _publish(call: Call) -> None:
    """Changes show at once here, so publishing only checks what it is given."""
    body = payload(call, "prvPublishCustomization")
    check_keys(body, ["ParameterXml"])
    root = fromstring(body["ParameterXml"])
    tables, choices = root.findall("entities/entity"), root.findall("optionsets/optionset")
    if root.tag != "importexportxml" or not tables + choices:
        raise bad_request("ParameterXml names nothing to publish.")
    for table in tables:
        call.org.table(table.text or "")
    for choice in choices:
        find(call.org.choices, f"Name={choice.text}")
