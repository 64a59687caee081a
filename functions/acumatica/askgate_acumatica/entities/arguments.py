"""The arguments of the record tools."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from askgate import exactjson
from askgate.arguments import Arguments, Choice
from askgate_acumatica.arguments import Cursor

MOST_RECORDS = 100
# A model may send the array itself, where the schema asks for its text.
_ArrayAsText = BeforeValidator(lambda v: exactjson.dumps(v) if isinstance(v, list) else v)

EntityName = Annotated[str, Field(max_length=200, description="Such as SalesOrder.")]
Keys = Annotated[
    str | None,
    Field(
        max_length=2000, description='A JSON object, such as {"OrderType":"SO","OrderNbr":"42"}.'
    ),
]
RecordId = Annotated[
    str | None, Field(max_length=50, description="The record's id, instead of keys.")
]
Expand = Annotated[
    str | None,
    Field(max_length=1000, description="Nested parts, such as: Details,MainContact/Address"),
]
Confirmation = Annotated[
    str | None,
    Field(max_length=100, description="From the preview, once the user agrees. Repeat the rest."),
]


class ListArguments(Arguments):
    """The arguments of listing an entity's records."""

    entity_name: EntityName
    filter_expression: str | None = Field(
        default=None,
        description="As for inquiries. Linked fields work: contains(MainContact/Email,'x').",
    )
    top_n: int = Field(default=100, ge=1, description="The most records to return.")
    select_fields: str | None = Field(
        default=None, max_length=1000, description="Such as: Status,Details/InventoryID"
    )
    order_by: str | None = Field(
        default=None, max_length=1000, description="Such as: Date desc. For up to 10,000 matches."
    )
    expand: Expand = None
    cursor: Cursor = None
    format: Annotated[Literal["records", "table"], Choice] = Field(
        default="records", description="table gives rows as arrays."
    )


class GetArguments(Arguments):
    """The arguments of getting one record."""

    entity_name: EntityName
    keys: Keys = None
    id: RecordId = None
    expand: Expand = None


class DescribeArguments(Arguments):
    """The arguments of describing an entity."""

    entity_name: EntityName


class SearchArguments(Arguments):
    """The arguments of searching the entities' schema."""

    query: str | None = Field(default=None, max_length=200, description="Words to find.")
    field: str | None = Field(default=None, max_length=200, description="Part of a field's name.")
    top_n: int = Field(default=25, ge=1, description="The most entities to return.")


class SaveArguments(Arguments):
    """The arguments of saving a record."""

    entity_name: EntityName
    mode: Annotated[Literal["create", "update"], Choice] = Field(
        description="update never creates."
    )
    payload: Annotated[str, _ArrayAsText] = Field(
        max_length=200_000,
        description='JSON with the keys, such as {"CustomerID":"C1","Status":"Credit Hold"}, or '
        "an array of such. To create, omit a key that Acumatica numbers. A line is changed by its "
        "id or keys, and else added.",
    )
    dataset: str | None = Field(
        default=None,
        description='Applies payload to each row, by its keys. {"column":"x"} gives the row\'s x.',
    )
    confirmation: Confirmation = None

    @property
    def names_many(self) -> bool:
        return bool(self.dataset) or self.payload.lstrip().startswith("[")


class ActionArguments(Arguments):
    """The arguments of running an action on a record."""

    entity_name: EntityName
    action: str = Field(max_length=200, description="From acumatica_describe_entity.")
    keys: Annotated[str | None, _ArrayAsText] = Field(
        default=None, max_length=50_000, description="A JSON object, or an array of them."
    )
    dataset: str | None = Field(default=None, description="One with the key columns.")
    id: RecordId = None
    parameters: str | None = Field(default=None, max_length=2000, description="A JSON object.")
    confirmation: Confirmation = None
    job: str | None = Field(default=None, max_length=100, description="To follow a running action.")

    @property
    def names_many(self) -> bool:
        return bool(self.dataset) or (self.keys or "").lstrip().startswith("[")
