"""Which columns are masked, under every name by which Dataverse offers them."""

from collections.abc import Iterable

from askgate.errors import Refusal
from askgate.masking import Masker

# An audit row's changedata repeats the values of every column that changed.
_ALWAYS_MASKED = ("changedata", "secureconfiguration")


def is_masked(masker: Masker, name: str) -> bool:
    # A linked table's alias is the caller's choice, so it must not affect the verdict.
    column = name.replace("_x002e_", ".").rpartition(".")[2]
    plain = column.lower()
    # A choice's label and a lookup's name are columns too, called <column>name.
    labelled = plain.removesuffix("name").removesuffix("yomi")
    return plain in _ALWAYS_MASKED or any(map(masker.hides, (column, plain, labelled)))


def refuse_masked(masker: Masker, names: Iterable[str], use: str) -> None:
    if masked := sorted({name for name in names if is_masked(masker, name)}):
        raise Refusal(
            "masked_column",
            f"A masked column cannot be used to {use}: {', '.join(masked)}.",
            "Ask without it. Only the administrator can unmask a column.",
            maskedColumns=masked,
        )
