"""The state of one environment: its definitions, rows and users."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from typing import Any, Literal, NamedTuple

from askgate_sandbox.dataverse.definitions import (
    CRM,
    SET_BY_SERVER,
    Json,
    column,
    guid,
    label,
    lookup,
    navigations,
    states,
)
from askgate_sandbox.dataverse.errors import ApiError, no_segment, not_found

ServerName = Literal["microsoft", "xrmverse"]
# Keys are logical names. A lookup's value is a Reference.
Row = dict[str, Any]


class Reference(NamedTuple):
    table: str
    id: str


@dataclass
class Index:
    """What a table remembers of its ids, to sort them quickly. `arrival` outlasts a deletion."""

    arrival: dict[str, int] = field(default_factory=dict)
    ids: list[str] = field(default_factory=list)
    sorted_ids: list[str] = field(default_factory=list)
    sorted_by: object = None


@dataclass
class Table:
    """`definition` and `columns` are in Web API form. A choice column holds its OptionSet.

    `first_rows` runs when `rows` is first used, so that a large table costs nothing until then.
    """

    definition: Json
    columns: dict[str, Json] = field(default_factory=dict)
    first_rows: Callable[[], Iterable[Row]] = tuple

    @cached_property
    def rows(self) -> dict[str, Row]:
        return {row[self.id_column]: row for row in self.first_rows()}

    @cached_property
    def index(self) -> "Index":
        return Index()

    @property
    def is_elastic(self) -> bool:
        return self.definition.get("TableType") == "Elastic"

    @property
    def is_virtual(self) -> bool:
        return self.definition.get("TableType") == "Virtual"

    @property
    def name(self) -> str:
        return str(self.definition["LogicalName"])

    @property
    def id_column(self) -> str:
        return str(self.definition["PrimaryIdAttribute"])

    def add(self, *columns: Json) -> None:
        for definition in columns:
            name = definition["LogicalName"]
            known = {"MetadataId": guid(f"{self.name}.{name}"), "EntityLogicalName": self.name}
            self.columns[name] = known | definition

    def row(self, row_id: str) -> Row:
        if row_id.lower() not in self.rows:
            schema_name = self.definition["SchemaName"]
            raise not_found(f"Entity '{schema_name}' With Id = {row_id} Does Not Exist")
        return self.rows[row_id.lower()]


@dataclass
class User:
    """An administrator has every privilege, and sees secured columns.

    Others see a secured value only in their `shared_rows`, and nothing of their `hidden_rows`.
    """

    id: str
    name: str
    privileges: set[str] = field(default_factory=set)
    is_administrator: bool = False
    is_disabled: bool = False
    time_zone: str = "UTC"
    shared_rows: set[str] = field(default_factory=set)
    hidden_rows: set[str] = field(default_factory=set)

    def require(self, privilege: str) -> None:
        if not self.is_administrator and privilege not in self.privileges:
            message = f"Principal user (Id={self.id}, type=8) is missing {privilege} privilege."
            raise ApiError(403, "0x80040220", message)

    def require_on(self, verb: Literal["Read", "Create", "Write", "Delete"], table: Table) -> None:
        self.require(f"prv{verb}{table.definition['SchemaName']}")

    def sees(self, definition: Json) -> bool:
        return self.is_administrator or not definition.get("IsSecured")


@dataclass
class Organization:
    """`choices` (global ones, by Name) and `relationships` (by SchemaName) are in Web API form."""

    server: ServerName
    today: date = date(2026, 3, 2)
    tables: dict[str, Table] = field(default_factory=dict)
    choices: dict[str, Json] = field(default_factory=dict)
    relationships: dict[str, Json] = field(default_factory=dict)
    users: dict[str, User] = field(default_factory=dict)
    # The most rows that the server puts on a page, whatever is asked for.
    max_page_size: int = 5_000
    # The most rows that a total may cover, and at which paging without a cookie quietly ends.
    aggregate_limit: int = 50_000
    simple_paging_limit: int = 50_000
    # Unkind readings of what no source settles: rows that tie come in a new order each time, a
    # GUID cannot be compared with gt or lt, and ne drops the rows that have no value.
    shuffles_ties: bool = False
    orders_guids_in_filters: bool = True
    ne_keeps_nulls: bool = True
    # Faults: a full page has no link to the next, or $filter is passed over.
    omits_next_link: bool = False
    ignores_filters: bool = False
    # A plug-in takes these columns out of every write, and the server still answers 204.
    discarded_columns: set[str] = field(default_factory=set)
    # Today's Microsoft says who made a change and when. Older versions and xrmverse do not.
    history_has_audit_records: bool = True
    # How often an export reports that it is still running, and the size of its content.
    export_polls: int = 0
    export_bytes: int = 2_000
    _ticks: int = 0

    @property
    def is_xrmverse(self) -> bool:
        return self.server == "xrmverse"

    @property
    def language(self) -> int:
        return int(self._own_row["languagecode"])

    @language.setter
    def language(self, code: int) -> None:
        self._own_row["languagecode"] = code

    @property
    def _own_row(self) -> Row:
        return next(iter(self.tables["organization"].rows.values()))

    def table(self, name: str) -> Table:
        if name not in self.tables:
            raise not_found(f"EntityMetadata With Id = LogicalName='{name}' does not exist.")
        return self.tables[name]

    def table_of_set(self, entity_set: str) -> Table:
        for table in self.tables.values():
            if table.definition["EntitySetName"] == entity_set:
                return table
        raise no_segment(entity_set)

    def add_table(
        self, schema_name: str, *columns: Json, primary_name: str = "Name", **properties: Any
    ) -> Table:
        """Add a table with the columns that every table has. `properties` are the Web API's own."""
        name = schema_name.lower()
        table = self.tables[name] = Table(
            {
                "MetadataId": guid(name),
                "LogicalName": name,
                "SchemaName": schema_name,
                "EntitySetName": f"{name}s",
                "DisplayName": label(schema_name),
                "DisplayCollectionName": label(f"{schema_name}s"),
                "Description": label(None),
                "PrimaryIdAttribute": f"{name}id",
                "PrimaryNameAttribute": primary_name.lower(),
                "OwnershipType": "UserOwned",
                "TableType": "Standard",
                "IsCustomEntity": "_" in name,
                "IsValidForQueue": {"Value": False},
                **dict.fromkeys(("IsActivity", "IsIntersect", "HasNotes", "HasActivities"), False),
                **(_only_on_microsoft(schema_name) if self.server == "microsoft" else {}),
                **properties,
            }
        )
        key: Json = {"IsPrimaryId": True, "IsValidForUpdate": False, "IsCustomAttribute": False}
        table.add(
            column(table.id_column, "Uniqueidentifier", **key),
            column(primary_name, IsPrimaryName=True),
            column("CreatedOn", "DateTime", "Created On", **SET_BY_SERVER),
            lookup("CreatedBy", "systemuser", **SET_BY_SERVER),
            column("CreatedByName", AttributeOf="createdby", **SET_BY_SERVER),
            *states({"Active": {1: "Active"}, "Inactive": {2: "Inactive"}}),
            *columns,
        )
        return table

    def relate(self, name: str, child: str, key: str, parent: str, **cascade: str) -> None:
        """Declare the relationship behind the lookup `key` of `child`, such as Delete="Cascade"."""
        leading = {to: by for by, to in navigations(self.tables[child].columns[key]).items()}
        self.relationships[name] = _relationship(name, "OneToManyRelationship") | {
            "ReferencedEntity": parent,
            "ReferencedAttribute": self.tables[parent].id_column,
            "ReferencedEntityNavigationPropertyName": name,
            "ReferencingEntity": child,
            "ReferencingAttribute": key,
            "ReferencingEntityNavigationPropertyName": leading[parent],
            "CascadeConfiguration": {"Assign": "NoCascade", "Delete": "RemoveLink", **cascade},
        }

    def relate_many(self, name: str, intersect: str, first: str, second: str) -> None:
        """Declare a many-to-many relationship, and add the table of its pairs."""
        keys = [self.tables[end].id_column for end in (first, second)]
        ends = (column(key, "Uniqueidentifier") for key in keys)
        table = self.add_table(intersect, *ends, IsIntersect=True, OwnershipType="None")
        table.columns = {key: table.columns[key] for key in (table.id_column, *keys)}
        table.definition["PrimaryNameAttribute"] = None
        self.relationships[name] = _relationship(name, "ManyToManyRelationship") | {
            "IntersectEntityName": table.name,
            "Entity1LogicalName": first,
            "Entity1IntersectAttribute": keys[0],
            "Entity1NavigationPropertyName": name,
            "Entity2LogicalName": second,
            "Entity2IntersectAttribute": keys[1],
            "Entity2NavigationPropertyName": name,
        }

    def insert(self, table_name: str, /, **values: Any) -> Reference:
        """Add a row with no check of privileges or values."""
        table = self.tables[table_name]
        is_dated = "createdon" in values and table.id_column in values
        created = None if is_dated else self.now()
        row = {"createdon": created, "statecode": 0, "statuscode": 1, **values}
        row_id = row.setdefault(table.id_column, guid(f"{table_name}#{created}"))
        # In an elastic table, an id need only be unique within its partition.
        twin = table.rows.get(row_id) if table.is_elastic else None
        elsewhere = twin and twin.get("partitionid") != row.get("partitionid")
        table.rows[f"{row_id}/{row.get('partitionid')}" if elsewhere else row_id] = row
        return Reference(table_name, row_id)

    def name_of(self, reference: Reference) -> str | None:
        table = self.tables[reference.table]
        return table.rows.get(reference.id, {}).get(table.definition["PrimaryNameAttribute"])

    def now(self) -> str:
        """A clock that moves a minute each time it is read."""
        self._ticks += 1
        moment = datetime.combine(self.today, time(9), UTC) + timedelta(minutes=self._ticks)
        return moment.strftime("%Y-%m-%dT%H:%M:%SZ")


def _only_on_microsoft(schema_name: str) -> Json:
    privileges = [
        {"Name": name, "PrivilegeId": guid(name), "PrivilegeType": verb}
        for verb in ("Read", "Create", "Write", "Delete")
        for name in [f"prv{verb}{schema_name}"]
    ]
    return {"IsOptimisticConcurrencyEnabled": True, "Privileges": privileges}


def _relationship(name: str, kind: str) -> Json:
    typed = {"@odata.type": f"#{CRM}{kind}Metadata", "RelationshipType": kind}
    return typed | {"MetadataId": guid(name), "SchemaName": name}
