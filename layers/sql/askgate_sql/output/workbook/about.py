"""The sheet that says, for each of the others, where its figures come from and what they mean."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from askgate_sql.output.wording import as_heading, source_name
from askgate_sql.output.workbook.cells import MAX_CELL_CHARS
from askgate_sql.output.workbook.pages import (
    WARNING_COLOUR,
    WARNING_FILL,
    Page,
    height_of,
    set_up_page,
)
from askgate_sql.output.workbook.sheet import ABOUT, Sheet, described, spelled, tie_out

_LABEL_WIDTH, _TEXT_WIDTH = 22, 100
_WARNINGS = ("Warning", "Does not tie out")


def add_about(book: Any, title: str, pages: Sequence[Page]) -> None:
    about = book.add_worksheet(ABOUT)
    set_up_page(about, is_wide=True)
    about.set_column(0, 0, _LABEL_WIDTH)
    about.set_column(1, 1, _TEXT_WIDTH)
    wrapped = {"text_wrap": True, "valign": "top", "num_format": "@"}
    plain = book.add_format(wrapped)
    warning = book.add_format({**wrapped, "bg_color": WARNING_FILL})
    label = book.add_format({**wrapped, "bold": True})
    subtitle = book.add_format({"bold": True, "font_size": 12, "bottom": 1})
    about.write_string(
        0, 0, f"{title}: sources and notes", book.add_format({"bold": True, "font_size": 14})
    )
    about.write_string(
        1, 0, "Each sheet covers only the records that the person who asked may see."
    )
    row, step = 1, MAX_CELL_CHARS // 2
    for page in pages:
        row += 2
        about.write_string(row, 0, page.sheet.title, subtitle)
        about.write_blank(row, 1, None, subtitle)
        for name, text in _notes(page.sheet, page.long_numbers):
            if name in _WARNINGS:
                about.set_tab_color(WARNING_COLOUR)
            for piece in (text[at : at + step] for at in range(0, len(text), step)):
                row += 1
                about.set_row(
                    row, max(height_of(piece, _TEXT_WIDTH), height_of(name, _LABEL_WIDTH))
                )
                about.write_string(row, 0, name, label)
                about.write_string(row, 1, piece, warning if name in _WARNINGS else plain)


def _notes(sheet: Sheet, long_numbers: str) -> Iterator[tuple[str, str]]:
    facts = sheet.facts
    if long_numbers:
        yield "Warning", long_numbers
    for code in dict.fromkeys(warning.code for warning in sheet.warnings):
        yield "Warning", " ".join(filter(None, (code.headline, code.direction, code.next_step)))
    yield "Covers", sheet.scope()
    for each in facts.get("tieOuts", ()):
        yield "Ties out" if each["agrees"] else "Does not tie out", tie_out(each)
    for name, definition in facts.get("definitions", {}).items():
        yield as_heading(name), _definition(definition)
    for source in sheet.sources():
        changed = " Records changed while it was read." * source.get("changedDuringRead", False)
        read = f"{source['rowsScanned']:,} rows, read {sheet.local(source['readAt'])}"
        name = source_name(source) if sheet.is_defined else described(source)
        yield "Source", f"{name}: {read}.{changed}"
    yield "Of the tables", facts.get("scope", "") if sheet.is_defined else ""
    spans = facts.get("dateRanges", {}).items()
    yield "Dates read", "; ".join(f"{name}: {s['from']} to {s['to']}" for name, s in spans)
    empty = facts.get("nullCounts", {}).items()
    yield (
        "Empty values",
        "; ".join(f"{name} is empty in {n:,} of the rows read" for name, n in empty),
    )
    yield "Rounded", spelled(facts.get("approximateColumns", []))
    yield "Hidden for privacy", spelled(facts.get("maskedColumns", []))
    yield "Rows", f"{sheet.rows.count:,}"
    yield "Time zone", sheet.time_zone
    # A remedy speaks to the model, and may say what to tell the user.
    yield from (("Warning in detail", warning.problem) for warning in sheet.warnings)
    yield "Request" if sheet.is_defined else "SQL", sheet.asked
    yield from (("Earlier question", sql) for sql in _earlier(facts["sources"]))


def _definition(definition: Mapping[str, Any]) -> str:
    description = definition.get("description", "").removesuffix(".")
    rules = definition.get("rows", {}).items()
    sentences = [
        description,
        f"Worked out as {definition['expression']}",
        *(f"It counts {name} where {rule['filter']}" for name, rule in rules if "filter" in rule),
    ]
    return " ".join(f"{sentence}." for sentence in sentences if sentence)


def _earlier(sources: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    for made_by in (source["madeBy"] for source in sources if "madeBy" in source):
        yield made_by["sql"]
        yield from _earlier(made_by["sources"])
