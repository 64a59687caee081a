"""Answers the compiler's questions from the Web API, as the caller."""

from collections.abc import Iterable
from typing import Any

from defusedxml import ElementTree

from askgate.odata.literals import text_literal
from askgate_dataverse.api import metadata
from askgate_dataverse.api.faults import ServerRefusal, unexpected_reply
from askgate_dataverse.api.web_api import Json, WebApi, together
from askgate_dataverse.authoring.workflows.process.arguments import (
    TARGET,
    arguments_from_xaml,
    slots,
)
from askgate_dataverse.authoring.workflows.storage import rows
from askgate_dataverse.authoring.workflows.symbols import types
from askgate_dataverse.authoring.workflows.symbols.catalog import (
    ActivitiesNamed,
    Child,
    FactRequest,
    MessageNamed,
    OrganizationFacts,
    ProcessesNamed,
    RowName,
    Signature,
    TableNamed,
    TableSignature,
)
from askgate_dataverse.authoring.workflows.symbols.categories import CATEGORIES
from askgate_dataverse.authoring.workflows.symbols.contexts import NO_TABLE
from askgate_dataverse.authoring.workflows.symbols.types import Slot
from askgate_dataverse.authoring.workflows.xaml import markup
from askgate_dataverse.authoring.workflows.xaml.element import NoForm

# Each takes up to six requests at once, and Dataverse allows a user 52.
_QUESTIONS_AT_ONCE = 6
_COLUMN_TYPES = {
    **dict.fromkeys(("String", "Memo", "EntityName"), types.TEXT),
    **dict.fromkeys(("Picklist", "State", "Status"), types.CHOICE),
    **dict.fromkeys(metadata.LOOKUP_TYPES, types.REFERENCE),
    "Boolean": types.BOOLEAN,
    "DateTime": types.DATE,
    "Decimal": types.DECIMAL,
    "Double": types.DOUBLE,
    "Integer": types.INTEGER,
    "Money": types.MONEY,
    "PartyList": types.PARTIES,
    "Uniqueidentifier": types.GUID,
}
_CUSTOM_API_TYPES = {
    0: types.BOOLEAN,
    1: types.DATE,
    2: types.DECIMAL,
    5: types.REFERENCE,
    6: types.DOUBLE,
    7: types.INTEGER,
    8: types.MONEY,
    9: types.CHOICE,
    10: types.TEXT,
    12: types.GUID,
}
_DOT_NET_TYPES = {one.dot_net: one for one in types.ARGUMENT_TYPES.values()}
_BOUND_TO_A_RECORD = 1


async def answer_open_questions(api: WebApi, catalog: OrganizationFacts) -> None:
    questions = list(catalog.open_questions)
    for start in range(0, len(questions), _QUESTIONS_AT_ONCE):
        batch = questions[start : start + _QUESTIONS_AT_ONCE]
        answers = await together(*(_answer(api, question) for question in batch))
        catalog.answers.update(zip(batch, answers, strict=True))
    catalog.open_questions.clear()


async def _answer(api: WebApi, question: FactRequest[Any]) -> Any:
    match question:
        case TableNamed(name):
            return await _table(api, name)
        case RowName(table, row_id):
            return await _row_name(api, table, row_id)
        case ProcessesNamed(name_or_id):
            return await _children(api, name_or_id)
        case MessageNamed(name):
            return await _message(api, name)
        case ActivitiesNamed(type_name):
            return await _activities(api, type_name)


async def _table(api: WebApi, name: str) -> TableSignature | None:
    if (table := await metadata.find_table(api, name, "PrimaryIdAttribute")) is None:
        return None
    key = table["PrimaryIdAttribute"]
    definitions = await metadata.read_columns(api, name)
    columns = _by_name(_column(one) for one in definitions if not one.get("AttributeOf"))
    # Reading the key gives a reference to the record.
    columns[key] = Slot(key, types.REFERENCE, (name,), creatable=False, updatable=False)
    return TableSignature(name, key, columns)


def _column(definition: Json) -> Slot:
    kind = _COLUMN_TYPES.get(metadata.column_type(definition))
    listed = (definition.get("OptionSet") or {}).get("Options") or ()
    return Slot(
        definition["LogicalName"],
        kind,
        tuple(definition.get("Targets") or ()),
        {one["Value"]: one.get("State") for one in listed} if kind == types.CHOICE else None,
        definition.get("MaxLength"),
        creatable=definition.get("IsValidForCreate") is not False,
        updatable=definition.get("IsValidForUpdate") is not False,
    )


