"""`absent_value`: a misspelled value matches nothing, so `=` finds no row and `<>` removes none."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from askgate.caveats import WarningCode
from askgate.names import folded
from askgate.odata.literals import text_literal
from askgate.odata.tree import columns_of
from askgate.odata.types import Kind
from askgate.tables.schema import Meaning
from askgate_sql.checks.evidence import Evidence, Finding, Sample, Unchecked, shown, written
from askgate_sql.checks.lineage.uses import Listing, PatternSearch
from askgate_sql.engine.quoting import literal, quoted
from askgate_sql.engine.table import TableColumn

# A column with more or longer values is no drop-down.
_MOST_LABELS = 30
_MOST_CHARS = 60
# They have to fit in a URL, and in a sentence.
_MOST_PROBED = 25
_MOST_MATCHED = 3
# What people leave out just in case.
_DISCARDED = re.compile(r"\b(cancel|void|reject|delet|draft|test|dummy|duplicate)", re.IGNORECASE)


def in_listing(listing: Listing, evidence: Evidence) -> Iterator[Finding]:
    column = listing.column
    absent = _absent(column, evidence)
    if not any(text in absent for text in listing.texts):
        return
    known, _ = _known(column, absent, evidence)
    nearest = _nearest(absent, known)
    absent = [text for text in absent if not _is_precaution(text, known, listing, evidence)]
    if not any(text in absent for text in listing.texts):
        return
    meant = list(dict.fromkeys(value for text in absent for value in nearest.get(text, ())))
    examples = (f", as in {written(column)} = {literal(value)}" for value in meant)
    remedy = f"Write the value as it is stored{next(examples, '')}."
    yield _finding(column, shown(absent, "or"), meant, known, remedy)


def in_search(search: PatternSearch, evidence: Evidence) -> Iterator[Finding]:
    column, pattern = search.column, search.pattern
    pieces = re.split("[%_]", pattern)
    piece = max(pieces, key=len)
    is_label = any(piece.lower() in label.lower() for label, _ in column.declared.labels)

    def is_in(source: str) -> bool:
        test = f"{column.sql} ILIKE {literal(pattern)}"
        return bool(evidence.rows(f"SELECT 1 FROM {source} WHERE {test} LIMIT 1"))

    is_precaution = is_label and (search.is_negated or search.in_case)
    if not piece.strip() or is_precaution or is_in(quoted(column.table)):
        return
    if evidence.narrowing(column.table):
        function = {pieces[0]: "startswith", pieces[-1]: "endswith"}.get(piece, "contains")
        wanted = f"{function}({column.declared.name},{text_literal(piece)})"
        sample = _probe(column, wanted, evidence)
        if sample and is_in(sample.source):
            return
        if not (sample and sample.is_all):
            raise Unchecked(f"no row read is like {shown([pattern])}, and not all could be read")
    known, _ = _known(column, [pattern], evidence)
    # NOT LIKE 'TEST%' is a precaution too, unless a value comes near it.
    if (meant := _nearest([pattern], known)[pattern]) or not search.is_negated:
        remedy = "Fit the pattern to the values as they are stored."
        yield _finding(column, f"like {shown([pattern])}", meant, known, remedy)


def _finding(
    column: TableColumn, absent: str, meant: list[str], known: list[str], remedy: str
) -> Finding:
    name, problem = written(column), f"No row has {column} {absent}."
    if meant:
        problem += f" The nearest {'values are' if meant[1:] else 'value is'} {shown(meant)}."
    elif known and _is_drop_down(known):
        problem += f" Its values include {', '.join(map(literal, known))}."
    if not meant:
        remedy = f"See its values with SELECT DISTINCT {name} FROM {written(column.table)}."
    return Finding(
        WarningCode.ABSENT_VALUE,
        column,
        problem,
        f"{remedy} If it is merely unused, the answer holds.",
    )


def note_on_unknown_labels(evidence: Evidence) -> str:
    """The labels of each drop-down in which a listed one is absent, or a sample of them."""
    notes = []
    for column in sorted({listing.column for listing in evidence.uses.of(Listing)}):
        with suppress(Unchecked):
            absent = _absent(column, evidence)
            known, is_all = _known(column, absent, evidence) if absent else ([], True)
            if known and _is_drop_down(known):
                missing, present = (map(literal, each) for each in (absent, known))
                labels = ", ".join(present)
                notes.append(f"No row read has {column} {' or '.join(missing)}.")
                notes.append(
                    f"Its labels are {labels}."
                    if is_all
                    else f"A sample of its rows has {labels}, and there may be other labels."
                )
    return " ".join(notes)


def _listed(column: TableColumn, evidence: Evidence) -> list[str]:
    listings = (each for each in evidence.uses.of(Listing) if each.column == column)
    texts = (_misspelled(each, evidence) if each.is_lookup else each.texts for each in listings)
    return sorted({text for each in texts for text in each})


def _misspelled(lookup: Listing, evidence: Evidence) -> Iterator[str]:
    """The texts that are near a value which it leaves out. Another number is another thing."""
    from askgate.nearest import nearest_values

    def number(text: str) -> str:
        return re.sub(r"\D", "", text).lstrip("0")

    values = evidence.values(lookup.column)
    left_out = _unknown(values, lookup.texts)
    for text in _unknown(lookup.texts, values)[:_MOST_PROBED]:
        if nearest_values(text, (each for each in left_out if number(each) == number(text))):
            yield text


def _absent(column: TableColumn, evidence: Evidence) -> list[str]:
    """Judged on the whole column, whatever the filter and the WHERE left of it."""
    if column.declared.kind is not Kind.STRING:
        return []
    fold = folded if column.declared.ignores_accents else str.lower
    absent = _unknown(_listed(column, evidence), evidence.values(column), fold)
    while absent and evidence.narrowing(column.table):
        name = column.declared.name
        wanted = " or ".join(f"{name} eq {text_literal(text)}" for text in absent)
        sample = _probe(column, wanted, evidence) if len(absent) <= _MOST_PROBED else None
        sample = sample or _probe(column, "", evidence)
        left = _unknown(absent, evidence.values(column, sample.source), fold) if sample else absent
        if sample and sample.is_all:
            return left
        if left == absent:
            raise Unchecked(f"no row read has {shown(absent, 'or')}, and not all could be read")
        absent = left
    return absent


def _known(
    column: TableColumn, absent: Sequence[str], evidence: Evidence
) -> tuple[list[str], bool]:
    """The values in hand with those that a request or two can add, and whether they are all."""
    from askgate.nearest import words_of

    known = set(evidence.values(column))
    if not evidence.narrowing(column.table):
        return sorted(known), True
    sample = _probe(column, "", evidence)
    known.update(evidence.values(column, sample.source) if sample else ())
    if sample and not sample.is_all:
        # The first rows of a large table need not hold the value that was meant.
        words = (max(words_of(text), key=len, default="") for text in absent[:_MOST_MATCHED])
        searches = (f"contains({column.declared.name},{text_literal(w[:4])})" for w in words if w)
        found = (condition := " or ".join(searches)) and _probe(column, condition, evidence)
        known.update(evidence.values(column, found.source) if found else ())
    return sorted(known), bool(sample and sample.is_all)


def _nearest(absent: Sequence[str], known: Sequence[str]) -> dict[str, list[str]]:
    from askgate.nearest import nearest_values

    return {text: nearest_values(text, known) for text in absent[:_MOST_MATCHED]}


def _is_precaution(text: str, known: Sequence[str], listing: Listing, evidence: Evidence) -> bool:
    """A label that the system has, and that is listed in case some row should ever have it.

    If the rows have another label of the same meaning that is not listed, that one was meant.
    """
    meanings = {label.lower(): meaning for label, meaning in listing.column.declared.labels}
    meaning = meanings.get(text.lower())
    # Reversals have opposite signs, so a CASE rightly lists one of them without the others.
    if meaning is Meaning.REVERSAL and listing.in_case:
        return text not in listing.column.declared.guessed_labels
    alike = [label for label in known if meanings.get(label.lower()) is meaning]
    if meaning is None and listing.is_negated and _DISCARDED.search(text):
        left_in = _unknown(known, _listed(listing.column, evidence))
        return not any(map(_DISCARDED.search, left_in))
    if meaning is None or _unknown(alike, _listed(listing.column, evidence)):
        return False
    return bool(alike) or listing.is_negated or listing.in_case


def _probe(column: TableColumn, condition: str, evidence: Evidence) -> Sample | None:
    return evidence.probe(
        [column], condition, lifted=columns_of(evidence.filters.get(column.table))
    )


def _unknown(
    texts: Sequence[str], values: Sequence[str], fold: Callable[[str], str] = str.lower
) -> list[str]:
    known = set(map(fold, values))
    return [text for text in texts if fold(text) not in known]


def _is_drop_down(values: Sequence[str]) -> bool:
    return len(values) <= _MOST_LABELS and all(len(value) <= _MOST_CHARS for value in values)
