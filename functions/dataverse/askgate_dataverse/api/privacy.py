"""Which columns are masked, under every name by which Dataverse offers them."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from askgate.codes import Code
from askgate.errors import Refusal
from askgate.masking import REDACTED, Masker
from askgate_dataverse.api.faults import ServerRefusal
from askgate_dataverse.api.metadata import find_table
from askgate_dataverse.api.web_api import WebApi, together
from askgate_dataverse.system import Call

# An audit row's changedata repeats the values of every column that changed.
_ALWAYS_MASKED = ("changedata", "secureconfiguration")


def is_masked(masker: Masker, name: str) -> bool:
    # A linked table's alias is the caller's choice, so it must not affect the verdict.
    column = name.replace("_x002e_", ".").rpartition(".")[2]
    plain = column.lower()
    # A choice's label and a lookup's name are columns too, called <column>name.
    labelled = plain.removesuffix("name").removesuffix("yomi")
    return plain in _ALWAYS_MASKED or any(map(masker.hides, (column, plain, labelled)))


def masked_value(masker: Masker, name: str, value: Any) -> Any:
    return REDACTED if is_masked(masker, name) else masker.mask(value, set(), name)


def refuse_masked(masker: Masker, names: Iterable[str], use: str) -> None:
    if masked := sorted({name for name in names if is_masked(masker, name)}):
        raise masked_use(masked, use)


def masked_use(columns: list[str], use: str) -> Refusal:
    return Refusal(
        Code.MASKED_COLUMN,
        f"A masked column cannot be used to {use}: {', '.join(columns)}.",
        "Ask without it. Only the administrator can unmask a column.",
        maskedColumns=columns,
    )


async def learn_name_columns(api: WebApi, tables: set[str]) -> None:
    known = api.context.system.name_columns

    async def learn(table: str) -> None:
        # After a refusal it stays unknown, and so counts as masked.
        with suppress(ServerRefusal):
            if (definition := await find_table(api, table, "PrimaryNameAttribute")) is not None:
                known[table] = definition.get("PrimaryNameAttribute") or ""

    await together(*map(learn, tables - set(known)))


def has_masked_name(context: Call, table: str) -> bool:
    """Whether a lookup to this table has a masked column as its label."""
    name_column = context.system.name_columns.get(table)
    return name_column is None or is_masked(context.platform.masker, name_column)
