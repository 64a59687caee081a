"""The records of a batch: a list of JSON objects, or one object applied to a dataset's rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from askgate import exactjson, names
from askgate.arguments import invalid_arguments
from askgate.caveats import Caveat
from askgate.codes import Code
from askgate.errors import Refusal
from askgate_acumatica.arguments import json_or_none
from askgate_acumatica.entities.arguments import MOST_RECORDS
from askgate_acumatica.entities.model import Entity
from askgate_acumatica.system import AcumaticaContext

Json = dict[str, Any]

# A dataset may name a record many times, but one this long was not meant.
_MOST_DATASET_ROWS = 5_000


@dataclass(frozen=True)
class BatchInput:
    """One object for each record. A dataset's origin and warnings bear on which these are."""

    objects: list[Json]
    origin: Mapping[str, object] = field(default_factory=dict)
    warnings: list[Caveat] = field(default_factory=list)


def read_json(text: str | None, argument: str, *, has_dataset: bool) -> Any:
    given = json_or_none(text or "{}")
    if has_dataset and not isinstance(given, dict):
        raise invalid_arguments(f"With a dataset, {argument} must be one JSON object.")
    if not has_dataset and not (isinstance(given, list) and set(map(type, given)) <= {dict}):
        raise invalid_arguments(f"{argument} must be a JSON object, or an array of objects.")
    return given


async def batch_input(
    context: AcumaticaContext, entity: Entity, given: Any, handle: str | None, *, creating: bool
) -> BatchInput:
    batch = BatchInput(given)
    if handle:
        batch = await _from_dataset(context, entity, given, handle, creating=creating)
    _require_few(len(batch.objects), MOST_RECORDS)
    return batch


async def _from_dataset(
    context: AcumaticaContext, entity: Entity, given: Json, handle: str, *, creating: bool
) -> BatchInput:
    """Only keys are taken unasked. A column named Status or Balance is not meant to be written."""
    from askgate_sql.snapshots.datasets import open_dataset

    dataset = await open_dataset(context, handle)
    _require_few(dataset.row_count, _MOST_DATASET_ROWS)
    columns = list(dataset.schema.kinds)
    template = given | _key_columns(entity, given, columns, creating=creating)
    values = {}
    for asked in filter(None, (_column_in(value) for _, value in exactjson.walk(template))):
        if len(found := names.matches(asked, columns)) != 1:
            raise invalid_arguments(f"The dataset has no {asked}. It has {', '.join(columns)}.")
        values[asked] = dataset.values(found[0])
    if not values:
        raise invalid_arguments('No value is taken from the dataset. Name one as {"column":"x"}.')
    objects = [_filled(template, values, row) for row in range(dataset.row_count)]
    if not creating:
        objects = list({exactjson.dumps(each): each for each in objects}.values())
    return BatchInput(objects, dataset.scope(), list(dataset.caveats(columns)))


def _key_columns(entity: Entity, given: Json, columns: list[str], *, creating: bool) -> Json:
    lacking = [key for key in entity.key_names if not names.matches(key, given)]
    found = {key: match[0] for key in lacking if (match := names.matches(key, columns))}
    if not (creating or names.matches("id", given)) and (
        len(found) < len(lacking) or not entity.keys
    ):
        if match := names.matches("id", columns):
            return {"id": {"column": match[0]}}
        if len(lacking) != 1 or len(columns) != 1:
            needed = ", ".join(key for key in lacking if key not in found) or "id"
            raise invalid_arguments(
                f"The dataset needs a column named {needed}, and has {', '.join(columns)}."
            )
        found = {lacking[0]: columns[0]}
    return {key: {"column": column} for key, column in found.items()}


def _column_in(value: Any) -> str | None:
    return str(value["column"]) if isinstance(value, dict) and set(value) == {"column"} else None


def _filled(value: Any, values: Mapping[str, list[Any]], row: int) -> Any:
    if column := _column_in(value):
        return exactjson.loads(exactjson.dumps(values[column][row]))
    if isinstance(value, dict):
        return {name: _filled(inner, values, row) for name, inner in value.items()}
    return [_filled(inner, values, row) for inner in value] if isinstance(value, list) else value


def _require_few(count: int, most: int) -> None:
    if not 1 <= count <= most:
        raise Refusal(
            Code.INVALID_ARGUMENTS,
            f"One call takes 1 to {MOST_RECORDS} records, and this one names {count:,}.",
            "Name fewer records, and repeat for the rest." if count else "Name the records.",
        )