def _by_name(found: Iterable[Slot]) -> dict[str, Slot]:
    return {slot.name: slot for slot in found}


async def _row_name(api: WebApi, table: str, row_id: str) -> str | None:
    definition = await metadata.read_table(
        api, table, "EntitySetName", "PrimaryNameAttribute", "PrimaryIdAttribute"
    )
    name = definition.get("PrimaryNameAttribute")
    query = {"$select": name or definition["PrimaryIdAttribute"]}
    try:
        row = await api.get(f"{metadata.entity_set_of(definition)}({row_id})", query)
    except ServerRefusal as refusal:
        if refusal.status in (403, 404):
            return None
        raise
    return row.get(name or "") or ""


async def _children(api: WebApi, name_or_id: str) -> list[Child]:
    select = f"{rows.SUMMARY_COLUMNS},subprocess"
    if process_id := metadata.guid_in(name_or_id):
        found = await rows.definitions(api, f"workflowid eq {process_id}", select=select)
    else:
        found = await rows.named(api, name_or_id, select)
    return [
        Child(row["workflowid"], row["primaryentity"], bool(row["subprocess"]))
        for row in found
        if row["category"] == CATEGORIES["workflow"]
    ]


async def _message(api: WebApi, name: str) -> Signature | None:
    found = await api.rows("sdkmessages", "sdkmessageid,name", f"name eq {text_literal(name)}")
    if not found:
        return None
    name, message_id = found[0]["name"], found[0]["sdkmessageid"]
    for row in await rows.definitions(api, f"_sdkmessageid_value eq {message_id}", select="xaml"):
        try:
            arguments = list(arguments_from_xaml(markup.parse(row["xaml"] or "")).values())
        except NoForm:
            raise unexpected_reply(f"readable XAML for the action {name}") from None
        arguments = [one for one in arguments if (one.name, one.entity) != (TARGET, NO_TABLE)]
        return Signature(name, message_id, slots(arguments, "input"), slots(arguments, "output"))
    select = "customapiid,bindingtype,boundentitylogicalname"
    for row in await api.rows("customapis", select, f"uniquename eq {text_literal(name)}"):
        return Signature(name, message_id, *await _custom_api(api, row))
    return Signature(name, message_id, None, {})


async def _custom_api(api: WebApi, row: Json) -> tuple[dict[str, Slot], dict[str, Slot]]:
    def slot(member: Json) -> Slot:
        kind, table = _CUSTOM_API_TYPES.get(member["type"]), member.get("logicalentityname")
        tables = (table,) if table and kind == types.REFERENCE else ()
        return Slot(member["uniquename"], kind, tables, required=not member.get("isoptional"))

    select = "uniquename,type,logicalentityname"
    where = f"_customapiid_value eq {row['customapiid']}"
    inputs, outputs = await together(
        api.rows("customapirequestparameters", f"{select},isoptional", where),
        api.rows("customapiresponseproperties", select, where),
    )
    target = Slot(TARGET, types.REFERENCE, (row["boundentitylogicalname"],), required=True)
    bound = [target] if row["bindingtype"] == _BOUND_TO_A_RECORD else []
    return _by_name([*map(slot, inputs), *bound]), _by_name(map(slot, outputs))


async def _activities(api: WebApi, type_name: str) -> list[Signature]:
    where = f"typename eq {text_literal(type_name)}"
    found = await api.rows("plugintypes", "customworkflowactivityinfo", where)
    return [_activity(info) for row in found if (info := row.get("customworkflowactivityinfo"))]


def _activity(info: str) -> Signature:
    try:
        root = ElementTree.fromstring(info)
    except (ElementTree.ParseError, ValueError):
        raise unexpected_reply("a readable description of the workflow activity") from None

    def parameters(group: str) -> dict[str, Slot]:
        return _by_name(
            Slot(
                name,
                kind := _DOT_NET_TYPES.get((one.findtext("TypeName") or "").partition(",")[0]),
                tuple(table.text for table in one.iterfind("EntityNames/string") if table.text)
                if kind == types.REFERENCE
                else (),
                required=one.findtext("Required") == "true" and not one.findtext("DefaultValue"),
            )
            for one in root.iterfind(f"{group}/CustomActivityParameterInfo")
            if metadata.NAME.fullmatch(name := one.findtext("DependencyPropertyName") or "")
        )

    type_name, _, assembly = (root.findtext("AssemblyQualifiedName") or "").partition(", ")
    return Signature(type_name, assembly, parameters("Inputs"), parameters("Outputs"))
