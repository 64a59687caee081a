"""Rows as the model gets them: annotations made short, and nothing of a masked column left."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from askgate.exactjson import walk
from askgate.masking import REDACTED, mask_text
from askgate_dataverse.api.privacy import has_masked_name, is_masked, learn_name_columns
from askgate_dataverse.api.web_api import Json, WebApi

FORMATTED = "OData.Community.Display.V1.FormattedValue"
LOOKUP_TABLE = "Microsoft.Dynamics.CRM.lookuplogicalname"
_DATE = re.compile(r"\d{4}-\d\d-\d\d(T.*)?")
_SEPARATED_DIGITS = re.compile(r"[-\d\s.,']+")


def prefer(*more_annotations: str, page_size: int | None = None) -> dict[str, str]:
    """The header that asks for labels, and for the table behind each lookup."""
    annotations = ",".join((FORMATTED, LOOKUP_TABLE, *more_annotations))
    paging = f",odata.maxpagesize={page_size}" if page_size else ""
    return {"Prefer": f'odata.include-annotations="{annotations}"{paging}'}


@dataclass
class Presenter:
    """`max_text` shortens long values, for tools in which the caller cannot leave a column out.

    `date_notes` gives the keys to add beside a date, from its key, value and label.
    """

    api: WebApi
    max_text: int | None = None
    date_notes: Callable[[str, str, str | None], Json] | None = None
    masked: set[str] = field(default_factory=set)
    # Expanded collections of which the server sent only a part.
    partial: set[str] = field(default_factory=set)

    async def present(self, rows: list[Json]) -> list[Json]:
        tables = {table for key, table in walk(rows) if key.endswith(LOOKUP_TABLE)}
        await learn_name_columns(self.api, tables)
        return [self._row(row) for row in rows]

    def notes(self) -> Json:
        return {"maskedColumns": sorted(self.masked)} if self.masked else {}

    def _label(self, row: Json, column: str) -> str | None:
        label, table = row.get(f"{column}@{FORMATTED}"), row.get(f"{column}@{LOOKUP_TABLE}")
        if label and table and has_masked_name(self.api.context, table):
            self.masked.add(f"{column}@label")
            return REDACTED
        return label

    def _row(self, row: Json) -> Json:
        shown: Json = {}
        for key, value in row.items():
            if "@" in key and key != "@odata.type":
                continue
            if is_masked(self.api.context.platform.masker, key):
                self.masked.add(key)
                shown[key] = REDACTED
            else:
                shown |= self._cell(row, key, value)
        return shown

    def _cell(self, row: Json, key: str, value: Any) -> Json:
        cell = {key: self._nested(value)}
        if (label := self._label(row, key)) and _says_more(label, value):
            cell[f"{key}@label"] = label
        if self.date_notes and isinstance(value, str) and _DATE.fullmatch(value):
            cell |= self.date_notes(key, value, label)
        if table := row.get(f"{key}@{LOOKUP_TABLE}"):
            cell[f"{key}@table"] = table
        # Every expanded collection has a link. Only one with a token leads to further rows.
        if "skiptoken" in row.get(f"{key}@odata.nextLink", ""):
            self.partial.add(key)
            cell[f"{key}@moreRecords"] = True
        if self.max_text and isinstance(value, str) and len(value) > self.max_text:
            # Masked first, since half a card number would no longer be recognised.
            cell |= {key: mask_text(value)[: self.max_text], f"{key}@fullLength": len(value)}
        return cell

    def _nested(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._nested(inner) for inner in value]
        return self._row(value) if isinstance(value, dict) else value


def _says_more(label: str, value: Any) -> bool:
    """False for a label that is only the value again, spelled for the user's locale."""
    if isinstance(value, str):
        return label != value and not _DATE.fullmatch(value)
    if isinstance(value, Decimal):
        return not _SEPARATED_DIGITS.fullmatch(label)
    return re.sub(r"[\s.,']", "", label) != str(value)
