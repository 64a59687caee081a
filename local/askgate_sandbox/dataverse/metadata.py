"""Reading definitions, with what each server cannot do."""

import re

from askgate_sandbox.dataverse.definitions import CRM, Json, guid
from askgate_sandbox.dataverse.errors import bad_request, no_property, not_found
from askgate_sandbox.dataverse.organization import Organization, Table
from askgate_sandbox.dataverse.routing import Call, Route

TABLE = r"EntityDefinitions\(([^()]+)\)"
COLUMN = TABLE + r"/Attributes\(([^()]+)\)"
CAST = rf"/{re.escape(CRM)}(\w+)"

_OF_SUBTYPES = {
    *("MaxLength", "Targets", "Format", "FormatName", "Precision", "OptionSet"),
    *("FormulaDefinition", "MaxSizeInKB", "CanStoreFullImage", "IsPrimaryImage"),
    *("DateTimeBehavior", "CalculationOf", "IsBaseCurrency"),
}
# A table's lists of relationships, and the properties that name it in each.
_ENDS = {
    "ManyToOneRelationships": ("ReferencingEntity",),
    "OneToManyRelationships": ("ReferencedEntity",),
    "ManyToManyRelationships": ("Entity1LogicalName", "Entity2LogicalName"),
}


def install(org: Organization) -> list[Route]:
    return [
        Route("GET", r"WhoAmI(?:\(\))?", _who_am_i),
        Route("GET", "EntityDefinitions", _tables),
        Route("GET", TABLE, lambda call, key: _table(call, find_table(org, key))),
        Route("GET", TABLE + "/Attributes", _columns),
        Route("GET", f"{TABLE}/Attributes{CAST}", _columns, "microsoft"),
        Route("GET", f"{COLUMN}(?:{CAST})?", _one_column),
        Route("GET", rf"{TABLE}/({'|'.join(_ENDS)})", _relationships_of, "microsoft"),
        Route("GET", "GlobalOptionSetDefinitions", lambda call: {"value": [*org.choices.values()]}),
        Route("GET", r"GlobalOptionSetDefinitions\(([^()]+)\)", _choice),
        Route("GET", "RelationshipDefinitions", _relationships),
        Route("GET", "RelationshipDefinitions" + CAST, _relationships, "microsoft"),
    ]


def find(definitions: dict[str, Json], key: str) -> Json:
    """`key` is what stands in the brackets: a MetadataId, or a name as in LogicalName='x'."""
    return definitions[_name_for(definitions, key)]


def find_table(org: Organization, key: str) -> Table:
    return org.tables[_name_for({name: t.definition for name, t in org.tables.items()}, key)]


def _name_for(definitions: dict[str, Json], key: str) -> str:
    name, _, value = key.replace("'", "").rpartition("=")
    for known, definition in definitions.items():
        if definition.get(name or "MetadataId") == value:
            return known
    raise not_found(f"Metadata With Id = {key} does not exist.")


def _who_am_i(call: Call) -> Json:
    ids = {"BusinessUnitId": guid("business unit"), "OrganizationId": guid("organization")}
    return {"UserId": call.user.id, **ids}


def _tables(call: Call) -> Json:
    condition = call.query.get("$filter", "")
    if call.org.is_xrmverse and not re.fullmatch(r"(LogicalName eq '\w+')?", condition):
        raise bad_request("EntityDefinitions can be filtered only by LogicalName eq 'name'.")
    tables = [t for t in call.org.tables.values() if _meets(t.definition, condition)]
    return {"value": [_table(call, table) for table in tables]}


def _table(call: Call, table: Table) -> Json:
    shown = _selected(table.definition, call.query.get("$select"))
    if expand := call.query.get("$expand"):
        match = re.fullmatch(r"Attributes(?:\(\$select=([\w,]+)\))?", expand)
        if not match:
            raise bad_request(f"The sandbox cannot expand {expand}.")
        shown["Attributes"] = [_column(call, c, match[1], None) for c in table.columns.values()]
    return shown


def _columns(call: Call, key: str, cast: str | None = None) -> Json:
    columns = [
        _column(call, definition, call.query.get("$select"), cast)
        for definition in find_table(call.org, key).columns.values()
        if _is_a(definition, cast) and _meets(definition, call.query.get("$filter", ""))
    ]
    return {"value": columns}


def _one_column(call: Call, table_key: str, key: str, cast: str | None) -> Json:
    definition = find(find_table(call.org, table_key).columns, key)
    if not _is_a(definition, cast):
        raise not_found(f"The attribute {key} is not a {cast}.")
    return _column(call, definition, call.query.get("$select"), cast)


def _column(call: Call, definition: Json, select: str | None, cast: str | None) -> Json:
    if not cast and (specific := _OF_SUBTYPES.intersection((select or "").split(","))):
        raise no_property(min(specific), "AttributeMetadata")
    shown = _selected(definition, select)
    shown.pop("OptionSet", None)
    if options := definition.get("OptionSet"):
        is_global = options.get("IsGlobal")
        options = call.org.choices.get(options["Name"], options) if is_global else options
        expanded = re.findall(r"\w+", call.query.get("$expand", "")) if cast else []
        if "OptionSet" in expanded or (call.org.is_xrmverse and not select):
            shown["OptionSet"] = options
        if "GlobalOptionSet" in expanded:
            shown["GlobalOptionSet"] = options if is_global else None
    return shown


def _choice(call: Call, key: str) -> Json:
    return find(call.org.choices, key)


def _relationships(call: Call, cast: str | None = None) -> Json:
    condition = call.query.get("$filter", "") if call.org.server == "microsoft" else ""
    found = [r for r in call.org.relationships.values() if _is_a(r, cast) and _meets(r, condition)]
    return {"value": [_selected(one, call.query.get("$select")) for one in found]}


def _relationships_of(call: Call, key: str, kind: str) -> Json:
    name = find_table(call.org, key).name
    found = [r for r in call.org.relationships.values() if name in map(r.get, _ENDS[kind])]
    return {"value": [_selected(one, call.query.get("$select")) for one in found]}


def _is_a(definition: Json, cast: str | None) -> bool:
    return cast is None or definition.get("@odata.type", "").lstrip("#") == CRM + cast


def _meets(definition: Json, condition: str) -> bool:
    if not condition:
        return True
    match = re.fullmatch(r"(\w+) eq (?:'(\w*)'|(true|false))", condition)
    if not match:
        raise bad_request(f"The sandbox cannot filter definitions by {condition}.")
    return bool(definition.get(match[1]) == (match[3] == "true" if match[3] else match[2]))


def _selected(definition: Json, select: str | None) -> Json:
    if not select:
        return dict(definition)
    always = {key: definition[key] for key in ("@odata.type", "MetadataId") if key in definition}
    return always | {name: definition.get(name) for name in select.split(",")}
