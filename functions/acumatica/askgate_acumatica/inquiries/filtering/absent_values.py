"""Values that a filter lists and no row has, with the real ones that may have been meant."""

import re
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from askgate.caveats import Caveat, WarningCode
from askgate.names import folded
from askgate.nearest import as_period, nearest_values, words_of
from askgate.odata.collation import is_altered
from askgate.odata.literals import Literal, text_literal
from askgate.odata.tree import (
    Comparison,
    Condition,
    Field,
    Junction,
    TextSearch,
    joined,
    leaves,
    signed_leaves,
)
from askgate.odata.types import Kind
from askgate.tables.offsets import TRUSTED_PAGE
from askgate.tables.source import Batch

# One request for a few rows that meet this condition instead of the filter. None if it failed.
Probe = Callable[[Condition | None, Sequence[str], int], Awaitable[Batch | None]]

# To look for in one request, whose URL must stay short.
_MOST_VALUES = 3
_MOST_WARNINGS = 10
_WIDEST_CODE = 10
_STORED_CODE = re.compile(r"[A-Z]{1,3}")
_NO_DROP_DOWN = re.compile(r"(?:ID|CD|Nbr|Code|Name|Number|Currency|Country)(_\d+)?$")
_NUMBERED = re.compile(r"(\D{0,4})0*(\d+)", re.ASCII)
_NO_ROWS = "The inquiry has no rows at all for this user."
_NO_MATCH = "No row matched the filter."
_RIGHTS = "Acumatica leaves out the rows that this user has no rights on."


@dataclass(frozen=True)
class Listed:
    """A text that the filter compares a column with. An `excluded` one is to be left out."""

    column: str
    text: str
    excluded: bool

    def is_among(self, values: Sequence[Any]) -> bool:
        """As a server would most likely judge it. A masked value may be any."""
        text = folded(self.text.strip())
        return any(folded(value) == text or is_altered(value) for value in _texts(values))

    def __str__(self) -> str:
        return f"{self.column} {text_literal(self.text)}"


def listed_values(condition: Condition | None) -> list[Listed]:
    listed = []
    for leaf, negated in signed_leaves(condition):
        match leaf:
            case Comparison(field, "eq" | "ne" as word, Literal(Kind.STRING, text)) if text.strip():
                listed.append(Listed(field.column, text, negated != (word == "ne")))
    return list(dict.fromkeys(listed))


async def why_no_rows(condition: Condition | None, defaulted: Sequence[str], probe: Probe) -> str:
    """Only the causes that can apply. `defaulted` are the parameters that were given no value."""
    defaults = [f"These parameters took their defaults: {', '.join(defaulted)}."]
    general = [*defaults, _RIGHTS] if defaulted else [_RIGHTS]
    sought = [each for each in listed_values(condition) if not each.excluded][:_MOST_VALUES]
    if not sought:
        any_row = await probe(None, (), 1) if condition else None
        is_empty = condition is None or (any_row is not None and not any_row.row_count)
        return " ".join([_NO_ROWS if is_empty else _NO_MATCH, *general])

    found, is_alone = await _near(sought, probe), isinstance(condition, Comparison)
    causes = []
    for each in sought:
        values = found.columns[each.column] if found else []
        if each.is_among(values) and not is_alone:
            causes.append(f"{each} exists, but not together with the other conditions.")
            continue
        if near := nearest_values(each.text, _texts(values)):
            causes.append(f"For {each}, the nearest real values are {_quoted(near)}.")
            general = []
        causes += _spelling_hints(each, has_near_values=bool(near))
    return " ".join([_NO_MATCH, *causes, *general])


async def absent_values(
    condition: Condition | None, seen: Mapping[str, Sequence[Any]], probe: Probe
) -> list[Caveat]:
    """`seen` holds the filter's columns, from every row that it matches."""
    listed = listed_values(condition)
    missing = _not_among(listed, seen)[:_MOST_WARNINGS]
    if not missing:
        return []
    near = await _near(missing[:_MOST_VALUES], probe)
    found = near.columns if near else {}
    known = {column: [*values, *found.get(column, ())] for column, values in seen.items()}
    is_settled = near is not None and near.next is None and len(missing) <= _MOST_VALUES
    missing = _not_among(missing, known)
    # Unless the list is the whole filter, another condition may have hidden a value's rows.
    if missing and not is_settled and not _is_one_list(condition, listed):
        exact = near and await probe(
            joined("or", map(_equals, missing)), _columns(missing), TRUSTED_PAGE
        )
        missing = _not_among(missing, exact.columns) if exact and exact.next is None else []
    return [_warning(each, _texts(known[each.column])) for each in missing]


def _not_among(listed: Sequence[Listed], columns: Mapping[str, Sequence[Any]]) -> list[Listed]:
    return [each for each in listed if not each.is_among(columns[each.column])]


def _columns(listed: Sequence[Listed]) -> list[str]:
    return list(dict.fromkeys(each.column for each in listed))


def _is_one_list(condition: Condition | None, listed: Sequence[Listed]) -> bool:
    if not isinstance(condition, Junction) or condition.word != "or":
        return False
    return [*condition.conditions] == [*leaves(condition)] and not any(e.excluded for e in listed)


async def _near(sought: Sequence[Listed], probe: Probe) -> Batch | None:
    return await probe(joined("or", map(_like, sought)), _columns(sought), TRUSTED_PAGE)


def _like(listed: Listed) -> Condition | None:
    """The rows of the value itself, and of its likely respellings."""
    text, column = listed.text.strip(), listed.column
    spellings = [text, *filter(None, [as_period(text)])]
    if code := _NUMBERED.fullmatch(text):
        widths = range(len(code[2]), _WIDEST_CODE - len(code[1]) + 1)
        spellings += [code[1] + code[2].zfill(width) for width in widths]
    if len(spellings) > 1 or not words_of(text):
        return joined("or", (_equals(Listed(column, s, False)) for s in dict.fromkeys(spellings)))
    # The start of a word is the part least often misspelled.
    longest = sorted(words_of(text), key=len, reverse=True)[:2]
    starts = (Literal(Kind.STRING, word if word.isdigit() else word[:4]) for word in longest)
    return joined(
        "and", (TextSearch("contains", Field(column, Kind.STRING), each) for each in starts)
    )


def _equals(listed: Listed) -> Condition:
    return Comparison(Field(listed.column, Kind.STRING), "eq", Literal(Kind.STRING, listed.text))


def _spelling_hints(listed: Listed, has_near_values: bool) -> list[str]:
    text, column = listed.text.strip(), listed.column
    if _STORED_CODE.fullmatch(text) and not _NO_DROP_DOWN.search(column):
        return [f"If {column} is a drop-down, filter by its label ('Bill'), not its code ('BIL')."]
    if not has_near_values and "period" in column.lower() and as_period(text) not in (None, text):
        return [f"A period is written MMYYYY: '{as_period(text)}'."]
    return []


def _warning(listed: Listed, known: Collection[str]) -> Caveat:
    near = nearest_values(listed.text, known)
    effect = "leaves out nothing" if listed.excluded else "adds nothing"
    return Caveat(
        WarningCode.ABSENT_VALUE,
        f"No row has {listed}, so that part of the filter {effect}.",
        f"The nearest real values are {_quoted(near)}."
        if near
        else "Check the value against the column's real values.",
        column=listed.column,
    )


def _texts(values: Sequence[Any]) -> set[str]:
    return {value for value in values if isinstance(value, str)}


def _quoted(values: Sequence[str]) -> str:
    return ", ".join(text_literal(value[:100]) for value in values)
