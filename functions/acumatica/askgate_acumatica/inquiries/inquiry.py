"""An inquiry that may be run: what $metadata declares, joined with what the registry says."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache

from askgate import names
from askgate.advice import CLEAR_CACHE, AdministratorTask
from askgate.codes import Code
from askgate.errors import Refusal
from askgate_acumatica.inquiries.parameters import Parameter
from askgate_acumatica.inquiries.registry.model import Listing, ParameterNote
from askgate_acumatica.inquiries.schema.alignment import PossibleRows, align
from askgate_acumatica.inquiries.schema.columns import InquiryColumn
from askgate_acumatica.inquiries.schema.date_columns import with_true_kind
from askgate_acumatica.inquiries.schema.metadata import Declaration

_aligned = lru_cache(maxsize=256)(align)


@dataclass(frozen=True)
class Inquiry:
    """An exposed inquiry. `select_top`, `archived` and `group_by` are as in its `Listing`.

    `unaligned` says why some columns lack their design row, and `to_caption` what mends that.
    """

    name: str
    description: str
    entity_set: str
    function: str | None
    columns: tuple[InquiryColumn, ...]
    parameters: tuple[Parameter, ...]
    unaligned: str | None = None
    to_caption: tuple[str, ...] = ()
    select_top: int = 0
    archived: bool | None = None
    group_by: tuple[str, ...] | None = None
    possible_rows: PossibleRows = ()

    @property
    def keys(self) -> list[str]:
        return [column.name for column in self.columns if column.is_key]

    def resolve(self, spellings: Iterable[str], argument: str) -> list[str]:
        """The real names of columns that an argument spells in any letter case."""
        known = [column.name for column in self.columns]
        resolved = []
        for spelling in spellings:
            found = names.matches(spelling, known)
            if len(found) != 1:
                raise Refusal(
                    Code.UNKNOWN_COLUMN,
                    f"{argument} names '{spelling.strip()}', which is not one of the columns.",
                    "Use the names in availableFields.",
                    didYouMean=found or names.nearest(spelling, known),
                    availableFields=known,
                )
            resolved += found
        return resolved


def is_addressable(title: str) -> bool:
    return "/" not in title


def metadata_is_stale(listing: Listing, declaration: Declaration | None) -> bool:
    """Whether $metadata lacks something that the feeds know of."""
    return declaration is None or (bool(listing.parameters) and declaration.function is None)


def why_unrunnable(
    title: str, listing: Listing, declaration: Declaration | None, parameters_on: bool
) -> Refusal | None:
    """Why an exposed inquiry cannot be run."""
    if not is_addressable(title):
        return unaddressable()
    if declaration and declaration.flaw:
        return Refusal(*declaration.flaw.value)
    if declaration is None or metadata_is_stale(listing, declaration):
        lacking = "its parameters" if declaration else "it"
        return Refusal(
            Code.METADATA_MISMATCH,
            f"The inquiry is tagged, but Acumatica's $metadata does not have {lacking}.",
            [CLEAR_CACHE, AdministratorTask("Check that it is published and exposed via OData.")],
        )
    if declaration.function and not parameters_on:
        return Refusal(
            Code.PARAMETERIZED_NOT_SUPPORTED,
            "This inquiry has parameters, and such inquiries are turned off on this server.",
            "Use another inquiry, or ask the administrator about ACUMATICA_GI_PARAMETERS.",
        )
    return None


def unaddressable() -> Refusal:
    return Refusal(
        Code.UNADDRESSABLE_INQUIRY_NAME,
        "Acumatica cannot serve an inquiry whose title has a slash.",
        AdministratorTask("Rename it without the slash on Generic Inquiry (SM208000)."),
    )


def join(title: str, listing: Listing, declaration: Declaration) -> Inquiry:
    inquiry = _with_design(title, listing, declaration)
    if declaration.tells_dates:
        return inquiry
    return replace(inquiry, columns=tuple(map(with_true_kind, inquiry.columns)))


def _with_design(title: str, listing: Listing, declaration: Declaration) -> Inquiry:
    notes = {name.casefold(): note for name, note in listing.parameters.items()}
    inquiry = Inquiry(
        name=title,
        description=listing.description,
        entity_set=declaration.entity_set,
        function=declaration.function,
        columns=declaration.columns,
        parameters=tuple(
            replace(parameter, display_name=note.display_name, default_value=note.default_value)
            for parameter in declaration.parameters
            for note in [notes.get(parameter.name.casefold(), ParameterNote())]
        ),
        select_top=listing.select_top,
        archived=listing.archived,
        group_by=listing.group_by,
    )
    if listing.design is None:
        why = "The MCPGIFields feed is unreadable, or lacks this inquiry, SortOrder or IsActive."
        return replace(inquiry, unaligned=why)
    alignment = _aligned(declaration.columns, listing.design)
    if listing.shape not in ("", declaration.shape):
        why = "The columns have changed since the registry was built. Call acumatica_clear_cache."
        # What the old design masked stays masked.
        likely = ((c.name, (c.design,)) for c in alignment.columns if c.design)
        return replace(inquiry, unaligned=why, possible_rows=(*likely, *alignment.possible_rows))
    return replace(
        inquiry,
        columns=tuple(alignment.columns),
        unaligned=alignment.reason,
        to_caption=tuple(alignment.to_caption),
        possible_rows=alignment.possible_rows,
    )
