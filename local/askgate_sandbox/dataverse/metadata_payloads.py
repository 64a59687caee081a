"""What Microsoft checks in the body of a write to definitions."""

from collections.abc import Collection

from askgate_sandbox.dataverse.definitions import CRM, Json
from askgate_sandbox.dataverse.errors import ApiError, bad_request, not_found
from askgate_sandbox.dataverse.routing import Call

LABELS = ("DisplayName", "DisplayCollectionName", "Description")

_OF_EVERY_COLUMN = {
    *("SchemaName", "AttributeType", "AttributeTypeName", "DisplayName", "Description"),
    *("RequiredLevel", "IsPrimaryName", "IsSecured", "SourceType", "AutoNumberFormat"),
}
_OPTIONS = ("OptionSet", "GlobalOptionSet@odata.bind")
_OF_SUBTYPE = {
    "String": ("MaxLength", "FormatName", "FormulaDefinition"),
    "Memo": ("MaxLength", "Format"),
    "Integer": ("MinValue", "MaxValue", "Format", "FormulaDefinition"),
    "Decimal": ("MinValue", "MaxValue", "Precision", "FormulaDefinition"),
    "Money": ("MinValue", "MaxValue", "Precision", "PrecisionSource", "FormulaDefinition"),
    "DateTime": ("Format", "DateTimeBehavior", "FormulaDefinition"),
    "Boolean": ("OptionSet", "DefaultValue", "FormulaDefinition"),
    "Picklist": (*_OPTIONS, "FormulaDefinition"),
    "MultiSelectPicklist": _OPTIONS,
    "Lookup": ("Targets",),
    "File": ("MaxSizeInKB",),
    "Image": ("MaxSizeInKB", "CanStoreFullImage", "IsPrimaryImage"),
}
_NEEDED = {
    "String": ("MaxLength",),
    "Memo": ("MaxLength",),
    "DateTime": ("Format",),
    "Boolean": ("OptionSet",),
}
_RANGES = {
    ("String", "MaxLength"): (1, 4_000),
    ("Memo", "MaxLength"): (1, 1_048_576),
    ("Decimal", "Precision"): (0, 10),
    ("File", "MaxSizeInKB"): (1, 10_485_760),
    ("Image", "MaxSizeInKB"): (1, 30_720),
}


def payload(call: Call, privilege: str) -> Json:
    """The body of a write that the user may make, into a solution that can take it."""
    call.user.require(privilege)
    body = call.json()
    name = body.get("SolutionUniqueName") or call.headers.get("mscrm.solutionuniquename")
    if name:
        found = [s for s in call.org.tables["solution"].rows.values() if s["uniquename"] == name]
        if not found:
            raise not_found(f"The given solution unique name ({name}) is not valid.")
        if found[0]["ismanaged"]:
            raise bad_request(f"Components cannot be added to the managed solution {name}.")
    return body


def check_keys(body: Json, needed: Collection[str], allowed: Collection[str] = ()) -> None:
    for key in body:
        if key not in {"@odata.type", *needed, *allowed}:
            raise bad_request(f"The property '{key}' does not exist on this type.", "0x80048d19")
    for key in needed:
        if body.get(key) is None:
            raise bad_request(f"Required field '{key}' is missing.")


def type_of(body: Json) -> str:
    return str(body.get("@odata.type", "")).lstrip("#").removeprefix(CRM)


def check_new_name(call: Call, name: str, taken: Collection[str]) -> None:
    prefixes = [row["customizationprefix"] for row in call.org.tables["publisher"].rows.values()]
    if name.partition("_")[0] not in prefixes:
        raise bad_request(f"The name {name} must start with a valid customization prefix.")
    if name.lower() in map(str.lower, taken):
        raise ApiError(400, "0x80047013", f"The name {name} is not unique.")


def check_new_column(body: Json) -> str:
    """Returns the X of the body's XAttributeMetadata."""
    kind = type_of(body).removeprefix("Complex").removesuffix("AttributeMetadata")
    if kind not in _OF_SUBTYPE:
        raise bad_request("The column needs the @odata.type of its subtype.", "0x80048d19")
    needed = ("SchemaName", "DisplayName", *_NEEDED.get(kind, ()))
    check_keys(body, needed, {*_OF_EVERY_COLUMN, *_OF_SUBTYPE[kind]})
    check_ranges(kind, body)
    return kind


def check_ranges(kind: str, body: Json) -> None:
    for (subtype, key), (least, most) in _RANGES.items():
        if subtype == kind and not least <= body.get(key, least) <= most:
            raise bad_request(f"{key} must be from {least} to {most}.")


def stored_label(call: Call, given: Json | None, old: Json | None = None, *, merge: bool) -> Json:
    """Only the base language is installed, and those in which this label already exists."""
    before = {one["LanguageCode"]: one for one in (old or {}).get("LocalizedLabels", ())}
    labels = dict(before) if merge else {}
    for one in (given or {}).get("LocalizedLabels", ()):
        code = one["LanguageCode"]
        if code != call.org.language and code not in before:
            raise bad_request(f"The language code {code} is not valid for this organization.")
        labels[code] = one
    kept = [one for one in labels.values() if one["Label"]]
    return {"LocalizedLabels": kept, "UserLocalizedLabel": kept[0] if kept else None}


def with_stored_labels(call: Call, body: Json, old: Json | None = None) -> Json:
    merge = call.headers.get("mscrm.mergelabels") == "true"
    old = old or {}
    return body | {
        key: stored_label(call, body.get(key), old.get(key), merge=merge)
        for key in LABELS
        if key in body or key in old
    }


def replaced(call: Call, old: Json, body: Json, fixed: Collection[str]) -> Json:
    """A PUT replaces the definition: what the body omits is lost."""
    check_keys(body, (), {*old, *LABELS, *_all_of_subtype(old)})
    for key in fixed:
        if key in old and body.get(key) != old[key]:
            raise bad_request(f"{key} is missing or differs, and cannot be changed.")
    kept = {key: old[key] for key in ("@odata.type", "OptionSet", "Options") if key in old}
    given = with_stored_labels(call, body, old)
    given.pop("@odata.type", None)
    return given | kept


def _all_of_subtype(definition: Json) -> set[str]:
    kind = type_of(definition).removesuffix("AttributeMetadata")
    return {*_OF_EVERY_COLUMN, *_OF_SUBTYPE[kind]} if kind in _OF_SUBTYPE else set()
