"""The preview of a bulk update: the exact rows, the version of each, and the exact change."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from askgate import exactjson
from askgate.arguments import invalid_arguments
from askgate.caveats import Caveat, WarningCode
from askgate.changes.previews import previewed
from askgate.codes import Code
from askgate.errors import Refusal
from askgate.results import linked
from askgate_dataverse.api.metadata import guid_in
from askgate_dataverse.api.presentation import Presenter
from askgate_dataverse.api.web_api import Json, WebApi, where_any
from askgate_dataverse.system import Call
from askgate_dataverse.tables.address import PARTITION, TableAddress
from askgate_dataverse.writing.cascades import reassigned_with
from askgate_dataverse.writing.payloads import check_update, make_payload
from askgate_dataverse.writing.stored_rows import StoredRows, old_values_unknown

MAX_ROWS = 1_000
# A dataset may name a row many times, but one this long was not meant.
_MAX_DATASET_ROWS = 50_000
_SAMPLE_ROWS = 5
_SAMPLE_CHARS = 200


@dataclass(frozen=True)
class BulkPlan:
    """The writes that a confirmation stands for. `partitions` has a key for each row to change.

    `columns` names the column that each key of the body sets, and `notes` are for the result.
    """

    body: Json
    partitions: dict[str, str | None]
    not_found: list[str]
    versions: dict[str, str] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    notes: Json = field(default_factory=dict)


async def preview(
    context: Call,
    subject: object,
    name: str,
    data: Json,
    ids: Sequence[str] | None,
    dataset: str | None,
) -> Json:
    check_update(data)
    api = WebApi(context)
    table = await TableAddress.read(api, name)
    if fixed := [key for key in data if key.lower() in (table.key, PARTITION)]:
        raise invalid_arguments(f"data: {fixed[0]} names a row, and cannot be changed.")
    origin, warnings = Json(), list[Caveat]()
    if dataset:
        ids, origin, warnings = await _ids_in_dataset(context, dataset, table)
    wanted = list(dict.fromkeys(ids or ()))
    _require_few(len(wanted), MAX_ROWS)
    payload = await make_payload(api, table, data, creating=False)
    if payload.unknown_keys:
        problem = f"{name} has no column {', '.join(payload.unknown_keys)}, so every row may fail."
        warnings.append(Caveat(WarningCode.COLUMN_UNKNOWN, problem, "Check with describe_table."))
    stored = StoredRows(api, table, payload)
    if not (rows := await stored.many(wanted)):
        raise Refusal(
            Code.NOT_FOUND,
            f"None of the {len(wanted):,} ids is a row of {name} that the user can read.",
            "Check the table and the ids.",
        )
    reach = await reassigned_with(api, name, payload, rows)
    lasting = [*reach.warnings(), *old_values_unknown(stored.unseen(rows.values()))]
    plan = BulkPlan(
        payload.body,
        {one: row.get(PARTITION) for one, row in rows.items()},
        [one for one in wanted if one not in rows],
        {one: stored.version(row) for one, row in rows.items()},
        {key: column["LogicalName"] for key, column in payload.columns.items()},
        where_any(cascadesTo=reach.counts(), warnings=lasting),
    )
    shown = {"count": len(rows), "changes": payload.body, **await _before(stored, [*rows.values()])}
    shown |= where_any(notFound=plan.not_found, cascadesTo=reach.counts(), **origin)
    shown |= where_any(warnings=[*warnings, *lasting])
    question = f"Set {exactjson.dumps(data)[:2_000]} on {len(rows):,} rows of {name} in Dataverse?"
    return previewed(context, subject, asdict(plan), question, shown)


async def _before(stored: StoredRows, rows: list[Json]) -> Json:
    """A few rows with their labels, and a file of all the old values if there are more."""
    context, presenter = stored.api.context, Presenter(stored.api, max_text=_SAMPLE_CHARS)
    sample = await presenter.present(rows[:_SAMPLE_ROWS])
    # The call path masks only what is listed as rows.
    shown = {"sampleBefore": context.platform.masker.mask(sample, presenter.masked)}
    if len(rows) > _SAMPLE_ROWS:
        shown |= linked(context, "oldValues", list(map(stored.old_values, rows)))
    return shown | presenter.notes()


async def _ids_in_dataset(
    context: Call, handle: str, table: TableAddress
) -> tuple[list[str], Json, list[Caveat]]:
    """The ids, and how the dataset was made, since its warnings bear on which rows these are."""
    from askgate_sql.snapshots.datasets import open_dataset

    dataset = await open_dataset(context, handle)
    _require_few(dataset.row_count, _MAX_DATASET_ROWS)
    names = list(dataset.schema.kinds)
    fitting = [name for key in (table.key, "id") for name in names if name.lower() == key]
    if not fitting and len(names) > 1:
        raise invalid_arguments(
            f"dataset: it needs a column named {table.key} or id, and has {', '.join(names)}."
        )
    column = (fitting or names)[0]
    ids = [guid_in(str(value)) or "" for value in dataset.values(column)]
    if not all(ids):
        raise invalid_arguments(
            f"dataset: {column} has an empty value or one that is no GUID. Leave out those rows."
        )
    return ids, dict(dataset.scope()), list(dataset.caveats(names))


def _require_few(count: int, most: int) -> None:
    if not 1 <= count <= most:
        raise Refusal(
            Code.INVALID_ARGUMENTS,
            f"One call changes 1 to {MAX_ROWS:,} rows, and this one names {count:,}.",
            "Name fewer rows, and repeat for the rest." if count else "Name the rows to change.",
        )
